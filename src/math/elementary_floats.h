/* The functions of elementary.h in single precision. */
#ifndef HR_ELEMENTARY_FLOATS_H
#define HR_ELEMENTARY_FLOATS_H

#include "core/error.h"
#include "math/scalar.h"
#include "offload/lanes.h"

#include <float.h>

#define HR_FLOAT_ROUNDER 0x1.8p23F /* adding it leaves a whole number in the low bits of the mantissa */
#define HR_FLOAT_LN2_HIGH 0x1.62e43p-1F
#define HR_FLOAT_LN2_LOW (-0x1.05c61p-29F)

HR_INLINE hr_floats hr_horner_floats(hr_floats x, const float *coefficients, int n)
{
    hr_floats sum = hr_floats_of(coefficients[n - 1]);
    HR_UNROLL
    for (int k = n - 2; k >= 0; k--)
        sum = hr_fma(sum, x, hr_floats_of(coefficients[k]));
    return sum;
}

HR_INLINE hr_floats hr_copysign_floats(hr_floats size, hr_floats sign)
{
    return (hr_floats)(((hr_mask)size & ~INT32_MIN) | ((hr_mask)sign & INT32_MIN));
}

HR_INLINE hr_floats hr_atan2_floats(hr_floats y, hr_floats x)
{
    const float terms[] = {-0.333333318f, 0.199995402f, -0.142639464f, 0.107436316f, -0.0645159726f};
    const float tan_pi_8 = (float)0.41421356237309505;
    hr_floats zero = hr_floats_of(0), ax = hr_abs(x), ay = hr_abs(y), low = hr_min(ax, ay), high = hr_max(ay, ax);
    hr_mask diagonal = low > tan_pi_8 * high, steep = ay > ax, backwards = (hr_mask)x < 0;
    hr_floats above = low - hr_select(diagonal, high, zero), below = high + hr_select(diagonal, low, zero);
    hr_floats t = above / hr_select(high > 0, below, hr_floats_of(1)), t2 = t * t;
    hr_floats rest = hr_fma(t * t2, hr_horner_floats(t2, terms, HR_COUNT(terms)), t);
    hr_floats eighths = hr_select(diagonal, hr_floats_of(1), zero); /* of a turn */
    eighths = hr_select(steep, 2 - eighths, eighths);
    eighths = hr_select(backwards, 4 - eighths, eighths);
    rest = (hr_floats)((hr_mask)rest ^ ((steep ^ backwards) & INT32_MIN));
    return hr_copysign_floats(hr_fma(eighths, hr_floats_of((float)(HR_PI / 4)), rest), y);
}

HR_INLINE hr_floats hr_asin_floats(hr_floats x)
{
    hr_floats cosine2 = hr_max(hr_fma(-x, x, hr_floats_of(1)), hr_floats_of(0));
    return hr_atan2_floats(x, hr_sqrt(cosine2));
}

HR_INLINE void hr_sincos_floats(hr_floats x, hr_floats *sine, hr_floats *cosine)
{
    const float sine_terms[] = {-0.166666646f, 0.0083327423f, -0.000195866053f};
    const float cosine_terms[] = {0.0416666646f, -0.00138882971f, 2.45466538e-05f};
    hr_floats shifted = hr_fma(x, hr_floats_of((float)(2 / HR_PI)), hr_floats_of(HR_FLOAT_ROUNDER)),
              minus_quarters = HR_FLOAT_ROUNDER - shifted;
    /* pi / 2 in three parts */
    hr_floats r = hr_fma(minus_quarters, hr_floats_of((float)(HR_PI / 2)), x);
    r = hr_fma(minus_quarters, hr_floats_of(-0x1.777a5cp-25F), r);
    r = hr_fma(minus_quarters, hr_floats_of(-0x1.ee59dap-50F), r);
    hr_floats r2 = r * r, s = hr_fma(r * r2, hr_horner_floats(r2, sine_terms, HR_COUNT(sine_terms)), r);
    hr_floats c =
        hr_fma(r2, hr_fma(r2, hr_horner_floats(r2, cosine_terms, HR_COUNT(cosine_terms)), hr_floats_of(-0.5F)),
               hr_floats_of(1));
    hr_mask odd = ((hr_mask)shifted & 1) == 1, opposite = ((hr_mask)shifted & 2) == 2;
    *sine = (hr_floats)((hr_mask)hr_select(odd, c, s) ^ (opposite & INT32_MIN));
    *cosine = (hr_floats)((hr_mask)hr_select(odd, s, c) ^ ((opposite ^ odd) & INT32_MIN));
}

