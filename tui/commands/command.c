#include "tui/commands/command.h"

#include <stdarg.h>

#include "base/text.h"

enum exit_status usage_error(struct error *error, const char *format, ...)
{
    char message[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(error, "%s", message);
    return EXIT_USAGE;
}

void tell(const char *format, ...)
{
    char message[2 * ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    struct bytes safe = {0};
    text_append_safe(&safe, message, text_locale_is_utf8());
    fprintf(stderr, "catscope: %s\n", bytes_string(&safe));
    bytes_free(&safe);
}
