/* The recorders' life cycle: threads, forks, libraries, and when the trees are logged. */
#include "collect/runtime/calls/recorder.h"

#include <link.h>
#include <pthread.h>

#include "base/vec.h"
#include "collect/runtime/calls/guard.h"
#include "collect/runtime/calls/machine.h"
#include "collect/runtime/linking/visibility.h"
#include "collect/runtime/memory/bypasses.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/mode_budget.h"
#include "collect/runtime/sanitizers.h"
#include "collect/runtime/system.h"

enum {
    /*
     * A small tree is logged at every tick. For a large one the interval grows with its bytes, so
     * that a run of days leaves a small log; but a kill loses at most a twentieth of the run,
     * until the log nears its limit.
     */
    NANOSECONDS_PER_BYTE = 1000 * 1000,
    LARGEST_LOSS_DIVISOR = 20
};

extern const struct mode burst_mode;

atomic_bool recorder_is_wanted;
atomic_uint recorder_unloads;
THREAD_LOCAL struct recorder *recorder_of_thread;

static struct burst_settings settings;

static struct {
    lock held;
    struct recorder *first;
    uint64_t started;
    uint64_t next_checkpoint;
} all;

/* Hold the lock. The recorder is freed once its thread is gone, unless the next is to have it. */
static void retire(struct thread *thread, struct recorder *recorder)
{
    thread->is_spent = recorder->has_ended = !mode_budget_merges_threads();
    recorder->calls_to_skip = calls_to_skip;
    thread->of_mode = recorder->has_ended ? NULL : recorder;
}

static struct recorder *create(struct thread *thread)
{
    struct recorder *inherited = thread->of_mode;
    if (inherited) {
        calls_to_skip += inherited->calls_to_skip;
        return inherited;
    }
    const bool bursts = runtime_mode == &burst_mode;
    struct call_arena arena = {0};
    struct recorder *recorder = call_arena_take(&arena, sizeof *recorder);
    if (!recorder ||
        !schedule_init(&recorder->schedule, bursts ? &settings : NULL, &arena, thread->stream)) {
        call_arena_release(&arena);
        runtime_warn(false, "there was no memory to count the calls of a thread");
        return NULL;
    }
    recorder->arena = arena;
    recorder->stream = thread->stream;
    recorder->tid = thread->tid;
    call_tree_init(&recorder->tree, &recorder->arena,
                   bursts ? (uint32_t)settings.most_nodes : UINT32_MAX);

    lock_take(&all.held);
    if (thread->ended)
        retire(thread, recorder);
    recorder->next = all.first;
    all.first = recorder;
    lock_release(&all.held);
    return recorder;
}

static void prepare(void *unused)
{
    (void)unused;
    if (!recorder_of_thread) {
        struct thread *thread = runtime_enter();
        recorder_of_thread = thread ? create(thread) : NULL;
        if (thread)
            runtime_leave(thread);
    }
    if (!recorder_of_thread) {
        calls_to_skip = INT32_MAX;
    } else if (recorder_of_thread->unloads != recorder_unloads) {
        recorder_of_thread->unloads = recorder_unloads;
        call_tree_forget_code(&recorder_of_thread->tree);
    }
}

struct recorder *recorder_prepare(void)
{
    /* The runtime has called the program's code, such as an allocator of its own. */
    if (!recorder_of_thread && runtime_is_inside()) {
        calls_to_skip = 0;
        return NULL;
    }
    if (recorder_of_thread || calls_to_skip <= 0)
        guarded(prepare, NULL);
    return recorder_of_thread;
}

/* Forks */

static void after_fork_in_parent(void)
{
    guard_reopen(false);
}

/* The child counts its own calls, under the stack that it inherits. */
static void after_fork_in_child(void)
{
    guard_reopen(true);
    hooks_forget_tree();
    recorder_of_thread = NULL;
    calls_to_skip = 0;
    all.held = 0;
    all.first = NULL;
    all.next_checkpoint = 0;
    mode_budget_forget();
}

/* Libraries */

static int read_unloads(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    recorder_unloads = (unsigned)module->dlpi_subs;
    return 1;
}

