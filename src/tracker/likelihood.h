/* The terms of a candidate's log-likelihood: how much likelier its hits are on one track than by chance. */
#ifndef HR_TRACKER_LIKELIHOOD_H
#define HR_TRACKER_LIKELIHOOD_H

#include "tracker/kernels/filter.h"

#define HITS_PER_PARTICLE 14.f

/* The log-likelihood ratio of a hit. Scattering has tails, so chi2 counts as in Student's distribution. */
HR_INLINE hr_floats gain_of(const hr_measurement *hit, hr_incidence incidence, hr_floats log_density)
{
    hr_floats base = 1 + hit->chi2 * (1.f / 14), square = base * base, fourth = square * square;
    return -hr_rough_log(2 * (float)HR_PI * hr_sqrt(hit->determinant) / incidence.depth_per_path * fourth * fourth) -
           log_density;
}

/* How far a track passes from the beam, to its left, and what moves that. */
typedef struct {
    hr_approach approach;
    hr_floats variance, with_u, with_v;
} impact;

HR_INLINE impact impact_of(const hr_track_state *state, const hr_tracker_beam *beam)
{
    impact made = {.approach = hr_closest_approach(&state->helix, beam->x, beam->y)};
    hr_arc arc = hr_arc_of(state->helix.curvature, made.approach.path);
    hr_floats with[HR_N_STATE_PARAMETERS], per_q = arc.left_per_curvature * state->bending;
    HR_EACH (i, HR_N_STATE_PARAMETERS)
        with[i] = arc.cos_turn * HR_TRACK_COV(state, i, HR_U) + arc.ahead * HR_TRACK_COV(state, i, HR_PSI) +
                  per_q * HR_TRACK_COV(state, i, HR_Q_OVER_P);
    made.variance = arc.cos_turn * with[HR_U] + arc.ahead * with[HR_PSI] + per_q * with[HR_Q_OVER_P] +
                    beam->sigma_xy * beam->sigma_xy;
    made.with_u = with[HR_U];
    made.with_v = with[HR_V];
    return made;
}

/* The logarithms of the density of particles in the five parameters at the beam: of those from the beam itself, and of
 * the others, whose impact parameters are spread evenly in their logarithm. */
typedef struct {
    hr_floats prompt, displaced;
} origins;

HR_INLINE origins origins_of(const hr_tracker_batch *batch, const hr_track_state *state, hr_ints event)
{
    const hr_tracker_beam *beam = &batch->constants.detector.beam;
    const hr_helix_state *helix = &state->helix;
    impact passing = impact_of(state, beam);
    hr_floats tip = hr_abs(passing.approach.offset), variance = passing.variance, secant = hr_sqrt(hr_secant2(helix));
    hr_floats z = helix->at.z + helix->slope * passing.approach.path - beam->z;
    hr_floats n_hits = hr_to_floats(hr_gather(batch->first_row + 1, event) - hr_gather(batch->first_row, event));
    hr_floats per_direction =
        n_hits * (1 / (HITS_PER_PARTICLE * 2 * (float)HR_PI * 8)) / secant; /* in 8 units of eta */
    hr_floats var_z = beam->sigma_z * beam->sigma_z + variance * secant * secant;
    hr_floats base = 1 + tip * tip / variance * (1.f / 7), square = base * base;
    hr_floats width = hr_sqrt(var_z) + 2 * tip * secant, z2 = 1 + z * z / (3 * width * width);
    return (origins){hr_rough_log(per_direction / (2 * (float)HR_PI * hr_sqrt(variance * var_z) * square * square)) -
                         0.5f * z * z / var_z,
                     hr_rough_log(per_direction * batch->constants.settings.displaced_share /
                                  (12 * (tip + 0.05f + hr_sqrt(variance)) * 2.7f * width * z2 * z2))};
}

#endif
