/* Ways for three ranks to hang. The first argument chooses one. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int rank;
static int word;

/* MPI calls this as it waits. With a sleep, that takes next to no processor time. */
int sched_yield(void)
{
    return (int)syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 2000000}, NULL);
}

/* It then blocks where no wrapper sees it, and so seems to spin for ever. */
static void spin(void)
{
    for (const clock_t start = clock(); clock() < start + CLOCKS_PER_SEC / 20;)
        for (volatile int turn = 0; turn < 100000; turn++)
            continue;
    syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

static void receive(int source, MPI_Comm communicator)
{
    MPI_Recv(&word, 1, MPI_INT, source, 77, communicator, MPI_STATUS_IGNORE);
}

/* Ranks 0 and 2 receive from each other, in a communicator that numbers them 1 and 0. */
static void cycle(void)
{
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &pair);
    if (rank != 1)
        receive(rank / 2, pair);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Rank 0 has its message from rank 1, which now waits for it. But rank 2 is only late. */
static void straggler(void)
{
    MPI_Request requests[3];
    if (rank == 0) {
        MPI_Irecv(&word, 1, MPI_INT, 1, 5, MPI_COMM_WORLD, &requests[0]);
        MPI_Irecv(&word, 1, MPI_INT, 2, 5, MPI_COMM_WORLD, &requests[1]);
        MPI_Irecv(&word, 1, MPI_INT, MPI_PROC_NULL, 5, MPI_COMM_WORLD, &requests[2]);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    } else if (rank == 1) {
        MPI_Send(&word, 1, MPI_INT, 0, 5, MPI_COMM_WORLD);
        receive(0, MPI_COMM_WORLD);
    }
    spin();
}

static void *doze(void *unused)
{
    pause();
    return unused;
}

/* All receive in a ring, but a thread of rank 2 could still send. */
static void threads(void)
{
    if (rank == 2)
        pthread_create(&(pthread_t){0}, NULL, doze, NULL);
    receive((rank + 1) % 3, MPI_COMM_WORLD);
}

int main(int count, char **words)
{
    int provided;
    MPI_Init_thread(&count, &words, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(words[1], "cycle") == 0)
        cycle();
    else if (strcmp(words[1], "straggler") == 0)
        straggler();
    else
        threads();
    return MPI_Finalize();
}
