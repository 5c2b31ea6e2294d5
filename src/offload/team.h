/* A team works through one event, module or frame: one or several threads on a CPU, hundreds or more on a GPU.
 * Every thread runs the whole kernel and takes the same branches. A loop sees what another wrote only after hr_barrier.
 *
 * A team stops when its workspace overflows or its event is refused. Its loops are then empty, without a look at their
 * bounds, and its sums are 0. So a kernel that touches arrays only within these loops needs no check of its own. */
#ifndef HR_TEAM_H
#define HR_TEAM_H

#include "offload/blocks.h"
#include "offload/cores.h"
#include "offload/job.h"
#include "offload/lanes.h"

enum { HR_MAX_TEAM_SIZE = 1024, HR_SCAN_GROUP = 32 };

/* Memory that a team's threads share, or those of one of its blocks: on the chip, where the compiler allows. */
typedef struct {
    int32_t slot[HR_MAX_TEAM_SIZE], group[HR_MAX_TEAM_SIZE / HR_SCAN_GROUP];
    uint32_t counter[3];
    hr_thread_block block;
#if !HR_DEVICE
    hr_core cores[HR_MAX_TEAM_SIZE];
#endif
} hr_shared_memory;

typedef struct {
    int32_t rank, size;
    int32_t thread, n_threads; /* in this thread's block; the same as rank and size unless it `spans_blocks` */
    bool spans_blocks;
    hr_shared_memory *shared_memory;
    /* The workspace fills from both ends. Every thread counts for itself, to the same result. */
    char *workspace;
    size_t capacity, used, scratch, needed;
    hr_fault_code *fault_code; /* of its event; NULL if the launch has none */
    bool is_stopped;
} hr_team;

HR_INLINE bool hr_is_running(const hr_team *team) { return !team->is_stopped; }

/* Says that this is no thread's own memory. NVIDIA's compiler then knows that all threads read the same from one
 * address, and keeps that once for each warp instead of in every thread's registers. */
HR_INLINE void *hr_in_main_memory(const void *place)
{
#if defined __clang__ && defined __NVPTX__
    __attribute__((address_space(1))) char *global = (__attribute__((address_space(1))) char *)place;
    __asm__ volatile("" : "+l"(global));
    __builtin_assume((void *)global != NULL);
    return (void *)global;
#else
    return (void *)place;
#endif
}

/* The memory at that offset, once the counts include it. An overflow stops the team, and the batch runs again in larger
 * workspaces. */
HR_INLINE void *hr_claim(hr_team *team, size_t offset)
{
    size_t needed = team->used + team->scratch;
    team->needed = needed > team->needed ? needed : team->needed;
    team->is_stopped |= needed > team->capacity;
#if defined __clang__ && defined __NVPTX__
    /* Else LLVM puts these sums off, and their terms, which spill, stay in each thread until the kernel ends. */
    __asm__ volatile("" : "+l"(team->needed), "+l"(team->scratch), "+l"(team->used));
#endif
    return hr_in_main_memory(team->workspace + (hr_is_running(team) ? offset : 0));
}

/* Memory that later launches can use. Padded, not cleared. */
HR_INLINE void *hr_keep(hr_team *team, size_t bytes)
{
    size_t start = team->used;
    team->used += hr_padded(bytes);
    return hr_claim(team, start);
}

/* The same until the launch ends, or until `team->scratch` is set back, which needs a hr_barrier first. */
HR_INLINE void *hr_scratch(hr_team *team, size_t bytes)
{
    team->scratch += hr_padded(bytes);
    return hr_claim(team, team->capacity - team->scratch);
}

#define HR_IF_RUNNING(team, value) (hr_is_running(team) ? (value) : 0)
#define HR_KEEP(team, type, n) ((type *)hr_keep(team, sizeof(type) * HR_IF_RUNNING(team, (size_t)(n))))
#define HR_SCRATCH(team, type, n) ((type *)hr_scratch(team, sizeof(type) * HR_IF_RUNNING(team, (size_t)(n))))

HR_INLINE bool hr_is_alone(const hr_team *team) { return !HR_DEVICE && team->size == 1; }

