/*
 * The MPI functions that are timed, as X(name, enum log_call_kind, enum mpi_role, word). Those
 * that only ask for something local, such as a rank, are left alone.
 */
#ifndef COLLECT_RUNTIME_MPI_FUNCTIONS_H
#define COLLECT_RUNTIME_MPI_FUNCTIONS_H

/* clang-format off */
#define MPI_FUNCTIONS(X) \
    X(Init, PLAIN, INIT, 0) X(Init_thread, PLAIN, INIT, 0) X(Finalize, PLAIN, NONE, 0) \
    X(Abort, PLAIN, NONE, 0) X(Send, COMMUNICATION, SEND, 0) X(Bsend, COMMUNICATION, SEND, 0) \
    X(Ssend, COMMUNICATION, SEND, 0) X(Rsend, COMMUNICATION, SEND, 0) \
    X(Isend, COMMUNICATION, ISEND, 0) X(Ibsend, COMMUNICATION, ISEND, 0) \
    X(Issend, COMMUNICATION, ISEND, 0) X(Irsend, COMMUNICATION, ISEND, 0) \
    X(Send_init, PLAIN, SEND_INIT, 0) X(Bsend_init, PLAIN, SEND_INIT, 0) \
    X(Ssend_init, PLAIN, SEND_INIT, 0) X(Rsend_init, PLAIN, SEND_INIT, 0) \
    X(Recv_init, PLAIN, RECV_INIT, 0) X(Recv, COMMUNICATION, RECV, 0) \
    X(Irecv, COMMUNICATION, IRECV, 0) X(Sendrecv, COMMUNICATION, SENDRECV, 0) \
    X(Sendrecv_replace, COMMUNICATION, SENDRECV_REPLACE, 0) X(Mrecv, COMMUNICATION, MRECV, 0) \
    X(Imrecv, COMMUNICATION, IMRECV, 0) X(Start, COMMUNICATION, START, 0) \
    X(Startall, COMMUNICATION, STARTALL, 0) X(Probe, SYNC, NONE, 0) X(Iprobe, SYNC, IPROBE, 0) \
    X(Mprobe, SYNC, MPROBE, 0) X(Improbe, SYNC, IMPROBE, 0) X(Wait, SYNC, WAIT, 0) \
    X(Waitall, SYNC, WAITALL, 0) X(Waitany, SYNC, WAITANY, 0) X(Waitsome, SYNC, WAITSOME, 0) \
    X(Test, SYNC, TEST, 0) X(Testall, SYNC, TESTALL, 0) X(Testany, SYNC, TESTANY, 0) \
    X(Testsome, SYNC, TESTSOME, 0) X(Request_free, PLAIN, REQUEST_FREE, 0) \
    X(Barrier, SYNC, COLLECTIVE, 0) X(Bcast, COMMUNICATION, BCAST, 4) \
    X(Reduce, COMMUNICATION, REDUCE, 6) X(Allreduce, COMMUNICATION, ALLREDUCE, 5) \
    X(Allgather, COMMUNICATION, COLLECTIVE, 6) X(Allgatherv, COMMUNICATION, COLLECTIVE, 7) \
    X(Alltoall, COMMUNICATION, COLLECTIVE, 6) X(Alltoallv, COMMUNICATION, COLLECTIVE, 8) \
    X(Alltoallw, COMMUNICATION, COLLECTIVE, 8) X(Reduce_scatter, COMMUNICATION, COLLECTIVE, 5) \
    X(Reduce_scatter_block, COMMUNICATION, COLLECTIVE, 5) X(Gather, COMMUNICATION, ROOTED, 7) \
    X(Gatherv, COMMUNICATION, ROOTED, 8) X(Scatter, COMMUNICATION, ROOTED, 7) \
    X(Scatterv, COMMUNICATION, ROOTED, 8) X(Scan, COMMUNICATION, ROOTED, 5) \
    X(Exscan, COMMUNICATION, ROOTED, 5) X(Ibarrier, SYNC, NONE, 0) \
    X(Ibcast, COMMUNICATION, NONE, 0) X(Ireduce, COMMUNICATION, NONE, 0) \
    X(Iallreduce, COMMUNICATION, NONE, 0) X(Iallgather, COMMUNICATION, NONE, 0) \
    X(Iallgatherv, COMMUNICATION, NONE, 0) X(Ialltoall, COMMUNICATION, NONE, 0) \
    X(Ialltoallv, COMMUNICATION, NONE, 0) X(Igather, COMMUNICATION, NONE, 0) \
    X(Igatherv, COMMUNICATION, NONE, 0) X(Iscatter, COMMUNICATION, NONE, 0) \
    X(Iscatterv, COMMUNICATION, NONE, 0) X(Neighbor_allgather, COMMUNICATION, NONE, 0) \
    X(Neighbor_allgatherv, COMMUNICATION, NONE, 0) X(Neighbor_alltoall, COMMUNICATION, NONE, 0) \
    X(Neighbor_alltoallv, COMMUNICATION, NONE, 0) X(Neighbor_alltoallw, COMMUNICATION, NONE, 0) \
    X(Put, COMMUNICATION, NONE, 0) X(Get, COMMUNICATION, NONE, 0) \
    X(Accumulate, COMMUNICATION, NONE, 0) X(Get_accumulate, COMMUNICATION, NONE, 0) \
    X(Fetch_and_op, COMMUNICATION, NONE, 0) X(Compare_and_swap, COMMUNICATION, NONE, 0) \
    X(Win_fence, SYNC, NONE, 0) X(Win_lock, SYNC, NONE, 0) X(Win_unlock, SYNC, NONE, 0) \
    X(Win_lock_all, SYNC, NONE, 0) X(Win_unlock_all, SYNC, NONE, 0) X(Win_flush, SYNC, NONE, 0) \
    X(Win_flush_all, SYNC, NONE, 0) X(Win_start, SYNC, NONE, 0) X(Win_complete, SYNC, NONE, 0) \
    X(Win_post, SYNC, NONE, 0) X(Win_wait, SYNC, NONE, 0) X(Win_create, PLAIN, NONE, 0) \
    X(Win_allocate, PLAIN, NONE, 0) X(Win_allocate_shared, PLAIN, NONE, 0) \
    X(Win_free, PLAIN, NONE, 0) X(Comm_dup, PLAIN, NEW_COMM, 1) \
    X(Comm_dup_with_info, PLAIN, NEW_COMM, 2) X(Comm_create, PLAIN, NEW_COMM, 2) \
    X(Comm_create_group, PLAIN, NEW_COMM, 3) X(Comm_split, PLAIN, NEW_COMM, 3) \
    X(Comm_split_type, PLAIN, NEW_COMM, 4) X(Cart_create, PLAIN, NEW_COMM, 5) \
    X(Cart_sub, PLAIN, NEW_COMM, 2) X(Graph_create, PLAIN, NEW_COMM, 5) \
    X(Dist_graph_create, PLAIN, NEW_COMM, 8) X(Dist_graph_create_adjacent, PLAIN, NEW_COMM, 9) \
    X(Intercomm_create, PLAIN, NEW_COMM, 5) X(Intercomm_merge, PLAIN, NEW_COMM, 2) \
    X(Comm_free, PLAIN, COMM_FREE, 0) X(Comm_disconnect, PLAIN, COMM_FREE, 0) \
    X(File_open, IO, NONE, 0) X(File_close, IO, NONE, 0) X(File_sync, IO, NONE, 0) \
    X(File_set_view, IO, NONE, 0) X(File_read, IO, NONE, 0) X(File_read_all, IO, NONE, 0) \
    X(File_read_at, IO, NONE, 0) X(File_read_at_all, IO, NONE, 0) \
    X(File_read_ordered, IO, NONE, 0) X(File_read_shared, IO, NONE, 0) X(File_write, IO, NONE, 0) \
    X(File_write_all, IO, NONE, 0) X(File_write_at, IO, NONE, 0) \
    X(File_write_at_all, IO, NONE, 0) X(File_write_ordered, IO, NONE, 0) \
    X(File_write_shared, IO, NONE, 0)
/* clang-format on */

#endif
