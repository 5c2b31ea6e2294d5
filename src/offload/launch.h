/* The two loop shapes. Host code in a stage's file launches a static function of the same file:
 *
 *   HR_RUN_FLAT(stream, kernel, &args, n)              kernel(&args, i) for each i below n
 *   HR_RUN_TEAMS(stream, kernel, &args, n, team_size)  kernel(team, &args, i), by a whole team for each i
 *
 * `args` is a struct on the host. It is copied to the device, so the pointers in it are the device's.
 * `team_size` is a constant: the most threads of a team on a GPU. A smaller one leaves each thread more registers.
 * HR_RUN_TEAMS_BY takes one more constant: how many such teams should fit on one multiprocessor, at fewer registers.
 * HR_RUN_FLAT_BY takes the same constant, for its teams of 128 threads.
 * HR_RUN_WIDE_TEAMS is HR_RUN_TEAMS with a second copy of the kernel, for when the items are too few to fill a GPU.
 * That one spreads each team over several multiprocessors, up to stream->busy_threads threads.
 * A launch returns when its work is done. */
#ifndef HR_LAUNCH_H
#define HR_LAUNCH_H

#include "offload/team.h"

#include <fenv.h>
#include <omp.h>

HR_INLINE hr_team hr_team_of(int32_t thread, int32_t n_threads, hr_shared_memory *shared_memory)
{
    return (hr_team){thread, n_threads, thread, n_threads, .shared_memory = shared_memory};
}

HR_INLINE hr_team hr_join(hr_team team, hr_workspaces workspaces, int32_t item)
{
    if (HR_DEVICE || item < workspaces.count) /* so that a GPU's compiler sees which memory it is */
        team.workspace = workspaces.memory + workspaces.bytes * (size_t)item;
    if (item < workspaces.count) {
        team.capacity = workspaces.bytes;
        team.used = workspaces.use[item].used;
        team.needed = workspaces.use[item].needed;
        team.is_stopped = team.needed > team.capacity;
    }
    if (item < workspaces.count && workspaces.fault_codes) {
        team.fault_code = workspaces.fault_codes + item;
        team.is_stopped |= *team.fault_code != HR_NO_FAULT;
    }
    if (item < workspaces.count) /* before any thread changes what all have just read */
        hr_barrier(&team);
    return team;
}

HR_INLINE void hr_leave(const hr_team *team, hr_workspaces workspaces, int32_t item)
{
    if (HR_DEVICE)
        hr_block_barrier(); /* the next item reuses the shared memory */
    if (team->rank == 0 && item < workspaces.count)
        workspaces.use[item] = (hr_workspace_use){team->used, team->needed};
}

/* An item whose workspace has overflowed, or that has a fault, is left alone. */
#define HR_WORK_AS_TEAM(kernel, args, workspaces, item, threads)                                                       \
    do {                                                                                                               \
        hr_team team_ = hr_join(threads, workspaces, item);                                                            \
        if (hr_is_running(&team_))                                                                                     \
            kernel(&team_, args, item);                                                                                \
        hr_leave(&team_, workspaces, item);                                                                            \
    } while (0)

/* Up to so many items of a flat launch leave some of the processor idle anyway. */
enum { HR_FEW_ITEMS = HR_DEVICE ? 1 << 18 : 0 };

#define HR_RUN_FLAT(stream, kernel, args, n) HR_RUN_FLAT_BY(stream, kernel, args, n, 1)
#define HR_RUN_TEAMS(stream, kernel, args, n, team_size) HR_RUN_TEAMS_BY(stream, kernel, args, n, team_size, 1)
#if !HR_SPANS_BLOCKS
#define HR_RUN_WIDE_TEAMS HR_RUN_TEAMS
#endif

#if HR_DEVICE

/* Only clang's GPU passes can name memory on the chip. Elsewhere the shared memory is in the device's main memory. */
#if defined __clang__ && (defined __NVPTX__ || defined __AMDGCN__)
#pragma omp begin declare target device_type(nohost)
static hr_shared_memory hr_chip_shared_memory __attribute__((loader_uninitialized));
#pragma omp allocate(hr_chip_shared_memory) allocator(omp_pteam_mem_alloc)
#pragma omp end declare target
HR_INLINE hr_shared_memory *hr_shared_memory_of(hr_shared_memory *spare)
{
    /* Once the address escapes, LLVM no longer compares all the accesses two by two, which takes it many minutes. */
    __asm__ volatile("" : : "r"((uint32_t)(uintptr_t)&hr_chip_shared_memory));
    return (void)spare, &hr_chip_shared_memory;
}
#else
HR_INLINE hr_shared_memory *hr_shared_memory_of(hr_shared_memory *spare) { return spare; }
#endif

