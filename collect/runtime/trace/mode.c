/* The tracers' life cycle: thread start and exit, fork, fatal signals and process exit. */
#include "collect/runtime/mode.h"

#include <pthread.h>
#include <stdlib.h>

#include "collect/runtime/trace/tracer.h"

enum {
    ARENA_GROWTH = 1 << 18,
    ALIGNMENT = 16
};

THREAD_LOCAL struct tracer *own_tracer;
struct tracer *_Atomic all_tracers;
static lock tracers_lock;

void tracer_log_omission(uint64_t functions, const char *reason)
{
    process_log((struct log_record){.kind = (enum log_kind)TRACE_LOG_OMISSION,
                                    LOG_FIELDS(functions),
                                    .text = slice_of(reason)});
}

bool tracer_has_room(void)
{
    static atomic_bool warned;
    const bool has_room = mode_budget_has_structure();
    if (!has_room && !warned && !atomic_exchange(&warned, true))
        tracer_log_omission(1, "the program has more contexts than fit in --log-limit, so the "
                               "later ones count as their callers, without their accesses");
    return has_room;
}

static void *take_pages(size_t size)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    void *pages = pages_take(size);
    if (!pages && !atomic_flag_test_and_set(&warned))
        tracer_log_omission(1, "memory ran out, so that part of the run is not traced");
    return pages;
}

void *arena_take(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > arena->left) {
        const size_t growth = MAX(size, (size_t)ARENA_GROWTH);
        char *pages = take_pages(growth);
        if (!pages)
            return NULL;
        *arena = (struct arena){pages, growth};
    }
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

struct thread *tracer_enter(struct tracer *tracer)
{
    struct thread *thread = runtime_enter();
    if (thread)
        lock_take(&tracer->guard);
    return thread;
}

void tracer_leave(struct tracer *tracer, struct thread *thread)
{
    lock_release(&tracer->guard);
    runtime_leave(thread);
}

/* Threads */

/* Reuses the tracer of an exited thread if possible, with its tree and its spent budgets. */
static struct tracer *take_tracer(void)
{
    struct tracer *tracer = all_tracers;
    while (tracer && !tracer->is_spare)
        tracer = tracer->next;
    if (tracer) {
        tracer->is_spare = false;
        return tracer;
    }
    tracer = pages_reserve(sizeof *tracer);
    struct node *root = tracer ? arena_take(&tracer->arena, sizeof *root) : NULL;
    if (!root)
        return NULL;
    tracer->top = tracer->frames;
    *tracer->top = (struct trace_frame){.head.tracer = tracer, .node = root, .weight = 1};
    tracer->first_time = tracer_time(tracer);
    tracer->next = all_tracers;
    all_tracers = tracer;
    return tracer;
}

static void begin_thread(struct thread *thread)
{
    /* It continues the stream, and the aggregation, of a thread that has exited. */
    if (thread->of_mode) {
        own_tracer = thread->of_mode;
        return;
    }
    trace_pay(MODE_BUDGET_STREAM);
    lock_take(&tracers_lock);
    struct tracer *tracer = own_tracer ? own_tracer : take_tracer();
    lock_release(&tracers_lock);
    if (!tracer)
        return;
    thread->of_mode = own_tracer = tracer;
    tracer->stream = thread->stream;
    tracer->frames[0].iteration_id = ++tracer->last_iteration_id;
    /* The child of a fork starts with its parent's stack. */
    for (struct trace_frame *frame = tracer->frames + 1; frame <= tracer->top; frame++)
        TRACE_LOG(thread, TRACE_LOG_ENTER, tracer_time(tracer), node_number(frame->node));
    /* Other threads may log on this one's behalf, so the log must define it first. */
    thread_flush(thread);
}

static void end_thread(struct thread *thread)
{
    struct tracer *tracer = thread->of_mode;
    if (!tracer)
        return;
    lock_take(&tracer->guard);
    frames_pop_to(tracer, thread, tracer->frames, 0);
    const bool is_kept = mode_budget_merges_threads();
    if (tracer->aggregation.root && !is_kept)
        aggregation_close(tracer, thread);
    else if (tracer->aggregation.root && tracer->clock > tracer->aggregation.due)
        aggregation_log(tracer, thread);
    lock_release(&tracer->guard);
    own_tracer = NULL;
    if (is_kept)
        return;
    thread->of_mode = NULL;
    lock_take(&tracers_lock);
    tracer->is_spare = true;
    lock_release(&tracers_lock);
}

/* Blocks */

