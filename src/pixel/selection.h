/* The cuts on fitted tuples. */
#ifndef HR_PIXEL_SELECTION_H
#define HR_PIXEL_SELECTION_H

#include "pixel/cuts.h"

/* log2 in four steps to the octave. */
HR_INLINE float hr_rough_log2(float x)
{
    int32_t bits = ((hr_ints)hr_floats_of(x))[0], step = bits >> 21 & 3;
    return (float)((bits >> 23) - 127) + (step == 0   ? 0.160497F
                                          : step == 1 ? 0.452172F
                                          : step == 2 ? 0.694562F
                                                      : 0.901964F);
}

/* How badly a cluster's length suits a track's slope. The cap spares merged and broken clusters. */
HR_INLINE float hr_size_chi2(const hr_pixel_config *config, const hr_hits *hits, int32_t hit, float cot_theta)
{
    const hr_layer *layer = &config->geometry.layers[hits->layer[hit]];
    float size = hr_reported_size(hits, hit, !config->settings.ideal_conditions && hits->module);
    if (!layer->is_barrel || layer->size_spread == 0 || size <= 0)
        return 0;
    float pull = (size - layer->size_offset - layer->size_per_slope * hr_abs(cot_theta)) / layer->size_spread;
    return hr_min(pull * pull, config->settings.max_size_chi2);
}

/* The layers that the step between two hits crosses within their reach, though pairs lead through them. */
HR_INLINE int32_t hr_count_holes(const hr_pixel_config *config, const hr_hits *hits, int32_t inner, int32_t outer)
{
    uint64_t skipped = config->layers_after[hits->layer[inner]] & config->layers_before[hits->layer[outer]];
    if (!skipped)
        return 0;
    float r = hr_sqrt(hits->x[inner] * hits->x[inner] + hits->y[inner] * hits->y[inner]), z = hits->z[inner];
    float dr = hr_sqrt(hits->x[outer] * hits->x[outer] + hits->y[outer] * hits->y[outer]) - r, dz = hits->z[outer] - z;
    int32_t n_holes = 0;
    for (; skipped; skipped &= skipped - 1) {
        const hr_layer *layer = &config->geometry.layers[__builtin_ctzll(skipped)];
        float part = layer->is_barrel ? (layer->position - r) / dr : (layer->position - z) / dz;
        float along = layer->is_barrel ? z + part * dz : r + part * dr;
        n_holes += (part > 0) & (part < 1) & (along > layer->min_reach) & (along < layer->max_reach);
    }
    return n_holes;
}

/* Roughly -2 ln of the odds that fit t, of these hits, is one particle's. The beam's cap spares displaced tracks. */
HR_INLINE float hr_track_cost(const hr_pixel_config *config, const hr_hits *hits, const int32_t *hit, int32_t n_hits,
                              const hr_fits_by_tuple *fits, int32_t t)
{
    const hr_pixel_settings *cuts = &config->settings;
    float beam_chi2 = fits->tip[t] * fits->tip[t] / (fits->var_tip[t] + cuts->beam_spread * cuts->beam_spread);
    float cost = fits->chi2_circle[t] + fits->chi2_line[t] + hr_min(beam_chi2, cuts->max_beam_chi2);
    for (int32_t i = 0; cuts->cluster_cut && i < n_hits; i++)
        cost += hr_size_chi2(config, hits, hit[i], fits->cot_theta[t]);
    for (int32_t i = 1; cuts->hole_cost > 0 && i < n_hits; i++)
        cost += cuts->hole_cost * (float)hr_count_holes(config, hits, hit[i - 1], hit[i]);
    return cost - cuts->hit_reward * (float)(n_hits - 3);
}

HR_INLINE bool hr_passes_chi2(const hr_pixel_settings *cuts, const hr_fits_by_tuple *fits, int32_t t, int32_t n_hits,
                              float cost)
{
    if (cuts->chi2_cut == HR_CHI2_COST)
        return cost < cuts->max_cost + (n_hits > 3 ? cuts->long_track_allowance : 0);
    float chi2 = fits->chi2[t], pt = hr_min(fits->pt[t], cuts->chi2_max_pt), scale = cuts->chi2_scale;
    if (cuts->chi2_cut == HR_CHI2_LOGARITHMIC)
        return chi2 < scale * (cuts->chi2_c0 + cuts->chi2_c1 * hr_rough_log2(pt));
    return 3 * chi2 < scale * (cuts->chi2_c0 + pt * (cuts->chi2_c1 + pt * (cuts->chi2_c2 + pt * cuts->chi2_c3)));
}

HR_INLINE bool hr_is_in_region(const hr_pixel_settings *cuts, bool is_triplet, float tip, float pt, float zip)
{
    return (hr_abs(tip) < (is_triplet ? cuts->triplet_max_tip : cuts->max_tip)) &&
           (pt > (is_triplet ? cuts->triplet_min_pt : cuts->min_pt)) &&
           (hr_abs(zip) < (is_triplet ? cuts->triplet_max_zip : cuts->max_zip));
}

/* The quality of a fitted tuple, before duplicates are removed. */
HR_INLINE int32_t hr_grade_fit(const hr_pixel_settings *cuts, const hr_fits_by_tuple *fits, int32_t t, int32_t n_hits,
                               float cost)
{
    bool is_tight = hr_passes_chi2(cuts, fits, t, n_hits, cost);
    bool is_pure = is_tight && hr_is_in_region(cuts, n_hits == 3, fits->tip[t], fits->pt[t], fits->zip[t]);
    return cuts->qualities == HR_GRADED ? HR_STRICT + is_tight + is_pure : is_pure ? HR_LOOSE : HR_BAD;
}

#endif
