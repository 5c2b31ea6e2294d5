/* A text file as rows of cells. This layer knows the dialects: compression, line ends, separators, titles, comments. */
#ifndef HR_CELLS_H
#define HR_CELLS_H

#include "core/error.h"

#include <csv.h>
#include <stdbool.h>
#include <zlib.h>

enum { HR_MAX_LINE_BYTES = 16 << 20, HR_MAX_CELLS = 4096 };

typedef struct {
    char *path;
    int64_t line; /* of the current row, from 1 */
    int n_cells;  /* 0 at the end of the file */
    char *cells[HR_MAX_CELLS];
    bool is_unterminated; /* the last row had no line break */
    bool starts_with_quote;

    gzFile file;
    struct csv_parser parser;
    char separator, line_end;
    char *buffer, *scratch, *next_cell;
    size_t begin, end;
    bool is_exhausted;
} hr_cells;

/* Starts from zeros, and makes the header the current row. Close it in any case. */
hepreco_status hr_cells_open(hr_cells *text, const char *path, hr_error *error);
void hr_cells_close(hr_cells *text);

/* Goes to the next row that is neither empty nor a comment. */
hepreco_status hr_cells_next(hr_cells *text, hr_error *error);

/* Fails as bad input, at the current line. */
__attribute__((format(printf, 3, 4))) hepreco_status hr_cells_fail(const hr_cells *text, hr_error *error,
                                                                   const char *format, ...);

#endif
