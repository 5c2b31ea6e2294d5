/* The stages that a user has added to a chain, or put in place of its own. */
#ifndef HR_OWN_STAGES_H
#define HR_OWN_STAGES_H

#include "hepreco/stage.h"
#include "offload/kind.h"

/* A chain that has such stages points to this copy of its kind, whose tables describe them too. */
typedef struct {
    hr_kind kind;
    hr_schema tables[HR_MAX_TABLES];
    hr_column_spec columns[HR_MAX_TABLES][HR_MAX_COLUMNS];
    hepreco_stage stages[HR_MAX_TABLES];
    uint32_t own, added; /* a bit for each table: its stage is the user's; and it is not one of the kind's */
} hr_own_stages;

/* Runs a job's computed stages in order: the user's one by one, and each run of the kind's stages between them by
 * `run_built_in`. The tables stay on the processor. It stops early if an event's data is at fault. */
hepreco_status hr_run_with_own_stages(const hr_own_stages *own, hr_run_fn *run_built_in, hr_stream *stream,
                                      hr_job *job);

#endif
