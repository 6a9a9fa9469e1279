/*
 * A lock that costs its owner, the thread that takes it nearly always, no atomic instruction. Any
 * other thread pays instead: its membarrier() orders the owner's plain store and load.
 */
#ifndef COLLECT_RUNTIME_BIASED_LOCK_H
#define COLLECT_RUNTIME_BIASED_LOCK_H

#include "collect/runtime/system.h"

struct biased_lock {
    _Atomic(atomic_bool *) owner; /* that thread's flag, or NULL */
    lock held;                    /* by any thread but the owner */
    const atomic_bool *candidate; /* the last to take that */
    unsigned streak;              /* how often in a row */
    atomic_uint collisions;       /* how often a thread has had to wait for that */
};

/* Call it before the process has a second thread, while it is quick. Without it, none is an owner.
 */
void biased_lock_prepare(void);

void biased_lock_take_slowly(struct biased_lock *biased, atomic_bool *is_inside);

/* `is_inside` is the calling thread's own flag, which outlives the lock; or NULL never to own it.
 */
static inline void biased_lock_take(struct biased_lock *biased, atomic_bool *is_inside)
{
    if (is_inside) {
        atomic_store_explicit(is_inside, true, memory_order_relaxed);
        atomic_signal_fence(memory_order_seq_cst);
        if (atomic_load_explicit(&biased->owner, memory_order_acquire) == is_inside)
            return;
        atomic_store_explicit(is_inside, false, memory_order_release);
    }
    biased_lock_take_slowly(biased, is_inside);
}

static inline void biased_lock_release(struct biased_lock *biased, atomic_bool *is_inside)
{
    if (is_inside && atomic_load_explicit(is_inside, memory_order_relaxed))
        atomic_store_explicit(is_inside, false, memory_order_release);
    else
        lock_release(&biased->held);
}

#endif
