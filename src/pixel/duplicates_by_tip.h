/* Patatrack's removal of duplicates among fitted tracks. */
#ifndef HR_PIXEL_DUPLICATES_BY_TIP_H
#define HR_PIXEL_DUPLICATES_BY_TIP_H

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
} hr_good_tuples;

/* The lower wins: the least |tip|, then the first tuple. */
HR_INLINE uint64_t hr_tip_key(const hr_good_tuples *good, int32_t t)
{
    return (uint64_t)hr_float_key(hr_abs(good->fits->tip[t])) << 32 | (uint32_t)t;
}

#define HR_FOR_ENTRIES(good, t, i) for (int32_t i = (good)->hits.first[t]; (i) < (good)->hits.first[(t) + 1]; (i)++)

/* The serial rule visits the cells in order, and at each keeps the best of the tracks that are still there. So a track
 * loses at its first cell on which a better track has not lost yet. Rounds of that rule reach the serial outcome, since
 * a track's outcome depends only on better ones. */
HR_INLINE void hr_clean_shared_cells(hr_team *team, const hr_good_tuples *good)
{
    uint64_t *best = HR_SCRATCH(team, uint64_t, good->n_cells);
    int32_t *lost_at = HR_SCRATCH(team, int32_t, good->n);
    hr_team_fill(team, lost_at, good->n, INT32_MAX);
    for (bool changed = true; changed; changed = hr_team_any(team, changed)) {
        HR_FOR (team, cell, good->n_cells)
            best[cell] = UINT64_MAX;
        hr_barrier(team);
        HR_FOR (team, k, good->n) {
            uint64_t key = hr_tip_key(good, good->tuple[k]);
            HR_FOR_ENTRIES (good, good->tuple[k], i)
                if ((uint32_t)good->cells[i] <= (uint32_t)lost_at[k])
                    hr_shared_min64(team, &best[good->cells[i]], key);
        }
        hr_barrier(team);
        changed = false;
        HR_FOR (team, k, good->n) {
            uint64_t key = hr_tip_key(good, good->tuple[k]);
            int32_t first_loss = INT32_MAX;
            HR_FOR_ENTRIES (good, good->tuple[k], i)
                if (good->cells[i] >= 0)
                    first_loss = hr_min(first_loss, best[good->cells[i]] < key ? good->cells[i] : INT32_MAX);
            changed |= first_loss != lost_at[k];
            lost_at[k] = first_loss;
        }
    }
    HR_FOR (team, k, good->n)
        if (lost_at[k] != INT32_MAX)
            good->quality[good->tuple[k]] = HR_DUPLICATE;
}

/* The lower wins a hit: the longest track, and among triplets the best key. Longer ones share. */
HR_INLINE uint64_t hr_claim_on_hit(const hr_good_tuples *good, int32_t t)
{
    int32_t n_hits = good->hits.first[t + 1] - good->hits.first[t];
    return n_hits > 3 ? (uint64_t)(INT32_MAX - n_hits) : hr_tip_key(good, t);
}

HR_INLINE void hr_clean_shared_hits(hr_team *team, const hr_good_tuples *good)
{
    uint64_t *best = HR_SCRATCH(team, uint64_t, good->n_hits);
    HR_FOR (team, hit, good->n_hits)
        best[hit] = UINT64_MAX;
    hr_barrier(team);
    HR_FOR (team, k, good->n) {
        int32_t t = good->tuple[k];
        if (good->quality[t] >= HR_LOOSE)
            HR_FOR_ENTRIES (good, t, i)
                hr_shared_min64(team, &best[good->hits.values[i]], hr_claim_on_hit(good, t));
    }
    hr_barrier(team);
    HR_FOR (team, k, good->n) {
        int32_t t = good->tuple[k];
        bool loses = false;
        HR_FOR_ENTRIES (good, t, i)
            loses |= best[good->hits.values[i]] < hr_claim_on_hit(good, t);
        good->quality[t] = loses ? HR_DUPLICATE : good->quality[t];
    }
}

#endif
