/* The functions of elementary.h in double precision. */
#ifndef HR_ELEMENTARY_DOUBLES_H
#define HR_ELEMENTARY_DOUBLES_H

#include "core/error.h"
#include "math/scalar.h"
#include "offload/lanes.h"

#include <float.h>

#define HR_DOUBLE_ROUNDER 0x1.8p52 /* adding it leaves a whole number in the low bits of the mantissa */
#define HR_DOUBLE_LN2_HIGH 0x1.62e42fefa39efp-1
#define HR_DOUBLE_LN2_LOW 0x1.abc9e3b39803fp-56

HR_INLINE hr_doubles hr_horner_doubles(hr_doubles x, const double *coefficients, int n)
{
    hr_doubles sum = hr_doubles_of(coefficients[n - 1]);
    HR_UNROLL
    for (int k = n - 2; k >= 0; k--)
        sum = hr_fma(sum, x, hr_doubles_of(coefficients[k]));
    return sum;
}

HR_INLINE hr_doubles hr_copysign_doubles(hr_doubles size, hr_doubles sign)
{
    return (hr_doubles)(((hr_double_mask)size & ~INT64_MIN) | ((hr_double_mask)sign & INT64_MIN));
}

HR_INLINE hr_doubles hr_atan2_doubles(hr_doubles y, hr_doubles x)
{
    const double terms[] = {-0.33333333333333331,  0.19999999999995513,  -0.1428571428466518,   0.11111111015146714,
                            -0.090909045736690605, 0.076921830873420249, -0.066645099898180293, 0.058581362519060251,
                            -0.050853834888422385, 0.039229744536595841, -0.019174543572001823};
    const double tan_pi_8 = 0.41421356237309505;
    hr_doubles zero = hr_doubles_of(0), ax = hr_abs(x), ay = hr_abs(y), low = hr_min(ax, ay), high = hr_max(ay, ax);
    hr_double_mask diagonal = low > tan_pi_8 * high, steep = ay > ax, backwards = (hr_double_mask)x < 0;
    hr_doubles above = low - hr_select(diagonal, high, zero), below = high + hr_select(diagonal, low, zero);
    hr_doubles t = above / hr_select(high > 0, below, hr_doubles_of(1)), t2 = t * t;
    hr_doubles rest = hr_fma(t * t2, hr_horner_doubles(t2, terms, HR_COUNT(terms)), t);
    hr_doubles eighths = hr_select(diagonal, hr_doubles_of(1), zero); /* of a turn */
    eighths = hr_select(steep, 2 - eighths, eighths);
    eighths = hr_select(backwards, 4 - eighths, eighths);
    rest = (hr_doubles)((hr_double_mask)rest ^ ((steep ^ backwards) & INT64_MIN));
    return hr_copysign_doubles(hr_fma(eighths, hr_doubles_of(HR_PI / 4), rest), y);
}

HR_INLINE hr_doubles hr_asin_doubles(hr_doubles x)
{
    hr_doubles cosine2 = hr_max(hr_fma(-x, x, hr_doubles_of(1)), hr_doubles_of(0));
    return hr_atan2_doubles(x, hr_sqrt(cosine2));
}

HR_INLINE void hr_sincos_doubles(hr_doubles x, hr_doubles *sine, hr_doubles *cosine)
{
    const double sine_terms[] = {-0.16666666666666666,   0.0083333333333308873,   -0.0001984126983666588,
                                 2.7557316054593912e-06, -2.5051121875169601e-08, 1.5917412836707066e-10};
    const double cosine_terms[] = {0.041666666666666664,    -0.0013888888888887359, 2.4801587298707701e-05,
                                   -2.7557317241727759e-07, 2.0876140031390971e-09, -1.1382184214477329e-11};
    hr_doubles shifted = hr_fma(x, hr_doubles_of(2 / HR_PI), hr_doubles_of(HR_DOUBLE_ROUNDER)),
               minus_quarters = HR_DOUBLE_ROUNDER - shifted;
    /* pi / 2 in three parts */
    hr_doubles r = hr_fma(minus_quarters, hr_doubles_of(HR_PI / 2), x);
    r = hr_fma(minus_quarters, hr_doubles_of(0x1.1a62633145c07p-54), r);
    r = hr_fma(minus_quarters, hr_doubles_of(-0x1.f1976b7ed8fbcp-110), r);
    hr_doubles r2 = r * r, s = hr_fma(r * r2, hr_horner_doubles(r2, sine_terms, HR_COUNT(sine_terms)), r);
    hr_doubles c =
        hr_fma(r2, hr_fma(r2, hr_horner_doubles(r2, cosine_terms, HR_COUNT(cosine_terms)), hr_doubles_of(-0.5)),
               hr_doubles_of(1));
    hr_double_mask odd = ((hr_double_mask)shifted & 1) == 1, opposite = ((hr_double_mask)shifted & 2) == 2;
    *sine = (hr_doubles)((hr_double_mask)hr_select(odd, c, s) ^ (opposite & INT64_MIN));
    *cosine = (hr_doubles)((hr_double_mask)hr_select(odd, s, c) ^ ((opposite ^ odd) & INT64_MIN));
}

