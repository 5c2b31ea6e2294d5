/* `hepreco explain`: which stage and which cut lost each findable particle. */
#include "io/source.h"
#include "io/table_files.h"
#include "tools/command.h"
#include "tools/explainer.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

typedef struct {
    const char *stage, *cut;
    int order; /* of the stage in the chain */
    int64_t count;
} cause;

typedef struct {
    const hepreco_request *request;
    hr_source source;
    hr_inquiry event; /* the present one */
    HR_LIST(cause) causes;
    json_t *listed, *refused;
    int64_t n_particles, n_found;
} study;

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

/* With digits enough to tell the two apart. */
static void print_value_and_limit(FILE *text, double value, double limit)
{
    enum { LEAST_DIGITS = 4, MOST_DIGITS = 9 };
    int digits = (int)fmin(fmax(LEAST_DIGITS, 2 + log10(fabs(limit / (value - limit)))), MOST_DIGITS);
    const double numbers[] = {value, limit};
    for (int i = 0; i < HR_COUNT(numbers); i++)
        if (!isfinite(numbers[i]))
            fprintf(text, " %10s", "-");
        else
            fprintf(text, " %10.*g", digits, numbers[i]);
}

static void print_explanation(FILE *text, const hr_explanation *one, bool is_first)
{
    if (is_first)
        fprintf(text, "%5s %18s %7s %6s  %-11s %-16s %10s %10s  %s\n", "event", "particle", "pt", "eta", "stage", "cut",
                "value", "limit", "place");
    fprintf(text, "%5" PRId64 " %18" PRId64 " %7.2f %6.2f  %-11s %-16s", one->event, one->particle, one->pt, one->eta,
            one->stage ? one->stage : "(found)", one->stage ? one->cut : "-");
    print_value_and_limit(text, one->value, one->limit);
    fprintf(text, "  %s%s\n", one->place, one->is_findable ? "" : " (not findable)");
}

static bool count_cause(study *run, const hr_explanation *explanation)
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

static hepreco_status take_explanation(study *run, const hr_explanation *explanation, hr_error *error)
{
    run->n_particles++;
    run->n_found += !explanation->stage;
    if (explanation->stage && !count_cause(run, explanation))
        return hr_out_of_memory(error);
    if (hr_flag_value(run->request, "summary") || !(explanation->stage || run->event.only))
        return HEPRECO_OK;
    print_explanation(run->request->result->text, explanation, !json_array_size(run->listed));
    return json_array_append_new(run->listed, explanation_as_json(explanation)) ? hr_out_of_memory(error) : HEPRECO_OK;
}

static hepreco_status note_refusal(study *run, int64_t event, const char *reason, hr_error *error)
{
    hr_tell(run->request, HEPRECO_WARNING, "event %" PRId64 " was refused, and is left out: %s", event, reason);
    json_t *refusal = json_pack("{sI so}", "event", (json_int_t)event, "reason", hr_json_text(reason));
    return json_array_append_new(run->refused, refusal) ? hr_out_of_memory(error) : HEPRECO_OK;
}

static hepreco_status explain_event(study *run, const hr_explainer *explainer, hr_error *error)
{
    hr_inquiry *event = &run->event;
    event->chain = run->source.setup.chain;
    event->findable = run->source.setup.scorer_settings;
    event->hits = &hr_dataset_find(&run->source.chunk.tables, explainer->truth[0].name)->table;
    const hepreco_table *particles = event->particles = &hr_dataset_find(&run->source.chunk.tables, "particles")->table;
    int64_t number = hepreco_table_event_number(event->hits, 0);
    for (const char *const(*option)[2] = explainer->options; (*option)[0]; option++)
        if (strcmp(hr_json_string(event->chain->choices, (*option)[0]), (*option)[1]) != 0)
            HR_TRY(hr_chain_status(event->chain, hepreco_set(event->chain, (*option)[0], (*option)[1]), error));
    HR_TRY(hr_run_stage(&run->source.events, &run->source.chunk, explainer->last_stage, error));
    if (hepreco_refusal(event->chain, 0))
        return note_refusal(run, number, hepreco_refusal(event->chain, 0), error);

    hr_arena_clear(&event->memory);
    if (!(event->explanations = hr_arena_zeros(&event->memory, particles->n_rows, sizeof(hr_explanation))))
        return hr_out_of_memory(error);
    for (int64_t row = 0; row < particles->n_rows; row++)
        event->explanations[row] =
            (hr_explanation){number,
                             (int64_t)hr_column_value(hepreco_table_column(particles, "particle"), row),
                             (float)hr_cell_or(particles, "pt", row, NAN),
                             (float)hr_cell_or(particles, "eta", row, NAN),
                             .value = NAN,
                             .limit = NAN};
    HR_TRY(explainer->explain(event, error));
    for (int64_t row = 0; row < particles->n_rows; row++)
        if (hr_is_asked(event, &event->explanations[row]))
            HR_TRY(take_explanation(run, &event->explanations[row], error));
    return HEPRECO_OK;
}

