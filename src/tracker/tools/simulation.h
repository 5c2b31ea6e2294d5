/* Simulated collisions in a tracker's detector. */
#ifndef HR_TRACKER_SIMULATION_H
#define HR_TRACKER_SIMULATION_H

#include "core/list.h"
#include "tracker/config.h"

typedef struct {
    double pileup, density, max_eta, mean_pt, min_pt, beam_length;
    double heavy_share, neutral_decays, secondaries, tails;
} hr_tracker_simulation;

extern const hr_option hr_tracker_simulation_options[];

typedef enum { HR_FROM_COLLISION, HR_FROM_DECAY, HR_FROM_MATERIAL } hr_tracker_origin;

typedef struct {
    double at[3], momentum[3], mass;
    int32_t charge, vertex, n_hits;
    hr_tracker_origin origin;
} hr_tracker_particle;

typedef struct {
    float x, y, z;
    int32_t layer, particle; /* -1 for noise */
} hr_tracker_sim_hit;

typedef struct {
    double at[3];
} hr_tracker_collision;

/* The hits are in the order of their layers. All zero, it is empty. */
typedef struct {
    HR_LIST(hr_tracker_collision) collisions;
    HR_LIST(hr_tracker_particle) particles;
    HR_LIST(hr_tracker_sim_hit) hits;
} hr_tracker_event;

/* The event depends on the seed and the number alone. False if the memory has run out. */
bool hr_simulate_tracker_event(const hr_tracker_detector *detector, const hr_tracker_simulation *settings,
                               uint64_t seed, int64_t number, hr_tracker_event *event);

void hr_free_tracker_event(hr_tracker_event *event);

#endif
