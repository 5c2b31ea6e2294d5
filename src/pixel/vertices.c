/* The vertices stage: chooses the tracks for src/vertex, and writes its table. */
#include "physics/vertex_z/vertices.h"
#include "pixel/stage.h"

enum { NOT_SELECTED = -1 };

HR_INLINE bool is_selected(const hr_pixel_settings *settings, const hr_tracks *tracks, int32_t t)
{
    int32_t least_quality = HR_LOOSE + hr_max(settings->min_quality, settings->vertex_min_quality);
    int32_t length = settings->vertex_counts_layers ? tracks->n_layers[t] : tracks->n_hits[t];
    return tracks->quality[t] >= least_quality && length >= settings->vertex_min_hits &&
           tracks->pt[t] >= settings->vertex_min_pt;
}

/* Track t is selected if before[t + 1] > before[t], and then has the place before[t]. Ask hr_is_running afterwards. */
HR_INLINE hr_z_tracks select_tracks(hr_team *team, const hr_pixel_settings *settings, const hr_tracks *tracks,
                                    int32_t *before)
{
    HR_FOR (team, t, tracks->n)
        before[t] = is_selected(settings, tracks, t);
    hr_z_tracks selected = {.n = hr_team_offsets(team, before, tracks->n)};
    selected.z = HR_SCRATCH(team, float, selected.n);
    selected.variance = HR_SCRATCH(team, float, selected.n);
    selected.pt = HR_SCRATCH(team, float, selected.n);
    if (!hr_is_running(team))
        return selected;
    HR_FOR (team, t, tracks->n)
        if (before[t + 1] > before[t]) {
            selected.z[before[t]] = tracks->zip[t];
            selected.variance[before[t]] = tracks->var_zip[t];
            selected.pt[before[t]] = hr_min(tracks->pt[t], settings->vertex_max_pt);
        }
    hr_barrier(team);
    return selected;
}

HR_INLINE void find_vertices(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    if (hr_is_stopped(team, args, e))
        return;
    const hr_pixel_settings *settings = &args->config.settings;
    const hr_vertex_settings finder = settings->vertices;
    hr_pixel_event *event = &args->events[e];
    const hr_tracks tracks = event->tracks;
    int32_t *before = HR_SCRATCH(team, int32_t, tracks.n + 1), *found = HR_SCRATCH(team, int32_t, tracks.n);
    int32_t *vertex = HR_KEEP(team, int32_t, tracks.n);
    if (!hr_is_running(team))
        return;
    hr_z_tracks selected = select_tracks(team, settings, &tracks, before);
    if (!hr_is_running(team))
        return;
    hr_z_line line = hr_line_up(team, &finder, selected.n, selected.z, selected.variance);
    if (!hr_is_running(team) || hr_is_too_much(team, args, line.work))
        return;
    hr_z_vertices vertices = hr_find_z_vertices(team, &finder, &selected, &line, found);
    hr_lists lists = hr_keep_lists(team, vertices.n, selected.n);
    if (!hr_is_running(team))
        return;
    HR_FOR (team, t, tracks.n)
        vertex[t] = before[t + 1] > before[t] ? found[before[t]] : NOT_SELECTED;
    if ((hr_sort(team, vertex, NULL, tracks.n, vertices.n, lists), !hr_is_running(team)) || team->rank != 0)
        return;
    event->tracks.vertex = vertex;
    event->vertices = (hr_vertices){vertices.n, vertices.z, vertices.z_err, vertices.sum_pt2, vertices.chi2, lists};
    args->sizes[e].rows[HR_PIXEL_VERTICES] = vertices.n;
    args->sizes[e].values[HR_PIXEL_VERTICES] = lists.first[vertices.n];
}

HR_INLINE void write_vertices(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    if (hr_is_stopped(team, args, e))
        return;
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

HR_PIXEL_STEP(hr_find_vertices, find_vertices, 256)
HR_PIXEL_STEP(hr_write_vertices, write_vertices, 256)
