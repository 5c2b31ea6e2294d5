/* CSV behind io/reader.h: checks each row against the header, and divides the rows into events. */
#include "io/cells.h"
#include "io/number.h"
#include "io/plain_rows.h"
#include "io/reader_format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    hr_reader reader;
    hr_sheet sheet; /* its current row is the first of the next event */
    hr_notation notation;
    int64_t header_line;
    int n_cells;          /* in each row */
    int shift;            /* 1 if the rows start with a cell that has no name, as R writes them */
    char **constants;     /* by cell: the text in the event's first row of those that may not change */
    hr_plain_rows *plain; /* NULL if no row can be plain */
} csv_reader;

/* The first row shows whether the rows have names, and whether their first cell is a number. */
static void learn_from_row(csv_reader *csv, int n_names, int n_filled)
{
    hr_sheet *sheet = &csv->sheet;
    csv->shift = hr_starts_with_row_name(sheet) && n_filled == n_names + 1;
    csv->n_cells = n_names + csv->shift;
    sheet->starts_with_number = hr_scan_number(sheet->cells[0], NULL);
}

/* Cells after the last name may be there if they are empty, and cells without a name may be missing. */
static hepreco_status check_width(csv_reader *csv, hr_error *error)
{
    const hr_sheet *sheet = &csv->sheet;
    hr_names names = csv->reader.fields.names;
    int n_named = names.n, n_filled = sheet->n_cells;
    while (n_named > 1 && !names.at[n_named - 1][0])
        n_named--;
    while (n_filled > names.n && !sheet->cells[n_filled - 1][0])
        n_filled--;
    if (!csv->n_cells)
        learn_from_row(csv, names.n, n_filled);
    if (sheet->is_unterminated && sheet->n_cells == n_named + csv->shift && !sheet->cells[sheet->n_cells - 1][0] &&
        csv->reader.fields.refuses_events && hr_fields_include(&csv->reader.fields, n_named - 1))
        return hr_sheet_fail(sheet, error, "the last value is missing: the file is cut off");
    if (n_filled <= csv->n_cells && sheet->n_cells >= n_named + csv->shift)
        return HEPRECO_OK;
    return hr_sheet_fail(sheet, error, "the row has %d cells, but the header in line %" PRId64 " has %d%s",
                         sheet->n_cells, csv->header_line, names.n,
                         sheet->is_unterminated && sheet->n_cells < n_named ? ": the file is cut off" : "");
}

/* Goes to the next row, and reads its event's number. */
static hepreco_status advance(csv_reader *csv, hr_error *error)
{
    hr_reader *reader = &csv->reader;
    const hr_fields *fields = &reader->fields;
    hr_sheet *sheet = &csv->sheet;
    int64_t before = reader->number, joint = 0;
    HR_TRY(hr_sheet_next(sheet, error));
    while (hr_repeats_header(sheet, fields->names)) {
        joint = csv->n_cells ? sheet->line : 0;
        HR_TRY(hr_sheet_next(sheet, error));
    }
    reader->has_event = sheet->n_cells > 0;
    if (!reader->has_event) {
        reader->ends_abruptly =
            sheet->is_unterminated && csv->n_cells && hr_fields_include(fields, fields->names.n - 1);
        return HEPRECO_OK;
    }
    HR_TRY(check_width(csv, error));
    if (fields->event.cell >= 0 && hr_parse_value(&fields->event, sheet->cells[fields->event.cell + csv->shift],
                                                  &csv->notation, &reader->number, error))
        return hr_reader_fault(reader, NULL, error);
    if (!joint || !fields->has_events || reader->number != before)
        return HEPRECO_OK;
    sheet->line = joint;
    return hr_sheet_fail(sheet, error,
                         "the header comes again within one event, as if files were joined: give them as separate "
                         "inputs, or each event its own number in a column 'event'");
}

static bool may_be_plain(const csv_reader *csv)
{
    const hr_fields *fields = &csv->reader.fields;
    for (const hr_field *field = fields->at; field < fields->at + fields->n; field++)
        if (field->is_inferred || field->spec.is_list || field->labels)
            return false;
    return fields->n && !csv->shift && csv->sheet.separator != ' ';
}

static hepreco_status start(hr_reader *reader, hr_error *error)
{
    csv_reader *csv = (csv_reader *)reader;
    const hr_fields *fields = &reader->fields;
    csv->sheet.starts_with_number = !fields->names.at[0][0] || hr_fields_include(fields, 0);
    HR_TRY(advance(csv, error));
    if (!(csv->constants = (char **)calloc((size_t)fields->names.n, sizeof *csv->constants)) ||
        (may_be_plain(csv) && !(csv->plain = hr_plain_rows_create(&csv->sheet, fields))))
        return hr_out_of_memory(error);
    return HEPRECO_OK;
}

