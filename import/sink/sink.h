/*
 * What a format translates its trace into. A format defines strings, sites and tracks as it meets
 * them, and reports events in any order. The sink sorts, nests, matches, names and counts.
 *
 * None of these calls fails: a full disk is noticed by the importer, which then ends the input.
 * Pointers into the sink's tables are valid until the next definition of the same kind.
 */
#ifndef IMPORT_SINK_SINK_H
#define IMPORT_SINK_SINK_H

#include "base/error.h"
#include "store/model.h"

struct sink;

/* The input as a whole */

/* The description of the current input, for the format to fill in. */
struct source *sink_source(struct sink *sink);

/*
 * Declares that the order of the input's records means nothing, so that an allocation or marker
 * belongs inside the scopes that start at its own time. Call it before the first event.
 */
void sink_ignore_arrival_order(struct sink *sink);

/* Declares that times count from the start of the input's own process, so no other shares them. */
void sink_declare_own_clock(struct sink *sink);

void sink_set_command(struct sink *sink, struct slice command);

/* Counts records of the source, whether or not they became events. */
void sink_count_records(struct sink *sink, uint64_t count);

/* A reason to drop or mend a record. Define each once, with static storage. */
struct repair_kind {
    const char *reason;      /* a key in `report summary --json`, so never renamed */
    const char *explanation; /* reads well after a count */
};

void sink_repair(struct sink *sink, const struct repair_kind *kind, uint64_t count);

/* Tells the user something about the input, now and whenever the store is opened. */
void sink_warn(struct sink *sink, const char *format, ...) PRINTF_LIKE(2, 3);

/* Definitions. Equal arguments give the same id. */

/* An empty text gives the id 0. */
string_id sink_string(struct sink *sink, struct slice text);
const char *sink_text(const struct sink *sink, string_id string);

/* `variant` tells apart sites that look the same, such as two loops on one line. */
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

/* Adds `offset` to every time of a process, earlier or later in the input. */
void sink_shift_process(struct sink *sink, process_id process, int64_t offset);

/* The same for every process that the current input has defined so far. */
void sink_shift_input(struct sink *sink, int64_t offset);

/* Keeps free text, such as an event's arguments, to be shown with its scope. */
note_id sink_note(struct sink *sink, struct slice text);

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
    SCOPE_COUNTED = 1,  /* `iterations` is known */
    SCOPE_FOLDED = 2,   /* the one body that follows stands for all `iterations` */
    SCOPE_TOTALLED = 4, /* `total` is known */
    SCOPE_AFFINE = 8,   /* with SCOPE_FOLDED: accesses move by a stride; see sink_run() */
    SCOPE_AGGREGATED =
        16, /* `visits` and `iterations` are of all iterations of the folds around it */
    /*
     * With SCOPE_AGGREGATED, outside folds: only its length is real, and not its place in time.
     * Give its accesses at their own times, with `moment.stack`.
     */
    SCOPE_LAID_OUT = 32,
    SCOPE_CONTINUED = 64, /* more iterations of the loop that has just ended: no further call */
};

/* An exit adds what it knows to what the entry said. A fold states its iterations on entry. */
struct sink_scope {
    site_id site;
    site_id call_site;
    uint32_t match; /* an exit ends the latest entry with the same value; 0 ends the innermost */
    uint32_t flags;
    uint64_t iterations;
    uint64_t total; /* of a scope inside a fold: its time in all iterations together */
    note_id note;
    uint64_t
        visits; /* with SCOPE_AGGREGATED, on entry. Such a scope holds only scopes and ranges. */
};

void sink_enter(struct sink *sink, struct moment moment, const struct sink_scope *scope);
void sink_exit(struct sink *sink, struct moment moment, const struct sink_scope *scope);

/* A whole scope. `end` is not before its start. */
void sink_span(struct sink *sink, struct moment start, int64_t end, const struct sink_scope *scope);

