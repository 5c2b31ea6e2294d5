/* HDF5 behind io/reader.h. It reads an event's rows only when they are asked for. */
#include "io/hdf5_column.h"
#include "io/reader_format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    hr_hdf5_array values, offsets; /* only a column of lists has offsets */
} column;

enum { NUMBERS, OFFSETS, STATUSES, INDEX_ARRAYS };
static const char *const index_names[] = {"events/number", "events/offsets", "events/status"};

typedef struct {
    hr_reader reader;
    hid_t file, group;
    column columns[HR_MAX_CELLS]; /* in the order of the fields' names */
    int n_columns;
    hr_hdf5_array index[INDEX_ARRAYS];
    hr_hdf5_window windows[INDEX_ARRAYS], events;
    bool uses_index;
    int64_t n_rows, place, first_row, end_row, is_refused; /* the last four are of the next event */
    hr_error *error;                                       /* while the columns are listed */
    char path[];
} hdf5_reader;

static hepreco_status look_up_event(hdf5_reader *file, int64_t row, int64_t *number, hr_error *error)
{
    const hr_field *event = &file->reader.fields.event;
    return hr_hdf5_look_up(&file->columns[event->cell].values, &file->events, event->spec.name, row, number, error);
}

static hepreco_status look_up_index(hdf5_reader *file, int which, int64_t place, int64_t *value, hr_error *error)
{
    return hr_hdf5_look_up(&file->index[which], &file->windows[which], index_names[which], place, value, error);
}

static hepreco_status stale_index(hr_error *error)
{
    return hr_fail(error, HEPRECO_ERR_INPUT, "the group 'events' does not agree with the rows: mend it, or delete it");
}

static hepreco_status find_indexed_event(hdf5_reader *file, hr_error *error)
{
    int64_t place = file->place++;
    file->reader.has_event = place < file->index[NUMBERS].n;
    if (!file->reader.has_event)
        return file->first_row == file->n_rows ? HEPRECO_OK : stale_index(error);
    HR_TRY(look_up_index(file, NUMBERS, place, &file->reader.number, error));
    HR_TRY(look_up_index(file, OFFSETS, place + 1, &file->end_row, error));
    if (file->index[STATUSES].dataset)
        HR_TRY(look_up_index(file, STATUSES, place, &file->is_refused, error));
    bool is_possible = file->end_row >= file->first_row && file->end_row <= file->n_rows;
    return is_possible && !(file->is_refused && file->end_row > file->first_row) ? HEPRECO_OK : stale_index(error);
}

static hepreco_status find_event(hdf5_reader *file, hr_error *error)
{
    hr_reader *reader = &file->reader;
    file->first_row = file->end_row;
    if (file->uses_index)
        return find_indexed_event(file, error);
    reader->has_event = file->first_row < file->n_rows;
    if (reader->fields.event.cell < 0)
        file->end_row = file->n_rows;
    for (int64_t number; file->end_row < file->n_rows; file->end_row++) {
        HR_TRY(look_up_event(file, file->end_row, &number, error));
        if (file->end_row > file->first_row && number != reader->number)
            break;
        reader->number = number;
    }
    return HEPRECO_OK;
}

static hepreco_status check_field(hdf5_reader *file, hr_field *field, const char **first_name, hr_error *error)
{
    const column *found = &file->columns[field->cell];
    const char *name = field->spec.name;
    bool is_list = found->offsets.dataset;
    int64_t n_rows = is_list ? found->offsets.n - 1 : found->values.n;
    if (field->is_inferred)
        field->spec = (hr_column_spec){name, found->values.type, is_list, HR_OPTIONAL};
    if (!found->values.is_number || n_rows < 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "'%s' is not an array of numbers with one dimension", name);
    if (is_list != field->spec.is_list)
        return hr_fail(error, HEPRECO_ERR_INPUT, "'%s' must be %s", name,
                       is_list ? "a dataset" : "a group with the datasets 'values' and 'offsets'");
    if (*first_name && n_rows != file->n_rows)
        return hr_fail(error, HEPRECO_ERR_INPUT, "'%s' has %" PRId64 " rows, but '%s' has %" PRId64, name, n_rows,
                       *first_name, file->n_rows);
    *first_name = *first_name ? *first_name : name;
    file->n_rows = n_rows;
    return HEPRECO_OK;
}

