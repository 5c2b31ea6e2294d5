/* The Broken Line fit of 3 and 4 hits, which most tuples have: unrolled, in a launch of its own. */
#define HR_FIT_UNROLLED
#include "pixel/fit/broken_line.h"
#include "pixel/fit/tuples.h"

HR_DEFINE_GROUP_FIT(fit_group, hr_fit_broken_line)

HR_INLINE void fit_short_tuples(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    if (hr_is_stopped(team, args, e))
        return;
    hr_pixel_event *event = &args->events[e];
    hr_open_fits(team, event);
    hr_lists groups = hr_group_tuples(team, &args->config.settings, &event->tuples);
    if (!hr_is_running(team))
        return;
    hr_count_fits(args, e, fit_group(team, &args->config, event, groups, 3));
    hr_count_fits(args, e, fit_group(team, &args->config, event, groups, HR_SHORT_FIT_HITS));
}

HR_PIXEL_STEP(hr_fit_short_tuples, fit_short_tuples, 256)
