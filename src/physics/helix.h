/* The geometry of a helix about the z axis, one in each lane. A path is a length in the xy plane, in cm, and is
 * negative backwards. The curvature is d(psi)/d(path), so it is positive for a turn to the left, and may be 0. */
#ifndef HR_HELIX_H
#define HR_HELIX_H

#include "physics/field.h"

#define HR_UNREACHABLE 1e9f
#define HR_MAX_TURN 2.8f /* radians in one step */

typedef struct {
    hr_vector at;
    hr_floats cos_psi, sin_psi; /* the direction in the xy plane */
    hr_floats slope;            /* dz/d(path), which is cot(theta) */
    hr_floats curvature;
} hr_helix_state;

/* The components of (x, y) along the direction and to its left. */
HR_INLINE hr_floats hr_ahead(const hr_helix_state *helix, hr_floats x, hr_floats y)
{
    return x * helix->cos_psi + y * helix->sin_psi;
}

HR_INLINE hr_floats hr_leftward(const hr_helix_state *helix, hr_floats x, hr_floats y)
{
    return y * helix->cos_psi - x * helix->sin_psi;
}

HR_INLINE hr_floats hr_radius2(hr_vector at) { return at.x * at.x + at.y * at.y; }

/* Where an arc ends, seen from its start. */
typedef struct {
    hr_floats ahead, left, sin_turn, cos_turn;
    hr_floats left_per_curvature; /* (1 - cos turn) / curvature^2 */
    hr_floats tangent;            /* from either end to where the two ends' tangents meet */
} hr_arc;

/* For a turn up to HR_MAX_TURN. */
HR_INLINE hr_arc hr_arc_of(hr_floats curvature, hr_floats path)
{
    hr_floats half = 0.5f * curvature * path, h2 = half * half, h4 = h2 * h2;
    hr_floats sinc = (1 - h2 * (1.f / 6)) + h4 * ((1.f / 120 - h2 * (1.f / 5040)) + h4 * (1.f / 368000));
    hr_floats cosine = (1 - h2 * 0.5f) + h4 * ((1.f / 24 - h2 * (1.f / 720)) + h4 * (1.f / 41100));
    hr_floats sine = half * sinc, chord = path * sinc;
    return (hr_arc){chord * cosine,      chord * sine,         2 * sine * cosine,
                    1 - 2 * sine * sine, 0.5f * chord * chord, 0.5f * chord / cosine};
}

HR_INLINE void hr_turn(hr_helix_state *helix, hr_floats cosine, hr_floats sine)
{
    hr_floats cos_psi = helix->cos_psi;
    helix->cos_psi = cos_psi * cosine - helix->sin_psi * sine;
    helix->sin_psi = helix->sin_psi * cosine + cos_psi * sine;
}

/* For an angle up to 0.3 or so. */
HR_INLINE void hr_turn_slightly(hr_helix_state *helix, hr_floats angle)
{
    hr_floats a2 = angle * angle;
    hr_turn(helix, 1 - a2 * (0.5f - a2 * (1.f / 24)), angle * (1 - a2 * (1.f / 6 - a2 * (1.f / 120))));
}

HR_INLINE void hr_displace(hr_helix_state *helix, hr_floats ahead, hr_floats left, hr_floats up)
{
    helix->at.x += ahead * helix->cos_psi - left * helix->sin_psi;
    helix->at.y += ahead * helix->sin_psi + left * helix->cos_psi;
    helix->at.z += up;
}

HR_INLINE hr_helix_state hr_advanced(hr_helix_state helix, hr_floats path)
{
    hr_arc arc = hr_arc_of(helix.curvature, path);
    hr_displace(&helix, arc.ahead, arc.left, helix.slope * path);
    hr_turn(&helix, arc.cos_turn, arc.sin_turn);
    return helix;
}

/* The paths below are good to 1e-5 for a turn of 0.4, and to 2e-3 for a quarter circle (Shafer's bounds on the arc
 * functions). A step that must end at a point corrects the rest along the tangent. */

