/* What the walk finds: a tree of scopes, the objects in memory, and the events in program order. */
#ifndef COLLECT_LLVM_EXTRACT_TRACE_H
#define COLLECT_LLVM_EXTRACT_TRACE_H

#include <stdio.h>

#include "collect/llvm/analysis/accesses.h"
#include "collect/llvm/analysis/names.h"
#include "collect/llvm/extract/terms.h"

typedef uint32_t scope_id; /* 0 is the root */

/* A place in the user's code. What a library does stands at the call that asked for it. */
struct spot {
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
    struct spot spot;
    struct spot call; /* of a function */
    const char *name;
    loop_id loop;  /* the innermost around its events */
    form_id trips; /* of a loop; 0 if not known */
    form_id limit; /* the most trips of a loop that may end sooner */
    bool in_library;
    bool recursive; /* it stands for calls at any depth */
    bool is_repeat; /* the call at which a recursion is cut */
    uint32_t paths; /* while walking: those under it that have not met again */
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
    struct spot spot;
    form_id size;
    loop_id loop; /* in which it is made */
    bool by_library;
};

/* What the walk could not follow. */
enum doubt {
    DOUBT_POINTER,
    DOUBT_CALLEE,
    DOUBT_EXTERNAL,
    DOUBT_RECURSION,
    DOUBT_JUMP,
    DOUBT_BUDGET,
    DOUBT_SIZE,
    DOUBT_TRIPS,
    DOUBT_COUNT
};

enum event_kind {
    EVENT_NONE,
    EVENT_ENTER, /* it only keeps its scope from being empty */
    EVENT_ALLOCATE,
    EVENT_FREE,
    EVENT_READ,
    EVENT_WRITE,
    EVENT_UNSEEN, /* code that is not at hand was given the object */
    EVENT_DOUBT,
};

struct event {
    enum event_kind kind;
    scope_id scope;
    struct spot spot;
    object_id object;
    bool ambiguous; /* the pointer may lead to another object instead */
    form_id offset; /* of an access */
    form_id length; /* of an access of many bytes at once, else 0 */
    uint32_t width;
    set_id previous; /* what a reallocation replaces */
    form_id copies;  /* of an allocation: how many of its blocks live together; 0 if not known */
    enum doubt doubt;
};

struct trace {
    struct terms terms;
    VEC(struct scope) scopes;
    VEC(struct object) objects; /* row 0 is blank */
    VEC(struct event) events;
};

/* A pointer from a table, to a block of which a loop made many, has a multiple of this added. */
#define WHICH_BLOCK (INT64_C(1) << 48)

/* lives.c */

bool scope_encloses(const struct trace *trace, scope_id outer, scope_id inner);

/*
 * Leaves each block one allocation, then its accesses, then at most one free, though paths and
 * pointers may have offered more. Sets `copies`.
 */
void trace_settle_lives(struct trace *trace);

/* Appends the highest footprint of the heap for large inputs. False if it has no formula. */
bool trace_append_peak(struct bytes *out, const struct trace *trace);

/* shapes.c */

/* How an access walks its object. */
struct shape {
    enum ir_class access_class;
    int64_t stride; /* in the innermost loop; 0 if it is no number */
    bool bounded;
    int64_t low; /* the bytes that it stays within */
    int64_t high;
};

struct shape trace_shape_of(const struct trace *trace, const struct event *access);

/* How often a scope's body runs in all. False if that is no number. */
bool trace_count_runs(const struct trace *trace, scope_id scope, int64_t *count);

/* output.c */

/* Writes the trace for import/recorded/static/. */
void trace_write(const struct trace *trace, FILE *out);

#endif
