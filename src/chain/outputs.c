/* Joins the batches' pieces into whole tables, less the refused events. */
#include "chain/run.h"

#include <inttypes.h>
#include <omp.h>
#include <stdio.h>

/* Neighbouring parts of one piece, none of them refused: they are copied together. */
typedef struct {
    const hr_piece *piece;
    int32_t begin, end; /* within the piece */
    int64_t first_part, first_row, first_value;
} stretch;

typedef struct {
    stretch *stretches;
    int64_t n_stretches;
    int64_t *numbers;
    hepreco_status *statuses;
} assembly;

void hr_drop_outputs(hepreco_chain *chain)
{
    for (int t = 0; t < HR_MAX_TABLES; t++) {
        hepreco_table_destroy(chain->outputs[t]);
        chain->outputs[t] = NULL;
    }
    chain->n_events = 0;
    hr_arena_clear(&chain->results);
    hr_arena_clear(&chain->device_results);
}

static void find_stretches(const hr_run *run, assembly *all)
{
    const hr_piece *piece = NULL;
    stretch *last = NULL;
    for (int64_t part = 0, start = 0; part < run->n_parts; part++) {
        if (run->parts[part].piece) {
            piece = run->parts[part].piece;
            start = part;
            last = NULL;
        }
        if (run->chain->refusals[run->parts[part].event]) {
            last = NULL;
            continue;
        }
        if (!last) {
            last = &all->stretches[all->n_stretches++];
            *last = (stretch){.piece = piece, .begin = (int32_t)(part - start), .first_part = part};
        }
        last->end = (int32_t)(part - start + 1);
    }
}

/* Places the stretches in one table and fills its events' offsets. Returns the number of list values. */
static int64_t place_stretches(const hr_run *run, assembly *all, int slot, int64_t *offsets)
{
    int64_t n_rows = 0, n_values = 0;
    for (stretch *next = all->stretches; next < all->stretches + all->n_stretches; next++) {
        const hr_rows *rows = &next->piece->tables[slot];
        int32_t begin = rows->first_row[next->begin], end = rows->first_row[next->end];
        next->first_row = n_rows;
        next->first_value = n_values;
        n_rows += end - begin;
        n_values += rows->first_value && end > begin ? rows->first_value[end] - rows->first_value[begin] : 0;
        for (int32_t i = next->begin; i < next->end; i++)
            offsets[run->parts[next->first_part + i - next->begin].event + 1] +=
                rows->first_row[i + 1] - rows->first_row[i];
    }
    for (int64_t event = 0; event < run->n_events; event++)
        offsets[event + 1] += offsets[event];
    return n_values;
}

hr_arena *hr_output_arena(hepreco_chain *chain, bool is_pinned)
{
    const hr_allocator *allocator = &chain->streams[0].kept.allocator;
    if (allocator->device == HEPRECO_HOST && !is_pinned)
        return &chain->results;
    if (chain->device_results.allocator.device != allocator->device || !chain->device_results.first) {
        hr_arena_free(&chain->device_results);
        chain->device_results.allocator = *allocator;
    }
    return &chain->device_results;
}

static hepreco_status add_columns(hr_run *run, hepreco_table *table, const hr_schema *schema, const hr_rows *sample,
                                  int64_t n_values, char *const *filled)
{
    hepreco_chain *chain = run->chain;
    for (int c = 0; c < schema->n_columns; c++) {
        const hr_column_spec *spec = &schema->columns[c];
        if (sample ? !sample->column[c] : spec->role == HR_EXTRA)
            continue;
        size_t bytes = hr_type_bytes(spec->type) * (size_t)(spec->is_list ? n_values : table->n_rows);
        void *data = filled ? filled[c] : hr_arena_take(hr_output_arena(chain, false), bytes);
        if (!data ||
            hepreco_table_add_column(table, spec->name, spec->type, data, 0, chain->streams[0].kept.allocator.device))
            return hr_out_of_memory(&chain->error);
        hepreco_column *column = &table->columns[table->n_columns - 1];
        if (schema->labelled_column && hepreco_table_column(table, schema->labelled_column) == column)
            column->labels = schema->labels;
        if (spec->is_list) {
            int64_t *offsets = hr_arena_take(&chain->results, sizeof(int64_t) * ((size_t)table->n_rows + 1));
            if (!offsets)
                return hr_out_of_memory(&chain->error);
            offsets[table->n_rows] = n_values;
            column->offsets = offsets;
        }
    }
    return HEPRECO_OK;
}

