#include "io/hdf5_column.h"

#include "io/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static void learn_type(hr_hdf5_array *array, hid_t type)
{
    H5T_class_t class = H5Tget_class(type);
    size_t bytes = H5Tget_size(type);
    array->has_labels = class == H5T_ENUM;
    array->is_number = class == H5T_FLOAT || ((class == H5T_INTEGER || class == H5T_ENUM) && bytes <= 8);
    if (class == H5T_FLOAT)
        array->type = bytes <= 4 ? HEPRECO_F32 : HEPRECO_F64;
    else if (array->is_number)
        array->type = (bytes <= 1   ? HEPRECO_I8
                       : bytes == 2 ? HEPRECO_I16
                       : bytes <= 4 ? HEPRECO_I32
                                    : HEPRECO_I64) +
                      (H5Tget_sign(type) == H5T_SGN_NONE);
}

/* Opens it with a cache that holds two chunks, since a compressed one that does not fit is unpacked for each read. */
static hid_t open_dataset(hid_t group, const char *name)
{
    hid_t dataset = H5Dopen2(group, name, H5P_DEFAULT);
    if (dataset < 0)
        return dataset;
    hid_t creation = H5Dget_create_plist(dataset), type = H5Dget_type(dataset), access = H5Pcreate(H5P_DATASET_ACCESS);
    hsize_t n_values;
    if (H5Pget_nfilters(creation) > 0 && H5Pget_chunk(creation, 1, &n_values) == 1) {
        size_t least = 1 << 20, bytes = 2 * n_values * H5Tget_size(type);
        H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, bytes > least ? bytes : least, 0);
        HR_HDF5_CLOSE(dataset);
        dataset = H5Dopen2(group, name, access);
    }
    HR_HDF5_CLOSE(access, type, creation);
    return dataset;
}

/* The descriptor of the dataset's file, or -1 unless its addresses are plain places in that. */
static int descriptor_of(hid_t dataset)
{
    hid_t file = H5Iget_file_id(dataset), access = H5Fget_access_plist(file), creation = H5Fget_create_plist(file);
    hsize_t user_bytes;
    void *handle = NULL;
    if (H5Pget_driver(access) == H5FD_SEC2 && H5Pget_userblock(creation, &user_bytes) >= 0 && !user_bytes)
        H5Fget_vfd_handle(file, access, &handle);
    HR_HDF5_CLOSE(creation, access, file);
    return handle ? *(const int *)handle : -1;
}

/* The library finds a chunk by going through those before it, which is too slow if they are many and small. */
static void learn_layout(hr_hdf5_array *array, hid_t type)
{
    enum { LARGE_CHUNK = 1 << 16 /* values */, FEW_CHUNKS = 1000 };
    hid_t creation = H5Dget_create_plist(array->dataset);
    haddr_t place = H5Dget_offset(array->dataset);
    hsize_t in_chunk = (hsize_t)array->n;
    bool is_plain = place != HADDR_UNDEF || (H5Pget_layout(creation) == H5D_CHUNKED && !H5Pget_nfilters(creation) &&
                                             H5Pget_chunk(creation, 1, &in_chunk) == 1 &&
                                             (in_chunk >= LARGE_CHUNK || (hsize_t)array->n <= FEW_CHUNKS * in_chunk));
    HR_HDF5_CLOSE(creation);
    if (!is_plain || H5Tequal(type, hr_hdf5_type(array->type)) <= 0 ||
        (array->file = descriptor_of(array->dataset)) < 0)
        return;
    array->in_chunk = (int64_t)in_chunk;
    array->chunks = calloc((size_t)(array->n / array->in_chunk) + 1, sizeof *array->chunks);
    if (array->chunks && place != HADDR_UNDEF)
        array->chunks[0] = (int64_t)place;
}

bool hr_hdf5_find_values(const hr_hdf5_array *array, int64_t first, int64_t n)
{
    if (!array->chunks || first < 0 || n <= 0 || first > array->n - n)
        return false;
    for (int64_t i = first / array->in_chunk; i <= (first + n - 1) / array->in_chunk; i++) {
        if (array->chunks[i])
            continue;
        hsize_t start = (hsize_t)i * (hsize_t)array->in_chunk, bytes;
        haddr_t place = HADDR_UNDEF;
        unsigned filters;
        if (H5Dget_chunk_info_by_coord(array->dataset, &start, &filters, &place, &bytes) < 0 || place == HADDR_UNDEF)
            return false;
        array->chunks[i] = (int64_t)place;
    }
    return true;
}

