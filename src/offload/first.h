/* The first item that passes a test, for serial algorithms whose searches a team can share. */
#ifndef HR_FIRST_H
#define HR_FIRST_H

#include "offload/team.h"

/* All threads call it. It includes a hr_sync. */
HR_INLINE int32_t hr_team_least(const hr_team *team, int32_t value, int32_t ceiling)
{
    if (hr_is_alone(team))
        return value;
    int32_t *least = &team->commons->slot[0];
    if (team->rank == 0)
        *least = ceiling;
    hr_sync(team);
    if (value < ceiling)
        hr_atomic_min(least, value);
    hr_sync(team);
    value = *least;
    hr_sync(team);
    return value;
}

/* Sets `found` to the first i from `begin` on that passes, or to `end`. `test` is a mask for the lanes i, i + 1, ... */
#define HR_FIND_FIRST(team, found, i, begin, end, test)                                                                \
    do {                                                                                                               \
        int32_t end_ = (end), own_ = end_;                                                                             \
        for (int32_t i = (begin) + (team)->rank * HR_LANES; (i) < end_; (i) += (team)->size * HR_LANES) {              \
            uint32_t bits_ = hr_bits(test);                                                                            \
            if (bits_) {                                                                                               \
                own_ = hr_min((i) + __builtin_ctz(bits_), end_);                                                       \
                break;                                                                                                 \
            }                                                                                                          \
        }                                                                                                              \
        (found) = hr_team_least(team, own_, end_);                                                                     \
    } while (0)

#endif
