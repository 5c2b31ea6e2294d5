/* What a flat launch has in the place of a team's collectives: "count, scan, fill" over a whole batch. */
#ifndef HR_OFFSETS_H
#define HR_OFFSETS_H

#include "offload/columns.h"
#include "offload/launch.h"

/* Turns n counts into n + 1 offsets, in place, and returns their total: 0 if the stream has failed.
 * If the total passes INT32_MAX, the offsets are not usable. */
int64_t HR_NAME(hr_offsets)(hr_stream *stream, int32_t *counts, int32_t n);

/* The same for counts of 0 or 1. It also lists in `picked`, which has room for n, the items whose count is 1. */
int32_t HR_NAME(hr_pick)(hr_stream *stream, int32_t *counts, int32_t n, int32_t *picked);

void HR_NAME(hr_fill_ints)(hr_stream *stream, int32_t *array, int32_t n, int32_t value);

/* Of one block of n owners, those whose lists in these offsets are not empty. */
HR_INLINE hr_mask hr_have_items(const int32_t *offsets, int32_t block, int32_t n)
{
    int32_t first = block * HR_LANES;
    return (hr_count_from(first) < n) & (hr_load(offsets + first) != hr_load(offsets + first + 1));
}

/* Pairs in the order of their inner items, their owners. One kernel makes them, in two launches:
 *
 *   HR_FOR_OWNERS (pairs, inner, block, n)
 *       HR_FILTER_IN_ORDER(pairs, inner, outer, begin, end, a mask for the lanes outer, outer + 1, ...)
 *
 * While `outer` is NULL it counts them in `first`. Once those counts are offsets and there is room, it writes them. */
typedef struct {
    int32_t n, *first, *inner, *outer;
} hr_ordered_pairs;

#define HR_FOR_OWNERS(pairs, owner, block, n)                                                                          \
    HR_FOR_CHOSEN (owner, (block) * HR_LANES,                                                                          \
                   (pairs)->outer ? hr_have_items((pairs)->first, block, n) : hr_count_from((block) * HR_LANES) < (n))

/* Steps through a short range by whole lanes. A CPU takes one step even in an empty range, which saves a branch. */
#define HR_FOR_STEPS(first, begin, end)                                                                                \
    for (int32_t first = (begin), first##_more = HR_LANES > 1 || (first) < (end); first##_more;                        \
         first##_more = ((first) += HR_LANES) < (end))

HR_INLINE int32_t hr_put_pairs(const hr_ordered_pairs *pairs, int32_t place, int32_t owner, int32_t first, hr_mask keep)
{
    if (!pairs->outer)
        return place + hr_count_lanes(keep);
    hr_compress_exactly(pairs->inner + place, keep, hr_ints_of(owner));
    return place + hr_compress_exactly(pairs->outer + place, keep, hr_count_from(first));
}

#define HR_FILTER_IN_ORDER(pairs, owner, item, begin, end, test)                                                       \
    {                                                                                                                  \
        int32_t place_ = (pairs)->outer ? (pairs)->first[owner] : 0;                                                   \
        HR_FOR_STEPS (item, begin, end)                                                                                \
            place_ = hr_put_pairs(pairs, place_, owner, item, (hr_count_from(item) < (end)) & (test));                 \
        if (!(pairs)->outer)                                                                                           \
            (pairs)->first[owner] = place_;                                                                            \
    }

#endif
