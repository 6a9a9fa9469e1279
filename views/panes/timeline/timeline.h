/*
 * The timeline pane, shared by its files:
 *
 *   timeline.c      takes the actions
 *   tracks.c        decides which tracks are shown, banded and expanded
 *   order.c         sorts the tracks
 *   buffers.c       lists the buffers, and finds those that can share a row
 *   rows.c          puts the rows together
 *   cursor.c        moves through time, and keeps the selection
 *   links.c         finds, follows and draws the messages and launches of the selection
 *   search.c        finds scopes and buffers by name
 *   program.c       takes the actions while the axis is in program order
 *   draw.c          lays out the parts
 *   bars.c          draws scopes, samples, markers and counters
 *   activity.c      draws the sum of many ranks by activity
 *   program_draw.c  draws the scopes in program order
 *   memory.c        draws the footprint
 *   lifetimes.c     draws the buffers
 *   describe.c      describes the selection
 *   notes.c         sums up the range or the window, under the rows
 */
#ifndef VIEWS_PANES_TIMELINE_TIMELINE_H
#define VIEWS_PANES_TIMELINE_TIMELINE_H

#include "views/data/load.h"
#include "views/data/program_axis.h"
#include "views/draw/axis.h"
#include "views/panes/pane.h"
#include "views/reports/buffers.h"
#include "views/text/labels.h"
#include "views/text/short_names.h"

enum row_kind {
    ROW_FOOTPRINT,
    ROW_PROGRAM, /* all scopes in program order, in place of the tracks */
    ROW_SPANS,   /* one depth of an expanded track */
    ROW_SAMPLES, /* likewise */
    ROW_MARKERS,
    ROW_COUNTER,
    ROW_COLLAPSED, /* a whole track */
    ROW_BAND,      /* several tracks */
    ROW_DEVICE,    /* all streams of a GPU */
    ROW_BUFFER_HEADING,
    ROW_BUFFER,
    ROW_SHARED /* several buffers */
};

struct timeline_row {
    enum row_kind kind;
    track_id track; /* of a band, its first */
    uint32_t depth;
    uint32_t line; /* among the rows of its track, from 0 */
    size_t band;
    size_t buffer; /* in `timeline.buffers`; of a shared row, its first */
    buffer_group_id group;
};

/* The kinds of track, in the order shown. */
enum tier {
    TIER_PINNED,
    TIER_WORK,
    TIER_DEVICES,
    TIER_QUIET,
    TIER_MARKERS,
    TIER_COUNTERS,
    TIER_TOTALS
};

/* Neighbours in `timeline.tracks`: a device's streams, or tracks that lack room for a row each. */
struct band {
    size_t first;
    size_t count;
    enum tier tier;
};

struct track_display {
    bool expanded;
    bool ungrouped;
    bool pinned;
    bool hidden;
    bool is_quiet;    /* a helper thread that hardly ever computes */
    bool is_alone;    /* no other thread of its process works */
    uint32_t preview; /* the depths that are shown under its collapsed row */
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

/* The time between two scopes of a row. Either may be missing, at an end of the run. */
struct gap {
    bool found;
    struct interval when;
    struct visit before;
    struct visit after;
};

enum buffer_order {
    ORDER_SIZE,
    ORDER_BIRTH,
    ORDER_IDLE,
    ORDER_NAME,
    ORDER_COUNT
};

/* Why buffers share a row. */
enum likeness {
    LIKE_NONE,
    LIKE_IN_LIFETIME,
    LIKE_IN_USE,
    LIKE_IN_IDLING,
    LIKE_IN_BEING_SMALL
};

struct listed_buffer {
    struct buffer_row row;
    uint64_t idle; /* at the peak, if the list is of that */
    enum likeness likeness;
    size_t leader;  /* the first that shares its row; itself if it is alone */
    size_t sharers; /* of a leader: how many share the row, and their bytes */
    uint64_t bytes;
};

enum track_order {
    TRACKS_AS_TRACED,
    TRACKS_BY_SELECTION, /* the time in the selected scope */
    TRACKS_BY_BUSY,
    TRACKS_BY_CALLS,
    TRACK_ORDER_COUNT
};

/* A line that is costly to make, with what it was made for. */
struct note {
    struct interval when;
    track_id track;
    size_t tracks;
    struct bytes text;
};

struct timeline {
    struct pane *pane;
    struct view *view;
    const struct model *model;
    struct interval bounds;
    struct axis axis; /* as last drawn */

