/*
 * The interface that every format translates its trace into. A format defines strings, sites and
 * tracks as it finds them, and reports events in any order. The sink sorts events, nests scopes,
 * matches frees and messages, names buffers and keeps totals.
 *
 * docs/loops.md explains folded loops, runs, ranges and aggregated iterations, and has a table of
 * all SCOPE_, BLOCK_ and ACCESS_ flags. A format that reports every event singly needs few of them.
 *
 * None of these calls fails: the importer notices a full disk, and then ends the input. Pointers
 * into the sink's tables are valid until the next definition of the same kind.
 */
#ifndef IMPORT_SINK_SINK_H
#define IMPORT_SINK_SINK_H

#include "base/error.h"
#include "store/args.h"
#include "store/model.h"

struct sink;

/* The input as a whole */

/* The current input's clock and evidence, for the format to fill in. */
struct source *sink_source(struct sink *sink);

/*
 * Declares that the order of the input's records means nothing, so that an allocation or marker
 * belongs inside the scopes that start at its own time. Call it before the first event.
 */
void sink_ignore_arrival_order(struct sink *sink);

/*
 * Declares that a process has no loops and no accesses, and that its blocks come with their stacks.
 * They then skip a pass of the import. Call it before its first block.
 */
void sink_declare_plain_blocks(struct sink *sink, process_id process);

/* Declares that times count from the start of the input's process, unrelated to other inputs. */
void sink_declare_own_clock(struct sink *sink);

/* Only the store's owner can read the arguments. So do not pass them to sink_string(). */
void sink_set_command(struct sink *sink, struct slice command);

/* The ranks that the input should have and lacks: "3,5-6". */
void sink_set_missing_ranks(struct sink *sink, struct slice list);

/* For import/frames/namer.h. */
struct namer *sink_namer(const struct sink *sink);

/* Counts records of the source, whether or not they became events. */
void sink_count_records(struct sink *sink, uint64_t count);

/* A reason to drop or repair a record. Define each once, with static storage. */
struct repair_kind {
    const char *reason;      /* a key in `report summary --json`, so never renamed */
    const char *explanation; /* shown after a count: "exits match no open scope; dropped" */
};

void sink_repair(struct sink *sink, const struct repair_kind *kind, uint64_t count);

/* Adds a warning about the input, shown after the import and whenever the store is opened. */
void sink_warn(struct sink *sink, const char *format, ...) PRINTF_LIKE(2, 3);

/* Definitions. Equal arguments give the same id. */

/* An empty text gives the id 0. */
string_id sink_string(struct sink *sink, struct slice text);
const char *sink_text(const struct sink *sink, string_id string);

/* `variant` distinguishes sites that are otherwise equal, such as two loops on one line. */
site_id sink_site(struct sink *sink, const struct site *site, uint64_t variant);
const struct site *sink_site_at(const struct sink *sink, site_id site);

/* Builds a stack frame by frame, for sources that give whole stacks. 0 is the empty stack. */
context_id sink_context(struct sink *sink, context_id parent, site_id site, site_id call_site);

/* `key` is the source's own id. It is also the name, until the format sets a better one. */
process_id sink_process(struct sink *sink, struct slice key);
struct process *sink_process_at(struct sink *sink, process_id process);

/* Likewise. A thread becomes a stream by setting its `kind`. */
track_id sink_track(struct sink *sink, process_id process, enum track_kind kind, struct slice key);
struct track *sink_track_at(struct sink *sink, track_id track);

space_id sink_space(struct sink *sink, process_id process, enum space_kind kind, const char *name);

/* Adds `offset` to all times of a process, whether reported before or after this call. */
void sink_shift_process(struct sink *sink, process_id process, int64_t offset);

/* The same for every process that the current input has defined so far. */
void sink_shift_input(struct sink *sink, int64_t offset);

/* Keeps the typed arguments of a scope or marker, which store/args.h builds. */
args_id sink_args(struct sink *sink, struct slice args);

/* Events */

/* Times lie within this distance of 0, which on a wall clock is the year 2116. */
#define SINK_TIME_LIMIT (INT64_MAX / 2)

struct moment {
    track_id track;
    context_id stack; /* from sink_context(); if 0, the scopes that are open on the track */
    int64_t time;
};

/* Makes the trace last at least until `moment`. */
void sink_extend_trace(struct sink *sink, struct moment moment);

