/* The table of tracks, in the order of their first slots, and so by ROF. */
#include "its/frame.h"
#include "offload/buckets.h"

typedef struct {
    hr_its_tracks tracks;
    hr_its_index index;
    const uint8_t *rof_state;
    const int32_t *first_cluster; /* by event: its first row, and so its first slot */
    const int32_t *number;        /* by the clusters' row; may be NULL */
    const float *alpha;
    const int32_t *rof_numbers;
    int32_t n_layers, n_events;
    bool has_pt;
    int32_t *bucket, *order, *first_hit, *first_track; /* first_track: by first slot */
    uint64_t *key;
    hr_its_track_rows rows;
} track_args;

HR_INLINE void rank_track(const track_args *args, int32_t track)
{
    const int32_t *slots = args->tracks.slots + (int64_t)track * args->n_layers;
    int32_t first = INT32_MAX;
    bool is_refused = false;
    for (int32_t k = 0; k < args->tracks.origins[track].length; k++) {
        first = hr_min(first, slots[k]);
        is_refused |= args->rof_state[hr_its_rof_of(args->index.place[slots[k]])] >= HR_ITS_PAST_MEMORY;
    }
    args->bucket[track] = is_refused ? -1 : first;
    args->key[track] = args->tracks.origins[track].fit;
}

HR_INLINE void count_hits(const track_args *args, int32_t row)
{
    args->first_hit[row] = args->tracks.origins[args->order[row]].length;
}

HR_INLINE void find_first_row(const track_args *args, int32_t event)
{
    args->rows.first_row[event] = args->first_track[args->first_cluster[event]];
    if (event == 0)
        args->rows.first_value[args->rows.n_rows] = args->rows.n_values;
}

/* The tracks lie in the order of their passes, so every step from a row to its clusters' numbers misses the cache. */
HR_INLINE void prefetch_hits(const track_args *args, int32_t row)
{
    if (HR_LANES == 1 || row + 12 >= args->rows.n_rows)
        return;
    int64_t far = args->order[row + 12], near = args->order[row + 4];
    hr_prefetch(args->tracks.slots + far * args->n_layers);
    hr_prefetch(&args->tracks.origins[far]);
    for (int32_t k = 0; k < args->tracks.origins[near].length; k++) {
        int32_t cluster = args->index.row[args->tracks.slots[near * args->n_layers + k]];
        hr_prefetch(args->number ? (const void *)&args->number[cluster] : &args->alpha[cluster]);
    }
}

HR_INLINE void write_hits(const track_args *args, int32_t row)
{
    const hr_its_track_rows *rows = &args->rows;
    struct hr_its_origin origin = args->tracks.origins[args->order[row]];
    const int32_t *slots = args->tracks.slots + (int64_t)args->order[row] * args->n_layers;
    int32_t event = hr_owner_of(args->first_cluster, args->n_events, slots[0]), first = args->first_hit[row];
    int32_t least = INT32_MAX, greatest = 0;
    prefetch_hits(args, row);
    for (int32_t k = 0; k < origin.length; k++) {
        int32_t cluster = args->index.row[slots[k]], rof = hr_its_rof_of(args->index.place[slots[k]]);
        rows->hits[first + k] = args->number ? args->number[cluster] : cluster - args->first_cluster[event];
        least = hr_min(least, rof), greatest = hr_max(greatest, rof);
    }
    rows->first_value[row] = first;
    rows->rof[row] = args->rof_numbers[least], rows->last_rof[row] = args->rof_numbers[greatest];
    rows->track[row] = row - rows->first_row[event], rows->n_hits[row] = origin.length;
    rows->iteration[row] = origin.iteration, rows->shared[row] = origin.shared;
    rows->in_alpha[row] = args->alpha[args->index.row[slots[0]]];
    rows->out_alpha[row] = args->alpha[args->index.row[slots[origin.length - 1]]];
}

