/* One batch on one stream: import, the stages, faults, export. */
#include "chain/run.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

static void import(const hr_run *run, hr_stream *stream, int64_t first, hr_job *job)
{
    const hepreco_chain *chain = run->chain;
    for (int t = 0; t < chain->kind->n_tables; t++)
        if (hr_is_given(job, t))
            job->host_first_row[t] = hr_import_rows(stream, &job->schemas[t], chain->inputs[t], run->offsets[t] + first,
                                                    job->n_events, true, &job->tables[t]);
    for (int t = 0; t < chain->kind->n_tables; t++)
        job->first_input_row[t] = hr_is_given(job, t) ? run->offsets[t][first] : 0;
    size_t bytes = sizeof(hr_fault_code) * (size_t)job->n_events;
    void *no_faults = hr_take_from(stream, &stream->staging, bytes);
    job->fault_codes = hr_take(stream, bytes);
    if (no_faults)
        hr_upload(stream, job->fault_codes, memset(no_faults, 0xFF, bytes), bytes);
    hr_lap(stream, "input");
}

/* Writes "<column> <value> " for a single value. */
static void quote_value(hr_stream *stream, const hepreco_column *column, int64_t row, char *text, size_t bytes)
{
    hepreco_column copy = *column;
    uint64_t value = 0;
    hr_copy(stream, &value, HEPRECO_HOST, (const char *)column->data + column->stride * (size_t)row, column->device,
            hr_type_bytes(column->type));
    copy.data = &value;
    snprintf(text, bytes, hr_is_real(copy.type) ? "%s %.7Lg " : "%s %.0Lf ", copy.name, hr_column_value(&copy, 0));
}

static void report_fault(const hr_run *run, hr_stream *stream, const hr_fault *fault, int64_t part, int32_t row)
{
    const char *name = run->chain->kind->tables[fault->table].name;
    if (!(run->given & HR_BIT(fault->table))) {
        hr_fail(&stream->error, HEPRECO_ERR_INPUT, "in the %s made from event %lld, %s %s", name,
                (long long)hepreco_table_event_number(run->leader, run->parts[part].event),
                fault->column ? fault->column : "a row", fault->text);
        return;
    }
    char subject[100] = "";
    int64_t table_row = run->offsets[fault->table][part] + row;
    const hepreco_column *column = hepreco_table_column(run->chain->inputs[fault->table], fault->column);
    if (column && !column->offsets)
        quote_value(stream, column, table_row, subject, sizeof subject);
    hr_fail(&stream->error, HEPRECO_ERR_INPUT, "%s%s", subject, fault->text);
    stream->error.table = name;
    stream->error.row = table_row;
}

static void read_fault_codes(hr_run *run, hr_stream *stream, int64_t first, const hr_job *job)
{
    const hr_fault_code *fault_codes = hr_view(stream, job->fault_codes, sizeof *fault_codes * (size_t)job->n_events);
    for (int32_t i = 0; i < job->n_events && !hr_stream_status(stream); i++) {
        if (fault_codes[i] == HR_NO_FAULT || run->parts[first + i].came_refused)
            continue;
        const hr_fault *fault = &run->chain->kind->faults[(uint32_t)fault_codes[i]];
        if (fault->table < 0)
            run->parts[first + i].refusal = fault->text;
        else
            report_fault(run, stream, fault, first + i, (int32_t)(fault_codes[i] >> 32));
    }
}

/* Streams that all launch at once also end at once, and then leave the GPU idle while they all copy. So only some run
 * their stages, and the others have their next input ready. */
static void wait_for_turn(const hr_run *run, hr_stream *stream, int64_t batch)
{
    if (!run->most_at_work)
        return;
    while (batch >= __atomic_load_n(&run->n_done, __ATOMIC_RELAXED) + run->most_at_work)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL); /* leaves the core to readers and writers */
    hr_lap(stream, "waiting");
}

hepreco_status hr_run_batch(hr_run *run, hr_stream *stream, int64_t batch, int64_t first, int32_t n)
{
    const hepreco_chain *chain = run->chain;
    hr_mark kept = hr_arena_mark(&stream->kept), notes = hr_arena_mark(&stream->notes);
    hr_job job;
    do {
        stream->error.status = HEPRECO_OK;
        stream->wants_retry = false;
        stream->workspaces = (hr_workspaces){0};
        hr_arena_clear(&stream->work);
        hr_arena_clear(&stream->staging);
        hr_arena_rewind(&stream->kept, kept);
        job = (hr_job){.config = stream->config,
                       .schemas = chain->kind->tables,
                       .n_events = n,
                       .given = run->given,
                       .computed = run->computed,
                       .wanted = run->wanted};
        import(run, stream, first, &job);
        wait_for_turn(run, stream, batch);
        if (!hr_stream_status(stream) && chain->own_stages)
            hr_run_with_own_stages(chain->own_stages, chain->run, stream, &job);
        else if (!hr_stream_status(stream))
            chain->run(stream, &job);
        read_fault_codes(run, stream, first, &job);
    } while (stream->wants_retry);
    __atomic_fetch_add(&run->n_done, 1, __ATOMIC_RELAXED);

    bool keeps_rows = false;
    const hr_piece *piece = hr_export_batch(run, stream, &job, first, &keeps_rows);
    if (hr_stream_status(stream) || !keeps_rows)
        hr_arena_rewind(&stream->kept, kept);
    if (hr_stream_status(stream))
        hr_arena_rewind(&stream->notes, notes);
    else
        run->parts[first].piece = piece;
    return hr_stream_status(stream);
}
