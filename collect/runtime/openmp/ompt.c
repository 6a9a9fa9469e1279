/*
 * The OpenMP runtimes of LLVM, Intel and AMD call a tool back (OMPT). gcc has no omp-tools.h, so
 * the few numbers and types that are needed stand here, as OpenMP 5.0 fixes them.
 */
#include "base/alloc.h"
#include "collect/runtime/next.h"
#include "collect/runtime/openmp/openmp.h"
#include "collect/runtime/stacks/modules.h"
#include "collect/runtime/thread_start.h"

enum ompt_event {
    EVENT_PARALLEL_BEGIN = 3,
    EVENT_PARALLEL_END = 4,
    EVENT_TASK_CREATE = 5,
    EVENT_TASK_SCHEDULE = 6,
    EVENT_IMPLICIT_TASK = 7,
    EVENT_SYNC_REGION_WAIT = 16,
    EVENT_MUTEX_ACQUIRE = 26,
    EVENT_MUTEX_ACQUIRED = 27
};

enum {
    SCOPE_BEGINS = 1,
    TASK_IS_INITIAL = 1,
    TASK_IS_EXPLICIT = 4,
    SYNC_EXPLICIT_BARRIER = 3,
    SYNC_TASKWAIT = 5,
    SYNC_TASKGROUP = 6,
    SYNC_REDUCTION = 7,
    MUTEX_CRITICAL = 5,
    MUTEX_ORDERED = 7
};

typedef any_function (*lookup_function)(const char *name);
typedef int (*set_callback_function)(enum ompt_event event, any_function callback);

struct tool {
    int (*initialize)(lookup_function lookup, int device, const uint64_t *data);
    void (*finalize)(const uint64_t *data);
    uint64_t data;
};

/* What a team's threads need to know. A slot is reused long after its region has ended. */
static struct team {
    _Atomic uint64_t serial;
    _Atomic uint64_t ended; /* the time, or 0 */
    uintptr_t code;
    uint64_t group;
    const struct thread *starter;
    frame_id starter_frame;
} teams[1024];

static atomic_uint_fast64_t teams_started;
static struct address_range library;

/* The regions that this thread is in, innermost last. */
static THREAD_LOCAL struct membership {
    uint64_t serial;
    size_t calls_outside;
} memberships[MAX_OPEN_CALLS];
static THREAD_LOCAL size_t membership_count;
static THREAD_LOCAL size_t unlogged_regions;
static THREAD_LOCAL bool in_barrier;
static THREAD_LOCAL uint64_t lock_wanted_at;
static THREAD_LOCAL enum log_thread_role role_outside;

static struct team *team_of(uint64_t serial)
{
    return &teams[serial % COUNT_OF(teams)];
}

static void begin_parallel(const uint64_t *task, const void *frame, uint64_t *region,
                           unsigned threads, int flags, const void *code)
{
    (void)task, (void)frame, (void)threads, (void)flags;
    const uint64_t group = openmp_team_group();
    struct thread *thread = runtime_enter();
    if (!thread)
        return;
    calls_return_to(thread, STACK_MARK);
    *region = ++teams_started;
    struct team *team = team_of(*region);
    team->serial = *region;
    team->ended = 0;
    team->code = (uintptr_t)code - (code != NULL);
    team->group = group;
    team->starter = thread;
    team->starter_frame = stack_capture(thread);
    role_outside = threads_start_as(LOG_THREAD_POOLED);
    runtime_leave(thread);
}

static void end_parallel(const uint64_t *region, const uint64_t *task, int flags, const void *code)
{
    (void)task, (void)flags, (void)code;
    if (*region && team_of(*region)->serial == *region)
        team_of(*region)->ended = runtime_now();
}

/* A worker hears that its region has ended only when the next one wakes it. 0 stands for now. */
static uint64_t end_of_own_region(void)
{
    const uint64_t serial = memberships[membership_count - 1].serial;
    const uint64_t ended = team_of(serial)->ended;
    return team_of(serial)->serial == serial ? ended : 1;
}

static void join_team(struct thread *thread, uint64_t serial)
{
    const struct team *team = team_of(serial);
    const struct membership membership = {serial, thread->call_count};
    const struct open_call call = {.frame = thread == team->starter ? team->starter_frame : 0,
                                   .via = library};
    if (thread == team->starter)
        threads_start_as(role_outside);
    if (serial && !unlogged_regions && openmp_begin_region(thread, call, team->code))
        memberships[membership_count++] = membership;
    else
        unlogged_regions++;
}

