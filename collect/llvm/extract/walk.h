/*
 * The walk through a whole program, shared by its files. It follows calls from the entry, takes
 * each way of a branch that it cannot decide, and each loop's body once for all iterations.
 *
 *   walk.c        the entry points, objects, scopes and events
 *   paths.c       the blocks of a function, and where its branches part and meet
 *   loops.c       what changes from one iteration to the next, and trip counts
 *   arithmetic.c  instructions that compute
 *   compare.c     comparisons
 *   reals.c       real numbers
 *   variables.c   globals, constants and the stack
 *   memory.c      instructions that load, store and copy
 *   calls.c       calls, recursion and allocation
 *   libraries.c   functions whose code is not at hand: OpenMP, threads and all others
 *   fortran.c     flang's run-time library
 */
#ifndef COLLECT_LLVM_EXTRACT_WALK_H
#define COLLECT_LLVM_EXTRACT_WALK_H

#include "collect/llvm/analysis/calls.h"
#include "collect/llvm/extract/cells.h"
#include "collect/llvm/extract/settings.h"
#include "collect/llvm/extract/trace.h"

/* What is worked out once for a function. */
struct body {
    struct ir_function function;
    struct ir_names names;
    const char *name;
    bool in_library;
    bool is_cut;    /* it recurses too deep, or in ways that are not known */
    bool *succeeds; /* by node: it can lead to an end other than an error's */
};

/* One way through the code, up to some point. A zeroed one is not taken. */
struct path {
    bool taken;
    scope_id scope;
    cells memory;
    form_id test; /* of the branch that it last took, if that was not decided */
    bool test_holds;
};

/* One call. */
struct frame {
    struct frame *caller;
    struct body *body;
    uint32_t context; /* identifies the chain of calls */
    uint32_t depth;
    scope_id scope;
    struct spot spot;  /* of a library's function: the user's call */
    const char *owner; /* likewise: the container that it works for */
    uint32_t repeats;  /* calls of the same function below this one */
    bool has_chunks;   /* its next loop goes over OpenMP's chunks, of which there is one */
    struct map values;
    struct path *edges; /* by edge: the path that waits there */
    struct path returned;
    struct value result;
    VEC(object_id) locals;
};

/* The value of an instruction or argument in a call; undefined until it is set. */
static inline struct value frame_value(const struct frame *frame, LLVMValueRef defined)
{
    const uint64_t kept = map_get(&frame->values, IR_KEY(defined));
    return (struct value){(form_id)(kept >> 32), (set_id)kept};
}

static inline void frame_set(struct frame *frame, LLVMValueRef defined, struct value value)
{
    map_set(&frame->values, IR_KEY(defined), map_key(value.form, value.targets));
}

/* What is known, or being tried, of a variable or cell that a loop changes. */
struct carried {
    LLVMValueRef phi; /* NULL for a cell */
    struct location at;
    form_id step;    /* 0 if it does not move by a fixed step */
    form_id settled; /* its value throughout, if it has none before the loop */
    set_id targets;  /* what it comes to point to */
    unsigned guesses;
    bool loaded;
};

typedef VEC(struct carried) carried_list;

struct walk {
    struct ir_module *module;
    struct settings *settings;
    struct trace *trace;
    struct terms *terms;
    struct ground ground;
    struct intern contexts;
    struct intern object_keys;
    struct map body_of; /* a function to its place in `bodies`, from 1 */
    VEC(struct body *) bodies;
    VEC(carried_list) carried; /* by loop */
    struct frame *frame;
    struct path path;  /* the one being walked */
    uint64_t steps;    /* instructions so far */
    bool starts_again; /* a function turned out to be cut */
};

typedef VEC(struct value) value_list;

/* walk.c */

/*
 * Fills an empty trace from the function named `entry`. If that is NULL it starts at main, or else
 * at each function that is exported and not called.
 */
bool walk_program(struct ir_module *module, struct settings *settings, const char *entry,
                  struct trace *trace, struct error *error);

void trace_free(struct trace *trace);

struct body *walk_body(struct walk *walk, LLVMValueRef function);

/* A number for an instruction or block in the current chain of calls. */
uint32_t walk_key(struct walk *walk, const void *code);

struct spot walk_spot(struct walk *walk, LLVMValueRef instruction);
bool walk_is_in_library(struct walk *walk, LLVMValueRef instruction);
scope_id walk_add_scope(struct walk *walk, struct scope scope);

/* Adds an event in the current scope. `instruction` gives its spot, and may be NULL. */
void walk_note(struct walk *walk, LLVMValueRef instruction, struct event event);
void walk_doubt(struct walk *walk, enum doubt doubt);

/* What tells apart the objects that have one origin. */
enum object_role {
    OBJECT_OF_PROGRAM, /* there is one for all calls: a global, a constant or an argument */
    OBJECT_LOCAL,
    OBJECT_BLOCK,
    OBJECT_ZEROS,     /* the one source of zeros, whatever its origin */
    OBJECT_SCHEDULER, /* likewise, the state of OpenMP's dynamic schedule */
};

/* A pointer to the object of `object.origin` in a role. All but a name is set afresh. */
struct value walk_object(struct walk *walk, enum object_role role, struct object object,
                         enum filling filling);

/* The object of the program that `origin` has, or 0 if it has none yet. */
object_id walk_find_object(const struct walk *walk, LLVMValueRef origin);

