/* How a mode changes the command and its environment. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/number.h"
#include "collect/formats/log.h"
#include "tui/commands/installed.h"
#include "tui/commands/record/mode.h"

void recording_prefix_command(struct recording *recording, const char *const *words)
{
    owned_words command = {0};
    for (; *words; words++)
        vec_push(&command, alloc_string(*words));
    vec_each (char *, word, &recording->command)
        vec_push(&command, *word);
    vec_free(&recording->command);
    recording->command = command;
}

void recording_set_variable(struct recording *recording, const char *name, const char *value)
{
    struct bytes setting = {0};
    bytes_printf(&setting, "%s=%s", name, value);
    vec_push(&recording->environment, bytes_release(&setting));
}

static void prepend_to_list(struct recording *recording, const char *variable, const char *entry)
{
    const char *others = getenv(variable);
    struct bytes list = {0};
    bytes_append_string(&list, entry);
    if (others && *others)
        bytes_printf(&list, ":%s", others);
    recording_set_variable(recording, variable, bytes_string(&list));
    bytes_free(&list);
}

bool recording_preload(struct recording *recording, const char *library, const char *needs,
                       struct error *error)
{
    char *path = installed_find(library, needs, error);
    if (!path)
        return false;
    if (strchr(path, ':')) {
        error_set(error, "cannot preload %s, since its path has a colon", path);
    } else if (strchr(path, ' ')) {
        /* Spaces separate the entries of LD_PRELOAD, but not those of the search path. */
        char *folder = path_parent(path);
        prepend_to_list(recording, "LD_LIBRARY_PATH", folder);
        prepend_to_list(recording, "LD_PRELOAD", library);
        free(folder);
    } else {
        prepend_to_list(recording, "LD_PRELOAD", path);
    }
    free(path);
    return !error->failed;
}

bool recording_use_runtime(struct recording *recording, const char *name, struct error *error)
{
    recording_set_variable(recording, LOG_FOLDER_VARIABLE, recording->logs);
    recording_set_variable(recording, LOG_MODE_VARIABLE, name);
    recording_set_variable(recording, LOG_TASK_VARIABLE, LOG_NO_TASK);
    const char *ranks = arguments_value(recording->arguments, OPTION_RANKS);
    recording_set_variable(recording, LOG_RANKS_VARIABLE, ranks ? ranks : "");
    recording_set_variable(recording, LOG_LIMIT_VARIABLE,
                           label_printf("%" PRIu64, recording->log_limit).text);
    recording_set_variable(recording, LOG_SAMPLE_RATE_VARIABLE,
                           label_printf("%" PRIu64, recording->sample_rate).text);
    /* AddressSanitizer would otherwise refuse to start behind the runtime. */
    prepend_to_list(recording, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return program_check_preloadable(&recording->program, error) &&
           recording_preload(recording, "libcatscope.so", "any C compiler", error);
}
