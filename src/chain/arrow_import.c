/* An Arrow record batch as a table. */
#include "core/table.h"
#include "hepreco/arrow.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The batch, and what a table needs in another form: the events, and each column's offsets or labels. */
typedef struct {
    struct ArrowArray batch;
    int64_t n_own;
    void *own[];
} holder;

static void free_holder(void *arrays)
{
    holder *held = arrays;
    for (int64_t i = 0; i < held->n_own; i++)
        free(held->own[i]);
    held->batch.release(&held->batch);
    free(held);
}

static void *take_memory(hepreco_table *table, int64_t n, size_t bytes)
{
    holder *held = table->arrays;
    return held->own[held->n_own++] = calloc((size_t)n + 1, bytes);
}

hepreco_status hepreco_table_set_labels(hepreco_table *table, const char *name, const char *const *labels)
{
    if (!table)
        return HEPRECO_ERR_USAGE;
    hepreco_column *column = (hepreco_column *)hepreco_table_column(table, name);
    if (!column || hr_is_real(column->type) || column->offsets)
        return hr_fail(&table->error, HEPRECO_ERR_USAGE, "labels need a column of whole numbers, unlike '%s'",
                       name ? name : "");
    column->labels = labels;
    return HEPRECO_OK;
}

static bool has_nulls(const struct ArrowArray *array, int64_t first, int64_t n)
{
    const uint8_t *is_valid = array->null_count && array->n_buffers ? array->buffers[0] : NULL;
    for (int64_t i = array->offset + first; is_valid && i < array->offset + first + n; i++)
        if (!(is_valid[i / 8] >> i % 8 & 1))
            return true;
    return false;
}

/* Offset i of a list or a string, which has 64 bits if the format's letter is a capital. */
static int64_t offset_at(const struct ArrowSchema *schema, const struct ArrowArray *array, int64_t i)
{
    if (!array->length)
        return 0;
    return strpbrk(schema->format, "LU") ? ((const int64_t *)array->buffers[1])[array->offset + i]
                                         : ((const int32_t *)array->buffers[1])[array->offset + i];
}

static hepreco_status add_labels(hepreco_table *table, const char *name, const struct ArrowSchema *schema,
                                 const struct ArrowArray *names)
{
    if (strcmp(schema->format, "u") != 0 && strcmp(schema->format, "U") != 0)
        return hr_fail(&table->error, HEPRECO_ERR_INPUT, "the dictionary of '%s' does not hold plain strings", name);
    int64_t n = names->length, pointers = (int64_t)sizeof(char *) * (n + 1);
    char **labels = (char **)take_memory(table, pointers + offset_at(schema, names, n) + n, 1);
    if (!labels)
        return hr_out_of_memory(&table->error);
    char *text = (char *)labels + pointers;
    for (int64_t i = 0; i < n; i++) {
        int64_t begin = offset_at(schema, names, i), bytes = offset_at(schema, names, i + 1) - begin;
        labels[i] = memcpy(text, (const char *)names->buffers[2] + begin, (size_t)bytes);
        text += bytes + 1;
    }
    return hepreco_table_set_labels(table, name, (const char *const *)labels);
}

