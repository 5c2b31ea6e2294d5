/* A table's columns while they grow, in a file that survives a kill and can be cut back to a checkpoint. It becomes an
 * HDF5 file where it lies. It is never read by another version.
 *
 * After HR_SPOOL_START bytes the file has chunks of HR_SPOOL_CHUNK bytes. Each holds values of one array, and a second
 * file, the index, has that array's number in one byte. An array gets its next chunk at the event that needs it. */
#ifndef HR_SPOOL_H
#define HR_SPOOL_H

#include "hepreco/formats.h"
#include "io/layout.h"

enum { HR_SPOOL_START = 4096, HR_SPOOL_CHUNK = 1 << 19 };

/* The arrays: each row's event, which is not in tables without events, as the next three are not; each event's number,
 * status and offset; and then each column's values, after its lists' offsets if it has those. */
enum { HR_SPOOL_EVENT, HR_SPOOL_NUMBERS, HR_SPOOL_STATUSES, HR_SPOOL_OFFSETS, HR_SPOOL_COLUMNS };

typedef struct {
    const hepreco_column *column; /* NULL for the arrays of the events */
    hepreco_type type;
    bool has_offsets; /* so it starts with 0, and has one value more than there are rows */
    /* Of a whole spool: */
    int64_t n_values;
    HR_LIST(int64_t) chunks; /* their places in the file */
} hr_spool_array;

/* A whole spool, for reading. */
typedef struct {
    const hr_output_file *file;
    hr_frame frame; /* has its columns; the rows are the reader's */
    bool has_events;
    int n_arrays;
    hr_spool_array arrays[HR_MAX_ARRAYS];
} hr_spool;

/* These return 0, or errno's value. Close it in any case. */
int hr_open_spool(hr_spool *spool, const hr_output_file *file);
int hr_read_spool(const hr_spool *spool, int array, int64_t first, int64_t n, void *values);
void hr_close_spool(hr_spool *spool);

/* Writes a whole spool in a format that the caller supplies. The message has the cause alone. */
hepreco_status hr_write_supplied(const hepreco_formats *formats, const char *format, const char *path,
                                 const hr_output_file *spool, const char *record, hr_error *error);

#endif
