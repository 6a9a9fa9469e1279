#include "collect/runtime/usage/usage.h"

#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/usage/files.h"
#include "collect/runtime/usage/processors.h"

enum {
    /* The interval is this part of the run so far, up to the longest, which the tail always has. */
    INTERVALS_IN_A_RUN = 32,
    LONGEST_INTERVAL_NS = 1000 * 1000 * 1000
};

static struct batch batch;
static uint64_t first_sample;
static uint64_t last_sample;

bool tally_is_due(struct tally *tally, uint64_t progress, enum checkpoint kind)
{
    if (kind >= CHECKPOINT_PERIODIC) {
        const bool is_due = tally->is_only_in_tail;
        tally->is_only_in_tail &= kind != CHECKPOINT_PERIODIC;
        return is_due;
    }
    if (progress == tally->reported)
        return false;
    *tally = (struct tally){progress, .is_only_in_tail = batch.queue != QUEUE_MAIN};
    return true;
}

void usage_put(enum usage_log_kind kind, struct log_record record)
{
    record.kind = (enum log_kind)kind;
    budget_spend(BUDGET_USAGE, batch_add(&batch, &record));
    if (batch_is_full(&batch))
        batch_queue(&batch);
}

static void report(enum queue queue, enum checkpoint kind)
{
    batch.queue = queue;
    files_report(kind);
    processors_report(kind);
    batch_queue(&batch);
}

void usage_sample(bool always)
{
    const uint64_t now = runtime_now();
    const bool is_in_head = budget_left(BUDGET_USAGE);
    first_sample = first_sample ? first_sample : now;
    const uint64_t interval = is_in_head ? (now - first_sample) / INTERVALS_IN_A_RUN : UINT64_MAX;
    if (!always && now - last_sample < MIN(interval, LONGEST_INTERVAL_NS))
        return;
    last_sample = now;
    report(is_in_head ? QUEUE_MAIN : queue_of_tail, CHECKPOINT_TICK);
}

void usage_checkpoint(enum checkpoint kind)
{
    if (kind >= CHECKPOINT_PERIODIC)
        report(kind == CHECKPOINT_PERIODIC ? QUEUE_PERIODIC : queue_of_tail, kind);
}

void usage_forget(void)
{
    batch.length = batch.clock = first_sample = last_sample = 0;
    files_forget();
    processors_forget();
}
