/* The ways for a process to end, or to become another program, that pass by exit(). */
#include <alloca.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/runtime/next.h"

EXPORTED void _exit(int status) /* NOLINT(bugprone-reserved-identifier) */
{
    runtime_end(LOG_ENDING_EXIT, status);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status) /* NOLINT(bugprone-reserved-identifier) */
{
    _exit(status);
}

/* An exec that returns has failed. */
static int resume_after_exec(int result)
{
    runtime_end(LOG_ENDING_NONE, 0);
    return result;
}

EXPORTED int execve(const char *path, char *const words[], char *const environment[])
{
    runtime_end(LOG_ENDING_EXEC, 0);
    return resume_after_exec(NEXT(execve)(path, words, environment));
}

EXPORTED int execvpe(const char *name, char *const words[], char *const environment[])
{
    runtime_end(LOG_ENDING_EXEC, 0);
    return resume_after_exec(NEXT(execvpe)(name, words, environment));
}

EXPORTED int fexecve(int descriptor, char *const words[], char *const environment[])
{
    runtime_end(LOG_ENDING_EXEC, 0);
    return resume_after_exec(NEXT(fexecve)(descriptor, words, environment));
}

EXPORTED int execv(const char *path, char *const words[])
{
    return execve(path, words, environ);
}

EXPORTED int execvp(const char *name, char *const words[])
{
    return execvpe(name, words, environ);
}

typedef int (*exec_function)(const char *path, char *const words[], char *const environment[]);

/* This may run in a signal handler or after vfork(), so the words go on the stack. */
static int exec_listed(exec_function exec, const char *path, const char *first, va_list rest,
                       bool lists_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char **words = alloca((count + 1) * sizeof *words);
    words[0] = (char *)first;
    for (size_t at = 1; at <= count; at++)
        words[at] = va_arg(rest, char *);
    return exec(path, words, lists_environment ? va_arg(rest, char *const *) : environ);
}

EXPORTED int execl(const char *path, const char *first, ...)
{
    va_list rest;
    va_start(rest, first);
    const int result = exec_listed(execve, path, first, rest, false);
    va_end(rest);
    return result;
}

EXPORTED int execlp(const char *name, const char *first, ...)
{
    va_list rest;
    va_start(rest, first);
    const int result = exec_listed(execvpe, name, first, rest, false);
    va_end(rest);
    return result;
}

EXPORTED int execle(const char *path, const char *first, ...)
{
    va_list rest;
    va_start(rest, first);
    const int result = exec_listed(execve, path, first, rest, true);
    va_end(rest);
    return result;
}
