/* Seeds: three hits on a helix that comes from the beam, or from within the round's max_tip of it.
 *
 * Each free hit is tried as the middle one. It is paired with the hits of an outer layer that give a pT above min_pt
 * and an origin in the beam region. The pair and the beam predict the inner hit, which must lie within seed_chi2 of
 * that, given the scattering. A middle hit keeps its seeds_per_hit most likely seeds. Pairs are never stored.
 * Reads the grids. Writes the seeds, and lists them. */
#include "tracker/kernels/best_seeds.h"
#include "tracker/kernels/window.h"

#define STIFFEST_PT 3.f /* GeV. A few hits cannot tell a higher pT, so the scattering is never taken for less */

/* The round's cuts, in the terms of a helix. */
typedef struct {
    float max_curvature, min_curvature, max_tip, max_z;
    float inverse_pt2_per_curvature2, least_inverse_pt2;
} limits;

HR_INLINE limits limits_of(const hr_tracker_batch *batch)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    const hr_tracker_beam *beam = &detector->beam;
    float at_1_gev = detector->curvature_at_1_gev,
          stiffest = at_1_gev > 0 ? STIFFEST_PT : batch->constants.settings.assumed_pt;
    return (limits){at_1_gev / batch->round.min_pt,
                    batch->round.max_pt < 1e6f ? at_1_gev / batch->round.max_pt : 0,
                    batch->round.max_tip + 3 * beam->sigma_xy + hr_sqrt(beam->x * beam->x + beam->y * beam->y),
                    batch->round.z_sigmas * beam->sigma_z + batch->round.extra_z,
                    at_1_gev > 0 ? 1 / (at_1_gev * at_1_gev) : 0,
                    1 / (stiffest * stiffest)};
}

/* Where the outer hit of a pair can be. False for a middle hit that has no such place. */
HR_INLINE hr_mask outer_window(const hr_tracker_batch *batch, limits cuts, const hr_tracker_pairing *pairing,
                               hr_points middle, int32_t outer_surface, const hr_surface *outer, hr_window *window)
{
    hr_floats r = middle.r, z = middle.at.z - batch->constants.detector.beam.z, zero = hr_floats_of(0);
    hr_floats max_z = cuts.max_z + cuts.max_tip * hr_sqrt(r * r + z * z) / r;
    hr_floats most = 1 / hr_sqrt(hr_max(r * r - cuts.max_tip * cuts.max_tip, 0.25f * r * r));
    hr_floats least = 1 / hr_path_over_chord(hr_floats_of(cuts.max_curvature), r);
    hr_floats low = hr_max((z - max_z) * hr_select(z > max_z, least, most), hr_floats_of(pairing->min_slope));
    hr_floats high = hr_min((z + max_z) * hr_select(z < -max_z, least, most), hr_floats_of(pairing->max_slope));

    bool is_disc = outer->is_disc[0];
    hr_floats gap = outer->position - (is_disc ? middle.at.z : r), thickness = outer->half_thickness;
    hr_floats shallowest = hr_max(hr_select(gap > 0, low, -high), hr_floats_of(0.05f));
    hr_floats longest = (hr_abs(gap) + thickness) / shallowest;
    hr_floats outer_r = is_disc ? hr_min(r + longest, outer->max_reach) : outer->position + thickness;
    hr_floats sine =
        hr_min(0.25f * cuts.max_curvature * (r + outer_r) + 2 * cuts.max_tip / (r + outer_r), hr_floats_of(0.9f));
    hr_floats cosine = hr_sqrt(1 - sine * sine), chord = hr_max(outer_r - r, zero) / cosine;
    if (is_disc) {
        hr_floats steepest = hr_max(hr_select(gap > 0, high, -low), hr_floats_of(0.05f));
        window->min_reach = r + cosine * (hr_abs(gap) - thickness) / steepest;
        window->max_reach = outer_r;
    } else {
        hr_floats shortest = gap - thickness;
        window->min_reach = middle.at.z + low * hr_select(low > 0, shortest, chord);
        window->max_reach = middle.at.z + high * hr_select(high > 0, chord, shortest);
    }
    hr_floats sin_phi = chord * (0.5f * cuts.max_curvature + cuts.max_tip / (r * outer_r));
    window->phi = hr_atan2(middle.at.y, middle.at.x);
    window->half_phi = sin_phi * (1 + 0.25f * sin_phi * sin_phi) + 4 * hr_sqrt(outer->var_u) / r + 0.002f;
    window->min_reach = hr_max(window->min_reach, hr_floats_of(pairing->min_reach));
    window->max_reach = hr_min(window->max_reach, hr_floats_of(pairing->max_reach));
    hr_floats density =
        hr_rough_exp(hr_log_density_at(batch, outer_surface, outer, 0.5f * (window->min_reach + window->max_reach)));
    hr_floats pairs_per_radian =
        2 * outer_r * hr_max(window->max_reach - window->min_reach, hr_floats_of(1e-3f)) * density;
    window->half_phi = hr_min(window->half_phi, batch->round.max_pairs / pairs_per_radian);
    return (low <= high) & (window->min_reach < window->max_reach);
}

