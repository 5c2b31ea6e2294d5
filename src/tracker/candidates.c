/* Candidates: each seed is followed outwards with a Kalman filter, and then inwards, a layer at a time.
 *
 * A candidate is judged by the logarithm of how much likelier its hits are on one track than by chance. A hit adds to
 * that, the more so the smaller the window and the emptier the layer. A hole or an early end takes from it, and so does
 * an origin away from the beam. A candidate needs the round's min_likelihood, min_layers and max_holes.
 * Reads the listed seeds and the grids. Writes a candidate and its entries for each, and lists those that pass. */
#include "tracker/kernels/filter.h"
#include "tracker/kernels/navigation.h"

#define HITS_PER_PARTICLE 14.f
#define BEAM_CHI2 12.f /* the most that missing the beam counts against a hit */

enum { HOLES_IN_A_ROW = 2, MOMENTUM_LAYERS = 3 };

typedef struct {
    hr_track_state state;
    hr_ints index, first_surface; /* of the seed, and of its event */
    hr_ints seed_layers[3];
    hr_ints n_hits, n_layers, n_holes;
    hr_floats likelihood;
} follower;

/* The log-likelihood ratio of a hit. Scattering has tails, so chi2 counts as in Student's distribution. */
HR_INLINE hr_floats gain_of(const hr_measurement *hit, hr_incidence incidence, hr_floats log_density)
{
    hr_floats base = 1 + hit->chi2 * (1.f / 14), square = base * base, fourth = square * square;
    return -hr_log(2 * (float)HR_PI * hr_sqrt(hit->determinant) / incidence.depth_per_path * fourth * fourth) - log_density;
}

HR_INLINE hr_floats layer_scattering(const hr_tracker_batch *batch, const hr_track_state *state, const hr_surface *surface, hr_floats obliquity)
{
    return batch->round.scattering * batch->round.scattering *
           hr_scattering_variance(hr_inverse_p2(state), batch->constants.settings.mass, surface->material * obliquity);
}

/* An error of the field acts as a kink at the start of a step would. */
HR_INLINE void step(const hr_tracker_batch *batch, hr_track_state *state, hr_floats path)
{
    hr_floats kink = 0.5f * HR_GEV_PER_TESLA_CM * batch->constants.settings.field_error * state->q_over_p * path;
    hr_scatter(state, kink * kink * hr_secant2(&state->helix));
    hr_propagate(state, &batch->constants.detector.field, path);
}

