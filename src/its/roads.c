/* The stage "roads". Reads the cells and their links; writes the chains of the pass's length on free clusters, each
 * followed inwards from its last cell with the Kalman filter. */
#include "its/kernels/prefetch.h"
#include "its/transport.h"

/* The count keeps the further cells of the first few roads from each cell, so that most need no second walk. */
enum { SAVED = 12 };

HR_INLINE void summarise_cell(const hr_its_args *args, int32_t cell)
{
    const hr_its_graph *graph = &args->graph;
    const hr_its_tracklets *tracklets = &graph->tracklets;
    int32_t outer = graph->cells.outer[cell], last = tracklets->outer[outer];
    int32_t layer = hr_its_layer_of(args->index.place[last]),
            level = hr_its_uses_levels(args) ? graph->levels[cell] : 0;
    int32_t sequels = tracklets->sequels ? tracklets->sequels[outer] : (1 << (args->constants.layers.n - layer)) - 1;
    bool may_start = graph->links.first[cell] < graph->links.first[cell + 1];
    graph->summaries[cell] = (hr_its_summary){last, (uint16_t)sequels, (uint8_t)layer, (uint8_t)level};
    graph->road_lengths[cell] = may_start ? sequels << 3 : 0;
    if (hr_its_uses_levels(args))
        graph->road_lengths[cell] = (int32_t)(args->iteration.last_layers >> layer & 1) << (level + 2);
}

/* Where levels count, they fix a cell's place in a road. So each cell can know the lengths of the roads through it: it
 * starts with that of those which end on it, and the links hand them inwards. A lone thread takes all levels at once.
 */
HR_INLINE void hand_lengths_inwards(const hr_its_args *args, int32_t i)
{
    const hr_its_graph *graph = &args->graph;
    int32_t link = graph->links.n - 1 - i, inner = graph->links.inner[link], outer = graph->links.outer[link];
    outer = outer < 0 ? inner : outer;
    bool follows = graph->levels[outer] == graph->levels[inner] + 1;
    if (!graph->sweep)
        graph->road_lengths[inner] |= graph->road_lengths[outer] & -(int32_t)follows;
    else if (follows && graph->levels[inner] == graph->sweep)
        __atomic_fetch_or(&graph->road_lengths[inner], graph->road_lengths[outer], __ATOMIC_RELAXED);
}

void HR_NAME(hr_its_summarise_cells)(hr_its_frame *frame)
{
    hr_its_graph *graph = &frame->args.graph;
    graph->summaries = HR_TAKE(frame->stream, hr_its_summary, graph->cells.n);
    graph->road_lengths = HR_TAKE(frame->stream, int32_t, graph->cells.n);
    HR_RUN_FLAT(frame->stream, summarise_cell, &frame->args, graph->cells.n);
    int32_t first = hr_its_sweeps_once(frame) ? 0 : frame->args.constants.layers.n - 3;
    for (graph->sweep = first; hr_its_uses_levels(&frame->args) && graph->sweep >= hr_min(first, 1); graph->sweep--)
        HR_RUN_FLAT(frame->stream, hand_lengths_inwards, &frame->args, graph->links.n);
}

/* Whether a chain that starts on `first_layer` can have this cell at `depth`, and still reach its length. */
HR_INLINE bool may_follow(const hr_its_args *args, int32_t number, int32_t depth, int32_t first_layer)
{
    if (hr_its_uses_levels(args) && !(args->graph.road_lengths[number] >> args->pass.length & 1))
        return false;
    hr_its_summary cell = args->graph.summaries[number];
    int32_t layer = cell.last_layer, to_come = args->pass.length - 3 - depth;
    bool has_level = cell.level == (hr_its_uses_levels(args) ? depth + 1 : 0);
    return has_level & (args->taken[cell.last_slot] == HR_ITS_FREE) & (cell.sequels >> to_come) &
           (layer - first_layer - 2 - depth <= args->iteration.holes) &
           ((to_come > 0) | args->iteration.last_layers >> layer);
}

/* `cells` are those after the first. */
HR_INLINE void write_road(const hr_its_args *args, int64_t road, int32_t start, const int32_t *cells)
{
    const hr_its_graph *graph = &args->graph;
    int32_t length = args->pass.length, *slots = args->roads.slots + road * length;
    slots[0] = graph->tracklets.inner[graph->cells.inner[start]],
    slots[1] = graph->tracklets.outer[graph->cells.inner[start]];
    slots[2] = graph->summaries[start].last_slot;
    for (int32_t k = 3; k < length; k++)
        slots[k] = graph->summaries[cells[k - 3]].last_slot;
    args->roads.from[road] = cells[length - 4];
}

