/* The threads that read, simulate and write events. They work beside the chain's OpenMP threads, and sleep when they
 * have nothing to do: a second OpenMP team would spin, and take the cores from the first. */
#ifndef HR_IO_WORKERS_H
#define HR_IO_WORKERS_H

#include "core/error.h"

#include <pthread.h>
#include <stdbool.h>

enum { HR_MOST_WORKERS = 64 }; /* more would only wait for memory */

/* Threads that share loops. They start when there is work for them. */
typedef struct hr_workers hr_workers;

/* `threads` counts the caller. NULL, for one thread or if memory is short, leaves all work to the caller. */
hr_workers *hr_workers_create(int threads);
void hr_workers_destroy(hr_workers *workers);

/* Calls `work` for each index below n, in the default floating-point environment. One thread at a time may ask. */
void hr_share_work(hr_workers *workers, int64_t n, void (*work)(void *context, int64_t index), void *context);

/* While they rest, the thread that asks works alone. Any thread may call this. */
void hr_rest_workers(hr_workers *workers, bool rest);

/* How many would share a loop just now, with the caller. */
int hr_ready_workers(const hr_workers *workers);

/* A step that runs beside its caller. It is idle when it is all zeros. */
typedef struct {
    pthread_t thread;
    bool has_thread, is_done;
    hepreco_status (*run)(void *context, hr_error *error);
    void *context;
    hr_error error;
    hepreco_status status;
} hr_background;

/* Without `overlaps`, or if the system has no thread to give, the step runs at once. */
void hr_start_background(hr_background *step, bool overlaps, hepreco_status (*run)(void *context, hr_error *error),
                         void *context);

bool hr_is_busy(const hr_background *step);

/* Waits for the step, and returns `status` if that is a failure, and else the step's own. */
hepreco_status hr_wait_for(hr_background *step, hepreco_status status, hr_error *error);

#endif
