/* The fishbone. Overlapping modules, and jumps over a layer that has a hit, make several collinear cells of one
 * particle that end on one hit. All but one of them are killed. */
#ifndef HR_PIXEL_FISHBONE_H
#define HR_PIXEL_FISHBONE_H

#include "pixel/stage.h"

typedef struct {
    int32_t *killed; /* by cell: 0 or 1 */
    int32_t *spare;  /* by cell: the inner hit of a cell that it replaces on the same layer, or -1 */
} hr_fishbone;

typedef struct {
    float x, y, z, length2;
    int32_t hit, module;
} hr_segment;

HR_INLINE hr_segment hr_segment_of(const hr_hits *hits, const hr_cells *cells, int32_t cell)
{
    int32_t inner = cells->inner[cell], outer = cells->outer[cell];
    float x = hits->x[inner] - hits->x[outer], y = hits->y[inner] - hits->y[outer], z = hits->z[inner] - hits->z[outer];
    return (hr_segment){x, y, z, x * x + y * y + z * z, inner, hits->module ? hits->module[inner] : inner};
}

HR_INLINE bool hr_are_collinear(hr_segment a, hr_segment b, float min_cos2, hr_rules rules)
{
    float dot = a.x * b.x + a.y * b.y + a.z * b.z;
    /* The two differ by rounding alone, but that decides one close pair in a hundred. */
    float least = rules == HR_RULES_2020 ? min_cos2 * a.length2 * b.length2 : min_cos2 * (a.length2 * b.length2);
    return (a.module != b.module) & (dot * dot >= least);
}

/* The longer cell dies, the later on a tie. A cell looks no further than the first that kills it. */
HR_INLINE void hr_kill_longer(const hr_hits *hits, const hr_cells *cells, const int32_t *cell, const int32_t *end,
                              float min_cos2, hr_rules rules, hr_fishbone fishbone)
{
    hr_segment own = hr_segment_of(hits, cells, *cell);
    for (const int32_t *later = cell + 1; later < end; later++) {
        hr_segment other = hr_segment_of(hits, cells, *later);
        if (!hr_are_collinear(own, other, min_cos2, rules))
            continue;
        hr_atomic_write(&fishbone.killed[own.length2 > other.length2 ? *cell : *later], 1);
        if (own.length2 > other.length2)
            break;
    }
}

/* Within a layer the shorter cell dies, and the longer remembers its hit. Of several it takes the furthest from its
 * own: in z, or by the rules of 2020 along the cell. */
HR_INLINE void hr_merge_overlaps(const hr_hits *hits, const hr_cells *cells, int32_t cell, const int32_t *begin,
                                 const int32_t *end, float min_cos2, hr_rules rules, hr_fishbone fishbone)
{
    hr_segment own = hr_segment_of(hits, cells, cell);
    float furthest = -__builtin_inff();
    for (const int32_t *next = begin; next < end; next++) {
        hr_segment other = hr_segment_of(hits, cells, *next);
        if (!(*next < cell ? hr_are_collinear(other, own, min_cos2, rules)
                           : hr_are_collinear(own, other, min_cos2, rules)))
            continue;
        bool is_longer = own.length2 > other.length2 || (own.length2 == other.length2 && cell > *next);
        float distance = rules == HR_RULES_2020 ? -other.length2 : hr_abs(other.z - own.z);
        if (is_longer != (hits->layer[own.hit] == hits->layer[other.hit])) {
            fishbone.killed[cell] = 1;
        } else if (is_longer && distance > furthest) {
            furthest = distance;
            fishbone.spare[cell] = other.hit;
        }
    }
}

/* Compares the cells that have a `bucket`, which is their outer hit. */
HR_INLINE void hr_run_fishbone(hr_team *team, const hr_pixel_args *args, int32_t e, const int32_t *bucket,
                               hr_fishbone fishbone)
{
    const hr_hits hits = hr_event(args, e)->hits;
    const hr_cells cells = hr_event(args, e)->cells;
    hr_lists ending = hr_scratch_lists(team, hits.n, cells.n);
    hr_sort(team, bucket, NULL, cells.n, hits.n, ending);
    hr_count_work(team, args, hr_count_pairs_within(team, ending, hits.n));
    hr_rules rules = args->config.settings.rules;
    bool merges = args->config.settings.fishbone_keeps_hits;
    HR_FOR_UNEVEN (team, place, 0, ending.first[hits.n]) {
        int32_t cell = ending.values[place], hit = bucket[cell];
        const int32_t *begin = ending.values + ending.first[hit], *end = ending.values + ending.first[hit + 1];
        if (end - (merges ? begin : ending.values + place) < 2)
            continue;
        float min_cos2 = args->config.geometry.layers[hits.layer[hit]].fishbone_cos2;
        if (merges)
            hr_merge_overlaps(&hits, &cells, cell, begin, end, min_cos2, rules, fishbone);
        else
            hr_kill_longer(&hits, &cells, ending.values + place, end, min_cos2, rules, fishbone);
    }
    hr_barrier(team);
}

#endif
