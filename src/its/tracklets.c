/* The stage "tracklets". Reads the clusters and the vertices; writes the pairs of free clusters on neighbouring layers
 * that are near in phi and point to a vertex.
 * Inner clusters in neighbouring slots search much the same bins, so they share the lanes and try the same partners. */
#include "its/kernels/partners.h"

HR_INLINE hr_its_window window_of(const hr_its_args *args, const hr_its_inner_clusters *from, int32_t v)
{
    const hr_its_settings *settings = &args->constants.settings;
    float z = settings->diamond_z, variance = args->iteration.vertex_variance;
    if (!args->iteration.diamond) {
        const hr_its_vertex *vertex = &args->vertices[v];
        if (vertex->upc != args->iteration.upc ||
            (args->pass.vertex >= 0 && v - args->first_vertex[vertex->rof] != args->pass.vertex))
            return (hr_its_window){{0}, {0}};
        z = vertex->z, variance *= vertex->weight;
    }
    hr_floats dz = from->z - z, slope = dz * from->over_r, over_dz2 = 1 / hr_fma(dz, dz, hr_floats_of(2e-8f));
    hr_floats lever = hr_fma(hr_floats_of(from->gap2), hr_fma(from->over_r, from->over_r, over_dz2), hr_floats_of(1));
    hr_floats sigma2 = hr_fma((variance + from->resolution2) * slope * slope, lever, hr_floats_of(from->scattering2));
    return (hr_its_window){slope,
                           hr_select(from->wanted, settings->n_sigma * settings->n_sigma * sigma2, hr_floats_of(0))};
}

/* The windows of the first vertices, and the z bins of each. Those of any others are computed when needed. */
enum { KEPT = 16 };

typedef struct {
    hr_its_window lines[KEPT];
    uint64_t rows[KEPT];
} windows;

HR_INLINE hr_mask on_line(hr_its_window line, hr_floats dr, hr_floats dz)
{
    hr_floats miss = hr_fma(line.slope, dr, -dz);
    return miss * miss < line.tolerance2;
}

/* The cuts, for the free clusters in a run of slots: first that in phi, then that in z for each vertex.
 * `touching` has a bit for each kept window that reaches these slots. */
HR_INLINE void search_run(const hr_its_args *args, const hr_its_inner_clusters *from, const windows *kept,
                          uint32_t touching, hr_its_range slots, hr_its_partners *found)
{
    const hr_its_free_clusters *free = &args->graph.free;
    bool may_wrap = HR_LANES == 1 || hr_abs(from->mid_phi - (float)HR_PI) + from->phi_spread + from->max_phi > 3.14f;
    int32_t last = hr_its_rank_of(&args->graph, slots.end);
    for (int32_t first = hr_its_rank_of(&args->graph, slots.begin); first < last; first += HR_ITS_AT_ONCE) {
        int32_t n = hr_min(last - first, (int32_t)HR_ITS_AT_ONCE);
        hr_ints near = may_wrap ? hr_its_near_in_phi(from, free->phi + first, n, true)
                                : hr_its_near_in_phi(from, free->phi + first, n, false);
        for (; hr_any(near != 0); near &= near - 1) {
            hr_ints next = hr_its_lowest_bit(near);
            hr_floats dr = hr_its_partner_values(free->r + first, next) - from->r,
                      dz = hr_its_partner_values(free->z + first, next) - from->z;
            hr_mask points = {0};
            for (uint32_t lines = touching; lines; lines &= lines - 1)
                points |= on_line(kept->lines[__builtin_ctz(lines)], dr, dz);
            for (int32_t v = from->vertices.begin + KEPT; v < from->vertices.end; v++)
                points |= on_line(window_of(args, from, v), dr, dz);
            hr_its_add_partner(found, points & (near != 0), first + next);
        }
    }
}

HR_INLINE void search_table(const hr_its_args *args, const hr_its_inner_clusters *from, const hr_its_table *table,
                            int32_t layer, hr_its_partners *found)
{
    hr_floats nearest = hr_its_float_of(args->index.r_limits[layer]) - from->r;
    hr_floats farthest = hr_its_float_of(~args->index.r_limits[HR_ITS_MAX_LAYERS + layer]) - from->r;
    int32_t n_vertices = from->vertices.end - from->vertices.begin;
    windows kept;
    uint64_t rows = 0;
    for (int32_t k = 0; k < n_vertices; k++) {
        hr_its_window line = window_of(args, from, from->vertices.begin + k);
        uint64_t own = hr_its_z_bins_of(table, from, line, nearest, farthest);
        rows |= own;
        if (k < KEPT)
            kept.lines[k] = line, kept.rows[k] = own;
    }
    hr_its_arcs arcs = hr_its_arcs_of(table, from->mid_phi, from->phi_spread + from->max_phi + 1e-5f);
    for (; rows; rows &= rows - 1) {
        int row = __builtin_ctzll(rows);
        const int32_t *first = args->index.first_slot + table->first_bin + (int64_t)row * table->n_phi;
        uint32_t touching = 0;
        for (int32_t k = 0; k < n_vertices && k < KEPT; k++)
            touching |= (uint32_t)(kept.rows[k] >> row & 1) << k;
        hr_its_range bins =
            arcs.second.end ? arcs.second : arcs.first; /* by rising slot, as given tracklets are sorted */
        for (int parts = 1 + (arcs.second.end > 0); parts > 0; parts--, bins = arcs.first)
            search_run(args, from, &kept, touching, (hr_its_range){first[bins.begin], first[bins.end]}, found);
    }
}

