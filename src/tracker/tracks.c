/* Tracks: a Kalman fit of each tuple, with the field, scattering and energy loss.
 *
 * The filter runs outwards, which gives the momentum and a start for the second pass. That one runs inwards, and on
 * through any layers that have no hit and the beam pipe, to the closest approach to the beam. It cuts nothing.
 * Reads the ordered tuples and the hits. Writes the table of tracks. */
#include "tracker/kernels/filter.h"
#include "tracker/kernels/navigation.h"

#define MAX_TIPPING 0.05f /* the change of eta in one step */
#define FORGETTING 300.f /* a factor on the variances, so that the second pass counts the hits only once */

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
    return (sensor){{.at = {hit[0], hit[1], hit[2]}, .r = hr_sqrt(hit[0] * hit[0] + hit[1] * hit[1])}, on_disc, (hr_ints)hit[3],
                    hr_errors_of_rows(batch, row, on_disc, (hr_hit_errors){layer[0] * layer[0], layer[1] * layer[1]}),
                    layer[2] * share, layer[3] * share};
}

/* The place of the first hit after `place` that is on another layer, or of the last hit. */
HR_INLINE int32_t next_layer(const hr_tracker_batch *batch, const int32_t *rows, int32_t n, int32_t place)
{
    int32_t layer = batch->hits[rows[place]].layer;
    while (place < n - 1 && batch->hits[rows[place]].layer == layer)
        place++;
    return place;
}

/* From the circle through the first hit and those on the layers two and four further out, as far as there are any. */
HR_INLINE hr_track_state first_guess(const hr_tracker_batch *batch, tuples list)
{
    hr_ints middle, last;
    for (int lane = 0; lane < HR_LANES; lane++) {
        const int32_t *rows = batch->ordered.hits + list.first[lane];
        int32_t n = list.n_hits[lane], places[5] = {0};
        for (int32_t i = 0; HR_LANES > 1 && i < n; i++)
            hr_prefetch(batch->hits + rows[i]);
        for (int i = 1; i < 5; i++)
            places[i] = next_layer(batch, rows, n, places[i - 1]);
        middle[lane] = hr_min(places[4] > places[3] ? places[2] : places[1], n - 2);
        last[lane] = places[4];
    }
    sensor first = sensor_of(batch, list, hr_ints_of(0));
    hr_vector second = sensor_of(batch, list, middle).point.at;
    hr_floats curvature = hr_curvature_through(first.point.at, second, sensor_of(batch, list, last).point.at);
    return hr_start_track(&batch->constants, first.point, first.errors, first.on_disc, second, curvature, 1);
}

HR_ROUTINE void move(const hr_tracker_batch *batch, hr_track_state *state, hr_floats path)
{
    hr_propagate(state, &batch->constants.detector.field, path);
}

/* Where a radial field tips a slow track, one step is not enough. */
HR_INLINE void move_to(const hr_tracker_batch *batch, hr_track_state *state, hr_vector point, hr_mask is_active)
{
    enum { N_STEPS = 4 };
    hr_track_state careful = *state;
    move(batch, state, hr_path_to_point(&state->helix, point));
    hr_floats tipping = state->helix.slope - careful.helix.slope;
    hr_mask is_rough = is_active & (tipping * tipping > MAX_TIPPING * MAX_TIPPING * hr_secant2(&careful.helix));
    if (!hr_any(is_rough))
        return;
    for (int left = N_STEPS; left > 0; left--)
        move(batch, &careful, hr_path_to_point(&careful.helix, point) / (float)left);
    hr_replace_state(state, is_rough, &careful);
}

/* `way` is 1 outwards and -1 inwards. */
HR_INLINE void pass_material(const hr_tracker_batch *batch, hr_track_state *state, hr_floats inverse_p2, hr_mask on_disc,
                             hr_floats material, hr_floats energy_loss, float way)
{
    hr_floats obliquity = hr_obliquity(&state->helix, hr_incidence_of(&state->helix, on_disc));
    hr_scatter(state, hr_scattering_variance(inverse_p2, batch->constants.settings.mass, material * obliquity));
    hr_lose_energy(state, batch->constants.settings.mass, way * energy_loss * obliquity);
}

/* Adds the hits from `place` on, in that direction, and returns their chi2. A module's material lies just outside its
 * hit. It is the first guess's momentum that scatters, until the filter knows better. */
HR_ROUTINE hr_floats filter(const hr_tracker_batch *batch, tuples list, hr_track_state *state, hr_ints place, int32_t way)
{
    hr_floats chi2 = hr_floats_of(0), guess2 = state->q_over_p * state->q_over_p;
    for (hr_mask has_hit; hr_any(has_hit = (place >= 0) & (place < list.n_hits)); place += way) {
        sensor next = sensor_of(batch, list, place);
        hr_track_state moved = *state;
        move_to(batch, &moved, next.point.at, has_hit);
        hr_floats q2 = moved.q_over_p * moved.q_over_p, inverse_p2 = hr_select(HR_COV(&moved, HR_Q_OVER_P, HR_Q_OVER_P) < 0.01f * q2, q2, guess2);
        if (way < 0)
            pass_material(batch, &moved, inverse_p2, next.on_disc, next.material, next.energy_loss, -1);
        hr_measurement hit = hr_measure(&moved, next.point, next.errors, next.on_disc, hr_floats_of(0));
        hr_update(&moved, hit.residual, hit.noise, hit.weight);
        if (way > 0)
            pass_material(batch, &moved, inverse_p2, next.on_disc, next.material, next.energy_loss, 1);
        chi2 += hr_select(has_hit, hit.chi2, hr_floats_of(0));
        hr_replace_state(state, has_hit, &moved);
    }
    return chi2;
}

