/*
 * What instrumented code and the runtime agree on. Each module has a table of hooks that do
 * nothing, and a constructor that lets the runtime fill it in, if one is preloaded. So a program
 * needs no library to link or to run. A change to anything here needs a new version.
 */
#ifndef COLLECT_RUNTIME_TRACE_INTERFACE_H
#define COLLECT_RUNTIME_TRACE_INTERFACE_H

#include "collect/formats/trace_log.h"

enum {
    TRACE_INTERFACE_VERSION = 2,
    TRACE_SMALLEST_STACK_ARRAY = 1024,
    TRACE_GUESSED_VARIABLE = 24, /* bytes of one that is handed over, if its size is not known */
    TRACE_VALUES_OF_SCOPE = 2,   /* visits, iterations */
    /* Lowest address, highest, count, stride; and the accesses of a gather that miss its recent
     * lines, or else the steps that equal the one before. */
    TRACE_VALUES_OF_RANGE = 5
    /* A run has its last address, then a stride for each loop around it, from the innermost. */
};

struct trace_point {
    uint64_t number; /* for the runtime; 0 at first */
    const char *name;
    const char *function;
    const char *file;
    int64_t offset;
    int64_t stride; /* with TRACE_AFFINE, outside nests */
    uint32_t kind;  /* enum trace_point_kind */
    uint32_t flags;
    uint32_t line;
    uint32_t column;
    uint32_t width;  /* with TRACE_UNSEEN: of the variable that is handed over, or 0 */
    uint32_t slot;   /* an access's place among those of its scope; a scope's number of them */
    uint32_t length; /* the points of a group or a nest stand in one array */
    uint32_t depth;  /* scopes between its function and it; a scope counts itself */
};

/*
 * An open scope. Hooks are given the frame of the function, and the depth of what they concern, so
 * each of them also ends whatever an exception or a jump has left open.
 */
struct trace_frame;

/* A frame begins with this. */
struct trace_frame_head {
    struct trace_point *volatile call; /* set by the function before each call that it makes */
    struct tracer *tracer;             /* NULL if the function is not being traced */
};

struct trace_hooks {
    struct trace_frame *(*begin)(struct trace_point *function);
    void (*enter)(struct trace_frame *function, struct trace_point *scope);
    void (*iterate)(struct trace_frame *function, uint64_t depth);

    /* Ends all scopes from `depth` on. The function's own is 0. */
    void (*leave)(struct trace_frame *function, uint64_t depth);

    /* Ends a nest, with the values of each of its scopes and groups in turn. */
    void (*end_nest)(struct trace_frame *function, struct trace_point *nest,
                     const uint64_t *values);

    void (*touch)(struct trace_frame *function, struct trace_point *group, uint64_t address);
    void (*touch_bytes)(struct trace_frame *function, struct trace_point *access, uint64_t address,
                        uint64_t size);

    /* Before a call of a function that may not be instrumented. */
    void (*hand_over)(struct trace_frame *function, struct trace_point *access, uint64_t address,
                      uint64_t callee);

    /* An array on the stack begins; or, without a point, those below `address` end. */
    void (*declare)(struct trace_frame *function, struct trace_point *variable, uint64_t address,
                    uint64_t size);

    /* Before the function starts a parallel region. */
    void (*fork)(struct trace_frame *function);
};

struct trace_global {
    struct trace_point *variable;
    uint64_t address;
    uint64_t size;
};

struct trace_module {
    uint64_t version;
    struct trace_module *next; /* for the runtime */
    struct trace_hooks *hooks;
    const char *source;
    uint64_t untraced_count;   /* functions that could not be instrumented */
    const uint64_t *functions; /* the addresses of those that were, if others may call them */
    uint64_t function_count;
    const struct trace_global *globals;
    uint64_t global_count;
};

void catscope_trace_attach(struct trace_module *module);

#endif
