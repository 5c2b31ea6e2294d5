/* Picking items in order, and working through runs of items. All threads of a team take part. */
#ifndef HR_RUNS_H
#define HR_RUNS_H

#include "offload/team.h"

/* Only a lone thread may write past its last item, since no other thread's items are there. */
HR_INLINE int32_t hr_put_picked(const hr_team *team, int32_t *to, hr_mask keep, hr_ints items)
{
    if (hr_is_alone(team))
        return hr_compress(to, keep, items);
    int32_t n = 0;
    HR_FOR_CHOSEN (lane, 0, keep)
        to[n++] = items[lane];
    return n;
}

/* Lists in `picked`, rising, the items below n that pass `test`: a mask for the lanes first, first + 1, ...
 * Sets `n_picked`. It needs a hr_barrier before it if others wrote what the test reads, and ends with one. */
#if HR_DEVICE
/* A thread takes only a few neighbouring items at a time, so that the team's loads stay close together. */
#define HR_PICK(team, picked, n_picked, first, n, test)                                                                \
    do {                                                                                                               \
        int32_t n_ = HR_IF_RUNNING(team, n), sum_ = 0;                                                                 \
        for (int32_t tile_ = 0, total_; tile_ < n_; tile_ += 8 * (team)->size, sum_ += total_) {                       \
            int32_t begin_ = tile_ + 8 * (team)->rank;                                                                 \
            uint32_t bits_ = 0;                                                                                        \
            HR_UNROLL                                                                                                  \
            for (int32_t step_ = 0; step_ < 8; step_++) {                                                              \
                int32_t first = hr_min(begin_ + step_, n_ - 1);                                                        \
                bits_ |= (uint32_t)(((test)[0] != 0) & (begin_ + step_ < n_)) << step_;                                \
            }                                                                                                          \
            for (int32_t at_ = sum_ + hr_team_scan(team, __builtin_popcount(bits_), &total_); bits_;                   \
                 bits_ &= bits_ - 1)                                                                                   \
                (picked)[at_++] = begin_ + __builtin_ctz(bits_);                                                       \
        }                                                                                                              \
        hr_barrier(team);                                                                                              \
        (n_picked) = sum_;                                                                                             \
    } while (0)
#else
#define HR_PICK(team, picked, n_picked, first, n, test)                                                                \
    do {                                                                                                               \
        int32_t n_ = HR_IF_RUNNING(team, n), blocks_ = (n_ + HR_LANES - 1) / HR_LANES, at_ = 0, total_ = 0;            \
        int32_t begin_ = hr_chunk_start(team, (team)->rank, blocks_) * HR_LANES;                                       \
        int32_t end_ = hr_chunk_start(team, (team)->rank + 1, blocks_) * HR_LANES;                                     \
        for (int32_t first = begin_; (first) < end_ && !hr_is_alone(team); (first) += HR_LANES)                        \
            at_ += hr_count_lanes((hr_count_from(first) < n_) & (test));                                               \
        at_ = hr_team_scan(team, at_, &total_);                                                                        \
        hr_ints items_ = hr_count_from(begin_);                                                                        \
        for (int32_t first = begin_; (first) < end_; (first) += HR_LANES, items_ += HR_LANES)                          \
            at_ += hr_put_picked(team, (picked) + at_, (items_ < n_) & (test), items_);                                \
        hr_barrier(team);                                                                                              \
        (n_picked) = hr_is_alone(team) ? at_ : total_;                                                                 \
    } while (0)
#endif

/* A thread's part in a loop or a run: the places start, start + step, ... */
typedef struct {
    int32_t start, step;
} hr_places;

/* Those that HR_FOR_LANES gives it. */
HR_INLINE hr_places hr_own_places(const hr_team *team, int32_t n)
{
    return HR_DEVICE ? (hr_places){team->rank, team->size}
                     : (hr_places){hr_chunk_start(team, team->rank, (n + HR_LANES - 1) / HR_LANES) * HR_LANES, 1};
}

/* Shares out the runs. On a CPU a thread has all of a run; on a GPU `width` threads do, side by side. */
#define HR_FOR_RUNS(team, run, part, n_runs, width)                                                                    \
    HR_FOR_UNEVEN (team, run##_task, 0, (n_runs) * (HR_DEVICE ? (width) : 1))                                          \
        for (int32_t run = run##_task / (HR_DEVICE ? (width) : 1), run##_once = 1; run##_once;)                        \
            for (hr_places part = {HR_DEVICE ? run##_task % (width) : 0, HR_DEVICE ? (width) : 1}; run##_once;         \
                 run##_once = 0)

/* Goes through a part by lanes, in the steps of HR_FOR_SEVERAL. */
#define HR_SEVERAL_OF_PART(i, part, length) HR_SEVERAL (i, (part).start * HR_LANES, (part).step * HR_LANES, length)

/* For runs that lie end to end: how many lanes to store from place i of one. A lone thread takes the runs in order, so
 * it stores whole registers: the next run overwrites the excess, and the last one spoils the padding. */
HR_INLINE int32_t hr_lanes_to_store(const hr_team *team, int32_t i, int32_t length)
{
    return hr_is_alone(team) ? HR_LANES : hr_min(length - i, HR_LANES);
}

HR_INLINE void hr_store_some(int32_t *to, hr_ints values, int32_t count)
{
    if (HR_LANES == 1 || count == HR_LANES)
        hr_store(to, values);
    else
        for (int lane = 0; lane < count; lane++)
            to[lane] = values[lane];
}

/* With no hr_barrier. */
#define HR_COPY(team, to, from, n)                                                                                     \
    do {                                                                                                               \
        __typeof__(+*(to)) *restrict to_ = (to);                                                                       \
        const __typeof__(+*(to)) *restrict from_ = (from);                                                             \
        HR_FOR (team, i_, n)                                                                                           \
            to_[i_] = from_[i_];                                                                                       \
    } while (0)

/* Sets the lanes past the end of a padded array, with no hr_barrier. */
HR_INLINE void hr_fill_padding(const hr_team *team, int32_t *array, int32_t n, int32_t value)
{
    HR_FOR (team, i, HR_LANES)
        array[n + i] = value;
}

#endif
