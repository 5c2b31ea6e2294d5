/* Finds input hits in the wrong units, or with their layers numbered in another way. */
#ifndef HR_PIXEL_HIT_UNITS_H
#define HR_PIXEL_HIT_UNITS_H

#include "pixel/placement.h"
#include "pixel/stage.h"

/* In mm^2 they are 100 times the layer's. A hit at a module's edge has up to 40 times, but along one axis. */
HR_INLINE bool hr_has_large_variances(const hr_layer *layer, const hr_hits *hits, int32_t i)
{
    const float most = 30;
    float usual_u = layer->sigma_u * layer->sigma_u, usual_v = layer->sigma_v * layer->sigma_v;
    if (hits->covariance[0])
        return hits->covariance[0][i] + hits->covariance[2][i] + hits->covariance[5][i] > most * (usual_u + usual_v);
    if (hits->var_x && hits->var_y)
        return hits->var_x[i] * hits->var_y[i] > most * usual_u * most * usual_v;
    return hits->var_x ? hits->var_x[i] > most * usual_u : hits->var_y && hits->var_y[i] > most * usual_v;
}

HR_INLINE bool hr_shows(hr_pixel_fault fault, const hr_geometry *geometry, const hr_hits *hits, int32_t i)
{
    enum { ONE_PIXEL = 8 };
    const hr_layer *layer = &geometry->layers[hits->layer[i]];
    if (fault == HR_LARGE_VARIANCES)
        return hr_has_large_variances(layer, hits, i);
    if (fault == HR_SIZES_IN_PIXELS)
        return hits->size_y && hits->size_y[i] > 0 && hits->size_y[i] < ONE_PIXEL;
    if (fault == HR_ON_THE_OTHER_SIDE)
        return !layer->is_barrel && hits->z[i] / layer->position < 0;
    float r = hr_sqrt(hits->x[i] * hits->x[i] + hits->y[i] * hits->y[i]);
    return fault == HR_FAR_FROM_LAYER ? hr_is_out_of_scale(layer, r, hits->z[i])
                                      : hr_is_on_another_layer(geometry, hits->layer[i], r, hits->z[i]);
}

/* A wrong unit, numbering or detector shows in most hits, so a sample finds it, and a few odd hits do no harm. */
HR_INLINE bool hr_report_if_common(const hr_team *team, const hr_pixel_args *args, const hr_hits *hits,
                                   hr_pixel_fault fault, int32_t percent)
{
    int32_t step = hits->n / 32 + 1, n_sampled = (hits->n + step - 1) / step, n_found = 0, found = 0;
    HR_FOR (team, k, n_sampled)
        if (hr_shows(fault, &args->config.geometry, hits, k * step) && n_found++ == 0)
            found = k * step;
    bool is_common = 100 * hr_team_sum(team, n_found) > percent * (int64_t)n_sampled;
    if (is_common && n_found)
        hr_report_fault(team, fault, found);
    return is_common;
}

HR_INLINE void hr_check_hit_units(const hr_team *team, const hr_pixel_args *args, const hr_hits *hits)
{
    (void)(hr_report_if_common(team, args, hits, HR_FAR_FROM_LAYER, 60) ||
           hr_report_if_common(team, args, hits, HR_ON_ANOTHER_LAYER, 75) ||
           hr_report_if_common(team, args, hits, HR_ON_THE_OTHER_SIDE, 10) ||
           hr_report_if_common(team, args, hits, HR_LARGE_VARIANCES, 50) ||
           hr_report_if_common(team, args, hits, HR_SIZES_IN_PIXELS, 50));
}

#endif
