/* Classifies library calls by name. Most tests ignore case, for Fortran's bindings. */
#include "store/activity.h"

static const struct library_call plain_call = {SITE_FUNCTION, ACTIVITY_COMPUTE, AWAITS_NOBODY};

static struct library_call sync_call(enum awaited awaits)
{
    return (struct library_call){SITE_SYNC, ACTIVITY_SYNC, awaits};
}

static struct library_call transfer_call(enum awaited awaits)
{
    return (struct library_call){SITE_COMMUNICATION, ACTIVITY_COMMUNICATION, awaits};
}

/* MPI */

/* Takes "MPI_" or "PMPI_", in either case. */
static bool take_mpi_prefix(struct slice *name)
{
    return slice_starts_with_any_caseless(*name, WORDS("mpi_", "pmpi_")) &&
           slice_take_past(name, "_");
}

static bool is_mpi_transfer(struct slice name)
{
    /* The non-blocking and request-based variants have an I or an R in front. */
    static const char *const transfers[] = {
        "send",      "bsend",        "ssend",     "rsend",      "recv",
        "mrecv",     "start",        "bcast",     "gather",     "scatter",
        "allgather", "alltoall",     "allreduce", "reduce",     "scan",
        "exscan",    "neighbor_all", "put",       "accumulate", "get_accumulate",
        "fetch_and", "compare_and",  "pready",    "psend",      "precv",
        NULL};
    if (name.length == 0 || slice_starts_with_any_caseless(name, WORDS("reduce_local")))
        return false;
    const bool is_variant = strchr("IiRr", name.data[0]) != NULL &&
                            slice_starts_with_any_caseless(slice_after(name, 1), transfers);
    return is_variant ||
           slice_is_any(name, WORDS("Get", "Get_c", "Rget", "Rget_c", "get_", "rget_")) ||
           slice_starts_with_any_caseless(name, transfers);
}

static enum awaited awaited_by_transfer(struct slice name)
{
    /* A persistent operation (*_init) only creates a request. */
    if (slice_find(name, "_init"))
        return AWAITS_NOBODY;
    if (slice_starts_with_any_caseless(name, WORDS("recv", "mrecv", "sendrecv")))
        return AWAITS_SENDER;
    if (slice_starts_with_any_caseless(
            name, WORDS("allgather", "alltoall", "allreduce", "reduce_scatter")))
        return AWAITS_ALL_RANKS;
    return slice_starts_with_any_caseless(
               name, WORDS("bcast", "gather", "scatter", "reduce", "scan", "exscan"))
               ? AWAITS_SOME_RANKS
               : AWAITS_NOBODY;
}

