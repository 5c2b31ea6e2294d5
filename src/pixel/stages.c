/* Takes a batch through the stages of stages.h. */
#include "pixel/stage.h"

#include <string.h>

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

/* For few events on a GPU. More threads would only make each barrier slower. */
static const int32_t busy_threads[HR_PIXEL_N_TABLES] = {
    [HR_PIXEL_DIGIS] = 16384,       [HR_PIXEL_CLUSTERS] = 16384, [HR_PIXEL_HITS] = 16384, [HR_PIXEL_DOUBLETS] = 16384,
    [HR_PIXEL_CONNECTIONS] = 16384, [HR_PIXEL_TUPLES] = 16384,   [HR_PIXEL_FITS] = 8192,  [HR_PIXEL_TRACKS] = 4096};

enum {
    NEED_BINS =
        HR_BIT(HR_PIXEL_DOUBLETS) | HR_BIT(HR_PIXEL_CONNECTIONS) | HR_BIT(HR_PIXEL_TUPLES) | HR_BIT(HR_PIXEL_TRACKS)
};

static void *take_cleared(hr_stream *stream, size_t bytes)
{
    void *memory = hr_take(stream, bytes), *zeros = hr_take_from(stream, &stream->staging, bytes);
    if (zeros)
        hr_upload(stream, memory, memset(zeros, 0, bytes), bytes);
    return memory;
}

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

hepreco_status HR_NAME(hr_run_pixel)(hr_stream *stream, hr_job *job)
{
    hr_pixel_args args = {
        .config = *(const hr_pixel_config *)job->config, .fault_codes = job->fault_codes, .wanted = job->wanted};
    size_t n = (size_t)job->n_events;
    args.events = take_cleared(stream, (sizeof *args.events + sizeof *args.sizes) * n);
    HR_TRY(hr_stream_status(stream));
    args.sizes = (hr_pixel_sizes *)(args.events + n);
    hr_open_workspaces(stream, job->n_events, workspace_bytes(job), job->fault_codes);

    for (int t = 0; t < HR_PIXEL_N_TABLES; t++) {
        hr_pixel_step *step = hr_is_given(job, t) ? tables[t].read : hr_is_computed(job, t) ? compute[t] : NULL;
        if (!step)
            continue;
        args.rows = job->tables[t == HR_PIXEL_DIGIS && hr_is_computed(job, t) ? HR_PIXEL_RAW : t];
        stream->busy_threads = busy_threads[t];
        step(stream, &args, job->n_events);
        hr_lap(stream, job->schemas[t].name);
        if (t == HR_PIXEL_HITS && job->computed & NEED_BINS) {
            HR_NAME(hr_bin_hits)(stream, &args, job->n_events);
            hr_lap(stream, "binning");
        }
    }
    stream->busy_threads = 0;
    HR_TRY(hr_check_workspaces(stream));

    const hr_pixel_sizes *sizes = hr_view(stream, args.sizes, sizeof *sizes * n);
    const hr_fault_code *fault_codes = hr_view(stream, args.fault_codes, sizeof *fault_codes * n);
    for (int t = 0; t <= HR_PIXEL_VERTICES; t++) {
        if (!hr_is_wanted(job, t))
            continue;
        hr_open_pixel_table(stream, job, &args, t, sizes, fault_codes);
        tables[t].write(stream, &args, job->n_events);
    }
    hepreco_status status = hr_check_workspaces(stream);
    hr_lap(stream, "output");
    if (status || !args.config.settings.adaptive_vertices || !hr_is_computed(job, HR_PIXEL_VERTICES))
        return status;
    return HR_NAME(hr_fit_adaptive_vertices)(stream, job, &args.config.settings);
}
