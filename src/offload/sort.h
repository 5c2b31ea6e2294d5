/* Grouping and sorting by a team. All threads call these, after a hr_barrier if others wrote the keys; they end with
 * one.
 */
#ifndef HR_SORT_H
#define HR_SORT_H

#include "offload/team.h"

/* List i is values[first[i]] up to, but not including, values[first[i + 1]]. */
typedef struct {
    int32_t *first, *values;
} hr_lists;

/* Room for hr_group or hr_sort. */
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
 * Returns the number of items listed. */
HR_INLINE int32_t hr_group(const hr_team *team, const int32_t *bucket, int32_t n, int32_t n_buckets, hr_lists lists)
{
    /* Each cursor runs from its list's start to its end, which is the next list's start. */
    int32_t *cursor = lists.first + 1;
    hr_team_fill(team, lists.first, n_buckets + 1, 0);
    HR_FOR (team, i, n)
        if (bucket[i] >= 0)
            hr_shared_add(team, &cursor[bucket[i]], 1);
    int32_t n_listed = hr_team_offsets(team, cursor, n_buckets);
    HR_FOR (team, i, n)
        if (bucket[i] >= 0)
            lists.values[hr_shared_add(team, &cursor[bucket[i]], 1)] = i;
    hr_barrier(team);
    return n_listed;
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

/* As hr_group, with each list ordered by `key` (which may be NULL), then by item. Quickest with short lists. */
HR_INLINE int32_t hr_sort(hr_team *team, const int32_t *bucket, const uint64_t *key, int32_t n, int32_t n_buckets,
                          hr_lists lists)
{
    enum { LONGEST_RANKED = HR_DEVICE ? 1024 : 256 };
    size_t mark = team->scratch;
    int32_t *mixed = hr_is_alone(team) && !key ? lists.values : HR_SCRATCH(team, int32_t, n);
    int32_t *high = HR_SCRATCH(team, int32_t, key ? n : 0), *low = HR_SCRATCH(team, int32_t, key ? n : 0);
    int32_t n_listed = hr_group(team, bucket, n, n_buckets, (hr_lists){lists.first, mixed});
    int32_t n_mixed = mixed == lists.values ? 0 : n_listed; /* one thread groups in order */
    HR_FOR (team, slot, key ? n_mixed : 0) { /* the keys' halves side by side, as signed numbers of the same order */
        high[slot] = (int32_t)((uint32_t)(key[mixed[slot]] >> 32) ^ UINT32_C(1) << 31);
        low[slot] = (int32_t)((uint32_t)key[mixed[slot]] ^ UINT32_C(1) << 31);
    }
    hr_barrier(team);

    /* An item's place is the number of those before it: few branches, and a thread for each item. */
    HR_FOR (team, slot, n_mixed) {
        int32_t item = mixed[slot], begin = lists.first[bucket[item]], end = lists.first[bucket[item] + 1];
        if (end - begin <= LONGEST_RANKED) {
            int32_t place = begin;
            for (int32_t other = begin; other < end; other += HR_LANES) {
                hr_mask before = hr_load(mixed + other) < item;
                if (key) {
                    hr_ints highs = hr_load(high + other), lows = hr_load(low + other);
                    before = (lows < low[slot]) | ((lows == low[slot]) & before);
                    before = (highs < high[slot]) | ((highs == high[slot]) & before);
                }
                place += __builtin_popcount(hr_bits(before & (hr_count_from(other) < end)));
            }
            lists.values[place] = item;
        } else if (slot == begin) {
            for (int32_t other = begin; other < end; other++)
                lists.values[other] = mixed[other];
            hr_heapsort(lists.values + begin, end - begin, key);
        }
    }
    hr_barrier(team);
    team->scratch = mark;
    return n_listed;
}

/* The distinct (bucket, key) of some items, numbered in order. All of it is scratch. */
typedef struct {
    int32_t n_ranks;
    int32_t *rank;                 /* by item; -1 for one that is left out */
    int32_t *item;                 /* by rank: the first item that has it */
    int32_t *first, *ranks_before; /* bucket b starts at the rank ranks_before[first[b]] */
} hr_ranking;

HR_INLINE hr_ranking hr_rank(hr_team *team, const int32_t *bucket, const uint64_t *key, int32_t n, int32_t n_buckets)
{
    hr_lists sorted = hr_scratch_lists(team, n_buckets, n);
    hr_ranking ranking = {.first = sorted.first, .rank = HR_SCRATCH(team, int32_t, n)};
    ranking.item = HR_SCRATCH(team, int32_t, n);
    ranking.ranks_before = HR_SCRATCH(team, int32_t, n + 1);
    int32_t n_sorted = hr_sort(team, bucket, key, n, n_buckets, sorted);
    if (n_sorted < n)
        hr_team_fill(team, ranking.rank, n, -1);
    HR_FOR (team, place, n_sorted) {
        int32_t item = sorted.values[place], before = sorted.values[hr_max(place - 1, 0)];
        ranking.ranks_before[place] = (place == 0) | (bucket[item] != bucket[before]) | (key[item] != key[before]);
    }
    ranking.n_ranks = hr_team_offsets(team, ranking.ranks_before, n_sorted);
    HR_FOR (team, place, n_sorted) {
        int32_t rank = ranking.rank[sorted.values[place]] = ranking.ranks_before[place + 1] - 1;
        if (rank == ranking.ranks_before[place])
            ranking.item[rank] = sorted.values[place];
    }
    hr_barrier(team);
    return ranking;
}

/* The items in the order of their numbers, then of their places, as scratch. */
HR_INLINE const int32_t *hr_order_by_number(hr_team *team, const int32_t *number, int32_t n)
{
    int32_t *bucket = HR_SCRATCH(team, int32_t, n), *range = HR_SCRATCH(team, int32_t, 2);
    uint64_t *key = HR_SCRATCH(team, uint64_t, n);
    hr_lists sorted = hr_scratch_lists(team, n, n);
    if (!hr_is_running(team))
        return sorted.values;
    int32_t least = INT32_MAX, inverted_most = INT32_MAX;
    hr_team_fill(team, range, 2, INT32_MAX);
    HR_FOR (team, i, n) {
        least = hr_min(least, number[i]);
        inverted_most = hr_min(inverted_most, ~number[i]);
    }
    hr_shared_min(team, &range[0], least);
    hr_shared_min(team, &range[1], inverted_most);
    hr_barrier(team);
    HR_FOR (team, i, n) {
        key[i] = (uint64_t)((int64_t)number[i] - range[0]);
        bucket[i] = (int32_t)(key[i] * (uint64_t)n / (uint64_t)((int64_t)~range[1] - range[0] + 1));
    }
    hr_sort(team, bucket, key, n, n, sorted);
    return sorted.values;
}

/* This thread's share of the work of comparing each list's items two by two. */
HR_INLINE int64_t hr_count_pairs_within(const hr_team *team, hr_lists lists, int32_t n_lists)
{
    int64_t count = 0;
    HR_FOR (team, i, n_lists)
        count += (int64_t)(lists.first[i + 1] - lists.first[i]) * (lists.first[i + 1] - lists.first[i]);
    return count;
}

/* An unsigned number that orders as the float does. */
HR_INLINE uint32_t hr_float_key(float x)
{
    uint32_t bits = ((hr_uints)hr_floats_of(x))[0];
    return bits >> 31 ? ~bits : bits | UINT32_C(1) << 31;
}

#endif
