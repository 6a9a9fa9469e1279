/*
 * ranks PATTERN STEPS: in each step a rank works for 20 ms, and a late one for 40. Then they meet.
 *
 *   uneven    rank 1 is late at a collective
 *   split     the same, where rank 2 has a communicator to itself
 *   sender    rank 1 is late with a message to each of the others
 *   halo      rank 1 is late at an exchange with each of the others
 *   phases    the first half has a collective with none late, and the second half is sender
 *
 * Each message carries the virtual time of its arrival, which the receiver's clock then shows.
 * $HOST names the host, and $SKEW_MS and $DRIFT_PPM are the errors of its clock.
 */
#include "clock.h"

#include <mpi.h>
#include <sys/utsname.h>

#define LATENCY 10000

static int64_t worked_until;
static int64_t received; /* MPI writes it within the call */
static int64_t drift_ppm;
static int rank, ranks;

static int64_t number_in(const char *variable)
{
    return getenv(variable) ? atoll(getenv(variable)) : 0;
}

static int64_t true_time(void)
{
    return worked_until > received ? worked_until : received;
}

static int64_t virtual_time(void)
{
    return true_time() + true_time() * drift_ppm / 1000000;
}

static int64_t wall_clock_error(void)
{
    return number_in("SKEW_MS") * MILLISECOND;
}

int uname(struct utsname *system)
{
    syscall(SYS_uname, system);
    if (getenv("HOST") && is_in_recorder(__builtin_return_address(0)))
        strcpy(system->nodename, getenv("HOST"));
    return 0;
}

/* Returns when a message that is sent next will arrive. */
static int64_t work(int late_rank)
{
    worked_until = true_time() + (rank == late_rank ? 40 : 20) * MILLISECOND;
    return worked_until + LATENCY;
}

static void exchange(int both_ways)
{
    const int64_t arrival = work(1);
    for (int other = 0; other < ranks; other++)
        if ((rank == 1) != (other == 1) && (rank == 1 || both_ways))
            MPI_Send(&arrival, 1, MPI_INT64_T, other, 0, MPI_COMM_WORLD);
    for (int other = 0; other < ranks; other++)
        if ((rank == 1) != (other == 1) && (other == 1 || both_ways))
            MPI_Recv(&received, 1, MPI_INT64_T, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void reduce(int late_rank, MPI_Comm group)
{
    const int64_t arrival = work(late_rank);
    MPI_Allreduce(&arrival, &received, 1, MPI_INT64_T, MPI_MAX, group);
}

#define IS(name) (strcmp(argv[1], name) == 0)

int main(int argc, char **argv)
{
    drift_ppm = number_in("DRIFT_PPM");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm group = MPI_COMM_WORLD;
    if (IS("split"))
        MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &group);
    const int steps = atoi(argv[2]);
    for (int step = 0; step < steps; step++)
        if (IS("sender") || IS("halo") || (IS("phases") && step >= steps / 2))
            exchange(IS("halo"));
        else
            reduce(IS("phases") ? -1 : 1, group);
    return MPI_Finalize();
}
