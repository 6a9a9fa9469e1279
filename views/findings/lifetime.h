/* When a buffer is in memory and in use, condensed from its allocations. */
#ifndef VIEWS_FINDINGS_LIFETIME_H
#define VIEWS_FINDINGS_LIFETIME_H

#include "store/store.h"

/* An interval in which a buffer always has a live block. A realloc does not end it. */
struct live_interval {
    struct interval when;
    position first_use; /* UNKNOWN if there is none */
    position last_use;
    uint64_t blocks;
    uint64_t bytes;
    uint64_t weight; /* the intervals that it represents: more than 1 in a folded loop */
    bool freed;      /* all of its blocks */
};

struct lifetime {
    buffer_id buffer;
    VEC(struct live_interval)
    intervals;              /* none if the source shows no use, or there are too many to hold */
    uint64_t widest_touch;  /* of any block, from its lowest touched byte to its highest */
    uint64_t highest_touch; /* the end of the highest */
    bool partly_aggregated; /* some of its blocks are in aggregated iterations */
};

/* Streams the allocations of a buffer. Release the result with lifetime_free(). */
struct lifetime lifetime_read(struct store *store, buffer_id buffer);
void lifetime_free(struct lifetime *lifetime);

/* How often a buffer goes from no block to one, a realloc included. It reads no allocation. */
uint64_t lifetime_count_intervals(struct store *store, buffer_id buffer);

/* The highest level of one of a buffer's series: its live bytes, or those that it needs. */
uint64_t lifetime_most_bytes(struct store *store, enum series_kind kind, buffer_id buffer);

#endif
