/* The table of clusters, as an input and as an output. */
#include "pixel/clusters.h"

HR_INLINE bool is_span(int32_t least, int32_t greatest, const hr_sensor_axis *axis)
{
    return least >= 0 && least <= greatest && greatest < (int32_t)axis->n_pixels;
}

/* Returns the fault of a row, or -1. */
HR_INLINE int32_t check_cluster(const hr_pixel_args *args, int32_t at)
{
    const hr_cluster_rows *from = &args->clusters;
    if (from->module[at] < 0 || from->module[at] >= args->config.geometry.n_modules)
        return HR_BAD_CLUSTER_MODULE;
    const hr_sensor *sensor = &args->config.readout.sensors[from->module[at]];
    if (!is_span(from->min_row[at], from->max_row[at], &sensor->x) ||
        !is_span(from->min_col[at], from->max_col[at], &sensor->y))
        return HR_BAD_CLUSTER_BOX;
    int32_t ends = from->q_min_row[at] | from->q_max_row[at] | from->q_min_col[at] | from->q_max_col[at];
    return from->charge[at] < 0 || ends < 0 || ends > HR_MAX_END_CHARGE ? HR_BAD_CLUSTER_CHARGE : -1;
}

HR_INLINE void read_clusters(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_cluster_rows *from = &args->clusters;
    int32_t first = from->first_row[e], n = from->first_row[e + 1] - first, n_modules = args->config.geometry.n_modules;
    uint64_t *key = HR_SCRATCH(team, uint64_t, n);
    hr_lists order = hr_scratch_lists(team, n_modules, n);
    hr_clusters clusters = hr_keep_clusters(team, n);
    HR_FOR (team, i, n) {
        int32_t at = first + i, fault = check_cluster(args, at);
        if (fault >= 0) {
            hr_report_fault(team, (hr_pixel_fault)fault, i);
            continue;
        }
        uint64_t near = (uint32_t)(from->min_col[at] << 16 | from->min_row[at]);
        uint64_t far = (uint32_t)(from->max_col[at] << 16 | from->max_row[at]);
        key[i] = from->cluster ? hr_number_key(from->cluster[at]) << 32 | near : near << 32 | far;
    }
    hr_stop_at_fault(team);
    hr_sort(team, from->module + first, key, n, n_modules, order);
    HR_FOR (team, k, n) {
#define READ(kind, name, role) clusters.name[k] = from->name[first + order.values[k]];
        HR_CLUSTER_VALUES(READ)
    }
#define PAD(kind, name, role) hr_fill_padding(team, clusters.name, n, 0);
    HR_CLUSTER_VALUES(PAD)
    HR_SINGLE (team)
        hr_event(args, e)->clusters = clusters;
}

void HR_NAME(hr_read_clusters)(hr_stream *stream, const hr_pixel_args *args, int32_t n_events)
{
    hr_need_modules(stream, &args->config);
    HR_RUN_TEAMS(stream, read_clusters, args, n_events, 1024);
}

HR_INLINE void write_clusters(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_cluster_rows *to = &args->clusters;
    const hr_clusters *clusters = &hr_event(args, e)->clusters;
    int32_t n = clusters->n, n_sorted = clusters->n_sorted, first = to->first_row[e],
            first_value = hr_event(args, e)->first_value[HR_PIXEL_CLUSTERS];
    int32_t *cluster_of = HR_SCRATCH(team, int32_t, clusters->n_components),
            *owner = HR_SCRATCH(team, int32_t, n_sorted);
    uint64_t *key = HR_SCRATCH(team, uint64_t, n_sorted);
    hr_lists lists = hr_scratch_lists(team, n, n_sorted);
    hr_team_fill(team, cluster_of, clusters->n_components, -1);
    HR_FOR (team, k, n)
        cluster_of[clusters->component[k]] = k;
    hr_barrier(team);
    HR_FOR (team, i, n_sorted) {
        owner[i] = cluster_of[~clusters->inverted_component[i]];
        key[i] = hr_number_key(hr_digi_number(&hr_event(args, e)->digis, clusters->digi[i]));
    }
    hr_barrier(team);
    hr_sort(team, owner, key, n_sorted, n, lists);
    HR_FOR (team, i, lists.first[n])
        to->digis[first_value + i] = hr_digi_number(&hr_event(args, e)->digis, clusters->digi[lists.values[i]]);
    HR_FOR (team, k, n) {
#define WRITE(kind, name, role) to->name[first + k] = clusters->name[k];
        HR_CLUSTER_VALUES(WRITE)
        to->cluster[first + k] = k;
        to->n_digis[first + k] = lists.first[k + 1] - lists.first[k];
        to->first_value[first + k] = first_value + lists.first[k];
    }
}

HR_PIXEL_STEP(hr_write_clusters, HR_RUN_TEAMS, write_clusters, 1024)
