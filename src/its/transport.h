/* From one cluster's plane to the next, through the material between them. */
#ifndef HR_ITS_TRANSPORT_H
#define HR_ITS_TRANSPORT_H

#include "its/config.h"
#include "its/model.h"

#define HR_ITS_MAX_STEP 2.0f /* cm */

HR_INLINE hr_reals hr_its_by_layer(const float *from, hr_ints layer) { return hr_widen(hr_look_up_16(from, layer)); }

HR_INLINE hr_its_rules hr_its_single_step(const hr_its_constants *constants)
{
    return (hr_its_rules){.bend = constants->bend,
                          .max_step = FLT_MAX,
                          .max_snp = HR_ITS_MAX_SNP,
                          .has_exact_jacobian = constants->settings.exact_jacobians,
                          .has_true_scattering = constants->settings.mend_material};
}

/* For roads and fits. */
HR_INLINE hr_its_rules hr_its_track_rules(const hr_its_constants *constants)
{
    hr_its_rules rules = hr_its_single_step(constants);
    rules.max_step = constants->settings.short_steps ? HR_ITS_MAX_STEP : FLT_MAX, rules.max_snp = 0.85f;
    return rules;
}

/* The last edge that is not above x, but not the very last. */
HR_INLINE int32_t hr_its_find_bin(const float *edges, int32_t n, float x)
{
    int32_t low = 0;
    for (int32_t high = n - 1; high - low > 1;) {
        int32_t middle = (low + high) / 2;
        low = edges[middle] <= x ? middle : low;
        high = low == middle ? high : middle;
    }
    return low;
}

/* The mean 1/X0 and density between two radii. Outside the map there is nothing. */
HR_INLINE void hr_its_mean_material(const hr_its_map *map, float r1, float r2, float z, float phi, float mean[2])
{
    float low = hr_min(r1, r2), high = hr_max(hr_max(r1, r2), low + 1e-3f), over_width = 1 / (high - low);
    for (int k = 0; k < 2; k++) /* into the turn that starts at the first edge */
        phi += (float)(2 * HR_PI) * (float)((phi < map->phi[0]) - (phi >= map->phi[0] + (float)(2 * HR_PI)));
    int32_t sector = hr_its_find_bin(map->phi, map->n_phi, phi);
    int32_t row = (hr_its_find_bin(map->z, map->n_z, z) * (map->n_phi - 1) + sector) * map->n_r;
    mean[0] = mean[1] = 0;
    if (!(z >= map->z[0] && z <= map->z[map->n_z - 1]))
        return;
    HR_EACH (end, 2) {
        float r = hr_min(hr_max(end ? high : low, map->r[0]), map->r[map->n_r - 1]);
        int32_t bin = hr_its_find_bin(map->r, map->n_r, r);
        float share = (r - map->r[bin]) / (map->r[bin + 1] - map->r[bin]);
        HR_EACH (k, 2) {
            const float *sums = (k ? map->areal_density : map->thickness) + row + bin;
            float sum = hr_fma(share, sums[1] - sums[0], sums[0]);
            mean[k] = end ? hr_max(sum - mean[k], 0.0f) * over_width : sum;
        }
    }
}

/* `gain` is 1 if energy is gained on the way, and -1 if it is lost. */
HR_INLINE void hr_its_follow_map(hr_its_track *track, hr_reals x, float gain, const hr_its_map *map,
                                 const hr_its_rules *rules)
{
    for (hr_real_mask moves; hr_any(moves = track->ok & (track->x != x));) {
        hr_reals x0 = track->x, y0 = track->p[HR_Y], z0 = track->p[HR_Z], step = hr_reals_of(HR_ITS_MAX_STEP);
        hr_its_propagate(track, hr_select(hr_abs(x - x0) > step, x0 + hr_copysign(step, x - x0), x), rules);
        hr_reals x1 = track->x, y1 = track->p[HR_Y], z1 = track->p[HR_Z];
        hr_reals r0 = hr_sqrt(x0 * x0 + y0 * y0), r1 = hr_sqrt(x1 * x1 + y1 * y1), thickness = {0}, grams = {0};
        hr_reals length = hr_sqrt((x1 - x0) * (x1 - x0) + (y1 - y0) * (y1 - y0) + (z1 - z0) * (z1 - z0));
        hr_reals phi = {0}, cosine = track->cos_alpha, sine = track->sin_alpha;
        if (map->n_phi > 2)
            phi = hr_atan2((x0 + x1) * sine + (y0 + y1) * cosine, (x0 + x1) * cosine - (y0 + y1) * sine);
        for (int lane = 0; lane < HR_LANES; lane++)
            if (moves[lane]) {
                float mean[2];
                hr_its_mean_material(map, (float)r0[lane], (float)r1[lane], (float)(z0[lane] + z1[lane]) / 2,
                                     (float)phi[lane], mean);
                thickness[lane] = mean[0] * length[lane], grams[lane] = gain * mean[1] * length[lane];
            }
        hr_its_cross_material(track, thickness, grams, rules);
    }
}

/* Stops at the thin layer that the two clusters skip, if they skip one. */
HR_INLINE void hr_its_cross_hole(hr_its_track *track, hr_reals x, hr_ints from, hr_ints to, float gain,
                                 const hr_its_layers *layers, const hr_its_rules *rules)
{
    hr_real_mask skips = track->ok & hr_widen_mask(hr_abs(to - from) > 1);
    if (!hr_any(skips))
        return;
    hr_ints hole = (from + to) >> 1;
    hr_reals start = hr_its_by_layer(layers->radius, from), none = {0};
    hr_reals share = (hr_its_by_layer(layers->radius, hole) - start) / (hr_its_by_layer(layers->radius, to) - start);
    hr_its_propagate(track, hr_select(skips, hr_fma(share, x - track->x, track->x), track->x), rules);
    hr_its_cross_layer(track, hr_select(skips, hr_its_by_layer(layers->thickness, hole), none),
                       hr_select(skips, gain * hr_its_by_layer(layers->areal_density, hole), none), rules);
}

/* Brings the track to the plane of a cluster on layer `to`, without the thin layers at either end. */
HR_INLINE void hr_its_move_to(hr_its_track *track, const hr_its_hit *hit, hr_ints from, hr_ints to, float gain,
                              const hr_its_constants *constants, bool uses_map, const hr_its_rules *rules)
{
    hr_its_rotate(track, hit->cos_alpha, hit->sin_alpha, rules);
    if (uses_map) {
        hr_its_follow_map(track, hit->x, gain, &constants->map, rules);
    } else {
        hr_its_cross_hole(track, hit->x, from, to, gain, &constants->layers, rules);
        hr_its_propagate(track, hit->x, rules);
    }
}

HR_INLINE void hr_its_cross_own_layer(hr_its_track *track, hr_ints layer, float gain, const hr_its_layers *layers,
                                      const hr_its_rules *rules)
{
    hr_its_cross_layer(track, hr_its_by_layer(layers->thickness, layer),
                       gain * hr_its_by_layer(layers->areal_density, layer), rules);
}

#endif
