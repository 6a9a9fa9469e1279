#include "tests/support/record.h"

#include "tests/support/test.h"

const char *record_lackey(const char *name, const char *flags, const char *source)
{
    const char *log = formatted("%s.lackey", name);
    const struct slice no_input = slice_of("");
    output_of(run_program(WORDS("cc", "-O2", "-shared", "-fPIC", "-fno-builtin", "-Wl,-z,now", "-o",
                                "allocmark.so", project_file("collect/marks/allocmark.c")),
                          no_input));
    /* Valgrind 3.19 cannot read all of DWARF 5. */
    output_of(run_program(
        WORDS("cc", "-gdwarf-4", flags, "-o", name, write_file(formatted("%s.c", name), source)),
        no_input));
    output_of(run_program(WORDS("env", "LD_PRELOAD=./allocmark.so", "valgrind", "--vgdb=no",
                                "--tool=lackey", "--trace-mem=yes", "--trace-syscalls=yes",
                                formatted("--log-file=%s", log), formatted("./%s", name)),
                          no_input));
    return log;
}
