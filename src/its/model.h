/* The track model of ALICE O2, one track in each lane: rotation, propagation, material and measurement.
 * A state lies on the plane X = const of a frame turned by alpha about z. */
#ifndef HR_ITS_MODEL_H
#define HR_ITS_MODEL_H

#include "math/algebra.h"
#include "offload/columns.h"
#include "offload/transpose.h"
#include "physics/material.h"

/* Y, Z, the sine of the direction's azimuth in the frame, pz/pT, and charge/pT. */
enum { HR_Y, HR_Z, HR_SNP, HR_TGL, HR_QPT, HR_ITS_ORDER };

/* A record in memory: the plane (X, cos alpha, sin alpha), the parameters, the covariance's triangle, the chi2. */
enum { HR_ITS_AT_PARAMETERS = 3, HR_ITS_AT_COVARIANCE = 8, HR_ITS_AT_CHI2 = 23, HR_ITS_STATE_FLOATS = 24 };
/* A cluster's record: the plane, Y, Z and their covariance. A seed's is a state's up to the covariance. */
enum { HR_ITS_HIT_FLOATS = 8, HR_ITS_SEED_FLOATS = 8 };

#define HR_ITS_MAX_SNP (1 - 1e-6f)

typedef struct {
    hr_reals x, cos_alpha, sin_alpha, y, z, var_y, cov_yz, var_z;
} hr_its_hit;

typedef struct {
    hr_reals x, cos_alpha, sin_alpha, p[HR_ITS_ORDER], c[HR_TRIANGLE(HR_ITS_ORDER)], chi2;
    hr_reals offset[HR_ITS_ORDER]; /* when linearised, p is the reference and the estimate is p + offset */
    hr_reals ceiling;              /* a factor on the variances' limits */
    hr_real_mask ok;               /* the other lanes hold nonsense */
} hr_its_track;

typedef struct {
    float bend;              /* the curvature of q/pT = 1 */
    float max_step, max_snp; /* of a propagation */
    bool has_exact_jacobian, has_true_scattering, linearised, shifts_reference;
    bool follows_o2;   /* when linearised: see the option linearise_as_o2 */
    bool joins_slices; /* of a gain in energy, which is quicker for the softest tracks but not exact */
} hr_its_rules;

#define HR_COV(track, i, j) (track)->c[hr_at(i, j)]

HR_INLINE hr_its_hit hr_its_load_hit(const float *hits, hr_ints slot)
{
    hr_floats f[HR_ITS_HIT_FLOATS];
    hr_load_records(hits, HR_ITS_HIT_FLOATS, slot, HR_ITS_HIT_FLOATS, f);
    return (hr_its_hit){hr_widen(f[0]), hr_widen(f[1]), hr_widen(f[2]), hr_widen(f[3]),
                        hr_widen(f[4]), hr_widen(f[5]), hr_widen(f[6]), hr_widen(f[7])};
}

HR_INLINE void hr_its_unpack_track(hr_its_track *track, const hr_floats f[HR_ITS_STATE_FLOATS])
{
    track->x = hr_widen(f[0]), track->cos_alpha = hr_widen(f[1]), track->sin_alpha = hr_widen(f[2]);
    track->chi2 = hr_widen(f[HR_ITS_AT_CHI2]);
    HR_EACH (i, HR_ITS_ORDER)
        track->p[i] = hr_widen(f[HR_ITS_AT_PARAMETERS + i]), track->offset[i] = hr_reals_of(0);
    HR_EACH (i, HR_TRIANGLE(HR_ITS_ORDER))
        track->c[i] = hr_widen(f[HR_ITS_AT_COVARIANCE + i]);
    track->ok = hr_widen_mask(hr_ints_of(-1)), track->ceiling = hr_reals_of(1);
}

/* `n` is HR_ITS_STATE_FLOATS or HR_ITS_SEED_FLOATS. */
HR_INLINE void hr_its_load_track(hr_its_track *track, const float *records, int stride, hr_ints index, int n)
{
    hr_floats f[HR_ITS_STATE_FLOATS] = {0};
    hr_load_records(records, stride, index, n, f);
    hr_its_unpack_track(track, f);
}

