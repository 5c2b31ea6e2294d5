/* Finds the surface that a short step crosses: a module, an ideal layer where there are none, or the beam pipe. */
#ifndef HR_PIXEL_TOOLS_SIMULATION_SENSORS_H
#define HR_PIXEL_TOOLS_SIMULATION_SENSORS_H

#include "pixel/tools/simulation/simulation.h"

#define HR_LONGEST_STEP 1.5 /* cm */

typedef struct {
    enum { HR_PIPE, HR_MODULE, HR_IDEAL_LAYER, HR_IDEAL_OVERLAP } kind;
    int32_t layer, module; /* -1 where there is none */
    bool is_cylinder;
    double position;             /* its radius, or the plane's distance along `normal` */
    double normal[3];            /* of a plane */
    double min_reach, max_reach; /* of an ideal layer */
} hr_sim_surface;

/* NULL if the memory has run out. */
hr_sensors *hr_index_sensors(const hr_geometry *geometry, double pipe_radius, hr_arena *memory);

/* Whether a point is within the cylinder that holds every sensor. */
bool hr_is_inside(const hr_sensors *sensors, const double at[3]);

/* The first surface but `skipped` on the chord, and the fraction of the chord before it. NULL if there is none. */
const hr_sim_surface *hr_first_surface(const hr_sensors *sensors, const double from[3], const double to[3],
                                       const hr_sim_surface *skipped, double *fraction);

/* The signed distance of a point, and the normal there. */
double hr_height_above(const hr_sim_surface *surface, const double at[3], double normal[3]);

/* The module's own half sizes, or else those of a CMS module. */
static inline double hr_half_u(const hr_module *module) { return module->half_u > 0 ? module->half_u : 0.81; }
static inline double hr_half_v(const hr_module *module) { return module->half_v > 0 ? module->half_v : 3.24; }

static inline double hr_along(const float axis[3], const double vector[3])
{
    return axis[0] * vector[0] + axis[1] * vector[1] + axis[2] * vector[2];
}

#endif
