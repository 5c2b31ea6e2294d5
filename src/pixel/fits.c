/* Fits: a helix through the hits of each tuple that is no duplicate. fit/tuples.h has the loop over the tuples and the
 * test of a good fit; fit/broken_line.h and fit/riemann.h have the two methods. Most tuples have 3 or 4 hits, so their
 * Broken Line fit is unrolled here, in a launch of its own. */
#include "pixel/fit/broken_line.h"
#define HR_FIT_METHOD hr_fit_broken_line
#include "pixel/fit/tuples.h"

HR_INLINE void fit_short_tuples(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    hr_open_fits(team, &args->config.settings, hr_event(args, e));
    hr_fit_group(team, args, e, 3);
    hr_fit_group(team, args, e, HR_SHORT_FIT_HITS);
}

void HR_NAME(hr_fit_tuples)(hr_stream *stream, const hr_pixel_args *args, int32_t n_events)
{
    const hr_pixel_settings *settings = &args->config.settings;
    if (settings->fit == HR_RIEMANN) {
        HR_NAME(hr_fit_riemann_tuples)(stream, args, n_events);
        return;
    }
    HR_RUN_WIDE_TEAMS(stream, fit_short_tuples, args, n_events, 512);
    if (!settings->fit_as_4 && settings->max_fit_hits > HR_SHORT_FIT_HITS)
        HR_NAME(hr_fit_long_tuples)(stream, args, n_events);
}
