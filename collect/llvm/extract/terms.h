/*
 * What the walk knows of a value without running the program: a sum over symbols, and for a pointer
 * the objects that it may point into. Forms, sets and symbols are interned, so equal ones have
 * equal ids, and a stretch of code that is walked again gets the same ids again.
 */
#ifndef COLLECT_LLVM_EXTRACT_TERMS_H
#define COLLECT_LLVM_EXTRACT_TERMS_H

#include "base/bytes.h"
#include "base/intern.h"
#include "collect/llvm/analysis/affine.h"

enum {
    WORD = 8 /* the bytes of a pointer */
};

typedef uint32_t form_id;   /* 0 is undefined, as is memory that nothing has written */
typedef uint32_t set_id;    /* 0 is empty */
typedef uint32_t object_id; /* in a set, 0 stands for null or some unknown place */
typedef uint32_t loop_id;   /* a loop in one chain of calls; 0 is outside all loops */

struct value {
    form_id form; /* of a pointer, the offset in its object; of a real number, the bits */
    set_id targets;
};

/* A value that is not known: an input, or an operation that sums and products cannot express. */
struct symbol {
    const char *name;      /* of the source's variable, or NULL */
    const char *operation; /* such as "/"; NULL for an input */
    form_id left;
    form_id right;
    int predicate; /* of a comparison of integers, else 0 */
    loop_id loop;  /* the innermost during which it may change */
    bool loaded;   /* a load that varies in that loop has a part in it */
};

struct loop {
    loop_id parent;
    uint32_t depth;
    form_id variable; /* a named symbol for the variable that counts by one, or 0 */
    form_id first;    /* its first value */
};

struct targets {
    object_id *items; /* ascending; they belong to the terms */
    size_t count;
};

struct terms {
    struct intern forms;
    struct intern sets;
    struct intern symbol_keys;
    struct intern loop_keys;
    VEC(struct targets) members; /* by set - 1 */
    VEC(struct symbol) symbols;  /* by symbol; row 0 is blank */
    VEC(struct loop) loops;      /* likewise */
    loop_id loop;                /* the innermost that is being walked */
};

void terms_init(struct terms *terms);
void terms_free(struct terms *terms);

/* Forms. One that is unknown has the id 0. */

form_id form_intern(struct terms *terms, const struct affine *form);
struct affine form_at(const struct terms *terms, form_id form);
form_id form_of_number(struct terms *terms, int64_t number);
bool form_is_number(const struct terms *terms, form_id form, int64_t *number);

/* Each gives a symbol where the result has too many terms. */
form_id form_add(struct terms *terms, form_id a, form_id b);
form_id form_subtract(struct terms *terms, form_id a, form_id b);
form_id form_multiply(struct terms *terms, form_id a, form_id b);

/* What kind of thing an input stands for. It is the first word of the input's key. */
enum input_kind {
    INPUT_RESULT,   /* of an instruction or parameter */
    INPUT_MEETING,  /* of values that differ */
    INPUT_RETURNED, /* by a function, on one of several paths */
    INPUT_CARRIED,  /* by a loop */
    INPUT_VARIABLE, /* a loop's own, in formulas */
    INPUT_CONTENT,  /* of an object, before the program began */
    INPUT_CELL,     /* after a store that may have gone elsewhere */
    INPUT_LOADED,
    INPUT_EITHER, /* of two that were loaded */
    INPUT_ROUNDED,
    INPUT_OPERATION,
};

/* The input that `key` identifies. It varies in `loop`. */
form_id form_of_input(struct terms *terms, struct slice key, loop_id loop, bool loaded);

/* `operation` has static storage. `right` may be 0. */
form_id form_of_operation(struct terms *terms, const char *operation, form_id left, form_id right);

/* The symbol that is all of the form, or NULL. It is valid until the next symbol is made. */
struct symbol *form_symbol(const struct terms *terms, form_id form);

/* Loops */

/* The loop that `key` identifies, inside the one that is being walked. */
loop_id loop_for(struct terms *terms, struct slice key);

/* Whether it may change while that loop runs. */
bool form_varies_in(const struct terms *terms, const struct affine *form, loop_id loop);

/* Whether it varies in `loop` because of a load. */
bool form_is_loaded_in(const struct terms *terms, const struct affine *form, loop_id loop);

/* The innermost of the loops being walked in which the form varies, or 0. */
loop_id form_variance(const struct terms *terms, form_id form);

/* Sets */

set_id set_of(struct terms *terms, object_id object);
set_id set_union(struct terms *terms, set_id a, set_id b);

/* Without the object 0. */
struct targets set_objects(const struct terms *terms, set_id set);

/* Whether a pointer is sure to point into one of its objects. */
bool set_is_certain(const struct terms *terms, set_id set);

/* What is known of a value that is either `a` or `b`. `key` identifies where they meet. */
struct value value_join(struct terms *terms, struct value a, struct value b, struct slice key);

/* formulas.c */

/* Appends the form in the source's names, with ? for what has none. Returns whether all had one. */
bool formula_append(struct bytes *out, const struct terms *terms, const struct affine *form);

/* The form's value if every input were `size`. False if it has a counter, or cannot be computed. */
bool formula_sample(const struct terms *terms, const struct affine *form, int64_t size,
                    int64_t *result);

/* Adds the names of the inputs that the form depends on. */
void formula_list_inputs(const struct terms *terms, const struct affine *form,
                         struct intern *names);

#endif