/* Shares a multiprocessor's registers among so many threads. A kernel that waits for memory gains by more of them. */
#if defined __clang__ && __clang_major__ >= 18 && defined __NVPTX__
#define HR_REGISTERS_FOR(team_size, at_once) ompx_attribute(__attribute__((launch_bounds((team_size) * (at_once)))))
#elif defined __clang__ && __clang_major__ >= 18 && defined __AMDGCN__
#define HR_REGISTERS_FOR(team_size, at_once) ompx_attribute(__attribute__((launch_bounds(team_size))))
#else
#define HR_REGISTERS_FOR(team_size, at_once)
#endif

/* A GPU's block has thread_limit threads anyway. Asking for them again leaves a test of each thread's number around the
 * kernel, and NVIDIA's compiler then takes no value for uniform, and spills more. The host's pass must see the same
 * clauses as the device's, or the two give a kernel's parameters in different orders: so this cannot ask for __NVPTX__.
 */
#if HR_SPANS_BLOCKS && !HR_DEVICE_IS_HOST
#define HR_THREADS_OF_BLOCK(size)
#else
#define HR_THREADS_OF_BLOCK(size) num_threads(size)
#endif

/* The host as a device has real threads, so a few of them stand in for a GPU's hundreds. */
HR_INLINE int hr_team_size(const hr_stream *stream, int most)
{
    int busy = stream->busy_threads ? (stream->busy_threads - 1) / 64 * 64 + 64 : most;
    int wanted = stream->team_size ? stream->team_size : HR_DEVICE_IS_HOST ? 2 : busy;
    return wanted < most ? wanted : most;
}

HR_INLINE int hr_team_count(const hr_stream *stream, int most)
{
    int wanted = stream->teams ? stream->teams : HR_DEVICE_IS_HOST ? 1 : most;
    return wanted < most ? wanted : most;
}

/* The launches of the statement that follows find `args` on the device already, so it must not change meanwhile. */
#define HR_WITH_ARGUMENTS(stream, args) HR_PRAGMA(omp target data device((stream)->device) map(to : args))

/* gcc gives each thread a whole warp. `simd` would use its other lanes, but crashes gcc 12 on these kernels. */
#define HR_RUN_FLAT_BY(stream, kernel, args, n, at_once)                                                                            \
    do {                                                                                                                            \
        const __typeof__(*(args)) *args_ = (args);                                                                                  \
        int32_t n_ = (n), device_ = (stream)->device, size_ = hr_team_size(stream, 128);                                            \
        int32_t teams_ = hr_team_count(stream, n_ / size_ + 1);                                                                     \
        if (n_ <= 0 || hr_stream_status(stream))                                                                                    \
            break;                                                                                                                  \
        HR_PRAGMA(omp target teams distribute parallel for device(device_) num_teams(teams_) thread_limit(size_) num_threads(size_)       \
                      map(to : args_ [0:1]) HR_REGISTERS_FOR(128, at_once))                                                         \
        for (int32_t i_ = 0; i_ < n_; i_++)                                                                                         \
            kernel(args_, i_);                                                                                                      \
    } while (0)

/* Runs the macro `share` on all threads of n_blocks thread blocks. */
#define HR_LAUNCH_BLOCKS(share, stream, kernel, args, n, n_blocks, team_size, at_once)                                 \
    do {                                                                                                               \
        const __typeof__(*(args)) *args_ = (args);                                                                     \
        int32_t n_ = (n), device_ = (stream)->device, size_ = hr_team_size(stream, team_size);                         \
        int32_t teams_ = (n_blocks), n_workspaces_ = (stream)->workspaces.count;                                       \
        hr_mark mark_ = hr_arena_mark(&(stream)->work);                                                                \
        hr_shared_memory *spare_ = HR_TAKE(stream, hr_shared_memory, teams_);                                          \
        char *memory_ = (stream)->workspaces.memory;                                                                   \
        hr_workspace_use *use_ = (stream)->workspaces.use;                                                             \
        hr_fault_code *codes_ = (stream)->workspaces.fault_codes;                                                      \
        size_t bytes_ = (stream)->workspaces.bytes;                                                                    \
        if (n_ > 0 && !hr_stream_status(stream)) {                                                                     \
            HR_PRAGMA(omp target teams device(device_) num_teams(teams_) thread_limit(size_) map(to : args_ [0:1])     \
                          HR_REGISTERS_FOR(team_size, at_once) is_device_ptr(spare_, memory_, use_, codes_)            \
                              firstprivate(n_, n_workspaces_, bytes_, size_))                                          \
            HR_PRAGMA(omp parallel HR_THREADS_OF_BLOCK(size_))                                                         \
            share(kernel, args_, ((hr_workspaces){memory_, bytes_, use_, codes_, .count = n_workspaces_}), n_,         \
                  hr_team_of(omp_get_thread_num(), omp_get_num_threads(),                                              \
                             hr_shared_memory_of(spare_ + omp_get_team_num())));                                       \
        }                                                                                                              \
        hr_arena_rewind(&(stream)->work, mark_);                                                                       \
    } while (0)

