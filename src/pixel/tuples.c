/* Tuples: every path through the live cells from a starting pair to a cell with no live outward connection. */
#include "pixel/cells.h"
#include "pixel/fishbone.h"

enum { MOST_SPARE_HITS = 2 };

typedef struct {
    hr_cells cells;
    hr_fishbone fishbone;
    int32_t min_hits;
} graph;

/* Where the next tuple goes. */
typedef struct {
    int32_t tuple, value;
} cursor;

/* A path is given by the links that it takes from its first cell. Without `tuples` it is only counted. */
HR_INLINE void emit(const graph *all, int32_t cell, const int32_t *link, int32_t n_links, const hr_tuples *tuples,
                    cursor *at)
{
    if (tuples)
        tuples->hits.first[at->tuple] = at->value;
    at->tuple++;
    for (int32_t step = 0, n_spare = 0;; cell = all->cells.next.values[link[step++]]) {
        int32_t spare = n_spare < MOST_SPARE_HITS ? all->fishbone.spare[cell] : -1;
        bool is_last = step == n_links;
        n_spare += spare >= 0;
        if (tuples) {
            int32_t *hit = tuples->hits.values + at->value, *cell_from = tuples->cells + at->value;
            *hit++ = all->cells.inner[cell];
            *cell_from++ = cell;
            if (spare >= 0) {
                *hit++ = spare;
                *cell_from++ = -1;
            }
            if (is_last) {
                *hit = all->cells.outer[cell];
                *cell_from = -1;
            }
        }
        at->value += 1 + (spare >= 0) + is_last;
        if (is_last)
            return;
    }
}

/* The first link of `cell` from `link` on that leads to a live cell, or -1. */
HR_INLINE int32_t live_link(const graph *all, int32_t cell, int32_t link)
{
    for (int32_t end = all->cells.next.first[cell + 1]; link < end; link++)
        if (!all->fishbone.killed[all->cells.next.values[link]])
            return link;
    return -1;
}

/* Depth first. The layer pairs form no cycle, which bounds the depth. */
HR_INLINE cursor walk(const graph *all, int32_t start, const hr_tuples *tuples, cursor at)
{
    const hr_lists next = all->cells.next;
    int32_t link[HR_MAX_LAYERS], depth = 0;
    for (int32_t cell = start;;) {
        int32_t onward = live_link(all, cell, next.first[cell]);
        if (onward < 0 && depth + 2 >= all->min_hits)
            emit(all, start, link, depth, tuples, &at);
        while (onward < 0 && depth > 0) {
            depth--;
            onward = live_link(all, depth ? next.values[link[depth - 1]] : start, link[depth] + 1);
        }
        if (onward < 0)
            return at;
        link[depth++] = onward;
        cell = next.values[onward];
    }
}

