/*
 * The tables that describe a trace. The importer fills them, and a store reads the rows asked for.
 * Their size follows the program's structure, never the length of the run: what grows with the
 * run is in series (series.h). docs/design.md defines the terms.
 *
 * Stores hold these enums as numbers and these structs field by field (schema.c), so a new value
 * or field goes at the end, and 0 must be a sensible default for it.
 */
#ifndef STORE_MODEL_H
#define STORE_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "base/vec.h"

/* An id is a row number. Row 0 of each table is blank, so the id 0 means "none". */
typedef uint32_t string_id;
typedef uint32_t site_id;
typedef uint32_t context_id; /* 0 is the empty stack, the root of the tree */
typedef uint32_t process_id;
typedef uint32_t track_id;
typedef uint32_t space_id;
typedef uint32_t buffer_id;
typedef uint32_t buffer_group_id;
typedef uint32_t pattern_id;
typedef uint64_t args_id; /* an event's arguments; see store_args() */

/*
 * A place on the time axis: the time since the start of the trace, shifted left by
 * overview.subtick_bits. The low bits spread out events that share a time.
 */
typedef uint64_t position;

/* A value that the source cannot tell. Values of type double use NAN. */
#define UNKNOWN UINT64_MAX

enum clock {
    CLOCK_NONE,
    CLOCK_NS,
    CLOCK_ACCESSES,
    CLOCK_INSTRUCTIONS,
    CLOCK_EVENTS,
    CLOCK_COUNT
};

/* How much a source tells of one kind of event. */
enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_TOTALS,      /* totals or snapshots, but no single event */
    EVIDENCE_STATIC,      /* derived from the code, without a run */
    EVIDENCE_SAMPLED,     /* some events, chosen by a timer or a counter */
    EVIDENCE_FIRST_VISIT, /* each place in the code once for each stack */
    EVIDENCE_ALL,
    EVIDENCE_COUNT
};

enum site_kind {
    SITE_FUNCTION,
    SITE_LOOP,
    SITE_CONDITIONAL,
    SITE_PARALLEL,
    SITE_COMMUNICATION,
    SITE_SYNC,
    SITE_KERNEL,
    SITE_REGION,
    SITE_ASYNC,     /* a span that is on no stack, or an annotation of a stream */
    SITE_MARKER,    /* an instant */
    SITE_STATEMENT, /* where a call, an allocation or an access stands; never a scope */
    SITE_KIND_COUNT
};

/* A place in the code. */
struct site {
    enum site_kind kind;
    string_id name;
    string_id function; /* the function that holds it; a function's own name */
    string_id file;
    uint32_t line;
    bool runtime;         /* in a system library or an allocator, not in the user's code */
    bool collector_total; /* a total that the collector made up, not the program's work */
    bool caller; /* seen only on the stacks of recorded calls, so its own calls are not known */
    string_id formula;  /* from static code: a loop's trips, a block's bytes or an access's index */
    site_id branch;     /* of one arm of a branch: the statement that all its arms share */
    bool may_reduce;    /* a loop that may leave a result in a register, where no trace shows it */
    bool may_break;     /* a loop that may be left early, as a search is */
    string_id module;   /* the file name of its program or library, where the source tells */
    bool inlines;       /* a statement whose call is inlined */
    uint64_t variant;   /* tells apart sites that are otherwise equal; set by the sink */
    string_id category; /* that a Chrome trace gives the first event of this name */
    string_id facts;    /* the compiler's; see base/facts.h */
    uint32_t element_width; /* of an instruction that accesses a vector: the bytes of a lane */
};

/* A node of the calling context tree: one control-flow stack, with its totals. */
struct context {
    context_id parent; /* always a lower id */
    site_id site;
    site_id call_site;
    uint32_t depth;   /* 1 for a child of the root */
    bool conditional; /* a conditional scope is on this stack */
    position first;   /* its first entry */
    uint64_t calls;
    uint64_t time;             /* inclusive; may be UNKNOWN inside a folded loop */
    uint64_t iterations;       /* UNKNOWN unless it is a loop that the source counted */
    uint64_t aggregated_calls; /* those of `calls` that fall in aggregated iterations */
    /* From the binary, for its own instructions: see trace_counts_flops(). */
    uint64_t flops; /* floating-point operations; a fused multiply-add is two for each lane */
    uint32_t
        vector_bits; /* of the code that did most of them, or else moved most bytes; 0 if scalar */
};

