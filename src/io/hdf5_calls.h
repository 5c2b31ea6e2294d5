/* What reading and writing HDF5 share. */
#ifndef HR_HDF5_CALLS_H
#define HR_HDF5_CALLS_H

#include "io/hdf5_files.h"

#include <hdf5.h>
#include <stdbool.h>

/* Call this first in each thread. HDF5 then keeps its errors for hr_hdf5_cause, and does not print them. */
void hr_hdf5_begin(void);

/* Why the first call that failed since hr_hdf5_begin did so. */
const char *hr_hdf5_cause(void);

/* Closes objects of any kind, in this order. One that failed to open is ignored. */
#define HR_HDF5_CLOSE(...) hr_hdf5_close((const hid_t[]){__VA_ARGS__}, HR_COUNT(((const hid_t[]){__VA_ARGS__})))
void hr_hdf5_close(const hid_t *objects, int n);

hid_t hr_hdf5_type(hepreco_type type);

/* A new enumeration of these names, which end with NULL. */
hid_t hr_hdf5_labels(hepreco_type type, const char *const *labels);

/* A new list of the properties with which we open files. */
hid_t hr_hdf5_access(void);

bool hr_is_hdf5(const char *path);

/* Reads n values of a dataset of one dimension into `to` or, if that is NULL, writes those of `from`. */
bool hr_hdf5_transfer(hid_t dataset, hid_t type, int64_t first, int64_t n, void *to, const void *from);

/* hdf5_driver.c: a file driver through which HDF5 describes values that are in the file already. When the library asks
 * for room for a dataset's chunks, it is told where they lie. All else goes to the end of the file. */
typedef struct {
    int file;
    int64_t end;           /* of what is in use, and so where new objects go */
    const int64_t *chunks; /* the places to give out next */
    int64_t n_chunks;
    int failure; /* errno's value */
} hr_hdf5_space;

/* Creates an HDF5 file in that space, which must outlive it, and whose first 4096 bytes must be free. Close the
 * `registered` driver after the file. */
hid_t hr_hdf5_create_in(hr_hdf5_space *space, hid_t creation, hid_t *registered);

#endif
