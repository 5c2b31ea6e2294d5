/* Brings the hits of HR_LANES tuples side by side, each with its global covariance. */
#ifndef HR_PIXEL_FIT_GATHER_H
#define HR_PIXEL_FIT_GATHER_H

#include "offload/transpose.h"
#include "pixel/event.h"
#include "pixel/fit/fit.h"
#include "pixel/placement.h"

/* A member of the structs at `array`, for each lane. */
#define HR_GATHER_MEMBER(array, member, index)                                                                         \
    hr_gather(&(array)->member, (index) * (int32_t)(sizeof *(array) / sizeof(float)))

static inline int32_t hr_nearest_layer(const hr_geometry *geometry, float r, float z)
{
    int32_t nearest = 0;
    float least = FLT_MAX;
    for (int32_t l = 0; l < geometry->n_layers; l++) {
        float distance = hr_distance_to_layer(&geometry->layers[l], r, z);
        nearest = distance < least ? l : nearest;
        least = hr_min(distance, least);
    }
    return nearest;
}

HR_INLINE bool hr_has_modules(const hr_geometry *geometry, const hr_hits *hits)
{
    return hits->module && geometry->n_modules > 0;
}

HR_INLINE hr_ints hr_gather_layers(const hr_geometry *geometry, const hr_hits *hits, hr_ints index,
                                   const hr_fit_hit *hit)
{
    if (hits->layer)
        return hr_gather(hits->layer, index);
    hr_floats r = hr_sqrt(hr_fma(hit->x, hit->x, hit->y * hit->y));
    hr_ints layer = {0};
    for (int lane = 0; lane < HR_LANES; lane++)
        layer[lane] = hr_nearest_layer(geometry, r[lane], hit->z[lane]);
    return layer;
}

/* The axes of a sensor that is known only by its layer: along r phi, and along z or r. */
HR_INLINE void hr_guess_axes(const hr_geometry *geometry, hr_ints layer, const hr_fit_hit *hit, hr_floats u[3],
                             hr_floats v[3])
{
    hr_mask is_barrel = {0};
    for (int lane = 0; lane < HR_LANES; lane++)
        is_barrel[lane] = -(int32_t)geometry->layers[layer[lane]].is_barrel;
    hr_floats r2 = hr_fma(hit->x, hit->x, hit->y * hit->y), zero = hr_floats_of(0), one = hr_floats_of(1);
    hr_floats over_r = 1 / hr_sqrt(hr_max(r2, hr_floats_of(FLT_MIN)));
    hr_floats cosine = hr_select(r2 >= FLT_MIN, hit->x * over_r, one), sine = hit->y * over_r;
    u[0] = -sine;
    u[1] = cosine;
    u[2] = zero;
    v[0] = hr_select(is_barrel, zero, cosine);
    v[1] = hr_select(is_barrel, zero, sine);
    v[2] = hr_select(is_barrel, one, zero);
}

HR_INLINE hr_floats hr_gather_variance(const float *variance, hr_ints index, const float *sigma, hr_ints layer)
{
    if (variance)
        return hr_gather(variance, index);
    hr_floats of_layer = hr_gather(sigma, layer * (int32_t)(sizeof(hr_layer) / sizeof(float)));
    return of_layer * of_layer;
}

HR_INLINE void hr_gather_hit(const hr_pixel_config *config, const hr_hits *hits, hr_ints index, hr_fit_hit *hit)
{
    const hr_geometry *geometry = &config->geometry;
    bool exact = config->settings.exact_fit, has_modules = hr_has_modules(geometry, hits);
    hit->x = hr_gather(hits->x, index);
    hit->y = hr_gather(hits->y, index);
    hit->z = hr_gather(hits->z, index);
    hr_ints layer = {0};
    if (exact || !has_modules || !hits->var_x || !hits->var_y)
        layer = hr_gather_layers(geometry, hits, index, hit);
    hr_floats u[3], v[3];
    if (has_modules) {
        enum {
            FLOATS = sizeof(hr_module) / sizeof(float),
            U = offsetof(hr_module, u) / sizeof(float),
            V = offsetof(hr_module, v) / sizeof(float)
        };
        hr_floats module[FLOATS];
        hr_load_records((const float *)geometry->modules, FLOATS, hr_gather(hits->module, index), FLOATS, module);
        HR_UNROLL
        for (int a = 0; a < 3; a++) {
            u[a] = module[U + a];
            v[a] = module[V + a];
        }
    } else {
        hr_guess_axes(geometry, layer, hit, u, v);
    }
    hit->material = exact ? HR_GATHER_MEMBER(geometry->layers, material, layer) : hr_floats_of(0);
    HR_UNROLL
    for (int a = 0; a < 3; a++)
        hit->normal[a] = hr_fma(u[(a + 1) % 3], v[(a + 2) % 3], -u[(a + 2) % 3] * v[(a + 1) % 3]);

    if (hits->covariance[0]) {
        HR_UNROLL
        for (int j = 0; j < 6; j++)
            hit->covariance[j] = hr_gather(hits->covariance[j], index);
    } else {
        hr_floats least = hr_floats_of(config->settings.min_hit_error * config->settings.min_hit_error);
        hr_floats var_u = hr_max(hr_gather_variance(hits->var_x, index, &geometry->layers->sigma_u, layer), least);
        hr_floats var_v = hr_max(hr_gather_variance(hits->var_y, index, &geometry->layers->sigma_v, layer), least);
        HR_UNROLL
        for (int a = 0; a < 3; a++) {
            HR_UNROLL
            for (int b = 0; b <= a; b++)
                hit->covariance[hr_at(a, b)] = hr_fma(var_u * u[a], u[b], var_v * v[a] * v[b]);
        }
    }
    HR_UNROLL
    for (int a = 0; a < 3; a++)
        hit->covariance[hr_at(a, a)] += config->settings.alignment_error * config->settings.alignment_error;
}

#endif
