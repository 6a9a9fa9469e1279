/* Each thread fills its own buffer without a lock. Any thread may queue the filled part. */
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/vec.h"
#include "collect/runtime/log/writer.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/stacks/stack.h"
#include "collect/runtime/thread_start.h"
#include "collect/runtime/timed/call_log.h"

enum {
    LONGEST_WAIT_FOR_UNWINDING_NS = 200 * 1000 * 1000
};

static lock list_lock;
static struct thread *threads;
static uint32_t last_stream;

static bool has_exited(const struct thread *thread)
{
    return thread->ended && task_is_gone(thread->tid);
}

/*
 * In the light mode a thread takes over the stream, frames and totals of one that has exited, so
 * that neither memory nor the log grows with the number of threads that come and go.
 */
static bool reuses_threads(void)
{
    if (runtime_mode->merges_threads)
        return runtime_mode->merges_threads();
    return !runtime_mode->begin_thread && !runtime_mode->end_thread;
}

static struct thread *add_thread(enum log_thread_role role)
{
    struct thread *thread = pages_reserve(sizeof *thread);
    if (!thread)
        return NULL;
    thread->role = role;
    thread->stream = ++last_stream;
    if (!call_log_create(thread))
        return NULL;
    thread->next = threads;
    threads = thread;
    return thread;
}

struct thread *thread_create(enum log_thread_role role)
{
    lock_take(&list_lock);
    struct thread *thread = reuses_threads() ? threads : NULL;
    while (thread && (thread->role != role || !has_exited(thread) || thread->is_spent))
        thread = thread->next;
    const bool is_new = !thread;
    if (is_new)
        thread = add_thread(role);
    if (thread) {
        thread->tid = (pid_t)syscall(SYS_gettid);
        thread->ended = false;
    }
    lock_release(&list_lock);
    if (!thread)
        return NULL;

    const struct address_range stack = threads_own_stack();
    thread->stack_end = stack.start;
    thread->stack_top = stack.end;
    thread->number = role == LOG_THREAD_HELPER ? 0 : threads_own_number();
    thread->last_return = thread_time(thread);
    const struct log_record start = {LOG_THREAD, thread->last_return,
                                     LOG_FIELDS((uint64_t)thread->tid, role, thread->number)};
    if (is_new)
        thread_log(thread, &start);
    if (is_new || !runtime_mode->merges_threads)
        call_log_begin_thread(thread, &start, is_new);
    return thread;
}

uint64_t thread_time(struct thread *thread)
{
    const uint64_t now = runtime_now();
    thread->latest = MAX(now, MAX(thread->latest, thread->clock) + 1);
    return thread->latest;
}

static void queue_filled(struct thread *thread)
{
    const size_t filled = atomic_load_explicit(&thread->filled, memory_order_acquire);
    queue_add(QUEUE_MAIN, thread->stream,
              (struct slice){thread->buffer + thread->flushed, filled - thread->flushed});
    thread->flushed = filled;
}

void thread_queue_buffer(struct thread *thread)
{
    lock_take(&queue_lock);
    queue_filled(thread);
    lock_release(&queue_lock);
}

void thread_flush(struct thread *thread)
{
    lock_take(&queue_lock);
    queue_filled(thread);
    thread->flushed = 0;
    thread->filled = 0;
    lock_release(&queue_lock);
    writer_note_backlog();
}

size_t thread_log(struct thread *thread, const struct log_record *record)
{
    char *start = thread->buffer + atomic_load_explicit(&thread->filled, memory_order_relaxed);
    const char *end = log_put_record(start, record, &thread->clock);
    const size_t filled = (size_t)(end - thread->buffer);
    atomic_store_explicit(&thread->filled, filled, memory_order_release);
    if (filled + LOG_LONGEST_RECORD > sizeof thread->buffer)
        thread_flush(thread);
    return (size_t)(end - start);
}

uint64_t thread_address_step(struct thread *thread, uintptr_t address)
{
    const uint64_t step = zigzag_encode(address - thread->last_address);
    thread->last_address = address;
    return step;
}

void threads_flush(void)
{
    lock_take(&list_lock);
    for (struct thread **link = &threads; *link;) {
        struct thread *thread = *link;
        const bool is_gone = (!reuses_threads() || thread->is_spent) && has_exited(thread);
        thread_queue_buffer(thread);
        if (is_gone && call_log_release(thread)) {
            *link = thread->next;
            stack_release(thread);
            syscall(SYS_munmap, thread, sizeof *thread);
        } else {
            link = &thread->next;
        }
    }
    lock_release(&list_lock);
}

void threads_visit(void (*visit)(struct thread *thread, enum checkpoint kind), enum checkpoint kind)
{
    lock_take(&list_lock);
    for (struct thread *thread = threads; thread; thread = thread->next) {
        biased_lock_take(&thread->guard, NULL);
        visit(thread, kind);
        biased_lock_release(&thread->guard, NULL);
    }
    lock_release(&list_lock);
}

void threads_await_unwinding(void)
{
    const uint64_t deadline = runtime_now() + LONGEST_WAIT_FOR_UNWINDING_NS;
    lock_take(&list_lock);
    for (const struct thread *thread = threads; thread; thread = thread->next)
        while (thread->unwinding && runtime_now() < deadline)
            sched_yield();
    lock_release(&list_lock);
}

/* Their pages stay: a wrapper that is under way in the child may still point to its thread. */
void threads_forget(void)
{
    list_lock = 0;
    threads = NULL;
    last_stream = 0;
}
