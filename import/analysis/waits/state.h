/*
 * The wait analysis. It reads back the scopes and links of each track once they are written.
 *
 *   calls.c ─┬▶ participants, by event ─▶ sync_events.c ─┬▶ waits, by track ─▶ waits.c
 *            └─────────────── late senders ──────────────┘
 *
 * Both lists are spools, so only the participants of one sync event are in memory.
 */
#ifndef IMPORT_ANALYSIS_WAITS_STATE_H
#define IMPORT_ANALYSIS_WAITS_STATE_H

#include "import/sink/state.h"
#include "import/sink/waits.h"
#include "store/activity.h"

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

/* How the participants of one group, in key order, are divided into sync events. */
enum grouping {
    GROUP_BY_TIME,         /* all that arrive before the first one leaves */
    GROUP_BY_ROUND,        /* the same `key.time`; all wait for the last */
    GROUP_BY_ROUND_ROOTED, /* likewise, but only for arrivals before its own exit */
    GROUP_UNTIL_REPEAT     /* parallel regions, up to a track's next one */
};

/* One track's part in a sync event. It has no padding, whose stray bytes would go to disk. */
struct participant {
    struct spool_key key;
    struct interval when; /* in which it could wait */
    track_id track;
    context_id context; /* whose exclusive time that is */
    context_id call;
    uint16_t grouping;
    uint16_t inferred;
};

struct wait_record {
    struct spool_key key; /* the track, and the start */
    struct wait_item wait;
};

struct wait_analysis {
    struct sink *sink;
    const struct context_activity *context_activities;
    struct spool *participants;
    struct spool *waits;
};

/* Spools a wait of `track`, unless it has no length. */
void waits_add(struct wait_analysis *analysis, track_id track, struct wait_item wait);

/* Scans the blocking calls. Finds late senders, and spools the participants of sync events. */
void waits_scan_calls(struct wait_analysis *analysis);

/* Turns the participants into waits. */
void waits_from_sync_events(struct wait_analysis *analysis);

#endif
