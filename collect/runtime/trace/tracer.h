/*
 * The state of one traced thread: its control-flow stack and its calling context tree.
 *
 * In detail, each hook enters the runtime and logs an event. During an aggregation (trace_log.h),
 * hooks only add to counters, and enter the runtime only for a new context or block.
 *
 *   frames.c       scope entry and exit     accesses.c  accesses, and the blocks they hit
 *   nodes.c        the context tree         nests.c     loop nests, reported at their exit
 *   aggregation.c  logs the totals          timed.c     MPI calls, waits and I/O
 *   block_table.c  blocks and peaks         mode.c      threads, forks, crashes and exit
 *   attach.c       instrumented modules     escape.c    blocks passed to uninstrumented code
 *   block_pools.c  blocks past the budget   bursts.c    gaps in long loops, and weights
 */
#ifndef COLLECT_RUNTIME_TRACE_TRACER_H
#define COLLECT_RUNTIME_TRACE_TRACER_H

#include "base/alloc.h"
#include "base/hash.h"
#include "base/recent_lines.h"
#include "base/vec.h"
#include "collect/runtime/mode_budget.h"
#include "collect/runtime/system.h"
#include "collect/runtime/trace/block_table.h"

/* A time of 0 stands for that of the stream's last record. */
#define TRACE_LOG_PREPAID(thread, kind, time, ...) \
    thread_log(thread, &(struct log_record){(enum log_kind)(kind), time, LOG_FIELDS(__VA_ARGS__)})

/* The same for a record that the budget has not paid for yet. Both give its size. */
#define TRACE_LOG(...) trace_pay(TRACE_LOG_PREPAID(__VA_ARGS__))

static inline size_t trace_pay(size_t size)
{
    mode_budget_spend(size);
    return size;
}

enum {
    MOST_FRAMES = 1 << 16,
    MOST_STACK_ARRAYS = 1 << 10,
    EDGE_CACHE_SIZE = 1 << 11,
    LOOKUP_CACHE_SIZE = 1 << 11,
    /* What other work costs, against a probe that calls a hook */
    PROBES_PER_LOOKUP = 8,
    NEST_ACCESSES_PER_PROBE = 4,
    /* The usual sizes of records in the log */
    SCOPE_TOTAL_SIZE = 24,
    ACCESS_TOTAL_SIZE = 44
};

/* A bump allocator of zeroed memory that is never freed. A zeroed one is empty. */
struct arena {
    char *next;
    size_t left;
};

/* The aggregated accesses of one access group, in one node, to one block or alloc_group. */
struct access_total {
    uint64_t lowest; /* offsets in the block */
    uint64_t highest;
    uint64_t count;   /* with TRACE_EVERY_BYTE, of bytes */
    uint64_t watched; /* the same without weights */
    uint64_t stride;  /* the majority vote's candidate among the address deltas */
    uint64_t votes;
    uint64_t agreeing;
    uint64_t jumps;
    uint64_t first_time;
    uint64_t last_time;
    struct block *block;
    struct trace_point *group;
    struct node *node;
    struct access_total *next_of_slot;
    struct access_total *next; /* in order of first access, or in the free list */
};

/* Caches the target of an access group's last access. */
struct slot {
    struct block_lookup lookup; /* holds a block only while `total` is set */
    struct access_total *total;
    uint64_t address;
    uint64_t time;
    struct access_total *totals;
    struct recent_lines recent;
    bool is_own; /* `total` is the block's own, not that of its alloc_group's representative */
};

/* A loop's cycle of a gap and then a burst, in passes through its header. It outlasts a visit. */
struct bursts {
    uint64_t interval; /* the start of that in which `passes` are counted */
    uint64_t passes;
    uint64_t gap_left;
    uint64_t burst_left;
    uint64_t unwatched; /* the weight of passes in gaps that no burst has taken on yet */
};

struct node {
    /* For the current aggregation */
    uint64_t visits;
    uint64_t iterations;
    uint64_t time;
    uint32_t open_visits;
    bool is_aggregated;
    bool lacks_time; /* some visits were not timed */