    position cursor;
    struct visit visit;
    struct gap gap;
    struct selection shared; /* as this pane last left it */
    struct interval range_anchor;
    bool choosing_range;

    bool in_program_order;
    bool program_shows_all;
    uint32_t node;               /* the selected one */
    struct program_axis program; /* zeroed until it is first used */
    struct interval window_left; /* in time; a change of it by others leads back there */
    int program_top;             /* the first row of bars that is drawn */

    VEC(track_id) tracks; /* those that pass the filter, in order */
    enum track_order track_order;
    bool tracks_reversed;
    uint64_t *track_sort_keys; /* by track: what they are sorted by; NULL while as traced */
    VEC(struct band) bands;
    struct track_display *displays; /* by track */
    size_t hidden_tracks;
    uint32_t deepest;
    bool several_ranks;
    bool is_arranged; /* by the user, so a new height keeps what is expanded */
    struct load_painter painter;
    bool *highlighted; /* by site, where the filter matches some; else NULL */

    VEC(track_id) summed; /* the tracks of the sum by activity; none if they are few */
    struct axis summed_on;
    struct load sum[AXIS_MAX_COLUMNS];
    struct note scopes_note;
    struct note waits_note;

    space_id space;
    bool footprint_collapsed;
    bool buffers_collapsed;
    bool at_peak; /* the buffers are those that are live there */
    enum buffer_order order;
    bool reversed;
    VEC(struct listed_buffer) buffers;
    struct buffer_names names;
    struct map opened; /* by group: the shared row that it leads is expanded */

