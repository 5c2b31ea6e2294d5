/* The multifit with no option but its crossings. Most digis take two passes and a few take dozens, so a block keeps
 * its lanes only while most of them run. The others wait in a queue until they fill a block again. */
#include "ecal/multifit.h"

#include <string.h>

enum {
    TILE = HR_LANES > 1 ? 2048 : 1, /* rows that share a queue */
    ENOUGH_LANES = HR_LANES - HR_LANES / 4
};

typedef struct {
    hr_ecal_fit fit;
    hr_ints row, crystal, correlation, covariance;
    hr_floats rms;
} channels;

enum { FIELDS = sizeof(channels) / sizeof(hr_ints) };

typedef struct {
    int32_t field[FIELDS][3 * HR_LANES], n;
} queue;

HR_INLINE void push_running(queue *waiting, const channels *lanes)
{
    HR_ECAL_EACH(k, 0, FIELDS)
    {
        hr_ints values;
        memcpy(&values, (const char *)lanes + sizeof values * (size_t)k, sizeof values);
        hr_compress(&waiting->field[k][waiting->n], lanes->fit.is_running, values);
    }
    waiting->n += hr_count_lanes(lanes->fit.is_running);
}

/* Lanes that it cannot fill hold old digis, which do not run. */
HR_INLINE void pop(queue *waiting, channels *lanes)
{
    int32_t start = hr_max(waiting->n - HR_LANES, 0);
    HR_ECAL_EACH(k, 0, FIELDS)
    memcpy((char *)lanes + sizeof(hr_ints) * (size_t)k, &waiting->field[k][start], sizeof(hr_ints));
    lanes->fit.is_running = hr_count_from(start) < waiting->n;
    waiting->n = start;
}

HR_INLINE void start_block(const hr_ecal_batch *batch, int32_t first, hr_ecal_model *model, channels *lanes)
{
    hr_ecal_block block;
    hr_ecal_prepare_samples(batch, first, &block);
    HR_ECAL_FETCH(batch->constants.crystals, shape, block.crystal, model->shape);
    hr_ecal_start_fit(&batch->constants, &block, model, &lanes->fit);
    lanes->row = hr_count_from(first);
    lanes->crystal = block.crystal;
    lanes->correlation = hr_ecal_correlation_of(block.in_endcap, block.gain[HR_ECAL_IN_TIME]);
    lanes->covariance = hr_to_ints(block.own.covariance);
    lanes->rms = block.noise[HR_ECAL_IN_TIME];
    hr_store(batch->amplitudes.pedestal + first,
             hr_select(block.is_saturated, hr_floats_of(0), block.mean[HR_ECAL_IN_TIME]));
    for (int32_t row = first + HR_LANES; HR_LANES > 1 && row < hr_min(first + 2 * HR_LANES, batch->n_rows); row++)
        hr_prefetch(&batch->constants.crystals[batch->crystal[row]]);
}

HR_INLINE void fill_model(const hr_ecal_constants *constants, const channels *lanes, hr_ecal_model *model)
{
    hr_ecal_fetch_correlation(constants, lanes->correlation, model->noise);
    hr_reals variance = hr_widen(lanes->rms) * hr_widen(lanes->rms);
    HR_ECAL_EACH(distance, 0, HR_ECAL_SAMPLES)
    model->noise[distance] *= variance;
    model->covariance = lanes->covariance;
}

HR_INLINE void store_lanes(const hr_ecal_batch *batch, const channels *lanes, hr_mask which)
{
    const hr_ecal_amplitudes *table = &batch->amplitudes;
    const hr_ecal_fit *fit = &lanes->fit;
    for (uint32_t bits = hr_bits(which); bits; bits &= bits - 1) {
        int lane = __builtin_ctz(bits);
        int32_t row = lanes->row[lane];
        table->amplitude[row] = (float)fit->amplitudes[HR_ECAL_IN_TIME][lane];
        table->chi2[row] = (float)fit->chi2[lane];
        table->flags[row] = (uint8_t)fit->flags[lane];
        if (!table->passes)
            continue;
        table->passes[row] = (uint8_t)fit->passes[lane];
        HR_ECAL_EACH(b, 0, HR_ECAL_PULSES)
        if (b != HR_ECAL_IN_TIME)
            hr_ecal_oot(batch, b)[row] = (float)fit->amplitudes[b][lane];
    }
}

HR_ROUTINE void pass(const hr_ecal_constants *constants, hr_ecal_model *restrict model, hr_ecal_fit *restrict fit,
                     bool is_first)
{
    hr_ecal_pass(HR_ECAL_PULSES, constants, model, fit, is_first);
}

HR_INLINE void fit_tile(const hr_ecal_batch *batch, int32_t tile)
{
    const hr_ecal_constants *constants = &batch->constants;
    int32_t first = tile * TILE, end = first + hr_min(batch->n_rows - first, TILE);
    hr_ecal_model model;
    model.fitted = hr_ints_of(constants->pulses);
    model.unbounded = hr_ints_of(0);
    model.fetched_covariance = hr_ints_of(-1);
    queue waiting = {0};
    do {
        channels lanes;
        bool is_fresh = HR_LANES == 1 || (first < end && waiting.n < HR_LANES);
        if (is_fresh) {
            start_block(batch, first, &model, &lanes);
        } else {
            pop(&waiting, &lanes);
            HR_ECAL_FETCH(constants->crystals, shape, lanes.crystal, model.shape);
        }
        fill_model(constants, &lanes, &model);
        hr_mask has_started = lanes.fit.is_running;
        bool is_first = is_fresh;
        do {
            pass(constants, &model, &lanes.fit, is_first);
            is_first = false;
        } while (hr_count_lanes(lanes.fit.is_running) >= ENOUGH_LANES);
        if (is_fresh) {
            hr_ecal_store_fit(batch, first, &lanes.fit);
            first += HR_LANES;
        } else {
            store_lanes(batch, &lanes, has_started & ~lanes.fit.is_running);
        }
        if (HR_LANES > 1)
            push_running(&waiting, &lanes);
    } while (HR_LANES > 1 && (first < end || waiting.n));
}

void HR_NAME(hr_ecal_fit)(hr_stream *stream, const hr_ecal_batch *batch)
{
    HR_RUN_FLAT(stream, fit_tile, batch, batch->n_rows / TILE + (batch->n_rows % TILE > 0));
}
