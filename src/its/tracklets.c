/* Pairs of free clusters on neighbouring layers that point to a vertex. */
#include "its/bins.h"
#include "offload/expand.h"

/* The count keeps this many partners of each cluster, and their number, so that the fill seldom searches again. */
enum { NOTED = 7 };

typedef struct {
    hr_its_args frame;
    int32_t *notes;
} tracklet_args;

typedef struct {
    float r, z, phi, over_r;
    float gap2, scattering2, resolution2; /* for this pair of layers */
    hr_its_range vertices;
} origin;

/* Where the line from a vertex leads; the tolerance is the square of that in z, or 0 if the vertex is not used. */
typedef struct {
    float slope, tolerance2;
} window;

HR_INLINE window window_of(const hr_its_args *args, const origin *from, int32_t v)
{
    const hr_its_settings *settings = &args->constants.settings;
    float z = settings->diamond_z, variance = args->iteration.vertex_variance;
    if (!args->iteration.diamond) {
        const hr_its_vertex *vertex = &args->vertices[v];
        if (vertex->upc != args->iteration.upc ||
            (args->pass.vertex >= 0 && v - args->first_vertex[vertex->rof] != args->pass.vertex))
            return (window){0, 0};
        z = vertex->z, variance *= vertex->weight;
    }
    float dz = from->z - z, slope = dz * from->over_r;
    float lever = hr_fma(from->gap2, hr_fma(from->over_r, from->over_r, 1 / hr_fma(dz, dz, 2e-8f)), 1.0f);
    float sigma2 = hr_fma((variance + from->resolution2) * slope * slope, lever, from->scattering2);
    return (window){slope, settings->n_sigma * settings->n_sigma * sigma2};
}

HR_INLINE float float_of(int32_t bits) { return ((hr_floats)hr_ints_of(bits))[0]; }

/* A bit for each z bin that the window touches. */
HR_INLINE uint64_t rows_of(const hr_its_table *table, const origin *from, window line, float nearest, float farthest)
{
    float z1 = hr_fma(line.slope, nearest, from->z), z2 = hr_fma(line.slope, farthest, from->z);
    float margin = hr_sqrt(line.tolerance2) + 1e-3f;
    int32_t low = hr_its_z_bin(table, hr_min(z1, z2) - margin), high = hr_its_z_bin(table, hr_max(z1, z2) + margin);
    return line.tolerance2 > 0 ? (UINT64_C(2) << high) - (UINT64_C(1) << low) : 0;
}

HR_INLINE hr_mask on_line(window line, hr_floats dr, hr_floats dz)
{
    hr_floats miss = hr_fma(hr_floats_of(line.slope), dr, -dz);
    return miss * miss < line.tolerance2;
}

/* Where partners go: the first `room` of them, `stride` numbers apart. */
typedef struct {
    int32_t *slots, stride, room, n;
} partners;

/* The windows of a cluster's first vertices, and the z bins of each. Those of any others are computed when needed. */
enum { KEPT = 16 };

typedef struct {
    window lines[KEPT];
    uint64_t rows[KEPT];
} windows;

/* `touching` has a bit for each kept window that reaches these slots. */
HR_INLINE void search_run(const hr_its_args *args, const origin *from, const windows *kept, uint32_t touching,
                          float max_phi, hr_its_range run, partners *found)
{
    const hr_its_index *index = &args->index;
    window first_line = touching ? kept->lines[__builtin_ctz(touching)] : (window){0, 0};
    for (int32_t b = run.begin; b < run.end; b += HR_LANES) {
        hr_floats dr = hr_load(index->r + b) - from->r, dz = hr_load(index->z + b) - from->z;
        hr_mask points = on_line(first_line, dr, dz);
        for (uint32_t others = touching & (touching - 1); others; others &= others - 1)
            points |= on_line(kept->lines[__builtin_ctz(others)], dr, dz);
        for (int32_t v = from->vertices.begin + KEPT; v < from->vertices.end; v++)
            points |= on_line(window_of(args, from, v), dr, dz);
        hr_mask near = HR_ITS_BEFORE(b, run.end) & hr_its_within_phi(hr_load(index->phi + b), from->phi, max_phi) &
                       (hr_load(args->taken + b) >= args->pass.graph);
        for (uint32_t bits = hr_bits(near & points); bits; bits &= bits - 1, found->n++)
            if (found->n < found->room)
                found->slots[(int64_t)found->n * found->stride] = b + __builtin_ctz(bits);
    }
}

