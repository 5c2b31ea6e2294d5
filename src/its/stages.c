/* The ITS chain's stages, in order, for one time frame. */
#include "its/exchange.h"
#include "offload/buckets.h"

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
    args->first_claim = HR_TAKE(stream, int32_t, args->index.n);
    args->tracks.slots = HR_TAKE(stream, int32_t, most *(size_t)args->constants.layers.n);
    args->tracks.states = HR_TAKE(stream, float, most *HR_ITS_FIT_FLOATS);
    args->tracks.origins = HR_TAKE(stream, struct hr_its_origin, most);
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
        HR_NAME(hr_its_run_passes)(frame);
    /* Wrong vertices leave most clusters unused, so only then is it worth running the vertexer to judge them. */
    bool is_poor = selects && (int64_t)args->tracks.n * args->constants.layers.n < args->index.n / 2;
    if (is_poor && hr_is_given(frame->job, HR_ITS_VERTICES) && !hr_stream_status(stream))
        HR_NAME(hr_its_check_vertices)(frame);
    if (hr_is_computed(frame->job, HR_ITS_TRACKS) && !frame->is_at_fault && !hr_stream_status(stream))
        HR_NAME(hr_its_write_tracks)(frame);
}

hepreco_status HR_NAME(hr_run_its)(hr_stream *stream, hr_job *job)
{
    const hr_its_config *config = job->config;
    hr_rows given[HR_ITS_TRACKS - HR_ITS_TRACKLETS] = {0};
    hr_its_exchange exchange = {.given = given};
    hr_its_frame frame = {.stream = stream,
                          .job = job,
                          .config = config,
                          .args.constants = config->constants,
                          .beam_x = config->constants.settings.beam_x,
                          .beam_y = config->constants.settings.beam_y,
                          .exchange = &exchange};
    if (!HR_NAME(hr_its_survey)(&frame))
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
    return hr_stream_status(stream);
}