/* Filters a seed's three hits, and leaves the track on the outer one, before that layer's material. */
HR_ROUTINE void start_from_seed(const hr_tracker_batch *batch, int32_t block, follower *track)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    hr_track_state state;
    hr_ints index = hr_gather(batch->listed, hr_block_items(block, batch->n_listed)), slots[3];
    hr_floats curvature, likelihood;
    for (int lane = 0; lane < HR_LANES; lane++) {
        const hr_tracker_seed *seed = &batch->seeds[index[lane]];
        int32_t surface = batch->slot_surface[seed->slots[0]];
        track->first_surface[lane] = batch->n_events > 1 ? surface - surface % detector->n_layers : 0;
        curvature[lane] = seed->curvature;
        for (int i = 0; i < 3; i++)
            slots[i][lane] = seed->slots[i];
    }
    for (int i = 0; i < 3; i++) {
        hr_ints layer = track->seed_layers[i] = hr_gather(batch->slot_surface, slots[i]) - track->first_surface;
        hr_surface surface = hr_gather_surface(batch, track->first_surface + layer, layer >= detector->first_disc);
        hr_points point = hr_gather_points(batch, slots[i]);
        hr_details details = hr_gather_details(batch, slots[i]);
        if (i == 0)
            state = hr_start_track(&batch->constants, point, details, surface.is_disc, hr_gather_points(batch, slots[1]).at, curvature, TUNE(4, 0.3f));
        else
            step(batch, &state, hr_path_to_point(&state.helix, point.at));
        hr_incidence incidence = hr_incidence_at(&state.helix, point, surface.is_disc);
        if (i == 0) { /* The start's widths are taken out again, so that the origin's own density can replace them. */
            hr_floats volume2 = HR_COV(&state, HR_PSI, HR_PSI) * HR_COV(&state, HR_SLOPE, HR_SLOPE);
            if (detector->curvature_at_1_gev > 0)
                volume2 *= 0.01f * 2 * (float)HR_PI * HR_COV(&state, HR_Q_OVER_P, HR_Q_OVER_P) * hr_secant2(&state.helix);
            likelihood = hr_log(2 * (float)HR_PI * hr_sqrt(volume2) * incidence.depth_per_path) - details.log_density;
        } else {
            hr_measurement hit = hr_measure(&state, point, details, surface.is_disc, hr_floats_of(0));
            hr_update(&state, hit.residual, hit.noise, hit.weight);
            likelihood += gain_of(&hit, incidence, details.log_density);
        }
        hr_floats obliquity = hr_obliquity(&state.helix, incidence);
        hr_scatter(&state, layer_scattering(batch, &state, &surface, obliquity));
        if (i < 2)
            hr_lose_energy(&state, batch->constants.settings.mass, surface.energy_loss * obliquity);
    }
    track->state = state;
    track->index = index;
    track->likelihood = likelihood;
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
    hr_floats with[HR_N_PARAMETERS], per_q = arc.left_per_curvature * state->bending;
    HR_UNROLL
    for (int i = 0; i < HR_N_PARAMETERS; i++)
        with[i] = arc.cos_turn * HR_COV(state, i, HR_U) + arc.ahead * HR_COV(state, i, HR_PSI) + per_q * HR_COV(state, i, HR_Q_OVER_P);
    made.variance = arc.cos_turn * with[HR_U] + arc.ahead * with[HR_PSI] + per_q * with[HR_Q_OVER_P] + beam->sigma_xy * beam->sigma_xy;
    made.with_u = with[HR_U];
    made.with_v = with[HR_V];
    return made;
}

/* The hits in the window that fit best, the best first; -1 where there are fewer. On the way in, a hit that would
 * take the track past the beam ranks lower. */
HR_INLINE void nearest_hits(const hr_tracker_batch *batch, const hr_track_state *state, const hr_surface *surface, hr_window window,
                            hr_uv_matrix weight, hr_floats angle_variance, hr_mask is_active, bool is_inward,
                            hr_ints slots[HR_TRACKER_HITS_IN_LAYER])
{
    hr_floats ranks[HR_TRACKER_HITS_IN_LAYER], zero = hr_floats_of(0), tip = zero, tip_per_u = zero, tip_per_v = zero, tip_weight = zero;
    HR_UNROLL
    for (int k = 0; k < HR_TRACKER_HITS_IN_LAYER; k++) {
        slots[k] = hr_ints_of(-1);
        ranks[k] = hr_floats_of(1e9f);
    }
    if (is_inward) {
        impact beam = impact_of(state, &batch->constants.detector.beam);
        tip = beam.approach.offset;
        tip_per_u = beam.with_u * weight.uu + beam.with_v * weight.uv;
        tip_per_v = beam.with_u * weight.uv + beam.with_v * weight.vv;
        hr_floats kinks = 1.3f * angle_variance * hr_secant2(&state->helix) * beam.approach.path * beam.approach.path;
        tip_weight = 1 / (hr_max(beam.variance - tip_per_u * beam.with_u - tip_per_v * beam.with_v, zero) + kinks + 1e-6f);
    }
    hr_search search = hr_open_search(surface, window, is_active);
    hr_ints slot;
    for (hr_mask has_slot; hr_next_slot(batch, &search, &slot, &has_slot);) {
        hr_residual residual = hr_residual_of(&state->helix, hr_gather_points(batch, slot).at);
        hr_floats rank = hr_chi2_of(residual, weight);
        hr_mask fits = has_slot & (rank < batch->constants.settings.hit_chi2);
        if (is_inward) {
            hr_floats moved = tip + tip_per_u * residual.u + tip_per_v * residual.v;
            rank += hr_min(moved * moved * tip_weight, hr_floats_of(BEAM_CHI2));
        }
        rank = hr_select(fits, rank, hr_floats_of(1e9f));
        HR_UNROLL
        for (int k = 0; k < HR_TRACKER_HITS_IN_LAYER; k++) {
            hr_mask is_better = rank < ranks[k];
            hr_floats lower_rank = hr_select(is_better, ranks[k], rank);
            hr_ints lower_slot = hr_select(is_better, slots[k], slot);
            ranks[k] = hr_select(is_better, rank, ranks[k]);
            slots[k] = hr_select(is_better, slot, slots[k]);
            rank = lower_rank;
            slot = lower_slot;
        }
    }
}

