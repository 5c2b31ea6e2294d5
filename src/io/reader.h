/* The one reader of tables: CSV, gzipped or not, and HDF5, as docs/formats.md has them. Messages name the place. */
#ifndef HR_READER_H
#define HR_READER_H

#include "io/request.h"

typedef struct hr_reader hr_reader;

/* An event's rows may take this part of the memory: they are copied, and the stages need more than they do. */
enum { HR_INPUT_SHARE = 4 };
/* Up to this size an event is read whatever the limit, since the chain may do it in slices. */
enum { HR_ALWAYS_READ_BYTES = 32 << 20 };
#define HR_TOO_MANY_ROWS "its rows alone take more than a quarter of max_memory"

/* What to read. Names match in any letter case, and as dialect.h says.
 *
 * A column of the schema has its type, and is left out of the frame if the file lacks it and it is not HR_REQUIRED.
 * Such a column may have empty cells, which become NaN, -1 (0 if unsigned) or an empty list. The schema's labelled
 * column takes names or numbers. */
typedef struct {
    const hr_schema *schema; /* may be NULL */
    /* NULL for "event". If the file lacks it, as it does "", all its rows are one event with the number below. */
    const char *event_column;
    int64_t event_number;
    /* Reads the columns outside the schema too, named in lower case. Each is I64 until a cell needs U64, F64 (as empty
     * cells do) or a list; one that starts with a word holds labels. */
    bool other_columns;
    bool for_chain; /* skips the HR_WRITTEN columns, and refuses empty cells and NaN in all others */
    /* If not 0, an event with an impossible value, or whose rows take more than a quarter of this many bytes, is
     * passed over, and is left in the frame as refused. Else such a value is an error, as is a frame that takes more
     * than a quarter of the machine's memory. */
    size_t max_memory;
    hr_workers *workers; /* NULL, or those that may parse a large file. They outlive the reader */
} hr_selection;

/* The workers for a chain's files: as many as the chain has, or will have once it is prepared. */
int hr_reading_threads(const hepreco_chain *chain);

/* Opens a file, or standard input for "-", and finds its header. The request may supply formats, or be NULL. */
hepreco_status hr_open_table(const hepreco_request *request, hr_reader **reader, const char *path, hr_error *error);
void hr_reader_close(hr_reader *reader);

/* Reads a whole file into an empty frame, which the caller frees in any case. */
hepreco_status hr_read_table(const hepreco_request *request, const char *path, const hr_selection *selection,
                             hr_frame *frame, hr_error *error);

const char *hr_reader_path(const hr_reader *reader);
bool hr_reader_has(const hr_reader *reader, const char *column);
const char *hr_reader_column(const hr_reader *reader, int place); /* its name; NULL past the last */

/* How many of the schema's columns the file has. 0 if the reader is NULL. */
int hr_count_columns(const hr_reader *reader, const hr_schema *schema);

/* Chooses the columns, once, before any is read. The schema must outlive the reader. */
hepreco_status hr_reader_select(hr_reader *reader, const hr_selection *request, hr_error *error);

/* Whether another event follows, and its number. */
bool hr_reader_peek(const hr_reader *reader, int64_t *number);

/* Appends all the events that are left, with their rows' lines. The frame is empty or has this reader's columns, which
 * it gets even from a file with no rows. */
hepreco_status hr_reader_read(hr_reader *reader, hr_frame *frame, hr_error *error);

/* Appends the next event if it has this number, and else an event with no rows. With no frame, it passes over that
 * event without reading its values. */
hepreco_status hr_reader_read_event(hr_reader *reader, hr_frame *frame, int64_t number, hr_error *error);

/* Whether the file, read to its end, stops without a line break in a cell that was used. It may have been cut off. */
bool hr_reader_ends_abruptly(const hr_reader *reader);

#endif
