/* From the conditions to the constants of the stages before the hits. */
#include "pixel/readout.h"
#include "pixel/tables.h"

#include <math.h>

typedef struct {
    hr_setup *setup;
    const hr_readout_settings *settings;
    const hr_geometry *geometry;
    hr_readout *readout;
    hr_error *error;
} preparation;

#define REFUSE(p, ...) hr_fail((p)->error, HEPRECO_ERR_INPUT, __VA_ARGS__)

static bool is_within(int32_t value, int32_t first, int32_t count) { return value >= first && value - first < count; }

static bool has_phase1_sensors(const hr_readout_settings *settings)
{
    return settings->sensor_rows == HR_MODULE_ROWS && settings->sensor_cols == HR_MODULE_COLS;
}

/* A table with a row for each module, in any order. */
static hepreco_status check_modules(const preparation *p, const char *name, const int32_t *module, int32_t n_rows)
{
    int32_t n = p->geometry->n_modules;
    if (n_rows != n)
        return REFUSE(p, "%s: it has %d modules, but the detector %s has %d", name, n_rows, p->setup->origin, n);
    bool *seen = hr_setup_take(p->setup, (size_t)n);
    if (!seen)
        return hr_out_of_memory(p->error);
    for (int32_t i = 0; i < n; i++) {
        if (!is_within(module[i], 0, n) || seen[module[i]])
            return REFUSE(p, "%s, row %d: module %d is repeated, or not of this detector", name, i, module[i]);
        seen[module[i]] = true;
    }
    return HEPRECO_OK;
}

static hepreco_status order_feds(const preparation *p, const hr_cabling_rows *cabling)
{
    hr_fed_rows feds = {.rows = p->setup->conditions[HR_PIXEL_FEDS]};
    int32_t place[HR_N_FEDS];
    for (int i = 0; i < HR_N_FEDS; i++)
        place[i] = -1;
    for (int32_t i = 0; !feds.first_row && i < cabling->n_rows; i++)
        place[cabling->fed[i] - HR_FIRST_FED] = cabling->fed[i] - HR_FIRST_FED;
    for (int32_t i = 0; feds.first_row && i < feds.n_rows; i++) {
        if (!is_within(feds.fed[i], HR_FIRST_FED, HR_N_FEDS) || place[feds.fed[i] - HR_FIRST_FED] >= 0)
            return REFUSE(p, "feds, row %d: FED %d is repeated, or not within 1200 to 1349", i, feds.fed[i]);
        place[feds.fed[i] - HR_FIRST_FED] = i;
    }
    p->readout->fed_place = hr_setup_share(p->setup, place, sizeof place);
    return HEPRECO_OK;
}

static int32_t describe_chip(uint32_t det_id, int32_t chip, int32_t layer)
{
    int32_t place = chip % 8;
    bool cols_fall = (chip < 8) != hr_is_turned(det_id);
    return (cols_fall ? (HR_ROC_COLS * (8 - place) - 1) | HR_SLOT_COLS_FALL : HR_ROC_COLS * place) |
           (hr_has_row_and_col_words(det_id) ? HR_SLOT_ROW_AND_COL : 0) | (layer == 0 ? HR_SLOT_LAYER0 : 0);
}

static hepreco_status prepare_cabling(const preparation *p)
{
    const int32_t unconnected = (HR_FIRST_ERROR - HR_UNKNOWN_ROC) * HR_SLOT_MODULE;
    hr_cabling_rows map = {.rows = p->setup->conditions[HR_PIXEL_CABLING]};
    if (!map.first_row)
        return HEPRECO_OK;
    int32_t *slots = hr_setup_take(p->setup, sizeof *slots * (HR_N_SLOTS + 1));
    uint32_t *det_ids = hr_setup_take(p->setup, sizeof *det_ids * HR_N_SLOTS);
    if (!slots || !det_ids)
        return hr_out_of_memory(p->error);
    for (int32_t slot = 0; slot < HR_N_SLOTS; slot++) {
        slots[slot] = unconnected;
        det_ids[slot] = UINT32_MAX;
    }
    slots[HR_N_SLOTS] = unconnected;
    for (int32_t i = 0; i < map.n_rows; i++) {
        if (!is_within(map.fed[i], HR_FIRST_FED, HR_N_FEDS) || !is_within(map.link[i], 1, HR_LINKS) ||
            !is_within(map.roc[i], 1, HR_ROCS) || !is_within(map.chip[i], 0, 16))
            return REFUSE(p,
                          "cabling, row %d: FED %d, link %d, roc %d, chip %d is not within 1200-1349, 1-48, 1-8, 0-15",
                          i, map.fed[i], map.link[i], map.roc[i], map.chip[i]);
        if (!is_within(map.module[i], 0, p->geometry->n_modules) || map.module[i] > INT32_MAX / HR_SLOT_MODULE)
            return REFUSE(p, "cabling, row %d: module %d is not of the detector %s", i, map.module[i],
                          p->setup->origin);
        int32_t slot = hr_cabling_slot(map.fed[i], map.link[i], map.roc[i]);
        if (slots[slot] != unconnected)
            return REFUSE(p, "cabling, row %d: FED %d, link %d, roc %d is repeated", i, map.fed[i], map.link[i],
                          map.roc[i]);
        slots[slot] = (map.masked && map.masked[i] ? HR_NO_DIGI : map.module[i]) * HR_SLOT_MODULE +
                      describe_chip(map.det_id[i], map.chip[i], p->geometry->modules[map.module[i]].layer);
        det_ids[slot] = map.det_id[i];
    }
    p->readout->slots = hr_setup_share(p->setup, slots, sizeof *slots * (HR_N_SLOTS + 1));
    p->readout->det_ids = hr_setup_share(p->setup, det_ids, sizeof *det_ids * HR_N_SLOTS);
    return order_feds(p, &map);
}