/* What a layer brought. */
typedef struct {
    hr_mask has_hit, is_hole; /* neither, if the track may have passed beside the layer */
    hr_floats first_gain, further_gain, hole_cost, end_cost;
} visit;

/* Moves to a layer, takes the hit that fits best and those of overlapping modules, and passes the material. */
HR_INLINE visit visit_layer(const hr_tracker_batch *batch, follower *track, hr_crossing crossing, bool is_inward)
{
    const hr_tracker_settings *settings = &batch->constants.settings;
    hr_track_state *state = &track->state;
    hr_surface surface = hr_gather_surface(batch, track->first_surface + crossing.layer, crossing.layer >= batch->constants.detector.first_disc);
    step(batch, state, crossing.path);
    hr_incidence incidence = hr_incidence_of(&state->helix, surface.is_disc);
    hr_floats obliquity = hr_obliquity(&state->helix, incidence), zero = hr_floats_of(0);
    hr_floats angle_variance = layer_scattering(batch, state, &surface, obliquity);
    hr_uv_matrix spread = hr_residual_covariance(state, hr_hit_noise(&state->helix, incidence, surface.is_disc, surface.var_u, surface.var_v));
    hr_window window = hr_window_around(&state->helix, &surface, incidence, hr_sqrt(settings->hit_chi2 * spread.uu), hr_sqrt(settings->hit_chi2 * spread.vv));
    hr_floats quarter = 0.25f * (window.max_reach - window.min_reach);
    hr_mask is_within = (window.min_reach + quarter > surface.min_reach) & (window.max_reach - quarter < surface.max_reach);
    visit made = {.hole_cost = hr_select(is_within, surface.hole_cost, hr_floats_of(0.5f)), .end_cost = surface.end_cost};

    hr_ints slots[HR_TRACKER_HITS_IN_LAYER];
    hr_floats depths[HR_TRACKER_HITS_IN_LAYER];
    nearest_hits(batch, state, &surface, window, hr_inverse(spread), angle_variance, crossing.exists & (window.half_phi < 0.5f), is_inward, slots);
    for (int k = 0; k < HR_TRACKER_HITS_IN_LAYER; k++) {
        hr_mask takes = (slots[k] >= 0) & (track->n_hits < batch->constants.max_hits) & (k == 0 ? crossing.exists : made.has_hit);
        if (!hr_any(takes))
            break;
        hr_points point = hr_gather_points(batch, slots[k] & takes);
        hr_floats depth = hr_select(surface.is_disc, point.at.z, point.r);
        depths[k] = hr_floats_of(1e9f);
        for (int other = 0; other < k; other++)
            takes &= hr_abs(depth - depths[other]) > settings->module_gap;
        hr_details details = hr_gather_details(batch, slots[k] & takes);
        hr_track_state updated = *state;
        hr_measurement hit = hr_measure(&updated, point, details, surface.is_disc, k == 0 ? zero : TUNE(5, 1) * angle_variance);
        hr_floats gain = gain_of(&hit, incidence, details.log_density);
        if (k == 0) {
            made.has_hit = takes &= gain > -made.hole_cost;
            made.first_gain = hr_select(takes, gain, zero);
        } else {
            takes &= (hit.chi2 < settings->overlap_chi2) & (gain > TUNE(6, 0));
            if (!hr_any(takes))
                continue;
            gain = hr_min(gain, hr_floats_of(settings->overlap_gain));
            made.further_gain += hr_select(takes, gain, zero);
        }
        hr_update(&updated, hit.residual, hit.noise, hit.weight);
        hr_replace_state(state, takes, &updated);
        depths[k] = hr_select(takes, depth, depths[k]);
        HR_FOR_EACH_LANE (lane, takes)
            batch->entries[(int64_t)track->index[lane] * batch->constants.max_hits + track->n_hits[lane]] = (hr_tracker_entry){details.row[lane], gain[lane]};
        track->n_hits -= takes;
    }
    made.is_hole = crossing.exists & is_within & ~made.has_hit;
    track->n_layers -= made.has_hit;
    track->n_holes -= made.is_hole;
    hr_mask is_crossed = made.has_hit | is_within;
    hr_scatter(state, hr_select(is_crossed, angle_variance, 0.5f * angle_variance));
    hr_lose_energy(state, settings->mass, hr_select(is_crossed, surface.energy_loss * (is_inward ? -obliquity : obliquity), zero));
    return made;
}

