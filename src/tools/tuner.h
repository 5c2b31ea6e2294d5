/* What a chain offers to `hepreco tune`. */
#ifndef HR_TOOLS_TUNER_H
#define HR_TOOLS_TUNER_H

#include "io/source.h"

/* Every description that it makes has this in its "about". */
#define HR_TUNED_MARK "Chosen by hepreco tune"

/* What a search has found. */
typedef struct {
    json_t *description;
    json_t *before, *after; /* an "efficiency", other rates and perhaps a "score"; after: of the description alone */
    int64_t n_events, n_findable, n_refused, n_trials;
} hr_tuning;

typedef struct hr_tuner {
    const hr_schema *truth;
    int n_truth;
    /* Reads all the source's events, and chooses cuts for that efficiency. It changes the chain's options. */
    hepreco_status (*search)(hr_source *source, double efficiency, hr_tuning *found, hr_error *error);
    bool (*write)(FILE *file, const void *description);
} hr_tuner;

#endif
