/* What the fuzzers run, and what the tests run again on the inputs that once broke something. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include "base/slice.h"

/* The names of the targets in order, then NULL: each format, and then the other parsers. */
const char *fuzz_target_at(size_t index);

/*
 * Gives `data` to a target, and aborts if the outcome breaks a promise. `project` is the folder of
 * the source. It writes files into the current folder, which should be an empty one.
 */
void fuzz_run(const char *target, struct slice data, const char *project);

#endif
