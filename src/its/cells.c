/* The stage "cells". Reads the tracklets; writes the pairs of them that have a common cluster and like slopes, each
 * with the state of a Kalman filter from its outer cluster to its inner one. */
#include "its/kernels/prefetch.h"
#include "its/transport.h"

typedef struct {
    hr_its_args frame;
    int32_t *needed; /* by inner tracklet: how many more must follow its cell, to make a road. NULL to list all cells */
} cell_args;

/* The tracklets that start where this one ends. */
HR_INLINE hr_its_range successors(const hr_its_tracklets *tracklets, int32_t inner)
{
    const int32_t *first = tracklets->first + tracklets->outer_rank[inner];
    return (hr_its_range){first[0], first[1]};
}

/* The cuts, for the successors `outer`, `outer` + 1, ... below `end`. */
HR_INLINE hr_mask makes_cell(const hr_its_args *args, int32_t inner, int32_t outer, int32_t end)
{
    const hr_its_tracklets *tracklets = &args->graph.tracklets;
    hr_floats slope_change = hr_abs(tracklets->slope[inner] - hr_load(tracklets->slope + outer));
    hr_mask passes = HR_ITS_BEFORE(outer, end) & (slope_change < args->iteration.max_slope_change);
    if (tracklets->bend) { /* a track from the beam turns about it at a steady rate */
        float most = args->iteration.max_bend_change[hr_its_layer_of(args->index.place[tracklets->outer[inner]])];
        passes &= hr_abs(tracklets->bend[inner] - hr_load(tracklets->bend + outer)) < most;
    }
    if ((args->iteration.holes != 1 && !hr_its_limits_span(args)) || !hr_any(passes))
        return passes;
    int32_t a = tracklets->inner[inner], b = tracklets->outer[inner];
    hr_ints c = hr_load(tracklets->outer + outer) & passes;
    if (hr_its_limits_span(args))
        passes &= hr_its_span_fits(args, a, b, c, c);
    int32_t first_layer = hr_its_layer_of(args->index.place[a]);
    if (args->iteration.holes == 1 && hr_its_layer_of(args->index.place[b]) - first_layer > 1)
        passes &= hr_its_layers_of(&args->index, c) - first_layer <= 3;
    return passes;
}

HR_INLINE void count_all_cells(const cell_args *args, int32_t inner)
{
    hr_its_range next = successors(&args->frame.graph.tracklets, inner);
    int32_t n = 0;
    HR_ITS_FOR_RANGE (outer, next.begin, next.end)
        n += hr_its_count(makes_cell(&args->frame, inner, outer, next.end));
    args->frame.graph.cells.first[inner] = n;
}

/* Many cells lie on no chain that is long enough for a road. Unless the caller wants their table, they are not made.
 * In each ROF one sweep inwards finds what can follow each tracklet, and one outwards what must follow it. */

HR_INLINE hr_its_range tracklets_from(const hr_its_args *args, int32_t rof, int32_t layer)
{
    const hr_its_table *table = &args->index.tables[rof * args->constants.layers.n + layer];
    const int32_t *first = args->graph.tracklets.first, *first_slot = args->index.first_slot;
    return (hr_its_range){first[hr_its_rank_of(&args->graph, first_slot[table[0].first_bin])],
                          first[hr_its_rank_of(&args->graph, first_slot[table[1].first_bin])]};
}

/* Only the tracklets below `last` are read: beyond it is the next ROF, which another team writes. */
HR_INLINE hr_mask makes_useful_cell(const cell_args *args, int32_t inner, int32_t outer, int32_t end, int32_t last)
{
    hr_mask passes = makes_cell(&args->frame, inner, outer, end);
    if (!args->needed)
        return passes;
    return passes & (hr_load_column(args->frame.graph.tracklets.sequels, outer, last) >> args->needed[inner] != 0);
}

