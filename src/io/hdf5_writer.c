/* From a spool to an HDF5 file. All sizes are known by then, so each dataset is one piece, and the file's bytes do not
 * depend on how the rows came. */
#include "core/schema.h"
#include "io/hdf5_calls.h"
#include "io/spool.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBERS, STATUSES, ROW_ENDS, FIRST_COLUMN, MOST_ARRAYS = FIRST_COLUMN + 2 * HR_MAX_COLUMNS };
enum { MOST_LABELS = 256, PIECE = 1 << 14 /* values */ };

typedef struct {
    char path[100];
    hepreco_type type;
    const json_t *labels;
    bool has_ends;  /* so its dataset starts with a 0 */
    int64_t n, end; /* the values so far, and the last of the ends */
    hid_t dataset, stored_type;
} array;

typedef struct {
    FILE *spool;
    array arrays[MOST_ARRAYS], events; /* the second is the column "event" */
    int n_arrays;
    bool has_events, is_writing; /* the first pass only counts */
    int64_t piece[PIECE], *numbers;
} conversion;

static void add_array(conversion *job, const char *name, const char *part, hepreco_type type, const json_t *labels)
{
    array *added = &job->arrays[job->n_arrays++];
    *added = (array){.type = type, .labels = labels, .has_ends = strstr(part, "offsets") != NULL};
    snprintf(added->path, sizeof added->path, "%s%s", name, part);
}

static bool list_arrays(conversion *job, json_t *header)
{
    job->has_events = json_integer_value(json_array_get(header, 0)) >= 0;
    job->events = (array){.path = "event", .type = HEPRECO_I64};
    add_array(job, "events", "/number", HEPRECO_I64, NULL);
    add_array(job, "events", "/status", HEPRECO_I64, NULL);
    add_array(job, "events", "/offsets", HEPRECO_I64, NULL);
    for (size_t c = 1; c < json_array_size(header); c++) {
        const char *name;
        int type, is_list;
        json_t *labels;
        if (c > HR_MAX_COLUMNS || json_unpack(json_array_get(header, c), "[sibo]", &name, &type, &is_list, &labels) ||
            (unsigned)type > HEPRECO_F64 || json_array_size(labels) > MOST_LABELS)
            return false;
        if (is_list)
            add_array(job, name, "/offsets", HEPRECO_I64, NULL);
        add_array(job, name, is_list ? "/values" : "", (hepreco_type)type, labels);
    }
    return header;
}

/* Repeats an event's number for each of its rows. */
static bool write_event_column(conversion *job, int64_t number, int64_t end)
{
    int64_t numbers[1024];
    for (int i = 0; i < HR_COUNT(numbers) && i < end - job->events.n; i++)
        numbers[i] = number;
    for (int64_t n; (n = end - job->events.n) > 0; job->events.n += n) {
        n = n < HR_COUNT(numbers) ? n : HR_COUNT(numbers);
        if (!hr_hdf5_write(job->events.dataset, H5T_NATIVE_INT64, job->events.n, n, numbers))
            return false;
    }
    return true;
}

/* The array's next n values are in `job->piece`. They start at `first` in their block, which starts at `base`. */
static bool write_piece(conversion *job, array *to, int64_t first, int64_t n, int64_t base)
{
    if (to == &job->arrays[NUMBERS])
        memcpy(job->numbers + first, job->piece, sizeof(int64_t) * (size_t)n);
    for (int64_t i = 0; to->has_ends && i < n; i++) {
        to->end = job->piece[i] += base;
        if (to == &job->arrays[ROW_ENDS] && !write_event_column(job, job->numbers[first + i], to->end))
            return false;
    }
    return hr_hdf5_write(to->dataset, to->stored_type, to->has_ends + to->n + first, n, job->piece);
}

static bool take_array(conversion *job, array *to, int64_t n)
{
    size_t bytes = hr_type_bytes(to->type);
    if (!to->dataset && fseeko(job->spool, (off_t)bytes * n, SEEK_CUR) != 0)
        return false;
    for (int64_t first = 0, base = to->end; to->dataset && first < n; first += PIECE) {
        int64_t part = n - first < PIECE ? n - first : PIECE;
        if (fread(job->piece, bytes, (size_t)part, job->spool) != (size_t)part ||
            !write_piece(job, to, first, part, base))
            return false;
    }
    to->n += n;
    return true;
}

static bool take_block(conversion *job, hr_spool_block block)
{
    free(job->numbers);
    if (!(job->numbers = calloc((size_t)block.n_events + 1, sizeof *job->numbers)))
        return false;
    for (int a = 0; a < (block.n_rows ? job->n_arrays : FIRST_COLUMN); a++) {
        int64_t n;
        if (fread(&n, sizeof n, 1, job->spool) != 1 || n < 0 || (a < FIRST_COLUMN && n != block.n_events) ||
            !take_array(job, &job->arrays[a], n))
            return false;
    }
    job->events.n += job->is_writing ? 0 : block.n_rows;
    return true;
}

