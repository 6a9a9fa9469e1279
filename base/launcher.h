/* What mpirun, srun and their kin tell a process in its environment. Nothing here allocates. */
#ifndef BASE_LAUNCHER_H
#define BASE_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>

struct launch {
    uint64_t rank;
    uint64_t size; /* 0 if the launcher does not say */
    char job[128]; /* the same on all ranks of one run; empty if the launcher does not say */

    /* What Slurm says. An mpirun inside its job may not hand that on to every rank. */
    char batch_job[64];    /* "77", or for an element of an array "77_3" */
    uint64_t time_limit;   /* in Unix time, or 0 */
    uint64_t memory_limit; /* of the job on this host, in bytes; or UINT64_MAX */
};

/* Returns false, with a rank and size of 0, if no launcher gave this process a rank. */
bool launcher_describe(struct launch *launch);

#endif
