#include "collect/runtime/log/identity.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "base/launcher.h"
#include "base/liveness.h"
#include "base/vec.h"
#include "collect/runtime/log/cgroup.h"
#include "collect/runtime/log/file.h"
#include "collect/runtime/log/queue.h"
#include "collect/runtime/mode.h"

/* Static, since the first call may come on a small stack. The lock on opening guards them. */
static char text[LOG_LONGEST_TEXT];
static struct memory_limit limit;

/* The child of a fork keeps these. */
static struct launch launch;
static bool launched;
static uint64_t task;
static uint64_t outer_task;

static uint64_t wall_clock_offset(void)
{
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    return (uint64_t)wall.tv_sec * 1000000000 + (uint64_t)wall.tv_nsec - runtime_now();
}

/* "job-77.rank-3.node12.4711", so that a shell pattern can pick one run or one rank. */
static const char *stem_of(const char *host)
{
    char rank[32] = "";
    if (launched)
        snprintf(rank, sizeof rank, "rank-%" PRIu64 ".", launch.rank);
    const bool named = launch.job[0];
    snprintf(text, sizeof text, "%s%.64s%s%s%s.%d", named ? "job-" : "", launch.job,
             named ? "." : "", rank, host, (int)getpid());
    for (char *letter = text; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr(".-", *letter))
            *letter = '_';
    return text;
}

/* A process stays in its parent's task, unless a launcher has given it another job or rank. */
static void join_task(void)
{
    char *value = getenv(LOG_TASK_VARIABLE);
    if (!value || strlen(value) != strlen(LOG_NO_TASK))
        return;
    snprintf(text, sizeof text, "%s %d %" PRIu64 " %" PRIu64, launch.job, launched, launch.rank,
             launch.size);
    const uint64_t place = fingerprint_add(0, slice_of(text));
    char *dot = NULL;
    task = strtoull(value, &dot, 16);
    if (task && (!launched || (*dot && strtoull(dot + 1, NULL, 16) == place)))
        return;
    outer_task = task;
    task =
        fingerprint_add(wall_clock_offset() + runtime_now(), slice_of(text)) + (uint64_t)getpid();
    snprintf(value, sizeof LOG_NO_TASK, "%016" PRIx64 ".%016" PRIx64, task, place);
}

static void log_job(void)
{
    const int length = snprintf(text, sizeof text, "%s%c%s", launch.job, 0, launch.batch_job);
    process_log(
        (struct log_record){.kind = LOG_JOB,
                            LOG_FIELDS(task, outer_task, launch.time_limit),
                            .text = {text, launch.batch_job[0] ? (size_t)length : strlen(text)}});
    const char *chosen = getenv(LOG_RANKS_VARIABLE);
    if (launched)
        process_log((struct log_record){.kind = LOG_RANK,
                                        LOG_FIELDS(launch.rank, false, launch.size),
                                        .text = slice_of(chosen ? chosen : "")});
}

/* 0 stands for no limit. */
static uint64_t tighter(uint64_t one, uint64_t other)
{
    return one && other ? MIN(one, other) : MAX(one, other);
}

static void log_limit(void)
{
    struct sysinfo host = {0};
    sysinfo(&host);
    uint64_t of_host = tighter((uint64_t)host.totalram * host.mem_unit, launch.memory_limit);
    path_read_text("/proc/self/cgroup", text, sizeof text);
    cgroup_find_limit(text, "/sys/fs/cgroup", &limit);

    /* Under `ulimit -v`, each process is a group of its own. */
    struct rlimit own;
    if (getrlimit(RLIMIT_AS, &own) == 0 && own.rlim_cur < tighter(of_host, limit.bytes)) {
        of_host = tighter(of_host, limit.bytes);
        limit.bytes = own.rlim_cur;
        snprintf(limit.group, sizeof limit.group, "process %d", (int)getpid());
    }
    process_log((struct log_record){
        .kind = LOG_LIMIT, LOG_FIELDS(limit.bytes, of_host), .text = slice_of(limit.group)});
}

bool identity_open_log(const char *folder, bool forked)
{
    struct utsname system = {0};
    uname(&system);
    if (!forked) {
        launched = launcher_describe(&launch);
        join_task();
    }
    if (!file_create(folder, stem_of(system.nodename), launch.size))
        return false;

    const uint64_t pid = (uint64_t)getpid();
    process_log(
        (struct log_record){.kind = LOG_PROCESS,
                            LOG_FIELDS(pid, (uint64_t)getppid(), wall_clock_offset(), forked,
                                       liveness_pid_space(), liveness_start_of(pid)),
                            .text = slice_of(system.nodename)});
    log_job();
    process_log((struct log_record){.kind = LOG_MODE, .text = slice_of(runtime_mode->name)});
    const size_t length = path_read_text("/proc/self/cmdline", text, sizeof text);
    process_log((struct log_record){.kind = LOG_COMMAND, .text = {text, length}});
    log_limit();
    /* A process that is killed at once must still be known. */
    file_append(queue_take(QUEUE_MAIN));
    file_add_status_area();
    return true;
}