/* Returns m between sqrt(1/2) and sqrt(2), where x = m * 2^exponent. */
HR_INLINE hr_doubles hr_split_exponent_doubles(hr_doubles x, hr_doubles *exponent)
{
    hr_double_mask one = (hr_double_mask)hr_doubles_of(1), least = (hr_double_mask)hr_doubles_of(0.70710678118654752);
    hr_double_mask biased = ((hr_double_mask)x + (one - least)) >> (DBL_MANT_DIG - 1) & 0x7ff;
    *exponent = (hr_doubles)(biased | (hr_double_mask)hr_doubles_of(HR_DOUBLE_ROUNDER)) - (HR_DOUBLE_ROUNDER + 1023);
    return (hr_doubles)((hr_double_mask)x - (biased << (DBL_MANT_DIG - 1)) + one);
}

/* exponent * log(2) + 2 atanh(s), for |s| up to 0.172. */
HR_INLINE hr_doubles hr_join_log_doubles(hr_doubles exponent, hr_doubles s)
{
    const double terms[] = {0.33333333333333348,  0.19999999999949725,  0.14285714313000714, 0.11111105565280362,
                            0.090914447168788798, 0.076658556733321961, 0.07308288210877964};
    hr_doubles s2 = s * s, twice = s + s;
    hr_doubles small = hr_fma(twice * s2, hr_horner_doubles(s2, terms, HR_COUNT(terms)), exponent * HR_DOUBLE_LN2_LOW);
    return hr_fma(exponent, hr_doubles_of(HR_DOUBLE_LN2_HIGH), twice + small);
}

HR_INLINE hr_doubles hr_log_doubles(hr_doubles x)
{
    x = hr_max(x, hr_doubles_of(DBL_MIN));
    x = hr_min(x, hr_doubles_of(DBL_MAX));
    hr_doubles exponent, m = hr_split_exponent_doubles(x, &exponent);
    return hr_join_log_doubles(exponent, (m - 1) / (m + 1));
}

HR_INLINE hr_doubles hr_asinh_doubles(hr_doubles x)
{
    hr_doubles size = hr_abs(x), root = hr_sqrt(hr_fma(x, x, hr_doubles_of(1)));
    hr_doubles exponent, m = hr_split_exponent_doubles(size + root, &exponent);
    hr_double_mask near_zero = exponent == 0; /* where m - 1 would cancel */
    hr_doubles s = hr_select(near_zero, size, m - 1) / (hr_select(near_zero, root, m) + 1);
    return hr_copysign_doubles(hr_join_log_doubles(exponent, s), x);
}

HR_INLINE hr_doubles hr_exp_doubles(hr_doubles x)
{
    const double terms[] = {0.50000000000000011,    0.16666666666666669,    0.04166666666662374,
                            0.008333333333330032,   0.0013888888917406447,  0.00019841269863201828,
                            2.4801520996825694e-05, 2.7557268229963223e-06, 2.7620230567507318e-07,
                            2.5100494788905363e-08};
    hr_double_mask is_positive = x >= -708;
    x = hr_min(hr_select(is_positive, x, hr_doubles_of(0)), hr_doubles_of(709));
    const hr_doubles biased_rounder = hr_doubles_of(HR_DOUBLE_ROUNDER + 1023);
    hr_doubles shifted = hr_fma(x, hr_doubles_of(1.4426950408889634), biased_rounder),
               minus_k = biased_rounder - shifted;
    hr_doubles r =
        hr_fma(minus_k, hr_doubles_of(HR_DOUBLE_LN2_LOW), hr_fma(minus_k, hr_doubles_of(HR_DOUBLE_LN2_HIGH), x));
    hr_double_mask power = ((hr_double_mask)shifted & 0x7ff) << (DBL_MANT_DIG - 1);
    return (hr_fma(r * r, hr_horner_doubles(r, terms, HR_COUNT(terms)), r) + 1) * (hr_doubles)(power & is_positive);
}

#endif
