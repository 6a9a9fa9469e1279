/* `catscope extract`: writes a plan for catscope-extract, which has LLVM, and imports its trace. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/number.h"
#include "store/folder.h"
#include "tui/commands/command.h"
#include "tui/commands/extract/compile_commands.h"
#include "tui/commands/installed.h"
#include "views/data/rankings.h"

struct extraction {
    const struct arguments *arguments;
    size_t file_count; /* the operands after these are flags */
    struct bytes plan;
    char *scratch;
    char *trace;
};

static void add_word(struct bytes *plan, const char *key, const char *value)
{
    bytes_printf(plan, "%s=%s", key, value);
    bytes_append_byte(plan, '\0');
}

static void add_file(struct extraction *job, const char *file, const struct compilation *how)
{
    const word_list *operands = &job->arguments->operands;
    if (how) {
        add_word(&job->plan, "folder", how->folder);
        vec_each (char *, flag, &how->flags)
            add_word(&job->plan, "flag", *flag);
    }
    for (size_t at = job->file_count; at < operands->count; at++)
        add_word(&job->plan, "flag", operands->items[at]);
    add_word(&job->plan, "file", how ? how->file : file);
}

static bool is_database(const char *path)
{
    return slice_ends_with(slice_of(path), ".json") || path_is_folder(path);
}

static const struct compilation *command_for(const compilation_list *commands, const char *file)
{
    char *real = realpath(file, NULL);
    const struct compilation *found = NULL;
    vec_each (const struct compilation, command, commands)
        if (real && strcmp(command->file, real) == 0)
            found = command;
    free(real);
    return found;
}

static bool is_assembly_or_cuda(const char *file)
{
    const char *ending = strrchr(file, '.');
    return ending && slice_is_any(slice_of(ending), WORDS(".s", ".S", ".cu"));
}

/* If files are named beside compile_commands.json, only those are taken from it. */
static bool plan_files(struct extraction *job, struct error *error)
{
    const char *const *files = job->arguments->operands.items;
    compilation_list commands = {0};
    size_t named = 0;
    for (size_t at = 0; at < job->file_count && !error->failed; at++) {
        char *path = path_is_folder(files[at]) ? path_join(files[at], "compile_commands.json")
                                               : alloc_string(files[at]);
        if (access(path, R_OK) != 0)
            error_set_errno(error, "cannot read %s", path);
        else if (is_database(files[at]))
            compilations_read(path, &commands, error);
        else
            named++;
        free(path);
    }
    for (size_t at = 0; at < job->file_count; at++)
        if (!is_database(files[at]))
            add_file(job, files[at], command_for(&commands, files[at]));
    for (size_t at = 0; named == 0 && at < commands.count; at++) {
        if (is_assembly_or_cuda(commands.items[at].file))
            tell("%s is left out; it is not C, C++ or Fortran", commands.items[at].file);
        else
            add_file(job, NULL, &commands.items[at]);
    }
    if (named + commands.count == 0)
        error_set(error, "%s lists no file", files[0]);
    compilations_free(&commands);
    return !error->failed;
}

static bool write_plan(const struct extraction *job, const char *path, struct error *error)
{
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const bool written = descriptor >= 0 && file_write_all(descriptor, bytes_slice(&job->plan));
    return (descriptor >= 0 && close(descriptor) == 0 && written) ||
           error_set_errno(error, "cannot write %s", path);
}

/* On failure, the trace file holds the extractor's message. A stop signal is passed on. */
static bool run_extractor(const char *program, const char *plan, const char *trace,
                          struct error *error)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child < 0)
        return error_set_errno(error, "cannot start %s", program);
    if (child == 0) {
        execl(program, program, plan, trace, (char *)NULL);
        perror(program);
        _exit(EXIT_FAILED);
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        kill(child, SIGTERM);
    if (WIFSIGNALED(status))
        return error_set(error, "%s was ended by signal %d (%s)", program, WTERMSIG(status),
                         strsignal(WTERMSIG(status)));
    if (status == 0)
        return true;
    struct bytes message = {0};
    if (file_read_whole(trace, ERROR_MESSAGE_SIZE, &message) && message.length > 0)
        error_set(error, "%s", bytes_string(&message));
    bytes_free(&message);
    return error_set(error, "%s failed", program);
}

