/* What mpirun, srun and their kin tell a process in its environment. Nothing here allocates. */
#ifndef BASE_LAUNCHER_H
#define BASE_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>

struct launch {
    uint64_t rank;
    uint64_t size; /* 0 if the launcher does not say */
    char job[128]; /* the same on all ranks of one run; empty if the launcher does not say */
};

/* Returns false, and leaves `launch` zeroed, if no launcher started this process. */
bool launcher_describe(struct launch *launch);

#endif
