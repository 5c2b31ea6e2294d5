/* `hepreco pixel`, `its` and `ecal`. */
#include "cli/messages.h"
#include "cli/reconstruction.h"
#include "cli/scores.h"

#include <inttypes.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>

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
    uint32_t dumped = task->session.chain->dumped, tables = dumped;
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
    return hr_write_events(&run->output, chain->outputs[hr_last_stage(task)], error);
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
    return status ? status : hr_write_events(&run->output, &(hepreco_table){0}, error);
}

static hepreco_status dump_conditions(hr_reconstruction *run, int place, hr_error *error)
{
    const hr_kind *kind = run->task.kind;
    const char *name = kind->conditions[place].name, *dumped = run->task.frontend->dumped_conditions;
    const hr_rows *rows = &run->task.session.chain->conditions[place].rows;
    if (!dumped || !strstr(dumped, name) || !rows->first_row ||
        (!run->task.session.chain->dumped && !run->task.arguments->stop_after))
        return HEPRECO_OK;
    hepreco_column columns[HR_MAX_COLUMNS];
    int64_t offsets[] = {0, rows->n_rows};
    hepreco_table table = {.n_rows = rows->n_rows, .n_events = 1, .offsets = offsets, .columns = columns};
    for (int c = 0; c < kind->conditions[place].n_columns; c++) {
        const hr_column_spec *spec = &kind->conditions[place].columns[c];
        if (rows->column[c])
            columns[table.n_columns++] = (hepreco_column){
                spec->name, spec->type, HEPRECO_HOST, rows->column[c], hr_type_bytes(spec->type), NULL, NULL};
    }
    return hr_write_table(&run->output, name, &table, -1, error);
}

json_t *hr_progress_of(const hr_reconstruction *run)
{
    const hepreco_chain *chain = run->task.session.chain;
    return json_pack("{sI sI sO ss si sO}", "events", (json_int_t)run->n_events, "refused", (json_int_t)run->n_refused,
                     "rows", run->rows, "backend", hepreco_backend(chain), "threads", chain->threads, "stage_seconds",
                     run->stage_seconds);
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
    run->n_refused += json_integer_value(json_object_get(progress, "refused"));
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
    if (!run->output.folder || run->task.simulator || now - run->last_checkpoint < checkpoint_seconds)
        return HEPRECO_OK;
    run->last_checkpoint = now;
    return hr_write_checkpoint(&run->output, hr_progress_of(run), error);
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
    run->n_refused += hr_report_refusals(task);
    if (task->frontend->after_run)
        HR_TRY(task->frontend->after_run(&task->session, error));
    HR_TRY(write_outputs(run, chunk, error));
    if (run->ranks.n_ranks > 1)
        return HEPRECO_OK;
    if (task->simulator && !task->arguments->raw && task->frontend->scorer &&
        hr_last_stage(task) == task->kind->last_stage)
        HR_TRY(hr_add_scores(task, &chunk->tables, NULL, error));
    return hr_keep_progress(run, error);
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
        bool is_reading = overlaps && pthread_create(&reader, NULL, read_chunk, next) == 0;
        hepreco_status status = process(run, &now->chunk, error);
        if (is_reading)
            pthread_join(reader, NULL);
        HR_TRY(status);
        if (!is_reading)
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
    hr_note("going on after %" PRId64 " events", run->n_events);
    HR_TRY(hr_skip_events(&run->source, run->n_events, error));
    if (run->source.n_events < run->n_events)
        return hr_fail(error, HEPRECO_ERR_USAGE, "the input has fewer events than the run that was stopped");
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
                                       (json_int_t)run->n_refused, "rows", run->rows, "events_per_second", rate,
                                       "seconds", seconds, "backend", hepreco_backend(chain), "threads", chain->threads,
                                       "scores", task->scorer ? hr_scores_as_json(task) : NULL),
                             error);
    printf("%" PRId64 "%s event%s", run->n_events, task->simulator ? " simulated" : "", run->n_events == 1 ? "" : "s");
    if (run->n_refused)
        printf(" (%" PRId64 " refused)", run->n_refused);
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
    hepreco_status status = progress ? skip_finished_events(run, progress, error) : HEPRECO_OK;
    for (int place = 0; !progress && !status && place < run->task.kind->n_conditions; place++)
        status = dump_conditions(run, place, error);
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
    if (!run->n_events)
        HR_TRY(write_headers(run, error));
    HR_TRY(hr_finish_output(&run->output, hr_progress_of(run), error));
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
    bool differs = !status && frontend->sum_up && !frontend->sum_up(&run.task.session);
    hr_close_output(&run.output, status);
    hr_free_chunk(&run.readings[0].chunk);
    hr_free_chunk(&run.readings[1].chunk);
    hr_close_source(&run.source);
    hr_close_task(&run.task);
    json_decref(run.rows);
    json_decref(run.stage_seconds);
    int outcome = run.n_refused ? HR_EXIT_REFUSED : differs ? HR_EXIT_DIFFERS : HR_EXIT_DONE;
    return hr_leave_ranks(&run.ranks, !status ? outcome : run.ranks.rank ? HR_EXIT_DONE : hr_report(&error));
}