static int by_stage_and_count(const void *first, const void *second)
{
    const cause *a = first, *b = second;
    if (a->order != b->order)
        return a->order - b->order;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count) : strcmp(a->cut, b->cut);
}

static void print_summary(FILE *text, const study *run, int64_t n_events)
{
    fprintf(text, "%s%" PRId64 " event%s: %" PRId64 " findable particles, %" PRId64 " found, %" PRId64 " lost\n",
            json_array_size(run->listed) ? "\n" : "", n_events, n_events == 1 ? "" : "s", run->n_particles,
            run->n_found, run->n_particles - run->n_found);
    if (run->causes.n)
        fprintf(text, "%-11s %-16s %9s %12s\n", "stage", "cut", "lost", "of findable");
    for (int64_t i = 0; i < run->causes.n; i++) {
        const cause *one = &run->causes.at[i];
        fprintf(text, "%-11s %-16s %9" PRId64 " %10.2f %%\n", one->stage, one->cut, one->count,
                100 * (double)one->count / (double)run->n_particles);
    }
}

static hepreco_status sum_up(study *run, hr_error *error)
{
    int64_t n_refused = (int64_t)json_array_size(run->refused), n_events = run->source.events.n_events - n_refused;
    if (run->event.only && !run->n_particles && !n_refused)
        return hr_fail(error, HEPRECO_ERR_USAGE, "no event has a particle %" PRId64, *run->event.only);
    hr_sort_list(&run->causes, by_stage_and_count);
    if (!run->event.only)
        print_summary(run->request->result->text, run, n_events);
    json_t *causes = json_array();
    for (int64_t i = 0; i < run->causes.n; i++) {
        const cause *one = &run->causes.at[i];
        json_array_append_new(
            causes, json_pack("{ss ss sI}", "stage", one->stage, "cut", one->cut, "lost", (json_int_t)one->count));
    }
    json_t *result = json_pack("{sI sI sI so sO sO}", "events", (json_int_t)n_events, "studied",
                               (json_int_t)run->n_particles, "found", (json_int_t)run->n_found, "causes", causes,
                               "particles", run->listed, "refused", run->refused);
    return hr_give_result(run->request, result, n_refused ? HEPRECO_SOME_REFUSED : HEPRECO_DONE, error);
}

static hepreco_status explain_all(study *run, const hr_explainer *explainer, hr_error *error)
{
    HR_TRY(hr_open_truth_source(&run->source, run->request, explainer->truth, explainer->n_truth, error));
    for (;;) {
        HR_TRY(hr_next_true_event(&run->source, &run->source.chunk, error));
        if (!run->source.chunk.n_events)
            return sum_up(run, error);
        HR_TRY(explain_event(run, explainer, error));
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
    study run = {request, .event.only = particle ? &number : NULL, .listed = json_array(), .refused = json_array()};
    hepreco_status status = explain_all(&run, explainer, error);
    hr_free_source(&run.source);
    hr_arena_free(&run.event.memory);
    free(run.causes.at);
    json_decref(run.listed);
    json_decref(run.refused);
    return status;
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
