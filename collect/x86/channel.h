/*
 * The shared memory between the moved code, the runtime in the program, and the recorder process.
 *
 * It is a memfd: a `struct channel`, and then the streams. A thread's %gs points at its stream, so
 * a probe needs neither the stack nor the flags. A stream is a ring of chunks. When a chunk is
 * full, or threads synchronise, the runtime queues a notice, and the recorder copies the records
 * out. The recorder can read the remainder however the program ends.
 */
#ifndef COLLECT_X86_CHANNEL_H
#define COLLECT_X86_CHANNEL_H

#include <stdatomic.h>
#include <stdbool.h>

#include "collect/formats/skeleton_log.h"

/* The path of the memfd. */
#define CHANNEL_VARIABLE "CATSCOPE_SKELETON"

#define MOVED_CODE_MAGIC UINT64_C(0x6e6f74656c656b73)

enum {
    /* A chunk is full once the cursor has this bit. The space after it takes the overshoot. */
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
    void (*synchronise)(void); /* when this thread may be new, or may read another's writes */

    /* For the runtime. */
    uint32_t number; /* MOST_STREAMS if it is discarded */
    int32_t thread_id;
    uint64_t announced;               /* the cursor of its last notice */
    uint64_t free_after[CHUNK_COUNT]; /* the `taken` count at which each chunk is free */
    struct stream *for_handlers;
};

/* A stream has complete records up to `cursor`. */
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

/* A jump from an original entry to moved code. Unless the runtime writes it, the original runs. */
struct diversion {
    uint64_t from;
    uint64_t to;
};

/* The start of the segment that is added to a rewritten file. Addresses exclude the load bias. */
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
