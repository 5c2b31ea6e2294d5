/* `hepreco pixel`, `its` and `ecal`. */
#include "cli/messages.h"
#include "io/record.h"
#include "tools/reconstruction.h"
#include "tools/scores.h"

#include <inttypes.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

static const double checkpoint_seconds = 2;

static hepreco_status write_table(hr_reconstruction *run, const hr_schema *schema, const hepreco_table *table,
                                  hr_error *error)
{
    json_int_t before = json_integer_value(json_object_get(run->rows, schema->name));
    if (json_object_set_new(run->rows, schema->name, json_integer(before + table->n_rows)) != 0)
        return hr_out_of_memory(error);
    return hr_write_table(&run->output, schema->name, table, schema->event_position, error);
}

/* The inputs that are written too: results, and what the chain needs to go on from a dump or from where it stops. */
static uint32_t passed_on(const hr_task *task)
{
    const hr_kind *kind = task->kind;
    uint32_t dumped = task->session.chain->dumped, tables = dumped | HR_BIT(hr_last_stage(task));
    bool follows = false;
    for (int t = 0; t < kind->n_tables; t++) {
        tables |= (kind->tables[t].is_result ? HR_BIT(t) : 0) | (follows ? kind->tables[t].needs : 0);
        follows |= dumped & HR_BIT(t) || (task->arguments->stop_after && t == hr_last_stage(task));
    }
    return tables;
}

static hepreco_status write_outputs(hr_reconstruction *run, const hr_chunk *chunk, hr_error *error)
{
    const hr_task *task = &run->task;
    const hepreco_chain *chain = task->session.chain;
    for (int t = 0; t < task->kind->n_tables; t++) {
        const hr_frame *input = passed_on(task) & HR_BIT(t) ? hr_chunk_input(task, chunk, t) : NULL;
        if (chain->outputs[t] || input)
            HR_TRY(
                write_table(run, &task->kind->tables[t], chain->outputs[t] ? chain->outputs[t] : &input->table, error));
    }
    for (int64_t event = 0; event < chunk->n_events; event++) {
        hr_error why;
        HR_TRY(hr_add_event(&run->output, hepreco_table_event_number(hr_last_table(task, chunk), event),
                            hr_mark_of(&run->source, chunk, event, &why), error));
    }
    return hr_write_events(&run->output, error);
}

/* With no events at all, the files still get their headers. */
static hepreco_status write_headers(hr_reconstruction *run, hr_error *error)
{
    const hr_kind *kind = run->task.kind;
    int last = hr_last_stage(&run->task);
    hr_dataset empty = {0};
    hepreco_status status = HEPRECO_OK;
    for (int t = 0; t <= last && !status; t++) {
        const hr_schema *schema = &kind->tables[t];
        if (t != last && !schema->is_result)
            continue;
        hr_frame *frame = hr_dataset_frame(&empty, schema->name);
        for (int c = 0; c < schema->n_columns && !status; c++)
            if (schema->columns[c].role != HR_EXTRA)
                status = hr_frame_add_columns(frame, &schema->columns[c], 1, error);
        status = status ? status : write_table(run, schema, &frame->table, error);
    }
    hr_dataset_free(&empty);
    return status ? status : hr_write_events(&run->output, error);
}

json_t *hr_progress_of(const hr_reconstruction *run)
{
    const hepreco_chain *chain = run->task.session.chain;
    size_t peak = hepreco_peak_bytes(chain) > run->peak_bytes ? hepreco_peak_bytes(chain) : run->peak_bytes;
    json_t *progress = json_pack("{sI sO ss si sO sI}", "events", (json_int_t)run->n_events, "rows", run->rows,
                                 "backend", hepreco_backend(chain), "threads", chain->threads, "stage_seconds",
                                 run->stage_seconds, "peak_bytes", (json_int_t)peak);
    json_object_update_new(progress, hr_losses_as_json(&run->losses));
    return progress;
}

