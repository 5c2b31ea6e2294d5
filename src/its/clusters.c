/* Checks a time frame's clusters, and sorts them into index tables. */
#include "its/bins.h"
#include "its/exchange.h"
#include "offload/buckets.h"
#include "offload/launch.h"

#include <string.h>

/* Rows that one thread takes together, so that neighbours share their atomic operations. */
enum { RUN = HR_LANES > 1 ? 256 : 4 };

typedef struct {
    hr_fault_code verdict;
    int32_t first_rof, last_rof_negated, numbers_rise;
    int32_t all_var_y_odd, all_var_z_odd;
} summary;

typedef struct {
    hr_its_cluster_rows rows;
    hr_its_layers layers;
    summary *found;
    int32_t first_rof, *n_clusters;
    float beam_x, beam_y;
    int32_t *bin;
    uint64_t *key;
    hr_its_index index;
} cluster_args;

HR_INLINE void lower(int32_t *place, int32_t value)
{
    if (value < hr_atomic_read(place))
        hr_atomic_min(place, value);
}

HR_INLINE bool lies_on(const hr_its_layers *layers, int32_t layer, float r2)
{
    return layer >= 0 && layer < layers->n && 4 * r2 >= layers->radius[layer] * layers->radius[layer] &&
           r2 <= 4 * layers->radius[layer] * layers->radius[layer];
}

/* Some clusters have large errors, but not all. A variance in mm^2 is 100 times too large, and one in m^2 1e4 times too
 * small. */
HR_INLINE bool is_odd(float variance, float usual)
{
    return usual > 0 && (variance > 30 * usual || variance < usual / 1000);
}

HR_INLINE bool faces_outwards(const hr_its_cluster_rows *rows, int32_t i)
{
    hr_floats sine, cosine;
    hr_sincos(hr_floats_of(rows->alpha[i]), &sine, &cosine);
    return rows->x[i] * cosine[0] + rows->y[i] * sine[0] > 0;
}

HR_INLINE hr_its_fault fault_of(const cluster_args *args, int32_t i)
{
    const hr_its_cluster_rows *rows = &args->rows;
    if (rows->rof[i] < 0)
        return HR_ITS_BAD_ROF;
    if (!(hr_abs(rows->x[i]) < 1e4f))
        return HR_ITS_BAD_X;
    if (!(hr_abs(rows->y[i]) < 1e4f))
        return HR_ITS_BAD_Y;
    if (!(hr_abs(rows->z[i]) < 1e4f))
        return HR_ITS_BAD_Z;
    float r2 = rows->x[i] * rows->x[i] + rows->y[i] * rows->y[i];
    int32_t layer = rows->layer[i];
    if (!lies_on(&args->layers, layer, r2)) {
        if (layer > 0 && lies_on(&args->layers, layer - 1, r2))
            return HR_ITS_LAYER_FROM_ONE;
        if (layer < 0 || layer >= args->layers.n)
            return HR_ITS_BAD_LAYER;
        return lies_on(&args->layers, layer, r2 / 100) ? HR_ITS_CLUSTER_IN_MM : HR_ITS_FAR_FROM_LAYER;
    }
    if (hr_abs(rows->z[i]) > 3 * args->layers.half_length[layer])
        return HR_ITS_FAR_Z;
    if (!(hr_abs(rows->alpha[i]) < 6.3f))
        return HR_ITS_BAD_ALPHA;
    if (i % 64 == 0 && !faces_outwards(rows, i)) /* another convention shows in a sample of the rows */
        return HR_ITS_ALPHA_FACES_AWAY;
    if (!(rows->var_y[i] > 0 && rows->var_y[i] < 1e8f))
        return HR_ITS_BAD_VAR_Y;
    if (!(rows->var_z[i] > 0 && rows->var_z[i] < 1e8f))
        return HR_ITS_BAD_VAR_Z;
    if (rows->cov_yz && !(rows->cov_yz[i] * rows->cov_yz[i] <= rows->var_y[i] * rows->var_z[i]))
        return HR_ITS_BAD_COV_YZ;
    return HR_ITS_N_FAULTS;
}

