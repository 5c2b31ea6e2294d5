/* Candidates: each seed is followed outwards with a Kalman filter, and then inwards, a layer at a time.
 *
 * A candidate is judged by the logarithm of how much likelier its hits are on one track than by chance. A hit adds to
 * that, the more so the smaller the window and the emptier the layer. A hole or an early end takes from it, and so does
 * an origin away from the beam. A candidate needs the round's min_likelihood, min_layers and max_holes.
 * Reads the listed seeds and the grids. Writes a candidate and its entries for each, and lists those that pass. */
#include "tracker/follower.h"

#define HR_WAITING follower
#include "tracker/kernels/waiting.h"

#define SEED_INFLATION 3.f /* of the seed's covariance, when its layers are searched again */
#define GIVE_UP 5.f        /* a track is not followed further once its log-likelihood is this far below its best */

enum { HOLES_IN_A_ROW = 2, MOST_MISSES = 3, MOMENTUM_LAYERS = 3 };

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
    HR_FOR_CHOSEN (lane, 0, passes)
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
    origins origin = origins_of(batch, &track->state, track->event);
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
    HR_EACH (i, HR_N_COVARIANCES)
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
    origins origin = origins_of(batch, &innermost, track.event);
    tally best = track.best;
    best.likelihood += origin.displaced;
    best.n_holes += 1;
    prompt.likelihood += origin.prompt;
    keep_better(&best, hr_ints_of(-1), prompt);
    hr_mask passes = lanes_in_use(batch, block) & (best.n_holes <= batch->round.max_holes) &
                     (best.n_layers >= batch->round.min_layers) & (best.likelihood > batch->round.min_likelihood);
    HR_FOR_CHOSEN (lane, 0, passes) {
        hr_tracker_candidate *candidate = &batch->candidates[track.index[lane]];
        candidate->n_hits = best.n_hits[lane];
        candidate->likelihood = best.likelihood[lane];
    }
    hr_pass_on_lanes(batch, HR_TRACKER_N_CANDIDATES, passes, track.index);
}

void HR_NAME(hr_tracker_follow_seeds)(hr_stream *stream, hr_job *job, hr_tracker_batch *batch)
{
    (void)job;
    batch->candidates = HR_TAKE(stream, hr_tracker_candidate, batch->n_seeds);
    batch->entries = HR_TAKE(stream, int32_t, (size_t)batch->n_seeds *(size_t)batch->constants.max_hits);
    HR_RUN_FLAT(stream, follow_outwards, batch,
                (hr_lane_blocks(batch->n_listed) + HR_BLOCKS_IN_RUN - 1) / HR_BLOCKS_IN_RUN);
    hr_tracker_pass_on(stream, batch, HR_TRACKER_N_FOLLOWED);
    HR_RUN_FLAT(stream, follow_inwards, batch, hr_lane_blocks(batch->n_listed));
    hr_tracker_pass_on(stream, batch, HR_TRACKER_N_CANDIDATES);
}
