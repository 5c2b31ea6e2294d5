/* What the particles of some events do in a detector: which layers they join, and the values of each cut on them.
 * Where a detector's discs have opposites, both ends are folded into the one at +z. */
#ifndef HR_PIXEL_TOOLS_TUNE_SURVEY_H
#define HR_PIXEL_TOOLS_TUNE_SURVEY_H

#include "core/list.h"
#include "pixel/tools/true_tracks.h"

typedef HR_LIST(float) hr_values;

// clang-format off
#define HR_PAIR_VALUES(X) X(max_dphi) X(min_pt) X(max_dr) X(along) X(size_step) X(size) X(slope)
// clang-format on
#define HR_VALUE_LIST(name) hr_values name;

/* `along` is the inner hit's z on a barrel, and its r on a disc. `size_step` is between two barrels; `size` and
 * `slope` lie side by side, and are from a barrel to a disc. */
typedef struct {
    int32_t n_particles;
    HR_PAIR_VALUES(HR_VALUE_LIST)
} hr_pair_survey;

/* The layers that a particle crosses, in order. */
typedef struct {
    uint8_t n, layer[HR_MAX_LAYERS];
} hr_route;

/* The values that grow with 1/pT are scaled to the least findable pT, so that softer particles add to the sample. */
typedef struct {
    int32_t n_layers, min_hits;
    bool is_barrel[HR_MAX_LAYERS];
    int32_t opposite[HR_MAX_LAYERS]; /* a barrel's is itself; -1 if a disc has none */
    bool is_at_minus_z[HR_MAX_LAYERS];
    hr_pair_survey pairs[HR_MAX_LAYERS][HR_MAX_LAYERS];
    hr_values max_dca[HR_MAX_LAYERS], max_kink[HR_MAX_LAYERS], hard_pt, max_z0;
    hr_values size[HR_MAX_LAYERS], slope[HR_MAX_LAYERS]; /* side by side: a barrel's clusters, and |cot theta| */
    hr_values collisions_z, origin_r;                    /* each collision once; each findable particle */
    HR_LIST(hr_route) routes;
    bool failed; /* for want of memory */
} hr_survey;

/* NULL if the memory has run out. */
hr_survey *hr_new_survey(const hr_geometry *geometry, int32_t min_hits);
void hr_free_survey(hr_survey *survey);

void hr_survey_event(hr_survey *survey, const hr_pixel_config *config, double least_pt, const hr_true_event *event);

/* Whether the pair stands for its mirror image too. */
bool hr_is_mirrored(const hr_survey *survey, int32_t inner, int32_t outer);

/* Replaces a pair at -z by the one that stands for it, and says whether it did. */
bool hr_fold_pair(const hr_survey *survey, int32_t *inner, int32_t *outer);

int32_t hr_fold_layer(const hr_survey *survey, int32_t layer);

/* ---- tune_windows.c: from a survey to a description's pairs, and to its cuts on doublets and connections ---- */

/* Each cut is set to lose about the share `tail` of the true objects. The description has "settings" and "layers".
 * It sorts the survey's values. */
hepreco_status hr_choose_windows(hr_survey *survey, double tail, json_t *description, hr_error *error);

/* A number rounded to three digits, as JSON. */
json_t *hr_three_digits(double value);

#endif
