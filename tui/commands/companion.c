#include "tui/commands/companion.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/file.h"

char *companion_find(const char *name, const char *needs, struct error *error)
{
    /* The last is for a variant of catscope in a folder of the build, as the tests use. */
    static const char *const places[] = {".", "lib/catscope", "../lib/catscope", ".."};
    char *program = realpath("/proc/self/exe", NULL);
    char *home = path_parent(program ? program : ".");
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
    free(program);
    return found;
}
