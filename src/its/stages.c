/* The ITS chain's stages, in order, for a batch of time frames. */
#include "its/exchange.h"

/* Every track has some clusters that no better one has, which bounds their number. */
static void open_tracks(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_args *args = &frame->args;
    const hr_its_settings *settings = &args->constants.settings;
    int32_t shortest = args->constants.layers.n;
    for (int32_t i = 0; i < frame->config->n_iterations; i++)
        shortest = hr_min(shortest, frame->config->iterations[i].min_length);
    size_t most = (size_t)(args->index.n / (shortest - settings->cluster_sharing - settings->share_first_cluster));
    args->selection.first_claim = HR_TAKE(stream, int32_t, args->index.n);
    args->selection.progress = HR_TAKE(stream, struct hr_its_progress, 1);
    args->tracks.slots = HR_TAKE(stream, int32_t, most *(size_t)args->constants.layers.n);
    args->tracks.states = HR_TAKE(stream, float, most *HR_ITS_FIT_FLOATS);
    args->tracks.origins = HR_TAKE(stream, struct hr_its_origin, most);
}

/* Wrong vertices leave most clusters unused, so only then is it worth running the vertexer to judge them. */
static void check_given_vertices(hr_its_frame *batch)
{
    const int32_t alone[] = {0, batch->args.tracks.n}, *first_track = alone;
    if (batch->n_events > 1)
        first_track = HR_VIEW(batch->stream, batch->job->tables[HR_ITS_TRACKS].first_row, batch->n_events + 1);
    for (int32_t e = 0; e < batch->n_events && !hr_stream_status(batch->stream); e++) {
        hr_its_frame frame = hr_its_time_frame(batch, e);
        if ((int64_t)(first_track[e + 1] - first_track[e]) * frame.args.constants.layers.n < frame.clusters.n_rows / 2)
            HR_NAME(hr_its_check_vertices)(&frame);
        batch->is_at_fault |= frame.is_at_fault;
    }
}

static void find_tracks(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_args *args = &frame->args;
    HR_NAME(hr_its_plan_stages)(frame);
    bool selects = frame->computed & HR_BIT(HR_ITS_TRACKS);
    args->index = HR_NAME(hr_its_index_clusters)(frame, false);
    args->taken = HR_TAKE(stream, int32_t, args->index.n);
    HR_NAME(hr_fill_ints)(stream, args->taken, args->index.n, HR_ITS_FREE);
    if (selects)
        open_tracks(frame);
    hr_lap(stream, "clusters");
    if (!hr_stream_status(stream))
        HR_NAME(hr_its_run_slices)(frame);
    if (hr_is_computed(frame->job, HR_ITS_TRACKS) && !hr_stream_status(stream)) {
        if (args->constants.settings.extend_tracks)
            HR_NAME(hr_its_extend_tracks)(frame);
        hr_lap(stream, "tracks");
        HR_NAME(hr_its_write_tracks)(frame);
    }
    if (selects && hr_is_given(frame->job, HR_ITS_VERTICES))
        check_given_vertices(frame);
}

/* Only the tables of vertices and tracks know several time frames. And a frame's own vertices may decide its passes. */
static bool can_join_frames(const hr_job *job)
{
    const hr_its_config *config = job->config;
    bool can = !((job->given | job->wanted) & (HR_BIT(HR_ITS_TRACKS) - HR_BIT(HR_ITS_TRACKLETS)));
    for (int32_t i = 0; i < config->n_iterations; i++)
        can &= !config->iterations[i].diamond || !(config->iterations[i].upc || config->constants.settings.per_vertex);
    return can;
}

hepreco_status HR_NAME(hr_run_its)(hr_stream *stream, hr_job *job)
{
    const hr_its_config *config = job->config;
    if (job->n_events > 1 && !can_join_frames(job)) /* the batch runs again in halves */
        return hr_fail(&stream->error, HEPRECO_ERR_MEMORY, "these time frames must run one by one");
    hr_rows given[HR_ITS_TRACKS - HR_ITS_TRACKLETS] = {0};
    hr_its_exchange exchange = {.given = given};
    hr_its_frame frame = {.stream = stream,
                          .job = job,
                          .config = config,
                          .args.constants = config->constants,
                          .n_events = job->n_events,
                          .clusters.rows = job->tables[HR_ITS_CLUSTERS],
                          .exchange = &exchange};
    if (hr_is_given(job, HR_ITS_VERTICES))
        frame.given_vertices.rows = hr_its_view_table(&frame, HR_ITS_VERTICES);
    if (!HR_NAME(hr_its_check_clusters)(&frame))
        return hr_stream_status(stream);
    hr_lap(stream, "clusters");
    HR_NAME(hr_its_find_vertices)(&frame);
    hr_lap(stream, "vertices");
    HR_TRY(hr_stream_status(stream));
    if (job->computed >= HR_BIT(HR_ITS_TRACKLETS) && !frame.is_at_fault)
        find_tracks(&frame);
    if (hr_stream_status(stream) || frame.is_at_fault)
        return hr_stream_status(stream);
    hr_its_write_tables(&frame);
    hr_lap(stream, "output");
    if (config->constants.settings.adaptive_vertices && hr_is_computed(job, HR_ITS_TRACKS))
        HR_NAME(hr_its_fit_adaptive_vertices)(&frame);
    return hr_stream_status(stream);
}
