/* What the track model needs of its numbers, beside math/reals.h. */
#ifndef HR_ITS_REALS_H
#define HR_ITS_REALS_H

#include "its/kernels/lanes.h"
#include "math/reals.h"

HR_INLINE bool hr_its_any(hr_real_mask mask) { return hr_any(hr_narrow_mask(mask)); }
HR_INLINE hr_reals hr_its_trunc(hr_reals x) { return hr_widen(hr_trunc(hr_narrow(x))); }
HR_INLINE hr_reals hr_its_by_layer(const float *from, hr_ints layer) { return hr_widen(hr_its_look_up(from, layer)); }

#endif
