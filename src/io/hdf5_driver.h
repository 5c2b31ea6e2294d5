/* A file driver through which HDF5 describes values that are in the file already. When the library asks for room for a
 * dataset's chunks, it is told where they lie. All else goes to the end of the file. */
#ifndef HR_HDF5_DRIVER_H
#define HR_HDF5_DRIVER_H

#include "io/hdf5_calls.h"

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
