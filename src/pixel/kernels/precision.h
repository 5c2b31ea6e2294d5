/* Between the two lane types: an hr_floats has the lanes of HR_DOUBLES_IN_FLOATS hr_doubles, which is one if there is
 * one lane. */
#ifndef HR_PIXEL_PRECISION_H
#define HR_PIXEL_PRECISION_H

#include "offload/lanes.h"

#define HR_DOUBLES_IN_FLOATS (HR_LANES / HR_DOUBLE_LANES)

typedef float hr_half_floats __attribute__((vector_size(4 * HR_DOUBLE_LANES), may_alias));

HR_INLINE hr_doubles hr_to_doubles(const hr_floats *from, int half)
{
    return __builtin_convertvector(((const hr_half_floats *)from)[HR_DOUBLES_IN_FLOATS > 1 ? half : 0], hr_doubles);
}

HR_INLINE void hr_from_doubles(hr_floats *to, int half, hr_doubles values)
{
    ((hr_half_floats *)to)[HR_DOUBLES_IN_FLOATS > 1 ? half : 0] = __builtin_convertvector(values, hr_half_floats);
}

HR_INLINE bool hr_any_doubles(hr_double_mask mask)
{
    bool any = false;
    for (int lane = 0; lane < HR_DOUBLE_LANES; lane++)
        any |= mask[lane] != 0;
    return any;
}

#endif
