/* The tracker's part of `hepreco tune`. It measures the beam region, and then changes one number of one round at a
 * time, keeping each change that raises the challenge's score by more than it costs in fakes. */
#include "tracker/tools/hooks.h"

#include "tracker/config.h"
#include "tracker/tools/matching.h"

#include <math.h>

#define FAKE_COST 0.25  /* of the score, for a fake rate of 1 */
#define LEAST_GAIN 2e-4 /* a smaller one is chance, and may cost time */

enum { MOST_STEPS = 4 };

/* None of these changes the rounds' seed layers, so the chain need not be prepared again. */
#define KNOB(name, step, least) {#name, offsetof(hr_tracker_round, name), step, least}
static const struct {
    const char *key;
    size_t offset;
    float step, least;
} knobs[] = {KNOB(min_likelihood, 3, -6), KNOB(seed_likelihood, 1.5f, -6), KNOB(scattering, 0.25f, 0.5f)};

/* Sets a number of the config on every device, and keeps it if that is better. */
static hepreco_status try_value(hr_tuning *all, size_t offset, float value, bool *is_kept, hr_error *error)
{
    hepreco_chain *chain = all->source.setup.chain;
    float before = *(const float *)((const char *)chain->config + offset);
    hr_outcome trial;
    for (int i = 0; i < chain->n_devices; i++)
        *(float *)((char *)chain->setups[i].config + offset) = value;
    HR_TRY(hr_run_trial(all, &trial, error));
    *is_kept = trial.score - all->after.score > FAKE_COST * (trial.fake_rate - all->after.fake_rate) + LEAST_GAIN;
    all->after = *is_kept ? trial : all->after;
    for (int i = 0; i < chain->n_devices && !*is_kept; i++)
        *(float *)((char *)chain->setups[i].config + offset) = before;
    return HEPRECO_OK;
}

static hepreco_status set_number(json_t *object, const char *key, double value, hr_error *error)
{
    return json_object_set_new(object, key, json_real(value)) ? hr_out_of_memory(error) : HEPRECO_OK;
}

/* Only a shorter beam region is tried, since the seed layers were found for the description's. */
static hepreco_status tune_beam(hr_tuning *all, hr_error *error)
{
    const hr_tracker_beam *beam =
        &((const hr_tracker_config *)all->source.setup.chain->config)->constants.detector.beam;
    double sum = 0, n = 0;
    for (const hr_chunk *event = all->events.at; event < all->events.at + all->events.n; event++) {
        hr_tracker_particles truth = {.rows =
                                          hr_event_rows(hr_true_table(event, "particles"), &hr_tracker_truth[1], 0)};
        for (int32_t i = 0; i < truth.n_rows; i++) {
            bool is_prompt = hypotf(truth.vx[i] - beam->x, truth.vy[i] - beam->y) < 5 * beam->sigma_xy;
            sum += is_prompt ? pow(truth.vz[i] - beam->z, 2) : 0;
            n += is_prompt;
        }
    }
    float sigma = (float)(round(120 * sqrt(sum / fmax(n, 1))) / 100); /* with a fifth to spare */
    bool is_kept = false;
    if (sigma > 0 && sigma < 0.7f * beam->sigma_z)
        HR_TRY(try_value(all, offsetof(hr_tracker_config, constants.detector.beam.sigma_z), sigma, &is_kept, error));
    if (is_kept && !json_object_get(all->description, "beam") &&
        json_object_set_new(all->description, "beam", json_object()))
        return hr_out_of_memory(error);
    return is_kept ? set_number(json_object_get(all->description, "beam"), "sigma_z", sigma, error) : HEPRECO_OK;
}

static hepreco_status tune_knob(hr_tuning *all, int32_t round, int knob, hr_error *error)
{
    size_t offset = offsetof(hr_tracker_config, rounds) + sizeof(hr_tracker_round) * (size_t)round + knobs[knob].offset;
    const float *value = (const float *)((const char *)all->source.setup.chain->config + offset), start = *value;
    for (int way = -1; way <= 1 && *value == start; way += 2) {
        bool is_kept = true;
        for (int i = 0; i < MOST_STEPS && is_kept && *value + (float)way * knobs[knob].step >= knobs[knob].least; i++)
            HR_TRY(try_value(all, offset, *value + (float)way * knobs[knob].step, &is_kept, error));
    }
    json_t *object = json_array_get(json_object_get(all->description, "rounds"), (size_t)round);
    return *value == start ? HEPRECO_OK : set_number(object, knobs[knob].key, *value, error);
}

static hepreco_status search(hr_tuning *all, double efficiency, hr_error *error)
{
    (void)efficiency;
    if (!all->before.findable)
        return hr_fail(error, HEPRECO_ERR_INPUT, "these events have no findable particle");
    HR_TRY(hr_run_trial(all, &all->after, error));
    const hepreco_chain *chain = all->source.setup.chain;
    all->description = json_deep_copy(chain->description);
    if (json_object_set_new(all->description, "about", json_string(HR_TUNED_MARK)) ||
        json_object_set_new(all->description, "rounds", hr_tracker_rounds_of(all->description)))
        return hr_out_of_memory(error);
    HR_TRY(tune_beam(all, error));
    for (int32_t round = 0; round < ((const hr_tracker_config *)chain->config)->n_rounds; round++)
        for (int knob = 0; knob < HR_COUNT(knobs); knob++)
            HR_TRY(tune_knob(all, round, knob, error));
    return HEPRECO_OK;
}

static bool write_description(FILE *file, const void *description)
{
    return json_dumpf(description, file, JSON_INDENT(2) | JSON_REAL_PRECISION(7)) == 0 && fputc('\n', file) != EOF;
}

const hr_tuner hr_tracker_tuner = {"tuples", true, search, write_description};
