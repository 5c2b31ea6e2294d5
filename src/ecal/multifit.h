/* One pass of the multifit (CMS Collaboration, JINST 15 (2020) P10002). A pass freezes the covariance at the last
 * amplitudes, and solves the non-negative least squares by block principal pivoting (Portugal, Judice and Vicente).
 * `n` is a constant: the ten pulses, or those and the extra column. */
#ifndef HR_ECAL_MULTIFIT_H
#define HR_ECAL_MULTIFIT_H

#include "ecal/algebra.h"
#include "ecal/samples.h"

enum {
    HR_ECAL_SWEEPS = 4,          /* of coordinate descent, which guess the first free set */
    HR_ECAL_BLOCK_EXCHANGES = 6, /* then one column at a time, which cannot cycle but for rounding */
    HR_ECAL_MOST_EXCHANGES = 60,
    HR_ECAL_STRICT_PASSES = 12, /* after these, a change of chi2 that may be rounding ends the fit too */
    HR_ECAL_ALL_PULSES = (1 << HR_ECAL_PULSES) - 1
};

/* How far a fit has come. It holds only lanes, and lanes do not affect each other, so it can be regrouped. */
typedef struct {
    hr_reals samples[HR_ECAL_SAMPLES], amplitudes[HR_ECAL_MOST_COLUMNS], chi2;
    hr_ints free; /* a bit for each column */
    hr_ints passes, exchanges, flags;
    hr_mask is_running;
} hr_ecal_fit;

typedef struct {
    hr_floats shape[HR_ECAL_SHAPE];
    /* With ten columns, by the distance between the samples; with the extra one, the whole triangle. */
    hr_reals noise[HR_TRIANGLE(HR_ECAL_SAMPLES)];
    hr_reals extra[HR_ECAL_SAMPLES];
    hr_ints fitted;    /* the other columns keep their amplitudes, which count only in the covariance */
    hr_ints unbounded; /* these may be negative */
    hr_ints covariance, fetched_covariance;
    hr_floats pulse_covariance[sizeof(hr_ecal_covariance) / sizeof(float)];
} hr_ecal_model;

/* The normal equations of a pass. */
typedef struct {
    hr_reals factors[HR_TRIANGLE(HR_ECAL_SAMPLES)], h[HR_TRIANGLE(HR_ECAL_MOST_COLUMNS)], f[HR_ECAL_MOST_COLUMNS];
} hr_ecal_system;

/* The first sample that a column reaches. */
HR_INLINE int hr_ecal_onset(int column)
{
    return column == HR_ECAL_EXTRA_COLUMN || column < HR_ECAL_PEAK ? 0 : column - HR_ECAL_PEAK;
}

HR_INLINE hr_reals hr_ecal_design(const hr_ecal_model *model, int sample, int column)
{
    if (column == HR_ECAL_EXTRA_COLUMN)
        return model->extra[sample];
    return sample < hr_ecal_onset(column) ? (hr_reals){0} : hr_widen(model->shape[sample - column + HR_ECAL_PEAK]);
}

/* `which` is a place among the correlations. */
HR_INLINE void hr_ecal_fetch_correlation(const hr_ecal_constants *constants, hr_ints which, hr_reals *by_distance)
{
#if HR_LAPACK
    HR_ECAL_EACH(distance, 0, HR_ECAL_SAMPLES)
    by_distance[distance] = hr_doubles_of(constants->correlations[which[0]].exact[distance]);
#else
    hr_floats rho[HR_COUNT(constants->correlations->rho)];
    HR_ECAL_FETCH(constants->correlations, rho, which, rho);
    HR_ECAL_EACH(distance, 0, HR_ECAL_SAMPLES)
    by_distance[distance] = rho[distance];
#endif
}

