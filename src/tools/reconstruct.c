/* `hepreco CHAIN`. */
#include "io/record.h"
#include "io/save.h"
#include "tools/command.h"
#include "tools/reconstruction.h"
#include "tools/scores.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <string.h>
#include <sys/resource.h>

static const double checkpoint_seconds = 2;

/* The inputs that are written too: results, and what the chain needs to go on from a dump or from where it stops. */
static uint32_t passed_on(const hr_chain_setup *setup)
{
    const hr_kind *kind = setup->kind;
    uint32_t dumped = setup->chain->dumped, tables = dumped | HR_BIT(hr_last_stage(setup));
    bool follows = false;
    for (int t = 0; t < kind->n_tables; t++) {
        tables |= (kind->tables[t].is_result ? HR_BIT(t) : 0) | (follows ? kind->tables[t].needs : 0);
        follows |= dumped & HR_BIT(t) || (setup->request->stop_after && t == hr_last_stage(setup));
    }
    return tables;
}

static hepreco_status write_outputs(hr_reconstruction *run, const hr_chunk *chunk, hr_error *error)
{
    const hr_chain_setup *setup = &run->setup;
    const hepreco_chain *chain = setup->chain;
    for (int t = 0; t < setup->kind->n_tables; t++) {
        const hr_frame *input = passed_on(setup) & HR_BIT(t) ? hr_chunk_input(setup, chunk, t) : NULL;
        if (chain->outputs[t] || input)
            HR_TRY(hr_write_table(&run->output, setup->kind->tables[t].name,
                                  chain->outputs[t] ? chain->outputs[t] : &input->table, error));
    }
    return hr_write_events(&run->output, hr_last_table(setup, chunk), chunk, error);
}

/* With no events at all, the files still get their headers. */
static hepreco_status write_headers(hr_reconstruction *run, hr_error *error)
{
    const hr_kind *kind = run->setup.kind;
    int last = hr_last_stage(&run->setup);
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
        status = status ? status : hr_write_table(&run->output, schema->name, &frame->table, error);
    }
    hr_dataset_free(&empty);
    return status ? status : hr_write_events(&run->output, &(hepreco_table){0}, NULL, error);
}

