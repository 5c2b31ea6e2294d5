/* `hepreco explain`. */
#include "tools/command.h"
#include "tools/explanation.h"
#include "tools/json.h"

#include <errno.h>
#include <math.h>

static double number_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* With digits enough to tell the two apart. */
static void print_value_and_limit(FILE *text, double value, double limit)
{
    enum { LEAST_DIGITS = 4, MOST_DIGITS = 9 };
    int digits = (int)fmin(fmax(LEAST_DIGITS, 2 + log10(fabs(limit / (value - limit)))), MOST_DIGITS);
    const double numbers[] = {value, limit};
    for (int i = 0; i < HR_COUNT(numbers); i++)
        if (isnan(numbers[i]))
            fprintf(text, " %10s", "-");
        else
            fprintf(text, " %10.*g", digits, numbers[i]);
}

static void print_explanations(FILE *text, const json_t *explanations)
{
    size_t i;
    json_t *explanation;
    json_array_foreach (explanations, i, explanation) {
        bool is_found = json_is_true(json_object_get(explanation, "found"));
        if (i == 0)
            fprintf(text, "%5s %18s %7s %6s  %-11s %-16s %10s %10s  %s\n", "event", "particle", "pt", "eta", "stage",
                    "cut", "value", "limit", "place");
        fprintf(text, "%5lld %18lld %7.2f %6.2f  %-11s %-16s", hr_json_count(explanation, "event"),
                hr_json_count(explanation, "particle"), number_in(explanation, "pt"), number_in(explanation, "eta"),
                is_found ? "(found)" : hr_json_string(explanation, "stage"),
                is_found ? "-" : hr_json_string(explanation, "cut"));
        print_value_and_limit(text, number_in(explanation, "value"), number_in(explanation, "limit"));
        fprintf(text, "  %s%s\n", hr_json_string(explanation, "place"),
                json_is_true(json_object_get(explanation, "findable")) ? "" : " (not findable)");
    }
}

static void print_summary(FILE *text, const json_t *result)
{
    json_int_t n_events = hr_json_count(result, "events"), n = hr_json_count(result, "studied"),
               n_found = hr_json_count(result, "found");
    fprintf(text, "%s%lld event%s: %lld findable particles, %lld found, %lld lost\n",
            json_array_size(json_object_get(result, "particles")) ? "\n" : "", n_events, n_events == 1 ? "" : "s", n,
            n_found, n - n_found);
    size_t i;
    json_t *cause;
    json_array_foreach (json_object_get(result, "causes"), i, cause) {
        if (i == 0)
            fprintf(text, "%-11s %-16s %9s %12s\n", "stage", "cut", "lost", "of findable");
        fprintf(text, "%-11s %-16s %9lld %10.2f %%\n", hr_json_string(cause, "stage"), hr_json_string(cause, "cut"),
                hr_json_count(cause, "lost"), 100 * number_in(cause, "lost") / (double)n);
    }
}

static hepreco_status choose_particles(const hepreco_request *request, hr_explanation_request *wanted, hr_error *error)
{
    const char *particle = hr_flag_value(request, "particle");
    char *end = NULL;
    errno = 0;
    *wanted = (hr_explanation_request){particle, particle ? strtoll(particle, &end, 10) : 0,
                                       hr_flag_value(request, "summary")};
    if (particle && (errno || end == particle || *end))
        return hr_fail(error, HEPRECO_ERR_USAGE, "--particle needs a particle's number, not '%s'", particle);
    return HEPRECO_OK;
}

static hepreco_status explain(hepreco_request *request, hr_error *error)
{
    hr_explanation_request wanted;
    HR_TRY(choose_particles(request, &wanted, error));
    hr_choose_chain(request);
    const hr_explainer *explainer = request->tools->explainer;
    if (!explainer)
        return hr_fail(error, HEPRECO_ERR_USAGE, "explain follows particles to their tracks, and %s has none",
                       request->tools->kind->name);
    json_t *result = json_object(), *refusal;
    HR_TRY(hr_give_result(request, result, HEPRECO_DONE, error));
    hr_truth_source source;
    hepreco_status status = hr_open_truth_source(&source, request, explainer->truth, explainer->n_truth, error);
    status = status ? status : hr_explain(explainer, &source, &wanted, result, error);
    hr_close_truth_source(&source);
    HR_TRY(status);
    size_t i;
    json_array_foreach (json_object_get(result, "refused"), i, refusal) {
        hr_tell(request, HEPRECO_WARNING, "event %lld was refused, and is left out: %s",
                hr_json_count(refusal, "event"), hr_json_string(refusal, "reason"));
        request->result->outcome = HEPRECO_SOME_REFUSED;
    }
    print_explanations(request->result->text, json_object_get(result, "particles"));
    if (!wanted.has_particle)
        print_summary(request->result->text, result);
    return HEPRECO_OK;
}

static const hr_flag flags[] = {
    {.shown = {"particle", "N", "only the particle of this number in each event, findable or not", 1, 0}},
    {.shown = {"summary", NULL, "only the sums, by stage and cut", 1, 0}},
    {.tools = 0}};

const hr_command hr_explain_command = {
    {"explain", "say which stage and which cut lost each true particle", "[CHAIN] [TRUTH...]",
     "Reconstructs events that have a truth, and says for each findable particle without a track "
     "which stage and which cut lost it. With no input it simulates the events.\vExamples:\n"
     "  hepreco explain sim\n"
     "  hepreco explain its sim --summary\n"
     "  hepreco explain event000021000-hits.csv.gz --preset reference --summary\n"
     "  hepreco explain sim --events 1 --particle 17"},
    HR_STUDY,
    flags,
    explain};
