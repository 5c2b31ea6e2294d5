/* Tracks: a Kalman fit of each tuple, with the field, scattering and energy loss.
 *
 * The filter runs inwards from the last hit, and on through any layers that have no hit and the beam pipe, to the
 * closest approach to the beam. It drops no track. The errors grow with a chi2 that is too high.
 * Reads the ordered tuples and the hits. Writes the table of tracks. */
#include "tracker/kernels/filter.h"
#include "tracker/kernels/navigation.h"

#define PRIOR_WIDTH 10.f /* of q/p, in its expected errors, so that the first guess has no weight in the result */

#define FAILED_CHI2 20.f /* for each degree of freedom */

enum { GUESS_LAYERS = 5 };

/* A hit of each lane's tuple, with its layer. */
typedef struct {
    hr_points point;
    hr_mask on_disc;
    hr_ints layer;
    hr_hit_errors errors;
    hr_floats material, energy_loss; /* of one module */
} sensor;

typedef struct {
    hr_ints first, n_hits;
} tuples;

HR_INLINE sensor sensor_of(const hr_tracker_batch *batch, tuples list, hr_ints place)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    hr_ints row = hr_gather(batch->ordered.hits, list.first + hr_max(hr_min(place, list.n_hits - 1), hr_ints_of(0)));
    hr_floats hit[4], layer[8]; /* sigma_u, sigma_v, material, energy_loss, extra_hits */
    hr_load_records(&batch->hits->x, 4, row, 4, hit);
    hr_load_records(&detector->layers->sigma_u, HR_TRACKER_LAYER_FLOATS, (hr_ints)hit[3], 8, layer);
    hr_mask on_disc = (hr_ints)hit[3] >= detector->first_disc;
    hr_floats share = 1 / (1 + layer[4]);
    return (sensor){{.at = {hit[0], hit[1], hit[2]}, .r = hr_sqrt(hit[0] * hit[0] + hit[1] * hit[1])},
                    on_disc,
                    (hr_ints)hit[3],
                    hr_errors_of_rows(batch, row, on_disc, (hr_hit_errors){layer[0] * layer[0], layer[1] * layer[1]}),
                    layer[2] * share,
                    layer[3] * share};
}

/* From `place` in that direction: the first hit on another layer, or else the last hit. */
HR_INLINE int32_t next_layer(const hr_tracker_batch *batch, const int32_t *rows, int32_t n, int32_t place, int32_t way)
{
    int32_t layer = batch->hits[rows[place]].layer;
    while (place + way >= 0 && place + way < n && batch->hits[rows[place]].layer == layer)
        place += way;
    return place;
}

/* A state on the last hit that points away from the layer before. Its momentum is from the circle through the first
 * hit and those on the layers two and five further out, as far as there are any. */
HR_INLINE hr_track_state first_guess(const hr_tracker_batch *batch, tuples list)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    hr_ints middle = {0}, far = {0}, before_last = {0};
    for (int lane = 0; lane < HR_LANES; lane++) {
        const int32_t *rows = batch->ordered.hits + list.first[lane];
        int32_t n = list.n_hits[lane], near = 0, beyond = 0;
        for (int32_t i = 0; HR_LANES > 1 && i < n; i++)
            hr_prefetch(batch->hits + rows[i]);
        for (int i = 0; i < GUESS_LAYERS && beyond < n - 1; i++) {
            beyond = next_layer(batch, rows, n, beyond, 1);
            near = i == 0 || (i % 2 == 1 && i > 1) ? next_layer(batch, rows, n, near, 1) : near;
        }
        middle[lane] = hr_min(near, n - 2);
        far[lane] = beyond;
        before_last[lane] = next_layer(batch, rows, n, n - 1, -1);
    }
    hr_vector first = sensor_of(batch, list, hr_ints_of(0)).point.at, second = sensor_of(batch, list, middle).point.at;
    hr_vector third = sensor_of(batch, list, far).point.at, previous = sensor_of(batch, list, before_last).point.at;
    sensor last = sensor_of(batch, list, list.n_hits - 1);
    hr_helix_state inner = hr_helix_through(second, third, hr_curvature_through(first, second, third));
    hr_floats bending = hr_usable_bending(detector, &inner),
              q_over_p = hr_q_over_p_of(&batch->constants, &inner, bending);

    hr_helix_state backwards = hr_helix_through(last.point.at, previous, hr_floats_of(0));
    hr_helix_state outer = {last.point.at, -backwards.cos_psi, -backwards.sin_psi, -backwards.slope, hr_floats_of(0)};
    hr_floats outer_bending = hr_bending_in(hr_field_on_track(&detector->field, &outer, outer.curvature), outer.slope);
    backwards = hr_helix_through(last.point.at, previous, -outer_bending * q_over_p);
    outer =
        (hr_helix_state){last.point.at, -backwards.cos_psi, -backwards.sin_psi, -backwards.slope, -backwards.curvature};

    /* About the error of the fitted q/p, from the sagitta that the hits' errors and the scattering make. */
    hr_floats length2 = hr_radius2((hr_vector){.x = third.x - first.x, .y = third.y - first.y}) + 1e-4f;
    hr_floats var_curvature = (64 * last.errors.var_u / length2 +
                               4 * hr_secant2(&inner) * hr_scattering_variance(q_over_p * q_over_p, 0, last.material)) /
                              length2;
    hr_floats var_q_over_p = PRIOR_WIDTH * PRIOR_WIDTH * var_curvature / (bending * bending);
    hr_track_state state = hr_start_track(&batch->constants, outer, outer_bending, q_over_p, var_q_over_p, last.point,
                                          last.errors, last.on_disc);
    hr_stretch(&state, HR_PSI, 1 + 0.5f * hr_abs(q_over_p)); /* a slow track's last step says less of its direction */
    hr_stretch(&state, HR_SLOPE, 1 + 0.5f * hr_abs(q_over_p));
    return state;
}

