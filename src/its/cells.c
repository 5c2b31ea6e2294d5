/* The stage "cells". Reads the tracklets; writes the pairs of them that have a common cluster and like slopes, each
 * with the state of a Kalman filter from its outer cluster to its inner one. */
#include "its/frame.h"
#include "its/transport.h"

/* Counts the cells that start with this tracklet and, unless `cells` is NULL, lists them. */
HR_INLINE int32_t list_cells(const hr_its_args *args, int32_t inner, hr_its_cell *cells)
{
    const hr_its_graph *graph = &args->graph;
    hr_its_tracklet first = graph->tracklets[inner];
    const int32_t *range = graph->first_tracklet + (first.outer - graph->slots.begin), *place = args->index.place;
    int32_t n = 0;
    for (int32_t outer = range[0], end = range[1]; outer < end; outer++) {
        hr_its_tracklet second = graph->tracklets[outer];
        bool joins = hr_abs(first.slope - second.slope) < args->iteration.max_slope_change;
        if (args->constants.settings.limit_span)
            joins &= hr_its_span_fits(args, first.inner, first.outer, second.outer, second.outer);
        if (args->iteration.holes == 1)
            joins &= hr_its_layer_of(place[second.outer]) - hr_its_layer_of(place[first.inner]) <= 3;
        if (cells && joins)
            cells[n] = (hr_its_cell){inner, outer};
        n += joins;
    }
    return n;
}

HR_INLINE void count_cells(const hr_its_args *args, int32_t inner)
{
    args->graph.first_cell[inner] = list_cells(args, inner, NULL);
}

HR_INLINE void fill_cells(const hr_its_args *args, int32_t inner)
{
    const int32_t *first = args->graph.first_cell + inner;
    if (first[0] < first[1])
        list_cells(args, inner, args->graph.cells + first[0]);
}

/* O2 starts the direction with a variance of 1, some 1e8 times what a stiff cell ends with: single precision then keeps
 * no digit of the result. This one is still hundreds of times that from scattering and the sensors' resolution. */
HR_INLINE void mend_seed(hr_its_track *track, const hr_its_hit *middle, const hr_its_hit *outer, hr_its_reals gap)
{
    hr_its_reals q = track->p[HR_QPT], blur = middle->var_y + middle->var_z + outer->var_y + outer->var_z;
    hr_its_reals variance = hr_min(0.01f * q * q + 250 * blur / (gap * gap), hr_its_reals_of(1));
    HR_COV(track, HR_SNP, HR_SNP) = HR_COV(track, HR_TGL, HR_TGL) = variance;
    track->p[HR_TGL] = -track->p[HR_TGL];
}

HR_INLINE void fit_cells(const hr_its_args *args, int32_t block)
{
    const hr_its_graph *graph = &args->graph;
    const hr_its_layers *layers = &args->constants.layers;
    hr_its_rules rules = hr_its_single_step(&args->constants);
    rules.joins_slices = true; /* many false cells are very soft, and one would hold up all the lanes */
    hr_ints cell = hr_block_items(block, graph->n_cells);
    hr_ints a = hr_its_cell_slots(graph, cell, 0), b = hr_its_cell_slots(graph, cell, 1),
            c = hr_its_cell_slots(graph, cell, 2);
    hr_its_hit inner = hr_its_load_hit(args->index.hits, a), hit = hr_its_load_hit(args->index.hits, b);
    hr_its_hit outer = hr_its_load_hit(args->index.hits, c);
    hr_ints innermost = hr_its_layers_of(&args->index, a), to = hr_its_layers_of(&args->index, b);
    hr_ints from = hr_its_layers_of(&args->index, c);
    hr_its_track track;
    hr_its_seed(&track, &inner, &hit, &outer, rules.bend);
    hr_its_assume_momentum(args, &track);
    if (args->constants.settings.mend_seed)
        mend_seed(&track, &hit, &outer, hr_its_gather(layers->radius, from) - hr_its_gather(layers->radius, to));
    hr_its_reals chi2 = {0};
    HR_ITS_NO_UNROLL
    for (int k = 0; k < 2; k++, hit = inner, from = to, to = innermost) {
        hr_its_reach(&track, &hit, from, to, 1, &args->constants, false, &rules);
        hr_its_reals grams =
            hr_its_gather(layers->areal_density, args->constants.settings.own_density ? to : innermost);
        hr_its_cross_layer(&track, hr_its_gather(layers->thickness, to), grams, &rules);
        chi2 = hr_its_update(&track, &hit, &rules);
        track.chi2 += chi2;
    }
    hr_store(graph->level + (int64_t)block * HR_LANES,
             hr_its_narrow_mask(track.ok & (chi2 <= args->constants.settings.max_chi2)) & 1);
    hr_its_store_track(&track, graph->cell_states, HR_ITS_STATE_FLOATS, cell, HR_ITS_STATE_FLOATS);
}

void HR_NAME(hr_its_find_cells)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_args *args = &frame->args;
    hr_its_graph *graph = &args->graph;
    graph->first_cell = HR_TAKE(stream, int32_t, graph->n_tracklets + 1);
    HR_RUN_FLAT(stream, count_cells, args, graph->n_tracklets);
    graph->n_cells = hr_its_offsets(frame, graph->first_cell, graph->n_tracklets);
    graph->cells = HR_TAKE(stream, hr_its_cell, graph->n_cells);
    graph->level = HR_TAKE(stream, int32_t, graph->n_cells);
    graph->cell_states = HR_TAKE(stream, float, (size_t)graph->n_cells *HR_ITS_STATE_FLOATS);
    HR_RUN_FLAT(stream, fill_cells, args, graph->n_tracklets);
    HR_RUN_FLAT(stream, fit_cells, args, hr_lane_blocks(graph->n_cells));
}
