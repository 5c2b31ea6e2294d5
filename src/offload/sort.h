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

/* Collects the next items whose buckets are from `begin` to `end` - 1, and moves `next` past them. */
enum { HR_OWN_ITEMS = 1024 };
HR_INLINE int32_t hr_next_own_items(const int32_t *bucket, int32_t n, int32_t begin, int32_t end, int32_t *next,
                                    int32_t own[HR_OWN_ITEMS])
{
    int32_t i = *next, n_own = 0;
    for (; i + HR_LANES <= n && n_own <= HR_OWN_ITEMS - 2 * HR_LANES; i += HR_LANES)
        n_own +=
            hr_compress(own + n_own, (hr_load(bucket + i) >= begin) & (hr_load(bucket + i) < end), hr_count_from(i));
    for (; i < n && n - i < HR_LANES; i++)
        if (bucket[i] >= begin && bucket[i] < end)
            own[n_own++] = i;
    *next = i;
    return n_own;
}

/* hr_group for several CPU threads. Atomics would pass the counts from core to core, so each thread takes some of the
 * buckets, and looks through all items for its own. */
static __attribute__((noinline, unused)) int32_t hr_group_by_owner(hr_team team, const int32_t *bucket, int32_t n,
                                                                   int32_t n_buckets, hr_lists lists)
{
    int32_t begin = hr_chunk_start(&team, team.rank, n_buckets), end = hr_chunk_start(&team, team.rank + 1, n_buckets);
    int32_t *cursor = lists.first + 1, own[HR_OWN_ITEMS], sum = 0, n_listed;
    hr_barrier(&team);
    for (int32_t b = begin; b < end; b++)
        cursor[b] = 0;
    for (int32_t next = 0; begin < end && next < n;)
        for (int32_t k = 0, n_own = hr_next_own_items(bucket, n, begin, end, &next, own); k < n_own; k++, sum++)
            cursor[bucket[own[k]]]++;
    sum = hr_team_scan(&team, sum, &n_listed);
    for (int32_t b = begin; b < end; b++) {
        sum += cursor[b];
        cursor[b] = sum - cursor[b];
    }
    for (int32_t next = 0; begin < end && next < n;)
        for (int32_t k = 0, n_own = hr_next_own_items(bucket, n, begin, end, &next, own); k < n_own; k++)
            lists.values[cursor[bucket[own[k]]]++] = own[k];
    HR_SINGLE (&team)
        lists.first[0] = 0;
    hr_barrier(&team);
    return n_listed;
}

/* Lists, for each bucket, the items 0 to n - 1 that are in it, IN NO FIXED ORDER. A negative bucket leaves an item out.
 * Returns the number of items listed. */
HR_INLINE int32_t hr_group(const hr_team *team, const int32_t *bucket, int32_t n, int32_t n_buckets, hr_lists lists)
{
    if (!HR_DEVICE && !hr_is_alone(team) && hr_is_running(team))
        return hr_group_by_owner(*team, bucket, n, n_buckets, lists);
    /* Each cursor runs from its list's start to its end, which is the next list's start. */
    int32_t *cursor = lists.first + 1;
    hr_team_fill(team, lists.first, n_buckets + 1, 0);
    HR_FOR_SEVERAL (team, i, n) {
        int32_t own[HR_AT_ONCE];
        HR_LOAD_EACH (i, k)
            own[k] = bucket[i];
        HR_STORE_EACH (i, k)
            if (own[k] >= 0)
                hr_shared_add(team, &cursor[own[k]], 1);
    }
    int32_t n_listed = hr_team_offsets(team, cursor, n_buckets);
    HR_FOR_SEVERAL (team, i, n) {
        int32_t own[HR_AT_ONCE], place[HR_AT_ONCE] = {0};
        HR_LOAD_EACH (i, k)
            own[k] = bucket[i];
        HR_STORE_EACH (i, k)
            place[k] = own[k] >= 0 ? hr_shared_add(team, &cursor[own[k]], 1) : 0;
        HR_STORE_EACH (i, k)
            if (own[k] >= 0)
                lists.values[place[k]] = i;
    }
    hr_barrier(team);
    return n_listed;
}

