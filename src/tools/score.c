/* `hepreco score`. */
#include "io/all_tables.h"
#include "io/context.h"
#include "io/event_set.h"
#include "io/record.h"
#include "io/table_files.h"
#include "tools/command.h"
#include "tools/scores.h"

#include <inttypes.h>

typedef struct {
    hr_chain_setup *setup;
    hr_event_reader *results, *truth;
    hr_dataset found, true_event;
    hr_numbering numbering;
    int64_t n_events, n_skipped;
    hr_left_out *left_out;
} scoring;

/* The context is the run's. An output with no record, such as another program's, has that of its truth. */
static hepreco_status score_truth(scoring *run, const char *path, hr_error *error)
{
    hr_chain_setup *setup = run->setup;
    const hr_scorer *scorer = setup->tools->scorer;
    HR_TRY(hr_enter_context(setup, setup->request->record ? NULL : path, error));
    HR_TRY(hr_open_truth(setup, path, scorer->truth, scorer->n_truth, scorer->optional_truth, &run->truth, error));
    HR_TRY(hr_prepare_setup(setup, error));
    for (bool ended = false;;) {
        hr_dataset_clear(&run->true_event);
        hr_dataset_clear(&run->found);
        int64_t number, next;
        HR_TRY(run->truth->next(run->truth, &run->true_event, &number, &ended, error));
        if (ended)
            break;
        HR_TRY(hr_number_event(&run->numbering, &number, error));
        for (int i = 0; i < run->true_event.n; i++) /* as the results have it */
            if (run->true_event.frames[i].table.n_events)
                *(int64_t *)run->true_event.frames[i].table.numbers = number;
        if (hr_tables_list_events(run->results) && (!hr_tables_peek(run->results, &next) || next != number)) {
            run->n_skipped++;
            continue;
        }
        HR_TRY(hr_tables_read_event(run->results, &run->found, number, error));
        run->left_out->n_partial += run->results->mark == HR_EVENT_PARTIAL;
        if (run->results->mark == HR_EVENT_REFUSED || hepreco_table_event_status(&run->found.frames[0].table, 0)) {
            run->left_out->n_refused++;
            continue;
        }
        if (hepreco_table_event_status(&run->true_event.frames[0].table, 0)) {
            run->left_out->n_without_truth++;
            continue;
        }
        if (hr_add_scores(setup, &run->true_event, &run->found, error))
            return hr_locate(error, "event %" PRId64, number);
        HR_TRY(hr_tell_progress(setup->request, "events", ++run->n_events, 0, error));
    }
    run->truth->close(run->truth);
    run->truth = NULL;
    hr_dataset_free(&run->true_event);
    return HEPRECO_OK;
}

static hepreco_status score_all(scoring *run, const char *output, char *const *truths, int n_truths, hr_error *error)
{
    const hr_scorer *scorer = run->setup->tools->scorer;
    const json_t *record = run->setup->request->record;
    size_t n_inputs = json_array_size(json_object_get(record, "inputs"));
    if (json_object_get(record, "later_contexts") && n_inputs != (size_t)n_truths)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "%s was made from %zu inputs whose contexts differ: name the truth of each, "
                       "in that order",
                       output, n_inputs);
    run->numbering.renumbers = json_is_true(json_object_get(json_object_get(record, "flags"), "renumber"));
    HR_TRY(hr_open_tables(run->setup->request, output, scorer->results, scorer->n_results, scorer->optional_results, 0,
                          &run->results, error));
    for (int i = 0; i < n_truths; i++) {
        run->setup->input_number = i;
        HR_TRY(score_truth(run, truths[i], error));
    }
    HR_TRY(hr_tables_check_end(run->results, "the truth", error));
    if (!run->n_events && run->left_out->n_refused)
        return hr_fail(error, HEPRECO_ERR_INPUT, "all the events of %s were refused, so there is nothing to score",
                       output);
    if (!run->n_events)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s and the truth have no event in common", output);
    if (run->n_skipped)
        hr_tell(run->setup->request, HEPRECO_NOTE,
                "%" PRId64 " events of the truth were not part of that run, and are left out", run->n_skipped);
    return HEPRECO_OK;
}

