/* How the size limit of a log is shared out. collect/formats/log.h describes its parts. */
#ifndef COLLECT_RUNTIME_LOG_BUDGET_H
#define COLLECT_RUNTIME_LOG_BUDGET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum budget {
    /* The head, in bytes. Each kind has its own, so that a burst of one leaves the others alone. */
    BUDGET_BLOCKS,
    BUDGET_CALLS,
    BUDGET_RESIDENT,
    BUDGET_USAGE,

    BUDGET_PERIODIC, /* bytes */
    BUDGET_SAMPLES,  /* bytes */
    BUDGET_FRAMES,   /* distinct frames */
    BUDGET_POOLS,    /* distinct pools of blocks; a checkpoint of all must fit in the tail */

    /* The tail, in bytes. These two are rates, and budget_refill() adds to them. */
    BUDGET_TAIL_BLOCKS,
    BUDGET_TAIL_CALLS,
    BUDGET_COUNT
};

/* Starts all budgets afresh. A limit of 0 is none, and then no budget ever runs out. */
void budget_set_limit(uint64_t bytes);

extern uint64_t budget_limit;
extern _Atomic int64_t budget_balances[BUDGET_COUNT];

static inline uint64_t budget_left(enum budget budget)
{
    const int64_t amount = atomic_load_explicit(&budget_balances[budget], memory_order_relaxed);
    return amount > 0 ? (uint64_t)amount : 0;
}

/* It may overdraw. */
void budget_spend(enum budget budget, uint64_t amount);

/* How often the rate of samples has been halved, so that their budget lasts. */
unsigned budget_sample_halvings(void);

/* The size of each of the tail's two slots. */
size_t budget_slot_size(void);

/* Call it at each tick. Near the limit it ends the head early, since other records need room too.
 */
void budget_refill(uint64_t log_size, unsigned ticks_a_second);

#endif
