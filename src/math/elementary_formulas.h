/* The formulas of elementary.h, which includes this once for each precision. HR_EITHER(a, b) is a in single precision,
 * and b in double. */

#define real HR_EITHER(float, double)
#define reals HR_EITHER(hr_floats, hr_doubles)
#define reals_of HR_EITHER(hr_floats_of, hr_doubles_of)
#define real_mask HR_EITHER(hr_mask, hr_double_mask)

#define HR_SIGN_BIT HR_EITHER(INT32_MIN, INT64_MIN)
#define HR_MANTISSA_BITS (HR_EITHER(FLT_MANT_DIG, DBL_MANT_DIG) - 1)
#define HR_EXPONENT_BIAS HR_EITHER(127, 1023)
#define HR_ROUNDER                                                                                                     \
    HR_EITHER(0x1.8p23F, 0x1.8p52) /* adding it leaves a whole number in the low bits of the mantissa                  \
                                    */
#define HR_LN2_HIGH HR_EITHER(0x1.62e43p-1F, 0x1.62e42fefa39efp-1)
#define HR_LN2_LOW HR_EITHER(-0x1.05c61p-29F, 0x1.abc9e3b39803fp-56)
#define HR_TERMS(...) {__VA_ARGS__}

#define HR_HORNER HR_EITHER(hr_horner_floats, hr_horner_doubles)
#define HR_COPYSIGN HR_EITHER(hr_copysign_floats, hr_copysign_doubles)
#define HR_SPLIT_EXPONENT HR_EITHER(hr_split_exponent_floats, hr_split_exponent_doubles)
#define HR_JOIN_LOG HR_EITHER(hr_join_log_floats, hr_join_log_doubles)

HR_INLINE reals HR_HORNER(reals x, const real *coefficients, int n)
{
    reals sum = reals_of(coefficients[n - 1]);
    HR_UNROLL
    for (int k = n - 2; k >= 0; k--)
        sum = hr_fma(sum, x, reals_of(coefficients[k]));
    return sum;
}

HR_INLINE reals HR_COPYSIGN(reals size, reals sign)
{
    return (reals)(((real_mask)size & ~HR_SIGN_BIT) | ((real_mask)sign & HR_SIGN_BIT));
}

HR_INLINE reals HR_EITHER(hr_atan2_floats, hr_atan2_doubles)(reals y, reals x)
{
    const real terms[] =
        HR_EITHER(HR_TERMS(-0.333333318f, 0.199995402f, -0.142639464f, 0.107436316f, -0.0645159726f),
                  HR_TERMS(-0.33333333333333331, 0.19999999999995513, -0.1428571428466518, 0.11111111015146714,
                           -0.090909045736690605, 0.076921830873420249, -0.066645099898180293, 0.058581362519060251,
                           -0.050853834888422385, 0.039229744536595841, -0.019174543572001823));
    const real tan_pi_8 = (real)0.41421356237309505;
    reals zero = reals_of(0), ax = hr_abs(x), ay = hr_abs(y), low = hr_min(ax, ay), high = hr_max(ay, ax);
    real_mask diagonal = low > tan_pi_8 * high, steep = ay > ax, backwards = (real_mask)x < 0;
    reals above = low - hr_select(diagonal, high, zero), below = high + hr_select(diagonal, low, zero);
    reals t = above / hr_select(high > 0, below, reals_of(1)), t2 = t * t;
    reals rest = hr_fma(t * t2, HR_HORNER(t2, terms, HR_COUNT(terms)), t);
    reals eighths = hr_select(diagonal, reals_of(1), zero); /* of a turn */
    eighths = hr_select(steep, 2 - eighths, eighths);
    eighths = hr_select(backwards, 4 - eighths, eighths);
    rest = (reals)((real_mask)rest ^ ((steep ^ backwards) & HR_SIGN_BIT));
    return HR_COPYSIGN(hr_fma(eighths, reals_of((real)(HR_PI / 4)), rest), y);
}

HR_INLINE reals HR_EITHER(hr_asin_floats, hr_asin_doubles)(reals x)
{
    reals cosine2 = hr_max(hr_fma(-x, x, reals_of(1)), reals_of(0));
    return HR_EITHER(hr_atan2_floats, hr_atan2_doubles)(x, hr_sqrt(cosine2));
}

