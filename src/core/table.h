/* The inside of hepreco_table. */
#ifndef HR_TABLE_H
#define HR_TABLE_H

#include "core/error.h"

#include <stdbool.h>

/* Why a reader refused an event. */
typedef struct {
    const char *cause; /* with the file and the line; NULL if an earlier run refused it */
    bool is_bad;       /* for its data, not for a limit */
} hr_refusal;

struct hepreco_table {
    int64_t n_rows, n_events;
    const int64_t *offsets;
    const int64_t *numbers;         /* NULL for 0, 1, ... */
    const hepreco_status *statuses; /* NULL if all are HEPRECO_OK */
    const hr_refusal *refusals;     /* NULL, or by event */
    int n_columns;
    hepreco_column *columns;
    int64_t one_event[2];
    hr_error error;
    void *arrays; /* NULL, or what holds the columns and is freed with the table */
    void (*free_arrays)(void *arrays);
};

size_t hr_type_bytes(hepreco_type type);

static inline bool hr_is_real(hepreco_type type) { return type == HEPRECO_F32 || type == HEPRECO_F64; }

/* Value number `index` of a column on the host. A long double holds every type exactly. */
long double hr_column_value(const hepreco_column *column, int64_t index);

/* NULL if the table has no such column. */
static inline const void *hr_column_data(const hepreco_table *table, const char *name)
{
    const hepreco_column *column = hepreco_table_column(table, name);
    return column ? column->data : NULL;
}

/* A cell of a column of single values, or `otherwise` if the table lacks the column. */
static inline double hr_cell_or(const hepreco_table *table, const char *name, int64_t row, double otherwise)
{
    const hepreco_column *column = hepreco_table_column(table, name);
    return column ? (double)hr_column_value(column, row) : otherwise;
}

/* Stores `value` as element `index` of an array of `type`. False if the type cannot hold it; reals are rounded. */
bool hr_store_value(void *array, hepreco_type type, int64_t index, long double value);

/* Copies values `first` to `first + n - 1` of a column on the host into an array of `type`.
 * Returns how many it copied: fewer than n if the next does not fit the type. */
int64_t hr_convert(void *to, hepreco_type type, const hepreco_column *from, int64_t first, int64_t n);

/* The i from 0 to n - 1 with offsets[i] <= position < offsets[i + 1]. */
int64_t hr_find_range(const int64_t *offsets, int64_t n, int64_t position);

#endif
