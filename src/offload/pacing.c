#include "offload/pacing.h"

#include <math.h>
#include <time.h>

double hr_thread_cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void hr_end_region(hr_pacing *pacing, hr_region region, double busy)
{
    const double tolerated = 2e-3; /* as much as it takes to wake the threads */
    const double most_saved = 20e-3;
    const double shortest_pause = 0.1, longest_doubled = 2,
                 longest_pause = 30; /* idle threads go on spinning for tens of milliseconds */
    if (region.threads == 1)
        return;
    if (!pacing->have_started) {
        pacing->have_started = true;
        return;
    }
    double now = omp_get_wtime();
    pacing->gained = fmin(pacing->gained + busy - (now - region.start), most_saved);
    if (pacing->gained == most_saved)
        pacing->pause = 0;
    if (pacing->gained > -tolerated)
        return;
    pacing->pause =
        fmin(fmax(fmax(fmin(2 * pacing->pause, longest_doubled), -16 * pacing->gained), shortest_pause), longest_pause);
    pacing->alone_until = now + pacing->pause;
    pacing->gained = 0;
}