/* What only a run that goes on needs is left out of the record. */
static json_t *summary_of(const hr_reconstruction *run)
{
    json_t *summary = hr_progress_of(run);
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    json_object_set_new(summary, "peak_resident_bytes", json_integer((json_int_t)usage.ru_maxrss * 1024));
    json_object_del(summary, "good_inputs");
    json_object_del(summary, "emptiness");
    return summary;
}

/* What the finished events were made from, beyond the record and the files' fingerprints. */
static json_t *history_of(const hr_reconstruction *run)
{
    return json_pack("[IO]", (json_int_t)run->checksum, run->task.contexts);
}

static void add_stage_time(hr_reconstruction *run, const char *step, double seconds)
{
    json_object_set_new(run->stage_seconds, step,
                        json_real(seconds + json_number_value(json_object_get(run->stage_seconds, step))));
}

void hr_add_progress(hr_reconstruction *run, const json_t *progress)
{
    const char *name;
    json_t *value;
    run->n_events += json_integer_value(json_object_get(progress, "events"));
    hr_add_losses(&run->losses, progress);
    size_t peak = (size_t)json_integer_value(json_object_get(progress, "peak_bytes"));
    run->peak_bytes = peak > run->peak_bytes ? peak : run->peak_bytes;
    json_object_foreach (json_object_get(progress, "rows"), name, value)
        json_object_set_new(
            run->rows, name,
            json_integer(json_integer_value(value) + json_integer_value(json_object_get(run->rows, name))));
    json_object_foreach (json_object_get(progress, "stage_seconds"), name, value)
        add_stage_time(run, name, json_number_value(value));
}

hepreco_status hr_keep_progress(hr_reconstruction *run, hr_error *error)
{
    double now = omp_get_wtime();
    hr_show_progress(run->n_events, run->task.simulator ? run->source.most_events : 0, now - run->start);
    if (now - run->start >= checkpoint_seconds) /* a short run's warnings wait, as it may yet fail with one of them */
        hr_tell_refusals(&run->losses, run->task.arguments, false);
    if (!run->output.folder || run->task.simulator || now - run->last_checkpoint < checkpoint_seconds)
        return HEPRECO_OK;
    run->last_checkpoint = now;
    json_t *progress = hr_progress_of(run);
    json_object_set_new(progress, "history", history_of(run));
    return hr_write_checkpoint(&run->output, progress, error);
}

/* Whether the chain's main result, or the stage that the run stops after, is empty so far. */
static bool has_found_nothing(const hr_reconstruction *run)
{
    const hr_task *task = &run->task;
    int last = hr_last_stage(task);
    const char *name = last == task->kind->last_stage && task->frontend->scorer
                           ? task->frontend->scorer->results[0].name
                           : task->kind->tables[last].name;
    return json_object_get(run->rows, name) && !json_integer_value(json_object_get(run->rows, name));
}

/* Refused events are no inefficiency, so a chunk that has some is scored on a copy without them. */
static hepreco_status score_chunk(hr_reconstruction *run, const hr_chunk *chunk, bool has_refusals, hr_error *error)
{
    hr_task *task = &run->task;
    if (!has_refusals)
        return hr_add_scores(task, &chunk->tables, NULL, error);
    hepreco_table *const *outputs = task->session.chain->outputs;
    hr_dataset truth = {0}, found = {0};
    hepreco_status status = HEPRECO_OK;
    for (int64_t event = 0; event < chunk->n_events; event++) {
        if (hepreco_table_event_status(hr_last_table(task, chunk), event))
            continue;
        for (int i = 0; i < chunk->tables.n && !status; i++)
            status = hr_frame_append(hr_dataset_frame(&truth, chunk->tables.names[i]), &chunk->tables.frames[i].table,
                                     event, 1, error);
        for (int t = 0; t < task->kind->n_tables && !status; t++)
            if (outputs[t])
                status =
                    hr_frame_append(hr_dataset_frame(&found, task->kind->tables[t].name), outputs[t], event, 1, error);
    }
    if (!status && truth.n)
        status = hr_add_scores(task, &truth, &found, error);
    hr_dataset_free(&truth);
    hr_dataset_free(&found);
    return status;
}

