/* The pixel chain's part of `hepreco tune`: it runs and scores the chain itself on events with their truth. */
#include "pixel/tools/hooks.h"

#include "pixel/tools/tune_survey.h"

#include <math.h>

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
    hr_tuning *result;
    hepreco_chain *chain;
    hr_survey *survey;
    double goal;
    int places[HR_COUNT(knobs)];
} search;

static hepreco_status try_description(search *all, hr_outcome *outcome, hr_error *error)
{
    HR_TRY(hr_chain_status(all->chain, hepreco_set(all->chain, "detector", "the tuned detector"), error));
    HR_TRY(hr_chain_status(all->chain, hepreco_set(all->chain, "preset", NULL), error));
    char *text =
        json_dumps(all->result->description, JSON_REAL_PRECISION(HR_TUNED_DIGITS)); /* as its file will have it */
    json_decref(all->chain->detector_file);
    all->chain->detector_file = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    return all->chain->detector_file ? hr_run_trial(all->result, outcome, error) : hr_out_of_memory(error);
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
        HR_TRY(try_description(all, &outcome, error));
        double gain = badness(all, &all->result->after) - badness(all, &outcome);
        if (gain < -least_gain)
            break;
        if (gain > least_gain) {
            all->result->after = outcome;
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
    for (int round = 0; round < 2 && result->after.pull > 0 && !is_fixed(all, "material_scale"); round++) {
        scale = fmin(fmax(scale * result->after.pull * result->after.pull, 0.1), 10);
        HR_TRY(set_part(all, "settings", "material_scale", hr_three_digits(scale), error));
        HR_TRY(try_description(all, &result->after, error));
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
    HR_TRY(try_description(all, &result->after, error));
    HR_TRY(tune_material(all, error));
    for (int step = 0; step < MOST_STEPS && result->after.efficiency < all->goal; step++) {
        hr_outcome outcome;
        tail /= 2;
        HR_TRY(hr_choose_windows(all->survey, tail, result->description, error));
        HR_TRY(try_description(all, &outcome, error));
        if (outcome.efficiency <= result->after.efficiency || outcome.n_refused > result->after.n_refused)
            break;
        result->after = outcome;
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
    return try_description(all, &result->after, error);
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

static hepreco_status survey_event(search *all, const hr_chunk *tables, const hr_pixel_score_settings *findable,
                                   hr_error *error)
{
    hr_arena memory = {0};
    hr_true_event event;
    hepreco_status status = hr_index_truth(hr_true_table(tables, "hits"), hr_true_table(tables, "particles"),
                                           all->chain->config, findable, &memory, &event, error);
    if (!status)
        hr_survey_event(all->survey, all->chain->config, findable->score_pt, &event);
    hr_arena_free(&memory);
    return all->survey->failed ? hr_out_of_memory(error) : status;
}

static hepreco_status run_search(search *all, double efficiency, hr_error *error)
{
    const hr_pixel_config *config = all->chain->config;
    hr_pixel_score_settings findable = hr_findable_in(all->chain, all->result->source.setup.scorer_settings);
    int32_t min_hits = is_fixed(all, "min_hits") ? config->settings.min_hits : hr_max(findable.score_layers, 3);
    all->survey = hr_new_survey(config->host_geometry, min_hits);
    if (!all->survey)
        return hr_out_of_memory(error);
    for (int64_t i = 0; i < all->result->events.n; i++)
        HR_TRY(survey_event(all, &all->result->events.at[i], &findable, error));

    /* Other events will differ by chance, so it aims two standard errors higher, but at most halfway to 1. */
    double chance = sqrt(efficiency * (1 - efficiency) / fmax((double)all->result->before.findable, 1));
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

static hepreco_status tune(hr_tuning *tuning, double efficiency, hr_error *error)
{
    search all = {.result = tuning, .chain = tuning->source.setup.chain};
    hepreco_status status = run_search(&all, efficiency, error);
    hr_free_survey(all.survey);
    return status;
}

const hr_tuner hr_pixel_tuner = {"tracks", false, tune, write_description};