/* Saturated digis, and those that take the max sample, have their amplitude at once and are not fitted. */
HR_INLINE void hr_ecal_start_fit(const hr_ecal_constants *constants, const hr_ecal_block *block,
                                 const hr_ecal_model *model, hr_ecal_fit *fit)
{
    *fit = (hr_ecal_fit){.flags = block->flags, .is_running = hr_ints_of(-1)};
    HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES)
    fit->samples[i] = (hr_widen(block->count[i]) - hr_widen(block->mean[i])) * hr_widen(block->scale[i]);
    if (!hr_any(block->is_saturated | block->has_switch))
        return;
    hr_mask uses_max = block->has_switch & (HR_ECAL_PICK(constants, block->in_endcap, uses_max_sample) > 0);
    hr_mask overflows_at_peak = block->gain[HR_ECAL_IN_TIME] == HR_ECAL_OVERFLOW;
    HR_ECAL_EACH(i, 0, HR_ECAL_IN_TIME)
    overflows_at_peak &= block->gain[i] != HR_ECAL_OVERFLOW;
    hr_floats peak = block->value[HR_ECAL_IN_TIME];
    hr_floats amplitude = hr_select(uses_max, peak / model->shape[HR_ECAL_PEAK], hr_floats_of(0));
    amplitude = hr_select(block->is_saturated, peak, amplitude);
    amplitude = hr_select(overflows_at_peak, hr_floats_of(12 * HR_ECAL_MAX_COUNT), amplitude);
    fit->amplitudes[HR_ECAL_IN_TIME] = hr_widen(amplitude);
    fit->is_running = ~(block->is_saturated | uses_max);
}

HR_INLINE void hr_ecal_add_pulse_covariances(const hr_ecal_constants *constants, hr_ecal_model *model,
                                             const hr_reals *amplitudes, hr_reals *covariance)
{
    /* Blocks often share one. A GPU has no registers to keep it in. */
    if (HR_LANES == 1 || hr_any(model->covariance != model->fetched_covariance))
        HR_ECAL_FETCH(constants->covariances, element, model->covariance, model->pulse_covariance);
    model->fetched_covariance = model->covariance;
    hr_reals squares[HR_ECAL_PULSES];
    HR_ECAL_EACH(b, 0, HR_ECAL_PULSES)
    squares[b] = amplitudes[b] * amplitudes[b];
    /* A diagonal of the sum needs only the same diagonal of the pulse's, which stays in registers. */
    HR_ECAL_EACH(distance, 0, HR_ECAL_SAMPLES)
    HR_ECAL_EACH(b, 0, HR_ECAL_PULSES)
    HR_ECAL_EACH(j, hr_ecal_onset(b), HR_ECAL_SAMPLES - distance)
    {
        int point = j - b + HR_ECAL_PEAK, place = hr_at(j + distance, j);
        hr_reals element = hr_widen(model->pulse_covariance[hr_at(point + distance, point)]);
        covariance[place] = hr_fma(squares[b], element, covariance[place]);
    }
}

/* Returns the lanes whose covariance is positive definite. */
HR_INLINE hr_mask hr_ecal_set_up(int n, const hr_ecal_constants *constants, hr_ecal_model *model,
                                 const hr_ecal_fit *fit, bool is_first, hr_ecal_system *system)
{
    HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES)
    HR_ECAL_EACH(j, 0, i + 1)
    system->factors[hr_at(i, j)] = model->noise[n == HR_ECAL_PULSES ? i - j : hr_at(i, j)];
    if (!is_first)
        hr_ecal_add_pulse_covariances(constants, model, fit->amplitudes, system->factors);
    hr_mask is_positive = hr_ecal_factor(system->factors);

    hr_reals samples[HR_ECAL_SAMPLES], columns[HR_ECAL_MOST_COLUMNS][HR_ECAL_SAMPLES];
    HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES)
    samples[i] = fit->samples[i];
    hr_ecal_whiten(system->factors, 0, samples);
    HR_ECAL_EACH(b, 0, n)
    {
        HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES)
        columns[b][i] = hr_ecal_design(model, i, b);
        hr_ecal_whiten(system->factors, hr_ecal_onset(b), columns[b]);
        HR_ECAL_EACH(i, hr_ecal_onset(b), HR_ECAL_SAMPLES)
        {
            hr_reals weighted = columns[b][i] * hr_ecal_weight(system->factors, i), *row = &system->h[hr_at(b, 0)];
            bool starts = i == hr_ecal_onset(b);
            system->f[b] = starts ? weighted * samples[i] : hr_fma(weighted, samples[i], system->f[b]);
            HR_ECAL_EACH(c, 0, b + 1)
            row[c] = starts ? weighted * columns[c][i] : hr_fma(weighted, columns[c][i], row[c]);
        }
    }
    return is_positive;
}

