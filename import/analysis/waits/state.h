/*
 * The wait analysis. It reads back the scopes and links of each track once they are written.
 *
 *   calls.c ─┬▶ participants, by event ─▶ sync_events.c ─┬▶ waits, by track ─▶ waits.c
 *            ├─────────────── late senders ──────────────┤
 *            └▶ calls without detail ─▶ estimates.c ─────┘
 *
 * The lists are spools, so only the participants of one sync event are in memory.
 */
#ifndef IMPORT_ANALYSIS_WAITS_STATE_H
#define IMPORT_ANALYSIS_WAITS_STATE_H

#include "import/sink/state.h"
#include "import/sink/waits.h"
#include "store/activity.h"

enum {
    WAIT_SPOOL_BUDGET = 3 << 20
};

/* From sink_sync_event(). It sorts by track and arrival, on the source's clock. */
struct reported_sync_event {
    struct spool_key key;
    int64_t departure;
    uint64_t kind;
    uint64_t group;
    uint64_t round;
};

struct reported_sync_events {
    struct spool *spool;
    struct map rounds; /* so far, by process and group */
};

/* Those of a sink, which are created on first use. */
struct reported_sync_events *waits_reported(struct sink *sink);

/* How the participants of one group, in key order, are divided into sync events. */
enum grouping {
    GROUP_BY_TIME,         /* all that arrive before the first one leaves */
    GROUP_BY_ROUND,        /* the same `key.time`; all wait for the last */
    GROUP_BY_ROUND_ROOTED, /* likewise, but only for arrivals before its own exit */
    GROUP_UNTIL_REPEAT     /* parallel regions, up to a track's next one */
};

/* A span of a call that may wait. */
struct waiting_call {
    struct interval when;
    track_id track;
    context_id context;
    uint64_t first; /* with estimates: it stands for `count` of the track's calls in the context */
    uint64_t count;
};

/* One track's part in a sync event. It has no padding, whose stray bytes would go to disk. */
struct participant {
    struct spool_key key;
    struct waiting_call call;
    struct interval when; /* in which it could wait */
    uint64_t skipped;     /* the track's aggregated collectives, which no round has counted */
    context_id context;   /* whose exclusive time `when` is */
    uint16_t grouping;
    uint16_t inferred;
};

struct wait_record {
    struct spool_key key; /* the track with the row, and the start */
    struct wait_item wait;
};

struct wait_analysis {
    struct sink *sink;
    const struct context_activity *context_activities;
    struct spool *participants;
    struct spool *waits;
    uint64_t ranks; /* processes with a rank */

    /* Both are NULL if every call has its detail. */
    struct estimates *estimates;
    position *detail_lost; /* by site: from when on some track may lack it, + 1; or 0 */
};

/* Spools a wait of `track`, unless it has no length. */
void waits_add(struct wait_analysis *analysis, track_id track, enum wait_row row,
               struct wait_item wait);

/* Scans the blocking calls. Finds late senders, and spools the participants of sync events. */
void waits_scan_calls(struct wait_analysis *analysis);

/* Turns the participants into waits. */
void waits_from_sync_events(struct wait_analysis *analysis);

/* estimates.c. All but the first two do nothing without `estimates`. */

struct estimates *estimates_create(struct error *error);
void estimates_add_caller(struct estimates *estimates, track_id track, context_id context,
                          uint64_t calls);

/* Takes each call of a caller in order, and fills in its `first` and `count`. */
void estimates_count_call(struct estimates *estimates, struct waiting_call *call, uint64_t visits);

/* Then each is either measured or deferred. Those that call together share `group` and `lead`. */
void estimates_learn(struct estimates *estimates, const struct waiting_call *call,
                     const struct wait_item *wait, uint64_t group, context_id lead);
void estimates_defer(struct estimates *estimates, const struct waiting_call *call);

/* Turns the deferred calls into waits, and frees the estimates. */
void waits_estimate(struct wait_analysis *analysis);

#endif
