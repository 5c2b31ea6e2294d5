/* The lanes that fits compute in: single precision, or double in the lapack variant and in a file that defines
 * HR_DOUBLE_PRECISION before its includes. */
#ifndef HR_REALS_H
#define HR_REALS_H

#include "offload/lanes.h"

#if HR_LAPACK || defined HR_DOUBLE_PRECISION
typedef hr_doubles hr_reals;
typedef hr_double_mask hr_real_mask;
HR_INLINE hr_reals hr_reals_of(double value) { return hr_doubles_of(value); }
#else
typedef hr_floats hr_reals;
typedef hr_mask hr_real_mask;
HR_INLINE hr_reals hr_reals_of(float value) { return hr_floats_of(value); }
#endif

/* To and from the floats of tables, where both have the same number of lanes. */
#define hr_widen(floats) __builtin_convertvector(floats, hr_reals)
#define hr_narrow(reals) __builtin_convertvector(reals, hr_floats)
#define hr_widen_mask(mask) __builtin_convertvector(mask, hr_real_mask)
#define hr_narrow_mask(mask) __builtin_convertvector(mask, hr_mask)

#endif
