#include "io/hdf5_calls.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local char cause[200];

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *context)
{
    (void)depth, (void)context;
    static const char system_mark[] = "error message = '"; /* strerror's text, among a dozen other values */
    const char *text = entry->desc ? entry->desc : "", *of_system = strstr(text, system_mark);
    text = of_system ? of_system + strlen(system_mark) : text;
    if (!cause[0])
        snprintf(cause, sizeof cause, "%.*s", (int)strcspn(text, of_system ? "'" : "\n"), text);
    return 0;
}

/* Each call clears the errors of the one before, so they are taken at once. */
static herr_t keep_cause(hid_t errors, void *context)
{
    return H5Ewalk2(errors, H5E_WALK_UPWARD, keep_innermost, context);
}

void hr_hdf5_begin(void)
{
    H5dont_atexit(); /* its handler crashes on a file that a full disk kept it from closing */
    H5Eset_auto2(H5E_DEFAULT, keep_cause, NULL);
    cause[0] = '\0';
}

const char *hr_hdf5_cause(void) { return cause[0] ? cause : "HDF5 gives no cause"; }

void hr_hdf5_close(const hid_t *objects, int n)
{
    for (int i = 0; i < n; i++)
        if (objects[i] > 0)
            H5Idec_ref(objects[i]);
}

hid_t hr_hdf5_type(hepreco_type type)
{
    const hid_t types[] = {H5T_NATIVE_INT8,  H5T_NATIVE_UINT8,  H5T_NATIVE_INT16, H5T_NATIVE_UINT16,
                           H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64, H5T_NATIVE_UINT64,
                           H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
    return types[type];
}

hid_t hr_hdf5_labels(hepreco_type type, const char *const *labels)
{
    hid_t made = H5Tenum_create(hr_hdf5_type(type));
    for (int i = 0; made >= 0 && labels[i]; i++) {
        max_align_t value;
        if (!hr_store_value(&value, type, 0, i) || H5Tenum_insert(made, labels[i], &value) < 0) {
            HR_HDF5_CLOSE(made);
            made = H5I_INVALID_HID;
        }
    }
    return made;
}

hid_t hr_hdf5_access(void)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* Many Lustre and NFS mounts have no locks. We need none: a file gets its name only once it is whole. */
    H5Pset_file_locking(access, false, true);
    H5Pset_sieve_buf_size(access, 0); /* a rank reads its own rows, and none after them */
    return access;
}

/* The signature is at the start, or after a user block of 512 bytes or a power of two times that. */
bool hr_is_hdf5(const char *path)
{
    int file =
        hr_is_plain_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1; /* a look at a pipe would take its bytes */
    if (file < 0)
        return false;
    char found[8];
    bool is_hdf5 = false;
    for (off_t place = 0; !is_hdf5 && pread(file, found, sizeof found, place) == sizeof found;
         place = place ? 2 * place : 512)
        is_hdf5 = memcmp(found, "\x89HDF\r\n\x1A\n", sizeof found) == 0;
    close(file);
    return is_hdf5;
}

bool hr_hdf5_transfer(hid_t dataset, hid_t type, int64_t first, int64_t n, void *to, const void *from)
{
    if (n == 0)
        return true;
    hsize_t start = (hsize_t)first, count = (hsize_t)n;
    hid_t in_file = H5Dget_space(dataset), in_memory = H5Screate_simple(1, &count, NULL);
    bool is_done = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &start, NULL, &count, NULL) >= 0 &&
                   (to ? H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, to)
                       : H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, from)) >= 0;
    HR_HDF5_CLOSE(in_file, in_memory);
    return is_done;
}

char *hr_read_hdf5_record(const char *path)
{
    hr_hdf5_begin();
    if (!hr_is_hdf5(path))
        return NULL;
    hid_t access = hr_hdf5_access(), file = H5Fopen(path, H5F_ACC_RDONLY, access);
    hid_t attribute = H5Aopen(file, "run", H5P_DEFAULT), type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    char *text = NULL, *copy = NULL;
    if (H5Tis_variable_str(type) > 0 && H5Sget_simple_extent_npoints(space) == 1 &&
        H5Aread(attribute, type, (void *)&text) >= 0 && text)
        copy = strdup(text);
    H5free_memory(text);
    HR_HDF5_CLOSE(space, type, attribute, file, access);
    return copy;
}

hepreco_status hr_need_hdf5(hr_error *error)
{
    (void)error;
    return HEPRECO_OK;
}
