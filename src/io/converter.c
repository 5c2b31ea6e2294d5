#include "io/foreign_files.h"

#include <inttypes.h>

static hepreco_status next(hr_event_reader *input, hr_dataset *events, int64_t *number, bool *ended, hr_error *error)
{
    hr_converter *file = (hr_converter *)input;
    *ended = !hr_reader_peek(file->reader, number);
    if (*ended && file->n_left_out && !file->truth.owners.reader)
        hr_tell(file->setup->request, HEPRECO_NOTE, "%s: %" PRId64 " of %" PRId64 " hits %s, and are left out",
                hr_reader_path(file->reader), file->n_left_out, file->n_rows, file->why_left_out);
    if (*ended)
        return HEPRECO_OK;
    hr_frame_clear(&file->rows);
    HR_TRY(hr_reader_read_event(file->reader, events ? &file->rows : NULL, *number, error));
    file->n_rows += file->rows.table.n_rows;
    return events ? file->convert(file, events, *number, error) : HEPRECO_OK;
}

static void close_file(hr_event_reader *input)
{
    hr_converter *file = (hr_converter *)input;
    hr_reader_close(file->reader);
    hr_frame_free(&file->rows);
    hr_close_challenge_truth(&file->truth);
    free(file->state);
    free(file);
}

hepreco_status hr_open_converter(hr_chain_setup *setup, hr_reader *reader, hr_convert_fn *convert,
                                 hr_event_reader **input, hr_error *error)
{
    hr_converter *file = malloc(sizeof *file);
    if (!file)
        return hr_out_of_memory(error);
    *file = (hr_converter){{.next = next, .close = close_file}, setup, reader, .convert = convert};
    *input = &file->input;
    return HEPRECO_OK;
}

hepreco_status hr_start_converter(hr_event_reader *input, const hr_schema *schema, hr_error *error)
{
    const hr_converter *file = (hr_converter *)input;
    hr_selection selection = hr_event_selection(file->setup, schema);
    selection.event_number = hr_trackml_number(hr_reader_path(file->reader), selection.event_number);
    return hr_reader_select(file->reader, &selection, error);
}
