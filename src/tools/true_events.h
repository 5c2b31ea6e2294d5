/* Events with their truth, one at a time, from a command's inputs or from the simulation. */
#ifndef HR_TOOLS_TRUE_EVENTS_H
#define HR_TOOLS_TRUE_EVENTS_H

#include "io/task.h"

typedef struct {
    hr_task task;
    const hr_schema *tables; /* the first is the chain's input too */
    int n_tables, n_opened;
    hr_feed *feed;
    int64_t n_events, most_events; /* taken so far, and in all */
} hr_truth_source;

/* Opens the first input or starts the simulator, and prepares the chain. Close it in any case. */
hepreco_status hr_open_truth_source(hr_truth_source *source, const hr_arguments *arguments, const hr_schema *tables,
                                    int n_tables, hr_error *error);
void hr_close_truth_source(hr_truth_source *source);

/* Replaces the dataset with the next event, or sets `*ended`. */
hepreco_status hr_next_true_event(hr_truth_source *source, hr_dataset *event, bool *ended, hr_error *error);

/* Runs the chain on an event. A refusal is no failure; hepreco_refusal tells of it. */
hepreco_status hr_run_true_event(hr_truth_source *source, const hr_dataset *event, const char *stage, hr_error *error);

#endif
