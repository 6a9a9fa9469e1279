/* Loop nests: the exit hook passes the nest's points in source order, and values for each. */
#include "collect/runtime/trace/tracer.h"

struct report {
    struct tracer *tracer;
    struct thread *thread; /* NULL while aggregating */
    const uint64_t *values;
    uint64_t start;
    size_t loop_count; /* of the open ones, outermost first */
    uint64_t trips[TRACE_NEST_DEPTH];
};

/* Consumes the values of a run of `count` accesses. */
static struct range take_run(struct report *report, uint64_t count, uint64_t *first)
{
    const uint64_t *strides = report->values + 1;
    *first = report->values[0];
    struct range range = {*first, *first, count, .stride = strides[0]};
    for (size_t at = 0; at < report->loop_count; at++) {
        const uint64_t travel = strides[at] * (report->trips[report->loop_count - 1 - at] - 1);
        *first -= travel;
        *((int64_t)strides[at] < 0 ? &range.highest : &range.lowest) -= travel;
    }
    report->values += 1 + report->loop_count;
    return range;
}

static void log_run(const struct report *report, struct trace_point *group, uint64_t first,
                    const uint64_t *strides)
{
    const struct block *block = accesses_block_at(report->tracer, report->thread, first);
    uint64_t coded[TRACE_NEST_DEPTH] = {0};
    for (size_t at = 0; at < report->loop_count; at++)
        coded[at] = zigzag_encode(strides[at]);
    if (block)
        TRACE_LOG_EVENT(report->tracer, report->thread, TRACE_LOG_RUN, 0, point_number(group),
                        block->space, thread_address_step(report->thread, first), coded[0],
                        coded[1], coded[2]);
}

static inline void take_group(struct report *report, struct node *node, struct trace_point *group,
                              uint64_t iterations)
{
    const uint64_t *values = report->values;
    uint64_t first = 0;
    struct range range;
    if (group->flags & TRACE_RUN) {
        range = take_run(report, iterations, &first);
    } else {
        range = (struct range){values[0], values[1], values[2], .stride = values[3]};
        /* The first two accesses have no previous delta to compare with. */
        if (group->flags & TRACE_GATHERED)
            range.jumps = values[4];
        else
            range.is_steady = values[4] && values[4] * 4 >= (range.count - 2) * 3;
        report->values += TRACE_VALUES_OF_RANGE;
        if (!(group->flags & TRACE_AFFINE))
            report->tracer->probes += range.count / NEST_ACCESSES_PER_PROBE;
    }
    if (!node || !node->is_wanted || range.count == 0)
        return;
    if (!report->thread)
        accesses_count_range(report->tracer, NULL, node, group, &range, report->start);
    else if (group->flags & TRACE_RUN)
        log_run(report, group, first, values + 1);
    else
        accesses_log_range(report->tracer, report->thread, group, &range, 0);
}

static struct node *child_of(const struct report *report, struct node *parent,
                             struct trace_point *scope)
{
    struct tracer *tracer = report->tracer;
    struct node *child = node_cached_child(tracer, parent, scope, NULL);
    struct thread *thread = child || report->thread ? report->thread : tracer_enter(tracer);
    if (!child && thread)
        child = node_child(tracer, parent, scope, NULL);
    if (thread != report->thread)
        tracer_leave(tracer, thread);
    return child;
}

/* `node` is NULL for a scope that has not run, whose values are skipped. */
static void take_scope(struct report *report, struct node *node, struct trace_point *scope)
{
    const uint64_t visits = report->values[0];
    const uint64_t iterations = report->values[1];
    const bool is_regular = scope->flags & TRACE_REGULAR;
    const uint64_t trips = !is_regular || !visits ? 0
                           : visits == 1          ? iterations
                                                  : iterations / visits;
    report->values += TRACE_VALUES_OF_SCOPE;
    if (is_regular)
        report->trips[report->loop_count++] = trips;

    if (node && report->thread) {
        TRACE_LOG_EVENT(report->tracer, report->thread, TRACE_LOG_ENTER, report->start,
                        node_number(node), trips ? TRACE_FOLDED : TRACE_AGGREGATED, visits,
                        trips ? trips : iterations);
    } else if (node) {
        const uint64_t weight = report->tracer->top->weight;
        node->iterations += iterations * weight;
        if (!(scope->flags & TRACE_NEST)) {
            node->visits += visits * weight;
            node->is_aggregated = node->lacks_time = true;
        }
    }
    for (struct trace_point *part = scope + 1; part < scope + scope->length; part += part->length) {
        if (part->kind == TRACE_ACCESS)
            take_group(report, node, part, iterations);
        else
            take_scope(report, node && report->values[0] ? child_of(report, node, part) : NULL,
                       part);
    }
    if (node && report->thread && !(scope->flags & TRACE_NEST))
        TRACE_LOG_EVENT(report->tracer, report->thread, TRACE_LOG_EXIT, 0, 0);
    report->loop_count -= is_regular;
}

void hook_end_nest(struct trace_frame *function, struct trace_point *nest, const uint64_t *values)
{
    struct trace_frame *frame = frame_at(function, nest->depth);
    if (!frame)
        return;
    struct tracer *tracer = frame->head.tracer;
    struct report report = {.tracer = tracer, .values = values, .start = tracer->clock};
    if (frame->state >= FRAME_COUNTED) {
        /* End its timing first: the accesses below take the exit's timestamp as their last use. */
        struct node *node = frame->node;
        hook_leave(function, nest->depth);
        take_scope(&report, node, nest);
        return;
    }
    report.thread = tracer_enter(tracer);
    if (!report.thread) {
        hook_leave(function, nest->depth);
        return;
    }
    const uint64_t end = tracer_time(tracer);
    if (frame->state == FRAME_DEFERRED) {
        report.start = frame->start;
        take_scope(&report, frame->node, nest);
        frame->state = FRAME_LOGGED;
    }
    frame->iterations = values[1];
    frames_pop_to(tracer, report.thread, frame - 1, end);
    tracer_leave(tracer, report.thread);
}
