/*
 * What `catscope record --mode trace` adds to the log.
 *
 * A thread is logged in detail, event by event, until a loop has had its share of the log. From
 * then on it only counts, and logs a summary: how often each scope below the loop ran, and what
 * each access covered. So the log grows with the program's structure and not with its run time.
 */
#ifndef COLLECT_FORMATS_TRACE_LOG_H
#define COLLECT_FORMATS_TRACE_LOG_H

#include "collect/formats/log.h"

/* Instrumented code refers to this function of the runtime. */
#define TRACE_ATTACH_SYMBOL "catscope_trace_attach"

/* A point is a place in the code. */
enum trace_point_kind {
    TRACE_FUNCTION,
    TRACE_LOOP,
    TRACE_CONDITIONAL,
    TRACE_PARALLEL,
    TRACE_TIMED_CALL, /* its `width` is an enum log_call_kind */
    TRACE_CALL,       /* its name is that of any memory that the call allocates */
    TRACE_ACCESS,     /* a group of `length` points, whose addresses differ by their `offset` */
    TRACE_VARIABLE,
    TRACE_POINT_KIND_COUNT
};

enum trace_point_flag {
    TRACE_SYSTEM = 1 << 0, /* in a library's header */

    /* Of a loop */
    TRACE_NEST = 1 << 1,    /* it calls nothing, and reports all that it did when it ends */
    TRACE_REGULAR = 1 << 2, /* within a nest: each iteration around it runs it equally often */

    TRACE_REDUCES = 1 << 14, /* it leaves a value in a register for the code after it */
    TRACE_BREAKS = 1 << 15,  /* it can be left in more than one place */

    /* Of a call */
    TRACE_ALLOCATES = 1 << 3, /* the callee is an allocator, and so uses no block for itself */
    TRACE_RETURNED = 1 << 4,  /* the function returns the result, so its caller names it better */

    /* Of an access */
    TRACE_WRITE = 1 << 5,
    TRACE_AFFINE = 1 << 6,      /* its address takes the same step in each iteration */
    TRACE_GATHERED = 1 << 7,    /* its index is loaded from memory */
    TRACE_RUN = 1 << 8,         /* affine in every loop of its nest */
    TRACE_EVERY_BYTE = 1 << 9,  /* of a stretch whose size is known only at run time */
    TRACE_BY_KERNEL = 1 << 10,  /* as with write() */
    TRACE_UNSEEN = 1 << 11,     /* the block is handed to code that is not instrumented */
    TRACE_BY_MESSAGE = 1 << 12, /* with TRACE_UNSEEN: unless MPI's wrappers see the transfer */
    TRACE_POSTED = 1 << 13,     /* a message begins, and a later call waits for it */
};

enum trace_space {
    TRACE_SPACE_HEAP = LOG_SPACE_HEAP,
    TRACE_SPACE_MAPPED = LOG_SPACE_MAPPED,
    TRACE_SPACE_STACK,
    TRACE_SPACE_GLOBAL,
    TRACE_SPACE_COUNT
};

/* How a scope that is logged in detail stands for its visits. */
enum trace_form {
    TRACE_ONCE,
    TRACE_FOLDED,     /* a loop of a nest, whose one body stands for `iterations` */
    TRACE_AGGREGATED, /* a scope of a nest, with its `visits` and `iterations` in all of it */
    TRACE_FORM_COUNT
};

/* What is known of the steps between the addresses of a range. */
enum trace_steps {
    TRACE_STEPS_UNKNOWN,
    TRACE_STEPS_STEADY, /* most equal the stride */
    TRACE_STEPS_ERRATIC
};

enum {
    TRACE_NEST_DEPTH = 3,
    TRACE_LONGEST_NAME = 1024
};

/*
 * A node is one control-flow stack. Points and nodes have numbers above 0 that are unique in the
 * process, and are defined before their first use. Offsets and strides are in zigzag form.
 */
enum trace_kind {
    /* Of the process */
    TRACE_LOG_POINT = LOG_FIRST_OF_TRACE, /* number, kind, flags, line, column, width, offset,
                                             length, bytes of name, bytes of function;
                                             text: name, function, file */
    TRACE_LOG_NODE,                       /* number, parent or 0, scope's point, call's or 0 */
    TRACE_LOG_GLOBAL,                     /* point, address, size */
    TRACE_LOG_OMISSION,                   /* functions that are not traced; text: why */

    /* Of a thread, in detail. Addresses are steps, as in the rest of the log. */
    TRACE_LOG_ENTER,      /* node, enum trace_form, visits, iterations */
    TRACE_LOG_EXIT,       /* iterations, whether they are known */
    TRACE_LOG_ITERATE,    /* */
    TRACE_LOG_SYNC_EVENT, /* enum log_sync_event, group */
    TRACE_LOG_ACCESS,     /* point, space, address */
    TRACE_LOG_RUN,        /* point, space, first address, stride of each loop from the innermost */
    TRACE_LOG_RANGE,      /* point, space, lowest address, bytes to the highest, count,
                             enum trace_steps, stride, percent that miss the recent lines */

    /* After the fact. Each begins with the stream and the time that it is about. */
    TRACE_LOG_SUMMARY, /* ..., its end. Sums follow, as a tree below the scopes that were open. */
    TRACE_LOG_SUM,     /* (neither) node, visits, iterations, time, whether all were timed */
    TRACE_LOG_SUM_END, /* (neither) */
    TRACE_LOG_TALLY,   /* ..., node, time of the last access, then as a range */
    TRACE_LOG_USE,     /* ..., space, address, size, whether by unseen code */
    TRACE_LOG_BIRTH,   /* ..., node or 0, point or 0, space, size, address, former or 0 */
    TRACE_LOG_MORE,    /* ..., node, point, space, bytes, count: blocks that came and went */
    TRACE_LOG_DEATH,   /* ..., space, address */
    TRACE_LOG_PEAK,    /* ..., space, bytes */
    TRACE_LOG_OPEN, /* ..., node, depth, whether it was entered, iterations: a scope at the end */
};

#endif