static hepreco_status check_constants(csv_reader *csv, bool is_first, hr_error *error)
{
    const hr_fields *fields = &csv->reader.fields;
    for (int cell = 0; cell < fields->names.n; cell++) {
        if (!fields->is_constant[cell])
            continue;
        const char *text = csv->sheet.cells[cell + csv->shift];
        if (!is_first && strcmp(text, csv->constants[cell]) != 0)
            return hr_fields_not_constant(fields, cell, error);
        free(csv->constants[cell]);
        if (!(csv->constants[cell] = strdup(text)))
            return hr_out_of_memory(error);
    }
    return HEPRECO_OK;
}

/* Stores the current row, and adds what its lists take to `*list_bytes`. */
static hepreco_status store_row(csv_reader *csv, hr_frame *frame, size_t *list_bytes, hr_error *error)
{
    const hr_fields *fields = &csv->reader.fields;
    HR_TRY(hr_frame_add_rows(frame, 1, error));
    HR_TRY(hr_frame_set_line(frame, csv->sheet.line, error));
    for (const hr_field *field = fields->at; field < fields->at + fields->n; field++) {
        HR_TRY(hr_store_cell(field, csv->sheet.cells[field->cell + csv->shift], &csv->notation, frame, error));
        const hepreco_column *column = &frame->table.columns[field->column];
        const int64_t *end = column->offsets ? column->offsets + frame->table.n_rows : NULL;
        *list_bytes += end ? column->stride * (size_t)(end[0] - end[-1]) : 0;
    }
    return HEPRECO_OK;
}

/* Plain rows would leave a frame's other columns unset. */
static hepreco_status take_plain_rows(csv_reader *csv, hr_frame *frame, bool stores, hr_error *error)
{
    if (!csv->plain || (stores && frame->table.n_columns > csv->reader.fields.n))
        return HEPRECO_OK;
    return hr_take_plain_rows(csv->plain, csv->notation.mark, frame, stores, error);
}

static bool is_refused(const hr_frame *frame) { return frame->table.statuses[frame->table.n_events - 1]; }

static hepreco_status take_event(hr_reader *reader, hr_frame *frame, hr_error *error)
{
    csv_reader *csv = (csv_reader *)reader;
    const hr_fields *fields = &reader->fields;
    int64_t number = reader->number, first_row = frame && fields->refuses_events ? frame->table.n_rows : 0;
    size_t list_bytes = 0;
    bool stores = frame;
    reader->has_event = csv->sheet.n_cells > 0;
    for (bool is_first = true; reader->has_event && reader->number == number; is_first = false) {
        if (check_constants(csv, is_first, error) || (stores && store_row(csv, frame, &list_bytes, error)))
            HR_TRY(hr_reader_fault(reader, stores ? frame : NULL, error));
        stores = stores && !is_refused(frame);
        HR_TRY(take_plain_rows(csv, frame, stores, error));
        if (stores && !hr_fields_fit(fields, frame->table.n_rows - first_row, list_bytes)) {
            if (hr_fields_overflow(fields, frame, frame->table.n_rows - first_row, error))
                return hr_reader_locate(reader, error);
            stores = false;
        }
        if (!stores && reader->is_one_event) { /* so the rest of the file is of no use */
            reader->has_event = false;
            break;
        }
        HR_TRY(advance(csv, error));
    }
    return HEPRECO_OK;
}

static void close_csv(hr_reader *reader)
{
    csv_reader *csv = (csv_reader *)reader;
    for (int cell = 0; csv->constants && cell < reader->fields.names.n; cell++)
        free(csv->constants[cell]);
    free((void *)csv->constants);
    hr_plain_rows_destroy(csv->plain);
    hr_sheet_close(&csv->sheet);
}

hepreco_status hr_open_csv(hr_reader **reader, const char *path, hr_error *error)
{
    csv_reader *csv = calloc(1, sizeof *csv);
    if (!csv)
        return hr_out_of_memory(error);
    csv->reader = (hr_reader){.start = start, .take_event = take_event, .line = &csv->sheet.line, .close = close_csv};
    *reader = &csv->reader;
    hr_sheet *sheet = &csv->sheet;
    HR_TRY(hr_sheet_open(sheet, path, error));
    csv->reader.path = sheet->input.name;
    csv->header_line = sheet->line;
    csv->notation.thousands = hr_thousands_mark(sheet);
    for (int i = 0; i < sheet->n_cells; i++)
        HR_TRY(hr_fields_add_name(&csv->reader.fields, sheet->cells[i], error));
    return HEPRECO_OK;
}