static struct library_call call_in_mpi(struct slice name)
{
    static const char *const collective_setup[] = {
        "finalize",        "comm_split",        "comm_dup",         "comm_create",
        "cart_create",     "cart_sub",          "graph_create",     "win_create",
        "win_free",        "dist_graph_create", "win_allocate",     "intercomm_create",
        "intercomm_merge", "comm_spawn",        "comm_accept",      "comm_connect",
        "comm_join",       "comm_disconnect",   "session_finalize", NULL};
    static const char *const waits[] = {"ibarrier",
                                        "win_lock",
                                        "win_flush",
                                        "win_unlock",
                                        "win_wait",
                                        "win_test",
                                        "win_complete",
                                        "win_start",
                                        "win_post",
                                        "win_sync",
                                        "buffer_detach",
                                        "buffer_flush",
                                        "comm_detach_buffer",
                                        "comm_flush_buffer",
                                        "session_detach_buffer",
                                        "session_flush_buffer",
                                        NULL};
    /* These wait for messages, so their time is that of the transfer. */
    if (slice_starts_with_any_caseless(name, WORDS("wait", "probe", "mprobe")))
        return (struct library_call){SITE_SYNC, ACTIVITY_COMMUNICATION, AWAITS_SENDER};
    if (slice_starts_with_any_caseless(
            name, WORDS("test", "iprobe", "improbe", "parrived", "request_get_status")))
        return (struct library_call){SITE_SYNC, ACTIVITY_COMMUNICATION, AWAITS_NOBODY};
    if (slice_starts_with_any_caseless(name, WORDS("barrier_init")))
        return sync_call(AWAITS_NOBODY);
    if (slice_starts_with_any_caseless(name, WORDS("barrier", "win_fence")))
        return sync_call(AWAITS_ALL_RANKS);
    if (slice_starts_with_any_caseless(name, waits))
        return sync_call(AWAITS_NOBODY);
    if (is_mpi_transfer(name))
        return transfer_call(awaited_by_transfer(name));
    if (slice_starts_with_any_caseless(name, WORDS("initialized", "finalized")))
        return plain_call;
    if (slice_starts_with_any_caseless(name, collective_setup))
        return (struct library_call){SITE_FUNCTION, ACTIVITY_SYNC, AWAITS_ALL_RANKS};
    if (slice_starts_with_any_caseless(name, WORDS("init", "session_init")))
        return (struct library_call){SITE_FUNCTION, ACTIVITY_SYNC, AWAITS_NOBODY};
    if (slice_starts_with_any_caseless(name, WORDS("file_")))
        return (struct library_call){SITE_FUNCTION, ACTIVITY_IO, AWAITS_NOBODY};
    return plain_call;
}

bool call_starts_or_ends_mpi(struct slice name)
{
    return take_mpi_prefix(&name) &&
           slice_starts_with_any_caseless(
               name, WORDS("init", "finalize", "session_init", "session_finalize")) &&
           !slice_starts_with_any_caseless(name, WORDS("initialized", "finalized"));
}

bool call_is_binding(struct slice name)
{
    return take_mpi_prefix(&name) ||
           slice_starts_with_any_caseless(name, WORDS("ompi_", "libmpi", "__kmp", "libomp"));
}

/* Threads and GPUs */

static struct library_call call_in_pthreads(struct slice name)
{
    static const char *const locks[] = {"cond_wait",     "cond_timedwait", "cond_clockwait",
                                        "spin_lock",     "mutex_lock",     "mutex_timed",
                                        "rwlock_rdlock", "rwlock_wrlock",  "rwlock_timed",
                                        "mutex_clock",   "rwlock_clock",   NULL};
    if (slice_starts_with_any_caseless(name, WORDS("barrier_wait")))
        return sync_call(AWAITS_THREADS);
    if (slice_starts_with_any_caseless(name, WORDS("join", "timedjoin", "clockjoin")))
        return sync_call(AWAITS_THREAD_END);
    return slice_starts_with_any_caseless(name, locks) ? sync_call(AWAITS_NOBODY) : plain_call;
}

static struct library_call call_in_gpu_runtime(struct slice name)
{
    static const char *const transfers[] = {"Memcpy",    "Memset",   "MemPrefetch", "AllReduce",
                                            "AllGather", "AllToAll", "Reduce",      "Broadcast",
                                            "Bcast",     "Send",     "Recv",        NULL};
    if (slice_find(name, "Synchronize"))
        return sync_call(AWAITS_NOBODY);
    return slice_starts_with_any_caseless(name, transfers) ? transfer_call(AWAITS_NOBODY)
                                                           : plain_call;
}

bool kernel_communicates(struct slice name)
{
    slice_take_prefix(&name, "void ");
    if (!slice_starts_with_any(name, WORDS("nccl", "rccl", "msccl")))
        return false;
    name = slice_take_until(&name, '(');
    return slice_find(name, "Kernel") || slice_find(name, "_kernel");
}

/* With NCCL, the wait for the other devices happens in its kernels. */
static struct library_call collective_kernel(struct slice name)
{
    const bool needs_all = slice_find(name, "_AllReduce") || slice_find(name, "_AllGather") ||
                           slice_find(name, "_ReduceScatter");
    return (struct library_call){SITE_FUNCTION, ACTIVITY_COMMUNICATION,
                                 needs_all ? AWAITS_ALL_RANKS : AWAITS_NOBODY};
}

