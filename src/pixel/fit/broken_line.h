/* The Broken Line fit (V. Blobel): offsets from the fast fit's helix at each hit, with a kink at each inner one.
 * It is solved for the n - 2 kinks, not for the n offsets: the matrix is smaller, and no variance is inverted.
 * Unless `exact` is set it has the quirks of Patatrack that docs/pixel-fits.md lists. */
#ifndef HR_PIXEL_BROKEN_LINE_H
#define HR_PIXEL_BROKEN_LINE_H

#include "pixel/fit/scattering.h"

enum { HR_KINK_BAND = 2 };

/* One projection of the track. Kink j is at hit j + 1. */
typedef struct {
    hr_doubles offset[HR_FIT_ROOM], variance[HR_FIT_ROOM]; /* measured, by hit */
    hr_doubles over_step[HR_FIT_ROOM - 1];                 /* 1 / the distance to the next hit */
    hr_doubles kink[HR_FIT_ROOM - 2],
        factors[(HR_KINK_BAND + 1) * (HR_FIT_ROOM - 2)]; /* measured; of their covariance */
} hr_polyline;

/* Measures the kinks, and factors their covariance. scattering[i] * scale is the variance that hit i adds. */
HR_INLINE hr_double_mask hr_measure_kinks(hr_polyline *line, int n, const hr_doubles *scattering, hr_doubles scale)
{
    const hr_doubles *a = line->over_step, *v = line->variance, *m = line->offset;
    HR_EACH (j, n - 2) {
        hr_doubles b = a[j] + a[j + 1], before = a[j] * v[j], at = b * v[j + 1];
        line->kink[j] = hr_fma(a[j + 1], m[j + 2] - m[j + 1], a[j] * (m[j] - m[j + 1]));
        line->factors[hr_in_band(HR_KINK_BAND, j, j)] =
            hr_fma(scattering[j + 1], scale, hr_fma(a[j], before, hr_fma(b, at, a[j + 1] * a[j + 1] * v[j + 2])));
        if (j > 0)
            line->factors[hr_in_band(HR_KINK_BAND, j, j - 1)] = -hr_fma(a[j - 1] + a[j], before, a[j] * at);
        if (j > 1)
            line->factors[hr_in_band(HR_KINK_BAND, j, j - 2)] = a[j - 1] * before;
    }
    return hr_factor_band(n - 2, HR_KINK_BAND, line->factors);
}

/* Sets `weighted` to the inverse covariance of the kinks times `values`, and returns the product of the two. */
HR_INLINE hr_doubles hr_weigh_kinks(const hr_polyline *line, int n, const hr_doubles *values, hr_doubles *weighted)
{
    hr_doubles product = hr_doubles_of(0);
    HR_EACH (j, n - 2)
        weighted[j] = values[j];
    hr_solve_band(n - 2, HR_KINK_BAND, line->factors, weighted);
    HR_EACH (j, n - 2)
        product = hr_fma(values[j], weighted[j], product);
    return product;
}

/* How far weighted kinks move the first two hits. */
HR_INLINE hr_planar hr_pull_of_kinks(const hr_polyline *line, int n, const hr_doubles *weighted)
{
    const hr_doubles *a = line->over_step;
    hr_doubles second = (a[0] + a[1]) * weighted[0];
    if (n > 3)
        second = hr_fma(-a[1], weighted[1], second);
    return (hr_planar){-line->variance[0] * a[0] * weighted[0], line->variance[1] * second};
}

/* The covariance of the first two fitted offsets, at a fixed curvature. */
HR_INLINE void hr_start_covariance(const hr_polyline *line, int n, hr_doubles covariance[3])
{
    const hr_doubles *a = line->over_step, *v = line->variance;
    hr_doubles first[HR_FIT_ROOM - 2], second[HR_FIT_ROOM - 2]; /* the covariances of a hit with the kinks */
    HR_EACH (j, n - 2) {
        first[j] = j == 0 ? v[0] * a[0] : hr_doubles_of(0);
        second[j] = j == 0 ? -v[1] * (a[0] + a[1]) : j == 1 ? v[1] * a[1] : hr_doubles_of(0);
    }
    hr_solve_band(n - 2, HR_KINK_BAND, line->factors, first);
    hr_solve_band(n - 2, HR_KINK_BAND, line->factors, second);
    hr_planar by_first = hr_pull_of_kinks(line, n, first);
    covariance[0] = v[0] + by_first.x;
    covariance[1] = by_first.y;
    covariance[2] = v[1] + hr_pull_of_kinks(line, n, second).y;
}

