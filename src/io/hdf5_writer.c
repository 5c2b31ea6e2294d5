/* Makes a spool an HDF5 file. Its values stay where they are, and the library adds what describes them. Only a spool
 * whose chunks are largely empty, and which is therefore small, is copied. */
#include "io/hdf5_calls.h"
#include "io/spool.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    hr_spool spool;
    hr_hdf5_space space;
    bool copies;
    char *values; /* of one chunk */
} conversion;

static bool is_largely_empty(const hr_spool *spool)
{
    int64_t bytes = 0;
    for (const hr_spool_array *array = spool->arrays; array < spool->arrays + spool->n_arrays; array++)
        bytes += array->n_values * (int64_t)hr_type_bytes(array->type);
    return !spool->file->bytes || spool->file->bytes - bytes > bytes / 4;
}

static bool copy_values(conversion *job, int a, hid_t dataset, hid_t type)
{
    const hr_spool_array *array = &job->spool.arrays[a];
    int64_t most = HR_SPOOL_CHUNK / (int64_t)hr_type_bytes(array->type);
    for (int64_t first = 0; first < array->n_values; first += most) {
        int64_t n = array->n_values - first < most ? array->n_values - first : most;
        if ((job->space.failure = hr_read_spool(&job->spool, a, first, n, job->values)) ||
            !hr_hdf5_transfer(dataset, type, first, n, NULL, job->values))
            return false;
    }
    return true;
}

/* With all its room taken at once and never filled, the library writes none of a dataset's values. */
static bool create_dataset(conversion *job, hid_t file, const char *name, int a)
{
    const hr_spool_array *array = &job->spool.arrays[a];
    const char *const *labels = array->column && !array->has_offsets ? array->column->labels : NULL;
    hid_t type = labels ? hr_hdf5_labels(array->type, labels) : H5Tcopy(hr_hdf5_type(array->type));
    hid_t space = H5Screate_simple(1, &(hsize_t){(hsize_t)array->n_values}, NULL);
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE), dataset = H5I_INVALID_HID;
    bool stays = !job->copies && array->chunks.n;
    job->space.chunks = array->chunks.at;
    job->space.n_chunks = stays ? array->chunks.n : 0;
    hsize_t in_chunk = HR_SPOOL_CHUNK / hr_type_bytes(array->type);
    if ((job->space.n_chunks <= 1 || H5Pset_chunk(layout, 1, &in_chunk) >= 0) &&
        H5Pset_obj_track_times(layout, false) >= 0 && H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY) >= 0 &&
        H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER) >= 0)
        dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    bool is_whole = dataset > 0 && (stays ? !job->space.n_chunks : copy_values(job, a, dataset, type));
    HR_HDF5_CLOSE(dataset, layout, space, type);
    return is_whole;
}

/* Its objects keep the order of their making, and have no times. */
static hid_t group_properties(hid_t class)
{
    hid_t properties = H5Pcreate(class);
    H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    H5Pset_obj_track_times(properties, false);
    return properties;
}

/* A dataset for each name, from the array `a` on. */
static bool create_group(conversion *job, hid_t file, const char *name, const char *const *names, int a)
{
    hid_t properties = group_properties(H5P_GROUP_CREATE);
    hid_t group = H5Gcreate2(file, name, H5P_DEFAULT, properties, H5P_DEFAULT);
    while (*names && create_dataset(job, group, *names, a++))
        names++;
    HR_HDF5_CLOSE(group, properties);
    return !*names;
}

static bool add_attribute(hid_t file, const char *name, hid_t type, const void *value)
{
    hid_t space = H5Screate(H5S_SCALAR), attribute = H5Acreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool is_added = H5Awrite(attribute, type, value) >= 0;
    HR_HDF5_CLOSE(attribute, space);
    return is_added;
}

static bool fill_file(conversion *job, hid_t file, const char *record)
{
    static const char *const of_lists[] = {"offsets", "values", NULL};
    static const char *const of_events[] = {"number", "status", "offsets", NULL};
    const char *version = hepreco_version();
    hid_t text = H5Tcopy(H5T_C_S1);
    bool is_whole = H5Tset_size(text, H5T_VARIABLE) >= 0 && H5Tset_cset(text, H5T_CSET_UTF8) >= 0 &&
                    add_attribute(file, "hepreco", text, (const void *)&version) &&
                    add_attribute(file, "format", H5T_NATIVE_INT, &(int){HR_HDF5_FORMAT}) &&
                    add_attribute(file, "run", text, (const void *)&record) &&
                    (!job->spool.has_events || create_dataset(job, file, "event", HR_SPOOL_EVENT));
    HR_HDF5_CLOSE(text);
    for (int a = HR_SPOOL_COLUMNS; is_whole && a < job->spool.n_arrays; a++) {
        const hepreco_column *column = job->spool.arrays[a].column;
        is_whole = column->offsets ? create_group(job, file, column->name, of_lists, a++)
                                   : create_dataset(job, file, column->name, a);
    }
    return is_whole && (!job->spool.has_events || create_group(job, file, "events", of_events, HR_SPOOL_NUMBERS));
}

static bool write_file(conversion *job, const char *record)
{
    hid_t creation = group_properties(H5P_FILE_CREATE), driver;
    hid_t file = hr_hdf5_create_in(&job->space, creation, &driver);
    HR_HDF5_CLOSE(creation);
    bool is_whole = file >= 0 && fill_file(job, file, record);
    if (file >= 0 && H5Fclose(file) < 0)
        return false;
    H5FDunregister(driver);
    if (is_whole && ftruncate(job->space.file, job->space.end) != 0)
        job->space.failure = errno;
    return is_whole && !job->space.failure;
}

hepreco_status hr_write_hdf5(const hr_output_file *spool, int copy, bool *is_copied, const char *record,
                             hr_error *error)
{
    conversion job = {.values = malloc(HR_SPOOL_CHUNK)};
    int failure = hr_open_spool(&job.spool, spool);
    *is_copied = job.copies = is_largely_empty(&job.spool);
    job.space = (hr_hdf5_space){.file = job.copies ? copy : spool->data,
                                .end = job.copies ? HR_SPOOL_START : spool->bytes,
                                .failure = job.values ? failure : ENOMEM};
    hr_hdf5_begin();
    bool is_whole = !job.space.failure && write_file(&job, record);
    hr_close_spool(&job.spool);
    free(job.values);
    return is_whole ? HEPRECO_OK
                    : hr_fail(error, HEPRECO_ERR_SYSTEM, "%s",
                              job.space.failure ? strerror(job.space.failure) : hr_hdf5_cause());
}
