/* Runs a rewritten copy of the program, through catscope-x86, which logs for its skeleton. */
#include <inttypes.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/launcher.h"
#include "collect/formats/log.h"
#include "collect/formats/skeleton_log.h"
#include "import/frames/demangle.h"
#include "import/frames/symbols.h"
#include "tui/commands/installed.h"
#include "tui/commands/record/live.h"

#define OTHER_MODES "--mode lackey gives addresses too, and --mode light memory and waits"

/* The import's work before the first gap: about a second's. See collect/x86/channel.h. */
#define EXACT_WORK "20000000"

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

/* Adds the symbols of a file that are the function `name`. Returns how many. */
static size_t add_symbols(const char *path, const char *name, owned_words *found,
                          struct error *error)
{
    struct symbols *symbols = symbols_open(path, error);
    size_t count = 0;
    const struct symbol *all = symbols ? symbols_all(symbols, &count) : NULL;
    const size_t before = found->count;
    for (size_t at = 0; at < count; at++)
        if (all[at].is_function && demangle_is_function(all[at].name, name))
            vec_push(found, alloc_string(all[at].name));
    symbols_close(symbols);
    return found->count - before;
}

static owned_words wanted_symbols(const struct recording *recording, struct error *error)
{
    owned_words found = {0};
    vec_each (const char *, name, &recording->arguments->values[OPTION_ONLY]) {
        size_t count = add_symbols(recording->program.path, *name, &found, error);
        vec_each (const char *, library, &recording->arguments->values[OPTION_LIBRARY])
            count += add_symbols(*library, *name, &found, error);
        if (!count)
            error_set(error, "%s has no function \"%s\"; if that was inlined, name its caller",
                      recording->program.path, *name);
    }
    return found;
}

static bool prepare(struct recording *recording, struct error *error)
{
    if (!check_program(&recording->program, error))
        return false;
    char *recorder = installed_find(
        "catscope-x86", "Zydis 4 (libzydis-dev), on x86-64 only. Without it, " OTHER_MODES, error);
    char *runtime = installed_find("libcatscope.so", "any C compiler", error);
    owned_words only = wanted_symbols(recording, error);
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
        vec_each (char *, symbol, &only)
            add_option(&words, "--only", *symbol);
        if (!recording->every_access)
            add_option(&words, "--burst", EXACT_WORK);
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
    vec_each (char *, symbol, &only)
        free(*symbol);
    vec_free(&only);
    free(folder);
    free(runtime);
    free(recorder);
    return !error->failed;
}

const struct record_mode skeleton_record_mode = {
    .name = "skeleton",
    .description = "the accesses of an x86-64 binary, from a rewritten copy",
    .slowdown = "a slowdown of up to about 2 times and some ten seconds, with the import; with "
                "--detail all, of hundreds to thousands of times",
    .chooses_detail = true,
    .prepare = prepare,
};