/* The fit in (s, z). `start` is where the first hit lies along the helix. */
HR_INLINE void hr_fit_broken_sz(hr_polyline *sz, int n, const hr_helix *helix, const hr_doubles *scattering,
                                hr_doubles start, hr_fit *fit)
{
    hr_doubles weighted[HR_FIT_ROOM - 2], u[3], a = sz->over_step[0], *v = fit->line.covariance;
    fit->is_good = hr_measure_kinks(sz, n, scattering, hr_doubles_of(1));
    fit->line.chi2 = hr_weigh_kinks(sz, n, sz->kink, weighted);
    hr_planar pull = hr_pull_of_kinks(sz, n, weighted);
    hr_doubles first = sz->offset[0] + pull.x, tilt = a * (sz->offset[1] + pull.y - first);
    hr_start_covariance(sz, n, u);
    hr_doubles tilt_with_first = a * (u[1] - u[0]);
    v[0] = hr_fma(a, hr_fma(a, u[2] - u[1], -tilt_with_first), scattering[0]);
    v[1] = hr_fma(-start, v[0], tilt_with_first);
    v[2] = hr_fma(-start, v[1] + tilt_with_first, u[0]);
    hr_turn_line_back(helix, tilt, hr_fma(-tilt, start, first), &fit->line);
}

/* Carries a circle's covariance through a Jacobian whose last row is (0, 0, 1). */
HR_INLINE void hr_propagate_circle(hr_doubles *v, const hr_doubles phi_by[3], const hr_doubles tip_by[3])
{
    hr_doubles phi_with[3], tip_with[3];
    HR_UNROLL
    for (int j = 0; j < 3; j++) {
        phi_with[j] = hr_dot3(phi_by, v[hr_at(0, j)], v[hr_at(1, j)], v[hr_at(2, j)]);
        tip_with[j] = hr_dot3(tip_by, v[hr_at(0, j)], v[hr_at(1, j)], v[hr_at(2, j)]);
    }
    v[HR_PHI_PHI] = hr_dot3(phi_by, phi_with[0], phi_with[1], phi_with[2]);
    v[HR_PHI_TIP] = hr_dot3(tip_by, phi_with[0], phi_with[1], phi_with[2]);
    v[HR_TIP_TIP] = hr_dot3(tip_by, tip_with[0], tip_with[1], tip_with[2]);
    v[HR_PHI_K] = phi_with[2];
    v[HR_TIP_K] = tip_with[2];
}

/* V. Karimaki's transformation to the frame in which the present origin lies at `origin`. */
HR_INLINE void hr_shift_circle(hr_circle *circle, hr_planar origin, bool as_in_2024)
{
    hr_doubles one = hr_doubles_of(1), k = circle->k, along = hr_dot(origin, circle->direction);
    hr_doubles across = hr_cross(origin, circle->direction) + circle->tip;
    hr_doubles h = hr_fma(k, circle->tip, one), v = hr_fma(k, across, one);
    hr_doubles distance2 = hr_fma(across, across, along * along), a = hr_fma(k, distance2, across + across);
    hr_doubles u = hr_sqrt(hr_fma(k, a, one)), over_both = 1 / hr_fma(u, u, u);
    hr_doubles over_u = hr_fma(over_both, u, over_both), xi = over_u * over_u;
    hr_planar direction = {hr_fma(h, circle->direction.x, -k * origin.y), hr_fma(h, circle->direction.y, k * origin.x)};
    circle->direction = hr_times(over_u, direction);
    circle->tip = a * u * over_both;
    /* Twice Karimaki's mu is 1 / u. */
    hr_doubles phi_by[3] = {xi * h * v, -xi * k * k * (as_in_2024 ? across : along), xi * along};
    hr_doubles tip_by[3] = {over_u * h * along, over_u * v,
                            0.5 * over_u * hr_fma(-circle->tip, circle->tip, distance2)};
    hr_propagate_circle(circle->covariance, phi_by, tip_by);
}

