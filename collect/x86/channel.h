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
#include <stddef.h>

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
    CHUNKS_SIZE = CHUNK_COUNT * CHUNK_SPACING,
    MOST_MODULES = 1024,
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
    void (*checkpoint)(void);  /* see enum checkpoint_kind; it keeps the flags too */
    int32_t calls_end;         /* the bytes of all open calls; its low 16 bits index `calls` */
    bool in_gap;               /* a diverted function goes to its counting copy */

    /* For the runtime. */
    uint32_t number; /* MOST_STREAMS if it is discarded */
    int32_t thread_id;
    uint64_t announced;               /* the cursor of its last notice */
    uint64_t free_after[CHUNK_COUNT]; /* the `taken` count at which each chunk is free */
    struct stream *for_handlers;
};

/*
 * With gaps, each function has two copies: one that logs, and one that only counts its blocks. A
 * checkpoint steps over the red zone, pushes CHECKPOINT_KINDS * block + kind, and calls the
 * runtime. That undoes both as it returns, and may return to the other copy.
 */
enum checkpoint_kind {
    CHECKPOINT_ENTER,   /* these four are in the logging copy */
    CHECKPOINT_ITERATE, /* before a loop's header */
    CHECKPOINT_RETURN,  /* after a call */
    CHECKPOINT_CATCH,   /* after an exception or a longjmp */
    CHECKPOINT_COUNTED_CATCH,
    CHECKPOINT_COUNTER, /* a block's counter has run out */
    CHECKPOINT_KINDS = 8
};

struct block_counter {
    uint32_t left;  /* the counting copy takes 1 off, or stops at its checkpoint if this is 0 */
    uint32_t given; /* since the counts were last logged */
    uint32_t next;  /* in the list of those with `given`: a block + 1, or 0 */
    bool watched;   /* the logging copy sets it */
};

struct open_call_site {
    uint64_t block;
    uint64_t stack_pointer;
};

/* A function or loop that a thread has entered in the logging copy. */
struct watched_scope {
    uint32_t block;      /* its entry or header */
    int32_t depth;       /* of its frame, in calls */
    uint32_t context;    /* a hash */
    uint32_t visits;     /* to that context, up to this one */
    uint32_t news;       /* the thread's at its last iteration */
    uint32_t calm;       /* iterations since that changed */
    uint32_t iterations; /* in the present burst */
    uint32_t bursts;     /* after its first */
    uint64_t work;       /* the thread's at the start of that burst; in a gap, the burst's own */
    bool is_loop;
    bool is_root; /* of a gap */
    bool is_wanted;
    uint8_t leader; /* of a worker's root: the enum leader_state that it follows, or 0 */
};

enum {
    CALL_RING = (1 << 16) / sizeof(struct open_call_site),
    MOST_WATCHED_SCOPES = 1 << 13,
    CONTEXT_BITS = 16
};

/* With gaps, this follows a stream's chunks. Only `calls` and `counters` are for the moved code. */
struct watch {
    struct open_call_site calls[CALL_RING];
    uint64_t work;
    uint64_t skipped_work;
    uint32_t news;    /* how many new contexts it has met */
    uint32_t counted; /* starts the list of counters */
    uint32_t flags;   /* of the present gap: GAP_UNWANTED and GAP_HAS_WANTED */
    uint32_t scope_count;
    struct watched_scope scopes[MOST_WATCHED_SCOPES];
    uint16_t visits[1 << CONTEXT_BITS];
    struct block_counter counters[];
};

/* The import's work for an access, in a nest that it folds and elsewhere. */
enum {
    WORK_IN_NEST = 1,
    WORK_OF_ACCESS = 8
};

enum moved_block_flag {
    BLOCK_MATTERS = 1, /* it accesses memory other than the stack, or calls */
    BLOCK_WANTED = 2,  /* it is the entry of a function that was asked for */
    BLOCK_HEADS_INNERMOST = 4,
    BLOCK_HEADS_CALLS = 8 /* its loop makes calls */
};

/* Offsets count from the `struct moved_code_head`, and blocks are the skeleton's. */
struct moved_block {
    uint32_t logging; /* after any checkpoint */
    uint32_t counting;
    uint32_t loop;  /* the header of its innermost loop, or SKELETON_NONE */
    uint32_t outer; /* of a header: that of the loop around */
    uint16_t work;  /* of an entry or header: the import's for one call or iteration */
    uint16_t flags;
};

/* A stream has complete records up to `cursor`. */
struct notice {
    uint32_t stream;
    uint32_t cursor;
};

struct channel {
    int32_t recorder;    /* its process id */
    bool leave_original; /* the runtime does everything but divert the functions */
    bool is_narrowed;
    uint32_t counters;          /* the skeleton's blocks, or 0 if there are no gaps */
    _Atomic int64_t exact_work; /* that is left before the first gap */
    _Atomic bool claimed;       /* by the one process that is recorded */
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
    uint64_t blocks; /* with gaps: the table of its `struct moved_block` */
    uint32_t first_block;
    uint32_t block_count;
};

static inline uint64_t stream_size(uint32_t counters)
{
    const uint64_t watch = sizeof(struct watch) + counters * sizeof(struct block_counter);
    return CHUNKS_SIZE + (counters ? (watch / CHANNEL_SIZE + 1) * CHANNEL_SIZE : 0);
}

static inline uint64_t stream_offset(uint32_t counters, uint32_t number)
{
    return CHANNEL_SIZE + number * stream_size(counters);
}

static inline struct watch *watch_of(const struct stream *stream)
{
    return (struct watch *)(void *)((char *)stream + CHUNKS_SIZE);
}

/* A counter that has just run out may be at -1, which counts the block that it stopped. */
static inline uint32_t block_count(const struct block_counter *counter)
{
    return counter->given - counter->left;
}

#endif
