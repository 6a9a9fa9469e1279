/*
 * The abstract interpreter of a whole program, shared by its files. It follows calls from the
 * entry, takes both arms of a branch that it cannot decide, and each loop's body once for all
 * iterations.
 *
 *   interpreter.c  the entry points, objects, scopes and events
 *   paths.c        a function's basic blocks, and where paths split and join
 *   loops.c        induction variables and trip counts
 *   arithmetic.c   instructions that compute
 *   compare.c      comparisons
 *   floats.c       floating-point values
 *   variables.c    globals, constants and stack memory
 *   memory.c       instructions that load, store and copy
 *   calls.c        calls, recursion and allocation
 *   libraries.c    external functions: OpenMP, threads and all others
 *   fortran.c      flang's run-time library
 */
#ifndef COLLECT_LLVM_EXTRACT_INTERPRETER_H
#define COLLECT_LLVM_EXTRACT_INTERPRETER_H

#include "collect/llvm/analysis/calls.h"
#include "collect/llvm/extract/abstract_memory.h"
#include "collect/llvm/extract/settings.h"
#include "collect/llvm/extract/trace.h"

enum {
    DEEPEST_CALL = 300,
    MOST_WORK = 10 * 1000 * 1000,
    MOST_EVENTS = 2 * 1000 * 1000
};

/* What is computed once for a function. */
struct body {
    struct ir_function function;
    struct ir_names names;
    const char *name;
    bool in_library;
    bool is_cut;    /* its recursion is too deep, or of unknown depth */
    bool *succeeds; /* by node: it can reach a successful return or exit */
};

/* The abstract state on one path through the code. A zeroed one is not taken. */
struct path {
    bool taken;
    scope_id scope;
    cell_list memory;
    expr_id test; /* of the branch that it last took, if that was not decided */
    bool test_holds;
};

/* One call. */
struct frame {
    struct frame *caller;
    LLVMValueRef call; /* in the caller */
    struct body *body;
    uint32_t context; /* identifies the calling context */
    uint32_t depth;
    scope_id scope;
    struct site site;  /* of a library function: the user's call */
    const char *owner; /* likewise: the container that it works for */
    uint32_t repeats;  /* calls of the same function below this one */
    bool has_chunks;   /* its next loop is over OpenMP's chunks, of which there is one */
    struct map values;
    struct path *edges; /* by edge: the path that is pending there */
    struct path returned;
    struct value result;
    VEC(object_id) locals;
};

/* The value of an instruction or argument in a call; undefined until it is set. */
static inline struct value frame_value(const struct frame *frame, LLVMValueRef defined)
{
    const uint64_t kept = map_get(&frame->values, IR_KEY(defined));
    return (struct value){(expr_id)(kept >> 32), (set_id)kept};
}

static inline void frame_set(struct frame *frame, LLVMValueRef defined, struct value value)
{
    map_set(&frame->values, IR_KEY(defined), map_key(value.expr, value.targets));
}

/* The current guess about a loop-carried variable or cell. */
struct carried {
    LLVMValueRef phi; /* NULL for a cell */
    struct location at;
    expr_id step;    /* 0 if it does not move by a fixed step */
    expr_id settled; /* its value throughout, if it has none before the loop */
    set_id targets;  /* what it may point to */
    unsigned guesses;
    bool loaded;
};

typedef VEC(struct carried) carried_list;

struct interpreter {
    struct ir_module *module;
    struct settings *settings;
    struct trace *trace;
    struct domain *domain;
    struct environment environment;
    struct intern contexts;
    struct intern object_keys;
    struct map body_of; /* a function to 1 + its index in `bodies` */
    VEC(struct body *) bodies;
    VEC(carried_list) carried; /* by loop */
    struct frame *frame;
    struct path path; /* the one being interpreted */
    uint64_t work;    /* so far: instructions, and the cells that paths have copied */
    uint64_t work_at_depth[DEEPEST_CALL + 1];
    uint32_t deepest;  /* the depth from which calls are not followed */
    bool must_restart; /* a recursion was cut, so the program is interpreted again */
};