enum scope_flag {
    SCOPE_COUNTED = 1,  /* `iterations` is the loop's trip count */
    SCOPE_FOLDED = 2,   /* the one body that follows stands for all `iterations` */
    SCOPE_TOTALLED = 4, /* `total` is known */
    SCOPE_AFFINE = 8,   /* with SCOPE_FOLDED: accesses move by a stride; see sink_run() */
    /* `visits` and `iterations` are totals, which enclosing folded loops do not multiply. */
    SCOPE_AGGREGATED = 16,
    /*
     * With SCOPE_AGGREGATED, outside folded loops: the scope stands for its visits in aggregated
     * iterations. Its length is real, but its start is arbitrary. Give its accesses at their own
     * times, with `moment.stack`.
     */
    SCOPE_LAID_OUT = 32,
    SCOPE_CONTINUED = 64,    /* more iterations of the loop that has just ended; not a new call */
    SCOPE_MAY_OVERLAP = 128, /* a span that needs no repair if it does not nest */
};

/* An exit may add `iterations`, `total` and `args`. A folded loop gives `iterations` on entry. */
struct sink_scope {
    site_id site;
    site_id call_site;
    uint32_t match; /* an exit ends the latest entry with the same value; 0 ends the innermost */
    uint32_t flags;
    uint64_t iterations;
    uint64_t total; /* of a scope that stands for several visits: the time of all together */
    args_id args;
    /* With SCOPE_AGGREGATED, on entry. Such a scope holds only scopes and ranges. */
    uint64_t visits;
};

void sink_enter(struct sink *sink, struct moment moment, const struct sink_scope *scope);
void sink_exit(struct sink *sink, struct moment moment, const struct sink_scope *scope);

/* A whole scope. `end` is not before its start. */
void sink_span(struct sink *sink, struct moment start, int64_t end, const struct sink_scope *scope);

/* Begins each iteration but the first of the innermost open loop, for loop-carried dependences. */
void sink_iterate(struct sink *sink, struct moment moment);

/* An instant, with a site of the kind SITE_MARKER. */
void sink_marker(struct sink *sink, struct moment moment, const struct sink_scope *scope);

/* The ends of a span on a TRACK_ASYNC track. They pair up by `id` and `match`. */
void sink_async_begin(struct sink *sink, struct moment moment, uint64_t id,
                      const struct sink_scope *scope);
void sink_async_end(struct sink *sink, struct moment moment, uint64_t id,
                    const struct sink_scope *scope);

/* A value on a TRACK_COUNTER track. */
void sink_counter(struct sink *sink, struct moment moment, double value);

/* `count` samples of `moment.stack`, with the total weight `weight`. */
void sink_sample(struct sink *sink, struct moment moment, string_id event, uint64_t count,
                 uint64_t weight);

enum flow_step {
    FLOW_START,
    FLOW_THROUGH,
    FLOW_START_OR_THROUGH, /* the earliest point of an id starts its flow */
    FLOW_BRANCH,           /* an end that leaves the flow open for further ones */
    FLOW_FINISH,
    FLOW_FINISH_AT_NEXT_SCOPE,
    FLOW_ENQUEUE, /* the nth of an id leads to its nth FLOW_DEQUEUE */
    FLOW_DEQUEUE
};

/* A point of a flow, such as from a launch to its kernel. Points with one `id` are linked. */
void sink_flow(struct sink *sink, struct moment moment, uint64_t id, enum flow_step step);

/* Sends and receives with the same ranks and `channel` match in order. Sends are counted. */
struct sink_message {
    uint32_t from; /* ranks, each below UINT32_MAX */
    uint32_t to;
    uint64_t channel; /* communicator and tag */
    uint64_t bytes;
    uint64_t unpaired; /* if not 0: it stands for this many, `bytes` in all, and matches nothing */
};

void sink_send(struct sink *sink, struct moment moment, const struct sink_message *message);
void sink_receive(struct sink *sink, struct moment moment, const struct sink_message *message);

