/* Pairs of free clusters on neighbouring layers that point to a vertex.
 * Clusters in neighbouring slots search much the same bins, so they share the lanes and try one partner at a time. */
#include "its/bins.h"
#include "offload/expand.h"

/* The count keeps this many partners of each cluster, so that the fill seldom searches again. */
enum { NOTED = 7 };

typedef struct {
    hr_its_args frame;
    int32_t *notes; /* by block, age and lane */
} tracklet_args;

/* Clusters of one ROF and layer. */
typedef struct {
    hr_mask wanted;
    hr_floats r, z, phi, over_r;
    float mid_phi, phi_spread;
    float gap2, scattering2, resolution2, max_phi; /* for this pair of layers */
    hr_its_range vertices;
} origins;

/* Where the line from a vertex leads; the tolerance is the square of that in z, or 0 if the vertex is not used. */
typedef struct {
    hr_floats slope, tolerance2;
} window;

HR_INLINE window window_of(const hr_its_args *args, const origins *from, int32_t v)
{
    const hr_its_settings *settings = &args->constants.settings;
    float z = settings->diamond_z, variance = args->iteration.vertex_variance;
    if (!args->iteration.diamond) {
        const hr_its_vertex *vertex = &args->vertices[v];
        if (vertex->upc != args->iteration.upc ||
            (args->pass.vertex >= 0 && v - args->first_vertex[vertex->rof] != args->pass.vertex))
            return (window){{0}, {0}};
        z = vertex->z, variance *= vertex->weight;
    }
    hr_floats dz = from->z - z, slope = dz * from->over_r, over_dz2 = 1 / hr_fma(dz, dz, hr_floats_of(2e-8f));
    hr_floats lever = hr_fma(hr_floats_of(from->gap2), hr_fma(from->over_r, from->over_r, over_dz2), hr_floats_of(1));
    hr_floats sigma2 = hr_fma((variance + from->resolution2) * slope * slope, lever, hr_floats_of(from->scattering2));
    return (window){slope, hr_select(from->wanted, settings->n_sigma * settings->n_sigma * sigma2, hr_floats_of(0))};
}

HR_INLINE float float_of(int32_t bits) { return ((hr_floats)hr_ints_of(bits))[0]; }

/* A bit for each z bin from the lowest to the highest that a lane's window touches. */
HR_INLINE uint64_t rows_of(const hr_its_table *table, const origins *from, window line, hr_floats nearest,
                           hr_floats farthest)
{
    hr_mask is_open = line.tolerance2 > 0;
    bool any = hr_any(is_open);
    if (!any || table->n_z == 1)
        return any;
    hr_floats z1 = hr_fma(line.slope, nearest, from->z), z2 = hr_fma(line.slope, farthest, from->z);
    hr_floats margin = hr_sqrt(line.tolerance2) + 1e-3f;
    hr_floats n_z = hr_floats_of((float)table->n_z), scale = hr_floats_of(table->z_scale);
    int32_t low = hr_least(hr_its_z_bins(hr_min(z1, z2) - margin, n_z, scale), is_open);
    int32_t high = hr_greatest(hr_its_z_bins(hr_max(z1, z2) + margin, n_z, scale), is_open);
    return (UINT64_C(2) << high) - (UINT64_C(1) << low);
}

HR_INLINE hr_mask on_line(window line, hr_floats dr, hr_floats dz)
{
    hr_floats miss = hr_fma(line.slope, dr, -dz);
    return miss * miss < line.tolerance2;
}

/* Each lane's partners: written to `tracklets` from its place `first` on, or else only the latest are kept. */
typedef struct {
    hr_ints n, first, latest[NOTED];
    hr_its_tracklet *tracklets;
    bool writes;
} partners;

