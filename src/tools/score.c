/* `hepreco score`. */
#include "io/record.h"
#include "io/source.h"
#include "io/table_files.h"
#include "tools/command.h"
#include "tools/scores.h"

#include <inttypes.h>

typedef struct {
    hr_event_source truth;
    hr_chunk true_event;
    hr_event_reader *results;
    hr_dataset found;
    int64_t n_events, n_skipped;
    hr_left_out *left_out;
} scoring;

bool hr_leaves_out(hr_left_out *left_out, hr_event_mark mark, const hr_dataset *results)
{
    bool is_refused = mark == HR_EVENT_REFUSED || hepreco_table_event_status(&results->frames[0].table, 0);
    left_out->n_refused += is_refused;
    left_out->n_partial += mark == HR_EVENT_PARTIAL;
    return is_refused;
}

static hepreco_status score_event(scoring *run, hr_error *error)
{
    const hr_dataset *truth = &run->true_event.tables;
    int64_t number = truth->frames[0].table.numbers[0], next;
    if (hr_tables_list_events(run->results) && (!hr_tables_peek(run->results, &next) || next != number)) {
        run->n_skipped++;
        return HEPRECO_OK;
    }
    hr_dataset_clear(&run->found);
    HR_TRY(hr_tables_read_event(run->results, &run->found, number, error));
    if (hr_leaves_out(run->left_out, run->results->mark, &run->found))
        return HEPRECO_OK;
    if (hepreco_table_event_status(&truth->frames[0].table, 0)) {
        run->left_out->n_without_truth++;
        return HEPRECO_OK;
    }
    HR_TRY(hr_add_scores(run->truth.setup, truth, &run->found, error));
    return hr_tell_progress(run->truth.setup->request, "events", ++run->n_events, 0, error);
}

/* The context is the run's. An output with no record, such as another program's, has that of its truth. */
static hepreco_status score_all(scoring *run, hr_chain_setup *setup, const char *output, hr_error *error)
{
    const hepreco_request *request = setup->request;
    const hr_scorer *scorer = setup->tools->scorer;
    size_t n_inputs = json_array_size(json_object_get(request->record, "inputs"));
    if (json_object_get(request->record, "later_contexts") && n_inputs != (size_t)request->n_inputs)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "%s was made from %zu inputs whose contexts differ: name the truth of each, in that order",
                       output, n_inputs);
    HR_TRY(hr_open_tables(request, output, scorer->results, scorer->n_results, scorer->optional_results, 0,
                          &run->results, error));
    setup->only_scores = true;
    setup->truth = scorer->truth;
    setup->n_truth = scorer->n_truth;
    setup->optional_truth = scorer->optional_truth;
    HR_TRY(hr_open_source(&run->truth, setup, error));
    run->truth.most_chunk_events = 1;
    run->truth.numbering.renumbers =
        json_is_true(json_object_get(json_object_get(request->record, "flags"), "renumber"));
    HR_TRY(hr_next_chunk(&run->truth, &run->true_event, error));
    while (run->true_event.n_events) {
        HR_TRY(score_event(run, error));
        HR_TRY(hr_next_chunk(&run->truth, &run->true_event, error));
    }
    HR_TRY(hr_tables_check_end(run->results, "the truth", error));
    if (!run->n_events && run->left_out->n_refused)
        return hr_fail(error, HEPRECO_ERR_INPUT, "all the events of %s were refused, so there is nothing to score",
                       output);
    if (!run->n_events)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s and the truth have no event in common", output);
    if (run->n_skipped)
        hr_tell(request, HEPRECO_NOTE, "%" PRId64 " events of the truth were not part of that run, and are left out",
                run->n_skipped);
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

hepreco_status hr_score_output(hr_chain_setup *setup, const char *output, int64_t *n_events, hr_left_out *left_out,
                               hr_error *error)
{
    scoring run = {.left_out = left_out};
    hepreco_status status = score_all(&run, setup, output, error);
    if (run.results)
        run.results->close(run.results);
    hr_close_source(&run.truth);
    hr_free_chunk(&run.true_event);
    hr_dataset_free(&run.found);
    *n_events = run.n_events;
    return status;
}

static hepreco_status score(hr_chain_setup *setup, hepreco_request *request, hr_error *error)
{
    if (request->n_inputs < 2)
        return hr_fail(error, HEPRECO_ERR_USAGE, "score needs an output and its truth, as in `hepreco score out sim`");
    const char *output = *request->inputs++; /* the others are the truth */
    request->n_inputs--;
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
    HR_TRY(hr_score_output(setup, output, &n_events, &left_out, error));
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
