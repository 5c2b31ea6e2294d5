#include "core/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

hepreco_status hepreco_table_create(hepreco_table **table, int64_t n_rows)
{
    if (!table)
        return HEPRECO_ERR_USAGE;
    *table = NULL;
    if (n_rows < 0)
        return HEPRECO_ERR_USAGE;
    hepreco_table *made = malloc(sizeof *made);
    if (!made)
        return HEPRECO_ERR_MEMORY;
    *made = (hepreco_table){.n_rows = n_rows, .n_events = 1, .offsets = made->one_event, .one_event = {0, n_rows}};
    *table = made;
    return HEPRECO_OK;
}

void hepreco_table_destroy(hepreco_table *table)
{
    if (!table)
        return;
    for (int i = 0; i < table->n_columns; i++)
        free((char *)table->columns[i].name);
    free(table->columns);
    if (table->arrays)
        table->free_arrays(table->arrays);
    free(table);
}

static hepreco_status check_rising(hepreco_table *table, const char *what, const int64_t *offsets, int64_t n)
{
    if (!offsets || offsets[0] < 0)
        return hr_fail(&table->error, HEPRECO_ERR_USAGE, "the offsets of %s are missing or negative", what);
    for (int64_t i = 0; i < n; i++)
        if (offsets[i + 1] < offsets[i])
            return hr_fail(&table->error, HEPRECO_ERR_USAGE,
                           "the offsets of %s fall from %" PRId64 " to %" PRId64 " at index %" PRId64, what, offsets[i],
                           offsets[i + 1], i + 1);
    return HEPRECO_OK;
}

hepreco_status hepreco_table_set_events(hepreco_table *table, int64_t n_events, const int64_t *offsets,
                                        const int64_t *numbers)
{
    if (!table)
        return HEPRECO_ERR_USAGE;
    if (n_events < 0)
        return hr_fail(&table->error, HEPRECO_ERR_USAGE, "the number of events is %" PRId64, n_events);
    HR_TRY(check_rising(table, "the events", offsets, n_events));
    if (offsets[0] != 0 || offsets[n_events] != table->n_rows)
        return hr_fail(&table->error, HEPRECO_ERR_USAGE,
                       "the events' offsets go from %" PRId64 " to %" PRId64 ", but the rows from 0 to %" PRId64,
                       offsets[0], offsets[n_events], table->n_rows);
    table->n_events = n_events;
    table->offsets = offsets;
    table->numbers = numbers;
    table->statuses = NULL;
    table->refusals = NULL;
    return HEPRECO_OK;
}

static hepreco_status add(hepreco_table *table, hepreco_column column, int64_t n_values)
{
    hr_error *error = &table->error;
    if (!column.name || hepreco_table_column(table, column.name))
        return hr_fail(error, HEPRECO_ERR_USAGE, "each column needs a name of its own, unlike '%s'",
                       column.name ? column.name : "");
    if ((unsigned)column.type > HEPRECO_F64 || column.device < HEPRECO_HOST)
        return hr_fail(error, HEPRECO_ERR_USAGE, "column '%s' has the type %d and the device %d, which cannot be",
                       column.name, (int)column.type, column.device);
    if (!column.data && n_values > 0)
        return hr_fail(error, HEPRECO_ERR_USAGE, "column '%s' has no data", column.name);
    size_t bytes = hr_type_bytes(column.type);
    column.stride = column.stride ? column.stride : bytes;
    if (column.stride < bytes)
        return hr_fail(error, HEPRECO_ERR_USAGE, "column '%s' has a stride of %zu bytes, but values of %zu",
                       column.name, column.stride, bytes);

    hepreco_column *columns = realloc(table->columns, sizeof column * (size_t)(table->n_columns + 1));
    if (!columns)
        return hr_out_of_memory(error);
    table->columns = columns;
    column.name = strdup(column.name);
    if (!column.name)
        return hr_out_of_memory(error);
    columns[table->n_columns++] = column;
    return HEPRECO_OK;
}

hepreco_status hepreco_table_add_column(hepreco_table *table, const char *name, hepreco_type type, const void *data,
                                        size_t stride, int device)
{
    if (!table)
        return HEPRECO_ERR_USAGE;
    return add(table, (hepreco_column){.name = name, .type = type, .device = device, .data = data, .stride = stride},
               table->n_rows);
}

hepreco_status hepreco_table_add_list(hepreco_table *table, const char *name, hepreco_type type, const void *values,
                                      const int64_t *offsets, int device)
{
    if (!table)
        return HEPRECO_ERR_USAGE;
    HR_TRY(check_rising(table, name ? name : "a list", offsets, table->n_rows));
    return add(table,
               (hepreco_column){.name = name, .type = type, .device = device, .data = values, .offsets = offsets},
               offsets[table->n_rows]);
}

const char *hepreco_table_message(const hepreco_table *table) { return table ? table->error.message : "no table"; }
int64_t hepreco_table_rows(const hepreco_table *table) { return table ? table->n_rows : 0; }
int64_t hepreco_table_events(const hepreco_table *table) { return table ? table->n_events : 0; }
const int64_t *hepreco_table_offsets(const hepreco_table *table) { return table ? table->offsets : NULL; }

int64_t hepreco_table_event_number(const hepreco_table *table, int64_t event)
{
    if (event < 0 || event >= hepreco_table_events(table))
        return -1;
    return table->numbers ? table->numbers[event] : event;
}

hepreco_status hepreco_table_event_status(const hepreco_table *table, int64_t event)
{
    if (event < 0 || event >= hepreco_table_events(table))
        return HEPRECO_ERR_USAGE;
    return table->statuses ? table->statuses[event] : HEPRECO_OK;
}

const hepreco_column *hepreco_table_column(const hepreco_table *table, const char *name)
{
    for (int i = 0; table && name && i < table->n_columns; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return &table->columns[i];
    return NULL;
}

const hepreco_column *hepreco_table_column_at(const hepreco_table *table, int index)
{
    return table && index >= 0 && index < table->n_columns ? &table->columns[index] : NULL;
}

int64_t hr_find_range(const int64_t *offsets, int64_t n, int64_t position)
{
    int64_t low = 0, high = n - 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (offsets[middle + 1] <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
