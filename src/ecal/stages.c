/* The ECAL chain's stages, in order, for one batch. */
#include "ecal/stage.h"

#include <string.h>

static hr_rows open_table(hr_stream *stream, hr_job *job, int table, int32_t n_rows, bool has_extras)
{
    if (!hr_is_computed(job, table))
        return job->tables[table];
    return (has_extras ? hr_open_rows_with_extras : hr_open_rows)(stream, job, table, n_rows, 0);
}

static void open_tables(hr_stream *stream, hr_job *job, hr_ecal_batch *batch)
{
    const hr_ecal_settings *settings = &batch->constants.settings;
    int32_t n = batch->n_rows;
    batch->digis.rows = job->tables[HR_ECAL_DIGIS];
    batch->amplitudes.rows = open_table(stream, job, HR_ECAL_AMPLITUDES, n, settings->amplitude_error);
    if (!hr_is_wanted(job, HR_ECAL_AMPLITUDES) && settings->timing != HR_ECAL_CROSS_CORRELATION)
        batch->amplitudes.passes = NULL; /* so neither it nor the out-of-time amplitudes are written */
    bool has_error = batch->amplitudes.amplitude_error, has_event_time = batch->digis.event_time;
    bool has_two_times = settings->timing == HR_ECAL_CROSS_CORRELATION && settings->packed_time;
    batch->times.rows = open_table(stream, job, HR_ECAL_TIMES, n, has_error || has_event_time || has_two_times);
    if (hr_is_computed(job, HR_ECAL_TIMES)) {
        batch->times.amplitude_error = has_error ? batch->times.amplitude_error : NULL;
        batch->times.uncorrected_time = has_two_times ? batch->times.uncorrected_time : NULL;
        batch->times.event_time = has_event_time ? batch->times.event_time : NULL;
        job->tables[HR_ECAL_TIMES] = batch->times.rows;
    }
    batch->hits.rows = open_table(stream, job, HR_ECAL_HITS, n, batch->times.amplitude_error);
    batch->crystal = HR_TAKE(stream, int32_t, n);
}

static hr_ecal_stage *const stages[HR_ECAL_N_TABLES] = {HR_ECAL_STAGES(HR_STAGE_FUNCTION)};

hepreco_status HR_NAME(hr_run_ecal)(hr_stream *stream, hr_job *job)
{
    const hr_ecal_config *config = job->config;
    if (hr_is_given(job, HR_ECAL_AMPLITUDES) &&
        memcmp(job->host_first_row[HR_ECAL_AMPLITUDES], job->host_first_row[HR_ECAL_DIGIS],
               sizeof(int32_t) * ((size_t)job->n_events + 1)) != 0)
        return hr_fail(&stream->error, HEPRECO_ERR_INPUT, "the amplitudes must have one row for each of the digis");
    hr_ecal_batch batch = {.constants = config->constants,
                           .n_rows =
                               job->tables[hr_is_given(job, HR_ECAL_DIGIS) ? HR_ECAL_DIGIS : HR_ECAL_TIMES].n_rows};
    open_tables(stream, job, &batch);
    HR_NAME(hr_ecal_check)(stream, job, &batch);
    if (hr_is_given(job, HR_ECAL_DIGIS))
        HR_NAME(hr_ecal_order_by_work)(stream, &batch);
    hr_lap(stream, "digis");
    for (int table = HR_ECAL_AMPLITUDES; table < HR_ECAL_N_TABLES; table++)
        if (hr_is_computed(job, table)) {
            stages[table](stream, &batch);
            hr_lap(stream, job->schemas[table].name);
        }
    return hr_stream_status(stream);
}
