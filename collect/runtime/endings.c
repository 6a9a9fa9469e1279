/* The ways for a process to end, or to change, that pass by exit(). */
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/runtime/runtime.h"
#include "collect/runtime/sampler.h"
#include "collect/runtime/system.h"

enum {
    /* execl() and its kin may run in a signal handler or after vfork(), so they use the stack. */
    MAX_LISTED_WORDS = 1024
};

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
static int carry_on(int result)
{
    runtime_end(LOG_ENDING_NONE, 0);
    return result;
}

EXPORTED int execve(const char *path, char *const words[], char *const environment[])
{
    runtime_end(LOG_ENDING_EXEC, 0);
    return carry_on(NEXT(execve)(path, words, environment));
}

EXPORTED int execvpe(const char *name, char *const words[], char *const environment[])
{
    runtime_end(LOG_ENDING_EXEC, 0);
    return carry_on(NEXT(execvpe)(name, words, environment));
}

EXPORTED int fexecve(int descriptor, char *const words[], char *const environment[])
{
    runtime_end(LOG_ENDING_EXEC, 0);
    return carry_on(NEXT(fexecve)(descriptor, words, environment));
}

EXPORTED int execv(const char *path, char *const words[])
{
    return execve(path, words, environ);
}

EXPORTED int execvp(const char *name, char *const words[])
{
    return execvpe(name, words, environ);
}

/* Takes the words up to and with the NULL that ends them. */
static void take_words(char *words[MAX_LISTED_WORDS], const char *first, va_list *rest)
{
    size_t count = 0;
    for (char *word = (char *)first; word; word = va_arg(*rest, char *))
        if (count < MAX_LISTED_WORDS - 1)
            words[count++] = word;
    words[count] = NULL;
}

EXPORTED int execl(const char *path, const char *first, ...)
{
    char *words[MAX_LISTED_WORDS];
    va_list rest;
    va_start(rest, first);
    take_words(words, first, &rest);
    va_end(rest);
    return execv(path, words);
}

EXPORTED int execlp(const char *name, const char *first, ...)
{
    char *words[MAX_LISTED_WORDS];
    va_list rest;
    va_start(rest, first);
    take_words(words, first, &rest);
    va_end(rest);
    return execvp(name, words);
}

EXPORTED int execle(const char *path, const char *first, ...)
{
    char *words[MAX_LISTED_WORDS];
    va_list rest;
    va_start(rest, first);
    take_words(words, first, &rest);
    char *const *environment = va_arg(rest, char *const *);
    va_end(rest);
    return execve(path, words, environment);
}

/* A process with a second thread may not enter a user namespace, as container runtimes do. */
static void stop_sampler(void)
{
    struct thread *thread = runtime_enter();
    if (!thread)
        return;
    sampler_stop();
    runtime_leave(thread);
}

EXPORTED int unshare(int flags)
{
    if (flags & CLONE_NEWUSER)
        stop_sampler();
    return NEXT(unshare)(flags);
}

EXPORTED int setns(int descriptor, int type)
{
    if (type == 0 || (type & (CLONE_NEWUSER | CLONE_NEWNS)))
        stop_sampler();
    return NEXT(setns)(descriptor, type);
}
