#include "offload/cores.h"

#include <sched.h>
#include <stdbool.h>

static bool have_all_arrived(const hr_core *cores, int32_t size, uint32_t barrier)
{
    int32_t n_missing = 0;
    for (int32_t i = 0; i < size; i++)
        n_missing += __atomic_load_n(&cores[i].n_barriers, __ATOMIC_ACQUIRE) == barrier - 1;
    return n_missing == 0;
}

int64_t hr_sum_over_cores(hr_core *cores, int32_t rank, int32_t size, int64_t value, int64_t *before)
{
    enum { BUSY_POLLS = 2000 }; /* some 30 us; after that, the thread that is missing may need this core */
    uint32_t barrier = cores[rank].n_barriers + 1;
    cores[rank].value[barrier % 2] = value;
    __atomic_store_n(&cores[rank].n_barriers, barrier, __ATOMIC_RELEASE);
    for (int64_t polls = 0; !have_all_arrived(cores, size, barrier); polls++) {
        if (polls > BUSY_POLLS)
            sched_yield();
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    int64_t sum = 0;
    for (int32_t i = 0; i < size; i++) {
        *before = i == rank ? sum : *before;
        sum += cores[i].value[barrier % 2];
    }
    return sum;
}