HR_INLINE void hr_its_store_track(const hr_its_track *track, float *records, int stride, hr_ints index, int n)
{
    hr_floats f[HR_ITS_STATE_FLOATS] = {hr_narrow(track->x), hr_narrow(track->cos_alpha),
                                        hr_narrow(track->sin_alpha), [HR_ITS_AT_CHI2] = hr_narrow(track->chi2)};
    HR_EACH (i, HR_ITS_ORDER)
        f[HR_ITS_AT_PARAMETERS + i] = hr_narrow(track->p[i]);
    HR_EACH (i, HR_TRIANGLE(HR_ITS_ORDER))
        f[HR_ITS_AT_COVARIANCE + i] = hr_narrow(track->c[i]);
    hr_store_records(records, stride, index, n, f);
}

HR_INLINE hr_reals hr_its_trunc(hr_reals x) { return hr_widen(hr_trunc(hr_narrow(x))); }
HR_INLINE hr_reals hr_its_cosine(hr_reals sine) { return hr_sqrt((1 - sine) * (1 + sine)); }

/* Every Jacobian is a product of the next two. Parameter i grows by `factor` times parameter j. */
HR_INLINE void hr_its_shear(hr_its_track *track, int i, int j, hr_reals factor)
{
    hr_reals before = HR_COV(track, i, j);
    HR_EACH (k, HR_ITS_ORDER)
        if (k != i)
            HR_COV(track, i, k) = hr_fma(factor, HR_COV(track, j, k), HR_COV(track, i, k));
    HR_COV(track, i, i) = hr_fma(factor, before + HR_COV(track, i, j), HR_COV(track, i, i));
    track->offset[i] = hr_fma(factor, track->offset[j], track->offset[i]);
}

HR_INLINE void hr_its_scale(hr_its_track *track, int i, hr_reals factor)
{
    HR_EACH (k, HR_ITS_ORDER)
        HR_COV(track, i, k) *= k == i ? factor * factor : factor;
}

HR_INLINE float hr_its_max_variance(int i) { return i == HR_SNP || i == HR_TGL ? 1 : 1e4f; }

HR_INLINE void hr_its_limit_variances(hr_its_track *track)
{
    hr_real_mask any = hr_widen_mask(hr_ints_of(0));
    HR_EACH (i, HR_ITS_ORDER) {
        HR_COV(track, i, i) = hr_abs(HR_COV(track, i, i));
        any |= HR_COV(track, i, i) > track->ceiling * hr_its_max_variance(i);
    }
    if (!hr_any(any & track->ok))
        return;
    HR_EACH (i, HR_ITS_ORDER) {
        hr_reals variance = HR_COV(track, i, i), most = track->ceiling * hr_its_max_variance(i);
        if (hr_any(variance > most)) {
            hr_its_scale(track, i, hr_sqrt(most / hr_max(variance, most)));
            HR_COV(track, i, i) = hr_min(variance, most);
        }
    }
}

HR_ROUTINE void hr_its_rotate(hr_its_track *restrict track, hr_reals cos_alpha, hr_reals sin_alpha,
                              const hr_its_rules *rules)
{
    hr_reals cosine = hr_fma(cos_alpha, track->cos_alpha, sin_alpha * track->sin_alpha);
    hr_reals sine = sin_alpha * track->cos_alpha - cos_alpha * track->sin_alpha;
    hr_reals s = track->p[HR_SNP], c = hr_its_cosine(s), x = track->x, y = track->p[HR_Y];
    hr_reals new_s = hr_fma(s, cosine, -c * sine), new_c = hr_fma(c, cosine, s * sine), stretch = new_c / c;
    track->ok &= (new_c >= 0) & (hr_abs(s) <= HR_ITS_MAX_SNP) & (hr_abs(new_s) <= HR_ITS_MAX_SNP);
    track->cos_alpha = cos_alpha, track->sin_alpha = sin_alpha;
    track->x = hr_fma(x, cosine, y * sine);
    track->p[HR_Y] = hr_fma(y, cosine, -x * sine);
    track->p[HR_SNP] = new_s;
    hr_its_scale(track, HR_SNP, stretch);
    if (rules->linearised) { /* a change in Y moves the point off the new plane, and the track leads back to it */
        hr_reals back = -sine / new_c;
        if (rules->follows_o2) {
            hr_reals estimate = s + track->offset[HR_SNP], own_c = hr_its_cosine(estimate);
            track->ok &= hr_fma(own_c, cosine, estimate * sine) >= 0;
            track->offset[HR_SNP] = hr_fma(estimate, cosine, -own_c * sine) - new_s;
        } else {
            track->offset[HR_SNP] *= stretch;
        }
        hr_its_shear(track, HR_SNP, HR_Y, -sine * rules->bend * track->p[HR_QPT]);
        hr_its_shear(track, HR_Z, HR_Y, back * track->p[HR_TGL]);
        cosine = hr_fma(back, new_s, cosine);
        track->offset[HR_Y] *= cosine;
    }
    hr_its_scale(track, HR_Y, cosine);
    hr_its_limit_variances(track);
}

