/*
 * The interpreter's abstract domain. A value is an affine expression over symbols and, for a
 * pointer, a points-to set. Expressions, sets and symbols are interned, so equal ones have equal
 * ids, and code that is interpreted again gets the same ids again.
 */
#ifndef COLLECT_LLVM_EXTRACT_DOMAIN_H
#define COLLECT_LLVM_EXTRACT_DOMAIN_H

#include "base/bytes.h"
#include "base/intern.h"
#include "collect/llvm/analysis/affine.h"

enum {
    WORD = 8 /* the bytes of a pointer */
};

typedef uint32_t expr_id;   /* 0 is undefined, as is memory that nothing has written */
typedef uint32_t set_id;    /* 0 is empty */
typedef uint32_t object_id; /* in a set, 0 stands for null or an unknown object */
typedef uint32_t loop_id;   /* a loop in one calling context; 0 is outside all loops */

struct value {
    expr_id expr; /* of a pointer, the offset in its object; of a float, the bits */
    set_id targets;
};

/* A value that is not known: an input, or an operation that sums and products cannot express. */
struct symbol {
    const char *name;      /* of the source's variable, or NULL */
    const char *operation; /* such as "/"; NULL for an input */
    expr_id left;
    expr_id right;
    int predicate; /* of a comparison of integers, else 0 */
    loop_id loop;  /* the innermost during which it may change */
    bool loaded;   /* it depends on a load that varies in that loop */
};

struct loop {
    loop_id parent;
    uint32_t depth;
    expr_id variable; /* a named symbol for its induction variable with step 1, or 0 */
    expr_id first;    /* its first value */
};

struct targets {
    object_id *items; /* ascending; owned by the domain */
    size_t count;
};

struct domain {
    struct intern exprs;
    struct intern sets;
    struct intern symbol_keys;
    struct intern loop_keys;
    VEC(struct targets) members; /* by set - 1 */
    VEC(struct symbol) symbols;  /* by symbol; row 0 is blank */
    VEC(struct loop) loops;      /* likewise */
    loop_id loop;                /* the innermost that is being interpreted */
};

void domain_init(struct domain *domain);
void domain_free(struct domain *domain);

/* Expressions. One that is unknown has the id 0. */

expr_id expr_intern(struct domain *domain, const struct affine *expr);
struct affine expr_at(const struct domain *domain, expr_id expr);
expr_id expr_of_number(struct domain *domain, int64_t number);
bool expr_is_number(const struct domain *domain, expr_id expr, int64_t *number);

/* Each gives a symbol where the result has too many terms. */
expr_id expr_add(struct domain *domain, expr_id a, expr_id b);
expr_id expr_subtract(struct domain *domain, expr_id a, expr_id b);
expr_id expr_multiply(struct domain *domain, expr_id a, expr_id b);

/* What kind of thing an input stands for. It is the first word of the input's key. */
enum input_kind {
    INPUT_RESULT,   /* of an instruction or parameter */
    INPUT_JOINED,   /* of differing values, where paths join */
    INPUT_RETURNED, /* by a function, on one of several paths */
    INPUT_CARRIED,  /* by a loop */
    INPUT_VARIABLE, /* a loop's induction variable, in formulas */
    INPUT_CONTENT,  /* of an object, before the program began */
    INPUT_CELL,     /* after a weak update */
    INPUT_LOADED,
    INPUT_EITHER, /* of two that were loaded */
    INPUT_ROUNDED,
    INPUT_OPERATION,
};

/* The input that `key` identifies. It varies in `loop`. */
expr_id expr_of_input(struct domain *domain, struct slice key, loop_id loop, bool loaded);

/* `operation` has static storage. `right` may be 0. */
expr_id expr_of_operation(struct domain *domain, const char *operation, expr_id left,
                          expr_id right);

/* The symbol, if the expression is a single symbol; else NULL. Valid until the next new symbol. */
struct symbol *expr_symbol(const struct domain *domain, expr_id expr);

/* Loops */

/* The loop that `key` identifies, inside the one that is being interpreted. */
loop_id loop_for(struct domain *domain, struct slice key);

/* Whether it may change while that loop runs. */
bool expr_varies_in(const struct domain *domain, const struct affine *expr, loop_id loop);

/* Whether it varies in `loop` because of a load. */
bool expr_is_loaded_in(const struct domain *domain, const struct affine *expr, loop_id loop);

/* The innermost open loop in which the expression varies, or 0. */
loop_id expr_variance(const struct domain *domain, expr_id expr);

/* Points-to sets */

set_id set_of(struct domain *domain, object_id object);
set_id set_union(struct domain *domain, set_id a, set_id b);

/* Without the object 0. */
struct targets set_objects(const struct domain *domain, set_id set);

/* Whether a pointer is sure to point into one of its objects. */
bool set_is_certain(const struct domain *domain, set_id set);

/* The join of `a` and `b`. `key` identifies the merge point. */
struct value value_join(struct domain *domain, struct value a, struct value b, struct slice key);

/* formulas.c */

/* Appends it in the source's names, with ? for unnamed symbols. Returns whether all had a name. */
bool formula_append(struct bytes *out, const struct domain *domain, const struct affine *expr);

/* Its value if every input were `size`. False if it has a counter, or cannot be computed. */
bool formula_sample(const struct domain *domain, const struct affine *expr, int64_t size,
                    int64_t *result);

/* Adds the names of the inputs that the expression depends on. */
void formula_list_inputs(const struct domain *domain, const struct affine *expr,
                         struct intern *names);

#endif
