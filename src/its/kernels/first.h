/* The first item that passes a test, for serial algorithms whose searches a team can share. */
#ifndef HR_ITS_FIRST_H
#define HR_ITS_FIRST_H

#include "offload/team.h"

/* The searches take three places of the shared_memory in turn, so that each needs only one hr_barrier. */
typedef struct {
    const hr_team *team;
    int32_t turn;
} hr_finder;

/* Call this after any other collective, which may have used the same places. */
HR_INLINE hr_finder hr_open_finder(const hr_team *team)
{
    hr_barrier(team);
    if (team->rank == 0 && !hr_is_alone(team))
        team->shared_memory->slot[0] = INT32_MAX;
    hr_barrier(team);
    return (hr_finder){team, 0};
}

HR_INLINE bool hr_is_overtaken(const hr_finder *finder, int32_t i)
{
    return !hr_is_alone(finder->team) && hr_atomic_read(&finder->team->shared_memory->slot[finder->turn]) < i;
}

HR_INLINE void hr_announce_find(const hr_finder *finder, int32_t i)
{
    if (!hr_is_alone(finder->team))
        hr_atomic_min(&finder->team->shared_memory->slot[finder->turn], i);
}

/* The least of the threads' finds. All call it, and it includes a hr_barrier. */
HR_INLINE int32_t hr_settle_find(hr_finder *finder, int32_t own, int32_t end)
{
    const hr_team *team = finder->team;
    if (hr_is_alone(team))
        return hr_min(own, end);
    int32_t *least = &team->shared_memory->slot[finder->turn];
    finder->turn = finder->turn == 2 ? 0 : finder->turn + 1;
    if (team->rank == 0)
        hr_atomic_write(&team->shared_memory->slot[finder->turn], INT32_MAX);
    hr_barrier(team);
    return hr_min(hr_atomic_read(least), end);
}

/* Sets `found` to the first i from `begin` on that passes, or to `end`. `test` is a mask for the lanes i, i + 1, ... */
#define HR_FIND_FIRST(finder, found, i, begin, end, test)                                                              \
    do {                                                                                                               \
        int32_t end_ = (end), own_ = end_;                                                                             \
        for (int32_t i = (begin) + (finder)->team->rank * HR_LANES; (i) < end_ && !hr_is_overtaken(finder, i);         \
             (i) += (finder)->team->size * HR_LANES) {                                                                 \
            uint32_t bits_ = hr_bits(test);                                                                            \
            if (bits_) {                                                                                               \
                own_ = (i) + __builtin_ctz(bits_);                                                                     \
                hr_announce_find(finder, own_);                                                                        \
                break;                                                                                                 \
            }                                                                                                          \
        }                                                                                                              \
        (found) = hr_settle_find(finder, own_, end_);                                                                  \
    } while (0)

#endif