static hepreco_status process(hr_reconstruction *run, const hr_chunk *chunk, hr_error *error)
{
    hr_task *task = &run->task;
    double start = omp_get_wtime();
    HR_TRY(hr_run_chunk(&run->source, chunk, error));
    run->chain_seconds += omp_get_wtime() - start;
    const char *step;
    double seconds;
    for (int i = 0; (step = hepreco_step_time(task->session.chain, i, &seconds)); i++)
        add_stage_time(run, step, seconds);
    run->weight += chunk->weight;
    run->n_events += chunk->n_events;
    run->checksum = chunk->checksum;
    int64_t n_refused = run->losses.n_refused;
    HR_TRY(hr_count_refusals(&run->losses, &run->source, chunk, error));
    if (task->frontend->after_run)
        HR_TRY(task->frontend->after_run(&task->session, error));
    HR_TRY(write_outputs(run, chunk, error));
    if (run->ranks.n_ranks <= 1 && task->simulator && !task->arguments->raw && task->frontend->scorer &&
        hr_last_stage(task) == task->kind->last_stage)
        HR_TRY(score_chunk(run, chunk, run->losses.n_refused > n_refused, error));
    if (has_found_nothing(run) && !run->losses.emptiness.status && run->losses.n_refused == n_refused)
        hr_explain_emptiness(&run->losses, &run->source, chunk);
    return run->ranks.n_ranks > 1 ? HEPRECO_OK : hr_keep_progress(run, error);
}

static void *read_chunk(void *context)
{
    hr_reading *next = context;
    next->status = hr_next_chunk(next->source, &next->chunk, &next->error);
    return NULL;
}

/* The next chunk is read while this one is reconstructed and written, unless there is only one thread. */
hepreco_status hr_process_events(hr_reconstruction *run, hr_error *error)
{
    bool overlaps = run->task.session.chain->threads > 1 && !run->task.simulator;
    hr_reading *now = &run->readings[0], *next = &run->readings[overlaps];
    now->source = next->source = &run->source;
    read_chunk(now);
    while (!now->status && now->chunk.n_events) {
        pthread_t reader;
        run->source.keeps_context = true;
        bool is_reading = overlaps && pthread_create(&reader, NULL, read_chunk, next) == 0;
        hepreco_status status = process(run, &now->chunk, error);
        if (is_reading)
            pthread_join(reader, NULL);
        run->source.keeps_context = false;
        HR_TRY(status);
        if (!is_reading || (!next->status && !next->chunk.n_events && run->source.waits))
            read_chunk(next);
        hr_reading *done = now;
        now = next;
        next = done;
    }
    *error = now->error;
    return now->status;
}

static hepreco_status skip_finished_events(hr_reconstruction *run, const json_t *progress, hr_error *error)
{
    hr_add_progress(run, progress);
    run->n_resumed = run->n_events;
    HR_TRY(hr_skip_events(&run->source, run->n_events, error));
    run->checksum = run->source.checksum;
    /* With ranks, rank 0 may not yet have reached an input that the others had. */
    const json_t *before = json_object_get(progress, "history"), *contexts = json_array_get(before, 1);
    bool is_same =
        run->source.n_events == run->n_events && json_integer_value(json_array_get(before, 0)) == run->checksum;
    for (size_t i = 0; i < json_array_size(contexts); i++)
        is_same &= json_equal(json_array_get(contexts, i), json_array_get(run->task.contexts, i)) != 0;
    if (!is_same || (run->ranks.n_ranks <= 1 && json_array_size(contexts) != json_array_size(run->task.contexts)))
        return hr_fail(
            error, HEPRECO_ERR_USAGE,
            "the run that was stopped in %s had other inputs or options: its events or their conditions have "
            "changed. Repeat those, or leave out --resume",
            run->output.folder);
    hr_tell(run->task.arguments, HR_NOTE, "going on after %" PRId64 " events", run->n_events);
    return HEPRECO_OK;
}

