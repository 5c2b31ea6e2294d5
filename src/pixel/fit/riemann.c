/* The Riemann fit of all tuples. */
#define HR_ORDER_VARIES
#include "pixel/fit/riemann.h"
#define HR_FIT_METHOD hr_fit_riemann
#include "pixel/fit/tuples.h"

HR_INLINE void fit_riemann_tuples(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    hr_open_fits(team, &args->config.settings, hr_event(args, e));
    for (int n = 3; n <= hr_min(args->config.settings.max_fit_hits, HR_FIT_ROOM); n++)
        hr_fit_group(team, args, e, n);
}

HR_PIXEL_STEP(hr_fit_riemann_tuples, HR_RUN_TEAMS, fit_riemann_tuples, 256)
