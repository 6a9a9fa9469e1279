#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*fatal_cleanup)(void);

bool error_set(struct error *error, const char *format, ...)
{
    if (error->failed)
        return false;
    FORMAT_INTO(error->message, format);
    error->failed = true;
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
