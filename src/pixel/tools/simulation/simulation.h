/* Simulated events for any pixel detector, in three steps: collisions, transport, response. See docs/detectors.md. */
#ifndef HR_PIXEL_TOOLS_SIMULATION_SIMULATION_H
#define HR_PIXEL_TOOLS_SIMULATION_SIMULATION_H

#include "io/simulator.h"
#include "physics/transport.h"
#include "pixel/geometry.h"

typedef enum { HR_NO_COLLISION, HR_TOP_PAIR, HR_CENTRAL_LEAD } hr_main_collision;

/* hr_pixel_sim_options says what they mean. */
typedef struct {
    hr_main_collision collision;
    double pileup, density, lead_density, mean_pt, max_eta, beam_length, beam_width;
    double pipe_radius, pipe_material, overlap, inefficiency, noise;
    bool scattering, energy_loss, secondaries;
    double thickness, pitch_u, pitch_v, lorentz;
} hr_pixel_sim_settings;

extern const hr_option hr_pixel_sim_options[];

typedef struct {
    int32_t vertex;
    float x, y, z;
} hr_true_vertex;

/* At production. The vertex is -1 for a secondary. */
typedef struct {
    int32_t particle, vertex, charge;
    float pt, eta, phi, vx, vy, vz;
} hr_true_particle;

/* A particle in the middle plane of a sensor. A layer with no modules has the module -1, a centre at the crossing, and
 * axes along r phi and z (barrel) or r (disc). */
typedef struct {
    int32_t particle; /* -1 for a stray */
    int32_t layer, module;
    float u, v;             /* cm from the module's centre */
    float slope_u, slope_v; /* du/dw and dv/dw, with w = u x v */
    float electrons;        /* set free along the whole path */
    float centre[3], u_axis[3], v_axis[3];
} hr_crossing;

typedef struct {
    int32_t hit, module, layer;
    float x, y, z, var_x, var_y;
    int32_t size_x, size_y, charge, particle;
} hr_sim_hit;

/* All zero, it is empty. Its memory is reused from one event to the next. */
typedef struct {
    uint64_t seed;
    int64_t number;
    HR_LIST(hr_true_vertex) vertices;
    HR_LIST(hr_true_particle) particles;
    HR_LIST(hr_crossing) crossings; /* by layer, then module */
    HR_LIST(hr_sim_hit) hits;
} hr_sim_event;

typedef struct hr_sensors hr_sensors;

/* Constant once it is open, so threads may share it. */
typedef struct {
    hr_pixel_sim_settings settings;
    hr_geometry geometry; /* its own copy, without the pairs */
    double gev_per_cm;    /* pT over radius, with the field's sign */
    float beam_spot[3];   /* where the collisions are, in the detector */
    hr_sensors *sensors;
} hr_pixel_sim;

enum { HR_COLLISION_STREAM, HR_TRANSPORT_STREAM, HR_STRAY_STREAM, HR_RESPONSE_STREAM, HR_FIRST_FREE_STREAM };

static inline hr_random hr_pixel_random(const hr_sim_event *event, uint32_t stream)
{
    return hr_random_for(event->seed, (uint64_t)event->number, stream);
}

typedef struct {
    double pt, eta, phi;
} hr_momentum;

/* A share of the momentum, with `transverse` GeV at random across it. */
hr_momentum hr_spray(hr_random *random, hr_momentum axis, double share, double transverse);

/* These return false if the memory has run out. */

bool hr_add_particle(hr_sim_event *event, int32_t vertex, int32_t charge, hr_momentum momentum, const double at[3]);
/* Empties the event, and fills its vertices and particles. */
bool hr_collide(const hr_pixel_sim *sim, uint64_t seed, int64_t number, hr_sim_event *event);
/* Fills the crossings, less the lost ones and with strays, and adds the particles of nuclear interactions. */
bool hr_transport(const hr_pixel_sim *sim, hr_sim_event *event);
/* Fills the hits from the crossings. */
bool hr_respond(const hr_pixel_sim *sim, hr_sim_event *event);

void hr_free_sim_event(hr_sim_event *event);

/* Appends the event to the frames "particles" and "vertices", after moving its truth to where the tracks are measured
 * from: the beam spot. */
hepreco_status hr_add_pixel_truth(const hr_pixel_sim *sim, hr_sim_event *event, hr_dataset *events, hr_error *error);

/* All three steps. Its state is an hr_pixel_sim. */
extern const hr_simulator hr_pixel_simulator;

#endif
