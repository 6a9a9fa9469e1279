/* Scope entry and exit, and the choice between logging in detail and aggregating. */
#include "collect/runtime/trace/tracer.h"

enum {
    /* A loop's detail budget: at least this many iterations, then up to this many records. */
    FEWEST_ITERATIONS = 2,
    RECORDS_OF_OUTER_LOOP = 4096,
    RECORDS_OF_INNER_LOOP = 512,
    /* More than these imply an uninstrumented loop, as when qsort() calls back. */
    MOST_VISITS_PER_ITERATION = 64,
    MOST_OWN_RECORDS = 4096,

    /* Reading the clock twice takes about a twentieth of this. */
    SHORTEST_TIMED_NS = 1000,
    VISITS_PER_TIMING_CHECK = 256,
    ITERATIONS_PER_CLOCK_READ = 64,
    /* A function may push this many frames without a check for room. */
    SPARE_FRAMES = 256
};

/* The frame of untraced functions. They write to it, so it is thread-local. */
static THREAD_LOCAL struct trace_frame_head idle_frame;

static bool has_room(const struct tracer *tracer, size_t frames)
{
    return tracer->top + frames < tracer->frames + MOST_FRAMES;
}

/* Aggregating */

static inline void begin_counted(struct tracer *tracer, struct trace_frame *frame)
{
    struct node *node = frame->node;
    frame->state = FRAME_COUNTED;
    if (node->open_visits++ == 0) {
        if ((node->is_too_short && node->is_aggregated) || frame->weight > 1) {
            node->lacks_time = true;
        } else {
            frame->state = FRAME_TIMED;
            frame->start = tracer_time(tracer);
        }
    }
    node->is_aggregated = true;
    node->visits += frame->weight;
    tracer->probes++;
}

static void end_timed(struct tracer *tracer, const struct trace_frame *frame, uint64_t time)
{
    struct node *node = frame->node;
    const uint64_t end = time ? time : tracer_time(tracer);
    const uint64_t length = end - MIN(end, frame->start);
    node->time += length;
    node->timed_time += length;
    if (++node->timed_visits < VISITS_PER_TIMING_CHECK && !node->is_too_short)
        return;
    node->is_too_short = node->timed_time < node->timed_visits * SHORTEST_TIMED_NS &&
                         node->scope->kind != TRACE_TIMED_CALL;
    node->timed_visits = node->timed_time = 0;
}

static inline struct trace_frame *push(struct tracer *tracer, struct node *node)
{
    struct trace_frame *frame = ++tracer->top;
    frame->head.call = NULL;
    frame->head.tracer = tracer;
    frame->node = node;
    frame->weight = frame[-1].weight;
    return frame;
}

/* The fast path while aggregating, without lock or log. NULL if the slow path is needed. */
static inline struct trace_frame *
push_cached(struct tracer *tracer, const struct trace_point *scope, const struct trace_point *call)
{
    struct trace_frame *top = tracer->top;
    const struct aggregation *aggregation = &tracer->aggregation;
    if (!aggregation->root ||
        (top == aggregation->root && aggregation->extent != AGGREGATION_TO_THE_END))
        return NULL;
    struct node *node = node_cached_child(tracer, top->node, scope, call);
    if (!node)
        return NULL;
    tracer->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    struct trace_frame *frame = push(tracer, node);
    begin_counted(tracer, frame);
    atomic_signal_fence(memory_order_seq_cst);
    tracer->is_busy = false;
    return frame;
}

/* Entering */

static bool repeats_too_often(const struct trace_frame *parent, struct node *node)
{
    node->visits_in_iteration =
        node->iteration_id == parent->iteration_id ? node->visits_in_iteration + 1 : 1;
    node->iteration_id = parent->iteration_id;
    return node->merges_recursion ||
           (node->visits_in_iteration > MOST_VISITS_PER_ITERATION && !trace_keeps_detail);
}

