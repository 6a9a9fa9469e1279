/*
 * Runs a skeleton on its log, which regenerates the program's basic blocks and addresses in order.
 */
#ifndef IMPORT_RECORDED_REPLAY_REPLAY_H
#define IMPORT_RECORDED_REPLAY_REPLAY_H

#include "collect/formats/skeleton_log.h"
#include "import/recorded/replay/linear.h"

/* Threads are numbered from 0 as they first appear. */
struct replay_thread {
    uint32_t number;
    bool handles_signals; /* this is the stream of another thread's signal handlers */
};

/* An instruction with `rep`, or a call that does the same. Elements have the operation's width. */
struct replay_string {
    const struct operation *operation;
    uint64_t destination;
    uint64_t source; /* if the operation has one */
    uint64_t count;
};

struct replay_allocation {
    uint64_t address;
    uint64_t size;
    uint64_t previous; /* the block that realloc was given, or 0 */
};

/* A record about a gap, from TAG_SKIP_LOOP on. */
struct replay_mark {
    enum log_tag tag;
    const struct skeleton_block *block; /* if the record names one */
    uint64_t value;                     /* its other number */
};

/* Each function gets `context` first. What they are given is valid only during the call. */
struct replay_visitor {
    void *context;

    /* A basic block begins. Its accesses follow. */
    void (*block)(void *context, const struct skeleton_block *block);
    void (*access)(void *context, const struct operation *operation, uint64_t address);
    void (*string)(void *context, const struct replay_string *string);

    /* The rest may be NULL. Without this one, loops are replayed block by block. */
    void (*run)(void *context, const struct linear_run *run);

    /* What follows is this thread's. */
    void (*thread)(void *context, struct replay_thread thread);
    void (*module)(void *context, uint32_t module, uint64_t bias);
    void (*entry_point)(void *context, const struct skeleton_entry_point *entry_point,
                        uint64_t stack_pointer);
    void (*allocate)(void *context, const struct replay_allocation *allocation);
    void (*release)(void *context, uint64_t address);
    void (*pointer_escape)(void *context, uint64_t value);

    /* Without this one, a log does not fit from its first gap on. */
    void (*mark)(void *context, const struct replay_mark *mark);

    /* Polled periodically, since a short log may take hours. False aborts the replay. */
    bool (*keep_going)(void *context);
    /* Optional: the content of a PIECE_SAMPLES, after all else. */
    void (*samples)(void *context, struct slice piece);
};

struct replay_counts {
    uint64_t log_bytes;
    uint64_t probes;      /* executed probes */
    uint64_t branch_tags; /* those that only identified a branch arm */
    uint64_t blocks;
    uint64_t instructions;
    uint64_t accesses;      /* a modify counts twice */
    uint64_t unknown_jumps; /* see TAG_UNKNOWN_JUMP */
    uint64_t gaps;
    uint32_t threads;
};

struct replay;

/* Both arguments are borrowed until replay_free(). */
struct replay *replay_create(const struct skeleton *skeleton, const struct replay_visitor *visitor);

/* Takes whole records of a stream below MOST_STREAMS. False if they do not fit the skeleton. */
bool replay_feed(struct replay *replay, uint32_t stream, struct slice records);

/*
 * Replays what the skeleton can compute past the last record. Do not call it for a program that was
 * killed, which may not have got that far.
 */
void replay_finish(struct replay *replay);

const struct replay_counts *replay_counts(const struct replay *replay);

void replay_free(struct replay *replay);

static inline bool operation_writes(const struct operation *operation)
{
    return operation->code != OPERATION_READ && operation->code != OPERATION_READ_LANES &&
           operation->code != OPERATION_SCAN && operation->code != OPERATION_MATCH;
}

static inline bool operation_reads(const struct operation *operation)
{
    return !operation_writes(operation) || operation->code == OPERATION_MODIFY;
}

static inline bool operation_is_by_library(const struct operation *operation)
{
    return operation->code == OPERATION_LIBRARY_FILL || operation->code == OPERATION_LIBRARY_COPY;
}

static inline bool string_is_by_library(const struct replay_string *string)
{
    return operation_is_by_library(string->operation);
}

#endif