    bool is_too_short;     /* to be timed */
    bool merges_recursion; /* it merges all deeper recursion, or lies below a node that does */
    bool is_wanted;        /* its accesses are traced; if not, it has no slots */
    uint32_t slot_count;
    uint32_t recursions;
    uint64_t timed_visits; /* since `is_too_short` was last set */
    uint64_t timed_time;
    struct bursts bursts;

    /* In detail */
    uint64_t records;      /* logged for it so far */
    uint64_t iteration_id; /* of its parent's frame, at its last visit */
    uint64_t visits_in_iteration;

    uint64_t number;
    struct trace_point *scope;
    struct trace_point *call;
    struct node *parent;
    struct node *first_child;
    struct node *last_child;
    struct node *next_sibling;
    struct node *index;       /* its children, as a digital search tree on their hashes */
    struct node *branches[2]; /* in its parent's index */
    struct alloc_group *alloc_groups;
    struct slot slots[];
};

enum frame_state {
    FRAME_LOGGED,
    FRAME_DEFERRED, /* a nest, which is logged at its exit */
    FRAME_COUNTED,
    FRAME_TIMED /* counted and timed */
};

struct trace_frame {
    struct trace_frame_head head;
    struct node *node;
    enum frame_state state;
    uint64_t weight; /* how often what happens in it counts: 1, but for bursts */
    uint64_t start;
    /* In detail */
    uint64_t iterations;
    uint64_t iteration_id;
    uint64_t records_before;
};

enum aggregation_extent {
    AGGREGATION_TO_THE_END, /* until its root scope ends */
    AGGREGATION_OF_REPEATS, /* while its root keeps entering the same scopes */
    AGGREGATION_OF_WORKER   /* an OpenMP worker's: until its leader's ends */
};

struct aggregation {
    struct trace_frame *root; /* NULL in detail */
    enum aggregation_extent extent;
    uint64_t start;
    uint64_t due;
    uint64_t size; /* about that of its totals in the log */
    bool has_gaps;
    struct access_total *first_total;
    struct access_total *last_total;
    struct alloc_group *alloc_groups;
};

struct tracer {
    struct trace_frame *top;
    struct aggregation aggregation;
    uint64_t clock; /* its latest timestamp */
    uint64_t first_time;
    uint64_t probes;       /* a measure of what watching it has cost */
    uint64_t iterations;   /* those that called a hook */
    volatile bool is_busy; /* so a signal handler must not touch it */
    lock guard;            /* held inside the runtime, and by a thread that logs its totals */
    uint32_t stream;       /* 0 in the child of a fork, until the thread has one again */
    uint64_t records;      /* logged in detail */
    uint64_t last_iteration_id;
    uint64_t own_records; /* since the last scope began or ended */
    uintptr_t stack_top;

    atomic_bool counted_at_fork;   /* it was aggregating when it began its last parallel region */
    struct tracer *_Atomic leader; /* the thread whose aggregation this worker follows */
    struct tracer *next;           /* in all_tracers */
    bool is_spare;

    struct trace_point *timed_call; /* the one that is about to begin, or NULL */
    struct trace_frame *timed_frames[MAX_OPEN_CALLS];

    struct arena arena;
    struct access_total *spare_totals;
    size_t array_count;
    struct stack_array {
        uint64_t address;
        const struct trace_frame *function;
    } arrays[MOST_STACK_ARRAYS];
    struct edge {
        const struct node *parent;
        const struct trace_point *scope;
        const struct trace_point *call;
        struct node *child;
    } edges[EDGE_CACHE_SIZE];
    struct block_lookup lookups[LOOKUP_CACHE_SIZE];
    struct trace_frame frames[MOST_FRAMES]; /* the first stands for the thread */
};

/* The current time, at least 2 ns after the last timestamp so that an event fits between. */
static inline uint64_t tracer_time(struct tracer *tracer)
{
    const uint64_t now = runtime_now();
    return tracer->clock = MAX(now, tracer->clock + 2);
}

