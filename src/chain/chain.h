/* The inside of hepreco_chain. */
#ifndef HR_CHAIN_H
#define HR_CHAIN_H

#include "chain/backend.h"
#include "chain/own_stages.h"
#include "core/table.h"

#include <fenv.h>

/* Of one event in one input table, and of the values in its lists: the stages count in 32 bits, with room to spare. */
enum { HR_MAX_EVENT_ROWS = 1 << 28 };
enum { HR_MAX_DEVICES = 16 };

typedef enum { HR_ALGEBRA_INLINE, HR_ALGEBRA_LAPACK } hr_algebra;

/* The options that every chain has. */
typedef struct {
    const char *detector, *preset, *device, *dump;
    hr_algebra algebra;
    hr_isa isa;
    int32_t threads, batch, streams, teams, team_size;
    size_t max_memory;
    bool outputs_on_device;
} hr_common_settings;

extern const hr_option hr_common_options[];

typedef struct {
    hr_arena memory;
    hr_rows rows;
} hr_condition;

/* What was wrong with an event that was refused for its data. */
typedef struct {
    const char *cause; /* without the place; NULL if the event is not such a one */
    const char *table; /* NULL, or the input whose `row` is at fault */
    int64_t row;
} hr_bad_row;

struct hepreco_chain {
    const hr_kind *kind;
    hr_own_stages *own_stages; /* NULL if the user has added none */
    json_t *choices;           /* the options that the user has set, as strings */
    json_t *detector_file;     /* NULL, or what stands in for the file that the option "detector" names; owned */
    hr_condition conditions[HR_MAX_TABLES];
    hr_allocator allocator; /* the caller's, if any */
    hr_budget budget;
    hr_error error;
    bool keeps_going; /* a run with no good event is a refusal too, since its caller has more events */

    /* Valid while `backend` is not NULL. */
    const hr_backend *backend;
    hr_run_fn *run;
    hr_common_settings common;
    json_t *description; /* with the preset laid over it */
    void *settings;      /* the kind's own */
    const void *config;  /* that of the first device */
    int threads;
    uint32_t dumped;
    hr_stream setups[HR_MAX_DEVICES]; /* each holds a device's config; the CPU counts as one device */
    int n_devices;
    hr_stream *streams;
    int n_streams;

    /* The next run's inputs, and the last one's results. */
    const hepreco_table *inputs[HR_MAX_TABLES];
    hepreco_table *outputs[HR_MAX_TABLES];
    hr_arena results, device_results; /* the second is on a device, or pinned for one */
    bool gives_results_away;          /* so each run needs new memory, which takes too long to pin */
    const char **refusals;            /* by event */
    hr_bad_row *bad_rows;             /* by event */
    int64_t n_events;
    int threads_asked; /* of OpenMP, by the last run */
    hr_timer timer;
};

/* Shuts out the caller's rounding mode, flush-to-zero mode and traps. Returns what fesetenv must bring back. */
static inline fenv_t hr_set_default_fenv(void)
{
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

/* The option max_memory, or the machine's memory in its place. The chain need not be prepared. */
size_t hr_memory_limit(const hepreco_chain *chain);

/* Starts the message of a fault in a row with its place, and returns the status. */
hepreco_status hr_name_bad_row(hr_error *error);

/* The tables of a run, as bits. */
typedef struct {
    uint32_t given, computed;
} hr_plan;

/* Works back from a stage to the nearest of the `present` tables. False if they fall short: the first table among
 * `computed` is then one that no stage makes. */
bool hr_plan_run(const hepreco_chain *chain, int stage, uint32_t present, hr_plan *plan);

/* Frees all that hepreco_prepare made. The outputs stay. */
void hr_unprepare(hepreco_chain *chain);

void hr_drop_outputs(hepreco_chain *chain);

/* Fails with a message that lists the names. */
hepreco_status hr_unknown_table(hr_error *error, const char *what, const char *name, const hr_schema *schemas, int n);

/* Checks that a table has the schema's required columns, in shapes and places that can be read. */
hepreco_status hr_check_columns(const hr_schema *schema, const hepreco_table *table, int device, hr_error *error);

/* Puts some events' rows in the stream's processor, in the schema's types. Columns that are right already are borrowed
 * if `may_borrow`. `offsets` has n_events + 1 row numbers. Returns first_row as the host can read it. */
const int32_t *hr_import_rows(hr_stream *stream, const hr_schema *schema, const hepreco_table *table,
                              const int64_t *offsets, int32_t n_events, bool may_borrow, hr_rows *rows);

#endif
