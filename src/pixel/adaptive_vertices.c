/* Vertices in three dimensions, by physics/vertex_fit.c. Like the tracks, they are relative to the beam spot. */
#include "pixel/stage.h"

typedef struct {
    const int32_t *quality;
    int32_t *is_left_out;
} selection;

HR_INLINE void select_track(const selection *args, int32_t track)
{
    args->is_left_out[track] = args->quality && args->quality[track] < HR_LOOSE;
}

hepreco_status HR_NAME(hr_fit_adaptive_vertices)(hr_stream *stream, hr_job *job, const hr_pixel_settings *settings)
{
    hr_track_rows tracks = {.rows = job->tables[HR_PIXEL_TRACKS]};
    if (tracks.n_rows > 0 && !(tracks.phi && tracks.tip && tracks.cot_theta && tracks.q_over_pt && tracks.var_tip))
        return hr_fail(&stream->error, HEPRECO_ERR_USAGE,
                       "adaptive_vertices needs the tracks' phi, tip, cot_theta, q_over_pt and var_tip, which are not "
                       "read from an input: start from the hits, or from a dump of the fits");
    stream->workspaces = (hr_workspaces){0}; /* so that the fit runs for a stopped event too */
    selection args = {tracks.quality, HR_TAKE(stream, int32_t, tracks.n_rows)};
    HR_RUN_FLAT(stream, select_track, &args, tracks.n_rows);
    hr_vertex_input input = {.n_events = job->n_events,
                             .n_tracks = tracks.n_rows,
                             .first_track = tracks.first_row,
                             .phi = tracks.phi,
                             .tip = tracks.tip,
                             .zip = tracks.zip,
                             .cot_theta = tracks.cot_theta,
                             .q_over_pt = tracks.q_over_pt,
                             .var_tip = tracks.var_tip,
                             .var_zip = tracks.var_zip,
                             .is_left_out = args.is_left_out,
                             .beam_sigma = settings->beam_spread};
    hr_vertex_listing listing = {.table = HR_PIXEL_ADAPTIVE_VERTICES, .number = tracks.track};
    hr_open_vertex_links(stream, job, HR_PIXEL_ADAPTIVE_LINKS, &tracks.rows, &listing);
    HR_NAME(hr_write_fitted_vertices)(stream, job, &input, &settings->adaptive, &listing);
    hr_lap(stream, "adaptive_vertices");
    return hr_stream_status(stream);
}