static void choose_detail(struct tracer *tracer, struct thread *thread, struct node *node)
{
    const struct aggregation *aggregation = &tracer->aggregation;
    if (aggregation_is_forced(tracer, thread) ||
        (aggregation->root &&
         (aggregation->root != tracer->top || aggregation->extent != AGGREGATION_OF_REPEATS)))
        return;
    /* A worker's regions repeat as its leader's do, and the leader decides on aggregation. */
    const bool is_repeat = !(tracer->top == tracer->frames && thread->role == LOG_THREAD_POOLED) &&
                           repeats_too_often(tracer->top, node);
    if (is_repeat && !aggregation->root)
        aggregation_open(tracer, AGGREGATION_OF_REPEATS);
    else if (!is_repeat && aggregation->root)
        aggregation_close(tracer, thread);
}

struct trace_frame *frames_push(struct tracer *tracer, struct thread *thread,
                                struct trace_point *scope, struct trace_point *call, uint64_t time)
{
    struct node *node =
        has_room(tracer, 1) ? node_child(tracer, tracer->top->node, scope, call) : NULL;
    if (!node)
        return NULL;
    choose_detail(tracer, thread, node);
    struct trace_frame *frame = push(tracer, node);
    if (tracer->aggregation.root) {
        begin_counted(tracer, frame);
        frame->start = time ? time : frame->start;
        return frame;
    }
    const uint64_t number = node_number(node);
    frame->state = scope->flags & TRACE_NEST ? FRAME_DEFERRED : FRAME_LOGGED;
    frame->iterations = 0;
    frame->iteration_id = ++tracer->last_iteration_id;
    frame->records_before = tracer->records;
    frame->start = time ? time : tracer_time(tracer);
    tracer->own_records = 0;
    if (frame->state == FRAME_LOGGED)
        TRACE_LOG_EVENT(tracer, thread, TRACE_LOG_ENTER, frame->start, number);
    return frame;
}

static struct trace_frame *begin_slowly(struct trace_point *function)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    struct thread *thread = runtime_enter();
    if (!thread)
        return NULL;
    struct tracer *tracer = own_tracer;
    struct trace_frame *frame = NULL;
    if (tracer && has_room(tracer, SPARE_FRAMES)) {
        lock_take(&tracer->guard);
        if (tracer->top == tracer->frames) {
            tracer->stack_top = (uintptr_t)__builtin_frame_address(0);
            aggregation_follow_leader(tracer, thread);
        }
        frame = frames_push(tracer, thread, function, tracer_present_call(tracer), 0);
        lock_release(&tracer->guard);
    } else if (tracer && !atomic_flag_test_and_set(&warned)) {
        tracer_log_omission(1, "calls more than 65,000 scopes deep are not traced");
    }
    runtime_leave(thread);
    return frame;
}

struct trace_frame *hook_begin(struct trace_point *function)
{
    struct tracer *tracer = own_tracer;
    /* In these states, only a signal handler can enter a function. */
    if (tracer && (tracer->is_busy || tracer->top->state == FRAME_DEFERRED))
        return (struct trace_frame *)&idle_frame;
    struct trace_frame *frame = NULL;
    if (tracer && has_room(tracer, SPARE_FRAMES))
        frame = push_cached(tracer, function, tracer_present_call(tracer));
    if (!frame)
        frame = begin_slowly(function);
    return frame ? frame : (struct trace_frame *)&idle_frame;
}

/* Leaving */

static bool ends_arrays(const struct tracer *tracer, const struct trace_frame *kept)
{
    return tracer->array_count && tracer->arrays[tracer->array_count - 1].function > kept;
}

static inline void pop_counted(struct tracer *tracer, uint64_t time)
{
    const struct trace_frame *frame = tracer->top;
    if (frame->state == FRAME_TIMED)
        end_timed(tracer, frame, time);
    frame->node->open_visits--;
    atomic_signal_fence(memory_order_seq_cst);
    tracer->top--;
}

