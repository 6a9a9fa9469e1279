#include "collect/runtime/mode_budget.h"

#include "base/vec.h"
#include "collect/runtime/log/budget.h"

enum {
    /* In sixteenths of the limit. The rest is for messages, checkpoints and the tail. */
    SIXTEENTHS = 16,
    END_OF_DETAIL = 5,
    END_OF_REPETITION = 7,
    /* What is left for repetition falls with this root of the run's length. */
    DECAY = 8
};

static _Atomic uint64_t spent;

static uint64_t left_until(uint64_t sixteenths)
{
    const uint64_t end = budget_limit ? budget_limit / SIXTEENTHS * sixteenths : UINT64_MAX;
    return end - MIN(end, atomic_load_explicit(&spent, memory_order_relaxed));
}

void mode_budget_spend(uint64_t bytes)
{
    if (!left_until(END_OF_REPETITION))
        budget_spend(BUDGET_CALLS, bytes);
    else if (budget_limit)
        atomic_fetch_add_explicit(&spent, bytes, memory_order_relaxed);
}

bool mode_budget_has_detail(void)
{
    return left_until(END_OF_DETAIL) > 0;
}

bool mode_budget_has_structure(void)
{
    return left_until(END_OF_REPETITION) || budget_left(BUDGET_CALLS);
}

uint64_t mode_budget_interval(uint64_t size, uint64_t elapsed)
{
    const uint64_t left = left_until(END_OF_REPETITION);
    if (size >= left)
        return UINT64_MAX / 2;
    return (uint64_t)((double)elapsed * DECAY * (double)size / (double)left);
}

bool mode_budget_merges_threads(void)
{
    return !mode_budget_has_detail();
}

void mode_budget_forget(void)
{
    spent = 0;
}
