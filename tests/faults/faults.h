/* What the tests of faults share. */
#ifndef TESTS_FAULTS_FAULTS_H
#define TESTS_FAULTS_FAULTS_H

#include "tests/support/test.h"

/* Two small traces, and their numbers of events, counted in the files. */
#define GEMM project_file("tests/data/gemm.cats")
#define HPCCG project_file("tests/data/hpccg.cats")

enum {
    GEMM_EVENTS = 25,
    HPCCG_EVENTS = 297
};

/*
 * Runs catscope with a fault at one step, as injector/injector.c describes; steps count from 1.
 * Returns false if it ended before that step, and then asserts that it succeeded.
 */
bool run_with_fault(const char *fault, int step, const char *const *words, struct run *run);

/* Runs the body after catscope has met `fault` at its first step, then at its second, and so on. */
#define at_each_step(fault, run, ...) \
    for (int step = 1; run_with_fault(fault, step, WORDS(__VA_ARGS__), run); step++)

/* The number of events in a store, which must be sound. */
uint64_t events_in(const char *store);

/* Overwrites all the events of a store with zeros. */
void wipe_pack(const char *store);

/* How many paths match, hidden ones too. */
size_t count_paths(const char *pattern);

/* Makes the programs that the test starts obey file modes, which they otherwise do not as root. */
void obey_file_modes(void);

#endif
