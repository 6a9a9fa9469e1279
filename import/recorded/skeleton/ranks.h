/* The folder of a job, in which each rank has kept its recording in a folder of its own. */
#ifndef IMPORT_RECORDED_SKELETON_RANKS_H
#define IMPORT_RECORDED_SKELETON_RANKS_H

#include <stdint.h>

#include "base/vec.h"

struct kept_rank {
    uint64_t rank;
    char *recording; /* its path */
};

typedef VEC(struct kept_rank) kept_ranks;

/* In order. Empty for any other folder, such as one that holds a recording itself. */
kept_ranks kept_ranks_in(const char *folder);

void kept_ranks_free(kept_ranks *ranks);

#endif
