/* Count, scan and fill over a whole device, in two launches and one read-back.
 *
 *   HR_DEFINE_EXPANSION(name, args_type, count, fill)
 *   int64_t total = name_count(stream, &args, &plan, n, first);    count(&args, i) for each i below n
 *   ... take memory for `total` outputs, and put it in args ...
 *   name_fill(stream, &args, &plan);                               fill(&args, i, first[i]) where the count is not 0
 *
 * After the fill, `first` holds the n + 1 offsets. Do not fill if the total is HR_UNCOUNTABLE or more. */
#ifndef HR_EXPAND_H
#define HR_EXPAND_H

#include "offload/launch.h"

/* A GPU waits for its slowest tile, so it gets smaller ones. */
enum { HR_MAX_TILES = HR_DEVICE ? 4096 : 1024, HR_TILE_TEAM = 256, HR_TOO_MANY = 1 << 20 };

/* The least total if any one count is HR_TOO_MANY or more. */
#define HR_UNCOUNTABLE ((int64_t)INT32_MAX)

/* The items are cut into tiles. A team scans each tile, and the host the tiles' sums. */
typedef struct {
    int32_t n, shift; /* a tile has 1 << shift items */
    int32_t *first;   /* until the fill, offsets within the tile; complemented where the count is 0 */
    int64_t *sums;
} hr_tiling;

typedef struct {
    hr_tiling tiling;
    int32_t total, base[HR_MAX_TILES];
} hr_expansion;

HR_INLINE int32_t hr_tile_count(hr_tiling tiling) { return tiling.n ? ((tiling.n - 1) >> tiling.shift) + 1 : 0; }

static inline hr_tiling hr_cut_tiles(hr_stream *stream, int32_t n, int32_t *first)
{
    hr_tiling tiling = {.n = n, .shift = 8, .first = first};
    while (hr_tile_count(tiling) > HR_MAX_TILES)
        tiling.shift++;
    tiling.sums = HR_TAKE(stream, int64_t, hr_tile_count(tiling));
    return tiling;
}

HR_INLINE void hr_scan_tile(const hr_team *team, int32_t *counts, int32_t n, int64_t *tile_sum)
{
    int32_t begin = hr_chunk_start(team, team->rank, n), end = hr_chunk_start(team, team->rank + 1, n), unused;
    int64_t own = 0;
    hr_barrier(team);
    for (int32_t i = begin; i < end; i++)
        own += counts[i] < HR_TOO_MANY ? counts[i] : HR_UNCOUNTABLE;
    int64_t sum = hr_team_sum(team, own);
    if (team->rank == 0)
        *tile_sum = sum;
    if (sum >= HR_UNCOUNTABLE)
        return;
    int32_t before = hr_team_scan(team, (int32_t)own, &unused);
    for (int32_t i = begin; i < end; i++) {
        int32_t count = counts[i];
        counts[i] = count ? before : ~before;
        before += count;
    }
}

static inline int64_t hr_scan_tiles(hr_stream *stream, hr_expansion *plan)
{
    int32_t n_tiles = hr_tile_count(plan->tiling);
    hr_mark mark = hr_arena_mark(&stream->staging);
    const int64_t *sums = hr_view(stream, plan->tiling.sums, sizeof *sums * (size_t)n_tiles);
    int64_t total = 0;
    for (int32_t tile = 0; sums && tile < n_tiles; tile++) {
        plan->base[tile] = (int32_t)(total & INT32_MAX);
        total += sums[tile];
    }
    hr_arena_rewind(&stream->staging, mark);
    plan->total = (int32_t)(total & INT32_MAX);
    return total;
}

/* Makes first[i] final. False if the item has no outputs. */
HR_INLINE bool hr_settle_offset(const hr_expansion *plan, int32_t i)
{
    int32_t *first = plan->tiling.first;
    if (i == plan->tiling.n) {
        first[i] = plan->total;
        return false;
    }
    int32_t local = first[i];
    first[i] = plan->base[i >> plan->tiling.shift] + (local < 0 ? ~local : local);
    return local >= 0;
}

/* Where only the offsets are wanted. */
#define HR_NO_FILL(args, i, first) ((void)0)

#define HR_DEFINE_EXPANSION(name, type, count, fill)                                                                   \
    typedef struct {                                                                                                   \
        type args;                                                                                                     \
        hr_tiling tiling;                                                                                              \
    } name##_counting;                                                                                                 \
    typedef struct {                                                                                                   \
        type args;                                                                                                     \
        hr_expansion plan;                                                                                             \
    } name##_filling;                                                                                                  \
    HR_INLINE void name##_count_tile(const hr_team *team, const name##_counting *job, int32_t tile)                    \
    {                                                                                                                  \
        int32_t begin = tile << job->tiling.shift, n = hr_min(job->tiling.n - begin, 1 << job->tiling.shift);          \
        int32_t *counts = job->tiling.first + begin;                                                                   \
        HR_FOR (team, i, n)                                                                                            \
            counts[i] = count(&job->args, begin + i);                                                                  \
        hr_scan_tile(team, counts, n, &job->tiling.sums[tile]);                                                        \
    }                                                                                                                  \
    HR_INLINE void name##_fill_item(const name##_filling *job, int32_t i)                                              \
    {                                                                                                                  \
        if (hr_settle_offset(&job->plan, i))                                                                           \
            fill(&job->args, i, job->plan.tiling.first[i]);                                                            \
    }                                                                                                                  \
    static __attribute__((unused)) int64_t name##_count(hr_stream *stream, const type *args, hr_expansion *plan,       \
                                                        int32_t n, int32_t *first)                                     \
    {                                                                                                                  \
        hr_mark mark = hr_arena_mark(&stream->work);                                                                   \
        plan->tiling = hr_cut_tiles(stream, n, first);                                                                 \
        name##_counting job = {*args, plan->tiling};                                                                   \
        HR_RUN_TEAMS(stream, name##_count_tile, &job, hr_tile_count(job.tiling), HR_TILE_TEAM);                        \
        int64_t total = hr_scan_tiles(stream, plan);                                                                   \
        hr_arena_rewind(&stream->work, mark);                                                                          \
        return total;                                                                                                  \
    }                                                                                                                  \
    static __attribute__((unused)) void name##_fill(hr_stream *stream, const type *args, const hr_expansion *plan)     \
    {                                                                                                                  \
        name##_filling job = {*args, *plan};                                                                           \
        HR_RUN_FLAT(stream, name##_fill_item, &job, plan->tiling.n + 1);                                               \
    }

#endif
