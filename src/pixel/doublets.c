/* Doublets: pairs of hits on a pair of layers that a track from the luminous region could join. */
#include "pixel/stage.h"

typedef struct {
    float r, z, phi, size;
} inner_hit;

HR_INLINE int32_t layer_start(const hr_binned_hits *hits, int32_t layer)
{
    return hits->first_in_bin[layer * HR_PHI_BINS];
}

HR_INLINE bool is_in_inner_window(const hr_layer_pair *cuts, inner_hit inner)
{
    return (inner.z >= cuts->min_inner_z) & (inner.z <= cuts->max_inner_z) & (inner.r >= cuts->min_inner_r) &
           (inner.r <= cuts->max_inner_r) & ((inner.size <= 0) | (inner.size >= cuts->min_size));
}

HR_INLINE hr_mask sizes_agree(const hr_layer_pair *cuts, hr_size_cut kind, inner_hit inner, const float *outer_size,
                              hr_floats dr, hr_floats dz)
{
    /* A cluster at a module's edge has a negative size, which says nothing. */
    float max_dsize = inner.size > 0 ? cuts->max_dsize : __builtin_inff();
    if (kind == HR_SIZE_ALIKE) {
        hr_floats size = hr_load(outer_size);
        return (size <= 0) | (hr_abs(size - inner.size) <= max_dsize);
    }
    if (kind == HR_SIZE_FROM_SLOPE)
        return ~(hr_abs(hr_trunc(hr_abs(dz / dr) * cuts->size_per_slope + 0.5F) - inner.size) > max_dsize);
    return hr_ints_of(-1);
}

/* Tests the outer hits from slot `outer` on. The last two arguments are constants, so that each use is lean. */
HR_INLINE hr_mask passes_cuts(const hr_active_pair *pair, inner_hit inner, const hr_binned_hits *hits, int32_t outer,
                              hr_size_cut size_cut, bool is_plain)
{
    const hr_layer_pair *cuts = &pair->cuts;
    hr_floats r = hr_load(hits->r + outer), z = hr_load(hits->z + outer), dr = r - inner.r, dz = z - inner.z;
    hr_floats dphi = hr_abs(hr_load(hits->phi + outer) - inner.phi), angle = dphi * (6.2831853F / HR_TURN);
    hr_mask pass = (dr <= cuts->max_dr) & (hr_abs(inner.z * r - inner.r * z) <= cuts->max_z0 * dr);
    if (!is_plain) {
        pass |= hr_ints_of(pair->has_z0_cut ? 0 : -1);
        pass &= (z >= cuts->min_outer_z) & (z <= cuts->max_outer_z) & (r >= cuts->min_outer_r) &
                (r <= cuts->max_outer_r) & (dz >= cuts->min_dz) & (dz <= cuts->max_dz);
    }
    pass &= (dphi <= (float)cuts->max_dphi) & (angle * angle * (pair->min_diameter2 - inner.r * r) <= dr * dr);
    return pass & sizes_agree(cuts, size_cut, inner, hits->size + outer, dr, dz);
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

HR_INLINE void search_pair(const hr_team *team, hr_sieve *sieve, const hr_pixel_args *args, const hr_hits *hits,
                           const hr_binned_hits *binned, const hr_active_pair *pair, hr_size_cut size_cut,
                           bool is_plain)
{
    const int32_t *first_in_bin = binned->first_in_bin + (ptrdiff_t)pair->cuts.outer * HR_PHI_BINS;
    /* Radiation breaks up the clusters of the innermost ladders, which are the odd ones of 8 modules. */
    const int32_t *module = pair->cuts.inner == 0 && !args->config.settings.ideal_conditions ? hits->module : NULL;
    int32_t first_slot = layer_start(binned, pair->cuts.inner), end_slot = layer_start(binned, pair->cuts.inner + 1);
    HR_FOR_RANGE (team, slot, first_slot, end_slot) {
        inner_hit inner = {binned->r[slot], binned->z[slot], binned->phi[slot], binned->size[slot]};
        if (module && module[binned->hit[slot]] / 8 % 2)
            inner.size = 0;
        if (!is_in_inner_window(&pair->cuts, inner))
            continue;
        for (window bins = window_around(inner.phi, pair->cuts.max_dphi); bins.high > 0;
             bins = (window){0, bins.high - HR_PHI_BINS, bins.phi - HR_TURN}) {
            inner.phi = bins.phi;
            HR_SIFT(sieve, slot, outer, first_in_bin[bins.low], first_in_bin[hr_min(bins.high, HR_PHI_BINS)],
                    passes_cuts(pair, inner, binned, outer, size_cut, is_plain))
        }
    }
}

/* This thread's share of the hits in all windows; or 0 where the layers' sizes alone show that they are few enough. */
HR_INLINE int64_t count_candidates(const hr_team *team, const hr_pixel_config *config, const hr_binned_hits *binned)
{
    int64_t count = 0;
    for (const hr_active_pair *pair = config->pairs; pair < config->pairs + config->n_pairs; pair++)
        count += (int64_t)(layer_start(binned, pair->cuts.inner + 1) - layer_start(binned, pair->cuts.inner)) *
                 (layer_start(binned, pair->cuts.outer + 1) - layer_start(binned, pair->cuts.outer));
    if ((double)count <= config->settings.max_work)
        return 0;
    count = 0;
    for (const hr_active_pair *pair = config->pairs; pair < config->pairs + config->n_pairs; pair++) {
        const int32_t *first = binned->first_in_bin + (ptrdiff_t)pair->cuts.outer * HR_PHI_BINS;
        HR_FOR_RANGE (team, slot, layer_start(binned, pair->cuts.inner), layer_start(binned, pair->cuts.inner + 1)) {
            window bins = window_around(binned->phi[slot], pair->cuts.max_dphi);
            count += first[hr_min(bins.high, HR_PHI_BINS)] - first[bins.low];
            count += first[hr_max(bins.high - HR_PHI_BINS, 0)] - first[0];
        }
    }
    return count;
}

HR_INLINE void find_doublets(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    if (hr_is_stopped(team, args, e))
        return;
    hr_pixel_event *event = &args->events[e];
    const hr_binned_hits binned = event->binned;
    if (hr_is_too_much(team, args, e, count_candidates(team, &args->config, &binned)))
        return;

    hr_sieve sieve;
    hr_open_sieve(team, &sieve);
    for (int32_t p = 0; p < args->config.n_pairs; p++) {
        const hr_active_pair pair = args->config.pairs[p];
        if (pair.has_outer_windows || !pair.has_z0_cut)
            search_pair(team, &sieve, args, &event->hits, &binned, &pair, pair.cuts.size_cut, false);
        else if (pair.cuts.size_cut == HR_SIZE_ALIKE)
            search_pair(team, &sieve, args, &event->hits, &binned, &pair, HR_SIZE_ALIKE, true);
        else if (pair.cuts.size_cut == HR_SIZE_FROM_SLOPE)
            search_pair(team, &sieve, args, &event->hits, &binned, &pair, HR_SIZE_FROM_SLOPE, true);
        else
            search_pair(team, &sieve, args, &event->hits, &binned, &pair, HR_SIZE_ANY, true);
    }
    hr_pairs doublets = hr_close_sieve(team, &sieve);
    if (team->rank == 0) {
        event->doublets = doublets;
        args->sizes[e].rows[HR_PIXEL_DOUBLETS] = doublets.n;
    }
}

HR_PIXEL_STEP(hr_find_doublets, find_doublets, 1024)
