/* What a way of recording adds to the light one. Each has a line in modes.c. */
#ifndef COLLECT_RUNTIME_MODE_H
#define COLLECT_RUNTIME_MODE_H

#include "collect/runtime/runtime.h"

/* A block that begins or ends. A free has no size, and only a resized block a former address. */
struct block_event {
    enum log_kind kind; /* LOG_ALLOCATE, LOG_RESIZE or LOG_FREE */
    enum log_space space;
    uintptr_t address;
    size_t size;
    uintptr_t former;
};

/* All functions are optional. They run inside the runtime, and on `thread` if they take one. */
struct mode {
    const char *name;

    /* Once the C library is ready, and again in the child of a fork, whose log starts empty. */
    void (*start)(struct thread *thread);

    /* Before a thread's first record, and as it ends. The last thread may just see `finish`. */
    void (*begin_thread)(struct thread *thread);
    void (*end_thread)(struct thread *thread);

    /* Ten times a second, on the writer thread, which has no stream of its own. */
    void (*tick)(void);

    /* As the process exits or execs. Other threads may still run. */
    void (*finish)(struct thread *thread);

    /* Before a block is logged. If it returns false, the block is the mode's to log or count. */
    bool (*on_block)(struct thread *thread, const struct block_event *event);

    /* Before a timed call is logged. If it returns false, neither that nor its return is. */
    bool (*on_call)(struct thread *thread, const char *name, enum log_call_kind kind);

    /* MPI reads or writes the program's memory. `bytes` is 0 where the extent is not known. */
    void (*on_transfer)(struct thread *thread, uintptr_t address, uint64_t bytes, bool write);

    /*
     * A mode that has these three logs the admitted calls itself. `call_count` includes the call as
     * it begins, and no longer as it ends. A time of 0 stands for now.
     */
    void (*begin_call)(struct thread *thread, uint64_t time);
    void (*end_call)(struct thread *thread, uint64_t time);
    void (*on_sync_event)(struct thread *thread, enum log_sync_event kind, uint64_t group);

    /*
     * For a mode with scopes of its own. The first runs in a signal handler, and gives the thread's
     * innermost scope or 0. The second runs later on any thread, and gives its number in the log.
     */
    uintptr_t (*present_scope)(void);
    uint64_t (*number_of_scope)(uintptr_t scope);

    /*
     * Whether a new thread may continue the stream and `of_mode` of one that has exited, with no
     * record of that. Once true, it stays so. Without it, a mode with either hook for threads never
     * does.
     */
    bool (*merges_threads)(void);

    bool finishes_at_signal; /* `finish` may run in the handler of a fatal signal too */
    bool own_stacks;   /* it logs scopes of its own, so that the runtime need not walk the stack */
    bool totals_only;  /* its log must not grow with the run: it has no blocks, calls or messages */
    bool counts_alone; /* its code does not enter the runtime, so even a child without events needs
                          a log */
};

/* The `merges_threads` of a mode whose log does not tell threads apart. */
static inline bool mode_always_merges_threads(void)
{
    return true;
}

/* Never NULL. It is settled before the first record. */
extern const struct mode *runtime_mode;

/* Chooses the mode of that name, or else the light one. */
void mode_choose(const char *name);

#endif