static bool make_trace(struct extraction *job, struct error *error)
{
    char *program =
        installed_find("catscope-extract", "LLVM 14 or later (llvm-dev and clang)", error);
    if (!program)
        return false;
    char *pattern = path_join(path_scratch_folder(), "catscope-extract-XXXXXX");
    job->scratch = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (job->scratch) {
        char *plan = path_join(job->scratch, "plan");
        job->trace = path_join(job->scratch, "trace.json");
        if (write_plan(job, plan, error))
            run_extractor(program, plan, job->trace, error);
        free(plan);
    } else {
        error_set_errno(error, "cannot create a folder in %s", path_scratch_folder());
    }
    free(pattern);
    free(program);
    return job->scratch && !error->failed;
}

static bool import_trace(const struct extraction *job, const char *store,
                         progress_function progress, struct error *error)
{
    const char *trace = job->trace;
    const struct import_request request = {
        .rank = rankings_write,
        .paths = &trace,
        .path_count = 1,
        .title = path_base(job->arguments->operands.items[0]),
        .io_map = arguments_value(job->arguments, OPTION_IO_MAP),
        .progress = progress,
    };
    return import_traces(&request, store, arguments_has(job->arguments, OPTION_FORCE), error);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

/* A stop signal is deferred until the scratch folder, which holds the user's code, is removed. */
static bool make_store(struct extraction *job, const char *store, struct error *error)
{
    enum {
        OPEN_FOLDERS = 4
    };
    const progress_function progress = inputs_begin_writing();
    const bool made = make_trace(job, error) && import_trace(job, store, progress, error);
    if (job->scratch)
        nftw(job->scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    inputs_end_writing();
    return made;
}

static bool is_setting(const char *text)
{
    const char *equals = strchr(text, '=');
    struct slice digits = slice_of(equals ? equals + 1 : "");
    uint64_t magnitude;
    slice_take_prefix(&digits, "-");
    return equals != text && number_parse_unsigned(digits, &magnitude) && magnitude <= INT64_MAX;
}

static bool check_usage(struct extraction *job, struct error *error)
{
    const struct arguments *arguments = job->arguments;
    const char *store = arguments_value(arguments, OPTION_OUTPUT);
    while (job->file_count < arguments->operands.count &&
           arguments->operands.items[job->file_count][0] != '-')
        job->file_count++;
    if (job->file_count == 0)
        return error_set(error, "name the sources, bitcode or compile_commands.json to read");
    if (!store || !*store)
        return error_set(error, "name the store to make with -o, such as -o code.catsdb");
    vec_each (const char *, setting, &arguments->values[OPTION_SET])
        if (!is_setting(*setting))
            return error_set(error, "--set takes NAME=VALUE with a whole number, not \"%s\"",
                             *setting);
    return true;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct extraction job = {.arguments = arguments};
    if (!check_usage(&job, error))
        return EXIT_USAGE;
    vec_each (const char *, setting, &arguments->values[OPTION_SET])
        add_word(&job.plan, "set", *setting);
    if (arguments_value(arguments, OPTION_ENTRY))
        add_word(&job.plan, "entry", arguments_value(arguments, OPTION_ENTRY));

    const char *store = arguments_value(arguments, OPTION_OUTPUT);
    struct label events;
    const bool done = folder_may_publish(store, arguments_has(arguments, OPTION_FORCE), error) &&
                      plan_files(&job, error) && make_store(&job, store, error) &&
                      inputs_review(store, &events, error);
    if (done)
        tell("extracted %s; `catscope %s` opens them", events.text, store);
    free(job.scratch);
    free(job.trace);
    bytes_free(&job.plan);
    return done ? EXIT_DONE : EXIT_FAILED;
}

static void print_help(FILE *out)
{
    fputs("\nA FILE is a source in C, C++ or Fortran, LLVM bitcode, or compile_commands.json.\n"
          "Flags for the compiler follow --:  catscope extract -o a.catsdb a.c -- -Iinclude "
          "-fopenmp\n",
          out);
}

const struct command extract_command = {
    .name = "extract",
    .synopsis = "extract -o STORE FILE...",
    .description = "make a store from a program's code, without a run",
    .options = OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_FORCE) | OPTION_BIT(OPTION_SET) |
               OPTION_BIT(OPTION_ENTRY) | OPTION_BIT(OPTION_IO_MAP),
    .run = run,
    .print_help = print_help,
};