/* The logarithms of the density of particles in the five parameters at the beam: of those from the beam itself, and of
 * the others, whose impact parameters are spread evenly in their logarithm. */
typedef struct {
    hr_floats prompt, displaced;
} origins;

HR_INLINE origins origins_of(const hr_tracker_batch *batch, const follower *track)
{
    const hr_tracker_beam *beam = &batch->constants.detector.beam;
    const hr_helix *helix = &track->state.helix;
    impact passing = impact_of(&track->state, beam);
    hr_floats tip = hr_abs(passing.approach.offset), variance = passing.variance, secant = hr_sqrt(hr_secant2(helix));
    hr_floats z = helix->at.z + helix->slope * passing.approach.path - beam->z;
    hr_ints event = hr_to_ints((hr_to_floats(track->first_surface) + 0.5f) / (float)batch->constants.detector.n_layers);
    hr_floats n_hits = hr_to_floats(hr_gather(batch->first_row + 1, event) - hr_gather(batch->first_row, event));
    hr_floats per_direction = n_hits * (1 / (HITS_PER_PARTICLE * 2 * (float)HR_PI * 8)) / secant; /* in 8 units of eta */
    hr_floats var_z = beam->sigma_z * beam->sigma_z + variance * secant * secant;
    hr_floats base = 1 + tip * tip / variance * (1.f / 7), square = base * base;
    hr_floats width = hr_sqrt(var_z) + TUNE(7, 2) * tip * secant, z2 = 1 + z * z / (3 * width * width);
    return (origins){hr_log(per_direction / (2 * (float)HR_PI * hr_sqrt(variance * var_z) * square * square)) - 0.5f * z * z / var_z,
                     hr_log(per_direction * batch->constants.settings.displaced_share / (12 * (tip + 0.05f + hr_sqrt(variance)) * 2.7f * width * z2 * z2))};
}

/* The best place so far for a track to end. */
typedef struct {
    hr_floats likelihood;
    hr_ints n_hits, n_layers, n_holes;
} ending;

HR_INLINE void consider_ending(ending *best, hr_mask is_possible, const follower *track, hr_floats cost, int32_t more_holes)
{
    hr_mask is_better = is_possible & (track->likelihood - cost > best->likelihood);
    best->likelihood = hr_select(is_better, track->likelihood - cost, best->likelihood);
    best->n_hits = hr_select(is_better, track->n_hits, best->n_hits);
    best->n_layers = hr_select(is_better, track->n_layers, best->n_layers);
    best->n_holes = hr_select(is_better, track->n_holes + more_holes, best->n_holes);
}

