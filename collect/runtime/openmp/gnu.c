/*
 * GNU's OpenMP runtime has no interface for tools, so its entry points are wrapped. A region's
 * closing barrier lies inside the library, where a worker's wait cannot be seen. So each thread
 * passes one more barrier, which is timed, as the last step of the body.
 */
#include "collect/runtime/openmp/gnu_library.h"
#include "collect/runtime/openmp/openmp.h"
#include "collect/runtime/thread_start.h"

#define CALLER __builtin_return_address(0)

typedef void (*region_body)(void *data);

/* The library's own, which is only ever called through GNU_NEXT(). */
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
    struct gnu_library library;
    uint64_t group;
    const struct thread *starter;
    frame_id starter_frame;
    enum log_thread_role starter_role; /* for the threads that it starts later */
    bool may_be_cancelled;             /* then not all threads reach the end of the body */
};

static THREAD_LOCAL uint64_t own_team;

static void time_barrier(void (*barrier)(void), bool is_implicit)
{
    const bool logged = !openmp_has_ompt && own_team &&
                        call_begin_barrier(openmp_barrier_type(is_implicit), STACK_MARK,
                                           openmp_has_tasks ? 0 : own_team);
    barrier();
    if (logged)
        call_end(STACK_MARK);
}

/* The stack is the region's own, so it needs no walk. It returns when the region ends. */
__attribute__((noinline)) static void time_closing_barrier(region_body body)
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
                calls_log_sync_event(thread, LOG_SYNC_EVENT_OF_THREADS, own_team);
        }
        runtime_leave(thread);
    }
    GNU_NEXT(GOMP_barrier, body)();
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
    const struct gnu_library *outer_library = gnu_library_of_region;
    own_team = region->group;
    gnu_library_of_region = &region->library;
    region->body(region->data);
    if (!region->may_be_cancelled)
        time_closing_barrier(region->body);
    own_team = outer_team;
    gnu_library_of_region = outer_library;
    if (logged)
        call_end(STACK_MARK);
}

/* Returns false where the region is to run as it is. */
static bool prepare_region(struct region *region, region_body body, void *data)
{
    *region =
        (struct region){.body = body,
                        .data = data,
                        .library = *gnu_library_for(GNU_omp_get_cancellation, (uintptr_t)body)};
    /* Asking also makes LLVM's runtime start up, and say that it calls back. */
    region->may_be_cancelled = GNU_NEXT(omp_get_cancellation, body)();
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

/* After the body and its data, each has at most six integers, which are passed on as words. */
#define DEFINE_PARALLEL(name)                                                                   \
    EXPORTED void name(region_body body, void *data, uintptr_t a, uintptr_t b, uintptr_t c,     \
                       uintptr_t d, uintptr_t e, uintptr_t f);                                  \
    void name(region_body body, void *data, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, \
              uintptr_t e, uintptr_t f)                                                         \
    {                                                                                           \
        struct region region;                                                                   \
        if (prepare_region(&region, body, data))                                                \
            GNU_NEXT(name, body)(run_region, &region, a, b, c, d, e, f);                        \
        else                                                                                    \
            GNU_NEXT(name, body)(body, data, a, b, c, d, e, f);                                 \
    }

GNU_REGION_FUNCTIONS(DEFINE_PARALLEL)

#define TASK_WORDS                                                                             \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k

/* The first word is the body. */
#define DEFINE_TASK(name)                                   \
    EXPORTED void name(TASK_WORDS);                         \
    void name(TASK_WORDS)                                   \
    {                                                       \
        if (!openmp_has_tasks)                              \
            openmp_has_tasks = true;                        \
        GNU_NEXT(name, a)(a, b, c, d, e, f, g, h, i, j, k); \
    }

GNU_TASK_FUNCTIONS(DEFINE_TASK)

void GOMP_barrier(void)
{
    time_barrier(GNU_NEXT(GOMP_barrier, CALLER), false);
}

void GOMP_loop_end(void)
{
    time_barrier(GNU_NEXT(GOMP_loop_end, CALLER), true);
}

void GOMP_sections_end(void)
{
    time_barrier(GNU_NEXT(GOMP_sections_end, CALLER), true);
}

static void note_lock_wait(const struct call_type *type, uint64_t start)
{
    if (!openmp_has_ompt)
        call_note_if_slow(type, STACK_MARK, start, SHORTEST_LOCK_WAIT_NS);
}

static const struct call_type critical = {"GOMP_critical_start", LOG_CALL_SYNC, HOLDS_NOTHING};

void GOMP_critical_start(void)
{
    void (*real)(void) = GNU_NEXT(GOMP_critical_start, CALLER);
    const uint64_t start = runtime_now();
    real();
    note_lock_wait(&critical, start);
}

void GOMP_critical_name_start(void **name)
{
    void (*real)(void **) = GNU_NEXT(GOMP_critical_name_start, CALLER);
    const uint64_t start = runtime_now();
    real(name);
    note_lock_wait(&critical, start);
}

void GOMP_ordered_start(void)
{
    static const struct call_type type = {"GOMP_ordered_start", LOG_CALL_SYNC, HOLDS_NOTHING};
    void (*real)(void) = GNU_NEXT(GOMP_ordered_start, CALLER);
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
    set_lock(GNU_NEXT(omp_set_lock, CALLER), held);
}

void omp_set_lock_(void *held)
{
    set_lock(GNU_NEXT(omp_set_lock_, CALLER), held);
}
