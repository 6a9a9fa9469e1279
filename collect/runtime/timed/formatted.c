/*
 * Formatted I/O in C and GNU Fortran. A call takes little longer than reading the clock twice, so
 * only some are timed, at random, and each stands for those that were passed over before it.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/hash.h"
#include "collect/runtime/memory/blocks.h"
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

/* The call that the thread is in. */
static THREAD_LOCAL struct {
    uintptr_t caller; /* its return address, or 0 */
    any_function function;
} present;

size_t io_name_formatting(uintptr_t *frames, size_t count)
{
    size_t inner = 0;
    while (inner < count && present.caller && frames[inner] != present.caller)
        inner++;
    if (inner == 0 || inner == count)
        return count;
    frames[0] = (uintptr_t)present.function + 1;
    memmove(frames + 1, frames + inner, (count - inner) * sizeof *frames);
    return count - inner + 1;
}

/* C. A function with "..." is passed on to its kin that takes a va_list. */

static void end_on_stream(struct io_span span, FILE *stream, unsigned calls)
{
    struct thread *thread = runtime_enter();
    if (!thread)
        return;
    io_span_end(thread, span, files_of_descriptor(fileno_unlocked(stream)), calls);
    runtime_leave(thread);
}

typedef int (*listed_function)(FILE *stream, const char *format, va_list rest);
typedef int (*checked_function)(FILE *stream, int level, const char *format, va_list rest);

