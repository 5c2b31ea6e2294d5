/* What a run has refused, and why it has found nothing. */
#ifndef HR_IO_LOSSES_H
#define HR_IO_LOSSES_H

#include "io/source.h"

/* Empty when it is all zeros. */
typedef struct {
    int64_t n_refused, n_partial; /* the first counts the second too */
    json_t *listed;               /* the first refusals, as the record has them */
    json_t *inputs;               /* by place: true once it has had a good event, and until then its first fault */
    size_t n_told;
    hr_error emptiness; /* why the first chunk with no results had none */
} hr_losses;

void hr_free_losses(hr_losses *losses);

/* Counts the refusals of the chain's last run, which was on this chunk. */
hepreco_status hr_count_refusals(hr_losses *losses, const hr_event_source *source, const hr_chunk *chunk,
                                 hr_error *error);

/* The keys for a checkpoint or a record, and the way to add those of a stopped run or of another rank. */
json_t *hr_losses_as_json(const hr_losses *losses);
void hr_add_losses(hr_losses *losses, const json_t *others);

/* Warns of the refusals that it has not yet warned of. */
void hr_tell_refusals(hr_losses *losses, const hepreco_request *request, bool is_last);

/* Fails if all the events of an input were bad. */
hepreco_status hr_check_inputs_had_events(const hr_losses *losses, hr_error *error);

/* Finds the layers with no rows and the first stage with none. It runs the chain again, so its outputs are lost. */
void hr_explain_emptiness(hr_losses *losses, const hr_event_source *source, const hr_chunk *chunk);

#endif
