/* Failures that travel up to the caller, who decides what to print. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* In such a function: formats its arguments into `array`. It needs <stdarg.h> and <stdio.h>. */
#define FORMAT_INTO(array, format)                          \
    do {                                                    \
        va_list arguments;                                  \
        va_start(arguments, format);                        \
        vsnprintf(array, sizeof(array), format, arguments); \
        va_end(arguments);                                  \
    } while (0)

enum {
    ERROR_MESSAGE_SIZE = 1024
};

/* Starts zeroed. The message may quote a trace, so print it through text_append_safe(). */
struct error {
    _Atomic bool failed; /* any thread may set it, or look at it and then at the message */
    char message[ERROR_MESSAGE_SIZE];
};

/*
 * Records a failure, unless one is already there: the first cause explains the later ones.
 * Always returns false, so that a caller can write `return error_set(...)`.
 */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Like error_set(), with ": " and the text of the current errno appended. */
bool error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Names the function that fatal() calls first, to restore a terminal or remove partial output. */
void fatal_set_cleanup(void (*cleanup)(void));

/* The one way out for failures that no caller can handle. Exits with status 1. */
_Noreturn void fatal(const char *message);

#endif
