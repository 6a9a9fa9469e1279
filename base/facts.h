/*
 * What the compiler knows of a scope or an access, and no run shows. catscope-cc writes these facts
 * as lines of text, a site keeps them, and the findings read them. Stores hold the letters and
 * numbers below, so those never change.
 */
#ifndef BASE_FACTS_H
#define BASE_FACTS_H

#include "base/bytes.h"

/* A scope's facts are about its own code, without the scopes in it. */
enum fact_kind {
    FACT_IDENTITY = 'i', /* every scope's first, with a loop's lines or a function's hash */
    FACT_READS = 'r',    /* `number` has the flags of enum fact_place */
    FACT_WRITES = 'w',
    FACT_CALLS = 'c',        /* outside its module. `number` is the symbol's hash, or 0 */
    FACT_CALLS_SYSTEM = 's', /* the C or C++ library, or MPI. 1 if it takes a variable */
    FACT_PUBLISHES = 'g',    /* a block from this line, or any for 0, in an exported global */
    FACT_CUT = '+',          /* the rest is missing */

    /* Of a loop, about a value that it leaves in a register */
    FACT_RESULT = 'o', /* used, first at this line */
    FACT_FEEDS = 'f',  /* used by the loop at this line */

    FACT_REASSIGNED = 'n', /* of a loop: the next line to assign a variable that it reads */
    FACT_VARIES = 'v', /* of a loop: the call or loop at this line takes a register that changes */
    FACT_INTERCHANGE = 'x', /* `number` is INTERCHANGE_NUMBER() */

    /* Of the library's containers. `number` is CONTAINER_NUMBER() */
    FACT_ASKS_SIZE = 'z',
    FACT_PASSES = 'p',
    FACT_CONTAINER = 'k', /* one allocates at this line. `number` is 1 for a node */

    /* Of an access. `number` is the hash of its base pointer's name. */
    FACT_ACCESS = 'a',
    /*
     * Follows that. `number` has its type and PLACE_FIELD. The name lists its step in each loop of
     * its function, from the innermost: bytes, "*" for a multiple of a variable, or "?".
     */
    FACT_STEPS = 'd'
};

enum fact_place {
    PLACE_MEMBER = 1 << 0,
    PLACE_LOCAL = 1 << 1,
    PLACE_GLOBAL = 1 << 2,
    PLACE_REACHABLE = 1 << 3, /* through a pointer */

    /* What is accessed. A copy has all three. */
    PLACE_INTEGER = 1 << 4,
    PLACE_REAL = 1 << 5,
    PLACE_POINTER = 1 << 6,
    PLACE_TYPES = PLACE_INTEGER | PLACE_REAL | PLACE_POINTER,

    PLACE_FIELD = 1 << 7,    /* of a struct, and not a whole element of an array */
    PLACE_DECLARED_SHIFT = 8 /* From this bit on is the line that declares a local variable. */
};

/*
 * Whether an outer loop may move inside this one, provided that base pointers with different names
 * point to different blocks. A higher verdict overrides a lower.
 */
enum interchange_verdict {
    INTERCHANGE_SAFE,       /* The name lists the scalars that need an element per iteration. */
    INTERCHANGE_SUBSCRIPTS, /* The name is an array whose subscripts cannot be compared. */
    INTERCHANGE_REORDERS,   /* The name is a reduction, whose result may change. */
    INTERCHANGE_BOUNDS,     /* A loop's bounds are too irregular to test. */
    INTERCHANGE_CALLS,      /* The name is a function that may have effects. */
    INTERCHANGE_FORBIDDEN,  /* The name has a dependence that would be reversed. */
    INTERCHANGE_VERDICT = 7,

    INTERCHANGE_SPLITS = 1 << 3,    /* the outer loop has further statements */
    INTERCHANGE_TRIANGULAR = 1 << 4 /* inner bounds follow its counter */
};

#define INTERCHANGE_NUMBER(levels_out, verdict) ((uint32_t)(levels_out) << 8 | (verdict))
#define INTERCHANGE_LEVELS(number) ((number) >> 8)

/* Positions from 1: as which argument it is passed, and which parameter it is. Either may be 0. */
#define CONTAINER_NUMBER(argument, parameter) ((uint32_t)(argument) << 16 | (parameter))
#define CONTAINER_ARGUMENT(number) ((number) >> 16)
#define CONTAINER_PARAMETER(number) ((number)&UINT16_MAX)

struct fact {
    enum fact_kind kind;
    uint32_t number;
    uint32_t first_line; /* 0 without debug information */
    uint32_t last_line;
    struct slice name; /* the source's; may be empty */
};

void fact_append(struct bytes *out, const struct fact *fact);

/* Takes the next, or fails at the end. Damaged text gives FACT_CUT. */
bool fact_take(struct slice *rest, struct fact *fact);

/* Whether a header of the C++ library implements a container of nodes: a set, map or list. */
bool header_allocates_nodes(struct slice path);

/* Takes the next of one kind, or fails. */
bool fact_take_kind(struct slice *rest, enum fact_kind kind, struct fact *fact);

#endif