/* How a process ended. */
enum ending {
    ENDING_UNKNOWN,
    ENDING_EXIT,
    ENDING_EXEC,
    ENDING_UNCLEAN,    /* it was killed, or crashed */
    ENDING_RUNNING,    /* when its log was read */
    ENDING_UNRECORDED, /* its log stopped before it did */
    ENDING_COUNT
};

/* Where something happened: the stack, and the innermost statement of the user's own code. */
struct code_location {
    context_id context;
    site_id place;
};

/* How a process ended, and its RSS and memory limit. Sizes are 0 where the source cannot tell. */
struct exit_info {
    enum ending ending;
    uint32_t exit_status;
    uint64_t duration;
    struct code_location last; /* its last recorded event */
    track_id resident_track;   /* the counter of its RSS */
    uint64_t resident_peak;
    uint64_t resident_last;
    uint64_t limit;
    string_id limit_group;       /* the processes of one host and group share the limit */
    uint64_t host_memory;        /* what the job may use of it */
    uint64_t failed_allocations; /* allocations that failed */
    uint64_t failed_size;        /* of the last of them */
    struct code_location failed_at;
    uint32_t signal;       /* that ended it, by its number on Linux; or 0 */
    bool aborted;          /* it called MPI_Abort(), whose code is the exit status */
    bool at_time_limit;    /* it was killed as its job's time ran out */
    bool still_there;      /* it had not left `last` when its log ended */
    uint64_t lingered;     /* how long its log goes on after `duration`, in nanoseconds */
    bool forked;           /* its RSS includes pages that it shares with its parent */
    uint64_t stalled;      /* from its last event to its end, in nanoseconds */
    space_id failed_space; /* the device that refused the last allocation to fail, if one did */
    track_id failed_track; /* whose last marker of running out of memory tells when */
};

struct process {
    string_id name;
    string_id host;
    uint64_t rank;      /* may be UNKNOWN */
    int64_t sort_index; /* the order that the source asks for */
    struct exit_info exit_info;
};

enum track_kind {
    TRACK_THREAD,
    TRACK_STREAM, /* of a GPU */
    TRACK_ASYNC,
    TRACK_COUNTER,
    TRACK_KIND_COUNT
};

struct track {
    enum track_kind kind;
    process_id process;
    string_id name;
    track_id lane_of;   /* set on a track that takes the overlapping scopes of another */
    uint32_t device;    /* of a stream */
    int64_t sort_index; /* the order that the source asks for */
    uint32_t depth;     /* rows of scopes */
    uint32_t sample_depth;
    bool collector_total; /* all its scopes are a collector's totals */
    uint64_t events;
    uint64_t scopes;
    uint64_t busy; /* the time that its outermost scopes cover; on a stream, only its work */
};

enum space_kind {
    SPACE_HEAP,
    SPACE_DEVICE,
    SPACE_MAPPED, /* anonymous mappings that the program makes itself */
    SPACE_STACK,  /* large arrays on the stacks of a process */
    SPACE_KIND_COUNT
};

/* An address space or pool with a peak (high-water mark) of its own. */
struct space {
    enum space_kind kind;
    process_id process;
    string_id name;
    uint64_t peak;          /* UNKNOWN if no allocation in it was seen */
    position peak_at;       /* where the peak is first reached */
    uint64_t peak_sequence; /* the same, counted in memory events */
    uint64_t lowest_peak;   /* may be UNKNOWN */
    buffer_id first_buffer; /* its buffers lie from here to `end_buffer`, among its process's */
    buffer_id end_buffer;
    uint64_t static_bytes;   /* of static arrays, which its footprint includes at all times */
    uint64_t capacity;       /* of a device; 0 if not known */
    track_id reserved_track; /* the counter of the bytes that a caching allocator holds */
};

enum buffer_kind {
    BUFFER_ALLOCATED,
    BUFFER_HELD_BEFORE, /* what the allocator held when recording began */
    BUFFER_GLOBAL,      /* a variable with a symbol */
    BUFFER_STACK,
    BUFFER_REGION, /* neighbouring pages that stand in for unknown allocations */
    BUFFER_KIND_COUNT
};

