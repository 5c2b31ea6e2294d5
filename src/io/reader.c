/* What is the same for every format of a table. */
#include "io/reader_format.h"

#include <inttypes.h>

hepreco_status hr_open_table(const hepreco_request *request, hr_reader **reader, const char *path, hr_error *error)
{
    *reader = NULL;
    hepreco_status status =
        request && request->formats ? hr_open_supplied(reader, path, request->formats, error) : HEPRECO_OK;
    if (!status && !*reader)
        status = hr_open_hdf5(reader, path, error);
    if (!status && !*reader)
        status = hr_open_csv(reader, path, error);
    if (status) {
        hr_reader_close(*reader);
        *reader = NULL;
    }
    return status;
}

void hr_reader_close(hr_reader *reader)
{
    if (!reader)
        return;
    reader->close(reader);
    hr_fields_free(&reader->fields);
    hr_event_set_free(&reader->seen);
    free(reader);
}

const char *hr_reader_path(const hr_reader *reader) { return reader->path; }

bool hr_reader_has(const hr_reader *reader, const char *column)
{
    return hr_find_name(reader->fields.names, column, NULL) >= 0;
}

const char *hr_reader_column(const hr_reader *reader, int place)
{
    return place < reader->fields.names.n ? reader->fields.names.at[place] : NULL;
}

int hr_count_columns(const hr_reader *reader, const hr_schema *schema)
{
    int n = 0;
    for (int c = 0; reader && c < schema->n_columns; c++)
        n += hr_reader_has(reader, schema->columns[c].name);
    return n;
}

hepreco_status hr_reader_locate(const hr_reader *reader, hr_error *error)
{
    return reader->line ? hr_locate(error, "%s, line %" PRId64, reader->path, *reader->line)
                        : hr_locate(error, "%s", reader->path);
}

hepreco_status hr_reader_fault(const hr_reader *reader, hr_frame *frame, hr_error *error)
{
    if (hr_reader_locate(reader, error) != HEPRECO_ERR_REFUSED)
        return error->status;
    if (!frame || !reader->fields.refuses_events)
        return error->status = HEPRECO_ERR_INPUT;
    hr_frame_refuse_data(frame, error);
    return HEPRECO_OK;
}

hepreco_status hr_reader_select(hr_reader *reader, const hr_selection *request, hr_error *error)
{
    if (hr_fields_choose(&reader->fields, request, error))
        return hr_reader_locate(reader, error);
    reader->number = request->event_number;
    reader->is_one_event = reader->fields.event.cell < 0;
    HR_TRY(reader->start(reader, error));
    reader->has_event |= reader->is_one_event;
    return HEPRECO_OK;
}

bool hr_reader_peek(const hr_reader *reader, int64_t *number)
{
    if (number)
        *number = reader->number;
    return reader->has_event;
}

static hepreco_status take_event(hr_reader *reader, hr_frame *frame, hr_error *error)
{
    bool is_new;
    HR_TRY(hr_event_set_add(&reader->seen, reader->number, &is_new, error));
    if (!is_new) {
        hr_fail(error, HEPRECO_ERR_INPUT,
                "%s %" PRId64 " comes again after another: its rows must be together, so sort the file",
                reader->fields.event.spec.name, reader->number);
        return hr_reader_locate(reader, error);
    }
    if (!frame && reader->is_one_event) {
        reader->has_event = false;
        return HEPRECO_OK;
    }
    if (frame)
        HR_TRY(hr_frame_begin_event(frame, reader->number, error));
    return reader->take_event(reader, frame, error);
}

hepreco_status hr_reader_read(hr_reader *reader, hr_frame *frame, hr_error *error)
{
    HR_TRY(hr_fields_bind(&reader->fields, frame, error));
    while (reader->has_event)
        HR_TRY(take_event(reader, frame, error));
    return HEPRECO_OK;
}

hepreco_status hr_reader_read_event(hr_reader *reader, hr_frame *frame, int64_t number, hr_error *error)
{
    if (frame)
        HR_TRY(hr_fields_bind(&reader->fields, frame, error));
    if (reader->has_event && reader->number == number)
        return take_event(reader, frame, error);
    return frame ? hr_frame_begin_event(frame, number, error) : HEPRECO_OK;
}

bool hr_reader_ends_abruptly(const hr_reader *reader) { return reader->ends_abruptly; }

hepreco_status hr_read_table(const hepreco_request *request, const char *path, const hr_selection *selection,
                             hr_frame *frame, hr_error *error)
{
    hr_reader *reader;
    HR_TRY(hr_open_table(request, &reader, path, error));
    hepreco_status status = hr_reader_select(reader, selection, error);
    status = status ? status : hr_reader_read(reader, frame, error);
    hr_reader_close(reader);
    return status;
}
