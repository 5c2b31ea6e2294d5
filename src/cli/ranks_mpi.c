/* The ranks under MPI. Only the main thread calls it, and its default error handler aborts the job. */
#include "cli/ranks.h"

#include "cli/messages.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { MOST_MESSAGE_BYTES = 1 << 30 }; /* MPI counts in ints */

static int piece(size_t left) { return left < MOST_MESSAGE_BYTES ? (int)left : MOST_MESSAGE_BYTES; }

static void send_bytes(void *context, const void *bytes, size_t n)
{
    (void)context;
    for (size_t done = 0; done < n; done += MOST_MESSAGE_BYTES)
        MPI_Send((const char *)bytes + done, piece(n - done), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void receive_bytes(void *context, int rank, void *bytes, size_t n)
{
    (void)context;
    for (size_t done = 0; done < n; done += MOST_MESSAGE_BYTES)
        MPI_Recv((char *)bytes + done, piece(n - done), MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void broadcast_bytes(void *context, void *bytes, size_t n)
{
    (void)context;
    MPI_Bcast(bytes, (int)n, MPI_BYTE, 0, MPI_COMM_WORLD);
}

static void end_job(void *context)
{
    (void)context;
    hr_say("out of memory");
    MPI_Abort(MPI_COMM_WORLD, HR_EXIT_MACHINE);
    abort();
}

/* On its own, MPI_Init starts a daemon, which takes longer than most runs. */
static bool is_launched(void) { return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK"); }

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
    *ranks = (hepreco_ranks){
        .n_ranks = 1, .send = send_bytes, .receive = receive_bytes, .broadcast = broadcast_bytes, .abort = end_job};
    if (!is_launched())
        return 0;
    int provided;
    MPI_Comm node;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    if (provided < MPI_THREAD_FUNNELED) {
        hr_say("this MPI library does not allow threads");
        return HR_EXIT_MACHINE;
    }
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &ranks->rank_on_node);
    MPI_Comm_free(&node);
    if (have_same_arguments(argc, argv)) {
        MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks->n_ranks);
    }
    return 0;
}

int hr_leave_ranks(const hepreco_ranks *ranks, int exit_status)
{
    fflush(stdout); /* mpirun kills the others once one has failed */
    if (ranks->n_ranks > 1)
        MPI_Allreduce(MPI_IN_PLACE, &exit_status, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (is_launched())
        MPI_Finalize();
    return exit_status;
}
