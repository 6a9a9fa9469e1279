/* What the wrappers of GNU's OpenMP runtime and the callbacks of LLVM's have in common. */
#ifndef COLLECT_RUNTIME_OPENMP_OPENMP_H
#define COLLECT_RUNTIME_OPENMP_OPENMP_H

#include "collect/runtime/timed/calls.h"

enum {
    /* Taking a free lock is quicker. libgomp has no way to try one that it made itself. */
    SHORTEST_LOCK_WAIT_NS = 1000,
    /* Going from one task to the next is quicker. */
    SHORTEST_TASK_WAIT_NS = 20 * 1000
};

/* Set once the runtime calls back. It also has GNU's entry points, which then log nothing. */
extern atomic_bool openmp_has_ompt;

/* Set once the program has made a task. From then on, a thread may be working inside a barrier. */
extern atomic_bool openmp_has_tasks;

/* Set if some tasks run unseen, so that a wait for tasks cannot be told from work on them. */
extern atomic_bool openmp_misses_tasks;

/*
 * A thread that waits for tasks runs them too, so only its pauses between them are logged. Say as
 * a wait or a task begins whether the thread now waits, and give the result back as that ends.
 */
bool openmp_await_tasks(bool is_waiting);

/* What a barrier is logged as. */
const struct call_type *openmp_barrier_type(bool is_implicit);

/* A number for a new team, as the group of its barriers. */
uint64_t openmp_team_group(void);

/* Logs that the calling thread begins its share of a region, whose parent is `call.frame`. */
bool openmp_begin_region(struct thread *thread, struct open_call call, uintptr_t code);

#endif