json_t *hr_progress_of(const hr_reconstruction *run)
{
    const hepreco_chain *chain = run->setup.chain;
    size_t peak = hepreco_peak_bytes(chain) > run->peak_bytes ? hepreco_peak_bytes(chain) : run->peak_bytes;
    json_t *progress = json_pack("{sI sO ss si sO sI}", "events", (json_int_t)run->n_events, "rows", run->output.rows,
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
    return json_pack("[IO]", (json_int_t)run->checksum, run->setup.contexts);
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
    run->n_events += hr_json_count(progress, "events");
    hr_add_losses(&run->losses, progress);
    size_t peak = (size_t)hr_json_count(progress, "peak_bytes");
    run->peak_bytes = peak > run->peak_bytes ? peak : run->peak_bytes;
    json_object_foreach (json_object_get(progress, "rows"), name, value)
        hr_json_add(run->output.rows, name, json_integer_value(value));
    json_object_foreach (json_object_get(progress, "stage_seconds"), name, value)
        add_stage_time(run, name, json_number_value(value));
}

hepreco_status hr_tell_run_progress(hr_reconstruction *run, hr_error *error)
{
    double now = omp_get_wtime();
    HR_TRY(hr_tell_progress(run->setup.request, "events", run->n_events,
                            run->setup.simulator ? run->source.most_events : 0, error));
    if (now - run->start >= checkpoint_seconds) /* a short run's warnings wait, as it may yet fail with one of them */
        hr_tell_refusals(&run->losses, run->setup.request, false);
    return HEPRECO_OK;
}

json_t *hr_due_checkpoint(hr_reconstruction *run)
{
    double now = omp_get_wtime();
    if (!run->output.folder || run->setup.simulator ||
        now - fmax(run->start, run->last_checkpoint) < checkpoint_seconds)
        return NULL;
    run->last_checkpoint = now;
    json_t *progress = hr_progress_of(run);
    json_object_set_new(progress, "history", history_of(run));
    return progress;
}

/* Whether the chain's main result, or the stage that the run stops after, is empty so far. */
static bool has_found_nothing(const hr_reconstruction *run)
{
    const hr_chain_setup *setup = &run->setup;
    int last = hr_last_stage(setup);
    const char *name = last == setup->kind->last_stage && setup->tools->scorer ? setup->tools->scorer->results[0].name
                                                                               : setup->kind->tables[last].name;
    return json_object_get(run->output.rows, name) && !hr_json_count(run->output.rows, name);
}

/* While the chain has the cores, one thread reads ahead. That keeps up with binary files, and others would only take
 * turns with the chain's. The idle threads of LLVM's OpenMP spin for 0.2 s, which is too long if the readers need the
 * cores next; but to wake them for each chunk costs 6%. */
static hepreco_status run_chain(const hr_reconstruction *run, const hr_chunk *chunk, hr_error *error)
{
#ifdef KMP_VERSION_MAJOR
    enum { SPIN_MS = 1 };
    int callers = kmp_get_blocktime();
    kmp_set_blocktime(callers < SPIN_MS ? callers : SPIN_MS);
#endif
    hr_rest_workers(run->setup.readers, !run->setup.chain->backend->calls);
    hepreco_status status = hr_run_chunk(&run->source, chunk, error);
    hr_rest_workers(run->setup.readers, false);
#ifdef KMP_VERSION_MAJOR
    kmp_set_blocktime(callers);
#endif
    return status;
}

static hepreco_status process(hr_reconstruction *run, const hr_chunk *chunk, hr_error *error)
{
    hr_chain_setup *setup = &run->setup;
    double start = omp_get_wtime();
    HR_TRY(run_chain(run, chunk, error));
    run->chain_seconds += omp_get_wtime() - start;
    const char *step;
    double seconds;
    for (int i = 0; (step = hepreco_step_time(setup->chain, i, &seconds)); i++)
        add_stage_time(run, step, seconds);
    run->weight += chunk->weight;
    run->n_events += chunk->n_events;
    run->checksum = chunk->checksum;
    int64_t n_refused = run->losses.n_refused;
    HR_TRY(hr_count_refusals(&run->losses, &run->source, chunk, error));
    if (setup->tools->after_run)
        HR_TRY(setup->tools->after_run(setup, error));
    HR_TRY(write_outputs(run, chunk, error));
    if (run->exported)
        HR_TRY(setup->tools->export_format->write_rows(setup, &chunk->tables, run->exported, error));
    if (run->ranks.n_ranks <= 1 && setup->simulator && !setup->request->raw && setup->tools->scorer &&
        hr_last_stage(setup) == setup->kind->last_stage)
        HR_TRY(hr_add_scores(setup, &chunk->tables, NULL, error));
    if (has_found_nothing(run) && !run->losses.emptiness.status && run->losses.n_refused == n_refused)
        hr_explain_emptiness(&run->losses, &run->source, chunk);
    if (run->ranks.n_ranks > 1)
        return HEPRECO_OK;
    HR_TRY(hr_send_output(&run->output, hr_due_checkpoint(run), error));
    return hr_tell_run_progress(run, error);
}

static hepreco_status read_chunk(void *context, hr_error *error)
{
    hr_reading *next = context;
    return hr_next_chunk(next->source, &next->chunk, error);
}

/* The next chunk is read while this one is reconstructed, unless there is only one thread. */
hepreco_status hr_process_events(hr_reconstruction *run, hr_error *error)
{
    bool overlaps = run->setup.chain->threads > 1 && !run->setup.simulator;
    hr_reading *now = &run->readings[0], *next = &run->readings[overlaps];
    now->source = next->source = &run->source;
    HR_TRY(read_chunk(now, error));
    while (now->chunk.n_events) {
        hr_background reading = {0};
        run->source.keeps_context = true;
        if (overlaps)
            hr_start_background(&reading, true, read_chunk, next);
        hepreco_status status = hr_wait_for(&reading, process(run, &now->chunk, error), error);
        run->source.keeps_context = false;
        HR_TRY(status);
        if (!overlaps || (!next->chunk.n_events && run->source.waits))
            HR_TRY(read_chunk(next, error));
        hr_reading *done = now;
        now = next;
        next = done;
    }
    return HEPRECO_OK;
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
        is_same &= json_equal(json_array_get(contexts, i), json_array_get(run->setup.contexts, i)) != 0;
    if (!is_same || (run->ranks.n_ranks <= 1 && json_array_size(contexts) != json_array_size(run->setup.contexts)))
        return hr_fail(
            error, HEPRECO_ERR_USAGE,
            "the run that was stopped in %s had other inputs or options: its events or their conditions have "
            "changed. Repeat those, or leave out --resume",
            run->output.folder);
    hr_tell(run->setup.request, HEPRECO_NOTE, "going on after %" PRId64 " events", run->n_events);
    return HEPRECO_OK;
}

static hepreco_status give_result(hr_reconstruction *run, hr_error *error)
{
    FILE *text = run->setup.request->result->text;
    const hr_chain_setup *setup = &run->setup;
    const hepreco_chain *chain = setup->chain;
    double rate = run->chain_seconds > 0 ? (double)(run->n_events - run->n_resumed) / run->chain_seconds : 0,
           seconds = omp_get_wtime() - run->start;
    fprintf(text, "%" PRId64 "%s event%s", run->n_events, setup->simulator ? " simulated" : "",
            run->n_events == 1 ? "" : "s");
    if (run->losses.n_refused)
        fprintf(text, " (%" PRId64 " refused%s)", run->losses.n_refused,
                run->losses.n_partial ? ", wholly or in part" : "");
    const char *name, *separator = ":";
    json_t *count;
    json_object_foreach (run->output.rows, name, count) {
        fprintf(text, "%s %lld %s", separator, json_integer_value(count), name);
        separator = ",";
    }
    fprintf(text, "%s%s\n", run->output.folder ? ", in " : "", run->output.folder ? run->output.folder : "");
    hr_print_scores(text, setup);
    if (rate > 0 && run->ranks.n_ranks > 1)
        fprintf(text, "%d ranks, ", run->ranks.n_ranks);
    if (rate > 0)
        fprintf(text, "speed: %.1f events/s (%s, %d thread%s); %.2f s in all, with %s\n", rate, hepreco_backend(chain),
                chain->threads, chain->threads == 1 ? "" : "s", seconds,
                setup->simulator ? "the simulation" : "the files");
    if (!run->output.folder && !setup->simulator && !run->exported && !setup->request->json)
        hr_tell(setup->request, HEPRECO_NOTE, "nothing was written: -o DIR writes the tables");
    hr_sum_up_setup(&run->setup);
    json_t *report = json_pack("{sI sI sO sf sf ss si so*}", "events", (json_int_t)run->n_events, "refused",
                               (json_int_t)run->losses.n_refused, "rows", run->output.rows, "events_per_second", rate,
                               "seconds", seconds, "backend", hepreco_backend(chain), "threads", chain->threads,
                               "scores", setup->scorer ? hr_scores_as_json(setup) : NULL);
    return hr_give_result(setup->request, report,
                          run->losses.n_refused ? HEPRECO_SOME_REFUSED
                          : setup->differs      ? HEPRECO_DIFFERS
                                                : HEPRECO_DONE,
                          error);
}

/* NULL if the request does not ask for the chain's export_format. */
static const char *export_path(const hepreco_request *request)
{
    return request->tools->export_format ? hr_flag_value(request, request->tools->export_format->flag) : NULL;
}

static hepreco_status begin_export(hr_reconstruction *run, const hepreco_request *request, hr_error *error)
{
    const hr_export_format *format = request->tools->export_format;
    if (request->resume || request->stop_after || run->ranks.n_ranks > 1)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "--%s needs one whole run: not --resume, --stop-after or several ranks", format->flag);
    HR_TRY(hr_check_replaceable(export_path(request), format->header, request, error));
    if (!(run->exported = tmpfile()))
        return hr_file_error(error, "make a temporary file for", export_path(request));
    fprintf(run->exported, "%s\n", format->header);
    return HEPRECO_OK;
}

