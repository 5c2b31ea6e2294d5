#include "tools/report/display.h"

#include "io/record.h"
#include "io/table_files.h"
#include "tools/report/plots.h"
#include "tools/scores.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    json_t *run, *record;
    const char *output;
    hr_display_choice *choice;
    hepreco_request made; /* as the run was started */
    bool is_simulated;
    hr_chain_setup setup;
    hr_plots *plots;
    hr_schema schemas[HR_MAX_TABLES];
    hr_column_spec columns[HR_MAX_TABLES][HR_MAX_COLUMNS];
    hr_event_reader *results;
    hr_dataset event, truth, shown;
    char **truths; /* those found from the record */
    int n_truths;
    hr_left_out left_out;
} summary;

/* What the page lacks, and why. */
static void remark(summary *all, hepreco_notice_kind severity, const char *what, const char *why)
{
    char text[HR_MESSAGE_BYTES + 100];
    snprintf(text, sizeof text, "%s: %s", what, why);
    json_array_append_new(json_object_get(all->run, "notes"), hr_json_text(text));
    hr_tell(&all->made, severity, "%s: %s", all->output, text);
}

/* The record's request, with the user's over it. Where its inputs are gone, the truth stands in for them. */
static hepreco_status recall_request(summary *all, const hepreco_request *given, hr_error *error)
{
    hepreco_request *made = &all->made;
    *made = *given;
    made->n_inputs = 0;
    made->seed = all->record ? -1 : given->seed;
    hr_offer_setting(&made->settings, (hr_setting){.key = "threads", .value = "1"});
    hr_offer_setting(&made->settings, (hr_setting){.key = "dump", .value = ""});
    if (all->record)
        HR_TRY(hr_repeat_record(made, all->record, all->output, "reconstruct", error));
    made->stop_after = NULL;
    made->events = -1;
    all->is_simulated = all->record && !made->n_inputs;
    bool has_inputs = made->n_inputs > 0;
    for (int i = 0; i < made->n_inputs; i++)
        has_inputs &= strcmp(made->inputs[i], "-") != 0 && access(made->inputs[i], R_OK) == 0;
    if (!all->is_simulated && !has_inputs) {
        made->inputs = given->inputs;
        made->n_inputs = given->n_inputs;
    }
    return HEPRECO_OK;
}

/* The chain's results with any columns that they have; and those of another table that its drawing needs. */
static hepreco_status open_results(summary *all, hr_error *error)
{
    const hr_kind *kind = all->setup.kind;
    const hr_schema *main = &all->setup.tools->scorer->results[0];
    const hr_drawing *drawing = hr_drawing_of(all->setup.tools);
    int n = 1, other = hr_find_schema(kind->tables, kind->n_tables, drawing->other_table);
    for (int t = 0; t < kind->n_tables; t++) {
        if (!kind->tables[t].is_result)
            continue;
        int place = strcmp(kind->tables[t].name, main->name) == 0 ? 0 : n++;
        hr_schema *schema = &all->schemas[place];
        *schema = kind->tables[t];
        schema->columns = all->columns[place], schema->n_columns = 0;
        for (int c = 0; c < kind->tables[t].n_columns; c++) {
            hr_column_spec spec = kind->tables[t].columns[c];
            spec.role = place == 0 && strcmp(spec.name, main->columns[0].name) == 0 ? HR_REQUIRED : HR_OPTIONAL;
            all->columns[place][schema->n_columns++] = spec;
        }
        for (int c = 0; other >= 0 && c < kind->tables[other].n_columns; c++)
            if (strncmp(kind->tables[other].columns[c].name, drawing->other_columns, strlen(drawing->other_columns)) ==
                0)
                all->columns[place][schema->n_columns++] = kind->tables[other].columns[c];
    }
    return hr_open_tables(&all->made, all->output, all->schemas, n, ~HR_BIT(0), 0, &all->results, error);
}

static hepreco_status keep_for_display(summary *all, int64_t number, hr_error *error)
{
    hr_display_choice *choice = all->choice;
    if (all->shown.n || (choice->has_event ? choice->event != number : !all->event.frames[0].table.n_rows))
        return HEPRECO_OK;
    choice->event = number, choice->has_event = true;
    for (int i = 0; i < all->event.n; i++)
        HR_TRY(hr_frame_append(hr_dataset_frame(&all->shown, all->event.names[i]), &all->event.frames[i].table, 0, 1,
                               error));
    return HEPRECO_OK;
}

/* A simulated run wrote no truth, but an event depends only on the options, the seed and its number. */
static hepreco_status read_results(summary *all, hr_error *error)
{
    hr_chain_setup *setup = &all->setup;
    HR_TRY(open_results(all, error));
    int64_t n_events = 0;
    for (int64_t number; hr_tables_peek(all->results, &number); n_events++) {
        HR_TRY(hr_tell_progress(&all->made, "events", n_events, 0, error));
        hr_dataset_clear(&all->event);
        hr_dataset_clear(&all->truth);
        HR_TRY(hr_tables_read_event(all->results, &all->event, number, error));
        if (hr_leaves_out(&all->left_out, all->results->mark, &all->event))
            continue;
        hr_plot_results(all->plots, &all->event);
        HR_TRY(keep_for_display(all, number, error));
        if (!setup->simulator)
            continue;
        HR_TRY(setup->generator->add_event(setup->simulator, (uint64_t)all->made.seed, number, &all->truth, error));
        if (hr_add_scores(setup, &all->truth, &all->event, error))
            return hr_locate(error, "%s, event %" PRId64 ", simulated again", all->output, number);
    }
    json_object_set_new(all->run, "events", json_integer(n_events));
    return HEPRECO_OK;
}

