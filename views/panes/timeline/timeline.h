/*
 * The timeline pane, shared by its files:
 *
 *   timeline.c  takes the actions
 *   rows.c      decides which rows there are
 *   order.c     sorts the tracks
 *   cursor.c    moves through time, and keeps the selection
 *   search.c    finds scopes and buffers by name
 *   draw.c      lays out the parts
 *   bars.c      draws scopes, samples, markers and counters
 *   memory.c    draws the footprint and the buffers
 *   describe.c  describes the selection
 */
#ifndef VIEWS_PANES_TIMELINE_TIMELINE_H
#define VIEWS_PANES_TIMELINE_TIMELINE_H

#include "views/draw/axis.h"
#include "views/panes/pane.h"
#include "views/reports/buffers.h"

enum row_kind {
    ROW_FOOTPRINT,
    ROW_SPANS,   /* one depth of an expanded track */
    ROW_SAMPLES, /* likewise */
    ROW_MARKERS,
    ROW_COUNTER,
    ROW_COLLAPSED, /* a whole track, at the chosen depth */
    ROW_BAND,      /* several tracks */
    ROW_BUFFER_HEADING,
    ROW_BUFFER
};

struct timeline_row {
    enum row_kind kind;
    track_id track; /* of a band, its first */
    uint32_t depth;
    uint32_t line; /* among the rows of its track, from 0 */
    size_t band;
    struct buffer_row buffer;
};

/* Neighbours in `timeline.tracks`, which take one row while there is no room for each. */
struct band {
    size_t first;
    size_t count;
};

struct track_display {
    bool expanded;
    bool ungrouped;
};

/* A span, sample or marker. */
struct visit {
    bool found;
    enum series_kind kind;
    track_id track;
    uint32_t depth;
    uint64_t index;
    struct span_item span; /* of a sample: its time, and its stack down to `depth` */
};

enum buffer_order {
    ORDER_SIZE,
    ORDER_BIRTH,
    ORDER_IDLE,
    ORDER_NAME,
    ORDER_COUNT
};

enum track_order {
    TRACKS_AS_TRACED,
    TRACKS_BY_SELECTION, /* the time in the selected scope */
    TRACKS_BY_BUSY,
    TRACKS_BY_CALLS,
    TRACK_ORDER_COUNT
};

struct timeline {
    struct pane *pane;
    struct view *view;
    const struct model *model;

    struct interval bounds;
    struct axis axis; /* as last drawn */
    position cursor;
    struct visit visit;
    struct selection shared; /* as this pane last left it */
    bool choosing_range;
    struct interval range_anchor;

    VEC(track_id) tracks; /* those that pass the filter, in order */
    enum track_order track_order;
    bool tracks_reversed;
    uint64_t *track_sort_keys; /* by track: what they are sorted by; NULL while as traced */
    VEC(struct band) bands;
    struct track_display *displays; /* by track */
    uint32_t collapsed_depth;
    uint32_t deepest;
    bool several_ranks;
    string_id event;   /* whose samples are drawn */
    bool *highlighted; /* by site, where the filter matches some; else NULL */

    space_id space;
    bool footprint_collapsed;
    bool buffers_collapsed;
    bool at_peak; /* the buffers are those that are live there */
    enum buffer_order order;
    bool reversed;

    VEC(struct timeline_row) rows;
    size_t buffer_count;
    size_t first_track_row;
    size_t buffer_heading_row; /* the number of rows, if there are no buffers */
    int track_room;            /* the rows that tracks may take before they form bands */
    struct list track_list;
    struct list buffer_list;
    bool
        shows_aggregated; /* a buffer's row, as last drawn, has accesses of aggregated iterations */
};

/* order.c */

/* Sorts `timeline->tracks`. */
void timeline_sort_tracks(struct timeline *timeline);

/* Chooses the next order, or reverses the present one. The rows must then be listed again. */
void timeline_reorder_tracks(struct timeline *timeline, bool reverse);

/* 0 for a track that shows work. Markers, counters and the collector's own totals follow. */
int timeline_track_tier(const struct track *track);

/* rows.c */

/* Chooses what starts expanded. */
void timeline_choose_expanded(struct timeline *timeline);

/* Lists the rows again, and keeps the cursor on the same thing if that is still there. */
void timeline_list_rows(struct timeline *timeline);

/* The row under the cursor. */
const struct timeline_row *timeline_row(const struct timeline *timeline);

/* Each moves to the row that shows the thing, expanding if need be. Fails if it is filtered out. */
bool timeline_go_to_track(struct timeline *timeline, track_id track, enum series_kind kind,
                          uint32_t depth);
bool timeline_go_to_buffer(struct timeline *timeline, buffer_id buffer);

/* A track's name for the margin. */
struct label timeline_track_label(const struct timeline *timeline, track_id track);

/* cursor.c */

/* The series of one depth of a track. */
struct series timeline_series(const struct timeline *timeline, enum series_kind kind,
                              track_id track, uint32_t depth);

struct visit timeline_visit(const struct timeline *timeline, enum series_kind kind, track_id track,
                            uint32_t depth, uint64_t index);

/* Selects a visit, and brings its row and its time into view. */
void timeline_go_to_visit(struct timeline *timeline, struct visit visit);

/* Moves the cursor, pans to keep it in view, and selects what is under it. */
void timeline_go_to_time(struct timeline *timeline, position at);

/* Selects what the cursor's row has at its time. */
void timeline_select(struct timeline *timeline);

void timeline_move_sideways(struct timeline *timeline, bool forward);
void timeline_step_event(struct timeline *timeline, bool forward);

/* The first link that starts or ends in the selected scope itself or, if asked, within it. */
bool timeline_find_link(const struct timeline *timeline, bool outgoing, bool also_within,
                        struct link_item *link);
void timeline_follow_link(struct timeline *timeline, bool outgoing);

/* search.c */

struct match timeline_search(struct pane *pane, const char *pattern, enum search_step step);

/* Goes to a visit of `context`, the first from `at` on if there is one. */
bool timeline_go_to_context(struct timeline *timeline, context_id context, position at);

/* draw.c, bars.c, memory.c. A `plot` is the part of a row that lies under the axis. */

void timeline_draw(struct pane *pane, struct area area);
void timeline_click(struct pane *pane, int x, int y);
void timeline_draw_track_row(struct timeline *timeline, const struct timeline_row *row,
                             struct area plot);
void timeline_draw_footprint(struct timeline *timeline, struct area area, int margin);
void timeline_draw_buffer_heading(struct timeline *timeline, struct area line, int margin);
void timeline_draw_buffer(struct timeline *timeline, const struct buffer_row *buffer,
                          struct area line, int margin);

/* A band is drawn from this many of its tracks, evenly spread. */
size_t timeline_band_sample(const struct timeline *timeline, struct band band);

/* describe.c */

void timeline_describe(struct pane *pane, struct status *status);
void timeline_details(struct pane *pane, struct bytes *out);

#endif