/* Whether a block is read where it was not yet written, as one from calloc() may be. */
enum initial_content {
    CONTENT_UNKNOWN,
    CONTENT_UNREAD,
    CONTENT_PERHAPS_READ, /* of some access only the bounds are known */
    CONTENT_READ,
    CONTENT_COUNT
};

/* The allocations that share space, place, context and name; or one global, stack or region. */
struct buffer {
    enum buffer_kind kind;
    space_id space;
    string_id name;
    site_id place;
    context_id context;
    enum evidence access_evidence;
    bool input; /* declared by the inputs/outputs map */
    bool output;
    bool conditional;
    bool minor; /* the runtime's own memory, or the stack: hidden unless asked for */
    uint64_t allocations;
    uint64_t bytes;   /* of all allocations together */
    uint64_t largest; /* allocation */
    uint64_t live_at_peak;
    uint64_t live_at_end;
    uint64_t reads;
    uint64_t writes;
    uint64_t read_bytes; /* may be UNKNOWN, as may written_bytes */
    uint64_t written_bytes;
    uint64_t life_time; /* summed over its allocations */
    uint64_t used_time; /* from first to last access, summed likewise */
    position first;     /* its first allocation or, without one, access */
    bool unseen;        /* code that the source could not see was given it, and may have used it */
    buffer_group_id group;
    enum initial_content initial_content;
};

/* A buffer's nominal size: the greater of its largest block and its live bytes at the peak. */
static inline uint64_t buffer_size(const struct buffer *buffer)
{
    return MAX(buffer->largest == UNKNOWN ? 0 : buffer->largest, buffer->live_at_peak);
}

/* One buffer on all the processes that have it. What they have in common is stored only here. */
struct buffer_group {
    struct buffer all; /* their figures added up, with the space of the first */
    uint32_t members;
    buffer_id largest; /* by buffer_size(), as are the rest */
    uint64_t least_size;
    uint64_t most_size;
    uint64_t total_size;
};

enum access_class {
    CLASS_UNKNOWN,
    CLASS_CONSTANT,
    CLASS_LINEAR,
    CLASS_STRIDED,
    CLASS_INDIRECT,
    CLASS_COUNT
};

/* A step that is not known. */
#define NO_STRIDE INT64_MIN

/* How one access site, in one context and on one track, walks one buffer. */
struct pattern {
    buffer_id buffer;
    site_id site;
    context_id context;
    track_id track;
    bool write;
    bool conditional;
    enum access_class access_class;
    string_id subset; /* as a static source states it */
    uint32_t width;   /* 0 if not known */
    int64_t stride;
    int64_t outer_stride; /* between the first accesses of successive entries of its loop */
    uint64_t covered;     /* bytes of each stride that its loop touches; 0 if not known */
    uint64_t count;
    uint64_t bytes; /* may be UNKNOWN */
    position first;
    position last;
    uint64_t jumps; /* accesses that miss the site's recently used cache lines */
    /* Bit n: all iterations of its nth loop, from the outside, start at the same address. */
    uint64_t repeats_in;
    context_id linear_loop; /* the innermost loop outside its own in which it moves by its width */
    uint64_t estimated;     /* those of `count` that were not watched */
    uint64_t
        copies; /* the source's iterations in one `stride`, if that was unrolled or vectorised */
};

/* The stride in the source's loop. */
static inline int64_t pattern_source_stride(const struct pattern *pattern)
{
    const bool is_split =
        pattern->stride != NO_STRIDE && pattern->copies > 1 && pattern->copies <= INT64_MAX;
    return is_split ? pattern->stride / (int64_t)pattern->copies : pattern->stride;
}

enum edge_kind {
    EDGE_READ_AFTER_WRITE,
    EDGE_WRITE_AFTER_READ,
    EDGE_WRITE_AFTER_WRITE,
    EDGE_KIND_COUNT
};

/* A data dependence between two contexts, through one buffer. */
struct edge {
    enum edge_kind kind;
    context_id from;
    context_id to;
    buffer_id buffer;
    context_id carrier; /* the loop that carries it, if any */
    bool approximate;   /* found by whole buffer or coarse range, so it may not exist */
    uint64_t bytes;     /* may be UNKNOWN */
    position first;     /* of the accesses at its `to` end */
    position last;
};

