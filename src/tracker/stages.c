/* The tracker's stages, in order, for one batch. Each round searches the hits that the rounds before it have left. */
#include "tracker/stages.h"
#include "tracker/lists.h"

typedef struct {
    hr_stream *stream;
    hr_job *job;
    hr_tracker_batch batch;
    hr_tracker_list lists[HR_TRACKER_N_TABLES]; /* of the tables that are given or wanted */
} run;

static hr_tracker_stage_fn *const stages[] = {HR_TRACKER_STAGES(HR_STAGE_FUNCTION)};

/* A round needs the tuples of the earlier ones, so its stages run even if an earlier table is the last that is wanted.
 */
static void run_stage(run *all, int table)
{
    bool is_needless = table == HR_TRACKER_SEEDS && hr_is_given(all->job, HR_TRACKER_CANDIDATES);
    if (hr_is_given(all->job, table))
        hr_tracker_give_list(all->stream, table, &all->lists[table], &all->batch);
    else if (!is_needless)
        stages[table](all->stream, all->job, &all->batch);
    if (hr_is_wanted(all->job, table))
        hr_tracker_note_list(all->stream, table, &all->batch, &all->lists[table]);
    hr_lap(all->stream, all->job->schemas[table].name);
}

static void run_rounds(run *all)
{
    hr_stream *stream = all->stream;
    hr_tracker_batch *batch = &all->batch;
    const hr_tracker_config *config = all->job->config;
    static const int32_t zeros[HR_TRACKER_MAX_ROUNDS * HR_TRACKER_N_COUNTERS + 1];
    int32_t *counters = HR_TAKE(stream, int32_t, HR_COUNT(zeros));
    hr_upload(stream, counters, zeros, sizeof zeros);
    batch->n_tuple_rows = counters;
    batch->tuples = HR_TAKE(stream, hr_tracker_tuple, batch->n_rows);
    batch->tuple_rows = HR_TAKE(stream, int32_t, batch->n_rows);
    for (int32_t i = 0; i < config->n_rounds && !hr_stream_status(stream); i++) {
        batch->round = config->rounds[i];
        batch->round_number = i;
        batch->counters = counters + 1 + (int64_t)i * HR_TRACKER_N_COUNTERS;
        HR_NAME(hr_tracker_bin_hits)(stream, batch);
        hr_lap(stream, "hits");
        hr_mark mark = hr_arena_mark(&stream->work), host_mark = hr_arena_mark(&stream->staging);
        run_stage(all, HR_TRACKER_SEEDS);
        run_stage(all, HR_TRACKER_CANDIDATES);
        HR_NAME(hr_tracker_select)(stream, batch);
        hr_lap(stream, "tuples");
        hr_arena_rewind(&stream->work, mark);
        hr_arena_rewind(&stream->staging, host_mark);
    }
}

static void find_tuples(run *all)
{
    hr_tracker_batch *batch = &all->batch;
    hr_tracker_hit_rows hits = {.rows = all->job->tables[HR_TRACKER_HITS]};
    batch->n_rows = hits.n_rows;
    batch->first_row = hits.first_row;
    batch->number = hits.hit;
    batch->x = hits.x, batch->y = hits.y, batch->z = hits.z;
    batch->var_rphi = hits.var_rphi, batch->var_r = hits.var_r, batch->var_z = hits.var_z;
    if (hits.n_rows > HR_TRACKER_MAX_ROWS)
        hr_fail(&all->stream->error, HEPRECO_ERR_MEMORY, "it has more than %d hits", HR_TRACKER_MAX_ROWS);
    HR_NAME(hr_tracker_place_hits)(all->stream, batch);
    for (int table = HR_TRACKER_SEEDS; table <= HR_TRACKER_TUPLES; table++)
        if (hr_is_given(all->job, table))
            hr_tracker_read_list(all->stream, all->job, table, batch, &all->lists[table]);
    hr_lap(all->stream, "hits");
    if (!hr_is_given(all->job, HR_TRACKER_TUPLES))
        run_rounds(all);
    run_stage(all, HR_TRACKER_TUPLES);
    for (int table = HR_TRACKER_SEEDS; table <= HR_TRACKER_TUPLES; table++) {
        if (hr_is_wanted(all->job, table))
            hr_tracker_write_list(all->stream, all->job, table, batch, &all->lists[table]);
        hr_tracker_free_list(&all->lists[table]);
    }
}

hepreco_status HR_NAME(hr_run_tracker)(hr_stream *stream, hr_job *job)
{
    run all = {.stream = stream, .job = job};
    all.batch = (hr_tracker_batch){.constants = ((const hr_tracker_config *)job->config)->constants,
                                   .fault_codes = job->fault_codes,
                                   .n_events = job->n_events,
                                   .is_alone = !stream->calls && stream->threads == 1,
                                   .tracks.rows = job->tables[HR_TRACKER_TRACKS]};
    if (!hr_is_given(job, HR_TRACKER_TRACKS))
        find_tuples(&all);
    for (int table = HR_TRACKER_TRACKS; table < HR_TRACKER_N_TABLES; table++) {
        if (!hr_is_computed(job, table))
            continue;
        stages[table](stream, job, &all.batch);
        hr_lap(stream, job->schemas[table].name);
    }
    return hr_stream_status(stream);
}
