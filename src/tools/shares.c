/* A run on several ranks. In each round every rank takes an equal share of consecutive events, and passes over the
 * others'. Rank 0 then appends their rows in order, so the files are those of one process. */
#include "tools/reconstruction.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNKS_IN_SHARE = 4, MOST_EVENTS_IN_SHARE = 1 << 20 };

typedef struct {
    json_int_t first, share; /* events; a share of 0 ends the run */
    int status;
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

static void send_bytes(const hepreco_ranks *ranks, const char *bytes, size_t n)
{
    ranks->send(ranks->context, &n, sizeof n);
    ranks->send(ranks->context, bytes, n);
}

/* The caller frees them. */
static char *receive_bytes(const hepreco_ranks *ranks, int rank, size_t *n)
{
    ranks->receive(ranks->context, rank, n, sizeof *n);
    char *bytes = needed(ranks, malloc(*n + 1));
    ranks->receive(ranks->context, rank, bytes, *n);
    return bytes;
}

static void send_json(const hepreco_ranks *ranks, json_t *object)
{
    char *text = needed(ranks, json_dumps(object, JSON_COMPACT));
    send_bytes(ranks, text, strlen(text));
    free(text);
    json_decref(object);
}

static json_t *receive_json(const hepreco_ranks *ranks, int rank)
{
    size_t n;
    char *text = receive_bytes(ranks, rank, &n);
    json_t *object = needed(ranks, json_loadb(text, n, 0, NULL));
    free(text);
    return object;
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

static void send_share(hr_reconstruction *run, hepreco_status status, hr_error *error)
{
    hr_output *output = &run->output;
    json_t *files = json_array();
    for (const hr_output_file *file = output->files; !status && file < output->files + output->n_files; file++)
        if (fflush(file->file) != 0 ||
            json_array_append_new(files, json_pack("[ssb]", file->name, file->header, file->is_started)))
            status = hr_out_of_memory(error);
    send_json(&run->ranks, json_pack("[ioo]", status, status ? json_null() : hr_progress_of(run), files));
    if (status)
        send_bytes(&run->ranks, error->message, strlen(error->message) + 1);
    for (const hr_output_file *file = output->files; !status && file < output->files + output->n_files; file++) {
        send_bytes(&run->ranks, file->bytes, file->n_bytes);
        (void)fseek(file->file, 0, SEEK_SET); /* in memory, so it cannot fail */
    }
    run->n_events = 0;
    hr_free_losses(&run->losses);
    json_object_clear(run->rows);
    json_object_clear(run->stage_seconds);
}

/* After a failure, what the rank sends is still taken, so that it does not wait for ever. */
static hepreco_status receive_share(hr_reconstruction *run, int rank, hepreco_status status, hr_error *error)
{
    json_t *message = receive_json(&run->ranks, rank), *entry;
    hepreco_status theirs = (hepreco_status)json_integer_value(json_array_get(message, 0));
    size_t i, n;
    if (theirs) {
        char *text = receive_bytes(&run->ranks, rank, &n);
        status = status ? status : hr_fail(error, theirs, "%s", text);
        free(text);
    }
    json_array_foreach (theirs ? NULL : json_array_get(message, 2), i, entry) {
        char *bytes = receive_bytes(&run->ranks, rank, &n);
        if (!status)
            status = hr_write_bytes(&run->output, json_string_value(json_array_get(entry, 0)),
                                    json_string_value(json_array_get(entry, 1)), json_is_true(json_array_get(entry, 2)),
                                    bytes, n, error);
        free(bytes);
    }
    if (!status)
        hr_add_progress(run, json_array_get(message, 1));
    json_decref(message);
    return status;
}

static hepreco_status gather(hr_reconstruction *run, hepreco_status status, hr_error *error)
{
    if (run->ranks.rank)
        send_share(run, status, error);
    for (int rank = 1; !run->ranks.rank && rank < run->ranks.n_ranks; rank++)
        status = receive_share(run, rank, status, error);
    return status;
}

/* Shares start at one event, so that a short input is shared too, and double until they are worth a round. */
static round_plan plan_next(const hr_reconstruction *run, round_plan last, hepreco_status status)
{
    json_int_t first = last.first + last.share * run->ranks.n_ranks;
    bool grows = 2 * run->weight <= CHUNKS_IN_SHARE * run->source.chunk_weight && last.share < MOST_EVENTS_IN_SHARE;
    return (round_plan){first, run->n_events < first ? 0 : last.share << grows, (int)status};
}

hepreco_status hr_process_shares(hr_reconstruction *run, hepreco_status status, hr_error *error)
{
    status = gather(run, status, error);
    round_plan plan = agree(&run->ranks, (round_plan){run->n_events, 1, (int)status});
    while (plan.share && !plan.status) {
        run->weight = 0;
        status = gather(run, process_share(run, plan, error), error);
        if (!status && !run->ranks.rank)
            status = hr_keep_progress(run, error);
        plan = agree(&run->ranks, plan_next(run, plan, status));
    }
    return (hepreco_status)plan.status;
}