/* Adjacent loops, as candidates for fusion: in one iteration of any outer loop, the second ran
 * right after the first. */
struct loop_pair {
    context_id first;
    context_id second;
    uint64_t occurrences;
    bool unequal;     /* their trip counts differed in some occurrence */
    bool forbidden;   /* fusing them would reverse a dependence */
    bool approximate; /* dependences were found without exact addresses or iterations */
    /* What the second reads, and the same iteration of the first touched last. May be UNKNOWN. */
    uint64_t shared_bytes;
    buffer_id buffer; /* which has most of those */
    uint64_t buffer_bytes;
    uint64_t iterations; /* of the second, in all occurrences; 0 if not known */
    bool in_step;        /* the second reads nothing that an earlier iteration of the first wrote */
    bool presumed;       /* aggregated iterations were assumed to be like the first ones */
};

/* The time between two accesses to a block, if nothing written before it is read after it. */
struct dead_gap {
    buffer_id buffer;
    position start;
    position end;
};

/* Room to overlap communication with computation: the time from a call that waits for messages
 * until their buffers are next used. */
struct overlap_window {
    context_id call;
    context_id needed_in; /* the scope of the access or the free that ends the shortest such time */
    buffer_id buffer;     /* that it needs */
    bool received;        /* the call wrote that buffer */
    track_id track;       /* of the shortest */
    uint64_t tracks;      /* that make the call */
    position start;
    position end;
};

/* Samples of one event with one context as their whole stack. */
struct sample_total {
    string_id event;
    context_id context;
    uint64_t count;
    uint64_t weight;
};

/* The messages from one rank to another. */
struct message_total {
    uint64_t from;
    uint64_t to;
    uint64_t count;
    uint64_t bytes;
};

/* The time that tracks spent in one call, waiting for one track that was late. */
struct delay {
    context_id call;
    track_id late_track;   /* 0 where an estimate cannot tell */
    bool inferred;         /* the source did not say who takes part */
    uint64_t participants; /* the most tracks that took part */
    uint64_t waits;
    uint64_t time;
    uint64_t longest;
    track_id longest_track;
    position longest_at;
    uint64_t estimated; /* of `time`, in calls that were not recorded in detail */
};

/* A simulated cache. The rows of one hierarchy follow one another, from its first level on. */
struct cache_level {
    uint32_t hierarchy; /* both count from 0 */
    uint32_t level;
    uint64_t size;
    uint64_t ways;
    uint64_t line;
};

/* The accesses of one site, in one context and on one track, that reach one cache. */
struct cache_count {
    uint32_t level; /* a row of `cache_levels` */
    context_id context;
    track_id track;
    buffer_id buffer; /* 0 for memory that is no block, variable or stack */
    site_id site;
    bool write;
    uint64_t accesses;
    uint64_t misses;
};

/* What a fully associative LRU cache of this size would miss. */
struct curve_point {
    uint64_t size;
    uint64_t accesses;
    uint64_t misses;
};

/* What one process did with one file, in one interval of the run. */
struct file_use {
    process_id process;
    string_id path; /* a pattern with stars stands for several, and a name in brackets for none */
    position start;
    position end;
    struct code_location where; /* of the longest call */
    uint64_t calls;             /* system calls, of which the next two count some */
    uint64_t opens;
    uint64_t stats;
    uint64_t read_bytes;
    uint64_t written_bytes;
    uint64_t system_time;  /* in those calls */
    uint64_t library_time; /* around them: in formatting, or in MPI-IO; an estimate */
};

/* How the kernel scheduled one thread, in one interval of the run. The rest is time asleep. */
struct processor_use {
    track_id track;
    string_id cores; /* that it was allowed: "0-3,8" */
    position start;
    position end;
    uint64_t running;
    uint64_t ready;   /* to run, but given no processor; may be UNKNOWN */
    uint64_t working; /* of `running`, by samples: outside timed calls; 0 if not known */
};

