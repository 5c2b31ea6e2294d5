/* Candidates that want the same hit each claim it with a number, and the least number wins whatever the
 * order. A round's later contests have lower numbers, so the claims need no clearing, and 0 stands for a hit that is
 * taken. */
#ifndef HR_TRACKER_CLAIMS_H
#define HR_TRACKER_CLAIMS_H

#include "tracker/batch.h"

enum { HR_TAKEN = 0 };

HR_INLINE uint64_t hr_claim_of(const hr_tracker_batch *batch, float likelihood, int32_t name)
{
    uint32_t rank = (uint32_t)((2048 - hr_min(hr_max(likelihood, -2047.f), 2047.f)) * 4096);
    return (uint64_t)(255 - batch->contest) << 56 | (uint64_t)rank << 32 | (uint32_t)name;
}

HR_INLINE uint64_t hr_read_claim(const hr_tracker_batch *batch, int32_t slot)
{
    return __atomic_load_n(&batch->claim[slot], __ATOMIC_RELAXED);
}

HR_INLINE void hr_claim_hit(const hr_tracker_batch *batch, int32_t slot, uint64_t claim)
{
    if (batch->is_alone)
        batch->claim[slot] = claim < batch->claim[slot] ? claim : batch->claim[slot];
    else
        hr_atomic_min64(&batch->claim[slot], claim);
}

#endif
