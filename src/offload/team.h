/* A team works through one event, module or frame: one or several threads on a CPU, hundreds on a GPU.
 * Every thread runs the whole kernel. So outside the loops below a kernel writes only its local variables (or only
 * rank 0 writes), and all threads take the same branches. A loop sees what another wrote only after hr_sync. */
#ifndef HR_TEAM_H
#define HR_TEAM_H

#include "offload/lanes.h"
#include "offload/stream.h"

enum { HR_MAX_TEAM_SIZE = 1024, HR_SCAN_GROUP = 32 };

/* Memory that a team's threads share: on the chip, where the compiler allows. */
typedef struct {
    int32_t slot[HR_MAX_TEAM_SIZE], group[HR_MAX_TEAM_SIZE / HR_SCAN_GROUP];
    uint32_t counter[3];
} hr_commons;

typedef struct {
    int32_t rank, size;
    hr_commons *commons;
    /* The slab fills from both ends. Every thread counts for itself, to the same result. */
    char *slab;
    size_t capacity, used, scratch, needed;
} hr_team;

/* If false, nothing was written out of bounds, and the kernel must return: the batch runs again in larger slabs. */
HR_INLINE bool hr_fits(const hr_team *team) { return team->needed <= team->capacity; }

HR_INLINE bool hr_claim(hr_team *team)
{
    size_t needed = team->used + team->scratch;
    team->needed = needed > team->needed ? needed : team->needed;
    return hr_fits(team);
}

/* Memory that later launches can use. Padded, not cleared. Ask hr_fits before using it. */
HR_INLINE void *hr_keep(hr_team *team, size_t bytes)
{
    size_t start = team->used;
    team->used += hr_padded(bytes);
    return team->slab + (hr_claim(team) ? start : 0);
}

/* The same until the launch ends, or until `team->scratch` is set back, which needs a hr_sync first. */
HR_INLINE void *hr_scratch(hr_team *team, size_t bytes)
{
    team->scratch += hr_padded(bytes);
    return team->slab + (hr_claim(team) ? team->capacity - team->scratch : 0);
}

#define HR_KEEP(team, type, n) ((type *)hr_keep(team, sizeof(type) * (size_t)(n)))
#define HR_SCRATCH(team, type, n) ((type *)hr_scratch(team, sizeof(type) * (size_t)(n)))

HR_INLINE bool hr_is_alone(const hr_team *team) { return !HR_DEVICE && team->size == 1; }

HR_INLINE void hr_sync(const hr_team *team)
{
    if (!hr_is_alone(team)) {
        HR_PRAGMA(omp barrier)
    }
}

/* Where thread `rank` starts when n items are cut into one run for each thread. */
HR_INLINE int32_t hr_share(const hr_team *team, int32_t rank, int32_t n)
{
    if (hr_is_alone(team))
        return rank ? n : 0;
    uint32_t start = (uint32_t)rank * (((uint32_t)n + (uint32_t)team->size - 1) / (uint32_t)team->size);
    return start < (uint32_t)n ? (int32_t)start : n;
}

