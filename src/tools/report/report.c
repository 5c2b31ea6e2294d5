/* `hepreco report`. */
#include "cli/flags.h"
#include "cli/messages.h"
#include "io/save.h"
#include "io/table_feed.h"
#include "tools/assets.h"
#include "tools/json.h"
#include "tools/report/report_run.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RUNS = 2, EVENT = 256, ROF, LABEL };

static const char page_mark[] = "<title>hepreco report</title>";

typedef struct {
    const char *page, *labels[MOST_RUNS];
    int n_labels;
    hr_display_choice shown;
} settings;

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "the page (default: report.html), or - for standard output", 1},
    {"label", LABEL, "TEXT", 0, "a run's name in the plots (default: its path); once for each", 1},
    {"event", EVENT, "N", 0, "the event that is drawn (default: the first with results)", 1},
    {"rof", ROF, "N", 0, "its read-out frame, for its (default: the one with most tracks)", 1},
    {0}};

static error_t parse_flag(int key, char *value, struct argp_state *state)
{
    settings *chosen = state->input;
    if (key == 'o') {
        chosen->page = value;
    } else if (key == LABEL) {
        if (chosen->n_labels == MOST_RUNS)
            argp_failure(state, HR_EXIT_USAGE, 0, "a report has two runs at most, and so two labels");
        else
            chosen->labels[chosen->n_labels++] = value;
    } else if (key == EVENT) {
        double number;
        hr_parse_flag_value(&(hr_option){"--event", HR_DOUBLE, .unit = "", .least = -0x1p53, .greatest = 0x1p53}, value,
                            &number);
        if ((double)(chosen->shown.event = (int64_t)number) != number)
            argp_failure(state, HR_EXIT_USAGE, 0, "--event must be a whole number, not %s", value);
        chosen->shown.has_event = true;
    } else if (key == ROF) {
        hr_parse_flag_value(&(hr_option){"--rof", HR_INT, .unit = "", .greatest = INT32_MAX}, value,
                            &chosen->shown.rof);
        chosen->shown.has_rof = true;
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* With no '<' in the data, no text of the user's can end the script element that holds it. */
static int write_data(const char *text, size_t bytes, void *file)
{
    for (size_t i = 0; i < bytes; i++)
        if (text[i] == '<')
            fputs("\\u003c", file);
        else
            putc(text[i], file);
    return 0;
}

static bool write_page(FILE *file, const void *report)
{
    fprintf(file, "%s<script type=\"application/json\" id=\"data\">", hr_asset("page.html"));
    bool is_whole = json_dump_callback(report, write_data, file, JSON_COMPACT | JSON_REAL_PRECISION(6)) == 0;
    fprintf(file, "</script>\n<script>%s</script>\n<script>%s</script>\n", hr_asset("chart.js"), hr_asset("page.js"));
    return fflush(file) == 0 && !ferror(file) && is_whole;
}

static hepreco_status save_page(const char *path, const json_t *report, hr_error *error)
{
    if (strcmp(path, "-") == 0)
        return write_page(stdout, report) ? HEPRECO_OK : hr_file_error(error, "write", "standard output");
    return hr_save_file(path, page_mark, NULL, write_page, report, error);
}

/* The first word is a run; so is the second, if it holds results. The others are the truth. */
static hepreco_status count_runs(const hr_arguments *arguments, int *n_runs, hr_error *error)
{
    const char *chain = arguments->frontend->kind->name;
    *n_runs = 1;
    for (int i = 1; i < arguments->n_inputs; i++) {
        const char *path = arguments->inputs[i];
        const hr_frontend *own = hr_chain_of_output(path);
        if (own != arguments->frontend && hr_is_output(own, path))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s is an output of %s, and %s of %s", arguments->inputs[0], chain,
                           path, own->kind->name);
        if (!hr_is_output(arguments->frontend, path))
            continue;
        if (i != *n_runs || i >= MOST_RUNS)
            return hr_fail(error, HEPRECO_ERR_USAGE, "%s is an output too: name one or two, and then their truth",
                           path);
        ++*n_runs;
    }
    return HEPRECO_OK;
}

static hepreco_status make_report(hr_arguments *arguments, settings *chosen, json_t *report, hr_error *error)
{
    if (!arguments->n_inputs)
        return hr_fail(error, HEPRECO_ERR_USAGE, "report needs an output, as in `hepreco report out`");
    if (!arguments->json && !hr_asset("chart.js"))
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "this build cannot draw: configure it with --with-chartjs, or take the numbers with --json");
    if (!arguments->json && strcmp(chosen->page, "-") != 0)
        HR_TRY(hr_check_replaceable(chosen->page, page_mark, arguments, error));
    char **outputs = arguments->inputs;
    arguments->frontend = arguments->frontend ? arguments->frontend : hr_chain_of_output(outputs[0]);
    int n_runs;
    HR_TRY(count_runs(arguments, &n_runs, error));
    arguments->inputs += n_runs, arguments->n_inputs -= n_runs;
    if (json_object_update_new(report, json_pack("{ss ss s[]}", "hepreco", hepreco_version(), "chain",
                                                 arguments->frontend->kind->name, "runs")) != 0)
        return hr_out_of_memory(error);
    bool is_event_named = chosen->shown.has_event;
    for (int i = 0; i < n_runs; i++) {
        json_t *run = json_pack("{so so}", "label", hr_json_text(chosen->labels[i] ? chosen->labels[i] : outputs[i]),
                                "path", hr_json_text(outputs[i]));
        if (json_array_append_new(json_object_get(report, "runs"), run) != 0)
            return hr_out_of_memory(error);
        HR_TRY(hr_summarise_run(run, outputs[i], arguments, &chosen->shown, error));
        if (i == 0 && is_event_named && !json_object_get(run, "display") && !json_object_get(run, "pulses"))
            return hr_fail(error, HEPRECO_ERR_INPUT, "event %lld of %s cannot be drawn", (long long)chosen->shown.event,
                           outputs[0]);
    }
    if (arguments->json)
        return hr_print_json(json_incref(report), error);
    HR_TRY(save_page(chosen->page, report, error));
    if (strcmp(chosen->page, "-") != 0)
        printf("wrote %s\n", chosen->page);
    return HEPRECO_OK;
}

int hr_report_command(int argc, char **argv)
{
    static const struct argp parser = {options, parse_flag, .args_doc = NULL};
    settings chosen = {.page = "report.html"};
    hr_arguments arguments;
    hr_parse_own_arguments(
        argc, argv, HR_SCORE, "[CHAIN] OUTPUT [OUTPUT] [TRUTH...]",
        "Writes one HTML page, which needs no network, with a run's efficiencies, resolutions, pulls "
        "and times, and a drawing of one event. Two runs overlay, with their ratio. Without TRUTH, it "
        "is looked for where the run took its input.\vExamples:\n"
        "  hepreco report out\n"
        "  hepreco report before after sim -o change.html\n"
        "  hepreco report theirs.csv.gz out sim --label CUDA --label hepreco --event 3",
        &parser, &chosen, &arguments);
    hr_error error = {0};
    json_t *report = json_object();
    hepreco_status status = make_report(&arguments, &chosen, report, &error);
    json_decref(report);
    return status ? hr_report(&error) : HR_EXIT_DONE;
}
