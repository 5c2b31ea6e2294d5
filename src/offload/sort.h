/* Grouping and sorting by a team. All threads call these, after a hr_sync if others wrote the keys; they end with one.
 */
#ifndef HR_SORT_H
#define HR_SORT_H

#include "offload/team.h"

/* List i is values[first[i]] up to, but not including, values[first[i + 1]]. */
typedef struct {
    int32_t *first, *values;
} hr_lists;

/* Room for hr_group or hr_sort. Ask hr_fits before using it. */
HR_INLINE hr_lists hr_keep_lists(hr_team *team, int32_t n_lists, int32_t n_values)
{
    int32_t *first = HR_KEEP(team, int32_t, (size_t)n_lists + 2);
    return (hr_lists){first, HR_KEEP(team, int32_t, n_values)};
}

HR_INLINE hr_lists hr_scratch_lists(hr_team *team, int32_t n_lists, int32_t n_values)
{
    int32_t *first = HR_SCRATCH(team, int32_t, (size_t)n_lists + 2);
    return (hr_lists){first, HR_SCRATCH(team, int32_t, n_values)};
}

/* Lists, for each bucket, the items 0 to n - 1 that are in it, IN NO FIXED ORDER. A negative bucket leaves an item out.
 */
HR_INLINE void hr_group(const hr_team *team, const int32_t *bucket, int32_t n, int32_t n_buckets, hr_lists lists)
{
    /* Each cursor runs from its list's start to its end, which is the next list's start. */
    int32_t *cursor = lists.first + 1;
    hr_team_fill(team, lists.first, n_buckets + 1, 0);
    HR_FOR (team, i, n)
        if (bucket[i] >= 0)
            hr_add(team, &cursor[bucket[i]], 1);
    hr_team_offsets(team, cursor, n_buckets);
    HR_FOR (team, i, n)
        if (bucket[i] >= 0)
            lists.values[hr_add(team, &cursor[bucket[i]], 1)] = i;
    hr_sync(team);
}

HR_INLINE bool hr_precedes(const uint64_t *key, int32_t a, int32_t b)
{
    return key ? (key[a] < key[b]) | ((key[a] == key[b]) & (a < b)) : a < b;
}

/* One thread's heapsort, by key and then by item. */
static inline void hr_heapsort(int32_t *items, int32_t n, const uint64_t *key)
{
    for (int32_t start = n / 2; n > 1;) {
        int32_t moved = items[start > 0 ? --start : --n], hole = start;
        if (moved != items[start])
            items[n] = items[0];
        for (int32_t child; (child = 2 * hole + 1) < n; hole = child) {
            child += child + 1 < n && hr_precedes(key, items[child], items[child + 1]);
            if (!hr_precedes(key, moved, items[child]))
                break;
            items[hole] = items[child];
        }
        items[hole] = moved;
    }
}

/* As hr_group, with each list ordered by `key` (which may be NULL), then by item. Quickest with short lists.
 * False if the slab is too small. */
HR_INLINE bool hr_sort(hr_team *team, const int32_t *bucket, const uint64_t *key, int32_t n, int32_t n_buckets,
                       hr_lists lists)
{
    enum { LONGEST_RANKED = HR_DEVICE ? 1024 : 48 };
    size_t mark = team->scratch;
    int32_t *mixed = hr_is_alone(team) && !key ? lists.values : HR_SCRATCH(team, int32_t, n);
    if (!hr_fits(team))
        return false;
    hr_group(team, bucket, n, n_buckets, (hr_lists){lists.first, mixed});
    if (mixed == lists.values) /* one thread groups in order */
        return true;

    /* An item's place is the number of those before it: no branches, and a thread for each item. */
    HR_FOR (team, slot, lists.first[n_buckets]) {
        int32_t item = mixed[slot], begin = lists.first[bucket[item]], end = lists.first[bucket[item] + 1];
        if (end - begin <= LONGEST_RANKED) {
            int32_t place = begin;
            for (int32_t other = begin; other < end; other++)
                place += hr_precedes(key, mixed[other], item);
            lists.values[place] = item;
        } else if (slot == begin) {
            for (int32_t other = begin; other < end; other++)
                lists.values[other] = mixed[other];
            hr_heapsort(lists.values + begin, end - begin, key);
        }
    }
    hr_sync(team);
    team->scratch = mark;
    return true;
}

/* An unsigned number that orders as the float does. */
HR_INLINE uint32_t hr_float_key(float x)
{
    uint32_t bits = ((hr_uints)hr_floats_of(x))[0];
    return bits >> 31 ? ~bits : bits | UINT32_C(1) << 31;
}

#endif
