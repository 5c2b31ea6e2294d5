/* Tables as HDF5 files, in the layout of docs/formats.md. A build without HDF5 has io/no_hdf5.c.
 * One thread at a time may use HDF5. */
#ifndef HR_HDF5_FILES_H
#define HR_HDF5_FILES_H

#include "io/layout.h"

enum { HR_HDF5_FORMAT = 1 };

/* Fails if this build has no HDF5. */
hepreco_status hr_need_hdf5(hr_error *error);

/* Makes a whole spool an HDF5 file, with the text of a run's record in it: in its own place or, if it `is_copied`, in
 * the empty file `copy`. The spool can still be cut back to a checkpoint. The message has the cause alone. */
hepreco_status hr_write_hdf5(const hr_output_file *spool, int copy, bool *is_copied, const char *record,
                             hr_error *error);

/* The text of the record in a file, which the caller frees. NULL if it has none, or is not HDF5. */
char *hr_read_hdf5_record(const char *path);

#endif
