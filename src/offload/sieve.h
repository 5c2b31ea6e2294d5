/* A sieve collects pairs (owner, item), of unknown number, in one pass and IN NO FIXED ORDER.
 *
 *   hr_sieve sieve;
 *   hr_open_sieve(team, &sieve);
 *   HR_FOR (team, owner, n)
 *       HR_SIFT(&sieve, owner, item, begin, end, a mask for the lanes item, item + 1, ...)
 *   hr_pairs pairs = hr_close_sieve(team, &sieve);
 *
 * The pairs grow into the free middle of the slab, so allocate nothing in between. An owner's pairs mostly end up side
 * by side, and on one CPU thread the order is that of the calls. */
#ifndef HR_SIEVE_H
#define HR_SIEVE_H

#include "offload/team.h"

typedef struct {
    _Alignas(8) int32_t owner;
    int32_t item;
} hr_pair;

typedef struct {
    int32_t n;
    hr_pair *at; /* padded with copies of the first pair, so that lanes past the end hold valid numbers */
} hr_pairs;

enum { HR_SIEVE_BUFFER = HR_DEVICE ? 1 : 1024, HR_PAIR_PADDING = 16 };

/* The items for each HR_SIFT when one long array is sifted. */
enum { HR_SIFT_STEP = HR_DEVICE ? 1 : 256 };

typedef struct {
    hr_pair *pairs;
    uint64_t capacity, own_count;
    uint32_t *count; /* NULL for a team of one */
    int32_t n_buffered;
    int32_t owners[HR_SIEVE_BUFFER + HR_LANES], items[HR_SIEVE_BUFFER + HR_LANES];
} hr_sieve;

HR_INLINE void hr_open_sieve(const hr_team *team, hr_sieve *sieve)
{
    sieve->pairs = (hr_pair *)(team->slab + (hr_fits(team) ? team->used : 0));
    sieve->capacity = hr_fits(team) ? (team->capacity - team->used - team->scratch) / sizeof(hr_pair) : 0;
    sieve->own_count = 0;
    sieve->n_buffered = 0;
    sieve->count = hr_is_alone(team) ? NULL : team->commons->counter;
    if (team->rank == 0 && !hr_is_alone(team))
        *sieve->count = 0;
    hr_sync(team);
}

/* Room for n pairs. Past the capacity it is NULL, and they are only counted. */
HR_INLINE hr_pair *hr_reserve_pairs(hr_sieve *sieve, uint32_t n)
{
    uint64_t start =
        HR_DEVICE || sieve->count ? __atomic_fetch_add(sieve->count, n, __ATOMIC_RELAXED) : (sieve->own_count += n) - n;
    return start + n <= sieve->capacity ? sieve->pairs + start : NULL;
}

#if HR_DEVICE

HR_INLINE void hr_collect_bits(hr_sieve *sieve, int32_t owner, int32_t first, uint64_t bits)
{
    hr_pair *to = bits ? hr_reserve_pairs(sieve, (uint32_t)__builtin_popcountll(bits)) : NULL;
    for (; to && bits; bits &= bits - 1)
        *to++ = (hr_pair){owner, first + __builtin_ctzll(bits)};
}

/* A thread notes 64 verdicts in a register, and then takes room for them all at once. */
#define HR_SIFT(sieve, owner, item, begin, end, test)                                                                  \
    for (int32_t first_ = (begin), end_ = (end); first_ < end_; first_ += 64) {                                        \
        uint64_t bits_ = 0;                                                                                            \
        HR_PRAGMA(GCC unroll 2)                                                                                        \
        for (int32_t item = hr_min(end_, first_ + 64) - 1; (item) >= first_; (item)--)                                 \
            bits_ = bits_ << 1 | ((test)[0] != 0);                                                                     \
        hr_collect_bits(sieve, owner, first_, bits_);                                                                  \
    }

HR_INLINE void hr_flush_sieve(hr_sieve *sieve) { (void)sieve; }

#else

static __attribute__((noinline, unused)) void hr_flush_sieve(hr_sieve *restrict sieve)
{
    int32_t n = sieve->n_buffered;
    hr_pair *restrict to = hr_reserve_pairs(sieve, (uint32_t)n);
    if (to)
        for (int32_t i = 0; i < n; i++) {
            to[i].owner = sieve->owners[i];
            to[i].item = sieve->items[i];
        }
    sieve->n_buffered = 0;
}

#define HR_SIFT(sieve, owner, item, begin, end, test)                                                                  \
    for (int32_t item = (begin), end_ = (end); (item) < end_;) {                                                       \
        int32_t n_ = (sieve)->n_buffered, stop_ = hr_min(end_, (item) + HR_SIEVE_BUFFER / 2);                          \
        hr_ints owner_ = hr_ints_of(owner), items_ = hr_count_from(item);                                              \
        for (; (item) < stop_; (item) += HR_LANES, items_ += HR_LANES) {                                               \
            hr_mask keep_ = (items_ < end_) & (test);                                                                  \
            hr_store((sieve)->owners + n_, owner_);                                                                    \
            n_ += hr_compress((sieve)->items + n_, keep_, items_);                                                     \
        }                                                                                                              \
        (sieve)->n_buffered = n_;                                                                                      \
        if (n_ > HR_SIEVE_BUFFER / 2)                                                                                  \
            hr_flush_sieve(sieve);                                                                                     \
    }

#endif

/* Keeps the pairs in the slab. Ask hr_fits before using them. The caller makes sure that they are fewer than 2^31. */
HR_INLINE hr_pairs hr_close_sieve(hr_team *team, hr_sieve *sieve)
{
    hr_flush_sieve(sieve);
    hr_sync(team);
    uint64_t n = hr_is_alone(team) ? sieve->own_count : *sieve->count;
    hr_pairs pairs = {(int32_t)n, HR_KEEP(team, hr_pair, n + HR_PAIR_PADDING)};
    if (hr_fits(team) && n > 0)
        HR_FOR (team, i, HR_PAIR_PADDING)
            pairs.at[pairs.n + i] = pairs.at[0];
    hr_sync(team);
    return pairs;
}

#endif
