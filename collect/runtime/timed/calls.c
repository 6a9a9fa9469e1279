#include "collect/runtime/timed/calls.h"

#include "collect/runtime/mode.h"
#include "collect/runtime/timed/call_log.h"
#include "collect/runtime/timed/poll_clock.h"

enum {
    /* Polls from one place that follow this closely are one call: the pause is the loop's own. */
    LONGEST_PAUSE_IN_POLLING_NS = 150,
    /* After this many polls in a row have failed, further ones are only counted. */
    LOGGED_POLLS = 8
};

static void push(struct thread *thread, struct open_call call, uint64_t time, bool only_count)
{
    const uint64_t start = time                       ? time
                           : runtime_mode->begin_call ? runtime_now()
                                                      : thread_time(thread);
    call.since = thread->failed_polls ? thread->calls[thread->call_count].since : start;
    thread->calls[thread->call_count] = call;
    atomic_thread_fence(memory_order_release);
    thread->call_count++;
    if (runtime_mode->begin_call)
        runtime_mode->begin_call(thread, time);
    else
        call_log_begin(thread, call.frame, start, only_count);
}

void calls_push(struct thread *thread, struct open_call call, uint64_t time)
{
    thread->failed_polls = 0;
    push(thread, call, time, false);
}

void calls_pop(struct thread *thread, uint64_t time)
{
    thread->last_return = time                     ? time
                          : runtime_mode->end_call ? runtime_now()
                                                   : thread_time(thread);
    thread->call_count--;
    if (runtime_mode->end_call)
        runtime_mode->end_call(thread, time);
    else
        call_log_end(thread, thread->last_return);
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
        call_log_detail(thread,
                        (struct log_record){.kind = LOG_SYNC_EVENT, LOG_FIELDS(kind, group)});
}

static struct open_call locate(struct thread *thread, const struct call_type *type,
                               uintptr_t stack_mark)
{
    struct open_call call = {.frame = stack_name(thread, stack_capture(thread), type, 0),
                             .content = type->content,
                             .stack_mark = stack_mark};
    if (thread->call_count)
        call.via = thread->calls[thread->call_count - 1].via;
    return call;
}

bool calls_begin(struct thread *thread, const struct call_type *type, uintptr_t stack_mark,
                 uint64_t time)
{
    if (!calls_admit(thread, type, stack_mark))
        return false;
    calls_push(thread, locate(thread, type, stack_mark), time);
    return true;
}

/* It starts before its stack is known, so that our own cost does not pass for the program's work.
 */
void calls_begin_poll(struct thread *thread, const struct call_type *type, uintptr_t stack_mark)
{
    const uint64_t now = poll_clock_time(thread);
    const uintptr_t place = (uintptr_t)type ^ stack_mark;
    /* A clock that has run ahead waits in steps of 1 ns, and the pause is then unknown. */
    const uint64_t pause = now - thread->polled_until;
    if (thread->polled_until && thread->polled_from == place && pause > 1 &&
        pause < LONGEST_PAUSE_IN_POLLING_NS &&
        (runtime_mode->begin_call || call_log_resume(thread)))
        thread->polled_until = 0;
    else if (calls_admit(thread, type, stack_mark))
        push(thread, locate(thread, type, stack_mark), now, thread->failed_polls >= LOGGED_POLLS);
    thread->polled_from = place;
}

void calls_end_poll(struct thread *thread, uintptr_t stack_mark, bool has_failed)
{
    if (!has_failed || !thread->call_count ||
        thread->calls[thread->call_count - 1].stack_mark != stack_mark) {
        thread->failed_polls = 0;
        calls_return_to(thread, stack_mark);
        return;
    }
    thread->failed_polls += thread->failed_polls < LOGGED_POLLS;
    thread->polled_until = poll_clock_time(thread);
    if (!runtime_mode->begin_call)
        call_log_suspend(thread, thread->polled_until);
}

bool call_begin_barrier(const struct call_type *type, uintptr_t stack_mark, uint64_t group)
{
    struct thread *thread = runtime_enter();
    if (!thread)
        return false;
    runtime_resume_writer();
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
