/* A stage declares its columns once, and gets from that both a typed struct of pointers and a description.
 *
 *   #define HR_DEMO_HITS(X) X(I32, layer, HR_REQUIRED) X(F32, z, HR_REQUIRED) X(LIST, digis, HR_WRITTEN)
 *   HR_DECLARE_TABLE(hr_demo_hits, HR_DEMO_HITS)
 *   static const hr_schema schema = {.name = "hits", HR_COLUMNS(HR_DEMO_HITS)};
 */
#ifndef HR_SCHEMA_H
#define HR_SCHEMA_H

#include "hepreco.h"

#include <stdbool.h>

enum { HR_MAX_COLUMNS = 80, HR_MAX_TABLES = 18 };

/* What a column is when its table is an input. Its stage always writes it, unless it is HR_EXTRA. */
typedef enum {
    HR_REQUIRED,
    HR_OPTIONAL, /* NULL if the input lacks it */
    HR_EXTRA,    /* optional, and written only by hr_open_rows_with_extras */
    HR_WRITTEN   /* never read, so never copied to a device */
} hr_role;

typedef struct {
    const char *name;
    hepreco_type type;
    bool is_list; /* a table has one such column at most */
    hr_role role;
} hr_column_spec;

typedef struct {
    const char *name;
    const hr_column_spec *columns;
    int n_columns;
    uint32_t needs;     /* a bit for each table that its stage reads; 0 if it can only be an input */
    uint32_t uses;      /* and those that it takes if they are given, but can do without */
    uint32_t brings;    /* tables, such as a list of errors, that are kept whenever this stage runs */
    const char *option; /* NULL, or the flag without which no stage brings this table */
    bool is_result;     /* kept whenever its stage runs */
    int event_position; /* how many columns come before "event" in a file */
    /* If not NULL, a column of numbers must be one of `columns` or of these, since a misnamed optional one would
     * silently take its default. Ends with NULL. */
    const char *const *ignored;
    const char *labelled_column;
    const char *const *labels;
    const char *refusal; /* if its rows are parts of events that were refused, why; the first column numbers them */
} hr_schema;

/* The rows of some events, in the memory of the processor that works on them. Inputs are not padded. */
#define HR_ROWS_HEADER                                                                                                 \
    int32_t n_rows, n_values; /* n_values: in all the lists together */                                                \
    int32_t *first_row;       /* by event, and one more */                                                             \
    int32_t *first_value;     /* by row, and one more: where its list starts */

typedef struct {
    HR_ROWS_HEADER
    void *column[HR_MAX_COLUMNS];
} hr_rows;

typedef uint8_t hr_cell_U8;
typedef int16_t hr_cell_I16;
typedef uint16_t hr_cell_U16;
typedef int32_t hr_cell_I32, hr_cell_LIST;
typedef uint32_t hr_cell_U32, hr_cell_WORDS;
typedef int64_t hr_cell_I64;
typedef uint64_t hr_cell_U64;
typedef float hr_cell_F32;
typedef double hr_cell_F64;

#define HR_KIND_U8 HEPRECO_U8, false
#define HR_KIND_I16 HEPRECO_I16, false
#define HR_KIND_U16 HEPRECO_U16, false
#define HR_KIND_I32 HEPRECO_I32, false
#define HR_KIND_U32 HEPRECO_U32, false
#define HR_KIND_I64 HEPRECO_I64, false
#define HR_KIND_U64 HEPRECO_U64, false
#define HR_KIND_F32 HEPRECO_F32, false
#define HR_KIND_F64 HEPRECO_F64, false
#define HR_KIND_LIST HEPRECO_I32, true
#define HR_KIND_WORDS HEPRECO_U32, true

#define HR_COLUMN_POINTER(kind, name, role) hr_cell_##kind *name;
#define HR_COLUMN_SPEC(kind, name, role) {#name, HR_KIND_##kind, role},
#define HR_COLUMN_ONE(kind, name, role) 1,

/* `(name){.rows = rows}` gives the columns their names and types. */
#define HR_DECLARE_TABLE(name, columns)                                                                                \
    typedef union {                                                                                                    \
        struct {                                                                                                       \
            HR_ROWS_HEADER columns(HR_COLUMN_POINTER)                                                                  \
        };                                                                                                             \
        hr_rows rows;                                                                                                  \
    } name;                                                                                                            \
    _Static_assert(sizeof(name) == sizeof(hr_rows), "too many columns");

#define HR_COLUMNS(list)                                                                                               \
    .columns = (const hr_column_spec[]){list(HR_COLUMN_SPEC)}, .n_columns = (int)sizeof((char[]){list(HR_COLUMN_ONE)})

/* A column's place in `rows.column`, for loops over a run of columns. */
#define HR_COLUMN_INDEX(table, name) ((int)((offsetof(table, name) - offsetof(hr_rows, column)) / sizeof(void *)))

#define HR_BIT(table) (UINT32_C(1) << (table))

#endif
