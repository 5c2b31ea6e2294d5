/* Events with their truth, one at a time, from a request's inputs or from the simulation. */
#ifndef HR_TOOLS_TRUE_EVENTS_H
#define HR_TOOLS_TRUE_EVENTS_H

#include "io/source.h"

typedef struct {
    hr_chain_setup setup;
    hr_event_source events;
} hr_truth_source;

/* If the request names no chain, gives it that of its first input's record, or else the first of all. */
void hr_choose_chain(hepreco_request *request);

/* Opens the first input or starts the simulator, and prepares the chain. Close it in any case. */
hepreco_status hr_open_truth_source(hr_truth_source *source, const hepreco_request *request, const hr_schema *tables,
                                    int n_tables, hr_error *error);
void hr_close_truth_source(hr_truth_source *source);

/* Replaces the chunk with the next event, or with none at the end. Tells of the progress. */
hepreco_status hr_next_true_event(hr_truth_source *source, hr_chunk *event, hr_error *error);

#endif
