/* Whether to use several CPU threads just now. OpenMP's waiting threads spin, so where other work shares the cores, one
 * thread that is not running can hold up the rest for milliseconds at every barrier. Each parallel region is therefore
 * timed against the work done in it, and once they have lost more time than they gained, one thread works alone for a
 * while. No result depends on the number of threads. */
#ifndef HR_PACING_H
#define HR_PACING_H

#include <omp.h>
#include <stdbool.h>

/* All zero at first. Times are in seconds, as omp_get_wtime gives them. */
typedef struct {
    double gained;      /* by recent regions, over what one thread would have taken */
    double alone_until; /* the end of the present pause */
    double pause;       /* the length of the last one, if the threads have not paid since */
    bool have_started;  /* the first region starts the threads, which says nothing about the cores */
} hr_pacing;

typedef struct {
    int threads;
    double start;
} hr_region;

/* Threads that take longer than this to meet are not all running. */
#define HR_LONGEST_MEETING 1e-3

/* The threads that a region should have now: `threads`, or 1. */
static inline hr_region hr_begin_region(const hr_pacing *pacing, int threads)
{
    double now = threads > 1 ? omp_get_wtime() : 0;
    return (hr_region){now < pacing->alone_until ? 1 : threads, now};
}

/* A thread reads this before and after its work. One thread alone is not timed. */
static inline double hr_region_clock(hr_region region) { return region.threads > 1 ? omp_get_wtime() : 0; }

/* For work with barriers in it, where that clock would count a wait for a thread that is not running. */
double hr_thread_cpu_seconds(void);

/* `busy` is the time that the threads worked, summed. */
void hr_end_region(hr_pacing *pacing, hr_region region, double busy);

#endif
