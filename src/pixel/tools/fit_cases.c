/* A file of fit cases: each `case` is the hits of one track, going outward, and becomes an event with one tuple. */
#include "pixel/tools/hooks.h"

#include "io/foreign_files.h"
#include "pixel/tables.h"

static hepreco_status convert(hr_converter *file, hr_dataset *events, int64_t number, hr_error *error)
{
    hr_frame *hits = hr_dataset_frame(events, "hits"), *tuples = hr_dataset_frame(events, "tuples"), spare = *hits;
    *hits = file->rows;
    file->rows = spare;
    HR_TRY(hr_frame_add_columns(tuples, &(hr_column_spec){"hits", HR_KIND_LIST, HR_REQUIRED}, 1, error));
    HR_TRY(hr_frame_begin_event(tuples, number, error));
    if (hr_frame_share_refusal(tuples, &hits->table, 0))
        return HEPRECO_OK;
    HR_TRY(hr_frame_add_rows(tuples, 1, error));
    HR_TRY(hr_frame_set_line(tuples, hr_line_of(hits, 0), error));
    const int32_t *numbers = hr_frame_data(hits, "hit");
    for (int32_t row = 0; row < hits->table.n_rows; row++)
        HR_TRY(hr_frame_extend_list(tuples, 0, numbers ? &numbers[row] : &row, 1, error));
    return HEPRECO_OK;
}

hepreco_status hr_open_fit_cases(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error)
{
    if (!hr_reader_has(reader, "case") || !hr_reader_has(reader, "v_xx"))
        return HEPRECO_OK;
    if (hr_suggest_option(setup, "fit_as_4", "false", error))
        return hr_locate(error, "%s", hr_reader_path(reader));
    if (!setup->stop_after && setup->input_number == 0) {
        setup->stop_after = "fits";
        hr_tell(setup->request, HEPRECO_NOTE, "%s holds fit cases: each becomes an event with one row of fits",
                hr_reader_path(reader));
    }
    HR_TRY(hr_open_converter(setup, reader, convert, input, error));
    hr_selection selection = hr_event_selection(setup, &hr_pixel_kind.tables[HR_PIXEL_HITS]);
    selection.event_column = "case";
    return hr_reader_select(reader, &selection, error);
}