/* A block is one allocation. */
enum block_flag {
    BLOCK_SHARED_KEY = 1,    /* `address` is a key that live blocks may share; frees are LIFO */
    BLOCK_RESIZED = 2,       /* it continues the block at `previous`, as realloc does */
    BLOCK_LEVEL_KNOWN = 4,   /* `level` is the allocator's own total of bytes after this event */
    BLOCK_CONDITIONAL = 8,   /* from static code, on a path that may not run */
    BLOCK_BY_RUNTIME = 16,   /* a library allocated it for itself */
    BLOCK_ONLY_COUNTED = 32, /* only counts `level` allocations of `size` bytes in all */
    BLOCK_SEVERAL = 64,      /* in a folded loop: `copies` blocks live at once, `size` in all */
    BLOCK_UNSIZED = 128,     /* `size` only reserves addresses, so the space's peak is unknown */
    BLOCK_POOL = 256,        /* the live bytes of many blocks, which BLOCK_ONLY_COUNTED counts */
    BLOCK_MISSED = 512,      /* no block: the footprint since the last change is not known */
};

/* A free needs only `space`, `flags` and `address`. */
struct sink_block {
    space_id space;
    site_id place;  /* if 0, the innermost scope that is not the runtime's */
    string_id name; /* if 0, it is named after the place */
    uint32_t flags;
    uint64_t address;
    uint64_t size;
    union {
        uint64_t previous;
        uint64_t largest; /* with BLOCK_ONLY_COUNTED; 0 if not known */
    };
    union {
        uint64_t level;
        uint64_t copies;
    };
};

void sink_allocate(struct sink *sink, struct moment moment, const struct sink_block *block);
void sink_free(struct sink *sink, struct moment moment, const struct sink_block *block);

/* The exact peak of a space, for a collector that does not report every allocation. */
void sink_peak(struct sink *sink, struct moment moment, space_id space, uint64_t bytes);

/*
 * Heap profiles without single blocks give totals for all the blocks of one stack. In `blocks`,
 * only `space`, `place`, `name` and BLOCK_BY_RUNTIME are used, to choose the buffer. A space takes
 * allocations, totals or snapshots, but never two of these.
 */
enum total_kind {
    TOTAL_ALLOCATIONS,
    TOTAL_BYTES,
    TOTAL_READ_BYTES,
    TOTAL_WRITTEN_BYTES,
    TOTAL_LIVE_AT_PEAK, /* these add up to the peak of the space */
    TOTAL_LIVE_AT_END
};

/* Adds `amount`, which may be UNKNOWN for bytes read and written, to a total of the whole run. */
void sink_total(struct sink *sink, struct moment moment, const struct sink_block *blocks,
                enum total_kind kind, uint64_t amount);

/*
 * Attributes `blocks->size` bytes of the next sink_snapshot(), at the same time, to `moment.stack`.
 */
void sink_snapshot_part(struct sink *sink, struct moment moment, const struct sink_block *blocks);

/* The footprint of a space: at least the sum of its parts, which are optional. */
void sink_snapshot(struct sink *sink, struct moment moment, space_id space, uint64_t bytes);

/*
 * With `source.static_arrays`, a space's globals of at least this size count in its footprint, if
 * together they have that total.
 */
enum {
    SINK_LEAST_STATIC_ARRAY = 4096,
    SINK_LEAST_STATIC_TOTAL = 1 << 20
};

/* Memory that exists for the whole run, and gets the accesses that hit no allocation. */
struct sink_region {
    space_id space;
    enum buffer_kind kind; /* globals may lie within other regions; nothing else may overlap */
    string_id name;
    site_id place;
    bool minor;
    bool unsized; /* `size` only reserves addresses */
    uint64_t address;
    uint64_t size;
};

void sink_region(struct sink *sink, const struct sink_region *region);

/* A "use" moves a block's first and last use, from which its needed lifetime follows. */
enum access_flag {
    ACCESS_WRITE = 1,
    ACCESS_BY_KEY = 2,       /* `address` is a block's key, and gives no offset in it */
    ACCESS_CONDITIONAL = 4,  /* from static code, on a path that may not run */
    ACCESS_BY_ALLOCATOR = 8, /* counts in the trace's totals, but for no buffer */
    ACCESS_BY_KERNEL = 16,   /* by a system call: counts for its buffer, but not in those totals */
    ACCESS_USE_ONLY = 32,    /* only a use, such as the last one in aggregated iterations */
    /*
     * The block that holds `address` was passed to untraced code, which may have read or written
     * any of it. Its buffer's findings become hints. Only for sink_access().
     */
    ACCESS_UNSEEN = 64,
    /* The rest are only for sink_range(). */
    ACCESS_EVERY_BYTE = 128,  /* no byte of the range is left out, as with memcpy */
    ACCESS_BY_MESSAGE = 256,  /* a message buffer, which the open scope waits for (MPI_Wait) */
    ACCESS_POSTED = 512,      /* only a use: a nonblocking send or receive starts (MPI_Isend) */
    ACCESS_AGGREGATED = 1024, /* covers this and all later iterations of the innermost open loop */
    ACCESS_ESTIMATED = 2048,  /* the count is extrapolated from bursts; set `source.bursts` */
};