HR_ROUTINE void move(const hr_tracker_batch *batch, hr_track_state *state, hr_floats path)
{
    hr_propagate(state, &batch->constants.detector.field, path);
}

HR_INLINE void pass_material(const hr_tracker_batch *batch, hr_track_state *state, hr_floats inverse_p2,
                             hr_mask on_disc, hr_floats material, hr_floats energy_loss)
{
    hr_floats obliquity = hr_obliquity(&state->helix, hr_incidence_of(&state->helix, on_disc));
    hr_scatter(state, hr_scattering_variance(inverse_p2, batch->constants.settings.mass, material * obliquity));
    hr_lose_energy(state, batch->constants.settings.mass, -energy_loss * obliquity);
}

/* Adds the other hits and returns their chi2. A module's material lies just outside its hit. It is the first guess's
 * momentum that scatters, until the filter knows better. */
HR_INLINE hr_floats filter_inwards(const hr_tracker_batch *batch, tuples list, hr_track_state *state)
{
    hr_floats chi2 = hr_floats_of(0), guess2 = state->q_over_p * state->q_over_p;
    for (hr_ints place = list.n_hits - 2; hr_any(place >= 0); place -= 1) {
        sensor next = sensor_of(batch, list, place);
        hr_track_state moved = *state;
        hr_propagate(&moved, &batch->constants.detector.field, hr_path_to_point(&moved.helix, next.point.at));
        hr_floats q2 = moved.q_over_p * moved.q_over_p,
                  inverse_p2 = hr_select(HR_TRACK_COV(&moved, HR_Q_OVER_P, HR_Q_OVER_P) < 0.01f * q2, q2, guess2);
        pass_material(batch, &moved, inverse_p2, next.on_disc, next.material, next.energy_loss);
        hr_measurement hit = hr_measure_hit(&moved, next.point, next.errors, next.on_disc, hr_floats_of(0));
        hr_update(&moved, hit.residual, hit.noise, hit.weight);
        chi2 += hr_select(place >= 0, hit.chi2, hr_floats_of(0));
        hr_replace_state(state, place >= 0, &moved);
    }
    return chi2;
}

HR_INLINE hr_floats degrees_of_freedom(const hr_tracker_batch *batch, hr_ints n_hits)
{
    return hr_to_floats(2 * n_hits - (batch->constants.detector.curvature_at_1_gev > 0 ? 5 : 4));
}

/* A slow track that grazes its last layer may take wrong hits there, from which the filter cannot start. So a fit that
 * fails is tried again without its last hits, a third of them at most. Returns the chi2 for each degree of freedom. */
HR_INLINE hr_floats fit_hits(const hr_tracker_batch *batch, tuples list, hr_track_state *state, hr_ints *n_fitted)
{
    hr_floats best = hr_floats_of(0);
    tuples trial = list;
    for (hr_mask has_failed = hr_ints_of(-1); hr_any(has_failed); trial.n_hits += has_failed) {
        hr_track_state tried = first_guess(batch, trial);
        hr_floats chi2 = filter_inwards(batch, trial, &tried) / degrees_of_freedom(batch, trial.n_hits);
        chi2 = hr_select(chi2 >= 0, chi2, hr_floats_of(__builtin_inff()));
        hr_mask is_better = has_failed & ((trial.n_hits == list.n_hits) | (chi2 < 0.5f * best));
        hr_replace_state(state, is_better, &tried);
        best = hr_select(is_better, chi2, best);
        *n_fitted = hr_select(is_better, trial.n_hits, *n_fitted);
        has_failed &= (best > FAILED_CHI2) & (trial.n_hits > 3) & (3 * (trial.n_hits - 1) >= 2 * list.n_hits);
    }
    return best;
}

