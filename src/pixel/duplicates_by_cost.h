/* Removes duplicates by cost: going from the cheapest track up, each keeps its hits unless too many are taken.
 * A track is decided once no cheaper one on its hits is undecided, so parallel rounds give the serial outcome. */
#ifndef HR_PIXEL_DUPLICATES_BY_COST_H
#define HR_PIXEL_DUPLICATES_BY_COST_H

#include "pixel/duplicates_by_tip.h"

#define HR_DECIDED UINT64_MAX

typedef struct {
    uint64_t *key;  /* by place among the good tuples: the cost, then the tuple; or HR_DECIDED */
    uint64_t *best; /* by hit: the lowest key of this round */
    int32_t *taken; /* by hit */
} hr_hit_claims;

/* Drops the tracks that have lost too many hits, and clears the hits of the others for a new round. */
HR_INLINE void hr_drop_overlapping(const hr_team *team, const hr_good_tuples *good, hr_hit_claims claims,
                                   int32_t max_shared)
{
    HR_FOR (team, k, good->n) {
        if (claims.key[k] == HR_DECIDED)
            continue;
        int32_t t = good->tuple[k], n_taken = 0;
        HR_FOR_ENTRIES (good, t, i) {
            n_taken += claims.taken[good->hits.values[i]];
            __atomic_store_n(&claims.best[good->hits.values[i]], UINT64_MAX, __ATOMIC_RELAXED);
        }
        if (n_taken > max_shared) {
            claims.key[k] = HR_DECIDED;
            good->quality[t] = HR_DUPLICATE;
        }
    }
    hr_barrier(team);
}

/* Accepts the tracks that are the cheapest on all their hits. Returns whether this thread has others. */
HR_INLINE bool hr_accept_cheapest(const hr_team *team, const hr_good_tuples *good, hr_hit_claims claims)
{
    bool is_open = false;
    HR_FOR (team, k, good->n)
        if (claims.key[k] != HR_DECIDED)
            HR_FOR_ENTRIES (good, good->tuple[k], i)
                hr_shared_min64(team, &claims.best[good->hits.values[i]], claims.key[k]);
    hr_barrier(team);
    HR_FOR (team, k, good->n) {
        if (claims.key[k] == HR_DECIDED)
            continue;
        bool wins = true;
        HR_FOR_ENTRIES (good, good->tuple[k], i)
            wins &= claims.best[good->hits.values[i]] == claims.key[k];
        is_open |= !wins;
        if (!wins)
            continue;
        claims.key[k] = HR_DECIDED;
        HR_FOR_ENTRIES (good, good->tuple[k], i)
            claims.taken[good->hits.values[i]] = 1;
    }
    return is_open;
}

HR_INLINE void hr_clean_by_cost(hr_team *team, const hr_pixel_args *args, const hr_good_tuples *good, const float *cost)
{
    const hr_pixel_settings *settings = &args->config.settings;
    hr_hit_claims claims = {.key = HR_SCRATCH(team, uint64_t, good->n)};
    claims.best = HR_SCRATCH(team, uint64_t, good->n_hits);
    claims.taken = HR_SCRATCH(team, int32_t, good->n_hits);
    HR_FOR (team, k, good->n) {
        int32_t t = good->tuple[k];
        bool is_listed = good->quality[t] >= HR_LOOSE + settings->min_quality;
        claims.key[k] = is_listed ? (uint64_t)hr_float_key(cost[t]) << 32 | (uint32_t)t : HR_DECIDED;
    }
    HR_FOR (team, hit, good->n_hits)
        claims.best[hit] = UINT64_MAX;
    hr_team_fill(team, claims.taken, good->n_hits, 0);
    for (int64_t work = good->n; hr_team_any(team, hr_accept_cheapest(team, good, claims)); work += good->n) {
        hr_count_work(team, args, work);
        hr_drop_overlapping(team, good, claims, settings->max_shared_hits);
    }
}

#endif
