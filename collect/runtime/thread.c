/* Each thread fills its own buffer without a lock. Any thread may write out the filled part. */
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/runtime/log/file.h"
#include "collect/runtime/stacks/stack.h"
#include "collect/runtime/thread_start.h"

enum {
    LONGEST_WAIT_FOR_UNWINDING_NS = 200 * 1000 * 1000
};

static struct thread *threads;
static uint32_t last_stream;

struct thread *thread_create(enum log_thread_role role)
{
    struct thread *thread = pages_take(sizeof *thread);
    if (!thread)
        return NULL;
    thread->tid = (pid_t)syscall(SYS_gettid);
    thread->role = role;

    lock_take(&file_lock);
    thread->stream = ++last_stream;
    thread->next = threads;
    threads = thread;
    lock_release(&file_lock);

    thread_log(thread, &(struct log_record){
                           LOG_THREAD, runtime_now(),
                           LOG_FIELDS((uint64_t)thread->tid, role,
                                      role == LOG_THREAD_HELPER ? 0 : threads_own_number())});
    return thread;
}

uint64_t thread_time(const struct thread *thread)
{
    const uint64_t now = runtime_now();
    return now > thread->clock ? now : thread->clock + 1;
}

static void write_filled(struct thread *thread)
{
    const size_t filled = atomic_load_explicit(&thread->filled, memory_order_acquire);
    if (filled > thread->flushed)
        file_write_chunk(thread->stream, (struct slice){thread->buffer + thread->flushed,
                                                        filled - thread->flushed});
    thread->flushed = filled;
}

void thread_flush(struct thread *thread)
{
    lock_take(&file_lock);
    write_filled(thread);
    thread->flushed = 0;
    thread->filled = 0;
    lock_release(&file_lock);
}

void thread_log(struct thread *thread, const struct log_record *record)
{
    char *start = thread->buffer + atomic_load_explicit(&thread->filled, memory_order_relaxed);
    const size_t filled = (size_t)(log_put_record(start, record, &thread->clock) - thread->buffer);
    atomic_store_explicit(&thread->filled, filled, memory_order_release);
    if (filled + LOG_LONGEST_RECORD > sizeof thread->buffer)
        thread_flush(thread);
}

uint64_t thread_address_step(struct thread *thread, uintptr_t address)
{
    const uint64_t step = zigzag_encode(address - thread->last_address);
    thread->last_address = address;
    return step;
}

static void release(struct thread *thread)
{
    stack_release(thread);
    pages_release(thread, sizeof *thread);
}

void threads_flush(void)
{
    lock_take(&file_lock);
    for (struct thread **link = &threads; *link;) {
        struct thread *thread = *link;
        const bool gone = thread->ended && task_is_gone(thread->tid);
        write_filled(thread);
        if (gone) {
            *link = thread->next;
            release(thread);
        } else {
            link = &thread->next;
        }
    }
    lock_release(&file_lock);
}

void threads_await_unwinding(void)
{
    const uint64_t deadline = runtime_now() + LONGEST_WAIT_FOR_UNWINDING_NS;
    for (const struct thread *thread = threads; thread; thread = thread->next)
        while (thread->unwinding && runtime_now() < deadline)
            sched_yield();
}

/* Their pages stay: a wrapper that is under way in the child may still point to its thread. */
void threads_forget(void)
{
    threads = NULL;
    last_stream = 0;
}
