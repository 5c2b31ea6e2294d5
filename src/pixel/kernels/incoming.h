/* Lists the doublets that end on each hit, so that those that start there can be joined to them. */
#ifndef HR_PIXEL_INCOMING_H
#define HR_PIXEL_INCOMING_H

#include "offload/runs.h"
#include "pixel/stage.h"

/* The doublets by their outer slot, with the position of their inner hit. */
typedef struct {
    int32_t *first, *slot;
    float *r, *z;
    int32_t *rank; /* by doublet: its place among those of its outer hit; -1 for one that is left out */
    const hr_pair *doublets;
    int32_t n;
} hr_incoming;

/* Of doublet d; or -1. */
HR_INLINE int32_t hr_place_of(hr_incoming in, int32_t d)
{
    return in.rank[d] < 0 ? -1 : in.first[in.doublets[d].item] + in.rank[d];
}

/* Only hits that a doublet may leave from get their incoming ones. */
HR_INLINE hr_incoming hr_group_incoming(hr_team *team, const hr_binned_hits *hits, int32_t n_hits, hr_pairs doublets,
                                        const hr_pixel_config *config)
{
    uint64_t continuing_layers = config->continuing_layers;
    hr_incoming in = {.first = HR_SCRATCH(team, int32_t, n_hits + 1), .rank = HR_SCRATCH(team, int32_t, doublets.n)};
    in.doublets = doublets.at;
    hr_team_fill(team, in.first, n_hits, 0);
    HR_FOR (team, d, doublets.n) {
        HR_READ_AHEAD(team, doublets.at, d, doublets.n);
        int32_t outer = doublets.at[d].item;
        in.rank[d] = continuing_layers >> hits->layer[outer] & 1 ? hr_shared_add(team, &in.first[outer], 1) : -1;
    }
    in.n = hr_team_offsets(team, in.first, n_hits);
    in.slot = HR_SCRATCH(team, int32_t, in.n);
    in.r = HR_SCRATCH(team, float, in.n);
    in.z = HR_SCRATCH(team, float, in.n);
    HR_FOR (team, d, doublets.n) {
        HR_READ_AHEAD(team, doublets.at, d, doublets.n);
        HR_READ_AHEAD(team, in.rank, d, doublets.n);
        hr_pair doublet = doublets.at[d];
        int32_t rank = in.rank[d], place = in.first[doublet.item] + rank;
        if (rank >= 0)
            in.slot[place] = doublet.owner;
    }
    hr_fill_padding(team, in.slot, in.n, 0);
    hr_barrier(team);
    HR_FOR_LANES (team, place, in.n, HR_LANES) { /* scattered writes cost far more than scattered reads */
        HR_READ_AHEAD(team, in.slot, place, in.n);
        hr_ints slot = hr_load(in.slot + place);
        hr_floats r = hr_gather(hits->r, slot), z = hr_gather(hits->z, slot);
        hr_store(in.r + place, r);
        hr_store(in.z + place, z);
    }
    hr_barrier(team);
    return in;
}

/* This thread's share of the pairs of doublets; or 0 where the busiest hit shows that they are few enough. */
HR_INLINE int64_t hr_count_joins(const hr_team *team, hr_incoming in, int32_t n_hits, hr_pairs doublets, double limit)
{
    int32_t most = 0;
    HR_FOR (team, slot, n_hits)
        most = hr_max(most, in.first[slot + 1] - in.first[slot]);
    int64_t count = 0;
    if (hr_team_any(team, (double)most * doublets.n > limit))
        HR_FOR (team, d, doublets.n)
            count += in.first[doublets.at[d].owner + 1] - in.first[doublets.at[d].owner];
    return count;
}

/* Three hits in each lane, from the inside out, and the limit of the first one's layer. */
typedef struct {
    hr_floats x[3], y[3], max_dca;
} hr_triplets;

/* A candidate is an outer doublet and a place among the incoming ones. */
HR_INLINE hr_triplets hr_gather_triplets(const hr_pixel_config *config, const hr_binned_hits *hits,
                                         const hr_pair *candidates, const hr_pair *doublets, const int32_t *inner_slot)
{
    hr_triplets three = {0};
    HR_UNROLL
    for (int lane = 0; lane < HR_LANES; lane++) {
        hr_pair out = doublets[candidates[lane].owner];
        int32_t slot[3] = {inner_slot[candidates[lane].item], out.owner, out.item};
        HR_UNROLL
        for (int i = 0; i < 3; i++) {
            three.x[i][lane] = hits->x[slot[i]];
            three.y[i][lane] = hits->y[slot[i]];
        }
        three.max_dca[lane] = config->geometry.layers[hits->layer[slot[0]]].max_dca;
    }
    return three;
}

HR_INLINE void hr_free_scratch(hr_team *team)
{
    hr_barrier(team);
    team->scratch = 0;
}

/* By place among the incoming doublets: whether a connection continues it. */
typedef struct {
    uint8_t *outward, *inward;
} hr_continued;

HR_INLINE hr_continued hr_open_continued(hr_team *team, int32_t n)
{
    int32_t n_words = (n + 3) / 4, *words = HR_SCRATCH(team, int32_t, 2 * n_words);
    HR_FOR (team, i, 2 * n_words)
        words[i] = 0;
    return (hr_continued){(uint8_t *)words, (uint8_t *)(words + n_words)};
}

HR_INLINE void hr_note_continued(const hr_team *team, hr_incoming in, hr_pairs connections, hr_continued continued)
{
    HR_FOR (team, k, connections.n) {
        int32_t outer = hr_place_of(in, connections.at[k].owner);
        __atomic_store_n(&continued.outward[connections.at[k].item], 1, __ATOMIC_RELAXED);
        if (outer >= 0)
            __atomic_store_n(&continued.inward[outer], 1, __ATOMIC_RELAXED);
    }
    hr_barrier(team);
}

HR_INLINE hr_pairs hr_concatenate(hr_team *team, hr_pairs a, hr_pairs b)
{
    hr_pairs both = {a.n + b.n, HR_SCRATCH(team, hr_pair, a.n + b.n)};
    HR_FOR (team, k, both.n)
        both.at[k] = k < a.n ? a.at[k] : b.at[k - a.n];
    hr_barrier(team);
    return both;
}

/* Keeps the connections that another one continues, inward or outward. */
HR_INLINE hr_pairs hr_drop_lone_triplets(hr_team *team, hr_incoming in, hr_pairs passed, hr_continued continued)
{
    int32_t *before = HR_SCRATCH(team, int32_t, passed.n + 1);
    HR_FOR (team, k, passed.n) {
        int32_t outer = hr_place_of(in, passed.at[k].owner);
        before[k] = continued.inward[passed.at[k].item] | (outer >= 0 ? continued.outward[outer] : 0);
    }
    hr_pairs kept = {.n = hr_team_offsets(team, before, passed.n)};
    kept.at = HR_SCRATCH(team, hr_pair, kept.n);
    HR_FOR (team, k, passed.n)
        if (before[k + 1] > before[k])
            kept.at[before[k]] = passed.at[k];
    hr_barrier(team);
    return kept;
}

#endif
