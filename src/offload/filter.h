/* A filter collects pairs (owner, item), of unknown number, in one pass and IN NO FIXED ORDER.
 *
 *   hr_filter filter;
 *   hr_open_filter(team, &filter);
 *   HR_FOR (team, owner, n)
 *       HR_FILTER(&filter, owner, item, begin, end, a mask for the lanes item, item + 1, ...)
 *   hr_pairs pairs = hr_close_filter(team, &filter);
 *
 * The pairs grow into the free middle of the workspace, so allocate nothing in between. An owner's pairs mostly end up
 * side by side, and on one CPU thread the order is that of the calls. */
#ifndef HR_FILTER_H
#define HR_FILTER_H

#include "offload/team.h"

typedef struct {
    _Alignas(8) int32_t owner;
    int32_t item;
} hr_pair;

typedef struct {
    int32_t n;
    hr_pair *at; /* padded with copies of the first pair, so that lanes past the end hold valid numbers */
} hr_pairs;

enum { HR_FILTER_BUFFER = HR_DEVICE ? 1 : 256, HR_PAIR_PADDING = 16 };

/* A CPU thread notes the outcome of each register's test here, so that no test waits for the count of the one before.
 * It lies apart, so that the filter itself can stay in registers. */
typedef struct {
    hr_pair first[HR_FILTER_BUFFER];
    uint32_t bits[HR_FILTER_BUFFER];
} hr_filter_buffer;

typedef struct {
    hr_pair *pairs;
    uint64_t capacity, own_count;
    uint32_t *count; /* NULL for a team of one */
    int32_t n_buffered;
    hr_filter_buffer *buffer;
} hr_filter;

#define hr_open_filter(team, filter) hr_start_filter(team, filter, &(hr_filter_buffer){0})

HR_INLINE void hr_start_filter(const hr_team *team, hr_filter *filter, hr_filter_buffer *buffer)
{
    filter->buffer = buffer;
    filter->pairs = (hr_pair *)(team->workspace + (hr_is_running(team) ? team->used : 0));
    filter->capacity = hr_is_running(team) ? (team->capacity - team->used - team->scratch) / sizeof(hr_pair) : 0;
    filter->own_count = 0;
    filter->n_buffered = 0;
    filter->count = hr_is_alone(team) ? NULL : hr_team_counter(team);
    if (team->rank == 0 && !hr_is_alone(team))
        *filter->count = 0;
    hr_barrier(team);
}

/* Room for n pairs. Past the capacity it is NULL, and they are only counted. */
HR_INLINE hr_pair *hr_reserve_pairs(hr_filter *filter, uint32_t n)
{
    uint64_t start = HR_DEVICE || filter->count ? __atomic_fetch_add(filter->count, n, __ATOMIC_RELAXED)
                                                : (filter->own_count += n) - n;
    return start + n <= filter->capacity ? filter->pairs + start : NULL;
}

#if HR_DEVICE

HR_INLINE void hr_collect_bits(hr_filter *filter, int32_t owner, int32_t first, uint32_t bits)
{
    hr_pair *to = bits ? hr_reserve_pairs(filter, (uint32_t)__builtin_popcount(bits)) : NULL;
    for (; to && bits; bits &= bits - 1)
        *to++ = (hr_pair){owner, first + __builtin_ctz(bits)};
}

/* A thread notes 32 outcomes in a register, and then takes room for them all at once. It tests four items at a time,
 * so that their loads overlap, and so may read into the padding, as a CPU's lanes do. */
