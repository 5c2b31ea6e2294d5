/* A track that is being followed: its start from a seed, and its step to the next layer. */
#ifndef HR_TRACKER_FOLLOWER_H
#define HR_TRACKER_FOLLOWER_H

#include "tracker/kernels/layer_hits.h"
#include "tracker/kernels/navigation.h"

#define WIDEST_PHI 0.5f          /* radians: half of the widest window that is searched */
#define SEED_Q_OVER_P_ERROR 0.3f /* as a share of it, and of that at a pT of 1 GeV */

/* What a track has gathered so far. */
typedef struct {
    hr_floats likelihood;
    hr_ints n_hits, n_layers, n_holes;
} tally;

typedef struct {
    hr_track_state state;
    hr_ints index, event; /* of the seed */
    hr_navigator navigator;
    hr_layer_crossing next;
    tally sum, best;  /* now, and if the track ends at the best place so far */
    hr_ints n_misses; /* holes since the last hit */
    union {
        struct {
            hr_floats origin, q_over_p, var_q_over_p;
        } outward;
        struct {
            hr_ints seed_layers[3];
        } inward;
    };
} follower;

HR_INLINE hr_floats layer_scattering(const hr_tracker_batch *batch, const hr_track_state *state,
                                     const hr_surface *surface, hr_floats obliquity)
{
    return batch->round.scattering * batch->round.scattering *
           hr_scattering_variance(hr_inverse_p2(state), batch->constants.settings.mass, surface->material * obliquity);
}

/* An error of the field acts as a kink at the start of a step would. */
HR_INLINE void step(const hr_tracker_batch *batch, hr_track_state *state, hr_floats path)
{
    hr_floats kink = 0.5f * (float)HR_GEV_PER_TESLA_CM * batch->constants.settings.field_error * state->q_over_p * path;
    hr_scatter(state, kink * kink * hr_secant2(&state->helix));
    hr_propagate(state, &batch->constants.detector.field, path);
}

/* Filters a seed's three hits, and leaves the track on the outer one, before that layer's material. */
HR_ROUTINE void start_from_seed(const hr_tracker_batch *batch, int32_t block, follower *track)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    hr_track_state state;
    hr_ints index = hr_gather(batch->listed, hr_block_items(block, batch->n_listed)), slots[3];
    hr_floats seed[4], likelihood = hr_floats_of(0); /* its slots and its curvature */
    hr_load_records((const float *)batch->seeds, sizeof *batch->seeds / sizeof(float), index, 4, seed);
    for (int i = 0; i < 3; i++)
        slots[i] = (hr_ints)seed[i];
    hr_floats curvature = seed[3];
    track->event = batch->n_events > 1 ? hr_gather(batch->slot_surface, slots[0]) / detector->n_layers : hr_ints_of(0);
    hr_ints first_surface = track->event * detector->n_layers;
    if (hr_any(curvature != curvature)) /* a caller's seeds may lack it */
        curvature =
            hr_select(curvature == curvature, curvature,
                      hr_curvature_through(hr_gather_points(batch, slots[0]).at, hr_gather_points(batch, slots[1]).at,
                                           hr_gather_points(batch, slots[2]).at));
    for (int i = 0; i < 3; i++) {
        hr_ints layer = track->inward.seed_layers[i] = hr_gather(batch->slot_surface, slots[i]) - first_surface;
        hr_surface surface = hr_gather_surface(batch, first_surface + layer, layer >= detector->first_disc);
        hr_points point = hr_gather_points(batch, slots[i]);
        hr_hit_errors errors = hr_errors_of_slots(batch, slots[i], &surface);
        if (i == 0) {
            hr_helix_state helix = hr_helix_through(point.at, hr_gather_points(batch, slots[1]).at, curvature);
            hr_floats bending = hr_usable_bending(detector, &helix),
                      q_over_p = hr_q_over_p_of(&batch->constants, &helix, bending);
            hr_floats error = SEED_Q_OVER_P_ERROR * (hr_abs(q_over_p) + 1 / hr_sqrt(hr_secant2(&helix)));
            state = hr_start_track(&batch->constants, helix, bending, q_over_p, error * error, point, errors,
                                   surface.is_disc);
        } else {
            step(batch, &state, hr_path_to_point(&state.helix, point.at));
        }
        hr_incidence incidence = hr_incidence_at(&state.helix, point, surface.is_disc);
        if (i == 0) { /* The start's widths are taken out again, so that the origin's own density can replace them. */
            hr_floats volume2 = HR_TRACK_COV(&state, HR_PSI, HR_PSI) * HR_TRACK_COV(&state, HR_SLOPE, HR_SLOPE);
            if (detector->curvature_at_1_gev > 0)
                volume2 *= 0.01f * 2 * (float)HR_PI * HR_TRACK_COV(&state, HR_Q_OVER_P, HR_Q_OVER_P) *
                           hr_secant2(&state.helix);
            likelihood =
                hr_rough_log(2 * (float)HR_PI * hr_sqrt(volume2) * incidence.depth_per_path) - point.log_density;
        } else {
            hr_measurement hit = hr_measure_hit(&state, point, errors, surface.is_disc, hr_floats_of(0));
            hr_update(&state, hit.residual, hit.noise, hit.weight);
            likelihood += gain_of(&hit, incidence, point.log_density);
        }
        hr_floats obliquity = hr_obliquity(&state.helix, incidence);
        hr_scatter(&state, layer_scattering(batch, &state, &surface, obliquity));
        if (i < 2)
            hr_lose_energy(&state, batch->constants.settings.mass, surface.energy_loss * obliquity);
    }
    track->state = state;
    track->index = index;
    track->sum.likelihood = likelihood;
}

