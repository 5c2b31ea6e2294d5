#include "io/writer.h"

#include "io/number.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_ROWS = 2048 };

static int place_of_event(const hepreco_table *table, int event_position)
{
    return event_position < table->n_columns ? event_position : table->n_columns;
}

char *hr_csv_header(const hepreco_table *table, int event_position)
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
    int64_t value = column->type == HEPRECO_I32 ? *(const int32_t *)place : (int64_t)hr_column_value(column, index);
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

/* NULL if memory has run out. */
static char *print_rows(const hepreco_table *table, int event_place, int64_t first, int64_t end, size_t *bytes)
{
    int64_t n_values = (end - first) * (table->n_columns + 1);
    for (int c = 0; c < table->n_columns; c++)
        if (table->columns[c].offsets)
            n_values += table->columns[c].offsets[end] - table->columns[c].offsets[first];
    char *block = malloc((size_t)n_values * (HR_NUMBER_BYTES + 1)), *text = block;
    for (int64_t row = first, event = hr_find_range(table->offsets, table->n_events, first); block && row < end;
         row++) {
        while (table->offsets[event + 1] <= row)
            event++;
        for (int c = 0; c <= table->n_columns; c++) {
            if (c == event_place) {
                text = hr_print_signed(text, hepreco_table_event_number(table, event));
                *text++ = ',';
            }
            if (c < table->n_columns) {
                text = print_cell(text, &table->columns[c], row);
                *text++ = ',';
            }
        }
        text[-1] = '\n';
    }
    *bytes = (size_t)(text - block);
    return block;
}

int hr_write_csv_rows(FILE *file, const hepreco_table *table, int event_position, int threads)
{
    int failure = 0;
#pragma omp parallel for ordered schedule(static, 1) num_threads(table->n_rows > BLOCK_ROWS ? threads : 1)
    for (int64_t first = 0; first < table->n_rows; first += BLOCK_ROWS) {
        size_t bytes;
        int64_t end = first + BLOCK_ROWS < table->n_rows ? first + BLOCK_ROWS : table->n_rows;
        char *text = print_rows(table, place_of_event(table, event_position), first, end, &bytes);
#pragma omp ordered
        if (!failure && (!text || fwrite(text, 1, bytes, file) != bytes))
            failure = text ? errno : ENOMEM;
        free(text);
    }
    return failure;
}
