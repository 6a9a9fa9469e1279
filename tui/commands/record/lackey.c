/* Runs the program under Valgrind's Lackey, with marks for its allocations. */
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/launcher.h"
#include "base/number.h"
#include "tui/commands/record/live.h"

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

    recording->live = live_import_create(error);
    if (!recording->live)
        return false;
    if (recording->logs_kept)
        recording->trace = path_join(recording->logs, log_name().text);
    recording->trace_needs_program = true;
    const struct label log =
        label_printf("--log-file=%.60s", live_import_path(recording->live).text);
    /* A child would write its own addresses into the same log. */
    recording_prefix_command(recording, WORDS("valgrind", "--vgdb=no", "--tool=lackey",
                                              "--trace-mem=yes", "--trace-syscalls=yes",
                                              "--child-silent-after-fork=yes", log.text));
    return true;
}

const struct record_mode lackey_record_mode = {
    .name = "lackey",
    .description = "every address, through Valgrind",
    .slowdown =
        "a run 10,000 to 40,000 times slower; a log that is kept takes 14 bytes an instruction",
    .prepare = prepare,
};
