/* Patatrack's removal of duplicates among fitted tracks. */
#ifndef HR_PIXEL_CLEANING_H
#define HR_PIXEL_CLEANING_H

#include "pixel/stage.h"

/* The tuples that have passed the quality cuts, in no fixed order. */
typedef struct {
    int32_t n;
    const int32_t *tuple;
    hr_lists hits;        /* by tuple, as the rest */
    const int32_t *cells; /* beside hits.values; -1 where none starts */
    int32_t n_hits, n_cells;
    int32_t *quality;
    const hr_fits_by_tuple *fits;
} hr_contest;

/* The lower wins: the least |tip|, then the first tuple. */
HR_INLINE uint64_t hr_standing(const hr_contest *contest, int32_t t)
{
    return (uint64_t)hr_float_key(hr_abs(contest->fits->tip[t])) << 32 | (uint32_t)t;
}

#define HR_FOR_ENTRIES(contest, t, i)                                                                                  \
    for (int32_t i = (contest)->hits.first[t]; (i) < (contest)->hits.first[(t) + 1]; (i)++)

/* The serial rule visits the cells in order, and at each keeps the best of the tracks that are still there. So a track
 * loses at its first cell on which a better track has not lost yet. Rounds of that rule reach the serial outcome, since
 * a track's fate depends only on better ones. */
HR_INLINE void hr_clean_shared_cells(hr_team *team, const hr_contest *contest)
{
    uint64_t *best = HR_SCRATCH(team, uint64_t, contest->n_cells);
    int32_t *lost_at = HR_SCRATCH(team, int32_t, contest->n);
    if (!hr_is_running(team))
        return;
    hr_team_fill(team, lost_at, contest->n, INT32_MAX);
    for (bool changed = true; changed; changed = hr_team_any(team, changed)) {
        HR_FOR (team, cell, contest->n_cells)
            best[cell] = UINT64_MAX;
        hr_barrier(team);
        HR_FOR (team, k, contest->n) {
            uint64_t standing = hr_standing(contest, contest->tuple[k]);
            HR_FOR_ENTRIES (contest, contest->tuple[k], i)
                if ((uint32_t)contest->cells[i] <= (uint32_t)lost_at[k])
                    hr_shared_min64(team, &best[contest->cells[i]], standing);
        }
        hr_barrier(team);
        changed = false;
        HR_FOR (team, k, contest->n) {
            uint64_t standing = hr_standing(contest, contest->tuple[k]);
            int32_t first_loss = INT32_MAX;
            HR_FOR_ENTRIES (contest, contest->tuple[k], i)
                if (contest->cells[i] >= 0)
                    first_loss = hr_min(first_loss, best[contest->cells[i]] < standing ? contest->cells[i] : INT32_MAX);
            changed |= first_loss != lost_at[k];
            lost_at[k] = first_loss;
        }
    }
    HR_FOR (team, k, contest->n)
        if (lost_at[k] != INT32_MAX)
            contest->quality[contest->tuple[k]] = HR_DUPLICATE;
}

/* The lower wins a hit: the longest track, and among triplets the best standing. Longer ones share. */
HR_INLINE uint64_t hr_claim_on_hit(const hr_contest *contest, int32_t t)
{
    int32_t n_hits = contest->hits.first[t + 1] - contest->hits.first[t];
    return n_hits > 3 ? (uint64_t)(INT32_MAX - n_hits) : hr_standing(contest, t);
}

HR_INLINE void hr_clean_shared_hits(hr_team *team, const hr_contest *contest)
{
    uint64_t *best = HR_SCRATCH(team, uint64_t, contest->n_hits);
    if (!hr_is_running(team))
        return;
    HR_FOR (team, hit, contest->n_hits)
        best[hit] = UINT64_MAX;
    hr_barrier(team);
    HR_FOR (team, k, contest->n) {
        int32_t t = contest->tuple[k];
        if (contest->quality[t] >= HR_LOOSE)
            HR_FOR_ENTRIES (contest, t, i)
                hr_shared_min64(team, &best[contest->hits.values[i]], hr_claim_on_hit(contest, t));
    }
    hr_barrier(team);
    HR_FOR (team, k, contest->n) {
        int32_t t = contest->tuple[k];
        bool loses = false;
        HR_FOR_ENTRIES (contest, t, i)
            loses |= best[contest->hits.values[i]] < hr_claim_on_hit(contest, t);
        contest->quality[t] = loses ? HR_DUPLICATE : contest->quality[t];
    }
}

#endif
