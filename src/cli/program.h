/* The parts of the program. They see only the public headers. */
#ifndef HR_CLI_PROGRAM_H
#define HR_CLI_PROGRAM_H

#include <hepreco/tools.h>

/* ---- arguments.c: the one parser of a command's words. The library lists the flags, and checks their values ---- */

/* NULL if there is no such chain. */
const hepreco_tool *hr_find_chain_command(const char *name);

/* Makes the request for `tool`, which is `command` unless that is a chain. `argv` starts with the command's name.
 * Exits after --help, and after bad usage with its message. */
hepreco_request *hr_parse_arguments(const hepreco_tool *command, const char *tool, int argc, char **argv,
                                    bool *is_quiet);

/* ---- messages.c: what it says on standard error, and its exit statuses ---- */

/* The others are those of hepreco_outcome. */
enum { HR_EXIT_USAGE = 2, HR_EXIT_MACHINE = 4 };

void hr_say(const char *text);

/* Prints the request's message, and returns the exit status that goes with the failure. */
int hr_say_failure(const hepreco_request *request, hepreco_status status);

/* Prints notes and warnings. On a terminal it keeps a line of progress up to date, if `shows_progress` points to true.
 */
bool hr_print_notice(void *shows_progress, const hepreco_notice *notice);
void hr_end_progress(void);

/* ---- launcher.c: what mpirun and srun say through the environment, and what is said back ---- */

/* Whether the user has said that each task has a run of its own. */
bool hr_works_alone(void);

/* For a process with no other ranks: 0, or an exit status if it is one of several tasks, which would each do all the
 * events. It then prints that, with the cause. */
int hr_refuse_several_tasks(const char *cause);

/* Hides all the node's GPUs but one from the runtimes, which start all that they see. The ranks take them in turn. */
void hr_keep_one_gpu(int rank_on_node);

/* ---- ranks_mpi.c or ranks_none.c: the processes that share a run. A failure of MPI ends them all ---- */

/* Processes that were started together but with different arguments each work alone. Returns an exit status, which
 * is 0 unless it has printed why the run cannot start. */
int hr_join_ranks(hepreco_ranks *ranks, int argc, char **argv);

/* Returns the greatest of the ranks' exit statuses. */
int hr_leave_ranks(const hepreco_ranks *ranks, int exit_status);

#endif
