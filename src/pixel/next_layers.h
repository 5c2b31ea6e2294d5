/* Which layers follow each other, as seen from the origin. */
#ifndef HR_PIXEL_NEXT_LAYERS_H
#define HR_PIXEL_NEXT_LAYERS_H

#include "pixel/geometry.h"

/* The radius at which the line z = slope * r meets a layer; 0 if it misses. */
static inline double hr_radius_of_crossing(const hr_layer *layer, double slope)
{
    double r = layer->is_barrel ? layer->position : layer->position / slope, along = layer->is_barrel ? slope * r : r;
    return r > 0 && along >= layer->min_reach && along <= layer->max_reach ? r : 0;
}

static inline void hr_follow_line(const hr_geometry *geometry, double slope, uint64_t next[HR_MAX_LAYERS])
{
    double r[HR_MAX_LAYERS];
    for (int32_t l = 0; l < geometry->n_layers; l++)
        r[l] = hr_radius_of_crossing(&geometry->layers[l], slope);
    for (int32_t inner = 0; inner < geometry->n_layers; inner++) {
        int32_t outer = -1;
        for (int32_t l = 0; r[inner] > 0 && l < geometry->n_layers; l++)
            outer = r[l] > r[inner] && (outer < 0 || r[l] < r[outer]) ? l : outer;
        if (outer >= 0)
            next[inner] |= UINT64_C(1) << outer;
    }
}

/* Sets a bit of next[inner] for each layer that some line meets right after `inner`. Lines reach |eta| = 5. */
static inline void hr_find_next_layers(const hr_geometry *geometry, uint64_t next[HR_MAX_LAYERS])
{
    enum { N_SLOPES = 180 };
    double slope = 0.01;
    for (int step = 0; step < N_SLOPES; step++) {
        hr_follow_line(geometry, slope, next);
        hr_follow_line(geometry, -slope, next);
        slope *= 1.051;
    }
}

#endif
