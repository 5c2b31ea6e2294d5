/* Temporary: where a run's time goes, and alternatives to try. */
#ifndef HR_IO_TRACE_H
#define HR_IO_TRACE_H

#include <omp.h>
#include <stddef.h>

extern int hr_try[128];
void hr_trace(const char *label, double seconds);
void hr_trace_print(void);
void hr_try_huge(void *memory, size_t bytes);

#define HR_TIMED(label, ...)                                                                                           \
    do {                                                                                                               \
        double timed_start = omp_get_wtime();                                                                          \
        __VA_ARGS__;                                                                                                   \
        hr_trace(label, omp_get_wtime() - timed_start);                                                                \
    } while (0)

#endif
