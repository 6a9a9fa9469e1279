#include "import/formats/call_kinds.h"

#include <strings.h>

/* `words` ends with NULL. Case is ignored, since Fortran's bindings differ in it. */
static bool starts_with_any(struct slice name, const char *const *words)
{
    for (; *words; words++)
        if (name.length >= strlen(*words) && strncasecmp(name.data, *words, strlen(*words)) == 0)
            return true;
    return false;
}

static enum site_kind kind_in_mpi(struct slice call)
{
    static const char *const waits[] = {
        "wait",      "test",      "barrier",  "ibarrier",  "probe",        "iprobe",   "mprobe",
        "improbe",   "win_fence", "win_lock", "win_flush", "win_unlock",   "win_wait", "win_test",
        "win_start", "win_post",  "win_sync", "parrived",  "win_complete", NULL};
    /* Each has a non-blocking twin, whose name has an I or an R in front. */
    static const char *const transfers[] = {
        "send",       "bsend",          "ssend",     "rsend",       "recv",         "mrecv",
        "start",      "bcast",          "gather",    "scatter",     "allgather",    "alltoall",
        "allreduce",  "reduce",         "scan",      "exscan",      "neighbor_all", "put",
        "accumulate", "get_accumulate", "fetch_and", "compare_and", "pready",       NULL};
    if (starts_with_any(call, waits))
        return SITE_SYNC;
    if (call.length == 0 || starts_with_any(call, (const char *const[]){"reduce_local", NULL}))
        return SITE_FUNCTION;
    const bool is_twin =
        strchr("IiRr", call.data[0]) != NULL && starts_with_any(slice_after(call, 1), transfers);
    const bool is_get = slice_is(call, "Get") || slice_is(call, "Rget") || slice_is(call, "get_");
    return is_twin || is_get || starts_with_any(call, transfers) ? SITE_COMMUNICATION
                                                                 : SITE_FUNCTION;
}

static enum site_kind kind_in_pthreads(struct slice call)
{
    static const char *const waits[] = {
        "join",      "barrier_wait", "cond_wait",   "cond_timedwait", "cond_clockwait",
        "spin_lock", "mutex_lock",   "mutex_timed", "rwlock_rdlock",  "rwlock_wrlock",
        "timedjoin", "rwlock_timed", NULL};
    return starts_with_any(call, waits) ? SITE_SYNC : SITE_FUNCTION;
}

static enum site_kind kind_in_gpu_runtime(struct slice call)
{
    static const char *const transfers[] = {"Memcpy",    "Memset",   "MemPrefetch", "AllReduce",
                                            "AllGather", "AllToAll", "Reduce",      "Broadcast",
                                            "Bcast",     "Send",     "Recv",        NULL};
    if (slice_find(call, "Synchronize"))
        return SITE_SYNC;
    return starts_with_any(call, transfers) ? SITE_COMMUNICATION : SITE_FUNCTION;
}

/* Takes the "cuda" of cudaMalloc, but not the "cu" of cube_root. */
static bool take_library(struct slice *name, const char *library)
{
    const size_t length = strlen(library);
    return name->length > length && name->data[length] >= 'A' && name->data[length] <= 'Z' &&
           slice_take_prefix(name, library);
}

bool call_kind_of(struct slice name, enum site_kind *kind)
{
    const bool from_fortran = slice_ends_with(name, "_");
    if (slice_take_prefix(&name, "MPI_") || (from_fortran && slice_take_prefix(&name, "mpi_")))
        *kind = kind_in_mpi(name);
    else if (slice_take_prefix(&name, "pthread_"))
        *kind = kind_in_pthreads(name);
    else if (slice_is(name, "sem_wait") || slice_is(name, "sem_timedwait"))
        *kind = SITE_SYNC;
    else if (take_library(&name, "cuda") || take_library(&name, "cu") ||
             take_library(&name, "hip") || take_library(&name, "nccl"))
        *kind = kind_in_gpu_runtime(name);
    else
        return false;
    return true;
}
