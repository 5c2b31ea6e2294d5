/* A GPU runs an OpenMP team as a thread block, on one multiprocessor, and OpenMP has no barrier between teams. So that
 * one event can use the whole card, this file lets several blocks work as one of our teams. Only blocks that have shown
 * themselves to be running take part, so none ever waits for one that cannot start (the occupancy discovery of Sorensen
 * et al., OOPSLA 2016). */
#ifndef HR_BLOCKS_H
#define HR_BLOCKS_H

#include "offload/stream.h"
#include "offload/variant.h"

/* What the threads of one block know of their team. */
typedef struct {
    hr_meeting *meeting;
    int32_t number, n_blocks; /* n_blocks is 0 for a block that came too late */
    int32_t n_sums;
} hr_thread_block;

HR_INLINE void hr_block_barrier(void)
{
#if defined __clang__ && defined __NVPTX__
    __syncthreads(); /* what `omp barrier` comes to, but the link takes minutes to find that out */
#else
    HR_PRAGMA(omp barrier)
#endif
}

HR_INLINE uint32_t hr_poll(const uint32_t *count) { return __atomic_load_n(count, __ATOMIC_RELAXED); }

/* Adds to a count that all blocks share, and polls it, each with the flushes that a barrier needs. NVIDIA has
 * instructions for that, which clang 19 does not use. */
#if defined __clang__ && defined __NVPTX__ && __CUDA_ARCH__ >= 700
HR_INLINE uint32_t hr_arrive(uint32_t *count, uint32_t step)
{
    __asm__ volatile("atom.add.acq_rel.gpu.u32 %0, [%1], %0;" : "+r"(step) : "l"(count) : "memory");
    return step;
}

HR_INLINE uint32_t hr_acquire(const uint32_t *count)
{
    uint32_t value;
    __asm__ volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(count) : "memory");
    return value;
}
#else
HR_INLINE uint32_t hr_arrive(uint32_t *count, uint32_t step)
{
    HR_PRAGMA(omp flush)
    step = __atomic_fetch_add(count, step, __ATOMIC_RELAXED);
    HR_PRAGMA(omp flush)
    return step;
}

HR_INLINE uint32_t hr_acquire(const uint32_t *count)
{
    uint32_t value = hr_poll(count);
    HR_PRAGMA(omp flush)
    return value;
}
#endif

/* One thread of each of the `offered` blocks calls this first. The first to come waits a little, and then counts. */
HR_INLINE void hr_enter_meeting(hr_thread_block *block, hr_meeting *meeting, uint32_t offered)
{
    enum { CLOSED = 1 << 30, MOST_POLLS = HR_DEVICE_IS_HOST ? 1 << 24 : 64 };
    uint32_t number = __atomic_fetch_add(&meeting->entered, 1, __ATOMIC_RELAXED), n_blocks = 0;
    if (number == 0) {
        for (int polls = 0; polls < MOST_POLLS && hr_poll(&meeting->entered) < offered;)
            polls++;
        __atomic_store_n(&meeting->n_blocks, __atomic_fetch_add(&meeting->entered, CLOSED, __ATOMIC_RELAXED),
                         __ATOMIC_RELAXED);
    }
    while (number < CLOSED && !n_blocks)
        n_blocks = hr_poll(&meeting->n_blocks);
    block->meeting = meeting;
    block->number = (int32_t)number;
    block->n_blocks = (int32_t)n_blocks;
    block->n_sums = 0;
}

/* And this last. */
HR_INLINE void hr_leave_meeting(hr_meeting *meeting, uint32_t offered)
{
    if (hr_arrive(&meeting->left, 1) == offered - 1)
        meeting->entered = meeting->n_blocks = meeting->arrived = meeting->left = 0;
}

/* One thread of each block calls this, between two barriers of its block. The first block adds what the count lacks of
 * 2^31, so the top bit turns when the last one arrives. */
HR_INLINE void hr_wait_for_blocks(const hr_thread_block *block)
{
    const uint32_t top = UINT32_C(1) << 31, step = block->number ? 1 : top - (uint32_t)(block->n_blocks - 1);
    uint32_t *arrived = &block->meeting->arrived;
    for (uint32_t before = hr_arrive(arrived, step), now = before + step; !((now ^ before) & top);)
        now = hr_acquire(arrived);
}

/* All threads call this, with their block's `sum`, just after a barrier of the block. It is one of the whole team, and
 * returns all blocks' sums. Two lists are used in turn, since a quick block may come to its next sum while others read.
 */
HR_INLINE const int64_t *hr_exchange_sums(hr_thread_block *block, int32_t thread, int64_t sum)
{
    if (thread == 0) {
        block->meeting->sums[++block->n_sums % 2][block->number] = sum;
        hr_wait_for_blocks(block);
    }
    hr_block_barrier();
    return block->meeting->sums[block->n_sums % 2];
}

#endif