static bool on_block(struct thread *thread, const struct block_event *event)
{
    struct tracer *tracer = thread->of_mode;
    uint64_t spare_clock = 0;
    uint64_t *clock = tracer && !(tracer->leader && tracer->top == tracer->frames) ? &tracer->clock
                                                                                   : &spare_clock;
    if (event->kind == LOG_FREE) {
        block_table_remove(thread, clock, event->address);
        return false;
    }
    struct new_block new_block = {(enum trace_space)event->space, event->address, event->size,
                                  event->former, .is_untraced = true};
    if (!tracer || tracer->top == tracer->frames) {
        block_table_add(thread, clock, &new_block);
        return false;
    }
    lock_take(&tracer->guard);
    struct trace_point *call = tracer_present_call(tracer);
    new_block.alloc_group = node_alloc_group(tracer, tracer->top->node, call, new_block.space);
    new_block.is_untraced = !call || !(call->flags & TRACE_ALLOCATES);
    new_block.aggregation = tracer->aggregation.root ? &tracer->aggregation.alloc_groups : NULL;
    tracer->records += new_block.aggregation ? 0 : 2;
    block_table_add(thread, clock, &new_block);
    lock_release(&tracer->guard);
    return false;
}

/* Samples */

static uintptr_t present_scope(void)
{
    return own_tracer ? (uintptr_t)own_tracer->top->node : 0;
}

static uint64_t number_of_scope(uintptr_t scope)
{
    return scope ? node_number((struct node *)(void *)memory_at(scope)) : 0;
}

/* Process exit */

/* Open scopes stay open, since handlers may still run, and exec may fail. */
static void log_what_is_open(struct tracer *tracer, struct thread *thread)
{
    if (tracer->aggregation.root)
        aggregation_log(tracer, thread);
    for (struct trace_frame *frame = tracer->frames + 1;
         frame <= tracer->top && frame->state < FRAME_COUNTED; frame++)
        TRACE_LOG(thread, TRACE_LOG_OPEN, 0, tracer->stream, frame->start, node_number(frame->node),
                  (uint64_t)(frame - tracer->frames), frame->state == FRAME_LOGGED,
                  frame->iterations + frame->node->iterations);
}

static void finish(struct thread *thread)
{
    threads_flush();
    for (struct tracer *tracer = all_tracers; tracer; tracer = tracer->next) {
        lock_take(&tracer->guard);
        log_what_is_open(tracer, thread);
        lock_release(&tracer->guard);
    }
    block_table_flush(thread, &(struct alloc_group *){NULL});
    const uint64_t now = thread_time(thread);
    block_table_finish(thread, now);
    TRACE_LOG(thread, TRACE_LOG_AGGREGATION, now, thread->stream, now, now);
}

/* The child's log begins with its next event, so every hook must take its slow path. */
static void forget_parent(void)
{
    struct tracer *tracer = own_tracer;
    tracers_lock = 0;
    all_tracers = tracer;
    mode_budget_forget();
    block_table_reset();
    nodes_forget_numbers();
    if (!tracer)
        return;
    aggregation_forget(tracer);
    tracer->next = NULL;
    tracer->guard = 0;
    tracer->array_count = 0;
    memset(tracer->timed_frames, 0, sizeof tracer->timed_frames);
    for (struct trace_frame *frame = tracer->frames + 1; frame <= tracer->top; frame++) {
        frame->state = FRAME_LOGGED;
        frame->iterations = 0;
        frame->records_before = tracer->records;
    }
}

bool trace_keeps_detail;

static void read_settings(void)
{
    trace_keeps_detail = getenv(TRACE_DETAIL_VARIABLE) != NULL;
    const char *only = getenv(TRACE_ONLY_VARIABLE);
    if (!only)
        return;
    nodes_narrow(only);
    process_log((struct log_record){
        .kind = (enum log_kind)TRACE_LOG_OMISSION,
        LOG_FIELDS(0, true),
        .text = slice_of("accesses were traced only beneath the functions given with --only")});
}

static void start(struct thread *thread)
{
    static bool has_started;
    read_settings();
    if (has_started) {
        attach_log_modules(thread);
        return;
    }
    has_started = true;
    pthread_atfork(NULL, NULL, forget_parent);
}

const struct mode trace_mode = {
    .name = "trace",
    .start = start,
    .begin_thread = begin_thread,
    .end_thread = end_thread,
    .merges_threads = mode_budget_merges_threads,
    .finish = finish,
    .finishes_at_signal = true,
    .present_scope = present_scope,
    .number_of_scope = number_of_scope,
    .on_block = on_block,
    .on_call = timed_admit,
    .on_transfer = timed_transfer,
    .own_stacks = true,
    .begin_call = timed_begin,
    .end_call = timed_end,
    .on_sync_event = timed_sync_event,
};
