/* An aggregation's totals are logged at its end, and periodically so that a kill loses little. */
#include "collect/runtime/trace/tracer.h"

enum {
    SHORTEST_AGGREGATION_NS = 100 * 1000 * 1000,
    /* An interval lasts a quarter of the time so far, so their number grows logarithmically. */
    ELAPSED_TIME_DIVISOR = 4
};

static _Atomic uint64_t first_start;
static struct tracer *_Atomic latest_leader;

uint64_t aggregation_due(uint64_t time, uint64_t size)
{
    if (!first_start)
        first_start = time;
    const uint64_t past = MAX(time - MIN(time, first_start), (uint64_t)SHORTEST_AGGREGATION_NS);
    const uint64_t usual = MAX(past / ELAPSED_TIME_DIVISOR, (uint64_t)SHORTEST_AGGREGATION_NS);
    return time + MAX(usual, mode_budget_interval(size, past));
}

static void restart(struct tracer *tracer, uint64_t time)
{
    tracer->aggregation.start = time;
    tracer->aggregation.due = aggregation_due(time, tracer->aggregation.size);
    tracer->aggregation.size = 0;
}

void aggregation_open(struct tracer *tracer, enum aggregation_extent extent)
{
    tracer->aggregation = (struct aggregation){.root = tracer->top, .extent = extent};
    restart(tracer, tracer_time(tracer));
}

bool aggregation_is_forced(struct tracer *tracer, const struct thread *thread)
{
    if (mode_budget_has_detail())
        return false;
    if (!tracer->aggregation.root) {
        const bool is_idle_worker = thread->role == LOG_THREAD_POOLED &&
                                    tracer->top == tracer->frames && latest_leader &&
                                    latest_leader != tracer;
        aggregation_open(tracer, is_idle_worker ? AGGREGATION_OF_WORKER : AGGREGATION_TO_THE_END);
        tracer->leader = is_idle_worker ? latest_leader : NULL;
    } else if (tracer->aggregation.extent == AGGREGATION_OF_REPEATS) {
        tracer->aggregation.extent = AGGREGATION_TO_THE_END;
    }
    return true;
}

/* Returns the size of the records. */
static size_t log_scope_totals(struct thread *thread, const struct node *parent)
{
    size_t size = 0;
    for (struct node *node = parent->first_child; node; node = node->next_sibling) {
        if (!node->is_aggregated)
            continue;
        size += TRACE_LOG(thread, TRACE_LOG_SCOPE_TOTAL, 0, node_number(node), node->visits,
                          node->iterations, node->time, !node->lacks_time);
        size += log_scope_totals(thread, node);
        size += TRACE_LOG(thread, TRACE_LOG_SCOPE_TOTAL_END, 0, 0);
        node->visits = node->iterations = node->time = 0;
        node->is_aggregated = node->open_visits > 0;
        node->lacks_time &= node->is_aggregated;
    }
    return size;
}

static void log_own_totals(struct tracer *tracer, struct thread *thread, uint64_t end)
{
    struct aggregation *aggregation = &tracer->aggregation;
    for (struct trace_frame *frame = tracer->top; frame > aggregation->root; frame--) {
        if (frame->state == FRAME_TIMED) {
            frame->node->time += end - MIN(end, frame->start);
            frame->start = end;
        }
    }
    block_table_flush(thread, &aggregation->alloc_groups);
    aggregation->size += TRACE_LOG(thread, TRACE_LOG_AGGREGATION, end, tracer->stream,
                                   aggregation->start, end, aggregation->has_gaps);
    aggregation->size += log_scope_totals(thread, aggregation->root->node);
    accesses_log_totals(tracer, thread, end);
}

/* Workers are idle by now, unless the program has several threads that start regions. */
static uint64_t close_workers(const struct tracer *tracer, struct thread *thread)
{
    uint64_t size = 0;
    for (struct tracer *other = all_tracers; other; other = other->next) {
        if (other->leader != tracer)
            continue;
        lock_take(&other->guard);
        if (other->leader == tracer && other->top == other->frames) {
            log_own_totals(other, thread, other->clock + 1);
            size += other->aggregation.size;
            other->aggregation.root = NULL;
            other->leader = NULL;
        }
        lock_release(&other->guard);
    }
    return size;
}

void aggregation_log(struct tracer *tracer, struct thread *thread)
{
    const bool is_idle = tracer->top == tracer->frames && tracer->leader;
    const uint64_t end = is_idle ? tracer->clock + 1 : tracer_time(tracer);
    log_own_totals(tracer, thread, end);
    if (!tracer->leader)
        tracer->aggregation.size += close_workers(tracer, thread);
    restart(tracer, end);
}

void aggregation_close(struct tracer *tracer, struct thread *thread)
{
    aggregation_log(tracer, thread);
    tracer->aggregation.root = NULL;
    tracer->leader = NULL;
}

void hook_fork(struct trace_frame *function)
{
    struct tracer *tracer = function->head.tracer;
    if (!tracer)
        return;
    tracer->counted_at_fork = tracer->aggregation.root != NULL;
    nodes_note_fork(tracer->top->node);
    latest_leader = tracer;
}

void aggregation_follow_leader(struct tracer *tracer, struct thread *thread)
{
    struct tracer *leader = latest_leader;
    if (thread->role != LOG_THREAD_POOLED || !leader || leader == tracer)
        return;
    /* Use the leader's state at the fork: an aggregation begun inside the region may end early. */
    const bool leader_counts = leader->counted_at_fork;
    if (leader_counts && !tracer->aggregation.root) {
        aggregation_open(tracer, AGGREGATION_OF_WORKER);
        tracer->leader = leader;
    } else if (!leader_counts && tracer->aggregation.root && mode_budget_has_detail()) {
        aggregation_close(tracer, thread);
    }
}

static void forget_counts(struct node *node)
{
    node->visits = node->iterations = node->time = node->open_visits = 0;
    node->is_aggregated = node->lacks_time = false;
    node->alloc_groups = NULL;
    memset(node->slots, 0, node->slot_count * sizeof *node->slots);
    for (struct node *child = node->first_child; child; child = child->next_sibling)
        forget_counts(child);
}

void aggregation_forget(struct tracer *tracer)
{
    forget_counts(tracer->frames[0].node);
    memset(tracer->lookups, 0, sizeof tracer->lookups);
    tracer->aggregation = (struct aggregation){0};
    tracer->leader = latest_leader = NULL;
}
