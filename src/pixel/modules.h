/* A pixel detector's modules: nominal ones from its description, or the caller's own. */
#ifndef HR_PIXEL_MODULES_H
#define HR_PIXEL_MODULES_H

#include "pixel/geometry.h"

hepreco_status hr_check_module(const hr_module *module, int32_t n_layers, hr_error *error);

/* From the description's "modules". The layers must have been read. */
hepreco_status hr_place_modules(hr_setup *setup, const json_t *object, hr_geometry *geometry, hr_error *error);

/* Replaces them by the conditions table "modules", if it is given. */
hepreco_status hr_take_given_modules(hr_setup *setup, hr_geometry *geometry, hr_error *error);

#endif
