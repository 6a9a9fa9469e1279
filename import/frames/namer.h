/*
 * Names the blocks of a call stack: from the source (base/symbols/naming.h), and from DWARF where
 * that is missing or cannot tell. Nothing is read until a stack's name is asked for, and no call is
 * examined twice. All that is returned lasts until the namer is closed.
 */
#ifndef IMPORT_FRAMES_NAMER_H
#define IMPORT_FRAMES_NAMER_H

#include "import/frames/symbols.h"
#include "import/sink/sink.h"

enum {
    NAMER_DEPTH = 24 /* the innermost calls of a stack that are enough to name its blocks */
};

struct namer;
struct named_call;
struct named_stack;

/* The sink has one for each input. Sources that it names without a folder are looked for beside
 * `path`. */
struct namer *namer_create(struct sink *sink, const char *path);
void namer_close(struct namer *namer);

/*
 * A call that is known by its statement, from which this takes the function, file and line. `frame`
 * may add the rest. If it has no `built`, the source must be older than the input.
 */
const struct named_call *namer_statement(struct sink *sink, site_id statement,
                                         struct naming_frame frame);

/* A call in a library that is known by its function alone. */
const struct named_call *namer_library(struct sink *sink, string_id function);

/*
 * The call that returns to `address`, with all the functions that are inlined there. `symbols` must
 * be open whenever a name is asked for. If it is NULL, `statement` is all that is known.
 */
const struct named_call *namer_code(struct sink *sink, site_id statement, struct symbols *symbols,
                                    uint64_t address);

/* `stack` with one more call inside it. NULL is the empty stack, and a call that does not count. */
struct named_stack *namer_push(struct named_stack *stack, const struct named_call *call);

/* The name of the blocks that are allocated beneath the stack, or 0. */
string_id namer_name(struct named_stack *stack);

#endif
