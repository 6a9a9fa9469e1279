#include "collect/runtime/openmp/openmp.h"

atomic_bool openmp_has_ompt;
atomic_bool openmp_has_tasks;
atomic_bool openmp_misses_tasks;

static THREAD_LOCAL uint64_t idle_since; /* 0 unless the thread waits for tasks, and runs none */

bool openmp_await_tasks(bool is_waiting)
{
    static const struct call_type type = {"omp taskwait", LOG_CALL_SYNC, HOLDS_NOTHING};
    const uint64_t since = idle_since;
    if (since && !openmp_misses_tasks)
        call_note_if_slow(&type, STACK_MARK, since, SHORTEST_TASK_WAIT_NS);
    idle_since = is_waiting ? runtime_now() : 0;
    return since != 0;
}

const struct call_type *openmp_barrier_type(bool is_implicit)
{
    static const struct call_type implicit = {"omp implicit barrier", LOG_CALL_SYNC,
                                              HOLDS_LIBRARY_CODE};
    static const struct call_type explicit = {"omp barrier", LOG_CALL_SYNC, HOLDS_LIBRARY_CODE};
    static const struct call_type with_tasks = {"omp tasks, or waiting for them", LOG_CALL_PLAIN,
                                                HOLDS_PROGRAM_CODE};
    if (openmp_has_tasks)
        return &with_tasks;
    return is_implicit ? &implicit : &explicit;
}

/* Teams that one thread starts at one depth follow each other in time, so they can share it. */
uint64_t openmp_team_group(void)
{
    struct thread *thread = runtime_enter();
    if (!thread)
        return 0;
    const uint64_t group = (uint64_t)thread->stream * (MAX_OPEN_CALLS + 1) + thread->call_count;
    runtime_leave(thread);
    return group;
}

bool openmp_begin_region(struct thread *thread, struct open_call call, uintptr_t code)
{
    static const struct call_type type = {"omp parallel", LOG_CALL_PARALLEL, HOLDS_PROGRAM_CODE};
    if (!calls_admit(thread, &type, call.stack_mark))
        return false;
    call.frame = stack_name(thread, call.frame, &type, code);
    call.content = type.content;
    calls_push(thread, call, 0);
    return true;
}
