/* A magnetic field: uniform along z, a finite solenoid, or a map. Positions are in cm and fields in tesla. */
#ifndef HR_FIELD_H
#define HR_FIELD_H

#include "offload/lanes.h"

#include <stddef.h>

typedef enum { HR_UNIFORM_FIELD, HR_SOLENOID_FIELD, HR_RZ_FIELD_MAP, HR_XYZ_FIELD_MAP } hr_field_kind;

typedef struct {
    hr_field_kind kind;
    float strength; /* of a uniform field, or of the solenoid if it had no ends */
    float radius, half_length, centre[3];
    /* A map's axes are (x, y, z), or (r, none, z). Each point has three values, along those axes; z runs fastest. */
    int32_t n_points[3];
    float first[3], points_per_cm[3];
    const float *values;
} hr_magnetic_field;

typedef struct {
    hr_floats x, y, z;
} hr_vector;

HR_INLINE size_t hr_field_map_bytes(const hr_magnetic_field *field)
{
    return 3 * sizeof(float) * (size_t)field->n_points[0] * (size_t)field->n_points[1] * (size_t)field->n_points[2];
}

/* The field on the axis of a current sheet, expanded to the third power of the distance from that axis. */
HR_INLINE hr_vector hr_solenoid_at(const hr_magnetic_field *field, hr_vector at)
{
    hr_floats x = at.x - field->centre[0], y = at.y - field->centre[1], r2 = x * x + y * y;
    hr_floats axial = hr_floats_of(0), radial_over_r = axial;
    float coil2 = field->radius * field->radius;
    HR_UNROLL
    for (int end = -1; end <= 1; end += 2) {
        hr_floats depth = at.z - (field->centre[2] - (float)end * field->half_length);
        hr_floats inverse2 = 1 / (depth * depth + coil2), off_axis = r2 * inverse2 * inverse2;
        hr_floats scale = (float)end * 0.5f * field->strength * hr_sqrt(inverse2);
        axial += scale * depth * (1 + 0.75f * coil2 * off_axis);
        radial_over_r += scale * coil2 * inverse2 * (off_axis * (0.75f * depth * depth - 0.1875f * coil2) - 0.5f);
    }
    return (hr_vector){radial_over_r * x, radial_over_r * y, axial};
}

/* Linear interpolation along each axis. Beyond the map's edge, the field is that at the edge. */
HR_INLINE hr_vector hr_interpolate_map(const hr_magnetic_field *field, hr_vector at)
{
    hr_floats place[3] = {at.x, at.y, at.z}, above[3];
    hr_ints corner = hr_ints_of(0);
    HR_EACH (axis, 3) {
        int32_t n = field->n_points[axis];
        hr_floats steps = (place[axis] - field->first[axis]) * field->points_per_cm[axis];
        steps = hr_min(hr_max(steps, hr_floats_of(0)), hr_floats_of((float)(n - 1)));
        hr_ints below = hr_min(hr_to_ints(steps), hr_ints_of(hr_max(n - 2, 0)));
        above[axis] = steps - hr_to_floats(below);
        corner = corner * n + below;
    }
    hr_vector sum = {hr_floats_of(0), hr_floats_of(0), hr_floats_of(0)};
    for (int32_t k = 0; k < 8; k++) {
        int32_t i = k >> 2, j = k >> 1 & 1, l = k & 1;
        if (j && field->n_points[1] == 1)
            continue;
        hr_ints point = 3 * (corner + ((i * field->n_points[1] + j) * field->n_points[2] + l));
        hr_floats weight =
            (i ? above[0] : 1 - above[0]) * (j ? above[1] : 1 - above[1]) * (l ? above[2] : 1 - above[2]);
        sum.x += weight * hr_gather(field->values, point);
        sum.y += weight * hr_gather(field->values + 1, point);
        sum.z += weight * hr_gather(field->values + 2, point);
    }
    return sum;
}

HR_INLINE hr_vector hr_field_at(const hr_magnetic_field *field, hr_vector at)
{
    hr_floats zero = hr_floats_of(0);
    if (field->kind == HR_UNIFORM_FIELD)
        return (hr_vector){zero, zero, hr_floats_of(field->strength)};
    if (field->kind == HR_SOLENOID_FIELD)
        return hr_solenoid_at(field, at);
    bool is_round = field->kind == HR_RZ_FIELD_MAP;
    hr_floats r = hr_sqrt(at.x * at.x + at.y * at.y + 1e-12f);
    hr_vector found = hr_interpolate_map(field, is_round ? (hr_vector){r, zero, at.z} : at);
    return is_round ? (hr_vector){found.x * at.x / r, found.x * at.y / r, found.z} : found;
}

#endif
