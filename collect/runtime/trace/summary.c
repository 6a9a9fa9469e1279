/* A summary is logged when it ends, and now and then before, so that a kill loses little. */
#include "collect/runtime/trace/tracer.h"

enum {
    SHORTEST_SUMMARY_NS = 100 * 1000 * 1000,
    /* Each lasts this part of the time before it, so their number grows with its logarithm. */
    PART_OF_THE_PAST = 4
};

static _Atomic uint64_t first_start;
static struct tracer *_Atomic latest_leader;

static void restart(struct tracer *tracer, uint64_t time)
{
    if (!first_start)
        first_start = time;
    const uint64_t past = time - MIN(time, first_start);
    tracer->summary.start = time;
    tracer->summary.due = time + MAX(past / PART_OF_THE_PAST, (uint64_t)SHORTEST_SUMMARY_NS);
}

void summary_open(struct tracer *tracer, enum summary_extent extent)
{
    tracer->summary = (struct summary){.root = tracer->top, .extent = extent};
    restart(tracer, tracer_time(tracer));
}

static void log_sums(struct thread *thread, const struct node *parent)
{
    for (struct node *node = parent->first_child; node; node = node->next_sibling) {
        if (!node->is_in_summary)
            continue;
        TRACE_LOG(thread, TRACE_LOG_SUM, 0, node_number(node), node->visits, node->iterations,
                  node->time, !node->lacks_time);
        log_sums(thread, node);
        TRACE_LOG(thread, TRACE_LOG_SUM_END, 0, 0);
        node->visits = node->iterations = node->time = 0;
        node->is_in_summary = node->open_visits > 0;
        node->lacks_time &= node->is_in_summary;
    }
}

static void log_own(struct tracer *tracer, struct thread *thread, uint64_t end)
{
    struct summary *summary = &tracer->summary;
    for (struct trace_frame *frame = tracer->top; frame > summary->root; frame--) {
        if (frame->state == FRAME_TIMED) {
            frame->node->time += end - MIN(end, frame->start);
            frame->start = end;
        }
    }
    ledger_settle(thread, &summary->crowds);
    TRACE_LOG(thread, TRACE_LOG_SUMMARY, end, tracer->stream, summary->start, end);
    log_sums(thread, summary->root->node);
    touches_log_tallies(tracer, thread, end);
    restart(tracer, end);
}

/* Workers are idle by now, unless the program has several threads that start regions. */
static void close_followers(const struct tracer *tracer, struct thread *thread)
{
    for (struct tracer *other = all_tracers; other; other = other->next) {
        if (other->leader != tracer)
            continue;
        lock_take(&other->guard);
        if (other->leader == tracer && other->top == other->frames) {
            log_own(other, thread, other->clock + 1);
            other->summary.root = NULL;
            other->leader = NULL;
        }
        lock_release(&other->guard);
    }
}

void summary_log(struct tracer *tracer, struct thread *thread)
{
    const bool is_idle = tracer->top == tracer->frames && tracer->leader;
    log_own(tracer, thread, is_idle ? tracer->clock + 1 : tracer_time(tracer));
    if (!tracer->leader)
        close_followers(tracer, thread);
}

void summary_close(struct tracer *tracer, struct thread *thread)
{
    summary_log(tracer, thread);
    tracer->summary.root = NULL;
    tracer->leader = NULL;
}

void hook_fork(struct trace_frame *function)
{
    struct tracer *tracer = function->head.tracer;
    if (!tracer)
        return;
    tracer->counted_at_fork = tracer->summary.root != NULL;
    latest_leader = tracer;
}

void summary_follow(struct tracer *tracer, struct thread *thread)
{
    struct tracer *leader = latest_leader;
    if (thread->role != LOG_THREAD_POOLED || !leader || leader == tracer)
        return;
    /* One that has opened a summary inside the region may end it before this thread is done. */
    const bool leader_counts = leader->counted_at_fork;
    if (leader_counts && !tracer->summary.root) {
        summary_open(tracer, SUMMARY_OF_TEAM);
        tracer->leader = leader;
    } else if (!leader_counts && tracer->summary.root) {
        summary_close(tracer, thread);
    }
}

static void forget_counts(struct node *node)
{
    node->visits = node->iterations = node->time = node->open_visits = 0;
    node->is_in_summary = node->lacks_time = false;
    node->crowds = NULL;
    memset(node->slots, 0, node->slot_count * sizeof *node->slots);
    for (struct node *child = node->first_child; child; child = child->next_sibling)
        forget_counts(child);
}

void summary_forget(struct tracer *tracer)
{
    forget_counts(tracer->frames[0].node);
    memset(tracer->sightings, 0, sizeof tracer->sightings);
    tracer->summary = (struct summary){0};
    tracer->leader = latest_leader = NULL;
}
