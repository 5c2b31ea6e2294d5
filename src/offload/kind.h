/* How a detector's chain describes itself to src/chain, which knows no physics. */
#ifndef HR_KIND_H
#define HR_KIND_H

#include "core/options.h"
#include "offload/job.h"

/* What `prepare` works from. Nothing in it lasts beyond that call, except what the two functions below return. */
typedef struct {
    const json_t
        *description;     /* the detector, with the preset laid over it, less chain, name, about, settings, presets */
    const char *origin;   /* the description's name or file, for messages */
    const void *settings; /* the chain's options: defaults, then the description's "settings", then the user's */
    const hr_rows *conditions; /* on the host, in the order of the kind's list; first_row is NULL where none is given */
    hr_stream *stream;
} hr_setup;

/* Cleared host memory that lasts until the options change. NULL after a failure, which the stream records. */
void *hr_setup_take(hr_setup *setup, size_t bytes);

/* A padded copy of host data on the processor, which lasts as long. */
const void *hr_setup_share(hr_setup *setup, const void *data, size_t bytes);

/* A chain lists its stages once, as X(table, function, options, the members of its hr_schema...). These turn that list
 * into its schemas, its options, and each variant's functions. `options` is a macro of entries that end with commas. */
#define HR_STAGE_SCHEMA(table, function, options, ...) [table] = {__VA_ARGS__},
#define HR_STAGE_OPTIONS(table, function, options, ...) options
#define HR_STAGE_FUNCTION(table, function, options, ...) [table] = HR_NAME(function),
#define HR_NO_OPTIONS

/* A fault in the data, or a limit. Either refuses that event. */
typedef struct {
    int table;          /* -1 for a limit */
    const char *column; /* NULL, or the column whose value the message quotes: "<column> <value> <text>" */
    const char *text;
} hr_fault;

/* Turns a chain's list of X(name, table, column, text) into its `faults`. */
#define HR_FAULT(name, table, column, text) [name] = {table, column, text},

typedef struct {
    const char *name, *default_detector;
    const hr_schema *tables; /* each after those that it needs */
    int n_tables, last_stage;
    const hr_schema *conditions;
    int n_conditions;
    const hr_option *options;
    size_t settings_bytes;
    /* A JSON object: the defaults that differ under the preset "reference", which are those of the peers. */
    const char *reference_settings;
    const hr_fault *faults;

    /* Input rows in a batch; a list's values count as rows. A batch has one event at least. */
    int64_t cpu_batch_rows, gpu_batch_rows;
    int gpu_streams;           /* the most by default: enough to keep copies and kernels overlapped */
    int gpu_batches_at_work;   /* so many in their stages at once fill a GPU */
    bool rows_are_independent; /* so an event may be cut into parts, which the stages take for events */
    bool threads_share_events; /* on the CPU, unless there are many more events than threads */

    /* Checks the description and the settings, and makes the `config` of every job. */
    hepreco_status (*prepare)(hr_setup *setup, const void **config, hr_error *error);
} hr_kind;

#endif