HR_INLINE hr_mask lanes_in_use(const hr_tracker_batch *batch, int32_t block)
{
    return hr_count_from(block * HR_LANES) < batch->n_listed;
}

HR_INLINE void follow_outwards(const hr_tracker_batch *batch, int32_t block)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    follower seeded = {0};
    start_from_seed(batch, block, &seeded);
    follower track = seeded;
    origins origin = origins_of(batch, &track);
    hr_floats q_over_p = track.state.q_over_p, var_q_over_p = HR_COV(&track.state, HR_Q_OVER_P, HR_Q_OVER_P);
    hr_navigator navigator = hr_navigate_from(detector, &track.state.helix, track.seed_layers[2], 1);
    ending best = {.likelihood = hr_floats_of(-1e9f)};
    hr_ints misses = hr_ints_of(0);
    for (hr_mask is_alive = lanes_in_use(batch, block); hr_any(is_alive);) {
        hr_crossing crossing = hr_next_crossing(detector, &navigator, &track.state.helix, is_alive);
        consider_ending(&best, is_alive & ~crossing.exists, &track, hr_floats_of(0), 0);
        if (!hr_any(is_alive = crossing.exists))
            break;
        COUNT(0, 16); COUNT(1, __builtin_popcount(hr_bits(is_alive)));
        follower before = track;
        visit found = visit_layer(batch, &track, crossing, false);
        consider_ending(&best, is_alive, &before, found.end_cost, 1);
        track.likelihood += hr_select(found.has_hit, found.first_gain + found.further_gain, -found.hole_cost);
        hr_mask measures = found.has_hit & (track.n_layers <= MOMENTUM_LAYERS);
        q_over_p = hr_select(measures, track.state.q_over_p, q_over_p);
        var_q_over_p = hr_select(measures, HR_COV(&track.state, HR_Q_OVER_P, HR_Q_OVER_P), var_q_over_p);
        misses = (misses - found.is_hole) & ~found.has_hit;
        is_alive &= (misses < HOLES_IN_A_ROW) & (track.n_holes <= batch->round.max_holes) & (track.likelihood > best.likelihood - TUNE(8, 6));
    }
    hr_mask passes = lanes_in_use(batch, block) & (best.n_holes <= batch->round.max_holes) &
                     (best.likelihood + hr_max(origin.prompt, origin.displaced) > batch->round.min_likelihood - TUNE(9, 8));
    HR_FOR_EACH_LANE (lane, passes)
        batch->candidates[track.index[lane]] = (hr_tracker_candidate){
            best.n_hits[lane], best.n_hits[lane], best.n_layers[lane], best.n_holes[lane], best.likelihood[lane], q_over_p[lane], var_q_over_p[lane], HR_TRACKER_OPEN};
    hr_append_lanes(batch->next_listed, &batch->counters[HR_TRACKER_N_FOLLOWED], passes, track.index);
}

