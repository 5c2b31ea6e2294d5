/* Makes room for the tables of a batch. */
#include "pixel/stage.h"

/* Of the extra columns, only beam_x to beam_z are written. */
static void open_hits_with_beam(hr_stream *stream, hr_job *job, int64_t n_rows)
{
    hr_open_rows_with_extras(stream, job, HR_PIXEL_HITS, n_rows, 0);
    for (int c = HR_COLUMN_INDEX(hr_hit_rows, v_xx); c < HR_COLUMN_INDEX(hr_hit_rows, beam_x); c++)
        job->tables[HR_PIXEL_HITS].column[c] = NULL;
}

typedef struct {
    hr_pixel_event *events;
    const hr_fault_code *fault_codes;
    int32_t n_events, *first_row[HR_PIXEL_N_TABLES], *first_value[HR_PIXEL_N_TABLES]; /* NULL where there is none */
} offsets;

/* One launch for all tables is quicker than copying their offsets from the host. */
HR_INLINE void place_events(const offsets *args, int32_t t)
{
    int32_t n_rows = 0, n_values = 0, *first_row = args->first_row[t];
    if (!first_row)
        return;
    for (int32_t e = 0; e < args->n_events; e++) {
        hr_pixel_event *event = &args->events[e];
        int32_t is_kept = args->fault_codes[e] == HR_NO_FAULT, rows = event->rows[t], values = event->values[t];
        first_row[e] = n_rows;
        event->first_value[t] = n_values;
        n_rows += is_kept * rows;
        n_values += is_kept * values;
    }
    first_row[args->n_events] = n_rows;
    if (args->first_value[t])
        args->first_value[t][n_rows] = n_values;
}

void HR_NAME(hr_open_pixel_tables)(hr_stream *stream, hr_job *job, const hr_pixel_args *args)
{
    const hr_pixel_event *events = hr_check_workspaces(stream);
    const hr_fault_code *fault_codes = HR_VIEW(stream, job->fault_codes, job->n_events);
    offsets tables = {args->events, job->fault_codes, .n_events = job->n_events};
    for (int t = 0; t <= HR_PIXEL_VERTICES && !hr_stream_status(stream); t++) {
        if (!hr_is_wanted(job, t))
            continue;
        int64_t n_rows = 0, n_values = 0;
        for (int32_t e = 0; e < job->n_events; e++) {
            n_rows += fault_codes[e] == HR_NO_FAULT ? events[e].rows[t] : 0;
            n_values += fault_codes[e] == HR_NO_FAULT ? events[e].values[t] : 0;
        }
        if (t == HR_PIXEL_HITS && hr_is_beam_displaced(&args->config.readout))
            open_hits_with_beam(stream, job, n_rows);
        else
            hr_open_rows(stream, job, t, n_rows, n_values);
        tables.first_row[t] = job->tables[t].first_row;
        tables.first_value[t] = job->tables[t].first_value;
    }
    HR_RUN_FLAT(stream, place_events, &tables, HR_PIXEL_N_TABLES);
}
