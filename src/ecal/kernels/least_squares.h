/* The non-negative least squares of one pass of the multifit: its normal equations, and their solution by block
 * principal pivoting (Portugal, Judice and Vicente). All loops are unrolled, so that the matrices stay in registers. */
#ifndef HR_ECAL_KERNELS_LEAST_SQUARES_H
#define HR_ECAL_KERNELS_LEAST_SQUARES_H

#include "ecal/kernels/algebra.h"

enum {
    HR_ECAL_SWEEPS = 4,          /* of coordinate descent, which guess the first free set */
    HR_ECAL_BLOCK_EXCHANGES = 6, /* then one column at a time, which cannot cycle but for rounding */
    HR_ECAL_MOST_EXCHANGES = 60,
    HR_ECAL_ROWS_AT_ONCE = HR_NEON ? 2 : 1, /* NEON must load each operand apart, and has the registers for two */
    HR_ECAL_ALL_PULSES = (1 << HR_ECAL_PULSES) - 1
};

/* The normal equations of a pass. */
typedef struct {
    hr_reals factors[HR_TRIANGLE(HR_ECAL_SAMPLES)], h[HR_TRIANGLE(HR_ECAL_MOST_COLUMNS)], f[HR_ECAL_MOST_COLUMNS];
} hr_ecal_system;

HR_INLINE void hr_ecal_add_pulse_covariances(const hr_ecal_constants *constants, hr_ecal_model *model,
                                             const hr_reals *amplitudes, hr_reals *covariance)
{
    /* Blocks often share one. A GPU has no registers to keep it in. */
    if (HR_LANES == 1 || hr_any(model->covariance != model->fetched_covariance))
        HR_ECAL_FETCH(constants->covariances, element, model->covariance, model->pulse_covariance);
    model->fetched_covariance = model->covariance;
    hr_reals squares[HR_ECAL_PULSES];
    HR_EACH (b, HR_ECAL_PULSES)
        squares[b] = amplitudes[b] * amplitudes[b];
    /* A diagonal of the sum needs only the same diagonal of the pulse's, which stays in registers. */
    HR_EACH (distance, HR_ECAL_SAMPLES)
        HR_EACH (b, HR_ECAL_PULSES)
            HR_EACH_RANGE (j, hr_ecal_onset(b), HR_ECAL_SAMPLES - distance) {
                int point = j - b + HR_ECAL_PEAK, place = hr_at(j + distance, j);
                hr_reals element = hr_widen(model->pulse_covariance[hr_at(point + distance, point)]);
                covariance[place] = hr_fma(squares[b], element, covariance[place]);
            }
}

/* Whitens the n columns from `b` on, and fills their rows of the normal equations. */
HR_INLINE void hr_ecal_fill_rows(int n_columns, int n, int b, hr_reals columns[][HR_ECAL_SAMPLES],
                                 const hr_reals *samples, hr_ecal_system *system)
{
    const int onset[HR_ECAL_ROWS_AT_ONCE + 1] = {hr_ecal_onset(b), hr_ecal_onset(b + 1)};
    hr_reals weighted[HR_ECAL_ROWS_AT_ONCE][HR_ECAL_SAMPLES];
    hr_ecal_whiten(system->factors, n, onset, columns + b);
    HR_EACH (i, HR_ECAL_SAMPLES)
        HR_EACH (v, n)
            weighted[v][i] = columns[b + v][i] * hr_ecal_weight(system->factors, i);
    /* -1 stands for the samples. Clang unrolls the usual fit only if this ends at a plain constant. */
    const int end = n_columns == HR_ECAL_PULSES ? HR_ECAL_PULSES : b + n;
    HR_EACH_RANGE (c, -1, end)
        HR_EACH (i, HR_ECAL_SAMPLES)
            HR_EACH (v, n) {
                if (i < onset[v] || c > b + v)
                    continue;
                hr_reals *sum = c < 0 ? &system->f[b + v] : &system->h[hr_at(b + v, c)];
                hr_reals other = c < 0 ? samples[i] : columns[c][i];
                *sum = i == onset[v] ? weighted[v][i] * other : hr_fma(weighted[v][i], other, *sum);
            }
}

