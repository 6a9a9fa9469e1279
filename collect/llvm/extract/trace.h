/*
 * The interpreter's result: a tree of scopes, the objects in memory, and events in program order.
 */
#ifndef COLLECT_LLVM_EXTRACT_TRACE_H
#define COLLECT_LLVM_EXTRACT_TRACE_H

#include <stdio.h>

#include "collect/llvm/analysis/accesses.h"
#include "collect/llvm/analysis/names.h"
#include "collect/llvm/extract/domain.h"

typedef uint32_t scope_id; /* 0 is the root */

/* A location in the user's code. A library's events are attributed to the user's call. */
struct site {
    struct ir_place place;
    const char *function;
};

enum scope_kind {
    SCOPE_HIDDEN, /* a library's function, or a loop that does not repeat */
    SCOPE_FUNCTION,
    SCOPE_LOOP,
    SCOPE_CONDITIONAL,
    SCOPE_PARALLEL,
};

struct scope {
    enum scope_kind kind;
    scope_id parent;
    uint32_t depth;
    struct site site;
    struct site call; /* of a function */
    const char *name;
    loop_id loop;  /* the innermost around its events */
    expr_id trips; /* of a loop; 0 if not known */
    expr_id limit; /* the highest trip count of a loop that may exit early */
    bool in_library;
    bool recursive; /* it stands for calls at any depth */
    bool is_repeat; /* the call at which a recursion is cut */
    uint32_t paths; /* while interpreting: its paths that have not joined yet */
};

enum storage {
    STORAGE_OTHER, /* code, constants, scalars and temporaries: their accesses are no events */
    STORAGE_HEAP,
    STORAGE_MAPPING,
    STORAGE_STACK,
    STORAGE_GLOBAL,
    STORAGE_ARGUMENT, /* what the caller of the entry provides */
};

struct object {
    enum storage storage;
    LLVMValueRef origin; /* the call, alloca, global or function */
    struct ir_name name;
    struct site site;
    expr_id size;
    loop_id loop; /* in which it is made */
    bool by_library;
};

/* What the interpreter could not resolve. */
enum caveat {
    CAVEAT_POINTER,
    CAVEAT_CALLEE,
    CAVEAT_EXTERNAL,
    CAVEAT_RECURSION,
    CAVEAT_JUMP,
    CAVEAT_BUDGET,
    CAVEAT_SIZE,
    CAVEAT_TRIPS,
    CAVEAT_COUNT
};

enum event_kind {
    EVENT_NONE,
    EVENT_ENTER, /* it only keeps its scope from being empty */
    EVENT_ALLOCATE,
    EVENT_FREE,
    EVENT_READ,
    EVENT_WRITE,
    EVENT_UNSEEN, /* the object escapes to external code */
    EVENT_CAVEAT,
};

struct event {
    enum event_kind kind;
    scope_id scope;
    struct site site;
    object_id object;
    bool ambiguous; /* the pointer may lead to another object instead */
    expr_id offset; /* of an access */
    expr_id length; /* of an access of many bytes at once, else 0 */
    uint32_t width;
    set_id previous; /* what a reallocation replaces */
    expr_id copies;  /* of an allocation: how many of its blocks live together; 0 if not known */
    enum caveat caveat;
};

struct trace {
    struct domain domain;
    VEC(struct scope) scopes;
    VEC(struct object) objects; /* row 0 is blank */
    VEC(struct event) events;
};

/* A pointer that is loaded from a table of many blocks has a symbolic multiple of this added. */
#define WHICH_BLOCK (INT64_C(1) << 48)

/* lifetimes.c */

bool scope_encloses(const struct trace *trace, scope_id outer, scope_id inner);

/*
 * Leaves each block one allocation, then its accesses, then at most one free, though different
 * paths and pointers may have produced more. Sets `copies`.
 */
void trace_resolve_lifetimes(struct trace *trace);

/* Appends the heap's peak for large inputs. False if it has no formula. */
bool trace_append_peak(struct bytes *out, const struct trace *trace);

/* shapes.c */

/* The access pattern of an event. */
struct shape {
    enum ir_class access_class;
    int64_t stride; /* in the innermost loop; 0 if it is symbolic */
    bool bounded;
    int64_t low; /* the bytes that it stays within */
    int64_t high;
};

struct shape trace_shape_of(const struct trace *trace, const struct event *access);

/* How often a scope's body runs in total. False if that is not a constant. */
bool trace_count_executions(const struct trace *trace, scope_id scope, int64_t *count);

/* output.c */

/* Writes the trace for import/recorded/static/. */
void trace_write(const struct trace *trace, FILE *out);

#endif
