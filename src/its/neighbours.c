/* The stage "neighbours". Reads the cells; writes links between those that share a tracklet and whose states agree.
 * A cell's level is the length of the longest chain of links that ends on it. */
#include "its/frame.h"
#include "its/transport.h"

HR_INLINE bool may_link(const hr_its_args *args, int32_t inner, int32_t outer)
{
    const hr_its_graph *graph = &args->graph;
    if (!graph->level[outer])
        return false;
    if (!args->constants.settings.limit_span)
        return true;
    hr_its_tracklet first = graph->tracklets[graph->cells[inner].inner];
    hr_its_tracklet last = graph->tracklets[graph->cells[outer].outer];
    return hr_its_span_fits(args, first.inner, first.outer, last.inner, last.outer);
}

HR_INLINE int32_t list_links(const hr_its_args *args, int32_t inner, int32_t first, bool writes)
{
    const hr_its_graph *graph = &args->graph;
    if (!graph->level[inner])
        return 0;
    const int32_t *range = graph->first_cell + graph->cells[inner].outer;
    int32_t link = first;
    for (int32_t outer = range[0], end = range[1]; outer < end; outer++) {
        bool links = may_link(args, inner, outer);
        if (writes && links)
            graph->link_inner[link] = inner, graph->link_outer[link] = outer;
        link += links;
    }
    return link - first;
}

HR_INLINE void count_links(const hr_its_args *args, int32_t inner)
{
    args->graph.first_link[inner] = list_links(args, inner, 0, false);
}

HR_INLINE void fill_links(const hr_its_args *args, int32_t inner)
{
    const int32_t *first = args->graph.first_link + inner;
    if (first[0] < first[1])
        list_links(args, inner, first[0], true);
}

/* The chi2 of the difference between the two states, on the plane of the inner one. */
HR_INLINE void compare_states(const hr_its_args *args, int32_t block)
{
    const hr_its_graph *graph = &args->graph;
    const hr_its_rules rules = hr_its_single_step(&args->constants);
    hr_ints link = hr_block_items(block, graph->n_links), outer_cell = hr_gather(graph->link_outer, link);
    hr_its_track inner, outer;
    hr_its_load_track(&outer, graph->cell_states, HR_ITS_STATE_FLOATS, outer_cell, HR_ITS_STATE_FLOATS);
    hr_its_load_track(&inner, graph->cell_states, HR_ITS_STATE_FLOATS, hr_gather(graph->link_inner, link),
                      HR_ITS_STATE_FLOATS);
    hr_its_rotate(&outer, inner.cos_alpha, inner.sin_alpha, &rules);
    hr_its_propagate(&outer, inner.x, &rules);

    hr_its_reals sum[HR_TRIANGLE(HR_ITS_ORDER)], weighted[HR_ITS_ORDER], chi2 = {0};
    HR_UNROLL
    for (int i = 0; i < HR_TRIANGLE(HR_ITS_ORDER); i++)
        sum[i] = inner.c[i] + outer.c[i];
    HR_UNROLL
    for (int i = 0; i < HR_ITS_ORDER; i++)
        weighted[i] = inner.p[i] - outer.p[i];
    hr_its_mask is_definite = hr_factor(HR_ITS_ORDER, sum); /* if rounding has spoilt it, the road decides */
    hr_solve(HR_ITS_ORDER, sum, weighted);
    HR_UNROLL
    for (int i = 0; i < HR_ITS_ORDER; i++)
        chi2 = hr_fma(inner.p[i] - outer.p[i], weighted[i], chi2);
    hr_its_mask agrees = outer.ok & (~is_definite | (chi2 <= args->constants.settings.max_chi2));
    hr_store(graph->link_outer + (int64_t)block * HR_LANES, outer_cell | ~hr_its_narrow_mask(agrees));
}

void HR_NAME(hr_its_find_neighbours)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_args *args = &frame->args;
    hr_its_graph *graph = &args->graph;
    graph->first_link = HR_TAKE(stream, int32_t, graph->n_cells + 1);
    HR_RUN_FLAT(stream, count_links, args, graph->n_cells);
    graph->n_links = hr_its_offsets(frame, graph->first_link, graph->n_cells);
    graph->link_inner = HR_TAKE(stream, int32_t, graph->n_links);
    graph->link_outer = HR_TAKE(stream, int32_t, graph->n_links);
    HR_RUN_FLAT(stream, fill_links, args, graph->n_cells);
    HR_RUN_FLAT(stream, compare_states, args, hr_lane_blocks(graph->n_links));
}

typedef struct {
    hr_its_graph graph;
    int32_t level;
} level_args;

HR_INLINE void raise_level(const level_args *args, int32_t link)
{
    int32_t outer = args->graph.link_outer[link];
    if ((outer >= 0) & (hr_atomic_read(&args->graph.level[args->graph.link_inner[link]]) >= args->level))
        hr_atomic_write(&args->graph.level[outer], args->level + 1);
}

void HR_NAME(hr_its_settle_levels)(hr_its_frame *frame)
{
    for (level_args args = {frame->args.graph, 1}; args.level < frame->args.constants.layers.n - 2; args.level++)
        HR_RUN_FLAT(frame->stream, raise_level, &args, args.graph.n_links);
}
