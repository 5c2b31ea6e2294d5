/* A table that owns its memory and grows at the end.
 *
 *   hr_frame hits = {0};
 *   HR_TRY(hr_frame_add_columns(&hits, specs, n, error));
 *   HR_TRY(hr_frame_begin_event(&hits, 7, error));
 *   HR_TRY(HR_FRAME_ROW(&hits, error, layer, x, y, z));
 *   hepreco_input(chain, "hits", &hits.table);
 *   hr_frame_free(&hits);
 */
#ifndef HR_FRAME_H
#define HR_FRAME_H

#include "core/list.h"
#include "core/schema.h"
#include "core/table.h"
#include "io/files.h"
#include "io/workers.h"

enum { HR_MOST_LABELS = 256 }; /* of one column */

typedef struct hr_frame hr_frame;

/* Work that gives values to some of a frame's rows. */
typedef struct hr_fill {
    /* HEPRECO_ERR_REFUSED refuses the event. It may run on any thread, and more than once. */
    hepreco_status (*run)(const struct hr_fill *fill, const hr_frame *frame, hr_error *error);
    const void *source;
    const char *path; /* starts a message that comes later */
    int column;
    int64_t to, from, n;   /* the first value in the column and in the source, and their number */
    int64_t event, number; /* the frame sets these: the event, and the number that it had then */
    bool has_failed;
} hr_fill;

/* Empty when it is all zeros. It may be moved. */
struct hr_frame {
    hepreco_table table; /* always up to date; growing moves its arrays */
    int64_t *lines;      /* NULL, or each row's line in its file */
    int64_t row_room, event_room;
    struct hr_frame_column *owned;
    hr_workers *workers; /* NULL, or borrowed: then fills wait for hr_frame_complete */
    HR_LIST(hr_fill) fills;
};

void hr_frame_free(hr_frame *frame);

/* Drops the events and rows, and keeps the columns and the memory. */
void hr_frame_clear(hr_frame *frame);

/* Adds those that it lacks, whatever their roles. Rows that are there get zeros or empty lists. */
hepreco_status hr_frame_add_columns(hr_frame *frame, const hr_column_spec *specs, int n, hr_error *error);

hepreco_status hr_frame_begin_event(hr_frame *frame, int64_t number, hr_error *error);

/* Drops the last event's rows, so that a chain refuses it. `why` is copied, and is NULL if an earlier run refused it.
 */
void hr_frame_refuse_event(hr_frame *frame, const char *why);

/* The same for a fault in its data, which `error` describes. The error is cleared, since the other events are good. */
void hr_frame_refuse_data(hr_frame *frame, hr_error *error);

/* Refuses the last event if event `event` of the table is refused, and for the same cause. Returns whether it is. */
bool hr_frame_share_refusal(hr_frame *frame, const hepreco_table *from, int64_t event);

/* Adds n rows to the last event, whose values, lists and lines the caller must all fill in. */
hepreco_status hr_frame_grow(hr_frame *frame, int64_t n, hr_error *error);

/* Tries to make room for so many times its present rows. Growing later would have one thread copy them all. */
void hr_frame_expect(hr_frame *frame, int64_t times);

/* Runs a fill of the last event, or keeps it for later. Its source must last until the frame is complete. */
hepreco_status hr_frame_fill(hr_frame *frame, hr_fill fill, hr_error *error);

/* The fills that copy n values of the column's type, and that number the last n rows' lines from `line`. */
hepreco_status hr_frame_copy(hr_frame *frame, int column, int64_t to, const void *values, int64_t n, hr_error *error);
hepreco_status hr_frame_number_lines(hr_frame *frame, int64_t line, int64_t n, hr_error *error);

/* Shares the fills that wait among the workers. The frame may be NULL. */
hepreco_status hr_frame_complete(hr_frame *frame, hr_error *error);

/* Adds n rows of zeros and empty lists to the last event, or to a new event 0 if there is none. */
hepreco_status hr_frame_add_rows(hr_frame *frame, int64_t n, hr_error *error);

/* Adds a row with these values in its first n columns. A list's value is ignored. */
hepreco_status hr_frame_add_row(hr_frame *frame, const long double *values, int n, hr_error *error);

#define HR_FRAME_ROW(frame, error, ...)                                                                                \
    hr_frame_add_row(frame, (const long double[]){__VA_ARGS__}, HR_COUNT(((const long double[]){__VA_ARGS__})), error)

/* Adds n values, of the column's type, to the last row's list. If they are NULL, the caller fills them in. */
hepreco_status hr_frame_extend_list(hr_frame *frame, int column, const void *values, int64_t n, hr_error *error);

/* Appends events `first` to `first + n - 1` of a table on the host, converted to the frame's columns, which the table
 * must have. A frame with no columns takes the table's. Refused events stay so. The table must last
 * until the frame is complete. */
hepreco_status hr_frame_append(hr_frame *frame, const hepreco_table *from, int64_t first, int64_t n, hr_error *error);

/* The last row's line. Rows that are never given one have 0. */
hepreco_status hr_frame_set_line(hr_frame *frame, int64_t line, hr_error *error);

static inline int64_t hr_line_of(const hr_frame *frame, int64_t row) { return frame->lines ? frame->lines[row] : 0; }

/* Makes a column of single values one of lists of one value each. */
hepreco_status hr_frame_make_list(hr_frame *frame, int column, hr_error *error);

/* The place of `name` among the column's own labels, where it is added if it is new. */
hepreco_status hr_frame_label(hr_frame *frame, int column, const char *name, int64_t *place, hr_error *error);

/* The number of its rows and of its lists' values. */
int64_t hr_frame_weight(const hr_frame *frame);

/* The column's place, or -1. */
int hr_frame_find(const hr_frame *frame, const char *name);

/* The column's values, side by side and writable, until the frame next grows. NULL if there is no such column. */
void *hr_frame_data(const hr_frame *frame, const char *name);

/* Frames by name, as the files of a folder are. Empty when it is all zeros. */
typedef struct {
    int n;
    const char *names[HR_MAX_TABLES]; /* borrowed */
    hr_frame frames[HR_MAX_TABLES];
} hr_dataset;

/* The frame of that name, which is new and empty on the first call. There is room for HR_MAX_TABLES. */
hr_frame *hr_dataset_frame(hr_dataset *set, const char *name);

/* Begins an event in the frame of each schema, which gets its columns. */
hepreco_status hr_dataset_begin_event(hr_dataset *set, const hr_schema *schemas, int n, int64_t number,
                                      hr_frame **frames, hr_error *error);

/* NULL if there is none. */
const hr_frame *hr_dataset_find(const hr_dataset *set, const char *name);

void hr_dataset_clear(hr_dataset *set);
void hr_dataset_free(hr_dataset *set);

#endif
