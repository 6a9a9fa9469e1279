/*
 * Stands in for MPI_X and for PMPI_X. All Fortran bindings end in one or the other, with C's
 * handles, so they need no wrappers of their own. A call within a call is only passed on.
 */
#include <fcntl.h>
#include <unistd.h>

#include "collect/runtime/log/queue.h"
#include "collect/runtime/memory/blocks.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/mpi/functions.h"
#include "collect/runtime/mpi/loader.h"
#include "collect/runtime/next.h"
#include "collect/runtime/thread_start.h"
#include "collect/runtime/timed/call_log.h"
#include "collect/runtime/timed/calls.h"
#include "collect/runtime/timed/io.h"

typedef int (*mpi_function)(WORD_PARAMETERS);

struct wrapped {
    struct call_type type;
    enum mpi_role role;
    unsigned word;
    bool is_large;
};

static _Atomic(const struct mpi_layer *) layer;
static pid_t layer_process;               /* the child of a fork is no rank */
static THREAD_LOCAL uintptr_t outer_call; /* the stack mark of the call under way, or 0 */

bool mpi_sees_transfers(void)
{
    return layer != NULL;
}

void mpi_describe(struct mpi_state *state)
{
    state->has_one_caller = false;
    state->in_flight = state->count = 0;
    if (layer && layer_process == getpid())
        layer->describe(state);
}

static void log_rank(uint64_t rank, uint64_t size)
{
    process_log((struct log_record){.kind = LOG_RANK, LOG_FIELDS(rank, true, size)});
}

/* A send dates from the start of its call, and a receive from now. */
static void log_message(struct thread *thread, enum log_kind kind, uint64_t peer, uint64_t channel,
                        uint64_t bytes)
{
    if (runtime_mode->totals_only)
        return;
    const bool has_start = kind == LOG_SEND && thread->call_count && !runtime_mode->begin_call;
    call_log_detail(thread, (struct log_record){kind, has_start ? 0 : thread_time(thread),
                                                LOG_FIELDS(peer, channel, bytes)});
}

static void log_sync_event(struct thread *thread, enum log_sync_event kind, uint64_t group)
{
    if (calls_are_in_library(thread))
        calls_log_sync_event(thread, kind, group);
}

static struct mpi_observer observer_for(struct thread *thread)
{
    return (struct mpi_observer){
        thread, log_rank, log_message, log_sync_event, runtime_mode->on_transfer, NULL};
}

static inline int pass_on(any_function real, const uintptr_t *words)
{
    return ((mpi_function)real)(words[0], words[1], words[2], words[3], words[4], words[5],
                                words[6], words[7], words[8], words[9], words[10], words[11],
                                words[12]);
}

static bool is_poll(const struct mpi_call *call)
{
    return call->role >= ROLE_POLL;
}

static bool concerns_layer(const struct mpi_call *call)
{
    return call->role > ROLE_FILE_CLOSE && call->role != ROLE_POLL && layer;
}

/* MPI-IO. An MPI_File is a pointer in every MPI, so this needs no layer. */

static THREAD_LOCAL struct {
    struct io_span span;
    struct file *file;
} file_call;

static bool is_on_file(const struct mpi_call *call)
{
    return call->role >= ROLE_FILE_OPEN && call->role <= ROLE_FILE_CLOSE && files_are_counted();
}

static uintptr_t file_handle_of(const struct mpi_call *call)
{
    const uintptr_t word = call->words[call->word];
    return call->role == ROLE_FILE || !word ? word : *(const uintptr_t *)memory_at(word);
}

static void begin_on_file(const struct mpi_call *call)
{
    file_call.file = call->role == ROLE_FILE_OPEN ? NULL : files_of_handle(file_handle_of(call));
    file_call.span = io_span_begin();
}

static void end_on_file(struct thread *thread, const struct mpi_call *call)
{
    if (call->role == ROLE_FILE_OPEN && call->succeeded) {
        /* ROMIO takes the type of the file system before the path, as in "lustre:/scratch". */
        const char *path = memory_at(call->words[1]);
        const char *type_end = path + strspn(path, "abcdefghijklmnopqrstuvwxyz2");
        file_call.file = files_at(AT_FDCWD, *type_end == ':' ? type_end + 1 : path, true);
        files_set_handle(file_handle_of(call), file_call.file);
    }
    io_span_end(thread, file_call.span, file_call.file, 1);
}

