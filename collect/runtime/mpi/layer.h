/*
 * The part of recording MPI that needs mpi.h. Handles are pointers in Open MPI and integers in
 * MPICH, so the wrappers pass every argument on as a machine word, and time calls with any MPI.
 * Only the layer that was built for the running MPI looks at the words.
 */
#ifndef COLLECT_RUNTIME_MPI_LAYER_H
#define COLLECT_RUNTIME_MPI_LAYER_H

#include "collect/formats/log.h"

#define MPI_LAYER_SYMBOL "catscope_mpi_layer"

struct thread;

enum {
    MPI_MAX_WORDS = 12, /* of MPI_Sendrecv */
    MPI_KEPT_REQUESTS = 16
};

/* Calls with the same role have the same arguments, in the same order. */
enum mpi_role {
    ROLE_NONE,
    ROLE_INIT,
    ROLE_SEND,
    ROLE_ISEND,
    ROLE_SEND_INIT,
    ROLE_RECV,
    ROLE_IRECV,
    ROLE_RECV_INIT,
    ROLE_SENDRECV,
    ROLE_SENDRECV_REPLACE,
    ROLE_MPROBE,
    ROLE_IMPROBE,
    ROLE_IPROBE,
    ROLE_MRECV,
    ROLE_IMRECV,
    ROLE_START,
    ROLE_STARTALL,
    ROLE_WAIT,
    ROLE_WAITALL,
    ROLE_WAITANY,
    ROLE_WAITSOME,
    ROLE_TEST,
    ROLE_TESTALL,
    ROLE_TESTANY,
    ROLE_TESTSOME,
    ROLE_REQUEST_FREE,
    ROLE_COMM_FREE,
    ROLE_BCAST,
    ROLE_REDUCE,
    ROLE_ALLREDUCE,
    /* These differ in their arguments, of which `word` says where the one that matters stands. */
    ROLE_COLLECTIVE, /* the communicator */
    ROLE_ROOTED,     /* likewise */
    ROLE_NEW_COMM    /* the address of the result */
};

/* One call under way. */
struct mpi_call {
    enum mpi_role role;
    unsigned word;
    uintptr_t words[MPI_MAX_WORDS]; /* the layer may replace a status that is to be ignored */
    bool succeeded;

    /* For the layer, from before the call to after it. */
    uintptr_t handles[MPI_KEPT_REQUESTS];
    uint64_t statuses[MPI_KEPT_REQUESTS * 4];
    void *spilled;
};

/* What the layer tells the runtime. Peers are ranks in MPI_COMM_WORLD. */
struct mpi_observer {
    struct thread *thread;
    void (*rank)(uint64_t rank);
    void (*message)(struct thread *thread, enum log_kind kind, uint64_t peer, uint64_t channel,
                    uint64_t bytes);
    void (*sync_event)(struct thread *thread, enum log_sync_event kind, uint64_t group);
    /* NULL unless the mode wants it. */
    void (*transfer)(struct thread *thread, uintptr_t address, uint64_t bytes, bool write);
};

/* Both run inside the runtime. Each `before` has its `after`; ROLE_INIT has only the latter. */
struct mpi_layer {
    void (*before)(struct mpi_call *call, const struct mpi_observer *observer);
    void (*after)(struct mpi_call *call, const struct mpi_observer *observer);
};

#endif