#define HR_BLOCK_TAKES_ITEMS(kernel, args, workspaces, n, block)                                                       \
    for (int32_t item_ = omp_get_team_num(); item_ < (n); item_ += omp_get_num_teams())                                \
    HR_WORK_AS_TEAM(kernel, args, workspaces, item_, block)

#define HR_RUN_TEAMS_BY(stream, kernel, args, n, team_size, at_once)                                                   \
    HR_LAUNCH_BLOCKS(HR_BLOCK_TAKES_ITEMS, stream, kernel, args, n, hr_team_count(stream, hr_min(n_, 4096)),           \
                     team_size, at_once)

#if HR_SPANS_BLOCKS
enum {
    HR_WIDE_BLOCK = 256
}; /* threads. Such blocks meet sooner than larger ones, and each thread has all its registers */

/* How many thread blocks each of n items should get. */
HR_INLINE int hr_blocks_for_each(const hr_stream *stream, int32_t n)
{
    int32_t count = stream->workspaces.count, n_at_work = hr_max(stream->n_at_work, 1);
    if (n < 1 || n > count || count > HR_MOST_WIDE_TEAMS / n_at_work)
        return 1;
    return hr_team_count(stream, hr_min(n * (stream->busy_threads / HR_WIDE_BLOCK), HR_MAX_BLOCKS / n_at_work)) / n;
}

/* A block's threads as a part of a team. Its size is 0 if the block came too late. */
HR_INLINE hr_team hr_gather_blocks(hr_team team, hr_meeting *meeting, int32_t offered)
{
    hr_thread_block *block = &team.shared_memory->block;
    if (team.thread == 0)
        hr_enter_meeting(block, meeting, (uint32_t)offered);
    hr_block_barrier();
    team.size *= block->n_blocks;
    team.rank += team.size ? block->number * team.n_threads : 0;
    team.spans_blocks = true;
    return team;
}

/* The runtime may start fewer blocks than it was asked for, even fewer than there are items. */
#define HR_BLOCKS_SHARE_ITEM(kernel, args, workspaces, n, block)                                                       \
    for (int32_t blocks_ = hr_max(omp_get_num_teams() / (n), 1), item_ = omp_get_team_num() / blocks_; item_ < (n);    \
         item_ += omp_get_num_teams()) {                                                                               \
        hr_meeting *meeting_ = hr_meetings_of(workspaces) + item_;                                                     \
        hr_team threads_ = hr_gather_blocks(block, meeting_, blocks_);                                                 \
        if (threads_.size)                                                                                             \
            HR_WORK_AS_TEAM(kernel, args, workspaces, item_, threads_);                                                \
        if (threads_.thread == 0)                                                                                      \
            hr_leave_meeting(meeting_, (uint32_t)blocks_);                                                             \
    }

#define HR_RUN_WIDE_TEAMS(stream, kernel, args, n, team_size)                                                          \
    do {                                                                                                               \
        int32_t for_each_ = hr_blocks_for_each(stream, n);                                                             \
        if (for_each_ > 1)                                                                                             \
            HR_LAUNCH_BLOCKS(HR_BLOCKS_SHARE_ITEM, stream, kernel, args, n, n_ *for_each_, HR_WIDE_BLOCK, 1);          \
        else                                                                                                           \
            HR_RUN_TEAMS(stream, kernel, args, n, team_size);                                                          \
    } while (0)
#endif

#else

#define HR_WITH_ARGUMENTS(stream, args)

/* A caller's rounding or flush-to-zero mode must not reach our arithmetic. The run has seen to its own thread. */
HR_INLINE void hr_enter_default_fenv(fenv_t *callers)
{
    if (omp_get_thread_num() > 0) {
        fegetenv(callers);
        fesetenv(FE_DFL_ENV);
    }
}

HR_INLINE void hr_leave_default_fenv(const fenv_t *callers)
{
    if (omp_get_thread_num() > 0)
        fesetenv(callers);
}

HR_INLINE int64_t hr_claim_items(int64_t *next, int32_t chunk)
{
    return __atomic_fetch_add(next, chunk, __ATOMIC_RELAXED);
}

