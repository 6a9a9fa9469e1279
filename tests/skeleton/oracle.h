/* Builds small programs, and holds their regenerated traces against Lackey's. */
#ifndef TESTS_SKELETON_ORACLE_H
#define TESTS_SKELETON_ORACLE_H

#include "tests/support/test.h"

/* Skips the test unless skeletons can be recorded here, and `compiler` is installed. */
void require_skeletons_with(const char *compiler);

/* Runs a compiler's command line in the shell, with $DATA for tests/data/, to make ./program. */
const char *build_program(const char *command);

/* Records ./program into a new folder, with `options` for catscope-x86. */
struct run run_recorder(const char *folder, const char *options, const char *arguments);

struct agreement {
    uint64_t accesses;
    uint64_t accesses_in_runs;
    uint64_t log_bytes;
    uint64_t skipped_functions;
};

/*
 * Asserts that a run of ./program regenerates the blocks and accesses that Lackey sees in its
 * traced functions, and that it prints the same and ends alike. `options` are for catscope-x86.
 * Where threads leave the order open, only the sets of events are compared.
 */
struct agreement assert_trace_is_lackeys(const char *options, const char *arguments);

#endif
