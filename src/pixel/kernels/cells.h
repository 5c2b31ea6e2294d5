/* Numbers doublets in the order in which Patatrack's serial build makes them, on which its fishbone and its removal of
 * duplicates depend: by layer pair, by inner hit, by the outer hit's 128th of a turn going round, and by outer hit,
 * falling. So no result depends on the order in which doublets were found or given. */
#ifndef HR_PIXEL_CELLS_H
#define HR_PIXEL_CELLS_H

#include "pixel/stage.h"

HR_INLINE int32_t hr_pair_of_hits(const hr_pixel_config *config, const hr_hits *hits, int32_t inner, int32_t outer)
{
    return config->pair_of_layers[hits->layer[inner] * HR_MAX_LAYERS + hits->layer[outer]];
}

/* Sorts n doublets, given as hits. One with a negative inner hit is left out; one on unpaired layers comes first. */
HR_INLINE hr_ranking hr_rank_doublets(hr_team *team, const hr_pixel_config *config, const hr_pixel_event *event,
                                      const hr_pair *doublets, int32_t n)
{
    /* Buckets hold a few neighbouring inner hits, and are at most twice as many as the doublets. */
    const hr_hits hits = event->hits;
    const int32_t *azimuth = event->binned.azimuth_of_hit;
    const int64_t *base = event->binned.pair_base, end = base[config->geometry.n_pairs + 1];
    int32_t shift = 0, *bucket = HR_SCRATCH(team, int32_t, n);
    while (shift < 24 && end >> shift > 2 * (int64_t)n)
        shift++;
    uint64_t *key = HR_SCRATCH(team, uint64_t, n);
    HR_FOR (team, i, n) {
        int32_t inner = doublets[i].owner, outer = doublets[i].item;
        bucket[i] = -1;
        if (inner < 0)
            continue;
        uint64_t step = (uint32_t)((azimuth[outer] >> 9) - (azimuth[inner] >> 9) + 64) & 127;
        int64_t place = base[hr_pair_of_hits(config, &hits, inner, outer) + 1] + inner;
        bucket[i] = (int32_t)(place >> shift);
        key[i] = (uint64_t)(place & ((1 << shift) - 1)) << 39 | step << 32 | (uint32_t)~outer;
    }
    return hr_rank(team, bucket, key, n, (int32_t)(end >> shift) + 1);
}

/* Makes the event's cells from n connections: doublets 2k and 2k + 1 are the inner and the outer one of the k-th. */
HR_INLINE void hr_make_cells(hr_team *team, const hr_pixel_args *args, int32_t e, const hr_pair *doublets, int32_t n)
{
    hr_pixel_event *event = &args->events[e];
    hr_ranking ranking = hr_rank_doublets(team, &args->config, event, doublets, 2 * n);
    hr_cells cells = {.n = ranking.n_ranks};
    cells.inner = HR_KEEP(team, int32_t, cells.n);
    cells.outer = HR_KEEP(team, int32_t, cells.n);
    cells.next = hr_keep_lists(team, cells.n, n);
    int32_t *from = HR_SCRATCH(team, int32_t, n);
    uint64_t *to = HR_SCRATCH(team, uint64_t, n);
    HR_FOR (team, cell, cells.n) {
        hr_pair doublet = doublets[ranking.item[cell]];
        cells.inner[cell] = doublet.owner;
        cells.outer[cell] = doublet.item;
    }
    HR_FOR (team, k, n) {
        from[k] = ranking.rank[2 * (ptrdiff_t)k];
        to[k] = (uint64_t)ranking.rank[2 * k + 1];
    }
    hr_ranking links = hr_rank(team, from, to, n, cells.n);
    HR_FOR (team, cell, cells.n + 1)
        cells.next.first[cell] = links.ranks_before[links.first[cell]];
    HR_FOR (team, link, links.n_ranks)
        cells.next.values[link] = (int32_t)to[links.item[link]];
    HR_SINGLE (team) {
        event->cells = cells;
        args->sizes[e].rows[HR_PIXEL_CONNECTIONS] = links.n_ranks;
    }
}

/* Tuples that were an input have no cells yet. A second hit in a layer belongs to none. */
HR_INLINE hr_ranking hr_find_cells(hr_team *team, const hr_pixel_config *config, const hr_pixel_event *event)
{
    const hr_lists hits = event->tuples.hits;
    const int32_t *layer = event->hits.layer;
    int32_t n = HR_IF_RUNNING(team, hits.first[event->tuples.n]);
    hr_pair *doublets = HR_SCRATCH(team, hr_pair, n);
    HR_FOR (team, t, event->tuples.n)
        for (int32_t i = hits.first[t], inner = i; i < hits.first[t + 1]; i++) {
            doublets[i].owner = -1;
            if (layer[hits.values[i]] != layer[hits.values[inner]]) {
                doublets[inner] = (hr_pair){hits.values[inner], hits.values[i]};
                inner = i;
            }
        }
    hr_barrier(team);
    return hr_rank_doublets(team, config, event, doublets, n);
}

#endif
