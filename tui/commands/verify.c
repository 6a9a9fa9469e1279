#include "tui/commands/command.h"

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    if (arguments->operands.count != 1)
        return usage_error(error, "name one store to verify");
    struct store *store = store_open(arguments->operands.items[0], error);
    if (store && store_verify(store))
        puts("every table and block is sound");
    else if (store)
        error_set(error, "%s", store_error(store));
    store_close(store);
    return error->failed ? EXIT_FAILED : EXIT_DONE;
}

const struct command verify_command = {
    .name = "verify",
    .synopsis = "verify STORE",
    .description = "check every table and block of a store",
    .run = run,
};
