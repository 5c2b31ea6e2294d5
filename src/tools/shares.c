/* A run on several ranks. In each round every rank takes an equal share of consecutive events, and passes over the
 * others'. It learns from the rank before it where the files end, and writes its own rows there, so the files are those
 * of one process. Only counts and places go from rank to rank. */
#include "tools/reconstruction.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNKS_IN_SHARE = 4, MOST_EVENTS_IN_SHARE = 1 << 20 };

typedef struct {
    int64_t first, share; /* events; a share of 0 ends the run */
    hepreco_status status;
    int syncs; /* the rows so far must reach the disk before the round */
} round_plan;

static round_plan agree(const hepreco_ranks *ranks, round_plan plan)
{
    ranks->broadcast(ranks->context, &plan, sizeof plan);
    return plan;
}

/* A rank that left here would keep the others waiting for ever. */
static void *needed(const hepreco_ranks *ranks, void *memory)
{
    if (!memory)
        ranks->abort(ranks->context);
    return memory;
}

/* Takes the value. */
static void send_json(const hepreco_ranks *ranks, int rank, json_t *value)
{
    char *text = needed(ranks, json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));
    size_t n = strlen(text);
    ranks->send(ranks->context, rank, &n, sizeof n);
    ranks->send(ranks->context, rank, text, n);
    free(text);
    json_decref(value);
}

static json_t *receive_json(const hepreco_ranks *ranks, int rank)
{
    size_t n;
    ranks->receive(ranks->context, rank, &n, sizeof n);
    char *text = needed(ranks, malloc(n + 1));
    ranks->receive(ranks->context, rank, text, n);
    json_t *value = needed(ranks, json_loadb(text, n, JSON_DECODE_ANY, NULL));
    free(text);
    return value;
}

static hepreco_status process_share(hr_reconstruction *run, round_plan plan, hr_error *error)
{
    hr_event_source *source = &run->source;
    int64_t first = plan.first + run->ranks.rank * plan.share, most = source->most_events;
    HR_TRY(hr_skip_events(source, first, error));
    source->most_events = first + plan.share < most ? first + plan.share : most;
    hepreco_status status = hr_process_events(run, error);
    source->most_events = most;
    return status;
}

/* The ends of the files go round the ranks, back to rank 0. They are null once a rank has failed. */
static hepreco_status write_share(hr_reconstruction *run, hepreco_status status, hr_error *error)
{
    const hepreco_ranks *ranks = &run->ranks;
    hr_output_files *files = &run->output.files;
    bool is_last = ranks->rank == ranks->n_ranks - 1;
    status = status ? status : hr_format_batch(files->held, error);
    json_t *ends = ranks->rank ? receive_json(ranks, ranks->rank - 1) : json_array();
    bool writes = !json_is_null(ends) && !status && !(status = hr_adopt_ends(files, ends, false, error)) &&
                  !(status = hr_place_batch(files->held, error));
    json_decref(ends);
    ends = writes ? hr_ends_of_tables(files) : json_null();
    if (!is_last)
        send_json(ranks, ranks->rank + 1, ends);
    status = writes ? hr_write_batch(files->held, error) : status;
    if (is_last)
        send_json(ranks, 0, ends);
    if (ranks->rank)
        return status;
    ends = receive_json(ranks, ranks->n_ranks - 1);
    status = status ? status : hr_adopt_ends(files, ends, false, error);
    json_decref(ends);
    return status;
}

/* Rank 0 gets the counts since the last time, and the first failure. */
static hepreco_status gather(hr_reconstruction *run, hepreco_status status, hr_error *error)
{
    const hepreco_ranks *ranks = &run->ranks;
    if (ranks->rank) {
        error->status = status;
        send_json(ranks, 0, status ? json_null() : hr_progress_of(run));
        if (status)
            ranks->send(ranks->context, 0, error, sizeof *error);
        run->n_events = 0;
        hr_free_losses(&run->losses);
        json_object_clear(run->output.rows);
        json_object_clear(run->stage_seconds);
    }
    for (int rank = 1; !ranks->rank && rank < ranks->n_ranks; rank++) {
        json_t *progress = receive_json(ranks, rank);
        hr_error theirs = {0};
        if (json_is_null(progress))
            ranks->receive(ranks->context, rank, &theirs, sizeof theirs);
        if (!status && theirs.status)
            status = hr_fail(error, theirs.status, "%s", theirs.message);
        if (!status)
            hr_add_progress(run, progress);
        json_decref(progress);
    }
    return status;
}

/* Shares start at one event, so that a short input is shared too, and double until they are worth a round. */
static round_plan plan_next(const hr_reconstruction *run, round_plan last, hepreco_status status, bool has_checkpoint)
{
    int64_t first = last.first + last.share * run->ranks.n_ranks;
    bool grows = 2 * run->weight <= CHUNKS_IN_SHARE * run->source.chunk_weight && last.share < MOST_EVENTS_IN_SHARE;
    bool ends = run->n_events < first;
    return (round_plan){first, ends ? 0 : last.share << grows, status, !status && (ends || has_checkpoint)};
}

/* Takes the checkpoint's progress, which only rank 0 has. A failure ends the run in the next round. */
static hepreco_status sync_files(hr_reconstruction *run, json_t *progress, hr_error *error)
{
    hepreco_status status = gather(run, hr_sync_tables(&run->output.files, error), error);
    if (status || !progress) {
        json_decref(progress);
        return status;
    }
    HR_TRY(hr_send_output(&run->output, progress, error));
    return hr_wait_for_tables(&run->output.files, error);
}

hepreco_status hr_process_shares(hr_reconstruction *run, hepreco_status status, hr_error *error)
{
    run->output.files.is_shared = true;
    status = gather(run, status, error);
    round_plan plan = agree(&run->ranks, (round_plan){run->n_events, 1, status, false});
    while (plan.share && !plan.status) {
        run->weight = 0;
        status = status ? status : process_share(run, plan, error);
        status = gather(run, run->output.folder ? write_share(run, status, error) : status, error);
        if (!status && !run->ranks.rank)
            status = hr_tell_run_progress(run, error);
        json_t *progress = status || run->ranks.rank ? NULL : hr_due_checkpoint(run);
        plan = agree(&run->ranks, plan_next(run, plan, status, progress));
        if (plan.syncs)
            status = sync_files(run, progress, error);
    }
    return plan.status ? plan.status : status;
}
