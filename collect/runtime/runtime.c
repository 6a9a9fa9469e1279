/* When the runtime records: its start, each thread's first call, forks and the end. */
#include "collect/runtime/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/runtime/linking/lookups.h"
#include "collect/runtime/log/file.h"
#include "collect/runtime/log/identity.h"
#include "collect/runtime/log/resident.h"
#include "collect/runtime/log/status.h"
#include "collect/runtime/log/writer.h"
#include "collect/runtime/memory/blocks.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/next.h"
#include "collect/runtime/samples/sample_log.h"
#include "collect/runtime/samples/sampler.h"
#include "collect/runtime/signals.h"
#include "collect/runtime/stacks/modules.h"
#include "collect/runtime/stacks/stack.h"
#include "collect/runtime/thread_start.h"
#include "collect/runtime/timed/call_log.h"
#include "collect/runtime/timed/calls.h"
#include "collect/runtime/timed/io.h"
#include "collect/runtime/usage/processors.h"

enum {
    /*
     * Python counts the threads just after its fork, and allocates before that. This is processor
     * time, so that a busy host does not cut the pause short.
     */
    PAUSE_FOR_PYTHON_NS = 50 * 1000 * 1000
};

enum phase {
    PHASE_UNOPENED, /* other libraries allocate before our constructor runs, so any call may open */
    PHASE_RECORDING,
    PHASE_ENDED,
    PHASE_OFF
};

static _Atomic(enum phase) phase;
static lock opening;
static pid_t recorded_pid; /* The child of vfork() shares our memory, but has another. */
static bool is_constructed;
static bool is_forked;
static char folder[PATH_MAX]; /* a copy, since the program may change its environment */
static pthread_key_t thread_end_key;
static bool is_python;
static _Atomic uint64_t writer_paused_at; /* or 0 */

static atomic_int put_off_signal;

atomic_bool runtime_has_pending_work;
THREAD_LOCAL struct thread *runtime_thread;
THREAD_LOCAL bool runtime_inside;
static THREAD_LOCAL bool ends_process;
static THREAD_LOCAL bool has_suspended_for_fork;

static void end_thread(void *state)
{
    (void)state;
    sampler_end_thread();
    struct thread *thread = runtime_enter();
    if (!thread)
        return;
    calls_end_all(thread);
    if (runtime_mode->end_thread)
        runtime_mode->end_thread(thread);
    call_log_end_thread(thread);
    processors_end_thread();
    thread->ended = true;
    runtime_leave(thread);
}

static bool open_log(void)
{
    if (!is_forked) {
        const char *wanted = getenv(LOG_FOLDER_VARIABLE);
        /* Open MPI starts its daemon for a program that has no launcher. */
        for (const char *const *daemon = WORDS("orted", "prted", "prte"); *daemon; daemon++)
            if (strcmp(program_invocation_short_name, *daemon) == 0)
                return false;
        if (!wanted || !*wanted || pthread_key_create(&thread_end_key, end_thread) != 0)
            return false;
        snprintf(folder, sizeof folder, "%s", wanted);
        mode_choose(getenv(LOG_MODE_VARIABLE));
        recorded_pid = getpid();
    }
    return identity_open_log(folder, is_forked);
}

/* What needs threads and the loader, neither of which works while libraries are being set up. */
static void start(struct thread *thread)
{
    stack_load_unwinder();
    /* The import looks in the program for static arrays, even if no logged stack reaches it. */
    modules_locate(getauxval(AT_ENTRY));
    biased_lock_prepare();
    writer_start();
    sampler_begin_thread(thread);
    if (runtime_mode->start)
        runtime_mode->start(thread);
}

static struct thread *adopt_thread(void)
{
    lock_take(&opening);
    const bool opens = phase == PHASE_UNOPENED;
    if (opens)
        phase = open_log() ? PHASE_RECORDING : PHASE_OFF;
    lock_release(&opening);

    struct thread *thread = phase == PHASE_OFF ? NULL : thread_create(threads_own_role());
    if (!thread)
        return NULL;
    thread->errno_location = &errno;
    runtime_thread = thread;
    pthread_setspecific(thread_end_key, thread);
    processors_begin_thread(thread);
    if (runtime_mode->begin_thread)
        runtime_mode->begin_thread(thread);
    if (opens && is_constructed)
        start(thread);
    else if (!opens)
        sampler_begin_thread(thread);
    return thread;
}

/* The loader allocates before there is an environment to read. */
static bool can_open(void)
{
    return is_forked ? getpid() == recorded_pid : environ != NULL;
}

struct thread *runtime_enter_new_thread(void)
{
    const enum phase now = atomic_load_explicit(&phase, memory_order_relaxed);
    if (now == PHASE_OFF || !(now == PHASE_UNOPENED ? can_open() : file_is_writing()))
        return NULL;
    runtime_inside = true;
    atomic_signal_fence(memory_order_seq_cst);
    const int program_errno = errno;
    struct thread *thread = adopt_thread();
    if (thread) {
        thread->program_errno = program_errno;
    } else {
        errno = program_errno;
        runtime_inside = false;
    }
    return thread;
}

