/* Takes a batch through the stages of stages.h. */
#include "pixel/stage.h"

static hr_pixel_step *const compute[HR_PIXEL_N_TABLES] = {HR_PIXEL_STAGES(HR_STAGE_FUNCTION)};

static const struct {
    hr_pixel_step *read, *write;
} tables[HR_PIXEL_N_TABLES] = {
    [HR_PIXEL_ERRORS] = {NULL, HR_NAME(hr_write_errors)},
    [HR_PIXEL_DIGIS] = {HR_NAME(hr_read_digis), HR_NAME(hr_write_digis)},
    [HR_PIXEL_CLUSTERS] = {HR_NAME(hr_read_clusters), HR_NAME(hr_write_clusters)},
    [HR_PIXEL_HITS] = {HR_NAME(hr_read_hits), HR_NAME(hr_write_hits)},
    [HR_PIXEL_DOUBLETS] = {HR_NAME(hr_read_doublets), HR_NAME(hr_write_doublets)},
    [HR_PIXEL_CONNECTIONS] = {HR_NAME(hr_read_connections), HR_NAME(hr_write_connections)},
    [HR_PIXEL_TUPLES] = {HR_NAME(hr_read_tuples), HR_NAME(hr_write_tuples)},
    [HR_PIXEL_FITS] = {HR_NAME(hr_read_fits), HR_NAME(hr_write_fits)},
    [HR_PIXEL_TRACKS] = {HR_NAME(hr_read_tracks), HR_NAME(hr_write_tracks)},
    [HR_PIXEL_VERTICES] = {NULL, HR_NAME(hr_write_vertices)},
};

/* For few events, in threads of a GPU. More would only make each barrier slower. */
static const int32_t busy_threads[HR_PIXEL_N_TABLES] = {
    [HR_PIXEL_DIGIS] = 16384,    [HR_PIXEL_CLUSTERS] = 16384,    [HR_PIXEL_HITS] = 16384,
    [HR_PIXEL_DOUBLETS] = 16384, [HR_PIXEL_CONNECTIONS] = 16384, [HR_PIXEL_TUPLES] = 16384,
    [HR_PIXEL_FITS] = 8192,      [HR_PIXEL_TRACKS] = 4096,       [HR_PIXEL_VERTICES] = 512};

enum {
    NEED_BINS =
        HR_BIT(HR_PIXEL_DOUBLETS) | HR_BIT(HR_PIXEL_CONNECTIONS) | HR_BIT(HR_PIXEL_TUPLES) | HR_BIT(HR_PIXEL_TRACKS)
};

/* A first guess, from the largest input; workspaces that overflow grow. */
static size_t workspace_bytes(const hr_job *job)
{
    enum { BYTES_FOR_EACH_ROW = 384, DIGIS_FOR_EACH_ROW = 2, LEAST_BYTES = 1 << 16 };
    int32_t most = 0;
    for (int t = 0; t < HR_PIXEL_N_TABLES; t++)
        for (int32_t e = 0; hr_is_given(job, t) && e < job->n_events; e++)
            most = hr_max(most, job->host_first_row[t][e + 1] - job->host_first_row[t][e]);
    if (hr_is_given(job, HR_PIXEL_RAW))
        most = job->tables[HR_PIXEL_RAW].n_values / job->n_events;
    if (hr_is_given(job, HR_PIXEL_RAW) || hr_is_given(job, HR_PIXEL_DIGIS))
        most /= DIGIS_FOR_EACH_ROW;
    return LEAST_BYTES + BYTES_FOR_EACH_ROW * (size_t)most;
}

static void run_steps(hr_stream *stream, const hr_job *job, const hr_pixel_args *args)
{
    for (int t = 0; t < HR_PIXEL_N_TABLES; t++) {
        stream->busy_threads = busy_threads[t];
        if (hr_is_given(job, t) && tables[t].read) {
            hr_pixel_args reading = *args;
            reading.rows = job->tables[t];
            tables[t].read(stream, &reading, job->n_events);
        } else if (hr_is_computed(job, t) && compute[t]) {
            compute[t](stream, args, job->n_events);
        } else {
            continue;
        }
        hr_lap(stream, job->schemas[t].name);
        if (t == HR_PIXEL_HITS && job->computed & NEED_BINS) {
            HR_NAME(hr_bin_hits)(stream, args, job->n_events);
            hr_lap(stream, "binning");
        }
    }
}

hepreco_status HR_NAME(hr_run_pixel)(hr_stream *stream, hr_job *job)
{
    hr_pixel_args args = {
        .config = *(const hr_pixel_config *)job->config, .wanted = job->wanted, .rows = job->tables[HR_PIXEL_RAW]};
    args.events =
        hr_open_workspaces(stream, job->n_events, workspace_bytes(job), sizeof *args.events, job->fault_codes);
    HR_TRY(hr_stream_status(stream));
    HR_WITH_ARGUMENTS (stream, args)
        run_steps(stream, job, &args);

    HR_NAME(hr_open_pixel_tables)(stream, job, &args);
    for (int t = 0; t <= HR_PIXEL_VERTICES; t++) {
        args.rows = job->tables[t];
        stream->busy_threads = t < HR_PIXEL_TRACKS ? 0 : HR_MAX_TEAM_SIZE;
        if (hr_is_wanted(job, t) && args.rows.n_rows > 0)
            tables[t].write(stream, &args, job->n_events);
    }
    stream->busy_threads = 0;
    hr_check_workspaces(stream);
    hr_lap(stream, "output");
    if (hr_stream_status(stream) || !args.config.settings.adaptive_vertices || !hr_is_computed(job, HR_PIXEL_VERTICES))
        return hr_stream_status(stream);
    return HR_NAME(hr_fit_adaptive_vertices)(stream, job, &args.config.settings);
}