static void pop_logged(struct tracer *tracer, struct thread *thread, uint64_t time)
{
    const struct trace_frame *frame = tracer->top;
    if (tracer->aggregation.root)
        aggregation_close(tracer, thread);
    /* A nest that was left before its exit hook has no known trip count. */
    const bool is_counted = frame->state == FRAME_LOGGED;
    if (!is_counted)
        TRACE_LOG_EVENT(tracer, thread, TRACE_LOG_ENTER, frame->start, node_number(frame->node));
    TRACE_LOG_EVENT(tracer, thread, TRACE_LOG_EXIT, time ? time : tracer_time(tracer),
                    frame->iterations + frame->node->iterations, is_counted);
    frame->node->iterations = 0;
    frame->node->records += tracer->records - frame->records_before;
    tracer->own_records = 0;
    tracer->top--;
}

void frames_pop_to(struct tracer *tracer, struct thread *thread, const struct trace_frame *kept,
                   uint64_t time)
{
    while (tracer->top > kept) {
        while (ends_arrays(tracer, tracer->top - 1))
            block_table_remove(thread, &tracer->clock,
                               tracer->arrays[--tracer->array_count].address);
        if (tracer->top->node->scope->kind == TRACE_TIMED_CALL)
            timed_forget(tracer, thread, tracer->top);
        if (tracer->top->state >= FRAME_COUNTED)
            pop_counted(tracer, time);
        else
            pop_logged(tracer, thread, time);
    }
}

static void pop_slowly(struct tracer *tracer, struct trace_frame *kept)
{
    struct thread *thread = tracer_enter(tracer);
    if (thread) {
        frames_pop_to(tracer, thread, kept, 0);
        tracer_leave(tracer, thread);
    } else {
        /* The log has stopped. */
        tracer->top = kept;
        tracer->aggregation.root = NULL;
    }
}

static inline void pop_to(struct tracer *tracer, struct trace_frame *kept)
{
    while (tracer->top > kept) {
        if (tracer->top->state < FRAME_COUNTED || ends_arrays(tracer, kept) ||
            tracer->top->node->scope->kind == TRACE_TIMED_CALL) {
            pop_slowly(tracer, kept);
            return;
        }
        pop_counted(tracer, 0);
    }
}

void hook_leave(struct trace_frame *function, uint64_t depth)
{
    if (function->head.tracer)
        pop_to(function->head.tracer, function + depth - 1);
}

void hook_enter(struct trace_frame *function, struct trace_point *scope)
{
    struct trace_frame *parent = frame_at(function, scope->depth - 1);
    if (!parent)
        return;
    struct tracer *tracer = parent->head.tracer;
    pop_to(tracer, parent);
    if (!has_room(tracer, 1) || push_cached(tracer, scope, NULL))
        return;
    struct thread *thread = tracer_enter(tracer);
    if (thread) {
        frames_push(tracer, thread, scope, NULL, 0);
        tracer_leave(tracer, thread);
    }
}

/* Iterating */

static bool exceeds_detail_budget(const struct tracer *tracer, const struct trace_frame *loop)
{
    if (loop->iterations <= FEWEST_ITERATIONS || trace_keeps_detail)
        return false;
    bool is_inner = false;
    for (const struct node *above = loop->node->parent; above->scope; above = above->parent)
        is_inner |= above->scope->kind == TRACE_LOOP;
    return loop->node->records + tracer->records - loop->records_before >
           (is_inner ? RECORDS_OF_INNER_LOOP : RECORDS_OF_OUTER_LOOP);
}

