/* The few hits of each lane's window that rank best. */
#ifndef HR_TRACKER_RANKING_H
#define HR_TRACKER_RANKING_H

#include "tracker/kernels/window.h"

/* A key has the rank's bits above the slot's, so ties go to the lower slot. */
typedef struct {
    uint64_t keys[HR_TRACKER_HITS_IN_LAYER][HR_LANES];
} hr_ranking_of_hits;

HR_INLINE void hr_clear_ranking(hr_ranking_of_hits *ranking) { __builtin_memset(ranking, 0xFF, sizeof *ranking); }

/* The lower rank is the better. */
HR_INLINE void hr_rank_hits(hr_ranking_of_hits *ranking, hr_found found, hr_mask fits, hr_floats rank)
{
    hr_uints bits = (hr_uints)hr_abs(rank);
    HR_FOR_CHOSEN (i, 0, fits) {
        uint64_t key = (uint64_t)bits[i] << 32 | (uint32_t)found.slot[i];
        HR_EACH (k, HR_TRACKER_HITS_IN_LAYER) {
            uint64_t *place = &ranking->keys[k][HR_LANES == 1 ? 0 : found.lane[i]], held = *place;
            uint64_t swap = (held ^ key) & -(uint64_t)(key < held); /* a branch would be mispredicted */
            *place = held ^ swap;
            key ^= swap;
        }
    }
}

/* -1 in a lane that has fewer. */
HR_INLINE hr_ints hr_ranked_slots(const hr_ranking_of_hits *ranking, int k)
{
    typedef uint64_t all_keys __attribute__((vector_size(8 * HR_LANES), aligned(8), may_alias));
    return (hr_ints) __builtin_convertvector(*(const all_keys *)ranking->keys[k], hr_uints);
}

#endif