HR_INLINE bool hr_spans_blocks(const hr_team *team) { return HR_SPANS_BLOCKS && team->spans_blocks; }

#if HR_DEVICE
HR_INLINE void hr_barrier(const hr_team *team)
{
    hr_block_barrier();
    if (hr_spans_blocks(team)) {
        if (team->thread == 0)
            hr_wait_for_blocks(&team->shared_memory->block);
        hr_block_barrier();
    }
}
#else
/* The barrier of CPU threads, which sums a value on the way: see cores.h. */
HR_INLINE int64_t hr_meet(const hr_team *team, int64_t value, int64_t *before)
{
    *before = 0;
    return hr_is_alone(team) ? value
                             : hr_sum_over_cores(team->shared_memory->cores, team->rank, team->size, value, before);
}

HR_INLINE void hr_barrier(const hr_team *team) { hr_meet(team, 0, &(int64_t){0}); }
#endif

/* A number that all the team's threads can count with, between two of its collectives. */
HR_INLINE uint32_t *hr_team_counter(const hr_team *team)
{
    return hr_spans_blocks(team) ? &team->shared_memory->block.meeting->counter : team->shared_memory->counter;
}

/* Where thread `rank` starts when n items are cut into one run for each thread. */
HR_INLINE int32_t hr_chunk_start(const hr_team *team, int32_t rank, int32_t n)
{
    if (hr_is_alone(team))
        return rank ? n : 0;
    uint32_t start = (uint32_t)rank * (((uint32_t)n + (uint32_t)team->size - 1) / (uint32_t)team->size);
    return start < (uint32_t)n ? (int32_t)start : n;
}

/* Shares out i = begin to end - 1. Loops over the same range give each i to the same thread. */
#if HR_DEVICE
#define HR_FOR_RANGE(team, i, begin, end)                                                                              \
    for (int32_t i = HR_IF_RUNNING(team, (begin) + (team)->rank), i##_end = HR_IF_RUNNING(team, end); i < i##_end;     \
         i += (team)->size)
