/* Where the CPU threads of one team meet. One event has over 100 barriers. OpenMP's pass a signal up a tree and down
 * again, in 2.4 us on 16 cores. Here each thread reads all the others' cache lines at once, which takes 1.4 us. */
#ifndef HR_CORES_H
#define HR_CORES_H

#include <stdint.h>

/* One thread's own, and cleared before the team starts. Two cache lines, since processors fetch them in pairs. */
typedef struct {
    _Alignas(128) uint32_t n_barriers;
    int64_t value[2]; /* in turn, since a quick thread may come to its next sum while others read this one */
} hr_core;

/* A barrier. It returns the sum of `value` over all threads, and sets `before` to that over the lower ranks. */
int64_t hr_sum_over_cores(hr_core *cores, int32_t rank, int32_t size, int64_t value, int64_t *before);

#endif
