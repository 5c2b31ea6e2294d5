/* Walks the paths through the live cells: once to count them, and once to write them. */
#ifndef HR_PIXEL_PATHS_H
#define HR_PIXEL_PATHS_H

#include "pixel/fishbone.h"

enum { HR_MOST_SPARE_HITS = 2 };

typedef struct {
    hr_cells cells;
    hr_fishbone fishbone;
    int32_t min_hits;
} hr_cell_graph;

/* Where the next tuple goes. */
typedef struct {
    int32_t tuple, value;
} hr_path_cursor;

/* A path is given by the links that it takes from its first cell. Without `tuples` it is only counted. */
HR_INLINE void hr_write_path(const hr_cell_graph *all, int32_t cell, const int32_t *link, int32_t n_links,
                             const hr_tuples *tuples, hr_path_cursor *at)
{
    if (tuples)
        tuples->hits.first[at->tuple] = at->value;
    at->tuple++;
    for (int32_t step = 0, n_spare = 0;; cell = all->cells.next.values[link[step++]]) {
        int32_t spare = n_spare < HR_MOST_SPARE_HITS ? all->fishbone.spare[cell] : -1;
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
HR_INLINE int32_t hr_live_link(const hr_cell_graph *all, int32_t cell, int32_t link)
{
    for (int32_t end = all->cells.next.first[cell + 1]; link < end; link++)
        if (!all->fishbone.killed[all->cells.next.values[link]])
            return link;
    return -1;
}

/* Depth first. The layer pairs form no cycle, which bounds the depth. */
HR_INLINE hr_path_cursor hr_walk_paths(const hr_cell_graph *all, int32_t start, const hr_tuples *tuples,
                                       hr_path_cursor at)
{
    const hr_lists next = all->cells.next;
    int32_t link[HR_MAX_LAYERS], depth = 0;
    for (int32_t cell = start;;) {
        int32_t onward = hr_live_link(all, cell, next.first[cell]);
        if (onward < 0 && depth + 2 >= all->min_hits)
            hr_write_path(all, start, link, depth, tuples, &at);
        while (onward < 0 && depth > 0) {
            depth--;
            onward = hr_live_link(all, depth ? next.values[link[depth - 1]] : start, link[depth] + 1);
        }
        if (onward < 0)
            return at;
        link[depth++] = onward;
        cell = next.values[onward];
    }
}

/* The paths' cost; or 0 where the busiest cell shows that they are few enough. */
HR_INLINE int64_t hr_cost_of_paths(hr_team *team, const hr_pixel_config *config, hr_cells cells)
{
    int32_t most = 1;
    HR_FOR (team, cell, cells.n)
        most = hr_max(most, cells.next.first[cell + 1] - cells.next.first[cell]);
    double bound = HR_IF_RUNNING(team, cells.next.first[cells.n]);
    for (int32_t n_hits = 3; n_hits < config->longest_path; n_hits++)
        bound *= most;
    bound = HR_WORK_OF_AN_OBJECT * (bound + cells.n);
    int32_t *paths = HR_SCRATCH(team, int32_t, cells.n);
    if (!hr_team_any(team, bound > config->settings.max_work))
        return 0;
    /* The counts only rise, to the same end in any order. Most links lead to later cells, so it goes backwards. */
    hr_team_fill(team, paths, cells.n, 1);
    int64_t total = 0;
    for (bool rose = true; rose; rose = hr_team_any(team, rose)) {
        total = 0;
        rose = false;
        HR_FOR (team, back, cells.n) {
            int32_t cell = cells.n - 1 - back;
            int64_t sum = 0;
            for (int32_t link = cells.next.first[cell]; link < cells.next.first[cell + 1]; link++)
                sum += hr_atomic_read(&paths[cells.next.values[link]]);
            sum = sum < 1 ? 1 : sum > INT32_MAX ? INT32_MAX : sum;
            rose |= sum != paths[cell];
            hr_atomic_write(&paths[cell], (int32_t)sum);
            total += sum;
        }
    }
    return hr_team_sum(team, HR_WORK_OF_AN_OBJECT * total);
}

#endif