static hepreco_status start(hr_reader *reader, hr_error *error)
{
    hdf5_reader *file = (hdf5_reader *)reader;
    hr_fields *fields = &reader->fields;
    const char *first_name = NULL;
    for (int f = fields->event.cell < 0 ? 0 : -1; f < fields->n; f++)
        if (check_field(file, f < 0 ? &fields->event : &fields->at[f], &first_name, error))
            return hr_reader_locate(reader, error);
    file->uses_index =
        strcmp(fields->event.spec.name, "event") == 0 && file->index[NUMBERS].dataset && file->index[OFFSETS].dataset;
    reader->is_one_event &= !file->uses_index;
    return find_event(file, error) ? hr_reader_locate(reader, error) : HEPRECO_OK;
}

static hepreco_status fill_values(const hr_fill *fill, const hr_frame *frame, hr_error *error)
{
    const hdf5_reader *file = fill->source;
    const hr_field *field = &file->reader.fields.at[fill->column];
    const hepreco_column *filled = &frame->table.columns[field->column];
    void *to = (char *)filled->data + filled->stride * (size_t)fill->to;
    HR_TRY(hr_hdf5_read_array(&file->columns[field->cell].values, &field->spec, field->labels, fill->from, fill->n, to,
                              error));
    int64_t n = field->needs_value ? hr_count_finite(to, filled->type, fill->n) : fill->n;
    return n == fill->n ? HEPRECO_OK
                        : hr_fail(error, HEPRECO_ERR_REFUSED, "%s[%" PRId64 "] is not a finite number",
                                  field->spec.name, fill->from + n);
}

/* What needs the library is done at once, since only one thread may call that. */
static hepreco_status fill_from(const hdf5_reader *file, int cell, hr_frame *frame, hr_fill fill, hr_error *error)
{
    fill.source = file;
    fill.path = file->path;
    fill.number = file->reader.number;
    return file->reader.fields.refuses_events && hr_hdf5_find_values(&file->columns[cell].values, fill.from, fill.n)
               ? hr_frame_fill(frame, fill, error)
               : fill.run(&fill, frame, error);
}

static hepreco_status read_values(const hdf5_reader *file, const hr_field *field, int64_t first, int64_t n,
                                  hr_frame *frame, int64_t to, hr_error *error)
{
    int place = (int)(field - file->reader.fields.at);
    return fill_from(file, field->cell, frame,
                     (hr_fill){.run = fill_values, .column = place, .to = to, .from = first, .n = n}, error);
}

/* Fills the frame's last n rows. Adds what the values take to `*bytes`, and leaves them out if that is too much. */
static hepreco_status read_lists(const hdf5_reader *file, const hr_field *field, hr_frame *frame, int64_t n,
                                 size_t *bytes, hr_error *error)
{
    const hepreco_column *list = &frame->table.columns[field->column];
    int64_t *offsets = (int64_t *)list->offsets + frame->table.n_rows - n, base = offsets[0];
    hepreco_status status = hr_hdf5_read_array(&file->columns[field->cell].offsets,
                                               &(hr_column_spec){.name = "offsets", .type = HEPRECO_I64}, NULL,
                                               file->first_row, n + 1, offsets, error);
    int64_t first = offsets[0], end = offsets[n];
    bool rises = first >= 0 && end <= file->columns[field->cell].values.n;
    for (int64_t i = 0; i < n; i++)
        rises &= offsets[i] <= offsets[i + 1];
    for (int64_t i = 0; i <= n; i++)
        offsets[i] = base + (rises && i < n ? offsets[i] - first : 0);
    HR_TRY(status);
    if (!rises)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the offsets of '%s' must rise, within its values", field->spec.name);
    size_t most = file->reader.fields.most_bytes;
    *bytes += (size_t)(end - first) > most ? most + 1 : list->stride * (size_t)(end - first);
    if (!hr_fields_fit(&file->reader.fields, n, *bytes))
        return HEPRECO_OK;
    HR_TRY(hr_frame_extend_list(frame, field->column, NULL, end - first, error));
    return read_values(file, field, first, end - first, frame, base, error);
}

