/* `catscope import`: makes a store from traces. */
#include "base/number.h"
#include "store/folder.h"
#include "tui/commands/command.h"

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *path = arguments_value(arguments, OPTION_OUTPUT);
    struct import_request request;
    if (!inputs_request(arguments, 0, &request, error))
        return EXIT_USAGE;
    if (!path || !*path)
        return usage_error(error, "name the store to make with -o, such as -o run.catsdb");

    struct label events;
    if (!inputs_import(request, path, arguments_has(arguments, OPTION_FORCE), error) ||
        !inputs_review(path, &events, error))
        return EXIT_FAILED;
    tell("imported %s into %s (%s)", events.text, path, number_size(folder_size(path)).text);
    return EXIT_DONE;
}

const struct command import_command = {
    .name = "import",
    .synopsis = "import -o STORE TRACE...",
    .description = "make a store from traces",
    .options = OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_FORCE) | IMPORT_OPTIONS,
    .run = run,
};
