/* Candidates: each seed is followed outwards with a Kalman filter, and then inwards, a layer at a time.
 *
 * A candidate is judged by the logarithm of how much likelier its hits are on one track than by chance. A hit adds to
 * that, the more so the smaller the window and the emptier the layer. A hole or an early end takes from it, and so does
 * an origin away from the beam. A candidate needs the round's min_likelihood, min_layers and max_holes.
 * Reads the listed seeds and the grids. Writes a candidate and its entries for each, and lists those that pass. */
#include "tracker/kernels/filter.h"
#include "tracker/kernels/navigation.h"
#include "tracker/kernels/ranking.h"

#define HITS_PER_PARTICLE 14.f
#define WIDEST_PHI 0.5f          /* radians: half of the widest window that is searched */
#define SEED_Q_OVER_P_ERROR 0.3f /* as a share of it, and of that at a pT of 1 GeV */
#define SEED_INFLATION 3.f       /* of the seed's covariance, when its layers are searched again */
#define GIVE_UP 5.f    /* a track is not followed further once its log-likelihood is this far below its best */
#define BEAM_CHI2 12.f /* the most that missing the beam counts against a hit */

enum { HOLES_IN_A_ROW = 2, MOST_MISSES = 3, MOMENTUM_LAYERS = 3 };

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

#define HR_WAITING follower
#include "tracker/kernels/waiting.h"

/* The log-likelihood ratio of a hit. Scattering has tails, so chi2 counts as in Student's distribution. */
HR_INLINE hr_floats gain_of(const hr_measurement *hit, hr_incidence incidence, hr_floats log_density)
{
    hr_floats base = 1 + hit->chi2 * (1.f / 14), square = base * base, fourth = square * square;
    return -hr_rough_log(2 * (float)HR_PI * hr_sqrt(hit->determinant) / incidence.depth_per_path * fourth * fourth) -
           log_density;
}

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
    HR_UNROLL
    for (int i = 0; i < HR_N_STATE_PARAMETERS; i++)
        with[i] = arc.cos_turn * HR_TRACK_COV(state, i, HR_U) + arc.ahead * HR_TRACK_COV(state, i, HR_PSI) +
                  per_q * HR_TRACK_COV(state, i, HR_Q_OVER_P);
    made.variance = arc.cos_turn * with[HR_U] + arc.ahead * with[HR_PSI] + per_q * with[HR_Q_OVER_P] +
                    beam->sigma_xy * beam->sigma_xy;
    made.with_u = with[HR_U];
    made.with_v = with[HR_V];
    return made;
}

/* The hits in the window that fit best, the best first; -1 where there are fewer. On the way in, a hit that would
 * take the track past the beam ranks lower. */
HR_INLINE void nearest_hits(const hr_tracker_batch *batch, const hr_track_state *state, const hr_surface *surface,
                            hr_window window, hr_uv_matrix weight, hr_floats angle_variance, hr_mask is_active,
                            bool is_inward, hr_ints slots[HR_TRACKER_HITS_IN_LAYER])
{
    hr_floats zero = hr_floats_of(0), tip = zero, tip_per_u = zero, tip_per_v = zero, tip_weight = zero;
    hr_ranking_of_hits ranking;
    hr_clear_ranking(&ranking);
    if (is_inward) {
        impact beam = impact_of(state, &batch->constants.detector.beam);
        tip = beam.approach.offset;
        tip_per_u = beam.with_u * weight.uu + beam.with_v * weight.uv;
        tip_per_v = beam.with_u * weight.uv + beam.with_v * weight.vv;
        hr_floats kinks = 1.3f * angle_variance * hr_secant2(&state->helix) * beam.approach.path * beam.approach.path;
        tip_weight =
            1 / (hr_max(beam.variance - tip_per_u * beam.with_u - tip_per_v * beam.with_v, zero) + kinks + 1e-6f);
    }
    hr_search search;
    hr_open_search(&search, surface, window, is_active);
    for (hr_found found; hr_next_hits(batch, &search, &found);) {
        const hr_helix_state *all = &state->helix;
        hr_helix_state helix = {hr_vector_for_hits(found, all->at), hr_for_hits(found, all->cos_psi),
                                hr_for_hits(found, all->sin_psi), hr_for_hits(found, all->slope),
                                hr_for_hits(found, all->curvature)};
        hr_residual residual = hr_residual_of(&helix, hr_gather_points(batch, found.slot).at);
        hr_floats rank =
            hr_chi2_of(residual, (hr_uv_matrix){hr_for_hits(found, weight.uu), hr_for_hits(found, weight.uv),
                                                hr_for_hits(found, weight.vv)});
        hr_mask fits = found.exists & (rank < batch->constants.settings.hit_chi2);
        if (is_inward) {
            hr_floats moved = hr_for_hits(found, tip) + hr_for_hits(found, tip_per_u) * residual.u +
                              hr_for_hits(found, tip_per_v) * residual.v;
            rank += hr_min(moved * moved * hr_for_hits(found, tip_weight), hr_floats_of(BEAM_CHI2));
        }
        hr_rank_hits(&ranking, found, fits, rank);
    }
    HR_UNROLL
    for (int k = 0; k < HR_TRACKER_HITS_IN_LAYER; k++)
        slots[k] = hr_ranked_slots(&ranking, k);
}