/* The minimum is unique, so the guess only decides how soon it is found. */
HR_INLINE hr_ints hr_ecal_guess_free(const hr_ecal_system *system, hr_ints fitted)
{
    hr_reals zero = {0}, a[HR_ECAL_PULSES] = {0}, rest[HR_ECAL_PULSES], reciprocal[HR_ECAL_PULSES];
    HR_ECAL_EACH(b, 0, HR_ECAL_PULSES)
    {
        rest[b] = system->f[b];
        reciprocal[b] = 1 / system->h[hr_at(b, b)];
    }
    HR_PRAGMA(GCC unroll 1)
    for (int sweep = 0; sweep < HR_ECAL_SWEEPS; sweep++)
        HR_ECAL_EACH(b, 0, HR_ECAL_PULSES)
        {
            hr_reals best = hr_max(rest[b] * reciprocal[b], zero), fall = a[b] - best;
            a[b] = best;
            HR_ECAL_EACH(c, 0, HR_ECAL_PULSES)
            if (c != b)
                rest[c] = hr_fma(system->h[hr_at(b, c)], fall, rest[c]);
        }
    hr_ints free = {0};
    HR_ECAL_EACH(b, 0, HR_ECAL_PULSES)
    free |= hr_narrow_mask(rest[b] > 0) & 1 << b;
    return free & fitted;
}

HR_INLINE hr_ints hr_highest_bit(hr_ints bits)
{
    return hr_to_ints((hr_floats)((hr_ints)hr_to_floats(bits) & 0x7F800000));
}

/* Exchanges columns until the free sets are right, and returns the lanes where they are. The last few lanes are not
 * waited for: they set up the same pass again beside the others' next one, and go on from their present set. */
HR_INLINE hr_mask hr_ecal_pivot(int n, const hr_ecal_model *model, const hr_ecal_system *system, hr_mask is_running,
                                hr_ecal_fit *fit, hr_reals *z)
{
    int stragglers = hr_count_lanes(is_running) / 6;
    for (;;) {
        hr_ints present = model->fitted, wanted = model->unbounded;
        if (n > HR_ECAL_PULSES) /* ten pulses already fit ten samples exactly */
            present &= ~(((fit->free & HR_ECAL_ALL_PULSES) == HR_ECAL_ALL_PULSES) & 1 << HR_ECAL_EXTRA_COLUMN);
        hr_reals lean[HR_ECAL_MOST_COLUMNS];
        hr_ecal_solve(n, system->h, system->f, fit->free & present, z, lean);
        HR_ECAL_EACH(b, 0, n)
        wanted |= hr_narrow_mask(lean[b] > 0) & 1 << b;
        hr_ints wrong = (wanted ^ fit->free) & present & is_running & (fit->exchanges < HR_ECAL_MOST_EXCHANGES);
        fit->free ^= hr_select(fit->exchanges < HR_ECAL_BLOCK_EXCHANGES, wrong, hr_highest_bit(wrong));
        fit->exchanges -= wrong != 0;
        if (hr_count_lanes(wrong != 0) <= stragglers)
            return is_running & (wrong == 0);
    }
}

/* From the residuals: in the normal equations it would be a small difference of large numbers. */
HR_INLINE hr_reals hr_ecal_chi2(int n, const hr_ecal_model *model, const hr_ecal_system *system,
                                const hr_reals *samples, const hr_reals *amplitudes)
{
    hr_reals residuals[HR_ECAL_SAMPLES], chi2 = {0};
    HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES)
    residuals[i] = samples[i];
    HR_ECAL_EACH(b, 0, n)
    HR_ECAL_EACH(i, hr_ecal_onset(b), HR_ECAL_SAMPLES)
    residuals[i] = hr_fma(-amplitudes[b], hr_ecal_design(model, i, b), residuals[i]);
    hr_ecal_whiten(system->factors, 0, residuals);
    HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES)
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
    hr_mask is_solved = hr_ecal_pivot(n, model, &system, fit->is_running & is_positive, fit, z);
    HR_ECAL_EACH(b, 0, n)
    z[b] = b < HR_ECAL_PULSES ? hr_max(z[b], zero) : hr_choose(model->unbounded != 0, z[b], hr_max(z[b], zero));
    hr_reals chi2 = hr_ecal_chi2(n, model, &system, fit->samples, z);

    hr_mask has_failed = (fit->is_running & ~is_positive) | (is_solved & ~hr_narrow_mask(chi2 < 1e20F));
    is_solved &= ~has_failed;
    HR_ECAL_EACH(b, 0, n)
    {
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
    HR_ECAL_EACH(b, 0, HR_ECAL_PULSES)
    hr_store(hr_ecal_oot(batch, b) + first, b == HR_ECAL_IN_TIME ? hr_floats_of(0) : hr_narrow(fit->amplitudes[b]));
}

#endif
