/*
 * The items of a series. Each is a row of 64-bit words that starts with its extent in time, so
 * one codec and one index serve them all. A new word goes at the end; older stores give 0 for it.
 */
#ifndef STORE_ITEMS_H
#define STORE_ITEMS_H

#include "store/model.h"

/* Half-open, except that an interval of no length still holds its start. */
struct interval {
    position start;
    position end;
};

#define WHOLE_TRACE ((struct interval){0, UNKNOWN})

static inline bool interval_overlaps(struct interval item, struct interval range)
{
    return item.start < range.end && (item.end > range.start || item.start >= range.start);
}

/* Here one of no length holds nothing. */
static inline bool interval_holds(struct interval interval, uint64_t at)
{
    return interval.start <= at && at < interval.end;
}

enum span_flag {
    SPAN_LAID_OUT = 1, /* it stands for aggregated visits: its length is real, its start is not */
    SPAN_CONTINUED = 2 /* a further piece of a visit that an earlier span has counted */
};

/* One visit to a scope, or a marker. */
struct span_item {
    struct interval when;
    uint64_t context;
    uint64_t weight;     /* the visits that it stands for: more than 1 in a folded loop */
    uint64_t iterations; /* of all those visits; UNKNOWN unless it is a counted loop */
    uint64_t folded;     /* 1 for a loop whose one body stands for all its iterations */
    uint64_t total;      /* where weight > 1: the time of all those visits, or UNKNOWN */
    args_id args;
    uint64_t flags;
};

struct sample_item {
    struct interval when;
    uint64_t context;
    uint64_t count;
    uint64_t weight;
};

/* One end of a flow or a message. */
struct link_item {
    struct interval when;
    uint64_t outgoing;
    uint64_t other_track; /* 0 if the other end was not recorded */
    position other_at;
    uint64_t bytes;         /* UNKNOWN for a flow */
    uint64_t other_rank;    /* likewise */
    uint64_t more_messages; /* that it stands for, beside one; `bytes` is of all */
};

/* One step of a step function, such as a footprint or a counter. A buffer has no item while none of
 * its blocks counts. */
struct level_item {
    struct interval when;
    uint64_t value;
    uint64_t blocks;
    uint64_t is_stale; /* 1 if it is known only at its start, since changes were left out */
};

/* Sequence numbers count memory events, and order those that share a position. */
struct allocation_item {
    struct interval when;
    uint64_t size;
    uint64_t weight; /* the allocations that it stands for: more than 1 in a folded loop */
    uint64_t freed;
    uint64_t accesses;
    uint64_t birth_sequence;
    uint64_t death_sequence;
    /* The rest is 0 for a block that was never used. */
    position first_use;
    position last_use;
    uint64_t first_sequence;
    uint64_t last_sequence;
    uint64_t touched_start; /* offsets; both 0 where accesses have no addresses */
    uint64_t touched_end;
};

struct access_item {
    struct interval when;
    uint64_t pattern;
    uint64_t write;
    uint64_t offset; /* in its block; may be UNKNOWN */
    uint64_t block_size;
    uint64_t weight;
    uint64_t block; /* its birth_sequence; 0 for a global, a stack or a region */
    uint64_t reach; /* the bytes from `offset` on that hold a run or range; 0 for one access */
};

enum wait_row {
    WAITS_MEASURED,
    WAITS_ESTIMATED, /* in calls without detail: only their lengths mean anything */
    WAITS_UNKNOWN,   /* whole calls without detail, of which any part may be a wait */
    WAIT_ROW_COUNT
};

/* A time in which a track waits for another to arrive, or to send. */
struct wait_item {
    struct interval when;
    uint64_t context; /* whose own time it is part of; 0 outside every scope */
    uint64_t call;    /* the same, or else the parallel region that it follows */
    uint64_t late_track;
    uint64_t participants; /* how many tracks take part */
    uint64_t inferred;     /* 1 if the source did not say who does */
};

enum {
    ITEM_MAX_WORDS = sizeof(struct allocation_item) / sizeof(uint64_t)
};

union item {
    uint64_t words[ITEM_MAX_WORDS];
    struct interval when;
    struct span_item span;
    struct sample_item sample;
    struct link_item link;
    struct level_item level;
    struct allocation_item allocation;
    struct access_item access;
    struct wait_item wait;
};

/* Counters are doubles. These map them to and from words that sort in the same order. */
static inline uint64_t level_from_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static inline double level_to_double(uint64_t level)
{
    const uint64_t bits = level >> 63 ? level & ~(UINT64_C(1) << 63) : ~level;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
