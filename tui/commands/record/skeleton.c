/* Runs a rewritten copy of the program, through catscope-x86, which logs for its skeleton. */
#include <inttypes.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/launcher.h"
#include "collect/formats/log.h"
#include "collect/formats/skeleton_log.h"
#include "tui/commands/installed.h"
#include "tui/commands/record/live.h"

#define OTHER_MODES "--mode lackey gives addresses too, and --mode light memory and waits"

static bool check_program(const struct program *program, struct error *error)
{
    if (!program->is_elf)
        return error_set(error,
                         "%s is a script, or cannot be read; a skeleton is made from a program's "
                         "own file. --mode light takes scripts",
                         program->path);
    if (!program->is_native)
        return error_set(error,
                         "%s is for another processor, and skeletons need x86-64; on its own "
                         "machine, " OTHER_MODES,
                         program->path);
    return program_check_preloadable(program, error);
}

/* Ranks share the folder of logs, so each has its own within it. */
static char *make_folder(const struct recording *recording, struct error *error)
{
    struct launch launch;
    if (!recording->logs_only || !launcher_describe(&launch))
        return alloc_string(recording->logs);
    char *folder =
        path_join(recording->logs, label_printf(RANK_FOLDER_PREFIX "%" PRIu64, launch.rank).text);
    if (mkdir(folder, 0777) != 0)
        error_set_errno(error, "cannot create %s", folder);
    return folder;
}

static void add_option(word_list *words, const char *name, const char *value)
{
    vec_push(words, name);
    vec_push(words, value);
}

static bool prepare(struct recording *recording, struct error *error)
{
    if (!check_program(&recording->program, error))
        return false;
    char *recorder = installed_find(
        "catscope-x86", "Zydis 4 (libzydis-dev), on x86-64 only. Without it, " OTHER_MODES, error);
    char *runtime = installed_find("libcatscope.so", "any C compiler", error);
    char *folder = make_folder(recording, error);
    if (!error->failed && !recording->logs_kept)
        recording->live = live_import_create(error);

    if (!error->failed) {
        word_list words = {0};
        vec_push(&words, recorder);
        add_option(&words, "--program", recording->program.path);
        add_option(&words, "--runtime", runtime);
        add_option(&words, "--folder", folder);
        vec_each (const char *, library, &recording->arguments->values[OPTION_LIBRARY])
            add_option(&words, "--library", *library);
        const struct label pipe =
            recording->live ? live_import_path(recording->live) : (struct label){0};
        if (recording->live)
            add_option(&words, "--pipe", pipe.text);
        else
            vec_push(&words, "--keep");
        const struct label limit = label_printf("%" PRIu64, recording->log_limit);
        recording_set_variable(recording, LOG_SAMPLE_RATE_VARIABLE,
                               label_printf("%" PRIu64, recording->sample_rate).text);
        add_option(&words, "--limit", limit.text);
        add_option(&words, "--", NULL);
        recording_prefix_command(recording, words.items);
        vec_free(&words);
    }
    free(folder);
    free(runtime);
    free(recorder);
    return !error->failed;
}

const struct record_mode skeleton_record_mode = {
    .name = "skeleton",
    .description = "every address of an x86-64 binary, from a rewritten copy",
    .slowdown = "a slowdown of about 2 times in simple loops over arrays, and of hundreds to "
                "thousands of times in most programs, with the import",
    .prepare = prepare,
};
