/* A build without MPI has one rank. */
#include "cli/ranks.h"

#include "cli/messages.h"

#include <stdlib.h>
#include <string.h>

int hr_join_ranks(hepreco_ranks *ranks, int argc, char **argv)
{
    (void)ranks, (void)argc, (void)argv;
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    if (!size || strcmp(size, "1") == 0)
        return 0;
    hr_say("this build cannot share events among ranks: configure with --enable-mpi");
    return HR_EXIT_USAGE;
}

int hr_leave_ranks(const hepreco_ranks *ranks, int exit_status)
{
    (void)ranks;
    return exit_status;
}
