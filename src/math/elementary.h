/* Elementary functions of hr_floats or hr_doubles, without branches, and with the same bits on every variant.
 * For a scalar, write hr_log(hr_floats_of(x))[0]. The bounds on the errors are those that the tests hold them to. */
#ifndef HR_ELEMENTARY_H
#define HR_ELEMENTARY_H

#include "math/scalar.h"
#include "offload/lanes.h"

#include <float.h>

/* The polynomials' coefficients, by rising power. */
#define HR_ATAN_FLOATS() {-0.333333318f, 0.199995402f, -0.142639464f, 0.107436316f, -0.0645159726f}
#define HR_ATAN_DOUBLES()                                                                                              \
    {-0.33333333333333331,  0.19999999999995513,  -0.1428571428466518,   0.11111111015146714,                          \
     -0.090909045736690605, 0.076921830873420249, -0.066645099898180293, 0.058581362519060251,                         \
     -0.050853834888422385, 0.039229744536595841, -0.019174543572001823}
#define HR_ATANH_FLOATS() {0.333333425f, 0.199943892f, 0.147900231f}
#define HR_ATANH_DOUBLES()                                                                                             \
    {0.33333333333333348,  0.19999999999949725,  0.14285714313000714, 0.11111105565280362,                             \
     0.090914447168788798, 0.076658556733321961, 0.07308288210877964}
#define HR_SIN_FLOATS() {-0.166666646f, 0.0083327423f, -0.000195866053f}
#define HR_SIN_DOUBLES()                                                                                               \
    {-0.16666666666666666,   0.0083333333333308873,   -0.0001984126983666588,                                          \
     2.7557316054593912e-06, -2.5051121875169601e-08, 1.5917412836707066e-10}
#define HR_COS_FLOATS() {0.0416666646f, -0.00138882971f, 2.45466538e-05f}
#define HR_COS_DOUBLES()                                                                                               \
    {0.041666666666666664,    -0.0013888888888887359, 2.4801587298707701e-05,                                          \
     -2.7557317241727759e-07, 2.0876140031390971e-09, -1.1382184214477329e-11}
#define HR_EXP_FLOATS() {0.5f, 0.166665766f, 0.0416665541f, 0.00836324667f, 0.00139262681f}
#define HR_EXP_DOUBLES()                                                                                               \
    {0.50000000000000011,    0.16666666666666669,    0.04166666666662374,    0.008333333333330032,                     \
     0.0013888888917406447,  0.00019841269863201828, 2.4801520996825694e-05, 2.7557268229963223e-06,                   \
     2.7620230567507318e-07, 2.5100494788905363e-08}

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

/* C has no overloading. So the bodies are read twice, as each of the two names, and then a call goes by its type. */
#define HR_BY_PRECISION(x, for_floats, for_doubles) for_floats
#include "math/elementary_template.h"
#undef HR_BY_PRECISION
#define HR_BY_PRECISION(x, for_floats, for_doubles) for_doubles
#include "math/elementary_template.h"
#undef HR_BY_PRECISION
#define HR_BY_PRECISION(x, for_floats, for_doubles) _Generic((x), hr_floats: (for_floats), hr_doubles: (for_doubles))

#endif
