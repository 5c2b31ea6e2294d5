/* One thread turns a cluster into one vertex or two: fit, split, and fit again. Sums run in the tracks' order. */
#ifndef HR_PHYSICS_VERTEX_Z_FIT_H
#define HR_PHYSICS_VERTEX_Z_FIT_H

#include "offload/lanes.h"
#include "physics/vertex_z/settings.h"

#include <float.h>

enum { HR_LOWER_PART, HR_UPPER_PART, HR_OUTLIER };

typedef struct {
    double weight;
    float z, pt;
    int32_t part;
} hr_cluster_track;

typedef struct {
    double z, weight, chi2, sum_pt2; /* z and the weight include the outliers */
    int32_t n_tracks;
} hr_vertex_fit;

/* Fits one part, whose outliers then leave it. With no tracks it keeps the z and the weight that it had. */
HR_INLINE void hr_fit_part(hr_cluster_track *tracks, int32_t n, int32_t part, double outlier_chi2, hr_vertex_fit *fit)
{
    double weight = 0, moment = 0;
    for (int32_t i = 0; i < n; i++) {
        double own = tracks[i].part == part ? tracks[i].weight : 0;
        weight += own;
        moment += own * tracks[i].z;
    }
    *fit = weight > 0 ? (hr_vertex_fit){.z = moment / weight, .weight = weight}
                      : (hr_vertex_fit){.z = fit->z, .weight = fit->weight};
    for (int32_t i = 0; i < n; i++) {
        if (tracks[i].part != part)
            continue;
        double distance = tracks[i].z - fit->z, chi2 = distance * distance * tracks[i].weight;
        if (chi2 > outlier_chi2) {
            tracks[i].part = HR_OUTLIER;
            continue;
        }
        fit->chi2 += chi2;
        fit->sum_pt2 += (double)tracks[i].pt * tracks[i].pt;
        fit->n_tracks++;
    }
}

/* Puts the tracks from `border` on in the upper part, and says whether any changed sides. */
HR_INLINE bool hr_divide_at(hr_cluster_track *tracks, int32_t n, double border)
{
    bool moved = false;
    for (int32_t i = 0; i < n; i++)
        if (tracks[i].part != HR_OUTLIER) {
            int32_t part = tracks[i].z < border ? HR_LOWER_PART : HR_UPPER_PART;
            moved |= part != tracks[i].part;
            tracks[i].part = part;
        }
    return moved;
}

/* Two-means clustering from the vertex at z. If the parts are not well apart, all tracks return to the lower. */
HR_INLINE bool hr_split(const hr_vertex_settings *settings, hr_cluster_track *tracks, int32_t n, double z)
{
    bool apart = false, moved = true;
    hr_divide_at(tracks, n, z);
    for (int32_t round = 0; moved && round < settings->split_rounds; round++) {
        double low = 0, high = 0, low_weight = 0, high_weight = 0;
        for (int32_t i = 0; i < n; i++) {
            double to_low = tracks[i].part == HR_LOWER_PART ? tracks[i].weight : 0;
            double to_high = tracks[i].part == HR_UPPER_PART ? tracks[i].weight : 0;
            low_weight += to_low;
            high_weight += to_high;
            low += to_low * tracks[i].z;
            high += to_high * tracks[i].z;
        }
        apart = low_weight > 0 && high_weight > 0;
        if (!apart)
            break;
        low /= low_weight;
        high /= high_weight;
        apart = (high - low) * (high - low) >= settings->split_separation2 * (1 / low_weight + 1 / high_weight);
        moved = hr_divide_at(tracks, n, (low + high) / 2);
    }
    if (!apart)
        hr_divide_at(tracks, n, DBL_MAX);
    return apart;
}

/* Fills one fit or both, and says whether both. All tracks start in the lower part. */
HR_INLINE bool hr_fit_cluster(const hr_vertex_settings *settings, hr_cluster_track *tracks, int32_t n,
                              hr_vertex_fit *lower, hr_vertex_fit *upper)
{
    hr_vertex_fit fit = {0};
    hr_fit_part(tracks, n, HR_LOWER_PART, settings->first_outlier_chi2, &fit);
    bool is_split = fit.n_tracks >= settings->split_min_tracks &&
                    fit.chi2 >= settings->split_chi2 * (fit.n_tracks - 1) && hr_split(settings, tracks, n, fit.z);
    hr_fit_part(tracks, n, HR_LOWER_PART, settings->outlier_chi2, &fit);
    *lower = fit;
    if (is_split)
        hr_fit_part(tracks, n, HR_UPPER_PART, settings->outlier_chi2, &fit);
    *upper = fit;
    return is_split;
}

/* Patatrack scales the variance by the chi2 for each degree of freedom, downwards too. Mended, it only grows. Among
 * other vertices a high chi2 is mostly from merged collisions: it then tells their distance, and the simulated ones
 * show that a fifth of the square of that spread is left in the vertex's position. */
HR_INLINE float hr_vertex_error(const hr_vertex_settings *settings, const hr_vertex_fit *fit, bool is_among_others)
{
    double ndf = hr_max(fit->n_tracks - 1, 0), scale = ndf > 0 ? fit->chi2 / ndf : 1;
    if (settings->mend_error)
        scale = hr_max(is_among_others ? 1 + 0.2 * (fit->chi2 - ndf) : scale, 1.0);
    return (float)hr_sqrt(scale / fit->weight);
}

#endif
