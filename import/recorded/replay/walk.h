/* Runs a skeleton on its log, which regenerates the program's blocks and addresses in order. */
#ifndef IMPORT_RECORDED_REPLAY_WALK_H
#define IMPORT_RECORDED_REPLAY_WALK_H

#include "import/recorded/replay/linear.h"

/* Threads are numbered from 0 as they first appear. */
struct walk_thread {
    uint32_t number;
    bool handles_signals; /* it stands for the signal handlers of another */
};

/* An instruction with `rep`, or a call that does the same. Elements have the operation's width. */
struct walk_string {
    const struct operation *operation;
    uint64_t destination;
    uint64_t source; /* if the operation has one */
    uint64_t count;
};

struct walk_allocation {
    uint64_t address;
    uint64_t size;
    uint64_t previous; /* the block that realloc was given, or 0 */
};

/* Each function gets `context` first. What they are given is valid only during the call. */
struct walk_visitor {
    void *context;

    /* A block begins. Its accesses follow. */
    void (*block)(void *context, const struct skeleton_block *block);
    void (*access)(void *context, const struct operation *operation, uint64_t address);
    void (*string)(void *context, const struct walk_string *string);

    /* The rest may be NULL. Without this one, loops come block by block. */
    void (*run)(void *context, const struct linear_run *run);

    /* What follows is this thread's. */
    void (*thread)(void *context, struct walk_thread thread);
    void (*module)(void *context, uint32_t module, uint64_t bias);
    void (*arrive)(void *context, const struct skeleton_entry_point *entry_point,
                   uint64_t stack_pointer);
    void (*allocate)(void *context, const struct walk_allocation *allocation);
    void (*release)(void *context, uint64_t address);
    void (*hand_over)(void *context, uint64_t value);

    /* A short log may stand for hours, so this is asked now and then. False fails the walk. */
    bool (*keep_going)(void *context);
};

struct walk_counts {
    uint64_t log_bytes;
    uint64_t probes;     /* places that wrote to the log, each time they did */
    uint64_t taken_tags; /* those that only told which way a branch went */
    uint64_t blocks;
    uint64_t instructions;
    uint64_t accesses; /* a modify counts twice */
    uint64_t escapes;  /* see TAG_UNKNOWN_JUMP */
    uint32_t threads;
};

struct walk;

/* Both arguments are borrowed until the walk is freed. */
struct walk *walk_create(const struct skeleton *skeleton, const struct walk_visitor *visitor);

/* Takes whole records of a stream below MOST_STREAMS. False if they do not fit the skeleton. */
bool walk_feed(struct walk *walk, uint32_t stream, struct slice records);

/*
 * The program went on after its last record, so what the skeleton computes from there did happen.
 * Do not call it for one that was killed.
 */
void walk_finish(struct walk *walk);

const struct walk_counts *walk_counts(const struct walk *walk);

void walk_free(struct walk *walk);

static inline bool operation_writes(const struct operation *operation)
{
    return operation->code != OPERATION_READ && operation->code != OPERATION_READ_LANES &&
           operation->code != OPERATION_SCAN && operation->code != OPERATION_MATCH;
}

static inline bool operation_reads(const struct operation *operation)
{
    return !operation_writes(operation) || operation->code == OPERATION_MODIFY;
}

static inline bool string_is_by_library(const struct walk_string *string)
{
    return string->operation->code >= OPERATION_LIBRARY_FILL;
}

#endif