static bool is_moderate(float value) { return fabsf(value) <= 1e4F; }

static hepreco_status prepare_gains(const preparation *p)
{
    hr_gain_rows gains = {.rows = p->setup->conditions[HR_PIXEL_GAINS]};
    hr_gain_scale_rows scale = {.rows = p->setup->conditions[HR_PIXEL_GAIN_SCALE]};
    if (!gains.first_row || !scale.first_row)
        return HEPRECO_OK;
    if (scale.n_rows != 1 || !is_moderate(*scale.min_gain) || !is_moderate(*scale.gain_step) ||
        !is_moderate(*scale.min_pedestal) || !is_moderate(*scale.pedestal_step))
        return REFUSE(p, "gain_scale: it must have one row, of numbers within 10000");
    HR_TRY(check_modules(p, "gains", gains.module, gains.n_rows));
    size_t bytes = sizeof(uint32_t) * HR_MODULE_COLS * (size_t)gains.n_rows;
    uint32_t *table = hr_setup_take(p->setup, bytes);
    if (!table)
        return hr_out_of_memory(p->error);
    for (int32_t i = 0; i < gains.n_rows; i++) {
        int32_t n = gains.first_value[i + 1] - gains.first_value[i];
        if (n != HR_MODULE_COLS)
            return REFUSE(p, "gains, row %d: it has %d columns, not %d", i, n, HR_MODULE_COLS);
        for (int32_t col = 0; col < n; col++)
            table[gains.module[i] * HR_MODULE_COLS + col] = gains.columns[gains.first_value[i] + col];
    }
    hr_readout *readout = p->readout;
    readout->gains = hr_setup_share(p->setup, table, bytes);
    readout->min_gain = *scale.min_gain;
    readout->gain_step = *scale.gain_step;
    readout->min_pedestal = *scale.min_pedestal;
    readout->pedestal_step = *scale.pedestal_step;
    readout->dead = *scale.dead;
    readout->noisy = *scale.noisy;
    return HEPRECO_OK;
}

static void set_errors(hr_sensor_axis *axis, float several, float one, float big, float edge)
{
    axis->variance[HR_SEVERAL_PIXELS] = several * several;
    axis->variance[HR_ONE_PIXEL] = one * one;
    axis->variance[HR_ONE_BIG_PIXEL] = big * big;
    axis->variance[HR_AT_THE_EDGE] = edge * edge;
}

static float slope_per_cm(float z0) { return fabsf(z0) < 1e-6F ? 0 : -1 / z0; }

static int32_t pixels_across(float half_length, float pitch, int32_t most)
{
    return half_length > 0 ? (int32_t)fmaxf(fminf(2 * half_length / pitch + 0.5F, (float)most), 1) : most;
}

void hr_count_pixels(const hr_readout_settings *settings, const hr_module *module, int32_t *n_rows, int32_t *n_cols)
{
    *n_rows = pixels_across(settings->big_pixels ? 0 : module->half_u, settings->pitch_x, settings->sensor_rows);
    *n_cols = pixels_across(settings->big_pixels ? 0 : module->half_v, settings->pitch_y, settings->sensor_cols);
}

void hr_local_origin(const hr_module *module, double origin[3])
{
    const float *u = module->u, *v = module->v;
    origin[0] = origin[1] = origin[2] = 0;
    for (int i = 0; i < 3; i++) {
        double towards = -module->centre[i];
        origin[0] += towards * u[i];
        origin[1] += towards * v[i];
        origin[2] += towards * (u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3]);
    }
}

