/*
 * Names a block from the source lines of its stack, innermost first. Each frame tells what holds
 * the block there. While that is a result, a parameter or a member of `this`, the caller's variable
 * takes its place: `coefs` in a constructor becomes `p.coefs`. A frame that cannot tell ends the
 * search.
 */
#ifndef BASE_SYMBOLS_NAMING_H
#define BASE_SYMBOLS_NAMING_H

#include "base/symbols/holder.h"
#include "base/symbols/tokens.h"

/* A function, and its call to the next inner frame. Texts may be empty, but not NULL. */
struct naming_frame {
    const char *function;
    bool in_runtime;
    const char *path;
    uint32_t line;
    uint32_t column;
    int64_t built; /* a source that was modified after this is not the one that was compiled */
    /* The line has this many calls of the same function, and this one has `ordinal` before it. */
    unsigned siblings;
    unsigned ordinal;
    /* What the compiler knows of the result: the name that receives it, or that it is returned. */
    const char *receiver;
    bool returns;
};

/* A zeroed one has seen no frame. It is complete once its holder has ROUTE_NONE. */
struct naming {
    struct holder holder;
    struct label callee; /* the last frame's function, without class, arguments or suffix */
};

/* Takes the next frame outward. If it cannot tell, this returns false and changes nothing. */
bool naming_take_frame(struct naming *naming, struct source_files *files,
                       const struct naming_frame *frame);

/* The same for a holder that was found in another way, with all its steps. */
void naming_take_holder(struct naming *naming, const struct holder *holder, const char *function);

/* Whether the last frame's result is the block itself, for all that is known. */
bool naming_is_result(const struct naming *naming);

/* Whether a function's name says that it returns a new block. */
bool naming_is_allocator(struct slice function);

/* The readers of each language. They find what holds the block in the statement at `at`. */
struct naming_question {
    struct source_files *files;
    const struct source_file *file;
    const struct token *at;
    const struct naming_frame *frame;
    const struct holder *inner;
    struct slice callee;
};

bool naming_read_c(const struct naming_question *question, struct holder *holder);
bool naming_read_fortran(const struct naming_question *question, struct holder *holder);

#endif