struct value walk_number(struct walk *walk, int64_t number);

/* A value of which nothing is known, but that this instruction gave it. */
struct value walk_unknown(struct walk *walk, LLVMValueRef instruction);

struct value walk_value(struct walk *walk, LLVMValueRef value);

/* The value of the argument at a place from 1; undefined if there is none. */
struct value walk_argument(struct walk *walk, LLVMValueRef call, unsigned place);

/* Keeps the value of an instruction or argument, which takes its variable's name or setting. */
void walk_define(struct walk *walk, LLVMValueRef defined, struct value value);

/* Gives a name to a form that is a symbol without one. Returns the form, or what --set says. */
form_id walk_name(struct walk *walk, form_id form, const char *name);

/* paths.c */

/* The caller frees the flags. `is_main` makes an error of returning a number other than 0. */
bool *paths_find_successes(const struct ir_function *function, bool is_main);

/* Walks the blocks of a loop, or of the function for CFG_NONE, from the current path. */
void paths_walk_region(struct walk *walk, uint32_t loop);

/* Makes the paths that wait on some edges the current one. False if there are none. */
bool paths_meet(struct walk *walk, const uint32_t *edges, size_t count, value_list *phis);

/* Joins the current path into another, and ends it. */
void paths_merge_into(struct walk *walk, struct path *other, const void *place);

/* Lets the path on an edge count as open under its scope. */
void paths_keep_open(struct walk *walk, const struct path *path);

/* loops.c */

void loops_walk(struct walk *walk, uint32_t loop);

/* arithmetic.c */

/* The result of an instruction or constant expression that only computes. */
struct value arithmetic_evaluate(struct walk *walk, LLVMValueRef operation);

/* The result of a call of a function of mathematics, or of an intrinsic one. */
struct value arithmetic_call(struct walk *walk, LLVMValueRef call);

form_id arithmetic_divide(struct terms *terms, form_id dividend, form_id divisor);

/* The result of an operation that forms cannot express. It may point where its operands do. */
struct value arithmetic_opaque(struct walk *walk, const char *operation, struct value a,
                               struct value b);

/* The low `width` bits, or all for 0. */
uint64_t arithmetic_unsigned(int64_t number, unsigned width);

/* compare.c: the results of an icmp and of a select. */

struct value compare_values(struct walk *walk, LLVMValueRef test, struct value a, struct value b);
struct value compare_choose(struct walk *walk, LLVMValueRef choice);

/* reals.c: the results of an operation, a cast, and a call of the function `name`. */

struct value reals_operate(struct walk *walk, LLVMValueRef operation, struct value a,
                           struct value b);
struct value reals_convert(struct walk *walk, LLVMValueRef cast, struct value operand);
struct value reals_call(struct walk *walk, LLVMValueRef call, struct slice name);

/* variables.c */

/* A pointer to a global, a function, or the content of a constant aggregate. */
struct value variables_of_constant(struct walk *walk, LLVMValueRef constant);

struct value variables_on_stack(struct walk *walk, LLVMValueRef alloca);

/* New memory for the aggregate that an instruction gives. */
struct value variables_temporary(struct walk *walk, LLVMValueRef instruction);

/* memory.c */

/* Carries out an instruction that works on memory or aggregates. False for any other. */
bool memory_evaluate(struct walk *walk, LLVMValueRef instruction);

/* These two make no event. */
struct value memory_load(struct walk *walk, struct value pointer, uint32_t width);
void memory_store(struct walk *walk, LLVMValueRef instruction, struct value pointer, uint32_t width,
                  struct value value);

/* A pointer that lies `offset` bytes further on. */
struct value memory_at(struct walk *walk, struct value pointer, int64_t offset);

/* Notes an access of `length` bytes at once. */
void memory_note_span(struct walk *walk, LLVMValueRef instruction, enum event_kind kind,
                      struct value pointer, form_id length);

/* Moves what is known of the bytes, without an event. A `from` without targets gives anything. */
void memory_copy(struct walk *walk, LLVMValueRef instruction, struct value to, struct value from,
                 form_id length);

/* Gives the blocks that a pointer leads to a name, if they have none. */
void memory_name_blocks(struct walk *walk, struct value pointer, const char *name);

/* calls.c */

void calls_evaluate(struct walk *walk, LLVMValueRef call);

/* Walks a function from the current path. `call` is NULL for an entry point. */
struct value calls_enter(struct walk *walk, LLVMValueRef call, LLVMValueRef function,
                         const value_list *arguments, enum scope_kind kind);

/* `previous` is the pointer that a reallocation takes, or zeroed. */
struct value calls_allocate(struct walk *walk, LLVMValueRef call, const struct ir_known *how,
                            form_id size, struct value previous);
void calls_free(struct walk *walk, LLVMValueRef call, struct value pointer);

/* libraries.c */

/* Carries out a call of a function that has no body, or of an unknown one if that is NULL. */
struct value libraries_call(struct walk *walk, LLVMValueRef call, LLVMValueRef function);

/*
 * Notes that unseen code may use what the arguments lead to, and forgets the numbers there. Returns
 * whether a buffer was among it.
 */
bool libraries_hand_over(struct walk *walk, LLVMValueRef call, bool may_write);

/* fortran.c */

/* False if the function is none of those that it knows. */
bool fortran_call(struct walk *walk, LLVMValueRef call, struct slice name);

#endif
