#include "collect/runtime/log/writer.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/log/file.h"
#include "collect/runtime/log/resident.h"
#include "collect/runtime/log/status.h"
#include "collect/runtime/memory/pools.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/samples/sample_log.h"
#include "collect/runtime/timed/call_log.h"
#include "collect/runtime/usage/usage.h"

enum {
    TICKS_A_SECOND = 10,
    SECOND_NS = 1000 * 1000 * 1000,
    TICK_NS = SECOND_NS / TICKS_A_SECOND,
    /* A busy process writes twice a second. One that has been quiet may write at once. */
    TICKS_A_WRITE = 5,
    MOST_SAVED_TICKS = 3 * TICKS_A_WRITE,
    /* Requests to hurry are served no closer than this. */
    SHORTEST_PAUSE_NS = 10 * 1000 * 1000,
    LONGEST_WAIT_AT_A_SIGNAL_S = 2,
    LARGE_WRITE = 1 << 20,
    LARGEST_BACKLOG = LOG_DEFAULT_LIMIT,
    /* What is left of the periodic budget falls with this root of the run's length. */
    PERIODIC_DECAY = 8,
    /* By default it would take `ulimit -s`, often gigabytes, out of the job's `ulimit -v`. */
    STACK_SIZE = 8 * 1024 * 1024
};

enum request {
    REQUEST_WRITE = 1,
    REQUEST_CHECKPOINT = 2,
    REQUEST_FLUSH = 4,
    REQUEST_STOP = 8,
    REQUEST_SAMPLES = 16
};

static struct {
    pthread_t thread;
    pid_t tid;
    _Atomic pid_t process; /* in which it runs, or 0 */
    atomic_int requests;
    atomic_int flushes; /* that it has done on request */

    lock appending; /* guards the file. Its holder waits for no lock but the queues'. */
    lock working;   /* guards the checkpoints, and the rest of this */
    unsigned saved_ticks;
    uint64_t started;
    uint64_t next_periodic;
} writer;

static void take_checkpoint(enum checkpoint kind)
{
    sample_log_collect();
    threads_visit(call_log_checkpoint, kind);
    pools_checkpoint(kind);
    resident_checkpoint(kind);
    usage_checkpoint(kind);
}

/* The interval grows with the run and with a checkpoint's size, so that the budget lasts. */
static void take_periodic_checkpoint(uint64_t now)
{
    take_checkpoint(CHECKPOINT_PERIODIC);
    const size_t size = queue_length(QUEUE_PERIODIC);
    budget_spend(BUDGET_PERIODIC, size);
    const double share =
        (double)(PERIODIC_DECAY * size) / (double)(budget_left(BUDGET_PERIODIC) + 1);
    const uint64_t interval = (uint64_t)((double)(now - writer.started) * MIN(share, 1.0));
    writer.next_periodic = now + MAX(interval, SECOND_NS);
}

/* Records go after the definitions that they use, so those are collected last and written first. */
static void write_queues(enum queue tail_queue)
{
    const struct slice tail = queue_take(tail_queue);
    const struct slice periodic = queue_take(QUEUE_PERIODIC);
    threads_flush();
    lock_take(&writer.appending);
    file_append(queue_take(QUEUE_MAIN));
    file_append_to_tail(tail);
    file_append(periodic);
    lock_release(&writer.appending);
}

static void write_all(void)
{
    const uint64_t now = runtime_now();
    if (file_tail_length() && now >= writer.next_periodic && budget_left(BUDGET_PERIODIC))
        take_periodic_checkpoint(now);
    const enum queue old = queue_of_tail;
    if (file_tail_length() > budget_slot_size() / 2) {
        const uint64_t start = runtime_now();
        queue_of_tail = old == QUEUE_TAIL ? QUEUE_TAIL + 1 : QUEUE_TAIL;
        take_checkpoint(CHECKPOINT_NEW_SLOT);
        write_queues(old);
        lock_take(&writer.appending);
        file_switch_slots(start);
        lock_release(&writer.appending);
    }
    write_queues(queue_of_tail);
}

static void write_status(bool always)
{
    const struct slice chunk = status_take(always);
    lock_take(&writer.appending);
    file_write_status(chunk);
    lock_release(&writer.appending);
}

void writer_flush(void)
{
    lock_take(&writer.working);
    resident_sample(true);
    usage_sample(true);
    take_checkpoint(CHECKPOINT_FINAL);
    write_all();
    write_status(true);
    lock_release(&writer.working);
}

