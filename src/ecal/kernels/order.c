/* A warp takes as long as its slowest digi. Half of the digis have no pair of samples above the pedestal and some have
 * 45, and those with many also need more passes of the multifit. So a device sorts each tile of rows by their number of
 * such samples. No result depends on that order. */
#include "ecal/stage.h"

enum { TILE = 2048, N_KEYS = HR_ECAL_SAMPLES + 1 };

typedef struct {
    const uint16_t *samples[HR_ECAL_SAMPLES];
    int32_t n_rows;
    int32_t *order, *counts; /* N_KEYS + 1 counts for each tile */
} order_args;

/* The first two samples stand in for the pedestal. The most work comes first. */
HR_INLINE int32_t key_of(const order_args *args, int32_t row)
{
    int32_t twice_pedestal = args->samples[0][row] + args->samples[1][row], n_below = 0;
    HR_EACH (i, HR_ECAL_SAMPLES)
        n_below += 2 * args->samples[i][row] <= twice_pedestal + 2;
    return n_below;
}

HR_INLINE void sort_tile(hr_team *team, const order_args *args, int32_t tile)
{
    int32_t first = tile * TILE, end = first + hr_min(args->n_rows - first, TILE);
    int32_t *counts = args->counts + (int64_t)tile * (N_KEYS + 1);
    hr_team_fill(team, counts, N_KEYS, 0);
    HR_FOR_RANGE (team, row, first, end)
        hr_shared_add(team, &counts[key_of(args, row)], 1);
    hr_team_offsets(team, counts, N_KEYS);
    HR_FOR_RANGE (team, row, first, end)
        args->order[first + hr_shared_add(team, &counts[key_of(args, row)], 1)] = row;
}

void HR_NAME(hr_ecal_order_by_work)(hr_stream *stream, hr_ecal_batch *batch)
{
    if (!HR_DEVICE || batch->n_rows <= HR_ECAL_MANY_ROWS)
        return;
    int32_t n_tiles = batch->n_rows / TILE + 1;
    order_args args = {.n_rows = batch->n_rows};
    args.order = batch->order = HR_TAKE(stream, int32_t, batch->n_rows);
    args.counts = HR_TAKE(stream, int32_t, (N_KEYS + 1) * n_tiles);
    for (int i = 0; i < HR_ECAL_SAMPLES; i++)
        args.samples[i] = hr_ecal_samples(batch, i);
    HR_RUN_TEAMS(stream, sort_tile, &args, n_tiles, 512);
}
