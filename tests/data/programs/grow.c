/* Rank 2 keeps every step's field. After the last step each rank writes its pid, and hangs. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIELD_BYTES = 4 << 20,
    STEPS = 24
};

static char *snapshots[STEPS];

__attribute__((noinline)) static void keep_history(const char *field, int step)
{
    char *history = malloc(FIELD_BYTES);
    memcpy(history, field, FIELD_BYTES);
    snapshots[step] = history;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *field = malloc(FIELD_BYTES);
    for (int step = 0; step < STEPS; step++) {
        memset(field, step, FIELD_BYTES);
        MPI_Bcast(field, 1, MPI_CHAR, 0, MPI_COMM_WORLD);
        if (rank == 2)
            keep_history(field, step);
        usleep(10000);
    }
    char name[32];
    snprintf(name, sizeof name, "pid.%d", rank);
    FILE *file = fopen(name, "w");
    dprintf(fileno(file), "%d\n", (int)getpid());
    if (rank == 2)
        pause();
    MPI_Barrier(MPI_COMM_WORLD);
    return snapshots[argc][argc];
}
