#include "base/error.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*fatal_cleanup)(void);

bool error_set(struct error *error, const char *format, ...)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!error->failed)
        FORMAT_INTO(error->message, format);
    error->failed = true;
    pthread_mutex_unlock(&lock);
    return false;
}

bool error_set_errno(struct error *error, const char *format, ...)
{
    const int cause = errno;
    char action[ERROR_MESSAGE_SIZE];
    FORMAT_INTO(action, format);
    return error_set(error, "%s: %s", action, strerror(cause));
}

void fatal_set_cleanup(void (*cleanup)(void))
{
    fatal_cleanup = cleanup;
}

void fatal(const char *message)
{
    void (*const cleanup)(void) = fatal_cleanup;
    fatal_cleanup = NULL; /* The cleanup may itself run out of memory. */
    if (cleanup)
        cleanup();
    fprintf(stderr, "catscope: %s\n", message);
    _Exit(EXIT_FAILURE);
}
