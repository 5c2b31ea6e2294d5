/* The Riemann fit (A. Strandlie, R. Fruehwirth and others): a circle is a plane section of w = x^2 + y^2, so a plane
 * is fitted. A line in (s, z) follows. Unless `exact` is set it has the quirks that docs/pixel-fits.md lists. */
#ifndef HR_PIXEL_RIEMANN_H
#define HR_PIXEL_RIEMANN_H

#include "pixel/fit/scattering.h"

#define HR_RIEMANN_GEV 0.015

enum { HR_FIT_TRIANGLE = HR_TRIANGLE(HR_FIT_ROOM), HR_CIRCLE_ERRORS = 4 };

/* The plane through the hits, which are centred on `mean`, scaled and lifted onto the paraboloid. */
typedef struct {
    hr_planar mean;
    hr_doubles scale, lifted[HR_FIT_ROOM][3], middle[3];
    hr_doubles weight[HR_FIT_ROOM], total_weight; /* the first sum to 1 */
    hr_doubles moments[3], axes[3][3];            /* the first axis is the normal */
    hr_doubles offset, root;                      /* normal . p + offset = 0; twice the scaled radius times normal[2] */
} hr_plane;

/* One of the independent errors of a circle: what one standard deviation does to it. */
typedef struct {
    hr_planar centre;
    hr_doubles radius;
} hr_circle_error;

/* The covariance of the hits' displacements by angles of these variances, for hits at these distances. */
static inline void hr_displacements(int n, const hr_doubles *distance, const hr_doubles *variance, bool is_signed,
                                    hr_doubles *covariance)
{
    HR_EACH (k, n)
        HR_EACH (l, k + 1) {
            hr_doubles sum = hr_doubles_of(0);
            HR_EACH (i, l) {
                hr_doubles levers = (distance[k] - distance[i]) * (distance[l] - distance[i]);
                sum = hr_fma(is_signed ? levers : hr_abs(levers), variance[i], sum);
            }
            covariance[hr_at(k, l)] = sum;
        }
}

/* The variance at each hit from the uniform material on the path that leads to it. */
static inline void hr_riemann_scattering(const hr_pixel_config *config, int n, const hr_doubles *path,
                                         hr_doubles over_p2, hr_doubles *variance)
{
    HR_EACH (i, n - 1)
        variance[i] = HR_RIEMANN_GEV * HR_RIEMANN_GEV * over_p2 *
                      hr_uniform_material(config, i ? path[i] - path[i - 1] : path[0]);
}

/* Multiplies m vectors by the inverse of a Cholesky factor, and gives the triangle of their dot products. */
static inline void hr_whitened_products(int n, const hr_doubles *factor, int m, hr_doubles vectors[][HR_FIT_ROOM],
                                        hr_doubles *products)
{
    HR_EACH (j, m) {
        hr_forward(n, factor, vectors[j]);
        HR_EACH (l, j + 1) {
            products[hr_at(j, l)] = hr_doubles_of(0);
            HR_EACH (i, n)
                products[hr_at(j, l)] = hr_fma(vectors[j][i], vectors[l][i], products[hr_at(j, l)]);
        }
    }
}

static inline void hr_lift_hits(const hr_fit_hit *hits, int half, int n, hr_plane *plane)
{
    hr_doubles spread = hr_doubles_of(0);
    plane->mean = (hr_planar){spread, spread};
    HR_EACH (i, n)
        plane->mean = hr_step(plane->mean, hr_doubles_of(1.0 / n), hr_position(&hits[i], half));
    HR_EACH (i, n) {
        hr_planar centred = hr_minus(hr_position(&hits[i], half), plane->mean);
        spread += hr_dot(centred, centred);
    }
    plane->scale = hr_sqrt((double)n / spread);
    HR_EACH (i, n) {
        hr_planar scaled = hr_times(plane->scale, hr_minus(hr_position(&hits[i], half), plane->mean));
        plane->lifted[i][0] = scaled.x;
        plane->lifted[i][1] = scaled.y;
        plane->lifted[i][2] = hr_dot(scaled, scaled);
    }
}