/* Returns whether the program still has a thread. */
static bool tick(void)
{
    runtime_repeat_signal();
    budget_refill(file_size(), TICKS_A_SECOND);
    const struct resident_sample sample = resident_sample(false);
    usage_sample(false);
    if (runtime_mode->tick)
        runtime_mode->tick();
    take_checkpoint(CHECKPOINT_TICK);
    threads_flush();

    writer.saved_ticks = MIN(writer.saved_ticks + 1, MOST_SAVED_TICKS);
    const bool has_news = queue_length(QUEUE_MAIN) || queue_length(queue_of_tail);
    if (has_news && (writer.saved_ticks >= TICKS_A_WRITE || sample.has_grown)) {
        writer.saved_ticks -= MIN(writer.saved_ticks, TICKS_A_WRITE);
        write_all();
    }
    write_status(false);
    return !sample.only_writer_left;
}

static void sleep_unless(int requests, uint64_t nanoseconds)
{
    syscall(SYS_futex, &writer.requests, FUTEX_WAIT_PRIVATE, requests,
            &(struct timespec){.tv_nsec = (long)nanoseconds});
}

static void *run(void *unused)
{
    (void)unused;
    runtime_ignore_thread();
    writer.tid = (pid_t)syscall(SYS_gettid);
    uint64_t next_tick = 0;
    bool has_program = true;
    while (has_program && file_is_writing()) {
        const int requests = atomic_exchange(&writer.requests, 0);
        if (requests & REQUEST_STOP)
            break;
        if (requests & REQUEST_FLUSH) {
            writer_flush();
            writer.flushes++;
            syscall(SYS_futex, &writer.flushes, FUTEX_WAKE_PRIVATE, INT_MAX);
            continue;
        }
        lock_take(&writer.working);
        if (requests & REQUEST_CHECKPOINT)
            take_checkpoint(CHECKPOINT_FINAL);
        if (requests & REQUEST_SAMPLES)
            sample_log_collect();
        if (requests & ~REQUEST_SAMPLES)
            write_all();
        if (runtime_now() >= next_tick) {
            has_program = tick();
            next_tick = runtime_now() + TICK_NS;
        }
        lock_release(&writer.working);
        if (requests & REQUEST_CHECKPOINT)
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = SHORTEST_PAUSE_NS}, NULL);
        const uint64_t now = runtime_now();
        if (has_program && now < next_tick)
            sleep_unless(0, next_tick - now);
    }
    if (!has_program)
        runtime_end_on_own_thread();
    return NULL;
}

static void request(enum request what)
{
    if (!(writer.requests & (int)what) && !atomic_fetch_or(&writer.requests, (int)what))
        syscall(SYS_futex, &writer.requests, FUTEX_WAKE_PRIVATE, 1);
}

void writer_hurry(void)
{
    request(REQUEST_CHECKPOINT);
}

void writer_request_collection(void)
{
    request(REQUEST_SAMPLES);
}

bool writer_await_flush(void)
{
    if (!writer.process) {
        writer_flush();
        return true;
    }
    const int before = writer.flushes;
    request(REQUEST_FLUSH);
    syscall(SYS_futex, &writer.flushes, FUTEX_WAIT_PRIVATE, before,
            &(struct timespec){.tv_sec = LONGEST_WAIT_AT_A_SIGNAL_S});
    return writer.flushes != before;
}

void writer_note_backlog(void)
{
    const size_t backlog = queue_length(QUEUE_MAIN);
    if (backlog < LARGE_WRITE)
        return;
    request(REQUEST_WRITE);
    if (backlog > LARGEST_BACKLOG || !writer.process) {
        lock_take(&writer.appending);
        file_append(queue_take(QUEUE_MAIN));
        lock_release(&writer.appending);
    }
}

static bool create_thread(void)
{
    pthread_attr_t modest;
    pthread_attr_init(&modest);
    pthread_attr_setstacksize(&modest, STACK_SIZE);
    /* The program's thread-local variables come out of that, and may not fit. */
    const bool created = pthread_create(&writer.thread, &modest, run, NULL) == 0 ||
                         pthread_create(&writer.thread, NULL, run, NULL) == 0;
    pthread_attr_destroy(&modest);
    return created;
}

void writer_start(void)
{
    if (!writer.started) {
        writer.started = runtime_now();
        writer.saved_ticks = MOST_SAVED_TICKS;
        /* This opens a file. On the new thread, that would race for the program's next descriptor.
         */
        resident_sample(true);
    }
    /* The thread inherits this mask, and so takes none of the program's signals. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    writer.requests = 0;
    writer.process = create_thread() ? getpid() : 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (writer.process)
        pthread_setname_np(writer.thread, "catscope");
    else
        runtime_warn(false, "no thread could be started, so the RSS is not sampled, and a kill "
                            "loses more of the log");
}

bool writer_stop(void)
{
    /* The child of vfork() shares this memory, but not the thread. */
    pid_t own = getpid();
    if (!atomic_compare_exchange_strong(&writer.process, &own, 0))
        return false;
    request(REQUEST_STOP);
    pthread_join(writer.thread, NULL);
    while (!task_is_gone(writer.tid))
        sched_yield();
    return true;
}

void writer_forget(void)
{
    memset(&writer, 0, sizeof writer);
}
