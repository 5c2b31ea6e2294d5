/* The multifit with the options of CMSSW's offline version: a prefit, an extra column, other noise, and the error. */
#include "ecal/multifit.h"

enum { IN_TIME = 1 << HR_ECAL_IN_TIME, EXTRA = 1 << HR_ECAL_EXTRA_COLUMN, SLEW_LIMITED = HR_ECAL_IN_TIME - 1 };

/* Runs the lanes to their end, or for one pass. Returns the in-time pulse's element of each one's last H. */
static __attribute__((noinline)) hr_reals iterate(const hr_ecal_constants *constants, hr_ecal_model *restrict model,
                                                  hr_ecal_fit *restrict fit, bool is_first, bool once)
{
    hr_reals curvature = {0};
    for (; hr_any(fit->is_running); is_first = false) {
        hr_mask was_running = fit->is_running;
        curvature =
            hr_choose(was_running, hr_ecal_pass(HR_ECAL_MOST_COLUMNS, constants, model, fit, is_first), curvature);
        if (once)
            fit->is_running &= fit->passes == 0;
    }
    return curvature;
}

HR_INLINE void fill_noise(const hr_ecal_constants *constants, const hr_ecal_block *block, hr_mask fits_pedestal,
                          hr_ecal_model *model)
{
    const hr_ecal_settings *settings = &constants->settings;
    for (int i = 0; i < HR_ECAL_SAMPLES; i++) {
        int like = settings->full_gain_noise ? i : HR_ECAL_IN_TIME;
        hr_reals rho[HR_ECAL_SAMPLES];
        hr_ecal_fetch_correlation(constants, hr_ecal_correlation_of(block->in_endcap, block->gain[like]), rho);
        hr_floats scale = settings->full_gain_noise ? block->scale[i] : hr_floats_of(1);
        hr_reals common = hr_widen(hr_select(fits_pedestal, hr_floats_of(0), scale * settings->pedestal_uncertainty));
        hr_reals variance = hr_widen(block->noise[like]) * hr_widen(block->noise[like]);
        for (int j = 0; j <= i; j++) {
            hr_mask is_related = block->gain[settings->full_gain_noise ? j : like] == block->gain[like];
            model->noise[hr_at(i, j)] =
                hr_choose(is_related, hr_fma(common, common, variance * rho[i - j]), (hr_reals){0});
        }
    }
}

/* The extra column is a change of the pedestal, or what sample 4 lacks. No digi has both. */
HR_INLINE void fill_model(const hr_ecal_constants *constants, const hr_ecal_block *block, hr_ecal_model *model)
{
    const hr_ecal_settings *settings = &constants->settings;
    hr_mask fits_pedestal = ~block->has_switch & -(int32_t)settings->dynamic_pedestal;
    hr_mask is_doubted = block->has_switch & -(int32_t)(settings->bad_samples != HR_ECAL_TRUST_SAMPLES);
    if (settings->bad_samples == HR_ECAL_DOUBT_AT_EDGE)
        is_doubted &= block->gain[SLEW_LIMITED] != block->gain[HR_ECAL_IN_TIME];
    HR_ECAL_FETCH(constants->crystals, shape, block->crystal, model->shape);
    for (int i = 0; i < HR_ECAL_SAMPLES; i++)
        model->extra[i] = hr_widen(hr_to_floats((fits_pedestal & 1) | (is_doubted & -(i == SLEW_LIMITED))));
    model->fitted = constants->pulses | ((fits_pedestal | is_doubted) & EXTRA);
    model->unbounded = fits_pedestal & EXTRA;
    model->covariance = hr_to_ints(block->own.covariance);
    model->fetched_covariance = hr_ints_of(-1);
    fill_noise(constants, block, fits_pedestal, model);
}

HR_INLINE void adopt(hr_ecal_fit *fit, hr_mask which, const hr_ecal_fit *other)
{
    for (int b = 0; b < HR_ECAL_MOST_COLUMNS; b++)
        fit->amplitudes[b] = hr_choose(which, other->amplitudes[b], fit->amplitudes[b]);
    fit->chi2 = hr_choose(which, other->chi2, fit->chi2);
    fit->passes = hr_select(which, other->passes, fit->passes);
}

/* Returns the lanes that one pulse explains well enough. */
HR_INLINE hr_mask prefit(const hr_ecal_constants *constants, const hr_ecal_block *block, hr_ecal_model *model,
                         hr_ecal_fit *single)
{
    hr_ints fitted = model->fitted;
    hr_mask was_running = single->is_running;
    single->amplitudes[HR_ECAL_IN_TIME] = single->samples[HR_ECAL_IN_TIME];
    single->free = model->fitted = fitted & (IN_TIME | EXTRA);
    iterate(constants, model, single, false, true);
    model->fitted = fitted;
    return was_running & (single->passes > 0) &
           (hr_narrow(single->chi2) < HR_ECAL_OF_PART(constants, block->in_endcap, prefit_max_chi2));
}