/* The innermost open loop begins another iteration. This is what reveals carried dataflow. */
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

/* `count` samples of `moment.stack`, which together weigh `weight`. */
void sink_sample(struct sink *sink, struct moment moment, string_id event, uint64_t count,
                 uint64_t weight);

enum flow_step {
    FLOW_START,
    FLOW_THROUGH,
    FLOW_FINISH,
    FLOW_FINISH_AT_NEXT_SCOPE
};

/* A point on an arrow, such as from a launch to its kernel. Points with one `id` join up. */
void sink_flow(struct sink *sink, struct moment moment, uint64_t id, enum flow_step step);

/* Sends and receives with the same ranks and `channel` match in order. Sends are counted. */
struct sink_message {
    uint32_t from; /* ranks, each below UINT32_MAX */
    uint32_t to;
    uint64_t channel; /* communicator and tag */
    uint64_t bytes;
};

void sink_send(struct sink *sink, struct moment moment, const struct sink_message *message);
void sink_receive(struct sink *sink, struct moment moment, const struct sink_message *message);

enum block_flag {
    BLOCK_SHARED_KEY =
        1, /* `address` is a name that several live blocks may have: last in, first out */
    BLOCK_RESIZED = 2,     /* it continues the block at `previous`, as realloc does */
    BLOCK_LEVEL_KNOWN = 4, /* `level` is the allocator's own total after this event */
    BLOCK_CONDITIONAL = 8,
    BLOCK_BY_RUNTIME = 16,   /* a library allocated it for itself */
    BLOCK_ONLY_COUNTED = 32, /* no block begins: `level` of them, `size` in all, came and went */
    BLOCK_SEVERAL = 64,      /* in a fold, it stands for `copies` equal blocks that live together */
    BLOCK_UNSIZED = 128,     /* `size` only gives it addresses, so its space has no known peak */
};

/* A free needs only `space`, `flags` and `address`. */
struct sink_block {
    space_id space;
    site_id place;  /* if 0, the innermost scope that is not the runtime's */
    string_id name; /* if 0, it is named after the place */
    uint32_t flags;
    uint64_t address;
    uint64_t size;
    uint64_t previous;
    union {
        uint64_t level;
        uint64_t copies;
    };
};

void sink_allocate(struct sink *sink, struct moment moment, const struct sink_block *block);
void sink_free(struct sink *sink, struct moment moment, const struct sink_block *block);

/* The exact peak of a space, from a collector whose folds hide it. */
void sink_peak(struct sink *sink, struct moment moment, space_id space, uint64_t bytes);

/*
 * Sources that never show a single block state figures for all the blocks of one stack. Of their
 * `blocks`, only `space`, `place`, `name` and BLOCK_BY_RUNTIME count, and choose the buffer. A
 * space takes allocations, or totals, or snapshots, but no two of these.
 */
enum total_kind {
    TOTAL_ALLOCATIONS,
    TOTAL_BYTES,
    TOTAL_READ_BYTES,
    TOTAL_WRITTEN_BYTES,
    TOTAL_LIVE_AT_PEAK, /* these add up to the peak of the space */
    TOTAL_LIVE_AT_END
};

/* Adds `amount`, which may be UNKNOWN for bytes read and written, to a figure of the whole run. */
void sink_total(struct sink *sink, struct moment moment, const struct sink_block *blocks,
                enum total_kind kind, uint64_t amount);

/* `blocks->size` bytes of the snapshot that follows at the same time belong to `moment.stack`. */
void sink_snapshot_part(struct sink *sink, struct moment moment, const struct sink_block *blocks);

/* The footprint of a space, which is no less than its parts. It need not have any. */
void sink_snapshot(struct sink *sink, struct moment moment, space_id space, uint64_t bytes);

