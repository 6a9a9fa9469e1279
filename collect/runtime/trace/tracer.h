/*
 * The state of one traced thread: its stack of frames, and the tree of all stacks it has had.
 *
 * In detail, each hook enters the runtime and logs. Above the root of a summary, hooks only add to
 * nodes and tallies, and enter the runtime when they meet a stack or a block for the first time.
 *
 *   frames.c   scopes begin and end      touches.c  accesses, and the blocks they hit
 *   nodes.c    the tree                  nests.c    loops that report when they end
 *   summary.c  logs what was counted     timed.c    MPI calls, waits and I/O
 *   ledger.c   blocks and peaks          mode.c     threads, forks, crashes and the end
 *   attach.c   instrumented modules      unseen.c   blocks handed to other code
 */
#ifndef COLLECT_RUNTIME_TRACE_TRACER_H
#define COLLECT_RUNTIME_TRACE_TRACER_H

#include "base/alloc.h"
#include "base/recent_lines.h"
#include "base/vec.h"
#include "collect/runtime/system.h"
#include "collect/runtime/trace/ledger.h"

/* A time of 0 stands for that of the stream's last record. */
#define TRACE_LOG(thread, kind, time, ...) \
    thread_log(thread, &(struct log_record){(enum log_kind)(kind), time, LOG_FIELDS(__VA_ARGS__)})

enum {
    MOST_FRAMES = 1 << 16,
    MOST_STACK_ARRAYS = 1 << 10,
    KNOWN_EDGES = 1 << 11,
    KNOWN_SIGHTINGS = 1 << 11
};

/* Zeroed memory that is never given back. A zeroed one is empty. */
struct arena {
    char *next;
    size_t left;
};

/* The accesses of one group, in one node, to one block or to a crowd. */
struct tally {
    uint64_t lowest; /* offsets in the block */
    uint64_t highest;
    uint64_t count;  /* with TRACE_EVERY_BYTE, of bytes */
    uint64_t stride; /* a vote among the steps between addresses */
    uint64_t votes;
    uint64_t agreeing;
    uint64_t jumps;
    uint64_t first_time;
    uint64_t last_time;
    struct block *block;
    struct trace_point *group;
    struct node *node;
    struct tally *next_of_slot;
    struct tally *next; /* in order of first access, or spare */
};

/* Where a group's last access went. */
struct slot {
    struct sighting sighting; /* of a block only while there is a tally for it */
    struct tally *tally;
    uint64_t address;
    uint64_t time;
    struct tally *tallies;
    struct recent_lines recent;
    bool is_own; /* the tally is the sighted block's, and not that of another in its crowd */
};

struct node {
    /* In the open summary */
    uint64_t visits;
    uint64_t iterations;
    uint64_t time;
    uint32_t open_visits;
    bool is_in_summary;
    bool lacks_time; /* some visits were not timed */

    bool is_too_short; /* to be timed */
    bool gathers;      /* it takes deeper recursion, or lies below a node that does */
    uint32_t slot_count;
    uint32_t recursions;
    uint64_t timed_visits; /* since it was last judged */
    uint64_t timed_time;

    /* In detail */
    uint64_t records; /* that it has cost */
    uint64_t turn;    /* of its parent's frame, and its visits in that */
    uint64_t visits_in_turn;

    uint64_t number;
    struct trace_point *scope;
    struct trace_point *call;
    struct node *parent;
    struct node *first_child;
    struct node *next_sibling;
    struct crowd *crowds;
    struct slot slots[];
};

enum frame_state {
    FRAME_LOGGED,
    FRAME_AWAITED, /* a nest, which is logged when it has ended */
    FRAME_COUNTED,
    FRAME_TIMED /* counted too */
};

struct trace_frame {
    struct trace_frame_head head;
    struct node *node;
    enum frame_state state;
    uint64_t start;
    /* In detail */
    uint64_t iterations;
    uint64_t turn;
    uint64_t records_before;
};

enum summary_extent {
    SUMMARY_TO_THE_END, /* of its root */
    SUMMARY_OF_REPEATS, /* until its root does something else */
    SUMMARY_OF_TEAM     /* until that of the thread which starts the parallel regions ends */
};

struct summary {
    struct trace_frame *root; /* NULL in detail */
    enum summary_extent extent;
    uint64_t start;
    uint64_t due;
    struct tally *first_tally;
    struct tally *last_tally;
    struct crowd *crowds;
};

struct tracer {
    struct trace_frame *top;
    struct summary summary;
    uint64_t clock;        /* the latest time that it has read */
    volatile bool is_busy; /* so a signal handler must keep off */
    lock guard;            /* held inside the runtime, and by a thread that logs its summary */
    uint32_t stream;       /* 0 in the child of a fork, until the thread has one again */
    uint64_t records;      /* logged in detail */
    uint64_t turns;
    uint64_t own_records; /* since the last scope began or ended */
    uintptr_t stack_top;

    atomic_bool counted_at_fork;   /* it was in a summary as it started its latest region */
    struct tracer *_Atomic leader; /* whose summary its own is part of */
    struct tracer *next;           /* among all */
    bool is_spare;

    struct trace_point *timed_call; /* the one that is about to begin, or NULL */
    struct trace_frame *timed_frames[MAX_OPEN_CALLS];

    struct arena arena;
    struct tally *spare_tallies;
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
    } edges[KNOWN_EDGES];
    struct sighting sightings[KNOWN_SIGHTINGS];
    struct trace_frame frames[MOST_FRAMES]; /* the first stands for the thread */
};