static uint64_t processor_time(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

void runtime_do_pending_work(void)
{
    if (ends_process)
        writer_flush();
    const uint64_t paused_at = writer_paused_at;
    if (paused_at && processor_time() - paused_at > PAUSE_FOR_PYTHON_NS)
        runtime_resume_writer();
    if (put_off_signal) {
        runtime_inside = false;
        raise(put_off_signal);
    }
}

void runtime_repeat_signal(void)
{
    if (put_off_signal)
        kill(getpid(), put_off_signal);
}

bool runtime_is_inside(void)
{
    return runtime_inside;
}

bool runtime_has_ended(void)
{
    return phase == PHASE_ENDED;
}

void runtime_ignore_thread(void)
{
    runtime_inside = true;
}

void runtime_end(enum log_ending ending, int status)
{
    const bool needs_log = phase != PHASE_UNOPENED || runtime_mode->counts_alone ||
                           (ending == LOG_ENDING_EXIT && sampler_has_samples());
    struct thread *thread = needs_log && getpid() == recorded_pid ? runtime_enter() : NULL;
    if (!thread)
        return;
    if (ending != LOG_ENDING_NONE && phase != PHASE_ENDED && runtime_mode->finish)
        runtime_mode->finish(thread);
    calls_end_polling(thread);
    phase = ending == LOG_ENDING_NONE ? PHASE_RECORDING : PHASE_ENDED;
    /* The kernel keeps one byte of an exit status, but MPI_Abort() takes any int. */
    const uint32_t code = ending == LOG_ENDING_ABORT ? (uint32_t)status : (uint8_t)status;
    process_log((struct log_record){.kind = LOG_END, LOG_FIELDS(ending, code)});
    ends_process = true;
    runtime_has_pending_work = true;
    runtime_leave(thread);
    ends_process = ending != LOG_ENDING_NONE;
}

/* The signal is written first, since the stack may be too damaged to unwind. */
bool runtime_end_by_signal(int number, bool can_wait)
{
    if (getpid() != recorded_pid || phase == PHASE_UNOPENED || !file_is_writing())
        return true;
    if (runtime_inside && can_wait) {
        runtime_has_pending_work = true;
        return atomic_exchange(&put_off_signal, number) != 0;
    }
    put_off_signal = 0;
    struct thread *thread = runtime_enter();
    process_log(
        (struct log_record){.kind = LOG_END, LOG_FIELDS(LOG_ENDING_SIGNAL, (uint64_t)number)});
    if (writer_await_flush() && thread) {
        calls_end_polling(thread);
        const frame_id frame = stack_capture(thread);
        if (runtime_mode->finishes_at_signal && phase != PHASE_ENDED)
            runtime_mode->finish(thread);
        thread_queue_buffer(thread);
        process_log((struct log_record){
            .kind = LOG_END,
            LOG_FIELDS(LOG_ENDING_SIGNAL, (uint64_t)number, thread->stream, frame)});
        writer_await_flush();
    }
    return true;
}

void runtime_end_on_own_thread(void)
{
    threads_become_helper();
    runtime_inside = false;
    runtime_end(LOG_ENDING_EXIT, 0);
    runtime_inside = true;
}

void runtime_resume_writer(void)
{
    if (atomic_load_explicit(&writer_paused_at, memory_order_relaxed) &&
        atomic_exchange(&writer_paused_at, 0)) {
        writer_start();
        runtime_has_pending_work = phase == PHASE_ENDED || put_off_signal;
    }
}

void runtime_warn(bool aloud, const char *format, ...)
{
    char text[ERROR_MESSAGE_SIZE];
    FORMAT_INTO(text, format);
    process_log((struct log_record){.kind = LOG_WARNING, .text = slice_of(text)});
    if (aloud)
        dprintf(STDERR_FILENO, "catscope: warning: %s\n", text);
}

/* A child that inherited the loader's lock from a thread that is unwinding would hang. */
static void before_fork(void)
{
    has_suspended_for_fork = !runtime_inside && file_is_writing();
    if (!has_suspended_for_fork)
        return;
    runtime_inside = true;
    stack_suspend_unwinding(true);
    threads_await_unwinding();
    sample_log_await_collection();
    if (is_python && writer_stop()) {
        writer_paused_at = processor_time();
        runtime_has_pending_work = true;
    }
    runtime_inside = false;
}

static void after_fork_in_parent(void)
{
    if (has_suspended_for_fork)
        stack_suspend_unwinding(false);
    /* The fork of a large process takes longer than the pause. */
    uint64_t paused_at = writer_paused_at;
    if (paused_at)
        atomic_compare_exchange_strong(&writer_paused_at, &paused_at, processor_time());
}

/* The child opens its log with its first event, since most children only exec. */
static void after_fork_in_child(void)
{
    file_forget();
    threads_forget();
    threads_restart_numbers();
    stack_forget();
    blocks_forget();
    queue_forget();
    resident_forget();
    status_forget();
    usage_forget();
    writer_forget();
    writer_paused_at = 0;
    put_off_signal = 0;
    ends_process = false;
    runtime_has_pending_work = false;
    runtime_thread = NULL;
    opening = 0;
    is_forked = true;
    recorded_pid = getpid();
    phase = PHASE_UNOPENED;
    sampler_restart();
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    runtime_end(LOG_ENDING_EXIT, status);
}

__attribute__((constructor)) static void construct(void)
{
    struct thread *thread = runtime_enter();
    next_find_linked();
    if (!thread)
        return;
    is_constructed = true;
    is_python = lookups_find(RTLD_DEFAULT, "Py_Version") != NULL;
    dlerror();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    /* Registered this early, it runs after every destructor. */
    on_exit(at_exit, NULL);
    start(thread);
    signals_catch_fatal();
    heap_check_interposed();
    io_watch_streams();
    runtime_leave(thread);
}
