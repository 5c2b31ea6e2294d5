/* Matches a file's header with the wanted columns, and divides its rows into events. */
#include "io/reader.h"

#include "io/event_set.h"
#include "io/values.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct hr_reader {
    hr_cells text;
    int n_names, n_cells; /* in the header, and in each row */
    char **names;
    int64_t header_line;
    int shift; /* 1 if the rows start with a cell that has no name, as R writes them */

    hr_field *fields, event_field;
    int n_fields;
    char mark; /* the file's decimal point or comma, once one is seen */

    bool has_event; /* the next one, which starts at the current row if there is one */
    int64_t number;
    hr_event_set seen;
};

static hepreco_status keep_names(hr_reader *reader, hr_error *error)
{
    reader->header_line = reader->text.line;
    if (!(reader->names = (char **)calloc((size_t)reader->text.n_cells, sizeof *reader->names)))
        return hr_out_of_memory(error);
    for (; reader->n_names < reader->text.n_cells; reader->n_names++) {
        const char *cell = reader->text.cells[reader->n_names];
        char *name = reader->names[reader->n_names] = strdup(cell + strspn(cell, " "));
        if (!name)
            return hr_out_of_memory(error);
        for (size_t n = strlen(name); n && name[n - 1] == ' ';)
            name[--n] = '\0';
        for (; *name; name++)
            *name = (char)(*name == ' ' || *name == '-' ? '_' : *name >= 'A' && *name <= 'Z' ? *name | ' ' : *name);
    }
    return HEPRECO_OK;
}

hepreco_status hr_reader_open(hr_reader **reader, const char *path, hr_error *error)
{
    if (!(*reader = calloc(1, sizeof **reader)))
        return hr_out_of_memory(error);
    hepreco_status status = hr_cells_open(&(*reader)->text, path, error);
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
    hr_cells_close(&reader->text);
    for (int i = 0; i < reader->n_names; i++)
        free(reader->names[i]);
    free((void *)reader->names);
    free(reader->fields);
    hr_event_set_free(&reader->seen);
    free(reader);
}

const char *hr_reader_path(const hr_reader *reader) { return reader->text.path; }

static int find_name(const hr_reader *reader, const char *name, int first)
{
    for (int i = first; *name && i < reader->n_names; i++)
        if (strcasecmp(reader->names[i], name) == 0)
            return i;
    return -1;
}

bool hr_reader_has(const hr_reader *reader, const char *column) { return find_name(reader, column, 0) >= 0; }

static hepreco_status missing_column(const hr_reader *reader, const char *name, hr_error *error)
{
    char names[300] = "";
    for (int i = 0, length = 0; i < reader->n_names && length < (int)sizeof names; i++)
        length += snprintf(names + length, sizeof names - (size_t)length, "%s%s", i ? ", " : "", reader->names[i]);
    return hr_cells_fail(&reader->text, error, "the column '%s' is missing; the header has %s", name, names);
}

static hepreco_status place_field(const hr_reader *reader, hr_field *field, hr_error *error)
{
    field->cell = find_name(reader, field->spec.name, 0);
    if (field->cell < 0 && field->spec.role == HR_REQUIRED)
        return missing_column(reader, field->spec.name, error);
    if (field->cell >= 0 && find_name(reader, field->spec.name, field->cell + 1) >= 0)
        return hr_cells_fail(&reader->text, error, "two columns have the name '%s'", field->spec.name);
    return HEPRECO_OK;
}

static hepreco_status choose_fields(hr_reader *reader, const hr_request *request, hr_error *error)
{
    const hr_schema *schema = request->schema;
    int n_declared = schema ? schema->n_columns : 0;
    if (!(reader->fields = calloc((size_t)n_declared + (size_t)reader->n_names, sizeof *reader->fields)))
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
    for (int i = 0; request->other_columns && i < reader->n_names; i++) {
        bool is_taken = !reader->names[i][0] || i == reader->event_field.cell;
        for (int f = 0; f < reader->n_fields; f++)
            is_taken |= reader->fields[f].cell == i;
        if (is_taken)
            continue;
        hr_field *field = &reader->fields[reader->n_fields++];
        *field = (hr_field){.spec = {reader->names[i], HEPRECO_I64, false, HR_OPTIONAL}, .is_inferred = true};
        HR_TRY(place_field(reader, field, error));
    }
    return HEPRECO_OK;
}

