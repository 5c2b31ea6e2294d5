/* `hepreco explain`: which stage and which cut lost each findable particle. */
#include "io/source.h"
#include "io/table_files.h"
#include "tools/command.h"
#include "tools/explainer.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

/* ---- Finding the causes ---- */

typedef struct {
    const char *stage, *cut;
    int order; /* of the stage in the chain */
    int64_t count;
} cause;

typedef struct {
    const hr_explainer *explainer;
    hr_source source;
    bool has_particle; /* only the particle of that number, findable or not */
    int64_t particle;
    bool is_summary;              /* no particles are listed */
    hr_explanations explanations; /* of the present event */
    hr_arena memory;
    HR_LIST(cause) causes;
    json_t *listed, *refused;
    int64_t n_particles, n_found;
} inquiry;

static json_t *explanation_as_json(const hr_explanation *explanation)
{
    json_t *object = json_pack("{sI sI so so sb sb ss}", "event", (json_int_t)explanation->event, "particle",
                               (json_int_t)explanation->particle, "pt", hr_json_number(explanation->pt), "eta",
                               hr_json_number(explanation->eta), "findable", explanation->is_findable, "found",
                               !explanation->stage, "place", explanation->place);
    if (explanation->stage)
        json_object_update_new(object, json_pack("{ss ss so so}", "stage", explanation->stage, "cut", explanation->cut,
                                                 "value", hr_json_number(explanation->value), "limit",
                                                 hr_json_number(explanation->limit)));
    return object;
}

static bool count_cause(inquiry *run, const hr_explanation *explanation)
{
    for (cause *known = run->causes.at; known && known < run->causes.at + run->causes.n; known++)
        if (strcmp(known->stage, explanation->stage) == 0 && strcmp(known->cut, explanation->cut) == 0) {
            known->count++;
            return true;
        }
    const hr_kind *kind = run->source.setup.kind;
    return hr_append(&run->causes, (cause){explanation->stage, explanation->cut,
                                           hr_find_schema(kind->tables, kind->n_tables, explanation->stage), 1});
}

static hepreco_status take_explanation(inquiry *run, const hr_explanation *explanation, hr_error *error)
{
    run->n_particles++;
    run->n_found += !explanation->stage;
    if (explanation->stage && !count_cause(run, explanation))
        return hr_out_of_memory(error);
    if (run->is_summary || !(explanation->stage || run->has_particle))
        return HEPRECO_OK;
    if (json_array_append_new(run->listed, explanation_as_json(explanation)))
        return hr_out_of_memory(error);
    return HEPRECO_OK;
}

static hepreco_status explain_event(inquiry *run, hr_error *error)
{
    const hr_chain_setup *setup = &run->source.setup;
    hepreco_chain *chain = setup->chain;
    HR_TRY(hr_run_stage(&run->source.events, &run->source.chunk, run->explainer->last_stage, error));
    if (hepreco_refusal(chain, 0)) {
        json_t *refusal = json_pack(
            "{sI so}", "event", (json_int_t)hepreco_table_event_number(&run->source.chunk.tables.frames[0].table, 0),
            "reason", hr_json_text(hepreco_refusal(chain, 0)));
        return json_array_append_new(run->refused, refusal) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
    }
    run->explanations.n = 0;
    hr_arena_clear(&run->memory);
    HR_TRY(run->explainer->add_explanations(chain, &run->source.chunk.tables, setup->scorer_settings,
                                            run->has_particle ? &run->particle : NULL, &run->memory, &run->explanations,
                                            error));
    for (int64_t i = 0; i < run->explanations.n; i++)
        HR_TRY(take_explanation(run, &run->explanations.at[i], error));
    return HEPRECO_OK;
}

static int by_stage_and_count(const void *first, const void *second)
{
    const cause *a = first, *b = second;
    if (a->order != b->order)
        return a->order - b->order;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count) : strcmp(a->cut, b->cut);
}

