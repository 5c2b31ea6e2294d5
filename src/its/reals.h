/* The track model's numbers: single precision, or double in the lapack variant. Tables hold floats in both. */
#ifndef HR_ITS_REALS_H
#define HR_ITS_REALS_H

#include "its/kernels/lanes.h"

#if HR_LAPACK
typedef hr_doubles hr_its_reals;
typedef hr_double_mask hr_its_mask;
HR_INLINE hr_its_reals hr_its_reals_of(double value) { return hr_doubles_of(value); }
#else
typedef hr_floats hr_its_reals;
typedef hr_mask hr_its_mask;
HR_INLINE hr_its_reals hr_its_reals_of(float value) { return hr_floats_of(value); }
#endif

HR_INLINE hr_its_reals hr_its_widen(hr_floats x) { return __builtin_convertvector(x, hr_its_reals); }
HR_INLINE hr_floats hr_its_narrow(hr_its_reals x) { return __builtin_convertvector(x, hr_floats); }
HR_INLINE hr_its_mask hr_its_widen_mask(hr_mask mask) { return __builtin_convertvector(mask, hr_its_mask); }
HR_INLINE hr_mask hr_its_narrow_mask(hr_its_mask mask) { return __builtin_convertvector(mask, hr_mask); }

HR_INLINE bool hr_its_any(hr_its_mask mask) { return hr_any(hr_its_narrow_mask(mask)); }
HR_INLINE hr_its_reals hr_its_trunc(hr_its_reals x) { return hr_its_widen(hr_trunc(hr_its_narrow(x))); }
HR_INLINE hr_its_reals hr_its_by_layer(const float *from, hr_ints layer)
{
    return hr_its_widen(hr_its_look_up(from, layer));
}

#endif
