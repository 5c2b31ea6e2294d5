/* Pixel tracks and vertices against the truth. docs/workbench.md defines the scores. */
#ifndef HR_PIXEL_TOOLS_SCORE_H
#define HR_PIXEL_TOOLS_SCORE_H

#include "tools/figures.h"
#include "tools/truth.h"

typedef struct {
    double score_pt, score_radius;
    int32_t score_layers, score_charge;
} hr_pixel_score_settings;

// clang-format off
#define HR_TRUE_PARTICLE_COLUMNS(X) \
    X(I64, particle, HR_REQUIRED) X(F32, pt, HR_REQUIRED) X(F32, vx, HR_REQUIRED) X(F32, vy, HR_REQUIRED) \
    X(I32, vertex, HR_OPTIONAL) X(I32, charge, HR_OPTIONAL) X(F32, eta, HR_OPTIONAL) X(F32, phi, HR_OPTIONAL) \
    X(F32, vz, HR_OPTIONAL)
// clang-format on

extern const hr_match_rule hr_pixel_match_rule;

/* The settings, with the layers of the prepared chain's detector unless they have their own. */
hr_pixel_score_settings hr_findable_in(const hepreco_chain *chain, const hr_pixel_score_settings *settings);

/* A findable particle is both. `layers` has a bit for each that it has a hit in. */
static inline bool hr_is_hard(const hr_pixel_score_settings *settings, float pt)
{
    return pt > (float)settings->score_pt;
}

static inline bool hr_is_in_reach(const hr_pixel_score_settings *settings, float vx, float vy, uint64_t layers)
{
    return hypotf(vx, vy) < settings->score_radius && __builtin_popcountll(layers) >= settings->score_layers;
}

/* The truth is "hits" and "particles", in this order; the results are "tracks" and perhaps "vertices". */
extern const hr_scorer hr_pixel_scorer;

#endif