/* The writer may read the wait at any time, so it belongs to no call while it changes. */
static void describe_wait(struct thread *thread, struct mpi_call *call,
                          struct mpi_observer observer)
{
    struct mpi_wait *wait = observer.wait = &thread->wait;
    atomic_store_explicit(&wait->since, 0, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    wait->is_vague = false;
    wait->count = wait->bytes = 0;
    layer->before(call, &observer);
    if (thread->call_count)
        atomic_store_explicit(&wait->since, thread->calls[thread->call_count - 1].since,
                              memory_order_release);
}

static void before(struct thread *thread, const struct wrapped *wrapped, struct mpi_call *call,
                   uintptr_t stack_mark)
{
    if (is_poll(call)) {
        calls_begin_poll(thread, &wrapped->type, stack_mark);
    } else {
        runtime_resume_writer();
        calls_begin(thread, &wrapped->type, stack_mark, 0);
    }
    if (concerns_layer(call)) {
        const struct mpi_observer observer = observer_for(thread);
        if (is_poll(call))
            layer->before(call, &observer);
        else
            describe_wait(thread, call, observer);
    }
    if (is_on_file(call))
        begin_on_file(call);
}

static void after(struct thread *thread, struct mpi_call *call, any_function real,
                  uintptr_t stack_mark)
{
    static atomic_flag sought = ATOMIC_FLAG_INIT;
    const bool starts_mpi = call->role == ROLE_INIT || call->role == ROLE_SESSION_INIT;
    if (starts_mpi && call->succeeded && !atomic_flag_test_and_set(&sought)) {
        heap_is_loading = true;
        layer_process = getpid();
        layer = mpi_load_layer(real);
        heap_is_loading = false;
    }
    if (is_on_file(call))
        end_on_file(thread, call);
    const bool poll_failed =
        is_poll(call) && call->succeeded && *(const int *)memory_at(call->words[call->word]) == 0;
    if (concerns_layer(call) && (!poll_failed || call->spilled)) {
        const struct mpi_observer observer = observer_for(thread);
        layer->after(call, &observer);
    }
    if (is_poll(call))
        calls_end_poll(thread, stack_mark, poll_failed);
    else
        calls_return_to(thread, stack_mark);
}

/* An error handler may abort from within another call, and MPI_Abort() may call PMPI_Abort(). */
static void note_abort(const struct wrapped *wrapped, const struct mpi_call *call)
{
    static atomic_flag noted = ATOMIC_FLAG_INIT;
    if (wrapped->role == ROLE_ABORT && !atomic_flag_test_and_set(&noted))
        runtime_end(LOG_ENDING_ABORT, (int)call->words[wrapped->word]);
}

/* `call` has only its words yet. Most of it is scratch, which is slow to clear. */
__attribute__((noinline)) static int intercept(const struct wrapped *wrapped, any_function real,
                                               struct mpi_call *call)
{
    struct thread *thread = STACK_MARK < outer_call ? NULL : runtime_enter();
    if (!thread) {
        note_abort(wrapped, call);
        return pass_on(real, call->words);
    }
    call->role = wrapped->role;
    call->word = wrapped->word;
    call->is_large = wrapped->is_large;
    call->spilled = NULL;
    before(thread, wrapped, call, STACK_MARK);
    runtime_leave(thread);
    note_abort(wrapped, call);

    outer_call = STACK_MARK;
    const enum log_thread_role role = threads_start_as(LOG_THREAD_HELPER);
    const int result = pass_on(real, call->words);
    threads_start_as(role);
    outer_call = 0;

    call->succeeded = result == 0;
    thread = runtime_enter();
    if (thread) {
        after(thread, call, real, STACK_MARK);
        runtime_leave(thread);
    }
    return result;
}

#define DEFINE_WRAPPER(symbol, wrapped)                                                          \
    EXPORTED int symbol(WORD_PARAMETERS);                                                        \
    int symbol(WORD_PARAMETERS)                                                                  \
    {                                                                                            \
        struct mpi_call call;                                                                    \
        memcpy(call.words, (const uintptr_t[MPI_MAX_WORDS]){WORD_ARGUMENTS}, sizeof call.words); \
        return intercept(&(wrapped), NEXT_NAMED(#symbol), &call);                                \
    }

#define DEFINE_WRAPPERS(name, kind, role, word, is_large)                                  \
    static const struct wrapped wrapped_##name = {                                         \
        {"MPI_" #name, LOG_CALL_##kind, HOLDS_LIBRARY_CODE}, ROLE_##role, word, is_large}; \
    DEFINE_WRAPPER(MPI_##name, wrapped_##name)                                             \
    DEFINE_WRAPPER(PMPI_##name, wrapped_##name)

MPI_FUNCTIONS(DEFINE_WRAPPERS)
