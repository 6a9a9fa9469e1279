/*
 * The wait analysis. It reads back the scopes and links of each track once they are written.
 *
 *   calls.c ─┬▶ attendances, by meeting ─▶ meetings.c ─┬▶ waits, by track ─▶ waits.c
 *            └────────────── late senders ─────────────┘
 *
 * Both arrows are spools, so it holds no more than the participants of one meeting.
 */
#ifndef IMPORT_ANALYSIS_WAITS_STATE_H
#define IMPORT_ANALYSIS_WAITS_STATE_H

#include "import/sink/state.h"
#include "import/sink/waits.h"
#include "store/activity.h"

/* From sink_sync_event(). It sorts by track and arrival, on the source's clock. */
struct stated_sync_event {
    struct spool_key key;
    int64_t departure;
    uint64_t kind;
    uint64_t group;
    uint64_t round;
};

struct stated_sync_events {
    struct spool *spool;
    struct map rounds; /* so far, by process and group */
};

/* How the attendances of one group, in the order of their keys, fall into meetings. */
enum gathering {
    GATHER_BY_TIME,       /* all who come before the first one leaves */
    GATHER_BY_ROUND,      /* the same `key.time`; all wait for the last */
    GATHER_BY_ROUND_SOME, /* likewise, but each waits only for those who come before it leaves */
    GATHER_UNTIL_REPEAT   /* parallel regions, up to a track's next one */
};

/* One track's part in a meeting. It has no padding, whose stray bytes would go to disk. */
struct attendance {
    struct spool_key key;
    struct interval when; /* in which it could wait */
    track_id track;
    context_id context; /* whose own time that is */
    context_id call;
    uint16_t gathering;
    uint16_t inferred;
};

struct wait_record {
    struct spool_key key; /* the track, and the start */
    struct wait_item wait;
};

struct wait_analysis {
    struct sink *sink;
    const struct context_activity *context_activities;
    struct spool *attendances;
    struct spool *waits;
};

/* Spools a wait of `track`, unless it has no length. */
void waits_add(struct wait_analysis *analysis, track_id track, struct wait_item wait);

/* Walks the calls that may wait. Finds late senders, and spools the attendances. */
void waits_survey_calls(struct wait_analysis *analysis);

/* Turns the attendances into waits. */
void waits_hold_sync_events(struct wait_analysis *analysis);

#endif
