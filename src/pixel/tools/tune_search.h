/* Tunes a pixel description on events with their truth, by running and scoring the chain itself. */
#ifndef HR_PIXEL_TOOLS_TUNE_SEARCH_H
#define HR_PIXEL_TOOLS_TUNE_SEARCH_H

#include "tools/true_events.h"

typedef struct {
    double efficiency, fake_rate, duplicate_rate, pull; /* the last of q/pT */
    int64_t findable, n_refused;
} hr_outcome;

/* Every description that it makes has this in its "about". */
#define HR_TUNED_MARK "Chosen by hepreco tune"

/* Numbers with no more digits than this come back from a file unchanged. */
enum { HR_TUNED_DIGITS = 15 };

typedef struct {
    json_t *description;      /* the caller frees it */
    hr_outcome before, after; /* after: of the description alone, with no preset or option */
    int64_t n_events, n_trials;
} hr_tuning;

/* Reads all the source's events. It changes the chain's options. */
hepreco_status hr_tune(hr_truth_source *source, double efficiency, hr_tuning *result, hr_error *error);

#endif
