/* Tuples: every path through the live cells from a starting pair to a cell with no live outward connection. */
#include "pixel/kernels/cells.h"
#include "pixel/kernels/paths.h"

/* A bit for each layer that pairs lead to, but only from layers without a hit. */
HR_INLINE uint64_t find_exposed_layers(const hr_pixel_config *config, const hr_binned_hits *hits)
{
    uint64_t live = 0, exposed = 0;
    for (ptrdiff_t l = 0; l < config->geometry.n_layers; l++)
        live |= (uint64_t)(hits->first_in_bin[(l + 1) * HR_PHI_BINS] > hits->first_in_bin[l * HR_PHI_BINS]) << l;
    for (int32_t l = 0; l < config->geometry.n_layers; l++)
        exposed |= (uint64_t)(config->layers_before[l] && !(config->layers_before[l] & live)) << l;
    return exposed;
}

HR_INLINE bool is_start(const hr_pixel_config *config, const hr_hits *hits, uint64_t exposed, int32_t inner,
                        int32_t outer)
{
    const hr_layer_pair *pair = &config->geometry.pairs[hr_pair_of_hits(config, hits, inner, outer)];
    return config->settings.min_hits <= pair->starts_up_to || exposed >> pair->inner & 1;
}

HR_INLINE hr_tuples list_tuples(hr_team *team, const hr_pixel_config *config, const hr_pixel_event *event,
                                const hr_cell_graph *all)
{
    uint64_t exposed = config->settings.skip_empty_layers ? find_exposed_layers(config, &event->binned) : 0;
    const hr_cells cells = all->cells;
    int32_t *first_tuple = HR_SCRATCH(team, int32_t, cells.n + 1),
            *first_value = HR_SCRATCH(team, int32_t, cells.n + 1);
    hr_tuples tuples = {0};
    HR_FOR_UNEVEN (team, cell, 0, cells.n) {
        hr_path_cursor count = {0, 0};
        if ((cells.next.first[cell] < cells.next.first[cell + 1]) & !all->fishbone.killed[cell] &&
            is_start(config, &event->hits, exposed, cells.inner[cell], cells.outer[cell]))
            count = hr_walk_paths(all, cell, NULL, count);
        first_tuple[cell] = count.tuple;
        first_value[cell] = count.value;
    }
    tuples.n = hr_team_offsets(team, first_tuple, cells.n);
    int32_t n_values = hr_team_offsets(team, first_value, cells.n);
    tuples.hits = hr_keep_lists(team, tuples.n, n_values);
    tuples.cells = HR_KEEP(team, int32_t, n_values);
    tuples.quality = HR_KEEP(team, int32_t, tuples.n);
    HR_FOR_UNEVEN (team, cell, 0, cells.n)
        if (first_tuple[cell] < first_tuple[cell + 1])
            hr_walk_paths(all, cell, &tuples, (hr_path_cursor){first_tuple[cell], first_value[cell]});
    HR_SINGLE (team)
        tuples.hits.first[tuples.n] = n_values;
    hr_team_fill(team, tuples.quality, tuples.n, HR_LOOSE);
    return tuples;
}

HR_INLINE int32_t count_cells(const hr_tuples *tuples, int32_t t)
{
    int32_t n = 0;
    for (int32_t i = tuples->hits.first[t]; i < tuples->hits.first[t + 1]; i++)
        n += tuples->cells[i] >= 0;
    return n;
}

/* For each cell, minus the number of cells in its longest tuple; 0 if it is in none. */
HR_INLINE void find_longest(const hr_team *team, const hr_tuples *tuples, int32_t n_cells, int32_t *minus_longest)
{
    hr_team_fill(team, minus_longest, n_cells, 0);
    HR_FOR (team, t, tuples->n)
        for (int32_t i = tuples->hits.first[t], n = count_cells(tuples, t); i < tuples->hits.first[t + 1] - 1; i++)
            if (tuples->cells[i] >= 0)
                hr_shared_min(team, &minus_longest[tuples->cells[i]], -n);
    hr_barrier(team);
}

HR_INLINE void mark_shorter(const hr_team *team, const hr_tuples *tuples, const int32_t *minus_longest)
{
    HR_FOR (team, t, tuples->n) {
        int32_t longest = 0;
        for (int32_t i = tuples->hits.first[t]; i < tuples->hits.first[t + 1] - 1; i++)
            longest = tuples->cells[i] >= 0 ? hr_max(longest, -minus_longest[tuples->cells[i]]) : longest;
        tuples->quality[t] = longest > count_cells(tuples, t) ? HR_DUPLICATE : HR_LOOSE;
    }
}

HR_INLINE void mark_killed(const hr_team *team, const hr_tuples *tuples, const int32_t *killed)
{
    HR_FOR (team, t, tuples->n)
        for (int32_t i = tuples->hits.first[t]; i < tuples->hits.first[t + 1]; i++)
            if (tuples->cells[i] >= 0 && killed[tuples->cells[i]] && tuples->quality[t] == HR_LOOSE)
                tuples->quality[t] = HR_BAD;
}

HR_INLINE void find_tuples(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    hr_pixel_event *event = hr_event(args, e);
    const hr_pixel_settings *settings = &args->config.settings;
    int32_t n_cells = event->cells.n, *by_cell = HR_SCRATCH(team, int32_t, n_cells);
    hr_cell_graph all = {
        event->cells, {HR_SCRATCH(team, int32_t, n_cells), HR_SCRATCH(team, int32_t, n_cells)}, settings->min_hits};
    hr_count_work(team, args, hr_cost_of_paths(team, &args->config, all.cells));
    HR_FOR (team, cell, n_cells)
        all.fishbone.killed[cell] = 0;
    hr_team_fill(team, all.fishbone.spare, n_cells, -1);
    if (settings->early_fishbone)
        hr_run_fishbone(team, args, e, all.cells.outer, all.fishbone);

    hr_tuples tuples = list_tuples(team, &args->config, event, &all);
    if (settings->early_duplicates || settings->late_fishbone)
        find_longest(team, &tuples, n_cells, by_cell);
    if (settings->early_duplicates)
        mark_shorter(team, &tuples, by_cell);
    if (settings->late_fishbone) {
        hr_barrier(team);
        HR_FOR (team, cell, n_cells)
            by_cell[cell] = by_cell[cell] ? all.cells.outer[cell] : -1;
        hr_run_fishbone(team, args, e, by_cell, all.fishbone);
        mark_killed(team, &tuples, all.fishbone.killed);
    }
    HR_SINGLE (team) {
        event->tuples = tuples;
        event->rows[HR_PIXEL_TUPLES] = tuples.n;
        event->values[HR_PIXEL_TUPLES] = tuples.hits.first[tuples.n];
    }
}

HR_PIXEL_STEP(hr_find_tuples, HR_RUN_WIDE_TEAMS, find_tuples, 1024)
