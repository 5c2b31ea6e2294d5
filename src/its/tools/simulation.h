/* Time frames of pp or Pb-Pb collisions in layers of flat staves. docs/its.md describes the model. */
#ifndef HR_ITS_TOOLS_SIMULATION_H
#define HR_ITS_TOOLS_SIMULATION_H

#include "core/list.h"
#include "io/simulator.h"
#include "its/config.h"
#include "physics/transport.h"

enum { HR_ITS_SIM_PP, HR_ITS_SIM_LEAD, HR_ITS_SIM_CENTRAL };
enum { HR_ITS_MAX_STAVES = 256 };

/* simulation.c says what each means. */
typedef struct {
    int32_t collision, rofs;
    double rate, density, mean_pt, max_eta, beam_length, beam_width, late, inefficiency, noise;
    bool scattering, energy_loss, secondaries;
} hr_its_sim_settings;

/* Stave k lies on the plane X = distance -+ stagger of the frame at alpha[k], around Y = offset. */
typedef struct {
    int32_t staves;
    double width, offset, stagger, thickness; /* cm, and x/X0 */
    double distance, half_length, grams, resolution;
    double alpha[HR_ITS_MAX_STAVES], cosine[HR_ITS_MAX_STAVES], sine[HR_ITS_MAX_STAVES];
} hr_its_sim_layer;

typedef struct {
    hr_its_sim_settings settings;
    hr_its_pipe pipe;
    double bend, beam_x, beam_y;
    int32_t n_layers;
    hr_its_sim_layer layers[HR_ITS_MAX_LAYERS];
} hr_its_sim;

typedef struct {
    double at[3], p[3], mass;
    int32_t charge; /* 0 for a photon */
    bool is_primary;
} hr_its_sim_particle;

typedef struct {
    int32_t rof, layer, particle;
    float x, y, z, alpha, var_y, var_z;
} hr_its_sim_cluster;

/* What is being made, one collision at a time. */
typedef struct {
    hr_random random;
    int32_t rof;
    double time;                          /* of the collision within its ROF, from 0 to 1 */
    HR_LIST(hr_its_sim_particle) waiting; /* of this collision */
    HR_LIST(hr_its_sim_cluster) clusters; /* of this ROF and the next */
} hr_its_sim_frame;

/* These return false if the memory has run out. */

/* Adds a collision's particles to those waiting. */
bool hr_its_collide(const hr_its_sim *sim, hr_its_sim_frame *frame, const double vertex[3]);

/* Follows a particle outwards. Its clusters get this number, and what it makes on the way waits. */
bool hr_its_transport(const hr_its_sim *sim, hr_its_sim_frame *frame, hr_its_sim_particle particle, int32_t number);

bool hr_its_add_noise(const hr_its_sim *sim, hr_its_sim_frame *frame);

/* The frames "clusters", "particles" and "vertices". */
extern const hr_simulator hr_its_simulator;

#endif