static hepreco_status print_report(const hr_reconstruction *run, hr_error *error)
{
    const hr_task *task = &run->task;
    const hepreco_chain *chain = task->session.chain;
    double rate = run->chain_seconds > 0 ? (double)(run->n_events - run->n_resumed) / run->chain_seconds : 0,
           seconds = omp_get_wtime() - run->start;
    hr_end_progress();
    if (task->arguments->json)
        return hr_print_json(json_pack("{sI sI sO sf sf ss si so*}", "events", (json_int_t)run->n_events, "refused",
                                       (json_int_t)run->losses.n_refused, "rows", run->rows, "events_per_second", rate,
                                       "seconds", seconds, "backend", hepreco_backend(chain), "threads", chain->threads,
                                       "scores", task->scorer ? hr_scores_as_json(task) : NULL),
                             error);
    printf("%" PRId64 "%s event%s", run->n_events, task->simulator ? " simulated" : "", run->n_events == 1 ? "" : "s");
    if (run->losses.n_refused)
        printf(" (%" PRId64 " refused%s)", run->losses.n_refused, run->losses.n_partial ? ", wholly or in part" : "");
    const char *name, *separator = ":";
    json_t *count;
    json_object_foreach (run->rows, name, count) {
        printf("%s %lld %s", separator, json_integer_value(count), name);
        separator = ",";
    }
    printf("%s%s\n", run->output.folder ? ", in " : "", run->output.folder ? run->output.folder : "");
    hr_print_scores(task);
    if (rate > 0 && run->ranks.n_ranks > 1)
        printf("%d ranks, ", run->ranks.n_ranks);
    if (rate > 0)
        printf("speed: %.1f events/s (%s, %d thread%s); %.2f s in all, with %s\n", rate, hepreco_backend(chain),
               chain->threads, chain->threads == 1 ? "" : "s", seconds,
               task->simulator ? "the simulation" : "the files");
    if (!run->output.folder && !task->simulator)
        hr_note("nothing was written: -o DIR writes the tables");
    return HEPRECO_OK;
}

/* The ranks of a node take its GPUs in turn. */
static hepreco_status choose_own_gpu(hr_reconstruction *run, hr_error *error)
{
    hepreco_chain *chain = run->task.session.chain;
    const char *choice = json_string_value(json_object_get(chain->choices, "device"));
    const hr_backend *backend;
    if (!run->ranks.rank_on_node || !choice || strcmp(choice, "gpu") != 0)
        return HEPRECO_OK;
    HR_TRY(hr_load_device_backend(&backend, error));
    char own[32];
    int n_gpus = backend->calls->count();
    snprintf(own, sizeof own, "gpu:%d", n_gpus ? run->ranks.rank_on_node % n_gpus : 0);
    return hr_chain_status(chain, hepreco_set(chain, "device", own), error);
}

