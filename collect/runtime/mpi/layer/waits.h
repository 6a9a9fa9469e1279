/* Describes the blocking call that a thread is entering, and the state of the rank. */
#ifndef COLLECT_RUNTIME_MPI_LAYER_WAITS_H
#define COLLECT_RUNTIME_MPI_LAYER_WAITS_H

#include "collect/runtime/mpi/layer/handles.h"

void wait_for_transfer(struct mpi_wait *wait, const struct transfer *transfer);

/* `source` points at the words of a receive's source and tag. */
void wait_for_message(struct mpi_wait *wait, const uintptr_t *source, uintptr_t communicator);

/* Counts the collective too. Takes NULL. */
void wait_for_collective(struct mpi_wait *wait, struct communicator *communicator);

/* After MPI_Init(). */
void waits_begin(void);

/* From now on, this many more bytes may be on their way without a request to show for it. */
void waits_lose_sight_of(uint64_t bytes);

void waits_describe(struct mpi_state *state);

#endif