/* A chi2 more than its own spread above 1 is a sign of a wrong hit or of a heavier particle. As in the Particle Data
 * Group's averages, the covariance grows by that factor. That of q/p does so twice if a proton would be slow, since
 * its loss of energy is then wrong too. */
HR_INLINE void widen_errors(hr_track_state *state, hr_floats chi2, hr_floats ndf)
{
    hr_floats scale = hr_max(chi2 - hr_sqrt(2 / ndf), hr_floats_of(1));
    hr_floats slowness = (float)(HR_PROTON_MASS * HR_PROTON_MASS) * state->q_over_p * state->q_over_p;
    HR_EACH (i, HR_N_COVARIANCES)
        state->covariance[i] *= scale;
    HR_TRACK_COV(state, HR_Q_OVER_P, HR_Q_OVER_P) *= (1 + scale * slowness) / (1 + slowness);
}

HR_INLINE void go_to_beam(const hr_tracker_batch *batch, hr_track_state *state, hr_ints first_layer)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    const hr_tracker_beam *beam = &detector->beam;
    hr_floats inverse_p2 = state->q_over_p * state->q_over_p, zero = hr_floats_of(0);
    hr_navigator navigator = hr_navigate_from(detector, &state->helix, first_layer, -1);
    for (hr_layer_crossing next = {.exists = hr_ints_of(-1)};
         hr_any((next = hr_next_crossing(detector, &navigator, -1, &state->helix, next.exists)).exists);) {
        hr_floats place[4], layer[4]; /* position, min_reach, max_reach; sigma_u, sigma_v, material, energy_loss */
        hr_load_records(&detector->layers->position, HR_TRACKER_LAYER_FLOATS, next.layer, 4, place);
        hr_load_records(&detector->layers->sigma_u, HR_TRACKER_LAYER_FLOATS, next.layer, 4, layer);
        hr_mask on_disc = next.layer >= detector->first_disc;
        hr_track_state moved = *state;
        move(batch, &moved, next.path);
        hr_floats reach = hr_select(on_disc, hr_sqrt(hr_radius2(moved.helix.at)), moved.helix.at.z);
        pass_material(batch, &moved, inverse_p2, on_disc, layer[2], layer[3]);
        hr_replace_state(state, next.exists & (reach > place[1]) & (reach < place[2]), &moved);
    }
    hr_floats to_pipe = hr_path_to_radius(&state->helix, hr_floats_of(beam->pipe_radius));
    hr_mask crosses = to_pipe < 0;
    move(batch, state, hr_select(crosses, to_pipe, zero));
    pass_material(batch, state, inverse_p2, hr_ints_of(0), hr_select(crosses, hr_floats_of(beam->pipe_material), zero),
                  zero);
    move(batch, state, hr_closest_approach(&state->helix, beam->x, beam->y).path);
    hr_drift(state, hr_closest_approach(&state->helix, beam->x, beam->y).path);
}

/* Machines disagree on the bits of a NaN that arithmetic has made. */
HR_INLINE void store(float *column, int32_t first, hr_floats values)
{
    hr_store(column + first, hr_select(hr_abs(values) < __builtin_inff(), values, hr_floats_of(__builtin_nanf(""))));
}