/* Is there a helix through both hits that the round allows? This test is quick, and a little generous. */
HR_INLINE hr_mask is_pair(limits cuts, const hr_tracker_pairing *pairing, hr_points middle, hr_points outer,
                          float beam_z)
{
    hr_floats x = outer.at.x - middle.at.x, y = outer.at.y - middle.at.y, z = outer.at.z - middle.at.z;
    hr_floats chord2 = x * x + y * y, chord = hr_sqrt(chord2), cross = hr_abs(middle.at.x * y - middle.at.y * x);
    hr_floats radii = 0.5f * middle.r * outer.r * chord, slack = (cuts.max_tip + 0.002f * middle.r) * chord;
    hr_floats curvature = hr_min(cross / radii, hr_floats_of(cuts.max_curvature));
    hr_floats arcs = middle.r * (1 + curvature * curvature * (1.f / 20) * (middle.r * middle.r - chord2));
    hr_floats origin = (middle.at.z - beam_z) * chord - z * arcs; /* times the chord, as all that follows */
    return (cross < cuts.max_curvature * radii + slack) & (cross >= cuts.min_curvature * radii) &
           (hr_abs(origin) < cuts.max_z * chord + cuts.max_tip * (chord + hr_abs(z))) &
           (z >= pairing->least_slope[0] * chord + pairing->least_slope[1] * origin) &
           (z <= pairing->greatest_slope[0] * chord + pairing->greatest_slope[1] * origin);
}

/* The helices through two hits that the round allows. */
typedef struct {
    hr_points middle, outer;
    hr_helix_state helix; /* at the middle hit, with the mean of their curvatures */
    hr_floats beam_curvature, half_range;
    hr_floats chord, from_beam, z_pull2;
} pair;

HR_INLINE void make_pair(const hr_tracker_batch *batch, limits cuts, pair *made)
{
    const hr_tracker_beam *beam = &batch->constants.detector.beam;
    hr_vector b = made->middle.at, c = made->outer.at;
    hr_floats x = c.x - b.x, y = c.y - b.y, per_r2 = 2 / (made->middle.r * made->outer.r),
              most = hr_floats_of(cuts.max_curvature);
    made->chord = hr_sqrt(x * x + y * y + 1e-12f);
    made->beam_curvature = (b.x * c.y - b.y * c.x) * per_r2 / made->chord;
    hr_floats low = hr_clamp(made->beam_curvature - cuts.max_tip * per_r2, -most, most);
    hr_floats high = hr_clamp(made->beam_curvature + cuts.max_tip * per_r2, -most, most);
    made->half_range = 0.5f * (high - low);
    made->helix = hr_helix_through(b, c, 0.5f * (low + high));
    made->from_beam = hr_path_over_chord(made->helix.curvature, made->middle.r);
    hr_floats z = b.z - made->helix.slope * made->from_beam - beam->z;
    hr_floats pull = z * batch->round.z_sigmas / (cuts.max_z + cuts.max_tip * (1 + hr_abs(made->helix.slope)));
    made->z_pull2 = pull * pull;
}

/* The variances of the inner hit about its prediction: from the hits' errors, and for each unit of 1 / pT^2. */
typedef struct {
    hr_floats fixed_u, fixed_v, scattered_u, scattered_v;
} spread;

