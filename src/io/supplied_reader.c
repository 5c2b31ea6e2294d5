/* A supplied format behind io/reader.h. The format gives batches of rows, and this finds and checks their events. */
#include "io/reader_format.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    hr_reader reader;
    const hepreco_formats *formats;
    void *file;
    const hepreco_table *columns, *batch; /* the batch is NULL after the last */
    bool *wanted;
    long double *constants; /* by cell: the value in the present event's first row */
    bool has_whole_events;  /* the batches number their events themselves */
    int64_t row, event;     /* the next ones in the batch */
    int64_t rows_before;    /* the batch, in the file */
    char path[];
} supplied_reader;

static const hepreco_column *column_at(const supplied_reader *file, int cell)
{
    return hepreco_table_column(file->batch, file->columns->columns[cell].name);
}

/* Goes on to a batch that has a row or an event left. */
static hepreco_status fill_batch(supplied_reader *file, bool is_first, hr_error *error)
{
    while (is_first || (file->batch && (file->has_whole_events ? file->event == file->batch->n_events
                                                               : file->row == file->batch->n_rows))) {
        const char *message = "";
        file->rows_before += file->row;
        file->row = file->event = 0;
        hepreco_status status = file->formats->read(file->file, file->wanted, &file->batch, &message);
        if (status)
            return hr_fail(error, status, "%s", message);
        for (int cell = 0; file->batch && cell < file->columns->n_columns; cell++) {
            const hepreco_column *named = &file->columns->columns[cell], *given = column_at(file, cell);
            if (file->wanted[cell] && (!given || !given->offsets != !named->offsets))
                return hr_fail(error, HEPRECO_ERR_INPUT, "some rows lack the column '%s'", named->name);
        }
        is_first = false;
    }
    return HEPRECO_OK;
}

static hepreco_status find_event(supplied_reader *file, hr_error *error)
{
    hr_reader *reader = &file->reader;
    const hr_field *event = &reader->fields.event;
    reader->has_event = file->batch;
    if (file->batch && file->has_whole_events)
        reader->number = file->batch->numbers[file->event];
    else if (file->batch && event->cell >= 0 &&
             !hr_convert(&reader->number, HEPRECO_I64, column_at(file, event->cell), file->row, 1))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s[%" PRId64 "] is not a whole number", event->spec.name,
                       file->rows_before + file->row);
    return HEPRECO_OK;
}

/* The batch's first row that is not of the present event. */
static int64_t end_of_event(const supplied_reader *file)
{
    int cell = file->reader.fields.event.cell;
    if (file->has_whole_events || cell < 0)
        return file->has_whole_events ? file->batch->offsets[file->event + 1] : file->batch->n_rows;
    const hepreco_column *column = column_at(file, cell);
    int64_t row = file->row, n_rows = file->batch->n_rows, numbers[256];
    for (int64_t n = 0, same = 0; same == n && row < n_rows; row += same) {
        n = n_rows - row < HR_COUNT(numbers) ? n_rows - row : HR_COUNT(numbers);
        int64_t n_whole = hr_convert(numbers, HEPRECO_I64, column, row, n);
        for (same = 0; same < n_whole && numbers[same] == file->reader.number;)
            same++;
    }
    return row;
}

/* A label counts, and not its number, which is the file's own. */
static hepreco_status copy_labels(const hr_field *field, const hepreco_column *from, int64_t first, int64_t n,
                                  hr_frame *frame, int64_t place, hr_error *error)
{
    const hepreco_column *to = &frame->table.columns[field->column];
    int64_t n_labels = 0, last = -1, number = 0;
    while (from->labels[n_labels])
        n_labels++;
    for (int64_t i = 0; i < n; i++) {
        int64_t code = (int64_t)hr_column_value(from, first + i);
        const char *label = code >= 0 && code < n_labels ? from->labels[code] : "";
        if ((!i || code != last) && field->is_inferred) {
            HR_TRY(hr_frame_label(frame, field->column, field->drops_words ? "" : label, &number, error));
        } else if (!i || code != last) {
            hr_field as_text = *field;
            as_text.spec.type = HEPRECO_I64;
            HR_TRY(hr_parse_value(&as_text, label, &(hr_notation){0}, &number, error));
        }
        last = code;
        if (!hr_store_value((void *)to->data, to->type, place + i, (long double)number))
            return hr_fail(error, HEPRECO_ERR_REFUSED, "%s is '%s', which is out of range", field->spec.name, label);
    }
    return HEPRECO_OK;
}