/* The Jacobian's terms beside those of the identity: ys is dY/ds. */
typedef struct {
    hr_reals ys, yq, zs, zq, zt, ss, sq;
} hr_its_jacobian;

/* The steps' Jacobians are multiplied, and the covariance is moved once. */
HR_ROUTINE void hr_its_propagate(hr_its_track *restrict track, hr_reals x, const hr_its_rules *rules)
{
    const hr_reals zero = {0}, one = hr_reals_of(1), max_step = hr_reals_of(rules->max_step);
    const hr_reals curvature = rules->bend * track->p[HR_QPT], t = track->p[HR_TGL];
    hr_reals s = track->p[HR_SNP], c = hr_its_cosine(s), left = x - track->x, moved_y = zero, path = zero;
    hr_reals var_s = HR_COV(track, HR_SNP, HR_SNP), cov_sq = HR_COV(track, HR_SNP, HR_QPT);
    hr_reals off_y = track->offset[HR_Y], off_z = track->offset[HR_Z], off_s = track->offset[HR_SNP];
    const hr_reals off_t = track->offset[HR_TGL], off_q = track->offset[HR_QPT];
    const float longest_chord = rules->linearised && !rules->follows_o2 ? 0.01f : 0.05f; /* as a change in the sine */
    hr_its_jacobian all = {.ss = one};
    hr_real_mask ok = track->ok & (hr_abs(s) <= HR_ITS_MAX_SNP);
    for (hr_real_mask moves; hr_any(moves = ok & (hr_abs(left) > 1e-5f));) {
        hr_reals d = hr_select(moves, hr_max(hr_min(left, max_step), -max_step), zero), turn = rules->bend * d;
        hr_reals s2 = hr_fma(curvature, d, s), c2 = hr_its_cosine(s2), both = 1 / (c * (c + c2));
        hr_reals over_c = both * (c + c2), over_sum = both * c, slope = (s + s2) * over_sum;
        hr_reals chord = d * hr_fma(s2, slope, c2), length = chord;
        ok &= ~moves | (hr_abs(s2) <= (rules->follows_o2 ? HR_ITS_MAX_SNP : rules->max_snp));
        hr_real_mask curls = ok & (hr_abs(s2 - s) > longest_chord);
        if (hr_any(curls))
            length = hr_select(curls, hr_atan2(c * s2 - c2 * s, hr_fma(c, c2, s * s2)) / curvature, length);
        moved_y = hr_fma(d, slope, moved_y);
        path += length;
        left -= d;

        hr_its_jacobian step;
        if (rules->has_exact_jacobian) {
            hr_reals over_c2 = 1 / c2, h = d * (1 + hr_fma(c, c2, s * s2)) * over_c2 * over_sum;
            hr_reals j = d * (slope - s2 * over_c2);
            step.ys = h * over_c, step.yq = h * turn * over_sum, step.zt = rules->follows_o2 ? chord : length;
            step.zs = t * hr_fma(s2, step.ys, j), step.zq = t * hr_fma(s2, step.yq, j * turn);
        } else {
            step.zt = d * over_c, step.ys = step.zt * (over_c * over_c), step.yq = 0.5f * turn * step.ys;
            step.zs = t * s * step.ys, step.zq = t * s * step.yq;
        }
        all.yq += hr_fma(step.ys, all.sq, step.yq), all.ys = hr_fma(step.ys, all.ss, all.ys);
        all.zq += hr_fma(step.zs, all.sq, step.zq), all.zs = hr_fma(step.zs, all.ss, all.zs);
        all.zt += step.zt, all.sq += turn;
        s = s2, c = c2;
        if (rules->follows_o2) { /* its estimate lacks the term step.zs * off_s, which its covariance has */
            off_y += hr_fma(step.ys, off_s, step.yq * off_q), off_z += hr_fma(step.zt, off_t, step.zq * off_q);
            off_s = hr_fma(turn, off_q, off_s);
            ok &= ~moves | (hr_abs(s + off_s) <= rules->max_snp);
        }

        /* The limit on the sine's variance holds after each step, so it enters the product. */
        hr_reals cov_before = cov_sq;
        cov_sq = hr_fma(turn, HR_COV(track, HR_QPT, HR_QPT), cov_sq);
        var_s = hr_fma(turn, cov_before + cov_sq, var_s);
        hr_real_mask wide = ok & (var_s > track->ceiling) & (hr_abs(left) > 1e-5f);
        if (hr_any(wide)) {
            hr_reals factor = hr_select(wide, hr_sqrt(track->ceiling / var_s), one);
            all.ss *= factor, all.sq *= factor, cov_sq *= factor;
            var_s = hr_select(wide, track->ceiling, var_s);
        }
    }
    track->ok = ok, track->x = x;
    track->p[HR_Y] += moved_y, track->p[HR_Z] = hr_fma(t, path, track->p[HR_Z]), track->p[HR_SNP] = s;
    hr_its_shear(track, HR_Y, HR_SNP, all.ys);
    hr_its_shear(track, HR_Y, HR_QPT, all.yq);
    hr_its_shear(track, HR_Z, HR_SNP, all.zs);
    hr_its_shear(track, HR_Z, HR_TGL, all.zt);
    hr_its_shear(track, HR_Z, HR_QPT, all.zq);
    hr_its_scale(track, HR_SNP, all.ss);
    hr_its_shear(track, HR_SNP, HR_QPT, all.sq);
    if (rules->follows_o2)
        track->offset[HR_Y] = off_y, track->offset[HR_Z] = off_z, track->offset[HR_SNP] = off_s;
    hr_its_limit_variances(track);
}

