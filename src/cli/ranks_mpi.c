/* The ranks under MPI. Only the main thread calls it, and its default error handler aborts the job. */
#include "cli/ranks.h"

#include "cli/messages.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { MOST_MESSAGE_BYTES = 1 << 30 }; /* MPI counts in ints */

static void *needed(void *memory)
{
    if (!memory) {
        hr_warn("out of memory");
        MPI_Abort(MPI_COMM_WORLD, HR_EXIT_MACHINE);
        abort();
    }
    return memory;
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

hepreco_status hr_join_ranks(hr_ranks *ranks, int argc, char **argv, hr_error *error)
{
    *ranks = (hr_ranks){.n_ranks = 1};
    if (!is_launched())
        return HEPRECO_OK;
    int provided;
    MPI_Comm node;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    if (provided < MPI_THREAD_FUNNELED)
        return hr_fail(error, HEPRECO_ERR_SYSTEM, "this MPI library does not allow threads");
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &ranks->rank_on_node);
    MPI_Comm_free(&node);
    if (have_same_arguments(argc, argv)) {
        MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks->n_ranks);
    }
    return HEPRECO_OK;
}

int hr_leave_ranks(const hr_ranks *ranks, int exit_status)
{
    fflush(stdout); /* mpirun kills the others once one has failed */
    if (ranks->n_ranks > 1)
        MPI_Allreduce(MPI_IN_PLACE, &exit_status, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (is_launched())
        MPI_Finalize();
    return exit_status;
}

static int piece(size_t left) { return left < MOST_MESSAGE_BYTES ? (int)left : MOST_MESSAGE_BYTES; }

void hr_send_bytes(const char *bytes, size_t n)
{
    uint64_t size = n;
    MPI_Send(&size, 1, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD);
    for (size_t done = 0; done < n; done += MOST_MESSAGE_BYTES)
        MPI_Send(bytes + done, piece(n - done), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

char *hr_receive_bytes(int rank, size_t *n)
{
    uint64_t size;
    MPI_Recv(&size, 1, MPI_UINT64_T, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    char *bytes = needed(malloc(size + 1));
    for (size_t done = 0; done < size; done += MOST_MESSAGE_BYTES)
        MPI_Recv(bytes + done, piece(size - done), MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    *n = size;
    return bytes;
}

void hr_send_json(json_t *object)
{
    char *text = needed(json_dumps(object, JSON_COMPACT));
    hr_send_bytes(text, strlen(text));
    free(text);
    json_decref(object);
}

json_t *hr_receive_json(int rank)
{
    size_t n;
    char *text = hr_receive_bytes(rank, &n);
    json_t *object = needed(json_loadb(text, n, 0, NULL));
    free(text);
    return object;
}

json_t *hr_broadcast_json(const hr_ranks *ranks, json_t *object)
{
    char *text = ranks->rank == 0 ? needed(json_dumps(object, JSON_COMPACT)) : NULL;
    int n = text ? (int)strlen(text) : 0;
    json_decref(object);
    MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);
    text = text ? text : needed(malloc((size_t)n + 1));
    MPI_Bcast(text, n, MPI_BYTE, 0, MPI_COMM_WORLD);
    object = needed(json_loadb(text, (size_t)n, 0, NULL));
    free(text);
    return object;
}