static void leave_team(struct thread *thread)
{
    if (unlogged_regions) {
        unlogged_regions--;
    } else if (membership_count) {
        calls_end_polling(thread);
        while (thread->call_count > memberships[membership_count - 1].calls_outside)
            calls_pop(thread, end_of_own_region());
        membership_count--;
    }
}

static void implicit_task(int endpoint, const uint64_t *region, const uint64_t *task,
                          unsigned threads, unsigned index, int flags)
{
    (void)task, (void)threads, (void)index;
    struct thread *thread = flags & TASK_IS_INITIAL ? NULL : runtime_enter();
    if (!thread)
        return;
    if (endpoint == SCOPE_BEGINS)
        join_team(thread, *region);
    else
        leave_team(thread);
    runtime_leave(thread);
}

/* A task's word says whether it is in a taskwait, or at the end of a taskgroup. */
static void switch_task(const uint64_t *prior, int status, const uint64_t *next)
{
    (void)prior, (void)status;
    if (next)
        openmp_await_tasks(*next);
}

static void wait_in_region(int kind, int endpoint, const uint64_t *region, uint64_t *task,
                           const void *code)
{
    (void)region, (void)code;
    if (task && (kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP)) {
        *task = endpoint == SCOPE_BEGINS;
        openmp_await_tasks(*task);
    }
    const bool is_barrier = kind < SYNC_TASKWAIT || kind > SYNC_REDUCTION;
    struct thread *thread =
        is_barrier && membership_count && !unlogged_regions ? runtime_enter() : NULL;
    if (!thread)
        return;
    const struct membership *own = &memberships[membership_count - 1];
    if (endpoint == SCOPE_BEGINS) {
        in_barrier = calls_begin(thread, openmp_barrier_type(kind != SYNC_EXPLICIT_BARRIER), 0, 0);
        if (in_barrier && !openmp_has_tasks)
            calls_log_sync_event(thread, LOG_SYNC_EVENT_OF_THREADS, team_of(own->serial)->group);
    } else if (in_barrier && thread->call_count > own->calls_outside + 1) {
        calls_pop(thread, end_of_own_region());
        in_barrier = false;
    }
    runtime_leave(thread);
}

static void create_task(const uint64_t *parent, const void *frame, const uint64_t *task, int flags)
{
    (void)parent, (void)frame, (void)task;
    if ((flags & TASK_IS_EXPLICIT) && !openmp_has_tasks)
        openmp_has_tasks = true;
}

static void want_lock(void)
{
    lock_wanted_at = runtime_now();
}

static void got_lock(int kind)
{
    static const struct call_type critical = {"__kmpc_critical", LOG_CALL_SYNC, HOLDS_NOTHING};
    static const struct call_type ordered = {"__kmpc_ordered", LOG_CALL_SYNC, HOLDS_NOTHING};
    static const struct call_type other = {"omp_set_lock", LOG_CALL_SYNC, HOLDS_NOTHING};
    const struct call_type *type = kind == MUTEX_CRITICAL ? &critical : &other;
    call_note_if_slow(kind == MUTEX_ORDERED ? &ordered : type, STACK_MARK, lock_wanted_at,
                      SHORTEST_LOCK_WAIT_NS);
}

static int initialize(lookup_function lookup, int device, const uint64_t *data)
{
    (void)device, (void)data;
    const set_callback_function set = (set_callback_function)lookup("ompt_set_callback");
    if (!set)
        return 0;
    library = modules_range_of((uintptr_t)lookup);
    set(EVENT_PARALLEL_BEGIN, (any_function)begin_parallel);
    set(EVENT_PARALLEL_END, (any_function)end_parallel);
    set(EVENT_IMPLICIT_TASK, (any_function)implicit_task);
    set(EVENT_SYNC_REGION_WAIT, (any_function)wait_in_region);
    set(EVENT_TASK_CREATE, (any_function)create_task);
    set(EVENT_TASK_SCHEDULE, (any_function)switch_task);
    set(EVENT_MUTEX_ACQUIRE, (any_function)want_lock);
    set(EVENT_MUTEX_ACQUIRED, (any_function)got_lock);
    return 1;
}

static void finalize(const uint64_t *data)
{
    (void)data;
}

EXPORTED struct tool *ompt_start_tool(unsigned version, const char *runtime);

struct tool *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static struct tool tool = {initialize, finalize, 0};
    openmp_has_ompt = true;
    return &tool;
}