/* What a layer brought. */
typedef struct {
    hr_mask has_hit, is_hole; /* neither, if the track may have passed beside the layer */
    hr_floats first_gain, further_gain, hole_cost, end_cost;
} visit;

/* Moves to a layer, takes the hit that fits best and those of overlapping modules, and passes the material. */
HR_INLINE visit visit_layer(const hr_tracker_batch *batch, follower *track, hr_mask is_alive, bool is_inward)
{
    hr_layer_crossing crossing = {is_alive, track->next.layer, track->next.path};
    const hr_tracker_settings *settings = &batch->constants.settings;
    hr_track_state *state = &track->state;
    hr_surface surface = hr_gather_surface(batch, track->event * batch->constants.detector.n_layers + crossing.layer,
                                           crossing.layer >= batch->constants.detector.first_disc);
    step(batch, state, crossing.path);
    hr_incidence incidence = hr_incidence_of(&state->helix, surface.is_disc);
    hr_floats obliquity = hr_obliquity(&state->helix, incidence), zero = hr_floats_of(0), slope = state->helix.slope;
    hr_floats angle_variance = layer_scattering(batch, state, &surface, obliquity);
    hr_uv_matrix spread = hr_residual_covariance(
        state, hr_hit_noise(&state->helix, incidence, surface.is_disc, surface.var_u, surface.var_v));
    hr_window window =
        hr_search_window_around(&state->helix, &surface, incidence, hr_sqrt(settings->hit_chi2 * spread.uu),
                                hr_sqrt(settings->hit_chi2 * spread.vv));
    hr_floats quarter = 0.25f * (window.max_reach - window.min_reach);
    hr_mask is_within = (window.min_reach + quarter > surface.min_reach) &
                        (window.max_reach - quarter < surface.max_reach) & (window.half_phi < WIDEST_PHI);
    visit made = {.hole_cost = hr_select(is_within, surface.hole_cost, hr_floats_of(0.5f)),
                  .end_cost = hr_select(is_within, surface.end_cost, hr_floats_of(0.5f))};

    hr_ints slots[HR_TRACKER_HITS_IN_LAYER];
    nearest_hits(batch, state, &surface, window, hr_inverse(spread), angle_variance,
                 crossing.exists & (window.half_phi < WIDEST_PHI), is_inward, slots);
    taken_hits taken;
    hr_mask has_room = track->sum.n_hits + HR_TRACKER_HITS_IN_LAYER <= batch->constants.max_hits;
    for (taken.n = 0; taken.n < HR_TRACKER_HITS_IN_LAYER; taken.n++) {
        int k = taken.n;
        hr_mask takes = (slots[k] >= 0) & (k == 0 ? has_room : made.has_hit);
        if (!hr_any(takes))
            break;
        hr_ints slot = slots[k] & takes;
        hr_points point = hr_gather_points(batch, slot);
        hr_floats depth = hr_select(surface.is_disc, hr_select(slope > 0, point.at.z, -point.at.z), point.r) *
                          (is_inward ? -1.f : 1.f);
        for (int other = 0; other < k; other++)
            takes &= hr_abs(depth - taken.depth[other]) > settings->module_gap;
        hr_track_state updated = *state;
        hr_measurement hit = hr_measure_hit(&updated, point, hr_errors_of_slots(batch, slot, &surface), surface.is_disc,
                                            k == 0 ? zero : angle_variance);
        hr_floats gain = settings->overlap_gain - 0.1f * hit.chi2;
        if (k == 0) {
            gain = gain_of(&hit, incidence, point.log_density);
            made.has_hit = takes &= gain > -made.hole_cost;
            made.first_gain = gain;
        } else {
            takes &= hit.chi2 < settings->overlap_chi2;
            made.further_gain += hr_select(takes, gain, zero);
        }
        taken.depth[k] = hr_select(takes, depth, hr_floats_of(NOT_TAKEN));
        taken.slot[k] = slot;
        if (hr_any(takes)) {
            hr_update(&updated, hit.residual, hit.noise, hit.weight);
            hr_replace_state(state, takes, &updated);
        }
    }
    write_entries(batch, track->index, &track->sum.n_hits, &taken);
    made.is_hole = crossing.exists & is_within & ~made.has_hit;
    track->n_misses = (track->n_misses - made.is_hole) & ~made.has_hit;
    track->sum.n_layers -= made.has_hit;
    track->sum.n_holes -= made.is_hole;
    hr_mask is_crossed = made.has_hit | is_within;
    hr_scatter(state, hr_select(is_crossed, angle_variance, 0.5f * angle_variance));
    hr_lose_energy(state, settings->mass,
                   hr_select(is_crossed, surface.energy_loss * (is_inward ? -obliquity : obliquity), zero));
    return made;
}

#endif
