/* Tables as CSV. */
#include "io/layout.h"
#include "io/number.h"

#include <errno.h>

enum { EXTENT_CELLS = 1 << 15 };

static int place_of_event(const hepreco_table *table, int event_position)
{
    return event_position < table->n_columns ? event_position : table->n_columns;
}

static char *make_header(const hepreco_table *table, int event_position)
{
    size_t bytes = sizeof "event\n";
    for (int c = 0; c < table->n_columns; c++)
        bytes += strlen(table->columns[c].name) + 1;
    char *header = malloc(bytes), *end = header;
    for (int c = 0; header && c <= table->n_columns; c++) {
        if (c == place_of_event(table, event_position))
            end = stpcpy(end, "event,");
        if (c < table->n_columns)
            end = stpcpy(stpcpy(end, table->columns[c].name), ",");
    }
    if (header)
        memcpy(end - (end > header), "\n", sizeof "\n");
    return header;
}

static char *print_value(char *text, const hepreco_column *column, int64_t index)
{
    const void *place = (const char *)column->data + column->stride * (size_t)index;
    if (column->type == HEPRECO_F32)
        return hr_print_float(text, *(const float *)place);
    if (column->type == HEPRECO_F64)
        return hr_print_double(text, *(const double *)place);
    if (column->type == HEPRECO_U64)
        return hr_print_unsigned(text, *(const uint64_t *)place);
    int64_t value = column->type == HEPRECO_I32   ? *(const int32_t *)place
                    : column->type == HEPRECO_U32 ? (int64_t)*(const uint32_t *)place
                    : column->type == HEPRECO_U16 ? *(const uint16_t *)place
                    : column->type == HEPRECO_U8  ? *(const uint8_t *)place
                                                  : (int64_t)hr_column_value(column, index);
    for (int64_t i = 0; column->labels && column->labels[i]; i++)
        if (i == value)
            return mempcpy(text, column->labels[i], strnlen(column->labels[i], HR_NUMBER_BYTES));
    return hr_print_signed(text, value);
}

static char *print_cell(char *text, const hepreco_column *column, int64_t row)
{
    if (!column->offsets)
        return print_value(text, column, row);
    for (int64_t i = column->offsets[row]; i < column->offsets[row + 1]; i++) {
        *text = ' ';
        text = print_value(text + (i > column->offsets[row]), column, i);
    }
    return text;
}

static char *print_rows(char *text, const hepreco_table *table, int event_place, int64_t first, int64_t end)
{
    for (int64_t row = first, event = hr_find_range(table->offsets, table->n_events, first); row < end; row++) {
        while (table->offsets[event + 1] <= row)
            event++;
        for (int c = 0; c <= table->n_columns; c++) {
            if (c == event_place) {
                text = hr_print_signed(text, table->numbers[event]);
                *text++ = ',';
            }
            if (c < table->n_columns) {
                text = print_cell(text, &table->columns[c], row);
                *text++ = ',';
            }
        }
        text[-1] = '\n';
    }
    return text;
}

static void format_extent(void *context, int64_t i)
{
    hr_row_block *block = context;
    const hepreco_table *table = &block->rows.table;
    int64_t first = table->n_rows * i / block->extents.n, end = table->n_rows * (i + 1) / block->extents.n;
    int64_t n_values = (end - first) * (table->n_columns + 1);
    for (int c = 0; c < table->n_columns; c++)
        if (table->columns[c].offsets)
            n_values += table->columns[c].offsets[end] - table->columns[c].offsets[first];
    hr_rows_text *text = &block->texts.at[i];
    if (hr_reserve(text, n_values * (HR_NUMBER_BYTES + 1)))
        block->extents.at[i].bytes =
            print_rows(text->at, table, place_of_event(table, block->event_position), first, end) - text->at;
    else
        __atomic_store_n(&block->failure, ENOMEM, __ATOMIC_RELAXED);
}

static int format(hr_row_block *block, hr_workers *workers)
{
    const hepreco_table *table = &block->rows.table;
    int64_t n_cells = table->n_rows * table->n_columns + hr_frame_weight(&block->rows);
    int64_t n = (n_cells + EXTENT_CELLS - 1) / EXTENT_CELLS;
    while (block->texts.n < n)
        if (!hr_append(&block->texts, (hr_rows_text){0}))
            return ENOMEM;
    if (!hr_reserve(&block->extents, n))
        return ENOMEM;
    block->extents.n = n;
    hr_share_work(workers, n, format_extent, block);
    return block->failure;
}

/* The header's own bytes are written last, since a file may never get rows. */
static int place(hr_row_block *block)
{
    hr_output_file *file = block->file;
    if (!file->bytes && block->extents.n)
        file->bytes = (int64_t)strlen(file->header);
    for (int64_t i = 0; i < block->extents.n; i++) {
        block->extents.at[i].place = file->bytes;
        file->bytes += block->extents.at[i].bytes;
    }
    return 0;
}

static int write_extent(const hr_row_block *block, int64_t i)
{
    const hr_extent *extent = &block->extents.at[i];
    return hr_write_at(block->file->data, block->texts.at[i].at, (size_t)extent->bytes, extent->place);
}

static int cut_back(const hr_output_file *file) { return hr_cut_file(file->data, file->bytes, file->bytes); }

const hr_layout hr_csv_layout = {make_header, format, place, write_extent, cut_back, false};
