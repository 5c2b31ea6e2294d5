/* Tries the pixel stages' own cuts on one object. No formula is repeated here: a cut's value is the tightest limit
 * at which the stage's test still passes, with its other cuts open. */
#ifndef HR_PIXEL_TOOLS_PROBE_H
#define HR_PIXEL_TOOLS_PROBE_H

#include "pixel/event.h"

typedef enum { HR_A_DOUBLET, HR_A_CONNECTION, HR_TWO_CELLS, HR_A_FIT } hr_object_kind;

/* All the limits that one object meets. */
typedef struct {
    hr_pixel_config config;
    hr_layer_pair pair;
    hr_layer layers[2]; /* of its first two hits */
} hr_limits;

typedef struct {
    hr_object_kind kind;
    hr_limits limits;
    const hr_hits *hits;
    int32_t hit[3]; /* two cells lead from the first and from the last to the middle one */
    const hr_fits_by_tuple *fits;
    int32_t fit, n_hits;
    float cost;
} hr_probe;

typedef struct {
    const char *name; /* its key in a description, or its option */
    hr_object_kind kind;
    hr_option_type type;
    size_t offset;     /* in hr_limits */
    double open, shut; /* the ends of its range */
} hr_cut;

hr_probe hr_probe_doublet(const hr_pixel_config *config, const hr_layer_pair *pair, const hr_hits *hits, int32_t inner,
                          int32_t outer);
hr_probe hr_probe_triplet(hr_object_kind kind, const hr_pixel_config *config, const hr_hits *hits,
                          const int32_t hit[3]);
hr_probe hr_probe_fit(const hr_pixel_config *config, const hr_hits *hits, const int32_t *hit, int32_t n_hits,
                      const hr_fits_by_tuple *fits, int32_t fit);

bool hr_passes(const hr_probe *probe);

/* The first cut that fails the object even with all others open. NULL if it passes. */
const hr_cut *hr_failing_cut(const hr_probe *probe);

/* The name must be one of that kind's cuts. */
const hr_cut *hr_cut_named(hr_object_kind kind, const char *name);

double hr_limit_of(const hr_probe *probe, const hr_cut *cut);

/* NaN if no limit lets the object pass. */
double hr_value_of(const hr_probe *probe, const hr_cut *cut);

#endif
