/* Reading what `record --mode trace` logs. Each function returns false for an invalid record. */
#ifndef IMPORT_RECORDED_LOG_TRACE_H
#define IMPORT_RECORDED_LOG_TRACE_H

#include "collect/formats/trace_log.h"
#include "import/recorded/log/reader.h"

struct logged_point {
    enum trace_point_kind kind;
    uint32_t flags;
    uint32_t width;
    uint32_t length;
    uint64_t offset;
    uint64_t variant; /* distinguishes it from others on its line */
    uint32_t column;
    string_id name;
    site_id site;
};

struct logged_node {
    uint32_t parent;
    uint32_t scope; /* points */
    uint32_t call;
    uint32_t function; /* the node of the function that it is, or lies in */
    uint32_t last_child;
    uint32_t former_sibling;
    site_id place; /* the innermost call site in the user's code on its stack */
    context_id context;
    struct named_stack *named; /* the calls on its stack */
};

/* Row 0 of each table is blank. */
struct trace_reader {
    struct log_process *process;
    struct sink *sink;
    VEC(struct logged_point) points;
    VEC(struct logged_node) nodes;
    struct map point_of_number;
    struct map node_of_number;
};

struct entered_scope {
    uint32_t node;
    int64_t start;
    uint64_t iterations; /* from TRACE_LOG_OPEN, or UNKNOWN */
    bool has_iterated;
    struct logged_sync_event sync_event;
};

/* An aggregated scope being placed on the time axis: where its next child starts, and its end. */
struct placed_scope {
    int64_t next;
    int64_t end;
};

struct trace_thread {
    VEC(struct entered_scope) open;
    struct entered_scope unfinished_nest; /* where the process ended, if `node` is set */
    track_id aggregation_track;
    VEC(struct placed_scope) placed; /* the first is the aggregation itself */
};

/* trace_places.c */

bool trace_define_point(struct trace_reader *reader, const struct log_record *record);
bool trace_define_node(struct trace_reader *reader, const struct log_record *record);

/* The row of a number; 0 if there is none. */
uint32_t trace_point_row(const struct trace_reader *reader, uint64_t number);
uint32_t trace_node_row(const struct trace_reader *reader, uint64_t number);

/* A node's site and call site. */
struct sink_scope trace_scope_of(const struct trace_reader *reader, uint32_t node);

/* The place, name and flags of a block that `point` allocates in `node`. Either may be 0. */
struct sink_block trace_block_of(const struct trace_reader *reader, uint32_t node, uint32_t point);

/* An access in a library's code, or without a place, is shown at the user's call. */
site_id trace_site_of_access(const struct trace_reader *reader, const struct logged_point *access,
                             uint32_t node);

/* The stream and time that a record begins with. False if there is no such thread. */
bool trace_moment_of(const struct trace_reader *reader, const struct log_record *record,
                     struct moment *moment);

/* trace_gaps.c */

/* The node at or below `node` that a sample is in. `frame` is the thread's node for its stack. */
uint32_t trace_node_of_sample(const struct trace_reader *reader, const struct log_thread *thread,
                              uint32_t node, uint32_t frame);

/* trace_memory.c */

bool trace_define_global(struct trace_reader *reader, const struct log_record *record);

/* Takes a record of accesses or blocks. `node` is the thread's innermost open scope. */
bool trace_take_memory(struct trace_reader *reader, struct log_thread *thread, uint32_t node,
                       const struct log_record *record);

#endif
