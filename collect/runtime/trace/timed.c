/* Calls timed by the runtime's wrappers (MPI, waits, I/O) are scopes, with synthetic points. */
#include "collect/runtime/trace/tracer.h"

enum transfer {
    TRANSFER_READ,
    TRANSFER_WRITE,
    TRANSFER_POSTED,
    TRANSFER_UNKNOWN,
    TRANSFER_COUNT
};

enum {
    MOST_NAMES = 1 << 10 /* far more than there are wrappers */
};

#define TRANSFER_POINT(place, own_flags) \
    [place] = {.kind = TRACE_ACCESS, .flags = (own_flags), .slot = (place), .length = 1}

/* They have no source location, so the importer uses that of the call. */
static struct trace_point transfers[TRANSFER_COUNT] = {
    TRANSFER_POINT(TRANSFER_READ, TRACE_EVERY_BYTE | TRACE_BY_MESSAGE),
    TRANSFER_POINT(TRANSFER_WRITE, TRACE_EVERY_BYTE | TRACE_BY_MESSAGE | TRACE_WRITE),
    TRANSFER_POINT(TRANSFER_POSTED, TRACE_EVERY_BYTE | TRACE_POSTED),
    TRANSFER_POINT(TRANSFER_UNKNOWN, TRACE_UNSEEN),
};

static struct trace_point *point_named(const char *name, enum log_call_kind kind)
{
    static struct trace_point points[MOST_NAMES];
    static lock adding;
    for (size_t at = (uintptr_t)name % MOST_NAMES;; at = (at + 1) % MOST_NAMES) {
        struct trace_point *point = &points[at];
        if (!__atomic_load_n(&point->name, __ATOMIC_ACQUIRE)) {
            lock_take(&adding);
            if (!point->name) {
                *point = (struct trace_point){.kind = TRACE_TIMED_CALL,
                                              .flags = TRACE_SYSTEM,
                                              .width = kind,
                                              .slot = TRANSFER_COUNT,
                                              .length = 1};
                __atomic_store_n(&point->name, name, __ATOMIC_RELEASE);
            }
            lock_release(&adding);
        }
        if (point->name == name)
            return point;
    }
}

/* A parallel region has a scope already: its instrumented body. */
bool timed_admit(struct thread *thread, const char *name, enum log_call_kind kind)
{
    struct tracer *tracer = thread->of_mode;
    if (tracer)
        tracer->timed_call = kind == LOG_CALL_PARALLEL ? NULL : point_named(name, kind);
    return true;
}

void timed_begin(struct thread *thread, uint64_t time)
{
    struct tracer *tracer = thread->of_mode;
    if (!tracer)
        return;
    lock_take(&tracer->guard);
    /* OMPT reports the end of a worker's last barrier only when its next region starts. */
    const bool outlasts_aggregation = tracer->leader && tracer->top == tracer->frames;
    const bool is_shown =
        tracer->timed_call && !outlasts_aggregation && tracer->top->state != FRAME_DEFERRED;
    tracer->timed_frames[thread->call_count - 1] =
        is_shown
            ? frames_push(tracer, thread, tracer->timed_call, tracer_present_call(tracer), time)
            : NULL;
    lock_release(&tracer->guard);
}

void timed_end(struct thread *thread, uint64_t time)
{
    struct tracer *tracer = thread->of_mode;
    const struct trace_frame *frame = tracer ? tracer->timed_frames[thread->call_count] : NULL;
    if (!frame)
        return;
    lock_take(&tracer->guard);
    tracer->timed_frames[thread->call_count] = NULL;
    frames_pop_to(tracer, thread, frame - 1, time);
    lock_release(&tracer->guard);
}

void timed_forget(struct tracer *tracer, struct thread *thread, const struct trace_frame *frame)
{
    for (size_t at = 0; at < MAX_OPEN_CALLS; at++) {
        if (tracer->timed_frames[at] == frame) {
            tracer->timed_frames[at] = NULL;
            thread->polled_from = 0; /* so the next poll is a call of its own */
        }
    }
}

/* The tracer, if its top frame is the innermost timed call. */
static struct tracer *tracer_in_call(const struct thread *thread)
{
    struct tracer *tracer = thread->of_mode;
    return tracer && thread->call_count &&
                   tracer->timed_frames[thread->call_count - 1] == tracer->top
               ? tracer
               : NULL;
}

void timed_sync_event(struct thread *thread, enum log_sync_event kind, uint64_t group)
{
    struct tracer *tracer = tracer_in_call(thread);
    if (tracer && !tracer->aggregation.root)
        TRACE_LOG_EVENT(tracer, thread, TRACE_LOG_SYNC_EVENT, 0, kind, group);
}

static bool only_posts(const char *name)
{
    return slice_starts_with(slice_of(name), "MPI_I") ||
           slice_starts_with(slice_of(name), "MPI_Start");
}

void timed_transfer(struct thread *thread, uintptr_t address, uint64_t bytes, bool write)
{
    struct tracer *tracer = tracer_in_call(thread);
    if (!tracer)
        return;
    const enum transfer transfer = bytes == 0                                   ? TRANSFER_UNKNOWN
                                   : only_posts(tracer->top->node->scope->name) ? TRANSFER_POSTED
                                   : write                                      ? TRANSFER_WRITE
                                                                                : TRANSFER_READ;
    bytes = MAX(bytes, 1);
    lock_take(&tracer->guard);
    accesses_take_range(tracer, thread, &transfers[transfer],
                        &(struct range){address, address + bytes - 1, .count = bytes});
    lock_release(&tracer->guard);
}
