/*
 * The records that `catscope record --mode trace` adds to the log.
 *
 * A thread is logged in detail, event by event, until a loop exhausts its detail budget. The
 * remaining iterations are aggregated: the log gets only how often each scope inside the loop ran,
 * and the address bounds of each access. So the log grows with the program's structure and not with
 * its run time.
 */
#ifndef COLLECT_FORMATS_TRACE_LOG_H
#define COLLECT_FORMATS_TRACE_LOG_H

#include "collect/formats/log.h"

/* Instrumented code refers to this function of the runtime. */
#define TRACE_ATTACH_SYMBOL "catscope_trace_attach"

/* For `record --detail all`, and the names of `--only`, one on each line. */
#define TRACE_DETAIL_VARIABLE "CATSCOPE_DETAIL_ALL"
#define TRACE_ONLY_VARIABLE "CATSCOPE_ONLY"

/*
 * An instrumented location in the code. A newline and base/facts.h may follow its name. A scope of
 * the program has its first line in `offset` and its last in `width`, or 0 in both.
 */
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

enum {
    /* In debug information, the column of the code that instrumentation adds. */
    TRACE_PROBE_COLUMN = UINT16_MAX
};

enum trace_point_flag {
    TRACE_SYSTEM = 1 << 0, /* in a library's header */

    /* Loop flags */
    TRACE_NEST = 1 << 1,    /* it makes no calls, so one hook at its exit reports everything */
    TRACE_REGULAR = 1 << 2, /* within a nest: its trip count is the same on every entry */

    TRACE_REDUCES = 1 << 14,  /* it has a live-out value in a register, as a reduction does */
    TRACE_BREAKS = 1 << 15,   /* it has more than one exit */
    TRACE_HAS_GAPS = 1 << 16, /* it has a copy without probes, which runs between bursts */

    /* Call flags */
    TRACE_ALLOCATES = 1 << 3, /* the callee is an allocator: the block is the caller's */
    TRACE_RETURNED = 1 << 4,  /* the result is returned, so the caller's name for it is better */

    /* Access flags */
    TRACE_WRITE = 1 << 5,
    TRACE_AFFINE = 1 << 6,      /* its address has a constant stride */
    TRACE_GATHERED = 1 << 7,    /* its index is loaded from memory */
    TRACE_RUN = 1 << 8,         /* affine in every loop of its nest */
    TRACE_EVERY_BYTE = 1 << 9,  /* a contiguous range, sized at run time, as with memcpy */
    TRACE_BY_KERNEL = 1 << 10,  /* as with write() */
    TRACE_UNSEEN = 1 << 11,     /* the block escapes to uninstrumented code */
    TRACE_BY_MESSAGE = 1 << 12, /* with TRACE_UNSEEN: unless MPI's wrappers see the transfer */
    TRACE_POSTED = 1 << 13,     /* it starts a nonblocking transfer, which a later call completes */
};

enum trace_space {
    TRACE_SPACE_HEAP = LOG_SPACE_HEAP,
    TRACE_SPACE_MAPPED = LOG_SPACE_MAPPED,
    TRACE_SPACE_STACK,
    TRACE_SPACE_GLOBAL,
    TRACE_SPACE_COUNT
};

/* What one logged scope entry represents. */
enum trace_entry_kind {
    TRACE_ONCE,
    TRACE_FOLDED,     /* a loop of a nest, whose one body stands for `iterations` */
    TRACE_AGGREGATED, /* a scope in a nest, with total `visits` and `iterations` over the nest */
    TRACE_ENTRY_KIND_COUNT
};

/* What is known of the address deltas of a range. */
enum trace_steps {
    TRACE_STEPS_UNKNOWN,
    TRACE_STEPS_STEADY, /* most equal the stride */
    TRACE_STEPS_ERRATIC
};

enum {
    TRACE_NEST_DEPTH = 3,
    TRACE_LONGEST_NAME = LOG_LONGEST_TEXT / 2
};

/*
 * A node is one control-flow stack. Points and nodes have numbers above 0 that are unique in the
 * process, and are defined before their first use. Offsets and strides are in zigzag encoding.
 */
enum trace_kind {
    /* Process records */
    TRACE_LOG_POINT = LOG_FIRST_OF_TRACE, /* number, kind, flags, line, column, width, offset,
                                             length, bytes of name, bytes of function;
                                             text: name, function, file */
    TRACE_LOG_NODE,                       /* number, parent or 0, scope's point, call's or 0 */
    TRACE_LOG_GLOBAL,                     /* point, address, size */
    /* functions that are not traced, whether by --only; text: why */
    TRACE_LOG_OMISSION,

    /* Thread records, in detail. Addresses are delta-encoded, as in the rest of the log. */
    TRACE_LOG_ENTER,      /* node, enum trace_entry_kind, visits, iterations */
    TRACE_LOG_EXIT,       /* iterations, whether they are known */
    TRACE_LOG_ITERATE,    /* */
    TRACE_LOG_SYNC_EVENT, /* enum log_sync_event, group */
    TRACE_LOG_ACCESS,     /* point, space, address */
    TRACE_LOG_RUN,        /* point, space, first address, stride of each loop from the innermost */
    TRACE_LOG_RANGE,      /* point, space, lowest address, bytes to the highest, count,
                             enum trace_steps, stride, percent that miss the recent lines */

    /* Deferred records. Each begins with a stream and a time, written "..." here. */
    /* ..., end time, whether loops had gaps. Scope totals follow, as a tree below the open scopes.
     */
    TRACE_LOG_AGGREGATION,
    TRACE_LOG_SCOPE_TOTAL, /* (no prefix) node, visits, iterations, time, whether all were timed */
    TRACE_LOG_SCOPE_TOTAL_END, /* (no prefix) */
    /* ..., node, time of the last access, then as TRACE_LOG_RANGE, and whether the count is an
     * estimate */
    TRACE_LOG_ACCESS_TOTAL,
    TRACE_LOG_USE,         /* ..., space, address, size, whether by uninstrumented code */
    TRACE_LOG_ALLOCATE,    /* ..., node or 0, point or 0, space, size, address, old address or 0,
                              whether it comes out of a pool, and so has been counted */
    TRACE_LOG_SHORT_LIVED, /* ..., node, point, space, bytes, count: blocks only counted */
    TRACE_LOG_FREE,        /* ..., space, address */
    TRACE_LOG_PEAK,        /* ..., space, bytes */
    TRACE_LOG_OPEN, /* ..., node, depth, whether its entry was logged, iterations: open at exit */
    /* ..., node, point, space, live bytes, those of its last record, key: blocks past the budget */
    TRACE_LOG_POOL,
};

#endif
