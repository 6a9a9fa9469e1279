/* All ranks of the job. A program that uses only sessions has no MPI_COMM_WORLD to name them. */
#ifndef COLLECT_RUNTIME_MPI_LAYER_WORLD_H
#define COLLECT_RUNTIME_MPI_LAYER_WORLD_H

#include <mpi.h>
#include <stdint.h>

/* Each takes the address of the session's handle. */
void world_begin_session(uintptr_t session);
void world_end_session(uintptr_t session);

/* The caller frees it, unless it is MPI_GROUP_NULL. */
MPI_Group world_group(void);

#endif
