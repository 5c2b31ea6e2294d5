/* A build without MPI has one rank. */
#include "cli/ranks.h"

#include <stdlib.h>
#include <string.h>

hepreco_status hr_join_ranks(hr_ranks *ranks, int argc, char **argv, hr_error *error)
{
    (void)argc, (void)argv;
    *ranks = (hr_ranks){.n_ranks = 1};
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    if (size && strcmp(size, "1") != 0)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "this build cannot share events among ranks: configure with --enable-mpi");
    return HEPRECO_OK;
}

int hr_leave_ranks(const hr_ranks *ranks, int exit_status)
{
    (void)ranks;
    return exit_status;
}
