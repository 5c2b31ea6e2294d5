/* A Kalman filter for a charged particle in any field (R. Fruehwirth, NIM A 262 (1987) 444), one track in each lane.
 *
 * The errors are those of five parameters in a frame that moves with the track, so that barrels and discs are alike:
 * in the upright plane across the track, the offsets u (to its left) and v (along z); the direction's azimuth psi;
 * the slope cot(theta); and q/p. */
#ifndef HR_KALMAN_H
#define HR_KALMAN_H

#include "physics/helix.h"
#include "physics/material.h"

enum { HR_U, HR_V, HR_PSI, HR_SLOPE, HR_Q_OVER_P, HR_N_STATE_PARAMETERS, HR_N_COVARIANCES = 15 };

typedef struct {
    hr_helix_state helix;
    hr_floats q_over_p;
    hr_floats bending; /* the curvature for q/p = 1, over the last step */
    hr_floats covariance[HR_N_COVARIANCES];
} hr_track_state;

HR_INLINE int hr_covariance_place(int i, int j) { return hr_max(i, j) * (hr_max(i, j) + 1) / 2 + hr_min(i, j); }

#define HR_TRACK_COV(state, i, j) (state)->covariance[hr_covariance_place(i, j)]

/* (p / pT)^2 */
HR_INLINE hr_floats hr_secant2(const hr_helix_state *helix) { return 1 + helix->slope * helix->slope; }

/* The covariance after parameter i has gained `factor` times parameter j. Every Jacobian here is a few of these. */
HR_INLINE void hr_shear(hr_track_state *state, int i, int j, hr_floats factor)
{
    hr_floats before = HR_TRACK_COV(state, i, j);
    HR_EACH (k, HR_N_STATE_PARAMETERS)
        if (k != i)
            HR_TRACK_COV(state, i, k) += factor * HR_TRACK_COV(state, j, k);
    HR_TRACK_COV(state, i, i) += factor * (before + HR_TRACK_COV(state, i, j));
}

/* The covariance after parameter i has been multiplied by `factor`. */
HR_INLINE void hr_stretch(hr_track_state *state, int i, hr_floats factor)
{
    HR_EACH (k, HR_N_STATE_PARAMETERS)
        HR_TRACK_COV(state, i, k) *= k == i ? factor * factor : factor;
}

/* The field where the helix will be after `path`: along its direction there, to its left, and along z. */
HR_INLINE hr_vector hr_field_on_track(const hr_magnetic_field *field, const hr_helix_state *helix, hr_floats path)
{
    hr_helix_state there = hr_advanced(*helix, path);
    hr_vector b = hr_field_at(field, there.at);
    return (hr_vector){hr_ahead(&there, b.x, b.y), hr_leftward(&there, b.x, b.y), b.z};
}

/* The curvature for q/p = 1 in such a field. */
HR_INLINE hr_floats hr_bending_in(hr_vector field, hr_floats slope)
{
    return -(float)HR_GEV_PER_TESLA_CM * hr_sqrt(1 + slope * slope) * (field.z - slope * field.x);
}

/* Moves a track along its path. The field is taken at the two Gauss points, so it may vary as a parabola. */
HR_INLINE void hr_propagate(hr_track_state *state, const hr_magnetic_field *field, hr_floats path)
{
    hr_helix_state *helix = &state->helix;
    bool varies = field->kind != HR_UNIFORM_FIELD;
    hr_floats zero = hr_floats_of(0), slope = helix->slope, q = state->q_over_p;
    hr_floats extra_left = zero, extra_up = zero, dip = zero;
    hr_vector mean = {zero, zero, hr_floats_of(field->strength)}, change = mean;
    if (varies) {
        hr_vector early = hr_field_on_track(field, helix, 0.21132487f * path);
        hr_vector late = hr_field_on_track(field, helix, 0.78867513f * path);
        mean = (hr_vector){0.5f * (early.x + late.x), 0.5f * (early.y + late.y), 0.5f * (early.z + late.z)};
        change = (hr_vector){late.x - early.x, late.y - early.y, late.z - early.z};
        hr_floats secant2 = hr_secant2(helix);
        slope += 0.5f * (float)HR_GEV_PER_TESLA_CM * q * path * mean.y * secant2 * hr_sqrt(secant2); /* halfway */
    }
    hr_floats secant2 = 1 + slope * slope, secant = hr_sqrt(secant2), per_tesla = (float)HR_GEV_PER_TESLA_CM * secant;
    state->bending = -per_tesla * (mean.z - slope * mean.x);
    hr_floats curvature = helix->curvature = state->bending * q;
    hr_arc arc = hr_arc_of(curvature, path);
    if (varies) {
        hr_floats lever = 0.14433757f * path * path * per_tesla * q;
        dip = per_tesla * secant2 * path * mean.y;
        extra_left = lever * (change.z - slope * change.x);
        extra_up = 0.5f * dip * q * path - lever * secant2 * change.y;
        /* The terms of second order in the change of eta are left out, so they count as an error. */
        hr_floats tipping2 = dip * dip * q * q / secant2,
                  unknown = 0.4f * tipping2 * (tipping2 + arc.sin_turn * arc.sin_turn);
        HR_TRACK_COV(state, HR_PSI, HR_PSI) += unknown;
        HR_TRACK_COV(state, HR_SLOPE, HR_SLOPE) += unknown * secant2;
    }
    hr_displace(helix, arc.ahead, arc.left + extra_left, helix->slope * path + extra_up);
    hr_turn(helix, arc.cos_turn, arc.sin_turn);
    helix->slope += dip * q;

    /* A drift to the middle, the field's kicks, and a drift to the end. On a helix this is the exact Jacobian. */
    hr_shear(state, HR_U, HR_PSI, arc.tangent);
    hr_shear(state, HR_V, HR_SLOPE, 0.5f * path);
    hr_shear(state, HR_V, HR_U, -slope * arc.sin_turn);
    hr_shear(state, HR_V, HR_Q_OVER_P, (-1.f / 6) * slope * curvature * path * path * path * state->bending);
    hr_shear(state, HR_PSI, HR_U, -curvature * arc.sin_turn);
    hr_shear(state, HR_PSI, HR_Q_OVER_P, arc.ahead * state->bending);
    hr_shear(state, HR_PSI, HR_SLOPE, arc.ahead * (curvature * slope / secant2 + per_tesla * q * mean.x));
    if (varies) {
        hr_stretch(state, HR_PSI, 1 + per_tesla * q * slope * path * mean.y);
        hr_stretch(state, HR_SLOPE, 1 + 3 * slope * dip * q / secant2);
        hr_shear(state, HR_SLOPE, HR_PSI, -per_tesla * secant2 * q * path * mean.x);
        hr_shear(state, HR_SLOPE, HR_Q_OVER_P, dip);
    }
    hr_shear(state, HR_U, HR_PSI, arc.tangent);
    hr_shear(state, HR_V, HR_SLOPE, 0.5f * path);
}

