/* Many cells lie on no chain that is long enough for a road. Unless the caller wants their table, they are not made.
 * In each ROF one sweep inwards finds what can follow each tracklet, and one outwards what must follow it. */
#ifndef HR_ITS_PRUNING_H
#define HR_ITS_PRUNING_H

#include "its/frame.h"

/* cells.c has these two. */
HR_INLINE hr_its_range successors(const hr_its_tracklets *tracklets, int32_t inner);
HR_INLINE hr_mask makes_cell(const hr_its_args *args, int32_t inner, int32_t outer, int32_t end);

HR_INLINE hr_its_range hr_its_tracklets_from(const hr_its_args *args, int32_t rof, int32_t layer)
{
    const hr_its_table *table = &args->index.tables[rof * args->constants.layers.n + layer];
    const int32_t *first = args->graph.tracklets.first, *first_slot = args->index.first_slot;
    return (hr_its_range){first[hr_its_rank_of(&args->graph, first_slot[table[0].first_bin])],
                          first[hr_its_rank_of(&args->graph, first_slot[table[1].first_bin])]};
}

/* The bits that are set in any lane. */
HR_INLINE int32_t hr_its_union(hr_ints bits)
{
    HR_UNROLL
    for (int step = HR_LANES / 2; step > 0; step /= 2)
        bits |= (hr_ints)hr_permute((hr_floats)bits, hr_count_from(0) ^ step);
    return bits[0];
}

/* Only the tracklets below `last` are read: beyond it may be the next ROF, which another team writes. */
HR_INLINE hr_mask hr_its_may_make_road(const hr_its_tracklets *tracklets, int32_t inner, int32_t outer, int32_t last)
{
    if (!tracklets->needed)
        return hr_ints_of(-1);
    return hr_load_column(tracklets->sequels, outer, last) >> tracklets->needed[inner] != 0;
}

/* Counts, for each tracklet of one ROF, the cells that start with it and may lie on a road. */
HR_INLINE void hr_its_prune_rof(const hr_team *team, const hr_its_args *args, int32_t item)
{
    const hr_its_tracklets *tracklets = &args->graph.tracklets;
    int32_t rof = args->graph.rofs.begin + item, n_layers = args->constants.layers.n;
    int32_t last = hr_its_tracklets_from(args, rof, n_layers - 2).end, *first_cell = args->graph.cells.first;
    int32_t first_of_rof = hr_its_tracklets_from(args, rof, 0).begin, most_needed = args->iteration.min_length - 3;
    int32_t may_end_outermost = (int32_t)(args->iteration.last_layers >> (n_layers - 1) & 1);
    HR_FOR_RANGE (team, inner, first_of_rof, last)
        tracklets->sequels[inner] = may_end_outermost, tracklets->needed[inner] = most_needed, first_cell[inner] = 0;
    hr_barrier(team);
    for (int32_t layer = n_layers - 3; layer >= 0; layer--) {
        hr_its_range range = hr_its_tracklets_from(args, rof, layer);
        HR_FOR_RANGE (team, inner, range.begin, range.end) {
            hr_its_range next = successors(tracklets, inner);
            hr_ints sequels = {0};
            HR_FOR_STEPS (outer, next.begin, next.end)
                sequels |= makes_cell(args, inner, outer, next.end) & hr_load_column(tracklets->sequels, outer, last);
            int32_t end_layer =
                args->iteration.holes ? hr_its_layer_of(args->index.place[tracklets->outer[inner]]) : layer + 1;
            tracklets->sequels[inner] =
                hr_its_union(sequels) << 1 | (int32_t)(args->iteration.last_layers >> end_layer & 1);
        }
        hr_barrier(team);
    }
    for (int32_t layer = 0; layer < n_layers - 2; layer++) {
        hr_its_range range = hr_its_tracklets_from(args, rof, layer);
        HR_FOR_LANES (team, step, range.end - range.begin, HR_LANES) {
            int32_t first = range.begin + step;
            hr_ints sequels = hr_load_column(tracklets->sequels, first, range.end);
            HR_FOR_CHOSEN (inner, first, sequels >> 1 >> hr_load_column(tracklets->needed, first, range.end) != 0) {
                hr_its_range next = successors(tracklets, inner);
                int32_t n = 0, needed_next = hr_max(tracklets->needed[inner] - 1, 0);
                HR_FOR_STEPS (outer, next.begin, next.end)
                    HR_FOR_CHOSEN (useful, outer,
                                   makes_cell(args, inner, outer, next.end) &
                                       hr_its_may_make_road(tracklets, inner, outer, last)) {
                        hr_shared_min(team, &tracklets->needed[useful], needed_next);
                        n++;
                    }
                first_cell[inner] = n;
            }
        }
        hr_barrier(team);
    }
}

/* Counts the cells, as the first launch of their filter would. Returns false if all cells must be made. */
static inline bool hr_its_prune_cells(hr_its_frame *frame)
{
    hr_its_graph *graph = &frame->args.graph;
    if (graph->crosses_rofs || hr_is_wanted(frame->job, HR_ITS_CELLS) || hr_is_wanted(frame->job, HR_ITS_NEIGHBOURS))
        return false;
    graph->tracklets.sequels = HR_TAKE(frame->stream, int32_t, graph->tracklets.n);
    graph->tracklets.needed = HR_TAKE(frame->stream, int32_t, graph->tracklets.n);
    int32_t n_rofs = graph->rofs.end - graph->rofs.begin;
    frame->stream->busy_threads = graph->tracklets.n / hr_max(n_rofs, 1) / frame->args.constants.layers.n + 1;
    HR_RUN_TEAMS(frame->stream, hr_its_prune_rof, &frame->args, n_rofs, 1024);
    frame->stream->busy_threads = 0;
    return true;
}

#endif
