#include "offload/offsets.h"

typedef struct {
    int32_t *array, value;
} fill_args;

HR_INLINE void fill_item(const fill_args *args, int32_t i) { args->array[i] = args->value; }

void HR_NAME(hr_fill_ints)(hr_stream *stream, int32_t *array, int32_t n, int32_t value)
{
    fill_args args = {array, value};
    HR_RUN_FLAT(stream, fill_item, &args, n);
}

/* The counts are cut into tiles. One launch sums each tile; the next scans it, from the sum of the tiles before it.
 * A GPU's team goes through its tile in short steps, so that its threads read neighbouring counts. */
enum { TEAM = 512, STEP = HR_DEVICE ? 8 * TEAM : 1 << 12, MOST_TILES = 1024 };

typedef struct {
    int32_t *counts, n, n_tiles, tile_size;
    int64_t *sums;   /* by tile; then the total */
    int32_t *picked; /* or NULL */
} scan_args;

HR_INLINE void sum_tile(const hr_team *team, const scan_args *args, int32_t tile)
{
    const int32_t *counts = args->counts + (int64_t)tile * args->tile_size;
    int64_t sum = 0;
    HR_FOR (team, i, args->tile_size)
        sum += counts[i];
    sum = hr_team_sum(team, sum);
    if (team->rank == 0)
        args->sums[tile] = sum;
}

/* Returns the offset after the last. A sum past INT32_MAX spoils the offsets, but not what is returned. */
HR_INLINE int64_t scan_step(const hr_team *team, const scan_args *args, int32_t first, int32_t n, int64_t offset)
{
    int32_t begin = first + hr_chunk_start(team, team->rank, n), end = first + hr_chunk_start(team, team->rank + 1, n);
    int32_t *counts = args->counts, *picked = args->picked, unused;
    int64_t own = 0, after = offset;
    if (!hr_is_alone(team)) {
        for (int32_t i = begin; i < end; i++)
            own += counts[i];
        after += hr_team_sum(team, own);
        offset += hr_team_scan(team, after > INT32_MAX ? 0 : (int32_t)own, &unused);
    }
    for (; HR_LANES >= 8 && begin + HR_LANES <= end; begin += HR_LANES) {
        hr_ints own_counts = hr_load(counts + begin), lane = hr_count_from(0), sums = own_counts;
        if (hr_any(own_counts > INT32_MAX / HR_LANES))
            break;
        HR_UNROLL
        for (int step = 1; step < HR_LANES; step *= 2)
            sums += (hr_ints)hr_permute((hr_floats)sums, lane - step) & (lane >= step);
        hr_store(counts + begin, (hr_ints)((hr_uints)(sums - own_counts) + (uint32_t)offset));
        if (picked)
            hr_compress_exactly(picked + offset, own_counts != 0, hr_count_from(begin));
        offset += sums[HR_LANES - 1];
    }
    for (int32_t i = begin; i < end; i++) {
        int32_t count = counts[i];
        counts[i] = (int32_t)(uint32_t)offset;
        if (picked && count)
            picked[offset] = i;
        offset += count;
    }
    return hr_is_alone(team) ? offset : after;
}

HR_INLINE void scan_tile(const hr_team *team, const scan_args *args, int32_t tile)
{
    int32_t first = tile * args->tile_size, n = tile == args->n_tiles - 1 ? args->n - first : args->tile_size;
    int64_t offset = 0;
    HR_FOR (team, before, tile)
        offset += args->sums[before];
    offset = hr_team_sum(team, offset);
    for (int32_t done = 0; done < n; done += STEP)
        offset = scan_step(team, args, first + done, hr_min(n - done, (int32_t)STEP), offset);
    if (tile == args->n_tiles - 1 && team->rank == 0)
        args->counts[args->n] = (int32_t)(uint32_t)offset, args->sums[tile] = offset;
}

HR_INLINE int64_t scan_alone(const scan_args *args)
{
    hr_team alone = hr_team_of(0, 1, NULL);
    int64_t total = scan_step(&alone, args, 0, args->n, 0);
    args->counts[args->n] = (int32_t)(uint32_t)total;
    return total;
}

static int64_t scan(hr_stream *stream, int32_t *counts, int32_t n, int32_t *picked)
{
    enum { ONE_TILE = HR_DEVICE ? 8 * STEP : 1 << 17 }; /* a second launch costs more than this many counts */
    scan_args args = {.counts = counts, .n = n, .n_tiles = 1, .picked = picked};
    if (n > ONE_TILE && (HR_DEVICE || stream->threads > 1)) {
        args.tile_size = ((n - 1) / (STEP * MOST_TILES) + 1) * STEP;
        args.n_tiles = (n - 1) / args.tile_size + 1;
    }
    if (!HR_DEVICE && args.n_tiles == 1) /* a parallel region would cost more than many such scans */
        return hr_stream_status(stream) ? 0 : scan_alone(&args);
    hr_mark mark = hr_arena_mark(&stream->work);
    args.sums = HR_TAKE(stream, int64_t, args.n_tiles);
    hr_workspaces workspaces = stream->workspaces; /* they belong to events, not to tiles */
    stream->workspaces = (hr_workspaces){0};
    HR_RUN_TEAMS(stream, sum_tile, &args, args.n_tiles - 1, TEAM);
    HR_RUN_TEAMS(stream, scan_tile, &args, args.n_tiles, TEAM);
    stream->workspaces = workspaces;
    int64_t total = 0;
    if (args.sums)
        hr_download(stream, &total, args.sums + args.n_tiles - 1, sizeof total);
    hr_arena_rewind(&stream->work, mark);
    return total;
}

int64_t HR_NAME(hr_offsets)(hr_stream *stream, int32_t *counts, int32_t n) { return scan(stream, counts, n, NULL); }

int32_t HR_NAME(hr_pick)(hr_stream *stream, int32_t *counts, int32_t n, int32_t *picked)
{
    return (int32_t)scan(stream, counts, n, picked);
}