#define HR_RUN_FLAT_BY(stream, kernel, args, n, at_once)                                                               \
    do {                                                                                                               \
        const __typeof__(*(args)) *args_ = (args);                                                                     \
        int32_t n_ = (n);                                                                                              \
        hr_region region_ = hr_begin_region(&(stream)->pacing, n_ > 1 ? (stream)->threads : 1);                        \
        int32_t chunk_ = n_ / (16 * region_.threads) + 1;                                                              \
        double busy_ = 0;                                                                                              \
        int64_t next_ = 0;                                                                                             \
        if (n_ <= 0 || hr_stream_status(stream))                                                                       \
            break;                                                                                                     \
        HR_PRAGMA(omp parallel num_threads(region_.threads) firstprivate(args_, n_, chunk_) reduction(+ : busy_))      \
        {                                                                                                              \
            fenv_t fenv_;                                                                                              \
            hr_enter_default_fenv(&fenv_);                                                                             \
            busy_ -= hr_region_clock(region_);                                                                         \
            for (int64_t begin_; (begin_ = hr_claim_items(&next_, chunk_)) < n_;)                                      \
                for (int32_t i_ = (int32_t)begin_, end_ = n_ - i_ > chunk_ ? i_ + chunk_ : n_; i_ < end_; i_++)        \
                    kernel(args_, i_);                                                                                 \
            busy_ += hr_region_clock(region_);                                                                         \
            hr_leave_default_fenv(&fenv_);                                                                             \
        }                                                                                                              \
        hr_end_region(&(stream)->pacing, region_, busy_);                                                              \
    } while (0)

/* With few items all the stream's threads share each one, unless a GPU too would give it only one thread block. */
HR_INLINE bool hr_may_share(const hr_stream *stream, int32_t n)
{
    return n <= stream->threads / 2 && (!stream->busy_threads || stream->busy_threads > HR_MAX_TEAM_SIZE);
}

/* All the region's threads as a team, if they are all running. Else each is a team of its own. */
HR_INLINE hr_team hr_gather_threads(hr_region region, bool may_share, hr_shared_memory *shared_memory)
{
    hr_team all = hr_team_of(omp_get_thread_num(), omp_get_num_threads(), shared_memory);
    bool is_late = hr_region_clock(region) - region.start > HR_LONGEST_MEETING;
    return may_share && !hr_team_any(&all, is_late) ? all : hr_team_of(0, 1, shared_memory);
}

#define HR_RUN_TEAMS_BY(stream, kernel, args, n, team_size, at_once)                                                   \
    do {                                                                                                               \
        const __typeof__(*(args)) *args_ = (args);                                                                     \
        int32_t n_ = (n);                                                                                              \
        bool may_share_ = hr_may_share(stream, n_);                                                                    \
        hr_region region_ = hr_begin_region(&(stream)->pacing, may_share_ || n_ > 1 ? (stream)->threads : 1);          \
        double busy_ = 0;                                                                                              \
        int64_t next_ = 0;                                                                                             \
        hr_workspaces workspaces_ = (stream)->workspaces;                                                              \
        hr_shared_memory shared_memory_;                                                                               \
        if (n_ <= 0 || hr_stream_status(stream))                                                                       \
            break;                                                                                                     \
        for (int thread_ = 0; may_share_ && thread_ < region_.threads; thread_++)                                      \
            shared_memory_.cores[thread_].n_barriers = 0;                                                              \
        HR_PRAGMA(omp parallel num_threads(region_.threads) firstprivate(args_, n_) reduction(+ : busy_))              \
        {                                                                                                              \
            fenv_t fenv_;                                                                                              \
            hr_enter_default_fenv(&fenv_);                                                                             \
            hr_team threads_ = hr_gather_threads(region_, may_share_, &shared_memory_);                                \
            bool shared_ = threads_.size > 1;                                                                          \
            busy_ -= shared_ ? hr_thread_cpu_seconds() : hr_region_clock(region_);                                     \
            for (int64_t item_ = -1; (item_ = shared_ ? item_ + 1 : hr_claim_items(&next_, 1)) < n_;)                  \
                HR_WORK_AS_TEAM(kernel, args_, workspaces_, (int32_t)item_, threads_);                                 \
            busy_ += shared_ ? hr_thread_cpu_seconds() : hr_region_clock(region_);                                     \
            hr_leave_default_fenv(&fenv_);                                                                             \
        }                                                                                                              \
        hr_end_region(&(stream)->pacing, region_, busy_);                                                              \
    } while (0)

#endif

#endif
