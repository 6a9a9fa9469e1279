/*
 * A library that the tests preload into catscope. It counts the calls that open or change files,
 * and at call number $FAULT_STEP it creates the file $FAULT_WITNESS and does what $FAULT says:
 *
 *   signal N   sends the process that signal
 *   errno N    fails this call and every later one that needs room, as a full disk does
 *   run WORDS  runs that shell command to its end, as another process might just then
 *
 * With $FAULT_NO_EXCHANGE, folders cannot be swapped in one step, as on NFS and Lustre.
 */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS /* Both forms of open() are defined here. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static _Atomic long steps;
static _Atomic int lasting_error;

static int number_after(const char *fault, const char *verb)
{
    return strncmp(fault, verb, strlen(verb)) ? 0 : (int)strtol(fault + strlen(verb), NULL, 10);
}

/* Returns whether the call may go ahead. */
static bool step(bool needs_room)
{
    const char *fault = getenv("FAULT");
    const char *chosen = getenv("FAULT_STEP");
    const char *witness = getenv("FAULT_WITNESS");
    if (fault && chosen && witness && ++steps == strtol(chosen, NULL, 10)) {
        close(NEXT(open)(witness, O_WRONLY | O_CREAT, 0600));
        unsetenv("LD_PRELOAD");
        lasting_error = number_after(fault, "errno ");
        if (number_after(fault, "signal "))
            kill(getpid(), number_after(fault, "signal "));
        /* NOLINTNEXTLINE(cert-env33-c): the command is the test's own */
        if (strncmp(fault, "run ", 4) == 0 && system(fault + 4) != 0)
            abort();
    }
    if (needs_room && lasting_error)
        errno = lasting_error;
    return !(needs_room && lasting_error);
}

#define INTERCEPT(type, name, parameters, arguments, needs_room) \
    type name parameters                                         \
    {                                                            \
        return step(needs_room) ? NEXT(name) arguments : -1;     \
    }

/* clang-format off */
INTERCEPT(int, mkdir, (const char *path, mode_t mode), (path, mode), true)
INTERCEPT(int, rmdir, (const char *path), (path), false)
INTERCEPT(int, rename, (const char *from, const char *to), (from, to), true)
INTERCEPT(int, unlinkat, (int folder, const char *name, int flags), (folder, name, flags), false)
INTERCEPT(int, fsync, (int file), (file), true)
INTERCEPT(int, fdatasync, (int file), (file), true)
INTERCEPT(ssize_t, writev, (int file, const struct iovec *parts, int count), (file, parts, count), true)
INTERCEPT(ssize_t, pwrite, (int file, const void *data, size_t size, off_t at), (file, data, size, at), true)
INTERCEPT(ssize_t, pwrite64, (int file, const void *data, size_t size, off64_t at), (file, data, size, at), true)
/* clang-format on */

/* The sanitizers write to pipes of their own, which no disk concerns. */
ssize_t write(int file, const void *data, size_t size)
{
    struct stat status;
    const bool on_disk = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    return !on_disk || step(true) ? NEXT(write)(file, data, size) : -1;
}

#ifdef RENAME_EXCHANGE
int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    errno = EINVAL;
    return !getenv("FAULT_NO_EXCHANGE") && step(true)
               ? NEXT(renameat2)(from_folder, from, to_folder, to, flags)
               : -1;
}
#endif

#define INTERCEPT_OPEN(name)                                               \
    int name(const char *path, int flags, ...)                             \
    {                                                                      \
        va_list rest;                                                      \
        va_start(rest, flags);                                             \
        const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;    \
        va_end(rest);                                                      \
        return step(flags & O_CREAT) ? NEXT(name)(path, flags, mode) : -1; \
    }

INTERCEPT_OPEN(open)
INTERCEPT_OPEN(open64)