HR_INLINE void add_partner(partners *found, hr_mask pairs, int32_t slot)
{
    if (found->writes) {
        hr_ints place = found->first + found->n;
        for (uint32_t bits = hr_bits(pairs); bits; bits &= bits - 1)
            found->tracklets[place[HR_LANES > 1 ? __builtin_ctz(bits) : 0]].outer = slot;
    } else { /* with no branch, which could not be predicted */
        HR_UNROLL
        for (int k = NOTED - 1; k > 0; k--)
            found->latest[k] = hr_select(pairs, found->latest[k - 1], found->latest[k]);
        found->latest[0] = hr_select(pairs, hr_ints_of(slot), found->latest[0]);
    }
    found->n -= pairs;
}

/* The windows of the first vertices, and the z bins of each. Those of any others are computed when needed. */
enum { KEPT = 16 };

typedef struct {
    window lines[KEPT];
    uint64_t rows[KEPT];
} windows;

/* `touching` has a bit for each kept window that reaches these slots. */
HR_INLINE void search_run(const hr_its_args *args, const origins *from, const windows *kept, uint32_t touching,
                          hr_its_range run, partners *found)
{
    const hr_its_index *index = &args->index;
    const float *r = index->r, *z = index->z, *phi = index->phi;
    const int32_t *taken = args->taken, graph = args->pass.graph;
    window first_line = touching ? kept->lines[__builtin_ctz(touching)] : (window){{0}, {0}};
    for (int32_t b = run.begin; b < run.end; b++) {
        hr_floats dr = r[b] - from->r, dz = z[b] - from->z;
        hr_mask points = on_line(first_line, dr, dz);
        for (uint32_t others = touching & (touching - 1); others; others &= others - 1)
            points |= on_line(kept->lines[__builtin_ctz(others)], dr, dz);
        for (int32_t v = from->vertices.begin + KEPT; v < from->vertices.end; v++)
            points |= on_line(window_of(args, from, v), dr, dz);
        points &= hr_its_within_phi(from->phi, phi[b], from->max_phi) & (hr_ints_of(taken[b]) >= graph);
        add_partner(found, points, b);
    }
}

HR_INLINE void search_table(const hr_its_args *args, const origins *from, const hr_its_table *table, int32_t layer,
                            partners *found)
{
    hr_floats nearest = float_of(args->index.reach[layer]) - from->r;
    hr_floats farthest = float_of(~args->index.reach[HR_ITS_MAX_LAYERS + layer]) - from->r;
    int32_t n_vertices = from->vertices.end - from->vertices.begin;
    windows kept;
    uint64_t rows = 0;
    for (int32_t k = 0; k < n_vertices; k++) {
        window line = window_of(args, from, from->vertices.begin + k);
        uint64_t own = rows_of(table, from, line, nearest, farthest);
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
        if (arcs.second.end) /* by rising slot, as given tracklets are sorted */
            search_run(args, from, &kept, touching, (hr_its_range){first[0], first[arcs.second.end]}, found);
        search_run(args, from, &kept, touching, (hr_its_range){first[arcs.first.begin], first[arcs.first.end]}, found);
    }
}

HR_INLINE void search_layers(const hr_its_args *args, origins *from, int32_t place, partners *found)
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

/* Takes the waiting lanes in groups that share a table and are near in phi. */
HR_INLINE void search(const hr_its_args *args, int32_t first_slot, hr_mask waiting, partners *found)
{
    const float widest = 2.5f; /* radians */
    const hr_its_index *index = &args->index;
    hr_ints place = hr_load(index->place + first_slot);
    origins from = {.r = hr_load(index->r + first_slot),
                    .z = hr_load(index->z + first_slot),
                    .phi = hr_load(index->phi + first_slot)};
    from.over_r = 1 / from.r;
    for (uint32_t bits; (bits = hr_bits(waiting)); waiting &= ~from.wanted) {
        int32_t leader = first_slot + __builtin_ctz(bits);
        from.wanted = waiting & (place == index->place[leader]) & (hr_abs(from.phi - index->phi[leader]) < widest);
        float low = float_of(hr_least((hr_ints)hr_abs(from.phi), from.wanted));
        float high = float_of(hr_greatest((hr_ints)hr_abs(from.phi), from.wanted));
        from.mid_phi = 0.5f * (low + high), from.phi_spread = 0.5f * (high - low);
        search_layers(args, &from, index->place[leader], found);
    }
}

