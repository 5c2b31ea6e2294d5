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

/* Closes an object of any kind. One that failed to open is ignored. */
void hr_hdf5_close(hid_t object);

hid_t hr_hdf5_type(hepreco_type type);

/* A new enumeration of these names, which end with NULL. */
hid_t hr_hdf5_labels(hepreco_type type, const char *const *labels);

/* A new list of the properties with which we open files. */
hid_t hr_hdf5_access(void);

bool hr_is_hdf5(const char *path);

/* Reads or writes n values of a dataset of one dimension. */
bool hr_hdf5_read(hid_t dataset, hid_t type, int64_t first, int64_t n, void *values);
bool hr_hdf5_write(hid_t dataset, hid_t type, int64_t first, int64_t n, const void *values);

#endif
