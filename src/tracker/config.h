/* The tracker's detector, options and rounds, as its stages use them. Units: cm, GeV, tesla. */
#ifndef HR_TRACKER_CONFIG_H
#define HR_TRACKER_CONFIG_H

#include "offload/kind.h"
#include "physics/field.h"
#include "physics/vertex_fit.h"

enum {
    HR_TRACKER_MAX_LAYERS = 256,
    HR_TRACKER_MAX_ROUNDS = 15,
    HR_TRACKER_MAX_SEEDS_PER_HIT = 4,
    HR_TRACKER_HITS_IN_LAYER = 4 /* of one track, where modules overlap */
};

/* A barrel's position is its radius and its reach is in z; a disc's position is its z and its reach is in r.
 * A hit measures u, along r-phi, and v, along the reach. The kernels load these members four at a time. */
typedef struct {
    _Alignas(16) float position;
    float min_reach, max_reach;
    float to_wider; /* how many layers further out the next one is that reaches further */
    float sigma_u, sigma_v, material, energy_loss;
    float extra_hits, half_thickness, hole_chance, end_chance;
    float noise;
} hr_tracker_layer;

enum { HR_TRACKER_LAYER_FLOATS = sizeof(hr_tracker_layer) / sizeof(float) };

typedef struct {
    float x, y, sigma_xy, z, sigma_z, pipe_radius, pipe_material;
} hr_tracker_beam;

/* The layers are the barrels by radius, then the discs by z. Each of the two lists has an empty layer at either end,
 * which no track can reach. */
typedef struct {
    int32_t n_layers, first_disc;
    const hr_tracker_layer *layers;
    float max_r, max_z, max_half_thickness;
    hr_magnetic_field field;
    float curvature_at_1_gev; /* in the field at the beam; never negative */
    hr_tracker_beam beam;
} hr_tracker_detector;

static inline bool hr_tracker_is_layer(const hr_tracker_detector *detector, int32_t layer)
{
    return layer > 0 && layer < detector->n_layers - 1 && layer != detector->first_disc - 1 &&
           layer != detector->first_disc;
}

/* The layer that each hit is nearest to in (r, z), or -1 if it is too far from all. */
HR_INLINE hr_ints hr_tracker_layer_at(const hr_tracker_detector *detector, float tolerance, hr_floats r, hr_floats z)
{
    hr_floats least = hr_floats_of(tolerance);
    hr_ints nearest = hr_ints_of(-1);
    for (int32_t i = 0; i < detector->n_layers; i++) {
        if (!hr_tracker_is_layer(detector, i))
            continue;
        const hr_tracker_layer *layer = &detector->layers[i];
        hr_floats depth = i < detector->first_disc ? r : z, reach = i < detector->first_disc ? z : r;
        hr_floats beyond = hr_max(layer->min_reach - reach, reach - layer->max_reach) - 5 * layer->sigma_v;
        hr_floats distance = hr_max(hr_abs(depth - layer->position) - layer->half_thickness, beyond);
        nearest = hr_select(distance <= least, hr_ints_of(i), nearest);
        least = hr_min(distance, least);
    }
    return nearest;
}

/* Two layers whose hits are paired, for tracks with slopes in that range, and where the seed's third hit may be. */
typedef struct {
    int32_t outer;
    float min_slope, max_slope, min_reach, max_reach; /* the reach is the outer hit's */
    float least_slope[2], greatest_slope[2];          /* for a track from z along the beam: [0] + [1] * z */
    int32_t first_inner, end_inner;                   /* in the round's list of inner layers */
} hr_tracker_pairing;

typedef struct {
    float min_pt, max_pt, max_step, max_tip, z_sigmas, extra_z;
    float seed_chi2, seed_likelihood, seed_margin, max_pairs, scattering, min_likelihood, inward_gain;
    int32_t seeds_per_hit, max_holes, holes_in_a_row, min_layers;
    const int32_t *first_pairing; /* by middle layer, and one more */
    const hr_tracker_pairing *pairings;
    const int32_t *inner_layers;
} hr_tracker_round;

typedef struct {
    const char *field;
    float mass, assumed_pt, hit_tolerance, module_gap;
    float hit_chi2, overlap_chi2, overlap_gain, field_error, displaced_share;
    int32_t max_cell_hits;
    hr_vertex_fit_settings vertices;
} hr_tracker_settings;

/* All that a kernel needs to know. Its pointers are the processor's. */
typedef struct {
    hr_tracker_detector detector;
    hr_tracker_settings settings;
    int32_t max_hits; /* more than a track can collect in this detector */
} hr_tracker_constants;

typedef struct {
    hr_tracker_constants constants;
    hr_tracker_detector host_detector;
    int32_t n_rounds;
    hr_tracker_round rounds[HR_TRACKER_MAX_ROUNDS];
} hr_tracker_config;

/* hr_tracker_layer_at for one point, on the host. */
static inline int32_t hr_tracker_layer_of(const hr_tracker_config *config, double r, double z)
{
    return hr_tracker_layer_at(&config->host_detector, config->constants.settings.hit_tolerance, hr_floats_of((float)r),
                               hr_floats_of((float)z))[0];
}

extern const hr_option hr_tracker_options[];

/* A new reference to the description's list of rounds, or to the default one. NULL if the memory has run out. */
json_t *hr_tracker_rounds_of(const json_t *description);

hepreco_status hr_prepare_tracker(hr_setup *setup, const void **config, hr_error *error);

/* The parts of that, which fill in `host_detector` and the rounds. */
hepreco_status hr_read_tracker_layers(hr_setup *setup, const json_t *list, hr_tracker_detector *detector,
                                      hr_error *error);
hepreco_status hr_read_tracker_field(hr_setup *setup, const json_t *object, hr_tracker_detector *detector,
                                     hr_error *error);
hepreco_status hr_read_tracker_rounds(hr_setup *setup, const json_t *list, hr_tracker_config *config, hr_error *error);

#endif