static bool copy_file(FILE *to, const void *content)
{
    FILE *from = (FILE *)content;
    char block[1 << 16];
    if (ferror(from) || fflush(from) != 0 || fseek(from, 0, SEEK_SET) != 0)
        return false;
    while (!feof(from) && !ferror(from))
        fwrite(block, 1, fread(block, 1, sizeof block, from), to);
    return !ferror(from);
}

static hepreco_status begin(hr_reconstruction *run, const hepreco_request *request, hr_error *error)
{
    if (request->resume && (!request->output || !request->n_inputs))
        return hr_fail(error, HEPRECO_ERR_USAGE, "--resume needs an input and -o");
    for (int i = 0; run->ranks.n_ranks > 1 && i < request->n_inputs; i++)
        if (strcmp(request->inputs[i], "-") == 0)
            return hr_fail(error, HEPRECO_ERR_USAGE, "ranks cannot share standard input: name a file");
    if (export_path(request))
        HR_TRY(begin_export(run, request, error));
    HR_TRY(hr_open_setup(&run->setup, request, !request->n_inputs, !request->n_inputs, error));
    if (run->ranks.keep_own_gpu && strcmp(hr_json_string(run->setup.chain->choices, "device"), "gpu") == 0)
        run->ranks.keep_own_gpu(run->ranks.context);
    HR_TRY(hr_open_source(&run->source, &run->setup, error));
    if (!(run->stage_seconds = json_object()))
        return hr_out_of_memory(error);
    if (run->ranks.rank) {
        hr_join_output(&run->output, &run->source);
        return HEPRECO_OK;
    }
    json_t *progress = NULL;
    HR_TRY(hr_open_output(&run->output, &run->source, "reconstruct", &progress, error));
    bool is_dump = run->setup.chain->dumped || request->stop_after;
    hepreco_status status = is_dump ? hr_write_conditions(&run->output, error) : HEPRECO_OK;
    if (progress && !status)
        status = skip_finished_events(run, progress, error);
    json_decref(progress);
    return status;
}

