/* `hepreco tune`. */
#include "cli/messages.h"
#include "cli/tuning_commands.h"
#include "io/save.h"
#include "pixel/tools/true_tracks.h"
#include "pixel/tools/tune_search.h"

#include <argp.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *output;
    double efficiency;
    hr_truth_source source;
    hr_tuning result;
} job;

enum { EFFICIENCY = 1000 };

static error_t parse_flag(int key, char *value, struct argp_state *state)
{
    job *run = state->input;
    if (key == 'o') {
        run->output = value;
    } else if (key == EFFICIENCY) {
        char *end;
        run->efficiency = strtod(value, &end);
        run->efficiency /= *end == '%' ? 100 : 1;
        if (end[*end == '%'] || !(run->efficiency > 0 && run->efficiency <= 1))
            argp_failure(state, HR_EXIT_USAGE, 0, "--efficiency needs a share, such as 0.97 or 97%%, not '%s'", value);
    }
    return key == 'o' || key == EFFICIENCY ? 0 : ARGP_ERR_UNKNOWN;
}

static void print_value(FILE *file, const json_t *value)
{
    json_dumpf(value, file, JSON_ENCODE_ANY | JSON_REAL_PRECISION(HR_TUNED_DIGITS));
}

/* A line for each key, and for each layer and pair. */
static bool write_description(FILE *file, const void *description)
{
    const char *key, *before = "{";
    json_t *value;
    json_object_foreach ((json_t *)description, key, value) {
        fprintf(file, "%s\n  \"%s\": ", before, key);
        before = ",";
        for (size_t i = 0; i < json_array_size(value); i++) {
            fprintf(file, "%s\n    ", i ? "," : "[");
            print_value(file, json_array_get(value, i));
        }
        if (json_array_size(value))
            fputs("\n  ]", file);
        else
            print_value(file, value);
    }
    return fputs("\n}\n", file) >= 0;
}

static json_t *outcome_as_json(const hr_outcome *outcome)
{
    return json_pack("{sf sf sf}", "efficiency", outcome->efficiency, "fake_rate", outcome->fake_rate, "duplicate_rate",
                     outcome->duplicate_rate);
}

static void print_outcome(const char *name, const hr_outcome *outcome)
{
    printf("%-7s %9.2f %% %8.2f %% %13.2f %%\n", name, 100 * outcome->efficiency, 100 * outcome->fake_rate,
           100 * outcome->duplicate_rate);
}

static hepreco_status report(const job *run, bool as_json, hr_error *error)
{
    const hr_tuning *result = &run->result;
    if (result->before.n_refused + result->after.n_refused)
        hr_warn("the chain refused %" PRId64 " events, which are left out; `hepreco explain` names them and the cause",
                result->before.n_refused + result->after.n_refused);
    if (result->after.efficiency < run->efficiency)
        hr_warn("the wanted efficiency of %g %% was not reached; `hepreco explain --detector %s` says why",
                100 * run->efficiency, run->output);
    if (as_json)
        return hr_print_json(json_pack("{sI sI sI so so}", "events", (json_int_t)result->n_events, "findable",
                                       (json_int_t)result->after.findable, "trials", (json_int_t)result->n_trials,
                                       "before", outcome_as_json(&result->before), "after",
                                       outcome_as_json(&result->after)),
                             error);
    printf("%" PRId64 " event%s with %" PRId64 " findable particles, %" PRId64 " trials\n", result->n_events,
           result->n_events == 1 ? "" : "s", result->after.findable, result->n_trials);
    printf("%-7s %11s %10s %15s\n", "", "efficiency", "fake_rate", "duplicate_rate");
    print_outcome("before", &result->before);
    print_outcome("after", &result->after);
    printf("The detector is in %s. These scores flatter it: score it on other events.\n", run->output);
    return HEPRECO_OK;
}

static hepreco_status tune(job *run, hr_arguments *arguments, hr_error *error)
{
    if (arguments->frontend && arguments->frontend != hr_find_frontend("pixel"))
        return hr_fail(error, HEPRECO_ERR_USAGE, "tune chooses the pairs and cuts of the pixel chain, not of %s",
                       arguments->frontend->kind->name);
    if (!run->output)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "name the detector file to write, as in `hepreco tune sim -o my.json`");
    arguments->frontend = hr_find_frontend("pixel");
    HR_TRY(hr_check_replaceable(run->output, HR_TUNED_MARK, arguments, error));
    HR_TRY(hr_open_truth_source(&run->source, arguments, hr_pixel_truth, HR_N_TRUTH_TABLES, error));
    HR_TRY(hr_tune(&run->source, run->efficiency, &run->result, error));
    HR_TRY(hr_save_file(run->output, HR_TUNED_MARK, arguments, write_description, run->result.description, error));
    return report(run, arguments->json, error);
}

int hr_tune_command(int argc, char **argv)
{
    static const struct argp_option flags[] = {
        {"output", 'o', "FILE", 0, "the detector file to write", 1},
        {"efficiency", EFFICIENCY, "SHARE", 0, "the efficiency that is wanted (default: 0.97)", 1},
        {0}};
    job run = {.efficiency = 0.97};
    hr_arguments arguments;
    hr_parse_own_arguments(
        argc, argv, HR_STUDY, "[pixel] [TRUTH...] -o FILE",
        "Chooses a pixel detector's layer pairs, windows and cuts for a wanted efficiency, from hits "
        "with their truth. With no input it simulates the events. Options that are set stay as "
        "they are.\vExamples:\n"
        "  hepreco tune event000021000-hits.csv.gz -o tuned.json\n"
        "  hepreco tune sim --detector layers.json --efficiency 0.95 -o tuned.json\n"
        "  hepreco tune --detector phase2 --set score_pt=2 -o hard.json",
        &(struct argp){.options = flags, .parser = parse_flag}, &run, &arguments);
    hr_error error = {0};
    hepreco_status status = tune(&run, &arguments, &error);
    if (run.source.tables)
        hr_close_truth_source(&run.source);
    json_decref(run.result.description);
    bool has_refusals = run.result.before.n_refused || run.result.after.n_refused;
    return status ? hr_report(&error) : has_refusals ? HR_EXIT_REFUSED : HR_EXIT_DONE;
}
