/* `catscope record`: chooses a mode, runs the program, and imports its logs. */
#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/launcher.h"
#include "base/number.h"
#include "collect/formats/log.h"
#include "import/recorded/log/runs.h"
#include "store/folder.h"
#include "tui/commands/record/calls.h"
#include "tui/commands/record/child.h"
#include "tui/commands/record/live.h"
#include "views/data/rankings.h"

struct plan {
    const struct record_mode *mode; /* NULL until the program has been looked at */
    char *store;                    /* NULL with --logs */
    bool launched;
    struct launch launch;
    bool is_chosen_rank;
    bool announces; /* of the ranks that record, only the first prints that it does */
};

static const struct record_mode *mode_named(const char *name)
{
    for (size_t at = 0; record_mode_at(at); at++)
        if (strcmp(record_mode_at(at)->name, name) == 0)
            return record_mode_at(at);
    return NULL;
}

static const struct record_mode *mode_for(const struct program *program)
{
    const struct record_mode *chosen = record_mode_at(0);
    for (size_t at = 0; record_mode_at(at); at++)
        if (record_mode_at(at)->is_built_for && record_mode_at(at)->is_built_for(program))
            chosen = record_mode_at(at);
    return chosen;
}

/* Reads a list such as "0,64-71". */
static bool choose_rank(const char *list, struct plan *plan, struct error *error)
{
    uint64_t lowest = UINT64_MAX;
    plan->is_chosen_rank = false;
    struct slice rest = slice_of(list);
    do {
        uint64_t first = 0;
        const bool has_first = slice_take_decimal(&rest, &first);
        uint64_t last = first;
        if (!has_first || (slice_take_prefix(&rest, "-") && !slice_take_decimal(&rest, &last)) ||
            last < first || (rest.length && rest.data[0] != ','))
            return error_set(error, "--ranks takes a list such as 0,64-71, not \"%s\"", list);
        lowest = MIN(lowest, first);
        plan->is_chosen_rank |= plan->launch.rank >= first && plan->launch.rank <= last;
    } while (slice_take_prefix(&rest, ","));
    plan->announces = plan->launch.rank == lowest;
    return plan->launched ||
           error_set(error, "--ranks needs a launcher, such as srun or mpirun, before `catscope`");
}

static bool choose_log_limit(const char *text, uint64_t *limit, struct error *error)
{
    *limit = text ? 0 : LOG_DEFAULT_LIMIT;
    if (!text || strcmp(text, "none") == 0 ||
        (number_parse_size(slice_of(text), limit) && *limit >= LOG_SMALLEST_LIMIT))
        return true;
    return error_set(error, "--log-limit takes a size from %s on, such as 32M, or none; not \"%s\"",
                     number_size_compact(LOG_SMALLEST_LIMIT).text, text);
}

static bool choose_detail(const char *text, bool *every_access, struct error *error)
{
    *every_access = text && strcmp(text, "all") == 0;
    return !text || *every_access || strcmp(text, "auto") == 0 ||
           error_set(error, "--detail takes auto or all; not \"%s\"", text);
}

static bool choose_sample_rate(const char *text, uint64_t *rate, struct error *error)
{
    enum {
        HIGHEST_RATE = 10000
    };
    *rate = LOG_DEFAULT_SAMPLE_RATE;
    struct slice rest = slice_of(text ? text : "");
    if (!text || (slice_take_decimal(&rest, rate) && !rest.length && *rate <= HIGHEST_RATE))
        return true;
    return error_set(error, "--sample-rate takes a number up to %d, or 0 for none; not \"%s\"",
                     HIGHEST_RATE, text);
}

