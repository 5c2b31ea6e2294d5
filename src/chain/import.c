/* From the caller's tables to a batch's rows. */
#include "chain/chain.h"

#include <inttypes.h>
#include <string.h>

static bool is_known(const hr_schema *schema, const char *name)
{
    bool is_found = !name[0] || strncmp(name, "unnamed", strlen("unnamed")) == 0; /* pandas' row numbers */
    for (int c = 0; c < schema->n_columns; c++)
        is_found |= strcmp(name, schema->columns[c].name) == 0;
    for (const char *const *ignored = schema->ignored; *ignored; ignored++)
        is_found |= strcmp(name, *ignored) == 0;
    return is_found;
}

static hepreco_status refuse_unknown_columns(const hr_schema *schema, const hepreco_table *table, hr_error *error)
{
    for (const hepreco_column *column = table->columns; column < table->columns + table->n_columns; column++) {
        if (column->labels || is_known(schema, column->name))
            continue;
        const char *nearest = schema->columns[0].name;
        for (int c = 1; c < schema->n_columns; c++)
            if (hr_edit_distance(column->name, schema->columns[c].name) < hr_edit_distance(column->name, nearest))
                nearest = schema->columns[c].name;
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "%s: the column '%s' is unknown, and would not be used: rename it (the nearest name is '%s') or "
                       "remove it",
                       schema->name, column->name, nearest);
    }
    return HEPRECO_OK;
}

/* The stages read a label's number, so a table from elsewhere, such as Arrow's, must number its labels as they do. */
static hepreco_status check_labels(const hr_schema *schema, const hepreco_column *column, hr_error *error)
{
    bool is_labelled = schema->labelled_column && strcmp(schema->labelled_column, column->name) == 0;
    for (int i = 0; column->labels && column->labels[i]; i++)
        if (!is_labelled || !schema->labels[i] || strcmp(schema->labels[i], column->labels[i]) != 0)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s: the value %d of the column '%s' cannot mean '%s'",
                           schema->name, i, column->name, column->labels[i]);
    return HEPRECO_OK;
}

hepreco_status hr_check_columns(const hr_schema *schema, const hepreco_table *table, int device, hr_error *error)
{
    for (int c = 0; c < schema->n_columns; c++) {
        const hr_column_spec *spec = &schema->columns[c];
        const hepreco_column *column = hepreco_table_column(table, spec->name);
        if (!column && spec->role == HR_REQUIRED)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s: the column '%s' is missing", schema->name, spec->name);
        if (!column || spec->role == HR_WRITTEN)
            continue;
        HR_TRY(check_labels(schema, column, error));
        if (spec->is_list != (column->offsets != NULL))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s: the column '%s' must hold %s", schema->name, spec->name,
                           spec->is_list ? "lists" : "single values");
        if (column->device != HEPRECO_HOST && column->device != device)
            return hr_fail(error, HEPRECO_ERR_USAGE, "%s: the column '%s' is on device %d, where it is not used",
                           schema->name, spec->name, column->device);
    }
    return schema->ignored ? refuse_unknown_columns(schema, table, error) : HEPRECO_OK;
}

/* What is not borrowed is gathered in one block, so that a device needs one copy. */
typedef struct {
    char *host, *processor;
    size_t used;
} block;

static size_t take(block *from, size_t bytes)
{
    from->used += hr_padded(bytes);
    return from->used - hr_padded(bytes);
}

static int32_t *put_offsets(block *to, const int64_t *offsets, int64_t n)
{
    size_t start = take(to, sizeof(int32_t) * ((size_t)n + 1));
    if (!to->host)
        return NULL;
    int32_t *local = (int32_t *)(to->host + start);
    for (int64_t i = 0; i <= n; i++)
        local[i] = (int32_t)(offsets[i] - offsets[0]);
    return (int32_t *)(to->processor + start);
}

/* Returns the first row that does not fit, or n. */
static int64_t convert_in_shares(hr_stream *stream, char *to, hepreco_type type, const hepreco_column *from, int64_t n)
{
    enum { SHARE = 1 << 16 }; /* rows */
    size_t bytes = hr_type_bytes(type);
    if (n > SHARE && stream->calls && stream->copiers <= 1 && type == from->type && from->stride == bytes) {
        hr_copy_past_caches(to, from->data, bytes * (size_t)n);
        return n;
    }
    if (n <= SHARE || stream->copiers <= 1)
        return hr_convert(to, type, from, 0, n);
    int64_t done = n;
    hr_region region = hr_begin_region(&stream->pacing, stream->copiers);
    double busy = 0;
#pragma omp parallel for num_threads(region.threads) reduction(min : done) reduction(+ : busy)
    for (int64_t first = 0; first < n; first += SHARE) {
        fenv_t callers = hr_set_default_fenv();
        busy -= hr_region_clock(region);
        int64_t own = n - first < SHARE ? n - first : SHARE;
        int64_t fitted = hr_convert(to + bytes * (size_t)first, type, from, first, own);
        done = fitted < own && first + fitted < done ? first + fitted : done;
        busy += hr_region_clock(region);
        fesetenv(&callers);
    }
    hr_end_region(&stream->pacing, region, busy);
    return done;
}

