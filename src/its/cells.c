/* The stage "cells". Reads the tracklets; writes the pairs of them that have a common cluster and like slopes, each
 * with the state of a Kalman filter from its outer cluster to its inner one. */
#include "its/kernels/prefetch.h"
#include "its/kernels/pruning.h"
#include "its/transport.h"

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
    hr_mask passes = (hr_count_from(outer) < end) & (slope_change < args->iteration.max_slope_change);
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

HR_INLINE void join_tracklets(const hr_its_args *args, int32_t block)
{
    const hr_its_tracklets *tracklets = &args->graph.tracklets;
    HR_FOR_OWNERS (&args->graph.cells, inner, block, tracklets->n) {
        hr_its_range next = successors(tracklets, inner);
        HR_FILTER_IN_ORDER(&args->graph.cells, inner, outer, next.begin, next.end,
                           makes_cell(args, inner, outer, next.end) &
                               hr_its_may_make_road(tracklets, inner, outer, tracklets->n))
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
    hr_ints first = hr_load_block(graph->cells.inner, block, graph->cells.n);
    hr_ints second = hr_load_block(graph->cells.outer, block, graph->cells.n);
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
    HR_PRAGMA(GCC unroll 1)
    for (int k = 0; k < 2; k++, hit = inner, from = to, to = innermost) {
        hr_its_move_to(&track, &hit, from, to, 1, &args->constants, false, &rules);
        hr_reals grams = hr_its_by_layer(layers->areal_density, args->constants.settings.own_density ? to : innermost);
        hr_its_cross_layer(&track, hr_its_by_layer(layers->thickness, to), grams, &rules);
        chi2 = hr_its_update(&track, &hit, &rules);
        track.chi2 += chi2;
    }
    hr_store(graph->levels + (int64_t)block * HR_LANES,
             hr_narrow_mask(track.ok & (chi2 <= args->constants.settings.max_chi2)) & 1);
    hr_its_store_track(&track, graph->states, HR_ITS_STATE_FLOATS, cell, HR_ITS_STATE_FLOATS);
}

void HR_NAME(hr_its_find_cells)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_args *args = &frame->args;
    hr_its_graph *graph = &args->graph;
    graph->cells.first = HR_TAKE(stream, int32_t, graph->tracklets.n + 1);
    if (!hr_its_prune_cells(frame))
        HR_RUN_FLAT(stream, join_tracklets, args, hr_lane_blocks(graph->tracklets.n));
    hr_its_open_pairs(frame, &graph->cells, graph->tracklets.n);
    graph->levels = HR_TAKE(stream, int32_t, graph->cells.n);
    graph->states = HR_TAKE(stream, float, (size_t)graph->cells.n *HR_ITS_STATE_FLOATS);
    HR_RUN_FLAT(stream, join_tracklets, args, hr_lane_blocks(graph->tracklets.n));
    HR_RUN_FLAT(stream, fit_cells, args, hr_lane_blocks(graph->cells.n));
}
