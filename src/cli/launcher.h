/* What mpirun and srun say through the environment, and what is said back through it. */
#ifndef HR_CLI_LAUNCHER_H
#define HR_CLI_LAUNCHER_H

#include <stdbool.h>

/* Whether the user has said that each task has a run of its own. */
bool hr_works_alone(void);

/* For a process with no other ranks: 0, or an exit status if it is one of several tasks, which would each do all the
 * events. It then prints that, with the cause. */
int hr_refuse_several_tasks(const char *cause);

/* Hides all the node's GPUs but one from the runtimes, which start all that they see. The ranks take them in turn. */
void hr_keep_one_gpu(int rank_on_node);

#endif