HR_INLINE bool hr_precedes(const uint64_t *key, int32_t a, int32_t b)
{
    return key ? (key[a] < key[b]) | ((key[a] == key[b]) & (a < b)) : a < b;
}

/* One thread's heapsort, by key and then by item. */
HR_INLINE void hr_heapsort(int32_t *items, int32_t n, const uint64_t *key)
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

HR_INLINE void hr_sort_long_list(const int32_t *from, int32_t n, const uint64_t *key, int32_t *to, int32_t *is_new)
{
    HR_PRAGMA(GCC unroll 1) /* this is rare, and must not cost a GPU registers */
    for (int32_t i = 0; i < n; i++)
        to[i] = from[i];
    hr_heapsort(to, n, key);
    int32_t n_marked = is_new ? n : 0;
    HR_PRAGMA(GCC unroll 1)
    for (int32_t i = 0; i < n_marked; i++)
        is_new[i] = i == 0 || key[to[i]] != key[to[i - 1]];
}

/* Scratch that can be read a whole register before its start, too. */
HR_INLINE int32_t *hr_scratch_with_margin(hr_team *team, int32_t n)
{
    return HR_SCRATCH(team, int32_t, n + HR_LANES) + HR_LANES;
}

/* Lists lie end to end, and `list` numbers them by place. This marks their ends for HR_FOR_LIST. */
HR_INLINE void hr_close_lists(const hr_team *team, int32_t *list, int32_t n)
{
    HR_FOR (team, i, HR_LANES)
        list[-1 - i] = list[n + i] = -1;
    hr_barrier(team);
}

/* Goes through the other items in the lists of the lanes from `place` on, at most `most` of them to each side.
 * The lanes from `other` on hold one for each lane that is in the mask `same`. No branch depends on a single list. */
#define HR_FOR_LIST(other, same, list, place, most)                                                                    \
    for (int32_t step_ = -1; step_ < 2; step_ += 2)                                                                    \
        for (hr_mask own_ = hr_load((list) + (place)), same = own_ >= 0; hr_any(same); (same) &= 0)                    \
            for (int32_t other = (place) + step_, left_ = (most);                                                      \
                 left_ > 0 && hr_any((same) &= hr_load((list) + (other)) == own_); (other) += step_, left_--)

/* hr_sort. If `is_new` is not NULL, it says for each place whether its bucket or key differs from the one before. */
HR_INLINE int32_t hr_sort_and_mark(hr_team *team, const int32_t *bucket, const uint64_t *key, int32_t n,
                                   int32_t n_buckets, hr_lists lists, int32_t *is_new)
{
    enum { LONGEST_RANKED = HR_DEVICE ? 1024 : 256 };
    if (!HR_DEVICE && !key)
        return hr_group(team, bucket, n, n_buckets, lists); /* a CPU groups in order */
    size_t mark = team->scratch;
    int32_t *mixed = hr_scratch_with_margin(team, n), *list = hr_scratch_with_margin(team, n);
    int32_t *high = hr_scratch_with_margin(team, key ? n : 0), *low = hr_scratch_with_margin(team, key ? n : 0);
    int32_t n_listed = hr_group(team, bucket, n, n_buckets, (hr_lists){lists.first, mixed});
    HR_FOR_SEVERAL (team, slot, n_listed) {
        int32_t its_bucket[HR_AT_ONCE];
        uint64_t own[HR_AT_ONCE];
        HR_LOAD_EACH (slot, k) { /* the keys' halves become signed numbers of the same order */
            its_bucket[k] = bucket[mixed[slot]];
            own[k] = key ? key[mixed[slot]] ^ UINT64_C(0x8000000080000000) : 0;
        }
        HR_STORE_EACH (slot, k) {
            list[slot] = its_bucket[k];
            if (key) {
                high[slot] = (int32_t)(own[k] >> 32);
                low[slot] = (int32_t)own[k];
            }
        }
    }
    hr_close_lists(team, list, n_listed);

    /* An item's place follows from the number of those before it. A long list is left to its first item's thread. */
    HR_FOR_LANES (team, slot, n_listed, HR_LANES) {
        hr_ints item = hr_load(mixed + slot), place = hr_count_from(slot), n_others = {0};
        hr_mask is_repeat = {0};
        HR_FOR_LIST (other, same, list, slot, LONGEST_RANKED) {
            hr_mask before = hr_load(mixed + other) < item;
            if (key) {
                hr_ints highs = hr_load(high + other), lows = hr_load(low + other);
                hr_ints own_high = hr_load(high + slot), own_low = hr_load(low + slot);
                hr_mask tie = (highs == own_high) & (lows == own_low) & before;
                before = (highs < own_high) | ((highs == own_high) & (lows < own_low)) | tie;
                is_repeat |= same & tie;
            }
            place += other < slot ? same & ~before : -(same & before);
            n_others -= same;
        }
        int32_t places[HR_LANES], news[HR_LANES];
        hr_store(places, hr_select(n_others < LONGEST_RANKED, place, hr_ints_of(-1)));
        hr_store(news, is_repeat + 1);
        for (int32_t lane = 0, end = hr_min(n_listed - slot, HR_LANES); lane < end; lane++) {
            int32_t at = slot + lane;
            if (places[lane] >= 0) {
                lists.values[places[lane]] = mixed[at];
                if (is_new)
                    is_new[places[lane]] = news[lane];
            } else if (list[at - 1] != list[at]) {
                hr_sort_long_list(mixed + at, lists.first[list[at] + 1] - at, key, lists.values + at,
                                  is_new ? is_new + at : NULL);
            }
        }
    }
    hr_barrier(team);
    team->scratch = mark;
    return n_listed;
}

