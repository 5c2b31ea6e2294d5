/* A text file as rows of cells. This layer knows line ends, quotes and comments. */
#ifndef HR_CELLS_H
#define HR_CELLS_H

#include "io/input.h"

#include <csv.h>
#include <stdbool.h>

enum { HR_MAX_LINE_BYTES = 16 << 20, HR_MAX_CELLS = 4096 };

typedef struct {
    hr_input *input;
    int64_t line; /* where the current row starts, from 1 */
    int n_cells;  /* 0 at the end of the file */
    char *cells[HR_MAX_CELLS];
    bool is_unterminated; /* the last row had no line break */
    bool starts_with_quote;
    char separator;
    int width;               /* the header's cells */
    bool starts_with_number; /* each row, as far as is known */

    struct csv_parser parser;
    char *buffer, *scratch, *next_cell;
    size_t room;       /* of the buffer, and of the scratch buffer */
    size_t begin, end; /* of what is unread in the buffer, where a zero byte follows it */
    int64_t n_dropped; /* bytes of the file before the buffer */
    int64_t n_lines;   /* before `begin` */
    bool is_exhausted, lacked_memory;
} hr_sheet;

/* Starts from zeros, and makes the header the current row. Close it in any case. */
hepreco_status hr_sheet_open(hr_sheet *sheet, const char *path, hr_error *error);
void hr_sheet_close(hr_sheet *sheet);

/* Goes to the next row that is neither empty nor a comment. */
hepreco_status hr_sheet_next(hr_sheet *sheet, hr_error *error);

/* Reads on until the buffer has this many unread bytes, or the rest of the file. The cells become invalid. */
hepreco_status hr_sheet_fill(hr_sheet *sheet, size_t bytes, hr_error *error);

/* Where a character of the buffer is in the unpacked file. */
static inline int64_t hr_sheet_place(const hr_sheet *sheet, const char *character)
{
    return sheet->n_dropped + (character - sheet->buffer);
}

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