/* Memory that is there for the whole run, and takes the accesses that hit no allocation. */
struct sink_region {
    space_id space;
    enum buffer_kind kind; /* globals may lie within other regions; nothing else may overlap */
    string_id name;
    site_id place;
    bool minor;
    bool unsized; /* `size` only gives it addresses */
    uint64_t address;
    uint64_t size;
};

void sink_region(struct sink *sink, const struct sink_region *region);

enum access_flag {
    ACCESS_WRITE = 1,
    ACCESS_BY_KEY = 2, /* `address` names a block, and says nothing of where in it */
    ACCESS_CONDITIONAL = 4,
    ACCESS_BY_ALLOCATOR = 8, /* counted, but no use of any buffer */
    ACCESS_BY_KERNEL = 16,   /* a use with dataflow, but not counted */
    ACCESS_USE_ONLY = 32,    /* only a use: the exact first or last one, which a fold hides */
    /*
     * The block that holds `address` was handed to code that the source cannot see, which may have
     * read or written any of it. Its buffer's findings become hints. Only for sink_access().
     */
    ACCESS_UNSEEN = 64,
    /* The rest are only for sink_range(). */
    ACCESS_EVERY_BYTE = 128, /* no byte of the range is left out, as with memcpy */
    ACCESS_BY_MESSAGE = 256, /* the open scope is a call that waits for a message in it */
    ACCESS_POSTED = 512,     /* only a use: a message begins, and a later call will wait for it */
    ACCESS_AGGREGATED =
        1024, /* it sums up this iteration of the innermost open loop, and later ones */
};

struct sink_access {
    space_id space;
    site_id site;
    uint32_t flags;
    uint32_t width; /* 0 if not known */
    uint64_t address;
    /* What a static source states instead of addresses. An end of 0 means the whole buffer. */
    uint64_t first_element;
    uint64_t end_element;
    string_id subset;
    enum access_class reported_class;
};

void sink_access(struct sink *sink, struct moment moment, const struct sink_access *access);

/*
 * Runs state all the accesses of a loop nest at the cost of one iteration. Enter each loop with
 * SCOPE_FOLDED | SCOPE_AFFINE and its iterations, at least 1, and give its body once, in order:
 *
 *     for (i = 0; i < n; i++) {        sink_enter(n iterations)
 *         for (j = 0; j < m; j++)          sink_enter(m iterations)
 *             sum += a[i][j];                  sink_run(a, strides {8, 8 * m})
 *                                          sink_exit()
 *         b[i] = sum;                      sink_run(b, ACCESS_WRITE, strides {8})
 *     }                                sink_exit()
 *
 * A nest may hold functions, conditionals, ranges and single accesses, which stay in place. It may
 * not allocate or free. It may stand inside a plain fold. Only the times of its outermost entry and
 * exit matter: what lies between them may all have the time of the entry.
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
    int64_t strides[SINK_RUN_DEPTH]; /* innermost loop first; in loops further out it stays put */
};

void sink_run(struct sink *sink, struct moment moment, const struct sink_run *run);

/*
 * Accesses of which only the bounds are known, such as a loop's gathers. Their edges are
 * approximate unless they have ACCESS_EVERY_BYTE. Give a range for each block: if one reaches over
 * several, the first gets the count and all are taken for ACCESS_UNSEEN.
 */
struct sink_range {
    space_id space;
    site_id site;
    uint32_t flags;
    uint32_t width;   /* of one access; with ACCESS_EVERY_BYTE it may be 0, for words */
    uint64_t address; /* the lowest */
    uint64_t size;    /* from there to the end of the highest access */
    uint64_t count;   /* in all iterations of the folds around it; ACCESS_EVERY_BYTE needs none */
    enum access_class access_class;
    union {
        int32_t stride;        /* the usual step, where the class is linear or strided */
        uint32_t jump_percent; /* where it is indirect: see base/recent_lines.h */
    };
};

void sink_range(struct sink *sink, struct moment moment, const struct sink_range *range);

#endif