/* Fails if the event's rows have different values in that column. */
static hepreco_status check_constant(const hdf5_reader *file, int cell, hr_error *error)
{
    const hr_hdf5_array *array = &file->columns[cell].values;
    int64_t n = file->end_row - file->first_row;
    if (!array->is_number || array->n != file->n_rows)
        return HEPRECO_OK;
    size_t bytes = hr_type_bytes(array->type);
    char *values = malloc(bytes * (size_t)n);
    if (!values)
        return hr_out_of_memory(error);
    hr_column_spec spec = {.name = file->reader.fields.names.at[cell], .type = array->type};
    hepreco_status status = hr_hdf5_read_array(array, &spec, NULL, file->first_row, n, values, error);
    if (!status && memcmp(values, values + bytes, bytes * (size_t)(n - 1)) != 0)
        status = hr_fields_not_constant(&file->reader.fields, cell, error);
    free(values);
    return status;
}

/* It stores nothing. The rows must have the number that the index gives. */
static hepreco_status check_numbers(const hr_fill *fill, const hr_frame *frame, hr_error *error)
{
    const hdf5_reader *file = fill->source;
    const hr_field *event = &file->reader.fields.event;
    int64_t numbers[HR_HDF5_WINDOW];
    for (int64_t done = 0; done < fill->n; done += HR_HDF5_WINDOW) {
        int64_t n = fill->n - done < HR_HDF5_WINDOW ? fill->n - done : HR_HDF5_WINDOW;
        if (hr_hdf5_read_array(&file->columns[event->cell].values, &event->spec, NULL, fill->from + done, n, numbers,
                               error))
            return error->status = error->status == HEPRECO_ERR_REFUSED ? HEPRECO_ERR_INPUT : error->status;
        if (numbers[0] != fill->number || memcmp(numbers, numbers + 1, sizeof *numbers * (size_t)(n - 1)) != 0)
            return stale_index(error);
    }
    return (void)frame, HEPRECO_OK;
}

static hepreco_status check_rows_are_one_event(hdf5_reader *file, hr_frame *frame, hr_error *error)
{
    const hr_fields *fields = &file->reader.fields;
    hr_fill check = {.run = check_numbers, .from = file->first_row, .n = file->end_row - file->first_row};
    if (file->uses_index && fields->event.cell >= 0)
        HR_TRY(fill_from(file, fields->event.cell, frame, check, error));
    for (int cell = 0; cell < file->n_columns; cell++)
        if (fields->is_constant[cell])
            HR_TRY(check_constant(file, cell, error));
    return HEPRECO_OK;
}

static hepreco_status read_rows(hdf5_reader *file, hr_frame *frame, hr_error *error)
{
    const hr_fields *fields = &file->reader.fields;
    int64_t n = file->end_row - file->first_row, before = frame->table.n_rows;
    int64_t n_held = n + (fields->refuses_events ? 0 : before);
    size_t bytes = 0; /* of the lists */
    if (!hr_fields_fit(fields, n_held, 0))
        return hr_fields_overflow(fields, frame, n_held, error);
    if (file->is_refused)
        hr_frame_refuse_event(frame, NULL);
    if (n == 0)
        return HEPRECO_OK;
    HR_TRY(check_rows_are_one_event(file, frame, error));
    HR_TRY((frame->table.n_columns > fields->n || frame->lines ? hr_frame_add_rows : hr_frame_grow)(frame, n, error));
    for (const hr_field *field = fields->at; field < fields->at + fields->n; field++) {
        HR_TRY(field->spec.is_list ? read_lists(file, field, frame, n, &bytes, error)
                                   : read_values(file, field, file->first_row, n, frame, before, error));
        if (!hr_fields_fit(fields, n_held, bytes))
            return hr_fields_overflow(fields, frame, n_held, error);
    }
    return HEPRECO_OK;
}

static hepreco_status take_event(hr_reader *reader, hr_frame *frame, hr_error *error)
{
    hdf5_reader *file = (hdf5_reader *)reader;
    if (frame && read_rows(file, frame, error))
        HR_TRY(hr_reader_fault(reader, frame, error));
    return find_event(file, error) ? hr_reader_locate(reader, error) : HEPRECO_OK;
}

static void close_column(column *unused)
{
    hr_hdf5_close_array(&unused->values);
    hr_hdf5_close_array(&unused->offsets);
}

static void close_file(hr_reader *reader)
{
    hdf5_reader *file = (hdf5_reader *)reader;
    for (int c = 0; c < file->n_columns; c++)
        close_column(&file->columns[c]);
    for (int i = 0; i < INDEX_ARRAYS; i++)
        hr_hdf5_close_array(&file->index[i]);
    HR_HDF5_CLOSE(file->group, file->file);
}

