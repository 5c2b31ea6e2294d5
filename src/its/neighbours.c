/* The stage "neighbours". Reads the cells; writes links between those that share a tracklet and whose states agree.
 * A cell's level is the length of the longest chain of links that ends on it. */
#include "its/kernels/prefetch.h"
#include "its/transport.h"

/* The cells whose inner tracklet is this one's outer tracklet. */
HR_INLINE hr_its_range successors(const hr_ordered_pairs *cells, int32_t inner)
{
    const int32_t *first = cells->first + cells->outer[inner];
    return (hr_its_range){first[0], first[1]};
}

/* The cuts before the states are compared, for the successors `outer`, `outer` + 1, ... below `end`. */
HR_INLINE hr_mask may_link(const hr_its_args *args, int32_t inner, int32_t outer, int32_t end)
{
    const hr_ordered_pairs *cells = &args->graph.cells;
    const hr_its_tracklets *tracklets = &args->graph.tracklets;
    const int32_t *levels = args->graph.levels;
    hr_mask passes = (hr_count_from(outer) < end) & (hr_load(levels + outer) != 0) & (hr_ints_of(levels[inner]) != 0);
    if (!hr_its_limits_span(args) || !hr_any(passes))
        return passes;
    int32_t first = cells->inner[inner];
    hr_ints last = hr_load(cells->outer + outer) & passes;
    return passes & hr_its_span_fits(args, tracklets->inner[first], tracklets->outer[first],
                                     hr_gather(tracklets->inner, last), hr_gather(tracklets->outer, last));
}

HR_INLINE void join_cells(const hr_its_args *args, int32_t block)
{
    const hr_its_graph *graph = &args->graph;
    HR_FOR_OWNERS (&graph->links, inner, block, graph->cells.n) {
        hr_its_range next = successors(&graph->cells, inner);
        HR_FILTER_IN_ORDER(&graph->links, inner, outer, next.begin, next.end, may_link(args, inner, outer, next.end))
    }
}

/* The chi2 of the difference between the two states, on the plane of the inner one. */
HR_INLINE void compare_states(const hr_its_args *args, int32_t block)
{
    const hr_its_graph *graph = &args->graph;
    const hr_its_rules rules = hr_its_single_step(&args->constants);
    hr_ints inner_cell = hr_load_block(graph->links.inner, block, graph->links.n);
    hr_ints outer_cell = hr_load_block(graph->links.outer, block, graph->links.n);
    hr_its_track inner, outer;
    hr_its_load_track(&outer, graph->states, HR_ITS_STATE_FLOATS, outer_cell, HR_ITS_STATE_FLOATS);
    hr_its_load_track(&inner, graph->states, HR_ITS_STATE_FLOATS, inner_cell, HR_ITS_STATE_FLOATS);
    hr_its_prefetch_states(graph, graph->links.outer, graph->links.n, block);
    hr_its_rotate(&outer, inner.cos_alpha, inner.sin_alpha, &rules);
    hr_its_propagate(&outer, inner.x, &rules);

    hr_reals sum[HR_TRIANGLE(HR_ITS_ORDER)], weighted[HR_ITS_ORDER], chi2 = {0};
    HR_EACH (i, HR_TRIANGLE(HR_ITS_ORDER))
        sum[i] = inner.c[i] + outer.c[i];
    HR_EACH (i, HR_ITS_ORDER)
        weighted[i] = inner.p[i] - outer.p[i];
    hr_real_mask is_definite = hr_factor(HR_ITS_ORDER, sum); /* if rounding has spoilt it, the road decides */
    hr_solve(HR_ITS_ORDER, sum, weighted);
    HR_EACH (i, HR_ITS_ORDER)
        chi2 = hr_fma(inner.p[i] - outer.p[i], weighted[i], chi2);
    hr_real_mask agrees = outer.ok & (~is_definite | (chi2 <= args->constants.settings.max_chi2));
    hr_store(graph->agreed + (int64_t)block * HR_LANES, outer_cell | ~hr_narrow_mask(agrees));
}

void HR_NAME(hr_its_find_neighbours)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_args *args = &frame->args;
    hr_its_graph *graph = &args->graph;
    graph->links.first = HR_TAKE(stream, int32_t, graph->cells.n + 1);
    HR_RUN_FLAT(stream, join_cells, args, hr_lane_blocks(graph->cells.n));
    hr_its_open_pairs(frame, &graph->links, graph->cells.n);
    graph->agreed = HR_TAKE(stream, int32_t, graph->links.n);
    HR_RUN_FLAT(stream, join_cells, args, hr_lane_blocks(graph->cells.n));
    HR_RUN_FLAT(stream, compare_states, args, hr_lane_blocks(graph->links.n));
    graph->links.outer = graph->agreed;
}

HR_INLINE void raise_level(const hr_its_args *args, int32_t link)
{
    const hr_its_graph *graph = &args->graph;
    int32_t inner = graph->links.inner[link], outer = graph->links.outer[link];
    int32_t *level = &graph->levels[outer < 0 ? inner : outer];
    if (!graph->sweep)
        *level = hr_max(*level, graph->levels[inner] + (outer >= 0));
    else if ((outer >= 0) & (hr_atomic_read(&graph->levels[inner]) >= graph->sweep))
        hr_atomic_write(level, graph->sweep + 1);
}

void HR_NAME(hr_its_settle_levels)(hr_its_frame *frame)
{
    hr_its_graph *graph = &frame->args.graph;
    int32_t last = hr_its_sweeps_once(frame) ? 0 : frame->args.constants.layers.n - 3;
    for (graph->sweep = hr_min(last, 1); graph->sweep <= last; graph->sweep++)
        HR_RUN_FLAT(frame->stream, raise_level, &frame->args, graph->links.n);
}
