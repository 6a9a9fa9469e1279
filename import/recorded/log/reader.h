/* The state of reading the logs of `catscope record`: a job, its processes and their threads. */
#ifndef IMPORT_RECORDED_LOG_READER_H
#define IMPORT_RECORDED_LOG_READER_H

#include "base/map.h"
#include "collect/formats/log.h"
#include "import/recorded/log/code.h"
#include "import/sink/waits.h"

/* A function or a timed call on a logged stack. Row 0 is the thread itself. */
struct stack_node {
    uint32_t parent;
    uint32_t depth;
    uint32_t shown; /* the node that a timed call beneath this one is shown under */
    site_id site;
    site_id call_site;
    site_id own_place; /* the innermost statement of the user's code */
    struct call_stack stack;
    bool is_timed;      /* a call with an exact start and end */
    bool is_sampled;    /* the thread's life, or a timed call in which samples are taken */
    bool shows_runtime; /* a root whose stacks keep the runtime's outermost frames */
};

/* The barrier or collective that an open call is. A zeroed one is none. */
struct logged_sync_event {
    bool is_stated;
    enum sync_event_kind kind;
    uint64_t group;
};

struct entered_call {
    uint64_t frame; /* 0 for the life of the thread */
    uint32_t node;
    int64_t start;
    struct logged_sync_event sync_event;
};

/* A count with its time or bytes. */
struct log_total {
    uint64_t count;
    uint64_t amount;
};

struct frame_total {
    struct log_total stated; /* by the last checkpoint */
    struct log_total shown;  /* what the sink has been given */
    bool is_pending;
};

struct log_thread {
    track_id track;
    enum log_thread_role role;
    uint64_t clock;
    uint64_t last_address;
    VEC(uint32_t) node_of_frame;
    VEC(struct stack_node) nodes;
    VEC(struct entered_call) calls;
    uint64_t shown_until;           /* the time of its last call record or checkpoint */
    VEC(struct frame_total) totals; /* by frame */
    VEC(uint32_t) pending;          /* the frames whose totals may have more than is shown */
    struct map messages_to;         /* by peer: what is shown */
    struct map bytes_to;
    struct weaver *weaver;
    struct log_sampled_stack *sampled; /* of its last sample; NULL before the first */
    struct intern sampled_keys;        /* a parent node and a frame or placeholder */
    VEC(uint32_t) node_of_sampled_key;
    uint32_t latest_sample; /* the node at which it was last seen running, or 0 */
    void *of_mode;          /* for the mode's reader */
};

struct log_process {
    struct log_job *job;
    struct sink *sink;
    const struct log_mode *mode;
    process_id id; /* 0 until its LOG_PROCESS record */
    uint64_t pid;
    uint64_t rank; /* may be UNKNOWN */
    bool rank_from_mpi;
    bool only_launches;   /* as in struct log_file */
    int64_t clock_offset; /* the wall clock less the log's */
    uint64_t clock;       /* of its own stream */
    uint64_t started;
    int64_t built; /* on the wall clock: when its program was, or at the latest when it started */
    uint64_t last_time;
    uint64_t last_event_time;
    uint64_t time_limit; /* in Unix time, or 0 */
    uint64_t failed_at;  /* the time of its signal or abort, or 0 */
    uint64_t failed_stream;
    uint64_t failed_frame;
    struct exit_info exit_info;
    VEC(module_id) modules;           /* by the log's own numbers */
    space_id spaces[LOG_SPACE_COUNT]; /* 0 until log_space() defines one */
    struct map thread_of_stream;
    VEC(struct log_thread) threads;
    struct log_pools *pools; /* NULL until there is one */
    struct log_usage *usage; /* likewise */
    struct bytes status;     /* its records */
    bool in_tail;
    bool has_samples;
    bool has_skipped_collectives; /* so later ones cannot be matched by counting */
    void *of_mode;
};