HR_INLINE hr_floats hr_path_over_chord(hr_floats curvature, hr_floats chord)
{
    hr_floats sine = 0.5f * curvature * chord;
    return 3 * chord / (2 + hr_sqrt(hr_max(1 - sine * sine, hr_floats_of(0))));
}

/* The arc whose two tangents are each above / below long. */
HR_INLINE hr_floats hr_path_under_tangents(hr_floats curvature, hr_floats above, hr_floats below)
{
    hr_floats bent = curvature * above;
    return 6 * above / (below + 2 * hr_sqrt(below * below + bent * bent));
}

/* To where the helix crosses a cylinder about the z axis on its way out: backwards for a cylinder inside it.
 * HR_UNREACHABLE if it does not. */
HR_INLINE hr_floats hr_path_to_radius(const hr_helix_state *helix, hr_floats radius)
{
    hr_floats ahead = hr_ahead(helix, helix->at.x, helix->at.y), left = hr_leftward(helix, helix->at.x, helix->at.y);
    hr_floats gap = radius * radius - hr_radius2(helix->at), k = helix->curvature;
    hr_floats square = ahead * ahead + gap * (1 + k * (left - 0.25f * k * gap));
    hr_floats below = ahead + hr_sqrt(hr_max(square, hr_floats_of(0)));
    return hr_select((square > 0) & (below > 0), hr_path_under_tangents(k, 0.5f * gap, below),
                     hr_floats_of(HR_UNREACHABLE));
}

/* To a point on the helix or close to it. */
HR_INLINE hr_floats hr_path_to_point(const hr_helix_state *helix, hr_vector point)
{
    hr_floats x = point.x - helix->at.x, y = point.y - helix->at.y;
    hr_floats path = hr_path_over_chord(helix->curvature, hr_sqrt(x * x + y * y));
    return hr_select(hr_ahead(helix, x, y) < 0, -path, path);
}

/* The closest approach to the line through (x, y) along z. */
typedef struct {
    hr_floats path;
    hr_floats offset; /* of the helix from the line, to the helix's left */
} hr_approach;

HR_INLINE hr_approach hr_closest_approach(const hr_helix_state *helix, float line_x, float line_y)
{
    hr_floats x = helix->at.x - line_x, y = helix->at.y - line_y;
    hr_floats ahead = hr_ahead(helix, x, y), left = hr_leftward(helix, x, y), k = helix->curvature;
    hr_floats twice = 2 * left + k * (x * x + y * y), root = hr_sqrt(hr_max(1 + k * twice, hr_floats_of(0)));
    return (hr_approach){hr_path_under_tangents(k, -ahead, 1 + k * left + root), twice / (1 + root)};
}

/* The helix at `from` that has this curvature and passes through `to`, which is ahead. */
HR_INLINE hr_helix_state hr_helix_through(hr_vector from, hr_vector to, hr_floats curvature)
{
    hr_floats x = to.x - from.x, y = to.y - from.y, chord = hr_sqrt(x * x + y * y + 1e-12f), inverse = 1 / chord;
    hr_floats sine = hr_min(hr_max(0.5f * curvature * chord, hr_floats_of(-1)), hr_floats_of(1));
    hr_floats cosine = hr_sqrt(1 - sine * sine);
    hr_helix_state helix = {from, x * inverse, y * inverse, (to.z - from.z) * inverse * (2 + cosine) * (1.f / 3),
                            curvature};
    hr_turn(&helix, cosine, -sine);
    return helix;
}

/* Of the circle through three points, in that order. */
HR_INLINE hr_floats hr_curvature_through(hr_vector a, hr_vector b, hr_vector c)
{
    hr_vector ab = {.x = b.x - a.x, .y = b.y - a.y}, bc = {.x = c.x - b.x, .y = c.y - b.y};
    hr_vector ac = {.x = c.x - a.x, .y = c.y - a.y};
    return 2 * (ab.x * bc.y - ab.y * bc.x) / hr_sqrt(hr_radius2(ab) * hr_radius2(bc) * hr_radius2(ac) + 1e-20f);
}

#endif
