/* A track's hits in one layer: the search for those that fit best, and the entries of those that it takes. */
#ifndef HR_TRACKER_LAYER_HITS_H
#define HR_TRACKER_LAYER_HITS_H

#include "tracker/kernels/ranking.h"
#include "tracker/likelihood.h"

#define BEAM_CHI2 12.f /* the most that missing the beam counts against a hit */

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
    HR_EACH (k, HR_TRACKER_HITS_IN_LAYER)
        slots[k] = hr_ranked_slots(&ranking, k);
}

/* The hits that were tried in one layer. Their depth grows along the way that the track is followed. */
typedef struct {
    int n;
    hr_floats depth[HR_TRACKER_HITS_IN_LAYER];
    hr_ints slot[HR_TRACKER_HITS_IN_LAYER];
} taken_hits;

#define NOT_TAKEN 1e9f

HR_INLINE void write_entries(const hr_tracker_batch *batch, hr_ints index, hr_ints *n_hits, const taken_hits *taken)
{
    hr_ints first = *n_hits;
    for (int k = 0; k < taken->n; k++) {
        hr_ints place = first;
        for (int other = 0; other < taken->n; other++)
            place -= taken->depth[other] < taken->depth[k];
        HR_FOR_CHOSEN (lane, 0, taken->depth[k] < NOT_TAKEN)
            batch->entries[(int64_t)index[lane] * batch->constants.max_hits + place[lane]] = taken->slot[k][lane];
        *n_hits -= taken->depth[k] < NOT_TAKEN;
    }
}

#endif