HR_INLINE void count_useful_cells(const hr_team *team, const cell_args *all, int32_t item)
{
    const hr_its_args *args = &all->frame;
    const hr_its_tracklets *tracklets = &args->graph.tracklets;
    int32_t rof = args->graph.rofs.begin + item, n_layers = args->constants.layers.n;
    int32_t last = tracklets_from(args, rof, n_layers - 2).end, *first_cell = args->graph.cells.first;
    for (int32_t layer = n_layers - 2; layer >= 0; layer--) {
        hr_its_range range = tracklets_from(args, rof, layer);
        HR_FOR_RANGE (team, inner, range.begin, range.end) {
            hr_its_range next = successors(tracklets, inner);
            hr_ints sequels = {0};
            HR_ITS_FOR_RANGE (outer, next.begin, next.end)
                sequels |= makes_cell(args, inner, outer, next.end) & hr_load_column(tracklets->sequels, outer, last);
            int32_t end_layer =
                args->iteration.holes ? hr_its_layer_of(args->index.place[tracklets->outer[inner]]) : layer + 1;
            tracklets->sequels[inner] =
                hr_its_union(sequels) << 1 | (int32_t)(args->iteration.last_layers >> end_layer & 1);
            all->needed[inner] = args->iteration.min_length - 3, first_cell[inner] = 0;
        }
        hr_barrier(team);
    }
    for (int32_t layer = 0; layer < n_layers - 2; layer++) {
        hr_its_range range = tracklets_from(args, rof, layer);
        HR_FOR_LANES (team, step, range.end - range.begin, HR_LANES) {
            int32_t first = range.begin + step;
            hr_ints sequels = hr_load_column(tracklets->sequels, first, range.end);
            HR_ITS_FOR_EACH (inner, first, sequels >> 1 >> hr_load_column(all->needed, first, range.end) != 0) {
                hr_its_range next = successors(tracklets, inner);
                int32_t n = 0, needed_next = hr_max(all->needed[inner] - 1, 0);
                HR_ITS_FOR_RANGE (outer, next.begin, next.end)
                    HR_ITS_FOR_EACH (useful, outer, makes_useful_cell(all, inner, outer, next.end, last)) {
                        hr_shared_min(team, &all->needed[useful], needed_next);
                        n++;
                    }
                first_cell[inner] = n;
            }
        }
        hr_barrier(team);
    }
}

HR_INLINE void fill_cells(const cell_args *args, int32_t block)
{
    const hr_its_tracklets *tracklets = &args->frame.graph.tracklets;
    const hr_its_cells *cells = &args->frame.graph.cells;
    HR_ITS_FOR_EACH (inner, block * HR_LANES, hr_its_has_items(cells->first, block, tracklets->n)) {
        hr_its_range next = successors(tracklets, inner);
        int32_t cell = cells->first[inner];
        HR_ITS_FOR_RANGE (outer, next.begin, next.end)
            HR_ITS_FOR_EACH (useful, outer, makes_useful_cell(args, inner, outer, next.end, tracklets->n))
                cells->inner[cell] = inner, cells->outer[cell++] = useful;
    }
}

/* O2 starts the direction with a variance of 1, some 1e8 times what a stiff cell ends with: single precision then keeps
 * no digit of the result. This one is still hundreds of times that from scattering and the sensors' resolution. */
HR_INLINE void mend_seed(hr_its_track *track, const hr_its_hit *middle, const hr_its_hit *outer, hr_reals gap)
{
    hr_reals q = track->p[HR_QPT], blur = middle->var_y + middle->var_z + outer->var_y + outer->var_z;
    hr_reals variance = hr_min(0.01f * q * q + 250 * blur / (gap * gap), hr_reals_of(1));
    HR_COV(track, HR_SNP, HR_SNP) = HR_COV(track, HR_TGL, HR_TGL) = variance;
    track->p[HR_TGL] = -track->p[HR_TGL];
}

