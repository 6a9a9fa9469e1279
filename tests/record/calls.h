/* What the tests of the modes `calls` and `burst` share. */
#ifndef TESTS_RECORD_CALLS_H
#define TESTS_RECORD_CALLS_H

#include <stdlib.h>

#include "tests/support/programs.h"

#define HOOKS "-finstrument-functions"
#define PATCHES "-fpatchable-function-entry=14"

/* Each way to build a program for these modes. */
static const char *const ways[] = {
    HOOKS,
#ifdef __x86_64__
    PATCHES,
#endif
};

/* Builds `./app` unoptimised, from C source to which the usual headers are added. */
static inline void build_counted(const char *way, const char *source)
{
    build_c_app(source);
    build_app("cc", way, "-pthread", "app.c", "-ldl");
}

/* A store's folded stacks, with a newline before the first too. */
static inline const char *stacks_of(const char *store)
{
    return formatted("\n%s", output_of(catscope("export", "--to", "folded", store)));
}

/* The count of exactly that stack, or 0. */
static inline int64_t calls_in(const char *stacks, const char *stack)
{
    const char *start = formatted("\n%s ", stack);
    const char *line = strstr(stacks, start);
    return line ? strtoll(line + strlen(start), NULL, 10) : 0;
}

#define assert_calls(stacks, stack, count)                                                         \
    ck_assert_msg(calls_in(stacks, stack) == (count), "%s is not %ld in:%s", stack, (long)(count), \
                  stacks)

static inline size_t count_of_stacks(const char *stacks)
{
    size_t count = 0;
    for (const char *letter = stacks + 1; *letter; letter++)
        count += *letter == '\n';
    return count;
}

/* The stacks of contexts.c below main(), and their calls in one round. */
static const struct {
    const char *stack;
    int64_t calls;
} round_of_contexts[] = {
    {"main;leaf", 3},
    {"main;twig", 1},
    {"main;twig;leaf", 1},
    {"main;realigned", 1},
    {"main;realigned;wide", 1},
    {"main;sorts", 1},
    {"main;sorts;compare", 1},
    {"main;sorts;compare;leaf", 1},
    {"main;split", 1},
    {"main;split;leaf", 1},
    {"main;split;rare", 1},
    {"main;catches", 1},
    {"main;catches;fall", 1},
    {"main;catches;fall;fall", 1},
    {"main;catches;twig", 1},
    {"main;catches;twig;leaf", 1},
    {"main;descend", 1},
    {"main;descend;wide", 1},
    {"main;descend;descend", 1},
    {"main;descend;descend;wide", 1},
};

#endif