static hepreco_status reconstruct(hr_reconstruction *run, const hepreco_request *request, hr_error *error)
{
    hepreco_status status = begin(run, request, error);
    if (run->ranks.n_ranks > 1)
        status = hr_process_shares(run, status, error);
    else if (!status)
        status = hr_process_events(run, error);
    if (!status && run->ranks.rank) {
        hr_sum_up_setup(&run->setup);
        request->result->outcome = run->setup.differs ? HEPRECO_DIFFERS : HEPRECO_DONE;
    }
    if (status || run->ranks.rank)
        return status;
    HR_TRY(hr_check_inputs_had_events(&run->losses, error));
    if (!run->n_events)
        HR_TRY(write_headers(run, error));
    HR_TRY(hr_skip_events(&run->source, run->n_events, error)); /* the record needs the other ranks' contexts too */
    HR_TRY(hr_finish_output(&run->output, summary_of(run), error));
    if (run->exported)
        HR_TRY(hr_save_file(export_path(request), request->tools->export_format->header, request, copy_file,
                            run->exported, error));
    hr_tell_refusals(&run->losses, request, true);
    if (has_found_nothing(run) && run->n_events > run->losses.n_refused)
        hr_tell(request, HEPRECO_WARNING, "nothing was found: %s",
                run->losses.emptiness.status ? run->losses.emptiness.message
                                             : "the events are empty, or partly refused");
    return give_result(run, error);
}

void hr_end_reconstruction(hr_reconstruction *run, hepreco_status status)
{
    if (run->exported)
        fclose(run->exported);
    hr_free_losses(&run->losses);
    hr_close_output(&run->output, status);
    hr_free_chunk(&run->readings[0].chunk);
    hr_free_chunk(&run->readings[1].chunk);
    hr_close_source(&run->source);
    json_decref(run->stage_seconds);
}

static hepreco_status run_tool(hepreco_request *request, hr_error *error)
{
    hr_reconstruction run = {.ranks = request->ranks, .start = omp_get_wtime()};
    hepreco_status status = reconstruct(&run, request, error);
    hr_end_reconstruction(&run, status);
    hr_close_setup(&run.setup);
    return status;
}

/* Its help is each chain's. */
const hr_command hr_reconstruct_command = {{.name = "reconstruct"}, HR_RECONSTRUCT, NULL, run_tool};
