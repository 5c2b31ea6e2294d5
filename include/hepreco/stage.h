/* Adding a stage of one's own to a chain, or replacing one of its stages. examples/own_stage.c is a whole example.
 *
 * A stage is a function that gets a batch of events. It reads the columns of the tables that it needs, says how many
 * rows it makes, and fills its own columns. All these arrays lie on the batch's OpenMP device, which on the CPU is the
 * initial device, so one `omp target` loop with `device(...)` and `is_device_ptr(...)` serves both. */
#ifndef HEPRECO_STAGE_H
#define HEPRECO_STAGE_H

#include "hepreco.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Some whole events on their way through a chain. Valid while a stage's function runs. */
typedef struct hepreco_batch hepreco_batch;

/** Several threads may call it at once, each with a batch of its own. It may be called again for the same events, in
 *  other batches. It returns HEPRECO_OK, hepreco_batch_status or hepreco_batch_fail, once its work is done. */
typedef hepreco_status hepreco_stage_fn(hepreco_batch *batch, void *context);

typedef struct {
    const char *name;
    hepreco_type type;
    bool is_list; /**< a table has one such column at most */
} hepreco_stage_column;

typedef struct {
    const char *name;         /**< of the stage and of its table. That of one of the chain's stages replaces it */
    const char *const *needs; /**< the tables that it reads, ended by NULL */
    /** Ended by one without a name. NULL for a replacement, which has the columns of the stage that it replaces. */
    const hepreco_stage_column *columns;
    hepreco_stage_fn *run;
    void *context; /**< for `run`: the stage's options, for instance */
} hepreco_stage;

/** Adds or replaces a stage. The record is copied, but all that it points to must outlive the chain and its outputs.
 *  A new stage runs whenever the whole chain does, and its table is among the results. */
HEPRECO_API hepreco_status hepreco_add_stage(hepreco_chain *chain, const hepreco_stage *stage);

/** A plug-in is a shared library that defines this function, which calls hepreco_add_stage. */
HEPRECO_API hepreco_status hepreco_plugin(hepreco_chain *chain);

/** Loads a plug-in for good, and lets it add its stages. The program's --plugin and Python's `plugin=` call this. */
HEPRECO_API hepreco_status hepreco_load_plugin(hepreco_chain *chain, const char *path);

/* After a failure the calls below return NULL or 0, so a stage may ask for all its arrays and then look once. */

/** HEPRECO_OK, or the first failure of a call on this batch. */
HEPRECO_API hepreco_status hepreco_batch_status(const hepreco_batch *batch);

/** Says that the data is bad. The batch is then split until the event at fault is alone, and that event is refused. */
HEPRECO_API hepreco_status hepreco_batch_fail(hepreco_batch *batch, const char *cause);

/** The OpenMP device that holds the arrays. */
HEPRECO_API int hepreco_batch_device(const hepreco_batch *batch);
HEPRECO_API int32_t hepreco_batch_events(const hepreco_batch *batch);

/** The rows of a table that the stage needs, in all events together. */
HEPRECO_API int32_t hepreco_batch_rows(hepreco_batch *batch, const char *table);

/** Event e has the rows first_row[e] to first_row[e + 1] - 1 of that table. */
HEPRECO_API const int32_t *hepreco_batch_first_row(hepreco_batch *batch, const char *table);

/** Row i has the values first_value[i] to first_value[i + 1] - 1 of that table's column of lists. */
HEPRECO_API const int32_t *hepreco_batch_first_value(hepreco_batch *batch, const char *table);

/** A column of a table that the stage needs. It fails if the column is missing or has another type. */
HEPRECO_API const void *hepreco_batch_column(hepreco_batch *batch, const char *table, const char *column,
                                             hepreco_type type);

/** Working memory on the device, aligned to 64 bytes and not cleared, which lasts until the batch is done. */
HEPRECO_API void *hepreco_batch_memory(hepreco_batch *batch, size_t bytes);

/** Makes the stage's own table, once. The stage then fills the arrays that it gets here, and its columns.
 *  @param[in]  n_values     in all the rows' lists together
 *  @param[out] first_row    has a place for each event, and one more
 *  @param[out] first_value  has a place for each row, and one more; may be NULL if the table has no lists */
HEPRECO_API hepreco_status hepreco_batch_open(hepreco_batch *batch, int64_t n_rows, int64_t n_values,
                                              int32_t **first_row, int32_t **first_value);

/** A column of the stage's own table, to be filled. Those that the stage does not ask for are left out of the table,
 *  unless a later stage cannot do without them, which is a failure. */
HEPRECO_API void *hepreco_batch_output(hepreco_batch *batch, const char *column, hepreco_type type);

#ifdef __cplusplus
}
#endif

#endif