#else
#define HR_FOR_RANGE(team, i, begin, end)                                                                              \
    for (int32_t i = HR_IF_RUNNING(team, (begin) + hr_chunk_start(team, (team)->rank, (end) - (begin))),               \
                 i##_end = HR_IF_RUNNING(team, (begin) + hr_chunk_start(team, (team)->rank + 1, (end) - (begin)));     \
         i < i##_end; i++)
#endif

#define HR_FOR(team, i, n) HR_FOR_RANGE (team, i, 0, n)

/* The same for items whose costs differ, as those of the inner and outer layers do: CPU threads take turns in short
 * runs. */
#if HR_DEVICE
#define HR_FOR_UNEVEN HR_FOR_RANGE
#else
#define HR_FOR_UNEVEN(team, i, begin, end)                                                                             \
    for (int32_t i##_stop = HR_IF_RUNNING(team, end),                                                                  \
                 i##_run = hr_is_alone(team) ? i##_stop : (i##_stop - (begin)) / (8 * (team)->size) + 1,               \
                 i##_start = HR_IF_RUNNING(team, (begin) + (team)->rank * i##_run);                                    \
         i##_start < i##_stop; i##_start += (team)->size * i##_run)                                                    \
        for (int32_t i = i##_start, i##_end = hr_min(i##_start + i##_run, i##_stop); i < i##_end; i++)
#endif

/* A GPU's thread waits up to a microsecond for a load, so a loop that does little else takes several items in each
 * step. Within a step, HR_LOAD_EACH reads what item i needs into place k of local arrays, and HR_STORE_EACH then acts
 * on it. The first may repeat the last item; the second leaves out those past the end. On a CPU a step has one item. */
enum { HR_AT_ONCE = HR_DEVICE ? 4 : 1 };

#define HR_SEVERAL(i, begin, stride, end)                                                                              \
    for (int32_t i##_first = (begin), i##_stride = (stride), i##_end = (end); i##_first < i##_end;                     \
         i##_first += HR_AT_ONCE * i##_stride)
#if HR_DEVICE
#define HR_FOR_SEVERAL(team, i, n) HR_SEVERAL (i, (team)->rank, (team)->size, HR_IF_RUNNING(team, n))
#else
#define HR_FOR_SEVERAL(team, i, n)                                                                                     \
    HR_UNROLL_BY_4                                                                                                     \
    HR_SEVERAL (i, HR_IF_RUNNING(team, hr_chunk_start(team, (team)->rank, n)), 1,                                      \
                HR_IF_RUNNING(team, hr_chunk_start(team, (team)->rank + 1, n)))
#endif
#define HR_LOAD_EACH(i, k)                                                                                             \
    HR_EACH (k, HR_AT_ONCE)                                                                                            \
        for (int32_t i = (k) ? hr_min(i##_first + (k) * i##_stride, i##_end - 1) : i##_first, once_ = 1; once_;        \
             once_ = 0)
#define HR_STORE_EACH(i, k)                                                                                            \
    HR_EACH (k, HR_AT_ONCE)                                                                                            \
        for (int32_t i = i##_first + (k) * i##_stride, once_ = !(k) || (i) < i##_end; once_; once_ = 0)

/* The team with its ranks turned by some threads, so that several short loops with no barrier between can run side by
 * side. */
HR_INLINE hr_team hr_turned_team(const hr_team *team, int32_t threads)
{
    hr_team turned = *team;
    turned.rank = hr_is_alone(team) ? 0 : (team->rank + team->size - threads % team->size) % team->size;
    return turned;
}

/* One thread runs the statement that follows. */
#define HR_SINGLE(team) if (hr_is_running(team) && (team)->rank == 0)

/* Shares out first = 0, lanes, 2 * lanes, ... below n. The last step may reach past n. */
#define HR_FOR_LANES(team, first, n, lanes)                                                                            \
    HR_FOR (team, first##_block, ((n) + (lanes) - 1) / (lanes))                                                        \
        for (int32_t first = first##_block * (lanes), first##_once = 1; first##_once; first##_once = 0)

/* Integer atomics only: their results do not depend on the order. hr_shared_add returns the value before. */
HR_INLINE int32_t hr_atomic_add(int32_t *counter, int32_t amount)
{
    return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

HR_INLINE int32_t hr_shared_add(const hr_team *team, int32_t *counter, int32_t amount)
{
    return hr_is_alone(team) ? (*counter += amount) - amount : hr_atomic_add(counter, amount);
}

/* For a value that several threads may set to the same thing, or read while another lowers it. */
HR_INLINE void hr_atomic_write(int32_t *place, int32_t value) { __atomic_store_n(place, value, __ATOMIC_RELAXED); }
HR_INLINE int32_t hr_atomic_read(const int32_t *place) { return __atomic_load_n(place, __ATOMIC_RELAXED); }

HR_INLINE void hr_atomic_min(int32_t *place, int32_t value)
{
#ifdef __clang__
    __atomic_fetch_min(place, value, __ATOMIC_RELAXED);
#else
    for (int32_t seen = hr_atomic_read(place); value < seen;)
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

HR_INLINE void hr_shared_min(const hr_team *team, int32_t *place, int32_t value)
{
    if (hr_is_alone(team))
        *place = hr_min(*place, value);
    else
        hr_atomic_min(place, value);
}

HR_INLINE void hr_shared_min64(const hr_team *team, uint64_t *place, uint64_t value)
{
    if (hr_is_alone(team))
        *place = *place < value ? *place : value;
    else
        hr_atomic_min64(place, value);
}

/* The collectives below are called by all threads, and include a hr_barrier. */

#if HR_DEVICE

#if defined __clang__ && defined __NVPTX__
/* The sum over this thread and the earlier ones of its warp, of which the first n call this. */
HR_INLINE int32_t hr_warp_scan(int32_t value, int32_t place, int32_t n)
{
    HR_UNROLL
    for (int32_t step = 1; step < HR_SCAN_GROUP; step *= 2) {
        int32_t earlier = __nvvm_shfl_sync_up_i32(UINT32_MAX >> (HR_SCAN_GROUP - n), value, step, 0);
        value += place >= step ? earlier : 0;
    }
    return value;
}
#endif

/* hr_team_scan within a device's thread block: in groups of threads, and then over the groups. */
HR_INLINE int32_t hr_block_scan(const hr_team *team, int32_t count, int32_t *total)
{
    int32_t *slot = team->shared_memory->slot, *group_sum = team->shared_memory->group;
    int32_t n_groups = (team->n_threads + HR_SCAN_GROUP - 1) / HR_SCAN_GROUP, group = team->thread / HR_SCAN_GROUP;
    int32_t place = team->thread % HR_SCAN_GROUP, before = 0;
    int32_t n_in_group = hr_min(team->n_threads - group * HR_SCAN_GROUP, HR_SCAN_GROUP);
#if defined __clang__ && defined __NVPTX__
    before = hr_warp_scan(count, place, n_in_group) - count;
    if (place == n_in_group - 1)
        group_sum[group] = before + count;
    hr_block_barrier();
    if (group == 0)
        slot[place] = hr_warp_scan(place < n_groups ? group_sum[place] : 0, place, n_in_group);
    hr_block_barrier();
    *total = slot[n_groups - 1];
    return before + (group ? slot[group - 1] : 0);
#else
    slot[team->thread] = count;
    hr_block_barrier();
    for (int32_t i = 0; i < place; i++)
        before += slot[group * HR_SCAN_GROUP + i];
    if (place == n_in_group - 1)
        group_sum[group] = before + count;
    hr_block_barrier();
    *total = 0;
    for (int32_t i = 0; i < n_groups; i++) {
        before += i < group ? group_sum[i] : 0;
        *total += group_sum[i];
    }
    return before;
#endif
}

/* In three digits of 21 bits: a GPU adds only 32 bits at once on the chip. */
HR_INLINE int64_t hr_block_sum(const hr_team *team, int64_t value)
{
    uint32_t *digits = team->shared_memory->counter;
    if (team->thread == 0)
        digits[0] = digits[1] = digits[2] = 0;
    hr_block_barrier();
    for (int i = 0; i < 3 && value; i++, value >>= 21)
        __atomic_fetch_add(&digits[i], (uint32_t)value & 0x1FFFFF, __ATOMIC_RELAXED);
    hr_block_barrier();
    value = digits[0] + ((int64_t)digits[1] << 21) + ((int64_t)digits[2] << 42);
    hr_block_barrier();
    return value;
}

/* Adds up the blocks' sums. Those of the blocks before this one count `earlier` times. */
HR_INLINE int64_t hr_sum_over_blocks(const hr_team *team, int64_t sum, int64_t earlier)
{
    hr_thread_block *block = &team->shared_memory->block;
    const int64_t *sums = hr_exchange_sums(block, team->thread, sum);
    int64_t share = 0;
    for (int32_t i = team->thread; i < block->n_blocks; i += team->n_threads)
        share += sums[i] * (i < block->number ? earlier : 1);
    return hr_block_sum(team, share);
}

#endif

/* Returns the sum of `count` over the lower ranks, and gives every thread the total. */
HR_INLINE int32_t hr_team_scan(const hr_team *team, int32_t count, int32_t *total)
{
#if HR_DEVICE
    int32_t before = hr_block_scan(team, count, total);
    if (!hr_spans_blocks(team))
        return before;
    int64_t both = hr_sum_over_blocks(team, *total, (INT64_C(1) << 32) + 1); /* the total is in the low half */
    *total = (int32_t)both;
    return before + (int32_t)(both >> 32);
#else
    int64_t before;
    *total = (int32_t)hr_meet(team, count, &before);
    return (int32_t)before;
#endif
}

/* The sum over all threads of a number that is not negative. */
HR_INLINE int64_t hr_team_sum(const hr_team *team, int64_t value)
{
    if (!hr_is_running(team))
        return 0;
#if HR_DEVICE
    value = hr_block_sum(team, value);
    return hr_spans_blocks(team) ? hr_sum_over_blocks(team, value, 1) : value;
#else
    return hr_meet(team, value, &(int64_t){0});
#endif
}

HR_INLINE bool hr_team_any(const hr_team *team, bool value) { return hr_team_sum(team, value) > 0; }

HR_INLINE void hr_team_fill(const hr_team *team, int32_t *array, int32_t n, int32_t value)
{
    HR_FOR (team, i, n)
        array[i] = value;
    hr_barrier(team);
}

#if HR_LANES == 16
HR_INLINE hr_ints hr_running_sums(hr_ints x)
{
    const __m512i zero = _mm512_setzero_si512();
    x += (hr_ints)_mm512_alignr_epi32((__m512i)x, zero, 15);
    x += (hr_ints)_mm512_alignr_epi32((__m512i)x, zero, 14);
    x += (hr_ints)_mm512_alignr_epi32((__m512i)x, zero, 12);
    return x + (hr_ints)_mm512_alignr_epi32((__m512i)x, zero, 8);
}
#endif

/* A GPU's thread takes only a few neighbouring counts at a time, so that the team's accesses stay close together. */
HR_INLINE int32_t hr_offsets_by_tiles(const hr_team *team, int32_t *counts, int32_t n)
{
    enum { EACH = 4 };
    int32_t sum = 0;
    for (int32_t tile = 0, total; tile <= n; tile += EACH * team->size, sum += total) {
        int32_t begin = tile + EACH * team->rank, before[EACH], own = 0;
        HR_UNROLL
        for (int32_t k = 0; k < EACH; k++) {
            before[k] = own;
            own += begin + k < n ? counts[begin + k] : 0;
        }
        int32_t start = sum + hr_team_scan(team, own, &total);
        HR_UNROLL
        for (int32_t k = 0; k < EACH; k++)
            if (begin + k <= n)
                counts[begin + k] = start + before[k];
    }
    hr_barrier(team);
    return sum;
}

/* Turns n counts into n + 1 offsets, in place, and returns the total. It syncs first, too. */
HR_INLINE int32_t hr_team_offsets(const hr_team *team, int32_t *counts, int32_t n)
{
    if (!hr_is_running(team))
        return 0;
    hr_barrier(team);
    if (HR_DEVICE)
        return hr_offsets_by_tiles(team, counts, n);
    int32_t begin = hr_chunk_start(team, team->rank, n), end = hr_chunk_start(team, team->rank + 1, n), sum = 0, total;
    for (int32_t i = begin; i < end && !hr_is_alone(team); i++)
        sum += counts[i];
    sum = hr_team_scan(team, sum, &total);
#if HR_LANES == 16
    for (; end - begin >= HR_LANES; begin += HR_LANES) {
        hr_ints own = hr_load(counts + begin), sums = hr_running_sums(own);
        hr_store(counts + begin, sums - own + sum);
        sum += sums[HR_LANES - 1];
    }
#endif
    for (int32_t i = begin; i < end; i++) {
        int32_t count = counts[i];
        counts[i] = sum;
        sum += count;
    }
    if (team->rank == team->size - 1)
        counts[n] = sum;
    hr_barrier(team);
    return hr_is_alone(team) ? sum : total;
}

/* Faults. Any thread may report one. `row` counts from the event's first. Later launches leave the event out. */
HR_INLINE void hr_report_fault(const hr_team *team, int32_t fault, int32_t row)
{
    if (hr_is_running(team))
        hr_atomic_min64(team->fault_code, hr_fault_at(fault, row));
}

/* Stops the team now if a thread has reported a fault. All threads call it. */
HR_INLINE void hr_stop_at_fault(hr_team *team)
{
    hr_barrier(team);
    team->is_stopped |= *team->fault_code != HR_NO_FAULT;
    hr_barrier(team);
}

/* Above the limit it reports the fault and stops the team. All threads call it, with the same count. */
HR_INLINE void hr_limit_work(hr_team *team, int64_t count, double limit, int32_t fault)
{
    if ((double)count <= limit)
        return;
    HR_SINGLE (team)
        hr_report_fault(team, fault, 0);
    team->is_stopped = true;
}

#endif