HR_INLINE void check_run(const cluster_args *args, int32_t run)
{
    const hr_its_cluster_rows *rows = &args->rows;
    int32_t first = INT32_MAX, last = 0, rise = 1, odd_y = 1, odd_z = 1;
    for (int32_t i = run * RUN, end = i + hr_min(RUN, rows->n_rows - i); i < end; i++) {
        hr_its_fault fault = fault_of(args, i);
        if (fault != HR_ITS_N_FAULTS) {
            hr_atomic_min64(&args->found->verdict, hr_fault_at(fault, i));
            return;
        }
        first = hr_min(first, rows->rof[i]), last = hr_max(last, rows->rof[i]);
        rise &= !rows->cluster || i == 0 || rows->cluster[i - 1] < rows->cluster[i];
        odd_y = odd_y && is_odd(rows->var_y[i], args->layers.usual_variance[rows->layer[i]]);
        odd_z = odd_z && is_odd(rows->var_z[i], args->layers.usual_variance[rows->layer[i]]);
    }
    lower(&args->found->all_var_y_odd, odd_y);
    lower(&args->found->all_var_z_odd, odd_z);
    lower(&args->found->first_rof, first);
    lower(&args->found->last_rof_negated, -last);
    lower(&args->found->numbers_rise, rise);
}

HR_INLINE void hash_number(const cluster_args *args, int32_t i)
{
    uint32_t number = (uint32_t)args->rows.cluster[i];
    args->bin[i] = (int32_t)(number % (uint32_t)args->rows.n_rows);
    args->key[i] = number;
}

HR_INLINE void blame_repeat(const cluster_args *args, int32_t i)
{
    const int32_t *row = args->index.row;
    if (args->key[row[i]] == args->key[row[i + 1]])
        hr_atomic_min64(&args->found->verdict, hr_fault_at(HR_ITS_REPEATED_CLUSTER, row[i + 1]));
}

static void check_numbers(hr_stream *stream, cluster_args args)
{
    int32_t n = args.rows.n_rows;
    hr_mark mark = hr_arena_mark(&stream->work);
    args.bin = HR_TAKE(stream, int32_t, n), args.key = HR_TAKE(stream, uint64_t, n);
    args.index.row = HR_TAKE(stream, int32_t, n);
    hr_lists lists = {HR_TAKE(stream, int32_t, n + 1), args.index.row};
    HR_RUN_FLAT(stream, hash_number, &args, n);
    HR_NAME(hr_sort_into_buckets)(stream, args.bin, args.key, n, n, lists);
    HR_RUN_FLAT(stream, blame_repeat, &args, n - 1);
    hr_arena_rewind(&stream->work, mark);
}

HR_INLINE int32_t table_of(const cluster_args *args, int32_t i)
{
    return (args->rows.rof[i] - args->first_rof) * args->layers.n + args->rows.layer[i];
}

HR_INLINE void count_run(const cluster_args *args, int32_t run)
{
    for (int32_t i = run * RUN, end = i + hr_min(RUN, args->rows.n_rows - i); i < end;) {
        int32_t table = table_of(args, i), start = i++;
        while (i < end && table_of(args, i) == table)
            i++;
        hr_atomic_add(&args->n_clusters[table], i - start);
    }
}

static cluster_args args_for(const hr_its_frame *frame)
{
    cluster_args args = {.rows.rows = frame->job->tables[HR_ITS_CLUSTERS],
                         .layers = frame->args.constants.layers,
                         .first_rof = frame->first_rof,
                         .beam_x = frame->beam_x,
                         .beam_y = frame->beam_y};
    args.rows.rof = frame->rof_by_row;
    return args;
}

static void count_clusters(hr_its_frame *frame, int32_t n_runs)
{
    hr_stream *stream = frame->stream;
    cluster_args args = args_for(frame);
    int32_t n_rofs = frame->args.n_rofs, n_tables = n_rofs * args.layers.n;
    args.n_clusters = HR_TAKE(stream, int32_t, n_tables);
    HR_NAME(hr_fill_ints)(stream, args.n_clusters, n_tables, 0);
    HR_RUN_FLAT(stream, count_run, &args, n_runs);
    frame->n_clusters = hr_view(stream, args.n_clusters, sizeof(int32_t) * (size_t)n_tables);
    frame->first_slot = HR_ITS_ON_HOST(frame, int32_t, n_rofs + 1);
    frame->rof_state = HR_ITS_ON_HOST(frame, uint8_t, n_rofs);
    if (hr_stream_status(stream))
        return;
    memset(frame->rof_state, HR_ITS_ACTIVE, (size_t)n_rofs);
    frame->first_slot[0] = 0;
    for (int32_t table = 0, sum = 0; table < n_tables; table++)
        frame->first_slot[table / args.layers.n + 1] = sum += frame->n_clusters[table];
}