HR_INLINE void HR_EITHER(hr_sincos_floats, hr_sincos_doubles)(reals x, reals *sine, reals *cosine)
{
    const real sine_terms[] =
        HR_EITHER(HR_TERMS(-0.166666646f, 0.0083327423f, -0.000195866053f),
                  HR_TERMS(-0.16666666666666666, 0.0083333333333308873, -0.0001984126983666588, 2.7557316054593912e-06,
                           -2.5051121875169601e-08, 1.5917412836707066e-10));
    const real cosine_terms[] =
        HR_EITHER(HR_TERMS(0.0416666646f, -0.00138882971f, 2.45466538e-05f),
                  HR_TERMS(0.041666666666666664, -0.0013888888888887359, 2.4801587298707701e-05,
                           -2.7557317241727759e-07, 2.0876140031390971e-09, -1.1382184214477329e-11));
    reals shifted = hr_fma(x, reals_of((real)(2 / HR_PI)), reals_of(HR_ROUNDER)), minus_quarters = HR_ROUNDER - shifted;
    /* pi / 2 in three parts */
    reals r = hr_fma(minus_quarters, reals_of((real)(HR_PI / 2)), x);
    r = hr_fma(minus_quarters, reals_of(HR_EITHER(-0x1.777a5cp-25F, 0x1.1a62633145c07p-54)), r);
    r = hr_fma(minus_quarters, reals_of(HR_EITHER(-0x1.ee59dap-50F, -0x1.f1976b7ed8fbcp-110)), r);
    reals r2 = r * r, s = hr_fma(r * r2, HR_HORNER(r2, sine_terms, HR_COUNT(sine_terms)), r);
    reals c = hr_fma(r2, hr_fma(r2, HR_HORNER(r2, cosine_terms, HR_COUNT(cosine_terms)), reals_of(-0.5F)), reals_of(1));
    real_mask odd = ((real_mask)shifted & 1) == 1, opposite = ((real_mask)shifted & 2) == 2;
    *sine = (reals)((real_mask)hr_select(odd, c, s) ^ (opposite & HR_SIGN_BIT));
    *cosine = (reals)((real_mask)hr_select(odd, s, c) ^ ((opposite ^ odd) & HR_SIGN_BIT));
}

/* Returns m between sqrt(1/2) and sqrt(2), where x = m * 2^exponent. */
HR_INLINE reals HR_SPLIT_EXPONENT(reals x, reals *exponent)
{
    real_mask one = (real_mask)reals_of(1), least = (real_mask)reals_of((real)0.70710678118654752);
    real_mask biased = ((real_mask)x + (one - least)) >> HR_MANTISSA_BITS & (2 * HR_EXPONENT_BIAS + 1);
    *exponent = (reals)(biased | (real_mask)reals_of(HR_ROUNDER)) - (HR_ROUNDER + HR_EXPONENT_BIAS);
    return (reals)((real_mask)x - (biased << HR_MANTISSA_BITS) + one);
}

/* exponent * log(2) + 2 atanh(s), for |s| up to 0.172. */
HR_INLINE reals HR_JOIN_LOG(reals exponent, reals s)
{
    const real terms[] =
        HR_EITHER(HR_TERMS(0.333333425f, 0.199943892f, 0.147900231f),
                  HR_TERMS(0.33333333333333348, 0.19999999999949725, 0.14285714313000714, 0.11111105565280362,
                           0.090914447168788798, 0.076658556733321961, 0.07308288210877964));
    reals s2 = s * s, twice = s + s;
    reals small = hr_fma(twice * s2, HR_HORNER(s2, terms, HR_COUNT(terms)), exponent * HR_LN2_LOW);
    return hr_fma(exponent, reals_of(HR_LN2_HIGH), twice + small);
}

HR_INLINE reals HR_EITHER(hr_log_floats, hr_log_doubles)(reals x)
{
    x = hr_max(x, reals_of(HR_EITHER(FLT_MIN, DBL_MIN)));
    x = hr_min(x, reals_of(HR_EITHER(FLT_MAX, DBL_MAX)));
    reals exponent, m = HR_SPLIT_EXPONENT(x, &exponent);
    return HR_JOIN_LOG(exponent, (m - 1) / (m + 1));
}

HR_INLINE reals HR_EITHER(hr_asinh_floats, hr_asinh_doubles)(reals x)
{
    reals size = hr_abs(x), root = hr_sqrt(hr_fma(x, x, reals_of(1)));
    reals exponent, m = HR_SPLIT_EXPONENT(size + root, &exponent);
    real_mask near_zero = exponent == 0; /* where m - 1 would cancel */
    reals s = hr_select(near_zero, size, m - 1) / (hr_select(near_zero, root, m) + 1);
    return HR_COPYSIGN(HR_JOIN_LOG(exponent, s), x);
}

HR_INLINE reals HR_EITHER(hr_exp_floats, hr_exp_doubles)(reals x)
{
    const real terms[] =
        HR_EITHER(HR_TERMS(0.5f, 0.166665766f, 0.0416665541f, 0.00836324667f, 0.00139262681f),
                  HR_TERMS(0.50000000000000011, 0.16666666666666669, 0.04166666666662374, 0.008333333333330032,
                           0.0013888888917406447, 0.00019841269863201828, 2.4801520996825694e-05,
                           2.7557268229963223e-06, 2.7620230567507318e-07, 2.5100494788905363e-08));
    real_mask is_positive = x >= HR_EITHER(-87, -708);
    x = hr_min(hr_select(is_positive, x, reals_of(0)), reals_of(HR_EITHER(88, 709)));
    const reals biased_rounder = reals_of(HR_ROUNDER + HR_EXPONENT_BIAS);
    reals shifted = hr_fma(x, reals_of((real)1.4426950408889634), biased_rounder), minus_k = biased_rounder - shifted;
    reals r = hr_fma(minus_k, reals_of(HR_LN2_LOW), hr_fma(minus_k, reals_of(HR_LN2_HIGH), x));
    real_mask power = ((real_mask)shifted & (2 * HR_EXPONENT_BIAS + 1)) << HR_MANTISSA_BITS;
    return (hr_fma(r * r, HR_HORNER(r, terms, HR_COUNT(terms)), r) + 1) * (reals)(power & is_positive);
}

#undef real
#undef reals
#undef reals_of
#undef real_mask