/* `covariance` is that of the hits across the track. It is replaced by its factors. */
static inline hr_double_mask hr_fit_plane(int n, hr_doubles *covariance, hr_plane *plane)
{
    const double flattest = 1e-6; /* a straight tuple gets a radius that doubles can still use */
    hr_doubles columns[4][HR_FIT_ROOM], sums[HR_TRIANGLE(4)], moments[6], *normal = plane->axes[0];
    HR_EACH (i, n)
        HR_EACH (a, 4)
            columns[a][i] = a < 3 ? plane->lifted[i][a] : hr_doubles_of(1);
    hr_double_mask is_good = hr_cholesky(n, covariance);
    hr_whitened_products(n, covariance, 4, columns, sums);
    hr_backward(n, covariance, columns[3]);
    plane->total_weight = sums[hr_at(3, 3)];
    hr_doubles over_total = 1 / plane->total_weight;
    HR_EACH (i, n)
        plane->weight[i] = columns[3][i] * over_total;
    HR_EACH (a, 3) {
        plane->middle[a] = sums[hr_at(3, a)] * over_total;
        HR_EACH (b, a + 1)
            moments[hr_at(a, b)] = hr_fma(sums[hr_at(a, b)], over_total, -plane->middle[a] * plane->middle[b]);
    }
    hr_eigen3(moments, plane->moments, plane->axes);
    hr_doubles sign = hr_plus_or_minus(normal[2] < 0);
    HR_EACH (a, 3)
        normal[a] *= sign;
    normal[2] = hr_max(normal[2], hr_doubles_of(flattest));
    plane->offset = -hr_dot3(normal, plane->middle[0], plane->middle[1], plane->middle[2]);
    plane->root = hr_sqrt(hr_fma(normal[0], normal[0], hr_fma(normal[1], normal[1], -4 * plane->offset * normal[2])));
    return is_good;
}

/* The covariances of the plane's two tilts (0, 1), its offset (2) and the scale (3), as far as they are used.
 * Each is a sum over the hits' displacements, so one loop over pairs of hits does it. */
static inline void hr_plane_covariance(const hr_fit_hit *hits, int half, int n, const hr_plane *plane,
                                       const hr_doubles *scattering, hr_doubles covariance[HR_TRIANGLE(4)])
{
    hr_doubles sideways[4][HR_FIT_ROOM], by_scale[4];
    HR_EACH (j, HR_TRIANGLE(4))
        covariance[j] = by_scale[j % 4] = hr_doubles_of(0);
    HR_EACH (i, n) {
        const hr_doubles *p = plane->lifted[i];
        hr_planar scaled = {p[0], p[1]}, position = hr_position(&hits[i], half), gradient[3], by[4];
        hr_doubles height[3], over_r = 1 / hr_sqrt(hr_max(hr_dot(position, position), hr_doubles_of(DBL_MIN)));
        HR_EACH (j, 3) {
            const hr_doubles *axis = plane->axes[j];
            gradient[j] = hr_times(plane->weight[i], hr_step((hr_planar){axis[0], axis[1]}, 2 * axis[2], scaled));
            height[j] = hr_dot3(axis, p[0] - plane->middle[0], p[1] - plane->middle[1], p[2] - plane->middle[2]);
        }
        HR_EACH (j, 2)
            by[j] = hr_step(hr_times(height[j + 1], gradient[0]), height[0], gradient[j + 1]);
        by[2] = gradient[0];
        by[3] = hr_times(hr_doubles_of(1.0 / n), scaled);
        HR_EACH (j, 4) {
            hr_planar spread = hr_covariance_times(&hits[i], half, by[j]);
            sideways[j][i] = hr_cross(by[j], position) * over_r;
            by_scale[j] += hr_dot(by[j], scaled);
            HR_EACH (l, j + 1)
                covariance[hr_at(j, l)] += hr_dot(by[l], spread);
        }
    }
    HR_EACH (k, n)
        HR_EACH (j, 4) {
            hr_doubles sum = hr_doubles_of(0);
            HR_EACH (i, n)
                sum = hr_fma(scattering[hr_at(k, i)], sideways[j][i], sum);
            HR_EACH (l, j + 1)
                covariance[hr_at(j, l)] = hr_fma(sum, sideways[l][k], covariance[hr_at(j, l)]);
        }
    HR_EACH (j, HR_TRIANGLE(4))
        covariance[j] *= plane->scale * plane->scale;
    HR_EACH (j, 3)
        HR_EACH (l, j + 1)
            covariance[hr_at(j, l)] =
                hr_fma(covariance[hr_at(3, 3)], by_scale[j] * by_scale[l], covariance[hr_at(j, l)]);
}