/* The hits that were tried in one layer. Their depth grows along the way that the track is followed. */
typedef struct {
    int n;
    hr_floats depth[HR_TRACKER_HITS_IN_LAYER];
    hr_ints slot[HR_TRACKER_HITS_IN_LAYER];
} taken_hits;

#define NOT_TAKEN 1e9f

HR_INLINE void write_entries(const hr_tracker_batch *batch, follower *track, const taken_hits *taken)
{
    hr_ints first = track->sum.n_hits;
    for (int k = 0; k < taken->n; k++) {
        hr_ints place = first;
        for (int other = 0; other < taken->n; other++)
            place -= taken->depth[other] < taken->depth[k];
        HR_FOR_EACH_LANE(lane, taken->depth[k] < NOT_TAKEN)
        batch->entries[(int64_t)track->index[lane] * batch->constants.max_hits + place[lane]] = taken->slot[k][lane];
        track->sum.n_hits -= taken->depth[k] < NOT_TAKEN;
    }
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
    write_entries(batch, track, &taken);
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

/* The logarithms of the density of particles in the five parameters at the beam: of those from the beam itself, and of
 * the others, whose impact parameters are spread evenly in their logarithm. */
typedef struct {
    hr_floats prompt, displaced;
} origins;

HR_INLINE origins origins_of(const hr_tracker_batch *batch, const follower *track)
{
    const hr_tracker_beam *beam = &batch->constants.detector.beam;
    const hr_helix_state *helix = &track->state.helix;
    impact passing = impact_of(&track->state, beam);
    hr_floats tip = hr_abs(passing.approach.offset), variance = passing.variance, secant = hr_sqrt(hr_secant2(helix));
    hr_floats z = helix->at.z + helix->slope * passing.approach.path - beam->z;
    hr_floats n_hits =
        hr_to_floats(hr_gather(batch->first_row + 1, track->event) - hr_gather(batch->first_row, track->event));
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

HR_INLINE void keep_better(tally *best, hr_mask is_possible, tally other)
{
    hr_mask is_better = is_possible & (other.likelihood > best->likelihood);
    best->likelihood = hr_select(is_better, other.likelihood, best->likelihood);
    best->n_hits = hr_select(is_better, other.n_hits, best->n_hits);
    best->n_layers = hr_select(is_better, other.n_layers, best->n_layers);
    best->n_holes = hr_select(is_better, other.n_holes, best->n_holes);
}

HR_INLINE hr_mask lanes_in_use(const hr_tracker_batch *batch, int32_t block)
{
    return hr_count_from(block * HR_LANES) < batch->n_listed;
}

/* Outwards */

HR_INLINE void finish_outwards(const hr_tracker_batch *batch, const follower *track, hr_mask has_ended)
{
    const tally *best = &track->best;
    hr_mask passes =
        has_ended & (best->n_holes <= batch->round.max_holes) &
        (best->likelihood + track->outward.origin > batch->round.min_likelihood - batch->round.inward_gain);
    HR_FOR_EACH_LANE(lane, passes)
    batch->candidates[track->index[lane]] = (hr_tracker_candidate){best->n_hits[lane],
                                                                   best->n_hits[lane],
                                                                   best->n_layers[lane],
                                                                   best->n_holes[lane],
                                                                   best->likelihood[lane],
                                                                   track->outward.q_over_p[lane],
                                                                   track->outward.var_q_over_p[lane],
                                                                   HR_TRACKER_OPEN};
    hr_pass_on_lanes(batch, HR_TRACKER_N_FOLLOWED, passes, track->index);
}

HR_INLINE void start_outwards(const hr_tracker_batch *batch, int32_t block, follower *track)
{
    *track = (follower){.best.likelihood = hr_floats_of(-1e9f)};
    start_from_seed(batch, block, track);
    track->navigator =
        hr_navigate_from(&batch->constants.detector, &track->state.helix, track->inward.seed_layers[2], 1);
    origins origin = origins_of(batch, track);
    track->outward.origin = hr_max(origin.prompt, origin.displaced);
    track->outward.q_over_p = track->state.q_over_p;
    track->outward.var_q_over_p = HR_TRACK_COV(&track->state, HR_Q_OVER_P, HR_Q_OVER_P);
}

/* Returns the tracks that go on. */
HR_INLINE hr_mask step_outwards(const hr_tracker_batch *batch, follower *track, hr_mask is_alive)
{
    tally ended = track->sum;
    visit found = visit_layer(batch, track, is_alive, false);
    ended.likelihood -= found.end_cost;
    ended.n_holes += 1;
    keep_better(&track->best, is_alive, ended);
    track->sum.likelihood += hr_select(found.has_hit, found.first_gain + found.further_gain, -found.hole_cost);
    hr_mask measures = found.has_hit & (track->sum.n_layers <= MOMENTUM_LAYERS);
    track->outward.q_over_p = hr_select(measures, track->state.q_over_p, track->outward.q_over_p);
    track->outward.var_q_over_p =
        hr_select(measures, HR_TRACK_COV(&track->state, HR_Q_OVER_P, HR_Q_OVER_P), track->outward.var_q_over_p);
    /* A track that is already good enough is followed past any holes, so that it is never accepted with its end cut
     * off. */
    hr_mask is_good =
        track->best.likelihood + track->outward.origin > batch->round.min_likelihood - batch->round.inward_gain;
    return is_alive &
           hr_select(is_good, track->n_misses < MOST_MISSES,
                     (track->n_misses < batch->round.holes_in_a_row) & (track->sum.n_holes <= batch->round.max_holes) &
                         (track->sum.likelihood > track->best.likelihood - GIVE_UP));
}

HR_INLINE void follow_outwards(const hr_tracker_batch *batch, int32_t run)
{
    hr_waiting waiting;
    follower track;
    int32_t block = run * HR_BLOCKS_IN_RUN, end = hr_min(block + HR_BLOCKS_IN_RUN, hr_lane_blocks(batch->n_listed));
    for (waiting.n = 0; block < end || waiting.n > 0;) {
        hr_mask is_alive, goes_on;
        if (block < end && waiting.n < HR_LANES) {
            goes_on = is_alive = lanes_in_use(batch, block);
            start_outwards(batch, block++, &track);
        } else {
            is_alive = hr_resume(&waiting, &track);
            goes_on = step_outwards(batch, &track, is_alive);
        }
        track.next = hr_next_crossing(&batch->constants.detector, &track.navigator, 1, &track.state.helix, goes_on);
        keep_better(&track.best, goes_on & ~track.next.exists, track.sum);
        finish_outwards(batch, &track, is_alive & ~track.next.exists);
        hr_wait(&waiting, &track, track.next.exists);
    }
}

/* Inwards */

HR_INLINE void follow_inwards(const hr_tracker_batch *batch, int32_t block)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    follower track = {.best.likelihood = hr_floats_of(-1e9f)};
    start_from_seed(batch, block, &track);
    hr_floats q_over_p = {0}, var_q_over_p = {0};
    for (int lane = 0; lane < HR_LANES; lane++) {
        const hr_tracker_candidate *candidate = &batch->candidates[track.index[lane]];
        track.sum.n_hits[lane] = candidate->n_hits;
        track.sum.n_layers[lane] = candidate->n_layers;
        track.sum.n_holes[lane] = candidate->n_holes;
        track.sum.likelihood[lane] = candidate->likelihood;
        q_over_p[lane] = candidate->q_over_p;
        var_q_over_p[lane] = candidate->var_q_over_p;
    }
    /* The seed's own layers are searched again, for the hits of overlapping modules. */
    HR_UNROLL
    for (int i = 0; i < HR_N_COVARIANCES; i++)
        track.state.covariance[i] *= SEED_INFLATION;
    hr_constrain(&track.state, HR_Q_OVER_P, q_over_p - track.state.q_over_p,
                 var_q_over_p + 1e-4f * q_over_p * q_over_p);
    const hr_ints *seed_layers = track.inward.seed_layers;
    track.navigator = hr_navigate_from(detector, &track.state.helix, seed_layers[2], -1);
    track.next = (hr_layer_crossing){lanes_in_use(batch, block), seed_layers[2], hr_floats_of(0)};
    tally prompt = track.best;
    hr_ints n_seed_layers = hr_ints_of(0);
    hr_track_state innermost = track.state;
    for (hr_mask is_alive; hr_any(is_alive = track.next.exists);) {
        visit found = visit_layer(batch, &track, is_alive, true);
        hr_mask is_counted = (track.next.layer == seed_layers[0]) | (track.next.layer == seed_layers[1]) |
                             (track.next.layer == seed_layers[2]);
        hr_floats first_gain = hr_select(is_counted, hr_floats_of(0), found.first_gain);
        track.sum.likelihood += hr_select(found.has_hit, first_gain + found.further_gain,
                                          -hr_select(is_counted, found.hole_cost + 6, found.hole_cost));
        n_seed_layers -= is_counted & is_alive;
        keep_better(&track.best, is_alive & (n_seed_layers == 3), track.sum);
        hr_replace_state(&innermost, found.has_hit, &track.state);
        is_alive &= track.n_misses < HOLES_IN_A_ROW;
        track.next = hr_next_crossing(detector, &track.navigator, -1, &track.state.helix, is_alive);
        keep_better(&prompt, is_alive & ~track.next.exists & (n_seed_layers == 3), track.sum);
    }
    track.state = innermost;
    origins origin = origins_of(batch, &track);
    tally best = track.best;
    best.likelihood += origin.displaced;
    best.n_holes += 1;
    prompt.likelihood += origin.prompt;
    keep_better(&best, hr_ints_of(-1), prompt);
    hr_mask passes = lanes_in_use(batch, block) & (best.n_holes <= batch->round.max_holes) &
                     (best.n_layers >= batch->round.min_layers) & (best.likelihood > batch->round.min_likelihood);
    HR_FOR_EACH_LANE(lane, passes)
    {
        hr_tracker_candidate *candidate = &batch->candidates[track.index[lane]];
        candidate->n_hits = best.n_hits[lane];
        candidate->likelihood = best.likelihood[lane];
    }
    hr_pass_on_lanes(batch, HR_TRACKER_N_CANDIDATES, passes, track.index);
}

void HR_NAME(hr_tracker_follow_seeds)(hr_stream *stream, hr_tracker_batch *batch)
{
    batch->candidates = HR_TAKE(stream, hr_tracker_candidate, batch->n_seeds);
    batch->entries = HR_TAKE(stream, int32_t, (size_t)batch->n_seeds *(size_t)batch->constants.max_hits);
    HR_RUN_FLAT(stream, follow_outwards, batch,
                (hr_lane_blocks(batch->n_listed) + HR_BLOCKS_IN_RUN - 1) / HR_BLOCKS_IN_RUN);
    hr_tracker_pass_on(stream, batch, HR_TRACKER_N_FOLLOWED);
    HR_RUN_FLAT(stream, follow_inwards, batch, hr_lane_blocks(batch->n_listed));
    hr_tracker_pass_on(stream, batch, HR_TRACKER_N_CANDIDATES);
}
