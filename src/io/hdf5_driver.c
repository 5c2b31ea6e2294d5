#include "io/hdf5_calls.h"

#include <errno.h>

typedef struct {
    H5FD_t base;
    hr_hdf5_space *space;
    haddr_t end; /* as the library knows it: 0 makes the file a new one */
} driven_file;

static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t most)
{
    (void)name, (void)flags, (void)most;
    driven_file *file = calloc(1, sizeof *file);
    if (file)
        file->space = *(hr_hdf5_space *const *)H5Pget_driver_info(access);
    return (H5FD_t *)file;
}

static herr_t close_file(H5FD_t *file)
{
    free(file);
    return 0;
}

static haddr_t allocate(H5FD_t *base, H5FD_mem_t type, hid_t transfer, hsize_t bytes)
{
    (void)transfer;
    driven_file *file = (driven_file *)base;
    hr_hdf5_space *space = file->space;
    if (type == H5FD_MEM_DRAW && space->n_chunks) {
        space->n_chunks--;
        return (haddr_t)*space->chunks++;
    }
    haddr_t place = file->end ? (haddr_t)space->end : 0; /* the superblock comes first */
    space->end += file->end ? (int64_t)bytes : 0;
    file->end = (haddr_t)space->end;
    return place;
}

static haddr_t get_end(const H5FD_t *file, H5FD_mem_t type) { return (void)type, ((const driven_file *)file)->end; }

static herr_t set_end(H5FD_t *base, H5FD_mem_t type, haddr_t end)
{
    (void)type;
    driven_file *file = (driven_file *)base;
    file->end = end;
    file->space->end = end ? (int64_t)end : file->space->end;
    return 0;
}

static herr_t keep(hr_hdf5_space *space, int failure)
{
    space->failure = space->failure ? space->failure : failure;
    return failure ? -1 : 0;
}

/* What was never written is zeros. */
static herr_t read_bytes(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t place, size_t n, void *bytes)
{
    (void)type, (void)transfer;
    hr_hdf5_space *space = ((driven_file *)file)->space;
    int failure = hr_read_at(space->file, memset(bytes, 0, n), n, (int64_t)place);
    return keep(space, failure == ENODATA ? 0 : failure);
}

static herr_t write_bytes(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t place, size_t n, const void *bytes)
{
    (void)type, (void)transfer;
    hr_hdf5_space *space = ((driven_file *)file)->space;
    return keep(space, hr_write_at(space->file, bytes, n, (int64_t)place));
}

static const H5FD_class_t driver = {
#ifdef H5FD_CLASS_VERSION /* since HDF5 1.14 */
    .version = H5FD_CLASS_VERSION,
    .value = H5_VFD_RESERVED,
#endif
    .name = "hepreco",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .fapl_size = sizeof(hr_hdf5_space *),
    .open = open_file,
    .close = close_file,
    .alloc = allocate,
    .get_eoa = get_end,
    .set_eoa = set_end,
    .get_eof = get_end,
    .read = read_bytes,
    .write = write_bytes,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

hid_t hr_hdf5_create_in(hr_hdf5_space *space, hid_t creation, hid_t *registered)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), file = H5I_INVALID_HID;
    *registered = H5FDregister(&driver);
    if (H5Pset_driver(access, *registered, (const void *)&space) >= 0)
        file = H5Fcreate("table", H5F_ACC_TRUNC, creation, access);
    HR_HDF5_CLOSE(access);
    return file;
}