struct sink_access {
    space_id space;
    site_id site;
    uint32_t flags;
    uint32_t width; /* 0 if not known */
    uint64_t address;
    /* What a static source gives instead of addresses. An end of 0 means the whole buffer. */
    uint64_t first_element;
    uint64_t end_element;
    string_id subset;
    enum access_class reported_class;
};

void sink_access(struct sink *sink, struct moment moment, const struct sink_access *access);

/*
 * Runs give all the accesses of an affine nest at the cost of one iteration. Enter each loop with
 * SCOPE_FOLDED | SCOPE_AFFINE and its iterations, at least 1, and give its body once, in order:
 *
 *     for (i = 0; i < n; i++) {        sink_enter(n iterations)
 *         for (j = 0; j < m; j++)          sink_enter(m iterations)
 *             sum += a[i][j];                  sink_run(a, strides {8, 8 * m})
 *                                          sink_exit()
 *         b[i] = sum;                      sink_run(b, ACCESS_WRITE, strides {8})
 *     }                                sink_exit()
 *
 * A nest may hold functions and conditionals, and ranges and single accesses, whose addresses are
 * the same in every iteration. It may not allocate or free. It may lie inside a folded loop that is
 * not affine. Only the times of its outermost entry and exit matter: all events between them may
 * have the time of the entry.
 */
enum {
    SINK_RUN_DEPTH = 3
};

struct sink_run {
    space_id space;
    site_id site;
    uint32_t flags; /* ACCESS_WRITE, ACCESS_CONDITIONAL */
    uint32_t width;
    uint64_t address;                /* in the first iteration of every loop */
    int64_t strides[SINK_RUN_DEPTH]; /* innermost loop first; 0 is implied further out */
};

void sink_run(struct sink *sink, struct moment moment, const struct sink_run *run);

/*
 * A range: accesses of which only the address bounds are known, such as a loop's gathers. Their
 * edges are approximate unless they have ACCESS_EVERY_BYTE. Give a range for each block: if one
 * spans several, the first gets the count and all are treated as ACCESS_UNSEEN.
 */
struct sink_range {
    space_id space;
    site_id site;
    uint32_t flags;
    uint32_t width;   /* of one access; with ACCESS_EVERY_BYTE it may be 0, for words */
    uint64_t address; /* the lowest */
    uint64_t size;    /* from there to the end of the highest access */
    uint64_t count;   /* over all enclosing folded loops; unused with ACCESS_EVERY_BYTE */
    enum access_class access_class;
    union {
        int32_t stride;        /* the usual step, where the class is linear or strided */
        uint32_t jump_percent; /* where it is indirect: see base/recent_lines.h */
    };
};

void sink_range(struct sink *sink, struct moment moment, const struct sink_range *range);

/*
 * Accesses in `moment.stack` that were counted but not watched; set `source.bursts`. They are taken
 * to have the buffers, classes and dependences that their site has had there from `since` on.
 */
struct sink_estimate {
    space_id space;
    site_id site;
    uint32_t flags; /* ACCESS_WRITE, ACCESS_BY_KERNEL, ACCESS_AGGREGATED */
    uint32_t width;
    uint64_t bytes;
    int64_t since;
};

void sink_estimate(struct sink *sink, struct moment moment, const struct sink_estimate *estimate);

/* The part of one block that the next estimate is presumed to touch, if it has moved on. */
struct sink_extent {
    space_id space;
    uint32_t flags; /* ACCESS_CONDITIONAL if it is irregular */
    uint64_t address;
    uint64_t size;
    struct {
        uint32_t stride;
        uint32_t count;        /* 0 if there is no such repetition */
    } repeats[SINK_RUN_DEPTH]; /* the longest stride first; no copies overlap */
};

void sink_extent(struct sink *sink, struct moment moment, const struct sink_extent *extent);

/* Adds to the floating-point operations of a context, and sets its vector width. */
void sink_arithmetic(struct sink *sink, context_id context, uint64_t flops, uint32_t vector_bits);

#endif
