/* `hepreco report`. */
#include "io/save.h"
#include "io/table_files.h"
#include "tools/command.h"
#include "tools/compare/identity.h"
#include "tools/report/display.h"

#include <string.h>

enum { MOST_RUNS = 2 };

static const char page_mark[] = "<title>hepreco report</title>";

typedef struct {
    const char *page, *labels[MOST_RUNS];
    int n_labels;
    hr_display_choice shown;
} settings;

static hepreco_status read_flags(const hepreco_request *request, settings *chosen, hr_error *error)
{
    *chosen = (settings){.page = request->output ? request->output : "report.html"};
    for (const hr_setting *flag = request->flags.at; flag < request->flags.at + request->flags.n; flag++) {
        if (strcmp(flag->key, "label") != 0)
            continue;
        if (chosen->n_labels == MOST_RUNS)
            return hr_fail(error, HEPRECO_ERR_USAGE, "a report has two runs at most, and so two labels");
        chosen->labels[chosen->n_labels++] = flag->value;
    }
    const char *event = hr_flag_value(request, "event");
    double number = 0;
    HR_TRY(hr_parse_whole_flag(event, "--event", -0x1p53, 0x1p53, &number, error));
    chosen->shown = (hr_display_choice){.event = (int64_t)number, .has_event = event};
    return HEPRECO_OK;
}

/* A chain whose events have parts has a flag with their column's name. */
static hepreco_status read_part(const hepreco_request *request, hr_display_choice *shown, hr_error *error)
{
    shown->part_column = hr_part_column(request->tools->kind);
    const char *text = shown->part_column ? hr_flag_value(request, shown->part_column) : NULL;
    char flag[64];
    snprintf(flag, sizeof flag, "--%s", text ? shown->part_column : "");
    shown->has_part = text;
    return hr_parse_flag(text, (hr_option){flag, HR_INT, .greatest = INT32_MAX}, &shown->part, error);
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
    char own[64];
    snprintf(own, sizeof own, "%s.js", hr_drawing_of(hr_find_chain_tools(hr_json_string(report, "chain")))->key);
    fprintf(file, "</script>\n<script>%s</script>\n<script>%s%s</script>\n", hr_asset("chart.js"), hr_asset("page.js"),
            hr_asset(own) ? hr_asset(own) : "");
    return fflush(file) == 0 && !ferror(file) && is_whole;
}

static hepreco_status save_page(FILE *text, const char *path, const json_t *report, hr_error *error)
{
    if (strcmp(path, "-") == 0)
        return write_page(text, report) ? HEPRECO_OK : hr_out_of_memory(error);
    fprintf(text, "wrote %s\n", path);
    return hr_save_file(path, page_mark, NULL, write_page, report, error);
}

static bool holds_results(const hepreco_request *request, const hr_chain_tools *tools, const char *path)
{
    hr_reader *reader = hr_try_table(request, path, tools->scorer->results[0].name);
    bool holds = reader && hr_recognise_table(reader, tools->scorer->results, 1) == 0;
    hr_reader_close(reader);
    return holds;
}

/* The first word is a run; so is the second, if it holds results. The others are the truth. */
static hepreco_status count_runs(const hepreco_request *request, int *n_runs, hr_error *error)
{
    const char *chain = request->tools->kind->name;
    *n_runs = 1;
    for (int i = 1; i < request->n_inputs; i++) {
        const char *path = request->inputs[i];
        const hr_chain_tools *own = hr_recognise_chain(request, path);
        if (own != request->tools && holds_results(request, own, path))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s is an output of %s, and %s of %s", request->inputs[0], chain,
                           path, own->kind->name);
        if (!holds_results(request, request->tools, path))
            continue;
        if (i != *n_runs || i >= MOST_RUNS)
            return hr_fail(error, HEPRECO_ERR_USAGE, "%s is an output too: name one or two, and then their truth",
                           path);
        ++*n_runs;
    }
    return HEPRECO_OK;
}

static hepreco_status make_report(hepreco_request *request, settings *chosen, json_t *report, hr_error *error)
{
    if (!request->n_inputs)
        return hr_fail(error, HEPRECO_ERR_USAGE, "report needs an output, as in `hepreco report out`");
    if (!request->json && !hr_asset("chart.js"))
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "this build cannot draw: configure it with --with-chartjs, or take the numbers with --json");
    if (!request->json && strcmp(chosen->page, "-") != 0)
        HR_TRY(hr_check_replaceable(chosen->page, page_mark, request, error));
    char **outputs = request->inputs;
    request->tools = request->tools ? request->tools : hr_recognise_chain(request, outputs[0]);
    HR_TRY(read_part(request, &chosen->shown, error));
    int n_runs;
    HR_TRY(count_runs(request, &n_runs, error));
    request->inputs += n_runs, request->n_inputs -= n_runs;
    if (json_object_update_new(report, json_pack("{ss ss s[]}", "hepreco", hepreco_version(), "chain",
                                                 request->tools->kind->name, "runs")) != 0)
        return hr_out_of_memory(error);
    bool is_event_named = chosen->shown.has_event;
    for (int i = 0; i < n_runs; i++) {
        json_t *run = json_pack("{so so}", "label", hr_json_text(chosen->labels[i] ? chosen->labels[i] : outputs[i]),
                                "path", hr_json_text(outputs[i]));
        if (json_array_append_new(json_object_get(report, "runs"), run) != 0)
            return hr_out_of_memory(error);
        HR_TRY(hr_summarise_run(run, outputs[i], request, &chosen->shown, error));
        if (i == 0 && is_event_named && !json_object_get(run, hr_drawing_of(request->tools)->key))
            return hr_fail(error, HEPRECO_ERR_INPUT, "event %lld of %s cannot be drawn", (long long)chosen->shown.event,
                           outputs[0]);
    }
    return request->json ? HEPRECO_OK : save_page(request->result->text, chosen->page, report, error);
}

static hepreco_status run_tool(hepreco_request *request, hr_error *error)
{
    settings chosen;
    HR_TRY(read_flags(request, &chosen, error));
    HR_TRY(hr_give_result(request, json_object(), HEPRECO_DONE, error));
    return make_report(request, &chosen, request->result->json, error);
}

static const hr_flag flags[] = {
    {.shown = {"output", "FILE", "the page (default: report.html), or - for standard output", 1, 'o'}},
    {.shown = {"label", "TEXT", "a run's name in the plots (default: its path); once for each", 1, 0}},
    {.shown = {"event", "N", "the event that is drawn (default: the first with results)", 1, 0}},
    {.tools = 0}};

const hr_command hr_report_command = {
    {"report", "draw one run or two on an HTML page", "[CHAIN] OUTPUT [OUTPUT] [TRUTH...]",
     "Writes one HTML page, which needs no network, with a run's efficiencies, resolutions, pulls "
     "and times, and a drawing of one event. Two runs overlay, with their ratio. Without TRUTH, it "
     "is looked for where the run took its input.\vExamples:\n"
     "  hepreco report out\n"
     "  hepreco report before after sim -o change.html\n"
     "  hepreco report theirs.csv.gz out sim --label CUDA --label hepreco --event 3"},
    HR_SCORE | HR_REPORT,
    flags,
    run_tool};
