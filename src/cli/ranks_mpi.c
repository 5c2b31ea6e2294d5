/* The ranks under MPI. Only the main thread calls it, and its default error handler aborts the job. */

#include "cli/program.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zlib.h>

static int rank_on_node;

/* MPI's own waiting spins, and would take a core from the ranks that still work. */
static void sleep_until_done(MPI_Request *request)
{
    int is_done;
    while (MPI_Request_get_status(*request, &is_done, MPI_STATUS_IGNORE), !is_done)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static void send_bytes(void *context, int rank, const void *bytes, size_t n)
{
    (void)context;
    MPI_Request request;
    MPI_Isend(bytes, (int)n, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &request);
    sleep_until_done(&request);
}

static void receive_bytes(void *context, int rank, void *bytes, size_t n)
{
    (void)context;
    MPI_Request request;
    MPI_Irecv(bytes, (int)n, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &request);
    sleep_until_done(&request);
}

static void broadcast_bytes(void *context, void *bytes, size_t n)
{
    (void)context;
    MPI_Request request;
    MPI_Ibcast(bytes, (int)n, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    sleep_until_done(&request);
}

static void end_job(void *context)
{
    (void)context;
    hr_say("out of memory");
    MPI_Abort(MPI_COMM_WORLD, HR_EXIT_MACHINE);
    abort();
}

static void keep_own_gpu(void *context)
{
    (void)context;
    hr_keep_one_gpu(rank_on_node);
}

/* On its own, MPI_Init starts a daemon, which takes longer than most runs. */
static bool is_launched(void)
{
    return !hr_works_alone() && (getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK"));
}

static bool have_same_arguments(int argc, char **argv)
{
    uLong sum = 0;
    for (int i = 0; i < argc; i++)
        sum = crc32_z(sum, (const Bytef *)argv[i], strlen(argv[i]) + 1);
    long both[] = {(long)sum, -(long)sum};
    MPI_Allreduce(MPI_IN_PLACE, both, 2, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    return both[0] == -both[1];
}

int hr_join_ranks(hepreco_ranks *ranks, int argc, char **argv)
{
    static const char unjoined[] =
        "this build's MPI has not joined them: use its own mpirun, or srun with --mpi=pmix or --mpi=pmi2";
    *ranks = (hepreco_ranks){
        .n_ranks = 1, .send = send_bytes, .receive = receive_bytes, .broadcast = broadcast_bytes, .abort = end_job};
    if (!is_launched())
        return hr_refuse_several_tasks(unjoined);
    int provided, size;
    MPI_Comm node;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    if (provided < MPI_THREAD_FUNNELED) {
        hr_say("this MPI library does not allow threads");
        return HR_EXIT_MACHINE;
    }
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size == 1)
        return hr_refuse_several_tasks(unjoined);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_on_node);
    MPI_Comm_free(&node);
    ranks->keep_own_gpu = keep_own_gpu;
    if (have_same_arguments(argc, argv)) {
        MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank);
        ranks->n_ranks = size;
    }
    return 0;
}

int hr_leave_ranks(const hepreco_ranks *ranks, int exit_status)
{
    fflush(stdout); /* mpirun kills the others once one has failed */
    if (ranks->n_ranks > 1) {
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, &exit_status, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
        sleep_until_done(&request);
    }
    if (is_launched())
        MPI_Finalize();
    return exit_status;
}