/* Takes the "cuda" of cudaMalloc, but not the "cu" of cube_root. */
static bool take_library(struct slice *name, const char *library)
{
    const size_t length = strlen(library);
    return name->length > length && name->data[length] >= 'A' && name->data[length] <= 'Z' &&
           slice_take_prefix(name, library);
}

static bool take_gpu_runtime(struct slice *name)
{
    return take_library(name, "cuda") || take_library(name, "cu") || take_library(name, "hip");
}

enum gpu_call gpu_call_named(struct slice name)
{
    if (!take_gpu_runtime(&name))
        return GPU_CALL_NONE;
    const bool is_queued = slice_find(name, "Async") != NULL;
    if (slice_find(name, "Synchronize") ||
        (!is_queued && slice_starts_with_any(name, WORDS("Free", "MemFree", "HostFree"))))
        return GPU_CALL_SYNC;
    if (slice_starts_with(name, "Memcpy"))
        return GPU_CALL_COPY;
    if (slice_find(name, "Launch") || slice_starts_with(name, "Memset"))
        return GPU_CALL_LAUNCH;
    return slice_starts_with_any(
               name, WORDS("Malloc", "MemAlloc", "HostAlloc", "HostMalloc", "HostRegister"))
               ? GPU_CALL_ALLOCATE
               : GPU_CALL_OTHER;
}

bool call_of_library(struct slice name, struct library_call *call)
{
    /* In lower case only a Fortran symbol is MPI's: mpi_send_halo() is the user's function. */
    const bool may_be_mpi =
        slice_starts_with_any(name, WORDS("MPI_", "PMPI_")) || slice_ends_with(name, "_");
    if (may_be_mpi && take_mpi_prefix(&name))
        *call = call_in_mpi(name);
    else if (slice_take_prefix(&name, "pthread_"))
        *call = call_in_pthreads(name);
    else if (slice_is_any(name, WORDS("sem_wait", "sem_timedwait", "sem_clockwait", "mtx_lock",
                                      "mtx_timedlock", "cnd_wait", "cnd_timedwait")))
        *call = sync_call(AWAITS_NOBODY);
    else if (slice_is_any(name, WORDS("thrd_join")))
        *call = sync_call(AWAITS_THREAD_END);
    else if (kernel_communicates(name))
        *call = collective_kernel(name);
    else if (take_gpu_runtime(&name) || take_library(&name, "nccl"))
        *call = call_in_gpu_runtime(name);
    else
        return false;
    return true;
}

/* OpenMP and the C library */

/* Consumes the prefix that tools put before the name of a construct. */
static bool take_directive(struct slice *name)
{
    return slice_take_prefix(name, "!$omp ") || slice_take_prefix(name, "omp ") ||
           slice_take_prefix(name, "OpenMP ");
}

static bool is_openmp_barrier(struct slice name)
{
    if (take_directive(&name))
        return slice_starts_with_any_caseless(name,
                                              WORDS("barrier", "implicit barrier", "ibarrier"));
    return slice_starts_with_any_caseless(name, WORDS("GOMP_barrier", "gomp_team_barrier_wait",
                                                      "__kmp_barrier", "__kmpc_barrier",
                                                      "__kmp_join_barrier")) ||
           slice_is_any(name, WORDS("GOMP_loop_end", "GOMP_loop_end_cancel", "GOMP_sections_end",
                                    "GOMP_sections_end_cancel"));
}