bool hr_describe_left_out(const hr_left_out *left_out, char *text, size_t bytes)
{
    const struct {
        int64_t n;
        const char *what;
    } kinds[] = {{left_out->n_refused, "that the run refused"},
                 {left_out->n_partial, "of which it refused a part (only that part is left out)"},
                 {left_out->n_without_truth, "whose truth is marked as refused"}};
    text[0] = 0;
    for (int i = 0; i < HR_COUNT(kinds); i++)
        if (kinds[i].n)
            snprintf(text + strlen(text), bytes - strlen(text), "%s%" PRId64 " event%s %s", text[0] ? ", and " : "",
                     kinds[i].n, kinds[i].n == 1 ? "" : "s", kinds[i].what);
    return text[0];
}

hepreco_status hr_score_output(hr_chain_setup *setup, const char *output, char *const *truths, int n_truths,
                               int64_t *n_events, hr_left_out *left_out, hr_error *error)
{
    scoring run = {.setup = setup, .left_out = left_out};
    setup->only_scores = true;
    hepreco_status status = score_all(&run, output, truths, n_truths, error);
    if (run.results)
        run.results->close(run.results);
    if (run.truth)
        run.truth->close(run.truth);
    hr_dataset_free(&run.found);
    hr_dataset_free(&run.true_event);
    hr_event_set_free(&run.numbering.taken);
    *n_events = run.n_events;
    return status;
}

static hepreco_status score(hr_chain_setup *setup, hepreco_request *request, hr_error *error)
{
    if (request->n_inputs < 2)
        return hr_fail(error, HEPRECO_ERR_USAGE, "score needs an output and its truth, as in `hepreco score out sim`");
    const char *output = request->inputs[0];
    HR_TRY(hr_find_run_record(output, &request->record, error));
    request->repeat = output;
    const hr_chain_tools *recorded = hr_find_chain_tools(hr_json_string(request->record, "chain"));
    if (recorded && request->tools && recorded != request->tools)
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s is an output of %s", output, recorded->kind->name);
    request->tools = request->tools ? request->tools : hr_recognise_chain(request, output);
    if (!request->tools->scorer)
        return hr_fail(error, HEPRECO_ERR_USAGE, "this chain has no scores");
    HR_TRY(hr_open_setup(setup, request, false, true, error));
    hr_sample_table samples = {0};
    if (hr_flag_value(request, "samples")) {
        HR_TRY(hr_start_sample_table(&samples, &request->result->tables, error));
        setup->samples = &samples.samples;
    }
    hr_left_out left_out = {0};
    char text[HR_MESSAGE_BYTES];
    int64_t n_events;
    HR_TRY(hr_score_output(setup, output, request->inputs + 1, request->n_inputs - 1, &n_events, &left_out, error));
    if (hr_describe_left_out(&left_out, text, sizeof text))
        hr_tell(request, HEPRECO_WARNING, "%s: left out of the scores: %s", output, text);
    if (samples.error.status)
        return (*error = samples.error).status;
    json_t *scores = hr_scores_as_json(setup);
    json_object_set_new(scores, "events", json_integer(n_events));
    json_object_set_new(scores, "refused", json_integer(left_out.n_refused + left_out.n_partial));
    fprintf(request->result->text, "%" PRId64 " event%s\n", n_events, n_events == 1 ? "" : "s");
    hr_print_scores(request->result->text, setup);
    return hr_give_result(request, scores, HEPRECO_DONE, error);
}

static hepreco_status run_tool(hepreco_request *request, hr_error *error)
{
    hr_chain_setup setup = {0};
    hepreco_status status = score(&setup, request, error);
    hr_close_setup(&setup);
    return status;
}

static const hr_flag flags[] = {{.shown = {.name = "samples"}}, {.tools = 0}};

const hr_command hr_score_command = {
    {"score", "compare an output with the truth", "[CHAIN] OUTPUT TRUTH...",
     "Compares an output, a folder or its main file, with the truth of its events.\vExamples:\n"
     "  hepreco score out sim\n"
     "  hepreco score pixel out/tracks.csv event000021000-truth.csv.gz"},
    HR_SCORE,
    flags,
    run_tool};
