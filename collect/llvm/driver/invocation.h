/* A compiler's command line, with the role of each argument (`word`). */
#ifndef COLLECT_LLVM_DRIVER_INVOCATION_H
#define COLLECT_LLVM_DRIVER_INVOCATION_H

#include "base/intern.h"
#include "collect/llvm/analysis/compiler.h"

enum instrumentation {
    INSTRUMENT_TRACE,
    INSTRUMENT_EDGES,
    INSTRUMENT_CALLS
};

/* Where the compiler is to stop. Of several, the greatest applies. */
enum goal {
    GOAL_PROGRAM,
    GOAL_OBJECT,
    GOAL_ASSEMBLY,
    GOAL_NO_CODE /* it only preprocesses, checks or prints information */
};

/* A flag's separate value has the flag's role. */
enum role {
    ROLE_FLAG,     /* for every step */
    ROLE_READING,  /* only for the step that reads the source */
    ROLE_LINKING,  /* only for the linker */
    ROLE_OUTPUT,   /* -o */
    ROLE_GOAL,     /* -c, -S or -emit-llvm */
    ROLE_LANGUAGE, /* -x */
    ROLE_SOURCE,   /* a file to instrument */
    ROLE_INPUT     /* any other file */
};

struct word {
    const char *text;
    enum role role;
    enum ir_language language;   /* of a source */
    const char *stated_language; /* of a file: what -x calls it, or NULL */
};

/* A zeroed one is empty. Texts live as long as it does. */
struct invocation {
    VEC(struct word) words; /* with response files expanded, and without our own options */
    struct intern texts;
    enum ir_language language; /* as the program's name implies */
    enum instrumentation instrumentation;
    const char *weights;  /* --catscope-weights, or NULL */
    const char *counters; /* --catscope-counters, or NULL */
    enum goal goal;
    const char *output; /* or NULL */
    size_t source_count;
    size_t file_count;
};

/* Takes main()'s arguments. It fails only for options of our own: the rest is the compiler's. */
bool invocation_parse(struct invocation *invocation, int count, char *const *arguments,
                      struct error *error);

/* Whether some flag starts with `prefix`. */
bool invocation_has(const struct invocation *invocation, const char *prefix);

/* Formats a text that lives as long as the invocation. */
const char *invocation_text(struct invocation *invocation, const char *format, ...)
    PRINTF_LIKE(2, 3);

void invocation_free(struct invocation *invocation);

#endif
