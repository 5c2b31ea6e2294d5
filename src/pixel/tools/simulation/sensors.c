/* A grid of cubes lists the modules that a step with its middle in each could meet. Ideal layers are tried in turn. */
#include "pixel/tools/simulation/sensors.h"

#include <math.h>

#define OVERLAP_GAP 0.2 /* cm from an ideal layer to its second sheet */

struct hr_sensors {
    const hr_module *modules;
    hr_sim_surface *surfaces; /* the modules, then those outside the grid */
    int32_t n_modules, n_surfaces;
    double max_r, max_z;
    double corner[3], cells_per_cm;
    int32_t n_cells[3];
    int64_t *first; /* by cell, and one more: where its part of `listed` starts */
    int32_t *listed;
};

static double extent(const hr_module *module, int axis)
{
    return hr_half_u(module) * fabsf(module->u[axis]) + hr_half_v(module) * fabsf(module->v[axis]);
}

static void add_module(hr_sensors *sensors, const hr_module *module)
{
    hr_sim_surface surface = {.kind = HR_MODULE, .layer = module->layer, .module = sensors->n_surfaces};
    double centre[3], far[3];
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        surface.normal[i] = (double)module->u[j] * module->v[k] - (double)module->u[k] * module->v[j];
        centre[i] = module->centre[i];
        far[i] = fabs(centre[i]) + extent(module, i);
        surface.position += surface.normal[i] * centre[i];
    }
    sensors->max_r = fmax(sensors->max_r, hr_sim_transverse(far));
    sensors->max_z = fmax(sensors->max_z, far[2]);
    sensors->surfaces[sensors->n_surfaces++] = surface;
}

/* A layer of unstated reach ends where the others do. */
static void add_ideal_layers(hr_sensors *sensors, const hr_geometry *geometry)
{
    for (int32_t i = 0; i < geometry->n_layers; i++) {
        const hr_layer *layer = &geometry->layers[i];
        double *across = layer->is_barrel ? &sensors->max_r : &sensors->max_z;
        double *along = layer->is_barrel ? &sensors->max_z : &sensors->max_r;
        double reach = layer->is_barrel ? fmaxf(-layer->min_reach, layer->max_reach) : layer->max_reach;
        *across = fmax(*across, fabsf(layer->position) + 2 * OVERLAP_GAP);
        *along = fmax(*along, reach < 1e4 ? reach : fabsf(layer->position) * (layer->is_barrel ? 3 : 0.3));
        hr_sim_surface surface = {
            HR_IDEAL_LAYER, i, -1, layer->is_barrel, layer->position, {0, 0, 1}, layer->min_reach, layer->max_reach};
        sensors->surfaces[sensors->n_surfaces++] = surface;
        surface.kind = HR_IDEAL_OVERLAP;
        surface.position += copysign(OVERLAP_GAP, surface.position);
        sensors->surfaces[sensors->n_surfaces++] = surface;
    }
}

static int32_t cell_along(const hr_sensors *sensors, int axis, double at)
{
    double cell = (at - sensors->corner[axis]) * sensors->cells_per_cm;
    return cell < 0 ? 0 : cell >= sensors->n_cells[axis] ? sensors->n_cells[axis] - 1 : (int32_t)cell;
}

static int64_t cell_at(const hr_sensors *sensors, const int32_t cell[3])
{
    return ((int64_t)cell[2] * sensors->n_cells[1] + cell[1]) * sensors->n_cells[0] + cell[0];
}

/* Counts the module in its cells or, once `listed` is there, files it from the end of each. */
static void file_module(hr_sensors *sensors, int32_t number)
{
    const hr_module *module = &sensors->modules[number];
    int32_t low[3], high[3], cell[3];
    for (int i = 0; i < 3; i++) {
        low[i] = cell_along(sensors, i, module->centre[i] - extent(module, i) - HR_LONGEST_STEP / 2);
        high[i] = cell_along(sensors, i, module->centre[i] + extent(module, i) + HR_LONGEST_STEP / 2);
    }
    for (cell[2] = low[2]; cell[2] <= high[2]; cell[2]++)
        for (cell[1] = low[1]; cell[1] <= high[1]; cell[1]++)
            for (cell[0] = low[0]; cell[0] <= high[0]; cell[0]++) {
                int64_t *first = &sensors->first[cell_at(sensors, cell)];
                if (sensors->listed)
                    sensors->listed[--*first] = number;
                else
                    ++*first;
            }
}