/* Fills the field's column in the frame's last n rows. */
static hepreco_status copy_field(const supplied_reader *file, const hr_field *field, hr_frame *frame, int64_t n,
                                 hr_error *error)
{
    const hepreco_column *from = column_at(file, field->cell), *to = &frame->table.columns[field->column];
    int64_t first = file->row, place = frame->table.n_rows - n;
    if (from->labels)
        return copy_labels(field, from, first, n, frame, place, error);
    if (to->offsets) {
        int64_t *offsets = (int64_t *)to->offsets + place;
        for (int64_t i = 1; i <= n; i++)
            offsets[i] = offsets[0] + (i < n ? from->offsets[first + i] - from->offsets[first] : 0);
        place = offsets[0];
        n = from->offsets[first + n] - from->offsets[first];
        first = from->offsets[first];
        HR_TRY(hr_frame_extend_list(frame, field->column, NULL, n, error));
    }
    void *values = (char *)to->data + to->stride * (size_t)place;
    int64_t n_good = hr_convert(values, to->type, from, first, n);
    n_good = field->needs_value ? hr_count_finite(values, to->type, n_good) : n_good;
    if (n_good == n)
        return HEPRECO_OK;
    long double bad = hr_column_value(from, first + n_good);
    int64_t row = to->offsets ? hr_find_range(from->offsets, file->batch->n_rows, first + n_good) : first + n_good;
    if (isnan(bad))
        return hr_fail(error, HEPRECO_ERR_REFUSED, "%s[%" PRId64 "] has no value", to->name, file->rows_before + row);
    return hr_fail(error, HEPRECO_ERR_REFUSED, "%s[%" PRId64 "] is %.10Lg, which is %sout of range", to->name,
                   file->rows_before + row, bad, hr_is_real(to->type) ? "" : "not a whole number, or is ");
}

static hepreco_status check_constants(supplied_reader *file, int64_t n, bool starts_event, hr_error *error)
{
    const hr_fields *fields = &file->reader.fields;
    for (int cell = 0; cell < fields->names.n; cell++) {
        const hepreco_column *column = fields->is_constant[cell] ? column_at(file, cell) : NULL;
        if (!column)
            continue;
        if (starts_event)
            file->constants[cell] = hr_column_value(column, file->row);
        for (int64_t row = file->row; row < file->row + n; row++)
            if (hr_column_value(column, row) != file->constants[cell])
                return hr_fields_not_constant(fields, cell, error);
    }
    return HEPRECO_OK;
}

/* Adds the batch's next n rows to the frame's last event. */
static hepreco_status copy_rows(supplied_reader *file, hr_frame *frame, int64_t n, hr_error *error)
{
    const hr_fields *fields = &file->reader.fields;
    int64_t event_start = frame->table.offsets[frame->table.n_events - 1], before = frame->table.n_rows;
    int64_t n_held = before + n - (fields->refuses_events ? event_start : 0);
    if (!hr_fields_fit(fields, n_held, 0))
        return hr_fields_overflow(fields, frame, n_held, error);
    HR_TRY(check_constants(file, n, before == event_start, error));
    HR_TRY(hr_frame_add_rows(frame, n, error));
    for (const hr_field *field = fields->at; field < fields->at + fields->n; field++)
        HR_TRY(copy_field(file, field, frame, n, error));
    return HEPRECO_OK;
}