struct rank_claim {
    process_id process;
    uint64_t rank;
    uint64_t strength;
    uint64_t started; /* on the wall clock */
    char *command;    /* or NULL */
};

struct log_job {
    const struct reading *reading;
    struct logged_code *code;
    struct map offset_of_host;
    struct map warned;
    struct error first_failure; /* of a log in a folder */
    const char *why_empty;      /* should the logs hold no events; or NULL */
    bool has_blocks;
    bool misses_a_heap;
    VEC(struct rank_claim) claims; /* one for each process */
};

/* Reads the records that a mode of recording adds. Each has a line in modes.c. */
struct log_mode {
    const char *name;

    /* It enters scopes itself, under which the blocks and timed calls without a stack stand. */
    bool own_scopes;

    /* The trace's events are what it counts itself, and not the log's records. */
    bool counts_events;

    /* The rest is optional. This one may change the sink's source. */
    void (*begin)(struct log_process *process);

    /* Takes a kind from LOG_FIRST_OF_TRACE on; `thread` is NULL in the process's own stream. */
    bool (*take)(struct log_process *process, struct log_thread *thread,
                 const struct log_record *record);

    /* With `own_scopes`: the context of the scope that a sample names, or 0. */
    context_id (*sampled_context)(const struct log_process *process,
                                  const struct log_thread *thread, uint64_t number, uint32_t frame);

    /* At the end of the log: for each thread, and then for the process. They free `of_mode`. */
    void (*end_thread)(struct log_process *process, struct log_thread *thread);
    void (*end)(struct log_process *process);
};

/* modes.c: NULL for a mode that this catscope does not know. */
const struct log_mode *log_mode_named(struct slice name);

/* process.c. Each function that returns bool gives false for an invalid record. */

/* Takes the records of a chunk. */
bool log_process_take_chunk(struct log_process *process, const struct log_chunk *chunk);
bool log_process_take_record(struct log_process *process, struct log_thread *thread,
                             const struct log_record *record);

/* Ends what is open, and frees the state. `unended` stands where the log states no ending. */
void log_process_finish(struct log_process *process, enum ending unended);

/* A logged time as the sink's. `thread` may be NULL. */
struct moment log_moment(const struct log_process *process, const struct log_thread *thread,
                         uint64_t time);

/* The module that the log calls `number`, or 0. */
module_id log_module(const struct log_process *process, uint64_t number);

/* The one that a LOG_MODULE describes, whose build id must lie within its text. */
module_id log_module_of(const struct log_process *process, const struct log_record *record);

/* ending.c */

/* Takes a LOG_END. */
void log_ending_take(struct log_process *process, const struct log_record *record);

/* Settles how, when and where the process ended. Its threads' calls must still be open. */
void log_ending_settle(struct log_process *process, enum ending unended);

/* job.c */

/* One clock offset for all the processes of a host, so that their times agree exactly. */
uint64_t log_job_clock_offset(struct log_job *job, string_id host, uint64_t own);

/* Passes on a warning that every rank may have logged. */
void log_job_warn_once(struct log_job *job, struct slice text);

/* Gives each rank to one process and the store its command, and frees the job. */
void log_job_finish(struct log_job *job);

/* thread.c */

bool log_thread_take(struct log_process *process, struct log_thread *thread,
                     const struct log_record *record);

track_id log_track_of(struct log_process *process, uint32_t thread_number);

/* Decodes an address field. Call it once for each, in the order of the fields. */
uint64_t log_thread_address(struct log_thread *thread, uint64_t step);

space_id log_space(struct log_process *process, enum log_space space);

/* From the fields of a LOG_SYNC_EVENT. */
struct logged_sync_event log_sync_event_of(const uint64_t *fields);

/* Passes a call's sync event, if it has one, to the sink as the call returns. */
void log_sync_event_state(struct log_process *process, site_id call,
                          struct logged_sync_event sync_event, int64_t start, struct moment end);

