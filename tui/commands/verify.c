/* `catscope verify`: checks a store against its checksums. */
#include "store/manifest.h"
#include "tui/commands/command.h"

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    if (arguments->operands.count != 1)
        return usage_error(error, "name one store to verify");
    const char *path = arguments->operands.items[0];
    struct store *store = store_open(path, error);
    if (store && !store_verify(store))
        error_set(error, "%s", store_error(store));
    else if (store && manifest_check_pack(path, error))
        puts("every table and block is sound");
    store_close(store);
    return error->failed ? EXIT_FAILED : EXIT_DONE;
}

const struct command verify_command = {
    .name = "verify",
    .synopsis = "verify STORE",
    .description = "check every table and block of a store",
    .run = run,
};
