/* The vertex finder's constants. Lengths are in cm. */
#ifndef HR_PHYSICS_VERTEX_Z_SETTINGS_H
#define HR_PHYSICS_VERTEX_Z_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { HR_BY_DENSITY, HR_DBSCAN, HR_ITERATIVE } hr_vertex_finder;

typedef struct {
    hr_vertex_finder finder;
    float max_distance, max_chi2; /* two tracks are near within the first, and compatible within both */
    float max_seed_error;         /* a track with a larger error has no density */
    int32_t min_neighbours;
    float min_share; /* of the largest cluster's tracks, that a cluster needs to become a vertex */
    double first_outlier_chi2, outlier_chi2; /* before and after the split */
    double split_chi2, split_separation2;
    int32_t split_min_tracks, split_rounds;
    bool mend_error;
} hr_vertex_settings;

#endif
