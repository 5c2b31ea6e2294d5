/* The processes that share a run. Without MPI, or outside mpirun, there is one. A failure of MPI ends them all. */
#ifndef HR_RANKS_H
#define HR_RANKS_H

#include "core/error.h"

#include <jansson.h>

typedef struct {
    int rank, n_ranks;
    int rank_on_node;
} hr_ranks;

/* Processes that were started together but with different arguments each work alone. */
hepreco_status hr_join_ranks(hr_ranks *ranks, int argc, char **argv, hr_error *error);

/* Returns the greatest of the ranks' exit statuses. */
int hr_leave_ranks(const hr_ranks *ranks, int exit_status);

/* To rank 0, which takes them from each rank in the order sent. It frees what it gets. */
void hr_send_bytes(const char *bytes, size_t n);
char *hr_receive_bytes(int rank, size_t *n);

/* The same for an object, which the sender gives up. */
void hr_send_json(json_t *object);
json_t *hr_receive_json(int rank);

/* Takes an object from each rank, and returns that of rank 0. */
json_t *hr_broadcast_json(const hr_ranks *ranks, json_t *object);

#endif
