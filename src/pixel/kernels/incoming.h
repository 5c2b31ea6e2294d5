/* Lists the doublets that end on each hit, so that those that start there can be joined to them. */
#ifndef HR_PIXEL_INCOMING_H
#define HR_PIXEL_INCOMING_H

#include "offload/transpose.h"
#include "pixel/stage.h"

/* The doublets by their outer slot, with the position of their inner hit. */
typedef struct {
    int32_t *first, *slot;
    float *r, *z;
    int32_t *rank; /* by doublet: its place among those of its outer hit; -1 for one that is left out */
    const hr_pair *doublets;
    int32_t n;
    int32_t first_onward; /* the doublets before it start on a layer that none leads to */
} hr_incoming;

/* Of doublet d; or -1. */
HR_INLINE int32_t hr_place_of(hr_incoming in, int32_t d)
{
    return in.rank[d] < 0 ? -1 : in.first[in.doublets[d].item] + in.rank[d];
}

/* `by_place` is one of the arrays of hr_continued. */
HR_INLINE bool hr_is_continued(hr_incoming in, int32_t d, const uint8_t *by_place)
{
    return in.rank[d] >= 0 && by_place[hr_place_of(in, d)];
}

/* Only hits that a doublet may leave from get their incoming ones. */
HR_INLINE hr_incoming hr_group_incoming(hr_team *team, const hr_binned_hits *hits, int32_t n_hits, hr_pairs doublets,
                                        const hr_pixel_config *config)
{
    uint64_t continuing_layers = config->continuing_layers;
    hr_incoming in = {.first = HR_SCRATCH(team, int32_t, n_hits + 1), .rank = HR_SCRATCH(team, int32_t, doublets.n)};
    in.doublets = doublets.at;
    int32_t *least = HR_SCRATCH(team, int32_t, 1), own_least = doublets.n;
    int32_t first_reached = config->reached_layers ? hr_first_slot(hits, __builtin_ctzll(config->reached_layers)) : 0;
    HR_SINGLE (team)
        *least = doublets.n;
    hr_team_fill(team, in.first, n_hits, 0);
    HR_FOR_SEVERAL (team, d, doublets.n) {
        int32_t outer[HR_AT_ONCE], layer[HR_AT_ONCE], rank[HR_AT_ONCE] = {0};
        HR_LOAD_EACH (d, k) {
            hr_pair doublet = doublets.at[d];
            own_least = doublet.owner >= first_reached ? hr_min(own_least, d) : own_least;
            outer[k] = doublet.item;
            layer[k] = hits->layer[outer[k]];
        }
        HR_STORE_EACH (d, k)
            rank[k] = continuing_layers >> layer[k] & 1 ? hr_shared_add(team, &in.first[outer[k]], 1) : -1;
        HR_STORE_EACH (d, k)
            in.rank[d] = rank[k];
    }
    if (own_least < doublets.n)
        hr_shared_min(team, least, own_least);
    in.n = hr_team_offsets(team, in.first, n_hits);
    in.first_onward = HR_IF_RUNNING(team, *least);
    in.slot = HR_SCRATCH(team, int32_t, in.n);
    in.r = HR_SCRATCH(team, float, in.n);
    in.z = HR_SCRATCH(team, float, in.n);
    HR_FOR_SEVERAL (team, d, doublets.n) {
        int32_t inner[HR_AT_ONCE], rank[HR_AT_ONCE], first[HR_AT_ONCE];
        HR_LOAD_EACH (d, k) {
            hr_pair doublet = doublets.at[d];
            inner[k] = doublet.owner;
            rank[k] = in.rank[d];
            first[k] = in.first[doublet.item];
        }
        HR_STORE_EACH (d, k)
            if (rank[k] >= 0)
                in.slot[first[k] + rank[k]] = inner[k];
    }
    hr_fill_padding(team, in.slot, in.n, 0);
    hr_barrier(team);
    HR_FOR_SEVERAL (team, block, hr_lane_blocks(in.n)) { /* scattered writes cost far more than scattered reads */
        hr_floats r[HR_AT_ONCE], z[HR_AT_ONCE];
        HR_LOAD_EACH (block, k) {
            hr_ints slot = hr_load(in.slot + (ptrdiff_t)block * HR_LANES);
            r[k] = hr_gather(hits->r, slot);
            z[k] = hr_gather(hits->z, slot);
        }
        HR_STORE_EACH (block, k) {
            hr_store(in.r + (ptrdiff_t)block * HR_LANES, r[k]);
            hr_store(in.z + (ptrdiff_t)block * HR_LANES, z[k]);
        }
    }
    hr_barrier(team);
    return in;
}

/* The pairs of doublets; or 0 where the busiest hit shows that they are few enough. */
HR_INLINE int64_t hr_count_joins(const hr_team *team, hr_incoming in, int32_t n_hits, hr_pairs doublets, double limit)
{
    int32_t most = 0;
    HR_FOR (team, slot, n_hits)
        most = hr_max(most, in.first[slot + 1] - in.first[slot]);
    if (!hr_team_any(team, (double)most * doublets.n > limit))
        return 0;
    int64_t count = 0;
    HR_FOR (team, d, doublets.n)
        count += in.first[doublets.at[d].owner + 1] - in.first[doublets.at[d].owner];
    return hr_team_sum(team, count);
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
    HR_FOR (team, k, passed.n)
        before[k] = continued.inward[passed.at[k].item] | hr_is_continued(in, passed.at[k].owner, continued.outward);
    hr_pairs kept = {.n = hr_team_offsets(team, before, passed.n)};
    kept.at = HR_SCRATCH(team, hr_pair, kept.n);
    HR_FOR (team, k, passed.n)
        if (before[k + 1] > before[k])
            kept.at[before[k]] = passed.at[k];
    hr_barrier(team);
    return kept;
}

#endif
