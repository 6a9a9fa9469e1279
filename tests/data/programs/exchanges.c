/*
 * Rank 0 sends to rank 1 in each way that MPI has, and the nth way sends 2^n bytes. Receives ask
 * for more than comes, from any source. It exits with 1 if a status that it asked for is wrong.
 */
#include <mpi.h>

static char data[1 << 16];
static int bytes = 1;
static int rank;

#define ANY data, sizeof data, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD
#define OUT data, bytes, MPI_CHAR, 1, 7, MPI_COMM_WORLD

static int complete(int way, MPI_Request request)
{
    MPI_Request many[40];
    int flag = 0, index, indices[40];
    MPI_Status status;
    for (int at = 0; at < 40; at++)
        many[at] = at == 33 ? request : MPI_REQUEST_NULL;
    switch (way) {
    case 0: MPI_Wait(&request, &status); return status.MPI_SOURCE == 0 && status.MPI_TAG == 7;
    case 1: MPI_Waitall(40, many, MPI_STATUSES_IGNORE); break;
    case 2: MPI_Waitany(40, many, &index, MPI_STATUS_IGNORE); return index == 33;
    case 3: MPI_Waitsome(40, many, &index, indices, MPI_STATUSES_IGNORE); break;
    case 4: while (!flag) MPI_Test(&request, &flag, MPI_STATUS_IGNORE); break;
    case 5: while (!flag) MPI_Testall(40, many, &flag, MPI_STATUSES_IGNORE); break;
    case 6: while (!flag) MPI_Testany(40, many, &index, &flag, MPI_STATUS_IGNORE); break;
    case 7: while (!flag) MPI_Testsome(40, many, &flag, indices, MPI_STATUSES_IGNORE); break;
    }
    return 1;
}

int main(int argc, char **argv)
{
    int right = 1;
    MPI_Request request;
    MPI_Message message;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int way = 0; way < 8; way++, bytes *= 2) {
        if (rank == 0)
            MPI_Send(OUT);
        else
            MPI_Irecv(ANY, &request), right &= complete(way, request);
    }

    if (rank == 0) /* 256 bytes, twice */
        MPI_Send_init(OUT, &request);
    else
        MPI_Recv_init(ANY, &request);
    for (int round = 0; round < 2; round++)
        MPI_Start(&request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* inactive */
    MPI_Request_free(&request);

    bytes = 1024;
    if (rank == 0)
        MPI_Ssend(OUT);
    else
        MPI_Mprobe(0, 7, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE),
            MPI_Mrecv(data, sizeof data, MPI_CHAR, &message, MPI_STATUS_IGNORE);

    MPI_Sendrecv_replace(data, 2048, MPI_CHAR, rank ? MPI_PROC_NULL : 1, 3, rank ? 0 : MPI_PROC_NULL,
                         3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

    MPI_Comm reversed; /* Its rank 1 is the world's 0. */
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    if (rank == 0)
        MPI_Send(data, 512, MPI_DOUBLE, 0, 7, reversed);
    else
        MPI_Recv(data, 512, MPI_DOUBLE, 1, 7, reversed, MPI_STATUS_IGNORE);
    MPI_Comm_free(&reversed);

    MPI_Irecv(ANY, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return !right;
}
