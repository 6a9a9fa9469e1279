/*
 * The MPI functions that are timed, as X(name, enum log_call_kind, enum mpi_role, word, is_large).
 * Those that only ask for something local, such as a rank, are left alone.
 */
#ifndef COLLECT_RUNTIME_MPI_FUNCTIONS_H
#define COLLECT_RUNTIME_MPI_FUNCTIONS_H

/* clang-format off */

/* A function alone, and one with its large-count variant. */
#define ONE(X, name, kind, role, word) X(name, kind, role, word, false)
#define TWO(X, name, kind, role, word) \
    X(name, kind, role, word, false) X(name##_c, kind, role, word, true)

/* The same for those whose arguments tell nothing. */
#define TIMED(X, name, kind) ONE(X, name, kind, NONE, 0)
#define TIMED_TWO(X, name, kind) TWO(X, name, kind, NONE, 0)

/* A blocking call, its non-blocking variant and its persistent one. */
#define POINT_TO_POINT(X, name, immediate, role) \
    TWO(X, name, COMMUNICATION, role, 0) TWO(X, immediate, COMMUNICATION, I##role, 0) \
    TWO(X, name##_init, PLAIN, role##_INIT, 0)
#define COLLECTIVE_CALL(X, name, immediate, role, word) \
    TWO(X, name, COMMUNICATION, role, word) TIMED_TWO(X, immediate, COMMUNICATION) \
    TIMED_TWO(X, name##_init, PLAIN)
#define NEIGHBOR_CALL(X, name) COLLECTIVE_CALL(X, Neighbor_##name, Ineighbor_##name, NONE, 0)

#define MPI_MESSAGES(X) \
    POINT_TO_POINT(X, Send, Isend, SEND) POINT_TO_POINT(X, Bsend, Ibsend, SEND) \
    POINT_TO_POINT(X, Ssend, Issend, SEND) POINT_TO_POINT(X, Rsend, Irsend, SEND) \
    POINT_TO_POINT(X, Recv, Irecv, RECV) \
    TWO(X, Sendrecv, COMMUNICATION, SENDRECV, 10) TWO(X, Isendrecv, COMMUNICATION, ISENDRECV, 10) \
    TWO(X, Sendrecv_replace, COMMUNICATION, SENDRECV, 7) \
    TWO(X, Isendrecv_replace, COMMUNICATION, ISENDRECV, 7) \
    TWO(X, Mrecv, COMMUNICATION, MRECV, 0) TWO(X, Imrecv, COMMUNICATION, IMRECV, 0) \
    X(Psend_init, PLAIN, PSEND_INIT, 0, true) X(Precv_init, PLAIN, PRECV_INIT, 0, true) \
    TIMED(X, Pready, COMMUNICATION) TIMED(X, Pready_range, COMMUNICATION) \
    TIMED(X, Pready_list, COMMUNICATION) ONE(X, Parrived, SYNC, POLL, 2) \
    ONE(X, Probe, SYNC, PROBE, 0) ONE(X, Iprobe, SYNC, POLL, 3) \
    ONE(X, Mprobe, SYNC, MPROBE, 0) ONE(X, Improbe, SYNC, IMPROBE, 3) \
    TIMED_TWO(X, Buffer_detach, SYNC) TIMED(X, Buffer_flush, SYNC) \
    TIMED_TWO(X, Comm_detach_buffer, SYNC) TIMED(X, Comm_flush_buffer, SYNC) \
    TIMED_TWO(X, Session_detach_buffer, SYNC) TIMED(X, Session_flush_buffer, SYNC)

#define MPI_REQUESTS(X) \
    ONE(X, Start, COMMUNICATION, START, 0) ONE(X, Startall, COMMUNICATION, STARTALL, 0) \
    ONE(X, Wait, SYNC, WAIT, 0) ONE(X, Waitall, SYNC, WAITALL, 0) \
    ONE(X, Waitany, SYNC, WAITANY, 0) ONE(X, Waitsome, SYNC, WAITSOME, 0) \
    ONE(X, Test, SYNC, TEST, 1) ONE(X, Testall, SYNC, TESTALL, 2) \
    ONE(X, Testany, SYNC, TESTANY, 3) ONE(X, Testsome, SYNC, TESTSOME, 2) \
    ONE(X, Request_get_status, SYNC, POLL, 1) ONE(X, Request_get_status_all, SYNC, POLL, 2) \
    ONE(X, Request_get_status_any, SYNC, POLL, 3) ONE(X, Request_get_status_some, SYNC, POLL, 2) \
    ONE(X, Request_free, PLAIN, REQUEST_FREE, 0)

#define MPI_COLLECTIVES(X) \
    ONE(X, Barrier, SYNC, COLLECTIVE, 0) TIMED(X, Ibarrier, SYNC) TIMED(X, Barrier_init, PLAIN) \
    COLLECTIVE_CALL(X, Bcast, Ibcast, BCAST, 4) \
    COLLECTIVE_CALL(X, Reduce, Ireduce, REDUCE, 6) \
    COLLECTIVE_CALL(X, Allreduce, Iallreduce, ALLREDUCE, 5) \
    COLLECTIVE_CALL(X, Allgather, Iallgather, COLLECTIVE, 6) \
    COLLECTIVE_CALL(X, Allgatherv, Iallgatherv, COLLECTIVE, 7) \
    COLLECTIVE_CALL(X, Alltoall, Ialltoall, COLLECTIVE, 6) \
    COLLECTIVE_CALL(X, Alltoallv, Ialltoallv, COLLECTIVE, 8) \
    COLLECTIVE_CALL(X, Alltoallw, Ialltoallw, COLLECTIVE, 8) \
    COLLECTIVE_CALL(X, Reduce_scatter, Ireduce_scatter, COLLECTIVE, 5) \
    COLLECTIVE_CALL(X, Reduce_scatter_block, Ireduce_scatter_block, COLLECTIVE, 5) \
    COLLECTIVE_CALL(X, Gather, Igather, ROOTED, 7) \
    COLLECTIVE_CALL(X, Gatherv, Igatherv, ROOTED, 8) \
    COLLECTIVE_CALL(X, Scatter, Iscatter, ROOTED, 7) \
    COLLECTIVE_CALL(X, Scatterv, Iscatterv, ROOTED, 8) \
    COLLECTIVE_CALL(X, Scan, Iscan, ROOTED, 5) \
    COLLECTIVE_CALL(X, Exscan, Iexscan, ROOTED, 5) \
    NEIGHBOR_CALL(X, allgather) NEIGHBOR_CALL(X, allgatherv) NEIGHBOR_CALL(X, alltoall) \
    NEIGHBOR_CALL(X, alltoallv) NEIGHBOR_CALL(X, alltoallw)

#define MPI_ONE_SIDED(X) \
    TIMED_TWO(X, Put, COMMUNICATION) TIMED_TWO(X, Rput, COMMUNICATION) \
    TIMED_TWO(X, Get, COMMUNICATION) TIMED_TWO(X, Rget, COMMUNICATION) \
    TIMED_TWO(X, Accumulate, COMMUNICATION) TIMED_TWO(X, Raccumulate, COMMUNICATION) \
    TIMED_TWO(X, Get_accumulate, COMMUNICATION) TIMED_TWO(X, Rget_accumulate, COMMUNICATION) \
    TIMED(X, Fetch_and_op, COMMUNICATION) TIMED(X, Compare_and_swap, COMMUNICATION) \
    TIMED(X, Win_fence, SYNC) TIMED(X, Win_lock, SYNC) TIMED(X, Win_unlock, SYNC) \
    TIMED(X, Win_lock_all, SYNC) TIMED(X, Win_unlock_all, SYNC) TIMED(X, Win_sync, SYNC) \
    TIMED(X, Win_flush, SYNC) TIMED(X, Win_flush_all, SYNC) TIMED(X, Win_flush_local, SYNC) \
    TIMED(X, Win_flush_local_all, SYNC) TIMED(X, Win_start, SYNC) TIMED(X, Win_complete, SYNC) \
    TIMED(X, Win_post, SYNC) TIMED(X, Win_wait, SYNC) ONE(X, Win_test, SYNC, POLL, 1) \
    TIMED_TWO(X, Win_create, PLAIN) TIMED(X, Win_create_dynamic, PLAIN) \
    TIMED_TWO(X, Win_allocate, PLAIN) TIMED_TWO(X, Win_allocate_shared, PLAIN) \
    TIMED(X, Win_free, PLAIN)

#define MPI_SET_UP(X) \
    ONE(X, Init, PLAIN, INIT, 0) ONE(X, Init_thread, PLAIN, INIT, 0) \
    ONE(X, Finalize, PLAIN, FINALIZE, 0) TWO(X, Buffer_attach, PLAIN, BUFFER_ATTACH, 0) \
    ONE(X, Session_init, PLAIN, SESSION_INIT, 2) ONE(X, Session_finalize, PLAIN, SESSION_END, 0) \
    ONE(X, Abort, PLAIN, ABORT, 1) \
    ONE(X, Comm_dup, PLAIN, CHILD_COMM, 1) ONE(X, Comm_dup_with_info, PLAIN, CHILD_COMM, 2) \
    TIMED(X, Comm_idup, PLAIN) TIMED(X, Comm_idup_with_info, PLAIN) \
    ONE(X, Comm_create, PLAIN, CHILD_COMM, 2) ONE(X, Comm_create_group, PLAIN, NEW_COMM, 3) \
    ONE(X, Comm_create_from_group, PLAIN, NEW_COMM, 4) \
    ONE(X, Comm_split, PLAIN, CHILD_COMM, 3) ONE(X, Comm_split_type, PLAIN, CHILD_COMM, 4) \
    ONE(X, Cart_create, PLAIN, CHILD_COMM, 5) ONE(X, Cart_sub, PLAIN, CHILD_COMM, 2) \
    ONE(X, Graph_create, PLAIN, CHILD_COMM, 5) ONE(X, Dist_graph_create, PLAIN, CHILD_COMM, 8) \
    ONE(X, Dist_graph_create_adjacent, PLAIN, CHILD_COMM, 9) \
    ONE(X, Intercomm_create, PLAIN, NEW_COMM, 5) ONE(X, Intercomm_merge, PLAIN, NEW_COMM, 2) \
    ONE(X, Intercomm_create_from_groups, PLAIN, NEW_COMM, 7) \
    TIMED(X, Comm_spawn, PLAIN) TIMED(X, Comm_spawn_multiple, PLAIN) TIMED(X, Comm_join, PLAIN) \
    TIMED(X, Comm_accept, PLAIN) TIMED(X, Comm_connect, PLAIN) \
    ONE(X, Comm_free, PLAIN, COMM_FREE, 0) ONE(X, Comm_disconnect, PLAIN, COMM_FREE, 0)

#define ON_FILE(X, name) ONE(X, File_##name, IO, FILE, 0)
#define ON_FILE_TWO(X, name) TWO(X, File_##name, IO, FILE, 0)

/* An access of a file, its non-blocking variant, and its split one. */
#define ACCESS(X, name) ON_FILE_TWO(X, name) ON_FILE_TWO(X, i##name)
#define SPLIT_ACCESS(X, name) ON_FILE_TWO(X, name##_begin) ON_FILE(X, name##_end)
#define ACCESSES(X, verb) \
    ACCESS(X, verb) ACCESS(X, verb##_at) ACCESS(X, verb##_shared) \
    ACCESS(X, verb##_all) SPLIT_ACCESS(X, verb##_all) \
    ACCESS(X, verb##_at_all) SPLIT_ACCESS(X, verb##_at_all) \
    ON_FILE_TWO(X, verb##_ordered) SPLIT_ACCESS(X, verb##_ordered)

#define MPI_FILES(X) \
    ACCESSES(X, read) ACCESSES(X, write) \
    ONE(X, File_open, IO, FILE_OPEN, 4) ONE(X, File_close, IO, FILE_CLOSE, 0) \
    TIMED(X, File_delete, IO) ON_FILE(X, sync) ON_FILE(X, preallocate) ON_FILE(X, set_size) \
    ON_FILE(X, get_size) ON_FILE(X, set_view) ON_FILE(X, set_info) ON_FILE(X, set_atomicity) \
    ON_FILE(X, seek_shared) ON_FILE(X, get_position_shared)

#define MPI_FUNCTIONS(X) \
    MPI_MESSAGES(X) MPI_REQUESTS(X) MPI_COLLECTIVES(X) MPI_ONE_SIDED(X) MPI_SET_UP(X) MPI_FILES(X)

/* clang-format on */

#endif