static bool check_usage(const struct arguments *arguments, struct plan *plan, struct error *error)
{
    if (arguments->operands.count == 0)
        return error_set(error, "name the program to run: catscope record -- ./app ARG...");
    const char *program = arguments->operands.items[0];
    if (program_is_launcher(program))
        return error_set(error,
                         "%s would be recorded instead of your program; run `%s [ITS OPTIONS] "
                         "catscope record --logs DIR -- PROGRAM ARG...`, and then `catscope DIR`",
                         program, program);

    const char *mode = arguments_value(arguments, OPTION_MODE);
    plan->mode = mode ? mode_named(mode) : NULL;
    if (mode && !plan->mode)
        return error_set(error, "there is no mode \"%s\"", mode);

    if (arguments_value(arguments, OPTION_BURST) &&
        !burst_record_check(arguments, &plan->mode, error))
        return false;
    if (arguments_value(arguments, OPTION_LIBRARY) && plan->mode != mode_named("skeleton"))
        return error_set(error, "--library goes with --mode skeleton");

    const char *store = arguments_value(arguments, OPTION_OUTPUT);
    if (store && !*store)
        return error_set(error, "-o needs a name");
    const bool logs_only = arguments_has(arguments, OPTION_LOGS);
    if (logs_only && (store || arguments_has(arguments, OPTION_KEEP)))
        return error_set(error, "--logs imports nothing, so it goes with neither -o nor --keep");
    plan->launched = launcher_describe(&plan->launch);
    if (!logs_only && plan->launch.size > 1)
        return error_set(error,
                         "%" PRIu64 " ranks cannot write one store; give them --logs DIR, "
                         "and then open the logs with `catscope DIR`",
                         plan->launch.size);

    plan->is_chosen_rank = true;
    plan->announces = plan->launch.rank == 0;
    const char *ranks = arguments_value(arguments, OPTION_RANKS);
    return !ranks || choose_rank(ranks, plan, error);
}

/* Counts the entries of a folder. With `removing` it removes them, and the folder too. */
static size_t count_logs(const char *path, bool removing)
{
    DIR *folder = opendir(path);
    size_t count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        count++;
        if (removing)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder)
        closedir(folder);
    if (removing)
        rmdir(path);
    return count;
}

/* They go beside the store, not under $TMPDIR, which is often wiped when a job is killed. */
static char *make_own_folder(const char *store, struct error *error)
{
    char *trimmed = path_trimmed(store);
    struct bytes path = {0};
    bytes_printf(&path, "%s.logs-XXXXXX", trimmed);
    free(trimmed);
    char *folder = bytes_release(&path);
    if (mkdtemp(folder))
        return folder;
    error_set_errno(error, "cannot create a folder for the logs beside %s", store);
    free(folder);
    return NULL;
}

static bool make_log_folder(struct recording *recording, const char *store, struct error *error)
{
    const char *named = arguments_value(recording->arguments, store ? OPTION_KEEP : OPTION_LOGS);
    if (named && (!file_make_folders(named) || access(named, W_OK) != 0))
        return error_set_errno(error, "cannot write logs to %s", named);
    if (named && store && count_logs(named, false) > 0)
        return error_set(error, "%s is not empty; give --keep a new folder", named);
    char *folder = named ? alloc_string(named) : make_own_folder(store, error);
    recording->logs = folder ? realpath(folder, NULL) : NULL;
    recording->logs_kept = named != NULL;
    free(folder);
    return recording->logs || error_set_errno(error, "cannot find the folder for the logs");
}

static char *store_path(const struct arguments *arguments)
{
    const char *named = arguments_value(arguments, OPTION_OUTPUT);
    if (named)
        return alloc_string(named);
    struct bytes path = {0};
    bytes_printf(&path, "%s.catsdb", path_base(arguments->operands.items[0]));
    return bytes_release(&path);
}

/* All checks come before the program starts, since it may run for hours. */
static bool prepare(struct recording *recording, struct plan *plan, struct error *error)
{
    const struct arguments *arguments = recording->arguments;
    vec_each (const char *, word, &arguments->operands)
        vec_push(&recording->command, alloc_string(*word));
    if (!program_open(&recording->program, arguments->operands.items[0], error))
        return false;
    if (!plan->is_chosen_rank)
        return true;
    if (!plan->mode)
        plan->mode = mode_for(&recording->program);
    if (!plan->mode->chooses_detail &&
        (arguments_value(arguments, OPTION_DETAIL) || arguments_value(arguments, OPTION_ONLY)))
        return error_set(error, "--detail and --only go with --mode trace or skeleton");

    if (!recording->logs_only) {
        plan->store = store_path(arguments);
        if (!folder_may_publish(plan->store, arguments_has(arguments, OPTION_FORCE), error))
            return false;
    }
    if (!make_log_folder(recording, plan->store, error) || !plan->mode->prepare(recording, error))
        return false;
    if (plan->announces)
        tell("recording %s (--mode %s) into %s; expect %s", plan->mode->description,
             plan->mode->name, plan->store ? plan->store : arguments_value(arguments, OPTION_LOGS),
             plan->mode->slowdown);
    return true;
}