/* No Lorentz drift, and the errors of its layer. */
static hr_sensor nominal_sensor(const hr_readout_settings *settings, const hr_module *module, const hr_layer *layer)
{
    int32_t n_rows = 0, n_cols = 0;
    hr_count_pixels(settings, module, &n_rows, &n_cols);
    hr_sensor sensor = {.x = {.pitch = settings->pitch_x, .n_pixels = (float)n_rows},
                        .y = {.pitch = settings->pitch_y, .n_pixels = (float)n_cols},
                        .layer = (float)module->layer,
                        .thickness = settings->sensor_thickness};
    for (int i = 0; i < 3; i++) {
        sensor.centre[i] = module->centre[i];
        sensor.x.direction[i] = module->u[i];
        sensor.y.direction[i] = module->v[i];
    }
    double origin[3];
    hr_local_origin(module, origin);
    sensor.x.origin = (float)origin[0];
    sensor.y.origin = (float)origin[1];
    sensor.slope_per_cm = slope_per_cm((float)origin[2]);
    set_errors(&sensor.x, layer->sigma_u, layer->sigma_u, 2 * layer->sigma_u, settings->edge_sigma_x);
    set_errors(&sensor.y, layer->sigma_v, layer->sigma_v, 2 * layer->sigma_v, settings->edge_sigma_y);
    return sensor;
}

/* Lengths in mm or um make the sensor larger than its module, or its errors and drifts larger than any sensor's. */
static hepreco_status check_estimator_units(const preparation *p, const hr_estimator_rows *from, int32_t i,
                                            int32_t rows, int32_t cols)
{
    const hr_module *module = &p->geometry->modules[from->module[i]];
    const float extents[] = {from->pitch_x[i] * (float)rows, from->pitch_y[i] * (float)cols};
    const float sides[] = {2 * module->half_u, 2 * module->half_v};
    for (int axis = 0; axis < 2; axis++)
        if (sides[axis] > 0 && (extents[axis] > 5 * sides[axis] || extents[axis] < sides[axis] / 50))
            return REFUSE(
                p,
                "estimator, row %d: its pitch makes the sensor %g cm across, but the module is %g: are the units cm?",
                i, (double)extents[axis], (double)sides[axis]);
    const float small[] = {from->thickness[i], from->shift_x[i],     from->shift_y[i],     from->width_x[i],
                           from->width_y[i],   from->sigma_x[i],     from->sigma_x_one[i], from->sigma_x_big[i],
                           from->sigma_y[i],   from->sigma_y_one[i], from->sigma_y_big[i]};
    for (int k = 0; k < HR_COUNT(small); k++)
        if (fabsf(small[k]) > 50 * fmaxf(from->pitch_x[i], from->pitch_y[i]))
            return REFUSE(
                p, "estimator, row %d: a thickness, shift, width or sigma of %g is over 50 pixels: are the units cm?",
                i, (double)small[k]);
    return HEPRECO_OK;
}

