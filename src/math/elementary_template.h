/* The bodies of elementary.h, which reads this file once for each precision. Each polynomial interpolates what the
 * first terms of the function's series leave over, at the Chebyshev nodes of the reduced range. */

#define HR_EITHER(for_floats, for_doubles) HR_BY_PRECISION(, for_floats, for_doubles)
#define HR_REAL HR_EITHER(hr_floats, hr_doubles)
#define HR_SCALAR HR_EITHER(float, double)
#define HR_MASK HR_EITHER(hr_mask, hr_double_mask)
#define HR_REAL_OF(value) HR_EITHER(hr_floats_of, hr_doubles_of)((HR_SCALAR)(value))
#define hr_horner HR_EITHER(hr_horner_floats, hr_horner_doubles)
#define hr_split_exponent HR_EITHER(hr_split_exponent_floats, hr_split_exponent_doubles)
#define hr_join_log HR_EITHER(hr_join_log_floats, hr_join_log_doubles)
#define HR_MANTISSA_BITS HR_EITHER(23, 52)
/* Adding it leaves a whole number in the low bits of the mantissa. */
#define HR_ROUNDER HR_EITHER(0x1.8p23f, 0x1.8p52)
#define HR_LN2_HIGH HR_EITHER(0x1.62e43p-1f, 0x1.62e42fefa39efp-1)
#define HR_LN2_LOW HR_EITHER(-0x1.05c61p-29f, 0x1.abc9e3b39803fp-56)
#define HR_SIGN_BIT HR_EITHER(INT32_MIN, INT64_MIN)
#define HR_HORNER(x, terms) hr_horner(x, terms, (int)(sizeof(terms) / sizeof *(terms)))

HR_INLINE HR_REAL hr_horner(HR_REAL x, const HR_SCALAR *coefficients, int n)
{
    HR_REAL sum = HR_REAL_OF(coefficients[n - 1]);
    HR_UNROLL
    for (int k = n - 2; k >= 0; k--)
        sum = hr_fma(sum, x, HR_REAL_OF(coefficients[k]));
    return sum;
}

HR_INLINE HR_REAL hr_copysign(HR_REAL size, HR_REAL sign)
{
    return (HR_REAL)(((HR_MASK)size & ~HR_SIGN_BIT) | ((HR_MASK)sign & HR_SIGN_BIT));
}

HR_INLINE HR_REAL hr_atan2(HR_REAL y, HR_REAL x)
{
    const HR_SCALAR terms[] = HR_EITHER(HR_ATAN_FLOATS, HR_ATAN_DOUBLES)();
    const HR_SCALAR tan_pi_8 = (HR_SCALAR)0.41421356237309505;
    HR_REAL zero = HR_REAL_OF(0), ax = hr_abs(x), ay = hr_abs(y), low = hr_min(ax, ay), high = hr_max(ay, ax);
    HR_MASK diagonal = low > tan_pi_8 * high, steep = ay > ax, backwards = (HR_MASK)x < 0;
    HR_REAL above = low - hr_select(diagonal, high, zero), below = high + hr_select(diagonal, low, zero);
    HR_REAL t = above / hr_select(high > 0, below, HR_REAL_OF(1)), t2 = t * t;
    HR_REAL rest = hr_fma(t * t2, HR_HORNER(t2, terms), t);
    HR_REAL eighths = hr_select(diagonal, HR_REAL_OF(1), zero); /* of a turn */
    eighths = hr_select(steep, 2 - eighths, eighths);
    eighths = hr_select(backwards, 4 - eighths, eighths);
    rest = (HR_REAL)((HR_MASK)rest ^ ((steep ^ backwards) & HR_SIGN_BIT));
    return hr_copysign(hr_fma(eighths, HR_REAL_OF(HR_PI / 4), rest), y);
}

HR_INLINE HR_REAL hr_asin(HR_REAL x)
{
    HR_REAL cosine2 = hr_max(hr_fma(-x, x, HR_REAL_OF(1)), HR_REAL_OF(0));
    return hr_atan2(x, hr_sqrt(cosine2));
}

