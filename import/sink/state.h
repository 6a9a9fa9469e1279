/*
 * The inside of the sink, shared by its stages.
 *
 *   formats ─▶ events.c ─┬▶ pair spool ─▶ pairs.c ─┐
 *                        └▶ event spool ◀──────────┘
 *                               └▶ tracks.c, scopes.c ─▶ memory spool ─▶ import/analysis/
 *
 * Events are only spooled at first, because a later one may still sort before them. The event spool
 * returns them a track at a time, to be nested; the memory spool a process at a time, with their
 * contexts. Plain blocks have theirs already, and go straight there. import/analysis/waits/ then
 * reads back what was written.
 */
#ifndef IMPORT_SINK_STATE_H
#define IMPORT_SINK_STATE_H

#include "base/bytes.h"
#include "base/map.h"
#include "import/analysis/clocks/alignment.h"
#include "import/analysis/median.h"
#include "import/sink/caches.h"
#include "import/sink/session.h"
#include "import/spool/spool.h"
#include "store/items.h"

enum {
    MAIN_SPOOL_BUDGET = 20 << 20,
    SIDE_SPOOL_BUDGET = 6 << 20,
    RECORDS_BETWEEN_REPORTS = 1 << 15
};

enum record_kind {
    RECORD_ENTER,
    RECORD_EXIT,
    RECORD_SPAN,
    RECORD_ITERATE,
    RECORD_MARKER,
    RECORD_COUNTER,
    RECORD_SAMPLE,
    RECORD_LINK,
    RECORD_ALLOCATE,
    RECORD_FREE,
    RECORD_PEAK,
    RECORD_TOTAL,
    RECORD_SNAPSHOT_PART,
    RECORD_SNAPSHOT,
    RECORD_ACCESS,
    RECORD_RUN,
    RECORD_RANGE,
    RECORD_ESTIMATE,
    RECORD_EXTENT,
    RECORD_ASYNC_BEGIN,
    RECORD_ASYNC_END,
    RECORD_FLOW,
    RECORD_SEND,
    RECORD_RECEIVE
};

struct sample_record {
    uint64_t event;
    uint64_t count;
    uint64_t weight;
};

struct link_record {
    track_id other_track;
    uint32_t outgoing;
    int64_t other_time;
    uint64_t bytes;
    uint64_t other_rank;
    uint64_t at_next_scope;
    uint64_t more_messages;
};

/* It has no padding, whose stray bytes would go to disk. */
struct record {
    struct spool_key key;
    enum record_kind kind;
    track_id track;
    context_id context;
    union {
        enum flow_step step;
        enum total_kind total;
    };
    union {
        struct sink_block block; /* first, as the largest: initialisers then zero all of it */
        struct sink_access access;
        struct sink_run run;
        struct sink_range range;
        struct sink_estimate estimate;
        struct sink_extent extent;
        struct sink_scope scope;
        struct sink_message message;
        struct sample_record sample;
        struct link_record link;
        double value;
    };
};

struct repair_count {
    const struct repair_kind *kind;
    uint64_t count;
};

typedef VEC(struct repair_count) repair_counts;

struct input_state {
    char *name;
    uint64_t rank;
    struct source source;
    bool arrival_order_ignored;
    bool has_own_clock;
    bool zero_is_plausible; /* an event at time 0 is more than a scope of no length, or a flow */
    bool kept;
    uint64_t records;
    uint64_t first_sequence;
    track_id first_track;
    repair_counts repairs;
    int64_t earliest; /* after the shifts of its processes */
    int64_t latest;
};

struct process_state {
    uint32_t input;
    bool has_plain_blocks; /* its records in the memory spool have times, and not positions */
    int64_t shift; /* from the source's times to the store's, once sink_finish() has aligned them */
};

struct track_state {
    bool used;
    int64_t earliest;
    int64_t latest;
    bool has_spans;
    bool has_entries;
    bool has_plain_blocks; /* that no track writer has counted as its activity yet */
    bool has_kernels;      /* whose ends `latest` leaves out */
    int64_t last_kernel_start;
    int64_t last_kernel_end;
};

struct sink {
    struct store_writer *store;
    struct model *model;
    struct sink_options options;
    struct error *error;

    VEC(struct input_state) inputs;
    bool input_is_open;
    struct namer *namer;   /* of that input */
    repair_counts repairs; /* of the inputs that were kept, and of the later stages */

    /* These give each definition its row in the model. */
    struct intern site_keys;
    struct map context_of_step; /* by parent and step */
    struct map step_of_call;    /* by site and call site */
    size_t most_contexts;       /* LIMIT_CONTEXTS, but for tests */
    struct map unnumbered_site; /* by the site of a numbered step */
    struct intern process_keys;
    struct intern track_keys;
    struct intern space_keys;
    struct bytes key; /* scratch */

    VEC(struct process_state) processes;
    VEC(struct track_state) tracks;
    VEC(struct sink_region) regions;
    VEC(struct sink_cache_owner) cache_owners; /* for each of the model's `cache_counts` */