static bool make_grid(hr_sensors *sensors, hr_arena *memory)
{
    const double most_cells[3] = {64, 64, 512}, half[3] = {sensors->max_r, sensors->max_r, sensors->max_z};
    sensors->cells_per_cm = 1 / HR_LONGEST_STEP;
    for (int i = 0; i < 3; i++)
        sensors->cells_per_cm = fmin(sensors->cells_per_cm, most_cells[i] / (2 * half[i]));
    int64_t n = 1;
    for (int i = 0; i < 3; i++) {
        sensors->corner[i] = -half[i];
        sensors->n_cells[i] = sensors->n_modules ? (int32_t)(2 * half[i] * sensors->cells_per_cm) + 1 : 1;
        n *= sensors->n_cells[i];
    }
    sensors->first = hr_arena_zeros(memory, n + 1, sizeof *sensors->first);
    if (!sensors->first)
        return false;
    for (int32_t m = 0; m < sensors->n_modules; m++)
        file_module(sensors, m);
    for (int64_t cell = 0; cell < n; cell++)
        sensors->first[cell + 1] += sensors->first[cell];
    sensors->listed = hr_arena_zeros(memory, sensors->first[n], sizeof *sensors->listed);
    for (int32_t m = 0; sensors->listed && m < sensors->n_modules; m++)
        file_module(sensors, m);
    return sensors->listed;
}

hr_sensors *hr_index_sensors(const hr_geometry *geometry, double pipe_radius, hr_arena *memory)
{
    hr_sensors *sensors = hr_arena_take(memory, sizeof *sensors);
    hr_sim_surface *surfaces =
        hr_arena_zeros(memory, geometry->n_modules + 2 * geometry->n_layers + 1, sizeof *surfaces);
    if (!sensors || !surfaces)
        return NULL;
    *sensors = (hr_sensors){.modules = geometry->modules, .surfaces = surfaces, .n_modules = geometry->n_modules};
    for (int32_t m = 0; m < geometry->n_modules; m++)
        add_module(sensors, &geometry->modules[m]);
    if (geometry->n_modules == 0)
        add_ideal_layers(sensors, geometry);
    surfaces[sensors->n_surfaces++] = (hr_sim_surface){HR_PIPE, -1, -1, true, pipe_radius, {0}, -INFINITY, INFINITY};
    return make_grid(sensors, memory) ? sensors : NULL;
}

bool hr_is_inside(const hr_sensors *sensors, const double at[3])
{
    return fabs(at[2]) <= sensors->max_z && at[0] * at[0] + at[1] * at[1] <= sensors->max_r * sensors->max_r;
}

static double plane_height(const hr_sim_surface *plane, const double at[3])
{
    return plane->normal[0] * at[0] + plane->normal[1] * at[1] + plane->normal[2] * at[2] - plane->position;
}

double hr_height_above(const hr_sim_surface *surface, const double at[3], double normal[3])
{
    memcpy(normal, surface->normal, sizeof surface->normal);
    if (!surface->is_cylinder)
        return plane_height(surface, at);
    double r = fmax(hr_sim_transverse(at), 1e-9);
    normal[0] = at[0] / r;
    normal[1] = at[1] / r;
    normal[2] = 0;
    return r - surface->position;
}

static bool covers(const hr_sensors *sensors, const hr_sim_surface *surface, double at[3])
{
    if (surface->kind != HR_MODULE) {
        double reach = surface->is_cylinder ? at[2] : hr_sim_transverse(at);
        return reach >= surface->min_reach && reach <= surface->max_reach;
    }
    const hr_module *module = &sensors->modules[surface->module];
    for (int i = 0; i < 3; i++)
        at[i] -= module->centre[i];
    return fabs(hr_along(module->u, at)) < hr_half_u(module) && fabs(hr_along(module->v, at)) < hr_half_v(module);
}

typedef struct {
    const double *from, *to;
    const hr_sim_surface *skipped, *first;
    double fraction;
} search;

static void try_surface(const hr_sensors *sensors, const hr_sim_surface *surface, double before, double after,
                        search *best)
{
    double fraction = before / (before - after), at[3];
    for (int i = 0; i < 3; i++)
        at[i] = best->from[i] + fraction * (best->to[i] - best->from[i]);
    if (fraction < best->fraction && surface != best->skipped && covers(sensors, surface, at)) {
        best->first = surface;
        best->fraction = fraction;
    }
}

const hr_sim_surface *hr_first_surface(const hr_sensors *sensors, const double from[3], const double to[3],
                                       const hr_sim_surface *skipped, double *fraction)
{
    search best = {from, to, skipped, NULL, 1};
    int32_t cell[3];
    for (int i = 0; i < 3; i++)
        cell[i] = cell_along(sensors, i, (from[i] + to[i]) / 2);
    const int64_t *range = &sensors->first[cell_at(sensors, cell)];
    for (int64_t i = range[0]; i < range[1]; i++) {
        const hr_sim_surface *plane = &sensors->surfaces[sensors->listed[i]];
        double before = plane_height(plane, from), after = plane_height(plane, to);
        if (before * after < 0)
            try_surface(sensors, plane, before, after, &best);
    }
    double r_from = hr_sim_transverse(from), r_to = hr_sim_transverse(to);
    for (int32_t i = sensors->n_modules; i < sensors->n_surfaces; i++) {
        const hr_sim_surface *ideal = &sensors->surfaces[i];
        double before = (ideal->is_cylinder ? r_from : from[2]) - ideal->position;
        double after = (ideal->is_cylinder ? r_to : to[2]) - ideal->position;
        if (before * after < 0)
            try_surface(sensors, ideal, before, after, &best);
    }
    *fraction = best.fraction;
    return best.first;
}