/* As hr_group, with each list ordered by `key` (which may be NULL), then by item. Quickest with short lists. */
HR_INLINE int32_t hr_sort(hr_team *team, const int32_t *bucket, const uint64_t *key, int32_t n, int32_t n_buckets,
                          hr_lists lists)
{
    return hr_sort_and_mark(team, bucket, key, n, n_buckets, lists, NULL);
}

/* The distinct (bucket, key) of some items, numbered in order. All of it is scratch. */
typedef struct {
    int32_t n_ranks;
    int32_t n_places, *order;      /* the items that are not left out, sorted */
    int32_t *first, *ranks_before; /* bucket b starts at the rank ranks_before[first[b]] */
} hr_ranking;

/* The rank of the item at that place, and whether it is the first that has it. */
HR_INLINE int32_t hr_rank_at(hr_ranking ranking, int32_t place) { return ranking.ranks_before[place + 1] - 1; }
HR_INLINE bool hr_opens_rank(hr_ranking ranking, int32_t place)
{
    return ranking.ranks_before[place] < ranking.ranks_before[place + 1];
}

HR_INLINE hr_ranking hr_rank(hr_team *team, const int32_t *bucket, const uint64_t *key, int32_t n, int32_t n_buckets)
{
    hr_lists sorted = hr_scratch_lists(team, n_buckets, n);
    hr_ranking ranking = {.first = sorted.first, .order = sorted.values};
    ranking.ranks_before = HR_SCRATCH(team, int32_t, n + 1);
    ranking.n_places = hr_sort_and_mark(team, bucket, key, n, n_buckets, sorted, ranking.ranks_before);
    ranking.n_ranks = hr_team_offsets(team, ranking.ranks_before, ranking.n_places);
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

/* The work of comparing each list's items two by two. */
HR_INLINE int64_t hr_count_pairs_within(const hr_team *team, hr_lists lists, int32_t n_lists)
{
    int64_t count = 0;
    HR_FOR (team, i, n_lists)
        count += (int64_t)(lists.first[i + 1] - lists.first[i]) * (lists.first[i + 1] - lists.first[i]);
    return hr_team_sum(team, count);
}

/* An unsigned number that orders as the float does. */
HR_INLINE uint32_t hr_float_key(float x)
{
    uint32_t bits = ((hr_uints)hr_floats_of(x))[0];
    return bits >> 31 ? ~bits : bits | UINT32_C(1) << 31;
}

#endif
