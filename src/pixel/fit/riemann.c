/* The Riemann fit of all tuples. */
#if !HR_DEVICE /* a GPU's compiler unrolls what it can */
#define HR_ORDER_VARIES
#endif
#include "pixel/fit/riemann.h"
#define HR_FIT_METHOD hr_fit_riemann
#include "pixel/fit/tuples.h"

HR_INLINE void fit_riemann_tuples(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    hr_open_fits(team, &args->config.settings, &args->events[e]);
    for (int n = 3; n <= hr_min(args->config.settings.max_fit_hits, HR_FIT_ROOM); n++)
        hr_fit_group(team, args, e, n);
}

HR_SMALL_PIXEL_STEP(hr_fit_riemann_tuples, fit_riemann_tuples, 256, 1)