static void convert(hr_stream *stream, void *to, const hr_schema *schema, const hr_column_spec *spec,
                    const hepreco_table *table, int64_t first, int64_t n)
{
    hepreco_column column = *hepreco_table_column(table, spec->name);
    column.data = n ? (const char *)column.data + column.stride * (size_t)first : NULL;
    if (column.device != HEPRECO_HOST && n > 0) /* an unusual type or stride on the device goes through the host */
        column.data = hr_view(stream, column.data, column.stride * (size_t)(n - 1) + hr_type_bytes(column.type));
    int64_t done = hr_stream_status(stream) ? n : convert_in_shares(stream, to, spec->type, &column, n);
    if (done == n)
        return;
    hr_fail(&stream->error, HEPRECO_ERR_INPUT, "%s %.10Lg is not a %snumber that fits in %zu bits", spec->name,
            hr_column_value(&column, done), hr_is_real(spec->type) ? "" : "whole ", 8 * hr_type_bytes(spec->type));
    stream->error.table = schema->name;
    stream->error.row = column.offsets ? hr_find_range(column.offsets, table->n_rows, first + done) : first + done;
}

/* Without a block's memory, it only measures. */
static void lay_out(hr_stream *stream, block *to, const hr_schema *schema, const hepreco_table *table,
                    const int64_t *offsets, int32_t n_events, bool may_borrow, hr_rows *rows)
{
    int64_t first_row = offsets[0], n_rows = offsets[n_events] - first_row;
    *rows = (hr_rows){.n_rows = (int32_t)n_rows, .first_row = put_offsets(to, offsets, n_events)};
    for (int c = 0; c < schema->n_columns; c++) {
        const hr_column_spec *spec = &schema->columns[c];
        const hepreco_column *column = hepreco_table_column(table, spec->name);
        if (!column || spec->role == HR_WRITTEN)
            continue;
        int64_t first = first_row, n = n_rows;
        if (spec->is_list) {
            first = column->offsets[first_row];
            n = column->offsets[first_row + n_rows] - first;
            rows->n_values = (int32_t)n;
            rows->first_value = put_offsets(to, column->offsets + first_row, n_rows);
        }
        if ((n > HR_MAX_EVENT_ROWS || n_rows > HR_MAX_EVENT_ROWS) && !hr_stream_status(stream))
            hr_fail(&stream->error, HEPRECO_ERR_MEMORY, "its %s have more than %d rows or values", schema->name,
                    HR_MAX_EVENT_ROWS);

        size_t bytes = hr_type_bytes(spec->type);
        if (may_borrow && n > 0 && column->device == stream->device && column->type == spec->type &&
            column->stride == bytes && (uintptr_t)column->data % bytes == 0) {
            rows->column[c] = (char *)column->data + bytes * (size_t)first;
            continue;
        }
        size_t start = take(to, bytes * (size_t)n);
        if (to->host) {
            convert(stream, to->host + start, schema, spec, table, first, n);
            rows->column[c] = to->processor + start;
        }
    }
}

const int32_t *hr_import_rows(hr_stream *stream, const hr_schema *schema, const hepreco_table *table,
                              const int64_t *offsets, int32_t n_events, bool may_borrow, hr_rows *rows)
{
    block measured = {0};
    lay_out(stream, &measured, schema, table, offsets, n_events, may_borrow, rows);
    block to = {.processor = hr_take(stream, measured.used)};
    to.host = stream->calls ? hr_take_from(stream, &stream->staging, measured.used) : to.processor;
    if (hr_stream_status(stream))
        return NULL;
    lay_out(stream, &to, schema, table, offsets, n_events, may_borrow, rows);
    if (stream->calls) {
        hr_lap(stream, "input");
        hr_upload(stream, to.processor, to.host, to.used);
        hr_lap(stream, "upload");
    }
    return (const int32_t *)to.host;
}
