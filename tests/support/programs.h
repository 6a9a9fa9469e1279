/* Small programs that a test builds, and records as their user would. */
#ifndef TESTS_SUPPORT_PROGRAMS_H
#define TESTS_SUPPORT_PROGRAMS_H

#include "tests/support/test.h"

/* Runs a command with no input. */
#define command(...) run_program(WORDS(__VA_ARGS__), slice_of(""))

/* The path of a source in tests/data/programs/. */
const char *program_source(const char *name);

/* Builds `./app` with debug information from the compiler's further words. */
#define build_app(compiler, ...) output_of(command(compiler, "-g", "-o", "app", __VA_ARGS__))

/* Writes C source as `app.c`, with the usual headers before its first line. Returns that name. */
const char *with_headers(const char *source);

/* Builds `./app` from such source. */
void build_c_app(const char *source);

/* Records a command into `run.catsdb`, which it replaces. */
#define record(...) catscope("record", "-o", "run.catsdb", "--force", __VA_ARGS__)
#define RUN "run.catsdb"

/* The words that start `ranks` ranks on this machine. */
#define MPIRUN(ranks)                                                                      \
    "env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",                 \
        "OMPI_MCA_rmaps_base_oversubscribe=1", "OMPI_MCA_mpi_yield_when_idle=1",           \
        "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe", "OMPI_MCA_btl=self,vader", \
        "OMPI_MCA_pml=ob1", "mpirun", "-n", ranks

/* Starts a command in the background, in a process group of its own, and returns its id. */
pid_t start_in_background(const char *const *words);

/* Waits until a file has a whole line, and returns the number on it. */
int await_number_in(const char *path);

/* FOR(ms) repeats a statement for that much of the thread's processor time. */
#define BUSY_LOOP                                                                             \
    "#include <time.h>\n"                                                                     \
    "static long used(void) { struct timespec t; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);" \
    " return t.tv_sec * 1000 + t.tv_nsec / 1000000; }\n"                                      \
    "#define FOR(ms) for (long end = used() + ms; used() < end;) "                            \
    "for (volatile int turn = 0; turn < 50000; turn++)\n"                                     \
    "#line 1\n"

#endif
