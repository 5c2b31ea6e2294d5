/* Runs a batch through a chain that has stages of the user's, and gives those stages their view of it. */
#include "chain/own_stages.h"
#include "chain/kinds.h"

#include <omp.h>
#include <string.h>

struct hepreco_batch {
    hr_stream *stream;
    hr_job *job;
    int table;                     /* the one that the stage makes */
    bool is_asked[HR_MAX_COLUMNS]; /* which of its columns the stage fills */
};

hepreco_status hepreco_batch_status(const hepreco_batch *batch) { return hr_stream_status(batch->stream); }

hepreco_status hepreco_batch_fail(hepreco_batch *batch, const char *cause)
{
    HR_TRY(hepreco_batch_status(batch));
    return hr_fail(&batch->stream->error, HEPRECO_ERR_INPUT, "%s", cause);
}

int hepreco_batch_device(const hepreco_batch *batch)
{
    return batch->stream->calls ? batch->stream->device : omp_get_initial_device();
}

int32_t hepreco_batch_events(const hepreco_batch *batch) { return batch->job->n_events; }

/* The place of a table that the stage needs, or -1 after a failure. */
static int find_needed(hepreco_batch *batch, const char *name)
{
    const hr_schema *schemas = batch->job->schemas;
    int table = hr_find_schema(schemas, batch->table, name);
    if (!hepreco_batch_status(batch) && (table < 0 || !(schemas[batch->table].needs & HR_BIT(table))))
        hr_fail(&batch->stream->error, HEPRECO_ERR_USAGE, "'%s' is not among the tables that it needs",
                name ? name : "");
    return hepreco_batch_status(batch) ? -1 : table;
}

/* The place of a column that the table has, or -1 after a failure. */
static int find_column(hepreco_batch *batch, int table, const char *name, hepreco_type type)
{
    if (hepreco_batch_status(batch))
        return -1;
    const hr_schema *schema = &batch->job->schemas[table];
    for (int c = 0; name && c < schema->n_columns; c++) {
        if (strcmp(schema->columns[c].name, name) != 0 || !batch->job->tables[table].column[c])
            continue;
        if (schema->columns[c].type == type)
            return c;
        hr_fail(&batch->stream->error, HEPRECO_ERR_USAGE, "the column '%s' of the %s has the hepreco_type %d, not %d",
                name, schema->name, schema->columns[c].type, type);
        return -1;
    }
    hr_fail(&batch->stream->error, HEPRECO_ERR_USAGE, "the %s have no column '%s'%s", schema->name, name ? name : "",
            batch->job->tables[table].first_row ? "" : " before hepreco_batch_open");
    return -1;
}

int32_t hepreco_batch_rows(hepreco_batch *batch, const char *table)
{
    int place = find_needed(batch, table);
    return place < 0 ? 0 : batch->job->tables[place].n_rows;
}

const int32_t *hepreco_batch_first_row(hepreco_batch *batch, const char *table)
{
    int place = find_needed(batch, table);
    return place < 0 ? NULL : batch->job->tables[place].first_row;
}

const int32_t *hepreco_batch_first_value(hepreco_batch *batch, const char *table)
{
    int place = find_needed(batch, table);
    if (place >= 0 && !batch->job->tables[place].first_value)
        hr_fail(&batch->stream->error, HEPRECO_ERR_USAGE, "the %s have no column of lists", table);
    return place < 0 ? NULL : batch->job->tables[place].first_value;
}

const void *hepreco_batch_column(hepreco_batch *batch, const char *table, const char *column, hepreco_type type)
{
    int place = find_needed(batch, table), c = find_column(batch, place, column, type);
    return c < 0 ? NULL : batch->job->tables[place].column[c];
}

void *hepreco_batch_memory(hepreco_batch *batch, size_t bytes) { return hr_take(batch->stream, bytes); }

hepreco_status hepreco_batch_open(hepreco_batch *batch, int64_t n_rows, int64_t n_values, int32_t **first_row,
                                  int32_t **first_value)
{
    hr_rows rows = {0};
    if (!hepreco_batch_status(batch) && (n_rows < 0 || n_values < 0 || batch->job->tables[batch->table].first_row))
        hr_fail(&batch->stream->error, HEPRECO_ERR_USAGE, "it must open its table once, with no negative size");
    if (!hepreco_batch_status(batch))
        rows = hr_open_rows_with_extras(batch->stream, batch->job, batch->table, n_rows, n_values);
    *first_row = rows.first_row;
    if (first_value)
        *first_value = rows.first_value;
    return hepreco_batch_status(batch);
}

void *hepreco_batch_output(hepreco_batch *batch, const char *column, hepreco_type type)
{
    int c = find_column(batch, batch->table, column, type);
    if (c < 0)
        return NULL;
    batch->is_asked[c] = true;
    return batch->job->tables[batch->table].column[c];
}

