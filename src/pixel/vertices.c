/* Vertices: the good tracks are clustered in z and fitted, by physics/vertex_z. */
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

/* Track t is selected if before[t + 1] > before[t], and then has the place before[t]. */
HR_INLINE hr_z_tracks select_tracks(hr_team *team, const hr_pixel_settings *settings, const hr_tracks *tracks,
                                    int32_t *before)
{
    HR_FOR (team, t, tracks->n)
        before[t] = is_selected(settings, tracks, t);
    hr_z_tracks selected = {.n = hr_team_offsets(team, before, tracks->n)};
    selected.z = HR_SCRATCH(team, float, selected.n);
    selected.variance = HR_SCRATCH(team, float, selected.n);
    selected.pt = HR_SCRATCH(team, float, selected.n);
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
    const hr_pixel_settings *settings = &args->config.settings;
    const hr_vertex_settings finder = settings->vertices;
    hr_pixel_event *event = hr_event(args, e);
    const hr_tracks tracks = event->tracks;
    int32_t *before = HR_SCRATCH(team, int32_t, tracks.n + 1), *found = HR_SCRATCH(team, int32_t, tracks.n);
    int32_t *vertex = HR_KEEP(team, int32_t, tracks.n);
    hr_z_tracks selected = select_tracks(team, settings, &tracks, before);
    hr_z_line line = hr_sort_in_z(team, &finder, selected.n, selected.z, selected.variance);
    hr_count_work(team, args, hr_team_sum(team, line.work));
    hr_z_vertices vertices = hr_find_z_vertices(team, &finder, &selected, &line, found);
    hr_lists lists = hr_keep_lists(team, vertices.n, selected.n);
    HR_FOR (team, t, tracks.n)
        vertex[t] = before[t + 1] > before[t] ? found[before[t]] : NOT_SELECTED;
    int32_t n_listed = hr_sort(team, vertex, NULL, tracks.n, vertices.n, lists);
    HR_SINGLE (team) {
        event->tracks.vertex = vertex;
        event->vertices = (hr_vertices){vertices.n, vertices.z, vertices.z_err, vertices.sum_pt2, vertices.chi2, lists};
        event->rows[HR_PIXEL_VERTICES] = vertices.n;
        event->values[HR_PIXEL_VERTICES] = n_listed;
    }
}

HR_PIXEL_STEP(hr_find_vertices, HR_RUN_TEAMS_BY, find_vertices, 512, 2)
