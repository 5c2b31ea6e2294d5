/* The Broken Line fit of the tuples that fits.c leaves. */
#define HR_ORDER_VARIES
#include "pixel/fit/broken_line.h"
#define HR_FIT_METHOD hr_fit_broken_line
#include "pixel/fit/tuples.h"

HR_INLINE void fit_long_tuples(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    for (int n = HR_SHORT_FIT_HITS + 1; n <= args->config.settings.max_fit_hits; n++)
        hr_fit_group(team, args, e, n);
}

HR_PIXEL_STEP(hr_fit_long_tuples, HR_RUN_WIDE_TEAMS, fit_long_tuples, 256)
