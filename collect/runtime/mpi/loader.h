/* Finds the layer for the MPI that the program runs with. */
#ifndef COLLECT_RUNTIME_MPI_LOADER_H
#define COLLECT_RUNTIME_MPI_LOADER_H

#include "collect/runtime/mpi/layer.h"
#include "collect/runtime/next.h"

/* Call it inside the runtime, once `init` has started MPI. If there is none, it warns. */
const struct mpi_layer *mpi_load_layer(any_function init);

/* wrappers.c: whether a layer has been loaded, without which no mode hears of a transfer. */
bool mpi_sees_transfers(void);

/* Likewise: the state of this rank, which is empty without a layer. */
void mpi_describe(struct mpi_state *state);

#endif