static hepreco_status apply_estimator(const preparation *p, const hr_estimator_rows *from, int32_t i, hr_sensor *sensor)
{
#define CHECK(kind, name, role)                                                                                        \
    if (!is_moderate(from->name[i]))                                                                                   \
        return REFUSE(p, "estimator, row %d: " #name " %g is not a length within 100 m", i, (double)from->name[i]);
    HR_ESTIMATOR_VALUES(CHECK)
    int32_t rows = from->n_pixels_x ? from->n_pixels_x[i] : (int32_t)sensor->x.n_pixels;
    int32_t cols = from->n_pixels_y ? from->n_pixels_y[i] : (int32_t)sensor->y.n_pixels;
    if (!(from->pitch_x[i] > 0 && from->pitch_y[i] > 0) || !is_within(rows, 1, p->settings->sensor_rows) ||
        !is_within(cols, 1, p->settings->sensor_cols))
        return REFUSE(p, "estimator, row %d: a pitch is not positive, or the pixels exceed sensor_rows or sensor_cols",
                      i);
    HR_TRY(check_estimator_units(p, from, i, rows, cols));
    sensor->x.n_pixels = (float)rows;
    sensor->y.n_pixels = (float)cols;
    sensor->x.pitch = from->pitch_x[i];
    sensor->y.pitch = from->pitch_y[i];
    sensor->x.shift = from->shift_x[i];
    sensor->y.shift = from->shift_y[i];
    sensor->x.width = from->width_x[i];
    sensor->y.width = from->width_y[i];
    sensor->x.origin = from->x0[i];
    sensor->y.origin = from->y0[i];
    sensor->slope_per_cm = slope_per_cm(from->z0[i]);
    sensor->thickness = from->thickness[i];
    set_errors(&sensor->x, from->sigma_x[i], from->sigma_x_one[i], from->sigma_x_big[i], p->settings->edge_sigma_x);
    set_errors(&sensor->y, from->sigma_y[i], from->sigma_y_one[i], from->sigma_y_big[i], p->settings->edge_sigma_y);
    return HEPRECO_OK;
}

static hepreco_status prepare_sensors(const preparation *p)
{
    const hr_geometry *geometry = p->geometry;
    hr_estimator_rows estimator = {.rows = p->setup->conditions[HR_PIXEL_ESTIMATOR]};
    if (estimator.first_row)
        HR_TRY(check_modules(p, "estimator", estimator.module, estimator.n_rows));
    size_t n = (size_t)geometry->n_modules;
    if (n == 0)
        return HEPRECO_OK;
    hr_sensor *sensors = hr_setup_take(p->setup, sizeof *sensors * n);
    int32_t *charge_cut = hr_setup_take(p->setup, sizeof *charge_cut * n);
    if (!sensors || !charge_cut)
        return hr_out_of_memory(p->error);
    for (size_t m = 0; m < n; m++) {
        const hr_module *module = &geometry->modules[m];
        sensors[m] = nominal_sensor(p->settings, module, &geometry->layers[module->layer]);
        charge_cut[m] = module->layer == 0 ? p->settings->cluster_charge_layer0 : p->settings->cluster_charge;
    }
    for (int32_t i = 0; estimator.first_row && i < estimator.n_rows; i++)
        HR_TRY(apply_estimator(p, &estimator, i, &sensors[estimator.module[i]]));
    p->readout->sensors = hr_setup_share(p->setup, sensors, sizeof *sensors * n);
    p->readout->charge_cut = hr_setup_share(p->setup, charge_cut, sizeof *charge_cut * n);
    p->readout->has_estimator = estimator.first_row || p->settings->estimator == HR_ESTIMATOR_NOMINAL;
    return HEPRECO_OK;
}

/* The beam runs inside the first barrel, so a spot that does not was most likely given in mm or um. */
static hepreco_status check_beam_spot(const preparation *p, const char *source)
{
    const float *spot = p->readout->beam_spot;
    for (int32_t l = 0; l < p->geometry->n_layers; l++) {
        const hr_layer *layer = &p->geometry->layers[l];
        if (layer->is_barrel && !(hypotf(spot[0], spot[1]) < layer->position))
            return REFUSE(p, "%s: x %g and y %g are outside layer %d, whose radius is %g: are the units cm?", source,
                          (double)spot[0], (double)spot[1], l, (double)layer->position);
    }
    return HEPRECO_OK;
}

static hepreco_status prepare_beam_spot(const preparation *p)
{
    const hr_readout_settings *settings = p->settings;
    hr_readout *readout = p->readout;
    hr_beam_spot_rows spot = {.rows = p->setup->conditions[HR_PIXEL_BEAM_SPOT]};
    bool is_fixed =
        settings->beam == HR_BEAM_OF_OPTIONS || settings->beam_x != 0 || settings->beam_y != 0 || settings->beam_z != 0;
    readout->has_beam_spot = is_fixed || spot.first_row;
    if (!readout->has_beam_spot)
        return HEPRECO_OK;
    if (!is_fixed && (spot.n_rows != 1 || !is_moderate(*spot.x) || !is_moderate(*spot.y) || !is_moderate(*spot.z)))
        return REFUSE(p, "beam_spot: it must have one row, a position within 100 m");
    readout->beam_spot[0] = is_fixed ? settings->beam_x : *spot.x;
    readout->beam_spot[1] = is_fixed ? settings->beam_y : *spot.y;
    readout->beam_spot[2] = is_fixed ? settings->beam_z : *spot.z;
    return check_beam_spot(p, is_fixed ? "beam_x and beam_y" : "beam_spot");
}

hepreco_status hr_prepare_readout(hr_setup *setup, const hr_readout_settings *settings, const hr_geometry *geometry,
                                  hr_readout *readout, hr_error *error)
{
    const preparation p = {setup, settings, geometry, readout, error};
    bool is_cabled = setup->conditions[HR_PIXEL_CABLING].first_row || setup->conditions[HR_PIXEL_GAINS].first_row;
    if ((is_cabled || settings->big_pixels) && !has_phase1_sensors(settings))
        return REFUSE(&p, "%s for modules of 160 x 416 pixels, but those of %s have %d x %d",
                      is_cabled ? "the cabling and the gains are" : "big_pixels is", setup->origin,
                      settings->sensor_rows, settings->sensor_cols);
    HR_TRY(prepare_sensors(&p));
    HR_TRY(prepare_cabling(&p));
    HR_TRY(prepare_gains(&p));
    return prepare_beam_spot(&p);
}
