#include "collect/runtime/log/budget.h"

#include "base/vec.h"
#include "collect/formats/log.h"

/* Of the limit. What these leave is for the definitions of frames, modules and threads. */
enum {
    SLOT_DIVISOR = 16,
    RESERVE_DIVISOR = 8,
    /* Each takes as much of the samples' budget as the one before, and lasts twice as long. */
    SAMPLE_STAGES = 24,
    /* Both kinds at their full rate fill half a slot, where it is replaced, in four seconds. */
    SECONDS_OF_ONE_KIND_IN_A_SLOT = 16
};

static const unsigned divisors[BUDGET_COUNT] = {
    [BUDGET_BLOCKS] = 4,   [BUDGET_CALLS] = 4,    [BUDGET_RESIDENT] = 128, [BUDGET_PERIODIC] = 8,
    [BUDGET_FRAMES] = 160, [BUDGET_POOLS] = 2048, [BUDGET_SAMPLES] = 8,    [BUDGET_USAGE] = 64,
};

uint64_t budget_limit;
_Atomic int64_t budget_balances[BUDGET_COUNT];

void budget_set_limit(uint64_t bytes)
{
    budget_limit = bytes;
    for (size_t at = 0; at < BUDGET_COUNT; at++)
        budget_balances[at] = !budget_limit  ? INT64_MAX
                              : divisors[at] ? (int64_t)(budget_limit / divisors[at])
                                             : 0;
    if (budget_limit)
        budget_balances[BUDGET_POOLS] =
            MIN(budget_balances[BUDGET_POOLS], LOG_DEFAULT_LIMIT / divisors[BUDGET_POOLS]);
}

void budget_spend(enum budget budget, uint64_t amount)
{
    if (budget_limit)
        atomic_fetch_sub_explicit(&budget_balances[budget], (int64_t)amount, memory_order_relaxed);
}

unsigned budget_sample_halvings(void)
{
    const uint64_t whole = budget_limit / divisors[BUDGET_SAMPLES];
    return whole ? (unsigned)((whole - budget_left(BUDGET_SAMPLES)) / (whole / SAMPLE_STAGES)) : 0;
}

size_t budget_slot_size(void)
{
    return MIN(budget_limit, LOG_DEFAULT_LIMIT) / SLOT_DIVISOR;
}

void budget_refill(uint64_t log_size, unsigned ticks_a_second)
{
    const int64_t a_second = (int64_t)budget_slot_size() / SECONDS_OF_ONE_KIND_IN_A_SLOT;
    for (size_t at = BUDGET_TAIL_BLOCKS; at <= BUDGET_TAIL_CALLS; at++)
        if (budget_balances[at] < a_second)
            budget_balances[at] += a_second / ticks_a_second;

    if (budget_limit && log_size + budget_left(BUDGET_SAMPLES) >
                            budget_limit - budget_limit / RESERVE_DIVISOR - 2 * budget_slot_size())
        budget_balances[BUDGET_BLOCKS] = budget_balances[BUDGET_CALLS] =
            budget_balances[BUDGET_RESIDENT] = budget_balances[BUDGET_USAGE] = 0;
}
