/* Clusters tracks in z: by density, by DBSCAN, or by connected components. All threads of a team call these. */
#ifndef HR_PHYSICS_VERTEX_Z_CLUSTERS_H
#define HR_PHYSICS_VERTEX_Z_CLUSTERS_H

#include "offload/sort.h"
#include "offload/union_find.h"
#include "physics/vertex_z/settings.h"

enum { HR_NO_VERTEX = -2 };

/* The tracks by rising z, as scratch. A "place" is an index here. */
typedef struct {
    int32_t n;
    const int32_t *track;
    float *z, *variance;
    int32_t *begin, *end; /* the places that are near each one, itself included */
    int32_t *density, *parent;
    int64_t work; /* this thread's share of the pairs that are near */
} hr_z_line;

HR_INLINE const int32_t *hr_order_by_z(hr_team *team, int32_t n, const float *z)
{
    enum { BUCKETS_FOR_EACH = 2 };
    const float reach = 30; /* cm; tracks beyond it share the end buckets, which only costs time */
    int32_t *bucket = HR_SCRATCH(team, int32_t, n), n_buckets = BUCKETS_FOR_EACH * hr_min(n, 1 << 20) + 1;
    uint64_t *key = HR_SCRATCH(team, uint64_t, n);
    hr_lists sorted = hr_scratch_lists(team, n_buckets, n);
    float scale = (float)(n_buckets - 1) / (2 * reach);
    HR_FOR (team, i, n) {
        key[i] = hr_float_key(z[i]);
        bucket[i] = hr_min((int32_t)((hr_min(hr_max(z[i], -reach), reach) + reach) * scale), n_buckets - 1);
    }
    hr_sort(team, bucket, key, n, n_buckets, sorted);
    return sorted.values;
}

HR_INLINE hr_z_line hr_sort_in_z(hr_team *team, const hr_vertex_settings *settings, int32_t n, const float *z,
                                 const float *variance)
{
    hr_z_line line = {.n = n, .track = hr_order_by_z(team, n, z)};
    line.z = HR_SCRATCH(team, float, n);
    line.variance = HR_SCRATCH(team, float, n);
    line.begin = HR_SCRATCH(team, int32_t, n);
    line.end = HR_SCRATCH(team, int32_t, n);
    line.density = HR_SCRATCH(team, int32_t, n);
    line.parent = HR_SCRATCH(team, int32_t, n);
    HR_FOR (team, i, n) {
        line.z[i] = z[line.track[i]];
        line.variance[i] = variance[line.track[i]];
    }
    hr_barrier(team);
    float distance = settings->max_distance;
    HR_FOR (team, i, n) {
        int32_t below = 0, within = 0; /* two bisections, without branches */
        for (int32_t left = n, step; left > 1; left -= step) {
            step = left / 2;
            below += line.z[i] - line.z[below + step - 1] > distance ? step : 0;
            within += line.z[within + step] - line.z[i] <= distance ? step : 0;
        }
        line.begin[i] = below;
        line.end[i] = within + 1;
        line.work += within + 1 - below;
    }
    hr_barrier(team);
    return line;
}

HR_INLINE bool hr_agree(const hr_z_line *line, const hr_vertex_settings *settings, int32_t i, int32_t j)
{
    float distance = line->z[i] - line->z[j];
    return distance * distance <= settings->max_chi2 * (line->variance[i] + line->variance[j]);
}

HR_INLINE int32_t hr_count_compatible(const hr_z_line *line, const hr_vertex_settings *settings, int32_t i)
{
    int32_t count = 0, end = line->end[i];
    float z = line->z[i], variance = line->variance[i], max_chi2 = settings->max_chi2;
    hr_ints counts = {0};
    for (int32_t j = line->begin[i]; j < end; j += HR_LANES) {
        hr_floats distance = z - hr_load(line->z + j);
        counts -=
            (distance * distance <= max_chi2 * (variance + hr_load(line->variance + j))) & (hr_count_from(j) < end);
    }
    for (int lane = 0; lane < HR_LANES; lane++)
        count += counts[lane];
    return count;
}

