/*
 * GNU's OpenMP runtime has no interface for tools, so its entry points are wrapped. A region's
 * closing barrier lies inside the library, where a worker's wait cannot be seen. So each thread
 * passes one more barrier, which is timed, as the last step of the body.
 */
#include "collect/runtime/openmp/gnu_library.h"
#include "collect/runtime/openmp/openmp.h"
#include "collect/runtime/thread_start.h"

typedef void (*region_body)(void *data);

struct region {
    uintptr_t reductions; /* GOMP_parallel_reductions() reads the first word of a body's data */
    uintptr_t body;
    uintptr_t data;
    struct gnu_library library;
    uint64_t group;
    const struct thread *starter;
    frame_id starter_frame;
    enum log_thread_role starter_role; /* for the threads that it starts later */
    bool may_be_cancelled;             /* then not all threads reach the end of the body */
};

/* The team that a thread is in. */
static THREAD_LOCAL struct team {
    uint64_t group;
    bool may_be_cancelled;
} own_team;

/* What a thread restores as it leaves a region. */
struct outside {
    struct team team;
    const struct gnu_library *library;
    bool is_logged; /* the region is */
};

/* A region whose start and end are two calls. */
static THREAD_LOCAL struct split_region {
    struct region region;
    struct outside outside;
    struct split_region *outer;
    size_t unlogged_within; /* such regions that are open inside this one */
} * open_split_region;

/* Barriers */

/* Barriers are matched by counting them, so one that some threads may skip gets no group. */
static uintptr_t time_barrier(gnu_entry barrier, uintptr_t argument, const struct call_type *type,
                              bool is_met_by_all)
{
    const bool logged = !openmp_has_ompt && own_team.group &&
                        call_begin_barrier(type, STACK_MARK,
                                           is_met_by_all && !openmp_has_tasks ? own_team.group : 0);
    const bool was_waiting = openmp_await_tasks(logged && openmp_has_tasks);
    const uintptr_t result = barrier(argument);
    openmp_await_tasks(was_waiting);
    if (logged)
        call_end(STACK_MARK);
    return result;
}

#define DEFINE_BARRIER(name, is_implicit, is_cancellable)                                       \
    EXPORTED uintptr_t name(uintptr_t argument);                                                \
    uintptr_t name(uintptr_t argument)                                                          \
    {                                                                                           \
        return time_barrier(GNU_NEXT(name, CALLER), argument, openmp_barrier_type(is_implicit), \
                            !((is_cancellable) && own_team.may_be_cancelled));                  \
    }

GNU_BARRIERS(DEFINE_BARRIER)

/* With copyprivate, one thread passes the start and waits at the end, and the others the reverse.
 */
static const struct call_type *copyprivate_type(void)
{
    static const struct call_type type = {"omp copyprivate", LOG_CALL_SYNC, HOLDS_LIBRARY_CODE};
    return openmp_has_tasks ? openmp_barrier_type(true) : &type;
}

EXPORTED uintptr_t GOMP_single_copy_start(void);
uintptr_t GOMP_single_copy_start(void)
{
    return time_barrier(GNU_NEXT(GOMP_single_copy_start, CALLER), 0, copyprivate_type(), false);
}

EXPORTED void GOMP_single_copy_end(uintptr_t data);
void GOMP_single_copy_end(uintptr_t data)
{
    time_barrier(GNU_NEXT(GOMP_single_copy_end, CALLER), data, copyprivate_type(), false);
}

/* Regions */

/* The stack is the region's own, so it needs no walk. It returns when the region ends. */
__attribute__((noinline)) static void time_closing_barrier(uintptr_t body)
{
    struct thread *thread = runtime_enter();
    if (thread) {
        const struct call_type *type = openmp_barrier_type(true);
        if (calls_admit(thread, type, STACK_MARK) && thread->call_count) {
            const frame_id region = thread->calls[thread->call_count - 1].frame;
            const frame_id frame = stack_name(thread, region, type, 0);
            calls_push(thread,
                       (struct open_call){
                           .frame = frame, .content = type->content, .stack_mark = STACK_MARK},
                       0);
            if (!openmp_has_tasks)
                calls_log_sync_event(thread, LOG_SYNC_EVENT_OF_THREADS, own_team.group);
        }
        runtime_leave(thread);
    }
    const bool was_waiting = openmp_await_tasks(openmp_has_tasks);
    GNU_NEXT(GOMP_barrier, body)(0);
    openmp_await_tasks(was_waiting);
}