/* All later work trusts the offsets, so a slip in them must not become a wild read. */
static hepreco_status check_offsets(hr_stream *stream, const char *name, const int32_t *on_processor, int32_t n,
                                    int32_t total)
{
    const int32_t *offsets = hr_view(stream, on_processor, sizeof *offsets * ((size_t)n + 1));
    HR_TRY(hr_stream_status(stream));
    bool rises = offsets[0] == 0 && offsets[n] == total;
    for (int32_t i = 0; i < n; i++)
        rises &= offsets[i] <= offsets[i + 1];
    return rises ? HEPRECO_OK
                 : hr_fail(&stream->error, HEPRECO_ERR_USAGE, "its %s must rise from 0 to %d", name, total);
}

static hepreco_status run_own_stage(const hepreco_stage *stage, hr_stream *stream, hr_job *job, int table)
{
    hepreco_batch batch = {stream, job, table, {false}};
    const hr_schema *schema = &job->schemas[table];
    hr_rows *rows = &job->tables[table];
    hepreco_status status = stage->run(&batch, stage->context);
    hr_lap(stream, schema->name);
    HR_TRY(hr_stream_status(stream));
    if (status)
        return hr_fail(&stream->error, status == HEPRECO_ERR_REFUSED ? HEPRECO_ERR_INPUT : status, "it failed");
    if (!rows->first_row)
        return hr_fail(&stream->error, HEPRECO_ERR_USAGE, "it did not call hepreco_batch_open");
    for (int c = 0; c < schema->n_columns; c++) {
        if (batch.is_asked[c])
            continue;
        if (schema->columns[c].role == HR_REQUIRED)
            return hr_fail(&stream->error, HEPRECO_ERR_USAGE, "it must fill the column '%s'", schema->columns[c].name);
        rows->column[c] = NULL;
        rows->first_value = schema->columns[c].is_list ? NULL : rows->first_value;
    }
    HR_TRY(check_offsets(stream, "first_row", rows->first_row, job->n_events, rows->n_rows));
    return rows->first_value ? check_offsets(stream, "first_value", rows->first_value, rows->n_rows, rows->n_values)
                             : HEPRECO_OK;
}

/* The tables that these stages read, and that are not among them. */
static uint32_t inputs_of(const hr_schema *schemas, uint32_t stages)
{
    uint32_t inputs = 0;
    for (int t = 0; t < HR_MAX_TABLES; t++)
        inputs |= stages & HR_BIT(t) ? schemas[t].needs | schemas[t].uses : 0;
    return inputs & ~stages;
}

/* The kind's stages take the tables made so far for inputs, and fill those that the stages still to come will read. */
static hepreco_status run_built_in_stages(hr_run_fn *run, hr_stream *stream, hr_job *job, uint32_t stages,
                                          uint32_t to_come)
{
    hr_job part = *job;
    part.computed = stages;
    part.given = inputs_of(job->schemas, stages) & (job->given | job->computed) & ~to_come;
    part.wanted = stages & (job->wanted | inputs_of(job->schemas, to_come));
    for (int t = 0; t < HR_MAX_TABLES; t++) {
        part.wanted |= stages & HR_BIT(t) ? job->schemas[t].brings : 0;
        if (hr_is_given(&part, t) && !hr_is_given(job, t))
            part.host_first_row[t] =
                hr_view(stream, job->tables[t].first_row, sizeof(int32_t) * ((size_t)job->n_events + 1));
    }
    HR_TRY(hr_stream_status(stream));
    HR_TRY(run(stream, &part));
    for (int t = 0; t < HR_MAX_TABLES; t++) /* a user's stage would take the refused parts for empty ones */
        if (to_come && hr_is_wanted(&part, t) && job->schemas[t].refusal && part.tables[t].n_rows > 0)
            return hr_fail(&stream->error, HEPRECO_ERR_MEMORY, "%s", job->schemas[t].refusal);
    memcpy(job->tables, part.tables, sizeof part.tables);
    memcpy(job->block_bytes, part.block_bytes, sizeof part.block_bytes);
    stream->workspaces = (hr_workspaces){0};
    return HEPRECO_OK;
}

static bool has_bad_data(const hr_kind *kind, hr_stream *stream, const hr_job *job)
{
    const hr_fault_code *fault_codes = hr_view(stream, job->fault_codes, sizeof *fault_codes * (size_t)job->n_events);
    for (int32_t e = 0; fault_codes && e < job->n_events; e++)
        if (fault_codes[e] != HR_NO_FAULT && kind->faults[(uint32_t)fault_codes[e]].table >= 0)
            return true;
    return false;
}

hepreco_status hr_run_with_own_stages(const hr_own_stages *own, hr_run_fn *run_built_in, hr_stream *stream, hr_job *job)
{
    for (uint32_t to_come = job->computed; to_come;) {
        int next_own = __builtin_ctz((to_come & own->own) | HR_BIT(HR_MAX_TABLES));
        uint32_t built_in = to_come & (HR_BIT(next_own) - 1);
        to_come &= ~(built_in | HR_BIT(next_own));
        if (built_in) {
            HR_TRY(
                run_built_in_stages(run_built_in, stream, job, built_in, to_come | (job->computed & HR_BIT(next_own))));
            if (has_bad_data(&own->kind, stream, job))
                break;
        }
        if (next_own < HR_MAX_TABLES && run_own_stage(&own->stages[next_own], stream, job, next_own))
            return hr_locate(&stream->error, "the stage '%s'", job->schemas[next_own].name);
    }
    return hr_stream_status(stream);
}
