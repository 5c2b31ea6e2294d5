/* A file of fit cases: each `case` is the hits of one track, going outward, and becomes an event with one tuple. */
#include "pixel/tools/hooks.h"

#include "io/table_files.h"
#include "pixel/tables.h"

#include <stdlib.h>

typedef struct {
    hr_event_reader input;
    hr_reader *reader;
} case_reader;

static hepreco_status next(hr_event_reader *input, hr_dataset *events, bool *ended, hr_error *error)
{
    hr_reader *reader = ((case_reader *)input)->reader;
    int64_t number;
    *ended = !hr_reader_peek(reader, &number);
    if (*ended)
        return HEPRECO_OK;
    hr_frame *hits = hr_dataset_frame(events, "hits"), *tuples = hr_dataset_frame(events, "tuples");
    int64_t first = hits->table.n_rows;
    HR_TRY(hr_reader_read_event(reader, hits, number, error));
    HR_TRY(hr_frame_add_columns(tuples, &(hr_column_spec){"hits", HR_KIND_LIST, HR_REQUIRED}, 1, error));
    HR_TRY(hr_frame_begin_event(tuples, number, error));
    if (hr_frame_share_refusal(tuples, &hits->table, hits->table.n_events - 1))
        return HEPRECO_OK;
    HR_TRY(hr_frame_add_rows(tuples, 1, error));
    HR_TRY(hr_frame_set_line(tuples, hits->lines[first], error));
    const int32_t *numbers = hr_frame_data(hits, "hit");
    for (int64_t row = first; row < hits->table.n_rows; row++)
        HR_TRY(hr_frame_extend_list(tuples, 0, &(int32_t){numbers ? numbers[row] : (int32_t)(row - first)}, 1, error));
    return HEPRECO_OK;
}

static void close_cases(hr_event_reader *input)
{
    hr_reader_close(((case_reader *)input)->reader);
    free(input);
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
    case_reader *cases = malloc(sizeof *cases);
    if (!cases)
        return hr_out_of_memory(error);
    *cases = (case_reader){{.next = next, .close = close_cases}, reader};
    *input = &cases->input;
    hr_selection selection = hr_event_selection(setup, &hr_pixel_kind.tables[HR_PIXEL_HITS]);
    selection.event_column = "case";
    return hr_reader_select(reader, &selection, error);
}
