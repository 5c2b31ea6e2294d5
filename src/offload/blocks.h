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
    int64_t sums[HR_MAX_BLOCKS], before, total;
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

/* OpenMP's flush is NVIDIA's strongest fence. The one that only acquires and releases is enough, and much quicker. */
HR_INLINE void hr_flush(void)
{
#if defined __clang__ && defined __NVPTX__ && __CUDA_ARCH__ >= 700
    __asm__ volatile("fence.acq_rel.gpu;" ::: "memory");
#else
    HR_PRAGMA(omp flush)
#endif
}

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
    hr_flush();
    if (__atomic_fetch_add(&meeting->left, 1, __ATOMIC_RELAXED) == offered - 1)
        meeting->entered = meeting->n_blocks = meeting->arrived = meeting->left = 0;
}

/* One thread of each block calls this, between two barriers of its block. The first block adds what the count lacks of
 * 2^31, so the top bit turns when the last one arrives. */
HR_INLINE void hr_wait_for_blocks(const hr_thread_block *block)
{
    const uint32_t top = UINT32_C(1) << 31, step = block->number ? 1 : top - (uint32_t)(block->n_blocks - 1);
    uint32_t *arrived = &block->meeting->arrived;
    hr_flush();
    uint32_t before = __atomic_fetch_add(arrived, step, __ATOMIC_RELAXED);
    while (!((hr_poll(arrived) ^ before) & top))
        continue;
    hr_flush();
}

/* All threads call this, with their block's `sum`. It sets block->before and block->total, and includes a barrier of
 * the whole team. Two lists are used in turn, since a quick block may come to its next sum while others read this one.
 */
HR_INLINE void hr_sum_over_blocks(hr_thread_block *block, int32_t thread, int32_t n_threads, int64_t sum)
{
    int64_t *sums = block->meeting->sums[block->n_sums % 2];
    hr_block_barrier();
    if (thread == 0) {
        sums[block->number] = sum;
        hr_wait_for_blocks(block);
    }
    hr_block_barrier();
    for (int32_t i = thread; i < block->n_blocks; i += n_threads)
        block->sums[i] = sums[i];
    hr_block_barrier();
    if (thread == 0) {
        int64_t before = 0, total = 0;
        for (int32_t i = 0, n = block->n_blocks, own = block->number; i < n; i++) {
            before += i < own ? block->sums[i] : 0;
            total += block->sums[i];
        }
        block->before = before;
        block->total = total;
        block->n_sums++;
    }
    hr_block_barrier();
}

#endif
