/* Makes room for one table of a batch. */
#include "pixel/stage.h"

/* Of the extra columns, only beam_x to beam_z are written. */
static hr_rows open_hits_with_beam(hr_stream *stream, hr_job *job, int64_t n_rows)
{
    hr_rows rows = hr_open_rows_with_extras(stream, job, HR_PIXEL_HITS, n_rows, 0);
    for (int c = HR_COLUMN_INDEX(hr_hit_rows, v_xx); c < HR_COLUMN_INDEX(hr_hit_rows, beam_x); c++)
        rows.column[c] = NULL;
    return job->tables[HR_PIXEL_HITS] = rows;
}

void hr_open_pixel_table(hr_stream *stream, hr_job *job, hr_pixel_args *args, int table, const hr_pixel_sizes *sizes,
                         const hr_fault_code *fault_codes)
{
    size_t n = (size_t)job->n_events, bytes = sizeof(int32_t) * (n + 1);
    int32_t *first_row = hr_take_from(stream, &stream->staging, bytes);
    int32_t *first_value = hr_take_from(stream, &stream->staging, bytes), *shared_first_value = hr_take(stream, bytes);
    if (hr_stream_status(stream))
        return;
    int64_t n_rows = 0, n_values = 0;
    for (size_t e = 0; e <= n; e++) {
        first_row[e] = (int32_t)n_rows;
        first_value[e] = (int32_t)n_values;
        if (e < n && fault_codes[e] == HR_NO_FAULT) {
            n_rows += sizes[e].rows[table];
            n_values += sizes[e].values[table];
        }
    }
    args->rows = table == HR_PIXEL_HITS && hr_is_beam_displaced(&args->config.readout)
                     ? open_hits_with_beam(stream, job, n_rows)
                     : hr_open_rows(stream, job, table, n_rows, n_values);
    args->first_value = shared_first_value;
    hr_upload(stream, args->rows.first_row, first_row, bytes);
    if (args->rows.first_value) {
        hr_upload(stream, shared_first_value, first_value, bytes);
        hr_upload(stream, args->rows.first_value + n_rows, first_value + n, sizeof(int32_t));
    }
}
