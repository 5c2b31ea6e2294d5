/* When threads that share their cores are paused. The regions' times are made up, so nothing here depends on the load.
 */
#include "offload/pacing.h"

#include <criterion/criterion.h>

static void add_region(hr_pacing *pacing, double seconds, double busy)
{
    hr_end_region(pacing, (hr_region){4, omp_get_wtime() - seconds}, busy);
}

Test(pacing, threads_that_gain_go_on)
{
    hr_pacing pacing = {.have_started = true};
    add_region(&pacing, 100, 400);
    cr_expect_eq(hr_begin_region(&pacing, 4).threads, 4);
    cr_expect_gt(pacing.gained, 0);
}

Test(pacing, a_stall_pauses_them_until_they_have_gained_again)
{
    hr_pacing pacing = {0};
    add_region(&pacing, 0.01, 0);
    cr_expect_eq(hr_begin_region(&pacing, 4).threads, 4, "starting the threads is no stall");
    double before = omp_get_wtime();
    add_region(&pacing, 0.01, 0);
    cr_expect_geq(pacing.alone_until - before, 0.1);
    double first = pacing.pause;
    add_region(&pacing, 0.003, 0);
    cr_expect(pacing.pause >= 2 * first || pacing.pause >= 2);
    pacing.alone_until += 1000;
    cr_expect_eq(hr_begin_region(&pacing, 4).threads, 1);
    add_region(&pacing, 100, 400);
    cr_expect_eq(pacing.pause, 0);
}