/* Bethe's formula for silicon, in GeV cm^2/g, from (beta gamma)^2. */
HR_INLINE hr_reals hr_its_stopping_power(hr_reals bg2)
{
    const float onset = 0.4606f, full = 6.909f, plateau = 2.2175226f, constant = 0.307075e-3f * 0.49848f;
    hr_reals twice_xi = hr_log(bg2), xi = 0.5f * twice_xi;
    hr_reals rest = hr_max((full - xi) * (1 / (full - onset)), hr_reals_of(0));
    hr_reals density = hr_fma((plateau - onset) * rest, rest * rest, xi - plateau);
    hr_reals logarithms = 8.6839805f + twice_xi - hr_select(xi > onset, density, hr_reals_of(0));
    return hr_max(constant * hr_fma(logarithms, 1 + 1 / bg2, hr_reals_of(-1)), hr_reals_of(0));
}

/* The energy gained in `grams` per cm^2, in up to 50 slices. `ok` loses the lanes that stop.
 * Joined, those after the first are taken in four runs, each at its middle: up to five slices, that changes nothing. */
HR_INLINE hr_reals hr_its_energy_gain(hr_reals p2, hr_reals kinetic, hr_reals grams, bool joins, hr_real_mask *ok)
{
    const float mass = HR_O2_PION_MASS, over_mass2 = 1 / (mass * mass);
    hr_reals gain = hr_its_stopping_power(p2 * over_mass2) * grams;
    if (hr_any(*ok & (40 * hr_abs(gain) >= kinetic))) {
        hr_reals left = hr_min(hr_its_trunc(40 * hr_abs(gain) / kinetic), hr_reals_of(49)), share = 1 / (left + 1);
        hr_reals run = joins ? hr_its_trunc(0.25f * (left + 3)) : hr_reals_of(1);
        gain *= share, grams *= share;
        hr_reals each = gain;
        for (hr_real_mask more; hr_any(more = *ok & (left > 0) & (kinetic + gain > 0)); left -= run) {
            run = hr_min(run, left);
            hr_reals now = hr_fma(0.5f * (run - 1), each, kinetic + gain);
            hr_reals power = hr_its_stopping_power(now * (now + 2 * mass) * over_mass2);
            each = power * grams;
            gain = hr_select(more, hr_fma(power, run * grams, gain), gain);
        }
    }
    *ok &= kinetic + gain > 0;
    return gain;
}

