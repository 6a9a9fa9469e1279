/*
 * Stands in for MPI_X and for PMPI_X. All Fortran bindings end in one or the other, with C's
 * handles, so they need no wrappers of their own. A call within a call is only passed on.
 */
#include "collect/runtime/log/queue.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/mpi/functions.h"
#include "collect/runtime/mpi/loader.h"
#include "collect/runtime/next.h"
#include "collect/runtime/thread_start.h"
#include "collect/runtime/timed/call_log.h"
#include "collect/runtime/timed/calls.h"

#define WORD_PARAMETERS                                                                        \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l

/* In the calling conventions of Linux, a function never notices arguments beyond its own. */
typedef int (*mpi_function)(WORD_PARAMETERS);

struct wrapped {
    struct call_type type;
    enum mpi_role role;
    unsigned word;
};

static _Atomic(const struct mpi_layer *) layer;
static THREAD_LOCAL uintptr_t outer_call; /* the stack mark of the call under way, or 0 */

bool mpi_sees_transfers(void)
{
    return layer != NULL;
}

static void log_rank(uint64_t rank)
{
    process_log((struct log_record){.kind = LOG_RANK, LOG_FIELDS(rank, true)});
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
    return (struct mpi_observer){thread, log_rank, log_message, log_sync_event,
                                 runtime_mode->on_transfer};
}

static int pass_on(mpi_function real, const uintptr_t *words)
{
    return real(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7],
                words[8], words[9], words[10], words[11]);
}

/* The word that points to a poll's answer, or 0 for a call that is no poll. */
static unsigned answer_word(enum mpi_role role)
{
    switch (role) {
    case ROLE_TEST:
        return 1;
    case ROLE_TESTALL:
    case ROLE_TESTSOME:
        return 2;
    case ROLE_TESTANY:
    case ROLE_IPROBE:
    case ROLE_IMPROBE:
        return 3;
    default:
        return 0;
    }
}

static void end_call(struct thread *thread, const struct mpi_call *call, uintptr_t stack_mark)
{
    const unsigned word = answer_word(call->role);
    if (word)
        calls_end_poll(thread, stack_mark,
                       call->succeeded && *(const int *)memory_at(call->words[word]) == 0);
    else
        calls_return_to(thread, stack_mark);
}

static void before(struct thread *thread, const struct wrapped *wrapped, struct mpi_call *call,
                   uintptr_t stack_mark)
{
    if (answer_word(call->role))
        calls_begin_poll(thread, &wrapped->type, stack_mark);
    else
        calls_begin(thread, &wrapped->type, stack_mark, 0);
    const struct mpi_observer observer = observer_for(thread);
    if (layer)
        layer->before(call, &observer);
}

static void after(struct thread *thread, struct mpi_call *call, uintptr_t stack_mark)
{
    if (call->role == ROLE_INIT && call->succeeded && !layer)
        layer = mpi_load_layer();
    const struct mpi_observer observer = observer_for(thread);
    if (layer)
        layer->after(call, &observer);
    end_call(thread, call, stack_mark);
}

__attribute__((noinline)) static int intercept(const struct wrapped *wrapped, mpi_function real,
                                               const uintptr_t words[MPI_MAX_WORDS])
{
    struct thread *thread = STACK_MARK < outer_call ? NULL : runtime_enter();
    if (!thread)
        return pass_on(real, words);

    struct mpi_call call; /* Most of it is scratch, which is slow to clear. */
    call.role = wrapped->role;
    call.word = wrapped->word;
    call.spilled = NULL;
    memcpy(call.words, words, sizeof call.words);
    before(thread, wrapped, &call, STACK_MARK);
    runtime_leave(thread);

    outer_call = STACK_MARK;
    const enum log_thread_role role = threads_start_as(LOG_THREAD_HELPER);
    const int result = pass_on(real, call.words);
    threads_start_as(role);
    outer_call = 0;

    call.succeeded = result == 0;
    thread = runtime_enter();
    if (thread) {
        after(thread, &call, STACK_MARK);
        runtime_leave(thread);
    }
    return result;
}

#define DEFINE_WRAPPER(symbol, wrapped)                                              \
    EXPORTED int symbol(WORD_PARAMETERS);                                            \
    int symbol(WORD_PARAMETERS)                                                      \
    {                                                                                \
        const uintptr_t words[MPI_MAX_WORDS] = {a, b, c, d, e, f, g, h, i, j, k, l}; \
        return intercept(&(wrapped), NEXT(symbol), words);                           \
    }

#define DEFINE_WRAPPERS(name, kind, role, word)                                  \
    static const struct wrapped wrapped_##name = {                               \
        {"MPI_" #name, LOG_CALL_##kind, HOLDS_LIBRARY_CODE}, ROLE_##role, word}; \
    DEFINE_WRAPPER(MPI_##name, wrapped_##name)                                   \
    DEFINE_WRAPPER(PMPI_##name, wrapped_##name)

MPI_FUNCTIONS(DEFINE_WRAPPERS)