/* Returns m between sqrt(1/2) and sqrt(2), where x = m * 2^exponent. */
HR_INLINE hr_floats hr_split_exponent_floats(hr_floats x, hr_floats *exponent)
{
    hr_mask one = (hr_mask)hr_floats_of(1), least = (hr_mask)hr_floats_of((float)0.70710678118654752);
    hr_mask biased = ((hr_mask)x + (one - least)) >> (FLT_MANT_DIG - 1) & 0xff;
    *exponent = (hr_floats)(biased | (hr_mask)hr_floats_of(HR_FLOAT_ROUNDER)) - (HR_FLOAT_ROUNDER + 127);
    return (hr_floats)((hr_mask)x - (biased << (FLT_MANT_DIG - 1)) + one);
}

/* exponent * log(2) + 2 atanh(s), for |s| up to 0.172. */
HR_INLINE hr_floats hr_join_log_floats(hr_floats exponent, hr_floats s)
{
    const float terms[] = {0.333333425f, 0.199943892f, 0.147900231f};
    hr_floats s2 = s * s, twice = s + s;
    hr_floats small = hr_fma(twice * s2, hr_horner_floats(s2, terms, HR_COUNT(terms)), exponent * HR_FLOAT_LN2_LOW);
    return hr_fma(exponent, hr_floats_of(HR_FLOAT_LN2_HIGH), twice + small);
}

HR_INLINE hr_floats hr_log_floats(hr_floats x)
{
    x = hr_max(x, hr_floats_of(FLT_MIN));
    x = hr_min(x, hr_floats_of(FLT_MAX));
    hr_floats exponent, m = hr_split_exponent_floats(x, &exponent);
    return hr_join_log_floats(exponent, (m - 1) / (m + 1));
}

HR_INLINE hr_floats hr_asinh_floats(hr_floats x)
{
    hr_floats size = hr_abs(x), root = hr_sqrt(hr_fma(x, x, hr_floats_of(1)));
    hr_floats exponent, m = hr_split_exponent_floats(size + root, &exponent);
    hr_mask near_zero = exponent == 0; /* where m - 1 would cancel */
    hr_floats s = hr_select(near_zero, size, m - 1) / (hr_select(near_zero, root, m) + 1);
    return hr_copysign_floats(hr_join_log_floats(exponent, s), x);
}

HR_INLINE hr_floats hr_exp_floats(hr_floats x)
{
    const float terms[] = {0.5f, 0.166665766f, 0.0416665541f, 0.00836324667f, 0.00139262681f};
    hr_mask is_positive = x >= -87;
    x = hr_min(hr_select(is_positive, x, hr_floats_of(0)), hr_floats_of(88));
    const hr_floats biased_rounder = hr_floats_of(HR_FLOAT_ROUNDER + 127);
    hr_floats shifted = hr_fma(x, hr_floats_of((float)1.4426950408889634), biased_rounder),
              minus_k = biased_rounder - shifted;
    hr_floats r = hr_fma(minus_k, hr_floats_of(HR_FLOAT_LN2_LOW), hr_fma(minus_k, hr_floats_of(HR_FLOAT_LN2_HIGH), x));
    hr_mask power = ((hr_mask)shifted & 0xff) << (FLT_MANT_DIG - 1);
    return (hr_fma(r * r, hr_horner_floats(r, terms, HR_COUNT(terms)), r) + 1) * (hr_floats)(power & is_positive);
}

#endif