/* Fits the offsets in xy and a change of curvature, which it returns. The circle gets the chi2, and for now the
 * covariance of the first two offsets and that change. */
HR_INLINE hr_doubles hr_fit_broken_xy(hr_polyline *xy, int n, const hr_helix *helix, const hr_doubles *scattering,
                                      hr_planar *pull, hr_fit *fit)
{
    hr_doubles bend[HR_FIT_ROOM - 2], weighted_bend[HR_FIT_ROOM - 2], weighted[HR_FIT_ROOM - 2];
    hr_doubles *v = fit->circle.covariance, overlap = hr_doubles_of(0);
    fit->is_good &= hr_measure_kinks(xy, n, scattering, helix->gamma2);
    HR_EACH (j, n - 2)
        bend[j] = 0.5 * (helix->s[j + 2] - helix->s[j]);
    v[HR_K_K] = 1 / hr_weigh_kinks(xy, n, bend, weighted_bend);
    HR_EACH (j, n - 2)
        overlap = hr_fma(weighted_bend[j], xy->kink[j], overlap);
    hr_doubles change = -overlap * v[HR_K_K];
    HR_EACH (j, n - 2)
        xy->kink[j] = hr_fma(change, bend[j], xy->kink[j]);
    fit->circle.chi2 = hr_weigh_kinks(xy, n, xy->kink, weighted);
    *pull = hr_pull_of_kinks(xy, n, weighted);

    hr_planar by_change = hr_pull_of_kinks(xy, n, weighted_bend);
    hr_start_covariance(xy, n, v);
    v[3] = by_change.x * v[HR_K_K];
    v[4] = by_change.y * v[HR_K_K];
    v[0] = hr_fma(by_change.x, v[3], v[0]);
    v[1] = hr_fma(by_change.x, v[4], v[1]);
    v[2] = hr_fma(by_change.y, v[4], v[2]);
    return change;
}

/* From the first two fitted points, and the outward normals there, to the circle at the beam line. */
HR_INLINE void hr_extend_to_beam(const hr_helix *helix, const hr_planar point[2], const hr_planar normal[2],
                                 hr_doubles change, hr_doubles first_scattering, const hr_pixel_settings *settings,
                                 hr_circle *circle)
{
    bool as_in_2024 = hr_has_quirks_of_2024(settings);
    hr_planar chord = hr_minus(point[1], point[0]);
    hr_doubles chord2 = hr_dot(chord, chord), over_chord = 1 / hr_sqrt(chord2), q = helix->q, zero = hr_doubles_of(0);
    hr_doubles height = hr_sqrt(hr_fma(helix->radius, helix->radius, -0.25 * chord2));
    circle->direction = hr_times(over_chord, chord);
    circle->k = q * (helix->curvature + change);
    hr_doubles phi_by[3] = {over_chord * hr_cross(circle->direction, normal[0]),
                            over_chord * hr_cross(circle->direction, normal[1]), zero};
    hr_doubles tip_by[3] = {zero, zero, zero};
    if (settings->exact_fit) {
        phi_by[0] = -phi_by[0];
        tip_by[0] = tip_by[1] = -0.5 * q;
        tip_by[2] = -0.125 * q * chord2;
    } else if (as_in_2024) {
        tip_by[0] = q * hr_dot(chord, normal[0]) / height;
        tip_by[1] = q * hr_dot(chord, normal[1]) / height;
    }
    circle->tip = hr_fma(tip_by[2], change, q * (height - helix->radius)); /* from the middle of the chord */
    hr_propagate_circle(circle->covariance, phi_by, tip_by);
    circle->covariance[HR_PHI_K] *= q;
    circle->covariance[HR_TIP_K] *= q;
    hr_shift_circle(circle, hr_times(hr_doubles_of(0.5), chord), as_in_2024);
    circle->covariance[HR_PHI_PHI] = hr_fma(helix->gamma2, first_scattering, circle->covariance[HR_PHI_PHI]);
    hr_shift_circle(circle, point[0], as_in_2024);
}

