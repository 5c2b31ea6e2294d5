/* Matches a file's header with the wanted columns, and divides its rows into events. */
#include "io/reader.h"

#include "core/arena.h"
#include "io/cells.h"
#include "io/event_set.h"
#include "io/names.h"
#include "io/number.h"
#include "io/values.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INPUT_SHARE = 4 }; /* of the memory: the rows are copied, and the stages need more than they do */

struct hr_reader {
    hr_sheet sheet;
    hr_names names;
    int n_cells; /* in each row */
    int64_t header_line;
    int shift; /* 1 if the rows start with a cell that has no name, as R writes them */

    hr_field *fields, event_field;
    int n_fields;
    hr_notation notation;
    size_t row_bytes, most_bytes;
    bool refuses_events; /* that take more than `most_bytes`; else that is the limit of a frame */

    bool has_event; /* the next one, which starts at the current row if there is one */
    int64_t number;
    hr_event_set seen;
};

static hepreco_status keep_names(hr_reader *reader, hr_error *error)
{
    const hr_sheet *sheet = &reader->sheet;
    hr_names *names = &reader->names;
    reader->header_line = sheet->line;
    reader->notation.thousands = (char)(sheet->separator == ',' ? ',' : sheet->separator == ';' ? '.' : 0);
    if (!(names->at = (char **)calloc((size_t)sheet->n_cells, sizeof *names->at)))
        return hr_out_of_memory(error);
    for (; names->n < sheet->n_cells; names->n++) {
        if (!(names->at[names->n] = strdup(sheet->cells[names->n])))
            return hr_out_of_memory(error);
        hr_make_plain_name(names->at[names->n]);
    }
    return HEPRECO_OK;
}

hepreco_status hr_reader_open(hr_reader **reader, const char *path, hr_error *error)
{
    if (!(*reader = calloc(1, sizeof **reader)))
        return hr_out_of_memory(error);
    hepreco_status status = hr_sheet_open(&(*reader)->sheet, path, error);
    status = status ? status : keep_names(*reader, error);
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
    hr_sheet_close(&reader->sheet);
    for (int i = 0; i < reader->names.n; i++)
        free(reader->names.at[i]);
    free((void *)reader->names.at);
    free(reader->fields);
    hr_event_set_free(&reader->seen);
    free(reader);
}

const char *hr_reader_path(const hr_reader *reader) { return hr_input_name(reader->sheet.input); }

bool hr_reader_has(const hr_reader *reader, const char *column)
{
    return hr_find_name(reader->names, column, NULL) >= 0;
}

static hepreco_status missing_column(const hr_reader *reader, const char *name, hr_error *error)
{
    char names[300] = "";
    for (int i = 0, length = 0; i < reader->names.n && length < (int)sizeof names; i++)
        length += snprintf(names + length, sizeof names - (size_t)length, "%s%s", i ? ", " : "", reader->names.at[i]);
    return hr_sheet_fail(&reader->sheet, error, "the column '%s' is missing; the header has %s", name, names);
}

static hepreco_status place_field(const hr_reader *reader, hr_field *field, hr_error *error)
{
    const char *name = field->spec.name;
    int twin;
    field->cell = hr_find_name(reader->names, name, &twin);
    int foreign = field->cell < 0 ? hr_find_foreign_unit(reader->names, name) : -1;
    if (foreign >= 0)
        return hr_sheet_fail(&reader->sheet, error,
                             "the column '%s' seems to have another unit than ours, which are cm, GeV, ns, T and rad: "
                             "convert it, and name it '%s'",
                             reader->names.at[foreign], name);
    if (field->cell < 0 && field->spec.role == HR_REQUIRED)
        return missing_column(reader, name, error);
    if (twin >= 0)
        return hr_sheet_fail(&reader->sheet, error, "columns %d and %d are both '%s'", field->cell + 1, twin + 1, name);
    return HEPRECO_OK;
}

static bool is_read(const hr_reader *reader, int cell)
{
    for (int f = 0; f < reader->n_fields; f++)
        if (reader->fields[f].cell == cell)
            return true;
    return reader->event_field.cell == cell;
}