static bool is_openmp_wait(struct slice name)
{
    static const char *const entries[] = {"GOMP_critical_start",
                                          "GOMP_critical_name_start",
                                          "GOMP_atomic_start",
                                          "GOMP_ordered_start",
                                          "GOMP_taskwait",
                                          "GOMP_taskgroup_end",
                                          "__kmpc_critical",
                                          "__kmpc_ordered",
                                          "__kmpc_omp_taskwait",
                                          "omp_set_lock",
                                          "omp_set_nest_lock",
                                          "GOMP_single_copy",
                                          "GOMP_doacross_wait",
                                          "GOMP_doacross_ull_wait",
                                          NULL};
    if (take_directive(&name))
        return slice_starts_with_any_caseless(
                   name, WORDS("critical", "taskwait", "ordered", "copyprivate")) &&
               !slice_find(name, "sblock");
    return slice_starts_with_any_caseless(name, entries);
}

static bool is_io(struct slice name)
{
    static const char *const calls[] = {"read",
                                        "write",
                                        "pread",
                                        "pwrite",
                                        "pread64",
                                        "pwrite64",
                                        "readv",
                                        "writev",
                                        "preadv",
                                        "pwritev",
                                        "open",
                                        "open64",
                                        "openat",
                                        "creat",
                                        "close",
                                        "fsync",
                                        "msync",
                                        "fdatasync",
                                        "fopen",
                                        "fopen64",
                                        "fclose",
                                        "fread",
                                        "fwrite",
                                        "fflush",
                                        "fgets",
                                        "fputs",
                                        "puts",
                                        "printf",
                                        "fscanf",
                                        "fprintf",
                                        "getline",
                                        "sendfile",
                                        "copy_file_range",
                                        "freopen",
                                        "stat",
                                        "lstat",
                                        "fstat",
                                        "fstatat",
                                        "statx",
                                        "access",
                                        "faccessat",
                                        "mkdir",
                                        "rename",
                                        "unlink",
                                        "unlinkat",
                                        "ftruncate",
                                        "vfprintf",
                                        "__printf_chk",
                                        "__fprintf_chk",
                                        "__vfprintf_chk",
                                        "__isoc99_fscanf",
                                        "__isoc23_fscanf",
                                        "putc",
                                        "fputc",
                                        "getc",
                                        "fgetc",
                                        NULL};
    return slice_is_any(name, calls) ||
           slice_starts_with_any_caseless(
               name, WORDS("H5Dread", "H5Dwrite", "H5Fopen", "H5Fcreate", "H5Fclose", "H5Fflush",
                           "nc_put_var", "nc_get_var", "_gfortran_st_", "_gfortran_transfer_",
                           "_FortranAio", "for_read_", "for_write_"));
}

static bool is_sleep(struct slice name)
{
    return slice_is_any(name, WORDS("sleep", "usleep", "nanosleep", "clock_nanosleep", "pause",
                                    "poll", "ppoll", "select", "pselect", "epoll_wait",
                                    "epoll_pwait", "sigsuspend", "sigwait", "sigwaitinfo",
                                    "sigtimedwait", "waitpid", "wait4", "omp idle"));
}

bool call_of_openmp(struct slice name, struct library_call *call)
{
    const bool is_barrier = is_openmp_barrier(name);
    if (!is_barrier && !is_openmp_wait(name))
        return false;
    *call = sync_call(is_barrier ? AWAITS_THREADS : AWAITS_NOBODY);
    return true;
}

/* Samples have the C library's internal names, such as __GI___libc_write. */
static struct slice public_name(struct slice name)
{
    struct slice rest = name;
    slice_take_prefix(&rest, "__GI_");
    if (slice_take_prefix(&rest, "__libc_"))
        return rest;
    while (slice_take_prefix(&rest, "_"))
        continue;
    return slice_starts_with(rest, "pthread_") ? rest : name;
}

bool call_named(struct slice name, struct library_call *call)
{
    name = public_name(name);
    if (call_of_library(name, call) || call_of_openmp(name, call))
        return true;
    if (is_io(name))
        *call = (struct library_call){SITE_FUNCTION, ACTIVITY_IO, AWAITS_NOBODY};
    else if (is_sleep(name))
        *call = (struct library_call){SITE_FUNCTION, ACTIVITY_IDLE, AWAITS_NOBODY};
    else
        return false;
    return true;
}
