/* The pixel chain's part of `hepreco tune`: it runs and scores the chain itself on events with their truth. */
#include "pixel/tools/hooks.h"

#include "io/json.h"
#include "pixel/tools/tune_windows.h"
#include "tools/scores.h"

#include <math.h>

typedef struct {
    double efficiency, fake_rate, duplicate_rate, pull; /* the last of q/pT */
    int64_t findable, n_refused;
} hr_outcome;

/* Numbers with no more digits than this come back from a file unchanged. */
enum { HR_TUNED_DIGITS = 15 };

/* A setting, with the values that are tried, in order. */
typedef struct {
    const char *part, *key;
    int start, n;
    double values[14];
} knob;

static const knob knobs[] = {{"settings", "max_cost", 6, 14, {-12, -6, -2, 2, 5, 8, 12, 16, 20, 25, 32, 40, 50, 70}},
                             {"layer_defaults", "fishbone_cos2", 2, 5, {0.9999, 0.99997, 0.99999, 0.999997, 0.999999}},
                             {"settings", "max_beam_chi2", 2, 5, {4, 9, 16, 25, 36}},
                             {"settings", "hit_reward", 2, 5, {3, 6, 10, 15, 20}},
                             {"settings", "long_track_allowance", 2, 5, {0, 10, 20, 40, 80}},
                             {"settings", "hole_cost", 2, 4, {0, 3, 6, 12}},
                             {"settings", "max_shared_hits", 0, 3, {0, 1, 2}}};

typedef struct {
    hr_source *source;
    hepreco_chain *chain;
    hr_tuning *result; /* has the best description so far */
    hr_outcome before, after;
    HR_LIST(hr_chunk) events;
    hr_survey *survey;
    double goal;
    int places[HR_COUNT(knobs)];
} search;

static hepreco_status score_last_run(search *all, const hr_chunk *event, hr_outcome *outcome, hr_error *error)
{
    bool is_refused = hepreco_refusal(all->chain, 0);
    outcome->n_refused += is_refused;
    return is_refused ? HEPRECO_OK : hr_add_scores(&all->source->setup, &event->tables, NULL, error);
}

static void sum_up(search *all, hr_outcome *outcome)
{
    hr_chain_setup *setup = &all->source->setup;
    hr_score scores[HR_MAX_SCORES];
    if (!setup->scorer)
        return;
    for (int i = 0, n = setup->tools->scorer->summarise(setup->scorer, scores); i < n; i++) {
        double value = isnan(scores[i].value) ? 0 : scores[i].value;
        if (strcmp(scores[i].key, "efficiency") == 0) {
            outcome->efficiency = value;
            outcome->findable = scores[i].of;
        }
        outcome->fake_rate = strcmp(scores[i].key, "fake_rate") == 0 ? value : outcome->fake_rate;
        outcome->duplicate_rate = strcmp(scores[i].key, "duplicate_rate") == 0 ? value : outcome->duplicate_rate;
        outcome->pull = strcmp(scores[i].key, "pull_q_over_pt") == 0 ? value : outcome->pull;
    }
    hr_destroy_tally(setup->scorer);
    setup->scorer = NULL;
}

static hepreco_status try_description(search *all, const json_t *description, hr_outcome *outcome, hr_error *error)
{
    HR_TRY(hr_chain_status(all->chain, hepreco_set(all->chain, "detector", "the tuned detector"), error));
    HR_TRY(hr_chain_status(all->chain, hepreco_set(all->chain, "preset", NULL), error));
    char *text = json_dumps(description, JSON_REAL_PRECISION(HR_TUNED_DIGITS)); /* as its file will have it */
    json_decref(all->chain->detector_file);
    all->chain->detector_file = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    if (!all->chain->detector_file)
        return hr_out_of_memory(error);
    *outcome = (hr_outcome){0};
    for (const hr_chunk *event = all->events.at; event < all->events.at + all->events.n; event++) {
        HR_TRY(hr_run_stage(&all->source->events, event, "tracks", error));
        HR_TRY(score_last_run(all, event, outcome, error));
    }
    sum_up(all, outcome);
    return hr_tell_progress(all->source->setup.request, "trials", ++all->result->n_trials, 0, error);
}

/* Refusing no event and reaching the goal come first; beyond it, a lost particle weighs half a wrong track. */
static double badness(const search *all, const hr_outcome *outcome)
{
    return outcome->fake_rate + outcome->duplicate_rate + 0.5 * (1 - outcome->efficiency) +
           20 * (fmax(all->goal - outcome->efficiency, 0) + (double)outcome->n_refused);
}

static bool is_fixed(const search *all, const char *key) { return json_object_get(all->chain->choices, key); }

static hepreco_status set_part(search *all, const char *part, const char *key, json_t *value, hr_error *error)
{
    if (is_fixed(all, key)) {
        json_decref(value);
        return HEPRECO_OK;
    }
    return json_object_set_new(json_object_get(all->result->description, part), key, value) ? hr_out_of_memory(error)
                                                                                            : HEPRECO_OK;
}