/* Takes the column. */
static hepreco_status add_column(hdf5_reader *file, column found, const char *name)
{
    if (file->n_columns == HR_MAX_CELLS) {
        close_column(&found);
        return hr_fail(file->error, HEPRECO_ERR_INPUT, "there are more than %d columns", HR_MAX_CELLS);
    }
    file->columns[file->n_columns++] = found;
    return hr_fields_add_name(&file->reader.fields, name, file->error);
}

/* Returns a status, and so stops at a failure. */
static herr_t add_object(hid_t parent, const char *name, const H5L_info_t *link, void *context)
{
    (void)link;
    column found = {0};
    hid_t group = H5Gopen2(parent, name, H5P_DEFAULT);
    hr_hdf5_open_array(&found.values, group < 0 ? parent : group, group < 0 ? name : "values", -1);
    if (group >= 0)
        hr_hdf5_open_array(&found.offsets, group, "offsets", -1);
    HR_HDF5_CLOSE(group);
    int n_members = found.values.dataset && group < 0 ? hr_hdf5_count_members(&found.values) : 0;
    if (found.values.dataset && n_members <= 0 && (group < 0 || found.offsets.dataset))
        return (herr_t)add_column(context, found, name);
    close_column(&found);
    hepreco_status status = HEPRECO_OK;
    for (int m = 0; m < n_members && !status; m++) {
        hr_hdf5_open_array(&found.values, parent, name, m);
        status = add_column(context, found, found.values.member ? found.values.member : "");
    }
    return (herr_t)status;
}

static hepreco_status list_columns(hdf5_reader *file, hr_error *error)
{
    file->error = error;
    hr_hdf5_begin();
    herr_t status = H5Literate(file->group, H5_INDEX_NAME, H5_ITER_INC, NULL, add_object, file);
    if (status < 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the file is damaged (%s)", hr_hdf5_cause());
    return (hepreco_status)status;
}

static hepreco_status check_version(hid_t file, hr_error *error)
{
    hid_t attribute = H5Aopen(file, "format", H5P_DEFAULT), space = H5Aget_space(attribute);
    int format = 0;
    if (H5Aexists(file, "hepreco") > 0 && H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, H5T_NATIVE_INT, &format);
    HR_HDF5_CLOSE(space, attribute);
    if (format > HR_HDF5_FORMAT)
        return hr_fail(error, HEPRECO_ERR_INPUT, "it has format %d, and this version reads up to %d: use a later one",
                       format, HR_HDF5_FORMAT);
    return HEPRECO_OK;
}

static hepreco_status open_file(hdf5_reader *file, hr_error *error)
{
    hr_hdf5_begin();
    hid_t access = hr_hdf5_access();
    file->file = H5Fopen(file->path, H5F_ACC_RDONLY, access);
    HR_HDF5_CLOSE(access);
    H5G_info_t root;
    if (file->file < 0 || (file->group = H5Gopen2(file->file, "/", H5P_DEFAULT)) < 0 ||
        H5Gget_info(file->group, &root) < 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the HDF5 file is cut off, damaged or still being written (%s)",
                       hr_hdf5_cause());
    HR_TRY(check_version(file->file, error));
    HR_TRY(list_columns(file, error));
    if (!file->n_columns && root.nlinks == 1) { /* the table has a group of its own */
        hid_t inner = H5Oopen_by_idx(file->file, "/", H5_INDEX_NAME, H5_ITER_INC, 0, H5P_DEFAULT);
        HR_HDF5_CLOSE(file->group);
        file->group = inner;
        HR_TRY(list_columns(file, error));
    }
    for (int i = 0; i < INDEX_ARRAYS; i++)
        hr_hdf5_open_array(&file->index[i], file->group, index_names[i], -1);
    return HEPRECO_OK;
}

hepreco_status hr_open_hdf5(hr_reader **reader, const char *path, hr_error *error)
{
    hr_hdf5_begin();
    if (!hr_is_hdf5(path))
        return HEPRECO_OK;
    hdf5_reader *file = calloc(1, sizeof *file + strlen(path) + 1);
    if (!file)
        return hr_out_of_memory(error);
    file->reader = (hr_reader){.start = start, .take_event = take_event, .close = close_file};
    file->reader.path = memcpy(file->path, path, strlen(path) + 1);
    *reader = &file->reader;
    return open_file(file, error) ? hr_reader_locate(*reader, error) : HEPRECO_OK;
}