HR_INLINE void forget(const hr_tracker_batch *batch, hr_track_state *state)
{
    HR_UNROLL
    for (int i = 0; i < HR_N_PARAMETERS; i++) {
        HR_UNROLL
        for (int j = 0; j < i; j++)
            HR_COV(state, i, j) = hr_floats_of(0);
        if (i != HR_Q_OVER_P || batch->constants.detector.curvature_at_1_gev > 0)
            HR_COV(state, i, i) *= FORGETTING;
    }
}

HR_INLINE void go_to_beam(const hr_tracker_batch *batch, hr_track_state *state, hr_ints first_layer)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    const hr_tracker_beam *beam = &detector->beam;
    hr_floats inverse_p2 = state->q_over_p * state->q_over_p, zero = hr_floats_of(0);
    hr_navigator navigator = hr_navigate_from(detector, &state->helix, first_layer, -1);
    for (hr_crossing next = {.exists = hr_ints_of(-1)}; hr_any((next = hr_next_crossing(detector, &navigator, -1, &state->helix, next.exists)).exists);) {
        hr_floats place[4], layer[4]; /* position, min_reach, max_reach; sigma_u, sigma_v, material, energy_loss */
        hr_load_records(&detector->layers->position, HR_TRACKER_LAYER_FLOATS, next.layer, 4, place);
        hr_load_records(&detector->layers->sigma_u, HR_TRACKER_LAYER_FLOATS, next.layer, 4, layer);
        hr_mask on_disc = next.layer >= detector->first_disc;
        hr_track_state moved = *state;
        move(batch, &moved, next.path);
        hr_floats reach = hr_select(on_disc, hr_sqrt(hr_radius2(moved.helix.at)), moved.helix.at.z);
        pass_material(batch, &moved, inverse_p2, on_disc, layer[2], layer[3], -1);
        hr_replace_state(state, next.exists & (reach > place[1]) & (reach < place[2]), &moved);
    }
    hr_floats to_pipe = hr_path_to_radius(&state->helix, hr_floats_of(beam->pipe_radius));
    hr_mask crosses = to_pipe < 0;
    move(batch, state, hr_select(crosses, to_pipe, zero));
    pass_material(batch, state, inverse_p2, hr_ints_of(0), hr_select(crosses, hr_floats_of(beam->pipe_material), zero), zero, -1);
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
    const hr_helix *helix = &state->helix;
    bool has_field = batch->constants.detector.curvature_at_1_gev > 0;
    hr_floats secant = hr_sqrt(hr_secant2(helix)), q_over_pt = has_field ? state->q_over_p * secant : hr_floats_of(0);
    hr_stretch(state, HR_Q_OVER_P, has_field ? secant : hr_floats_of(0));
    hr_shear(state, HR_Q_OVER_P, HR_SLOPE, q_over_pt * helix->slope / (secant * secant));
    hr_stretch(state, HR_U, hr_floats_of(-1));
    hr_store(out->charge + first, (q_over_pt < 0) - (q_over_pt > 0));
    store(out->pt, first, 1 / hr_abs(q_over_pt));
    store(out->eta, first, hr_asinh(helix->slope));
    store(out->phi, first, hr_atan2(helix->sin_psi, helix->cos_psi));
    store(out->tip, first, -hr_leftward(helix, helix->at.x - beam->x, helix->at.y - beam->y));
    store(out->zip, first, helix->at.z);
    store(out->q_over_pt, first, q_over_pt);
    store(out->cot_theta, first, helix->slope);
    float *const columns[HR_N_COVARIANCES] = {out->var_tip,     out->cov_tip_zip, out->var_zip,     out->cov_phi_tip, out->cov_phi_zip,
                                              out->var_phi,     out->cov_tip_cot, out->cov_cot_zip, out->cov_phi_cot, out->var_cot_theta,
                                              out->cov_tip_q,   out->cov_q_zip,   out->cov_phi_q,   out->cov_q_cot,   out->var_q_over_pt};
    HR_UNROLL
    for (int i = 0; i < HR_N_COVARIANCES; i++)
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

    hr_track_state state = first_guess(batch, list);
    filter(batch, list, &state, hr_ints_of(1), 1);
    forget(batch, &state);
    hr_floats chi2 = filter(batch, list, &state, list.n_hits - 1, -1);
    hr_floats pt = has_field ? 1 / (hr_abs(state.q_over_p) * hr_sqrt(hr_secant2(&state.helix))) : hr_floats_of(__builtin_nanf(""));
    store(out->chi2, first, chi2 / hr_to_floats(2 * list.n_hits - (has_field ? 5 : 4)));
    store(out->first_px, first, pt * state.helix.cos_psi);
    store(out->first_py, first, pt * state.helix.sin_psi);
    store(out->first_pz, first, pt * state.helix.slope);
    hr_store(out->n_hits + first, list.n_hits);
    go_to_beam(batch, &state, sensor_of(batch, list, hr_ints_of(0)).layer);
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
    hr_copy(stream, batch->tracks.first_row, stream->device, list->first_row, stream->device, sizeof(int32_t) * ((size_t)batch->n_events + 1));
    hr_copy(stream, batch->tracks.first_value, stream->device, list->first_value, stream->device, sizeof(int32_t) * ((size_t)list->n_rows + 1));
    HR_RUN_FLAT(stream, fit, batch, hr_lane_blocks(list->n_rows));
    HR_RUN_TEAMS(stream, label, batch, batch->n_events, 1024);
}