/* Files that were joined with cat have the header again. */
static bool repeats_header(const hr_reader *reader)
{
    const hr_cells *text = &reader->text;
    bool repeats = text->n_cells == reader->n_names;
    for (int i = 0; repeats && i < text->n_cells; i++)
        repeats = strcasecmp(text->cells[i], reader->names[i]) == 0;
    return repeats;
}

/* Cells after the last name may be there if they are empty, and cells without a name may be missing. */
static hepreco_status check_width(hr_reader *reader, hr_error *error)
{
    const hr_cells *text = &reader->text;
    int n_named = reader->n_names, n_filled = text->n_cells;
    while (!reader->names[n_named - 1][0])
        n_named--;
    while (n_filled > reader->n_names && !text->cells[n_filled - 1][0])
        n_filled--;
    if (!reader->n_cells) {
        reader->shift = n_filled == reader->n_names + 1 && strcmp(text->cells[0], "1") == 0 && text->starts_with_quote;
        reader->n_cells = reader->n_names + reader->shift;
    }
    if (n_filled <= reader->n_cells && text->n_cells >= n_named + reader->shift)
        return HEPRECO_OK;
    return hr_cells_fail(text, error, "the row has %d cells, but the header in line %" PRId64 " has %d%s",
                         text->n_cells, reader->header_line, reader->n_names,
                         text->is_unterminated && text->n_cells < n_named ? ": the file is cut off" : "");
}

/* Goes to the next row, and reads its event's number. */
static hepreco_status advance(hr_reader *reader, hr_error *error)
{
    hr_cells *text = &reader->text;
    do
        HR_TRY(hr_cells_next(text, error));
    while (repeats_header(reader));
    reader->has_event = text->n_cells > 0;
    if (!reader->has_event)
        return HEPRECO_OK;
    HR_TRY(check_width(reader, error));
    int cell = reader->event_field.cell;
    if (cell >= 0 &&
        hr_parse_value(&reader->event_field, text->cells[cell + reader->shift], &reader->mark, &reader->number, error))
        return hr_locate(error, "%s, line %" PRId64, text->path, text->line);
    return HEPRECO_OK;
}

hepreco_status hr_reader_select(hr_reader *reader, const hr_request *request, hr_error *error)
{
    HR_TRY(choose_fields(reader, request, error));
    reader->number = request->event_number;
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

static hepreco_status read_event(hr_reader *reader, hr_frame *frame, hr_error *error)
{
    hr_cells *text = &reader->text;
    int64_t number = reader->number;
    bool is_new;
    HR_TRY(hr_event_set_add(&reader->seen, number, &is_new, error));
    if (!is_new)
        return hr_cells_fail(text, error,
                             "%s %" PRId64 " comes again after another: its rows must be together, so sort the file",
                             reader->event_field.spec.name, number);
    HR_TRY(hr_frame_begin_event(frame, number, error));
    reader->has_event = text->n_cells > 0;
    while (reader->has_event && reader->number == number) {
        HR_TRY(hr_frame_add_rows(frame, 1, error));
        HR_TRY(hr_frame_set_line(frame, text->line, error));
        for (const hr_field *field = reader->fields; field < reader->fields + reader->n_fields; field++)
            if (hr_store_cell(field, text->cells[field->cell + reader->shift], &reader->mark, frame, error))
                return hr_locate(error, "%s, line %" PRId64, text->path, text->line);
        HR_TRY(advance(reader, error));
    }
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
    bool is_used = reader->event_field.cell == reader->n_names - 1;
    for (int f = 0; f < reader->n_fields; f++)
        is_used |= reader->fields[f].cell == reader->n_names - 1;
    return is_used && reader->text.is_unterminated;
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