bool HR_NAME(hr_its_survey)(hr_its_frame *frame)
{
    enum { ENOUGH_TO_JUDGE_UNITS = 16 }; /* clusters */
    hr_stream *stream = frame->stream;
    cluster_args args = {.rows.rows = frame->job->tables[HR_ITS_CLUSTERS], .layers = frame->args.constants.layers};
    int32_t n = args.rows.n_rows, n_runs = n ? (n - 1) / RUN + 1 : 0;
    summary found = {HR_NO_FAULT, n ? INT32_MAX : 0, 0, 1, 1, 1};
    args.found = hr_its_share(stream, &found, sizeof found);
    HR_RUN_FLAT(stream, check_run, &args, n_runs);
    hr_download(stream, &found, args.found, sizeof found);
    if (found.verdict == HR_NO_FAULT && !found.numbers_rise) {
        check_numbers(stream, args);
        hr_download(stream, &found, args.found, sizeof found);
    }
    if (hr_stream_status(stream))
        return false;
    if (found.verdict == HR_NO_FAULT && n >= ENOUGH_TO_JUDGE_UNITS && (found.all_var_y_odd || found.all_var_z_odd))
        found.verdict = hr_fault_at(found.all_var_y_odd ? HR_ITS_ODD_VAR_Y : HR_ITS_ODD_VAR_Z, 0);
    if (found.verdict != HR_NO_FAULT) {
        hr_its_report(frame, found.verdict);
        return false;
    }
    frame->numbers_rise = found.numbers_rise;
    hr_its_list_rofs(frame, found.first_rof, -found.last_rof_negated);
    if (!hr_stream_status(stream))
        count_clusters(frame, n_runs);
    return !hr_stream_status(stream);
}

/* O2's approximation, good to 8e-4, from 0 to 2 pi. With the exact angle the tracklets would be others. */
HR_INLINE hr_floats rough_azimuth(hr_floats x, hr_floats y)
{
    const float a = 0.0776509570923569f, b = -0.287434475393028f, pi = (float)HR_PI;
    hr_floats u = -x, v = hr_abs(y);
    hr_floats tau = hr_select(u < 0, u + v, v - u) / hr_select(u < 0, u - v, hr_max(u + v, hr_floats_of(1e-20f)));
    hr_floats tau2 = tau * tau, start = hr_select(u < 0, hr_floats_of(3 * pi / 4), hr_floats_of(pi / 4));
    hr_floats angle = hr_fma(hr_fma(a * tau2 + b, tau2, hr_floats_of(pi / 4 - a - b)), tau, start);
    return pi + hr_select(y < 0, angle, -angle);
}

HR_INLINE void bin_block(const cluster_args *args, int32_t block)
{
    const hr_its_cluster_rows *rows = &args->rows;
    hr_ints row = hr_block_items(block, rows->n_rows);
    hr_floats phi = rough_azimuth(hr_gather(rows->x, row) - args->beam_x, hr_gather(rows->y, row) - args->beam_y);
    hr_ints table = (hr_gather(rows->rof, row) - args->first_rof) * args->layers.n + hr_gather(rows->layer, row);
    hr_floats members[4]; /* of hr_its_table */
    hr_load_records((const float *)args->index.tables, 4, table, 4, members);
    hr_ints first_bin = (hr_ints)members[0], n_z = (hr_ints)members[1], n_phi = (hr_ints)members[2];
    hr_ints column = hr_min(hr_to_ints(phi * (hr_to_floats(n_phi) * (1 / HR_ITS_TWO_PI))), n_phi - 1);
    hr_ints z_bin = hr_its_z_bins(hr_gather(rows->z, row), hr_to_floats(n_z), members[3]);
    hr_store(args->bin + (int64_t)block * HR_LANES, (first_bin + z_bin * n_phi + column) | (n_z == 0));
    for (int lane = 0; args->key && lane < HR_LANES; lane++)
        args->key[row[lane]] = (uint32_t)rows->cluster[row[lane]];
}

