#include "import/cache.h"

#include "base/number.h"
#include "base/text.h"
#include "store/folder.h"
#include "tui/commands/command.h"

static void print_entry(const char *path, uint64_t size)
{
    struct bytes safe = {0};
    text_append_safe(&safe, path, text_locale_is_utf8());
    printf("%10s  %s\n", number_size(size).text, bytes_string(&safe));
    bytes_free(&safe);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *verb = arguments->operands.count == 1 ? arguments->operands.items[0] : "";
    const bool clearing = strcmp(verb, "clear") == 0;
    if (!clearing && strcmp(verb, "list") != 0)
        return usage_error(error, "give `cache list` or `cache clear`");

    path_list stores = cache_list();
    uint64_t total = 0;
    vec_each (char *, path, &stores) {
        const uint64_t size = folder_size(*path);
        total += size;
        if (!clearing)
            print_entry(*path, size);
        else if (!folder_remove(*path))
            error_set_errno(error, "cannot remove %s", *path);
        free(*path);
    }
    if (!error->failed)
        tell("%s %s (%s)", clearing ? "removed" : "the cache holds",
             number_counted(stores.count, "store", "stores").text, number_size(total).text);
    vec_free(&stores);
    return error->failed ? EXIT_FAILED : EXIT_DONE;
}

const struct command cache_command = {
    .name = "cache",
    .synopsis = "cache list|clear",
    .description = "show or remove the stores that were imported on first use",
    .run = run,
};
