/* Chooses the field: a map if one is given, else the option "field" if it is set, else the description's. */
#include "core/list.h"
#include "tracker/config.h"
#include "tracker/tables.h"

#include <math.h>
#include <stdlib.h>

#define KEY(name, member, fallback, least, greatest)                                                                   \
    {name, HR_FLOAT, offsetof(hr_magnetic_field, member), fallback, "", "", least, greatest}
static const hr_option keys[] = {KEY("strength", strength, NULL, -100, 100),
                                 KEY("radius", radius, "0", 0, 1e5),
                                 KEY("half_length", half_length, "0", 0, 1e5),
                                 KEY("x", centre[0], "0", -1e4, 1e4),
                                 KEY("y", centre[1], "0", -1e4, 1e4),
                                 KEY("z", centre[2], "0", -1e4, 1e4),
                                 {0}};

/* A map's columns for one axis. A map in r and z has none for the second. */
typedef struct {
    const char *name;
    const float *place, *component;
    float low, high; /* what the layers need */
} map_axis;

/* An axis of the map has its column's distinct values. */
static hepreco_status find_axis(hr_magnetic_field *field, int k, map_axis axis, int32_t n, float *sorted,
                                hr_error *error)
{
    for (int32_t i = 0; i < n; i++)
        if (!isfinite(sorted[i] = axis.place[i]))
            return hr_fail(error, HEPRECO_ERR_INPUT, "the map has a value of %s that is not a number", axis.name);
    qsort(sorted, (size_t)n, sizeof *sorted, hr_by_float);
    int32_t n_points = 1;
    for (int32_t i = 1; i < n; i++)
        n_points += sorted[i] != sorted[i - 1];
    if (n == 0 || n_points < 2)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the map needs two values of %s at least", axis.name);
    if (sorted[0] > axis.low + 0.01f || sorted[n - 1] < axis.high - 0.01f)
        return hr_fail(
            error, HEPRECO_ERR_INPUT,
            "the map does not cover the detector: its %s runs from %g to %g cm, and the layers need %g to %g",
            axis.name, sorted[0], sorted[n - 1], axis.low, axis.high);
    field->n_points[k] = n_points;
    field->first[k] = sorted[0];
    field->points_per_cm[k] = (float)(n_points - 1) / (sorted[n - 1] - sorted[0]);
    return HEPRECO_OK;
}

static hepreco_status take_row(const hr_magnetic_field *field, const map_axis axes[3], int32_t row, float *values,
                               bool *is_set, hr_error *error)
{
    size_t point = 0;
    for (int k = 0; k < 3; k++) {
        float steps = axes[k].place ? (axes[k].place[row] - field->first[k]) * field->points_per_cm[k] : 0;
        if (fabsf(steps - roundf(steps)) > 0.01f)
            return hr_fail(error, HEPRECO_ERR_INPUT, "the map's values of %s are not evenly spaced", axes[k].name);
        point = point * (size_t)field->n_points[k] + (size_t)roundf(steps);
    }
    if (is_set[point])
        return hr_fail(error, HEPRECO_ERR_INPUT, "it repeats an earlier point of the map");
    is_set[point] = true;
    for (size_t k = 0; k < 3; k++)
        if (!(fabsf(values[3 * point + k] = axes[k].place ? axes[k].component[row] : 0) <= 100))
            return hr_fail(error, HEPRECO_ERR_INPUT, "b%s is not a field of up to 100 tesla", axes[k].name);
    return HEPRECO_OK;
}

/* Leaves `*row` at the row that is at fault, if one is. */
static hepreco_status read_map(hr_setup *setup, hr_tracker_map_rows map, hr_tracker_detector *detector, int32_t *row,
                               hr_error *error)
{
    hr_magnetic_field *field = &detector->field;
    bool is_round = map.r && map.br;
    if (!is_round && !(map.x && map.y && map.bx && map.by))
        return hr_fail(error, HEPRECO_ERR_INPUT, "a map needs the columns r, z, br, bz or x, y, z, bx, by, bz");
    float r = detector->max_r, z = detector->max_z;
    const map_axis axes[3] = {is_round ? (map_axis){"r", map.r, map.br, 0, r} : (map_axis){"x", map.x, map.bx, -r, r},
                              {"y", is_round ? NULL : map.y, map.by, -r, r},
                              {"z", map.z, map.bz, -z, z}};
    float *values = hr_setup_take(setup, 3 * sizeof(float) * (size_t)map.n_rows);
    bool *is_set = hr_setup_take(setup, (size_t)map.n_rows);
    if (!values || !is_set)
        return hr_out_of_memory(error);
    *field =
        (hr_magnetic_field){.kind = is_round ? HR_RZ_FIELD_MAP : HR_XYZ_FIELD_MAP, .n_points[1] = 1, .values = values};
    for (int k = 0; k < 3; k++)
        if (axes[k].place)
            HR_TRY(find_axis(field, k, axes[k], map.n_rows, values, error));
    double n_points = (double)field->n_points[0] * field->n_points[1] * field->n_points[2];
    if (n_points != map.n_rows)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the map has %d rows, but its grid has %.0f points", map.n_rows,
                       n_points);
    for (*row = 0; *row < map.n_rows; ++*row)
        HR_TRY(take_row(field, axes, *row, values, is_set, error));
    return HEPRECO_OK;
}

hepreco_status hr_read_tracker_field(hr_setup *setup, const json_t *object, hr_tracker_detector *detector,
                                     hr_error *error)
{
    const hr_tracker_settings *settings = setup->settings;
    hr_tracker_map_rows map = {.rows = setup->conditions[HR_TRACKER_FIELD_MAP]};
    hr_magnetic_field *field = &detector->field;
    HR_TRY(hr_read_options(keys, object, field, error));
    if ((field->radius > 0) != (field->half_length > 0))
        return hr_fail(error, HEPRECO_ERR_INPUT, "a solenoid needs both a radius and a half_length");
    field->kind = field->radius > 0 ? HR_SOLENOID_FIELD : HR_UNIFORM_FIELD;
    if (*settings->field && map.first_row)
        return hr_fail(error, HEPRECO_ERR_INPUT, "both a map and the option field are given");
    if (*settings->field) {
        *field = (hr_magnetic_field){.kind = HR_UNIFORM_FIELD};
        return hr_parse_option(&keys[0], settings->field, field, error);
    }
    int32_t row = -1;
    if (!map.first_row || !read_map(setup, map, detector, &row, error))
        return HEPRECO_OK;
    error->table = "field_map"; /* the tools make a file and a line of these */
    error->row = row;
    return error->status;
}
