/* A Kalman step takes so long that a CPU cannot look past it, so each block of lanes asks for the next one's records.
 */
#ifndef HR_ITS_PREFETCH_H
#define HR_ITS_PREFETCH_H

#include "its/frame.h"

/* The items of the block after this one. A GPU gets none. */
HR_INLINE hr_its_range hr_its_next_block(int32_t block, int32_t n)
{
    return (hr_its_range){(block + 1) * HR_LANES, HR_LANES > 1 ? hr_min((block + 2) * HR_LANES, n) : 0};
}

HR_INLINE void hr_its_prefetch_hit(const hr_its_index *index, int64_t slot)
{
    hr_prefetch(index->hits + slot * HR_ITS_HIT_FLOATS);
}

HR_INLINE void hr_its_prefetch_cells(const hr_its_args *args, int32_t block)
{
    const hr_ordered_pairs *cells = &args->graph.cells;
    const hr_its_tracklets *tracklets = &args->graph.tracklets;
    hr_its_range next = hr_its_next_block(block, cells->n), later = hr_its_next_block(block + 1, cells->n);
    for (int32_t cell = next.begin; cell < next.end; cell++) {
        hr_its_prefetch_hit(&args->index, tracklets->inner[cells->inner[cell]]);
        hr_its_prefetch_hit(&args->index, tracklets->outer[cells->inner[cell]]);
        hr_its_prefetch_hit(&args->index, tracklets->outer[cells->outer[cell]]);
    }
    for (int32_t cell = later.begin; cell < later.end; cell++)
        hr_prefetch(&tracklets->outer[cells->outer[cell]]);
}

/* The states of the cells that a list of n names. */
HR_INLINE void hr_its_prefetch_states(const hr_its_graph *graph, const int32_t *cells, int32_t n, int32_t block)
{
    hr_its_range next = hr_its_next_block(block, n);
    for (int32_t i = next.begin; i < next.end; i++) {
        const float *state = graph->states + (int64_t)cells[i] * HR_ITS_STATE_FLOATS;
        hr_prefetch(state);
        hr_prefetch(state + HR_ITS_STATE_FLOATS - 1);
    }
}

/* The inner `n_hits` clusters of the n roads that a list names; with no list, of all. */
HR_INLINE void hr_its_prefetch_hits(const hr_its_args *args, const int32_t *roads, int32_t n, int32_t n_hits,
                                    int32_t block)
{
    hr_its_range next = hr_its_next_block(block, n);
    for (int64_t i = next.begin; i < next.end; i++)
        for (int32_t k = 0; k < n_hits; k++)
            hr_its_prefetch_hit(&args->index, args->roads.slots[(roads ? roads[i] : i) * args->pass.length + k]);
}

#endif