/* Walks all the chains from one cell, depth first. Unless `road` is negative, it writes them from there on. */
HR_INLINE int32_t walk(const hr_its_args *args, int32_t start, int32_t road)
{
    enum { MOST_ROADS = 1 << 20, MOST_STEPS = 1 << 24 }; /* beyond these, the count passes any max_candidates */
    const hr_its_graph *graph = &args->graph;
    int32_t tracklet = graph->cells.inner[start], length = args->pass.length;
    int32_t a = graph->tracklets.inner[tracklet], b = graph->tracklets.outer[tracklet];
    int32_t first_layer = hr_its_layer_of(args->index.place[a]);
    bool is_free = (args->taken[a] == HR_ITS_FREE) & (args->taken[b] == HR_ITS_FREE);
    if (!(is_free & may_follow(args, start, 0, first_layer)) || !hr_its_owns(args, a, args->index.phi))
        return 0;

    int32_t path[HR_ITS_MAX_LAYERS], n = 0, depth = 1; /* path[k] is the link to the cell at depth k */
    int32_t link = graph->links.first[start], end = graph->links.first[start + 1];
    for (int32_t steps = 0; steps < MOST_STEPS && n < MOST_ROADS; steps++) {
        if (link == end) {
            if (--depth == 0)
                return n;
            link = path[depth] + 1, end = graph->links.first[graph->links.inner[path[depth]] + 1];
            continue;
        }
        int32_t cell = graph->links.outer[link];
        path[depth] = link++;
        if (cell < 0 || !may_follow(args, cell, depth, first_layer))
            continue;
        if (depth < length - 3) {
            depth++, link = graph->links.first[cell], end = graph->links.first[cell + 1];
            continue;
        }
        int32_t cells[HR_ITS_MAX_LAYERS], *saved = graph->saved + (int64_t)start * SAVED;
        for (int32_t k = 0; k < depth; k++) {
            cells[k] = graph->links.outer[path[k + 1]];
            if (n * depth + k < SAVED)
                saved[n * depth + k] = cells[k];
        }
        if (road >= 0)
            write_road(args, road + n, start, cells);
        n++;
    }
    return INT32_MAX;
}

HR_INLINE void count_roads(const hr_its_args *args, int32_t block)
{
    const hr_its_graph *graph = &args->graph;
    int32_t first = block * HR_LANES;
    hr_mask may_start = (hr_load(graph->road_lengths + first) & 1 << args->pass.length) != 0;
    if (hr_its_uses_levels(args))
        may_start &= hr_load(graph->levels + first) == 1;
    hr_store(args->graph.first_road + first, hr_ints_of(0));
    HR_FOR_CHOSEN (cell, first, may_start & (hr_count_from(first) < graph->cells.n))
        args->graph.first_road[cell] = walk(args, cell, -1);
}

HR_INLINE void fill_roads(const hr_its_args *args, int32_t block)
{
    int32_t depth = args->pass.length - 3;
    HR_FOR_CHOSEN (cell, block * HR_LANES, hr_have_items(args->graph.first_road, block, args->graph.cells.n)) {
        int32_t first = args->graph.first_road[cell], n = args->graph.first_road[cell + 1] - first;
        if (n * depth > SAVED)
            walk(args, cell, first);
        else
            for (int64_t i = 0; i < n; i++)
                write_road(args, first + i, cell, args->graph.saved + (int64_t)cell * SAVED + i * depth);
    }
}

HR_INLINE hr_reals read_chi2(const hr_its_constants *constants, const hr_its_track *track)
{
    return constants->settings.truncate_chi2 ? hr_its_trunc(track->chi2) : track->chi2;
}

HR_INLINE void follow_roads(const hr_its_args *args, int32_t block)
{
    const hr_its_constants *constants = &args->constants;
    const hr_its_rules rules = hr_its_track_rules(constants);
    bool uses_map = constants->settings.material == HR_ITS_MAP;
    int32_t length = args->pass.length;
    hr_ints road = hr_block_items(block, args->roads.n), first = road * length;
    hr_ints from = hr_its_layers_of(&args->index, hr_gather(args->roads.slots, first + (length - 3)));
    hr_its_track track;
    hr_its_load_track(&track, args->graph.states, HR_ITS_STATE_FLOATS,
                      hr_load_block(args->roads.from, block, args->roads.n), HR_ITS_STATE_FLOATS);
    hr_its_prefetch_states(&args->graph, args->roads.from, args->roads.n, block);
    hr_its_prefetch_hits(args, NULL, args->roads.n, length - 3, block);
    for (int32_t k = length - 4; k >= 0 && hr_any(track.ok); k--) {
        hr_ints slot = hr_gather(args->roads.slots, first + k), to = hr_its_next_layers(args, from, -1, slot);
        hr_its_hit hit = hr_its_load_hit(args->index.hits, slot);
        hr_its_move_to(&track, &hit, from, to, 1, constants, uses_map, &rules);
        if (!uses_map)
            hr_its_cross_own_layer(&track, to, 1, &constants->layers, &rules);
        hr_reals chi2 = hr_its_update(&track, &hit, &rules);
        track.ok &= (chi2 >= 0) & (chi2 <= constants->settings.max_chi2);
        track.chi2 = read_chi2(constants, &track) + chi2;
        from = to;
    }
    hr_store(args->roads.chi2 + (int64_t)block * HR_LANES,
             hr_narrow(hr_select(track.ok, hr_max(read_chi2(constants, &track), hr_reals_of(0)), hr_reals_of(-1))));
    hr_its_store_track(&track, args->roads.states, HR_ITS_SEED_FLOATS, road, HR_ITS_SEED_FLOATS);
}

void HR_NAME(hr_its_find_roads)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_args *args = &frame->args;
    int32_t n_cells = args->graph.cells.n;
    args->graph.first_road = HR_TAKE(stream, int32_t, n_cells + 1);
    args->graph.saved = HR_TAKE(stream, int32_t, (size_t)n_cells *SAVED);
    HR_RUN_FLAT(stream, count_roads, args, hr_lane_blocks(n_cells));
    int32_t n = hr_its_offsets(frame, args->graph.first_road, n_cells);
    args->roads = hr_its_open_candidates(stream, &stream->work, n, args->pass.length, HR_ITS_SEED_FLOATS);
    args->roads.from = HR_TAKE(stream, int32_t, n);
    HR_RUN_FLAT_BY(stream, fill_roads, args, n ? hr_lane_blocks(n_cells) : 0, 8);
    HR_RUN_FLAT_BY(stream, follow_roads, args, hr_lane_blocks(n), 4);
}