/* If so, the rest is hurried through, and the program is interpreted again to a lesser depth. */
static inline bool interp_is_exhausted(const struct interpreter *interp)
{
    return interp->work > MOST_WORK || interp->trace->events.count > MOST_EVENTS;
}

typedef VEC(struct value) value_list;

/* interpreter.c */

/*
 * Fills an empty trace from the function named `entry`. If that is NULL it starts at main, or else
 * at each function that is exported and not called.
 */
bool interpret_program(struct ir_module *module, struct settings *settings, const char *entry,
                       struct trace *trace, struct error *error);

void trace_free(struct trace *trace);

struct body *interp_body(struct interpreter *interp, LLVMValueRef function);

/* A number for an instruction or basic block in the current calling context. */
uint32_t interp_key(struct interpreter *interp, const void *code);

struct site interp_site(struct interpreter *interp, LLVMValueRef instruction);
bool interp_is_in_library(struct interpreter *interp, LLVMValueRef instruction);
scope_id interp_add_scope(struct interpreter *interp, struct scope scope);

/* Adds an event in the current scope. `instruction` gives its site, and may be NULL. */
void interp_note(struct interpreter *interp, LLVMValueRef instruction, struct event event);
void interp_caveat(struct interpreter *interp, enum caveat caveat);

/* Distinguishes the objects that have one origin. */
enum object_role {
    OBJECT_OF_PROGRAM, /* there is one for all calls: a global, a constant or an argument */
    OBJECT_LOCAL,
    OBJECT_BLOCK,
    OBJECT_ZEROS,     /* the one source of zeros, whatever its origin */
    OBJECT_SCHEDULER, /* likewise, the state of OpenMP's dynamic schedule */
};

/* A pointer to the object of `object.origin` in a role. All but its name is overwritten. */
struct value interp_object(struct interpreter *interp, enum object_role role, struct object object,
                           enum filling filling);

/* The object of the program that `origin` has, or 0 if it has none yet. */
object_id interp_find_object(const struct interpreter *interp, LLVMValueRef origin);

struct value interp_number(struct interpreter *interp, int64_t number);

/* An opaque value, identified by the instruction that produced it. */
struct value interp_unknown(struct interpreter *interp, LLVMValueRef instruction);

struct value interp_value(struct interpreter *interp, LLVMValueRef value);

/* The value of the argument at a position from 1; undefined if there is none. */
struct value interp_argument(struct interpreter *interp, LLVMValueRef call, unsigned place);

/* Keeps the value of an instruction or argument, which takes its variable's name or setting. */
void interp_define(struct interpreter *interp, LLVMValueRef defined, struct value value);

/* Names an expression that is an unnamed symbol. Returns it, or the value that --set gives. */
expr_id interp_name(struct interpreter *interp, expr_id expr, const char *name);

/* paths.c */

/* By node, whether it can end in success; the caller frees it. In main, only `return 0` does. */
bool *paths_find_successes(const struct ir_function *function, bool is_main);

/* Interprets the basic blocks of a loop, or of the function for CFG_NONE, from the current path. */
void paths_interpret_region(struct interpreter *interp, uint32_t loop);

/* Joins the paths that are pending on some edges into the current one. False if there are none. */
bool paths_join(struct interpreter *interp, const uint32_t *edges, size_t count, value_list *phis);

/* Joins the current path into another, and ends it. */
void paths_merge_into(struct interpreter *interp, struct path *other, const void *place);

/* Lets the path on an edge count as open under its scope. */
void paths_keep_open(struct interpreter *interp, const struct path *path);

/* loops.c */

void loops_interpret(struct interpreter *interp, uint32_t loop);

/* arithmetic.c */

/* The result of an instruction or constant expression that only computes. */
struct value arithmetic_evaluate(struct interpreter *interp, LLVMValueRef operation);

