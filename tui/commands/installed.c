#include "tui/commands/installed.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/file.h"

/* The last is for a variant of catscope in a folder of the build, as the tests use. */
static const char *const places[] = {".", "lib/catscope", "../lib/catscope", ".."};

static char *own_folder(void)
{
    char *program = realpath("/proc/self/exe", NULL);
    char *folder = path_parent(program ? program : ".");
    free(program);
    return folder;
}

char *installed_find(const char *name, const char *needs, struct error *error)
{
    char *home = own_folder();
    char *found = NULL;
    for (size_t at = 0; at < COUNT_OF(places) && !found; at++) {
        char *folder = path_join(home, places[at]);
        char *path = path_join(folder, name);
        found = realpath(path, NULL);
        free(path);
        free(folder);
    }
    if (!found)
        error_set(error, "%s is not installed with the catscope in %s; `make` builds it with %s",
                  name, home, needs);
    free(home);
    return found;
}

static int is_catscope_file(const struct dirent *entry)
{
    const struct slice name = slice_of(entry->d_name);
    return (slice_starts_with(name, "catscope-") && !slice_find(name, ".")) ||
           slice_starts_with(name, "libcatscope");
}

void installed_append_names(struct bytes *out)
{
    char *home = own_folder();
    for (size_t at = 0; at < COUNT_OF(places); at++) {
        char *folder = path_join(home, places[at]);
        struct dirent **entries = NULL;
        const int count = scandir(folder, &entries, is_catscope_file, alphasort);
        for (int entry = 0; entry < count; entry++) {
            char *path = path_join(folder, entries[entry]->d_name);
            if (!path_is_folder(path))
                bytes_printf(out, " %s", entries[entry]->d_name);
            free(path);
            free(entries[entry]);
        }
        free(entries);
        free(folder);
    }
    free(home);
}
