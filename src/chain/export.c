/* Takes a batch's tables from its stream. Where it can, it puts them straight into the run's outputs, so that no copy
 * is left for the end of the run, when a GPU would have nothing to do. */
#include "chain/run.h"

#include <sched.h>
#include <string.h>

static int32_t *offsets_on_host(hr_stream *stream, const int32_t *offsets, int32_t n)
{
    size_t bytes = sizeof *offsets * ((size_t)n + 1);
    int32_t *copy = offsets ? hr_take_from(stream, &stream->notes, bytes) : NULL;
    if (copy)
        hr_download(stream, copy, offsets, bytes);
    return copy;
}

/* A device's table, which is one block, in an arena of the host. */
static hr_rows download_table(hr_stream *stream, const hr_job *job, int table, hr_arena *arena)
{
    hr_rows rows = job->tables[table];
    char *block = (char *)rows.first_row, *copy = hr_take_from(stream, arena, job->block_bytes[table]);
    if (!copy)
        return rows;
    if (rows.n_rows == 0) /* it has only offsets, and a copy takes 10 us */
        memset(copy, 0, job->block_bytes[table]);
    else
        hr_download(stream, copy, block, job->block_bytes[table]);
    rows.first_row = (int32_t *)copy;
    if (rows.first_value)
        rows.first_value = (int32_t *)(copy + ((char *)rows.first_value - block));
    for (int c = 0; c < job->schemas[table].n_columns; c++)
        if (rows.column[c])
            rows.column[c] = copy + ((char *)rows.column[c] - block);
    return rows;
}

/* The rows stay with the stream until hr_assemble_outputs joins them. */
static hr_rows keep_rows(hr_stream *stream, const hr_job *job, int table)
{
    hr_rows rows = job->tables[table];
    if (!stream->calls)
        return rows;
    if (stream->kept.allocator.device != stream->device)
        return download_table(stream, job, table, &stream->kept);
    rows.first_row = offsets_on_host(stream, rows.first_row, job->n_events);
    rows.first_value = offsets_on_host(stream, rows.first_value, rows.n_rows);
    return rows;
}

static bool pins_outputs(const hepreco_chain *chain) { return chain->backend->calls && !chain->gives_results_away; }

/* The first batch opens the columns. Unless the number of rows is known, it takes them to go as the input does. */
static void open_columns(hr_run *run, const hr_job *job, int table, int64_t first)
{
    const hr_rows *rows = &job->tables[table];
    hr_placed *placed = &run->placed[table];
    double weight = (double)(hr_weight_before(run, first + job->n_events) - hr_weight_before(run, first));
    double growth = 1.25 * (double)(hr_weight_before(run, run->n_parts) + 1) / (weight + 1);
    placed->is_open = true;
    placed->most_rows = run->chain->kind->rows_are_independent ? run->leader->n_rows : (int64_t)(growth * rows->n_rows);
    placed->most_values = (int64_t)(growth * rows->n_values);
    for (int c = 0; c < job->schemas[table].n_columns; c++) {
        const hr_column_spec *spec = &job->schemas[table].columns[c];
        size_t bytes = hr_type_bytes(spec->type) * (size_t)(spec->is_list ? placed->most_values : placed->most_rows);
        if (rows->column[c] &&
            !(placed->columns[c] = hr_arena_take(hr_output_arena(run->chain, pins_outputs(run->chain)), bytes)))
            placed->has_gap = true;
    }
}

typedef struct {
    int64_t row, value; /* row is -1 if the table has no place */
} place;

static place claim_place(hr_run *run, const hr_job *job, int table, int64_t first)
{
    hr_placed *placed = &run->placed[table];
    if (!placed->is_open)
        open_columns(run, job, table, first);
    place start = {placed->n_rows, placed->n_values};
    if (run->chain->kind->rows_are_independent)
        start.row = job->first_input_row[__builtin_ctz(job->given)];
    placed->n_rows += job->tables[table].n_rows;
    placed->n_values += job->tables[table].n_values;
    placed->has_gap |=
        start.row + job->tables[table].n_rows > placed->most_rows || placed->n_values > placed->most_values;
    return placed->has_gap ? (place){-1, -1} : start;
}

/* A batch's rows follow those of the batch before, so it waits for that one, which started earlier. */
static void claim_places(hr_run *run, const hr_stream *stream, const hr_job *job, int64_t first, place *places)
{
    while (!run->chain->kind->rows_are_independent && __atomic_load_n(&run->next_to_place, __ATOMIC_ACQUIRE) != first)
        sched_yield();
#pragma omp critical(hr_claim_places)
    for (int t = 0; t < HR_MAX_TABLES; t++) {
        run->placed[t].has_gap |= hr_stream_status(stream) != HEPRECO_OK;
        places[t] = hr_is_wanted(job, t) && !run->placed[t].has_gap ? claim_place(run, job, t, first) : (place){-1, -1};
    }
    __atomic_store_n(&run->next_to_place, first + job->n_events, __ATOMIC_RELEASE);
}

static hr_rows place_rows(const hr_run *run, hr_stream *stream, const hr_job *job, int table, place start)
{
    hr_rows rows = job->tables[table];
    bool is_staged =
        stream->calls && !pins_outputs(run->chain); /* a device is slow to fill memory that is not pinned */
    hr_rows from = is_staged ? download_table(stream, job, table, &stream->staging) : rows;
    rows.first_row = offsets_on_host(stream, rows.first_row, job->n_events);
    rows.first_value = offsets_on_host(stream, rows.first_value, rows.n_rows);
    for (int c = 0; c < job->schemas[table].n_columns; c++) {
        const hr_column_spec *spec = &job->schemas[table].columns[c];
        size_t bytes = hr_type_bytes(spec->type);
        if (!rows.column[c])
            continue;
        rows.column[c] = run->placed[table].columns[c] + bytes * (size_t)(spec->is_list ? start.value : start.row);
        hr_copy(stream, rows.column[c], HEPRECO_HOST, from.column[c], is_staged ? HEPRECO_HOST : stream->device,
                bytes * (size_t)(spec->is_list ? rows.n_values : rows.n_rows));
    }
    return rows;
}

const hr_piece *hr_export_batch(hr_run *run, hr_stream *stream, const hr_job *job, int64_t first, bool *keeps_rows)
{
    place places[HR_MAX_TABLES];
    if (run->places_rows)
        claim_places(run, stream, job, first, places);
    size_t bytes = sizeof(hr_piece) + sizeof(hr_rows) * (size_t)__builtin_popcount(job->wanted);
    hr_piece *piece = hr_take_from(stream, &stream->notes, bytes);
    if (!piece)
        return NULL;
    piece->n_parts = job->n_events;
    for (int t = 0, slot = 0; t < HR_MAX_TABLES; t++) {
        if (!hr_is_wanted(job, t))
            continue;
        bool has_place = run->places_rows && places[t].row >= 0;
        piece->tables[slot++] = has_place ? place_rows(run, stream, job, t, places[t]) : keep_rows(stream, job, t);
        *keeps_rows |= !has_place;
    }
    hr_lap(stream, stream->calls ? "download" : "output");
    return piece;
}