HR_INLINE void hr_measure_density(const hr_team *team, const hr_z_line *line, const hr_vertex_settings *settings)
{
    HR_FOR (team, i, line->n)
        if (line->variance[i] > settings->max_seed_error * settings->max_seed_error)
            line->density[i] = 0;
        else if (settings->finder == HR_DBSCAN)
            line->density[i] = line->end[i] - line->begin[i] - 1;
        else
            line->density[i] = hr_count_compatible(line, settings, i) - 1;
    hr_barrier(team);
}

/* The closest compatible place whose density is above `least`, or equal to it at a lower place if `ties` is set.
 * i itself if there is none; the lower one of two at the same distance. */
HR_INLINE int32_t hr_closest_denser(const hr_z_line *line, const hr_vertex_settings *settings, int32_t i, int32_t least,
                                    bool ties)
{
    const float *z = line->z;
    int32_t below = i - 1;
    while (below >= line->begin[i] && !((line->density[below] + ties > least) & hr_agree(line, settings, i, below)))
        below--;
    bool found = below >= line->begin[i];
    float gap = found ? z[i] - z[below] : __builtin_inff();
    for (int32_t above = i + 1; above < line->end[i] && z[above] - z[i] < gap; above++)
        if ((line->density[above] > least) & hr_agree(line, settings, i, above))
            return above;
    return found ? below : i;
}

HR_INLINE int32_t hr_lowest_near_core(const hr_z_line *line, const hr_vertex_settings *settings, int32_t i)
{
    for (int32_t j = line->begin[i]; j < i; j++)
        if (line->density[j] >= settings->min_neighbours)
            return j;
    return i;
}

/* Joins compatible cores until each component is a tree under its lowest place. `root` is room for n values. */
HR_INLINE void hr_join_cores(const hr_team *team, const hr_z_line *line, const hr_vertex_settings *settings,
                             int32_t *root)
{
    for (bool joined = true; joined;) {
        joined = false;
        HR_FOR (team, i, line->n)
            root[i] = line->density[i] >= settings->min_neighbours ? hr_root(line->parent, i) : -1;
        hr_barrier(team);
        HR_FOR (team, i, line->n) {
            int32_t lowest = root[i];
            for (int32_t j = line->begin[i]; lowest > 0 && j < line->end[i]; j++)
                if (root[j] >= 0 && root[j] < lowest && hr_agree(line, settings, i, j))
                    lowest = root[j];
            if (lowest < root[i]) {
                hr_shared_min(team, &line->parent[root[i]], lowest);
                joined = true;
            }
        }
        joined = hr_team_any(team, joined);
    }
}

/* Gives each track its cluster or HR_NO_VERTEX, and returns the number of clusters. */
HR_INLINE int32_t hr_cluster_in_z(hr_team *team, const hr_z_line *line, const hr_vertex_settings *settings,
                                  int32_t *cluster)
{
    int32_t *number = HR_SCRATCH(team, int32_t, line->n + 1), core = settings->min_neighbours;
    hr_measure_density(team, line, settings);
    HR_FOR (team, i, line->n) {
        bool by_density = settings->finder == HR_BY_DENSITY;
        if (by_density || line->density[i] < core)
            line->parent[i] =
                hr_closest_denser(line, settings, i, by_density ? line->density[i] : core - 1, by_density);
        else
            line->parent[i] = settings->finder == HR_DBSCAN ? hr_lowest_near_core(line, settings, i) : i;
    }
    hr_barrier(team);
    if (settings->finder == HR_ITERATIVE)
        hr_join_cores(team, line, settings, number);
    HR_FOR (team, i, line->n)
        number[i] = line->parent[i] == i && line->density[i] >= core;
    int32_t n_clusters = hr_team_offsets(team, number, line->n);
    HR_FOR (team, i, line->n) {
        int32_t root = hr_root(line->parent, i);
        cluster[line->track[i]] = line->density[root] >= core ? number[root] : HR_NO_VERTEX;
    }
    hr_barrier(team);
    return n_clusters;
}

#endif
