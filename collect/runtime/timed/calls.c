#include "collect/runtime/timed/calls.h"

#include "collect/runtime/mode.h"

void calls_push(struct thread *thread, struct open_call call, uint64_t time)
{
    thread->calls[thread->call_count++] = call;
    if (runtime_mode->begin_call)
        runtime_mode->begin_call(thread, time);
    else
        thread_log(thread, &(struct log_record){LOG_CALL, time ? time : thread_time(thread),
                                                LOG_FIELDS(call.frame)});
}

void calls_pop(struct thread *thread, uint64_t time)
{
    thread->call_count--;
    if (runtime_mode->end_call)
        runtime_mode->end_call(thread, time);
    else
        thread_log(thread, &(struct log_record){.kind = LOG_RETURN,
                                                .time = time ? time : thread_time(thread)});
}

void calls_end_polling(struct thread *thread)
{
    if (thread->polled_until)
        calls_pop(thread, thread->polled_until);
    thread->polled_until = 0;
}

/* Stacks grow downward, so the frames that are gone have the lower addresses. */
void calls_return_to(struct thread *thread, uintptr_t stack_mark)
{
    calls_end_polling(thread);
    while (thread->call_count) {
        const struct open_call *call = &thread->calls[thread->call_count - 1];
        if (call->content != HOLDS_NOTHING && (!call->stack_mark || call->stack_mark > stack_mark))
            break;
        calls_pop(thread, 0);
    }
}

void calls_end_all(struct thread *thread)
{
    calls_end_polling(thread);
    while (thread->call_count)
        calls_pop(thread, 0);
}

bool calls_are_in_library(const struct thread *thread)
{
    return thread->call_count &&
           thread->calls[thread->call_count - 1].content != HOLDS_PROGRAM_CODE;
}

bool calls_admit(struct thread *thread, const struct call_type *type, uintptr_t stack_mark)
{
    calls_return_to(thread, stack_mark);
    if (calls_are_in_library(thread) || thread->role == LOG_THREAD_HELPER ||
        thread->call_count == MAX_OPEN_CALLS)
        return false;
    if (runtime_mode->totals_only)
        return false;
    return !runtime_mode->on_call || runtime_mode->on_call(thread, type->name, type->kind);
}

void calls_log_sync_event(struct thread *thread, enum log_sync_event kind, uint64_t group)
{
    if (runtime_mode->on_sync_event)
        runtime_mode->on_sync_event(thread, kind, group);
    else
        thread_log(thread, &(struct log_record){.kind = LOG_SYNC_EVENT, LOG_FIELDS(kind, group)});
}

bool calls_begin(struct thread *thread, const struct call_type *type, uintptr_t stack_mark,
                 uint64_t time)
{
    if (!calls_admit(thread, type, stack_mark))
        return false;
    struct open_call call = {.frame = stack_name(thread, stack_capture(thread), type, 0),
                             .content = type->content,
                             .stack_mark = stack_mark};
    if (thread->call_count)
        call.via = thread->calls[thread->call_count - 1].via;
    calls_push(thread, call, time);
    return true;
}

bool call_begin_barrier(const struct call_type *type, uintptr_t stack_mark, uint64_t group)
{
    struct thread *thread = runtime_enter();
    if (!thread)
        return false;
    const bool begun = calls_begin(thread, type, stack_mark, 0);
    if (begun && group)
        calls_log_sync_event(thread, LOG_SYNC_EVENT_OF_THREADS, group);
    runtime_leave(thread);
    return begun;
}

bool call_begin(const struct call_type *type, uintptr_t stack_mark)
{
    return call_begin_barrier(type, stack_mark, 0);
}

void call_end(uintptr_t stack_mark)
{
    struct thread *thread = runtime_enter();
    if (!thread)
        return;
    calls_return_to(thread, stack_mark);
    runtime_leave(thread);
}

void call_note_if_slow(const struct call_type *type, uintptr_t stack_mark, uint64_t start,
                       uint64_t shortest)
{
    const uint64_t end = runtime_now();
    struct thread *thread = end - start >= shortest ? runtime_enter() : NULL;
    if (!thread)
        return;
    if (calls_begin(thread, type, stack_mark, start))
        calls_pop(thread, end);
    runtime_leave(thread);
}
