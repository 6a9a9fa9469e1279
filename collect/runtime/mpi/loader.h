/* Finds the layer for the MPI that the program runs with. */
#ifndef COLLECT_RUNTIME_MPI_LOADER_H
#define COLLECT_RUNTIME_MPI_LOADER_H

#include "collect/runtime/mpi/layer.h"

/* Call it inside the runtime, after MPI_Init. If there is none, it warns and gives NULL. */
const struct mpi_layer *mpi_load_layer(void);

/* wrappers.c: whether a layer has been loaded, without which no mode hears of a transfer. */
bool mpi_sees_transfers(void);

#endif