HR_INLINE spread spread_of(const hr_tracker_batch *batch, const pair *two, const hr_surface layers[3], hr_floats back,
                           hr_incidence incidence, hr_floats inverse_pt2)
{
    hr_floats slope2 = two->helix.slope * two->helix.slope, secant2 = 1 + slope2, beyond = back / two->chord;
    hr_floats lever[3] = {hr_floats_of(1), 1 + beyond, beyond}, sine2 = incidence.sin_radial * incidence.sin_radial;
    spread made = {0};
    HR_EACH (i, 3) {
        hr_floats lever2 = lever[i] * lever[i];
        made.fixed_u += lever2 * (layers[i].var_u + (layers[i].is_disc[0] ? layers[i].var_v * sine2 : hr_floats_of(0)));
        made.fixed_v += lever2 * slope2 * (layers[i].is_disc[0] ? layers[i].var_v : layers[i].var_u * sine2);
        made.fixed_v += layers[i].is_disc[0] ? hr_floats_of(0) : lever2 * layers[i].var_v;
    }
    hr_floats depth_per_path = layers[1].is_disc[0] ? hr_abs(two->helix.slope) : hr_floats_of(0.9f);
    hr_floats thickness = layers[1].material * hr_sqrt(secant2) / hr_max(depth_per_path, hr_floats_of(0.15f));
    hr_floats angle2 = batch->round.scattering * batch->round.scattering / inverse_pt2 *
                       hr_scattering_variance(inverse_pt2 / secant2, batch->constants.settings.mass, thickness);
    /* The kink at the middle hit, and those at and within the inner one, which spoil the beam as a third point. */
    hr_floats arm = back * (two->from_beam - back) / (two->from_beam + two->chord),
              ratio = (back + two->chord) / two->from_beam;
    made.scattered_u = angle2 * secant2 * arm * arm * (1 + 2 * ratio * ratio);
    made.scattered_v = angle2 * secant2 * secant2 * back * back;
    return made;
}

HR_INLINE hr_floats inverse_pt2_of(limits cuts, hr_floats curvature)
{
    return curvature * curvature * cuts.inverse_pt2_per_curvature2 + cuts.least_inverse_pt2;
}

/* Offers each pair's seeds on one inner layer to its middle hit. */
HR_INLINE void add_inner_hits(const hr_tracker_batch *batch, limits cuts, const pair *two, const hr_surface layers[3],
                              int32_t inner_surface, hr_mask is_active, hr_ints middle_slot, hr_ints outer_slot,
                              hr_best_seeds *best)
{
    const hr_surface *inner = &layers[0];
    bool on_disc = inner->is_disc[0];
    hr_floats back = on_disc ? (two->helix.at.z - inner->position) / two->helix.slope
                             : -hr_path_to_radius(&two->helix, inner->position);
    hr_helix_state there = hr_advanced(two->helix, -back);
    hr_incidence incidence = hr_incidence_of(&there, inner->is_disc);
    hr_floats reach = on_disc ? incidence.r : there.at.z, margin = hr_floats_of(1) + cuts.max_tip;
    is_active &= (back > 0) & (back < two->from_beam) & (reach > inner->min_reach - margin) &
                 (reach < inner->max_reach + margin);
    if (!hr_any(is_active))
        return;
    hr_floats most = inverse_pt2_of(cuts, hr_abs(two->helix.curvature) + two->half_range);
    spread errors = spread_of(batch, two, layers, back, incidence, most);
    hr_floats tip_u = 0.5f * two->half_range * back * (back + two->chord);
    /* Where the hits are dense, a seed needs a small chi2 to reach seed_likelihood. */
    hr_floats least = inverse_pt2_of(cuts, hr_max(hr_abs(two->helix.curvature) - two->half_range, hr_floats_of(0)));
    hr_floats area2 = (errors.fixed_u + least * errors.scattered_u) * (errors.fixed_v + least * errors.scattered_v);
    hr_floats cut = -2 * (batch->round.seed_likelihood + hr_log_density_at(batch, inner_surface, inner, reach)) -
                    two->z_pull2 - hr_rough_log(area2);
    is_active &= cut > 0;
    cut = hr_clamp(cut, hr_floats_of(0), hr_floats_of(batch->round.seed_chi2));
    hr_window window = hr_search_window_around(&there, inner, incidence,
                                               tip_u + hr_sqrt(cut * (errors.fixed_u + most * errors.scattered_u)),
                                               hr_sqrt(cut * (errors.fixed_v + most * errors.scattered_v)));
    hr_search search;
    hr_open_search(&search, inner, window, is_active);
    for (hr_found found; hr_next_hits(batch, &search, &found);) {
        hr_points hit = hr_gather_points(batch, found.slot);
        hr_vector a = hit.at;
        hr_vector b = hr_vector_for_hits(found, two->middle.at), c = hr_vector_for_hits(found, two->outer.at);
        hr_floats bc = hr_for_hits(found, two->chord), mean = hr_for_hits(found, two->helix.curvature),
                  range = hr_for_hits(found, two->half_range);
        hr_floats x = b.x - a.x, y = b.y - a.y, ab = hr_sqrt(x * x + y * y + 1e-12f);
        hr_floats ac = hr_sqrt((c.x - a.x) * (c.x - a.x) + (c.y - a.y) * (c.y - a.y));
        hr_floats lever = 0.5f * ab * ac, curvature = (x * (c.y - b.y) - y * (c.x - b.x)) / (lever * bc);
        hr_floats allowed = hr_clamp(curvature, mean - range, mean + range);
        hr_floats bow = allowed * allowed * (1.f / 24), inverse_pt2 = inverse_pt2_of(cuts, allowed);
        hr_floats slope = (c.z - b.z) / bc * (1 - bow * bc * bc);
        hr_floats u = (curvature - allowed) * lever, v = b.z - a.z - slope * ab * (1 + bow * ab * ab);
        hr_floats var_u = hr_for_hits(found, errors.fixed_u) + inverse_pt2 * hr_for_hits(found, errors.scattered_u);
        hr_floats var_v = hr_for_hits(found, errors.fixed_v) + inverse_pt2 * hr_for_hits(found, errors.scattered_v);
        hr_floats weighted = u * u * var_v + v * v * var_u;
        hr_floats off_beam = (allowed - hr_for_hits(found, two->beam_curvature)) * lever,
                  chi2 = weighted / (var_u * var_v);
        hr_floats quality =
            -0.5f * (chi2 + hr_for_hits(found, two->z_pull2) + hr_rough_log((var_u + off_beam * off_beam) * var_v)) -
            hit.log_density;
        hr_collect_seeds(
            best, found.exists & (chi2 < batch->round.seed_chi2) & (quality > batch->round.seed_likelihood), found.slot,
            hr_ints_for_hits(found, middle_slot), hr_ints_for_hits(found, outer_slot), allowed, slope, quality);
    }
}