/*
 * Every module calls this gprof hook, if it is defined, before its constructors: the right moment
 * to patch it. A wrapper of dlopen() would come too late, and change its search path.
 */
EXPORTED void __gmon_start__(void); /* NOLINT(bugprone-reserved-identifier,cert-*) */
EXPORTED void __gmon_start__(void)  /* NOLINT(bugprone-reserved-identifier,cert-*) */
{
    sanitizers_step_aside();
    struct thread *thread = runtime_enter();
    visibility_settle_new_modules();
    if (!thread)
        return;
    if (!runtime_mode->totals_only)
        bypasses_redirect((uintptr_t)__builtin_return_address(0));
    if (recorder_is_wanted) {
        dl_iterate_phdr(read_unloads, NULL);
        machine_patch((uintptr_t)__builtin_return_address(0));
    }
    runtime_leave(thread);
}

/* The mode */

static void begin_thread(struct thread *thread)
{
    /* The log must define a thread before its tree. */
    if (thread->filled)
        mode_budget_spend(MODE_BUDGET_STREAM);
    thread_flush(thread);
    if (recorder_is_wanted)
        return;
    const char *list = getenv(BURST_SETTINGS_VARIABLE);
    char problem[ERROR_MESSAGE_SIZE];
    settings = default_burst_settings;
    if (list && !burst_settings_parse(list, &settings, problem)) {
        runtime_warn(true, "%s; the defaults are used", problem);
        settings = default_burst_settings;
    }
    recorder_is_wanted = true;
}

static void start(struct thread *thread)
{
    (void)thread;
    const bool is_forked = all.started != 0;
    all.started = runtime_now();
    if (is_forked)
        return;
    pthread_atfork(guard_close, after_fork_in_parent, after_fork_in_child);
    machine_patch(0);
}

/* TLS destructors may still call functions, so the recorder stays until the thread is gone. */
static void end_thread(struct thread *thread)
{
    if (!recorder_of_thread)
        return;
    lock_take(&all.held);
    retire(thread, recorder_of_thread);
    if (recorder_of_thread->has_ended)
        checkpoint_write(recorder_of_thread, &(struct checkpoint_cost){0});
    lock_release(&all.held);
}

/* Logs and frees the trees of exited threads. With `living`, logs the others too. */
static struct checkpoint_cost write_trees(bool living)
{
    struct checkpoint_cost cost = {0};
    lock_take(&all.held);
    for (struct recorder **link = &all.first; *link;) {
        struct recorder *recorder = *link;
        if (recorder->has_ended && task_is_gone(recorder->tid)) {
            checkpoint_write(recorder, &(struct checkpoint_cost){0});
            *link = recorder->next;
            call_arena_release(&recorder->arena);
        } else {
            if (living)
                checkpoint_write(recorder, &cost);
            link = &recorder->next;
        }
    }
    lock_release(&all.held);
    return cost;
}

static void tick(void)
{
    const uint64_t now = runtime_now();
    const bool is_due = now >= all.next_checkpoint;
    const struct checkpoint_cost cost = write_trees(is_due);
    if (!is_due || !cost.work)
        return;
    mode_budget_spend(cost.bytes);
    const uint64_t elapsed = now - all.started;
    const uint64_t usual = MIN(cost.work * NANOSECONDS_PER_BYTE, elapsed / LARGEST_LOSS_DIVISOR);
    all.next_checkpoint = now + MAX(usual, mode_budget_interval(cost.bytes, elapsed));
}

static void finish(struct thread *thread)
{
    (void)thread;
    write_trees(true);
}

#define COUNTING_MODE(mode_name)                                                      \
    {                                                                                 \
        .name = (mode_name), .start = start, .begin_thread = begin_thread,            \
        .end_thread = end_thread, .tick = tick, .finish = finish, .own_stacks = true, \
        .totals_only = true, .merges_threads = mode_budget_merges_threads,            \
    }

const struct mode calls_mode = COUNTING_MODE("calls");
const struct mode burst_mode = COUNTING_MODE("burst");
