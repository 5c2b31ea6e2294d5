/* Doublets: pairs of hits on a pair of layers that a track from the luminous region could join. */
#include "pixel/cuts.h"
#include "pixel/stage.h"

HR_INLINE int32_t layer_start(const hr_binned_hits *hits, int32_t layer)
{
    return hits->first_in_bin[layer * HR_PHI_BINS];
}

/* The bins that a window of azimuth touches. They may go past a full turn, as may the window's middle. */
typedef struct {
    int32_t low, high;
    float phi;
} window;

HR_INLINE window window_around(float phi, int32_t max_dphi)
{
    int32_t middle = (int32_t)phi + ((int32_t)phi < max_dphi ? HR_TURN : 0);
    return (window){(middle - max_dphi) >> HR_PHI_SHIFT, ((middle + max_dphi) >> HR_PHI_SHIFT) + 1, (float)middle};
}

/* The layer pairs with each hit that may start a doublet on them. */
HR_INLINE hr_pairs list_searches(hr_team *team, const hr_pixel_config *config, const hr_binned_hits *hits)
{
    hr_filter filter;
    hr_open_filter(team, &filter);
    for (int32_t p = 0; p < config->n_pairs; p++) {
        const hr_layer_pair *cuts = &config->pairs[p].cuts;
        int32_t begin = layer_start(hits, cuts->inner), n = layer_start(hits, cuts->inner + 1) - begin;
        HR_FOR_LANES (team, first, n, HR_FILTER_STEP)
            HR_FILTER(&filter, p, slot, begin + first, begin + hr_min(first + HR_FILTER_STEP, n),
                      hr_is_in_inner_window(cuts, hits, slot))
    }
    return hr_close_filter(team, &filter);
}

/* This thread's share of the hits in all windows; or 0 where they cannot be too many. */
HR_INLINE int64_t count_candidates(const hr_team *team, const hr_pixel_config *config, const hr_binned_hits *hits,
                                   hr_pairs searches)
{
    int64_t count = 0;
    if ((double)searches.n * layer_start(hits, config->geometry.n_layers) <= config->settings.max_work)
        return 0;
    HR_FOR (team, i, searches.n) {
        const hr_layer_pair *cuts = &config->pairs[searches.at[i].owner].cuts;
        const int32_t *first = hits->first_in_bin + (ptrdiff_t)cuts->outer * HR_PHI_BINS;
        window bins = window_around(hits->phi[searches.at[i].item], cuts->max_dphi);
        count += first[hr_min(bins.high, HR_PHI_BINS)] - first[bins.low];
        count += first[hr_max(bins.high - HR_PHI_BINS, 0)] - first[0];
    }
    return count;
}

HR_INLINE void search(hr_filter *filter, const hr_binned_hits *hits, const hr_active_pair *shared_pair, int32_t slot,
                      hr_size_cut size_cut, bool is_plain)
{
    const hr_active_pair pair = *shared_pair; /* a copy stays in registers */
    const int32_t *first_in_bin = hits->first_in_bin + (ptrdiff_t)pair.cuts.outer * HR_PHI_BINS;
    for (window bins = window_around(hits->phi[slot], pair.cuts.max_dphi); bins.high > 0;
         bins = (window){0, bins.high - HR_PHI_BINS, bins.phi - HR_TURN}) {
        hr_inner_hit inner = {hits->r[slot], hits->z[slot], bins.phi, hits->size[slot]};
        HR_FILTER(filter, slot, outer, first_in_bin[bins.low], first_in_bin[hr_min(bins.high, HR_PHI_BINS)],
                  hr_passes_cuts(&pair, inner, hits, outer, size_cut, is_plain))
    }
}

HR_INLINE void find_doublets(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    if (hr_is_stopped(team, args, e))
        return;
    const hr_binned_hits hits = args->events[e].binned;
    const hr_active_pair *pairs = args->config.pairs;
    hr_pairs searches = list_searches(team, &args->config, &hits);
    if (!hr_is_running(team) || hr_is_too_much(team, args, count_candidates(team, &args->config, &hits, searches)))
        return;

    hr_filter filter;
    hr_open_filter(team, &filter);
    HR_FOR (team, i, searches.n) {
        const hr_active_pair *pair = &pairs[searches.at[i].owner];
        int32_t slot = searches.at[i].item;
        if (pair->has_outer_windows || !pair->has_z0_cut)
            search(&filter, &hits, pair, slot, pair->cuts.size_cut, false);
        else if (pair->cuts.size_cut == HR_SIZE_ALIKE)
            search(&filter, &hits, pair, slot, HR_SIZE_ALIKE, true);
        else if (pair->cuts.size_cut == HR_SIZE_FROM_SLOPE)
            search(&filter, &hits, pair, slot, HR_SIZE_FROM_SLOPE, true);
        else
            search(&filter, &hits, pair, slot, HR_SIZE_ANY, true);
    }
    hr_pairs doublets = hr_close_filter(team, &filter);
    if (team->rank == 0) {
        args->events[e].doublets = doublets;
        args->sizes[e].rows[HR_PIXEL_DOUBLETS] = doublets.n;
    }
}

HR_PIXEL_STEP(hr_find_doublets, find_doublets, 1024)