    uint64_t sequence; /* events so far */
    struct median medians[MEDIAN_COUNT];
    struct spool *events;
    struct spool *pairs;
    struct spool *memory;
    bool has_accesses;      /* in that spool */
    struct spool *at_zero;  /* see placeholders.c; NULL while it is empty */
    struct spool *messages; /* only in a part (parts.h), which does not match them */
    struct reported_sync_events *sync_events; /* NULL until there is one */

    struct alignment alignment; /* of the hosts' clocks */
    process_id meeting_process; /* of the last meeting */
    uint64_t meeting_clock;
};

/* Keys are unsigned and times are not. */
static inline uint64_t key_from_time(int64_t time)
{
    return (uint64_t)time + (UINT64_C(1) << 63);
}

static inline int64_t time_from_key(uint64_t key)
{
    return (int64_t)(key - (UINT64_C(1) << 63));
}

/*
 * Records with equal times sort by `tiebreak`. Entries and exits come first and keep their order,
 * so that a scope can end and the next begin at one time. Spans follow, the longest (outermost)
 * first. Last come the point events of inputs whose arrival order means nothing.
 */
#define TIEBREAK_BY_ARRIVAL UINT64_C(0)
#define TIEBREAK_LAST UINT64_MAX

static inline uint64_t tiebreak_of_span(uint64_t duration)
{
    return TIEBREAK_LAST - 1 - duration;
}

static inline uint64_t duration_of_span(const struct record *span)
{
    return TIEBREAK_LAST - 1 - span->key.tiebreak;
}

/* Whether the input that defined `process` was kept. */
static inline bool sink_keeps_process(const struct sink *sink, process_id process)
{
    return sink->inputs.items[sink->processes.items[process].input].kept;
}

/* The first position of a source's time on `track`. Only after the inputs were aligned. */
static inline position sink_position(const struct sink *sink, track_id track, int64_t time)
{
    const process_id process = sink->model->tracks.items[track].process;
    const uint64_t since_start = (uint64_t)time + (uint64_t)sink->processes.items[process].shift;
    return since_start << sink->model->overview.subtick_bits;
}

static inline bool sink_is_kernel_on_stream(const struct sink *sink, track_id track, site_id site)
{
    return sink->model->tracks.items[track].kind == TRACK_STREAM &&
           sink->model->sites.items[site].kind == SITE_KERNEL;
}

/* Adds a record to a spool, and makes the trace cover it. */
void events_spool(struct sink *sink, struct spool *spool, const struct record *record);

/* Whether a record at time 0 must wait in `at_zero`. The input's end decides, and releases it. */
bool placeholders_hold(struct sink *sink, enum record_kind kind, uint64_t tiebreak);
void placeholders_release(struct sink *sink);

/* steps.c. The first takes each new site, and the second each scope that begins. */
void steps_note_site(struct sink *sink, site_id id);
void steps_fold(struct sink *sink, struct sink_scope *scope);

/* Reports progress, and fails the import if the user has asked to stop. */
void sink_report_progress(struct sink *sink, const char *stage, uint64_t done, uint64_t total);

/* The same every RECORDS_BETWEEN_REPORTS records. */
static inline void sink_progress(struct sink *sink, const char *stage, uint64_t done,
                                 uint64_t total)
{
    if (done % RECORDS_BETWEEN_REPORTS == 0)
        sink_report_progress(sink, stage, done, total);
}

/* The stages that need no more than one process at a time, once the clocks are related. */
void sink_write_processes(struct sink *sink);

/* Adds the repairs that were counted to the model's table. */
void sink_list_repairs(struct sink *sink);

/* The stages that need all processes, once their series are written. */
bool sink_finish_job(struct sink *sink);

/* The shifts that the hosts' clocks need, which the caller frees. Then all processes get them. */
clock_shifts hosts_find_shifts(struct sink *sink);
void hosts_shift(struct sink *sink, const clock_shifts *shifts);

/* Finds the earliest and latest time of each input. */
bool clocks_measure(struct sink *sink);

/* Relates the clocks of the inputs, and sets the overview's source, origin and end. */
bool clocks_relate(struct sink *sink);

/* Combines the evidence of `one` into `all`, keeping the weaker of each kind. */
void clocks_merge_source(struct source *all, const struct source *one);

/* Turns the pair spool into spans and links in the event spool, and into message totals. */
void pairs_match(struct sink *sink);

/* Writes the series of every track, and fills the memory spool. */
void tracks_write(struct sink *sink);

/* Takes the next record from the memory spool, with its position as its time. */
const struct record *tracks_next_in_memory(struct sink *sink);

/* Like tracks_write(), where the tracks are written already, and the event spool holds only links.
 */
void tracks_write_links(struct sink *sink);

/* Turns the times of the uses of files and processors into positions. */
void usage_place(struct sink *sink);

/* Finds which track waits for which, from the written series. */
void waits_analyse(struct sink *sink);

/* Releases what sink_sync_event() keeps. */
void waits_close(struct sink *sink);

/* Turns the memory spool into spaces, buffers, access patterns and dataflow. */
void memory_analyse(struct sink *sink);

#endif
