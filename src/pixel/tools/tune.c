/* The pixel chain's part of `hepreco tune`: its file and its report. */
#include "io/save.h"
#include "pixel/tools/hooks.h"
#include "pixel/tools/true_tracks.h"
#include "pixel/tools/tune_search.h"

#include <inttypes.h>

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

static void print_outcome(FILE *text, const char *name, const hr_outcome *outcome)
{
    fprintf(text, "%-7s %9.2f %% %8.2f %% %13.2f %%\n", name, 100 * outcome->efficiency, 100 * outcome->fake_rate,
            100 * outcome->duplicate_rate);
}

static hepreco_status report(const hepreco_request *request, const hr_tuning *result, double efficiency,
                             hr_error *error)
{
    FILE *text = request->result->text;
    if (result->before.n_refused + result->after.n_refused)
        hr_tell(request, HEPRECO_WARNING,
                "the chain refused %" PRId64 " events, which are left out; `hepreco explain` names them and the cause",
                result->before.n_refused + result->after.n_refused);
    if (result->after.efficiency < efficiency)
        hr_tell(request, HEPRECO_WARNING,
                "the wanted efficiency of %g %% was not reached; `hepreco explain --detector %s` says why",
                100 * efficiency, request->output);
    fprintf(text, "%" PRId64 " event%s with %" PRId64 " findable particles, %" PRId64 " trials\n", result->n_events,
            result->n_events == 1 ? "" : "s", result->after.findable, result->n_trials);
    fprintf(text, "%-7s %11s %10s %15s\n", "", "efficiency", "fake_rate", "duplicate_rate");
    print_outcome(text, "before", &result->before);
    print_outcome(text, "after", &result->after);
    fprintf(text, "The detector is in %s. These scores flatter it: score it on other events.\n", request->output);
    return hr_give_result(
        request,
        json_pack("{sI sI sI so so}", "events", (json_int_t)result->n_events, "findable",
                  (json_int_t)result->after.findable, "trials", (json_int_t)result->n_trials, "before",
                  outcome_as_json(&result->before), "after", outcome_as_json(&result->after)),
        result->before.n_refused || result->after.n_refused ? HEPRECO_SOME_REFUSED : HEPRECO_DONE, error);
}

hepreco_status hr_tune_pixel_detector(const hepreco_request *request, double efficiency, hr_error *error)
{
    HR_TRY(hr_check_replaceable(request->output, HR_TUNED_MARK, request, error));
    hr_truth_source source;
    hr_tuning result = {0};
    bool failed = hr_open_truth_source(&source, request, hr_pixel_truth, HR_N_TRUTH_TABLES, error) ||
                  hr_tune(&source, efficiency, &result, error) ||
                  hr_save_file(request->output, HR_TUNED_MARK, request, write_description, result.description, error);
    hr_close_truth_source(&source);
    json_decref(result.description);
    return failed ? error->status : report(request, &result, efficiency, error);
}