/* Copies the columns whose numbers leave `share` when divided by `n_shares`. */
static void copy_stretch(hr_stream *stream, const hepreco_table *table, const stretch *from, int slot, int share,
                         int n_shares)
{
    const hr_rows *rows = &from->piece->tables[slot];
    int32_t first_row = rows->first_row[from->begin], n_rows = rows->first_row[from->end] - first_row;
    for (int c = 0, next = 0; n_rows > 0 && next < table->n_columns; c++) {
        if (!rows->column[c])
            continue;
        const hepreco_column *column = &table->columns[next];
        if (next++ % n_shares != share)
            continue;
        int64_t first = first_row, n = n_rows, place = from->first_row;
        if (column->offsets) {
            const int32_t *first_value = rows->first_value + first_row;
            for (int32_t i = 0; i < n_rows; i++)
                ((int64_t *)column->offsets)[place + i] = from->first_value + first_value[i] - first_value[0];
            first = first_value[0];
            n = first_value[n_rows] - first;
            place = from->first_value;
        }
        char *to = (char *)column->data + column->stride * (size_t)place;
        const char *source = (const char *)rows->column[c] + column->stride * (size_t)first;
        if (to != source)
            hr_copy(stream, to, column->device, source, column->device, column->stride * (size_t)n);
    }
}

static hepreco_status assemble_table(hr_run *run, assembly *all, int t, int slot)
{
    hepreco_chain *chain = run->chain;
    int64_t *offsets = hr_run_take(run, sizeof(int64_t) * ((size_t)run->n_events + 1));
    if (!offsets)
        return HEPRECO_ERR_MEMORY;
    int64_t n_values = place_stretches(run, all, slot, offsets);
    if (hepreco_table_create(&chain->outputs[t], offsets[run->n_events]))
        return hr_out_of_memory(&chain->error);
    hepreco_table *table = chain->outputs[t];
    hepreco_table_set_events(table, run->n_events, offsets, all->numbers);
    table->statuses = all->statuses;
    const hr_rows *sample = all->n_stretches ? &all->stretches[0].piece->tables[slot] : NULL;
    const hr_placed *placed = &run->placed[t];
    bool is_whole = table->n_rows == placed->n_rows && n_values == placed->n_values; /* no event was dropped */
    bool is_in_place = run->places_rows && sample && !placed->has_gap && is_whole;
    HR_TRY(add_columns(run, table, &chain->kind->tables[t], sample, n_values, is_in_place ? placed->columns : NULL));
    if (is_in_place && !sample->first_value)
        return HEPRECO_OK;

    enum { MANY_ROWS = 1 << 14 };
    int n_shares = all->n_stretches < chain->threads && table->n_rows > MANY_ROWS ? chain->threads : 1;
    int64_t n_copies = all->n_stretches * n_shares;
    bool failed = false;
    hr_region region = hr_begin_region(&chain->streams[0].pacing, n_copies > 1 ? chain->threads : 1);
    double busy = 0;
#pragma omp parallel num_threads(region.threads) reduction(|| : failed) reduction(+ : busy)
    {
        busy -= hr_region_clock(region);
        hr_stream copier = {.calls = chain->backend->calls};
#pragma omp for schedule(dynamic) nowait
        for (int64_t i = 0; i < n_copies; i++)
            copy_stretch(&copier, table, &all->stretches[i / n_shares], slot, (int)(i % n_shares), n_shares);
        failed = hr_stream_status(&copier);
        busy += hr_region_clock(region);
    }
    hr_end_region(&chain->streams[0].pacing, region, busy);
    return failed ? hr_fail(&chain->error, HEPRECO_ERR_DEVICE, "the device failed to copy the outputs") : HEPRECO_OK;
}