HR_ROUTINE void complete_pairs(const hr_tracker_batch *batch, limits cuts, const hr_tracker_pairing *pairing,
                               int32_t surface, hr_pair_queue *queue, hr_best_seeds *best)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    int32_t layer = surface % detector->n_layers, first = surface - layer;
    hr_ints middle_slot, outer_slot;
    hr_mask is_active = hr_pop_pairs(queue, &middle_slot, &outer_slot);
    pair two = {.middle = hr_gather_points(batch, middle_slot), .outer = hr_gather_points(batch, outer_slot)};
    make_pair(batch, cuts, &two);
    for (int32_t i = pairing->first_inner; i < pairing->end_inner && hr_any(is_active); i++) {
        int32_t inner = batch->round.inner_layers[i];
        hr_surface layers[3] = {hr_one_surface(batch, first + inner, inner >= detector->first_disc),
                                hr_one_surface(batch, surface, layer >= detector->first_disc),
                                hr_one_surface(batch, first + pairing->outer, pairing->outer >= detector->first_disc)};
        add_inner_hits(batch, cuts, &two, layers, first + inner, is_active, middle_slot, outer_slot, best);
    }
}

/* For the middle hits from slot `begin` to `end`, which are on one surface. */
HR_INLINE void seed_from(const hr_tracker_batch *batch, int32_t surface, int32_t begin, int32_t end)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    int32_t layer = surface % detector->n_layers;
    if (batch->round.first_pairing[layer] == batch->round.first_pairing[layer + 1])
        return;
    limits cuts = limits_of(batch);
    hr_best_seeds best;
    hr_clear_seeds(&best, begin, end);
    for (int32_t i = batch->round.first_pairing[layer]; i < batch->round.first_pairing[layer + 1]; i++) {
        const hr_tracker_pairing *pairing = &batch->round.pairings[i];
        bool on_disc = pairing->outer >= detector->first_disc;
        hr_surface outer = hr_one_surface(batch, surface - layer + pairing->outer, on_disc);
        hr_pair_queue queue;
        queue.n = 0;
        for (int32_t first = begin; first < end; first += HR_LANES) {
            hr_ints middle_slot = hr_min(hr_count_from(first), hr_ints_of(end - 1));
            hr_points middle = hr_gather_points(batch, middle_slot);
            hr_window window;
            hr_mask is_active =
                outer_window(batch, cuts, pairing, middle, surface - layer + pairing->outer, &outer, &window) &
                (hr_count_from(first) < end);
            hr_search search;
            hr_open_search(&search, &outer, window, is_active);
            for (bool has_more = true; has_more;) {
                for (hr_found found; hr_has_room(&queue) && (has_more = hr_next_hits(batch, &search, &found));) {
                    hr_points own = {.at = hr_vector_for_hits(found, middle.at), .r = hr_for_hits(found, middle.r)};
                    hr_mask fits = is_pair(cuts, pairing, own, hr_gather_points(batch, found.slot), detector->beam.z);
                    hr_push_pairs(&queue, found.exists & fits, first + found.lane, found.slot);
                }
                int32_t least = has_more || first + HR_LANES < end ? HR_LANES : 1; /* later hits can fill the lanes */
                while (queue.n >= least)
                    complete_pairs(batch, cuts, pairing, surface, &queue, &best);
            }
        }
    }
    hr_write_seeds(batch, &best);
}

