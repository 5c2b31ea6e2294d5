/* The ratio method's view of a digi: the ratio of two of its samples, and the fit of the alpha-beta shape to all. */
#ifndef HR_ECAL_PULSE_SHAPE_H
#define HR_ECAL_PULSE_SHAPE_H

#include "ecal/stage.h"
#include "math/elementary.h"

#define HR_ECAL_LEAST_RATIO 0.001F

/* A sample that is left out has zeros. */
typedef struct {
    hr_floats value[HR_ECAL_SAMPLES], noise[HR_ECAL_SAMPLES];
    hr_floats weight[HR_ECAL_SAMPLES], pull[HR_ECAL_SAMPLES]; /* 1 / noise, and value / noise */
    hr_floats reciprocal[HR_ECAL_SAMPLES];                    /* 1 / value if that is above 1, else 0 */
    hr_floats decayed_weight[HR_ECAL_SAMPLES];                /* times exp(-sample / beta) */
    hr_floats count, peak_noise, pedestal_share;
    hr_ints n_above; /* the samples whose value is above 1 */
    hr_floats alpha, beta, power[HR_ECAL_POWER_TERMS];
    hr_ints octaves; /* what to add to a float's biased exponent for its place among them */
} hr_ecal_pulse;

typedef struct {
    hr_floats value, variance;
    hr_mask is_kept;
} hr_ecal_ratio;

typedef struct {
    hr_floats weights, weighted_times;
} hr_ecal_average;

/* The variance has three parts: the samples' noise, the pedestal's, and the rounding to whole counts. */
HR_INLINE hr_ecal_ratio hr_ecal_ratio_of(const hr_ecal_pulse *digi, int i, int j, hr_floats value, hr_floats greatest)
{
    hr_floats rounding = 0.289F * digi->reciprocal[j];
    hr_floats first = digi->noise[i] * digi->reciprocal[j], second = digi->noise[j] * digi->reciprocal[j];
    hr_floats excess = value - 1, factor = hr_fma(excess * digi->pedestal_share, excess, value * value);
    hr_floats variance = hr_fma(second * second, factor, hr_fma(first, first, rounding * rounding));
    return (hr_ecal_ratio){value, variance,
                           (digi->value[i] > 1) & (value > HR_ECAL_LEAST_RATIO) & (value < greatest) & (variance < 1)};
}

typedef struct {
    hr_floats amplitude; /* of the shape as fit_shape scales it */
    hr_floats chi2;      /* for each sample that is kept */
    hr_mask overlaps;    /* the shape reaches such a sample */
} hr_ecal_shape_fit;

/* x^alpha for x from 1 to 16: a polynomial in the mantissa, times the exponent's factor. */
HR_INLINE hr_floats hr_ecal_to_the_alpha(const hr_ecal_constants *constants, const hr_floats *terms, hr_ints octaves,
                                         hr_floats x)
{
    hr_ints mantissa = ((hr_ints)x & ((1 << HR_ECAL_MANTISSA_BITS) - 1)) | (hr_ints)hr_floats_of(1);
    hr_floats offset = (hr_floats)mantissa - 1.5F, sum = terms[HR_ECAL_POWER_TERMS - 1];
    HR_EACH_RANGE (k, 2, HR_ECAL_POWER_TERMS + 1)
        sum = hr_fma(sum, offset, terms[HR_ECAL_POWER_TERMS - k]);
    return sum * hr_look_up_8(constants->octaves, ((hr_ints)x >> HR_ECAL_MANTISSA_BITS) + octaves);
}

/* Fits the height of the alpha-beta shape that peaks at `time`, to the digis in the lanes `source`. Up to a factor the
 * shape is age^alpha exp(-sample / beta), where the age counts from its onset. One sample at most is younger than 1. */
HR_ROUTINE hr_ecal_shape_fit hr_ecal_fit_shape(const hr_ecal_constants *constants, const hr_ecal_pulse *digi,
                                               hr_ints source, hr_floats time)
{
    hr_floats zero = {0}, alpha = hr_permute(digi->alpha, source), rise = alpha * hr_permute(digi->beta, source);
    hr_floats onset = time - rise, whole = hr_to_floats(hr_to_ints(onset));
    hr_floats youngest = hr_select(whole > onset, whole, whole + 1) - onset;
    hr_floats foot = hr_select(youngest > 1e-6F * rise, hr_exp(alpha * hr_log(youngest)), zero);
    hr_floats terms[HR_ECAL_POWER_TERMS];
    HR_EACH (k, HR_ECAL_POWER_TERMS)
        terms[k] = hr_permute(digi->power[k], source);
    hr_ints octaves = (hr_ints)hr_permute((hr_floats)digi->octaves, source);

    hr_floats shape[HR_ECAL_SAMPLES], pull[HR_ECAL_SAMPLES], overlap = zero, norm = zero, sum = zero;
    HR_EACH (i, HR_ECAL_SAMPLES) {
        hr_floats age = (float)i - onset;
        hr_floats height =
            hr_select(age < 1, hr_select(age > 0, foot, zero), hr_ecal_to_the_alpha(constants, terms, octaves, age));
        shape[i] = height * hr_permute(digi->decayed_weight[i], source);
        pull[i] = hr_permute(digi->pull[i], source);
        overlap = hr_fma(shape[i], pull[i], overlap);
        norm = hr_fma(shape[i], shape[i], norm);
    }
    hr_floats amplitude = hr_select(norm > 0, overlap / norm, zero);
    HR_EACH (i, HR_ECAL_SAMPLES) {
        hr_floats residual = hr_fma(-amplitude, shape[i], pull[i]);
        sum = hr_fma(residual, residual, sum);
    }
    return (hr_ecal_shape_fit){amplitude, sum / hr_permute(digi->count, source), norm > 0};
}

#endif