/* As independent errors, since the covariance of a far centre and a large radius would cancel to nothing. */
static inline void hr_circle_errors(const hr_plane *plane, const hr_doubles covariance[HR_TRIANGLE(4)],
                                    hr_circle_error errors[HR_CIRCLE_ERRORS])
{
    const hr_doubles *normal = plane->axes[0];
    hr_doubles zero = hr_doubles_of(0), j = 0.5 / normal[2], unscale = j / plane->scale, over_root = 1 / plane->root;
    hr_doubles first = hr_sqrt(covariance[0]), shared = covariance[1] / first;
    hr_doubles tilts[2][2] = {{first, shared}, {zero, hr_sqrt(hr_max(hr_fma(-shared, shared, covariance[2]), zero))}};
    hr_doubles over_gap[2] = {1 / (plane->moments[1] - plane->moments[0]), 1 / (plane->moments[2] - plane->moments[0])};
    hr_planar level = {normal[0], normal[1]};
    HR_EACH (e, 2) {
        hr_doubles d[3];
        HR_EACH (a, 3)
            d[a] = hr_fma(tilts[e][0] * over_gap[0], plane->axes[1][a], tilts[e][1] * over_gap[1] * plane->axes[2][a]);
        hr_planar d_level = {d[0], d[1]};
        hr_doubles d_offset = -hr_dot3(d, plane->middle[0], plane->middle[1], plane->middle[2]);
        /* Patatrack counts the first term twice. */
        hr_doubles d_root =
            2 * over_root * (hr_dot(level, d_level) - hr_fma(plane->offset, d[2], normal[2] * d_offset));
        errors[e].centre = hr_times(-unscale, hr_step(d_level, -2 * j * d[2], level));
        errors[e].radius = unscale * hr_fma(-2 * j * d[2], plane->root, d_root);
    }
    errors[2] = (hr_circle_error){{zero, zero}, over_root * hr_sqrt(covariance[hr_at(2, 2)]) / plane->scale};
    hr_doubles stretch = unscale * hr_sqrt(covariance[hr_at(3, 3)]);
    errors[3] = (hr_circle_error){hr_times(-stretch, level), stretch * plane->root};
}

static inline void hr_propagate_errors(const hr_helix *helix, const hr_circle_error *errors, hr_circle *circle)
{
    hr_doubles over_distance = 1 / hr_sqrt(hr_dot(helix->centre, helix->centre));
    HR_EACH (j, 6)
        circle->covariance[j] = hr_doubles_of(0);
    HR_EACH (e, HR_CIRCLE_ERRORS) {
        hr_doubles d[3] = {hr_cross(helix->centre, errors[e].centre) * over_distance * over_distance,
                           helix->q * hr_fma(hr_dot(helix->centre, errors[e].centre), over_distance, -errors[e].radius),
                           -circle->k * helix->curvature * errors[e].radius};
        HR_EACH (a, 3)
            HR_EACH (b, a + 1)
                circle->covariance[hr_at(a, b)] = hr_fma(d[a], d[b], circle->covariance[hr_at(a, b)]);
    }
}

/* The covariance of a least-squares circle, from the Cholesky factor of that of the hits across it. */
static inline hr_double_mask hr_exact_circle_covariance(int n, const hr_helix *helix, const hr_doubles *factor,
                                                        hr_circle *circle)
{
    hr_doubles by[3][HR_FIT_ROOM], information[6]; /* how phi, tip and k move each hit to the right */
    HR_EACH (i, n) {
        hr_doubles sine, cosine;
        hr_sincos(0.5 * helix->curvature * helix->s[i], &sine, &cosine);
        hr_doubles chord = 2 * helix->radius * sine;
        by[0][i] = -chord * cosine * hr_fma(circle->k, circle->tip, hr_doubles_of(1));
        by[1][i] = hr_fma(-2 * sine, sine, hr_doubles_of(1));
        by[2][i] = 0.5 * chord * chord;
    }
    hr_whitened_products(n, factor, 3, by, information);
    hr_double_mask is_good = hr_factor(3, information);
    hr_invert(3, information, circle->covariance);
    return is_good;
}