/* Whether a thread could end another rank's wait. */
enum thread_outlook {
    OUTLOOK_FREE,    /* it runs, or waits for something that is not known */
    OUTLOOK_BLOCKED, /* not until one that its process awaits has acted */
    OUTLOOK_PASSIVE, /* not until another thread of its process has */
    OUTLOOK_COUNT
};

/* What a thread was doing when its process, which had not exited, was last heard of. */
struct thread_state {
    track_id track;
    struct code_location where;
    bool in_call; /* the context is a library call that has not returned */
    enum thread_outlook outlook;
    uint64_t lasted;    /* since that call began, or else since the last one ended; in ns */
    uint64_t seen;      /* in nanoseconds of Unix time, by its host's clock */
    uint64_t in_flight; /* the most bytes that its process may be sending; may be UNKNOWN */
};

enum peer_kind {
    PEER_SENDER,
    PEER_RECEIVER,
    PEER_COLLECTIVE, /* the ranks that have not entered the communicator's latest collective */
    PEER_KIND_COUNT
};

/* Whom a thread of `thread_states` may be waiting for. Some of its requests may be complete. */
struct awaited_peer {
    track_id track;
    enum peer_kind kind;
    uint64_t rank; /* UNKNOWN for any of the communicator */
    uint64_t tag;  /* UNKNOWN for any */
    uint64_t communicator;
};

/* A communicator of a process in `thread_states`. */
struct communicator_use {
    process_id process;
    uint64_t communicator; /* the same on all its ranks; 0 for MPI_COMM_WORLD */
    uint64_t size;
    uint64_t collectives; /* the blocking ones that the process has entered */
};

/* Records that the importer dropped or repaired for one reason. */
struct repair {
    string_id reason; /* a stable key, for scripts */
    string_id explanation;
    uint64_t count;
};

struct warning {
    string_id text;
};

/* Where a block or tile of a series lies in the pack, and what it covers. */
struct node_ref {
    position start;
    position end;
    uint64_t count; /* items */
    uint64_t offset;
    uint64_t size;
    uint64_t shared_from; /* if other series share the block: the row of its first item, + 1 */
};

/* What a series holds, whose id its `owner` is, and its type of item (items.h). */
enum series_kind {
    SERIES_SPANS,         /* track, a row for each depth: span_item */
    SERIES_MARKERS,       /* track: span_item */
    SERIES_SAMPLES,       /* track, a row for each event's name: sample_item */
    SERIES_LINKS,         /* track: link_item */
    SERIES_COUNTER,       /* track: level_item, see level_from_double() */
    SERIES_SPACE_LIVE,    /* space: level_item */
    SERIES_SPACE_NEEDED,  /* space: level_item, the bytes between their first and last use */
    SERIES_BUFFER_LIVE,   /* buffer: level_item */
    SERIES_BUFFER_NEEDED, /* buffer: level_item */
    SERIES_ALLOCATIONS,   /* buffer: allocation_item; the only items that may overlap */
    SERIES_ACCESSES,      /* buffer: access_item */
    SERIES_WAITS,         /* track, a row for each enum wait_row: wait_item */
    SERIES_KIND_COUNT
};

struct series_key {
    enum series_kind kind;
    uint32_t owner;
    uint32_t row;
};

struct series_root {
    struct series_key key;
    struct node_ref node;
};

/* A frame of the pack that holds the arguments from `first` on. */
struct args_chunk {
    args_id first;
    uint64_t offset;
    uint64_t size;
    bool is_text; /* the notes of format 1, which are converted as they are read */
};

/*
 * Rankings: what the first screens of a wide trace need, so that they do not have to read all of
 * it. The views compute them as the store is written (views/data/rankings.h), and again for any
 * other range or order. A narrow store has none.
 */

/* Any value may be UNKNOWN. For samples, `inclusive` and `self` are weights, which may be calls. */
struct profile_row {
    site_id site;
    bool ranks_last;  /* a collector's total, an async span or sleep: not the program's work */
    bool is_estimate; /* its times rest on samples */
    uint64_t calls;
    uint64_t inclusive; /* recursion counts once */
    uint64_t self;
    /*
     * The same, counting only known times. A scope in a folded loop may have none, which makes the
     * two above UNKNOWN. Here it counts as 0, and its time stays with the nearest timed scope
     * around it.
     */
    uint64_t timed_inclusive;
    uint64_t timed_self;
    uint64_t iterations;
    uint64_t samples; /* with this site as their leaf */
    uint64_t inclusive_samples;
    /* Of `inclusive`, over the ranks. */
    uint64_t least;
    uint64_t mean;
    uint64_t most;
    uint64_t slowest_rank;
    uint64_t time; /* of the processor, in nanoseconds, if profile_has_side_times() */
    uint64_t self_time;
    double share; /* see branch_shares(); like the two above, not by context */
};

