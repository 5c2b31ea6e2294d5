/* Nominal modules, from rings of ladders or blades. docs/detectors.md describes the format. */
#include "pixel/modules.h"

#include "math/elementary.h"

#include <math.h>

enum { MAX_MODULES = 1 << 20 };

typedef struct {
    float width, length;
    const json_t *rings;
} layout;

#define LAYOUT(name, type) {#name, type, offsetof(layout, name), NULL, "", "", 1e-3, 1e3}
static const hr_option layout_keys[] = {LAYOUT(width, HR_FLOAT), LAYOUT(length, HR_FLOAT), LAYOUT(rings, HR_JSON), {0}};

typedef struct {
    const json_t *layers, *radii, *z_steps, *u, *v;
    int32_t around, along, seam;
    double first_phi, z, spacing, seam_step;
    float width; /* 0 for the layout's */
    bool flips;
} ring;

#define RING(name, type, fallback, least, greatest)                                                                    \
    {#name, type, offsetof(ring, name), fallback, "", "", least, greatest}
static const hr_option ring_keys[] = {RING(layers, HR_JSON, NULL, 0, 0),
                                      RING(around, HR_INT, NULL, 1, 1000),
                                      RING(along, HR_INT, "1", 1, 1000),
                                      RING(first_phi, HR_DOUBLE, "0", -360, 360),
                                      RING(radii, HR_JSON, NULL, 0, 0),
                                      RING(z, HR_DOUBLE, "0", -1e3, 1e3),
                                      RING(z_steps, HR_JSON, "", 0, 0),
                                      RING(spacing, HR_DOUBLE, "0", 0, 1e3),
                                      RING(seam, HR_INT, "0", 0, 1000),
                                      RING(seam_step, HR_DOUBLE, "0", 0, 1e3),
                                      RING(u, HR_JSON, "", 0, 0),
                                      RING(v, HR_JSON, "", 0, 0),
                                      RING(width, HR_FLOAT, "0", 0, 1e3),
                                      RING(flips, HR_FLAG, "false", 0, 0),
                                      {0}};

/* An absent list passes. A length of 0 stands for any. */
static hepreco_status check_list(const json_t *list, const char *name, size_t length, double least, double greatest,
                                 hr_error *error)
{
    size_t n = json_array_size(list);
    if (list && (n == 0 || (length && n != length)))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s must be a list in brackets, of %s", name,
                       length ? "three numbers" : "one number or more");
    for (size_t i = 0; i < n; i++) {
        const json_t *item = json_array_get(list, i);
        if (!json_is_number(item) || json_number_value(item) < least || json_number_value(item) > greatest)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s[%zu] must be a number from %g to %g", name, i, least,
                           greatest);
    }
    return HEPRECO_OK;
}

/* The list repeats. */
static double item_of(const json_t *list, int32_t i)
{
    return list ? json_number_value(json_array_get(list, (size_t)i % json_array_size(list))) : 0;
}

static hepreco_status read_ring(const json_t *object, int32_t n_layers, ring *out, hr_error *error)
{
    HR_TRY(hr_read_options(ring_keys, object, out, error));
    HR_TRY(check_list(out->layers, "layers", 0, 0, n_layers - 1, error));
    for (int32_t i = 0; i < (int32_t)json_array_size(out->layers); i++)
        if (item_of(out->layers, i) != trunc(item_of(out->layers, i)))
            return hr_fail(error, HEPRECO_ERR_INPUT, "layers[%d] must be a whole number", i);
    if (out->along > 1 && out->spacing == 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "a ladder of %d modules needs a spacing", out->along);
    HR_TRY(check_list(out->radii, "radii", 0, 1e-3, 5e3, error));
    HR_TRY(check_list(out->z_steps, "z_steps", 0, -1e3, 1e3, error));
    HR_TRY(check_list(out->u, "u", 3, -1, 1, error));
    return check_list(out->v, "v", 3, -1, 1, error);
}

static bool is_on_layer(const ring *pattern, int32_t layer)
{
    for (int32_t i = 0; i < (int32_t)json_array_size(pattern->layers); i++)
        if (item_of(pattern->layers, i) == layer)
            return true;
    return false;
}