/* Logs an event of the thread in detail. */
#define TRACE_LOG_EVENT(tracer, thread, kind, time, ...) \
    ((tracer)->records++, TRACE_LOG(thread, kind, time, __VA_ARGS__))

/* The open frame at `depth` in a function, or NULL. */
static inline struct trace_frame *frame_at(struct trace_frame *function, uint64_t depth)
{
    const struct tracer *tracer = function->head.tracer;
    return tracer && function + depth <= tracer->top ? function + depth : NULL;
}

/* The call that the innermost function is making, or NULL. */
static inline struct trace_point *tracer_present_call(const struct tracer *tracer)
{
    const struct trace_frame *top = tracer->top;
    return top->node->scope ? (top - top->node->scope->depth)->head.call : NULL;
}

/* A function that takes a `thread` runs inside the runtime, with the tracer's guard held. */

/* mode.c */

extern const struct mode trace_mode;
extern bool trace_keeps_detail;
extern THREAD_LOCAL struct tracer *own_tracer;
extern struct tracer *_Atomic all_tracers;

/* Enters the runtime and takes the guard. NULL if nothing can be logged now. */
struct thread *tracer_enter(struct tracer *tracer);
void tracer_leave(struct tracer *tracer, struct thread *thread);

/* NULL, after a warning, if there is no memory. */
void *arena_take(struct arena *arena, size_t size);

/* Logs that accesses are missing, so that no finding is reported as exact. */
void tracer_log_omission(uint64_t functions, const char *reason);

/* Whether the log has room for a new context or total. If not, this logs an omission. */
bool tracer_has_room(void);

/* attach.c */

/* Whether the function at an address is instrumented. */
bool attach_has_function(uint64_t address);

/* Logs the modules that are already attached, at the start of a new log. */
void attach_log_modules(struct thread *thread);

/* nodes.c */

/* Traces accesses only beneath the functions of TRACE_ONLY_VARIABLE. */
void nodes_narrow(const char *names);

/* The regions that workers run next lie beneath this node. */
void nodes_note_fork(const struct node *node);

/* The number of a point. On first use, logs the definitions of the point and its group. */
uint64_t point_number(struct trace_point *point);
uint64_t node_number(struct node *node);

/* In the child of a fork: invalidates all numbers, so that definitions are logged again. */
void nodes_forget_numbers(void);

static inline struct edge *node_edge(struct tracer *tracer, const struct node *parent,
                                     const struct trace_point *scope,
                                     const struct trace_point *call)
{
    const uint64_t key = (uintptr_t)parent + (uintptr_t)scope * 3 + (uintptr_t)call * 5;
    return &tracer->edges[hash_index(key, 40) % EDGE_CACHE_SIZE];
}

/* The child, if it is in the edge cache; or NULL. */
static inline struct node *node_cached_child(struct tracer *tracer, const struct node *parent,
                                             const struct trace_point *scope,
                                             const struct trace_point *call)
{
    const struct edge *edge = node_edge(tracer, parent, scope, call);
    return edge->parent == parent && edge->scope == scope && edge->call == call ? edge->child
                                                                                : NULL;
}

/* Finds or adds a child, with the guard held. In deep recursion it is an ancestor. May be NULL. */
struct node *node_child(struct tracer *tracer, struct node *parent, struct trace_point *scope,
                        struct trace_point *call);

/* The alloc_group of an allocation site in a node. May be NULL. */
struct alloc_group *node_alloc_group(struct tracer *tracer, struct node *node,
                                     struct trace_point *point, enum trace_space space);

/* frames.c */

struct trace_frame *hook_begin(struct trace_point *function);
void hook_enter(struct trace_frame *function, struct trace_point *scope);
void hook_iterate(struct trace_frame *function, uint64_t depth);
void hook_leave(struct trace_frame *function, uint64_t depth);
void hook_declare(struct trace_frame *function, struct trace_point *variable, uint64_t address,
                  uint64_t size);