/* A time, or the weight of samples. Approximate if some scopes are untimed; see profile_row. */
struct amount {
    uint64_t value;
    bool is_approximate;
    bool is_estimate;
};

/* A site, reached by one path. Bottom-up, its total is that path's part of the root's self. */
struct call_node {
    site_id site;
    context_id context; /* the heaviest of those that it merges */
    bool ranks_last;
    struct amount total;
    struct amount self;
    uint64_t calls;  /* or samples; may be UNKNOWN */
    uint32_t parent; /* these two are rows of `call_nodes`, which is in preorder */
    uint32_t end;
};

/* One part of one track's cycle stack. Those of track 0 come first, and are of the whole. */
struct track_part {
    track_id track;
    string_id name;
    uint64_t amount; /* of the whole, UNKNOWN if other parts include it */
};

/* The peaks of one rank's or host's memory, in the order in which views/memory/usage.c lists them.
 */
struct usage_peak {
    uint64_t tracked;
    position tracked_at;
    uint64_t resident;
};

/* Why a GPU is idle. docs/gpus.md defines each. */
enum idle_cause {
    IDLE_LAUNCH,
    IDLE_SYNC,
    IDLE_COPY,
    IDLE_RANK,
    IDLE_QUEUED,
    IDLE_UNKNOWN,
    IDLE_CAUSE_COUNT
};

enum copy_route {
    ROUTE_TO_DEVICE,
    ROUTE_TO_HOST,
    ROUTE_AMONG_DEVICES, /* or within one */
    ROUTE_COUNT
};

/* What one process did with one GPU. Each time is the length of a union over its streams. */
struct gpu_use {
    track_id stream; /* its first */
    position start;
    position end;
    uint64_t busy;
    uint64_t compute;
    uint64_t communication;
    uint64_t copy;
    uint64_t overlapped; /* compute and communication at once */
    uint64_t waiting;    /* of communication: for a late rank, with no compute; may be UNKNOWN */
    uint64_t kernels;
    uint64_t idle[IDLE_CAUSE_COUNT];
    uint64_t copied[ROUTE_COUNT];    /* the bytes of the copies that state them */
    uint64_t copy_time[ROUTE_COUNT]; /* of those, added up */
};

/* Time of GPUs that is charged to a stack of the host: time idle, or that of work launched there.
 */
struct gpu_charge {
    enum idle_cause cause; /* if it is idle time */
    context_id context;    /* 0 outside every scope */
    uint64_t time;
    uint64_t count; /* gaps, or launches */
    /* The rest is of the longest of those. */
    uint64_t longest;
    position start;  /* of the gap, or of the work */
    track_id thread; /* 0 if no thread is known */
    position at;     /* a moment at which that thread has the stack */
    track_id stream;
    context_id work; /* that ends the gap, or is launched */
};

enum {
    HOTTEST_SITES = 5
};

struct rankings {
    uint32_t version; /* 0 if there are none */
    string_id event;  /* whose samples the profile counts */
    string_id commonest_event;
    uint64_t ranks; /* that the profile compares */
    uint64_t whole; /* the inclusive value of all roots */
    uint64_t self;  /* of all sites */
    site_id hottest[HOTTEST_SITES];
    string_id stack_unit;
    string_id stack_notes;
    bool has_estimated_waits;
    uint32_t rank_peaks; /* the rows of `usage_peaks` before those of the hosts */
};