HR_INLINE void seed_run(const hr_tracker_batch *batch, int32_t run)
{
    int32_t end = hr_min((run + 1) * HR_MIDDLE_HITS, batch->n_rows);
    for (int32_t slot = run * HR_MIDDLE_HITS; slot < end;) {
        int32_t surface = batch->slot_surface[slot];
        hr_tracker_span span = batch->spans[surface];
        if (slot < span.first + span.n_free)
            seed_from(batch, surface, slot, hr_min(end, span.first + span.n_free));
        slot = span.first + span.n_hits;
    }
}

/* Where modules overlap, a particle has seeds on two middle hits, whose slots are close. The worse one is dropped. */
HR_INLINE void drop_duplicate(const hr_tracker_batch *batch, int32_t index)
{
    enum { NEAR = 3, PLACES = HR_TRACKER_MAX_SEEDS_PER_HIT + 1 };
    const hr_tracker_seed *seed = &batch->seeds[index];
    hr_tracker_span span = batch->spans[batch->slot_surface[seed->slots[1]]];
    bool is_duplicate = false;
    for (int32_t slot = hr_max(seed->slots[1] - NEAR, span.first);
         slot <= hr_min(seed->slots[1] + NEAR, span.first + span.n_free - 1); slot++) {
        const hr_tracker_seed *other = batch->seeds + batch->seeds_of_slot[slot] / PLACES;
        for (int32_t i = 0; i < batch->seeds_of_slot[slot] % PLACES; i++)
            is_duplicate |= hr_seeds_are_alike(seed, &other[i]) &
                            ((other[i].quality > seed->quality) |
                             ((other[i].quality == seed->quality) & (other[i].name < seed->name)));
    }
    if (!is_duplicate)
        batch->next_listed[hr_reserve_places(batch, &batch->counters[HR_TRACKER_N_UNIQUE], 1)] = index;
}

void HR_NAME(hr_tracker_find_seeds)(hr_stream *stream, hr_job *job, hr_tracker_batch *batch)
{
    (void)job;
    size_t most = (size_t)batch->n_rows * (size_t)batch->round.seeds_per_hit;
    batch->seeds = HR_TAKE(stream, hr_tracker_seed, most);
    batch->seeds_of_slot = HR_TAKE(stream, int32_t, batch->n_rows);
    HR_RUN_FLAT_BY(stream, seed_run, batch, (batch->n_rows + HR_MIDDLE_HITS - 1) / HR_MIDDLE_HITS, 3);
    hr_download(stream, &batch->n_seeds, batch->counters + HR_TRACKER_N_SEEDS, sizeof batch->n_seeds);
    batch->listed = HR_TAKE(stream, int32_t, batch->n_seeds);
    batch->next_listed = HR_TAKE(stream, int32_t, batch->n_seeds);
    HR_RUN_FLAT(stream, drop_duplicate, batch, batch->n_seeds);
    hr_tracker_pass_on(stream, batch, HR_TRACKER_N_UNIQUE);
}
