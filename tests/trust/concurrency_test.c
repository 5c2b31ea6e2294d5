/* A chain inside a program that has threads and floating-point settings of its own. */
#include "../samples.h"

#include "core/table.h"

#include <fenv.h>
#include <omp.h>
#include <pthread.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { N_HANDLES = 3 };

typedef struct {
    const sample *made;
    hepreco_chain *chain;
    hepreco_status status;
} worker;

static void *work(void *context)
{
    worker *own = context;
    for (int run = 0; run < 2 && !own->status; run++)
        own->status = run_sample(own->chain, own->made);
    return NULL;
}

static void work_in_posix_threads(worker *workers)
{
    pthread_t threads[N_HANDLES];
    for (int i = 0; i < N_HANDLES; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    for (int i = 0; i < N_HANDLES; i++)
        pthread_join(threads[i], NULL);
}

static void work_in_an_openmp_region(worker *workers)
{
#pragma omp parallel for num_threads(N_HANDLES)
    for (int i = 0; i < N_HANDLES; i++)
        work(&workers[i]);
}

static void compare_with_one_handle(void (*start)(worker *))
{
    static const char *const options[N_HANDLES] = {"threads=1", "threads=2 batch=1", "threads=3 batch=100"};
    for (int which = 0; which < N_SAMPLES; which++) {
        sample made = make_sample(which, 3, NULL);
        hepreco_chain *expected = chain_for(&made, "threads=1");
        worker workers[N_HANDLES];
        assert_ok(expected, run_sample(expected, &made));
        for (int i = 0; i < N_HANDLES; i++)
            workers[i] = (worker){&made, chain_for(&made, options[i]), HEPRECO_OK};
        start(workers);
        for (int i = 0; i < N_HANDLES; i++) {
            assert_ok(workers[i].chain, workers[i].status);
            assert_same_results(expected, workers[i].chain, options[i]);
            hepreco_chain_destroy(workers[i].chain);
        }
        hepreco_chain_destroy(expected);
        free_sample(&made);
    }
}

Test(concurrency, handles_in_several_threads) { compare_with_one_handle(work_in_posix_threads); }

Test(concurrency, calls_from_the_callers_openmp_region) { compare_with_one_handle(work_in_an_openmp_region); }

/* Rounding upwards and, on x86-64, flush-to-zero and denormals-are-zero. Returns the control bits. */
static unsigned set_odd_modes(bool sets)
{
    if (sets)
        fesetround(FE_UPWARD);
#ifdef __x86_64__
    if (sets)
        _mm_setcsr(_mm_getcsr() | 0x8040);
    return _mm_getcsr() & ~0x3FU;
#else
    return (unsigned)fegetround();
#endif
}

Test(concurrency, the_callers_settings_neither_change_nor_matter)
{
    omp_set_num_threads(3);
    omp_set_max_active_levels(1);
    for (int which = 0; which < N_SAMPLES; which++) {
        sample made = make_sample(which, 3, NULL);
        hepreco_chain *expected = chain_for(&made, "threads=1"), *chain = chain_for(&made, "threads=2 batch=1");
        assert_ok(expected, run_sample(expected, &made));
        unsigned modes = set_odd_modes(true);
#pragma omp parallel num_threads(2)
        set_odd_modes(true);
        hepreco_status status = run_sample(chain, &made);
        unsigned n_changed = set_odd_modes(false) != modes;
#pragma omp parallel num_threads(2) reduction(+ : n_changed)
        {
            n_changed += set_odd_modes(false) != modes;
            fesetenv(FE_DFL_ENV);
        }
        fesetenv(FE_DFL_ENV);
        assert_ok(chain, status);
        cr_assert(n_changed == 0 && omp_get_max_threads() == 3 && omp_get_max_active_levels() == 1);
        assert_same_results(expected, chain, made.input);
        hepreco_chain_destroy(chain);
        hepreco_chain_destroy(expected);
        free_sample(&made);
    }
}