/* The variance of the angle at each hit but the last. */
HR_INLINE void hr_broken_scattering(const hr_pixel_config *config, const hr_fit_hit *hits, int half, int n,
                                    const hr_helix *helix, const hr_doubles *along, hr_doubles *scattering)
{
    if (config->settings.exact_fit) {
        hr_doubles power = hr_scattering_power(config, helix);
        HR_EACH (i, n - 1)
            scattering[i] = power * hr_crossed_material(&hits[i], half, helix);
        return;
    }
    const double share = 0.7; /* of a step's scattering, for each of its ends */
    hr_doubles over_p2 = hr_over_pt2(config, helix) * helix->over_gamma * helix->over_gamma, before = hr_doubles_of(0);
    HR_EACH (i, n - 1) {
        hr_doubles after =
            share * HR_HIGHLAND_GEV * HR_HIGHLAND_GEV * over_p2 * hr_uniform_material(config, along[i + 1] - along[i]);
        scattering[i] = before + after;
        before = after;
    }
}

HR_INLINE void hr_fit_broken_line(const hr_pixel_config *config, const hr_fit_hit *hits, int half, int n, hr_fit *fit)
{
    bool exact = config->settings.exact_fit, as_in_2024 = hr_has_quirks_of_2024(&config->settings);
    hr_helix helix;
    hr_fast_circle(hits, half, n, as_in_2024, &helix);
    hr_planar point[2] = {hr_position(&hits[0], half), hr_position(&hits[1], half)}, normal[2], pull;
    if (!exact && !as_in_2024) {
        hr_planar last_step = hr_minus(hr_position(&hits[n - 1], half), hr_position(&hits[n - 2], half));
        helix.q = hr_plus_or_minus(hr_cross(hr_minus(point[1], point[0]), last_step) > 0);
    }
    hr_measure_path(hits, half, n, &helix);
    hr_fast_line(hits, half, n, &helix);

    hr_polyline xy, sz;
    hr_doubles along[HR_FIT_ROOM], scattering[HR_FIT_ROOM - 1], lean = exact ? helix.q * helix.slope : helix.slope;
    HR_EACH (i, n) {
        hr_planar outward = hr_minus(hr_position(&hits[i], half), helix.centre);
        bool is_on_circle = i == 0 || (i == n / 2 && !as_in_2024) || i == n - 1;
        hr_doubles distance = is_on_circle ? helix.radius : hr_sqrt(hr_dot(outward, outward));
        outward = hr_times(is_on_circle ? helix.curvature : 1 / distance, outward);
        if (i < 2)
            normal[i] = outward;
        xy.offset[i] = is_on_circle ? hr_doubles_of(0) : distance - helix.radius;
        xy.variance[i] = hr_dot(outward, hr_covariance_times(&hits[i], half, outward));
        hr_planar turned = hr_along_and_across(&helix, helix.s[i], hr_to_doubles(&hits[i].z, half));
        along[i] = turned.x;
        sz.offset[i] = turned.y;
        sz.variance[i] = helix.over_gamma * helix.over_gamma *
                         hr_tilted_variance(&hits[i], half, hr_times(lean, (hr_planar){-outward.y, outward.x}));
    }
    HR_EACH (i, n - 1) {
        hr_doubles in_xy = helix.s[i + 1] - helix.s[i], in_space = along[i + 1] - along[i];
        hr_doubles over_both = 1 / (in_xy * in_space);
        xy.over_step[i] = over_both * in_space;
        sz.over_step[i] = over_both * in_xy;
    }
    hr_broken_scattering(config, hits, half, n, &helix, along, scattering);

    hr_fit_broken_sz(&sz, n, &helix, scattering, along[0], fit);
    hr_doubles change = hr_fit_broken_xy(&xy, n, &helix, scattering, &pull, fit);
    point[0] = hr_step(point[0], pull.x, normal[0]);
    point[1] = hr_step(point[1], pull.y, normal[1]);
    hr_extend_to_beam(&helix, point, normal, change, scattering[0], &config->settings, &fit->circle);
    if (exact)
        hr_scatter_inside(config, &helix, fit);
}

#endif