/* The variance of a hit across the track, or without `exact` Patatrack's stand-in for it. */
static inline hr_doubles hr_variance_across(const hr_fit_hit *hit, int half, const hr_helix *helix, bool exact)
{
    hr_planar position = hr_position(hit, half), along = hr_minus(position, helix->centre);
    if (!exact) {
        hr_double_mask at_origin = hr_dot(position, position) < 1e-8;
        along = (hr_planar){hr_select(at_origin, hr_doubles_of(1), hr_dot(position, along)),
                            hr_select(at_origin, hr_doubles_of(0), hr_cross(along, position))};
    }
    return hr_dot(along, hr_covariance_times(hit, half, along)) / hr_dot(along, along);
}

/* Fits the circle, and moves the helix onto it. `angles` are the variances of the scattering, for `exact`. */
static inline void hr_fit_riemann_xy(const hr_pixel_config *config, const hr_fit_hit *hits, int half, int n,
                                     const hr_doubles *angles, hr_helix *helix, hr_circle_error *errors, hr_fit *fit)
{
    bool exact = config->settings.exact_fit;
    hr_doubles distance[HR_FIT_ROOM], variance[HR_FIT_ROOM], total[HR_FIT_TRIANGLE];
    HR_EACH (i, n)
        distance[i] = hr_abs(helix->s[i]) * helix->gamma2 * helix->over_gamma;
    if (!exact) {
        hr_riemann_scattering(config, n, distance, hr_over_pt2(config, helix), variance);
        HR_EACH (i, n)
            distance[i] = hr_sqrt(hr_dot(hr_position(&hits[i], half), hr_position(&hits[i], half)));
    }
    hr_displacements(n, distance, exact ? angles : variance, true, total);
    HR_EACH (i, n)
        total[hr_at(i, i)] += hr_variance_across(&hits[i], half, helix, exact);

    hr_plane plane;
    hr_lift_hits(hits, half, n, &plane);
    fit->is_good = hr_fit_plane(n, total, &plane);
    hr_doubles unscale = 0.5 / (plane.axes[0][2] * plane.scale), gradient = plane.root * plane.scale;
    hr_planar first = hr_position(&hits[0], half), step = hr_minus(hr_position(&hits[exact ? n - 1 : 1], half), first);
    helix->centre = hr_step(plane.mean, -unscale, (hr_planar){plane.axes[0][0], plane.axes[0][1]});
    helix->radius = unscale * plane.root;
    helix->curvature = 1 / helix->radius;
    hr_doubles q = hr_plus_or_minus(hr_cross(step, hr_minus(helix->centre, first)) > 0);
    if (!exact) /* Patatrack keeps the pitch about the centre, not the slope */
        helix->slope *= q * helix->q;
    helix->q = q;
    hr_measure_path(hits, half, n, helix);

    hr_circle *circle = &fit->circle;
    circle->direction = hr_times(q, (hr_planar){-helix->centre.y, helix->centre.x});
    circle->tip = q * (hr_sqrt(hr_dot(helix->centre, helix->centre)) - helix->radius);
    circle->k = q * helix->curvature;
    circle->chi2 = hr_abs(plane.moments[0]) * plane.total_weight / (gradient * gradient);
    if (exact) {
        fit->is_good &= hr_exact_circle_covariance(n, helix, total, circle);
        return;
    }
    hr_doubles of_plane[HR_TRIANGLE(4)];
    hr_displacements(n, distance, variance, true,
                     total); /* again, since a copy would take 1 kB in each lane of a GPU */
    hr_plane_covariance(hits, half, n, &plane, total, of_plane);
    hr_circle_errors(&plane, of_plane, errors);
    hr_propagate_errors(helix, errors, circle);
}

/* The variance that the circle's errors give to the path s of a hit, which lies at `outward` from the centre. */
static inline hr_doubles hr_path_variance(const hr_helix *helix, const hr_circle_error *errors, hr_planar outward,
                                          hr_doubles s)
{
    hr_planar turn = hr_step(hr_times(1 / hr_dot(helix->centre, helix->centre), helix->centre),
                             1 / hr_dot(outward, outward), outward);
    hr_doubles variance = hr_doubles_of(0);
    HR_EACH (e, HR_CIRCLE_ERRORS) {
        hr_doubles d =
            hr_fma(helix->q * helix->radius, hr_cross(turn, errors[e].centre), s * helix->curvature * errors[e].radius);
        variance = hr_fma(d, d, variance);
    }
    return variance;
}