static bool take_spool(conversion *job)
{
    if (fseeko(job->spool, 0, SEEK_SET) != 0)
        return false;
    for (hr_spool_block block; fread(&block, sizeof block, 1, job->spool) == 1;)
        if (!take_block(job, block))
            return false;
    return !ferror(job->spool);
}

static bool create_dataset(hid_t file, array *made)
{
    const char *labels[MOST_LABELS + 1] = {0};
    for (size_t i = 0; i < json_array_size(made->labels); i++)
        labels[i] = json_string_value(json_array_get(made->labels, i));
    made->stored_type = labels[0] ? hr_hdf5_labels(made->type, labels) : H5Tcopy(hr_hdf5_type(made->type));
    hid_t space = H5Screate_simple(1, &(hsize_t){(hsize_t)(made->n + made->has_ends)}, NULL);
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    if (H5Pset_obj_track_times(layout, false) >= 0 && H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY) >= 0 &&
        H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER) >= 0)
        made->dataset = H5Dcreate2(file, made->path, made->stored_type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    hr_hdf5_close(layout);
    hr_hdf5_close(space);
    made->n = 0;
    return made->dataset > 0 && (!made->has_ends || hr_hdf5_write(made->dataset, H5T_NATIVE_INT64, 0, 1, &made->end));
}

/* Its objects keep the order of their making, and have no times. */
static hid_t group_properties(hid_t class)
{
    hid_t properties = H5Pcreate(class);
    H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    H5Pset_obj_track_times(properties, false);
    return properties;
}

static bool create_with_group(hid_t file, array *made)
{
    char name[sizeof made->path];
    int length = snprintf(name, sizeof name, "%.*s", (int)strcspn(made->path, "/"), made->path);
    if (made->path[length] && H5Lexists(file, name, H5P_DEFAULT) <= 0) {
        hid_t properties = group_properties(H5P_GROUP_CREATE);
        hr_hdf5_close(H5Gcreate2(file, name, H5P_DEFAULT, properties, H5P_DEFAULT));
        hr_hdf5_close(properties);
    }
    return create_dataset(file, made);
}

static bool add_attribute(hid_t file, const char *name, hid_t type, const void *value)
{
    hid_t space = H5Screate(H5S_SCALAR), attribute = H5Acreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool is_added = H5Awrite(attribute, type, value) >= 0;
    hr_hdf5_close(attribute);
    hr_hdf5_close(space);
    return is_added;
}

static bool fill_file(conversion *job, hid_t file, const char *record)
{
    const char *version = hepreco_version();
    hid_t text = H5Tcopy(H5T_C_S1);
    bool is_whole = H5Tset_size(text, H5T_VARIABLE) >= 0 && H5Tset_cset(text, H5T_CSET_UTF8) >= 0 &&
                    add_attribute(file, "hepreco", text, (const void *)&version) &&
                    add_attribute(file, "format", H5T_NATIVE_INT, &(int){HR_HDF5_FORMAT}) &&
                    add_attribute(file, "run", text, (const void *)&record) &&
                    (!job->has_events || create_dataset(file, &job->events));
    hr_hdf5_close(text);
    for (int a = FIRST_COLUMN; is_whole && a < job->n_arrays; a++)
        is_whole = create_with_group(file, &job->arrays[a]);
    for (int a = 0; is_whole && job->has_events && a < FIRST_COLUMN; a++)
        is_whole = create_with_group(file, &job->arrays[a]);
    job->is_writing = true;
    return is_whole && take_spool(job);
}

static void close_array(const array *done)
{
    hr_hdf5_close(done->dataset);
    hr_hdf5_close(done->stored_type);
}

static bool write_file(conversion *job, const char *path, const char *record)
{
    hid_t creation = group_properties(H5P_FILE_CREATE), access = hr_hdf5_access();
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    hr_hdf5_close(creation);
    hr_hdf5_close(access);
    bool is_whole = file >= 0 && fill_file(job, file, record);
    for (int a = 0; a < job->n_arrays; a++)
        close_array(&job->arrays[a]);
    close_array(&job->events);
    return file >= 0 && H5Fclose(file) >= 0 && is_whole;
}

hepreco_status hr_write_hdf5(const char *path, const char *spool, const char *header, const char *record,
                             hr_error *error)
{
    conversion *job = calloc(1, sizeof *job);
    if (!job)
        return hr_out_of_memory(error);
    json_t *columns = json_loads(header, 0, NULL);
    hepreco_status status = HEPRECO_OK;
    hr_hdf5_begin();
    errno = 0;
    if (!(job->spool = fopen(spool, "rbe")) || !list_arrays(job, columns) || !take_spool(job))
        status = hr_fail(error, HEPRECO_ERR_SYSTEM, "cannot read %s: %s", spool, errno ? strerror(errno) : "damaged");
    else if (!write_file(job, path, record))
        status = hr_fail(error, HEPRECO_ERR_SYSTEM, "cannot write %s: %s", path, hr_hdf5_cause());
    if (job->spool)
        fclose(job->spool);
    json_decref(columns);
    free(job->numbers);
    free(job);
    return status;
}
