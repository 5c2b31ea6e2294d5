/* Tracks end after different numbers of steps. So that no lane idles, those that go on wait here until there are
 * enough for all lanes. Define HR_WAITING first, as a struct that holds nothing but lanes. */
#ifndef HR_TRACKER_WAITING_H
#define HR_TRACKER_WAITING_H

#include "offload/lanes.h"

enum { HR_BLOCKS_IN_RUN = HR_LANES == 1 ? 1 : 32, HR_WAITING_MEMBERS = sizeof(HR_WAITING) / sizeof(hr_ints) };

/* With one lane, a track waits where it is. */
typedef struct {
    int32_t n;
    int32_t members[HR_LANES == 1 ? 1 : HR_WAITING_MEMBERS][2 * HR_LANES];
} hr_waiting;

typedef hr_ints hr_any_lanes __attribute__((may_alias));

/* Fewer than HR_LANES may be waiting before. */
HR_INLINE void hr_wait(hr_waiting *waiting, const HR_WAITING *tracks, hr_mask goes_on)
{
    int32_t n = waiting->n;
    for (int i = 0; HR_LANES > 1 && i < HR_WAITING_MEMBERS; i++)
        hr_compress(waiting->members[i] + n, goes_on, ((const hr_any_lanes *)tracks)[i]);
    waiting->n = n + hr_count_lanes(goes_on);
}

/* Returns the lanes that got a track. The others get a copy of one, so that all they index is valid. */
HR_INLINE hr_mask hr_resume(hr_waiting *waiting, HR_WAITING *tracks)
{
    hr_mask is_alive = hr_count_from(0) < waiting->n;
    int32_t n = waiting->n = hr_max(waiting->n - HR_LANES, 0);
    for (int i = 0; HR_LANES > 1 && i < HR_WAITING_MEMBERS; i++)
        ((hr_any_lanes *)tracks)[i] =
            hr_select(is_alive, hr_load(waiting->members[i] + n), hr_ints_of(waiting->members[i][n]));
    return is_alive;
}

#endif
