/* The stage "amplitudes": each digi's ten samples are fitted with the pulses of ten bunch crossings.
 * It reads the samples, and the crystal's pedestal, noise and pulse shape. It writes the amplitudes, chi2 and flags.
 * multifit.h has the fit, and fit_options.c the same stage with CMSSW's further options. */
#include "ecal/kernels/fit_queue.h"
#include "ecal/multifit.h"

HR_INLINE void start_block(const hr_ecal_batch *batch, int32_t first, hr_ecal_model *model, hr_ecal_digi_fit *lanes)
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

HR_INLINE void fill_model(const hr_ecal_constants *constants, const hr_ecal_digi_fit *lanes, hr_ecal_model *model)
{
    hr_ecal_fetch_correlation(constants, lanes->correlation, model->noise);
    hr_reals variance = hr_widen(lanes->rms) * hr_widen(lanes->rms);
    HR_EACH (distance, HR_ECAL_SAMPLES)
        model->noise[distance] *= variance;
    model->covariance = lanes->covariance;
}

HR_ROUTINE void pass(const hr_ecal_constants *constants, hr_ecal_model *restrict model, hr_ecal_fit *restrict fit,
                     bool is_first)
{
    hr_ecal_pass(HR_ECAL_PULSES, constants, model, fit, is_first);
}

/* Takes blocks of fresh digis, or of those that wait, through passes until they have converged or are set aside. */
HR_INLINE void fit_tile(const hr_ecal_round *round, int32_t tile)
{
    const hr_ecal_batch *batch = &round->batch;
    const hr_ecal_constants *constants = &batch->constants;
    hr_ecal_model model;
    model.fitted = hr_ints_of(constants->pulses);
    model.unbounded = hr_ints_of(0);
    model.fetched_covariance = hr_ints_of(-1);
    hr_ecal_queue queue = hr_ecal_open_queue(round, tile);
    while (hr_ecal_has_work(&queue)) {
        hr_ecal_digi_fit lanes;
        int32_t first;
        bool is_fresh = hr_ecal_take_fresh(&queue, &first);
        if (is_fresh) {
            start_block(batch, first, &model, &lanes);
        } else {
            hr_ecal_take_waiting(&queue, &lanes);
            HR_ECAL_FETCH(constants->crystals, shape, lanes.crystal, model.shape);
        }
        fill_model(constants, &lanes, &model);
        hr_mask has_started = lanes.fit.is_running;
        int32_t n_passes = 0;
        do
            pass(constants, &model, &lanes.fit, is_fresh && n_passes == 0);
        while (!hr_ecal_set_aside(&queue, &lanes, ++n_passes));
        if (is_fresh)
            hr_ecal_store_fit(batch, first, &lanes.fit);
        else
            hr_ecal_store_lanes(batch, &lanes, has_started & ~lanes.fit.is_running);
    }
}

void HR_NAME(hr_ecal_find_amplitudes)(hr_stream *stream, const hr_ecal_batch *batch)
{
    const hr_ecal_settings *settings = &batch->constants.settings;
    if (settings->amplitude_error || settings->prefit || settings->dynamic_pedestal || settings->full_gain_noise ||
        settings->bad_samples != HR_ECAL_TRUST_SAMPLES || settings->pedestal_uncertainty > 0) {
        HR_NAME(hr_ecal_fit_with_options)(stream, batch);
        return;
    }
    for (hr_ecal_round round = {.batch = *batch}; hr_ecal_next_round(stream, &round);)
        HR_RUN_FLAT(stream, fit_tile, &round, round.n_tiles);
}
