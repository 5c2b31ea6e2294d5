/* The fast fit: the helix through a tuple's first, middle and last hit, which the full fits start from. */
#ifndef HR_PIXEL_FAST_FIT_H
#define HR_PIXEL_FAST_FIT_H

#include "pixel/fit/fit.h"

typedef struct {
    hr_planar centre;
    hr_doubles radius, curvature;
    hr_doubles q;                         /* 1 if it turns clockwise, else -1 */
    hr_doubles slope, gamma2, over_gamma; /* cot(theta); 1 / sin(theta)^2; sin(theta) */
    hr_doubles s[HR_FIT_ROOM];            /* the path in xy, from the closest approach to each hit */
} hr_helix;

/* Whether the fit imitates Patatrack of 2024. */
HR_INLINE bool hr_has_quirks_of_2024(const hr_pixel_settings *settings)
{
    return !settings->exact_fit && settings->rules == HR_RULES_2024;
}

/* Sets the centre, the radius and q. The middle hit is n / 2, or with `chooses` the one before if that is as near
 * to the middle of the chord. */
HR_INLINE void hr_fast_circle(const hr_fit_hit *hits, int half, int n, bool chooses, hr_helix *helix)
{
    const double least_sagitta = 1e-7; /* over the chord: a straight tuple gets a radius that doubles can still use */
    hr_planar first = hr_position(&hits[0], half), chord = hr_minus(hr_position(&hits[n - 1], half), first);
    hr_planar middle = hr_minus(hr_position(&hits[n / 2], half), first);
    if (chooses && n > 3) {
        hr_planar earlier = hr_minus(hr_position(&hits[n / 2 - 1], half), first);
        hr_double_mask stays = hr_dot(middle, hr_minus(middle, chord)) < hr_dot(earlier, hr_minus(earlier, chord));
        middle = (hr_planar){hr_select(stays, middle.x, earlier.x), hr_select(stays, middle.y, earlier.y)};
    }
    hr_doubles area = hr_cross(chord, middle), chord2 = hr_dot(chord, chord), one_half = hr_doubles_of(0.5);
    helix->q = hr_plus_or_minus(area < 0);
    area = helix->q * hr_max(hr_abs(area), least_sagitta * chord2);
    hr_doubles height = 0.5 * hr_dot(middle, hr_minus(middle, chord)) / area; /* of the centre, over the chord */
    helix->centre = hr_step(hr_step(first, one_half, chord), height, (hr_planar){-chord.y, chord.x});
    helix->radius = hr_sqrt(chord2 * hr_fma(height, height, one_half * one_half));
    helix->curvature = 1 / helix->radius;
}

/* Sets s, from the circle. */
HR_INLINE void hr_measure_path(const hr_fit_hit *hits, int half, int n, hr_helix *helix)
{
    HR_EACH (i, n) {
        hr_planar position = hr_position(&hits[i], half), inward = hr_minus(helix->centre, position);
        hr_doubles angle = hr_atan2(hr_cross(helix->centre, position), hr_dot(inward, helix->centre));
        helix->s[i] = helix->q * helix->radius * angle;
    }
}

/* Sets the slope, from the path. */
HR_INLINE void hr_fast_line(const hr_fit_hit *hits, int half, int n, hr_helix *helix)
{
    hr_doubles path = helix->s[n - 1] - helix->s[0], half_turn = HR_PI * helix->radius;
    path = hr_select(hr_abs(path) > half_turn, path - hr_copysign(2 * half_turn, path), path);
    helix->slope = (hr_to_doubles(&hits[n - 1].z, half) - hr_to_doubles(&hits[0].z, half)) / path;
    helix->gamma2 = hr_fma(helix->slope, helix->slope, hr_doubles_of(1));
    helix->over_gamma = 1 / hr_sqrt(helix->gamma2);
}

/* The fits in (s, z) work along and across the helix. */
HR_INLINE hr_planar hr_along_and_across(const hr_helix *helix, hr_doubles s, hr_doubles z)
{
    return hr_times(helix->over_gamma, (hr_planar){hr_fma(helix->slope, z, s), hr_fma(-helix->slope, s, z)});
}

/* Turns the line "across = offset + tilt * along" back. It comes with the covariance of (tilt, offset). */
HR_INLINE void hr_turn_line_back(const hr_helix *helix, hr_doubles tilt, hr_doubles offset, hr_line_fit *line)
{
    hr_doubles stretch = 1 / hr_fma(-tilt, helix->slope, hr_doubles_of(1)), *v = line->covariance;
    hr_doubles zip_by_offset = helix->gamma2 * helix->over_gamma * stretch, cot_by_tilt = zip_by_offset * zip_by_offset;
    line->cot_theta = (helix->slope + tilt) * stretch;
    line->zip = offset * zip_by_offset;
    hr_planar zip_by = {line->zip * helix->slope * stretch, zip_by_offset};
    hr_planar with_zip = {hr_dot(zip_by, (hr_planar){v[0], v[1]}), hr_dot(zip_by, (hr_planar){v[1], v[2]})};
    v[HR_COT_COT] *= cot_by_tilt * cot_by_tilt;
    v[HR_COT_ZIP] = cot_by_tilt * with_zip.x;
    v[HR_ZIP_ZIP] = hr_dot(zip_by, with_zip);
}

#endif