/* Scattering and energy loss, with x/X0 and g/cm^2 along the track. A positive density gains energy. */
HR_ROUTINE void hr_its_cross_material(hr_its_track *restrict track, hr_reals thickness, hr_reals grams,
                                      const hr_its_rules *rules)
{
    const float mass = HR_O2_PION_MASS;
    hr_reals s = track->p[HR_SNP], t = track->p[HR_TGL], q = track->p[HR_QPT];
    hr_reals u = hr_fma(t, t, hr_reals_of(1)), q2 = hr_max(q * q, hr_reals_of(1e-10f));
    hr_reals p2 = u / q2, over_p2 = q2 / u, energy2 = p2 + mass * mass, kinetic = p2 / (hr_sqrt(energy2) + mass);
    hr_real_mask ok = track->ok;
    hr_reals gain = hr_its_energy_gain(p2, kinetic, grams, rules->joins_slices, &ok), now = kinetic + gain;
    hr_reals new_p2 = now * (now + 2 * mass), softness = energy2 * over_p2 * over_p2; /* 1 / (beta p)^2 */
    hr_reals angle2 = HR_SCATTERING_VARIANCE(float, thickness, softness, 1);
    hr_real_mask empty = grams == 0;
    track->ok = ok & (empty | (new_p2 >= 0.01f * 0.01f)) & (angle2 <= (float)(HR_PI * HR_PI));

    hr_reals lever = rules->has_true_scattering ? t * q : t;
    HR_COV(track, HR_SNP, HR_SNP) += angle2 * u * ((1 - s) * (1 + s));
    HR_COV(track, HR_TGL, HR_TGL) += angle2 * u * u;
    HR_COV(track, HR_QPT, HR_TGL) += angle2 * u * lever;
    HR_COV(track, HR_QPT, HR_QPT) += hr_fma(angle2 * lever, lever, 0.0007f * 0.0007f * hr_abs(gain) * softness * q * q);
    hr_reals ratio = hr_select(empty, hr_reals_of(1), hr_sqrt(p2 / new_p2));
    track->p[HR_QPT] *= ratio, track->offset[HR_QPT] *= ratio;
    hr_its_limit_variances(track);
}

/* The same for a layer in the track's plane. */
HR_INLINE void hr_its_cross_layer(hr_its_track *track, hr_reals thickness, hr_reals grams, const hr_its_rules *rules)
{
    hr_reals s = track->p[HR_SNP], t = track->p[HR_TGL];
    hr_reals path = hr_sqrt(hr_fma(t, t, hr_reals_of(1)) / ((1 - s) * (1 + s)));
    hr_its_cross_material(track, thickness * path, grams * path, rules);
}

/* The Kalman update. Returns the cluster's predicted chi2.
 * While the curvature is still unknown, Y and Z are so correlated that the inverse of their covariance S would leave
 * single precision no digit. So S = L L^T is only ever applied factor by factor. */
HR_ROUTINE hr_reals hr_its_update(hr_its_track *restrict track, const hr_its_hit *hit, const hr_its_rules *rules)
{
    hr_reals root[3] = {track->c[0] + hit->var_y, track->c[1] + hit->cov_yz, track->c[2] + hit->var_z};
    track->ok &= hr_cholesky(2, root);
    hr_reals to_y = hit->y - track->p[HR_Y], to_z = hit->z - track->p[HR_Z];
    hr_reals miss[2] = {to_y - track->offset[HR_Y], to_z - track->offset[HR_Z]};
    /* L^-1 times the columns of H C, but for Y and Z times those of V: that way nothing large cancels. */
    hr_reals w[HR_ITS_ORDER][2] = {{hit->var_y, hit->cov_yz}, {hit->cov_yz, hit->var_z}}, change[HR_ITS_ORDER];
    hr_forward(2, root, miss);
    HR_EACH (i, HR_ITS_ORDER) {
        if (i >= HR_SNP)
            w[i][0] = HR_COV(track, i, HR_Y), w[i][1] = HR_COV(track, i, HR_Z);
        hr_forward(2, root, w[i]);
        change[i] = hr_fma(w[i][0], miss[0], w[i][1] * miss[1]);
    }
    track->c[0] = hit->var_y, track->c[1] = hit->cov_yz, track->c[2] = hit->var_z;
    HR_EACH (i, HR_ITS_ORDER) {
        HR_EACH (j, i + 1)
            HR_COV(track, i, j) = i >= HR_SNP && j < HR_SNP
                                      ? hr_fma(w[i][0], w[j][0], w[i][1] * w[j][1])
                                      : hr_fma(-w[i][1], w[j][1], hr_fma(-w[i][0], w[j][0], HR_COV(track, i, j)));
    }

    if (rules->linearised) {
        if (rules->shifts_reference)
            track->p[HR_Y] = hit->y, track->p[HR_Z] = hit->z, to_y = to_z = hr_reals_of(0);
        track->offset[HR_Y] = to_y - change[HR_Y], track->offset[HR_Z] = to_z - change[HR_Z];
    } else {
        track->p[HR_Y] = hit->y - change[HR_Y], track->p[HR_Z] = hit->z - change[HR_Z];
    }
    HR_EACH_RANGE (i, HR_SNP, HR_ITS_ORDER)
        if (rules->linearised)
            track->offset[i] += change[i];
        else
            track->p[i] += change[i];
    track->ok &= hr_abs(track->p[HR_SNP] + track->offset[HR_SNP]) <= HR_ITS_MAX_SNP;
    hr_its_limit_variances(track);
    return hr_fma(miss[0], miss[0], miss[1] * miss[1]);
}