HR_INLINE void copy_block(const cluster_args *args, int32_t block)
{
    const hr_its_cluster_rows *rows = &args->rows;
    const hr_its_index *index = &args->index;
    int32_t first = block * HR_LANES;
    hr_ints slot = hr_block_items(block, index->n), row = hr_gather(index->row, slot);
    hr_ints layer = hr_gather(rows->layer, row);
    hr_floats x = hr_gather(rows->x, row), y = hr_gather(rows->y, row), z = hr_gather(rows->z, row), sine, cosine;
    hr_floats dx = x - args->beam_x, dy = y - args->beam_y;
    hr_floats r = hr_max(hr_sqrt(hr_fma(dx, dx, dy * dy)), hr_floats_of(1e-4f));
    hr_store(index->place + first, (hr_gather(rows->rof, row) - args->first_rof) << HR_ITS_LAYER_BITS | layer);
    hr_store(index->r + first, r);
    hr_store(index->phi + first, rough_azimuth(dx, dy));
    hr_store(index->z + first, z);
    if (!index->hits)
        return;
    hr_sincos(hr_gather(rows->alpha, row), &sine, &cosine);
    hr_floats hit[HR_ITS_HIT_FLOATS] = {hr_fma(x, cosine, y * sine),
                                        cosine,
                                        sine,
                                        hr_fma(y, cosine, -x * sine),
                                        z,
                                        hr_gather(rows->var_y, row) + hr_gather(args->layers.var_y, layer),
                                        rows->cov_yz ? hr_gather(rows->cov_yz, row) : hr_floats_of(0),
                                        hr_gather(rows->var_z, row) + hr_gather(args->layers.var_z, layer)};
    hr_store_records(index->hits, HR_ITS_HIT_FLOATS, slot, HR_ITS_HIT_FLOATS, hit);
    for (hr_mask waiting = hr_ints_of(-1); hr_any(waiting);) {
        int32_t own = hr_least(layer, waiting);
        lower(&index->reach[own], hr_least((hr_ints)r, layer == own));
        lower(&index->reach[HR_ITS_MAX_LAYERS + own], hr_least(~(hr_ints)r, layer == own));
        waiting &= layer != own;
    }
}

/* About a bin for each cluster, so that an empty ROF costs nothing and a full one has short runs to search. */
static int32_t lay_out_tables(const hr_its_frame *frame, bool for_vertexer, hr_its_table *tables, int32_t *n_slots)
{
    const hr_its_layers *layers = &frame->args.constants.layers;
    int64_t n_bins = 0;
    for (int32_t rof = 0, i = 0; rof < frame->args.n_rofs; rof++)
        for (int32_t layer = 0; layer < layers->n; layer++, i++) {
            bool is_left_out = for_vertexer && (layer > 2 || frame->rof_state[rof] != HR_ITS_ACTIVE);
            int32_t n = is_left_out ? 0 : frame->n_clusters[i];
            int32_t n_z = n == 0 ? 0 : for_vertexer ? 1 : hr_min(n / 128 + 1, (int32_t)HR_ITS_MAX_Z_BINS);
            int32_t n_phi = for_vertexer ? HR_ITS_VERTEXER_BINS : n / hr_max(n_z, 1);
            tables[i] = (hr_its_table){(int32_t)n_bins, n_z, n_phi, (float)n_z / (2 * layers->half_length[layer])};
            n_bins += (int64_t)n_z * n_phi;
            *n_slots += n;
        }
    return (int32_t)n_bins;
}

hr_its_index HR_NAME(hr_its_index_clusters)(hr_its_frame *frame, bool for_vertexer)
{
    hr_stream *stream = frame->stream;
    cluster_args args = args_for(frame);
    hr_its_index *index = &args.index;
    int32_t n_rows = args.rows.n_rows, n_tables = frame->args.n_rofs * args.layers.n, reach[2 * HR_ITS_MAX_LAYERS];
    hr_its_table *tables = HR_ITS_ON_HOST(frame, hr_its_table, n_tables);
    if (!tables)
        return *index;
    int32_t n_bins = lay_out_tables(frame, for_vertexer, tables, &index->n);
    index->tables = hr_its_share(stream, tables, sizeof *tables * (size_t)n_tables);
    index->first_slot = HR_TAKE(stream, int32_t, n_bins + 1);
    index->row = HR_TAKE(stream, int32_t, n_rows);

    hr_mark mark = hr_arena_mark(&stream->work);
    args.bin = HR_TAKE(stream, int32_t, n_rows);
    args.key = frame->numbers_rise ? NULL : HR_TAKE(stream, uint64_t, n_rows);
    HR_RUN_FLAT(stream, bin_block, &args, hr_lane_blocks(n_rows));
    hr_lists lists = {index->first_slot, index->row};
    HR_NAME(hr_sort_into_buckets)(stream, args.bin, args.key, n_rows, n_bins, lists);
    hr_arena_rewind(&stream->work, mark);

    index->place = HR_TAKE(stream, int32_t, index->n);
    index->r = HR_TAKE(stream, float, index->n);
    index->phi = HR_TAKE(stream, float, index->n);
    index->z = HR_TAKE(stream, float, index->n);
    if (!for_vertexer) {
        for (int i = 0; i < HR_COUNT(reach); i++)
            reach[i] = INT32_MAX;
        index->reach = hr_its_share(stream, reach, sizeof reach);
        index->hits = HR_TAKE(stream, float, (size_t)index->n *HR_ITS_HIT_FLOATS);
    }
    HR_RUN_FLAT(stream, copy_block, &args, hr_lane_blocks(index->n));
    return *index;
}
