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
        args->events[e].tracks = (hr_tracks){n, NULL, number, quality, n_hits, n_layers, pt, zip, var_zip, NULL};
}

HR_INLINE void write_tracks(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_pixel_event *event = &args->events[e];
    const hr_tracks tracks = event->tracks;
    const hr_lists hits = event->tuples.hits;
    const hr_track_rows *rows = &args->tracks;
    int32_t first = rows->first_row[e], *first_value = HR_SCRATCH(team, int32_t, tracks.n + 1);
    HR_FOR (team, i, tracks.n)
        first_value[i] = tracks.n_hits[i];
    hr_team_offsets(team, first_value, tracks.n);
    HR_FOR (team, i, tracks.n) {
        int32_t row = first + i, t = tracks.tuple[i], value = args->first_value[e] + first_value[i];
        float q_over_pt = event->fits.q_over_pt[t];
        rows->track[row] = i;
        rows->tuple[row] = t;
        rows->quality[row] = tracks.quality[i];
        rows->charge[row] = (q_over_pt > 0) - (q_over_pt < 0);
        rows->n_hits[row] = tracks.n_hits[i];
        rows->n_layers[row] = tracks.n_layers[i];
        rows->vertex[row] = tracks.vertex ? tracks.vertex[i] : -1;
        rows->first_value[row] = value;
        for (int32_t k = hits.first[t]; k < hits.first[t + 1]; k++)
            rows->hits[value++] = hr_hit_number(&event->hits, hits.values[k]);
    }
#define COPY(kind, name, role)                                                                                         \
    HR_FOR (team, i, tracks.n)                                                                                         \
        rows->name[first + i] = event->fits.name[tracks.tuple[i]];
    COPY(F32, pt, )
    COPY(F32, eta, )
    COPY(F32, phi, )
    COPY(F32, tip, )
    COPY(F32, zip, )
    COPY(F32, chi2, )
    COPY(F32, q_over_pt, )
    COPY(F32, cot_theta, )
    HR_COVARIANCE_COLUMNS(COPY, )
}

HR_INLINE void write_vertices(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_vertices vertices = args->events[e].vertices;
    const hr_vertex_rows *rows = &args->vertices;
    const int32_t *number = args->events[e].tracks.number, *first = vertices.tracks.first;
    int32_t first_row = rows->first_row[e], first_value = args->first_value[e];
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

HR_SMALL_PIXEL_STEP(hr_write_vertices, write_vertices, 256, 1)
HR_SMALL_PIXEL_STEP(hr_read_tracks, read_tracks, 256, 1)
HR_SMALL_PIXEL_STEP(hr_write_tracks, write_tracks, 512, 2)
