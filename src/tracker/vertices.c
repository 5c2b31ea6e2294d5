/* Vertices: the adaptive fit of physics/vertex_fit.c, with the detector's beam.
 * Reads the tracks. Writes the table of vertices, and the vertex columns of the tracks unless those were given. */
#include "tracker/batch.h"

typedef struct {
    hr_vertex_output found;
    hr_tracker_track_rows tracks;
    hr_tracker_vertex_rows out;
    int32_t *first_value; /* by event */
    bool writes_tracks;
} listing;

HR_INLINE void count_members(const listing *args, int32_t event)
{
    int32_t sum = 0;
    for (int32_t k = 0; k < args->found.n_vertices[event]; k++)
        sum += args->found.vertices[args->tracks.first_row[event] + k].n_tracks;
    args->first_value[event] = sum;
}

HR_INLINE void list_vertices(const hr_team *team, const listing *args, int32_t event)
{
    const hr_tracker_vertex_rows *out = &args->out;
    const hr_tracker_track_rows *tracks = &args->tracks;
    int32_t begin = tracks->first_row[event], end = tracks->first_row[event + 1];
    int32_t first = out->first_row[event], n = out->first_row[event + 1] - first;
    HR_FOR (team, k, n) {
        const hr_vertex *vertex = &args->found.vertices[begin + k];
        float *const columns[] = {out->x,     out->y,      out->z,      out->var_x, out->cov_xy,
                                  out->var_y, out->cov_xz, out->cov_yz, out->var_z};
        HR_UNROLL
        for (int i = 0; i < 9; i++)
            columns[i][first + k] = i < 3 ? vertex->at[i] : vertex->covariance[i - 3];
        out->vertex[first + k] = k;
        out->n_tracks[first + k] = vertex->n_tracks;
        out->sum_pt2[first + k] = vertex->sum_pt2;
        out->chi2[first + k] = vertex->chi2;
        out->ndf[first + k] = vertex->ndf;
    }
    HR_FOR_RANGE (team, i, begin, args->writes_tracks ? end : begin) {
        hr_vertex_link link = args->found.links[i];
        tracks->vertex[i] = link.vertex;
        tracks->vertex_weight[i] = link.weight;
        tracks->vertex_tip[i] = link.tip;
        tracks->vertex_zip[i] = link.zip;
    }
    if (team->rank != 0)
        return;
    int32_t *cursor = out->first_value + first + 1; /* each runs to the start of the next vertex's list */
    for (int32_t k = 0, value = args->first_value[event]; k < n; value += args->found.vertices[begin + k++].n_tracks)
        cursor[k] = value;
    for (int32_t i = begin; i < end; i++)
        if (args->found.links[i].vertex >= 0)
            out->tracks[cursor[args->found.links[i].vertex]++] = tracks->track ? tracks->track[i] : i - begin;
}

void HR_NAME(hr_tracker_find_vertices)(hr_stream *stream, hr_job *job, hr_tracker_batch *batch)
{
    const hr_tracker_track_rows *tracks = &batch->tracks;
    const hr_tracker_beam *beam = &batch->constants.detector.beam;
    hr_vertex_input input = {.n_events = batch->n_events,
                             .n_tracks = tracks->n_rows,
                             .first_track = tracks->first_row,
                             .phi = tracks->phi,
                             .tip = tracks->tip,
                             .zip = tracks->zip,
                             .cot_theta = tracks->cot_theta,
                             .q_over_pt = tracks->q_over_pt,
                             .var_tip = tracks->var_tip,
                             .var_zip = tracks->var_zip,
                             .cov_tip_zip = tracks->cov_tip_zip,
                             .beam_x = beam->x,
                             .beam_y = beam->y,
                             .beam_sigma = beam->sigma_xy};
    listing args = {.found = HR_NAME(hr_fit_vertices)(stream, &input, &batch->constants.settings.vertices),
                    .tracks = *tracks,
                    .writes_tracks = hr_is_computed(job, HR_TRACKER_TRACKS)};
    args.first_value = HR_TAKE(stream, int32_t, batch->n_events + 1);
    HR_RUN_FLAT(stream, count_members, &args, batch->n_events);
    int32_t n_vertices = hr_tracker_offsets(stream, args.found.n_vertices, batch->n_events);
    int32_t n_members = hr_tracker_offsets(stream, args.first_value, batch->n_events);
    args.out.rows = hr_open_rows(stream, job, HR_TRACKER_VERTICES, n_vertices, n_members);
    hr_copy(stream, args.out.first_row, stream->device, args.found.n_vertices, stream->device,
            sizeof(int32_t) * ((size_t)batch->n_events + 1));
    hr_upload(stream, args.out.first_value, &(int32_t){0}, sizeof(int32_t));
    HR_RUN_TEAMS(stream, list_vertices, &args, batch->n_events, 256);
}
