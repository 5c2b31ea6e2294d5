/* How a table's rows lie in a file while it grows. Each block of rows is given its places first, in order, and then
 * any thread or rank may write any extent of it. The bytes do not depend on how the rows were divided into blocks. */
#ifndef HR_IO_LAYOUT_H
#define HR_IO_LAYOUT_H

#include "core/list.h"
#include "io/frame.h"

enum { HR_MAX_ARRAYS = 4 + 2 * HR_MAX_COLUMNS };

typedef struct {
    char name[64];   /* without its ending */
    char *header;    /* NULL until the first block has its places */
    bool is_started; /* it has rows, which fix the header */
    int data, index; /* descriptors, or -1; only a spool has an index */
    int64_t bytes;
    struct {
        int64_t n_values, last_chunk; /* the second is a place in the file */
    } arrays[HR_MAX_ARRAYS];          /* of a spool */
} hr_output_file;

/* Bytes that lie together in the file. */
typedef struct {
    int64_t place, bytes;
    int array;           /* of a spool, */
    int64_t first, base; /* the block's first value here, and what is added to offsets */
} hr_extent;

typedef HR_LIST(char) hr_rows_text;

typedef struct {
    hr_output_file *file;
    char *header;
    int event_position; /* "event" comes after so many columns, and is left out if this is negative */
    hr_frame rows;
    HR_LIST(hr_extent) extents;
    HR_LIST(hr_rows_text) texts; /* of CSV, by extent */
    int failure;                 /* errno's value */
} hr_row_block;

/* The functions return 0, or errno's value. */
typedef struct {
    /* Names and types of the columns, as text that the caller frees. NULL on failure. */
    char *(*header)(const hepreco_table *table, int event_position);
    /* The work that needs no place, or NULL. */
    int (*format)(hr_row_block *block, hr_workers *workers);
    /* Gives the block its extents, and moves the file's end past them. */
    int (*place)(hr_row_block *block);
    int (*write)(const hr_row_block *block, int64_t extent);
    /* Drops what a stopped run has written past the file's end. ENODATA if the file does not reach it. */
    int (*cut_back)(const hr_output_file *file);
    bool has_index;
} hr_layout;

extern const hr_layout hr_csv_layout, hr_spool_layout;

#endif
