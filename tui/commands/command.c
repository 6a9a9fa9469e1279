#include "tui/commands/command.h"

#include <stdarg.h>

#include "base/text.h"

enum exit_status usage_error(struct error *error, const char *format, ...)
{
    char message[ERROR_MESSAGE_SIZE];
    FORMAT_INTO(message, format);
    error_set(error, "%s", message);
    return EXIT_USAGE;
}

void tell(const char *format, ...)
{
    char message[2 * ERROR_MESSAGE_SIZE];
    FORMAT_INTO(message, format);

    struct bytes safe = {0};
    text_append_safe(&safe, message, text_locale_is_utf8());
    fprintf(stderr, "catscope: %s\n", bytes_string(&safe));
    bytes_free(&safe);
}

void tell_warnings(struct slice lines)
{
    while (lines.length) {
        const struct slice line = slice_take_until(&lines, '\n');
        tell("warning: %.*s", (int)line.length, line.data);
    }
}

bool command_style(const struct arguments *arguments, enum table_style *style, struct error *error)
{
    const bool json = arguments_has(arguments, OPTION_JSON);
    const bool csv = arguments_has(arguments, OPTION_CSV);
    *style = json ? STYLE_JSON : csv ? STYLE_CSV : STYLE_TEXT;
    return !(json && csv) || error_set(error, "give either --json or --csv");
}

bool command_top(const struct arguments *arguments, uint64_t *rows, struct error *error)
{
    const char *text = arguments_value(arguments, OPTION_TOP);
    return !text || number_parse_unsigned(slice_of(text), rows) ||
           error_set(error, "--top takes a number of rows, not \"%s\"", text);
}