static struct outside join_region(const struct region *region, uintptr_t stack_mark)
{
    struct outside outside = {own_team, gnu_library_of_region, false};
    struct thread *thread = runtime_enter();
    if (thread) {
        const frame_id parent = thread == region->starter ? region->starter_frame : 0;
        outside.is_logged = openmp_begin_region(
            thread, (struct open_call){.frame = parent, .stack_mark = stack_mark}, region->body);
        if (thread == region->starter)
            threads_start_as(region->starter_role);
        runtime_leave(thread);
    }
    own_team = (struct team){region->group, region->may_be_cancelled};
    gnu_library_of_region = &region->library;
    return outside;
}

static void leave_region(const struct region *region, struct outside outside)
{
    if (!region->may_be_cancelled)
        time_closing_barrier(region->body);
    own_team = outside.team;
    gnu_library_of_region = outside.library;
}

static void run_region(void *state)
{
    const struct region *region = state;
    const struct outside outside = join_region(region, STACK_MARK);
    ((region_body)region->body)(memory_at(region->data)); /* NOLINT(performance-no-int-to-ptr) */
    leave_region(region, outside);
    if (outside.is_logged)
        call_end(STACK_MARK);
}

/* Returns false where the region is to run as it is. */
static bool prepare_region(struct region *region, uintptr_t body, uintptr_t data)
{
    *region = (struct region){
        .body = body, .data = data, .library = *gnu_library_for(GNU_omp_get_cancellation, body)};
    /* Asking also makes LLVM's runtime start up, and say that it calls back. */
    region->may_be_cancelled = (int)GNU_NEXT(omp_get_cancellation, body)(0);
    region->group = openmp_has_ompt ? 0 : openmp_team_group();
    struct thread *thread = region->group ? runtime_enter() : NULL;
    if (!thread)
        return false;
    calls_return_to(thread, STACK_MARK);
    region->starter = thread;
    region->starter_frame = stack_capture(thread);
    region->starter_role = threads_start_as(LOG_THREAD_POOLED);
    runtime_leave(thread);
    return true;
}

/* The library may end the region through our GOMP_parallel_end(), which must only pass that on. */
static uintptr_t run_team(enum gnu_function function, WORD_PARAMETERS)
{
    const gnu_entry real = (gnu_entry)gnu_library_for(function, a)->functions[function];
    struct region region;
    if (prepare_region(&region, a, b)) {
        if (function == GNU_GOMP_parallel_reductions)
            memcpy(&region.reductions, memory_at(b), sizeof region.reductions);
        a = (uintptr_t)run_region;
        b = (uintptr_t)&region;
    }
    struct split_region *outer = open_split_region;
    const struct gnu_library *outer_library = gnu_library_of_region;
    open_split_region = NULL;
    gnu_library_of_region = &region.library;
    const uintptr_t result = real(WORD_ARGUMENTS);
    open_split_region = outer;
    gnu_library_of_region = outer_library;
    return result;
}

/* The starting thread calls the body itself, once this has returned. */
static uintptr_t start_team(enum gnu_function function, WORD_PARAMETERS)
{
    const gnu_entry real = (gnu_entry)gnu_library_for(function, a)->functions[function];
    struct split_region *split = pages_take(sizeof *split);
    if (!split || !prepare_region(&split->region, a, b)) {
        pages_release(split, sizeof *split);
        if (open_split_region)
            open_split_region->unlogged_within++;
        return real(WORD_ARGUMENTS);
    }
    a = (uintptr_t)run_region;
    b = (uintptr_t)&split->region;
    real(WORD_ARGUMENTS);
    split->outside = join_region(&split->region, 0);
    split->outer = open_split_region;
    open_split_region = split;
    return 0;
}

__attribute__((noinline)) static void end_share_of_split_region(const struct split_region *split)
{
    leave_region(&split->region, split->outside);
    struct thread *thread = split->outside.is_logged ? runtime_enter() : NULL;
    if (!thread)
        return;
    calls_return_to(thread, STACK_MARK);
    if (thread->call_count)
        calls_pop(thread, 0);
    runtime_leave(thread);
}

EXPORTED void GOMP_parallel_end(void);
void GOMP_parallel_end(void)
{
    const gnu_entry real = GNU_NEXT(GOMP_parallel_end, CALLER);
    struct split_region *split = open_split_region;
    if (split && split->unlogged_within) {
        split->unlogged_within--;
        split = NULL;
    } else if (split) {
        open_split_region = split->outer;
        end_share_of_split_region(split);
    }
    real(0);
    pages_release(split, sizeof *split);
}

/* The first two words are the body and its data. */
#define DEFINE_REGION(name)                          \
    GNU_WRAPPER(name)                                \
    {                                                \
        return run_team(GNU_##name, WORD_ARGUMENTS); \
    }
#define DEFINE_REGION_START(name)                      \
    GNU_WRAPPER(name)                                  \
    {                                                  \
        return start_team(GNU_##name, WORD_ARGUMENTS); \
    }

GNU_REGIONS(DEFINE_REGION)
GNU_REGION_STARTS(DEFINE_REGION_START)
