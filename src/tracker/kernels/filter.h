/* The Kalman filter as the tracker uses it: a start from three hits, a layer's material, and a hit. */
#ifndef HR_TRACKER_FILTER_H
#define HR_TRACKER_FILTER_H

#include "tracker/kernels/window.h"

/* The widths of a state that knows its first hit, and only roughly where it goes from there. */
#define HR_PRIOR_ANGLE 0.05f

/* The variances of hits along r-phi and the reach. */
typedef struct {
    hr_floats var_u, var_v;
} hr_hit_errors;

/* ACTS writes next to 0 for what it does not know. */
HR_INLINE hr_floats hr_own_variance(const float *column, hr_ints row, hr_mask applies, hr_floats layers)
{
    hr_floats own = column ? hr_gather(column, row) : layers;
    return hr_select(applies & (own > 1e-12f), own, layers);
}

HR_INLINE hr_hit_errors hr_errors_of_rows(const hr_tracker_batch *batch, hr_ints row, hr_mask on_disc,
                                          hr_hit_errors layers)
{
    if (!batch->var_rphi && !batch->var_r && !batch->var_z)
        return layers;
    return (hr_hit_errors){
        hr_own_variance(batch->var_rphi, row, hr_ints_of(-1), layers.var_u),
        hr_own_variance(batch->var_z, row, ~on_disc, hr_own_variance(batch->var_r, row, on_disc, layers.var_v))};
}

HR_INLINE hr_hit_errors hr_errors_of_slots(const hr_tracker_batch *batch, hr_ints slot, const hr_surface *surface)
{
    hr_hit_errors layers = {surface->var_u, surface->var_v};
    if (!batch->var_rphi && !batch->var_r && !batch->var_z)
        return layers;
    return hr_errors_of_rows(batch, hr_gather(batch->slot_row, slot), surface->is_disc, layers);
}

/* The curvature for q/p = 1 where a helix is, kept from 0 so that it may divide. */
HR_INLINE hr_floats hr_usable_bending(const hr_tracker_detector *detector, const hr_helix_state *helix)
{
    hr_floats bending = hr_bending_in(hr_field_on_track(&detector->field, helix, hr_floats_of(0)), helix->slope);
    return hr_copysign(hr_max(hr_abs(bending), 0.05f * detector->curvature_at_1_gev * hr_sqrt(hr_secant2(helix))),
                       bending);
}

HR_INLINE hr_floats hr_q_over_p_of(const hr_tracker_constants *constants, const hr_helix_state *helix,
                                   hr_floats bending)
{
    return constants->detector.curvature_at_1_gev > 0
               ? helix->curvature / bending
               : 1 / (constants->settings.assumed_pt * hr_sqrt(hr_secant2(helix)));
}

/* A state on its first hit. With no field, q/p keeps its value. */
HR_INLINE hr_track_state hr_start_track(const hr_tracker_constants *constants, hr_helix_state helix, hr_floats bending,
                                        hr_floats q_over_p, hr_floats var_q_over_p, hr_points hit, hr_hit_errors errors,
                                        hr_mask on_disc)
{
    hr_track_state state = {.helix = helix, .q_over_p = q_over_p, .bending = bending};
    hr_floats secant2 = hr_secant2(&helix);
    hr_uv_matrix noise =
        hr_hit_noise(&helix, hr_incidence_at(&helix, hit, on_disc), on_disc, errors.var_u, errors.var_v);
    HR_TRACK_COV(&state, HR_U, HR_U) = noise.uu;
    HR_TRACK_COV(&state, HR_U, HR_V) = noise.uv;
    HR_TRACK_COV(&state, HR_V, HR_V) = noise.vv;
    HR_TRACK_COV(&state, HR_PSI, HR_PSI) = hr_floats_of(HR_PRIOR_ANGLE * HR_PRIOR_ANGLE);
    HR_TRACK_COV(&state, HR_SLOPE, HR_SLOPE) = HR_PRIOR_ANGLE * HR_PRIOR_ANGLE * secant2;
    HR_TRACK_COV(&state, HR_Q_OVER_P, HR_Q_OVER_P) =
        constants->detector.curvature_at_1_gev > 0 ? var_q_over_p : hr_floats_of(0);
    return state;
}

/* How many times its own thickness a track travels in a layer. */
HR_INLINE hr_floats hr_obliquity(const hr_helix_state *helix, hr_incidence incidence)
{
    return hr_sqrt(hr_secant2(helix)) / incidence.depth_per_path;
}

/* A hit as the track sees it, once that has drifted to it. */
typedef struct {
    hr_residual residual;
    hr_uv_matrix noise, weight;
    hr_floats chi2, determinant;
} hr_measurement;

/* `angle_variance` is the layer's scattering, some of which lies between the track's place and the hit. */
HR_INLINE hr_measurement hr_measure_hit(hr_track_state *state, hr_points point, hr_hit_errors errors, hr_mask on_disc,
                                        hr_floats angle_variance)
{
    hr_measurement made = {.residual = hr_residual_of(&state->helix, point.at)};
    hr_floats secant2 = hr_secant2(&state->helix),
              kink = angle_variance * secant2 * made.residual.path * made.residual.path;
    hr_drift(state, made.residual.path);
    made.noise = hr_hit_noise(&state->helix, hr_incidence_at(&state->helix, point, on_disc), on_disc, errors.var_u,
                              errors.var_v);
    made.noise.uu += kink;
    made.noise.vv += kink * secant2;
    hr_uv_matrix covariance = hr_residual_covariance(state, made.noise);
    made.determinant = hr_determinant(covariance);
    made.weight = hr_inverse(covariance);
    made.chi2 = hr_chi2_of(made.residual, made.weight);
    return made;
}

#endif
