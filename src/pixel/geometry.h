/* A pixel detector, as its JSON description gives it. Lengths are in cm, cluster sizes in eighths of a pixel. */
#ifndef HR_PIXEL_GEOMETRY_H
#define HR_PIXEL_GEOMETRY_H

#include "offload/kind.h"

enum { HR_MAX_LAYERS = 64, HR_MAX_PAIRS = 256, HR_TURN = 65536 /* the integer azimuth of 2 pi */ };

typedef struct {
    bool is_barrel;
    float position;             /* about: r of a barrel, z of a disc */
    float sigma_u, sigma_v;     /* the errors of a hit that has none of its own: along r phi, and along z or r */
    float material;             /* radiation lengths, at normal incidence */
    float crossings;            /* sensors that a track crosses for one hit, on average: the fit counts them all */
    float min_reach, max_reach; /* of the sensors: in z for a barrel, in r for a disc */
    float max_dca;              /* of a triplet whose inner hit is here */
    float max_kink;             /* in rz, radians at the least pT, of a triplet whose middle hit is here */
    float fishbone_cos2;        /* doublets that end here are collinear from this squared cosine on */
    /* A barrel's clusters are size_offset + size_per_slope |cot theta| long, give or take size_spread; 0 if unknown. */
    float size_offset, size_per_slope, size_spread;
} hr_layer;

typedef enum { HR_SIZE_ANY, HR_SIZE_ALIKE, HR_SIZE_FROM_SLOPE } hr_size_cut;
typedef enum { HR_JUMP_NONE, HR_JUMP_BARREL, HR_JUMP_FORWARD } hr_jump;

/* All limits are included. The pairs form no cycle. */
typedef struct {
    int32_t inner, outer;
    hr_jump jump;
    int32_t starts_up_to; /* it starts tuples while min_hits is at most this; 0 for never */
    int32_t max_dphi;     /* in 1/HR_TURN; below a quarter turn */
    float min_inner_z, max_inner_z, min_inner_r, max_inner_r;
    float min_outer_z, max_outer_z, min_outer_r, max_outer_r;
    float max_dr, min_dz, max_dz, max_z0;
    double min_pt; /* GeV; 0 for no cut */
    hr_size_cut size_cut;
    float min_size, max_dsize, size_per_slope;
} hr_layer_pair;

typedef struct {
    float centre[3], u[3], v[3];
    int32_t layer;
    float half_u, half_v; /* of the sensitive area; 0 if unknown */
} hr_module;

typedef struct {
    int32_t n_layers, n_pairs, n_modules; /* no modules: a hit's axes follow from its position and layer */
    int32_t findable_layers;              /* for scores: the least that a findable particle has hits in */
    const hr_layer *layers;
    const hr_layer_pair *pairs;
    const hr_module *modules;
} hr_geometry;

/* Reads and checks the description, on the host. The conditions "modules" replace the description's own. */
hepreco_status hr_read_geometry(hr_setup *setup, hr_geometry *geometry, hr_error *error);

/* The disc at the opposite z, or -1. A barrel is its own opposite. */
int32_t hr_opposite_layer(const hr_geometry *geometry, int32_t number);

#endif
