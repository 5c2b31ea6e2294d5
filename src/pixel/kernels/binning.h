/* What the search for doublets knows of a hit. */
#ifndef HR_PIXEL_BINNING_H
#define HR_PIXEL_BINNING_H

#include "pixel/event.h"

/* Patatrack's integer azimuth, from 0 to HR_TURN - 1. Its polynomial is good to about 2 units. */
HR_INLINE int32_t hr_integer_azimuth(float x, float y)
{
    float sum = hr_abs(x) + hr_abs(y), t = (hr_abs(x) - hr_abs(y)) / (sum > 0 ? sum : 1);
    t = x < 0 ? -t : t;
    float t2 = t * t;
    float curve = -10422.177734375F + t2 * (3349.97412109375F + t2 * (-1525.589599609375F + t2 * 406.64190673828125F));
    int32_t angle = (x < 0 ? 3 * HR_TURN / 8 : HR_TURN / 8) + (int32_t)(t * curve);
    return (y < 0 ? -angle : angle) & (HR_TURN - 1);
}

/* Not above 0 if it says nothing. Radiation breaks up the clusters of the innermost ladders: the odd ones of 8 modules.
 */
HR_INLINE float hr_reported_size(const hr_hits *hits, int32_t hit, bool is_irradiated)
{
    bool is_broken = is_irradiated && hits->layer[hit] == 0 && hits->module[hit] / 8 % 2;
    return hits->size_y && !is_broken ? (float)hits->size_y[hit] : 0;
}

#endif