/* The same for a path within one layer. */
HR_INLINE void hr_drift(hr_track_state *state, hr_floats path)
{
    hr_helix_state *helix = &state->helix;
    hr_floats turn = helix->curvature * path;
    hr_displace(helix, path, 0.5f * turn * path, helix->slope * path);
    hr_turn_slightly(helix, turn);
    hr_shear(state, HR_U, HR_PSI, path);
    hr_shear(state, HR_V, HR_SLOPE, path);
    hr_shear(state, HR_PSI, HR_Q_OVER_P, path * state->bending);
}

/* Material */

/* The uncertainty of q/p counts, so that a badly measured track is not taken for a stiff one. */
HR_INLINE hr_floats hr_inverse_p2(const hr_track_state *state)
{
    return state->q_over_p * state->q_over_p + HR_TRACK_COV(state, HR_Q_OVER_P, HR_Q_OVER_P);
}

/* The variance of the angle in each plane, behind so many radiation lengths. */
HR_INLINE hr_floats hr_scattering_variance(hr_floats inverse_p2, float mass, hr_floats radiation_lengths)
{
    return HR_SCATTERING_VARIANCE(float, radiation_lengths, inverse_p2, 1 + mass * mass * inverse_p2);
}

HR_INLINE void hr_scatter(hr_track_state *state, hr_floats angle_variance)
{
    hr_floats secant2 = hr_secant2(&state->helix);
    HR_TRACK_COV(state, HR_PSI, HR_PSI) += angle_variance * secant2;
    HR_TRACK_COV(state, HR_SLOPE, HR_SLOPE) += angle_variance * secant2 * secant2;
}

/* `loss` is in GeV for a fast particle, and negative backwards. A slow one loses 1 / beta^2 times as much. */
HR_INLINE void hr_lose_energy(hr_track_state *state, float mass, hr_floats loss)
{
    hr_floats q = state->q_over_p, inverse_beta2 = 1 + mass * mass * q * q;
    hr_floats share = loss * hr_abs(q) * inverse_beta2 * hr_sqrt(inverse_beta2);
    hr_floats change = q * hr_min(hr_max(share, hr_floats_of(-0.2f)), hr_floats_of(0.2f));
    state->q_over_p += change;
    state->helix.curvature = state->bending * state->q_over_p;
    HR_TRACK_COV(state, HR_Q_OVER_P, HR_Q_OVER_P) += HR_LOSS_SPREAD * HR_LOSS_SPREAD * change * change;
}

/* Measurements */

/* A symmetric matrix in u and v. */
typedef struct {
    hr_floats uu, uv, vv;
} hr_uv_matrix;

/* Where a point lies from the track: the path to its plane, and the offsets in it. */
typedef struct {
    hr_floats path, u, v;
} hr_residual;

HR_INLINE hr_residual hr_residual_of(const hr_helix_state *helix, hr_vector point)
{
    hr_floats x = point.x - helix->at.x, y = point.y - helix->at.y;
    hr_floats path = hr_ahead(helix, x, y), left = hr_leftward(helix, x, y);
    return (hr_residual){path, left - 0.5f * helix->curvature * path * path,
                         point.z - helix->at.z - helix->slope * path};
}

