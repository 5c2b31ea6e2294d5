/* The order of the passes, and the stages that each runs. A pass finds the tracks of one iteration and one length. */
#include "its/exchange.h"

static bool makes(const hr_its_frame *frame, int table) { return frame->computed & HR_BIT(table); }

static bool is_whole_chain(const hr_its_frame *frame)
{
    uint32_t candidates = HR_BIT(HR_ITS_TRACKS + 1) - HR_BIT(HR_ITS_TRACKLETS);
    return (frame->computed & candidates) == candidates;
}

static bool knows_iterations(const hr_its_frame *frame)
{
    for (int table = HR_ITS_TRACKLETS; table < HR_ITS_TRACKS; table++)
        if (hr_is_given(frame->job, table) && !(hr_its_tuple_rows){.rows = frame->job->tables[table]}.iteration)
            return false;
    return true;
}

/* An iteration takes the clusters that earlier tracks have left. So a run that is to give every iteration's candidates
 * goes on to the tracks, even if it does not write them. */
void HR_NAME(hr_its_plan_stages)(hr_its_frame *frame)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    frame->computed = frame->job->computed;
    if (settings->iteration < 0 && knows_iterations(frame))
        for (int table = HR_ITS_TRACKS; table > 0 && !hr_is_computed(frame->job, table); table--)
            frame->computed |= HR_BIT(table);
    if (settings->per_vertex && settings->vertex < 0 && hr_its_has_given_candidates(frame))
        hr_fail(&frame->stream->error, HEPRECO_ERR_USAGE,
                "per_vertex must start from the clusters, since candidates do not say which vertex they were made for");
}

static bool runs_all_iterations(const hr_its_frame *frame)
{
    return makes(frame, HR_ITS_TRACKS) && knows_iterations(frame);
}

static bool runs_each_vertex(const hr_its_frame *frame)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    return settings->per_vertex && settings->vertex < 0 && is_whole_chain(frame);
}

static hr_its_pass start_iteration(const hr_its_frame *frame, int32_t number, int32_t iteration)
{
    const hr_its_constants *constants = &frame->args.constants;
    return (hr_its_pass){number, number, iteration, runs_each_vertex(frame) ? 0 : constants->settings.vertex,
                         constants->layers.n};
}

hr_its_pass HR_NAME(hr_its_first_pass)(const hr_its_frame *frame)
{
    return start_iteration(frame, 0,
                           runs_all_iterations(frame) ? 0 : hr_max(frame->args.constants.settings.iteration, 0));
}

bool HR_NAME(hr_its_next_pass)(const hr_its_frame *frame, hr_its_pass *pass)
{
    const hr_its_config *config = frame->config;
    int32_t next = pass->iteration + 1;
    pass->number++;
    if (--pass->length >= config->iterations[pass->iteration].min_length)
        return true;
    if (runs_each_vertex(frame) && ++pass->vertex < frame->most_vertices) {
        pass->graph = pass->number, pass->length = config->constants.layers.n;
        return true;
    }
    while (next < config->n_iterations && config->iterations[next].upc && !frame->has_upc)
        next++;
    *pass = start_iteration(frame, pass->number, next);
    return runs_all_iterations(frame) && next < config->n_iterations;
}

static void run_stage(hr_its_frame *frame, int table)
{
    static void (*const stages[])(hr_its_frame *) = {HR_ITS_STAGES(HR_STAGE_FUNCTION)};
    if (hr_stream_status(frame->stream))
        return;
    if (hr_is_given(frame->job, table)) {
        hr_its_read_candidates(frame, table);
    } else if (makes(frame, table)) {
        stages[table](frame);
        if (table < HR_ITS_ROADS ? frame->args.pass.number == frame->args.pass.graph : table < HR_ITS_TRACKS)
            hr_its_keep_candidates(frame, table);
    }
    hr_lap(frame->stream, frame->job->schemas[table].name);
}

void HR_NAME(hr_its_build_graph)(hr_its_frame *frame)
{
    run_stage(frame, HR_ITS_TRACKLETS);
    run_stage(frame, HR_ITS_CELLS);
    run_stage(frame, HR_ITS_NEIGHBOURS);
    if (!makes(frame, HR_ITS_ROADS) || hr_stream_status(frame->stream))
        return;
    if (hr_its_uses_levels(&frame->args))
        HR_NAME(hr_its_settle_levels)(frame);
    HR_NAME(hr_its_summarise_cells)(frame);
}

void HR_NAME(hr_its_build_fits)(hr_its_frame *frame)
{
    frame->args.roads = frame->args.fits = (hr_its_candidates){0};
    run_stage(frame, HR_ITS_ROADS);
    run_stage(frame, HR_ITS_FITS);
}

void HR_NAME(hr_its_take_tracks)(hr_its_frame *frame) { run_stage(frame, HR_ITS_TRACKS); }
