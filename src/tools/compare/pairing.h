/* One table of two outputs, A and B, side by side. Index 0 is A's, and 1 is B's. */
#ifndef HR_TOOLS_COMPARE_PAIRING_H
#define HR_TOOLS_COMPARE_PAIRING_H

#include "io/reader.h"
#include "tools/compare/identity.h"

#include <jansson.h>
#include <limits.h>

struct hr_new_number {
    int64_t event, in_b, in_a;
};

/* The rows of B's table that A numbers differently or lacks, sorted. */
typedef struct {
    HR_LIST(struct hr_new_number) entries;
    bool is_known; /* the table was compared */
} hr_renumbering;

typedef struct {
    const char *name;
    const hepreco_column *in[2];
    const hr_renumbering *link; /* NULL unless B's values must be translated */
    bool is_key, is_grouping;
    bool is_text;      /* each file has labels of its own */
    bool is_identical; /* row by row, in its bytes and in what they stand for */
} hr_shared_column;

enum { HR_UNMATCHED = -1, HR_LEFT_OUT = -2 };

typedef struct {
    char file[PATH_MAX];
    hr_reader *reader;
    hr_column_spec specs[HR_MAX_COLUMNS + 1];
    hr_schema schema;  /* what the reader is asked for */
    hr_frame frame;    /* one event, or all */
    int64_t *events;   /* by row */
    int64_t *partners; /* by row: the other side's, or one of the values above */
} hr_side;

typedef struct {
    const char *table;
    const hr_comparison_rules *rules;
    hr_identity identity;
    hr_side sides[2];
    hr_workers *workers;       /* borrowed: they take a side each */
    hr_shared_column *columns; /* those that are compared */
    int n_columns;
    int64_t n_by_number; /* pairs that only their numbers joined */
} hr_pairing;

/* Equal for equal cells of a column in either file, whatever their types, numbering, and order within a list. */
uint64_t hr_hash_cell(const hr_shared_column *column, int side, int64_t event, int64_t row);

/* Fills `partners`, for the rows that are HR_UNMATCHED. Positions further apart than `window` are different objects. */
hepreco_status hr_match_rows(hr_pairing *pairing, double window, hr_error *error);

/* After the match. It replaces the entries. */
hepreco_status hr_learn_numbers(const hr_pairing *pairing, hr_renumbering *numbers, hr_error *error);

/* After the match: marks those rows of A whose group in B is not the one where most of their group is. */
hepreco_status hr_find_strays(const hr_pairing *pairing, const hr_shared_column *column, bool *is_stray,
                              hr_error *error);

#endif
