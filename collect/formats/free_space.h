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

#endif