/* An event that has rows in a table of refused parts keeps its other rows, and gets a refusal that names the first. */
static hepreco_status name_refused_parts(hr_run *run, const hr_schema *schema, const hepreco_table *table)
{
    hepreco_chain *chain = run->chain;
    for (int64_t event = 0; event < table->n_events; event++) {
        int64_t first = table->offsets[event], n = table->offsets[event + 1] - first;
        if (n == 0)
            continue;
        int32_t number = 0;
        hr_stream copier = {.calls = chain->backend->calls};
        hr_copy(&copier, &number, HEPRECO_HOST, (const int32_t *)table->columns[0].data + first,
                table->columns[0].device, sizeof number);
        char others[40] = "", text[HR_MESSAGE_BYTES];
        if (n > 1)
            snprintf(others, sizeof others, " and %" PRId64 " more", n - 1);
        snprintf(text, sizeof text, "%s %" PRId32 "%s: %s", table->columns[0].name, number, others, schema->refusal);
        if (!(chain->refusals[event] = hr_run_keep(run, text)))
            return HEPRECO_ERR_MEMORY;
    }
    return HEPRECO_OK;
}

/* With no good event, the fault is more likely the caller's than the data's: a wrong detector, or wrong units. */
static hepreco_status fail_if_all_are_bad(hepreco_chain *chain)
{
    const hr_bad_row *first = NULL;
    for (int64_t event = chain->n_events - 1; event >= 0; event--) {
        if (!chain->refusals[event])
            return HEPRECO_OK;
        first = chain->bad_rows[event].cause ? &chain->bad_rows[event] : first;
    }
    if (!first || chain->keeps_going)
        return HEPRECO_OK;
    hr_fail(&chain->error, HEPRECO_ERR_INPUT, "%s", first->cause);
    chain->error.table = first->table;
    chain->error.row = first->row;
    return hr_name_bad_row(&chain->error);
}

static hepreco_status report_first_refusal(hepreco_chain *chain, const assembly *all)
{
    for (int64_t event = 0; event < chain->n_events; event++)
        if (chain->refusals[event]) {
            hr_fail(&chain->error, HEPRECO_ERR_REFUSED, "event %" PRId64 " was %srefused: %s", all->numbers[event],
                    all->statuses[event] ? "" : "partly ", chain->refusals[event]);
            chain->error.table = chain->bad_rows[event].table;
            chain->error.row = chain->bad_rows[event].row;
            return HEPRECO_ERR_REFUSED;
        }
    return HEPRECO_OK;
}

hepreco_status hr_assemble_outputs(hr_run *run)
{
    hepreco_chain *chain = run->chain;
    size_t n_events = (size_t)run->n_events;
    assembly all = {.stretches = hr_run_take(run, sizeof(stretch) * (size_t)run->n_parts)};
    all.numbers = hr_run_take(run, sizeof(int64_t) * n_events);
    all.statuses = hr_run_take(run, sizeof(hepreco_status) * n_events);
    chain->refusals = (const char **)hr_run_take(run, sizeof(char *) * n_events);
    chain->bad_rows = hr_run_take(run, sizeof(hr_bad_row) * n_events);
    if (!all.stretches || !all.numbers || !all.statuses || !chain->refusals || !chain->bad_rows)
        return HEPRECO_ERR_MEMORY;
    chain->n_events = run->n_events;
    for (const hr_part *part = run->parts; part < run->parts + run->n_parts; part++)
        if (!chain->refusals[part->event]) {
            chain->refusals[part->event] = part->refusal;
            chain->bad_rows[part->event] = part->bad_row;
        }
    for (int64_t event = 0; event < run->n_events; event++) {
        all.numbers[event] = hepreco_table_event_number(run->leader, event);
        all.statuses[event] = chain->refusals[event] ? HEPRECO_ERR_REFUSED : HEPRECO_OK;
    }
    HR_TRY(fail_if_all_are_bad(chain));

    find_stretches(run, &all);
    for (int t = 0, slot = 0; t < HR_MAX_TABLES; t++)
        if (run->wanted & HR_BIT(t))
            HR_TRY(assemble_table(run, &all, t, slot++));
    for (int t = 0; t < chain->kind->n_tables; t++)
        if (chain->kind->tables[t].refusal && chain->outputs[t])
            HR_TRY(name_refused_parts(run, &chain->kind->tables[t], chain->outputs[t]));
    return report_first_refusal(chain, &all);
}
