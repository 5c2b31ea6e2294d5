/* A build without HDF5: no file is taken for one. */
#include "io/hdf5_files.h"
#include "io/reader_format.h"

hepreco_status hr_need_hdf5(hr_error *error)
{
    return hr_fail(error, HEPRECO_ERR_USAGE, "this build has no HDF5: configure with --with-hdf5");
}

hepreco_status hr_open_hdf5(hr_reader **reader, const char *path, hr_error *error)
{
    (void)reader, (void)path, (void)error;
    return HEPRECO_OK;
}

hepreco_status hr_write_hdf5(const hr_output_file *spool, int copy, bool *is_copied, const char *record,
                             hr_error *error)
{
    (void)spool, (void)copy, (void)is_copied, (void)record;
    return hr_need_hdf5(error);
}

char *hr_read_hdf5_record(const char *path)
{
    (void)path;
    return NULL;
}
