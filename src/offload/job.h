/* What a chain's stages are handed: a batch of events, with its tables in the processor's memory. */
#ifndef HR_JOB_H
#define HR_JOB_H

#include "core/schema.h"
#include "offload/stream.h"

/* Why an event was stopped: the lowest of its reports. HR_NO_FAULT if there was none. */
typedef uint64_t hr_fault_code;
#define HR_NO_FAULT UINT64_MAX

/* `fault` is a place in the chain's list of faults; `row` counts from the event's first row of that fault's table.
 * A kernel reports it with hr_atomic_min64(&fault_codes[event], hr_fault_at(fault, row)). */
static inline hr_fault_code hr_fault_at(int32_t fault, int32_t row) { return (uint64_t)row << 32 | (uint32_t)fault; }

typedef struct {
    const void *config; /* from the chain's `prepare`; on the host */
    const hr_schema *schemas;
    int32_t n_events;
    /* A bit for each table: it is an input; its stage runs; it must be filled, since the caller gets it. */
    uint32_t given, computed, wanted;
    hr_rows tables[HR_MAX_TABLES];
    const int32_t *host_first_row[HR_MAX_TABLES]; /* the inputs' first_row, for the host to read */
    int64_t first_input_row[HR_MAX_TABLES];       /* where the batch starts in the caller's table */
    hr_fault_code *fault_codes;                   /* by event, on the processor. A stopped event's rows are dropped */
    size_t block_bytes[HR_MAX_TABLES];            /* an output is one block, from first_row on */
} hr_job;

static inline bool hr_is_given(const hr_job *job, int table) { return job->given & HR_BIT(table); }
static inline bool hr_is_computed(const hr_job *job, int table) { return job->computed & HR_BIT(table); }
static inline bool hr_is_wanted(const hr_job *job, int table) { return job->wanted & HR_BIT(table); }

/* Allocates job->tables[table], with padded columns, and returns it. The stage fills all of it, first_row included.
 * A wanted table must be made by one of these, once, and outlast any hr_arena_rewind. */
hr_rows hr_open_rows(hr_stream *stream, hr_job *job, int table, int64_t n_rows, int64_t n_values);
hr_rows hr_open_rows_with_extras(hr_stream *stream, hr_job *job, int table, int64_t n_rows, int64_t n_values);

/* Runs the computed stages on a batch. */
typedef hepreco_status hr_run_fn(hr_stream *stream, hr_job *job);

#endif