/* The blocks of a node's stack, but for their size and address, and where they are allocated. */
struct sink_block log_block_of(struct log_process *process, const struct log_thread *thread,
                               uint32_t node, enum log_space space, struct moment *moment);

struct code_location log_location_of(const struct log_thread *thread,
                                     const struct stack_node *node);

/* Notes where the process was seen last. */
void log_note_activity(struct log_process *process, const struct log_thread *thread, uint32_t node,
                       uint64_t time);

/* Opens a call, or the thread's life. With SCOPE_CONTINUED, a checkpoint has counted it. */
bool log_thread_enter(struct log_process *process, struct log_thread *thread, uint64_t frame,
                      uint64_t time, uint32_t flags);

/* Ends the open calls past the first `count` at `time`, with no sync events. */
void log_thread_close(struct log_process *process, struct log_thread *thread, size_t count,
                      uint64_t time);

/* call_totals.c */

struct frame_total *log_total_of(struct log_thread *thread, uint64_t frame);

/* Takes a LOG_CALL_TOTAL or a LOG_CALL_CHECKPOINT. */
bool log_totals_take(struct log_process *process, struct log_thread *thread,
                     const struct log_record *record);

/* meetings.c: each tells the sink what an event shows of the hosts' clocks. */

void log_meet_in_collective(struct log_process *process, site_id call, uint64_t communicator,
                            int64_t start, struct moment end);
void log_meet_in_aggregate(struct log_process *process, site_id scope);
void log_meet_by_message(struct log_process *process, const struct log_thread *thread,
                         const struct sink_message *message, bool is_sent, uint64_t logged_time);

/* pools.c */

/* Takes a LOG_POOL or a LOG_POOL_CHECKPOINT. */
bool log_pools_take(struct log_process *process, const struct log_record *record);
void log_pools_free(struct log_pools *pools);

/* samples.c */

bool log_samples_take(struct log_process *process, struct log_thread *thread,
                      const struct log_record *record);

/* Tells the sink that `start.stack`, at `statement` or 0, stands for `time` from `start` on. */
void log_samples_time_line(struct sink *sink, struct moment start, site_id statement,
                           uint64_t time);

/* status.c */

/* Keeps the newest whole status of the area. */
void log_status_load(struct log_process *process, struct slice area);

/* Takes its rank, RSS and ending, in place of the rest of the log. */
void log_status_stand_for_log(struct log_process *process);

/* Passes it on to the sink unless the process has exited, and frees it. */
void log_status_finish(struct log_process *process);

/* usage.c */

/* Takes a kind from LOG_FIRST_OF_USAGE on. */
bool log_usage_take(struct log_process *process, const struct log_record *record);
void log_usage_note_thread(struct log_process *process, uint64_t number, track_id track);

/* Passes all on to the sink, and frees it. The threads must still have their frames. */
void log_usage_finish(struct log_process *process);

/* static_arrays.c */

void log_declare_static_arrays(struct log_process *process);

/* stacks.c */

/* Sets up the empty stack of a new thread. */
void log_stacks_begin(struct log_process *process, struct log_thread *thread);

/* Takes a LOG_FRAME or a LOG_NAMED_FRAME. */
bool log_stacks_define(struct log_process *process, struct log_thread *thread,
                       const struct log_record *record);

/* The node of the thread's `sampled` stack, within a timed call or 0. */
uint32_t log_stacks_of_sample(struct log_process *process, struct log_thread *thread,
                              uint32_t within);

/*
 * A node for time whose stack is not known. It stands under the outermost function that `near` has
 * within that call, which the thread is all but sure to be in. `name` has static storage.
 */
uint32_t log_stacks_placeholder(struct log_process *process, struct log_thread *thread,
                                uint32_t within, uint32_t near, const char *name);

/* Finds the node of a frame. */
bool log_stacks_node(const struct log_thread *thread, uint64_t frame, uint32_t *node);

#endif