HR_INLINE void search_layers(const hr_its_args *args, hr_its_inner_clusters *from, int32_t place,
                             hr_its_partners *found)
{
    const hr_its_settings *settings = &args->constants.settings;
    const hr_its_layers *layers = &args->constants.layers;
    int32_t rof = hr_its_rof_of(place), layer = hr_its_layer_of(place);
    int32_t reach = settings->neighbouring_vertices ? settings->delta_rof : 0;
    from->vertices = (hr_its_range){0, 1};
    if (!args->iteration.diamond)
        from->vertices = (hr_its_range){args->first_vertex[hr_max(rof - reach, 0)],
                                        args->first_vertex[hr_min(rof + reach + 1, args->n_rofs)]};
    if (from->vertices.begin == from->vertices.end || args->rof_state[rof] != HR_ITS_ACTIVE)
        return;
    from->resolution2 = layers->resolution2[layer];
    int32_t first_rof = hr_max(rof - settings->delta_rof, args->graph.rofs.begin);
    int32_t end_rof = hr_min(rof + settings->delta_rof + 1, args->graph.rofs.end);
    for (int32_t outer = layer + 1, last = hr_min(outer + (args->iteration.holes > 0), layers->n - 1); outer <= last;
         outer++) {
        float gap = layers->radius[outer] - layers->radius[layer];
        from->gap2 = gap * gap, from->scattering2 = args->iteration.scattering2[outer - layer - 1][layer];
        from->max_phi = args->iteration.max_phi[outer - layer - 1][layer];
        for (int32_t other = first_rof; other < end_rof; other++) {
            const hr_its_table *table = &args->index.tables[other * layers->n + outer];
            if (table->n_z && args->rof_state[other] == HR_ITS_ACTIVE)
                search_table(args, from, table, outer, found);
        }
    }
}

HR_INLINE void search(const hr_its_args *args, int32_t first_rank, hr_mask waiting, hr_its_partners *found)
{
    hr_its_inner_clusters from = hr_its_load_inner_clusters(&args->graph.free, first_rank);
    for (; hr_any(waiting); waiting &= ~from.wanted)
        search_layers(args, &from, hr_its_choose_lanes(&args->graph.free, first_rank, waiting, &from), found);
}

HR_INLINE void count_tracklets(const hr_its_args *args, int32_t block)
{
    const hr_its_graph *graph = &args->graph;
    int32_t rank = block * HR_LANES;
    hr_its_partners found = hr_its_start_count(graph, block);
    search(args, rank, hr_its_in_slice(args, rank, (hr_count_from(rank) < graph->free.n)), &found);
    hr_store(graph->tracklets.first + rank, found.n);
    hr_its_end_count(&found);
}

HR_INLINE void fill_tracklets(const hr_its_args *args, int32_t block)
{
    const hr_its_graph *graph = &args->graph;
    int32_t rank = block * HR_LANES;
    hr_mask is_cluster = (hr_count_from(rank) < graph->free.n);
    hr_ints first = hr_load(graph->tracklets.first + rank) & is_cluster;
    hr_ints n = (hr_load(graph->tracklets.first + rank + 1) & is_cluster) - first;
    if (hr_any(n > HR_ITS_SAVED)) {
        hr_its_partners all = {.first = first, .ranks = graph->tracklets.outer_rank, .room = INT32_MAX, .stride = 1};
        search(args, rank, n > HR_ITS_SAVED, &all);
    }
    hr_its_write_tracklets(graph, block, first, n);
}

void HR_NAME(hr_its_find_tracklets)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_args *args = &frame->args;
    HR_NAME(hr_its_list_free_clusters)(frame);
    int32_t n = args->graph.free.n;
    hr_its_tracklets *tracklets = &args->graph.tracklets;
    tracklets->saved = HR_TAKE(stream, int32_t, (size_t)(n + HR_LANES) * HR_ITS_SAVED);
    tracklets->first = HR_TAKE(stream, int32_t, n + 1);
    HR_RUN_FLAT_BY(stream, count_tracklets, args, hr_lane_blocks(n), 5);
    tracklets->n = hr_its_offsets(frame, tracklets->first, n);
    tracklets->inner = HR_TAKE(stream, int32_t, tracklets->n);
    tracklets->outer = HR_TAKE(stream, int32_t, tracklets->n);
    tracklets->outer_rank = HR_TAKE(stream, int32_t, tracklets->n);
    tracklets->slope = HR_TAKE(stream, float, tracklets->n);
    tracklets->bend = args->iteration.max_impact > 0 ? HR_TAKE(stream, float, tracklets->n) : NULL;
    HR_RUN_FLAT_BY(stream, fill_tracklets, args, hr_lane_blocks(n), 8);
}
