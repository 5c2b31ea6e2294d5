#include "pixel/modules.h"

#include "pixel/placement.h"
#include "pixel/tables.h"

#include <math.h>

static float dot(const float a[3], const float b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

hepreco_status hr_check_module(const hr_module *module, int32_t n_layers, hr_error *error)
{
    const float slack = 0.01F; /* for axes written with few digits */
    if (module->layer < 0 || module->layer >= n_layers)
        return hr_fail(error, HEPRECO_ERR_INPUT, "layer %d is not one of the detector's, 0 to %d", module->layer,
                       n_layers - 1);
    if (!(dot(module->centre, module->centre) < 1e8F))
        return hr_fail(error, HEPRECO_ERR_INPUT, "x, y and z must be numbers within 100 m of the origin");
    if (!(fabsf(dot(module->u, module->u) - 1) < slack && fabsf(dot(module->v, module->v) - 1) < slack &&
          fabsf(dot(module->u, module->v)) < slack))
        return hr_fail(error, HEPRECO_ERR_INPUT, "the axes u and v must be unit vectors at right angles");
    return HEPRECO_OK;
}

static hepreco_status take_row(const hr_module_rows *given, int32_t row, const hr_geometry *nominal, hr_module *modules,
                               hr_error *error)
{
    int32_t number = given->module[row];
    if (number < 0 || number >= given->n_rows)
        return hr_fail(error, HEPRECO_ERR_INPUT, "module %d: the %d modules must be numbered from 0, without gaps",
                       number, given->n_rows);
    hr_module *module = &modules[number];
    if (dot(module->u, module->u) > 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "module %d is repeated", number);
    *module = (hr_module){.centre = {given->x[row], given->y[row], given->z[row]},
                          .u = {given->ux[row], given->uy[row], given->uz[row]},
                          .v = {given->vx[row], given->vy[row], given->vz[row]},
                          .layer = given->layer[row]};
    if (number < nominal->n_modules) {
        module->half_u = nominal->modules[number].half_u;
        module->half_v = nominal->modules[number].half_v;
    }
    return hr_check_module(module, nominal->n_layers, error) ? hr_locate(error, "module %d", number) : HEPRECO_OK;
}

/* A wrong unit, numbering or detector shows in most modules. */
static hepreco_status check_places(const hr_geometry *geometry, const hr_module *modules, int32_t n, hr_error *error)
{
    int32_t n_far = 0, n_elsewhere = 0;
    for (const hr_module *module = modules; module < modules + n; module++) {
        float r = hypotf(module->centre[0], module->centre[1]), z = module->centre[2];
        n_far += hr_is_out_of_scale(&geometry->layers[module->layer], r, z);
        n_elsewhere += hr_is_on_another_layer(geometry, module->layer, r, z);
    }
    if (n_far <= n / 2 && n_elsewhere <= n / 2)
        return HEPRECO_OK;
    if (n_far > n / 2)
        hr_fail(error, HEPRECO_ERR_INPUT,
                "%d of the %d modules are far from their layers: is it the right detector, and are the units cm?",
                n_far, n);
    else
        hr_fail(
            error, HEPRECO_ERR_INPUT,
            "%d of the %d modules lie on another layer than their own: layers count from 0, in the detector's order",
            n_elsewhere, n);
    error->table = "modules";
    error->row = -1;
    return error->status;
}

hepreco_status hr_take_given_modules(hr_setup *setup, hr_geometry *geometry, hr_error *error)
{
    hr_module_rows given = {.rows = setup->conditions[HR_PIXEL_MODULES]};
    if (!given.first_row)
        return HEPRECO_OK;
    if (given.n_rows == 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the table of modules is empty");
    hr_module *modules = hr_setup_take(setup, sizeof *modules * (size_t)given.n_rows);
    if (!modules)
        return hr_out_of_memory(error);
    for (int32_t row = 0; row < given.n_rows; row++)
        if (take_row(&given, row, geometry, modules, error)) {
            error->table = "modules";
            error->row = row;
            return error->status;
        }
    HR_TRY(check_places(geometry, modules, given.n_rows, error));
    geometry->modules = modules;
    geometry->n_modules = given.n_rows;
    return HEPRECO_OK;
}
