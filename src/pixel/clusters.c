/* Clusters: the digis of a module that touch by a side or a corner, if their charge is above the cut. */
#include "offload/transpose.h"
#include "pixel/kernels/components.h"

HR_INLINE hr_ints end_charge(hr_floats sum)
{
    return hr_select((hr_uints)sum < HR_MAX_END_CHARGE, (hr_ints)sum, hr_ints_of(HR_MAX_END_CHARGE));
}

HR_INLINE void fill_clusters(const hr_team *team, hr_components found, const int32_t *module, const int32_t *charge,
                             hr_clusters clusters)
{
    HR_FOR_LANES (team, k, clusters.n, HR_LANES) {
        hr_ints c = hr_select(hr_count_from(k) < clusters.n, hr_load(clusters.component + k),
                              hr_ints_of(clusters.component[k]));
        hr_floats box[8], *ends = box + 4; /* the members of hr_minima */
        hr_load_records((const float *)found.sides, 8, c, 8, box);
        hr_ints its_module = hr_gather(module, c), its_charge = hr_gather(charge, c);
        hr_store(clusters.module + k, its_module);
        hr_store(clusters.charge + k, its_charge);
        hr_store(clusters.min_row + k, (hr_ints)box[0]);
        hr_store(clusters.max_row + k, ~(hr_ints)box[1]);
        hr_store(clusters.min_col + k, ((hr_ints)box[2] - HR_PIXEL_MARGIN) >> 16);
        hr_store(clusters.max_col + k, (~(hr_ints)box[3] - HR_PIXEL_MARGIN) >> 16);
        hr_store(clusters.q_min_row + k, end_charge(ends[0]));
        hr_store(clusters.q_max_row + k, end_charge(ends[1]));
        hr_store(clusters.q_min_col + k, end_charge(ends[2]));
        hr_store(clusters.q_max_col + k, end_charge(ends[3]));
    }
}

HR_INLINE void find_clusters(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_digis digis = hr_event(args, e)->digis;
    int32_t n_modules = args->config.geometry.n_modules;
    bool lists_digis = args->wanted & HR_BIT(HR_PIXEL_CLUSTERS);
    hr_sorted_digis sorted = hr_sort_digis(team, &args->config, digis, lists_digis);
    int32_t *parent = HR_KEEP(team, int32_t, sorted.n);
    hr_components found = hr_find_components(team, sorted, parent);
    int32_t *chosen = HR_KEEP(team, int32_t, found.n), *module = found.root,
            *charge = HR_SCRATCH(team, int32_t, found.n);
    hr_measure_components(team, sorted, parent, found, lists_digis || !sorted.came_in_order);

    const int32_t *charge_cut = args->config.readout.charge_cut;
    int64_t n_digis = 0;
    HR_FOR_UNEVEN (team, c, 0, found.n) { /* each by the thread that measured it */
        int32_t its_module = sorted.module[found.root[c]], least = charge_cut[its_module];
        charge[c] = found.charge[c] < INT32_MAX ? (int32_t)found.charge[c] : INT32_MAX;
        module[c] = charge[c] > least ? its_module : -1;
    }
    hr_barrier(team);

    int32_t n = hr_choose_components(team, &digis, sorted, parent, module, found.n, n_modules, chosen);
    hr_clusters clusters = hr_keep_clusters(team, n);
    clusters.n_sorted = sorted.n;
    clusters.n_components = found.n;
    clusters.digi = sorted.digi;
    clusters.inverted_component = parent;
    clusters.component = chosen;
    fill_clusters(team, found, module, charge, clusters);
    if (lists_digis) {
        HR_FOR (team, i, sorted.n)
            n_digis += module[~parent[i]] >= 0;
        n_digis = hr_team_sum(team, n_digis);
    }
    HR_SINGLE (team) {
        hr_event(args, e)->clusters = clusters;
        hr_event(args, e)->rows[HR_PIXEL_CLUSTERS] = n;
        hr_event(args, e)->values[HR_PIXEL_CLUSTERS] = (int32_t)n_digis;
    }
}

HR_PIXEL_STEP(hr_find_clusters, HR_RUN_WIDE_TEAMS, find_clusters, 1024)