HR_INLINE void write_states(const track_args *args, int32_t block)
{
    const hr_its_track_rows *rows = &args->rows;
    int32_t first = block * HR_LANES;
    hr_ints row = hr_block_items(block, rows->n_rows), track = hr_gather(args->order, row);
    hr_floats state[HR_ITS_STATE_FLOATS];
    HR_UNROLL
    for (int end = 1; end >= 0; end--) {
        void *const *columns = rows->rows.column + HR_COLUMN_INDEX(hr_its_track_rows, in_x);
        columns += end ? HR_ITS_STATE_WIDTH : 0;
        hr_load_records(args->tracks.states + (end ? HR_ITS_STATE_FLOATS : 0), HR_ITS_FIT_FLOATS, track,
                        HR_ITS_STATE_FLOATS, state);
        if (!args->has_pt)
            state[HR_ITS_AT_PARAMETERS + HR_QPT] = hr_floats_of(0);
        hr_store((float *)columns[0] + first, state[0]);
        HR_EACH (k, HR_ITS_STATE_WIDTH - 2) /* adding 0 gives a zero one sign, whatever the lanes did */
            hr_store((float *)columns[k + 2] + first, state[HR_ITS_AT_PARAMETERS + k] + 0);
    }
    const hr_floats *p = state + HR_ITS_AT_PARAMETERS, turn = hr_floats_of((float)(2 * HR_PI));
    hr_floats phi = hr_gather(rows->in_alpha, row) + hr_asin(p[HR_SNP]);
    for (int k = 0; k < 2; k++)
        phi = hr_select(phi < 0, phi + turn, phi);
    hr_store(rows->phi + first, hr_select(phi >= turn, phi - turn, phi) + 0);
    hr_store(rows->charge + first, args->has_pt ? (p[HR_QPT] < 0) | 1 : hr_ints_of(0));
    hr_store(rows->pt + first,
             args->has_pt ? 1 / hr_max(hr_abs(p[HR_QPT]), hr_floats_of(1e-5f)) : hr_floats_of(__builtin_nanf("")));
    hr_store(rows->eta + first, hr_asinh(p[HR_TGL]) + 0);
    hr_store(rows->chi2 + first, state[HR_ITS_AT_CHI2] + 0);
}

void HR_NAME(hr_its_write_tracks)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    const hr_its_constants *constants = &frame->args.constants;
    track_args args = {.tracks = frame->args.tracks,
                       .index = frame->args.index,
                       .rof_state = frame->args.rof_state,
                       .first_cluster = frame->clusters.first_row,
                       .n_events = frame->n_events,
                       .number = frame->clusters.cluster,
                       .alpha = frame->clusters.alpha,
                       .n_layers = constants->layers.n,
                       .has_pt = constants->settings.assume_pt || !hr_its_is_straight(constants->bend)};
    args.rof_numbers = HR_SHARE(stream, frame->rof_numbers, frame->args.n_rofs);
    int32_t n = args.tracks.n;
    args.bucket = HR_TAKE(stream, int32_t, n);
    args.key = HR_TAKE(stream, uint64_t, n);
    args.order = HR_TAKE(stream, int32_t, n);
    args.first_hit = HR_TAKE(stream, int32_t, n + 1);
    args.first_track = HR_TAKE(stream, int32_t, args.index.n + 1);
    HR_RUN_FLAT(stream, rank_track, &args, n);
    n = HR_NAME(hr_sort_into_buckets)(stream, args.bucket, args.key, n, args.index.n,
                                      (hr_lists){args.first_track, args.order});

    HR_RUN_FLAT(stream, count_hits, &args, n);
    int64_t n_hits = HR_NAME(hr_offsets)(stream, args.first_hit, n);
    args.rows.rows = hr_open_rows(stream, frame->job, HR_ITS_TRACKS, n, n_hits);
    HR_RUN_FLAT(stream, find_first_row, &args, args.n_events + 1);
    HR_RUN_FLAT(stream, write_hits, &args, n);
    HR_RUN_FLAT(stream, write_states, &args, hr_lane_blocks(n));
}