static hepreco_status choose_fields(hr_reader *reader, const hr_request *request, hr_error *error)
{
    const hr_schema *schema = request->schema;
    int n_declared = schema ? schema->n_columns : 0;
    if (!(reader->fields = calloc((size_t)n_declared + (size_t)reader->names.n, sizeof *reader->fields)))
        return hr_out_of_memory(error);
    const char *event = request->event_column ? request->event_column : "event";
    reader->event_field = (hr_field){.spec = {event, HEPRECO_I64, false, HR_OPTIONAL}, .needs_value = true};
    HR_TRY(place_field(reader, &reader->event_field, error));

    for (int c = 0; c < n_declared; c++) {
        hr_field field = {.spec = schema->columns[c]};
        if (request->for_chain && field.spec.role == HR_WRITTEN)
            continue;
        field.needs_value = request->for_chain || field.spec.role == HR_REQUIRED;
        if (schema->labelled_column && strcmp(schema->labelled_column, field.spec.name) == 0)
            field.labels = schema->labels;
        HR_TRY(place_field(reader, &field, error));
        if (field.cell >= 0)
            reader->fields[reader->n_fields++] = field;
    }
    for (int i = 0; request->other_columns && i < reader->names.n; i++) {
        if (!reader->names.at[i][0] || is_read(reader, i))
            continue;
        hr_field *field = &reader->fields[reader->n_fields++];
        *field = (hr_field){.spec = {reader->names.at[i], HEPRECO_I64, false, HR_OPTIONAL}, .is_inferred = true};
        HR_TRY(place_field(reader, field, error));
    }
    return HEPRECO_OK;
}

/* Files that were joined with cat have the header again. */
static bool repeats_header(const hr_reader *reader)
{
    const hr_sheet *sheet = &reader->sheet;
    bool repeats = sheet->n_cells == reader->names.n;
    for (int i = 0; repeats && i < sheet->n_cells; i++) {
        const char *cell = sheet->cells[i];
        char name[200];
        if ((*cell >= '0' && *cell <= '9' && *cell != *reader->names.at[i]) || !memccpy(name, cell, 0, sizeof name))
            return false;
        hr_make_plain_name(name);
        repeats = strcmp(name, reader->names.at[i]) == 0;
    }
    return repeats;
}

/* The first row shows whether the rows have names, and whether their first cell is a number. */
static void learn_from_row(hr_reader *reader, int n_filled)
{
    hr_sheet *sheet = &reader->sheet;
    bool has_name = sheet->starts_with_quote && !sheet->cells[0][strspn(sheet->cells[0], "0123456789")];
    reader->shift = has_name && n_filled == reader->names.n + 1;
    reader->n_cells = reader->names.n + reader->shift;
    if (hr_scan_number(sheet->cells[0], NULL))
        sheet->doubtful_width = 0;
}

/* Cells after the last name may be there if they are empty, and cells without a name may be missing. */
static hepreco_status check_width(hr_reader *reader, hr_error *error)
{
    const hr_sheet *sheet = &reader->sheet;
    int n_named = reader->names.n, n_filled = sheet->n_cells;
    while (n_named > 1 && !reader->names.at[n_named - 1][0])
        n_named--;
    while (n_filled > reader->names.n && !sheet->cells[n_filled - 1][0])
        n_filled--;
    if (!reader->n_cells)
        learn_from_row(reader, n_filled);
    if (n_filled <= reader->n_cells && sheet->n_cells >= n_named + reader->shift)
        return HEPRECO_OK;
    return hr_sheet_fail(sheet, error, "the row has %d cells, but the header in line %" PRId64 " has %d%s",
                         sheet->n_cells, reader->header_line, reader->names.n,
                         sheet->is_unterminated && sheet->n_cells < n_named ? ": the file is cut off" : "");
}

/* Goes to the next row, and reads its event's number. */
static hepreco_status advance(hr_reader *reader, hr_error *error)
{
    hr_sheet *sheet = &reader->sheet;
    do
        HR_TRY(hr_sheet_next(sheet, error));
    while (repeats_header(reader));
    reader->has_event = sheet->n_cells > 0;
    if (!reader->has_event)
        return HEPRECO_OK;
    HR_TRY(check_width(reader, error));
    int cell = reader->event_field.cell;
    if (cell >= 0 && hr_parse_value(&reader->event_field, sheet->cells[cell + reader->shift], &reader->notation,
                                    &reader->number, error))
        return hr_locate(error, "%s, line %" PRId64, hr_reader_path(reader), sheet->line);
    return HEPRECO_OK;
}

hepreco_status hr_reader_select(hr_reader *reader, const hr_request *request, hr_error *error)
{
    HR_TRY(choose_fields(reader, request, error));
    reader->number = request->event_number;
    reader->row_bytes = sizeof(int64_t); /* its line */
    for (int f = 0; f < reader->n_fields; f++)
        reader->row_bytes += hr_type_bytes(reader->fields[f].spec.type);
    reader->refuses_events = request->max_memory;
    reader->most_bytes = (request->max_memory ? request->max_memory : hr_usable_memory()) / INPUT_SHARE;
    reader->sheet.doubtful_width = reader->names.at[0][0] && !is_read(reader, 0) ? reader->names.n : 0;
    HR_TRY(advance(reader, error));
    reader->has_event |= reader->event_field.cell < 0;
    return HEPRECO_OK;
}

