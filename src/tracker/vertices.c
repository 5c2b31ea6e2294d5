/* Vertices: the adaptive fit of physics/vertex_fit.c, with the detector's beam.
 * Reads the tracks. Writes the table of vertices, and the vertex columns of the tracks unless those were given. */
#include "tracker/batch.h"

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
    hr_vertex_listing listing = {.table = HR_TRACKER_VERTICES, .number = tracks->track};
    if (hr_is_computed(job, HR_TRACKER_TRACKS)) {
        listing.vertex = tracks->vertex, listing.weight = tracks->vertex_weight;
        listing.tip = tracks->vertex_tip, listing.zip = tracks->vertex_zip;
    }
    HR_NAME(hr_write_fitted_vertices)(stream, job, &input, &batch->constants.settings.vertices, &listing);
}