#define HR_FILTER(filter, owner, item, begin, end, test)                                                               \
    for (int32_t first_ = (begin), end_ = (end); first_ < end_; first_ += 32) {                                        \
        int32_t n_ = hr_min(end_ - first_, 32);                                                                        \
        uint32_t bits_ = 0;                                                                                            \
        HR_PRAGMA(GCC unroll 1)                                                                                        \
        for (int32_t four_ = (n_ - 1) & -4; four_ >= 0; four_ -= 4) {                                                  \
            bits_ <<= 4;                                                                                               \
            HR_UNROLL                                                                                                  \
            for (int32_t step_ = 0; step_ < 4; step_++) {                                                              \
                int32_t item = first_ + four_ + step_;                                                                 \
                bits_ |= (uint32_t)((test)[0] != 0) << step_;                                                          \
            }                                                                                                          \
        }                                                                                                              \
        hr_collect_bits(filter, owner, first_, bits_ &UINT32_MAX >> (32 - n_));                                        \
    }

/* The team shares the items of one long range. */
#define HR_FILTER_ALL(team, filter, owner, item, begin, end, test)                                                     \
    HR_FOR_RANGE (team, item, begin, end) {                                                                            \
        hr_collect_bits(filter, owner, item, (test)[0] != 0);                                                          \
    }

HR_INLINE void hr_flush_filter(hr_filter *filter) { (void)filter; }

#else

/* Turns the outcomes into pairs, and returns the filter's new own_count. */
static __attribute__((noinline, unused)) uint64_t hr_copy_pairs(hr_filter filter)
{
    const hr_filter_buffer *buffer = filter.buffer;
    int32_t passed[(HR_FILTER_BUFFER + 1) * HR_LANES];
    uint32_t n = 0;
    hr_ints places = hr_count_from(0);
    for (int32_t i = 0; i < filter.n_buffered; i++, places += HR_LANES) {
        hr_compress_bits(passed + n, buffer->bits[i], places);
        n += (uint32_t)__builtin_popcount(buffer->bits[i]);
    }
    hr_pair *to = hr_reserve_pairs(&filter, n);
    for (uint32_t k = 0; to && k < n; k++) {
        uint32_t place = (uint32_t)passed[k];
        hr_pair first = buffer->first[place / HR_LANES];
        to[k] = (hr_pair){first.owner, first.item + (int32_t)(place % HR_LANES)};
    }
    return filter.own_count;
}

HR_INLINE void hr_flush_filter(hr_filter *filter)
{
    filter->own_count = hr_copy_pairs(*filter);
    filter->n_buffered = 0;
}

HR_INLINE void hr_note_outcome(hr_filter *filter, int32_t owner, int32_t first, int32_t end, hr_mask passes)
{
    filter->buffer->first[filter->n_buffered] = (hr_pair){owner, first};
    filter->buffer->bits[filter->n_buffered] = hr_bits(passes) & ((1U << hr_min(end - first, HR_LANES)) - 1);
    if (__builtin_expect(++filter->n_buffered == HR_FILTER_BUFFER, 0))
        hr_flush_filter(filter);
}

#define HR_FILTER(filter, owner, item, begin, end, test)                                                               \
    for (int32_t item = (begin), end_ = (end); (item) < end_; (item) += HR_LANES) {                                    \
        hr_note_outcome(filter, owner, item, end_, test);                                                              \
    }

#define HR_FILTER_ALL(team, filter, owner, item, begin, end, test)                                                     \
    HR_FOR_LANES (team, step_, (end) - (begin), 256)                                                                   \
        HR_FILTER(filter, owner, item, (begin) + step_, hr_min((begin) + step_ + 256, end), test)

#endif

/* Keeps the pairs in the workspace. The caller makes sure that they are fewer than 2^31. */
HR_INLINE hr_pairs hr_close_filter(hr_team *team, hr_filter *filter)
{
    hr_flush_filter(filter);
    hr_barrier(team);
    uint64_t n = hr_is_alone(team) ? filter->own_count : *filter->count;
    hr_pairs pairs = {(int32_t)n, HR_KEEP(team, hr_pair, n + HR_PAIR_PADDING)};
    pairs.n = HR_IF_RUNNING(team, pairs.n);
    if (n > 0)
        HR_FOR (team, i, HR_PAIR_PADDING)
            pairs.at[pairs.n + i] = pairs.at[0];
    hr_barrier(team);
    return pairs;
}

#endif
