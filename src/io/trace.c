#include "io/trace.h"

#include <omp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static bool is_on;
static double start;
static struct rusage before;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static hr_span sums[64], steps[4096];
static int counts[64], n_steps;

long hr_knob(const char *name, long usual)
{
    const char *knobs = getenv("HR_KNOBS"), *text = knobs ? strstr(knobs, name) : NULL;
    return text ? strtol(text + strlen(name) + 1, NULL, 10) : usual;
}

static hr_span now(const char *name)
{
    struct timespec cpu;
    struct rusage usage;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    getrusage(RUSAGE_THREAD, &usage);
    return (hr_span){name, omp_get_wtime(), (double)cpu.tv_sec + 1e-9 * (double)cpu.tv_nsec, usage.ru_minflt};
}

hr_span hr_span_begin(const char *name) { return is_on ? now(name) : (hr_span){0}; }

void hr_span_end(hr_span *span)
{
    if (!span->name)
        return;
    hr_span end = now(span->name);
    pthread_mutex_lock(&lock);
    int i = 0;
    while (sums[i].name && strcmp(sums[i].name, span->name) != 0)
        i++;
    sums[i].name = span->name;
    sums[i].wall += end.wall - span->wall;
    sums[i].cpu += end.cpu - span->cpu;
    sums[i].faults += end.faults - span->faults;
    counts[i]++;
    if (span->name[0] < 'a' && n_steps < 4096)
        steps[n_steps++] = (hr_span){span->name, span->wall - start, end.wall - start, 0};
    pthread_mutex_unlock(&lock);
}

void hr_trace_begin(void)
{
    memset(sums, 0, sizeof sums);
    memset(counts, 0, sizeof counts);
    n_steps = 0;
    is_on = getenv("HR_TRACE");
    start = omp_get_wtime();
    getrusage(RUSAGE_SELF, &before);
}

static double ms(struct timeval a, struct timeval b)
{
    return 1e3 * (double)(a.tv_sec - b.tv_sec) + 1e-3 * (double)(a.tv_usec - b.tv_usec);
}

void hr_trace_end(void)
{
    if (!is_on)
        return;
    is_on = false;
    struct rusage after;
    getrusage(RUSAGE_SELF, &after);
    fprintf(stderr, "  wall %.0f user %.0f sys %.0f faults %ld preempted %ld slept %ld\n  n/wall/cpu/faults:",
            1e3 * (omp_get_wtime() - start), ms(after.ru_utime, before.ru_utime), ms(after.ru_stime, before.ru_stime),
            after.ru_minflt - before.ru_minflt, after.ru_nivcsw - before.ru_nivcsw, after.ru_nvcsw - before.ru_nvcsw);
    for (int i = 0; sums[i].name; i++)
        fprintf(stderr, " %s %d/%.0f/%.0f/%ld", sums[i].name, counts[i], 1e3 * sums[i].wall, 1e3 * sums[i].cpu,
                sums[i].faults);
    fputs("\n ", stderr);
    for (int i = 0, n = (int)hr_knob("STEPS", 0); i < n_steps; i++)
        if (i < n || i >= n_steps - n / 3)
            fprintf(stderr, " %s%.0f-%.0f", steps[i].name, 1e3 * steps[i].wall, 1e3 * steps[i].cpu);
    fputs("\n", stderr);
}
