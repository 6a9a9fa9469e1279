/*
 * Merges the allocations and accesses of many buffers back into the order of the run. It holds the
 * live blocks and a few items a buffer, however long the run.
 */
#ifndef STORE_PLAYBACK_H
#define STORE_PLAYBACK_H

#include "store/store.h"

/* Events with one position and one sequence number come in this order. */
enum memory_event_kind {
    MEMORY_FREE,
    MEMORY_ALLOCATE,
    MEMORY_READ,
    MEMORY_WRITE
};

struct memory_event {
    enum memory_event_kind kind;
    position at; /* the start of the range, for a block that was live by then */
    buffer_id buffer;
    uint64_t block;  /* its birth_sequence; 0 for an access to a buffer that has no blocks */
    union item item; /* the allocation, or the access */
};

struct playback;

/* Plays nothing until buffers are added. Close the result. */
struct playback *playback_open(struct store *store, struct interval range);

/* Adds a buffer's blocks, and its accesses too if asked. Not allowed after playback_next(). */
void playback_add(struct playback *playback, buffer_id buffer, bool with_accesses);

/*
 * Gives the next event, or fails after the last. A block is allocated before it is accessed or
 * freed. One that outlives the range is not freed.
 */
bool playback_next(struct playback *playback, struct memory_event *event);

void playback_close(struct playback *playback);

#endif
