/* The room that is left for logs and for a job's results. */
#ifndef COLLECT_FORMATS_FREE_SPACE_H
#define COLLECT_FORMATS_FREE_SPACE_H

#include <stdint.h>

/* Asking costs a round trip to every Lustre server, so it is done once for each such growth. */
enum {
    BYTES_BETWEEN_SPACE_CHECKS = 1 << 20
};

/* Each rank's share of what the file system and the quotas have left, where a file is. */
uint64_t free_space_of(int descriptor, uint64_t ranks);

/* How far a log of `size` bytes may grow, so that the job keeps twice the space that it takes. */
uint64_t free_space_largest_log(int descriptor, uint64_t ranks, uint64_t size);

/* Why a log ends early, for the user. */
#define REASON_AT_THE_LIMIT "it has reached its --log-limit"
#define REASON_SHORT_OF_SPACE "the space that is left is for the job's results"

#endif
