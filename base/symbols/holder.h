/* The variable or member that holds a block, as one function on the block's stack knows it. */
#ifndef BASE_SYMBOLS_HOLDER_H
#define BASE_SYMBOLS_HOLDER_H

#include "base/number.h"

/* How the function's caller comes by the holder, and so may have a better name for it. */
enum route {
    ROUTE_LIBRARY, /* the allocator's or a library's way, which the call tells by its name */
    ROUTE_RESULT,
    ROUTE_OBJECT,      /* the function is a method */
    ROUTE_CONSTRUCTED, /* or a constructor */
    ROUTE_ARGUMENT,
    ROUTE_REGISTER, /* an argument or `this`, as DWARF tells of them */
    ROUTE_NONE
};

/* A zeroed one stands for the allocator, which has no name for the block. */
struct holder {
    enum route route;
    unsigned argument; /* counted from 0 */
    struct label root; /* a variable; empty for `this`, and for a wrapper's own */
    /* From there on: "&", "*", "[" for a subscript, and ".x", ">x" or "%x" for members. */
    struct label steps;
    /* With ROUTE_REGISTER: it lies `offset` bytes behind where the register `argument` points. */
    int64_t offset;
};

/* Each appends to the steps. A path that grows too long loses its name. */
void holder_add_member(struct holder *holder, char joint, struct slice member);
void holder_add_steps(struct holder *holder, const char *steps);

/* Turns a path from the pointer `this` into one from the object. */
void holder_drop_this(struct holder *holder);

/* Whether the steps begin by following a pointer. */
bool holder_is_indirect(const struct holder *holder);

/* The last variable or member of the path. */
struct slice holder_last_name(const struct holder *holder);

/*
 * "p.coefs"; or "" if it has no name. Subscripts are left out, and so is what comes before the last
 * of them if two names remain: chunk%tiles(t)%field%density0 is "field%density0".
 */
struct label holder_name(const struct holder *holder);

#endif