static void iterate_in_detail(struct tracer *tracer, struct trace_frame *loop)
{
    struct thread *thread = tracer_enter(tracer);
    if (!thread)
        return;
    if (tracer->aggregation.root)
        aggregation_close(tracer, thread);
    loop->iterations++;
    loop->iteration_id = ++tracer->last_iteration_id;
    tracer->own_records = 0;
    TRACE_LOG_EVENT(tracer, thread, TRACE_LOG_ITERATE, tracer_time(tracer), 0);
    if (!aggregation_is_forced(tracer, thread) && exceeds_detail_budget(tracer, loop))
        aggregation_open(tracer, AGGREGATION_TO_THE_END);
    tracer_leave(tracer, thread);
}

/* Totals are logged between iterations of the root loop, unless one takes very long. */
static void log_if_due(struct tracer *tracer, const struct trace_frame *loop)
{
    const struct aggregation *aggregation = &tracer->aggregation;
    const bool is_overdue =
        tracer->clock - aggregation->due > aggregation->due - aggregation->start;
    if (loop != aggregation->root && !is_overdue)
        return;
    /* Not inside a parallel region: its workers are still adding to totals logged with ours. */
    for (const struct trace_frame *frame = loop; frame > aggregation->root; frame--)
        if (frame->node->scope->kind == TRACE_PARALLEL)
            return;
    struct thread *thread = tracer_enter(tracer);
    if (thread) {
        aggregation_log(tracer, thread);
        tracer_leave(tracer, thread);
    }
}

void hook_iterate(struct trace_frame *function, uint64_t depth)
{
    struct trace_frame *loop = frame_at(function, depth);
    if (!loop)
        return;
    struct tracer *tracer = loop->head.tracer;
    const struct aggregation *aggregation = &tracer->aggregation;
    pop_to(tracer, loop);
    if (!aggregation->root ||
        (loop == aggregation->root && aggregation->extent == AGGREGATION_OF_REPEATS)) {
        iterate_in_detail(tracer, loop);
        return;
    }
    if (tracer->clock > aggregation->due)
        log_if_due(tracer, loop);
    loop->node->iterations += loop[-1].weight;
    if (++tracer->iterations % ITERATIONS_PER_CLOCK_READ == 0)
        tracer_time(tracer);
}

bool frames_prepare_access(struct tracer *tracer, struct thread *thread, struct trace_frame *frame)
{
    const struct aggregation *aggregation = &tracer->aggregation;
    frames_pop_to(tracer, thread, frame, 0);
    if (aggregation_is_forced(tracer, thread))
        return false;
    if (aggregation->root == frame && aggregation->extent == AGGREGATION_OF_REPEATS)
        aggregation_close(tracer, thread);
    if (!aggregation->root && ++tracer->own_records > MOST_OWN_RECORDS && !trace_keeps_detail)
        aggregation_open(tracer, AGGREGATION_TO_THE_END);
    return !aggregation->root;
}

/* Arrays on the stack */

void hook_declare(struct trace_frame *function, struct trace_point *variable, uint64_t address,
                  uint64_t size)
{
    struct tracer *tracer = function->head.tracer;
    if (!tracer ||
        (variable ? size < TRACE_SMALLEST_STACK_ARRAY : !ends_arrays(tracer, function - 1)))
        return;
    struct thread *thread = tracer_enter(tracer);
    if (!thread)
        return;
    while (!variable && ends_arrays(tracer, function - 1) &&
           tracer->arrays[tracer->array_count - 1].address < address)
        block_table_remove(thread, &tracer->clock, tracer->arrays[--tracer->array_count].address);
    if (variable && tracer->array_count < MOST_STACK_ARRAYS) {
        tracer->arrays[tracer->array_count++] = (struct stack_array){address, function};
        block_table_add(
            thread, &tracer->clock,
            &(struct new_block){TRACE_SPACE_STACK, address, size,
                                .alloc_group = node_alloc_group(tracer, tracer->top->node, variable,
                                                                TRACE_SPACE_STACK),
                                .aggregation = tracer->aggregation.root
                                                   ? &tracer->aggregation.alloc_groups
                                                   : NULL});
    }
    tracer_leave(tracer, thread);
}
