/*
 * What the moved code, the runtime inside the program and the recorder outside it agree on.
 *
 * They share a memory file: a `struct channel`, and then the streams. A thread's %gs points at its
 * stream, so a probe needs neither the stack nor the flags. A stream is a ring of chunks. When one
 * is full, or threads synchronise, the runtime queues a notice, and the recorder copies the records
 * out. What is left when the program ends, in whatever way, is still there for the recorder to
 * take.
 */
#ifndef COLLECT_X86_CHANNEL_H
#define COLLECT_X86_CHANNEL_H

#include <stdatomic.h>
#include <stdbool.h>

#include "collect/formats/skeleton_log.h"

/* Names the memory file. */
#define CHANNEL_VARIABLE "CATSCOPE_SKELETON"

#define MOVED_CODE_MAGIC UINT64_C(0x6e6f74656c656b73)

enum {
    /* A chunk is full once the cursor has this bit, and the room behind it takes the overshoot. */
    CHUNK_FULL = 1 << 17,
    CHUNK_SPACING = 2 * CHUNK_FULL,
    CHUNK_START = 4096, /* which leaves room for the `struct stream` */
    CHUNK_SLACK = CHUNK_FULL - 4096,
    CHUNK_COUNT = 8,
    STREAM_SIZE = CHUNK_COUNT * CHUNK_SPACING,
    QUEUE_LENGTH = 4096,
    CHANNEL_SIZE = 1 << 16
};

struct stream {
    /* For the moved code. The two functions change no register but the flags. */
    _Atomic uint64_t cursor; /* an offset in the stream, always at the end of a record */
    uint64_t spills[2];
    uint64_t jump_target;
    uint64_t owner;            /* the base of its thread's %fs */
    void (*next_chunk)(void);  /* to be called when the chunk is full */
    void (*synchronise)(void); /* when this thread may be new, or about to see another's work */

    /* For the runtime. */
    uint32_t number; /* MOST_STREAMS if nobody reads it */
    int32_t thread_id;
    uint64_t announced;               /* the cursor of its last notice */
    uint64_t free_after[CHUNK_COUNT]; /* how many notices must have been taken */
    struct stream *for_handlers;
};

/* The records of a stream are whole up to `cursor`. */
struct notice {
    uint32_t stream;
    uint32_t cursor;
};

struct channel {
    int32_t recorder;     /* its process id */
    bool leave_original;  /* the runtime does everything but divert the functions */
    _Atomic bool claimed; /* by the one process that is recorded */
    _Atomic bool diverted;
    _Atomic uint32_t streams;
    _Atomic uint32_t lost_threads;
    _Atomic uint64_t queued;
    _Atomic uint64_t taken;
    struct notice queue[QUEUE_LENGTH];
};

/* A jump to write, once the runtime is ready. Until then the file behaves as its original. */
struct diversion {
    uint64_t from;
    uint64_t to;
};

/* The start of the segment that a rewritten file gains. Addresses are the file's own. */
struct moved_code_head {
    uint64_t magic;
    uint64_t module;
    uint64_t diversions;
    uint64_t diversion_count;
};

static inline uint64_t stream_offset(uint32_t number)
{
    return CHANNEL_SIZE + (uint64_t)number * STREAM_SIZE;
}

#endif
