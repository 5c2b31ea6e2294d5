/* Tracks and vertices as tables. */
#include "pixel/stage.h"

/* The vertex finder needs only a few columns. They are put in the order of the tracks' numbers. */
HR_INLINE void read_tracks(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_track_rows *rows = &args->tracks;
    int32_t first = rows->first_row[e], n = rows->first_row[e + 1] - first;
    const int32_t *order = rows->track ? hr_order_by_number(team, rows->track + first, n) : NULL;
    int32_t *number = HR_KEEP(team, int32_t, n), *quality = HR_KEEP(team, int32_t, n),
            *n_hits = HR_KEEP(team, int32_t, n), *n_layers = HR_KEEP(team, int32_t, n);
    float *pt = HR_KEEP(team, float, n), *zip = HR_KEEP(team, float, n), *var_zip = HR_KEEP(team, float, n);
    HR_FOR (team, i, n) {
        int32_t row = first + (order ? order[i] : i);
        number[i] = rows->track ? rows->track[row] : i;
        quality[i] = rows->quality ? rows->quality[row] : HR_HIGH_PURITY;
        n_hits[i] = rows->n_hits ? rows->n_hits[row] : INT32_MAX;
        n_layers[i] = rows->n_layers ? rows->n_layers[row] : n_hits[i];
        bool is_good = quality[i] >= HR_LOOSE;
        pt[i] = is_good ? rows->pt[row] : 0;
        zip[i] = is_good ? rows->zip[row] : 0;
        var_zip[i] = is_good ? rows->var_zip[row] : 0;
        if (!(pt[i] >= 0 && hr_is_finite(pt[i]) && hr_is_finite(zip[i]) && var_zip[i] >= 0 && hr_is_finite(var_zip[i])))
            hr_report_fault(team, HR_BAD_TRACK, row - first);
    }
    HR_SINGLE (team)
        hr_event(args, e)->tracks = (hr_tracks){n, NULL, number, quality, n_hits, n_layers, pt, zip, var_zip, NULL};
}

#define FITTED_COLUMNS(X)                                                                                              \
    X(F32, pt, )                                                                                                       \
    X(F32, eta, )                                                                                                      \
    X(F32, phi, )                                                                                                      \
    X(F32, tip, ) X(F32, zip, ) X(F32, chi2, ) X(F32, q_over_pt, ) X(F32, cot_theta, ) HR_COVARIANCE_COLUMNS(X, )
#define LOAD(kind, name, role) float name = event->fits.name[t];
#define STORE(kind, name, role) rows->name[row] = name;

HR_INLINE void write_tracks(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_pixel_event *event = hr_event(args, e);
    const hr_tracks tracks = event->tracks;
    const hr_lists hits = event->tuples.hits;
    const hr_track_rows *rows = &args->tracks;
    int32_t first = rows->first_row[e], *first_value = HR_SCRATCH(team, int32_t, tracks.n + 1);
    HR_FOR (team, i, tracks.n)
        first_value[i] = tracks.n_hits[i];
    hr_team_offsets(team, first_value, tracks.n);
    HR_FOR (team, i, tracks.n) {
        int32_t row = first + i, t = tracks.tuple[i], value = event->first_value[HR_PIXEL_TRACKS] + first_value[i];
        /* All loads come first, since a GPU's thread waits at each store for its value. */
        int32_t quality = tracks.quality[i], n_hits = tracks.n_hits[i], n_layers = tracks.n_layers[i];
        int32_t vertex = tracks.vertex ? tracks.vertex[i] : -1, first_hit = hits.first[t];
        FITTED_COLUMNS(LOAD)
        FITTED_COLUMNS(STORE)
        rows->track[row] = i;
        rows->tuple[row] = t;
        rows->quality[row] = quality;
        rows->charge[row] = (q_over_pt > 0) - (q_over_pt < 0);
        rows->n_hits[row] = n_hits;
        rows->n_layers[row] = n_layers;
        rows->vertex[row] = vertex;
        rows->first_value[row] = value;
        for (int32_t k = 0; k < n_hits; k++)
            rows->hits[value + k] = hr_hit_number(&event->hits, hits.values[first_hit + k]);
    }
}

HR_INLINE void write_vertices(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_vertices vertices = hr_event(args, e)->vertices;
    const hr_vertex_rows *rows = &args->vertices;
    const int32_t *number = hr_event(args, e)->tracks.number, *first = vertices.tracks.first;
    int32_t first_row = rows->first_row[e], first_value = hr_event(args, e)->first_value[HR_PIXEL_VERTICES];
    HR_FOR (team, v, vertices.n) {
        int32_t row = first_row + v;
        rows->vertex[row] = v;
        rows->z[row] = vertices.z[v];
        rows->z_err[row] = vertices.z_err[v];
        rows->n_tracks[row] = first[v + 1] - first[v];
        rows->sum_pt2[row] = vertices.sum_pt2[v];
        rows->chi2[row] = vertices.chi2[v];
        rows->first_value[row] = first_value + first[v];
    }
    HR_FOR (team, i, first[vertices.n])
        rows->tracks[first_value + i] = number ? number[vertices.tracks.values[i]] : vertices.tracks.values[i];
}

HR_PIXEL_STEP(hr_write_vertices, HR_RUN_TEAMS, write_vertices, 256)
HR_PIXEL_STEP(hr_read_tracks, HR_RUN_TEAMS, read_tracks, 256)
HR_PIXEL_STEP(hr_write_tracks, HR_RUN_TEAMS, write_tracks, 1024)