/* Now, with room for an event between this and the last. */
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
extern THREAD_LOCAL struct tracer *own_tracer;
extern struct tracer *_Atomic all_tracers;

/* Enters the runtime and takes the guard. NULL if nothing can be logged now. */
struct thread *tracer_enter(struct tracer *tracer);
void tracer_leave(struct tracer *tracer, struct thread *thread);

/* NULL, after a warning, if there is no memory. */
void *arena_take(struct arena *arena, size_t size);

/* Counts live only in memory, so this mode needs a last word. The program's own handlers stay. */
void tracer_catch_fatal_signals(void);

/* Tells the log that accesses are missing, so that no finding passes for exact. */
void tracer_log_omission(uint64_t functions, const char *reason);

/* attach.c */

/* Whether the function at an address is instrumented. */
bool attach_has_function(uint64_t address);

/* In a new log: tells it of the modules that are attached already. */
void attach_announce_all(struct thread *thread);

/* nodes.c */

/* The number of a point, after the log has been told of it and of the rest of its group. */
uint64_t point_number(struct trace_point *point);
uint64_t node_number(struct node *node);

/* In the child of a fork: all numbers are to be given anew. */
void nodes_forget_numbers(void);

static inline struct edge *node_edge(struct tracer *tracer, const struct node *parent,
                                     const struct trace_point *scope,
                                     const struct trace_point *call)
{
    const uint64_t key = (uintptr_t)parent + (uintptr_t)scope * 3 + (uintptr_t)call * 5;
    return &tracer->edges[(key * UINT64_C(0x9e3779b97f4a7c15) >> 40) % KNOWN_EDGES];
}

/* A child that was asked for lately, or NULL. */
static inline struct node *node_known_child(struct tracer *tracer, const struct node *parent,
                                            const struct trace_point *scope,
                                            const struct trace_point *call)
{
    const struct edge *edge = node_edge(tracer, parent, scope, call);
    return edge->parent == parent && edge->scope == scope && edge->call == call ? edge->child
                                                                                : NULL;
}

/* Finds or adds one, with the guard held. In deep recursion it is an ancestor. May be NULL. */
struct node *node_child(struct tracer *tracer, struct node *parent, struct trace_point *scope,
                        struct trace_point *call);

/* The blocks that a place in a node allocates. May be NULL. */
struct crowd *node_crowd(struct tracer *tracer, struct node *node, struct trace_point *point,
                         enum trace_space space);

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

/* Before an access of the frame's own: whether it is to be logged in detail. */
bool frames_settle(struct tracer *tracer, struct thread *thread, struct trace_frame *frame);

/* summary.c */

/* From now on, all above the top frame is only counted. */
void summary_open(struct tracer *tracer, enum summary_extent extent);

/* Logs what was counted so far, and likewise for the threads that work for this one. */
void summary_log(struct tracer *tracer, struct thread *thread);
void summary_close(struct tracer *tracer, struct thread *thread);

void hook_fork(struct trace_frame *function);

/* A thread has no open scope and begins to work, perhaps in the region that was started last. */
void summary_follow(struct tracer *tracer, struct thread *thread);

/* In the child of a fork: drops all that was counted. */
void summary_forget(struct tracer *tracer);

/* touches.c */

void hook_touch(struct trace_frame *function, struct trace_point *group, uint64_t address);
void hook_touch_bytes(struct trace_frame *function, struct trace_point *access, uint64_t address,
                      uint64_t size);

/* Many accesses of a group to one block. */
struct range {
    uint64_t lowest;
    uint64_t highest;
    uint64_t count;
    uint64_t stride;
    uint64_t jumps;
    bool is_steady; /* it is not affine, but was seen to keep its stride */
};

/* The logged block at an address, or NULL. It is valid while the program may use it. */
const struct block *touches_block_at(struct tracer *tracer, struct thread *thread,
                                     uint64_t address);
struct sighting touches_sight(struct tracer *tracer, uint64_t address);

void touches_log_range(struct tracer *tracer, struct thread *thread, struct trace_point *group,
                       const struct range *range, uint64_t time);

/* Counts a range that began at `since`. Without a `thread`, it enters the runtime if it must. */
void touches_count_range(struct tracer *tracer, struct thread *thread, struct node *node,
                         struct trace_point *group, const struct range *range, uint64_t since);

/* One or the other, for the top frame. */
void touches_take_range(struct tracer *tracer, struct thread *thread, struct trace_point *group,
                        const struct range *range);

/* Logs and drops the tallies of a summary that ends at `end`. */
void touches_log_tallies(struct tracer *tracer, struct thread *thread, uint64_t end);

/* nests.c */

void hook_end_nest(struct trace_frame *function, struct trace_point *nest, const uint64_t *values);

/* unseen.c */

void hook_hand_over(struct trace_frame *function, struct trace_point *access, uint64_t address,
                    uint64_t callee);

/* timed.c: see struct mode. */

bool timed_admit(struct thread *thread, const char *name, enum log_call_kind kind);
void timed_begin(struct thread *thread, uint64_t time);
void timed_end(struct thread *thread, uint64_t time);
void timed_meet(struct thread *thread, enum log_sync_event kind, uint64_t group);
void timed_transfer(struct thread *thread, uintptr_t address, uint64_t bytes, bool write);

/* A timed call's frame has been ended by the program's going on. */
void timed_forget(struct tracer *tracer, struct thread *thread, const struct trace_frame *frame);

#endif
