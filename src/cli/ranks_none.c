/* A build without MPI has one rank. */

#include "cli/program.h"

int hr_join_ranks(hepreco_ranks *ranks, int argc, char **argv)
{
    (void)ranks, (void)argc, (void)argv;
    return hr_refuse_several_tasks("this build cannot share them among ranks: configure with --enable-mpi");
}

int hr_leave_ranks(const hepreco_ranks *ranks, int exit_status)
{
    (void)ranks;
    return exit_status;
}