HR_INLINE void search_table(const hr_its_args *args, const origin *from, const hr_its_table *table, int32_t layer,
                            float max_phi, partners *found)
{
    float nearest = float_of(args->index.reach[layer]) - from->r;
    float farthest = float_of(~args->index.reach[HR_ITS_MAX_LAYERS + layer]) - from->r;
    int32_t n_vertices = from->vertices.end - from->vertices.begin;
    windows kept;
    uint64_t rows = 0;
    for (int32_t k = 0; k < n_vertices; k++) {
        window line = window_of(args, from, from->vertices.begin + k);
        uint64_t own = table->n_z > 1 ? rows_of(table, from, line, nearest, farthest) : 1;
        rows |= own;
        if (k < KEPT)
            kept.lines[k] = line, kept.rows[k] = own;
    }
    hr_its_arcs arcs = hr_its_arcs_of(table, from->phi, max_phi + 1e-5f);
    for (; rows; rows &= rows - 1) {
        int row = __builtin_ctzll(rows);
        const int32_t *first = args->index.first_slot + table->first_bin + (int64_t)row * table->n_phi;
        uint32_t touching = 0;
        for (int32_t k = 0; k < hr_min(n_vertices, KEPT); k++)
            touching |= (uint32_t)(kept.rows[k] >> row & 1) << k;
        if (arcs.second.end) /* by rising slot, as given tracklets are sorted */
            search_run(args, from, &kept, touching, max_phi, (hr_its_range){first[0], first[arcs.second.end]}, found);
        search_run(args, from, &kept, touching, max_phi, (hr_its_range){first[arcs.first.begin], first[arcs.first.end]},
                   found);
    }
}

HR_INLINE int32_t search(const hr_its_args *args, int32_t a, partners found)
{
    const hr_its_settings *settings = &args->constants.settings;
    const hr_its_layers *layers = &args->constants.layers;
    const hr_its_index *index = &args->index;
    int32_t rof = hr_its_rof_of(index->place[a]), layer = hr_its_layer_of(index->place[a]);
    if (args->taken[a] < args->pass.graph || layer == layers->n - 1 || args->rof_state[rof] != HR_ITS_ACTIVE)
        return 0;
    int32_t reach = settings->neighbouring_vertices ? settings->delta_rof : 0;
    origin from = {.r = index->r[a],
                   .z = index->z[a],
                   .phi = index->phi[a],
                   .over_r = 1 / index->r[a],
                   .resolution2 = layers->resolution2[layer],
                   .vertices = {0, 1}};
    if (!args->iteration.diamond)
        from.vertices = (hr_its_range){args->first_vertex[hr_max(rof - reach, 0)],
                                       args->first_vertex[hr_min(rof + reach + 1, args->n_rofs)]};
    if (from.vertices.begin == from.vertices.end)
        return 0;
    int32_t first_rof = hr_max(rof - settings->delta_rof, args->graph.rofs.begin);
    int32_t end_rof = hr_min(rof + settings->delta_rof + 1, args->graph.rofs.end);
    for (int32_t outer = layer + 1, last = hr_min(outer + (args->iteration.holes > 0), layers->n - 1); outer <= last;
         outer++) {
        float gap = layers->radius[outer] - layers->radius[layer];
        from.gap2 = gap * gap, from.scattering2 = args->iteration.scattering2[outer - layer - 1][layer];
        for (int32_t other = first_rof; other < end_rof; other++) {
            const hr_its_table *table = &index->tables[other * layers->n + outer];
            if (table->n_z && args->rof_state[other] == HR_ITS_ACTIVE)
                search_table(args, &from, table, outer, args->iteration.max_phi[outer - layer - 1][layer], &found);
        }
    }
    return found.n;
}

HR_INLINE int32_t count_partners(const tracklet_args *args, int32_t i)
{
    int32_t *notes = args->notes + (int64_t)i * (NOTED + 1);
    int32_t n = search(&args->frame, args->frame.graph.slots.begin + i, (partners){notes + 1, 1, NOTED, 0});
    if (n)
        notes[0] = n;
    return n;
}

HR_INLINE void list_partners(const tracklet_args *args, int32_t i, int32_t first)
{
    const hr_its_index *index = &args->frame.index;
    const int32_t *notes = args->notes + (int64_t)i * (NOTED + 1);
    hr_its_tracklet *tracklets = args->frame.graph.tracklets + first;
    int32_t a = args->frame.graph.slots.begin + i, n = notes[0];
    if (n > NOTED)
        search(&args->frame, a, (partners){&tracklets->outer, sizeof *tracklets / sizeof(int32_t), n, 0});
    for (int32_t k = 0; k < n; k++) {
        int32_t b = n > NOTED ? tracklets[k].outer : notes[k + 1];
        tracklets[k] = (hr_its_tracklet){a, b, (index->z[a] - index->z[b]) / (index->r[a] - index->r[b])};
    }
}

HR_DEFINE_EXPANSION(pairs, tracklet_args, count_partners, list_partners)

void HR_NAME(hr_its_find_tracklets)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_graph *graph = &frame->args.graph;
    int32_t n = graph->slots.end - graph->slots.begin;
    graph->first_tracklet = HR_TAKE(stream, int32_t, n + 1);
    tracklet_args args = {frame->args, HR_TAKE(stream, int32_t, (size_t)n *(NOTED + 1))};
    hr_expansion plan;
    graph->n_tracklets = hr_its_admit(frame, pairs_count(stream, &args, &plan, n, graph->first_tracklet));
    args.frame.graph.tracklets = graph->tracklets = HR_TAKE(stream, hr_its_tracklet, graph->n_tracklets);
    pairs_fill(stream, &args, &plan);
}
