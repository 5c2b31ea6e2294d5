/* The cuts on doublets and connections: over lanes for the stages, and at the end for single hits. */
#ifndef HR_PIXEL_CUTS_H
#define HR_PIXEL_CUTS_H

#include "pixel/event.h"

/* Patatrack's integer azimuth, from 0 to HR_TURN - 1. Its polynomial is good to about 2 units. */
HR_INLINE int32_t hr_integer_azimuth(float x, float y)
{
    float sum = hr_abs(x) + hr_abs(y), t = (hr_abs(x) - hr_abs(y)) / (sum > 0 ? sum : 1);
    t = x < 0 ? -t : t;
    float t2 = t * t;
    float curve = -10422.177734375F + t2 * (3349.97412109375F + t2 * (-1525.589599609375F + t2 * 406.64190673828125F));
    int32_t angle = (x < 0 ? 3 * HR_TURN / 8 : HR_TURN / 8) + (int32_t)(t * curve);
    return (y < 0 ? -angle : angle) & (HR_TURN - 1);
}

/* Not above 0 if it says nothing. Radiation breaks up the clusters of the innermost ladders: the odd ones of 8 modules.
 */
HR_INLINE float hr_reported_size(const hr_hits *hits, int32_t hit, bool is_irradiated)
{
    bool is_broken = is_irradiated && hits->layer[hit] == 0 && hits->module[hit] / 8 % 2;
    return hits->size_y && !is_broken ? (float)hits->size_y[hit] : 0;
}

typedef struct {
    float r, z, phi, size;
} hr_inner_hit;

/* Tests the inner hits from `slot` on. */
HR_INLINE hr_mask hr_is_in_inner_window(const hr_layer_pair *cuts, const hr_binned_hits *hits, int32_t slot)
{
    hr_floats r = hr_load(hits->r + slot), z = hr_load(hits->z + slot), size = hr_load(hits->size + slot);
    return (z >= cuts->min_inner_z) & (z <= cuts->max_inner_z) & (r >= cuts->min_inner_r) & (r <= cuts->max_inner_r) &
           ~(size < cuts->min_size);
}

/* Written so that an unknown size, which is NaN, passes. */
HR_INLINE hr_mask hr_sizes_agree(const hr_layer_pair *cuts, hr_size_cut kind, hr_inner_hit inner,
                                 const float *outer_size, hr_floats dr, hr_floats dz)
{
    if (kind == HR_SIZE_ALIKE)
        return ~(hr_abs(hr_load(outer_size) - inner.size) > cuts->max_dsize);
    if (kind == HR_SIZE_FROM_SLOPE) /* the slope's size is rounded, hence the half; times dr, to spare a division */
        return ~(hr_abs(hr_abs(dz) * cuts->size_per_slope - hr_abs(dr) * inner.size) >=
                 hr_abs(dr) * (cuts->max_dsize + 0.5F));
    return hr_ints_of(-1);
}

/* Tests the outer hits from slot `outer` on. The last two arguments are constants, so that each use is lean. */
HR_INLINE hr_mask hr_passes_cuts(const hr_active_pair *pair, hr_inner_hit inner, const hr_binned_hits *hits,
                                 int32_t outer, hr_size_cut size_cut, bool is_plain)
{
    const hr_layer_pair *cuts = &pair->cuts;
    hr_floats r = hr_load(hits->r + outer), z = hr_load(hits->z + outer), dr = r - inner.r, dz = z - inner.z;
    hr_floats dphi = hr_load(hits->phi + outer) - inner.phi, dphi2 = dphi * dphi;
    hr_floats z0_times_dr = hr_fma(r, hr_floats_of(inner.z), z * -inner.r);
    hr_mask pass = (dr <= cuts->max_dr) & (hr_abs(z0_times_dr) <= cuts->max_z0 * dr);
    if (!is_plain) {
        pass |= hr_ints_of(pair->has_z0_cut ? 0 : -1);
        pass &= (z >= cuts->min_outer_z) & (z <= cuts->max_outer_z) & (r >= cuts->min_outer_r) &
                (r <= cuts->max_outer_r) & (dz >= cuts->min_dz) & (dz <= cuts->max_dz);
    }
    const float radians2 = (6.2831853F / HR_TURN) * (6.2831853F / HR_TURN);
    hr_floats lever2 = hr_fma(r, hr_floats_of(-inner.r * radians2), hr_floats_of(pair->min_diameter2 * radians2));
    pass &= (dphi2 <= (float)cuts->max_dphi * (float)cuts->max_dphi) & (dphi2 * lever2 <= dr * dr);
    return pass & hr_sizes_agree(cuts, size_cut, inner, hits->size + outer, dr, dz);
}

typedef struct {
    float r, z, dr, dz; /* the outer hit, and the step to it */
    float tolerance2;   /* (max_kink / alignment_pt)^2 */
} hr_departure;

