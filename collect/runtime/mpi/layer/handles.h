/* What the layer remembers of communicators and of requests. All of it is safe for threads. */
#ifndef COLLECT_RUNTIME_MPI_LAYER_HANDLES_H
#define COLLECT_RUNTIME_MPI_LAYER_HANDLES_H

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "collect/runtime/mpi/layer.h"

/* A handle as a number, whether it is a pointer or an integer, and back. */
#define KEY_OF(handle) ((uintptr_t)(handle))
#define HANDLE_OF(type, word) ((type)(word)) /* NOLINT(performance-no-int-to-ptr) */

struct communicator {
    atomic_uint users;
    uint64_t id; /* the same on all its ranks */
    int own_rank;
    bool is_inter;
    bool is_distinct; /* it is no intercommunicator, and no copy of it has the same id */
    _Atomic uint64_t collectives; /* the blocking ones that this rank has entered */
    int peer_count;
    int *world_ranks; /* of the peers; NULL for MPI_COMM_WORLD */
};

/* A message that has been announced, or that a request or a matched probe stands for. */
struct transfer {
    struct communicator *communicator; /* which it is a user of */
    bool is_send;
    bool is_persistent;
    bool is_active;
    bool lacks_status; /* as MPICH's MPI_Isendrecv, whose wildcards so stay unknown */
    bool is_vague;     /* `peer` and `tag` are not all that it waits for */
    int peer;
    int tag;
    uintptr_t buffer;
    uint64_t bytes;
};

/* Notes a new communicator. Its ranks all do so in the same order, which tells copies apart. */
void communicator_add(MPI_Comm handle);

void communicator_remove(MPI_Comm handle);

/* The caller becomes a user. NULL if there is no memory, or for MPI_COMM_NULL. */
struct communicator *communicator_use(MPI_Comm handle);

/* Takes NULL. */
void communicator_release(struct communicator *communicator);

/* A peer's rank in MPI_COMM_WORLD; negative for MPI_PROC_NULL and for one outside it. */
int communicator_world_rank(const struct communicator *communicator, int peer);

/* Takes over the use of its communicator. One key may have several, which come back in order. */
void transfer_keep(uintptr_t key, struct transfer transfer);

/*
 * The same for a send whose buffer does not matter. An MPI may give one handle to all sends that
 * are complete at once, and here the latest stands for them all.
 */
void transfer_keep_latest(uintptr_t key, struct transfer send);

/* Copies a transfer. Its communicator is valid until its request is complete. */
bool transfer_find(uintptr_t key, struct transfer *transfer);

/* Removes a transfer, and gives it to the caller. */
bool transfer_take(uintptr_t key, struct transfer *transfer);

/* Lists the distinct communicators, and adds the bytes of the sends that are under way. */
void handles_describe(struct mpi_state *state);

#endif
