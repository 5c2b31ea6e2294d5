/* Sorts each of many lists that lie end to end. Quickest with tens of items in a list; n log^2 n for long ones. */
#ifndef HR_PIXEL_SHORT_LISTS_H
#define HR_PIXEL_SHORT_LISTS_H

#include "offload/runs.h"

/* A key and its item's place before the sort. They order as the keys do, then as the places. */
typedef int64_t hr_keyed;

HR_INLINE int32_t hr_key_of(hr_keyed keyed) { return (int32_t)(keyed >> 32); }
HR_INLINE int32_t hr_item_of(hr_keyed keyed) { return (int32_t)(keyed & INT32_MAX); }

enum { HR_RANKED_BLOCK = 256, HR_SORTING_WIDTH = 32 };

/* Puts the items of the lanes from `at` on in their places in the block from `begin` to `end`, by counting. */
HR_INLINE void hr_rank_in_block(const int32_t *key, int32_t begin, int32_t at, int32_t end, hr_keyed *sorted)
{
    hr_ints own = hr_load(key + at), items = hr_count_from(at), place = hr_ints_of(at);
    int32_t after = hr_min(at + HR_LANES, end);
    for (int32_t other = begin; other < at; other++)
        place += key[other] > own;
    for (int32_t other = at; other < after; other++)
        place -= (key[other] < own) | ((key[other] == own) & (other < items));
    for (int32_t other = after; other < end; other++)
        place -= key[other] < own;
    for (int32_t item = at; item < after; item++)
        sorted[place[item - at]] = key[item] * (INT64_C(1) << 32) + item;
}

/* The place of list[i] once its sorted block of `width` is merged with the one beside it. */
HR_INLINE int32_t hr_merged_place(const hr_keyed *list, int32_t length, int32_t width, int32_t i)
{
    int32_t own = i & -width, other = own ^ width, before = 0;
    for (int32_t left = hr_min(width, length - other); left > 0; left /= 2)
        before += list[other + before + left / 2] < list[i] ? left - left / 2 : 0;
    return hr_min(own, other) + i - own + before;
}

/* List l has the items first[l] to first[l + 1] - 1, and `key` is padded. Returns scratch. All threads call it, after a
 * hr_barrier if others wrote the keys. */
HR_INLINE const hr_keyed *hr_sort_lists(hr_team *team, const int32_t *first, int32_t n_lists, const int32_t *key)
{
    hr_keyed *sorted = HR_SCRATCH(team, hr_keyed, first[n_lists]), *merged = HR_SCRATCH(team, hr_keyed, first[n_lists]);
    int32_t longest = 0;
    HR_FOR_RUNS (team, l, part, n_lists, HR_SORTING_WIDTH) {
        int32_t begin = first[l], length = first[l + 1] - begin;
        longest = hr_max(longest, length);
        HR_FOR_PART (block, part, (length + HR_LANES - 1) / HR_LANES) {
            int32_t start = block * HR_LANES & -HR_RANKED_BLOCK;
            hr_rank_in_block(key, begin + start, begin + block * HR_LANES,
                             begin + hr_min(start + HR_RANKED_BLOCK, length), sorted);
        }
    }
    for (int64_t width = HR_RANKED_BLOCK; hr_team_any(team, longest > width); width *= 2) {
        HR_FOR_RUNS (team, l, part, n_lists, HR_SORTING_WIDTH) {
            int32_t begin = first[l], length = first[l + 1] - begin;
            HR_FOR_PART (i, part, length > width ? length : 0)
                merged[begin + hr_merged_place(sorted + begin, length, (int32_t)width, i)] = sorted[begin + i];
        }
        hr_barrier(team);
        HR_FOR_RUNS (team, l, part, n_lists, HR_SORTING_WIDTH) {
            int32_t begin = first[l], length = first[l + 1] - begin;
            HR_FOR_PART (i, part, length > width ? length : 0)
                sorted[begin + i] = merged[begin + i];
        }
    }
    return sorted;
}

#endif
