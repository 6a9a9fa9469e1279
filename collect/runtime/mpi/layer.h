/*
 * The part of recording MPI that needs mpi.h. Handles are pointers in Open MPI and integers in
 * MPICH, so the wrappers pass every argument on as a machine word, and time calls with any MPI.
 * Only the layer that was built for the running MPI looks at the words.
 */
#ifndef COLLECT_RUNTIME_MPI_LAYER_H
#define COLLECT_RUNTIME_MPI_LAYER_H

#include "collect/formats/status_log.h"

/* The number changes with this header, since a layer of an earlier release may still be there. */
#define MPI_LAYER_SYMBOL "catscope_mpi_layer_3"

struct thread;

enum {
    MPI_MAX_WORDS = 13, /* of MPI_Rget_accumulate */
    MPI_KEPT_REQUESTS = 16,
    MPI_KEPT_PEERS = 128,
    MPI_KEPT_COMMUNICATORS = 256
};

/* Calls with the same role have the same arguments. The comments say what `word` is the place of.
 */
enum mpi_role {
    ROLE_NONE,
    ROLE_FILE_OPEN,  /* the address of the result */
    ROLE_FILE,       /* the file */
    ROLE_FILE_CLOSE, /* its address */

    /* The rest need the layer, but for ROLE_POLL */
    ROLE_ABORT, /* the code */
    ROLE_INIT,
    ROLE_FINALIZE,
    ROLE_SESSION_INIT, /* the address of the result */
    ROLE_SESSION_END,
    ROLE_SEND,
    ROLE_ISEND,
    ROLE_SEND_INIT,
    ROLE_PSEND_INIT,
    ROLE_RECV,
    ROLE_IRECV,
    ROLE_RECV_INIT,
    ROLE_PRECV_INIT,
    ROLE_SENDRECV,  /* the communicator, which is earlier if one buffer serves for both */
    ROLE_ISENDRECV, /* likewise */
    ROLE_PROBE,
    ROLE_MPROBE,
    ROLE_MRECV,
    ROLE_IMRECV,
    ROLE_START,
    ROLE_STARTALL,
    ROLE_WAIT,
    ROLE_WAITALL,
    ROLE_WAITANY,
    ROLE_WAITSOME,
    ROLE_REQUEST_FREE,
    ROLE_COMM_FREE,
    ROLE_BUFFER_ATTACH,
    ROLE_NEW_COMM,   /* the address of the result */
    ROLE_CHILD_COMM, /* likewise, and it is a collective of the communicator in word 0 */

    /* The communicator */
    ROLE_BCAST,
    ROLE_REDUCE,
    ROLE_ALLREDUCE,
    ROLE_COLLECTIVE,
    ROLE_ROOTED,

    /* The rest are polls: the address of the answer, which is 0 if the poll has failed */
    ROLE_POLL,
    ROLE_IMPROBE,
    ROLE_TEST,
    ROLE_TESTALL,
    ROLE_TESTANY,
    ROLE_TESTSOME
};

/* One call under way. */
struct mpi_call {
    enum mpi_role role;
    unsigned word;
    uintptr_t words[MPI_MAX_WORDS]; /* the layer may replace a status that is to be ignored */
    bool is_large;                  /* its counts are of type MPI_Count, and not int */
    bool succeeded;

    /* For the layer, from before the call to after it. */
    uintptr_t handles[MPI_KEPT_REQUESTS];
    uint64_t statuses[MPI_KEPT_REQUESTS * 4];
    void *spilled;
};

/* Whom a call may be waiting for. A negative rank or tag stands for any. */
struct mpi_peer {
    enum log_peer_kind kind;
    int rank;
    int tag;
    uint64_t communicator;
};

/* What a thread's blocking call needs in order to return. */
struct mpi_wait {
    _Atomic uint64_t since; /* that of the open call that it describes */
    bool is_vague;          /* it may be waiting for something else too */
    uint64_t bytes;         /* that the call itself sends */
    size_t count;
    struct mpi_peer peers[MPI_KEPT_PEERS];
};

/* The rank as a whole. */
struct mpi_state {
    bool has_one_caller; /* while one thread is in MPI, no other may call it */
    uint64_t in_flight;  /* the most bytes that sends which have returned may still have to move */
    size_t count;
    struct mpi_communicator {
        uint64_t id;
        uint64_t size;
        uint64_t collectives;
    } communicators[MPI_KEPT_COMMUNICATORS];
};

/* What the layer tells the runtime. Peers are ranks in MPI_COMM_WORLD. */
struct mpi_observer {
    struct thread *thread;
    void (*rank)(uint64_t rank, uint64_t size);
    void (*message)(struct thread *thread, enum log_kind kind, uint64_t peer, uint64_t channel,
                    uint64_t bytes);
    void (*sync_event)(struct thread *thread, enum log_sync_event kind, uint64_t group);
    /* NULL unless the mode wants it. */
    void (*transfer)(struct thread *thread, uintptr_t address, uint64_t bytes, bool write);
    struct mpi_wait *wait; /* empty, for `before` to fill; NULL for a poll */
};

/* All run inside the runtime. A failed poll has no `after`, unless something has `spilled`. */
struct mpi_layer {
    void (*before)(struct mpi_call *call, const struct mpi_observer *observer);
    void (*after)(struct mpi_call *call, const struct mpi_observer *observer);
    void (*describe)(struct mpi_state *state); /* on any thread; it makes no call of MPI */
};

#endif
