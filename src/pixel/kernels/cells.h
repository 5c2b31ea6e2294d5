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
    const int32_t *azimuth = event->binned.azimuth_of_hit;
    const int64_t *base = event->binned.pair_base, end = base[config->geometry.n_pairs + 1];
    int32_t shift = 0, *bucket = HR_SCRATCH(team, int32_t, n);
    while (shift < 24 && end >> shift > 2 * (int64_t)n)
        shift++;
    uint64_t *key = HR_SCRATCH(team, uint64_t, n);
    const int16_t *pair_of_layers = config->pair_of_layers;
    HR_FOR_SEVERAL (team, i, n) {
        hr_pair doublet[HR_AT_ONCE];
        int64_t place[HR_AT_ONCE];
        uint64_t step[HR_AT_ONCE];
        HR_LOAD_EACH (i, k) {
            doublet[k] = doublets[i];
            int32_t inner = hr_max(doublet[k].owner, 0), outer = doublet[k].item;
            uint32_t from = (uint32_t)azimuth[inner], to = (uint32_t)azimuth[outer];
            step[k] = ((to >> 9) - (from >> 9) + 64) & 127;
            place[k] = base[pair_of_layers[from / HR_TURN * HR_MAX_LAYERS + to / HR_TURN] + 1] + inner;
        }
        HR_STORE_EACH (i, k) {
            bucket[i] = doublet[k].owner < 0 ? -1 : (int32_t)(place[k] >> shift);
            key[i] = (uint64_t)(place[k] & ((1 << shift) - 1)) << 39 | step[k] << 32 | (uint32_t)~doublet[k].item;
        }
    }
    return hr_rank(team, bucket, key, n, (int32_t)(end >> shift) + 1);
}

/* Makes the event's cells from n connections: doublets 2k and 2k + 1 are the inner and the outer one of the k-th. */
HR_INLINE void hr_make_cells(hr_team *team, const hr_pixel_args *args, int32_t e, const hr_pair *doublets, int32_t n)
{
    hr_pixel_event *event = hr_event(args, e);
    hr_ranking ranking = hr_rank_doublets(team, &args->config, event, doublets, 2 * n);
    hr_cells cells = {.n = ranking.n_ranks};
    cells.inner = HR_KEEP(team, int32_t, cells.n);
    cells.outer = HR_KEEP(team, int32_t, cells.n);
    cells.next = hr_keep_lists(team, cells.n, n);
    int32_t *cell_of = HR_SCRATCH(team, int32_t, 2 * (size_t)n), *from = HR_SCRATCH(team, int32_t, n);
    uint64_t *to = HR_SCRATCH(team, uint64_t, n);
    HR_FOR (team, place, ranking.n_places) { /* all doublets of a cell are alike, so a lone thread need not choose */
        int32_t i = ranking.order[place], cell = hr_rank_at(ranking, place);
        hr_pair doublet = doublets[i];
        if (hr_is_alone(team) || hr_opens_rank(ranking, place)) {
            cells.inner[cell] = doublet.owner;
            cells.outer[cell] = doublet.item;
        }
        cell_of[i] = cell;
    }
    hr_barrier(team);
    HR_FOR (team, k, n) {
        from[k] = cell_of[2 * (ptrdiff_t)k];
        to[k] = (uint64_t)cell_of[2 * k + 1];
    }
    hr_ranking links = hr_rank(team, from, to, n, cells.n);
    HR_FOR (team, cell, cells.n + 1)
        cells.next.first[cell] = links.ranks_before[links.first[cell]];
    HR_FOR (team, place, links.n_places)
        if (hr_opens_rank(links, place))
            cells.next.values[hr_rank_at(links, place)] = (int32_t)to[links.order[place]];
    HR_SINGLE (team) {
        event->cells = cells;
        event->rows[HR_PIXEL_CONNECTIONS] = links.n_ranks;
    }
}

/* Tuples that were an input have no cells yet. This lists them as hr_tuples does; a second hit in a layer belongs to
 * none. */
HR_INLINE const int32_t *hr_find_cells(hr_team *team, const hr_pixel_config *config, const hr_pixel_event *event,
                                       int32_t *n_cells)
{
    const hr_lists hits = event->tuples.hits;
    const int32_t *layer = event->hits.layer;
    int32_t n = HR_IF_RUNNING(team, hits.first[event->tuples.n]);
    hr_pair *doublets = HR_SCRATCH(team, hr_pair, n);
    HR_FOR (team, t, event->tuples.n)
        for (int32_t i = hits.first[t], inner = i; i < hits.first[t + 1]; i++) {
            doublets[i] = (hr_pair){-1, 0};
            if (layer[hits.values[i]] != layer[hits.values[inner]]) {
                doublets[inner] = (hr_pair){hits.values[inner], hits.values[i]};
                inner = i;
            }
        }
    int32_t *cells = HR_SCRATCH(team, int32_t, n);
    hr_team_fill(team, cells, n, -1);
    hr_ranking ranking = hr_rank_doublets(team, config, event, doublets, n);
    HR_FOR (team, place, ranking.n_places)
        cells[ranking.order[place]] = hr_rank_at(ranking, place);
    *n_cells = ranking.n_ranks;
    return cells;
}

#endif
