/* Fresh Lackey logs of small programs, for what no stored trace shows. */
#ifndef TESTS_SUPPORT_RECORD_H
#define TESTS_SUPPORT_RECORD_H

/*
 * Compiles C source as NAME.c with -g and `flags` (one word, such as "-O1"), runs it under Lackey
 * with allocation marks, and returns the log's name. The log names its program, so needs no --exe.
 * Lackey's logs can be read only on x86-64, so tests that call this go inside #ifdef __x86_64__.
 */
const char *record_lackey(const char *name, const char *flags, const char *source);

#endif