/* Shares out i = begin to end - 1. Loops over the same range give each i to the same thread. */
#if HR_DEVICE
#define HR_FOR_RANGE(team, i, begin, end)                                                                              \
    for (int32_t i = (begin) + (team)->rank, i##_end = (end), i##_step = (team)->size; i < i##_end; i += i##_step)
#else
#define HR_FOR_RANGE(team, i, begin, end)                                                                              \
    for (int32_t i = (begin) + hr_share(team, (team)->rank, (end) - (begin)),                                          \
                 i##_end = (begin) + hr_share(team, (team)->rank + 1, (end) - (begin));                                \
         i < i##_end; i++)
#endif

#define HR_FOR(team, i, n) HR_FOR_RANGE (team, i, 0, n)

/* Shares out first = 0, lanes, 2 * lanes, ... below n. The last step may reach past n. */
#define HR_FOR_LANES(team, first, n, lanes)                                                                            \
    HR_FOR (team, first##_block, ((n) + (lanes) - 1) / (lanes))                                                        \
        for (int32_t first = first##_block * (lanes), first##_once = 1; first##_once; first##_once = 0)

/* Integer atomics only: their results do not depend on the order. hr_add returns the value before. */
HR_INLINE int32_t hr_atomic_add(int32_t *counter, int32_t amount)
{
    return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

HR_INLINE int32_t hr_add(const hr_team *team, int32_t *counter, int32_t amount)
{
    return hr_is_alone(team) ? (*counter += amount) - amount : hr_atomic_add(counter, amount);
}

/* For a value that several threads may set to the same thing, or read while another lowers it. */
HR_INLINE void hr_publish(int32_t *place, int32_t value) { __atomic_store_n(place, value, __ATOMIC_RELAXED); }
HR_INLINE int32_t hr_peek(const int32_t *place) { return __atomic_load_n(place, __ATOMIC_RELAXED); }

HR_INLINE void hr_atomic_min(int32_t *place, int32_t value)
{
#ifdef __clang__
    __atomic_fetch_min(place, value, __ATOMIC_RELAXED);
#else
    for (int32_t seen = hr_peek(place); value < seen;)
        if (__atomic_compare_exchange_n(place, &seen, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            break;
#endif
}

HR_INLINE void hr_atomic_min64(uint64_t *place, uint64_t value)
{
#ifdef __clang__
    __atomic_fetch_min(place, value, __ATOMIC_RELAXED);
#else
    for (uint64_t seen = __atomic_load_n(place, __ATOMIC_RELAXED); value < seen;)
        if (__atomic_compare_exchange_n(place, &seen, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            break;
#endif
}

HR_INLINE void hr_lower(const hr_team *team, int32_t *place, int32_t value)
{
    if (hr_is_alone(team))
        *place = hr_min(*place, value);
    else
        hr_atomic_min(place, value);
}

HR_INLINE void hr_lower64(const hr_team *team, uint64_t *place, uint64_t value)
{
    if (hr_is_alone(team))
        *place = *place < value ? *place : value;
    else
        hr_atomic_min64(place, value);
}

/* The collectives below are called by all threads, and include a hr_sync. */

/* Returns the sum of `count` over the lower ranks, and gives every thread the total. */
HR_INLINE int32_t hr_team_scan(const hr_team *team, int32_t count, int32_t *total)
{
    *total = count;
    if (hr_is_alone(team))
        return 0;
    hr_commons *commons = team->commons;
    int32_t n_groups = (team->size + HR_SCAN_GROUP - 1) / HR_SCAN_GROUP, group = team->rank / HR_SCAN_GROUP;
    int32_t place = team->rank % HR_SCAN_GROUP, before = 0;
    commons->slot[team->rank] = count;
    hr_sync(team);
    for (int32_t i = 0; i < place; i++)
        before += commons->slot[group * HR_SCAN_GROUP + i];
    if (place == HR_SCAN_GROUP - 1 || team->rank == team->size - 1)
        commons->group[group] = before + count;
    hr_sync(team);
    *total = 0;
    for (int32_t i = 0; i < n_groups; i++) {
        before += i < group ? commons->group[i] : 0;
        *total += commons->group[i];
    }
    return before;
}

/* The sum over all threads of a number that is not negative. */
HR_INLINE int64_t hr_team_sum(const hr_team *team, int64_t value)
{
    if (hr_is_alone(team))
        return value;
    /* In three digits of 21 bits: a GPU adds only 32 bits at once on the chip. */
    uint32_t *digits = team->commons->counter;
    if (team->rank == 0)
        digits[0] = digits[1] = digits[2] = 0;
    hr_sync(team);
    for (int i = 0; value; i++, value >>= 21)
        __atomic_fetch_add(&digits[i], (uint32_t)value & 0x1FFFFF, __ATOMIC_RELAXED);
    hr_sync(team);
    value = digits[0] + ((int64_t)digits[1] << 21) + ((int64_t)digits[2] << 42);
    hr_sync(team);
    return value;
}

HR_INLINE bool hr_team_any(const hr_team *team, bool value) { return hr_team_sum(team, value) > 0; }

HR_INLINE void hr_team_fill(const hr_team *team, int32_t *array, int32_t n, int32_t value)
{
    HR_FOR (team, i, n)
        array[i] = value;
    hr_sync(team);
}

/* Turns n counts into n + 1 offsets, in place, and returns the total. It syncs first, too. */
HR_INLINE int32_t hr_team_offsets(const hr_team *team, int32_t *counts, int32_t n)
{
    int32_t begin = hr_share(team, team->rank, n), end = hr_share(team, team->rank + 1, n), sum = 0, total;
    hr_sync(team);
    for (int32_t i = begin; i < end && !hr_is_alone(team); i++)
        sum += counts[i];
    sum = hr_team_scan(team, sum, &total);
    for (int32_t i = begin; i < end; i++) {
        int32_t count = counts[i];
        counts[i] = sum;
        sum += count;
    }
    if (team->rank == team->size - 1)
        counts[n] = sum;
    hr_sync(team);
    return hr_is_alone(team) ? sum : total;
}

#endif