static hepreco_status take_event(hr_reader *reader, hr_frame *frame, hr_error *error)
{
    supplied_reader *file = (supplied_reader *)reader;
    for (int64_t number = reader->number; file->batch;) {
        int64_t end = end_of_event(file);
        bool is_wanted = frame && end > file->row && !frame->table.statuses[frame->table.n_events - 1];
        if (is_wanted && copy_rows(file, frame, end - file->row, error))
            HR_TRY(hr_reader_fault(reader, frame, error));
        file->row = end;
        file->event++;
        if (fill_batch(file, false, error) || find_event(file, error))
            return hr_reader_locate(reader, error);
        if (file->has_whole_events || reader->number != number)
            return HEPRECO_OK;
    }
    reader->has_event = false;
    return HEPRECO_OK;
}

static hepreco_status choose_field(supplied_reader *file, hr_field *field, hr_error *error)
{
    const hepreco_column *column = &file->columns->columns[field->cell];
    if (field->is_inferred)
        field->spec = (hr_column_spec){field->spec.name, column->type, column->offsets, HR_OPTIONAL};
    if (field->spec.is_list != (column->offsets != NULL))
        return hr_fail(error, HEPRECO_ERR_INPUT, "the column '%s' must hold %s", column->name,
                       field->spec.is_list ? "lists" : "single values");
    file->wanted[field->cell] = true;
    return HEPRECO_OK;
}

static hepreco_status choose_fields(supplied_reader *file, hr_error *error)
{
    hr_fields *fields = &file->reader.fields;
    file->has_whole_events = file->columns->numbers && strcmp(fields->event.spec.name, "event") == 0;
    file->reader.is_one_event &= !file->has_whole_events;
    for (int f = 0; f < fields->n; f++)
        HR_TRY(choose_field(file, &fields->at[f], error));
    for (int cell = 0; cell < fields->names.n; cell++) {
        const hepreco_column *column = &file->columns->columns[cell];
        fields->is_constant[cell] &= !column->offsets && !column->labels;
        file->wanted[cell] |= fields->is_constant[cell];
    }
    if (fields->event.cell < 0 || file->has_whole_events)
        return HEPRECO_OK;
    if (file->columns->columns[fields->event.cell].labels)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the column '%s' must hold whole numbers", fields->event.spec.name);
    return choose_field(file, &fields->event, error);
}

static hepreco_status start(hr_reader *reader, hr_error *error)
{
    supplied_reader *file = (supplied_reader *)reader;
    if (choose_fields(file, error) || fill_batch(file, true, error) || find_event(file, error))
        return hr_reader_locate(reader, error);
    return HEPRECO_OK;
}

static void close_file(hr_reader *reader)
{
    supplied_reader *file = (supplied_reader *)reader;
    file->formats->close(file->file);
    free(file->wanted);
    free(file->constants);
}

hepreco_status hr_open_supplied(hr_reader **reader, const char *path, const hepreco_formats *formats, hr_error *error)
{
    void *opened = NULL;
    const hepreco_table *columns = NULL;
    const char *message = "";
    hepreco_status status = formats->open(formats->context, path, &opened, &columns, &message);
    if (status || !opened)
        return status ? hr_fail(error, status, "%s: %s", path, message) : HEPRECO_OK;
    supplied_reader *file = calloc(1, sizeof *file + strlen(path) + 1);
    if (!file) {
        formats->close(opened);
        return hr_out_of_memory(error);
    }
    *file = (supplied_reader){.reader = {.start = start, .take_event = take_event, .close = close_file},
                              .formats = formats,
                              .file = opened,
                              .columns = columns,
                              .wanted = calloc((size_t)columns->n_columns + 1, sizeof *file->wanted),
                              .constants = calloc((size_t)columns->n_columns + 1, sizeof *file->constants)};
    file->reader.path = memcpy(file->path, path, strlen(path) + 1);
    *reader = &file->reader;
    status = file->wanted && file->constants ? HEPRECO_OK : hr_out_of_memory(error);
    for (int c = 0; c < columns->n_columns && !status; c++)
        status = hr_fields_add_name(&file->reader.fields, columns->columns[c].name, error);
    return status;
}

void hepreco_request_set_formats(hepreco_request *request, const hepreco_formats *formats)
{
    if (request)
        request->formats = formats;
}

bool hepreco_table_has_numbers(const hepreco_table *table) { return table && table->numbers; }
