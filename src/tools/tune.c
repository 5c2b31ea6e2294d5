/* `hepreco tune`. The search is each chain's own. */
#include "io/save.h"
#include "io/table_files.h"
#include "tools/command.h"
#include "tools/explainer.h"
#include "tools/scores.h"
#include "tools/tuner.h"

#include <inttypes.h>

static hepreco_status score_event(hr_tuning *tuning, const hr_chunk *event, hr_outcome *outcome, hr_error *error)
{
    hr_chain_setup *setup = &tuning->source.setup;
    HR_TRY(hr_run_stage(&tuning->source.events, event, setup->tools->tuner->stage, error));
    if (hepreco_refusal(setup->chain, 0)) {
        outcome->n_refused++;
        return HEPRECO_OK;
    }
    const hr_dataset found = {1, {"tracks"}, {{.table = *hepreco_output(setup->chain, setup->tools->tuner->stage)}}};
    return hr_add_scores(setup, &event->tables, &found, error);
}

/* Also empties the scorer. */
static void sum_up(hr_chain_setup *setup, hr_outcome *outcome)
{
    static const char *const keys[] = {"score", "efficiency", "fake_rate", "duplicate_rate", "pull_q_over_pt"};
    double *values[] = {&outcome->score, &outcome->efficiency, &outcome->fake_rate, &outcome->duplicate_rate,
                        &outcome->pull};
    hr_score scores[HR_MAX_SCORES];
    for (const hr_score *score = scores, *end = scores + hr_summarise(setup, scores); score < end; score++) {
        for (int k = 0; k < HR_COUNT(keys); k++)
            if (strcmp(score->key, keys[k]) == 0 && !isnan(score->value))
                *values[k] = score->value;
        outcome->findable = strcmp(score->key, "efficiency") == 0 ? score->of : outcome->findable;
    }
    hr_destroy_tally(setup->scorer);
    setup->scorer = NULL;
}

hepreco_status hr_run_trial(hr_tuning *tuning, hr_outcome *outcome, hr_error *error)
{
    *outcome = (hr_outcome){0};
    for (int64_t i = 0; i < tuning->events.n; i++)
        HR_TRY(score_event(tuning, &tuning->events.at[i], outcome, error));
    sum_up(&tuning->source.setup, outcome);
    return hr_tell_progress(tuning->source.setup.request, "trials", ++tuning->n_trials, 0, error);
}

/* Scores each with the description as it came. */
static hepreco_status read_events(hr_tuning *tuning, hr_error *error)
{
    for (bool has_ended = false; !has_ended;) {
        if (!hr_append(&tuning->events, (hr_chunk){0}))
            return hr_out_of_memory(error);
        hr_chunk *event = &tuning->events.at[tuning->events.n - 1];
        HR_TRY(hr_next_true_event(&tuning->source, event, error));
        if (json_array_size(tuning->source.setup.contexts) > 1)
            return hr_fail(error, HEPRECO_ERR_USAGE,
                           "the inputs differ in their detectors, options or conditions: tune on one kind");
        has_ended = !event->n_events;
        if (!has_ended)
            HR_TRY(score_event(tuning, event, &tuning->before, error));
        if (has_ended || hepreco_refusal(tuning->source.setup.chain, 0)) /* its hits may be impossible */
            hr_free_chunk(&tuning->events.at[--tuning->events.n]);
    }
    if (tuning->events.n == 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "there are no events to tune on%s",
                       tuning->before.n_refused ? ": the chain refuses all of them" : "");
    sum_up(&tuning->source.setup, &tuning->before);
    return HEPRECO_OK;
}

static json_t *outcome_as_json(const hr_tuner *tuner, const hr_outcome *of)
{
    return json_pack("{so* sf sf so*}", "score", tuner->has_score ? json_real(of->score) : NULL, "efficiency",
                     of->efficiency, "fake_rate", of->fake_rate, "duplicate_rate",
                     tuner->has_score ? NULL : json_real(of->duplicate_rate));
}

/* The row with no title has the figures' names. */
static void print_row(FILE *text, const char *title, json_t *figures)
{
    const char *key;
    json_t *value;
    fprintf(text, "%-7s", title);
    json_object_foreach (figures, key, value) {
        bool is_score = strcmp(key, "score") == 0;
        int width = (int)strlen(key) + 1 + is_score;
        if (!title[0])
            fprintf(text, " %*s", width, key);
        else if (is_score)
            fprintf(text, " %*.4f", width, json_real_value(value));
        else
            fprintf(text, " %*.2f %%", width - 2, 100 * json_real_value(value));
    }
    fputc('\n', text);
}

