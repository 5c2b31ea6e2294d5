/* The windows of azimuth in which doublets are looked for. */
#ifndef HR_PIXEL_WINDOWS_H
#define HR_PIXEL_WINDOWS_H

#include "pixel/stage.h"

/* The bins that a window touches. They may go past a full turn, as may the window's middle, `phi`. */
typedef struct {
    int32_t low, high;
    float phi;
    const int32_t *first_in_bin; /* of the layer */
} hr_phi_window;

HR_INLINE hr_phi_window hr_window_around(const hr_binned_hits *hits, const hr_layer_pair *cuts, int32_t inner)
{
    int32_t phi = (int32_t)hits->phi[inner], middle = phi + (phi < cuts->max_dphi ? HR_TURN : 0);
    return (hr_phi_window){(middle - cuts->max_dphi) >> HR_PHI_SHIFT, ((middle + cuts->max_dphi) >> HR_PHI_SHIFT) + 1,
                           (float)middle, hits->first_in_bin + (ptrdiff_t)cuts->outer * HR_PHI_BINS};
}

/* A window is one range of slots, or two if it goes past the full turn. */
#define HR_FOR_WINDOW(window, hits, cuts, inner)                                                                       \
    for (hr_phi_window window = hr_window_around(hits, cuts, inner); (window).high > 0;                                \
         (window).low = 0, (window).high -= HR_PHI_BINS, (window).phi -= HR_TURN)

HR_INLINE int32_t hr_window_begin(hr_phi_window window) { return window.first_in_bin[window.low]; }
HR_INLINE int32_t hr_window_end(hr_phi_window window) { return window.first_in_bin[hr_min(window.high, HR_PHI_BINS)]; }

/* Copies a pair for the statement that follows, which is compiled once for each kind of pair, with only its cuts. */
#define HR_SPECIALISED(pair, given)                                                                                    \
    HR_EACH (kind_, 6)                                                                                                 \
        if ((int)(given).cuts.size_cut * 2 + (given).has_outer_windows == kind_)                                       \
            for (hr_active_pair pair = hr_of_kind(given, kind_), *once_ = &(pair); once_; once_ = NULL)

HR_INLINE hr_active_pair hr_of_kind(hr_active_pair pair, int kind)
{
    pair.cuts.size_cut = (hr_size_cut)(kind / 2);
    pair.has_outer_windows = kind % 2;
    return pair;
}

/* The hits in all windows; or 0 where they cannot be too many. */
HR_INLINE int64_t hr_count_in_windows(const hr_team *team, const hr_pixel_config *config, const hr_pixel_event *event,
                                      hr_pairs searches)
{
    int64_t count = 0;
    int32_t most = 0; /* hits on a layer */
    for (int32_t l = 0; hr_is_running(team) && l < config->geometry.n_layers; l++)
        most = hr_max(most, hr_first_slot(&event->binned, l + 1) - hr_first_slot(&event->binned, l));
    if ((double)searches.n * most <= config->settings.max_work)
        return 0;
    HR_FOR (team, i, searches.n)
        HR_FOR_WINDOW (window, &event->binned, &config->pairs[searches.at[i].owner].cuts, searches.at[i].item)
            count += hr_window_end(window) - hr_window_begin(window);
    return hr_team_sum(team, count);
}

#endif
