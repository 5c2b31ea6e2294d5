/* What the ITS stages do across the lanes. */
#ifndef HR_ITS_LANES_H
#define HR_ITS_LANES_H

#include "offload/columns.h"

/* All ones in the lanes first, first + 1, ... that are below `end`. */
#define HR_ITS_BEFORE(first, end) (hr_count_from(first) < (end))

/* Runs the statement that follows for each lane of the mask, with `item` = first + the lane's number. */
#define HR_ITS_FOR_EACH(item, first, mask)                                                                             \
    for (int32_t item##_bits = (int32_t)hr_bits(mask), item;                                                           \
         item##_bits && ((item) = (first) + (HR_LANES > 1 ? __builtin_ctz((uint32_t)item##_bits) : 0), true);          \
         item##_bits &= item##_bits - 1)

/* Steps `first` through a range by whole lanes. A CPU takes one step even in an empty range, which saves a branch. */
#define HR_ITS_FOR_RANGE(first, begin, end)                                                                            \
    for (int32_t first = (begin), first##_more = HR_LANES > 1 || (first) < (end); first##_more;                        \
         first##_more = ((first) += HR_LANES) < (end))

HR_INLINE int32_t hr_its_count(hr_mask mask) { return __builtin_popcount(hr_bits(mask)); }

/* The bits that are set in any lane. */
HR_INLINE int32_t hr_its_union(hr_ints bits)
{
    HR_UNROLL
    for (int step = HR_LANES / 2; step > 0; step /= 2)
        bits |= (hr_ints)hr_permute((hr_floats)bits, hr_count_from(0) ^ step);
    return bits[0];
}

/* Of the lanes of one block below n, those whose list in these offsets is not empty. */
HR_INLINE hr_mask hr_its_has_items(const int32_t *offsets, int32_t block, int32_t n)
{
    int32_t first = block * HR_LANES;
    return HR_ITS_BEFORE(first, n) & (hr_load(offsets + first) != hr_load(offsets + first + 1));
}

/* One block of a padded array of n. Lanes past the end repeat the last item, as those of hr_block_items do. */
HR_INLINE hr_ints hr_its_load_block(const int32_t *from, int32_t block, int32_t n)
{
    int32_t first = block * HR_LANES;
    hr_ints items = hr_load(from + first);
    return HR_LANES == 1 || first + HR_LANES <= n ? items
                                                  : hr_select(HR_ITS_BEFORE(first, n), items, hr_ints_of(from[n - 1]));
}

/* table[index] for a table of 16, from registers where there is an instruction for it. */
HR_INLINE hr_floats hr_its_look_up(const float table[16], hr_ints index)
{
    if (HR_LANES == 16)
        return hr_permute(hr_load(table), index);
    if (HR_LANES == 8)
        return hr_select(index < 8, hr_look_up_8(table, index), hr_look_up_8(table + 8, index));
    return hr_gather(table, index);
}

#endif