static hepreco_status report(const hepreco_request *request, const hr_tuning *found, double efficiency, hr_error *error)
{
    FILE *text = request->result->text;
    int64_t n_refused = found->before.n_refused + found->after.n_refused;
    json_t *before = outcome_as_json(request->tools->tuner, &found->before);
    json_t *after = outcome_as_json(request->tools->tuner, &found->after);
    if (n_refused)
        hr_tell(request, HEPRECO_WARNING,
                "the chain refused %" PRId64 " events, which are left out; `hepreco explain` names them and the cause",
                n_refused);
    if (found->after.efficiency < efficiency)
        hr_tell(request, HEPRECO_WARNING,
                "the wanted efficiency of %g %% was not reached; `hepreco explain --detector %s` says why",
                100 * efficiency, request->output);
    fprintf(text, "%" PRId64 " event%s with %" PRId64 " findable particles, %" PRId64 " trials\n", found->events.n,
            found->events.n == 1 ? "" : "s", found->after.findable, found->n_trials);
    print_row(text, "", before);
    print_row(text, "before", before);
    print_row(text, "after", after);
    fprintf(text, "The detector is in %s. These scores flatter it: score it on other events.\n", request->output);
    json_t *result = json_pack("{sI sI sI so so}", "events", (json_int_t)found->events.n, "findable",
                               (json_int_t)found->after.findable, "trials", (json_int_t)found->n_trials, "before",
                               before, "after", after);
    return hr_give_result(request, result, n_refused ? HEPRECO_SOME_REFUSED : HEPRECO_DONE, error);
}

static hepreco_status tune(hepreco_request *request, hr_error *error)
{
    const char *share = hr_flag_value(request, "efficiency");
    char *end = "";
    double efficiency = share ? strtod(share, &end) : 0.97;
    efficiency /= *end == '%' ? 100 : 1;
    if (end[*end == '%'] || !(efficiency > 0 && efficiency <= 1))
        return hr_fail(error, HEPRECO_ERR_USAGE, "--efficiency needs a share, such as 0.97 or 97%%, not '%s'", share);
    hr_choose_chain(request);
    const hr_tuner *tuner = request->tools->tuner;
    if (!tuner)
        return hr_fail(error, HEPRECO_ERR_USAGE, "tune chooses layer pairs and their cuts, and cannot do so for %s",
                       request->tools->kind->name);
    if (!request->output)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "name the detector file to write, as in `hepreco tune sim -o my.json`");
    HR_TRY(hr_check_replaceable(request->output, HR_TUNED_MARK, request, error));
    const hr_explainer *explainer = request->tools->explainer;
    hr_tuning tuning = {0};
    bool failed = hr_open_truth_source(&tuning.source, request, explainer->truth, explainer->n_truth, error) ||
                  read_events(&tuning, error) || tuner->search(&tuning, efficiency, error) ||
                  hr_save_file(request->output, HR_TUNED_MARK, request, tuner->write, tuning.description, error) ||
                  report(request, &tuning, efficiency, error);
    for (int64_t i = 0; i < tuning.events.n; i++)
        hr_free_chunk(&tuning.events.at[i]);
    free(tuning.events.at);
    hr_free_source(&tuning.source);
    json_decref(tuning.description);
    return failed ? error->status : HEPRECO_OK;
}

static const hr_flag flags[] = {
    {.shown = {"output", "FILE", "the detector file to write", 1, 'o'}},
    {.shown = {"efficiency", "SHARE", "the efficiency that is wanted (default: 0.97)", 1, 0}},
    {.tools = 0}};

const hr_command hr_tune_command = {
    {"tune", "choose a detector's cuts from hits with truth", "[CHAIN] [TRUTH...] -o FILE",
     "Chooses a detector's layer pairs, windows and cuts, from hits with their truth. "
     "With no input it simulates the events. Options that are set stay as they are.\vExamples:\n"
     "  hepreco tune event000021000-hits.csv.gz -o tuned.json\n"
     "  hepreco tune sim --detector layers.json --efficiency 0.95 -o tuned.json\n"
     "  hepreco tune --detector phase2 --set score_pt=2 -o hard.json"},
    HR_STUDY,
    flags,
    tune};