bool hr_reader_peek(const hr_reader *reader, int64_t *number)
{
    if (number)
        *number = reader->number;
    return reader->has_event;
}

static hepreco_status bind_columns(hr_reader *reader, hr_frame *frame, hr_error *error)
{
    HR_TRY(hr_frame_add_columns(frame, NULL, 0, error));
    for (hr_field *field = reader->fields; field < reader->fields + reader->n_fields; field++) {
        HR_TRY(hr_frame_add_columns(frame, &field->spec, 1, error));
        field->column = hr_frame_find(frame, field->spec.name);
        if (field->labels)
            frame->table.columns[field->column].labels = field->labels;
    }
    return HEPRECO_OK;
}

/* Adds what the row takes to `*bytes`. */
static hepreco_status store_row(hr_reader *reader, hr_frame *frame, size_t *bytes, hr_error *error)
{
    const hr_sheet *sheet = &reader->sheet;
    HR_TRY(hr_frame_add_rows(frame, 1, error));
    HR_TRY(hr_frame_set_line(frame, sheet->line, error));
    *bytes += reader->row_bytes;
    for (const hr_field *field = reader->fields; field < reader->fields + reader->n_fields; field++) {
        if (hr_store_cell(field, sheet->cells[field->cell + reader->shift], &reader->notation, frame, error))
            return hr_locate(error, "%s, line %" PRId64, hr_reader_path(reader), sheet->line);
        const hepreco_column *column = &frame->table.columns[field->column];
        const int64_t *end = column->offsets ? column->offsets + frame->table.n_rows : NULL;
        *bytes += end ? column->stride * (size_t)(end[0] - end[-1]) : 0;
    }
    return HEPRECO_OK;
}

static hepreco_status read_event(hr_reader *reader, hr_frame *frame, hr_error *error)
{
    hr_sheet *sheet = &reader->sheet;
    int64_t number = reader->number;
    bool is_new;
    HR_TRY(hr_event_set_add(&reader->seen, number, &is_new, error));
    if (!is_new)
        return hr_sheet_fail(sheet, error,
                             "%s %" PRId64 " comes again after another: its rows must be together, so sort the file",
                             reader->event_field.spec.name, number);
    HR_TRY(hr_frame_begin_event(frame, number, error));
    reader->has_event = sheet->n_cells > 0;
    size_t bytes = reader->refuses_events ? 0 : reader->row_bytes * (size_t)frame->table.n_rows;
    while (reader->has_event && reader->number == number) {
        if (bytes <= reader->most_bytes)
            HR_TRY(store_row(reader, frame, &bytes, error));
        if (bytes > reader->most_bytes && !reader->refuses_events)
            return hr_sheet_fail(sheet, error,
                                 "the table takes more than %zu bytes, which is too much for this machine",
                                 reader->most_bytes);
        HR_TRY(advance(reader, error));
    }
    if (bytes > reader->most_bytes)
        hr_frame_refuse_event(frame, "its rows alone take more than a quarter of max_memory");
    return HEPRECO_OK;
}

hepreco_status hr_reader_read(hr_reader *reader, hr_frame *frame, int64_t enough_rows, hr_error *error)
{
    HR_TRY(bind_columns(reader, frame, error));
    for (bool is_first = true; reader->has_event && (is_first || frame->table.n_rows < enough_rows); is_first = false)
        HR_TRY(read_event(reader, frame, error));
    return HEPRECO_OK;
}

hepreco_status hr_reader_read_event(hr_reader *reader, hr_frame *frame, int64_t number, hr_error *error)
{
    HR_TRY(bind_columns(reader, frame, error));
    return reader->has_event && reader->number == number ? read_event(reader, frame, error)
                                                         : hr_frame_begin_event(frame, number, error);
}

bool hr_reader_ends_abruptly(const hr_reader *reader)
{
    return reader->sheet.is_unterminated && is_read(reader, reader->names.n - 1);
}

hepreco_status hr_read_table(const char *path, const hr_request *request, hr_frame *frame, hr_error *error)
{
    hr_reader *reader;
    HR_TRY(hr_reader_open(&reader, path, error));
    hepreco_status status = hr_reader_select(reader, request, error);
    status = status ? status : hr_reader_read(reader, frame, INT64_MAX, error);
    hr_reader_close(reader);
    return status;
}

bool hr_find_file(char *path, const char *folder, const char *name)
{
    for (int packed = 0; packed < 2; packed++)
        if (snprintf(path, PATH_MAX, "%s/%s%s", folder, name, packed ? ".gz" : "") < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    return false;
}
