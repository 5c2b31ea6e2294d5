#include "io/spool.h"

#include <errno.h>
#include <jansson.h>

_Static_assert(HR_MAX_ARRAYS <= 256, "the index has one byte for each chunk");

/* [event_position, [name, type, is_list, [label...]]...] */
static char *make_header(const hepreco_table *table, int event_position)
{
    json_t *header = json_pack("[i]", event_position);
    int failed = 0;
    for (const hepreco_column *column = table->columns; column < table->columns + table->n_columns; column++) {
        json_t *labels = json_array();
        for (const char *const *label = column->labels; label && *label; label++)
            failed |= json_array_append_new(labels, json_string(*label));
        failed |= json_array_append_new(
            header, json_pack("[sibo]", column->name, (int)column->type, column->offsets != NULL, labels));
    }
    char *text = failed ? NULL : json_dumps(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

static int list_arrays(const hepreco_table *table, hr_spool_array *arrays)
{
    int n = 0;
    for (; n < HR_SPOOL_COLUMNS; n++)
        arrays[n] = (hr_spool_array){.type = HEPRECO_I64, .has_offsets = n == HR_SPOOL_OFFSETS};
    for (const hepreco_column *column = table->columns; column < table->columns + table->n_columns; column++) {
        if (column->offsets)
            arrays[n++] = (hr_spool_array){column, HEPRECO_I64, .has_offsets = true};
        arrays[n++] = (hr_spool_array){column, .type = column->type};
    }
    return n;
}

/* Of the block's first n events. Offsets repeat the last one of the block before. */
static int64_t count_values(const hepreco_table *table, const hr_spool_array *arrays, int a, int64_t n_events)
{
    int64_t n = arrays[a].column || a == HR_SPOOL_EVENT ? table->offsets[n_events] : n_events;
    if (arrays[a].has_offsets)
        return n + (n > 0);
    return arrays[a].column && arrays[a].column->offsets ? arrays[a].column->offsets[n] : n;
}

static int64_t count_chunks(const hr_output_file *file)
{
    return file->bytes ? (file->bytes - HR_SPOOL_START) / HR_SPOOL_CHUNK : 0;
}

static int add_chunk(hr_output_file *file, int a)
{
    int64_t n = count_chunks(file);
    file->arrays[a].last_chunk = HR_SPOOL_START + n * HR_SPOOL_CHUNK;
    file->bytes = file->arrays[a].last_chunk + HR_SPOOL_CHUNK;
    return hr_write_at(file->index, &(uint8_t){(uint8_t)a}, 1, n);
}

/* What is known of an array while a block gets its places. */
typedef struct {
    int64_t start, base; /* the place in the array of the block's first value; what its offsets count from */
    int64_t n_placed, n_values;
} placing;

/* Places the block's values up to `end`, and the others that fit in the same chunk. */
static int place_values(hr_row_block *block, int a, int64_t value_bytes, placing *array, int64_t end)
{
    hr_output_file *file = block->file;
    int64_t in_chunk = HR_SPOOL_CHUNK / value_bytes;
    while (array->n_placed < end) {
        int64_t next = array->start + array->n_placed, n = in_chunk - next % in_chunk;
        int failure = next % in_chunk == 0 && next == file->arrays[a].n_values ? add_chunk(file, a) : 0;
        n = n < array->n_values - array->n_placed ? n : array->n_values - array->n_placed;
        hr_extent extent = {.place = file->arrays[a].last_chunk + next % in_chunk * value_bytes,
                            .bytes = n * value_bytes,
                            .array = a,
                            .first = array->n_placed,
                            .base = array->base};
        if (failure || !hr_append(&block->extents, extent))
            return failure ? failure : ENOMEM;
        array->n_placed += n;
        file->arrays[a].n_values = next + n;
    }
    return 0;
}

static int place(hr_row_block *block)
{
    const hepreco_table *table = &block->rows.table;
    const hr_output_file *file = block->file;
    if (table->n_columns > HR_MAX_COLUMNS)
        return E2BIG;
    hr_spool_array arrays[HR_MAX_ARRAYS];
    placing placed[HR_MAX_ARRAYS];
    int first = block->event_position < 0 ? HR_SPOOL_COLUMNS : 0, n = list_arrays(table, arrays), failure = 0;
    for (int a = first; a < n; a++) {
        int64_t before = file->arrays[a].n_values;
        placed[a] = (placing){.start = before - (arrays[a].has_offsets && before),
                              .n_values = count_values(table, arrays, a, table->n_events)};
        if (arrays[a].has_offsets)
            placed[a].base = file->arrays[a == HR_SPOOL_OFFSETS ? HR_SPOOL_EVENT : a + 1].n_values;
    }
    block->extents.n = 0;
    for (int64_t n_events = 1; n_events <= table->n_events; n_events++)
        for (int a = first; a < n && !failure; a++)
            failure = place_values(block, a, (int64_t)hr_type_bytes(arrays[a].type), &placed[a],
                                   count_values(table, arrays, a, n_events));
    return failure;
}

/* For the arrays that the block does not hold as they are written. */
static void make_values(const hepreco_table *table, const hepreco_column *list, const hr_extent *extent,
                        int64_t *values)
{
    int64_t n = extent->bytes / (int64_t)sizeof *values, first = extent->first;
    if (extent->array == HR_SPOOL_EVENT) {
        for (int64_t i = 0, event = hr_find_range(table->offsets, table->n_events, first); i < n; event++)
            for (int64_t end = table->offsets[event + 1] - first; i < n && i < end; i++)
                values[i] = table->numbers[event];
    } else if (extent->array == HR_SPOOL_NUMBERS) {
        memcpy(values, table->numbers + first, (size_t)extent->bytes);
    } else if (extent->array == HR_SPOOL_STATUSES) {
        for (int64_t i = 0; i < n; i++)
            values[i] = table->statuses[first + i] != HEPRECO_OK;
    } else {
        for (int64_t i = 0; i < n; i++)
            values[i] = extent->base + (list ? list->offsets : table->offsets)[first + i];
    }
}

static int write_extent(const hr_row_block *block, int64_t i)
{
    const hr_extent *extent = &block->extents.at[i];
    hr_spool_array arrays[HR_MAX_ARRAYS];
    list_arrays(&block->rows.table, arrays);
    const hr_spool_array *array = &arrays[extent->array];
    if (array->column && !array->has_offsets)
        return hr_write_at(block->file->data,
                           (const char *)array->column->data + (size_t)extent->first * array->column->stride,
                           (size_t)extent->bytes, extent->place);
    int64_t *values = malloc((size_t)extent->bytes);
    if (!values)
        return ENOMEM;
    make_values(&block->rows.table, array->column, extent, values);
    int failure = hr_write_at(block->file->data, values, (size_t)extent->bytes, extent->place);
    free(values);
    return failure;
}

static int add_column(hr_frame *frame, json_t *description)
{
    const char *name, *label;
    int type, is_list, c = frame->table.n_columns;
    json_t *labels;
    if (c == HR_MAX_COLUMNS || json_unpack(description, "[sibo]", &name, &type, &is_list, &labels) ||
        (unsigned)type > HEPRECO_F64 || hr_frame_find(frame, name) >= 0)
        return ENODATA;
    hr_error error = {0};
    int64_t place;
    hr_frame_add_columns(frame, &(hr_column_spec){name, (hepreco_type)type, is_list, HR_OPTIONAL}, 1, &error);
    for (size_t i = 0; !error.status && (label = json_string_value(json_array_get(labels, i))); i++)
        hr_frame_label(frame, c, label, &place, &error);
    return error.status == HEPRECO_ERR_MEMORY ? ENOMEM : error.status ? ENODATA : 0;
}

int hr_open_spool(hr_spool *spool, const hr_output_file *file)
{
    json_t *header = json_loads(file->header, 0, NULL);
    *spool = (hr_spool){.file = file, .has_events = json_integer_value(json_array_get(header, 0)) >= 0};
    int failure = header ? 0 : ENODATA;
    for (size_t c = 1; c < json_array_size(header) && !failure; c++)
        failure = add_column(&spool->frame, json_array_get(header, c));
    json_decref(header);
    spool->n_arrays = list_arrays(&spool->frame.table, spool->arrays);
    uint8_t index[4096];
    for (int64_t i = 0, n = count_chunks(file); i < n && !failure; i++) {
        int64_t within = i % HR_COUNT(index);
        if (!within)
            failure = hr_read_at(file->index, index, n - i < HR_COUNT(index) ? (size_t)(n - i) : sizeof index, i);
        if (!failure && index[within] >= spool->n_arrays)
            failure = ENODATA;
        if (!failure && !hr_append(&spool->arrays[index[within]].chunks, HR_SPOOL_START + i * HR_SPOOL_CHUNK))
            failure = ENOMEM;
    }
    for (int a = 0; a < spool->n_arrays && !failure; a++) {
        int64_t n = file->arrays[a].n_values, bytes = n * (int64_t)hr_type_bytes(spool->arrays[a].type);
        spool->arrays[a].n_values = n ? n : spool->arrays[a].has_offsets;
        failure = spool->arrays[a].chunks.n == (bytes + HR_SPOOL_CHUNK - 1) / HR_SPOOL_CHUNK ? 0 : ENODATA;
    }
    return failure;
}

void hr_close_spool(hr_spool *spool)
{
    for (int a = 0; a < spool->n_arrays; a++)
        free(spool->arrays[a].chunks.at);
    hr_frame_free(&spool->frame);
}

int hr_read_spool(const hr_spool *spool, int array, int64_t first, int64_t n, void *values)
{
    const hr_spool_array *from = &spool->arrays[array];
    int64_t bytes = (int64_t)hr_type_bytes(from->type);
    if (from->chunks.n)
        return hr_read_chunks(spool->file->data, from->chunks.at, HR_SPOOL_CHUNK, values, n * bytes, first * bytes);
    memset(values, 0, (size_t)(n * bytes)); /* the offset 0 of a table with no rows */
    return 0;
}

/* The rest of each array's last chunk becomes zeros again. */
static int cut_back(const hr_output_file *file)
{
    hr_spool spool;
    char *zeros = calloc(1, HR_SPOOL_CHUNK);
    int failure = hr_open_spool(&spool, file);
    failure = failure ? failure : zeros ? hr_cut_file(file->index, count_chunks(file), count_chunks(file)) : ENOMEM;
    int64_t used[HR_MAX_ARRAYS], least = 0;
    for (int a = 0; a < spool.n_arrays; a++) {
        used[a] = (file->arrays[a].n_values * (int64_t)hr_type_bytes(spool.arrays[a].type) - 1) % HR_SPOOL_CHUNK + 1;
        least = file->arrays[a].last_chunk + used[a] > least ? file->arrays[a].last_chunk + used[a] : least;
    }
    failure = failure ? failure : hr_cut_file(file->data, least, file->bytes);
    for (int a = 0; a < spool.n_arrays && !failure; a++)
        if (used[a])
            failure = hr_write_at(file->data, zeros, (size_t)(HR_SPOOL_CHUNK - used[a]),
                                  file->arrays[a].last_chunk + used[a]);
    hr_close_spool(&spool);
    free(zeros);
    return failure;
}

const hr_layout hr_spool_layout = {make_header, NULL, place, write_extent, cut_back, true};
