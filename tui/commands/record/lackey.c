/* Runs the program under Valgrind's Lackey, with marks for its allocations. */
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/launcher.h"
#include "base/number.h"
#include "tui/commands/record/mode.h"

/* Valgrind expands what follows a % in the name of its log. */
static char *log_option(const char *path)
{
    struct bytes option = {0};
    bytes_append_string(&option, "--log-file=");
    for (const char *letter = path; *letter; letter++)
        bytes_append_string(&option, *letter == '%' ? "%%" : (char[]){*letter, '\0'});
    return bytes_release(&option);
}

static struct label log_name(void)
{
    struct launch launch;
    return launcher_describe(&launch)
               ? label_printf("rank-%" PRIu64 ".%d.lackey", launch.rank, (int)getpid())
               : label_printf("%d.lackey", (int)getpid());
}

static bool prepare(struct recording *recording, struct error *error)
{
    struct program valgrind;
    const bool installed = program_open(&valgrind, "valgrind", &(struct error){0});
    program_close(&valgrind);
    if (!installed)
        return error_set(error, "--mode lackey needs valgrind, which is not on the PATH");
    if (!recording->program.is_elf)
        return error_set(error,
                         "%s is a script; put `catscope record` inside it, before the program",
                         recording->program.path);
    if (!program_check_preloadable(&recording->program, error) ||
        !recording_preload(recording, "libcatscope-marks.so", "Valgrind's headers (valgrind-devel)",
                           error))
        return false;

    recording->trace = path_join(recording->logs, log_name().text);
    recording->trace_needs_program = true;
    char *log = log_option(recording->trace);
    /* A child would write its own addresses into the same log. */
    recording_prefix_command(recording,
                             WORDS("valgrind", "--vgdb=no", "--tool=lackey", "--trace-mem=yes",
                                   "--trace-syscalls=yes", "--child-silent-after-fork=yes", log));
    free(log);
    return true;
}

const struct record_mode lackey_record_mode = {
    .name = "lackey",
    .description = "every address, through Valgrind",
    .slowdown = "a run thousands of times slower, and 14 bytes of log an instruction",
    .prepare = prepare,
};
