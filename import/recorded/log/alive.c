#include "import/recorded/log/alive.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/liveness.h"

enum {
    /* An idle process writes once a second, and Lustre dates files to the second. */
    WATCH_MS = 3000,
    POLL_MS = 50,
    FRESH_S = 15,
    /* An older log is not watched. This allows for a file server's clock that is far off. */
    RECENT_S = 300
};

/* Another user's process may exist, and yet be hidden in /proc. */
static bool is_in_sight(const struct log_file *file)
{
    return file->pid_start && file->pid_space && file->pid_space == liveness_pid_space() &&
           (liveness_start_of(file->pid) || kill((pid_t)file->pid, 0) == 0 || errno != EPERM);
}

/* A lock that is not held proves nothing: Lustre may have no locks, or keep them within a host. */
static bool is_locked(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    struct flock holder = {.l_type = F_RDLCK};
    const bool held = fcntl(descriptor, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    close(descriptor);
    return held;
}

bool log_is_known_alive(const struct log_file *file)
{
    return is_in_sight(file) ? liveness_start_of(file->pid) == file->pid_start
                             : is_locked(file->path);
}

/* The size does not tell, since the tail is overwritten. NFS asks its server as a file is opened.
 */
static bool has_changed(const struct log_file *file)
{
    const int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct stat status;
    const bool changed =
        fstat(descriptor, &status) == 0 && (status.st_mtim.tv_sec != file->modified.tv_sec ||
                                            status.st_mtim.tv_nsec != file->modified.tv_nsec);
    close(descriptor);
    return changed;
}

static int64_t milliseconds_since(struct timespec then)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec - then.tv_sec) * 1000 + (now.tv_nsec - then.tv_nsec) / 1000000;
}

bool log_is_changing(const struct log_file *file)
{
    if (!file->task || is_in_sight(file))
        return false;
    const bool is_recent = time(NULL) - file->modified.tv_sec < RECENT_S;
    while (is_recent && !has_changed(file) && milliseconds_since(file->listed) < WATCH_MS)
        usleep(POLL_MS * 1000);
    return has_changed(file);
}

bool log_is_fresh(const struct log_file *file)
{
    return file->task && time(NULL) - file->modified.tv_sec < FRESH_S && !is_in_sight(file);
}
