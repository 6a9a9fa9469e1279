/*
 * job KIND ROUNDS: the programs that cost the recorder most. `churn` only allocates and frees,
 * `poll` only probes and tests, and `halo` only exchanges small messages with its neighbours.
 */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum {
    FACES = 6,
    FACE_LENGTH = 128
};

static void churn(long rounds)
{
    for (long round = 0; round < rounds; round++) {
        void *volatile block = malloc((size_t)(16 + round % 200));
        free(block);
    }
}

static void poll_in_vain(long rounds, int rank)
{
    int value;
    int is_done;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, rank, 1, MPI_COMM_WORLD, &request);
    for (long round = 0; round < rounds; round++) {
        MPI_Iprobe(MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &is_done, MPI_STATUS_IGNORE);
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
    MPI_Send(&rank, 1, MPI_INT, rank, 1, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void halo(long rounds, int rank, int ranks)
{
    static double faces[2 * FACES][FACE_LENGTH];
    MPI_Request requests[2 * FACES];
    for (long round = 0; round < rounds; round++) {
        for (int face = 0; face < FACES; face++) {
            MPI_Irecv(faces[face], FACE_LENGTH, MPI_DOUBLE, (rank + ranks - 1) % ranks, face,
                      MPI_COMM_WORLD, &requests[face]);
            MPI_Isend(faces[FACES + face], FACE_LENGTH, MPI_DOUBLE, (rank + 1) % ranks, face,
                      MPI_COMM_WORLD, &requests[FACES + face]);
        }
        MPI_Waitall(2 * FACES, requests, MPI_STATUSES_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, faces, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

int main(int count, char **words)
{
    if (count != 3)
        return EXIT_FAILURE;
    const long rounds = strtol(words[2], NULL, 10);
    if (strcmp(words[1], "churn") == 0) {
        churn(rounds);
        return EXIT_SUCCESS;
    }
    int rank;
    int ranks;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (strcmp(words[1], "poll") == 0)
        poll_in_vain(rounds, rank);
    else
        halo(rounds, rank, ranks);
    return MPI_Finalize();
}
