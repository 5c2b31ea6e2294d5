/* Chooses the field: a map if one is given, else the option "field" if it is set, else the description's. */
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

static int by_value(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* An axis of the map has its column's distinct values. */
static hepreco_status find_axis(hr_magnetic_field *field, int axis, const char *name, const float *column, int32_t n,
                                float *sorted, hr_error *error)
{
    for (int32_t i = 0; i < n; i++)
        if (!isfinite(sorted[i] = column[i]))
            return hr_fail(error, HEPRECO_ERR_INPUT, "row %d of the map: %s is not a number", i + 1, name);
    qsort(sorted, (size_t)n, sizeof *sorted, by_value);
    int32_t n_points = 1;
    for (int32_t i = 1; i < n; i++)
        n_points += sorted[i] != sorted[i - 1];
    if (n == 0 || n_points < 2)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the map needs two values of %s at least", name);
    field->n_points[axis] = n_points;
    field->first[axis] = sorted[0];
    field->points_per_cm[axis] = (float)(n_points - 1) / (sorted[n - 1] - sorted[0]);
    return HEPRECO_OK;
}

static hepreco_status check_covered(const hr_magnetic_field *field, int axis, const char *name, float low, float high,
                                    hr_error *error)
{
    float first = field->first[axis], last = first + (float)(field->n_points[axis] - 1) / field->points_per_cm[axis];
    if (first > low + 0.01f || last < high - 0.01f)
        return hr_fail(
            error, HEPRECO_ERR_INPUT,
            "the map does not cover the detector: its %s runs from %g to %g cm, and the layers need %g to %g", name,
            first, last, low, high);
    return HEPRECO_OK;
}

static hepreco_status read_map(hr_setup *setup, hr_tracker_map_rows map, hr_tracker_detector *detector, hr_error *error)
{
    hr_magnetic_field *field = &detector->field;
    bool is_round = map.r && map.br;
    if (!is_round && !(map.x && map.y && map.bx && map.by))
        return hr_fail(error, HEPRECO_ERR_INPUT, "a map needs the columns r, z, br, bz or x, y, z, bx, by, bz");
    const char *names[3] = {is_round ? "r" : "x", "y", "z"};
    const float *places[3] = {is_round ? map.r : map.x, is_round ? NULL : map.y, map.z};
    const float *components[3] = {is_round ? map.br : map.bx, is_round ? NULL : map.by, map.bz};
    float high[3] = {detector->max_r, detector->max_r, detector->max_z};
    float *values = hr_setup_take(setup, 3 * sizeof(float) * (size_t)map.n_rows);
    bool *is_set = hr_setup_take(setup, (size_t)map.n_rows);
    if (!values || !is_set)
        return hr_out_of_memory(error);
    *field =
        (hr_magnetic_field){.kind = is_round ? HR_RZ_FIELD_MAP : HR_XYZ_FIELD_MAP, .n_points[1] = 1, .values = values};
    double n_points = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (!places[axis])
            continue;
        HR_TRY(find_axis(field, axis, names[axis], places[axis], map.n_rows, values, error));
        HR_TRY(check_covered(field, axis, names[axis], is_round && axis == 0 ? 0 : -high[axis], high[axis], error));
        n_points *= field->n_points[axis];
    }
    if (n_points != map.n_rows)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the map has %d rows, but its grid has %.0f points", map.n_rows,
                       n_points);
    for (int32_t row = 0; row < map.n_rows; row++) {
        int32_t point = 0;
        for (int axis = 0; axis < 3; axis++) {
            float steps = places[axis] ? (places[axis][row] - field->first[axis]) * field->points_per_cm[axis] : 0;
            if (fabsf(steps - roundf(steps)) > 0.01f)
                return hr_fail(error, HEPRECO_ERR_INPUT, "row %d of the map: its values of %s are not evenly spaced",
                               row + 1, names[axis]);
            point = point * field->n_points[axis] + (int32_t)roundf(steps);
        }
        if (is_set[point])
            return hr_fail(error, HEPRECO_ERR_INPUT, "row %d of the map repeats an earlier point", row + 1);
        is_set[point] = true;
        for (int axis = 0; axis < 3; axis++)
            if (!(fabsf(values[3 * (size_t)point + axis] = components[axis] ? components[axis][row] : 0) <= 100))
                return hr_fail(error, HEPRECO_ERR_INPUT, "row %d of the map: b%s is not a field of up to 100 tesla",
                               row + 1, names[axis]);
    }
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
    if (!*settings->field)
        return map.first_row ? read_map(setup, map, detector, error) : HEPRECO_OK;
    if (map.first_row)
        return hr_fail(error, HEPRECO_ERR_INPUT, "both a map and the option field are given");
    *field = (hr_magnetic_field){.kind = HR_UNIFORM_FIELD};
    return hr_parse_option(&keys[0], settings->field, field, error);
}