/* Below 0.001 T no curvature is measured. */
HR_INLINE bool hr_its_is_straight(float bend) { return hr_abs(bend) < 3e-6f; }

/* The state on `third` of the circle from `first` through `second`, for a track that travels that way.
 * Its tgl has the sign of the opposite direction, as O2's has. */
HR_INLINE void hr_its_seed(hr_its_track *track, const hr_its_hit *first, const hr_its_hit *second,
                           const hr_its_hit *third, float bend)
{
    hr_reals dx[2], dy[2]; /* from the third to the first and the second, in its frame */
    HR_EACH (k, 2) {
        const hr_its_hit *hit = k ? second : first;
        hr_reals cosine = hr_fma(third->cos_alpha, hit->cos_alpha, third->sin_alpha * hit->sin_alpha);
        hr_reals sine = third->sin_alpha * hit->cos_alpha - third->cos_alpha * hit->sin_alpha;
        dx[k] = hr_fma(hit->y, sine, hr_fma(hit->x, cosine, -third->x));
        dy[k] = hr_fma(-hit->x, sine, hr_fma(hit->y, cosine, -third->y));
    }
    hr_reals far2 = hr_fma(dx[0], dx[0], dy[0] * dy[0]), near2 = hr_fma(dx[1], dx[1], dy[1] * dy[1]);
    hr_reals across_x = dx[1] - dx[0], across_y = dy[1] - dy[0];
    hr_reals over12 = 1 / hr_sqrt(hr_fma(across_x, across_x, across_y * across_y)), over23 = 1 / hr_sqrt(near2);
    hr_reals over13 = 1 / hr_sqrt(far2), over_sides = over12 * over23 * over13;
    hr_reals curvature = 2 * (dx[0] * dy[1] - dy[0] * dx[1]) * over_sides;
    bool is_straight = hr_its_is_straight(bend);

    track->x = third->x, track->cos_alpha = third->cos_alpha, track->sin_alpha = third->sin_alpha;
    HR_EACH (i, HR_TRIANGLE(HR_ITS_ORDER))
        track->c[i] = track->offset[i % HR_ITS_ORDER] = track->chi2 = hr_reals_of(0);
    track->ceiling = hr_reals_of(1);
    track->p[HR_Y] = third->y, track->p[HR_Z] = third->z;
    track->p[HR_SNP] = is_straight ? -dy[0] * over13 : (near2 * dy[0] - far2 * dy[1]) * over_sides;
    track->p[HR_TGL] = 0.5f * hr_fma(first->z - second->z, over12, (second->z - third->z) * over23);
    track->p[HR_QPT] = is_straight ? hr_reals_of(1 / 0.6f) : curvature * (1 / bend);
    track->c[0] = third->var_y, track->c[1] = third->cov_yz, track->c[2] = third->var_z;
    HR_COV(track, HR_SNP, HR_SNP) = HR_COV(track, HR_TGL, HR_TGL) = hr_reals_of(1);
    hr_reals share = hr_min(hr_max(curvature * curvature, hr_reals_of(0.0005f)), hr_reals_of(1));
    HR_COV(track, HR_QPT, HR_QPT) = is_straight ? hr_reals_of(1e4f) : 1e4f * share;
    track->ok = hr_abs(track->p[HR_SNP]) <= HR_ITS_MAX_SNP;
}

#endif
