/* The call stacks of allocations, and whether a block belongs to the user or the runtime. */
#ifndef IMPORT_FRAMES_CALL_STACK_H
#define IMPORT_FRAMES_CALL_STACK_H

#include "import/sink/sink.h"

/* A function, and its call to the next inner frame. Texts may be empty. */
struct call_frame {
    struct slice function;
    struct slice file;
    uint64_t line;
    struct slice module; /* the path of its program or library */
    uint64_t address;
    bool in_runtime; /* set by a format that knows more than frame_is_runtime() */
    bool is_caller;  /* for site.caller */
};

/* A frame, translated into sites. */
struct call {
    site_id function;
    site_id statement;
    bool in_runtime;
    bool owns_blocks;     /* blocks allocated below it belong to the runtime */
    bool forwards_result; /* it returns the block that it allocates, as operator new does */
    string_id receiver;   /* the variable that takes the result; for the format to fill in */
};

/* A zeroed one is the empty stack. */
struct call_stack {
    context_id context;
    site_id innermost;  /* a statement */
    site_id place;      /* the innermost statement of the user's own code */
    string_id receiver; /* the variable that takes a block allocated under this stack */
    bool by_runtime;
};

/* Defines the sites of a frame. */
struct call call_of_frame(struct sink *sink, const struct call_frame *frame);

/* `stack` with one more frame inside it. */
struct call_stack call_stack_push(struct sink *sink, struct call_stack stack,
                                  const struct call *call);

/* Describes the blocks allocated under a stack, but for their size and address. */
struct sink_block call_stack_block(const struct call_stack *stack, space_id space);

#endif