/* What kind of trace this is, and what it can tell. */
struct source {
    enum clock clock;
    enum evidence scopes;
    enum evidence allocations;
    enum evidence accesses;
    bool addresses;         /* accesses have them */
    bool kernel_accesses;   /* reads and writes by system calls were seen too */
    bool lifetimes_assumed; /* a free does not say which block it ends */
    bool cut;               /* the trace ends before the run did */
    bool unaligned;         /* the clocks of its processes cannot be compared */
    bool modes_unknown;     /* some accesses that count as reads may have been writes */
    bool callers_only;      /* functions have only the time of the recorded calls beneath them */
    bool counts_calls;      /* samples weigh calls; as estimates if `scopes` is EVIDENCE_SAMPLED */
    bool past_detail;   /* a log ran out of room for events, and has totals by interval instead */
    bool samples_time;  /* the time outside timed calls is told by samples of the stacks */
    bool static_arrays; /* it knows the program's, so that they can count in the footprint */
    bool bursts;        /* accesses were watched in bursts, and those in between are estimated */
    bool narrowed;      /* accesses were watched only beneath some functions */
    bool counts_flops;
};

struct overview {
    string_id format;
    string_id title;   /* the trace's file name */
    string_id command; /* the program that was traced; see model_command() */
    string_id stamp;   /* identifies the inputs, so that a cache can tell when they change */
    struct source source;
    uint32_t subtick_bits;
    int64_t origin; /* the source's own time at position 0 */
    position end;
    uint64_t events; /* records in the source */
    uint64_t tracks; /* threads and streams on which the program did something */
    uint64_t scopes;
    uint64_t async_spans;
    uint64_t markers;
    uint64_t links;
    uint64_t samples;
    uint64_t allocations;
    uint64_t reads;
    uint64_t writes;
    space_id peak_space;
    double median_use_ratio; /* percent */
    double median_reuse_distance;
    bool has_waits;          /* the importer looked for them */
    string_id missing_ranks; /* that left no log: "3,5-6" */
    string_id missed_files;  /* see import/frames/missed_files.h */
    uint64_t clock_skew;    /* between the hosts' clocks, before they were aligned; 0 if none was */
    uint64_t memory_events; /* the highest of their sequence numbers */
    struct rankings rankings;
    uint64_t args_size; /* the ids of arguments reach no higher */
};

/*
 * The rows of a table. An importer fills `items` as a vector. An open store has `pages` instead,
 * which are read as they are needed, so readers use the accessors below.
 */
#define ROWS(type)           \
    struct {                 \
        type *items;         \
        size_t count;        \
        size_t capacity;     \
        struct pages *pages; \
    }

struct model {
    struct overview overview;
    struct intern strings; /* while it is filled */
    struct pages *string_pages;
    char *private_command; /* with the arguments, which may hold secrets; or NULL */
    ROWS(struct site) sites;
    ROWS(struct context) contexts;
    ROWS(struct process) processes;
    ROWS(struct track) tracks;
    ROWS(struct space) spaces;
    ROWS(struct buffer_group) buffer_groups;
    ROWS(struct buffer) buffers; /* always in pages; see store_writer_add_buffer() */
    ROWS(struct pattern) patterns;
    /* No id refers to the tables below, so they have no blank row. */
    ROWS(struct edge) edges;
    ROWS(struct sample_total) sample_totals;
    ROWS(struct message_total) message_totals;
    ROWS(struct repair) repairs;
    ROWS(struct warning) warnings;
    ROWS(struct args_chunk) args_chunks;
    ROWS(struct loop_pair) loop_pairs;
    ROWS(struct dead_gap) dead_gaps; /* by buffer, then time; only where the footprint changed */
    ROWS(struct delay) delays;
    ROWS(struct cache_level) cache_levels;
    ROWS(struct cache_count) cache_counts;
    ROWS(struct curve_point) miss_curve;
    ROWS(struct overlap_window) overlap_windows;
    ROWS(struct profile_row) site_profiles; /* by site */
    ROWS(struct call_node) call_nodes;
    ROWS(struct track_part) track_parts;
    ROWS(struct usage_peak) usage_peaks;
    ROWS(struct gpu_use) gpu_uses; /* these four only where the streams have many scopes */
    ROWS(struct gpu_charge) gpu_idles;
    ROWS(struct gpu_charge) gpu_gaps;
    ROWS(struct gpu_charge) gpu_launches;
    ROWS(struct file_use) file_uses;
    ROWS(struct processor_use) processor_uses;
    ROWS(struct thread_state) thread_states;
    ROWS(struct awaited_peer) awaited_peers;
    ROWS(struct communicator_use) communicator_uses;
};