/* The closest approach is (tip sin phi, -tip cos phi) from the beam, so tip is -u. */
HR_INLINE void write_parameters(const hr_tracker_batch *batch, int32_t first, hr_track_state *state)
{
    const hr_tracker_track_rows *out = &batch->tracks;
    const hr_tracker_beam *beam = &batch->constants.detector.beam;
    const hr_helix_state *helix = &state->helix;
    bool has_field = batch->constants.detector.curvature_at_1_gev > 0;
    hr_floats secant = hr_sqrt(hr_secant2(helix)), q_over_pt = has_field ? state->q_over_p * secant : hr_floats_of(0);
    hr_stretch(state, HR_Q_OVER_P, has_field ? secant : hr_floats_of(0));
    hr_shear(state, HR_Q_OVER_P, HR_SLOPE, q_over_pt * helix->slope / (secant * secant));
    hr_stretch(state, HR_U, hr_floats_of(-1));
    hr_store(out->charge + first, (q_over_pt < 0) - (q_over_pt > 0));
    store(out->pt, first, 1 / hr_abs(q_over_pt));
    store(out->eta, first, hr_asinh(helix->slope) + 0 * helix->slope); /* these two functions make numbers of a NaN */
    store(out->phi, first, hr_atan2(helix->sin_psi, helix->cos_psi) + 0 * (helix->sin_psi + helix->cos_psi));
    store(out->tip, first, -hr_leftward(helix, helix->at.x - beam->x, helix->at.y - beam->y));
    store(out->zip, first, helix->at.z);
    store(out->q_over_pt, first, q_over_pt);
    store(out->cot_theta, first, helix->slope);
    float *const columns[HR_N_COVARIANCES] = {out->var_tip,     out->cov_tip_zip,   out->var_zip,      out->cov_phi_tip,
                                              out->cov_phi_zip, out->var_phi,       out->cov_tip_cot,  out->cov_cot_zip,
                                              out->cov_phi_cot, out->var_cot_theta, out->cov_tip_q,    out->cov_q_zip,
                                              out->cov_phi_q,   out->cov_q_cot,     out->var_q_over_pt};
    HR_EACH (i, HR_N_COVARIANCES)
        store(columns[i], first, state->covariance[i]);
}

HR_INLINE void fit(const hr_tracker_batch *batch, int32_t block)
{
    const hr_tracker_track_rows *out = &batch->tracks;
    bool has_field = batch->constants.detector.curvature_at_1_gev > 0;
    int32_t first = block * HR_LANES;
    hr_ints tuple = hr_block_items(block, batch->ordered.n_rows);
    tuples list = {.first = hr_gather(batch->ordered.first_value, tuple)};
    list.n_hits = hr_gather(batch->ordered.first_value + 1, tuple) - list.first;

    hr_track_state state = {0};
    hr_ints n_fitted = list.n_hits;
    hr_floats chi2 = fit_hits(batch, list, &state, &n_fitted);
    hr_floats pt =
        has_field ? 1 / (hr_abs(state.q_over_p) * hr_sqrt(hr_secant2(&state.helix))) : hr_floats_of(__builtin_nanf(""));
    store(out->chi2, first, chi2);
    store(out->first_px, first, pt * state.helix.cos_psi);
    store(out->first_py, first, pt * state.helix.sin_psi);
    store(out->first_pz, first, pt * state.helix.slope);
    hr_store(out->n_hits + first, list.n_hits);
    hr_store(out->n_fitted_hits + first, n_fitted);
    go_to_beam(batch, &state, sensor_of(batch, list, hr_ints_of(0)).layer);
    widen_errors(&state, chi2, degrees_of_freedom(batch, n_fitted));
    write_parameters(batch, first, &state);
}

/* The columns that come from the tuples, and those that the vertices may fill. */
HR_INLINE void label(const hr_team *team, const hr_tracker_batch *batch, int32_t event)
{
    const hr_tracker_list_rows *list = &batch->ordered;
    const hr_tracker_track_rows *out = &batch->tracks;
    int32_t begin = list->first_row[event], end = list->first_row[event + 1];
    HR_FOR_RANGE (team, i, begin, end) {
        out->track[i] = i - begin;
        out->round[i] = list->round[i];
        out->likelihood[i] = list->likelihood[i];
        out->vertex[i] = -1;
        out->vertex_weight[i] = out->vertex_tip[i] = out->vertex_zip[i] = 0;
    }
    HR_FOR_RANGE (team, i, list->first_value[begin], list->first_value[end])
        out->hits[i] = batch->number ? batch->number[list->hits[i]] : list->hits[i] - batch->first_row[event];
}

void HR_NAME(hr_tracker_fit)(hr_stream *stream, hr_job *job, hr_tracker_batch *batch)
{
    const hr_tracker_list_rows *list = &batch->ordered;
    batch->tracks.rows = hr_open_rows(stream, job, HR_TRACKER_TRACKS, list->n_rows, list->n_values);
    hr_copy(stream, batch->tracks.first_row, stream->device, list->first_row, stream->device,
            sizeof(int32_t) * ((size_t)batch->n_events + 1));
    hr_copy(stream, batch->tracks.first_value, stream->device, list->first_value, stream->device,
            sizeof(int32_t) * ((size_t)list->n_rows + 1));
    HR_RUN_FLAT(stream, fit, batch, hr_lane_blocks(list->n_rows));
    HR_RUN_TEAMS(stream, label, batch, batch->n_events, 1024);
}
