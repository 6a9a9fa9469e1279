/*
 * Formatted I/O in C and GNU Fortran. A call takes little longer than reading the clock twice, so
 * only some are timed, at random, and each stands for those that were passed over before it.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/hash.h"
#include "collect/runtime/next.h"
#include "collect/runtime/stacks/modules.h"
#include "collect/runtime/timed/io.h"

enum {
    CALLS_TIMED_AT_FIRST = 256,
    LONGEST_GAP = 64
};

static THREAD_LOCAL struct {
    unsigned to_pass; /* before the next is timed */
    unsigned passed;  /* the same, as it was drawn */
    uint64_t timed;
} turns;

/* How many calls this one is to stand for; 0 if it is not timed. */
static inline unsigned take_turn(void)
{
    if (turns.to_pass) {
        turns.to_pass--;
        return 0;
    }
    const unsigned calls = turns.passed + 1;
    if (++turns.timed > CALLS_TIMED_AT_FIRST)
        turns.to_pass = turns.passed = (unsigned)(hash_word(0, turns.timed) % LONGEST_GAP);
    return files_are_counted() && !runtime_inside ? calls : 0;
}

/* C */

static void end_on_stream(struct io_span span, FILE *stream, unsigned calls)
{
    struct thread *thread = runtime_enter();
    if (!thread)
        return;
    io_span_end(thread, span, files_of_descriptor(fileno_unlocked(stream)), calls);
    runtime_leave(thread);
}

/* The body of a wrapper that has its arguments in a va_list. */
#define PASS_ON(stream, real, ...)                                                 \
    const unsigned calls = take_turn();                                            \
    const struct io_span span = calls ? io_span_begin() : (struct io_span){0};     \
    const int result = ((__typeof__(&wrap_##real))NEXT_NAMED(#real))(__VA_ARGS__); \
    if (calls)                                                                     \
        end_on_stream(span, stream, calls);                                        \
    return result

#define WRAPPER(symbol, ...)                                  \
    EXPORTED int wrap_##symbol(__VA_ARGS__) __asm__(#symbol); \
    int wrap_##symbol(__VA_ARGS__)

/* The body of one that has them as "...", after `format`. */
#define PASS_LIST(listed, ...)                                   \
    va_list rest;                                                \
    va_start(rest, format);                                      \
    const int result = wrap_##listed(__VA_ARGS__, format, rest); \
    va_end(rest);                                                \
    return result

#define WITH_STREAM(name, listed)                                   \
    WRAPPER(listed, FILE *stream, const char *format, va_list rest) \
    {                                                               \
        PASS_ON(stream, listed, stream, format, rest);              \
    }                                                               \
    WRAPPER(name, FILE *stream, const char *format, ...)            \
    {                                                               \
        PASS_LIST(listed, stream);                                  \
    }

WITH_STREAM(fprintf, vfprintf)
WITH_STREAM(__isoc99_fscanf, __isoc99_vfscanf)
#if __GLIBC_PREREQ(2, 38)
WITH_STREAM(__isoc23_fscanf, __isoc23_vfscanf)
#endif

WRAPPER(printf, const char *format, ...)
{
    PASS_LIST(vfprintf, stdout);
}

WRAPPER(__vfprintf_chk, FILE *stream, int level, const char *format, va_list rest)
{
    PASS_ON(stream, __vfprintf_chk, stream, level, format, rest);
}

WRAPPER(__fprintf_chk, FILE *stream, int level, const char *format, ...)
{
    PASS_LIST(__vfprintf_chk, stream, level);
}

WRAPPER(__printf_chk, int level, const char *format, ...)
{
    PASS_LIST(__vfprintf_chk, stdout, level);
}

/* Fortran. A statement is a call that begins it, one for each item, and one that ends it. */

#define FORTRAN_VERSION "GFORTRAN_8"

/* The start of every statement's parameters. */
struct statement {
    int32_t flags;
    int32_t unit;
};

typedef void (*statement_function)(struct statement *statement);

enum {
    FIRST_NEW_UNIT = -10 /* the other negative ones are strings */
};

enum step {
    OPEN,
    READ,
    READ_DONE,
    WRITE,
    WRITE_DONE,
    STEP_COUNT
};

static const char *const step_names[STEP_COUNT] = {"_gfortran_st_open", "_gfortran_st_read",
                                                   "_gfortran_st_read_done", "_gfortran_st_write",
                                                   "_gfortran_st_write_done"};

/* Python's packages each bring their own libgfortran, and a statement must stay within one. */
static THREAD_LOCAL struct {
    struct address_range callers;
    unsigned unloads;
    statement_function steps[STEP_COUNT];
} library;

static THREAD_LOCAL struct {
    const struct statement *statement; /* or NULL */
    struct io_span span;
    unsigned calls;
} timed;

static void find_library(uintptr_t code)
{
    const int program_errno = errno;
    struct thread *thread = runtime_enter();
    /* An older libgfortran may be loaded too, and lacks this function. */
    const struct binding binding = next_binding_for("_gfortran_maxloc2_4_s1", code);
    library.callers = binding.caller;
    library.unloads = modules_unloads();
    for (enum step step = 0; step < STEP_COUNT; step++) {
        library.steps[step] = __extension__(statement_function) dlvsym(
            binding.library ? binding.library : RTLD_NEXT, step_names[step], FORTRAN_VERSION);
        if (!library.steps[step])
            next_give_up(step_names[step]);
    }
    if (thread)
        runtime_leave(thread);
    errno = program_errno;
}

/* A unit's file is that of the system calls which its statements make. */
static void end_statement(int32_t unit)
{
    struct thread *thread = runtime_enter();
    timed.statement = NULL;
    if (!thread)
        return;
    files_set_handle((uint32_t)unit, io_span_file());
    io_span_end(thread, timed.span, files_of_handle((uint32_t)unit), timed.calls);
    runtime_leave(thread);
}

static inline void take_step(enum step step, struct statement *statement, uintptr_t code)
{
    if (!range_holds(library.callers, code) || library.unloads != modules_unloads())
        find_library(code);
    const bool is_string = statement->unit < 0 && statement->unit > FIRST_NEW_UNIT;
    unsigned calls = step == OPEN && files_are_counted();
    if ((step == READ || step == WRITE) && !is_string)
        calls = take_turn();
    if (calls) {
        timed.statement = statement;
        timed.calls = calls;
        timed.span = io_span_begin();
    }
    library.steps[step](statement);
    if (step != READ && step != WRITE && timed.statement == statement)
        end_statement(statement->unit);
}

#define STEP(name, step)                                                    \
    EXPORTED void versioned_##name(struct statement *statement);            \
    void versioned_##name(struct statement *statement)                      \
    {                                                                       \
        take_step(step, statement, (uintptr_t)__builtin_return_address(0)); \
    }                                                                       \
    STANDS_IN_FOR(versioned_##name, "_gfortran_st_" #name "@" FORTRAN_VERSION)

STEP(open, OPEN);
STEP(read, READ);
STEP(read_done, READ_DONE);
STEP(write, WRITE);
STEP(write_done, WRITE_DONE);
