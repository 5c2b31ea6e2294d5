/* Whether a point can be on the layer that it claims: the test for wrong units and wrong numbering. */
#ifndef HR_PIXEL_PLACEMENT_H
#define HR_PIXEL_PLACEMENT_H

#include "pixel/geometry.h"

static inline float hr_distance_to_layer(const hr_layer *layer, float r, float z)
{
    float along = layer->is_barrel ? z : r, across = (layer->is_barrel ? r : z) - layer->position;
    float beyond = along > layer->max_reach ? along - layer->max_reach : layer->min_reach - along;
    return __builtin_fabsf(across) + (beyond > 0 ? beyond : 0);
}

/* By a factor, as in mm or m. */
static inline bool hr_is_out_of_scale(const hr_layer *layer, float r, float z)
{
    float ratio = (layer->is_barrel ? r : z) / layer->position;
    float reach = layer->max_reach > -layer->min_reach ? layer->max_reach : -layer->min_reach;
    return !(ratio > 1 / 3.0F && ratio < 3) || (reach > 0 && __builtin_fabsf(layer->is_barrel ? z : r) > 2 * reach);
}

static inline bool hr_is_on_another_layer(const hr_geometry *geometry, int32_t layer, float r, float z)
{
    const float slack = 1; /* cm: modules are staggered and tilted */
    float own = hr_distance_to_layer(&geometry->layers[layer], r, z);
    for (int32_t other = 0; own > slack && other < geometry->n_layers; other++)
        if (3 * hr_distance_to_layer(&geometry->layers[other], r, z) < own)
            return true;
    return false;
}

#endif