static hepreco_status add_column(hepreco_table *table, const struct ArrowSchema *schema, const struct ArrowArray *array,
                                 int64_t first)
{
    static const char letters[] = "cCsSiIlLfg"; /* by hepreco_type */
    const char *name = schema->name ? schema->name : "";
    bool is_list = strcmp(schema->format, "+l") == 0 || strcmp(schema->format, "+L") == 0;
    const char *format = is_list ? schema->children[0]->format : schema->format;
    const char *letter = strlen(format) == 1 ? strchr(letters, format[0]) : NULL;
    if (!letter)
        return hr_fail(&table->error, HEPRECO_ERR_INPUT, "the column '%s' has Arrow's format '%s', not numbers", name,
                       format);
    int64_t n = table->n_rows, *offsets = is_list ? take_memory(table, n, sizeof *offsets) : NULL;
    if (is_list && !offsets)
        return hr_out_of_memory(&table->error);
    for (int64_t i = 0; is_list && i <= n; i++)
        offsets[i] = offset_at(schema, array, first + i);
    const struct ArrowArray *values = is_list ? array->children[0] : array;
    if (has_nulls(array, first, n) || (is_list && has_nulls(values, offsets[0], offsets[n] - offsets[0])))
        return hr_fail(&table->error, HEPRECO_ERR_INPUT, "the column '%s' has missing values", name);

    hepreco_type type = (hepreco_type)(letter - letters);
    const char *data = values->buffers[1];
    data = data ? data + hr_type_bytes(type) * (size_t)(values->offset + (is_list ? 0 : first)) : NULL;
    if (is_list)
        return hepreco_table_add_list(table, name, type, data, offsets, HEPRECO_HOST);
    HR_TRY(hepreco_table_add_column(table, name, type, data, 0, HEPRECO_HOST));
    return schema->dictionary ? add_labels(table, name, schema->dictionary, array->dictionary) : HEPRECO_OK;
}

static int by_number(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static hepreco_status divide_into_events(hepreco_table *table, const hepreco_column *column)
{
    int64_t n = table->n_rows, n_events = 0;
    int64_t *of_row = take_memory(table, n, sizeof *of_row), *offsets = take_memory(table, n, sizeof *offsets);
    int64_t *numbers = take_memory(table, n, sizeof *numbers);
    if (!of_row || !offsets || !numbers)
        return hr_out_of_memory(&table->error);
    if (column->offsets || hr_convert(of_row, HEPRECO_I64, column, 0, n) < n)
        return hr_fail(&table->error, HEPRECO_ERR_INPUT, "the column 'event' must hold whole numbers");
    for (int64_t row = 0; row < n; row++) {
        if (!row || of_row[row] != of_row[row - 1])
            numbers[n_events++] = of_row[row];
        offsets[n_events] = row + 1;
    }
    int64_t *sorted = memcpy(of_row, numbers, sizeof *numbers * (size_t)n_events);
    qsort(sorted, (size_t)n_events, sizeof *sorted, by_number);
    for (int64_t i = 1; i < n_events; i++)
        if (sorted[i] == sorted[i - 1])
            return hr_fail(&table->error, HEPRECO_ERR_INPUT,
                           "the rows of event %" PRId64 " lie among other events'; sort by event", sorted[i]);
    return hepreco_table_set_events(table, n_events, offsets, numbers);
}

hepreco_status hepreco_table_from_arrow(hepreco_table **table, const struct ArrowSchema *schema,
                                        struct ArrowArray *batch)
{
    enum { EVENT_ARRAYS = 3 };
    if (table)
        *table = NULL;
    if (!table || !schema || !batch || !batch->release)
        return HEPRECO_ERR_USAGE;
    holder *held = calloc(1, sizeof *held + sizeof(void *) * (size_t)(batch->n_children + EVENT_ARRAYS));
    if (!held || hepreco_table_create(table, batch->length)) {
        free(held);
        batch->release(batch);
        return HEPRECO_ERR_MEMORY;
    }
    held->batch = *batch;
    batch->release = NULL;
    (*table)->arrays = held;
    (*table)->free_arrays = free_holder;
    if (strcmp(schema->format, "+s") != 0 || schema->n_children != batch->n_children ||
        has_nulls(&held->batch, 0, batch->length))
        return hr_fail(&(*table)->error, HEPRECO_ERR_INPUT, "the array is not a record batch of this schema");
    for (int64_t c = 0; c < schema->n_children; c++)
        HR_TRY(add_column(*table, schema->children[c], batch->children[c], batch->offset));
    const hepreco_column *events = hepreco_table_column(*table, "event");
    return events ? divide_into_events(*table, events) : HEPRECO_OK;
}