    VEC(struct timeline_row) rows;
    size_t first_track_row;
    size_t pinned_rows;
    size_t buffer_heading_row; /* the number of rows, if there are no buffers */
    int height;                /* that the rows were planned for */
    int track_room;            /* the rows that tracks may take before they form bands */
    struct list pinned_list;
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

enum tier timeline_track_tier(const struct timeline *timeline, track_id track);

/* tracks.c */

/* Finds what holds for the tracks whatever the view. */
void timeline_survey_tracks(struct timeline *timeline);

/* Lists `tracks` and `summed`. */
void timeline_list_tracks(struct timeline *timeline);

/* Chooses what is expanded, so that the tracks fill their room. */
void timeline_choose_expanded(struct timeline *timeline);

/* Lists the bands, and appends their rows. */
void timeline_add_track_rows(struct timeline *timeline);

/* A track's name, in at most `width` cells if it can be shortened. */
struct label timeline_track_label(const struct timeline *timeline, track_id track, int width);
struct label timeline_band_label(const struct timeline *timeline, struct band band, int width);

/* A band is drawn from this many of its tracks, evenly spread. */
size_t timeline_band_sample(const struct timeline *timeline, struct band band);

/* buffers.c */

void timeline_list_buffers(struct timeline *timeline);

/* Appends the heading and the rows of the buffers. */
void timeline_add_buffer_rows(struct timeline *timeline);

static inline bool timeline_is_shared(const struct timeline *timeline, size_t buffer)
{
    return timeline->buffers.items[timeline->buffers.items[buffer].leader].sharers > 1;
}

/* rows.c */

/* Lists the rows again, and keeps the cursor on the same thing if that is still there. */
void timeline_list_rows(struct timeline *timeline);

/* The same, after sharing out `height` rows among the parts. */
void timeline_plan(struct timeline *timeline, int height);

/* The row under the cursor. */
const struct timeline_row *timeline_row(const struct timeline *timeline);

/* The buffer of that row, or NULL if it has no single one. */
const struct listed_buffer *timeline_buffer(const struct timeline *timeline);

/* Each moves to the row that shows the thing, expanding if need be. Fails if it is filtered out. */
bool timeline_go_to_track(struct timeline *timeline, track_id track, enum series_kind kind,
                          uint32_t depth);
bool timeline_go_to_buffer(struct timeline *timeline, buffer_id buffer);

/* cursor.c */

/* The series of one depth of a track. */
struct series timeline_series(const struct timeline *timeline, enum series_kind kind,
                              track_id track, uint32_t depth);
struct visit timeline_visit(const struct timeline *timeline, enum series_kind kind, track_id track,
                            uint32_t depth, uint64_t index);

/* The innermost scope at `at`, no deeper than `depth`, or else the first that touches `near`. */
struct visit timeline_innermost(const struct timeline *timeline, track_id track, uint32_t depth,
                                position at, struct interval near);

/* Selects a visit, and brings its row and its time into view. */
void timeline_go_to_visit(struct timeline *timeline, struct visit visit);

/* Moves the cursor, pans to keep it in view, and selects what is under it. */
void timeline_go_to_time(struct timeline *timeline, position at);

/* Selects what the cursor's row has at its time. */
void timeline_select(struct timeline *timeline);

void timeline_move_sideways(struct timeline *timeline, bool forward);
void timeline_step_event(struct timeline *timeline, bool forward);

/* links.c */

typedef VEC(struct link_item) link_list;

/*
 * The links that leave or reach the selected scope itself or, if asked, any within it. The one
 * that was sent last is the first of those that arrive. The caller frees them.
 */
link_list timeline_links(const struct timeline *timeline, bool outgoing, bool also_within);

/* The longest wait for a known track in the selected scope. */
bool timeline_find_wait(const struct timeline *timeline, struct wait_item *wait);

void timeline_follow_link(struct timeline *timeline, bool outgoing);

/* `plot` has the rows of the pinned and the other tracks, which must have been placed. */
void timeline_draw_links(const struct timeline *timeline, struct area plot);

/* search.c */

struct match timeline_search(struct pane *pane, const char *pattern, enum search_step step);

/* Goes to a visit of `context`, the first from `at` on if there is one. `track` may be 0. */
bool timeline_go_to_context(struct timeline *timeline, context_id context, track_id track,
                            position at);

/* program.c */

/* Changes the axis, and keeps the selection. Fails if there is no thread with scopes to show. */
bool timeline_show_program(struct timeline *timeline, track_id track);
void timeline_show_time(struct timeline *timeline);

/* Selects a node, and brings it into view. */
void program_go_to_node(struct timeline *timeline, uint32_t node);

/* The same for a context, or else for what runs at a time. `track` may be 0. */
bool program_go_to_context(struct timeline *timeline, context_id context, track_id track);
void program_go_to_time(struct timeline *timeline, position at);

/* Returns false for an action that is the same in both orders. */
bool program_act(struct timeline *timeline, enum action action);

/* Drawing. A `plot` is the part of a row that lies under the axis. */

void timeline_draw(struct pane *pane, struct area area);
void timeline_click(struct pane *pane, int x, int y);

/* The rows that the parts above and below the tracks and buffers take, of `height` in all. */
int timeline_fixed_rows(const struct timeline *timeline, int height);

/* Returns how busy the row is, for its margin; empty if that does not apply. */
struct label timeline_draw_track_row(struct timeline *timeline, const struct timeline_row *row,
                                     struct area plot);

/* Draws a bar in brackets, which tell its kind where there is no colour. */
void timeline_draw_bar(const struct timeline *timeline, site_id site, const char *label,
                       bool starts, bool ends, struct area bar);
cell_style timeline_colour(const struct timeline *timeline, site_id site);
cell_style timeline_part_colour(enum part part);
void timeline_draw_activity(struct timeline *timeline, struct area area, int margin);

/* The rows that the scopes in program order would like. */
int program_rows_wanted(const struct timeline *timeline);
/* Names the scopes around the main loop on the ruler, away from the cursor. */
void program_draw_path(const struct timeline *timeline, struct area ruler, int cursor);
void program_draw(struct timeline *timeline, struct area area, int margin);

void timeline_draw_footprint(struct timeline *timeline, struct area area, int margin);
void timeline_draw_buffer_heading(struct timeline *timeline, struct area line, int margin);
void timeline_draw_buffer(struct timeline *timeline, const struct timeline_row *row,
                          struct area line, int margin);

/* Draws a symbol and its meaning, if they fit, and returns where the next would start. */
int timeline_draw_legend(struct area line, int x, cell_style colour, const char *symbol,
                         const char *meaning);

int timeline_note_rows(const struct timeline *timeline);
void timeline_draw_notes(struct timeline *timeline, struct area area);

/* describe.c */

void timeline_describe(struct pane *pane, struct status *status);
void timeline_details(struct pane *pane, struct bytes *out);

static inline struct label timeline_length(const struct model *model, struct interval when)
{
    return label_time(model, model_time(model, when.end) - model_time(model, when.start));
}

#endif