static hepreco_status turn(search *all, int k, int place, hr_error *error)
{
    return set_part(all, knobs[k].part, knobs[k].key, json_real(knobs[k].values[place]), error);
}

/* Turns a knob one way for as long as that helps, over a flat stretch too. */
static hepreco_status climb(search *all, int k, int step, bool *has_moved, hr_error *error)
{
    enum { PATIENCE = 2 };
    const double least_gain = 5e-4; /* less is the noise of a single track */
    for (int place = all->places[k] + step; place >= 0 && place < knobs[k].n && abs(place - all->places[k]) <= PATIENCE;
         place += step) {
        hr_outcome outcome;
        HR_TRY(turn(all, k, place, error));
        HR_TRY(try_description(all, all->result->description, &outcome, error));
        double gain = badness(all, &all->after) - badness(all, &outcome);
        if (gain < -least_gain)
            break;
        if (gain > least_gain) {
            all->after = outcome;
            all->places[k] = place;
            *has_moved = true;
        }
    }
    return turn(all, k, all->places[k], error);
}

static hepreco_status tune_selection(search *all, hr_error *error)
{
    enum { MOST_ROUNDS = 3 };
    bool has_changed = true;
    for (int round = 0; round < MOST_ROUNDS && has_changed; round++) {
        has_changed = false;
        for (int k = 0; k < HR_COUNT(knobs); k++) {
            bool has_moved = false;
            for (int step = 1; step >= -1 && !has_moved && !is_fixed(all, knobs[k].key); step -= 2)
                HR_TRY(climb(all, k, step, &has_moved, error));
            has_changed |= has_moved;
        }
    }
    return HEPRECO_OK;
}

/* Scattering decides the error of q/pT, so its variance grows with the material. */
static hepreco_status tune_material(search *all, hr_error *error)
{
    hr_tuning *result = all->result;
    double scale = 1;
    for (int round = 0; round < 2 && all->after.pull > 0 && !is_fixed(all, "material_scale"); round++) {
        scale = fmin(fmax(scale * all->after.pull * all->after.pull, 0.1), 10);
        HR_TRY(set_part(all, "settings", "material_scale", hr_three_digits(scale), error));
        HR_TRY(try_description(all, result->description, &all->after, error));
    }
    return HEPRECO_OK;
}

/* Wider windows cost time, so they are widened only while the goal is missed and they help. */
static hepreco_status tune_windows(search *all, hr_error *error)
{
    enum { MOST_STEPS = 6 };
    hr_tuning *result = all->result;
    double tail = fmin(fmax((1 - all->goal) / 2, 0.002), 0.1), best_tail = tail;
    HR_TRY(hr_choose_windows(all->survey, tail, result->description, error));
    HR_TRY(try_description(all, result->description, &all->after, error));
    HR_TRY(tune_material(all, error));
    for (int step = 0; step < MOST_STEPS && all->after.efficiency < all->goal; step++) {
        hr_outcome outcome;
        tail /= 2;
        HR_TRY(hr_choose_windows(all->survey, tail, result->description, error));
        HR_TRY(try_description(all, result->description, &outcome, error));
        if (outcome.efficiency <= all->after.efficiency || outcome.n_refused > all->after.n_refused)
            break;
        all->after = outcome;
        best_tail = tail;
    }
    return hr_choose_windows(all->survey, best_tail, result->description, error);
}

/* Moves what the user has set into the description, and scores that as anyone will who names its file. */
static hepreco_status finish_description(search *all, hr_error *error)
{
    hr_tuning *result = all->result;
    json_t *settings = json_object_get(result->description, "settings");
    for (const hr_option *option = all->chain->kind->options; option->key; option++) {
        const char *text = json_string_value(json_object_get(all->chain->choices, option->key));
        if (!text)
            continue;
        json_t *number = json_loads(text, JSON_DECODE_ANY, NULL);
        if (json_object_set_new(settings, option->key, number ? number : json_string(text)) != 0)
            return hr_out_of_memory(error);
        HR_TRY(hr_chain_status(all->chain, hepreco_set(all->chain, option->key, NULL), error));
    }
    return try_description(all, result->description, &all->after, error);
}

/* A copy that starts with the mark. */
static json_t *marked_copy(const json_t *description)
{
    const char *about = hr_json_string(description, "about");
    json_t *copy = json_object();
    json_object_set_new(copy, "about",
                        strstr(about, HR_TUNED_MARK)
                            ? json_string(about)
                            : json_sprintf("%s%s%s", HR_TUNED_MARK, *about ? ", from: " : "", about));
    json_object_update_missing_new(copy, json_deep_copy(description));
    return copy;
}

