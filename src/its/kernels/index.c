/* Sorts the clusters into an index table for each ROF and layer, and lists those that are still free. */
#include "its/kernels/bins.h"
#include "offload/buckets.h"

enum { TABLE_FLOATS = sizeof(hr_its_table) / sizeof(float) };

typedef struct {
    hr_its_cluster_rows rows;
    hr_its_layers layers;
    int32_t first_rof, *bin, *slot; /* these and the next by row; a cluster that is left out has a negative bin */
    float *r, *phi;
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

/* Of the lanes from row `first` on. Those past the end get the first table. */
HR_INLINE hr_ints rofs_of(const index_args *args, int32_t first)
{
    int32_t n = args->rows.n_rows;
    return (hr_load_column(args->rows.rof, first, n) - args->first_rof) & (hr_count_from(first) < n);
}

HR_INLINE void bin_block(const index_args *args, int32_t block)
{
    const hr_its_cluster_rows *rows = &args->rows;
    int32_t first = block * HR_LANES, n = rows->n_rows;
    hr_ints table = rofs_of(args, first) * args->layers.n + hr_load_column(rows->layer, first, n);
    hr_floats members[TABLE_FLOATS]; /* of hr_its_table */
    hr_load_records((const float *)args->index.tables, TABLE_FLOATS, table, TABLE_FLOATS, members);
    hr_ints first_bin = (hr_ints)members[0], n_z = (hr_ints)members[1], n_phi = (hr_ints)members[2];
    hr_floats dx = hr_load_column(rows->x, first, n) - members[4], dy = hr_load_column(rows->y, first, n) - members[5];
    hr_floats phi = rough_azimuth(dx, dy);
    hr_ints column = hr_min(hr_to_ints(phi * (hr_to_floats(n_phi) * (1 / HR_ITS_TWO_PI))), n_phi - 1);
    hr_ints z_bin = hr_its_z_bins(hr_load_column(rows->z, first, n), hr_to_floats(n_z), members[3]);
    hr_store(args->bin + first, (first_bin + z_bin * n_phi + column) | (n_z == 0));
    hr_store(args->r + first, hr_max(hr_sqrt(hr_fma(dx, dx, dy * dy)), hr_floats_of(1e-4f)));
    hr_store(args->phi + first, phi);
    HR_FOR_CHOSEN (row, first, (hr_count_from(first) < (args->key ? n : 0)))
        args->key[row] = (uint32_t)rows->cluster[row];
}

HR_INLINE void copy_cluster(const index_args *args, int32_t slot)
{
    const hr_its_index *index = &args->index;
    int32_t row = index->row[slot];
    index->place[slot] = (args->rows.rof[row] - args->first_rof) << HR_ITS_LAYER_BITS | args->rows.layer[row];
    index->r[slot] = args->r[row], index->phi[slot] = args->phi[row], index->z[slot] = args->rows.z[row];
    args->slot[row] = slot;
}

HR_INLINE void widen_limits(int32_t *limits, hr_ints layer, hr_ints r, hr_mask waiting)
{
    for (hr_mask same; hr_any(waiting); waiting &= ~same) {
        int32_t own = layer[__builtin_ctz(hr_bits(waiting))], *least = &limits[own],
                *greatest = least + HR_ITS_MAX_LAYERS;
        same = waiting & (layer == own);
        if (hr_any(same & (r < hr_atomic_read(least))))
            hr_atomic_min(least, hr_least(r, same));
        if (hr_any(same & (~r < hr_atomic_read(greatest))))
            hr_atomic_min(greatest, hr_least(~r, same));
    }
}

/* Each cluster in its sensor's frame, for the Kalman filter. Lanes past the end write to a spare record. */
HR_INLINE void write_hits(const index_args *args, int32_t block)
{
    const hr_its_cluster_rows *rows = &args->rows;
    int32_t first = block * HR_LANES, n = rows->n_rows;
    hr_mask is_row = (hr_count_from(first) < n);
    hr_ints layer = hr_load_column(rows->layer, first, n);
    hr_floats x = hr_load_column(rows->x, first, n), y = hr_load_column(rows->y, first, n), sine, cosine;
    hr_sincos(hr_load_column(rows->alpha, first, n), &sine, &cosine);
    hr_floats hit[HR_ITS_HIT_FLOATS] = {
        hr_fma(x, cosine, y * sine),
        cosine,
        sine,
        hr_fma(y, cosine, -x * sine),
        hr_load_column(rows->z, first, n),
        hr_load_column(rows->var_y, first, n) + hr_look_up_16(args->layers.var_y, layer),
        rows->cov_yz ? hr_load_column(rows->cov_yz, first, n) : hr_floats_of(0),
        hr_load_column(rows->var_z, first, n) + hr_look_up_16(args->layers.var_z, layer)};
    hr_ints slot = hr_select(is_row, hr_load(args->slot + first), hr_ints_of(n));
    hr_store_records(args->index.hits, HR_ITS_HIT_FLOATS, slot, HR_ITS_HIT_FLOATS, hit);
    widen_limits(args->index.r_limits, layer, (hr_ints)hr_load(args->r + first), is_row);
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
    int32_t n_rows = args.rows.n_rows, n_tables = frame->args.n_rofs * args.layers.n, limits[2 * HR_ITS_MAX_LAYERS];
    hr_its_table *tables = HR_TAKE_ON_HOST(frame->stream, hr_its_table, n_tables);
    if (!tables)
        return *index;
    int32_t n_bins = lay_out_tables(frame, for_vertexer, tables, &index->n);
    index->tables = HR_SHARE(stream, tables, n_tables);
    index->first_slot = HR_TAKE(stream, int32_t, n_bins + 1);
    index->row = HR_TAKE(stream, int32_t, n_rows);
    index->place = HR_TAKE(stream, int32_t, index->n);
    index->r = HR_TAKE(stream, float, index->n);
    index->phi = HR_TAKE(stream, float, index->n);
    index->z = HR_TAKE(stream, float, index->n);
    if (!for_vertexer) {
        for (int i = 0; i < HR_COUNT(limits); i++)
            limits[i] = INT32_MAX;
        index->r_limits = hr_share(stream, limits, sizeof limits);
        index->hits = HR_TAKE(stream, float, ((size_t)n_rows + 1) * HR_ITS_HIT_FLOATS);
    }

    hr_mark mark = hr_arena_mark(&stream->work);
    args.slot = args.bin = HR_TAKE(stream, int32_t, n_rows); /* the sort is done with the bins before there are slots */
    args.r = HR_TAKE(stream, float, n_rows), args.phi = HR_TAKE(stream, float, n_rows);
    args.key = frame->numbers_rise ? NULL : HR_TAKE(stream, uint64_t, n_rows);
    HR_RUN_FLAT(stream, bin_block, &args, hr_lane_blocks(n_rows));
    HR_NAME(hr_sort_into_buckets)(stream, args.bin, args.key, n_rows, n_bins,
                                  (hr_lists){index->first_slot, index->row});
    HR_RUN_FLAT(stream, copy_cluster, &args, index->n);
    HR_RUN_FLAT(stream, write_hits, &args, for_vertexer ? 0 : hr_lane_blocks(n_rows));
    hr_arena_rewind(&stream->work, mark);
    return *index;
}

HR_INLINE void test_free(const hr_its_args *args, int32_t block)
{
    int32_t i = block * HR_LANES;
    hr_store(args->graph.free.rank + i, (hr_load(args->taken + args->graph.slots.begin + i) >= args->pass.graph) & 1);
}

HR_INLINE void copy_free(const hr_its_args *args, int32_t rank)
{
    const hr_its_free_clusters *free = &args->graph.free;
    const hr_its_index *index = &args->index;
    int32_t slot = args->graph.slots.begin + free->slot[rank];
    free->place[rank] = index->place[slot];
    free->r[rank] = index->r[slot], free->phi[rank] = index->phi[slot], free->z[rank] = index->z[slot];
}

void HR_NAME(hr_its_list_free_clusters)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_args *args = &frame->args;
    const hr_its_index *index = &args->index;
    hr_its_free_clusters *free = &args->graph.free;
    int32_t first = args->graph.slots.begin, n = args->graph.slots.end - first;
    *free = (hr_its_free_clusters){
        n, NULL, NULL, index->place + first, index->r + first, index->phi + first, index->z + first};
    if (args->pass.graph == 0)
        return;
    free->rank = HR_TAKE(stream, int32_t, n + 1), free->slot = HR_TAKE(stream, int32_t, n);
    HR_RUN_FLAT(stream, test_free, args, hr_lane_blocks(n));
    free->n = HR_NAME(hr_pick)(stream, free->rank, n, free->slot);
    free->place = HR_TAKE(stream, int32_t, free->n), free->r = HR_TAKE(stream, float, free->n);
    free->phi = HR_TAKE(stream, float, free->n), free->z = HR_TAKE(stream, float, free->n);
    HR_RUN_FLAT(stream, copy_free, args, free->n);
}