/* This thread's share of the paths' cost; or 0 where the busiest cell shows that they are few enough. */
HR_INLINE int64_t cost_of_paths(hr_team *team, const hr_pixel_config *config, hr_cells cells)
{
    int32_t most = 1;
    HR_FOR (team, cell, cells.n)
        most = hr_max(most, cells.next.first[cell + 1] - cells.next.first[cell]);
    double bound = cells.next.first[cells.n];
    for (int32_t n_hits = 3; n_hits < config->longest_path; n_hits++)
        bound *= most;
    bound = HR_WORK_OF_AN_OBJECT * (bound + cells.n);
    int32_t *paths = HR_SCRATCH(team, int32_t, cells.n), *longer = HR_SCRATCH(team, int32_t, cells.n);
    if (!hr_team_any(team, bound > config->settings.max_work) || !hr_is_running(team))
        return 0;
    hr_team_fill(team, paths, cells.n, 1);
    int64_t total = 0;
    for (int32_t n_hits = 2; n_hits < config->longest_path; n_hits++) {
        total = 0;
        HR_FOR (team, cell, cells.n) {
            int64_t sum = 0;
            for (int32_t link = cells.next.first[cell]; link < cells.next.first[cell + 1]; link++)
                sum += paths[cells.next.values[link]];
            longer[cell] = sum < 1 ? 1 : sum > INT32_MAX ? INT32_MAX : (int32_t)sum;
            total += longer[cell];
        }
        hr_barrier(team);
        int32_t *old = paths;
        paths = longer;
        longer = old;
    }
    return HR_WORK_OF_AN_OBJECT * total;
}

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
                                const graph *all)
{
    uint64_t exposed = config->settings.skip_empty_layers ? find_exposed_layers(config, &event->binned) : 0;
    const hr_cells cells = all->cells;
    int32_t *first_tuple = HR_SCRATCH(team, int32_t, cells.n + 1),
            *first_value = HR_SCRATCH(team, int32_t, cells.n + 1);
    hr_tuples tuples = {0};
    if (!hr_is_running(team))
        return tuples;
    HR_FOR (team, cell, cells.n) {
        cursor count = {0, 0};
        if ((cells.next.first[cell] < cells.next.first[cell + 1]) & !all->fishbone.killed[cell] &&
            is_start(config, &event->hits, exposed, cells.inner[cell], cells.outer[cell]))
            count = walk(all, cell, NULL, count);
        first_tuple[cell] = count.tuple;
        first_value[cell] = count.value;
    }
    tuples.n = hr_team_offsets(team, first_tuple, cells.n);
    int32_t n_values = hr_team_offsets(team, first_value, cells.n);
    tuples.hits = hr_keep_lists(team, tuples.n, n_values);
    tuples.cells = HR_KEEP(team, int32_t, n_values);
    tuples.quality = HR_KEEP(team, int32_t, tuples.n);
    if (!hr_is_running(team))
        return tuples;
    HR_FOR (team, cell, cells.n)
        if (first_tuple[cell] < first_tuple[cell + 1])
            walk(all, cell, &tuples, (cursor){first_tuple[cell], first_value[cell]});
    if (team->rank == 0)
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
    if (hr_is_stopped(team, args, e))
        return;
    hr_pixel_event *event = &args->events[e];
    const hr_pixel_settings *settings = &args->config.settings;
    int32_t n_cells = event->cells.n, *by_cell = HR_SCRATCH(team, int32_t, n_cells);
    graph all = {
        event->cells, {HR_SCRATCH(team, int32_t, n_cells), HR_SCRATCH(team, int32_t, n_cells)}, settings->min_hits};
    if (hr_is_too_much(team, args, cost_of_paths(team, &args->config, all.cells)) || !hr_is_running(team))
        return;
    hr_team_fill(team, all.fishbone.killed, n_cells, 0);
    hr_team_fill(team, all.fishbone.spare, n_cells, -1);
    if (settings->early_fishbone && !hr_run_fishbone(team, args, e, all.cells.outer, all.fishbone))
        return;

    hr_tuples tuples = list_tuples(team, &args->config, event, &all);
    if (!hr_is_running(team))
        return;
    find_longest(team, &tuples, n_cells, by_cell);
    if (settings->early_duplicates)
        mark_shorter(team, &tuples, by_cell);
    if (settings->late_fishbone) {
        hr_barrier(team);
        HR_FOR (team, cell, n_cells)
            by_cell[cell] = by_cell[cell] ? all.cells.outer[cell] : -1;
        if (!hr_run_fishbone(team, args, e, by_cell, all.fishbone))
            return;
        mark_killed(team, &tuples, all.fishbone.killed);
    }
    if (team->rank == 0) {
        event->tuples = tuples;
        args->sizes[e].rows[HR_PIXEL_TUPLES] = tuples.n;
        args->sizes[e].values[HR_PIXEL_TUPLES] = tuples.hits.first[tuples.n];
    }
}

HR_PIXEL_STEP(hr_find_tuples, find_tuples, 1024)
