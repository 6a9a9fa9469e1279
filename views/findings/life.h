/* When a buffer is in memory and in use, condensed from its allocations. */
#ifndef VIEWS_FINDINGS_LIFE_H
#define VIEWS_FINDINGS_LIFE_H

#include "store/store.h"

/* A time in which a buffer has blocks without a break. A realloc makes none. */
struct stay {
    struct interval when;
    position first_use; /* UNKNOWN if there is none */
    position last_use;
    uint64_t blocks;
    uint64_t bytes;
    uint64_t weight; /* the stays that it stands for: more than 1 inside a fold */
    bool freed;      /* all of its blocks */
};

struct life {
    buffer_id buffer;
    VEC(struct stay) stays; /* none if the source shows no use, or there are too many to hold */
    uint64_t widest_touch;  /* of any block, from its lowest touched byte to its highest */
    bool has_unshown_stays; /* the source gave some of its blocks only among sums */
};

/* Streams the allocations of a buffer. Release the result with life_free(). */
struct life life_read(struct store *store, buffer_id buffer);
void life_free(struct life *life);

/* How often a buffer goes from no block to one, a realloc included. It reads no allocation. */
uint64_t life_count_stays(struct store *store, buffer_id buffer);

#endif
