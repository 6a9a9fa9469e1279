/*
 * ranks sender|uneven|split: rank 1 is late, with a message or at a collective. Its work is a hidden
 * sleep that adds up to MILLISECONDS, which the compiler is told.
 */
#define _GNU_SOURCE
#include <mpi.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void work(int milliseconds)
{
    struct timespec time = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (syscall(SYS_nanosleep, &time, &time) != 0)
        continue;
}

static void exchange(int rank, int ranks)
{
    int value = 0;
    work(rank == 1 ? MILLISECONDS / 2 : 10);
    for (int other = 0; rank == 1 && other < ranks; other++)
        if (other != 1)
            MPI_Send(&value, 1, MPI_INT, other, 0, MPI_COMM_WORLD);
    if (rank != 1)
        MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void reduce(int rank, MPI_Comm group)
{
    int sum;
    work(rank == 1 ? MILLISECONDS / 2 : 10);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, group);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm group = MPI_COMM_WORLD;
    if (strcmp(argv[argc - 1], "split") == 0)
        MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &group);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int round = 0; round < 2; round++)
        if (strcmp(argv[argc - 1], "sender") == 0)
            exchange(rank, ranks);
        else
            reduce(rank, group);
    return MPI_Finalize();
}
