/* Some ECAL digis, each with the pulses that its fit found. */
#include "ecal/tools/hooks.h"

#include "ecal/config.h"
#include "io/json.h"

#include <math.h>

static int64_t find_crystal(const hepreco_table *table, uint32_t id)
{
    int64_t row = 0;
    while (table && row < table->n_rows && hr_cell_or(table, "id", row, 0) != id)
        row++;
    return table && row < table->n_rows ? row : -1;
}

/* Those nearest to five amplitudes, and the worst fit. A saturated digi has none. */
static void choose_crystals(const hepreco_table *hits, hr_display_choice *choice)
{
    static const double wanted[HR_SHOWN_OBJECTS - 1] = {5, 20, 100, 1000, 10000}; /* counts */
    for (int i = 0; i < HR_SHOWN_OBJECTS; i++) {
        double least = INFINITY;
        for (int64_t row = 0; row < hits->n_rows; row++) {
            uint32_t id = (uint32_t)hr_cell_or(hits, "id", row, 0);
            double distance = i < HR_COUNT(wanted) ? fabs(hr_cell_or(hits, "amplitude", row, NAN) - wanted[i])
                                                   : -hr_cell_or(hits, "chi2", row, NAN);
            bool is_free = !((int)hr_cell_or(hits, "flags", row, 0) & HR_ECAL_SATURATED);
            for (int earlier = 0; earlier < choice->n_ids; earlier++)
                is_free &= choice->ids[earlier] != id;
            if (is_free && distance < least)
                least = distance, choice->ids[choice->n_ids] = id;
        }
        choice->n_ids += least < INFINITY;
    }
}

/* In counts of gain 12, above the pedestal. `fitted_pedestal` is that of sample 5, or NaN. */
static json_t *samples_as_json(const hr_ecal_constants *constants, int crystal, const hepreco_table *digis, int64_t row,
                               double fitted_pedestal)
{
    const hr_ecal_gains *low = &constants->gains[crystal];
    double means[] = {low->mean1, constants->crystals[crystal].mean12, low->mean6, low->mean1},
           scales[] = {low->scale1, 1, low->scale6, low->scale1};
    int words[HR_ECAL_SAMPLES];
    for (int i = 0; i < HR_ECAL_SAMPLES; i++)
        words[i] = (int)hr_cell_or(digis, (char[]){'s', (char)('0' + i), 0}, row, 0);
    if (!isnan(fitted_pedestal))
        means[words[HR_ECAL_IN_TIME] >> HR_ECAL_COUNT_BITS & 3] = fitted_pedestal;
    json_t *samples = json_array();
    for (int i = 0; i < HR_ECAL_SAMPLES; i++) {
        int gain = words[i] >> HR_ECAL_COUNT_BITS & 3;
        json_array_append_new(samples, hr_json_number(((words[i] & HR_ECAL_MAX_COUNT) - means[gain]) * scales[gain]));
    }
    return samples;
}

/* The sum of pulses with these amplitudes, at each sample. */
static json_t *curve_as_json(const float *shape, const double amplitudes[HR_ECAL_PULSES])
{
    json_t *curve = json_array();
    for (int sample = 0; sample < HR_ECAL_SAMPLES; sample++) {
        double sum = 0;
        for (int pulse = 0; pulse < HR_ECAL_PULSES && pulse <= sample + HR_ECAL_PEAK; pulse++)
            sum += amplitudes[pulse] * shape[sample + HR_ECAL_PEAK - pulse];
        json_array_append_new(curve, hr_json_number(sum));
    }
    return curve;
}

/* `fits` has the out-of-time amplitudes, or is NULL. */
static json_t *pulses_as_json(const hepreco_chain *chain, const hepreco_table *digis, const hepreco_table *hits,
                              const hepreco_table *fits, hr_display_choice *choice)
{
    const hr_ecal_constants *constants = &((const hr_ecal_config *)chain->config)->host;
    if (!choice->n_ids)
        choose_crystals(hits, choice);
    json_t *pulses = json_array();
    for (const uint32_t *id = choice->ids; id < choice->ids + choice->n_ids; id++) {
        int64_t digi = find_crystal(digis, *id), hit = find_crystal(hits, *id), fit = find_crystal(fits, *id);
        int crystal = hepreco_ecal_index(*id);
        if (digi < 0 || hit < 0 || crystal < 0)
            continue;
        double in_time[HR_ECAL_PULSES] = {[HR_ECAL_IN_TIME] = hr_cell_or(hits, "amplitude", hit, NAN)},
               others[HR_ECAL_PULSES] = {0};
        for (int i = 0; i < HR_ECAL_PULSES && fit >= 0; i++)
            others[i] =
                i == HR_ECAL_IN_TIME ? 0 : hr_cell_or(fits, (char[]){'o', 'o', 't', (char)('0' + i), 0}, fit, 0);
        const float *shape = constants->crystals[crystal].shape;
        json_array_append_new(
            pulses, json_pack("{sI sI so so so so so*}", "event", (json_int_t)choice->event, "id", (json_int_t)*id,
                              "amplitude", hr_json_number(in_time[HR_ECAL_IN_TIME]), "chi2",
                              hr_json_number(hr_cell_or(hits, "chi2", hit, NAN)), "samples",
                              samples_as_json(constants, crystal, digis, digi, hr_cell_or(hits, "pedestal", hit, NAN)),
                              "in_time", curve_as_json(shape, in_time), "out_of_time",
                              fit < 0 ? NULL : curve_as_json(shape, others)));
    }
    return pulses;
}

static hepreco_status draw(hr_replay *again, const hepreco_table *digis, const hr_dataset *results,
                           hr_display_choice *choice, json_t **drawn, hr_error *error)
{
    const hepreco_table *hits = &hr_dataset_find(results, "hits")->table;
    const hepreco_table *fits = hepreco_table_column(hits, "oot0") ? hits : NULL;
    if (!fits && again->is_ours)
        HR_TRY(hr_replayed_table(again, "amplitudes", &fits, error));
    *drawn = pulses_as_json(again->source.setup.chain, digis, hits, fits, choice);
    return *drawn ? HEPRECO_OK : hr_out_of_memory(error);
}

const hr_drawing hr_ecal_drawing = {"pulses",
                                    draw,
                                    "amplitudes",
                                    "oot",
                                    {{"hits", {"amplitude", "amplitude (counts)", {0.1, 1e5}, {36}, true}},
                                     {"hits", {"time", "time (ns)", {-32, 32}, {64}, false}},
                                     {"hits", {"chi2", "chi2", {1e-3, 1e4}, {42}, true}}}};
