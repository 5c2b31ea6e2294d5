/* The HDF5 side of io/reader.h, whose functions of the same names say what these do. */
#ifndef HR_HDF5_READER_H
#define HR_HDF5_READER_H

#include "io/reader.h"

typedef struct hr_hdf5_reader {
    void (*close)(struct hr_hdf5_reader *reader);
    bool (*has)(const struct hr_hdf5_reader *reader, const char *column);
    hepreco_status (*select)(struct hr_hdf5_reader *reader, const hr_request *request, hr_error *error);
    hepreco_status (*read)(struct hr_hdf5_reader *reader, hr_frame *frame, int64_t enough_rows, hr_error *error);
    hepreco_status (*read_event)(struct hr_hdf5_reader *reader, hr_frame *frame, int64_t number, hr_error *error);
    hepreco_status (*skip_event)(struct hr_hdf5_reader *reader, hr_error *error);
    char *path;
    bool has_event; /* the next one */
    int64_t number;
} hr_hdf5_reader;

/* Leaves `*reader` NULL on failure, and if the file is not HDF5. Only the program has this function, so that
 * libhepreco needs no HDF5: elsewhere its address is NULL. */
__attribute__((weak)) hepreco_status hr_open_hdf5(hr_hdf5_reader **reader, const char *path, hr_error *error);

#endif
