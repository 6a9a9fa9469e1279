/* Two ranks use MPI 4's calls. Rank 0 sends 8 messages of 1,270 bytes, and rank 1 two of 30. */
#include <mpi.h>

static char out[1000], in[1000];

static void messages(MPI_Comm world, int rank)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Send_c(out, 40, MPI_BYTE, 1, 1, world);
        MPI_Psend_init(out, 4, 25, MPI_INT, 1, 2, world, MPI_INFO_NULL, &request);
    } else {
        MPI_Recv_c(in, 1000, MPI_BYTE, 0, 1, world, MPI_STATUS_IGNORE);
        MPI_Precv_init(in, 4, 25, MPI_INT, 0, 2, world, MPI_INFO_NULL, &request);
    }
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        if (rank == 0)
            MPI_Pready_range(0, 3, request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);

    MPI_Isendrecv(out, 10, MPI_BYTE, !rank, 3, in, 1000, MPI_BYTE, !rank, 3, world, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Isendrecv_replace_c(in, 20, MPI_BYTE, !rank, 4, !rank, 4, world, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    if (rank == 0)
        MPI_Send_init_c(out, 100, MPI_BYTE, 1, 5, world, &request);
    else
        MPI_Recv_init_c(in, 1000, MPI_BYTE, 0, 5, world, &request);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    if (rank == 0)
        MPI_Ssend_c(out, 200, MPI_BYTE, 1, 6, world);
    else
        MPI_Recv(in, 1000, MPI_BYTE, 0, 6, world, MPI_STATUS_IGNORE);
}

static void collectives(MPI_Comm world)
{
    MPI_Request requests[2];
    MPI_Comm ring;
    MPI_Bcast_c(out, 1000, MPI_BYTE, 0, world);
    MPI_Cart_create(world, 1, (int[]){2}, (int[]){1}, 0, &ring);
    MPI_Allreduce_init(out, in, 1, MPI_INT, MPI_SUM, world, MPI_INFO_NULL, &requests[0]);
    MPI_Start(&requests[0]);
    MPI_Ineighbor_alltoall_c(out, 1, MPI_BYTE, in + 100, 1, MPI_BYTE, ring, &requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
    MPI_Request_free(&requests[0]);
    MPI_Comm_free(&ring);
}

/* Returns what the other rank has in its window. */
static int one_sided(MPI_Comm world, int rank)
{
    int *own, fetched = 0;
    MPI_Win window;
    MPI_Request request;
    MPI_Win_allocate_c(sizeof *own, sizeof *own, MPI_INFO_NULL, world, &own, &window);
    *own = 70 + rank;
    MPI_Barrier(world);
    MPI_Win_lock_all(0, window);
    MPI_Rget_accumulate(&rank, 1, MPI_INT, &fetched, 1, MPI_INT, !rank, 0, 1, MPI_INT, MPI_SUM,
                        window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return fetched;
}

static void files(MPI_Comm world, int rank)
{
    MPI_File file;
    MPI_File_open(world, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all_begin_c(file, 10 * rank, out, 10, MPI_BYTE);
    MPI_File_write_at_all_end(file, out, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* With an argument, it uses a session and has no MPI_COMM_WORLD. */
int main(int count, char **words)
{
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Session session;
    MPI_Group group;
    if (count > 1) {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &world);
        MPI_Group_free(&group);
    } else {
        MPI_Init(&count, &words);
    }
    int rank;
    MPI_Comm_rank(world, &rank);
    messages(world, rank);
    collectives(world);
    const int fetched = one_sided(world, rank);
    if (count > 1) {
        MPI_Comm_free(&world);
        MPI_Session_finalize(&session);
    } else {
        files(world, rank); /* MPICH 5.0 cannot open a file in a session. */
        MPI_Finalize();
    }
    return fetched != 70 + !rank;
}
