#include "offload/buckets.h"
#include "offload/offsets.h"

typedef struct {
    const int32_t *bucket;
    const uint64_t *key;
    int32_t *rank, *mixed;
    hr_lists lists;
    bool is_alone;
} sorting;

HR_INLINE void enter(const sorting *args, int32_t i)
{
    if (args->bucket[i] < 0)
        return;
    int32_t *count = &args->lists.first[args->bucket[i]];
    args->rank[i] = args->is_alone ? (*count)++ : hr_atomic_add(count, 1);
}

HR_INLINE void scatter(const sorting *args, int32_t i)
{
    if (args->bucket[i] >= 0)
        args->mixed[args->lists.first[args->bucket[i]] + args->rank[i]] = i;
}

/* In a short list an item's place is the number of those before it. A long one is left to its first item's thread. */
HR_INLINE void place(const sorting *args, int32_t slot)
{
    enum { LONGEST_RANKED = HR_DEVICE ? 1024 : 8 };
    const int32_t *mixed = args->mixed;
    int32_t item = mixed[slot], *values = args->lists.values;
    int32_t begin = args->lists.first[args->bucket[item]], end = args->lists.first[args->bucket[item] + 1];
    if (end - begin <= LONGEST_RANKED) {
        int32_t to = begin;
        for (int32_t other = begin; other < end; other++)
            to += hr_precedes(args->key, mixed[other], item);
        values[to] = item;
    } else if (slot == begin) {
        bool in_order = true;
        values[begin] = item;
        for (int32_t other = begin + 1; other < end; other++) {
            values[other] = mixed[other];
            in_order &= hr_precedes(args->key, mixed[other - 1], mixed[other]);
        }
        if (!in_order)
            hr_heapsort(values + begin, end - begin, args->key);
    }
}

int32_t HR_NAME(hr_sort_into_buckets)(hr_stream *stream, const int32_t *bucket, const uint64_t *key, int32_t n,
                                      int32_t n_buckets, hr_lists lists)
{
    hr_mark mark = hr_arena_mark(&stream->work);
    sorting args = {.bucket = bucket, .key = key, .lists = lists, .is_alone = !HR_DEVICE && stream->threads == 1};
    bool enters_in_order = args.is_alone && !key;
    int32_t *spare = HR_TAKE(stream, int32_t, n);
    args.rank = enters_in_order ? spare : lists.values;
    args.mixed = enters_in_order ? lists.values : spare;
    HR_NAME(hr_fill_ints)(stream, lists.first, n_buckets, 0);
    HR_RUN_FLAT(stream, enter, &args, n);
    int32_t n_listed = (int32_t)HR_NAME(hr_offsets)(stream, lists.first, n_buckets);
    HR_RUN_FLAT(stream, scatter, &args, n);
    HR_RUN_FLAT(stream, place, &args, enters_in_order ? 0 : n_listed);
    hr_arena_rewind(&stream->work, mark);
    return n_listed;
}