static hepreco_status begin(hr_reconstruction *run, const hr_arguments *arguments, hr_error *error)
{
    if (arguments->resume && (!arguments->output || !arguments->n_inputs))
        return hr_fail(error, HEPRECO_ERR_USAGE, "--resume needs an input and -o");
    for (int i = 0; run->ranks.n_ranks > 1 && i < arguments->n_inputs; i++)
        if (strcmp(arguments->inputs[i], "-") == 0)
            return hr_fail(error, HEPRECO_ERR_USAGE, "ranks cannot share standard input: name a file");
    HR_TRY(hr_open_task(&run->task, arguments, !arguments->n_inputs, !arguments->n_inputs, error));
    HR_TRY(choose_own_gpu(run, error));
    HR_TRY(hr_open_source(&run->source, &run->task, error));
    if (!(run->rows = json_object()) || !(run->stage_seconds = json_object()))
        return hr_out_of_memory(error);
    if (run->ranks.rank) {
        hr_open_output_in_memory(&run->output, &run->source);
        return HEPRECO_OK;
    }
    json_t *progress = NULL;
    HR_TRY(hr_open_output(&run->output, &run->source, "reconstruct", &progress, error));
    bool is_dump = run->task.session.chain->dumped || arguments->stop_after;
    hepreco_status status = is_dump ? hr_write_conditions(&run->output, error) : HEPRECO_OK;
    if (progress && !status)
        status = skip_finished_events(run, progress, error);
    json_decref(progress);
    return status;
}

static hepreco_status reconstruct(hr_reconstruction *run, const hr_arguments *arguments, hr_error *error)
{
    hepreco_status status = begin(run, arguments, error);
    if (run->ranks.n_ranks > 1)
        status = hr_process_shares(run, status, error);
    else if (!status)
        status = hr_process_events(run, error);
    if (status || run->ranks.rank)
        return status;
    HR_TRY(hr_check_inputs_had_events(&run->losses, error));
    if (!run->n_events)
        HR_TRY(write_headers(run, error));
    HR_TRY(hr_skip_events(&run->source, run->n_events, error)); /* the record needs the other ranks' contexts too */
    HR_TRY(hr_finish_output(&run->output, summary_of(run), error));
    hr_tell_refusals(&run->losses, arguments, true);
    if (has_found_nothing(run) && run->n_events > run->losses.n_refused)
        hr_tell(arguments, HR_WARNING, "nothing was found: %s",
                run->losses.emptiness.status ? run->losses.emptiness.message
                                             : "the events are empty, or partly refused");
    return print_report(run, error);
}

int hr_reconstruct_command(int argc, char **argv)
{
    const hr_frontend *frontend = hr_find_frontend(argv[0]);
    char about[4096], stages[300] = "";
    for (int t = 0; t <= frontend->kind->last_stage; t++)
        snprintf(stages + strlen(stages), sizeof stages - strlen(stages), " %s", frontend->kind->tables[t].name);
    snprintf(
        about, sizeof about,
        "%s.\nAn INPUT is a file, gzipped or not, a folder, or - for standard input. With none, it simulates events "
        "and scores the result.\vTables:%s\n\nExamples:\n%s",
        frontend->about, stages, frontend->examples ? frontend->examples : "");
    hr_arguments arguments;
    hr_parse_arguments(argc, argv, HR_RECONSTRUCT, "[INPUT...]", about, &arguments);

    hr_reconstruction run = {.start = omp_get_wtime()};
    hr_error error = {0};
    hepreco_status status = hr_join_ranks(&run.ranks, argc, argv, &error);
    if (run.ranks.rank)
        hr_be_quiet();
    status = status ? status : reconstruct(&run, &arguments, &error);
    if (!status)
        hr_sum_up_task(&run.task);
    bool differs = run.task.differs, has_refused = run.losses.n_refused;
    hr_free_losses(&run.losses);
    hr_close_output(&run.output, status);
    hr_free_chunk(&run.readings[0].chunk);
    hr_free_chunk(&run.readings[1].chunk);
    hr_close_source(&run.source);
    hr_close_task(&run.task);
    json_decref(run.rows);
    json_decref(run.stage_seconds);
    hr_forget_record(&arguments);
    int outcome = has_refused ? HR_EXIT_REFUSED : differs ? HR_EXIT_DIFFERS : HR_EXIT_DONE;
    return hr_leave_ranks(&run.ranks, !status ? outcome : run.ranks.rank ? HR_EXIT_DONE : hr_report(&error));
}
