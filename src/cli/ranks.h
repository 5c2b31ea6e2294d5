/* The processes that share a run. Without MPI, or outside mpirun, there is one. A failure of MPI ends them all. */
#ifndef HR_CLI_RANKS_H
#define HR_CLI_RANKS_H

#include <hepreco/tools.h>

/* Processes that were started together but with different arguments each work alone. Returns an exit status, which
 * is 0 unless it has printed why the run cannot start. */
int hr_join_ranks(hepreco_ranks *ranks, int argc, char **argv);

/* Returns the greatest of the ranks' exit statuses. */
int hr_leave_ranks(const hepreco_ranks *ranks, int exit_status);

#endif
