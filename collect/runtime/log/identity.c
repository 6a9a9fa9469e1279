#include "collect/runtime/log/identity.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/launcher.h"
#include "collect/runtime/log/cgroup.h"
#include "collect/runtime/log/file.h"
#include "collect/runtime/log/queue.h"
#include "collect/runtime/mode.h"

/* Static, since the first call may come on a small stack. The lock on opening guards them. */
static char text[LOG_LONGEST_TEXT];
static struct memory_limit limit;

static uint64_t wall_clock_offset(void)
{
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    return (uint64_t)wall.tv_sec * 1000000000 + (uint64_t)wall.tv_nsec - runtime_now();
}

/* "job-77.rank-3.node12.4711", so that a shell pattern can pick one run or one rank. */
static const char *stem_of(const struct launch *launch, bool launched, const char *host)
{
    char rank[32] = "";
    if (launched)
        snprintf(rank, sizeof rank, "rank-%" PRIu64 ".", launch->rank);
    const bool named = launch->job[0];
    snprintf(text, sizeof text, "%s%.64s%s%s%s.%d", named ? "job-" : "", launch->job,
             named ? "." : "", rank, host, (int)getpid());
    for (char *letter = text; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr(".-", *letter))
            *letter = '_';
    return text;
}

static void log_limit(void)
{
    struct sysinfo host = {0};
    sysinfo(&host);
    path_read_text("/proc/self/cgroup", text, sizeof text);
    cgroup_find_limit(text, "/sys/fs/cgroup", &limit);
    process_log(
        (struct log_record){.kind = LOG_LIMIT,
                            LOG_FIELDS(limit.bytes, (uint64_t)host.totalram * host.mem_unit),
                            .text = slice_of(limit.group)});
}

bool identity_open_log(const char *folder, bool forked)
{
    struct utsname system = {0};
    uname(&system);
    struct launch launch;
    const bool launched = launcher_describe(&launch);
    if (!file_create(folder, stem_of(&launch, launched, system.nodename), launch.size))
        return false;

    process_log((struct log_record){
        .kind = LOG_PROCESS,
        LOG_FIELDS((uint64_t)getpid(), (uint64_t)getppid(), wall_clock_offset(), forked),
        .text = slice_of(system.nodename)});
    process_log((struct log_record){.kind = LOG_JOB, .text = slice_of(launch.job)});
    process_log((struct log_record){.kind = LOG_MODE, .text = slice_of(runtime_mode->name)});
    const size_t length = path_read_text("/proc/self/cmdline", text, sizeof text);
    process_log((struct log_record){.kind = LOG_COMMAND, .text = {text, length}});
    if (launched)
        process_log((struct log_record){.kind = LOG_RANK, LOG_FIELDS(launch.rank, false)});
    log_limit();
    /* A process that is killed at once must still be known. */
    file_append(queue_take(QUEUE_MAIN));
    return true;
}
