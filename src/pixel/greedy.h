/* Removes duplicates by cost: going from the cheapest track up, each keeps its hits unless too many are taken.
 * A track is decided once no cheaper rival is undecided, so parallel rounds give the serial outcome. */
#ifndef HR_PIXEL_GREEDY_H
#define HR_PIXEL_GREEDY_H

#include "pixel/cleaning.h"

#define HR_DECIDED UINT64_MAX

typedef struct {
    uint64_t *bid;  /* by place in the contest: the cost, then the tuple; or HR_DECIDED */
    uint64_t *best; /* by hit: the lowest bid of this round */
    int32_t *taken; /* by hit */
} hr_auction;

/* Drops the tracks that have lost too many hits, and clears the hits of the others for a new round. */
HR_INLINE void hr_drop_outbid(const hr_team *team, const hr_contest *contest, hr_auction auction, int32_t max_shared)
{
    HR_FOR (team, k, contest->n) {
        if (auction.bid[k] == HR_DECIDED)
            continue;
        int32_t t = contest->tuple[k], n_taken = 0;
        HR_FOR_ENTRIES (contest, t, i) {
            n_taken += auction.taken[contest->hits.values[i]];
            __atomic_store_n(&auction.best[contest->hits.values[i]], UINT64_MAX, __ATOMIC_RELAXED);
        }
        if (n_taken > max_shared) {
            auction.bid[k] = HR_DECIDED;
            contest->quality[t] = HR_DUPLICATE;
        }
    }
    hr_barrier(team);
}

/* Accepts the tracks that are the cheapest on all their hits. Returns whether this thread has others. */
HR_INLINE bool hr_accept_cheapest(const hr_team *team, const hr_contest *contest, hr_auction auction)
{
    bool is_open = false;
    HR_FOR (team, k, contest->n)
        if (auction.bid[k] != HR_DECIDED)
            HR_FOR_ENTRIES (contest, contest->tuple[k], i)
                hr_shared_min64(team, &auction.best[contest->hits.values[i]], auction.bid[k]);
    hr_barrier(team);
    HR_FOR (team, k, contest->n) {
        if (auction.bid[k] == HR_DECIDED)
            continue;
        bool wins = true;
        HR_FOR_ENTRIES (contest, contest->tuple[k], i)
            wins &= auction.best[contest->hits.values[i]] == auction.bid[k];
        is_open |= !wins;
        if (!wins)
            continue;
        auction.bid[k] = HR_DECIDED;
        HR_FOR_ENTRIES (contest, contest->tuple[k], i)
            auction.taken[contest->hits.values[i]] = 1;
    }
    return is_open;
}

HR_INLINE void hr_clean_by_cost(hr_team *team, const hr_pixel_args *args, const hr_contest *contest, const float *cost)
{
    const hr_pixel_settings *settings = &args->config.settings;
    hr_auction auction = {.bid = HR_SCRATCH(team, uint64_t, contest->n)};
    auction.best = HR_SCRATCH(team, uint64_t, contest->n_hits);
    auction.taken = HR_SCRATCH(team, int32_t, contest->n_hits);
    if (!hr_is_running(team))
        return;
    HR_FOR (team, k, contest->n) {
        int32_t t = contest->tuple[k];
        bool is_listed = contest->quality[t] >= HR_LOOSE + settings->min_quality;
        auction.bid[k] = is_listed ? (uint64_t)hr_float_key(cost[t]) << 32 | (uint32_t)t : HR_DECIDED;
    }
    hr_team_fill(team, auction.taken, contest->n_hits, 0);
    for (int64_t work = contest->n;; work += contest->n) {
        hr_drop_outbid(team, contest, auction, settings->max_shared_hits);
        if (!hr_team_any(team, hr_accept_cheapest(team, contest, auction)) ||
            hr_is_too_much(team, args, team->rank == 0 ? work : 0))
            return;
    }
}

#endif