HR_INLINE void fit_cells(const hr_its_args *args, int32_t block)
{
    const hr_its_graph *graph = &args->graph;
    const hr_its_layers *layers = &args->constants.layers;
    hr_its_rules rules = hr_its_single_step(&args->constants);
    rules.joins_slices = true; /* many false cells are very soft, and one would hold up all the lanes */
    hr_ints cell = hr_block_items(block, graph->cells.n);
    hr_ints first = hr_its_load_block(graph->cells.inner, block, graph->cells.n);
    hr_ints second = hr_its_load_block(graph->cells.outer, block, graph->cells.n);
    hr_ints a = hr_gather(graph->tracklets.inner, first), b = hr_gather(graph->tracklets.outer, first);
    hr_ints c = hr_gather(graph->tracklets.outer, second);
    hr_its_hit inner = hr_its_load_hit(args->index.hits, a), hit = hr_its_load_hit(args->index.hits, b);
    hr_its_hit outer = hr_its_load_hit(args->index.hits, c);
    hr_ints innermost = hr_its_layers_of(&args->index, a), to = hr_its_next_layers(args, innermost, 1, b);
    hr_ints from = hr_its_next_layers(args, to, 1, c);
    hr_its_prefetch_cells(args, block);
    hr_its_track track;
    hr_its_seed(&track, &inner, &hit, &outer, rules.bend);
    hr_its_assume_momentum(args, &track);
    if (args->constants.settings.mend_seed)
        mend_seed(&track, &hit, &outer, hr_its_by_layer(layers->radius, from) - hr_its_by_layer(layers->radius, to));
    hr_reals chi2 = {0};
    HR_ITS_NO_UNROLL
    for (int k = 0; k < 2; k++, hit = inner, from = to, to = innermost) {
        hr_its_reach(&track, &hit, from, to, 1, &args->constants, false, &rules);
        hr_reals grams = hr_its_by_layer(layers->areal_density, args->constants.settings.own_density ? to : innermost);
        hr_its_cross_layer(&track, hr_its_by_layer(layers->thickness, to), grams, &rules);
        chi2 = hr_its_update(&track, &hit, &rules);
        track.chi2 += chi2;
    }
    hr_store(graph->cells.level + (int64_t)block * HR_LANES,
             hr_narrow_mask(track.ok & (chi2 <= args->constants.settings.max_chi2)) & 1);
    hr_its_store_track(&track, graph->cells.states, HR_ITS_STATE_FLOATS, cell, HR_ITS_STATE_FLOATS);
}

void HR_NAME(hr_its_find_cells)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    cell_args args = {.frame = frame->args};
    hr_its_graph *graph = &args.frame.graph;
    hr_its_cells *cells = &graph->cells;
    int32_t n_tracklets = graph->tracklets.n;
    cells->first = HR_TAKE(stream, int32_t, n_tracklets + 1);
    if (graph->crosses_rofs || hr_is_wanted(frame->job, HR_ITS_CELLS) || hr_is_wanted(frame->job, HR_ITS_NEIGHBOURS)) {
        HR_RUN_FLAT(stream, count_all_cells, &args, n_tracklets);
    } else {
        graph->tracklets.sequels = HR_TAKE(stream, int32_t, n_tracklets);
        args.needed = HR_TAKE(stream, int32_t, n_tracklets);
        HR_RUN_TEAMS(stream, count_useful_cells, &args, graph->rofs.end - graph->rofs.begin, 256);
    }
    cells->n = hr_its_offsets(frame, cells->first, n_tracklets);
    cells->inner = HR_TAKE(stream, int32_t, cells->n);
    cells->outer = HR_TAKE(stream, int32_t, cells->n);
    cells->level = HR_TAKE(stream, int32_t, cells->n);
    cells->states = HR_TAKE(stream, float, (size_t)cells->n *HR_ITS_STATE_FLOATS);
    HR_RUN_FLAT(stream, fill_cells, &args, hr_lane_blocks(n_tracklets));
    HR_RUN_FLAT(stream, fit_cells, &args.frame, hr_lane_blocks(cells->n));
    frame->args.graph = *graph;
}