HR_INLINE void follow_inwards(const hr_tracker_batch *batch, int32_t block)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    follower seeded = {0};
    start_from_seed(batch, block, &seeded);
    follower track = seeded;
    hr_floats q_over_p, var_q_over_p;
    for (int lane = 0; lane < HR_LANES; lane++) {
        const hr_tracker_candidate *candidate = &batch->candidates[track.index[lane]];
        track.n_hits[lane] = candidate->n_hits;
        track.n_layers[lane] = candidate->n_layers;
        track.n_holes[lane] = candidate->n_holes;
        track.likelihood[lane] = candidate->likelihood;
        q_over_p[lane] = candidate->q_over_p;
        var_q_over_p[lane] = candidate->var_q_over_p;
    }
    /* The seed's own layers are searched again, for the hits of overlapping modules. */
    HR_UNROLL
    for (int i = 0; i < HR_N_COVARIANCES; i++)
        track.state.covariance[i] *= TUNE(10, 4);
    hr_constrain(&track.state, HR_Q_OVER_P, q_over_p - track.state.q_over_p, var_q_over_p + 1e-4f * q_over_p * q_over_p);
    hr_navigator navigator = hr_navigate_from(detector, &track.state.helix, track.seed_layers[2], -1);
    hr_crossing crossing = {lanes_in_use(batch, block), track.seed_layers[2], hr_floats_of(0)};
    ending displaced = {.likelihood = hr_floats_of(-1e9f)}, prompt = displaced;
    hr_ints misses = hr_ints_of(0), n_seed_layers = misses;
    hr_track_state innermost = track.state;
    while (hr_any(crossing.exists)) {
        COUNT(2, 16); COUNT(3, __builtin_popcount(hr_bits(crossing.exists)));
        visit found = visit_layer(batch, &track, crossing, true);
        hr_mask is_counted = (crossing.layer == track.seed_layers[0]) | (crossing.layer == track.seed_layers[1]) | (crossing.layer == track.seed_layers[2]);
        hr_floats first_gain = hr_select(is_counted, hr_floats_of(0), found.first_gain);
        hr_floats gain = hr_select(found.has_hit, first_gain + found.further_gain, -hr_select(is_counted, found.hole_cost + 6, found.hole_cost));
        track.likelihood += hr_select(crossing.exists, gain, hr_floats_of(0));
        n_seed_layers -= is_counted & crossing.exists;
        consider_ending(&displaced, crossing.exists & (n_seed_layers == 3), &track, hr_floats_of(0), 0);
        hr_replace_state(&innermost, found.has_hit, &track.state);
        misses = (misses - found.is_hole) & ~found.has_hit;
        hr_mask is_alive = crossing.exists & (misses < HOLES_IN_A_ROW);
        crossing = hr_next_crossing(detector, &navigator, &track.state.helix, is_alive);
        consider_ending(&prompt, is_alive & ~crossing.exists & (n_seed_layers == 3), &track, hr_floats_of(0), 0);
    }
    track.state = innermost;
    origins origin = origins_of(batch, &track);
    prompt.likelihood += origin.prompt;
    displaced.likelihood += origin.displaced;
    displaced.n_holes += 1;
    hr_mask is_prompt = prompt.likelihood > displaced.likelihood;
    ending best = {hr_max(prompt.likelihood, displaced.likelihood), hr_select(is_prompt, prompt.n_hits, displaced.n_hits),
                   hr_select(is_prompt, prompt.n_layers, displaced.n_layers), hr_select(is_prompt, prompt.n_holes, displaced.n_holes)};
    hr_mask passes = lanes_in_use(batch, block) & (best.n_holes <= batch->round.max_holes) & (best.n_layers >= batch->round.min_layers) &
                     (best.likelihood > batch->round.min_likelihood);
    HR_FOR_EACH_LANE (lane, passes) {
        hr_tracker_candidate *candidate = &batch->candidates[track.index[lane]];
        candidate->n_hits = best.n_hits[lane];
        candidate->likelihood = best.likelihood[lane];
    }
    hr_append_lanes(batch->next_listed, &batch->counters[HR_TRACKER_N_CANDIDATES], passes, track.index);
}

void HR_NAME(hr_tracker_follow_seeds)(hr_stream *stream, hr_tracker_batch *batch)
{
    batch->candidates = HR_TAKE(stream, hr_tracker_candidate, batch->n_seeds);
    batch->entries = HR_TAKE(stream, hr_tracker_entry, (size_t)batch->n_seeds * (size_t)batch->constants.max_hits);
    HR_RUN_FLAT(stream, follow_outwards, batch, hr_lane_blocks(batch->n_listed));
    hr_tracker_pass_on(stream, batch, HR_TRACKER_N_FOLLOWED);
    hr_lap(stream, "outwards");
    HR_RUN_FLAT(stream, follow_inwards, batch, hr_lane_blocks(batch->n_listed));
    hr_tracker_pass_on(stream, batch, HR_TRACKER_N_CANDIDATES);
}
