/*
 * The library that `catscope record` preloads. It runs inside the user's process, so it never calls
 * malloc() for itself, preserves errno, uses little stack memory, and stops recording rather than
 * fail. Between the start and the end of the process, only its writer thread touches the file.
 *
 *   memory/ ─▶ a thread's buffer (thread.c), or totals by stack (memory/pools.c) ─┐
 *   timed/, mpi/, openmp/ ─▶ a thread's calls and their totals (timed/call_log.c) ─┤
 *                      samples/ ─▶ a thread's ring ─▶ samples/sample_log.c ────────┤
 *                          usage/ ─▶ totals by file and by thread ────────────────┤
 *                                        the file ◀─ log/writer.c ◀─ log/queue.c ◀─┘
 *
 * A wrapper does its own work between runtime_enter() and runtime_leave(). In between, the wrappers
 * that it reaches on the same thread only pass their calls on.
 *
 * Locks are taken in this order: the writer's, the samples', the list of threads, a thread's
 * guard, the pools' or those of usage/, the status's, the queues'.
 */
#ifndef COLLECT_RUNTIME_RUNTIME_H
#define COLLECT_RUNTIME_RUNTIME_H

#include <stdatomic.h>
#include <sys/types.h>
#include <time.h>

#include "collect/runtime/biased_lock.h"
#include "collect/runtime/log/checkpoint.h"
#include "collect/runtime/log/file.h"
#include "collect/runtime/mpi/layer.h"

/* The library is built with hidden symbols, but for those that carry this. */
#define EXPORTED __attribute__((visibility("default")))

/* The other models of thread-local storage allocate on first use. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

enum {
    MAX_OPEN_CALLS = 16
};

typedef uint32_t frame_id;

struct address_range {
    uintptr_t start;
    uintptr_t end;
};

static inline bool range_holds(struct address_range range, uintptr_t address)
{
    return address >= range.start && address < range.end;
}

/* What runs inside a timed call. */
enum call_content {
    HOLDS_NOTHING,      /* so that any event on its thread shows that it is over */
    HOLDS_LIBRARY_CODE, /* whose own calls are not logged */
    HOLDS_PROGRAM_CODE
};

/* A call that was logged and has not returned. */
struct open_call {
    frame_id frame;
    enum call_content content;
    uintptr_t stack_mark;     /* its wrapper's place on the stack, or 0 where it has no wrapper */
    struct address_range via; /* the library that calls the program's code, if not ours */
    uint64_t since;           /* of a failed poll: when the first of those in a row began */
};

struct code_place {
    uint32_t module; /* 0 for code outside any, such as a JIT's */
    uint64_t address;
};

struct frame {
    uintptr_t address; /* of the return; 0 for a timed call */
    frame_id parent;
    uint32_t pools[LOG_SPACE_COUNT]; /* of its blocks, or 0 */
    struct code_place place;         /* as it was logged */
    const struct call_type *type;    /* of a timed call */
};

/* Only its own thread uses one, but for the parts that a lock guards. */
struct thread {
    uint32_t stream;
    pid_t tid;
    uint32_t number;
    enum log_thread_role role;
    int *errno_location;
    int program_errno;
    uintptr_t stack_end; /* the lowest and highest address of its stack memory; 0 if unknown */
    uintptr_t stack_top;
    uint64_t clock;  /* of `buffer` */
    uint64_t latest; /* the last time that thread_time() gave */
    uint64_t last_address;
    struct frame *frames; /* by id */
    size_t frame_capacity;
    struct frame_table *frame_table;
    struct stack_cache *stack_cache;
    struct open_call calls[MAX_OPEN_CALLS];
    size_t call_count;
    _Atomic uint64_t working; /* the processor time of its samples outside timed calls */
    uint64_t last_return;     /* when it last left a timed call, or else began */
    uint64_t polled_until;    /* if not 0, the innermost open call is a series of failed polls */
    uintptr_t polled_from;    /* the code that makes them */
    unsigned failed_polls;    /* in a row, from any place */
    atomic_bool holds_guard;  /* its flags for the biased locks */
    atomic_bool holds_pools;
    atomic_bool holds_shard;
    void *of_mode; /* for the mode to use */

    struct biased_lock guard; /* of these two, which the writer reads */
    struct call_log *call_log;
    struct deferred_changes *deferred;