/* Refits the lanes with one more column held at a value. That column stays out of `model->fitted`. */
HR_INLINE void hold(const hr_ecal_constants *constants, hr_ecal_model *model, hr_ecal_fit *fit, hr_mask which,
                    int column, hr_reals value)
{
    hr_reals before = hr_choose((model->fitted & 1 << column) != 0, (hr_reals){0}, fit->amplitudes[column]);
    for (int i = 0; i < HR_ECAL_SAMPLES; i++)
        fit->samples[i] = hr_choose(which, hr_fma(before - value, hr_ecal_design(model, i, column), fit->samples[i]),
                                    fit->samples[i]);
    fit->amplitudes[column] = hr_choose(which, value, fit->amplitudes[column]);
    model->fitted &= ~(which & 1 << column);
    fit->is_running = which;
    fit->passes &= ~which;
    iterate(constants, model, fit, false, false);
}

/* From the rise of chi2 on each side. Where it does not rise, the error with the other pulses fixed stands in. */
HR_INLINE hr_reals amplitude_error(const hr_ecal_constants *constants, hr_ecal_model *model, const hr_ecal_fit *fit,
                                   hr_mask which, hr_reals curvature)
{
    hr_reals zero = {0}, amplitude = fit->amplitudes[HR_ECAL_IN_TIME], step = 1 / hr_sqrt(curvature), error = zero;
    hr_ecal_fit moved = *fit;
    which &= hr_narrow_mask(step < 1e10F);
    for (int side = 0; side < 2; side++) {
        hr_reals value = side ? hr_max(amplitude - step, zero) : amplitude + step;
        hold(constants, model, &moved, which, HR_ECAL_IN_TIME, value);
        hr_reals sigma = hr_abs(value - amplitude) / hr_sqrt(moved.chi2 - fit->chi2);
        sigma = hr_choose(hr_narrow_mask((sigma > 0) & (sigma < 1e10F)), sigma, side ? error : step);
        error = hr_choose(which, side ? (error + sigma) / 2 : sigma, error);
        which &= hr_narrow_mask(amplitude > error / 2);
    }
    return error;
}

HR_INLINE void fit_block(const hr_ecal_batch *batch, int32_t number)
{
    const hr_ecal_constants *constants = &batch->constants;
    int32_t first = hr_ecal_first_row(batch, number);
    hr_ecal_block block;
    hr_ecal_model model;
    hr_ecal_fit fit;
    hr_ecal_prepare_samples(batch, first, &block);
    fill_model(constants, &block, &model);
    hr_ecal_start_fit(constants, &block, &model, &fit);
    if (constants->settings.prefit) {
        hr_ecal_fit single = fit;
        hr_mask is_enough = prefit(constants, &block, &model, &single);
        adopt(&fit, is_enough, &single);
        fit.is_running &= ~is_enough;
    }
    hr_mask is_fitted = fit.is_running, fits_pedestal = model.unbounded != 0;
    hr_reals curvature = iterate(constants, &model, &fit, true, false), mean = hr_widen(block.mean[HR_ECAL_IN_TIME]);
    /* The column is the change from the stored pedestal, which keeps the numbers small. The sum may not be negative. */
    hold(constants, &model, &fit,
         is_fitted & fits_pedestal & hr_narrow_mask(fit.amplitudes[HR_ECAL_EXTRA_COLUMN] < -mean), HR_ECAL_EXTRA_COLUMN,
         -mean);
    hr_floats pedestal = hr_narrow(hr_choose(fits_pedestal, mean + fit.amplitudes[HR_ECAL_EXTRA_COLUMN], mean));
    hr_ecal_store_fit(batch, first, &fit);
    hr_store(batch->amplitudes.pedestal + first, hr_select(block.is_saturated, hr_floats_of(0), pedestal));
    if (batch->amplitudes.amplitude_error)
        hr_store(batch->amplitudes.amplitude_error + first,
                 hr_narrow(amplitude_error(constants, &model, &fit, is_fitted & (fit.passes > 0), curvature)));
}

void HR_NAME(hr_ecal_fit_with_options)(hr_stream *stream, const hr_ecal_batch *batch)
{
    HR_RUN_FLAT(stream, fit_block, batch, hr_lane_blocks(batch->n_rows));
}