HR_INLINE hr_uv_matrix hr_residual_covariance(const hr_track_state *state, hr_uv_matrix noise)
{
    return (hr_uv_matrix){HR_TRACK_COV(state, HR_U, HR_U) + noise.uu, HR_TRACK_COV(state, HR_U, HR_V) + noise.uv,
                          HR_TRACK_COV(state, HR_V, HR_V) + noise.vv};
}

/* Rounding must not make it negative where u and v are all but one measurement. */
HR_INLINE hr_floats hr_determinant(hr_uv_matrix m) { return hr_max(m.uu * m.vv - m.uv * m.uv, 1e-6f * m.uu * m.vv); }

HR_INLINE hr_uv_matrix hr_inverse(hr_uv_matrix m)
{
    hr_floats scale = 1 / hr_determinant(m);
    return (hr_uv_matrix){m.vv * scale, -m.uv * scale, m.uu * scale};
}

HR_INLINE hr_floats hr_chi2_of(hr_residual residual, hr_uv_matrix weight)
{
    return residual.u * (residual.u * weight.uu + 2 * residual.v * weight.uv) + residual.v * residual.v * weight.vv;
}

HR_INLINE void hr_correct(hr_track_state *state, const hr_floats step[HR_N_STATE_PARAMETERS])
{
    hr_displace(&state->helix, hr_floats_of(0), step[HR_U], step[HR_V]);
    hr_turn_slightly(&state->helix, step[HR_PSI]);
    state->helix.slope += step[HR_SLOPE];
    state->q_over_p += step[HR_Q_OVER_P];
    state->helix.curvature = state->bending * state->q_over_p;
}

/* Adds a point in the track's plane. `weight` is the inverse of the residual's covariance. */
HR_INLINE void hr_update(hr_track_state *state, hr_residual residual, hr_uv_matrix noise, hr_uv_matrix weight)
{
    hr_floats gain[HR_N_STATE_PARAMETERS][2], step[HR_N_STATE_PARAMETERS];
    HR_EACH (i, HR_N_STATE_PARAMETERS) {
        gain[i][0] = HR_TRACK_COV(state, i, HR_U) * weight.uu + HR_TRACK_COV(state, i, HR_V) * weight.uv;
        gain[i][1] = HR_TRACK_COV(state, i, HR_U) * weight.uv + HR_TRACK_COV(state, i, HR_V) * weight.vv;
        step[i] = gain[i][0] * residual.u + gain[i][1] * residual.v;
    }
    HR_EACH_RANGE (i, HR_PSI, HR_N_STATE_PARAMETERS) {
        HR_EACH_RANGE (j, HR_PSI, i + 1)
            HR_TRACK_COV(state, i, j) -=
                gain[i][0] * HR_TRACK_COV(state, j, HR_U) + gain[i][1] * HR_TRACK_COV(state, j, HR_V);
    }
    /* As the gain times the noise, these columns need no subtraction, which would cancel in single precision. */
    HR_EACH (i, HR_N_STATE_PARAMETERS) {
        HR_TRACK_COV(state, i, HR_U) = gain[i][0] * noise.uu + gain[i][1] * noise.uv;
        if (i != HR_U)
            HR_TRACK_COV(state, i, HR_V) = gain[i][0] * noise.uv + gain[i][1] * noise.vv;
    }
    hr_correct(state, step);
}

/* Adds a measurement of one parameter, which lies `residual` above the track's. */
HR_INLINE void hr_constrain(hr_track_state *state, int parameter, hr_floats residual, hr_floats variance)
{
    hr_floats weight = 1 / (HR_TRACK_COV(state, parameter, parameter) + variance);
    hr_floats column[HR_N_STATE_PARAMETERS], step[HR_N_STATE_PARAMETERS];
    HR_EACH (i, HR_N_STATE_PARAMETERS) {
        column[i] = HR_TRACK_COV(state, i, parameter);
        step[i] = column[i] * weight * residual;
    }
    HR_EACH (i, HR_N_STATE_PARAMETERS) {
        HR_EACH (j, i + 1)
            HR_TRACK_COV(state, i, j) = i == parameter || j == parameter
                                            ? HR_TRACK_COV(state, i, j) * weight * variance
                                            : HR_TRACK_COV(state, i, j) - column[i] * weight * column[j];
    }
    hr_correct(state, step);
}

/* The chosen lanes of `state` become those of `other`. */
HR_INLINE void hr_replace_state(hr_track_state *state, hr_mask chosen, const hr_track_state *other)
{
#define HR_REPLACE(member) state->member = hr_select(chosen, other->member, state->member)
    HR_REPLACE(helix.at.x), HR_REPLACE(helix.at.y), HR_REPLACE(helix.at.z);
    HR_REPLACE(helix.cos_psi), HR_REPLACE(helix.sin_psi), HR_REPLACE(helix.slope), HR_REPLACE(helix.curvature);
    HR_REPLACE(q_over_p), HR_REPLACE(bending);
    HR_EACH (i, HR_N_COVARIANCES)
        HR_REPLACE(covariance[i]);
#undef HR_REPLACE
}

#endif
