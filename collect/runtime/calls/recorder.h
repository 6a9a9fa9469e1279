/*
 * The modes `calls` and `burst`, which count calls in a calling context tree for each thread.
 *
 *   hooks.c   -finstrument-functions     ─┐   schedule.c   is this call counted?
 *                                         ├─▶ tree.c       under which node?
 *   x86_64/   -fpatchable-function-entry ─┘   checkpoint.c into the log, from another thread
 */
#ifndef COLLECT_RUNTIME_CALLS_RECORDER_H
#define COLLECT_RUNTIME_CALLS_RECORDER_H

#include "collect/runtime/calls/schedule.h"
#include "collect/runtime/calls/tree.h"

/* A thread has one from its first counted call on. */
struct recorder {
    struct schedule schedule;
    unsigned unloads;          /* recorder_unloads when its address caches were last valid */
    struct unwinder *unwinder; /* x86_64/entries.c's, once a patched function has been called */
    struct call_tree tree;
    struct call_arena arena; /* holds the recorder too */
    uint32_t stream;
    pid_t tid;

    /* For the next thread, once threads share recorders */
    int32_t calls_to_skip;
    struct open_function *shadow_stack;
    size_t shadow_capacity;

    /* Protected by the lock of the recorder list */
    struct recorder *next;
    uint32_t logged_nodes;
    bool has_ended;
};

/* Whether one of the two modes is on. */
extern atomic_bool recorder_is_wanted;

/* Changes when a library was unloaded, so that its addresses may be reused. */
extern atomic_uint recorder_unloads;

extern THREAD_LOCAL struct recorder *recorder_of_thread;

/* The slow path of recorder_own(). */
struct recorder *recorder_prepare(void);

/* The calling thread's recorder, or NULL if the present call cannot be counted. */
static inline struct recorder *recorder_own(void)
{
    struct recorder *recorder = recorder_of_thread;
    const unsigned unloads = atomic_load_explicit(&recorder_unloads, memory_order_relaxed);
    return recorder && recorder->unloads == unloads ? recorder : recorder_prepare();
}

/* checkpoint.c */

struct checkpoint_cost {
    uint64_t bytes; /* of the counts, which the budget has not paid for unless they are the last */
    uint64_t work;  /* about the bytes that could be logged in the time that it took */
};

/* Logs what has changed in a tree, and adds to `cost`. */
void checkpoint_write(struct recorder *recorder, struct checkpoint_cost *cost);

/* hooks.c */

/* Drops the calling thread's pointers into its tree, before the tree is abandoned. */
void hooks_forget_tree(void);

/* Pops the frames below `stack_pointer`, which were unwound without their exit hooks. */
void hooks_unwind_to(uintptr_t stack_pointer, bool by_jump);

/* Whether the calling thread is in a function with hooks. */
bool hooks_are_open(void);

#endif
