/* What the track fits share. They fit one tuple in each lane; all have the same number of hits, n.
 * Where n is a constant the arrays can live in registers. Another file defines HR_ORDER_VARIES first. */
#ifndef HR_PIXEL_FIT_H
#define HR_PIXEL_FIT_H

#define HR_DOUBLE_PRECISION

#include "math/algebra.h"
#include "pixel/config.h"

#ifdef HR_ORDER_VARIES
enum { HR_FIT_ROOM = HR_MAX_FIT_HITS };
#else
enum { HR_FIT_ROOM = HR_SHORT_FIT_HITS };
#endif

/* An hr_floats has the lanes of so many hr_doubles: one if there is one lane. */
#define HR_DOUBLES_IN_FLOATS (HR_LANES / HR_DOUBLE_LANES)

typedef float hr_half_floats __attribute__((vector_size(4 * HR_DOUBLE_LANES), may_alias));

HR_INLINE hr_doubles hr_to_doubles(const hr_floats *from, int half)
{
    return __builtin_convertvector(((const hr_half_floats *)from)[HR_DOUBLES_IN_FLOATS > 1 ? half : 0], hr_doubles);
}

HR_INLINE void hr_from_doubles(hr_floats *to, int half, hr_doubles values)
{
    ((hr_half_floats *)to)[HR_DOUBLES_IN_FLOATS > 1 ? half : 0] = __builtin_convertvector(values, hr_half_floats);
}

/* Places in a covariance of x, y and z. */
enum { HR_XX, HR_XY, HR_YY, HR_XZ, HR_YZ, HR_ZZ };

/* A hit of each tuple, for HR_DOUBLES_IN_FLOATS fits. Only the exact fit has `material` and `normal`, which are the
 * sensor's. */
typedef struct {
    hr_floats x, y, z, covariance[6];
    hr_floats material, normal[3];
} hr_fit_hit;

typedef struct {
    hr_doubles x, y;
} hr_planar;

/* Places in the covariances of a circle, and of a line. k is the charge over the radius, in a positive field. */
enum { HR_PHI_PHI, HR_PHI_TIP, HR_TIP_TIP, HR_PHI_K, HR_TIP_K, HR_K_K };
enum { HR_COT_COT, HR_COT_ZIP, HR_ZIP_ZIP };

/* At the closest approach to the origin, which lies at tip * (direction.y, -direction.x). */
typedef struct {
    hr_planar direction;
    hr_doubles tip, k, covariance[6], chi2;
} hr_circle;

typedef struct {
    hr_doubles cot_theta, zip, covariance[3], chi2;
} hr_line_fit;

typedef struct {
    hr_circle circle;
    hr_line_fit line;
    hr_double_mask is_good;
} hr_fit;

HR_INLINE hr_doubles hr_dot(hr_planar a, hr_planar b) { return hr_fma(a.x, b.x, a.y * b.y); }
HR_INLINE hr_doubles hr_cross(hr_planar a, hr_planar b) { return hr_fma(a.x, b.y, -(a.y * b.x)); }
HR_INLINE hr_planar hr_minus(hr_planar a, hr_planar b) { return (hr_planar){a.x - b.x, a.y - b.y}; }
HR_INLINE hr_planar hr_times(hr_doubles factor, hr_planar a) { return (hr_planar){factor * a.x, factor * a.y}; }

HR_INLINE hr_planar hr_step(hr_planar from, hr_doubles length, hr_planar along)
{
    return (hr_planar){hr_fma(length, along.x, from.x), hr_fma(length, along.y, from.y)};
}

HR_INLINE hr_doubles hr_dot3(const hr_doubles *a, hr_doubles b0, hr_doubles b1, hr_doubles b2)
{
    return hr_fma(a[0], b0, hr_fma(a[1], b1, a[2] * b2));
}

HR_INLINE hr_doubles hr_plus_or_minus(hr_double_mask is_negative)
{
    return hr_select(is_negative, hr_doubles_of(-1), hr_doubles_of(1));
}

HR_INLINE hr_planar hr_position(const hr_fit_hit *hit, int half)
{
    return (hr_planar){hr_to_doubles(&hit->x, half), hr_to_doubles(&hit->y, half)};
}

/* The hit's covariance in xy, times a. */
HR_INLINE hr_planar hr_covariance_times(const hr_fit_hit *hit, int half, hr_planar a)
{
    hr_doubles xx = hr_to_doubles(&hit->covariance[HR_XX], half), xy = hr_to_doubles(&hit->covariance[HR_XY], half);
    hr_doubles yy = hr_to_doubles(&hit->covariance[HR_YY], half);
    return (hr_planar){hr_fma(xx, a.x, xy * a.y), hr_fma(xy, a.x, yy * a.y)};
}

/* The variance of z + a . (x, y). */
HR_INLINE hr_doubles hr_tilted_variance(const hr_fit_hit *hit, int half, hr_planar a)
{
    hr_planar with_z = {hr_to_doubles(&hit->covariance[HR_XZ], half), hr_to_doubles(&hit->covariance[HR_YZ], half)};
    return hr_dot(a, hr_step(hr_covariance_times(hit, half, a), hr_doubles_of(2), with_z)) +
           hr_to_doubles(&hit->covariance[HR_ZZ], half);
}

#endif