/* Returns the lanes whose covariance is positive definite. */
HR_INLINE hr_mask hr_ecal_set_up(int n, const hr_ecal_constants *constants, hr_ecal_model *model,
                                 const hr_ecal_fit *fit, bool is_first, hr_ecal_system *system)
{
    HR_EACH (i, HR_ECAL_SAMPLES)
        HR_EACH (j, i + 1)
            system->factors[hr_at(i, j)] = model->noise[n == HR_ECAL_PULSES ? i - j : hr_at(i, j)];
    if (!is_first)
        hr_ecal_add_pulse_covariances(constants, model, fit->amplitudes, system->factors);
    hr_mask is_positive = hr_ecal_factor(system->factors);

    hr_reals samples[HR_ECAL_SAMPLES], columns[HR_ECAL_MOST_COLUMNS][HR_ECAL_SAMPLES];
    HR_EACH (i, HR_ECAL_SAMPLES)
        samples[i] = fit->samples[i];
    hr_ecal_whiten(system->factors, 1, (int[]){0}, &samples);
    HR_EACH (b, n)
        HR_EACH (i, HR_ECAL_SAMPLES)
            columns[b][i] = hr_ecal_design(model, i, b);
    HR_EACH (b, n)
        if (b % HR_ECAL_ROWS_AT_ONCE == 0)
            hr_ecal_fill_rows(n, hr_min(n - b, (int)HR_ECAL_ROWS_AT_ONCE), b, columns, samples, system);
    return is_positive;
}

/* The minimum is unique, so the guess only decides how soon it is found. */
HR_INLINE hr_ints hr_ecal_guess_free(const hr_ecal_system *system, hr_ints fitted)
{
    hr_reals zero = {0}, a[HR_ECAL_PULSES] = {0}, rest[HR_ECAL_PULSES], reciprocal[HR_ECAL_PULSES];
    HR_EACH (b, HR_ECAL_PULSES) {
        rest[b] = system->f[b];
        reciprocal[b] = 1 / system->h[hr_at(b, b)];
    }
    HR_PRAGMA(GCC unroll 1)
    for (int sweep = 0; sweep < HR_ECAL_SWEEPS; sweep++)
        HR_EACH (b, HR_ECAL_PULSES) {
            hr_reals best = hr_max(rest[b] * reciprocal[b], zero), fall = a[b] - best;
            a[b] = best;
            HR_EACH (c, HR_ECAL_PULSES)
                if (c != b)
                    rest[c] = hr_fma(system->h[hr_at(b, c)], fall, rest[c]);
        }
    hr_ints free = {0};
    HR_EACH (b, HR_ECAL_PULSES)
        free |= hr_narrow_mask(rest[b] > 0) & 1 << b;
    return free & fitted;
}

HR_INLINE hr_ints hr_highest_bit(hr_ints bits)
{
    return hr_to_ints((hr_floats)((hr_ints)hr_to_floats(bits) & 0x7F800000));
}

/* Exchanges columns until the free sets are right, and returns the lanes where they are. The last few lanes are not
 * waited for: they set up the same pass again beside the others' next one, and go on from their present set.
 * A device cannot count the lanes of its warp, so it stops after a number of solutions that is enough for most. */
HR_INLINE hr_mask hr_ecal_pivot(int n, const hr_ecal_model *model, const hr_ecal_system *system, hr_mask is_running,
                                hr_ecal_fit *fit, bool is_first, hr_reals *z)
{
    int stragglers = hr_count_lanes(is_running) / 6;
    int n_solutions = 0;
    hr_ints wrong;
    HR_PRAGMA(GCC unroll 1)
    do {
        hr_ints present = model->fitted, wanted = model->unbounded;
        if (n > HR_ECAL_PULSES) /* ten pulses already fit ten samples exactly */
            present &= ~(((fit->free & HR_ECAL_ALL_PULSES) == HR_ECAL_ALL_PULSES) & 1 << HR_ECAL_EXTRA_COLUMN);
        hr_reals lean[HR_ECAL_MOST_COLUMNS];
        hr_ecal_solve(n, system->h, system->f, fit->free & present, z, lean);
        HR_EACH (b, n)
            wanted |= hr_narrow_mask(lean[b] > 0) & 1 << b;
        wrong = (wanted ^ fit->free) & present & is_running & (fit->exchanges < HR_ECAL_MOST_EXCHANGES);
        fit->free ^= hr_select(fit->exchanges < HR_ECAL_BLOCK_EXCHANGES, wrong, hr_highest_bit(wrong));
        fit->exchanges -= wrong != 0;
    } while (hr_count_lanes(wrong != 0) > stragglers && (!HR_DEVICE || ++n_solutions < (is_first ? 3 : 2)));
    return is_running & (wrong == 0);
}

#endif