/* An input is its own truth, or else the usual input's folder is. */
static hepreco_status find_truth(summary *all, const char *input, hr_error *error)
{
    const hr_chain_tools *tools = all->setup.tools;
    const hr_scorer *scorer = tools->scorer;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", input);
    if (strncmp(basename(input), tools->input, strlen(tools->input)) == 0 &&
        strcmp(scorer->truth[0].name, tools->input) != 0)
        hr_folder_of(path, input);
    hr_event_reader *truth = NULL;
    hepreco_status status =
        hr_open_truth(&all->setup, path, scorer->truth, scorer->n_truth, scorer->optional_truth, &truth, error);
    if (truth)
        truth->close(truth);
    HR_TRY(status);
    return (all->truths[all->n_truths++] = strdup(path)) ? HEPRECO_OK : hr_out_of_memory(error);
}

static hepreco_status score_with(summary *all, char **truths, int n_truths, hr_error *error)
{
    int64_t n_events;
    hr_left_out counted = {0}; /* a second time */
    hepreco_request request = all->made;
    request.inputs = truths, request.n_inputs = n_truths;
    all->setup.request = &request;
    hepreco_status status = hr_score_output(&all->setup, all->output, &n_events, &counted, error);
    all->setup.request = &all->made;
    return status;
}

static hepreco_status score_with_files(summary *all, const hepreco_request *given, hr_error *error)
{
    if (given->n_inputs)
        return score_with(all, given->inputs, given->n_inputs, error);
    if (!(all->truths = (char **)calloc((size_t)all->made.n_inputs + 1, sizeof *all->truths)))
        return hr_out_of_memory(error);
    hepreco_status status =
        all->made.n_inputs ? HEPRECO_OK : hr_fail(error, HEPRECO_ERR_INPUT, "name it after the output");
    for (int i = 0; i < all->made.n_inputs && !status; i++)
        status = find_truth(all, all->made.inputs[i], error);
    status = status ? status : score_with(all, all->truths, all->n_truths, error);
    if (status != HEPRECO_ERR_INPUT || all->setup.scorer)
        return status;
    remark(all, HEPRECO_NOTE, "no rates or resolutions, which need the truth", error->message);
    return HEPRECO_OK;
}

static hepreco_status add_display(summary *all, hr_error *error)
{
    hepreco_status status = HEPRECO_ERR_INPUT;
    if (!all->shown.n && all->choice->has_event)
        hr_fail(error, status, "it has no event %" PRId64, all->choice->event);
    else if (!all->shown.n)
        hr_fail(error, status, "it has no %s", all->schemas[0].name);
    else if (!all->made.n_inputs && !all->is_simulated)
        hr_fail(error, status, "name the folder with its %s after the output", all->setup.tools->input);
    else
        status = hr_add_display(all->run, &all->made, all->record, &all->shown, all->choice, error);
    if (status != HEPRECO_ERR_INPUT && status != HEPRECO_ERR_USAGE)
        return status;
    remark(all, HEPRECO_NOTE, "no event is drawn", error->message);
    return HEPRECO_OK;
}

static hepreco_status summarise(summary *all, const hepreco_request *given, hr_error *error)
{
    if (!(all->plots = hr_create_plots(given->tools)) || json_object_set_new(all->run, "notes", json_array()) != 0)
        return hr_out_of_memory(error);
    HR_TRY(hr_find_run_record(all->output, &all->record, error));
    HR_TRY(recall_request(all, given, error));
    if (hr_open_setup(&all->setup, &all->made, all->is_simulated, true, error))
        return hr_locate(error, "%s", all->output);
    all->setup.samples = hr_plots_samples(all->plots);
    bool simulates = all->is_simulated && !given->n_inputs && !all->made.raw;
    all->setup.only_scores = !simulates;
    HR_TRY(hr_enter_context(&all->setup, NULL, error));
    if (simulates)
        HR_TRY(hr_complete_context(&all->setup, NULL, error));
    HR_TRY(read_results(all, error));
    char text[HR_MESSAGE_BYTES];
    if (hr_describe_left_out(&all->left_out, text, sizeof text))
        remark(all, HEPRECO_WARNING, "left out of the figures", text);
    if (!simulates)
        HR_TRY(score_with_files(all, given, error));
    HR_TRY(add_display(all, error));
    json_t *rest = json_pack("{sO? so so}", "record", all->record, "scores", hr_list_scores(&all->setup), "plots",
                             hr_plots_as_json(all->plots));
    return json_object_update_new(all->run, rest) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
}

hepreco_status hr_summarise_run(json_t *run, const char *output, const hepreco_request *given,
                                hr_display_choice *choice, hr_error *error)
{
    summary all = {run, NULL, output, .choice = choice};
    hepreco_status status = summarise(&all, given, error);
    if (all.results)
        all.results->close(all.results);
    hr_dataset_free(&all.event);
    hr_dataset_free(&all.truth);
    hr_dataset_free(&all.shown);
    hr_close_setup(&all.setup);
    hr_destroy_plots(all.plots);
    for (int i = 0; i < all.n_truths; i++)
        free(all.truths[i]);
    free((void *)all.truths);
    hr_forget_record(&all.made);
    json_decref(all.record);
    return status;
}
