/* Doublets: pairs of hits on a pair of layers that a track from the luminous region could join.
 * The hits are binned by layer and azimuth, and named by their slots there. Azimuths are in 1/HR_TURN of a turn. */
#include "pixel/cuts.h"
#include "pixel/kernels/windows.h"

typedef struct {
    float r, z, phi, size;
} inner_hit;

/* Tests the inner hits from `slot` on. */
HR_INLINE hr_mask may_start(const hr_layer_pair *cuts, const hr_binned_hits *hits, int32_t slot)
{
    hr_floats r = hr_load(hits->r + slot), z = hr_load(hits->z + slot), size = hr_load(hits->size + slot);
    return (z >= cuts->min_inner_z) & (z <= cuts->max_inner_z) & (r >= cuts->min_inner_r) & (r <= cuts->max_inner_r) &
           ~(size < cuts->min_size);
}

/* Tests the outer hits from the slot `outer` on. Each cut is multiplied out, so that it needs no division or root. */
HR_INLINE hr_mask is_doublet(const hr_active_pair *pair, inner_hit inner, const hr_binned_hits *hits, int32_t outer)
{
    const hr_layer_pair *cuts = &pair->cuts;
    hr_floats r = hr_load(hits->r + outer), z = hr_load(hits->z + outer), dr = r - inner.r, dz = z - inner.z;
    hr_floats dphi = hr_load(hits->phi + outer) - inner.phi, dphi2 = dphi * dphi;

    /* The circle through the beam and both hits has the least diameter D: dphi^2 (D^2 - r_in r_out) <= dr^2. */
    const float radians2 = (6.2831853F / HR_TURN) * (6.2831853F / HR_TURN);
    hr_floats lever2 = hr_fma(r, hr_floats_of(-inner.r * radians2), hr_floats_of(pair->min_diameter2 * radians2));
    hr_mask pass = (dphi2 <= (float)cuts->max_dphi * (float)cuts->max_dphi) & (dphi2 * lever2 <= dr * dr);

    /* The line in rz meets the beam at z0 = (z_in r_out - z_out r_in) / dr. */
    if (pair->has_z0_cut)
        pass &= (dr <= cuts->max_dr) & (hr_abs(hr_fma(r, hr_floats_of(inner.z), z * -inner.r)) <= cuts->max_z0 * dr);
    if (pair->has_outer_windows)
        pass &= (z >= cuts->min_outer_z) & (z <= cuts->max_outer_z) & (r >= cuts->min_outer_r) &
                (r <= cuts->max_outer_r) & (dz >= cuts->min_dz) & (dz <= cuts->max_dz);

    /* The cluster's length suits the other's, or the slope's, which is rounded. An unknown one is NaN, and passes. */
    if (cuts->size_cut == HR_SIZE_ALIKE)
        pass &= ~(hr_abs(hr_load(hits->size + outer) - inner.size) > cuts->max_dsize);
    if (cuts->size_cut == HR_SIZE_FROM_SLOPE)
        pass &= ~(hr_abs(hr_abs(dz) * cuts->size_per_slope - hr_abs(dr) * inner.size) >=
                  hr_abs(dr) * (cuts->max_dsize + 0.5F));
    return pass;
}

HR_INLINE void search(hr_filter *filter, const hr_active_pair *pair, const hr_binned_hits *hits, int32_t slot)
{
    HR_FOR_WINDOW (window, hits, &pair->cuts, slot) {
        inner_hit inner = {hits->r[slot], hits->z[slot], window.phi, hits->size[slot]};
        HR_FILTER(filter, slot, outer, hr_window_begin(window), hr_window_end(window),
                  is_doublet(pair, inner, hits, outer))
    }
}

HR_INLINE void find_doublets(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    hr_pixel_event *event = hr_event(args, e);
    const hr_binned_hits hits = event->binned;
    const hr_active_pair *pairs = args->config.pairs;

    hr_filter filter;
    hr_open_filter(team, &filter);
    for (int32_t p = 0; p < args->config.n_pairs; p++)
        HR_FILTER_ALL(team, &filter, p, inner, hr_first_slot(&hits, pairs[p].cuts.inner),
                      hr_first_slot(&hits, pairs[p].cuts.inner + 1), may_start(&pairs[p].cuts, &hits, inner))
    hr_pairs searches = hr_close_filter(team, &filter); /* of a layer pair and an inner hit */
    hr_count_work(team, args, hr_count_in_windows(team, &args->config, event, searches));

    hr_open_filter(team, &filter);
    HR_FOR_UNEVEN (team, i, 0, searches.n)
        HR_SPECIALISED(pair, pairs[searches.at[i].owner])
    search(&filter, &pair, &hits, searches.at[i].item);
    hr_pairs doublets = hr_close_filter(team, &filter);

    HR_SINGLE (team) {
        event->doublets = doublets;
        event->rows[HR_PIXEL_DOUBLETS] = doublets.n;
    }
}

HR_PIXEL_STEP(hr_find_doublets, HR_RUN_WIDE_TEAMS, find_doublets, 1024)

bool HR_NAME(hr_is_doublet)(const hr_active_pair *pair, const hr_binned_hits *few)
{
    const float whole = HR_TURN;
    float dphi = few->phi[1] - few->phi[0], turn = 2 * dphi > whole ? whole : 2 * dphi < -whole ? -whole : 0;
    inner_hit inner = {few->r[0], few->z[0], few->phi[0] + turn, few->size[0]};
    return may_start(&pair->cuts, few, 0)[0] && is_doublet(pair, inner, few, 1)[0];
}