void hr_hdf5_open_array(hr_hdf5_array *array, hid_t group, const char *name, int member)
{
    *array = (hr_hdf5_array){0};
    hid_t dataset = open_dataset(group, name);
    if (dataset < 0)
        return;
    hid_t space = H5Dget_space(dataset), whole = H5Dget_type(dataset);
    hid_t part = member < 0 ? H5I_INVALID_HID : H5Tget_member_type(whole, (unsigned)member);
    array->dataset = dataset;
    array->member = member < 0 ? NULL : H5Tget_member_name(whole, (unsigned)member);
    array->n = H5Sget_simple_extent_ndims(space) == 1 ? H5Sget_simple_extent_npoints(space) : -1;
    if (array->n >= 0)
        learn_type(array, member < 0 ? whole : part);
    if (array->is_number && array->n > 0 && member < 0)
        learn_layout(array, whole);
    HR_HDF5_CLOSE(part, whole, space);
}

void hr_hdf5_close_array(hr_hdf5_array *array)
{
    HR_HDF5_CLOSE(array->dataset);
    H5free_memory(array->member);
    free(array->chunks);
    *array = (hr_hdf5_array){0};
}

int hr_hdf5_count_members(const hr_hdf5_array *array)
{
    hid_t type = H5Dget_type(array->dataset);
    int n = H5Tget_class(type) == H5T_COMPOUND ? H5Tget_nmembers(type) : 0;
    HR_HDF5_CLOSE(type);
    return n;
}

/* Returns NULL, or the cause of a failure. */
static const char *read_as(const hr_hdf5_array *array, hepreco_type type, const char *const *labels, int64_t first,
                           int64_t n, void *to)
{
    if (!labels && hr_hdf5_find_values(array, first, n)) {
        int64_t bytes = (int64_t)hr_type_bytes(type);
        int failure = hr_read_chunks(array->file, array->chunks, array->in_chunk * bytes, to, n * bytes, first * bytes);
        return failure == ENODATA ? "the file is cut off" : failure ? strerror(failure) : NULL;
    }
    hr_hdf5_begin();
    hid_t value = labels ? hr_hdf5_labels(type, labels) : H5Tcopy(hr_hdf5_type(type));
    hid_t record = array->member ? H5Tcreate(H5T_COMPOUND, hr_type_bytes(type)) : H5I_INVALID_HID;
    bool is_read = (!array->member || H5Tinsert(record, array->member, 0, value) >= 0) &&
                   hr_hdf5_transfer(array->dataset, array->member ? record : value, first, n, to, NULL);
    HR_HDF5_CLOSE(record, value);
    return is_read ? NULL : hr_hdf5_cause();
}

/* HDF5's own conversions clip and truncate in silence, so values are read as they are stored, and converted here. */
hepreco_status hr_hdf5_read_array(const hr_hdf5_array *array, const hr_column_spec *spec, const char *const *labels,
                                  int64_t first, int64_t n, void *to, hr_error *error)
{
    if (!array->is_number)
        return hr_fail(error, HEPRECO_ERR_INPUT, "'%s' is not an array of numbers with one dimension", spec->name);
    if (first < 0 || n < 0 || first > array->n - n)
        return hr_fail(error, HEPRECO_ERR_INPUT, "'%s' has only %" PRId64 " values", spec->name, array->n);
    labels = array->has_labels ? labels : NULL;
    hepreco_column stored = {.type = labels ? spec->type : array->type};
    stored.stride = hr_type_bytes(stored.type);
    void *own = stored.type == spec->type ? NULL : calloc((size_t)n + 1, stored.stride);
    if (stored.type != spec->type && !own)
        return hr_out_of_memory(error);
    stored.data = own;
    hepreco_status status = HEPRECO_OK;
    int64_t n_fitting = n;
    const char *cause = read_as(array, stored.type, labels, first, n, own ? own : to);
    if (cause)
        status = hr_fail(error, HEPRECO_ERR_INPUT, "'%s' cannot be read: %s", spec->name, cause);
    else if (own && (n_fitting = hr_convert(to, spec->type, &stored, 0, n)) < n)
        status = hr_fail(error, HEPRECO_ERR_REFUSED, "%s[%" PRId64 "] is %.10Lg, which is %sout of range", spec->name,
                         first + n_fitting, hr_column_value(&stored, n_fitting),
                         hr_is_real(spec->type) ? "" : "not a whole number, or is ");
    free(own);
    return status;
}

hepreco_status hr_hdf5_look_up(const hr_hdf5_array *array, hr_hdf5_window *window, const char *name, int64_t index,
                               int64_t *value, hr_error *error)
{
    if (index < window->first || index >= window->first + window->n) {
        int64_t left = array->n - index, n = left < 1 ? 1 : left < HR_HDF5_WINDOW ? left : HR_HDF5_WINDOW;
        window->n = 0;
        if (hr_hdf5_read_array(array, &(hr_column_spec){.name = name, .type = HEPRECO_I64}, NULL, index, n,
                               window->values, error)) /* it is no one event's fault */
            return error->status = error->status == HEPRECO_ERR_REFUSED ? HEPRECO_ERR_INPUT : error->status;
        window->first = index;
        window->n = n;
    }
    *value = window->values[index - window->first];
    return HEPRECO_OK;
}
