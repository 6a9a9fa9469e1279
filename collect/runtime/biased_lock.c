#include "collect/runtime/biased_lock.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Taking the lock from its owner costs as much as a few hundred plain takes. */
    STREAK_TO_OWN = 4096,
    /* From Linux 4.14 on. Older headers lack the names. */
    MEMBARRIER_EXPEDITED = 1 << 3,
    MEMBARRIER_REGISTER = 1 << 4
};

static bool has_membarrier;

void biased_lock_prepare(void)
{
    has_membarrier = syscall(SYS_membarrier, MEMBARRIER_REGISTER, 0) == 0;
}

void biased_lock_take_slowly(struct biased_lock *biased, atomic_bool *is_inside)
{
    if (atomic_load_explicit(&biased->held, memory_order_relaxed))
        biased->collisions++;
    lock_take(&biased->held);
    const atomic_bool *owner = atomic_load_explicit(&biased->owner, memory_order_relaxed);
    if (owner) {
        biased->owner = NULL;
        syscall(SYS_membarrier, MEMBARRIER_EXPEDITED, 0);
        while (*owner)
            sched_yield();
    }
    biased->streak = biased->candidate == is_inside ? biased->streak + 1 : 0;
    biased->candidate = is_inside;
    if (biased->streak >= STREAK_TO_OWN && is_inside && has_membarrier)
        biased->owner = is_inside;
}
