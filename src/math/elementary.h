/* Elementary functions of hr_floats or hr_doubles, without branches, and with the same bits on every variant.
 * For a scalar, write hr_log(hr_floats_of(x))[0]. The bounds on the errors are those that the tests hold them to.
 * Each polynomial's terms are by rising power. It interpolates what the first terms of the function's series leave
 * over, at the Chebyshev nodes of the reduced range. */
#ifndef HR_ELEMENTARY_H
#define HR_ELEMENTARY_H

#include "core/error.h"
#include "math/scalar.h"
#include "offload/lanes.h"

#include <float.h>

#define HR_EITHER(for_floats, for_doubles) for_floats
#include "math/elementary_formulas.h"
#undef HR_EITHER
#define HR_EITHER(for_floats, for_doubles) for_doubles
#include "math/elementary_formulas.h"
#undef HR_EITHER

#define HR_BY_PRECISION(x, for_floats, for_doubles) _Generic((x), hr_floats: (for_floats), hr_doubles: (for_doubles))

/* The size of the first with the sign of the second. */
#define hr_copysign(size, sign) HR_BY_PRECISION(size, hr_copysign_floats, hr_copysign_doubles)(size, sign)
/* For finite arguments; zeros are treated as by libm. 3 ulp, one division. */
#define hr_atan2(y, x) HR_BY_PRECISION(y, hr_atan2_floats, hr_atan2_doubles)(y, x)
/* Arguments beyond 1 in size count as 1. 4 ulp. */
#define hr_asin(x) HR_BY_PRECISION(x, hr_asin_floats, hr_asin_doubles)(x)
/* Stores both through pointers. For |x| below 1e4. 2 ulp, no division. */
#define hr_sincos(x, sine, cosine) HR_BY_PRECISION(x, hr_sincos_floats, hr_sincos_doubles)(x, sine, cosine)
/* The argument is first brought into the range of positive normal numbers, so the result is finite. 3 ulp. */
#define hr_log(x) HR_BY_PRECISION(x, hr_log_floats, hr_log_doubles)(x)
/* 0 below -87, and constant above 88 (-708 and 709 in double precision). 2 ulp, no division. */
#define hr_exp(x) HR_BY_PRECISION(x, hr_exp_floats, hr_exp_doubles)(x)
/* For arguments whose square is finite. 5 ulp. */
#define hr_asinh(x) HR_BY_PRECISION(x, hr_asinh_floats, hr_asinh_doubles)(x)

#endif