/* From the components along r, phi and z, which are `usual` if the ring gives none. */
static void turn_axis(const json_t *given, const double usual[3], double sine, double cosine, double sign, double side,
                      float axis[3])
{
    double local[3];
    for (int i = 0; i < 3; i++)
        local[i] = sign * (given ? item_of(given, i) : usual[i]);
    axis[0] = (float)(cosine * local[0] - sine * local[1]);
    axis[1] = (float)(sine * local[0] + cosine * local[1]);
    axis[2] = (float)(side * local[2]);
}

/* Discs at negative z are mirror images, with u reversed so that the axes stay right-handed. */
static hr_module place(const ring *pattern, const hr_layer *layer, int32_t ladder, int32_t step)
{
    static const double along_r[3] = {1, 0, 0}, along_phi[3] = {0, 1, 0}, along_z[3] = {0, 0, 1};
    hr_doubles sine, cosine;
    hr_sincos(hr_doubles_of((pattern->first_phi + 360.0 * ladder / pattern->around) * (HR_PI / 180)), &sine, &cosine);
    double side = layer->position < 0 ? -1 : 1, sign = pattern->flips && ladder % 2 ? -side : side;
    bool is_at_seam = 2 * (ladder - pattern->seam) % pattern->around == 0;
    double r = item_of(pattern->radii, ladder) + (is_at_seam ? pattern->seam_step : 0);
    double z = pattern->z + item_of(pattern->z_steps, ladder) + (step - (pattern->along - 1) / 2.0) * pattern->spacing;
    hr_module module = {.centre = {(float)(r * cosine[0]), (float)(r * sine[0]),
                                   (float)(layer->is_barrel ? z : layer->position + side * z)}};
    turn_axis(pattern->u, along_phi, sine[0], cosine[0], sign, side, module.u);
    turn_axis(pattern->v, layer->is_barrel ? along_z : along_r, sine[0], cosine[0], 1, side, module.v);
    return module;
}

static hepreco_status place_ring(const layout *all, const ring *pattern, int32_t layer, hr_module *modules,
                                 hr_geometry *geometry, hr_error *error)
{
    for (int32_t i = 0; i < pattern->around * pattern->along; i++) {
        hr_module *module = &modules[geometry->n_modules++];
        *module = place(pattern, &geometry->layers[layer], i / pattern->along, i % pattern->along);
        module->layer = layer;
        module->half_u = (pattern->width > 0 ? pattern->width : all->width) / 2;
        module->half_v = all->length / 2;
        HR_TRY(hr_check_module(module, geometry->n_layers, error));
    }
    return HEPRECO_OK;
}

static hepreco_status place_layer(const layout *all, const ring *rings, int32_t layer, hr_module *modules,
                                  hr_geometry *geometry, hr_error *error)
{
    int32_t first = geometry->n_modules;
    for (size_t i = 0; i < json_array_size(all->rings); i++)
        if (is_on_layer(&rings[i], layer) && place_ring(all, &rings[i], layer, modules, geometry, error))
            return hr_locate(error, "rings[%zu]", i);
    if (geometry->n_modules == first)
        return hr_fail(error, HEPRECO_ERR_INPUT, "no ring lies on layer %d", layer);
    return HEPRECO_OK;
}

hepreco_status hr_place_modules(hr_setup *setup, const json_t *object, hr_geometry *geometry, hr_error *error)
{
    layout all;
    HR_TRY(hr_read_options(layout_keys, object, &all, error));
    size_t n_rings = json_array_size(all.rings), most = 0;
    if (n_rings == 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "rings must be a list in brackets, and not empty");
    ring *rings = hr_setup_take(setup, sizeof *rings * n_rings);
    if (!rings)
        return hr_out_of_memory(error);
    for (size_t i = 0; i < n_rings; i++) {
        if (read_ring(json_array_get(all.rings, i), geometry->n_layers, &rings[i], error))
            return hr_locate(error, "rings[%zu]", i);
        most += json_array_size(rings[i].layers) * (size_t)rings[i].around * (size_t)rings[i].along;
    }
    if (most > MAX_MODULES)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the rings hold %zu modules, more than %d", most, MAX_MODULES);
    hr_module *modules = hr_setup_take(setup, sizeof *modules * most);
    if (!modules)
        return hr_out_of_memory(error);
    geometry->modules = modules;
    for (int32_t layer = 0; layer < geometry->n_layers; layer++)
        HR_TRY(place_layer(&all, rings, layer, modules, geometry, error));
    return HEPRECO_OK;
}
