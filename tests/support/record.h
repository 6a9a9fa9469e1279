/* Fresh Lackey logs of small programs, for what no stored trace shows. */
#ifndef TESTS_SUPPORT_RECORD_H
#define TESTS_SUPPORT_RECORD_H

#include "tests/support/test.h"

/* Lackey calls write() for each line, which takes a pipe half the time that it takes a file. */
#define LACKEY_PIPE "lackey.pipe"

/* Runs a command that has Lackey log to LACKEY_PIPE, and saves what it logs in the file `log`. */
struct run run_lackey(const char *const *words, const char *log);

/*
 * Compiles C source as NAME.c with -g and `flags` (one word, such as "-O1"), runs it under Lackey
 * with allocation marks, and returns the log's name. The log names its program, so needs no --exe.
 * Lackey's logs can be read only on x86-64, so tests that call this go inside #ifdef __x86_64__.
 */
const char *record_lackey(const char *name, const char *flags, const char *source);

#endif
