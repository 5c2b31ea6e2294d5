/* From clusters of tracks to a sorted list of vertices. All threads of a team call it. */
#ifndef HR_PHYSICS_VERTEX_Z_VERTICES_H
#define HR_PHYSICS_VERTEX_Z_VERTICES_H

#include "physics/vertex_z/clusters.h"
#include "physics/vertex_z/fit.h"

/* All values are finite, and the variances not negative. */
typedef struct {
    int32_t n;
    float *z, *variance, *pt;
} hr_z_tracks;

/* By falling sum of pT^2, then by rising z of their clusters' seeds. */
typedef struct {
    int32_t n;
    float *z, *z_err, *sum_pt2, *chi2;
} hr_z_vertices;

HR_INLINE float hr_sum_pt2(const hr_vertex_fit *fit) { return (float)hr_min(fit->sum_pt2, (double)FLT_MAX); }

/* Sorts the fits whose `rank` is 0, not -1, into new vertices, and sets their ranks. */
HR_INLINE hr_z_vertices hr_rank_vertices(hr_team *team, const hr_vertex_settings *settings, const hr_vertex_fit *fits,
                                         int32_t n_fits, int32_t *rank)
{
    hr_z_vertices vertices = {0};
    uint64_t *key = HR_SCRATCH(team, uint64_t, n_fits);
    hr_lists sorted = hr_scratch_lists(team, 1, n_fits);
    vertices.z = HR_KEEP(team, float, n_fits);
    vertices.z_err = HR_KEEP(team, float, n_fits);
    vertices.sum_pt2 = HR_KEEP(team, float, n_fits);
    vertices.chi2 = HR_KEEP(team, float, n_fits);
    HR_FOR (team, f, n_fits)
        key[f] = ~hr_float_key(hr_sum_pt2(&fits[f]));
    vertices.n = hr_sort(team, rank, key, n_fits, 1, sorted);
    HR_FOR (team, v, vertices.n) {
        const hr_vertex_fit *fit = &fits[sorted.values[v]];
        rank[sorted.values[v]] = v;
        vertices.z[v] = (float)fit->z;
        vertices.z_err[v] = hr_vertex_error(settings, fit, vertices.n > 1);
        vertices.sum_pt2[v] = hr_sum_pt2(fit);
        vertices.chi2[v] = (float)fit->chi2;
    }
    hr_barrier(team);
    return vertices;
}

/* Keeps the vertices in the workspace, and gives each track its own or HR_NO_VERTEX. */
HR_INLINE hr_z_vertices hr_find_z_vertices(hr_team *team, const hr_vertex_settings *settings, const hr_z_tracks *tracks,
                                           const hr_z_line *line, int32_t *vertex)
{
    int32_t n_clusters = hr_cluster_in_z(team, line, settings, vertex);
    hr_lists clusters = hr_scratch_lists(team, n_clusters, tracks->n);
    hr_cluster_track *members = HR_SCRATCH(team, hr_cluster_track, tracks->n);
    hr_vertex_fit *fits = HR_SCRATCH(team, hr_vertex_fit, 2 * n_clusters);
    int32_t *rank = HR_SCRATCH(team, int32_t, 2 * n_clusters), *minus_largest = HR_SCRATCH(team, int32_t, 1);
    hr_sort(team, vertex, NULL, tracks->n, n_clusters, clusters);
    HR_FOR (team, m, clusters.first[n_clusters]) {
        int32_t t = clusters.values[m];
        double weight = 1.0 / hr_max(tracks->variance[t], FLT_MIN);
        members[m] = (hr_cluster_track){weight, tracks->z[t], tracks->pt[t], HR_LOWER_PART};
    }
    hr_team_fill(team, minus_largest, 1, 0);
    HR_FOR (team, c, n_clusters)
        hr_shared_min(team, minus_largest, clusters.first[c] - clusters.first[c + 1]);
    hr_barrier(team);
    HR_FOR (team, c, n_clusters) {
        int32_t first = clusters.first[c], n = clusters.first[c + 1] - first;
        bool is_split = hr_fit_cluster(settings, members + first, n, &fits[2 * c], &fits[2 * c + 1]);
        bool is_large = (float)n >= settings->min_share * (float)-*minus_largest;
        rank[2 * c] = is_large ? 0 : -1;
        rank[2 * c + 1] = is_large && is_split ? 0 : -1;
    }
    hr_barrier(team);
    hr_z_vertices vertices = hr_rank_vertices(team, settings, fits, 2 * n_clusters, rank);
    HR_FOR (team, m, clusters.first[n_clusters]) {
        int32_t t = clusters.values[m];
        int32_t own = members[m].part == HR_OUTLIER ? -1 : rank[2 * vertex[t] + members[m].part];
        vertex[t] = own < 0 ? HR_NO_VERTEX : own;
    }
    hr_barrier(team);
    return vertices;
}

#endif