/* The kink in rz may be what scattering gives a track of the least pT. Squared, so that it needs no root. */
HR_INLINE hr_mask hr_is_aligned(hr_departure out, hr_floats inner_r, hr_floats inner_z)
{
    hr_floats dr = out.r - inner_r, dz = out.z - inner_z, dr2 = dr * dr;
    hr_floats area = hr_fma(dz, hr_floats_of(out.dr), dr * -out.dz);
    return area * area <= (out.tolerance2 * dr2) * hr_fma(dz, dz, dr2);
}

/* The circle through the three hits must not be too tight, and must pass near the beam. */
HR_INLINE hr_mask hr_circles_pass(const hr_pixel_config *config, const hr_binned_hits *hits, const hr_pair *candidates,
                                  const hr_pair *doublets, const int32_t *inner_slot)
{
    hr_floats x[3] = {{0}}, y[3] = {{0}}, max_dca = {0};
    HR_UNROLL
    for (int lane = 0; lane < HR_LANES; lane++) {
        hr_pair out = doublets[candidates[lane].owner];
        int32_t slot[3] = {inner_slot[candidates[lane].item], out.owner, out.item};
        HR_UNROLL
        for (int i = 0; i < 3; i++) {
            x[i][lane] = hits->x[slot[i]];
            y[i][lane] = hits->y[slot[i]];
        }
        max_dca[lane] = config->geometry.layers[hits->layer[slot[0]]].max_dca;
    }
    hr_floats ax = x[0] - x[1], ay = y[0] - y[1], bx = x[2] - x[1], by = y[2] - y[1];
    hr_floats a2 = ax * ax + ay * ay, b2 = bx * bx + by * by, gx = a2 * bx - b2 * ax, gy = a2 * by - b2 * ay;
    hr_floats scale = 1 / hr_sqrt(gx * gx + gy * gy), curvature = 2 * (ax * by - ay * bx) * scale;
    hr_floats cx = curvature * x[1] + gy * scale, cy = curvature * y[1] - gx * scale;
    hr_floats tested = config->settings.hard_pt_both_signs ? hr_abs(curvature) : curvature;
    return (tested <= config->max_curvature) & (hr_abs(hr_sqrt(cx * cx + cy * cy) - 1) < max_dca * hr_abs(curvature));
}

/* The same cuts on hits that are not binned, for `explain` and `tune`. */

typedef struct {
    float x[3 + HR_LANES], y[3 + HR_LANES], r[3 + HR_LANES], z[3 + HR_LANES], phi[3 + HR_LANES], size[3 + HR_LANES];
    int32_t layer[3];
} hr_few_hits;

/* Puts up to three hits in the slots 0, 1 and 2. */
static inline hr_binned_hits hr_bin_few_hits(const hr_pixel_settings *settings, const hr_hits *hits, const int32_t *hit,
                                             int n, hr_few_hits *few)
{
    *few = (hr_few_hits){0};
    for (int i = 0; i < n; i++) {
        float x = hits->x[hit[i]], y = hits->y[hit[i]];
        float size = hr_reported_size(hits, hit[i], !settings->ideal_conditions && hits->module);
        few->x[i] = x;
        few->y[i] = y;
        few->r[i] = hr_sqrt(x * x + y * y);
        few->z[i] = hits->z[hit[i]];
        few->phi[i] = (float)hr_integer_azimuth(x, y);
        few->size[i] = size > 0 ? size : __builtin_nanf("");
        few->layer[i] = hits->layer[hit[i]];
    }
    return (hr_binned_hits){
        .layer = few->layer, .x = few->x, .y = few->y, .r = few->r, .z = few->z, .phi = few->phi, .size = few->size};
}

static inline bool hr_is_doublet(const hr_active_pair *pair, const hr_binned_hits *few)
{
    const float whole = HR_TURN;
    float dphi = few->phi[1] - few->phi[0], turn = 2 * dphi > whole ? whole : 2 * dphi < -whole ? -whole : 0;
    hr_inner_hit inner = {few->r[0], few->z[0], few->phi[0] + turn, few->size[0]};
    return hr_is_in_inner_window(&pair->cuts, few, 0)[0] &&
           hr_passes_cuts(pair, inner, few, 1, pair->cuts.size_cut, false)[0];
}

static inline bool hr_is_connection(const hr_pixel_config *config, const hr_binned_hits *few)
{
    const hr_pair candidates[HR_LANES] = {{0}};
    float tolerance = config->geometry.layers[few->layer[1]].max_kink * (1 / config->settings.alignment_pt);
    hr_departure out = {few->r[2], few->z[2], few->r[2] - few->r[1], few->z[2] - few->z[1], tolerance * tolerance};
    return hr_is_aligned(out, hr_floats_of(few->r[0]), hr_floats_of(few->z[0]))[0] &&
           hr_circles_pass(config, few, candidates, &(hr_pair){1, 2}, &(int32_t){0})[0];
}

#endif
