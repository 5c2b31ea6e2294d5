/* A column of an HDF5 file that is being read. The messages do not name the file. */
#ifndef HR_HDF5_COLUMN_H
#define HR_HDF5_COLUMN_H

#include "core/schema.h"
#include "io/hdf5_calls.h"

/* A dataset of one dimension, or one member of its records. All zeros if there is none. */
typedef struct {
    hid_t dataset;
    char *member;
    int64_t n;
    hepreco_type type;
    bool is_number, has_labels;
    /* If its values lie in the file as they do in memory: */
    int file;
    int64_t in_chunk; /* values; all of them, if it has no chunks */
    int64_t *chunks;  /* else NULL; their places, or 0 while those are unknown */
} hr_hdf5_array;

/* Leaves the array empty if the group has no such dataset. `member` is -1 for the whole. */
void hr_hdf5_open_array(hr_hdf5_array *array, hid_t group, const char *name, int member);
void hr_hdf5_close_array(hr_hdf5_array *array);

/* The members of the array's records; 0 if it has plain values. */
int hr_hdf5_count_members(const hr_hdf5_array *array);

/* Finds these values in the file. If it can, they are read without the library, and so by any thread. */
bool hr_hdf5_find_values(const hr_hdf5_array *array, int64_t first, int64_t n);

/* Reads n values in the type of `spec`. With `labels`, the names of an enumeration count, and not its numbers.
 * A value that does not fit is HEPRECO_ERR_REFUSED. */
hepreco_status hr_hdf5_read_array(const hr_hdf5_array *array, const hr_column_spec *spec, const char *const *labels,
                                  int64_t first, int64_t n, void *to, hr_error *error);

enum { HR_HDF5_WINDOW = 8192 };

/* The part of an array of integers that was last asked for. */
typedef struct {
    int64_t first, n, values[HR_HDF5_WINDOW];
} hr_hdf5_window;

hepreco_status hr_hdf5_look_up(const hr_hdf5_array *array, hr_hdf5_window *window, const char *name, int64_t index,
                               int64_t *value, hr_error *error);

#endif
