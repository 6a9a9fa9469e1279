#include "base/liveness.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fingerprint.h"

/* As proc_pid_stat(5) numbers them. */
enum stat_field {
    STATE = 3,
    THREADS = 20,
    START = 22
};

/* Direct system calls pass by the wrappers of the preloaded runtime. */
static size_t read_text(const char *path, char *text, size_t size)
{
    const long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    const long length = descriptor < 0 ? 0 : syscall(SYS_read, descriptor, text, size - 1);
    if (descriptor >= 0)
        syscall(SYS_close, descriptor);
    text[length > 0 ? length : 0] = '\0';
    return strlen(text);
}

uint64_t liveness_pid_space(void)
{
    char text[128];
    const size_t boot = read_text("/proc/sys/kernel/random/boot_id", text, sizeof text / 2);
    const ssize_t space = readlink("/proc/self/ns/pid", text + boot, sizeof text / 2);
    return boot && space > 0 ? fingerprint_add(0, (struct slice){text, boot + (size_t)space}) : 0;
}

/* The second field is a name in brackets, which may hold spaces. */
static const char *field_of(const char *text, enum stat_field wanted)
{
    const char *before = strrchr(text, ')');
    for (unsigned field = 2; before && field < wanted; field++)
        before = strchr(before + 1, ' ');
    return before ? before + 1 : "";
}

uint64_t liveness_start_of(uint64_t pid)
{
    char path[40];
    char text[512];
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/stat", pid);
    read_text(path, text, sizeof text);
    /* The main thread is a zombie also while others outlive it. */
    if (*field_of(text, STATE) == 'Z' && strtoull(field_of(text, THREADS), NULL, 10) <= 1)
        return 0;
    return strtoull(field_of(text, START), NULL, 10);
}
