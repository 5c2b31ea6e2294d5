#include "io/workers.h"

#include <fenv.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>

struct hr_workers {
    pthread_mutex_t lock;
    pthread_cond_t has_work, is_idle;
    void (*work)(void *context, int64_t index);
    void *context;
    int64_t n, next;
    int n_wanted, n_busy; /* helpers that may still join the loop, and those that are in it */
    int n_helpers, most_helpers;
    bool is_open, rests, ends; /* the first: the loop may have indices left */
    pthread_t helpers[];
};

/* OMP_PROC_BIND ties the main thread to one core, which a new thread would inherit. */
static void use_all_places(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (int place = 0, ids[CPU_SETSIZE]; place < omp_get_num_places(); place++) {
        int n = omp_get_place_num_procs(place);
        if (n > CPU_SETSIZE)
            return;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < n; i++)
            CPU_SET((size_t)ids[i], &cpus);
    }
    if (CPU_COUNT(&cpus))
        sched_setaffinity(0, sizeof cpus, &cpus);
}

static void set_up_thread(void)
{
    fesetenv(FE_DFL_ENV);
    if (getenv("OMP_PROC_BIND") || getenv("OMP_PLACES"))
        use_all_places();
}

/* False if there is none left. */
static bool take_index(hr_workers *workers)
{
    int64_t index = __atomic_fetch_add(&workers->next, 1, __ATOMIC_RELAXED);
    if (index < workers->n)
        workers->work(workers->context, index);
    return index < workers->n;
}

static bool rests(const hr_workers *workers) { return __atomic_load_n(&workers->rests, __ATOMIC_RELAXED); }

static void *help(void *context)
{
    hr_workers *workers = context;
    set_up_thread();
    pthread_mutex_lock(&workers->lock);
    while (!workers->ends) {
        if (!workers->n_wanted || rests(workers)) {
            pthread_cond_wait(&workers->has_work, &workers->lock);
            continue;
        }
        workers->n_wanted--;
        workers->n_busy++;
        pthread_mutex_unlock(&workers->lock);
        bool has_more = true;
        while (has_more && !rests(workers))
            has_more = take_index(workers);
        pthread_mutex_lock(&workers->lock);
        workers->n_wanted += has_more && workers->is_open;
        if (!--workers->n_busy)
            pthread_cond_signal(&workers->is_idle);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

hr_workers *hr_workers_create(int threads)
{
    hr_workers *workers = threads > 1 ? malloc(sizeof *workers + sizeof(pthread_t) * (size_t)threads) : NULL;
    if (workers)
        *workers = (hr_workers){.lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_work = PTHREAD_COND_INITIALIZER,
                                .is_idle = PTHREAD_COND_INITIALIZER,
                                .most_helpers = threads - 1};
    return workers;
}

void hr_workers_destroy(hr_workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->ends = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    for (int i = 0; i < workers->n_helpers; i++)
        pthread_join(workers->helpers[i], NULL);
    free(workers);
}

/* It does not wait for a helper that wakes too late to get any work. */
static void share(hr_workers *workers, int64_t n, void (*work)(void *context, int64_t index), void *context)
{
    int wanted = n - 1 < workers->most_helpers ? (int)(n - 1) : workers->most_helpers;
    while (workers->n_helpers < wanted &&
           pthread_create(&workers->helpers[workers->n_helpers], NULL, help, workers) == 0)
        workers->n_helpers++;
    pthread_mutex_lock(&workers->lock);
    workers->work = work;
    workers->context = context;
    workers->n = n;
    workers->next = 0;
    workers->n_wanted = wanted;
    workers->is_open = true;
    if (!rests(workers))
        pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    while (take_index(workers))
        continue;
    pthread_mutex_lock(&workers->lock);
    workers->n_wanted = 0;
    workers->is_open = false;
    while (workers->n_busy)
        pthread_cond_wait(&workers->is_idle, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
}

void hr_share_work(hr_workers *workers, int64_t n, void (*work)(void *context, int64_t index), void *context)
{
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    if (workers && n > 1)
        share(workers, n, work, context);
    else
        for (int64_t index = 0; index < n; index++)
            work(context, index);
    fesetenv(&callers);
}

void hr_rest_workers(hr_workers *workers, bool rest)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    __atomic_store_n(&workers->rests, rest, __ATOMIC_RELAXED);
    if (!rest && workers->n_wanted)
        pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
}

int hr_ready_workers(const hr_workers *workers) { return workers && !rests(workers) ? workers->most_helpers + 1 : 1; }

static void *run_step(void *context)
{
    hr_background *step = context;
    set_up_thread();
    step->status = step->run(step->context, &step->error);
    __atomic_store_n(&step->is_done, true, __ATOMIC_RELEASE);
    return NULL;
}

void hr_start_background(hr_background *step, bool overlaps, hepreco_status (*run)(void *context, hr_error *error),
                         void *context)
{
    *step = (hr_background){.run = run, .context = context};
    step->has_thread = overlaps && pthread_create(&step->thread, NULL, run_step, step) == 0;
    if (!step->has_thread)
        step->status = run(context, &step->error);
}

bool hr_is_busy(const hr_background *step)
{
    return step->has_thread && !__atomic_load_n(&step->is_done, __ATOMIC_ACQUIRE);
}

hepreco_status hr_wait_for(hr_background *step, hepreco_status status, hr_error *error)
{
    if (step->has_thread)
        pthread_join(step->thread, NULL);
    if (!status && (status = step->status))
        *error = step->error;
    step->has_thread = false;
    step->status = HEPRECO_OK;
    return status;
}
