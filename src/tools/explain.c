/* `hepreco explain`. */
#include "cli/messages.h"
#include "cli/tuning_commands.h"
#include "tools/explanation.h"
#include "tools/json.h"

#include <argp.h>
#include <errno.h>
#include <math.h>

enum { PARTICLE = 1000, SUMMARY };

static error_t parse_flag(int key, char *value, struct argp_state *state)
{
    hr_explanation_request *run = state->input;
    if (key == SUMMARY) {
        run->is_summary = true;
    } else if (key == PARTICLE) {
        char *end;
        errno = 0;
        run->particle = strtoll(value, &end, 10);
        run->has_particle = true;
        if (errno || end == value || *end)
            argp_failure(state, HR_EXIT_USAGE, 0, "--particle needs a particle's number, not '%s'", value);
    }
    return key == SUMMARY || key == PARTICLE ? 0 : ARGP_ERR_UNKNOWN;
}

static double number_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* With digits enough to tell the two apart. */
static void print_value_and_limit(double value, double limit)
{
    enum { LEAST_DIGITS = 4, MOST_DIGITS = 9 };
    int digits = (int)fmin(fmax(LEAST_DIGITS, 2 + log10(fabs(limit / (value - limit)))), MOST_DIGITS);
    const double numbers[] = {value, limit};
    for (int i = 0; i < HR_COUNT(numbers); i++)
        if (isnan(numbers[i]))
            printf(" %10s", "-");
        else
            printf(" %10.*g", digits, numbers[i]);
}

static void print_fates(const json_t *fates)
{
    size_t i;
    json_t *fate;
    json_array_foreach (fates, i, fate) {
        bool is_found = json_is_true(json_object_get(fate, "found"));
        if (i == 0)
            printf("%5s %18s %7s %6s  %-11s %-16s %10s %10s  %s\n", "event", "particle", "pt", "eta", "stage", "cut",
                   "value", "limit", "place");
        printf("%5lld %18lld %7.2f %6.2f  %-11s %-16s", hr_json_count(fate, "event"), hr_json_count(fate, "particle"),
               number_in(fate, "pt"), number_in(fate, "eta"), is_found ? "(found)" : hr_json_string(fate, "stage"),
               is_found ? "-" : hr_json_string(fate, "cut"));
        print_value_and_limit(number_in(fate, "value"), number_in(fate, "limit"));
        printf("  %s%s\n", hr_json_string(fate, "place"),
               json_is_true(json_object_get(fate, "findable")) ? "" : " (not findable)");
    }
}

static void print_summary(const json_t *result)
{
    json_int_t n_events = hr_json_count(result, "events"), n = hr_json_count(result, "studied"),
               n_found = hr_json_count(result, "found");
    printf("%s%lld event%s: %lld findable particles, %lld found, %lld lost\n",
           json_array_size(json_object_get(result, "particles")) ? "\n" : "", n_events, n_events == 1 ? "" : "s", n,
           n_found, n - n_found);
    size_t i;
    json_t *cause;
    json_array_foreach (json_object_get(result, "causes"), i, cause) {
        if (i == 0)
            printf("%-11s %-16s %9s %12s\n", "stage", "cut", "lost", "of findable");
        printf("%-11s %-16s %9lld %10.2f %%\n", hr_json_string(cause, "stage"), hr_json_string(cause, "cut"),
               hr_json_count(cause, "lost"), 100 * number_in(cause, "lost") / (double)n);
    }
}

static hepreco_status explain(hr_arguments *arguments, const hr_explanation_request *request, json_t *result,
                              hr_error *error)
{
    arguments->frontend = arguments->frontend ? arguments->frontend : hr_find_frontend("pixel");
    const hr_explainer *explainer = hr_find_explainer(arguments->frontend->kind->name);
    if (!explainer)
        return hr_fail(error, HEPRECO_ERR_USAGE, "explain follows particles to their tracks, and %s has none",
                       arguments->frontend->kind->name);
    hr_truth_source source;
    hepreco_status status = hr_open_truth_source(&source, arguments, explainer->truth, explainer->n_truth, error);
    status = status ? status : hr_explain(explainer, &source, request, result, error);
    hr_close_truth_source(&source);
    HR_TRY(status);
    size_t i;
    json_t *refusal;
    json_array_foreach (json_object_get(result, "refused"), i, refusal)
        hr_warn("event %lld was refused, and is left out: %s", hr_json_count(refusal, "event"),
                hr_json_string(refusal, "reason"));
    if (arguments->json)
        return hr_print_json(json_incref(result), error);
    print_fates(json_object_get(result, "particles"));
    if (!request->has_particle)
        print_summary(result);
    return HEPRECO_OK;
}

int hr_explain_command(int argc, char **argv)
{
    static const struct argp_option flags[] = {
        {"particle", PARTICLE, "N", 0, "only the particle of this number in each event, findable or not", 1},
        {"summary", SUMMARY, NULL, 0, "only the sums, by stage and cut", 1},
        {0}};
    hr_explanation_request request = {0};
    hr_arguments arguments;
    hr_parse_own_arguments(argc, argv, HR_STUDY, "[CHAIN] [TRUTH...]",
                           "Reconstructs events that have a truth, and says for each findable particle without a track "
                           "which stage and which cut lost it. With no input it simulates the events.\vExamples:\n"
                           "  hepreco explain sim\n"
                           "  hepreco explain its sim --summary\n"
                           "  hepreco explain event000021000-hits.csv.gz --preset reference --summary\n"
                           "  hepreco explain sim --events 1 --particle 17",
                           &(struct argp){.options = flags, .parser = parse_flag}, &request, &arguments);
    hr_error error = {0};
    json_t *result = json_object();
    hepreco_status status = explain(&arguments, &request, result, &error);
    bool has_refusals = json_array_size(json_object_get(result, "refused"));
    json_decref(result);
    return status ? hr_report(&error) : has_refusals ? HR_EXIT_REFUSED : HR_EXIT_DONE;
}
