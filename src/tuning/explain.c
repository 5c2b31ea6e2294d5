/* `hepreco explain`. */
#include "cli/messages.h"
#include "tuning/commands.h"
#include "tuning/explainer.h"
#include "tuning/source.h"

#include <argp.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>

typedef struct {
    const char *stage, *cut;
    int order; /* of the stage in the chain */
    int64_t count;
} cause;

typedef struct {
    bool has_particle, is_summary, is_json;
    int64_t particle;

    const hr_explainer *explainer;
    hr_truth_source source;
    hr_dataset event;
    hr_fates fates; /* of that event */
    HR_LIST(cause) causes;
    json_t *listed;
    int64_t n_particles, n_found, n_refused, n_listed;
} inquiry;

enum { PARTICLE = 1000, SUMMARY };

static error_t parse_flag(int key, char *value, struct argp_state *state)
{
    inquiry *run = state->input;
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

static json_t *number_or_null(double value) { return isfinite(value) ? json_real(value) : json_null(); }

static json_t *fate_as_json(const hr_fate *fate)
{
    json_t *object =
        json_pack("{sI sI so so sb sb ss}", "event", (json_int_t)fate->event, "particle", (json_int_t)fate->particle,
                  "pt", number_or_null(fate->pt), "eta", number_or_null(fate->eta), "findable", fate->is_findable,
                  "found", !fate->stage, "place", fate->place);
    if (fate->stage)
        json_object_update_new(object, json_pack("{ss ss so so}", "stage", fate->stage, "cut", fate->cut, "value",
                                                 number_or_null(fate->value), "limit", number_or_null(fate->limit)));
    return object;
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

static void print_fate(const hr_fate *fate, bool is_first)
{
    if (is_first)
        printf("%5s %18s %7s %6s  %-11s %-16s %10s %10s  %s\n", "event", "particle", "pt", "eta", "stage", "cut",
               "value", "limit", "place");
    printf("%5" PRId64 " %18" PRId64 " %7.2f %6.2f  %-11s %-16s", fate->event, fate->particle, (double)fate->pt,
           (double)fate->eta, fate->stage ? fate->stage : "(found)", fate->stage ? fate->cut : "-");
    print_value_and_limit(fate->value, fate->limit);
    printf("  %s%s\n", fate->place, fate->is_findable ? "" : " (not findable)");
}

static bool count_cause(inquiry *run, const hr_fate *fate)
{
    for (cause *known = run->causes.at; known && known < run->causes.at + run->causes.n; known++)
        if (strcmp(known->stage, fate->stage) == 0 && strcmp(known->cut, fate->cut) == 0) {
            known->count++;
            return true;
        }
    const hr_kind *kind = run->source.task.kind;
    return hr_append(&run->causes,
                     (cause){fate->stage, fate->cut, hr_find_schema(kind->tables, kind->n_tables, fate->stage), 1});
}

static hepreco_status take_fate(inquiry *run, const hr_fate *fate, hr_error *error)
{
    run->n_particles++;
    run->n_found += !fate->stage;
    if (fate->stage && !count_cause(run, fate))
        return hr_out_of_memory(error);
    if (run->is_summary || !(fate->stage || run->has_particle))
        return HEPRECO_OK;
    if (!run->is_json)
        print_fate(fate, run->n_listed++ == 0);
    else if (json_array_append_new(run->listed, fate_as_json(fate)))
        return hr_out_of_memory(error);
    return HEPRECO_OK;
}

static hepreco_status explain_event(inquiry *run, hr_error *error)
{
    const hr_task *task = &run->source.task;
    hepreco_chain *chain = task->session.chain;
    HR_TRY(hr_run_true_event(&run->source, &run->event, run->explainer->last_stage, error));
    if (hepreco_refusal(chain, 0)) {
        hr_warn("event %" PRId64 " was refused, and is left out: %s",
                hepreco_table_event_number(&run->event.frames[0].table, 0), hepreco_refusal(chain, 0));
        run->n_refused++;
        return HEPRECO_OK;
    }
    run->fates.n = 0;
    HR_TRY(run->explainer->add_fates(chain, &run->event, task->scorer_settings,
                                     run->has_particle ? &run->particle : NULL, &run->fates, error));
    for (int64_t i = 0; i < run->fates.n; i++)
        HR_TRY(take_fate(run, &run->fates.at[i], error));
    return HEPRECO_OK;
}

static int by_stage_and_count(const void *first, const void *second)
{
    const cause *a = first, *b = second;
    if (a->order != b->order)
        return a->order - b->order;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count) : strcmp(a->cut, b->cut);
}

static void print_summary(const inquiry *run)
{
    int64_t n_events = run->source.n_events - run->n_refused;
    printf("%s%" PRId64 " event%s: %" PRId64 " findable particles, %" PRId64 " found, %" PRId64 " lost\n",
           run->n_listed ? "\n" : "", n_events, n_events == 1 ? "" : "s", run->n_particles, run->n_found,
           run->n_particles - run->n_found);
    if (run->causes.n)
        printf("%-11s %-16s %9s %12s\n", "stage", "cut", "lost", "of findable");
    for (int64_t i = 0; i < run->causes.n; i++) {
        const cause *one = &run->causes.at[i];
        printf("%-11s %-16s %9" PRId64 " %10.2f %%\n", one->stage, one->cut, one->count,
               100.0 * (double)one->count / (double)run->n_particles);
    }
}

static json_t *summary_as_json(const inquiry *run)
{
    json_t *causes = json_array();
    for (int64_t i = 0; i < run->causes.n; i++) {
        const cause *one = &run->causes.at[i];
        json_array_append_new(
            causes, json_pack("{ss ss sI}", "stage", one->stage, "cut", one->cut, "lost", (json_int_t)one->count));
    }
    return json_pack("{sI sI sI so sO}", "events", (json_int_t)(run->source.n_events - run->n_refused), "studied",
                     (json_int_t)run->n_particles, "found", (json_int_t)run->n_found, "causes", causes, "particles",
                     run->listed);
}

static hepreco_status start(inquiry *run, hr_arguments *arguments, hr_error *error)
{
    static const hr_explainer *const explainers[] = {&hr_pixel_explainer, &hr_its_explainer};
    arguments->frontend = arguments->frontend ? arguments->frontend : hr_find_frontend("pixel");
    for (int i = 0; i < HR_COUNT(explainers); i++)
        if (strcmp(explainers[i]->chain, arguments->frontend->kind->name) == 0)
            run->explainer = explainers[i];
    if (!run->explainer)
        return hr_fail(error, HEPRECO_ERR_USAGE, "explain follows particles to their tracks, and %s has none",
                       arguments->frontend->kind->name);
    HR_TRY(hr_open_truth_source(&run->source, arguments, run->explainer->truth, run->explainer->n_truth, error));
    hepreco_chain *chain = run->source.task.session.chain;
    for (const char *const(*option)[2] = run->explainer->options; (*option)[0]; option++)
        HR_TRY(hr_chain_status(chain, hepreco_set(chain, (*option)[0], (*option)[1]), error));
    run->is_json = arguments->json;
    run->listed = json_array();
    return run->listed ? HEPRECO_OK : hr_out_of_memory(error);
}

static hepreco_status explain(inquiry *run, hr_arguments *arguments, hr_error *error)
{
    HR_TRY(start(run, arguments, error));
    for (bool ended = false; !ended;) {
        HR_TRY(hr_next_true_event(&run->source, &run->event, &ended, error));
        if (!ended)
            HR_TRY(explain_event(run, error));
    }
    if (run->has_particle && !run->n_particles && !run->n_refused)
        return hr_fail(error, HEPRECO_ERR_USAGE, "no event has a particle %" PRId64, run->particle);
    if (run->causes.n)
        qsort(run->causes.at, (size_t)run->causes.n, sizeof *run->causes.at, by_stage_and_count);
    if (run->is_json)
        return hr_print_json(summary_as_json(run), error);
    if (!run->has_particle)
        print_summary(run);
    return HEPRECO_OK;
}

int hr_explain_command(int argc, char **argv)
{
    static const struct argp_option flags[] = {
        {"particle", PARTICLE, "N", 0, "only the particle of this number in each event, findable or not", 1},
        {"summary", SUMMARY, NULL, 0, "only the sums, by stage and cut", 1},
        {0}};
    inquiry run = {0};
    hr_arguments arguments;
    hr_parse_own_arguments(argc, argv, HR_STUDY, "[CHAIN] [TRUTH...]",
                           "Reconstructs events that have a truth, and says for each findable particle without a track "
                           "which stage and which cut lost it. With no input it simulates the events.\vExamples:\n"
                           "  hepreco explain sim\n"
                           "  hepreco explain its sim --summary\n"
                           "  hepreco explain event000021000-hits.csv.gz --preset tuned --summary\n"
                           "  hepreco explain sim --events 1 --particle 17",
                           &(struct argp){.options = flags, .parser = parse_flag}, &run, &arguments);
    hr_error error = {0};
    hepreco_status status = explain(&run, &arguments, &error);
    if (run.explainer)
        hr_close_truth_source(&run.source);
    hr_dataset_free(&run.event);
    free(run.fates.at);
    free(run.causes.at);
    json_decref(run.listed);
    return status ? hr_report(&error) : run.n_refused ? HR_EXIT_REFUSED : HR_EXIT_DONE;
}