static inline void hr_fit_riemann_sz(const hr_pixel_config *config, const hr_fit_hit *hits, int half, int n,
                                     const hr_doubles *angles, const hr_helix *helix, const hr_circle_error *errors,
                                     hr_doubles over_p2, hr_fit *fit)
{
    bool exact = config->settings.exact_fit;
    hr_doubles columns[3][HR_FIT_ROOM], distance[HR_FIT_ROOM], variance[HR_FIT_ROOM], total[HR_FIT_TRIANGLE], sums[6];
    HR_EACH (i, n) {
        hr_planar turned = hr_along_and_across(helix, helix->s[i], hr_to_doubles(&hits[i].z, half));
        columns[0][i] = turned.x;
        columns[1][i] = hr_doubles_of(1);
        columns[2][i] = turned.y;
        distance[i] = exact ? turned.x : hr_sqrt(hr_dot(turned, turned));
    }
    if (!exact)
        hr_riemann_scattering(config, n, distance, over_p2, variance);
    hr_displacements(n, distance, exact ? angles : variance, exact, total);
    HR_EACH (i, n) {
        hr_planar outward = hr_minus(hr_position(&hits[i], half), helix->centre);
        hr_doubles lean = helix->slope * helix->q * helix->radius / hr_dot(outward, outward);
        hr_doubles own = hr_tilted_variance(&hits[i], half, hr_times(lean, (hr_planar){-outward.y, outward.x}));
        if (!exact)
            own = hr_fma(helix->slope * helix->slope, hr_path_variance(helix, errors, outward, helix->s[i]), own);
        total[hr_at(i, i)] = hr_fma(own, helix->over_gamma * helix->over_gamma, total[hr_at(i, i)]);
    }
    fit->is_good &= hr_cholesky(n, total);
    hr_whitened_products(n, total, 3, columns, sums);
    hr_doubles solution[2] = {sums[hr_at(2, 0)], sums[hr_at(2, 1)]};
    fit->is_good &= hr_factor(2, sums);
    hr_solve(2, sums, solution);
    hr_invert(2, sums, fit->line.covariance);
    fit->line.chi2 = hr_doubles_of(0);
    HR_EACH (i, n) {
        hr_doubles residual = hr_fma(solution[0], columns[0][i], hr_fma(solution[1], columns[1][i], -columns[2][i]));
        fit->line.chi2 = hr_fma(residual, residual, fit->line.chi2);
    }
    hr_turn_line_back(helix, solution[0], solution[1], &fit->line);
}

static inline void hr_fit_riemann(const hr_pixel_config *config, const hr_fit_hit *hits, int half, int n, hr_fit *fit)
{
    bool exact = config->settings.exact_fit;
    hr_helix helix;
    hr_circle_error errors[HR_CIRCLE_ERRORS] = {0};
    hr_fast_circle(hits, half, n, hr_has_quirks_of_2024(&config->settings), &helix);
    hr_measure_path(hits, half, n, &helix);
    hr_fast_line(hits, half, n, &helix);
    hr_doubles over_p2 = hr_over_pt2(config, &helix) * helix.over_gamma * helix.over_gamma;
    hr_doubles angles[HR_FIT_ROOM] = {0}, power = hr_scattering_power(config, &helix);
    if (exact)
        HR_EACH (i, n - 1)
            angles[i] = power * hr_crossed_material(&hits[i], half, &helix);
    /* The hits cannot tell the first one's scattering, so it only widens the errors at the end. */
    hr_doubles first_angle = angles[0];
    angles[0] = hr_doubles_of(0);
    hr_fit_riemann_xy(config, hits, half, n, angles, &helix, errors, fit);
    hr_fit_riemann_sz(config, hits, half, n, angles, &helix, errors, over_p2, fit);
    if (exact) {
        hr_scatter_at(&helix, helix.s[0], first_angle, fit);
        hr_scatter_inside(config, &helix, fit);
    }
}

#endif