static bool make_store(const struct recording *recording, const char *path, struct error *error)
{
    if (recording->live && !live_import_finish(recording, error))
        return false;
    if (recording->live && !recording->trace)
        return true;
    if (count_logs(recording->logs, false) == 0)
        return error_set(error, "%s wrote no log", recording->program.path);
    const char *trace = recording->trace ? recording->trace : recording->logs;
    const struct import_request request = {
        .rank = rankings_write,
        .paths = &trace,
        .path_count = 1,
        .title = path_base(recording->program.path),
        .executable = recording->trace_needs_program ? recording->program.path : NULL,
        .io_map = arguments_value(recording->arguments, OPTION_IO_MAP),
    };
    return inputs_import(request, path, arguments_has(recording->arguments, OPTION_FORCE), error);
}

static bool import_logs(const struct recording *recording, const char *path, struct error *error)
{
    struct label events;
    if (!make_store(recording, path, error) || !inputs_review(path, &events, error))
        return false;
    tell("recorded %s; `catscope %s` opens them", events.text, path);
    return true;
}

/* Gives the program's status, as waitpid() does. It takes precedence over a failure of ours. */
static void run_and_import(struct recording *recording, const char *store, int *status,
                           struct error *error)
{
    if ((recording->live && !live_import_start(recording, store, error)) ||
        !child_run(recording, status, error))
        return;
    if (WIFSIGNALED(*status))
        tell("%s was ended by signal %d (%s)", recording->program.path, WTERMSIG(*status),
             strsignal(WTERMSIG(*status)));
    if (!store) {
        live_import_finish(recording, error);
        return;
    }
    /* A store holds one run, and a script may have launched several. */
    if (import_logs(recording, store, error) ? log_runs_count(recording->logs) > 1
                                             : count_logs(recording->logs, false) > 0) {
        recording->logs_kept = true;
        tell("the logs are kept in %s", recording->logs);
    }
}

static void free_words(owned_words *words)
{
    vec_each (char *, word, words)
        free(*word);
    vec_free(words);
}

static void finish(struct recording *recording)
{
    if (recording->logs && !recording->logs_kept)
        count_logs(recording->logs, true);
    program_close(&recording->program);
    free_words(&recording->command);
    free_words(&recording->environment);
    free(recording->logs);
    free(recording->executable);
    free(recording->trace);
    live_import_free(recording->live);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct plan plan = {0};
    struct recording recording = {.arguments = arguments,
                                  .logs_only = arguments_value(arguments, OPTION_LOGS)};
    if (!check_usage(arguments, &plan, error) ||
        !choose_log_limit(arguments_value(arguments, OPTION_LOG_LIMIT), &recording.log_limit,
                          error) ||
        !choose_detail(arguments_value(arguments, OPTION_DETAIL), &recording.every_access, error) ||
        !choose_sample_rate(arguments_value(arguments, OPTION_SAMPLE_RATE), &recording.sample_rate,
                            error))
        return EXIT_USAGE;
    int status = 0;
    if (prepare(&recording, &plan, error)) {
        if (plan.store || recording.live)
            run_and_import(&recording, plan.store, &status, error);
        else
            child_exec(&recording, error);
    }
    finish(&recording);
    free(plan.store);
    if (status == 0)
        return error->failed ? EXIT_FAILED : EXIT_DONE;
    if (error->failed)
        tell("%s", error->message);
    child_exit_with(status);
}

static void print_help(FILE *out)
{
    fputs("\nmodes (without --mode: what the program was built for, else light):\n", out);
    for (size_t at = 0; record_mode_at(at); at++)
        fprintf(out, "  %-9s %s\n", record_mode_at(at)->name, record_mode_at(at)->description);
    fputs("\nUnder a launcher: srun catscope record --logs DIR -- PROGRAM ARG...\n", out);
}

const struct command record_command = {
    .name = "record",
    .synopsis = "record -- PROGRAM ARG...",
    .description = "run a program, and make a store of what it does",
    .options = OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_FORCE) | OPTION_BIT(OPTION_MODE) |
               OPTION_BIT(OPTION_LOGS) | OPTION_BIT(OPTION_KEEP) | OPTION_BIT(OPTION_RANKS) |
               OPTION_BIT(OPTION_IO_MAP) | OPTION_BIT(OPTION_BURST) | OPTION_BIT(OPTION_LIBRARY) |
               OPTION_BIT(OPTION_LOG_LIMIT) | OPTION_BIT(OPTION_SAMPLE_RATE) |
               OPTION_BIT(OPTION_DETAIL) | OPTION_BIT(OPTION_ONLY),
    .run = run,
    .print_help = print_help,
};
