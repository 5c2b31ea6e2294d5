#include "io/hdf5_column.h"

#include "core/table.h"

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
        hr_hdf5_close(dataset);
        dataset = H5Dopen2(group, name, access);
    }
    hr_hdf5_close(access);
    hr_hdf5_close(type);
    hr_hdf5_close(creation);
    return dataset;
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
    hr_hdf5_close(part);
    hr_hdf5_close(whole);
    hr_hdf5_close(space);
}

void hr_hdf5_close_array(hr_hdf5_array *array)
{
    hr_hdf5_close(array->dataset);
    H5free_memory(array->member);
    *array = (hr_hdf5_array){0};
}

int hr_hdf5_count_members(const hr_hdf5_array *array)
{
    hid_t type = H5Dget_type(array->dataset);
    int n = H5Tget_class(type) == H5T_COMPOUND ? H5Tget_nmembers(type) : 0;
    hr_hdf5_close(type);
    return n;
}

static bool read_as(const hr_hdf5_array *array, hepreco_type type, const char *const *labels, int64_t first, int64_t n,
                    void *to)
{
    hid_t value = labels ? hr_hdf5_labels(type, labels) : H5Tcopy(hr_hdf5_type(type));
    hid_t record = array->member ? H5Tcreate(H5T_COMPOUND, hr_type_bytes(type)) : H5I_INVALID_HID;
    bool is_read = (!array->member || H5Tinsert(record, array->member, 0, value) >= 0) &&
                   hr_hdf5_read(array->dataset, array->member ? record : value, first, n, to);
    hr_hdf5_close(record);
    hr_hdf5_close(value);
    return is_read;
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
    hr_hdf5_begin();
    hepreco_status status = HEPRECO_OK;
    int64_t n_fitting = n;
    if (!read_as(array, stored.type, labels, first, n, own ? own : to))
        status = hr_fail(error, HEPRECO_ERR_INPUT, "'%s' cannot be read: %s", spec->name, hr_hdf5_cause());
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
