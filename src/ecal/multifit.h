/* The multifit (CMS Collaboration, JINST 15 (2020) P10002) finds the amplitudes a >= 0 of the pulses P that minimise
 *
 *     chi2 = (samples - P a)' C^-1 (samples - P a),    C = noise + the sum of a_b^2 * (the covariance of pulse b).
 *
 * A pass holds C at the last amplitudes, and passes follow each other until chi2 stays.
 * `n` is a constant: the ten pulses, or those and the extra column. */
#ifndef HR_ECAL_MULTIFIT_H
#define HR_ECAL_MULTIFIT_H

#include "ecal/kernels/least_squares.h"
#include "ecal/samples.h"

enum { HR_ECAL_STRICT_PASSES = 12 }; /* after these, a change of chi2 that may be rounding ends the fit too */

/* Saturated digis, and those that take the max sample, have their amplitude at once and are not fitted. */
HR_INLINE void hr_ecal_start_fit(const hr_ecal_constants *constants, const hr_ecal_block *block,
                                 const hr_ecal_model *model, hr_ecal_fit *fit)
{
    *fit = (hr_ecal_fit){.flags = block->flags, .is_running = hr_ints_of(-1)};
    HR_EACH (i, HR_ECAL_SAMPLES)
        fit->samples[i] = (hr_widen(block->count[i]) - hr_widen(block->mean[i])) * hr_widen(block->scale[i]);
    if (!hr_any(block->is_saturated | block->has_switch))
        return;
    hr_mask uses_max = block->has_switch & (HR_ECAL_OF_PART(constants, block->in_endcap, uses_max_sample) > 0);
    hr_mask overflows_at_peak = block->gain[HR_ECAL_IN_TIME] == HR_ECAL_OVERFLOW;
    HR_EACH (i, HR_ECAL_IN_TIME)
        overflows_at_peak &= block->gain[i] != HR_ECAL_OVERFLOW;
    hr_floats peak = block->value[HR_ECAL_IN_TIME];
    hr_floats amplitude = hr_select(uses_max, peak / model->shape[HR_ECAL_PEAK], hr_floats_of(0));
    amplitude = hr_select(block->is_saturated, peak, amplitude);
    amplitude = hr_select(overflows_at_peak, hr_floats_of(12 * HR_ECAL_MAX_COUNT), amplitude);
    fit->amplitudes[HR_ECAL_IN_TIME] = hr_widen(amplitude);
    fit->is_running = ~(block->is_saturated | uses_max);
}

/* From the residuals: in the normal equations it would be a small difference of large numbers. */
HR_INLINE hr_reals hr_ecal_chi2(int n, const hr_ecal_model *model, const hr_ecal_system *system,
                                const hr_reals *samples, const hr_reals *amplitudes)
{
    hr_reals residuals[HR_ECAL_SAMPLES], chi2 = {0};
    HR_EACH (i, HR_ECAL_SAMPLES)
        residuals[i] = samples[i];
    HR_EACH (b, n)
        HR_EACH_RANGE (i, hr_ecal_onset(b), HR_ECAL_SAMPLES)
            residuals[i] = hr_fma(-amplitudes[b], hr_ecal_design(model, i, b), residuals[i]);
    hr_ecal_whiten(system->factors, 1, (int[]){0}, &residuals);
    HR_EACH (i, HR_ECAL_SAMPLES)
        chi2 = hr_fma(residuals[i] * hr_ecal_weight(system->factors, i), residuals[i], chi2);
    return chi2;
}

/* Takes the running lanes through a pass, or a part of one. `is_first` says that all their amplitudes are still 0.
 * A lane that fails keeps its last pass, or else takes sample 5. Returns the in-time pulse's element of H. */
HR_INLINE hr_reals hr_ecal_pass(int n, const hr_ecal_constants *constants, hr_ecal_model *model, hr_ecal_fit *fit,
                                bool is_first)
{
    hr_ecal_system system;
    hr_reals zero = {0}, z[HR_ECAL_MOST_COLUMNS];
    hr_mask is_positive = hr_ecal_set_up(n, constants, model, fit, is_first, &system);
    if (is_first)
        fit->free = hr_ecal_guess_free(&system, model->fitted) | model->unbounded;
    hr_mask is_solved = hr_ecal_pivot(n, model, &system, fit->is_running & is_positive, fit, is_first, z);
    HR_EACH (b, n)
        z[b] = b < HR_ECAL_PULSES ? hr_max(z[b], zero) : hr_choose(model->unbounded != 0, z[b], hr_max(z[b], zero));
    hr_reals chi2 = hr_ecal_chi2(n, model, &system, fit->samples, z);

    hr_mask has_failed = (fit->is_running & ~is_positive) | (is_solved & ~hr_narrow_mask(chi2 < 1e20F));
    is_solved &= ~has_failed;
    HR_EACH (b, n) {
        hr_mask is_fitted = n == HR_ECAL_PULSES ? is_solved : is_solved & ((model->fitted & 1 << b) != 0);
        fit->amplitudes[b] = hr_choose(is_fitted, z[b], fit->amplitudes[b]);
    }
    hr_reals change = hr_abs(chi2 - fit->chi2);
    hr_mask has_converged = hr_narrow_mask(change < hr_widen(hr_floats_of(constants->chi2_tolerance)));
    if (!HR_LAPACK)
        has_converged |= (fit->passes >= HR_ECAL_STRICT_PASSES) & hr_narrow_mask(change < 1e-4F * chi2);
    has_converged &= is_solved;
    fit->chi2 = hr_choose(is_solved, chi2, fit->chi2);
    fit->passes -= is_solved;
    fit->exchanges &= ~is_solved;
    has_failed |= is_solved & ~has_converged & (fit->passes >= constants->max_passes);
    fit->is_running &= ~(has_converged | has_failed);
    if (hr_any(has_failed)) {
        hr_reals peak = hr_max(fit->samples[HR_ECAL_IN_TIME] / hr_widen(model->shape[HR_ECAL_PEAK]), zero);
        hr_reals *amplitude = &fit->amplitudes[HR_ECAL_IN_TIME];
        *amplitude = hr_choose(has_failed & (fit->passes == 0), peak, *amplitude);
        fit->flags |= has_failed & HR_ECAL_POOR_FIT;
    }
    return system.h[hr_at(HR_ECAL_IN_TIME, HR_ECAL_IN_TIME)];
}

/* All but the pedestal and the error. */
HR_INLINE void hr_ecal_store_fit(const hr_ecal_batch *batch, int32_t first, const hr_ecal_fit *fit)
{
    const hr_ecal_amplitudes *table = &batch->amplitudes;
    hr_store(table->amplitude + first, hr_narrow(fit->amplitudes[HR_ECAL_IN_TIME]));
    hr_store(table->chi2 + first, hr_narrow(fit->chi2));
    hr_store_bytes(table->flags + first, fit->flags);
    if (!table->passes)
        return;
    hr_store_bytes(table->passes + first, fit->passes);
    HR_EACH (b, HR_ECAL_PULSES)
        hr_store(hr_ecal_oot(batch, b) + first, b == HR_ECAL_IN_TIME ? hr_floats_of(0) : hr_narrow(fit->amplitudes[b]));
}

#endif
