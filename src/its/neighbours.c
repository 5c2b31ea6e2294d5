/* The stage "neighbours". Reads the cells; writes links between those that share a tracklet and whose states agree.
 * A cell's level is the length of the longest chain of links that ends on it. */
#include "its/kernels/prefetch.h"
#include "its/transport.h"

typedef struct {
    hr_its_args frame;
    int32_t *successor; /* by link: its outer cell, whether or not they agree */
} link_args;

/* The cells whose inner tracklet is this one's outer tracklet. */
HR_INLINE hr_its_range successors(const hr_its_cells *cells, int32_t inner)
{
    const int32_t *first = cells->first + cells->outer[inner];
    return (hr_its_range){first[0], first[1]};
}

/* The cuts before the states are compared, for the successors `outer`, `outer` + 1, ... below `end`. */
HR_INLINE hr_mask may_link(const hr_its_args *args, int32_t inner, int32_t outer, int32_t end)
{
    const hr_its_cells *cells = &args->graph.cells;
    const hr_its_tracklets *tracklets = &args->graph.tracklets;
    hr_mask passes =
        HR_ITS_BEFORE(outer, end) & (hr_load(cells->level + outer) != 0) & (hr_ints_of(cells->level[inner]) != 0);
    if (!hr_its_limits_span(args) || !hr_any(passes))
        return passes;
    int32_t first = cells->inner[inner];
    hr_ints last = hr_load(cells->outer + outer) & passes;
    return passes & hr_its_span_fits(args, tracklets->inner[first], tracklets->outer[first],
                                     hr_gather(tracklets->inner, last), hr_gather(tracklets->outer, last));
}

HR_INLINE void count_links(const hr_its_args *args, int32_t inner)
{
    hr_its_range next = successors(&args->graph.cells, inner);
    int32_t n = 0;
    HR_ITS_FOR_RANGE (outer, next.begin, next.end)
        n += hr_its_count(may_link(args, inner, outer, next.end));
    args->graph.links.first[inner] = n;
}

HR_INLINE void fill_links(const link_args *all, int32_t block)
{
    const hr_its_args *args = &all->frame;
    const hr_its_links *links = &args->graph.links;
    HR_ITS_FOR_EACH (inner, block * HR_LANES, hr_its_has_items(links->first, block, args->graph.cells.n)) {
        hr_its_range next = successors(&args->graph.cells, inner);
        int32_t link = links->first[inner];
        HR_ITS_FOR_RANGE (outer, next.begin, next.end)
            HR_ITS_FOR_EACH (linked, outer, may_link(args, inner, outer, next.end))
                links->inner[link] = inner, all->successor[link++] = linked;
    }
}

/* The chi2 of the difference between the two states, on the plane of the inner one. */
HR_INLINE void compare_states(const link_args *all, int32_t block)
{
    const hr_its_args *args = &all->frame;
    const hr_its_graph *graph = &args->graph;
    const hr_its_rules rules = hr_its_single_step(&args->constants);
    hr_ints inner_cell = hr_its_load_block(graph->links.inner, block, graph->links.n);
    hr_ints outer_cell = hr_its_load_block(all->successor, block, graph->links.n);
    hr_its_track inner, outer;
    hr_its_load_track(&outer, graph->cells.states, HR_ITS_STATE_FLOATS, outer_cell, HR_ITS_STATE_FLOATS);
    hr_its_load_track(&inner, graph->cells.states, HR_ITS_STATE_FLOATS, inner_cell, HR_ITS_STATE_FLOATS);
    hr_its_prefetch_states(graph, all->successor, graph->links.n, block);
    hr_its_rotate(&outer, inner.cos_alpha, inner.sin_alpha, &rules);
    hr_its_propagate(&outer, inner.x, &rules);

    hr_reals sum[HR_TRIANGLE(HR_ITS_ORDER)], weighted[HR_ITS_ORDER], chi2 = {0};
    HR_UNROLL
    for (int i = 0; i < HR_TRIANGLE(HR_ITS_ORDER); i++)
        sum[i] = inner.c[i] + outer.c[i];
    HR_UNROLL
    for (int i = 0; i < HR_ITS_ORDER; i++)
        weighted[i] = inner.p[i] - outer.p[i];
    hr_real_mask is_definite = hr_factor(HR_ITS_ORDER, sum); /* if rounding has spoilt it, the road decides */
    hr_solve(HR_ITS_ORDER, sum, weighted);
    HR_UNROLL
    for (int i = 0; i < HR_ITS_ORDER; i++)
        chi2 = hr_fma(inner.p[i] - outer.p[i], weighted[i], chi2);
    hr_real_mask agrees = outer.ok & (~is_definite | (chi2 <= args->constants.settings.max_chi2));
    hr_store(graph->links.outer + (int64_t)block * HR_LANES, outer_cell | ~hr_narrow_mask(agrees));
}

void HR_NAME(hr_its_find_neighbours)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_args *args = &frame->args;
    hr_its_links *links = &args->graph.links;
    int32_t n_cells = args->graph.cells.n;
    links->first = HR_TAKE(stream, int32_t, n_cells + 1);
    HR_RUN_FLAT(stream, count_links, args, n_cells);
    links->n = hr_its_offsets(frame, links->first, n_cells);
    links->inner = HR_TAKE(stream, int32_t, links->n);
    links->outer = HR_TAKE(stream, int32_t, links->n);
    hr_mark mark = hr_arena_mark(&stream->work);
    link_args all = {*args, HR_TAKE(stream, int32_t, links->n)};
    HR_RUN_FLAT(stream, fill_links, &all, hr_lane_blocks(n_cells));
    HR_RUN_FLAT(stream, compare_states, &all, hr_lane_blocks(links->n));
    hr_arena_rewind(&stream->work, mark);
}

typedef struct {
    hr_its_links links;
    int32_t *level, sweep;
} level_args;

HR_INLINE void raise_level(const level_args *args, int32_t link)
{
    int32_t outer = args->links.outer[link];
    if ((outer >= 0) & (hr_atomic_read(&args->level[args->links.inner[link]]) >= args->sweep))
        hr_atomic_write(&args->level[outer], args->sweep + 1);
}

HR_INLINE void raise_level_in_order(const level_args *args, int32_t link)
{
    int32_t inner = args->links.inner[link], outer = args->links.outer[link];
    int32_t *level = &args->level[outer < 0 ? inner : outer];
    *level = hr_max(*level, args->level[inner] + (outer >= 0));
}

/* Within a ROF the links are in the order of their layers, so a lone thread needs only one sweep. */
void HR_NAME(hr_its_settle_levels)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    const hr_its_graph *graph = &frame->args.graph;
    level_args args = {graph->links, graph->cells.level, 1};
    if (!stream->calls && stream->threads == 1 && !graph->crosses_rofs)
        HR_RUN_FLAT(stream, raise_level_in_order, &args, args.links.n);
    else
        for (; args.sweep < frame->args.constants.layers.n - 2; args.sweep++)
            HR_RUN_FLAT(stream, raise_level, &args, args.links.n);
}