/* Makes an empty model, with the blank rows in place. */
void model_init(struct model *model);
void model_free(struct model *model);

/* Reads a row of an open store. Where that is damaged, the row is blank and store_error() is set.
 */
const void *pages_row(struct pages *pages, size_t row);

#define ROW_AT(type, rows, at) \
    ((rows)->pages ? (type *)pages_row((rows)->pages, at) : &(rows)->items[at])

/* Each gives one row, which must exist. In an open store it is valid until that is closed. */
#define ACCESSOR(name, table)                                                            \
    static inline const struct name *model_##name(const struct model *model, size_t row) \
    {                                                                                    \
        return ROW_AT(const struct name, &model->table, row);                            \
    }
ACCESSOR(site, sites)
ACCESSOR(context, contexts)
ACCESSOR(process, processes)
ACCESSOR(track, tracks)
ACCESSOR(space, spaces)
ACCESSOR(buffer_group, buffer_groups)
ACCESSOR(buffer, buffers)
ACCESSOR(pattern, patterns)
ACCESSOR(edge, edges)
ACCESSOR(sample_total, sample_totals)
ACCESSOR(message_total, message_totals)
ACCESSOR(repair, repairs)
ACCESSOR(warning, warnings)
ACCESSOR(args_chunk, args_chunks)
ACCESSOR(loop_pair, loop_pairs)
ACCESSOR(dead_gap, dead_gaps)
ACCESSOR(delay, delays)
ACCESSOR(cache_level, cache_levels)
ACCESSOR(cache_count, cache_counts)
ACCESSOR(curve_point, miss_curve)
ACCESSOR(overlap_window, overlap_windows)
ACCESSOR(thread_state, thread_states)
ACCESSOR(profile_row, site_profiles)
ACCESSOR(usage_peak, usage_peaks)
#undef ACCESSOR

/* Runs the next statement with `name` pointing at each row in turn, whose number is NAME_row. */
#define model_each(type, name, rows)                                                             \
    for (size_t name##_row = 0, name##_once = 1; name##_once; name##_once = 0)                   \
        for (type * name; name##_row < (rows)->count && (name = ROW_AT(type, rows, name##_row)); \
             name##_row++)

/* The ids of strings lie below this. */
size_t model_string_count(const struct model *model);

/* The sampled event of that name, or 0. */
string_id model_find_event(const struct model *model, struct slice name);

/* The text of a string, valid as long as the model; "" for the id 0. */
const char *model_string(const struct model *model, string_id id);

/* The ids among which the buffers of a space lie. Any others there belong to the same process. */
struct buffer_range {
    buffer_id first;
    buffer_id end;
};

struct buffer_range model_buffers_of(const struct model *model, space_id space);

/* The space with the highest peak, or 0 if none has one. */
space_id model_highest_space(const struct model *model);

/* The traced command line. It lacks the arguments if the user may not read those. */
const char *model_command(const struct model *model);

/* The innermost site of a context. */
const struct site *model_context_site(const struct model *model, context_id context);

/* The ancestor of `context` at `depth`, or `context` itself if it is no deeper. */
context_id model_ancestor(const struct model *model, context_id context, uint32_t depth);

/* Whether `inner` is `outer` or lies below it. */
bool model_is_within(const struct model *model, context_id inner, context_id outer);

/* The time on the store's clock at a position. */
static inline uint64_t model_time(const struct model *model, position at)
{
    return at >> model->overview.subtick_bits;
}

/* Adds counts, bytes or times. The result is UNKNOWN if either is, or on overflow. */
static inline uint64_t count_add(uint64_t a, uint64_t b)
{
    return a > UNKNOWN - b ? UNKNOWN : a + b;
}

/* The same for a product. */
static inline uint64_t count_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;
    return a == UNKNOWN || b == UNKNOWN || __builtin_mul_overflow(a, b, &product) ? UNKNOWN
                                                                                  : product;
}

/* The names that reports use. */
const char *clock_name(enum clock clock);
const char *evidence_name(enum evidence evidence);
const char *site_kind_name(enum site_kind kind);
const char *buffer_kind_name(enum buffer_kind kind);
const char *access_class_name(enum access_class access_class);

#endif