#define TIME_CALL(name, stream, call)                                          \
    present.function = NEXT_NAMED(#name);                                      \
    present.caller = (uintptr_t)__builtin_return_address(0);                   \
    const unsigned calls = take_turn();                                        \
    const struct io_span span = calls ? io_span_begin() : (struct io_span){0}; \
    const int result = call;                                                   \
    if (calls)                                                                 \
        end_on_stream(span, stream, calls);                                    \
    present.caller = 0

#define LISTED(name, stream) ((listed_function)NEXT_NAMED(#name))(stream, format, rest)
#define CHECKED(stream) \
    ((checked_function)NEXT_NAMED("__vfprintf_chk"))(stream, level, format, rest)

/* Each takes the parameters before the format. */
#define WITH_LIST(name, stream, call, ...)                                                 \
    EXPORTED int wrap_##name(__VA_ARGS__ const char *format, va_list rest) __asm__(#name); \
    int wrap_##name(__VA_ARGS__ const char *format, va_list rest)                          \
    {                                                                                      \
        TIME_CALL(name, stream, call);                                                     \
        return result;                                                                     \
    }

#define WITH_DOTS(name, stream, call, ...)                                        \
    EXPORTED int wrap_##name(__VA_ARGS__ const char *format, ...) __asm__(#name); \
    int wrap_##name(__VA_ARGS__ const char *format, ...)                          \
    {                                                                             \
        va_list rest;                                                             \
        va_start(rest, format);                                                   \
        TIME_CALL(name, stream, call);                                            \
        va_end(rest);                                                             \
        return result;                                                            \
    }

WITH_DOTS(printf, stdout, LISTED(vfprintf, stdout), )
WITH_DOTS(fprintf, stream, LISTED(vfprintf, stream), FILE *stream, )
WITH_LIST(vfprintf, stream, LISTED(vfprintf, stream), FILE *stream, )
WITH_DOTS(__printf_chk, stdout, CHECKED(stdout), int level, )
WITH_DOTS(__fprintf_chk, stream, CHECKED(stream), FILE *stream, int level, )
WITH_LIST(__vfprintf_chk, stream, CHECKED(stream), FILE *stream, int level, )
WITH_DOTS(__isoc99_fscanf, stream, LISTED(__isoc99_vfscanf, stream), FILE *stream, )
#if __GLIBC_PREREQ(2, 38)
WITH_DOTS(__isoc23_fscanf, stream, LISTED(__isoc23_vfscanf, stream), FILE *stream, )
#endif

/*
 * Fortran. A statement is a call that begins it, one for each item, and one that ends it. The
 * program's own code runs between them.
 */

#define FORTRAN_VERSION "GFORTRAN_8"

/* clang-format off */
#define TRANSFER(X, type, pace) X(transfer_##type, pace) X(transfer_##type##_write, pace)
#define FORTRAN_FUNCTIONS(X) \
    X(st_open, OPENS) X(st_read, SHORT) X(st_read_done, SHORT) X(st_write, SHORT) \
    X(st_write_done, SHORT) TRANSFER(X, integer, SHORT) TRANSFER(X, real, SHORT) \
    TRANSFER(X, complex, SHORT) TRANSFER(X, logical, SHORT) TRANSFER(X, character, SHORT) \
    TRANSFER(X, array, ANY_LENGTH)
/* clang-format on */

/* All but the first are always timed. */
enum pace {
    SHORT,
    ANY_LENGTH,
    OPENS
};

#define ENUMERATOR(name, pace) FORTRAN_##name,
#define NAME(name, pace) "_gfortran_" #name,

enum fortran_function {
    FORTRAN_FUNCTIONS(ENUMERATOR) FORTRAN_FUNCTION_COUNT
};

/* The start of every statement's parameters. */
struct statement {
    int32_t flags;
    int32_t unit;
};

enum {
    HAS_INTERNAL_UNIT = 1 << 14 /* a flag of READ and WRITE: they work on a string */
};

#define FORTRAN_PARAMETERS struct statement *statement, uintptr_t b, uintptr_t c, uintptr_t d

typedef void (*statement_function)(FORTRAN_PARAMETERS);

/* Python's packages each bring their own libgfortran, and a statement must stay within one. */
static THREAD_LOCAL struct {
    struct binding binding;
    unsigned unloads;
    any_function functions[FORTRAN_FUNCTION_COUNT];
} library;

static void find_library(uintptr_t code)
{
    static const char *const names[FORTRAN_FUNCTION_COUNT] = {FORTRAN_FUNCTIONS(NAME)};
    const int program_errno = errno;
    struct thread *thread = heap_enter_loader();
    /* An older libgfortran may be loaded too, and lacks this function. */
    const struct binding binding = next_binding_for("_gfortran_maxloc2_4_s1", code);
    library.binding = binding;
    library.unloads = modules_unloads();
    for (size_t at = 0; at < FORTRAN_FUNCTION_COUNT; at++) {
        library.functions[at] = __extension__(any_function)
            dlvsym(binding.library ? binding.library : RTLD_NEXT, names[at], FORTRAN_VERSION);
        if (!library.functions[at])
            next_give_up(names[at]);
    }
    heap_leave_loader(thread);
    errno = program_errno;
}

/* These functions call one another, and one that ends with such a call seems to make it from ours.
 */
static bool is_served(uintptr_t code)
{
    return library.functions[0] && library.unloads == modules_unloads() &&
           (range_holds(library.binding.caller, code) ||
            range_holds(library.binding.callee, code) || range_holds(modules_own_range(), code));
}

/* A unit's file is that of the system calls which its statements make. */
static void end_on_unit(struct io_span span, uint32_t unit, unsigned calls)
{
    struct thread *thread = runtime_enter();
    if (!thread)
        return;
    files_set_handle(unit, io_span_file());
    io_span_end(thread, span, files_of_handle(unit), calls);
    runtime_leave(thread);
}

static void pass_on(enum fortran_function function, enum pace pace, uintptr_t code,
                    FORTRAN_PARAMETERS)
{
    if (!is_served(code))
        find_library(code);
    const statement_function real = (statement_function)library.functions[function];
    /* Such a call is the library's own, or does no I/O. */
    if (present.caller || (pace != OPENS && (statement->flags & HAS_INTERNAL_UNIT))) {
        real(statement, b, c, d);
        return;
    }
    present.function = (any_function)real;
    present.caller = code;
    const unsigned calls = pace == SHORT ? take_turn() : files_are_counted() && !runtime_inside;
    const struct io_span span = calls ? io_span_begin() : (struct io_span){0};
    real(statement, b, c, d);
    if (calls)
        end_on_unit(span, (uint32_t)statement->unit, calls);
    present.caller = 0;
}

#define DEFINE_WRAPPER(name, pace)                                                                 \
    EXPORTED void versioned_##name(FORTRAN_PARAMETERS);                                            \
    void versioned_##name(FORTRAN_PARAMETERS)                                                      \
    {                                                                                              \
        pass_on(FORTRAN_##name, pace, (uintptr_t)__builtin_return_address(0), statement, b, c, d); \
    }                                                                                              \
    STANDS_IN_FOR(versioned_##name, "_gfortran_" #name "@" FORTRAN_VERSION);

FORTRAN_FUNCTIONS(DEFINE_WRAPPER)
