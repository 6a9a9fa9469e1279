/* `catscope cache`: lists or clears the stores that were imported on first use. */
#include "import/cache.h"

#include <errno.h>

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

    uint64_t limit;
    if (!cache_limit(&limit, error))
        return EXIT_FAILED;
    char *folder = cache_folder();
    const size_t unfinished = folder ? folder_clear_leftovers(folder) : 0;
    if (unfinished)
        tell("%s left alone in %s: running here, or begun on another host",
             number_counted(unfinished, "import is", "imports are").text, folder);
    free(folder);

    cached_stores stores = cache_list();
    uint64_t total = 0;
    vec_each (const struct cached_store, store, &stores) {
        total += store->size;
        if (!clearing)
            print_entry(store->path, store->size);
        else if (!folder_discard(store->path) && errno != ENOENT)
            error_set_errno(error, "cannot remove %s", store->path);
    }
    const struct label count = number_counted(stores.count, "store", "stores");
    if (!clearing)
        tell("the cache holds %s (%s of at most %s)", count.text, number_size(total).text,
             number_size(limit).text);
    else if (!error->failed)
        tell("removed %s (%s)", count.text, number_size(total).text);
    cache_list_free(&stores);
    return error->failed ? EXIT_FAILED : EXIT_DONE;
}

const struct command cache_command = {
    .name = "cache",
    .synopsis = "cache list|clear",
    .description = "show or remove the stores that were imported on first use",
    .run = run,
};
