/* What a chain offers to `hepreco tune`. */
#ifndef HR_TOOLS_TUNER_H
#define HR_TOOLS_TUNER_H

#include "io/source.h"

/* Every description that it makes has this in its "about". */
#define HR_TUNED_MARK "Chosen by hepreco tune"

/* The scores of one trial. One that the scorer lacks, or cannot measure, is 0. */
typedef struct {
    double score, efficiency, fake_rate, duplicate_rate, pull; /* the last of q/pT */
    int64_t findable, n_refused;
} hr_outcome;

typedef struct {
    hr_source source;
    HR_LIST(hr_chunk) events; /* one in each, with its truth: all that the chain has not refused */
    json_t *description;      /* the best so far */
    hr_outcome before, after; /* of the detector as it came, and of that description */
    int64_t n_trials;
} hr_tuning;

/* Runs and scores the chain on all the events. */
hepreco_status hr_run_trial(hr_tuning *tuning, hr_outcome *outcome, hr_error *error);

static inline const hepreco_table *hr_true_table(const hr_chunk *event, const char *name)
{
    return &hr_dataset_find(&event->tables, name)->table;
}

/* It reads the same truth as the chain's explainer. */
typedef struct hr_tuner {
    const char *stage; /* whose table is scored as the tracks */
    bool has_score;    /* it raises the score, which is shown in place of the duplicates */
    /* Sets `description` and `after`, with cuts for that efficiency. It changes the chain's options. */
    hepreco_status (*search)(hr_tuning *tuning, double efficiency, hr_error *error);
    bool (*write)(FILE *file, const void *description);
} hr_tuner;

#endif