/* Opens a scope above the top, at `time` or else now. NULL if it cannot. */
struct trace_frame *frames_push(struct tracer *tracer, struct thread *thread,
                                struct trace_point *scope, struct trace_point *call, uint64_t time);

/* Ends the scopes above `kept`, at `time` or else now. */
void frames_pop_to(struct tracer *tracer, struct thread *thread, const struct trace_frame *kept,
                   uint64_t time);

/* Prepares for an access in `frame`. Returns whether to log it in detail. */
bool frames_prepare_access(struct tracer *tracer, struct thread *thread, struct trace_frame *frame);

/* aggregation.c */

/* Starts to aggregate everything inside the top frame. */
void aggregation_open(struct tracer *tracer, enum aggregation_extent extent);

/* Once the log has no room for detail, this aggregates until the top frame ends, and gives true. */
bool aggregation_is_forced(struct tracer *tracer, const struct thread *thread);

/* When totals of `size` bytes that are logged at `time` are to be logged again. */
uint64_t aggregation_due(uint64_t time, uint64_t size);

/* Logs the totals so far, and those of this thread's OpenMP workers. */
void aggregation_log(struct tracer *tracer, struct thread *thread);
void aggregation_close(struct tracer *tracer, struct thread *thread);

void hook_fork(struct trace_frame *function);

/* When a worker with no open scope starts to work: makes it aggregate if its leader does. */
void aggregation_follow_leader(struct tracer *tracer, struct thread *thread);

/* In the child of a fork: drops all totals. */
void aggregation_forget(struct tracer *tracer);

/* bursts.c */

uint64_t hook_gap(struct trace_frame *function, uint64_t depth);
void hook_end_gap(struct trace_frame *function, uint64_t depth, uint64_t passes,
                  uint64_t iterations);

/* accesses.c */

void hook_access(struct trace_frame *function, struct trace_point *group, uint64_t address);
void hook_access_bytes(struct trace_frame *function, struct trace_point *access, uint64_t address,
                       uint64_t size);

/* Many accesses of a group to one block. */
struct range {
    uint64_t lowest;
    uint64_t highest;
    uint64_t count;
    uint64_t stride;
    uint64_t jumps;
    bool is_steady; /* not provably affine, but its observed stride is constant */
};

/* The logged block at an address, or NULL. It is valid while the program may use it. */
const struct block *accesses_block_at(struct tracer *tracer, struct thread *thread,
                                      uint64_t address);
struct block_lookup accesses_lookup(struct tracer *tracer, uint64_t address);

void accesses_log_range(struct tracer *tracer, struct thread *thread, struct trace_point *group,
                        const struct range *range, uint64_t time);

/* Adds a range that began at `since` to the totals. Without `thread`, it may enter the runtime. */
void accesses_count_range(struct tracer *tracer, struct thread *thread, struct node *node,
                          struct trace_point *group, const struct range *range, uint64_t since);

/* Logs or aggregates a range, as the top frame requires. */
void accesses_take_range(struct tracer *tracer, struct thread *thread, struct trace_point *group,
                         const struct range *range);

/* Logs and drops the access totals of an aggregation that ends at `end`. */
void accesses_log_totals(struct tracer *tracer, struct thread *thread, uint64_t end);

/* nests.c */

void hook_end_nest(struct trace_frame *function, struct trace_point *nest, const uint64_t *values);

/* escape.c */

void hook_escape(struct trace_frame *function, struct trace_point *access, uint64_t address,
                 uint64_t callee);

/* timed.c: see struct mode. */

bool timed_admit(struct thread *thread, const char *name, enum log_call_kind kind);
void timed_begin(struct thread *thread, uint64_t time);
void timed_end(struct thread *thread, uint64_t time);
void timed_sync_event(struct thread *thread, enum log_sync_event kind, uint64_t group);
void timed_transfer(struct thread *thread, uintptr_t address, uint64_t bytes, bool write);

/* Drops a timed call whose frame was popped before the call reported its end. */
void timed_forget(struct tracer *tracer, struct thread *thread, const struct trace_frame *frame);

#endif
