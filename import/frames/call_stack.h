/* The call stacks of allocations, and whether a block belongs to the user or the runtime. */
#ifndef IMPORT_FRAMES_CALL_STACK_H
#define IMPORT_FRAMES_CALL_STACK_H

#include "import/frames/namer.h"

/* A function, and its call to the next inner frame. Texts may be empty. */
struct call_frame {
    struct slice function;
    struct slice file;
    uint64_t line;
    struct slice module; /* the path of its program or library */
    uint64_t address;
    bool in_runtime; /* set by a format that knows more than frame_is_runtime() */
    bool is_caller;  /* for site.caller */
    bool inlines;    /* for site.inlines */
};

/* A frame, translated into sites. */
struct call {
    site_id function;
    site_id statement;
    bool in_runtime;
    bool owns_blocks;     /* blocks allocated below it belong to the runtime */
    bool forwards_result; /* it returns the block that it allocates, as operator new does */
    const struct named_call *named;
};

/* A zeroed one is the empty stack. */
struct call_stack {
    context_id context;
    site_id innermost; /* a statement */
    site_id place;     /* the innermost statement of the user's own code */
    struct named_stack *named;
    bool by_runtime;
};

/* Defines the sites of a frame. */
struct call call_of_frame(struct sink *sink, const struct call_frame *frame);

/*
 * Has blocks named by the code that returns to `address`, and not by lines alone. `calls` are that
 * code's function and those that are inlined in it, outermost first.
 */
void calls_name_by_code(struct sink *sink, struct call *calls, size_t count,
                        struct symbols *symbols, uint64_t address);

/* `stack` with one more frame inside it. */
struct call_stack call_stack_push(struct sink *sink, struct call_stack stack,
                                  const struct call *call);

/* Describes the blocks allocated under a stack, but for their size and address. */
struct sink_block call_stack_block(const struct call_stack *stack, space_id space);

#endif
