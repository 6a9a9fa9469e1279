/*
 * The library that `catscope record` preloads. It is a guest in someone else's process, so it
 * takes no memory from malloc() for itself, keeps errno, spares the stack, and stops recording
 * rather than fail. The light mode installs no signal handler.
 *
 *   wrappers (heap.c, waits.c, ...) ─▶ a thread's buffer (thread.c) ─▶ the file (file.c)
 *                                                  ▲ flushed ten times a second by sampler.c
 *
 * A wrapper does its own work between runtime_enter() and runtime_leave(). In between, the wrappers
 * that it reaches on the same thread only pass their calls on.
 */
#ifndef COLLECT_RUNTIME_RUNTIME_H
#define COLLECT_RUNTIME_RUNTIME_H

#include <stdatomic.h>
#include <sys/types.h>
#include <time.h>

#include "collect/formats/log.h"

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
};

/* Only its own thread uses one, but for the part that the file's lock guards. */
struct thread {
    uint32_t stream;
    pid_t tid;
    enum log_thread_role role;
    int program_errno;
    uint64_t clock;
    uint64_t last_address;
    struct frame_table *frames;
    struct open_call calls[MAX_OPEN_CALLS];
    size_t call_count;
    uint64_t polled_until; /* if not 0, the innermost open call is a run of fruitless polls */
    uintptr_t polled_from; /* the code that makes them */
    void *of_mode;         /* for the mode to use */

    struct thread *next; /* under the lock, as is `flushed` */
    size_t flushed;
    atomic_size_t filled;
    atomic_bool unwinding;
    atomic_bool ended;
    char buffer[LOG_LONGEST_CHUNK];
};

static inline uint64_t runtime_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* runtime.c */

/* The calling thread; or NULL if nothing is being recorded, or the runtime is at work already. */
struct thread *runtime_enter(void);

/* Puts back the errno that runtime_enter() found, or that the wrapper left in `program_errno`. */
void runtime_leave(struct thread *thread);

/* Whether the calling thread is between those two. */
bool runtime_is_inside(void);

/* Keeps the wrappers off the calling thread for good. It is for the runtime's own threads. */
void runtime_ignore_thread(void);

/* Logs how the process ends, and from then on writes each record at once. */
void runtime_end(enum log_ending ending, int status);

/* The same on the sampler's thread once it is the last, whose return makes the process exit. */
void runtime_end_on_own_thread(void);

/* Logs a warning for the importer to show, and prints it too if `aloud`. */
void runtime_warn(bool aloud, const char *format, ...) PRINTF_LIKE(2, 3);

/* thread.c */

/* NULL if there is no memory. */
struct thread *thread_create(enum log_thread_role role);

/* The time for the thread's next record: now, but after its last one. */
uint64_t thread_time(const struct thread *thread);

void thread_log(struct thread *thread, const struct log_record *record);

/* An address as the log wants it. Call it once for each, in the order of the fields. */
uint64_t thread_address_step(struct thread *thread, uintptr_t address);

void thread_flush(struct thread *thread);

/* Writes what all threads have logged, and releases those that are gone. */
void threads_flush(void);

/* Waits, for a bounded time, until no other thread is walking its stack. Hold the file's lock. */
void threads_await_unwinding(void);

/* In the child of a fork: drops the parent's threads, with what they had not written. */
void threads_forget(void);

#endif
