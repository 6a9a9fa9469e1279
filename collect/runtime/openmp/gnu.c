/*
 * GNU's OpenMP runtime has no interface for tools, so its entry points are wrapped. A region's
 * closing barrier lies inside the library, where a worker's wait cannot be seen. So each thread
 * passes one more barrier, which is timed, as the last step of the body.
 */
#include "collect/runtime/openmp/openmp.h"
#include "collect/runtime/system.h"
#include "collect/runtime/threads.h"

enum {
    /* Taking a free lock is quicker. libgomp has no way to try one that it made itself. */
    SHORTEST_LOCK_WAIT_NS = 1000
};

typedef void (*region_body)(void *data);

/* The library's own, which is only ever called through NEXT(). */
int omp_get_cancellation(void);

EXPORTED void GOMP_barrier(void);
EXPORTED void GOMP_loop_end(void);
EXPORTED void GOMP_sections_end(void);
EXPORTED void GOMP_critical_start(void);
EXPORTED void GOMP_critical_name_start(void **name);
EXPORTED void GOMP_ordered_start(void);
EXPORTED void omp_set_lock_(void *held); /* Fortran's */
EXPORTED void omp_set_lock(void *held);

struct region {
    region_body body;
    void *data;
    uint64_t group;
    const struct thread *starter;
    frame_id starter_frame;
    enum log_thread_role starter_role; /* for the threads that it starts later */
    bool may_be_cancelled;             /* then not all threads reach the end of the body */
};

static THREAD_LOCAL uint64_t own_team;

static void time_barrier(void (*barrier)(void), bool is_implicit)
{
    const bool logged = !openmp_calls_back && own_team &&
                        call_begin_barrier(openmp_barrier_type(is_implicit), STACK_MARK,
                                           openmp_has_tasks ? 0 : own_team);
    barrier();
    if (logged)
        call_end(STACK_MARK);
}

/* The stack is the region's own, so it needs no walk. It returns when the region ends. */
__attribute__((noinline)) static void time_closing_barrier(void)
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
                calls_log_meeting(thread, LOG_MEETING_OF_THREADS, own_team);
        }
        runtime_leave(thread);
    }
    NEXT(GOMP_barrier)();
}

static void run_region(void *state)
{
    const struct region *region = state;
    struct thread *thread = runtime_enter();
    bool logged = false;
    if (thread) {
        const frame_id parent = thread == region->starter ? region->starter_frame : 0;
        logged = openmp_begin_region(thread,
                                     (struct open_call){.frame = parent, .stack_mark = STACK_MARK},
                                     (uintptr_t)region->body);
        if (thread == region->starter)
            threads_start_as(region->starter_role);
        runtime_leave(thread);
    }
    const uint64_t outer_team = own_team;
    own_team = region->group;
    region->body(region->data);
    if (!region->may_be_cancelled)
        time_closing_barrier();
    own_team = outer_team;
    if (logged)
        call_end(STACK_MARK);
}

/* Returns false where the region is to run as it is. */
static bool prepare_region(struct region *region, region_body body, void *data)
{
    /* Asking also makes LLVM's runtime start up, and say that it calls back. */
    *region = (struct region){body, data, .may_be_cancelled = NEXT(omp_get_cancellation)()};
    region->group = openmp_calls_back ? 0 : openmp_team_group();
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

/* After the body and its data, each has at most six integers, which are passed on as words. */
#define DEFINE_PARALLEL(name)                                                                   \
    EXPORTED void name(region_body body, void *data, uintptr_t a, uintptr_t b, uintptr_t c,     \
                       uintptr_t d, uintptr_t e, uintptr_t f);                                  \
    void name(region_body body, void *data, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, \
              uintptr_t e, uintptr_t f)                                                         \
    {                                                                                           \
        struct region region;                                                                   \
        if (prepare_region(&region, body, data))                                                \
            NEXT(name)(run_region, &region, a, b, c, d, e, f);                                  \
        else                                                                                    \
            NEXT(name)(body, data, a, b, c, d, e, f);                                           \
    }

DEFINE_PARALLEL(GOMP_parallel)
DEFINE_PARALLEL(GOMP_parallel_sections)
DEFINE_PARALLEL(GOMP_parallel_loop_static)
DEFINE_PARALLEL(GOMP_parallel_loop_dynamic)
DEFINE_PARALLEL(GOMP_parallel_loop_guided)
DEFINE_PARALLEL(GOMP_parallel_loop_runtime)
DEFINE_PARALLEL(GOMP_parallel_loop_nonmonotonic_dynamic)
DEFINE_PARALLEL(GOMP_parallel_loop_nonmonotonic_guided)
DEFINE_PARALLEL(GOMP_parallel_loop_nonmonotonic_runtime)
DEFINE_PARALLEL(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

#define TASK_WORDS                                                                             \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k

#define DEFINE_TASK(name)                            \
    EXPORTED void name(TASK_WORDS);                  \
    void name(TASK_WORDS)                            \
    {                                                \
        if (!openmp_has_tasks)                       \
            openmp_has_tasks = true;                 \
        NEXT(name)(a, b, c, d, e, f, g, h, i, j, k); \
    }

DEFINE_TASK(GOMP_task)
DEFINE_TASK(GOMP_taskloop)
DEFINE_TASK(GOMP_taskloop_ull)

void GOMP_barrier(void)
{
    time_barrier(NEXT(GOMP_barrier), false);
}

void GOMP_loop_end(void)
{
    time_barrier(NEXT(GOMP_loop_end), true);
}

void GOMP_sections_end(void)
{
    time_barrier(NEXT(GOMP_sections_end), true);
}

static void note_lock_wait(const struct call_type *type, uint64_t start)
{
    if (!openmp_calls_back)
        call_note_if_slow(type, STACK_MARK, start, SHORTEST_LOCK_WAIT_NS);
}

static const struct call_type critical = {"GOMP_critical_start", LOG_CALL_SYNC, HOLDS_NOTHING};

void GOMP_critical_start(void)
{
    void (*real)(void) = NEXT(GOMP_critical_start);
    const uint64_t start = runtime_now();
    real();
    note_lock_wait(&critical, start);
}

void GOMP_critical_name_start(void **name)
{
    void (*real)(void **) = NEXT(GOMP_critical_name_start);
    const uint64_t start = runtime_now();
    real(name);
    note_lock_wait(&critical, start);
}

void GOMP_ordered_start(void)
{
    static const struct call_type type = {"GOMP_ordered_start", LOG_CALL_SYNC, HOLDS_NOTHING};
    void (*real)(void) = NEXT(GOMP_ordered_start);
    const uint64_t start = runtime_now();
    real();
    note_lock_wait(&type, start);
}

static void set_lock(void (*real)(void *held), void *held)
{
    static const struct call_type type = {"omp_set_lock", LOG_CALL_SYNC, HOLDS_NOTHING};
    const uint64_t start = runtime_now();
    real(held);
    note_lock_wait(&type, start);
}

void omp_set_lock(void *held)
{
    set_lock(NEXT(omp_set_lock), held);
}

void omp_set_lock_(void *held)
{
    set_lock(NEXT(omp_set_lock_), held);
}