/* The result of a call of a math function or an intrinsic. */
struct value arithmetic_call(struct interpreter *interp, LLVMValueRef call);

expr_id arithmetic_divide(struct domain *domain, expr_id dividend, expr_id divisor);

/* The result of an operation that is not affine. It may point where its operands do. */
struct value arithmetic_opaque(struct interpreter *interp, const char *operation, struct value a,
                               struct value b);

/* The low `width` bits, or all for 0. */
uint64_t arithmetic_unsigned(int64_t number, unsigned width);

/* compare.c: the results of an icmp and of a select. */

struct value compare_values(struct interpreter *interp, LLVMValueRef test, struct value a,
                            struct value b);
struct value compare_select(struct interpreter *interp, LLVMValueRef choice);

/* floats.c: the results of an operation, a cast, and a call of the function `name`. */

struct value floats_operate(struct interpreter *interp, LLVMValueRef operation, struct value a,
                            struct value b);
struct value floats_convert(struct interpreter *interp, LLVMValueRef cast, struct value operand);
struct value floats_call(struct interpreter *interp, LLVMValueRef call, struct slice name);

/* variables.c */

/* A pointer to a global, a function, or the content of a constant aggregate. */
struct value variables_of_constant(struct interpreter *interp, LLVMValueRef constant);

struct value variables_on_stack(struct interpreter *interp, LLVMValueRef alloca);

/* New memory for the aggregate that an instruction gives. */
struct value variables_temporary(struct interpreter *interp, LLVMValueRef instruction);

/* memory.c */

/* Interprets an instruction that works on memory or aggregates. False for any other. */
bool memory_evaluate(struct interpreter *interp, LLVMValueRef instruction);

/* These two make no event. */
struct value memory_load(struct interpreter *interp, struct value pointer, uint32_t width);
void memory_store(struct interpreter *interp, LLVMValueRef instruction, struct value pointer,
                  uint32_t width, struct value value);

/* A pointer that lies `offset` bytes further on. */
struct value memory_at(struct interpreter *interp, struct value pointer, int64_t offset);

/* Notes an access of `length` bytes at once. */
void memory_note_span(struct interpreter *interp, LLVMValueRef instruction, enum event_kind kind,
                      struct value pointer, expr_id length);

/*
 * Copies the cells of the bytes, without an event. A `from` without targets gives unknown values.
 */
void memory_copy(struct interpreter *interp, LLVMValueRef instruction, struct value to,
                 struct value from, expr_id length);

/* Names the blocks that a pointer may point to, if they have no name. */
void memory_name_blocks(struct interpreter *interp, struct value pointer, const char *name);

/* calls.c */

void calls_evaluate(struct interpreter *interp, LLVMValueRef call);

/* Interprets a function from the current path. `call` is NULL for an entry point. */
struct value calls_enter(struct interpreter *interp, LLVMValueRef call, LLVMValueRef function,
                         const value_list *arguments, enum scope_kind kind);

/* `previous` is the pointer that a reallocation takes, or zeroed. */
struct value calls_allocate(struct interpreter *interp, LLVMValueRef call,
                            const struct ir_known *how, expr_id size, struct value previous);
void calls_free(struct interpreter *interp, LLVMValueRef call, struct value pointer);

/* libraries.c */

/* Models a call of a function that has no body, or of an unknown one if that is NULL. */
struct value libraries_call(struct interpreter *interp, LLVMValueRef call, LLVMValueRef function);

/*
 * Marks what the arguments reach as escaped to external code, and with `may_write` forgets the
 * values there. Returns whether a buffer escaped.
 */
bool libraries_note_escape(struct interpreter *interp, LLVMValueRef call, bool may_write);

/* fortran.c */

/* False if the function is not a known one of flang's runtime. */
bool fortran_call(struct interpreter *interp, LLVMValueRef call, struct slice name);

#endif
