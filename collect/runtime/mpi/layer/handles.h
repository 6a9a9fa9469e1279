/* What the layer remembers of communicators and of requests. All of it is safe for threads. */
#ifndef COLLECT_RUNTIME_MPI_LAYER_HANDLES_H
#define COLLECT_RUNTIME_MPI_LAYER_HANDLES_H

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A handle as a number, whether it is a pointer or an integer, and back. */
#define KEY_OF(handle) ((uintptr_t)(handle))
#define HANDLE_OF(type, word) ((type)(word)) /* NOLINT(performance-no-int-to-ptr) */

struct communicator {
    atomic_uint users;
    uint64_t id; /* the same on all its ranks */
    int own_rank;
    bool is_inter;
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

/* Removes a transfer, and gives it to the caller. */
bool transfer_take(uintptr_t key, struct transfer *transfer);

#endif