HR_INLINE void hr_sincos(HR_REAL x, HR_REAL *sine, HR_REAL *cosine)
{
    const HR_SCALAR sine_terms[] = HR_EITHER(HR_SIN_FLOATS, HR_SIN_DOUBLES)();
    const HR_SCALAR cosine_terms[] = HR_EITHER(HR_COS_FLOATS, HR_COS_DOUBLES)();
    HR_REAL shifted = hr_fma(x, HR_REAL_OF(2 / HR_PI), HR_REAL_OF(HR_ROUNDER)), minus_quarters = HR_ROUNDER - shifted;
    /* pi / 2 in three parts */
    HR_REAL r = hr_fma(minus_quarters, HR_REAL_OF(HR_PI / 2), x);
    r = hr_fma(minus_quarters, HR_REAL_OF(HR_EITHER(-0x1.777a5cp-25, 0x1.1a62633145c07p-54)), r);
    r = hr_fma(minus_quarters, HR_REAL_OF(HR_EITHER(-0x1.ee59dap-50, -0x1.f1976b7ed8fbcp-110)), r);
    HR_REAL r2 = r * r, s = hr_fma(r * r2, HR_HORNER(r2, sine_terms), r);
    HR_REAL c = hr_fma(r2, hr_fma(r2, HR_HORNER(r2, cosine_terms), HR_REAL_OF(-0.5)), HR_REAL_OF(1));
    HR_MASK odd = ((HR_MASK)shifted & 1) == 1, opposite = ((HR_MASK)shifted & 2) == 2;
    *sine = (HR_REAL)((HR_MASK)hr_select(odd, c, s) ^ (opposite & HR_SIGN_BIT));
    *cosine = (HR_REAL)((HR_MASK)hr_select(odd, s, c) ^ ((opposite ^ odd) & HR_SIGN_BIT));
}

/* Returns m between sqrt(1/2) and sqrt(2), where x = m * 2^exponent. */
HR_INLINE HR_REAL hr_split_exponent(HR_REAL x, HR_REAL *exponent)
{
    HR_MASK one = (HR_MASK)HR_REAL_OF(1), least = (HR_MASK)HR_REAL_OF(0.70710678118654752);
    HR_MASK biased = ((HR_MASK)x + (one - least)) >> HR_MANTISSA_BITS & HR_EITHER(0xff, 0x7ff);
    *exponent = (HR_REAL)(biased | (HR_MASK)HR_REAL_OF(HR_ROUNDER)) - (HR_ROUNDER + HR_EITHER(127, 1023));
    return (HR_REAL)((HR_MASK)x - (biased << HR_MANTISSA_BITS) + one);
}

/* exponent * log(2) + 2 atanh(s), for |s| up to 0.172. */
HR_INLINE HR_REAL hr_join_log(HR_REAL exponent, HR_REAL s)
{
    const HR_SCALAR terms[] = HR_EITHER(HR_ATANH_FLOATS, HR_ATANH_DOUBLES)();
    HR_REAL s2 = s * s, twice = s + s;
    HR_REAL small = hr_fma(twice * s2, HR_HORNER(s2, terms), exponent * HR_LN2_LOW);
    return hr_fma(exponent, HR_REAL_OF(HR_LN2_HIGH), twice + small);
}

HR_INLINE HR_REAL hr_log(HR_REAL x)
{
    x = hr_max(x, HR_REAL_OF(HR_EITHER(FLT_MIN, DBL_MIN)));
    x = hr_min(x, HR_REAL_OF(HR_EITHER(FLT_MAX, DBL_MAX)));
    HR_REAL exponent, m = hr_split_exponent(x, &exponent);
    return hr_join_log(exponent, (m - 1) / (m + 1));
}

HR_INLINE HR_REAL hr_asinh(HR_REAL x)
{
    HR_REAL size = hr_abs(x), root = hr_sqrt(hr_fma(x, x, HR_REAL_OF(1)));
    HR_REAL exponent, m = hr_split_exponent(size + root, &exponent);
    HR_MASK near_zero = exponent == 0; /* where m - 1 would cancel */
    HR_REAL s = hr_select(near_zero, size, m - 1) / (hr_select(near_zero, root, m) + 1);
    return hr_copysign(hr_join_log(exponent, s), x);
}

HR_INLINE HR_REAL hr_exp(HR_REAL x)
{
    const HR_SCALAR terms[] = HR_EITHER(HR_EXP_FLOATS, HR_EXP_DOUBLES)();
    HR_MASK is_positive = x >= HR_EITHER(-87, -708);
    x = hr_min(hr_select(is_positive, x, HR_REAL_OF(0)), HR_REAL_OF(HR_EITHER(88, 709)));
    const HR_REAL biased_rounder = HR_REAL_OF(HR_ROUNDER + HR_EITHER(127, 1023));
    HR_REAL shifted = hr_fma(x, HR_REAL_OF(1.4426950408889634), biased_rounder), minus_k = biased_rounder - shifted;
    HR_REAL r = hr_fma(minus_k, HR_REAL_OF(HR_LN2_LOW), hr_fma(minus_k, HR_REAL_OF(HR_LN2_HIGH), x));
    HR_MASK power = ((HR_MASK)shifted & HR_EITHER(0xff, 0x7ff)) << HR_MANTISSA_BITS;
    return (hr_fma(r * r, HR_HORNER(r, terms), r) + 1) * (HR_REAL)(power & is_positive);
}

#undef HR_EITHER
#undef HR_REAL
#undef HR_SCALAR
#undef HR_MASK
#undef HR_REAL_OF
#undef HR_MANTISSA_BITS
#undef HR_ROUNDER
#undef HR_LN2_HIGH
#undef HR_LN2_LOW
#undef HR_SIGN_BIT
#undef HR_HORNER
