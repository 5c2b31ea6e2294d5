/* A text file as rows of cells. This layer knows line ends, quotes and comments. */
#ifndef HR_CELLS_H
#define HR_CELLS_H

#include "io/input.h"

#include <csv.h>
#include <stdbool.h>

enum { HR_MAX_LINE_BYTES = 16 << 20, HR_MAX_CELLS = 4096 };

typedef struct {
    hr_input input;
    int64_t line; /* where the current row starts, from 1 */
    int n_cells;  /* 0 at the end of the file */
    char *cells[HR_MAX_CELLS];
    bool is_unterminated; /* the last row had no line break */
    bool starts_with_quote;
    char separator;
    int width;               /* the header's cells */
    bool starts_with_number; /* each row, as far as is known */

    struct csv_parser parser;
    HR_LIST(char) scratch; /* holds the cells */
    char *next_cell;
    int64_t n_lines; /* before the input's next byte */
    bool lacked_memory;
} hr_sheet;

/* Starts from zeros, and makes the header the current row. Close it in any case. */
hepreco_status hr_sheet_open(hr_sheet *sheet, const char *path, hr_error *error);
void hr_sheet_close(hr_sheet *sheet);

/* Goes to the next row that is neither empty nor a comment. */
hepreco_status hr_sheet_next(hr_sheet *sheet, hr_error *error);

/* Fails as bad input, at the current line. */
__attribute__((format(printf, 3, 4))) hepreco_status hr_sheet_fail(const hr_sheet *sheet, hr_error *error,
                                                                   const char *format, ...);

/* What dialect.c and cells.c share. */

typedef struct {
    const char *start; /* after a comment's mark */
    size_t bytes;
    bool is_comment;
} hr_text_line;

/* The length of the line break at `end`. */
static inline size_t hr_break_bytes(const char *end) { return !*end ? 0 : end[0] == '\r' && end[1] == '\n' ? 2 : 1; }

/* Makes the line the current row. False if its quotes do not pair up, or it has too many cells. */
bool hr_split_line(hr_sheet *sheet, hr_text_line line, char separator);

#endif