HR_INLINE void note_partners(const tracklet_args *args, int32_t block)
{
    const hr_its_graph *graph = &args->frame.graph;
    int32_t i = block * HR_LANES, a = graph->slots.begin + i;
    hr_mask is_free = HR_ITS_BEFORE(a, graph->slots.end) & (hr_load(args->frame.taken + a) >= args->frame.pass.graph);
    if (graph->sector.width < HR_ITS_TURN) {
        hr_floats phi = hr_select(is_free, hr_load(args->frame.index.phi + a), hr_floats_of(0));
        is_free &= HR_ITS_IN_SECTOR(hr_to_ints(phi * HR_ITS_STEPS_PER_RADIAN), graph->sector);
    }
    partners found = {.writes = false};
    search(&args->frame, a, is_free, &found);
    hr_store(graph->first_tracklet + i, found.n);
    HR_UNROLL
    for (int k = 0; k < NOTED; k++)
        if (HR_LANES > 1 || k < found.n[0])
            hr_store(args->notes + ((int64_t)block * NOTED + k) * HR_LANES, found.latest[k]);
}

HR_INLINE int32_t count_partners(const tracklet_args *args, int32_t i) { return args->frame.graph.first_tracklet[i]; }
HR_DEFINE_EXPANSION(pairs, tracklet_args, count_partners, HR_NO_FILL)

HR_INLINE void list_partners(const tracklet_args *args, int32_t block)
{
    const hr_its_graph *graph = &args->frame.graph;
    const hr_its_index *index = &args->frame.index;
    int32_t i = block * HR_LANES, first_slot = graph->slots.begin + i;
    hr_ints first = hr_load(graph->first_tracklet + i);
    hr_mask is_slot = HR_ITS_BEFORE(first_slot, graph->slots.end);
    hr_ints n = (hr_load(graph->first_tracklet + i + 1) & is_slot) - (first & is_slot);
    if (hr_any(n > NOTED)) {
        partners all = {.first = first, .tracklets = graph->tracklets, .writes = true};
        search(&args->frame, first_slot, n > NOTED, &all);
    }
    for (uint32_t bits = hr_bits(n > 0); bits; bits &= bits - 1) {
        int32_t lane = HR_LANES > 1 ? __builtin_ctz(bits) : 0, a = first_slot + lane;
        hr_its_tracklet *tracklets = graph->tracklets + first[lane];
        const int32_t *notes = args->notes + (int64_t)i * NOTED + lane;
        for (int32_t k = 0; k < n[lane]; k++) {
            int32_t b = n[lane] > NOTED ? tracklets[k].outer : notes[(int64_t)(n[lane] - 1 - k) * HR_LANES];
            tracklets[k] = (hr_its_tracklet){a, b, (index->z[a] - index->z[b]) / (index->r[a] - index->r[b])};
        }
    }
}

void HR_NAME(hr_its_find_tracklets)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_graph *graph = &frame->args.graph;
    int32_t n = graph->slots.end - graph->slots.begin;
    graph->first_tracklet = HR_TAKE(stream, int32_t, n + 1);
    tracklet_args args = {frame->args, HR_TAKE(stream, int32_t, (size_t)(n + HR_LANES) * NOTED)};
    hr_expansion plan;
    HR_RUN_FLAT(stream, note_partners, &args, hr_lane_blocks(n));
    graph->n_tracklets = hr_its_admit(frame, pairs_count(stream, &args, &plan, n, graph->first_tracklet));
    args.frame.graph.tracklets = graph->tracklets = HR_TAKE(stream, hr_its_tracklet, graph->n_tracklets);
    pairs_fill(stream, &args, &plan);
    HR_RUN_FLAT(stream, list_partners, &args, hr_lane_blocks(n));
}