static hepreco_status sum_up(inquiry *run, json_t *result, hr_error *error)
{
    int64_t n_refused = (int64_t)json_array_size(run->refused);
    if (run->has_particle && !run->n_particles && !n_refused)
        return hr_fail(error, HEPRECO_ERR_USAGE, "no event has a particle %" PRId64, run->particle);
    if (run->causes.n)
        qsort(run->causes.at, (size_t)run->causes.n, sizeof *run->causes.at, by_stage_and_count);
    json_t *causes = json_array();
    for (int64_t i = 0; i < run->causes.n; i++) {
        const cause *one = &run->causes.at[i];
        json_array_append_new(
            causes, json_pack("{ss ss sI}", "stage", one->stage, "cut", one->cut, "lost", (json_int_t)one->count));
    }
    json_t *sums = json_pack("{sI sI sI so sO sO}", "events", (json_int_t)(run->source.events.n_events - n_refused),
                             "studied", (json_int_t)run->n_particles, "found", (json_int_t)run->n_found, "causes",
                             causes, "particles", run->listed, "refused", run->refused);
    return json_object_update_new(result, sums) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
}

static hepreco_status explain_all(inquiry *run, json_t *result, hr_error *error)
{
    hepreco_chain *chain = run->source.setup.chain;
    for (;;) {
        HR_TRY(hr_next_true_event(&run->source, &run->source.chunk, error));
        if (!run->source.chunk.n_events)
            return sum_up(run, result, error);
        for (const char *const(*option)[2] = run->explainer->options; (*option)[0]; option++)
            if (strcmp(hr_json_string(chain->choices, (*option)[0]), (*option)[1]) != 0)
                HR_TRY(hr_chain_status(chain, hepreco_set(chain, (*option)[0], (*option)[1]), error));
        HR_TRY(explain_event(run, error));
    }
}

/* ---- Printing them ---- */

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
    json_t *loss;
    json_array_foreach (json_object_get(result, "causes"), i, loss) {
        if (i == 0)
            fprintf(text, "%-11s %-16s %9s %12s\n", "stage", "cut", "lost", "of findable");
        fprintf(text, "%-11s %-16s %9lld %10.2f %%\n", hr_json_string(loss, "stage"), hr_json_string(loss, "cut"),
                hr_json_count(loss, "lost"), 100 * number_in(loss, "lost") / (double)n);
    }
}

static hepreco_status explain(hepreco_request *request, hr_error *error)
{
    const char *particle = hr_flag_value(request, "particle");
    char *end = NULL;
    errno = 0;
    int64_t number = particle ? strtoll(particle, &end, 10) : 0;
    if (particle && (errno || end == particle || *end))
        return hr_fail(error, HEPRECO_ERR_USAGE, "--particle needs a particle's number, not '%s'", particle);
    hr_choose_chain(request);
    const hr_explainer *explainer = request->tools->explainer;
    if (!explainer)
        return hr_fail(error, HEPRECO_ERR_USAGE, "explain follows particles to their tracks, and %s has none",
                       request->tools->kind->name);
    json_t *result = json_object(), *refusal;
    HR_TRY(hr_give_result(request, result, HEPRECO_DONE, error));
    inquiry run = {explainer,
                   .has_particle = particle,
                   .particle = number,
                   .is_summary = hr_flag_value(request, "summary"),
                   .listed = json_array(),
                   .refused = json_array()};
    hepreco_status status = hr_open_truth_source(&run.source, request, explainer->truth, explainer->n_truth, error);
    status = status ? status : explain_all(&run, result, error);
    hr_free_source(&run.source);
    free(run.explanations.at);
    free(run.causes.at);
    hr_arena_free(&run.memory);
    json_decref(run.listed);
    json_decref(run.refused);
    HR_TRY(status);
    size_t i;
    json_array_foreach (json_object_get(result, "refused"), i, refusal) {
        hr_tell(request, HEPRECO_WARNING, "event %lld was refused, and is left out: %s",
                hr_json_count(refusal, "event"), hr_json_string(refusal, "reason"));
        request->result->outcome = HEPRECO_SOME_REFUSED;
    }
    print_explanations(request->result->text, json_object_get(result, "particles"));
    if (!particle)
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
