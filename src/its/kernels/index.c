/* Sorts the clusters into an index table for each ROF and layer. */
#include "its/kernels/bins.h"
#include "offload/buckets.h"

enum { TABLE_FLOATS = sizeof(hr_its_table) / sizeof(float) };

typedef struct {
    hr_its_cluster_rows rows;
    hr_its_layers layers;
    int32_t first_rof, *bin;
    uint64_t *key;
    hr_its_index index;
} index_args;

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

HR_INLINE void bin_block(const index_args *args, int32_t block)
{
    const hr_its_cluster_rows *rows = &args->rows;
    hr_ints row = hr_block_items(block, rows->n_rows);
    hr_ints table = (hr_gather(rows->rof, row) - args->first_rof) * args->layers.n + hr_gather(rows->layer, row);
    hr_floats members[TABLE_FLOATS]; /* of hr_its_table */
    hr_load_records((const float *)args->index.tables, TABLE_FLOATS, table, TABLE_FLOATS, members);
    hr_floats phi = rough_azimuth(hr_gather(rows->x, row) - members[4], hr_gather(rows->y, row) - members[5]);
    hr_ints first_bin = (hr_ints)members[0], n_z = (hr_ints)members[1], n_phi = (hr_ints)members[2];
    hr_ints column = hr_min(hr_to_ints(phi * (hr_to_floats(n_phi) * (1 / HR_ITS_TWO_PI))), n_phi - 1);
    hr_ints z_bin = hr_its_z_bins(hr_gather(rows->z, row), hr_to_floats(n_z), members[3]);
    hr_store(args->bin + (int64_t)block * HR_LANES, (first_bin + z_bin * n_phi + column) | (n_z == 0));
    for (int lane = 0; args->key && lane < HR_LANES; lane++)
        args->key[row[lane]] = (uint32_t)rows->cluster[row[lane]];
}

HR_INLINE void copy_block(const index_args *args, int32_t block)
{
    const hr_its_cluster_rows *rows = &args->rows;
    const hr_its_index *index = &args->index;
    int32_t first = block * HR_LANES;
    hr_ints slot = hr_block_items(block, index->n), row = hr_gather(index->row, slot);
    hr_ints layer = hr_gather(rows->layer, row), rof = hr_gather(rows->rof, row) - args->first_rof;
    hr_floats beam[4];
    hr_load_records(&index->tables->beam.x, TABLE_FLOATS, rof * args->layers.n, 4, beam);
    hr_floats x = hr_gather(rows->x, row), y = hr_gather(rows->y, row), z = hr_gather(rows->z, row), sine, cosine;
    hr_floats dx = x - beam[0], dy = y - beam[1];
    hr_floats r = hr_max(hr_sqrt(hr_fma(dx, dx, dy * dy)), hr_floats_of(1e-4f));
    hr_store(index->place + first, rof << HR_ITS_LAYER_BITS | layer);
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
        hr_its_lower(&index->reach[own], hr_least((hr_ints)r, layer == own));
        hr_its_lower(&index->reach[HR_ITS_MAX_LAYERS + own], hr_least(~(hr_ints)r, layer == own));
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
            tables[i] = (hr_its_table){(int32_t)n_bins, n_z, n_phi, (float)n_z / (2 * layers->half_length[layer]),
                                       .beam = frame->beams ? frame->beams[rof] : frame->beam};
            n_bins += (int64_t)n_z * n_phi;
            *n_slots += n;
        }
    return (int32_t)n_bins;
}

hr_its_index HR_NAME(hr_its_index_clusters)(hr_its_frame *frame, bool for_vertexer)
{
    hr_stream *stream = frame->stream;
    index_args args = {.rows = frame->clusters, .layers = frame->args.constants.layers, .first_rof = frame->first_rof};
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