    struct thread *next;
    size_t flushed; /* under the queues' lock */
    atomic_size_t filled;
    atomic_bool unwinding;
    atomic_bool ended;
    bool is_spent; /* its mode does not let another thread continue its stream */
    struct mpi_wait wait;
    char buffer[LOG_LONGEST_CHUNK];
};

static inline uint64_t runtime_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* runtime.c */

extern THREAD_LOCAL struct thread *runtime_thread;
extern THREAD_LOCAL bool runtime_inside;
extern atomic_bool runtime_has_pending_work; /* for runtime_leave() */

struct thread *runtime_enter_new_thread(void);
void runtime_do_pending_work(void);

/* The calling thread; or NULL if nothing is being recorded, or it is inside the runtime already. */
static inline struct thread *runtime_enter(void)
{
    struct thread *thread = runtime_thread;
    if (runtime_inside || (thread && !file_is_writing()))
        return NULL;
    if (!thread)
        return runtime_enter_new_thread();
    runtime_inside = true;
    atomic_signal_fence(memory_order_seq_cst);
    thread->program_errno = *thread->errno_location;
    return thread;
}

/* Restores the errno that runtime_enter() found, or that the wrapper left in `program_errno`. */
static inline void runtime_leave(struct thread *thread)
{
    if (atomic_load_explicit(&runtime_has_pending_work, memory_order_relaxed))
        runtime_do_pending_work();
    *thread->errno_location = thread->program_errno;
    atomic_signal_fence(memory_order_seq_cst);
    runtime_inside = false;
}

/* Whether the calling thread is between those two. */
bool runtime_is_inside(void);

/* Whether the process's ending is in the log. Its exit handlers may still run. */
bool runtime_has_ended(void);

/* Keeps the wrappers off the calling thread for good. It is for the runtime's own threads. */
void runtime_ignore_thread(void);

/* Logs how the process ends. From then on, each record of the calling thread is written at once. */
void runtime_end(enum log_ending ending, int status);

/*
 * The same in the handler of a fatal signal. Inside the runtime, one that `can_wait` is put off:
 * this then gives false, and the signal comes again as the thread leaves, or else at the writer's
 * next tick.
 */
bool runtime_end_by_signal(int number, bool can_wait);

/* Sends the signal that was put off, if there is one. */
void runtime_repeat_signal(void);

/* runtime_end() on the writer thread, once it is the last, whose return makes the process exit. */
void runtime_end_on_own_thread(void);

/*
 * Python 3.12 warns if a process has threads as it forks, so the writer stops for Python's fork.
 * Wrappers of calls that may block for long call this first, which starts it again.
 */
void runtime_resume_writer(void);

/* Logs a warning for the importer to show, and prints it too if `aloud`. */
void runtime_warn(bool aloud, const char *format, ...) PRINTF_LIKE(2, 3);

/* thread.c */

/* For the thread itself. Others go through threads_visit(). */
static inline void thread_lock(struct thread *thread)
{
    biased_lock_take(&thread->guard, &thread->holds_guard);
}

static inline void thread_unlock(struct thread *thread)
{
    biased_lock_release(&thread->guard, &thread->holds_guard);
}

/* The state for the calling thread, which may be that of one that has exited. NULL without memory.
 */
struct thread *thread_create(enum log_thread_role role);

/* The time for the thread's next record: now, but after its last one. */
uint64_t thread_time(struct thread *thread);

/* Returns the record's size. */
size_t thread_log(struct thread *thread, const struct log_record *record);

/* Delta-encodes an address. Call it once for each, in the order of the fields. */
uint64_t thread_address_step(struct thread *thread, uintptr_t address);

/* Queues the calling thread's buffer, so that its records come before any that are queued later. */
void thread_flush(struct thread *thread);

/* The same for any thread, whose buffer stays as full as it is. */
void thread_queue_buffer(struct thread *thread);

/* Queues what all threads have logged, and releases those that have exited. */
void threads_flush(void);

/* Calls `visit` for each thread, with its guard held. */
void threads_visit(void (*visit)(struct thread *thread, enum checkpoint kind),
                   enum checkpoint kind);

/* Waits, for a bounded time, until no other thread is unwinding its stack. */
void threads_await_unwinding(void);

/* In the child of a fork: drops the parent's threads, with what they had not written. */
void threads_forget(void);

#endif
