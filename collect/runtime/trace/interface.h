/*
 * The ABI between instrumented code and the runtime. Each module has a table of no-op hooks, and a
 * constructor that lets a preloaded runtime fill it in. So a program needs no library to link or to
 * run. A change to anything here needs a new version.
 */
#ifndef COLLECT_RUNTIME_TRACE_INTERFACE_H
#define COLLECT_RUNTIME_TRACE_INTERFACE_H

#include "collect/formats/trace_log.h"

enum {
    TRACE_INTERFACE_VERSION = 3,
    TRACE_SMALLEST_STACK_ARRAY = 1024,
    TRACE_GUESSED_VARIABLE = 24, /* bytes assumed for an escaping variable of unknown size */
    TRACE_VALUES_OF_SCOPE = 2,   /* visits, iterations */
    /*
     * Lowest address, highest, count, stride; and for a gather the accesses that miss its recent
     * cache lines, or else the number of address deltas that equal the previous one.
     */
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
    uint32_t width;  /* with TRACE_UNSEEN: of the escaping variable, or 0 */
    uint32_t slot;   /* an access's index within its scope; for a scope, the number of slots */
    uint32_t length; /* the points of a group or a nest are consecutive in one array */
    uint32_t depth;  /* nesting depth within its function; a scope counts itself */
};

/*
 * An open scope. Hooks receive the function's frame and a nesting depth, so each hook can also
 * close the scopes that an exception or a longjmp left open.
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

    void (*access)(struct trace_frame *function, struct trace_point *group, uint64_t address);
    void (*access_bytes)(struct trace_frame *function, struct trace_point *access, uint64_t address,
                         uint64_t size);

    /* Before a call of a function that may not be instrumented. */
    void (*escape)(struct trace_frame *function, struct trace_point *access, uint64_t address,
                   uint64_t callee);

    /* Declares a stack array; or, with a NULL `variable`, ends those below `address`. */
    void (*declare)(struct trace_frame *function, struct trace_point *variable, uint64_t address,
                    uint64_t size);

    /* Before the function starts a parallel region. */
    void (*fork)(struct trace_frame *function);

    /* Before a pass through a loop's header: how many to make in its copy without probes, or 0. */
    uint64_t (*gap)(struct trace_frame *function, uint64_t depth);

    /* After those passes, or fewer if the loop ends. One that ends at the test is no iteration. */
    void (*end_gap)(struct trace_frame *function, uint64_t depth, uint64_t passes,
                    uint64_t iterations);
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
    const uint64_t *functions; /* addresses of instrumented functions that other modules may call */
    uint64_t function_count;
    const struct trace_global *globals;
    uint64_t global_count;
};

void catscope_trace_attach(struct trace_module *module);

#endif