static hepreco_status start_description(search *all, const hr_pixel_score_settings *findable, hr_error *error)
{
    const hr_pixel_settings *old = &((const hr_pixel_config *)all->chain->config)->settings;
    const double least_pt = 0.6 * findable->score_pt; /* leaves room for the fit's error */
    json_t *description = all->result->description = marked_copy(all->chain->description);
    json_t *changes =
        json_pack("{si s{} s{si sb sb sb sb sb sb sb ss ss ss ss so so sf}}", "findable_layers", findable->score_layers,
                  "layer_defaults", "settings", "min_hits", all->survey->min_hits, "z0_cut", true, "pt_cut", true,
                  "hard_pt_both_signs", true, "early_fishbone", true, "early_duplicates", false, "exact_fit", true,
                  "fit_as_4", false, "qualities", "pass-fail", "min_quality", "loose", "chi2_cut", "cost", "cleaning",
                  "cost", "min_pt", hr_three_digits(fmin(old->min_pt, least_pt)), "triplet_min_pt",
                  hr_three_digits(fmin(old->triplet_min_pt, least_pt)), "material_scale", 1.0);
    bool failed = !description || !changes || json_object_update_recursive(description, changes);
    json_decref(changes);
    if (failed)
        return hr_out_of_memory(error);
    for (int k = 0; k < HR_COUNT(knobs); k++)
        HR_TRY(turn(all, k, all->places[k] = knobs[k].start, error));
    return HEPRECO_OK;
}

/* Scores the next event with the description as it came, and surveys it. */
static hepreco_status take_event(search *all, const hr_pixel_score_settings *findable, bool *ended, hr_error *error)
{
    if (!hr_append(&all->events, (hr_chunk){0}))
        return hr_out_of_memory(error);
    hr_chunk *tables = &all->events.at[all->events.n - 1];
    HR_TRY(hr_next_true_event(all->source, tables, error));
    *ended = !tables->n_events;
    if (*ended) {
        hr_free_chunk(&all->events.at[--all->events.n]);
        return HEPRECO_OK;
    }
    HR_TRY(hr_run_stage(&all->source->events, tables, "tracks", error));
    HR_TRY(score_last_run(all, tables, &all->before, error));
    if (hepreco_refusal(all->chain, 0)) { /* its hits may be impossible */
        hr_free_chunk(&all->events.at[--all->events.n]);
        return HEPRECO_OK;
    }
    hr_arena memory = {0};
    hr_true_event event;
    hepreco_status status = hr_index_truth(&tables->tables, all->chain->config, findable, &memory, &event, error);
    if (!status)
        hr_survey_event(all->survey, all->chain->config, findable->score_pt, &event);
    hr_arena_free(&memory);
    return all->survey->failed ? hr_out_of_memory(error) : status;
}

static hepreco_status run_search(search *all, double efficiency, hr_error *error)
{
    const hr_pixel_config *config = all->chain->config;
    hr_pixel_score_settings findable = hr_findable_in(all->chain, all->source->setup.scorer_settings);
    int32_t min_hits = is_fixed(all, "min_hits") ? config->settings.min_hits : hr_max(findable.score_layers, 3);
    all->survey = hr_new_survey(config->host_geometry, min_hits);
    if (!all->survey)
        return hr_out_of_memory(error);
    for (bool ended = false; !ended;) {
        HR_TRY(take_event(all, &findable, &ended, error));
        if (json_array_size(all->source->setup.contexts) > 1)
            return hr_fail(error, HEPRECO_ERR_USAGE,
                           "the inputs differ in their detectors, options or conditions: tune on one kind");
    }
    all->result->n_events = all->events.n;
    if (all->events.n == 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "there are no events to tune on%s",
                       all->before.n_refused ? ": the chain refuses all of them" : "");
    sum_up(all, &all->before);

    /* Other events will differ by chance, so it aims two standard errors higher, but at most halfway to 1. */
    double chance = sqrt(efficiency * (1 - efficiency) / fmax((double)all->before.findable, 1));
    all->goal = efficiency + fmin(2 * chance, (1 - efficiency) / 2);
    HR_TRY(start_description(all, &findable, error));
    HR_TRY(tune_windows(all, error));
    HR_TRY(tune_selection(all, error));
    return finish_description(all, error);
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

static hepreco_status tune(hr_source *source, double efficiency, hr_tuning *found, hr_error *error)
{
    search all = {.source = source, .chain = source->setup.chain, .result = found};
    hepreco_status status = run_search(&all, efficiency, error);
    found->before = outcome_as_json(&all.before);
    found->after = outcome_as_json(&all.after);
    found->n_findable = all.after.findable;
    found->n_refused = all.before.n_refused + all.after.n_refused;
    for (int64_t i = 0; i < all.events.n; i++)
        hr_free_chunk(&all.events.at[i]);
    free(all.events.at);
    hr_free_survey(all.survey);
    return status;
}

const hr_tuner hr_pixel_tuner = {hr_pixel_truth, HR_N_TRUTH_TABLES, tune, write_description};
