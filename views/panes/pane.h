/*
 * What a pane provides, and what all panes share. Each pane exports one `struct pane_type`, and has
 * a line in registry.c. Panes receive named actions, never keys, and draw only on a canvas.
 */
#ifndef VIEWS_PANES_PANE_H
#define VIEWS_PANES_PANE_H

#include "base/number.h"
#include "views/data/query.h"
#include "views/draw/tree.h"
#include "views/panes/list.h"
#include "views/sql/sql.h"

/* Any part may be unset: an id 0, a position UNKNOWN. */
struct selection {
    context_id context;
    buffer_id buffer;
    bool buffer_leads; /* the buffer was chosen after the scope */
    site_id site;      /* the line of source that it is about */
    track_id track;
    position at;
};

/* Several runs, of which the store is one. Either may be NULL. */
struct comparison {
    const struct scaling *scaling;
    struct clustering *clustering;
};

/* The state that all panes share. */
struct view {
    struct store *store;
    const struct model *model;
    struct store *baseline; /* the earlier run of a diff, or NULL */
    struct comparison comparison;
    bool utf8;
    struct selection selection;
    struct interval range;      /* WHOLE_TRACE unless the user has chosen one */
    struct interval window;     /* what the timeline shows */
    bool *tracks;               /* the chosen ones, by id; NULL for all */
    string_id event;            /* whose samples count; 0 for the default */
    struct latencies latencies; /* for estimated cycle stacks */
    bool show_all;
    bool is_following;    /* the store has only the statuses of a job, and is replaced as it runs */
    bool was_used;        /* the user has done more than go from one first screen to another */
    struct bytes message; /* shown until the next key */
    struct bytes statement; /* the latest SQL that ran, and its first rows */
    struct sql_rows result;
    enum action wanted_pane; /* set by an action, to show the selection in another pane */
};

void view_say(struct view *view, const char *format, ...) PRINTF_LIKE(2, 3);

/* Has the explorer show the selection in the timeline, zoomed to `when`. */
void view_show_in_timeline(struct view *view, struct interval when);

/* What the user has narrowed the view to. It borrows from the view, so do not free it. */
struct query view_query(const struct view *view);

static inline const char *view_glyph(const struct view *view, enum glyph glyph)
{
    return glyph_text(glyph, view->utf8);
}

struct pane {
    const struct pane_type *type;
    struct view *view;
    struct list list;
    struct tree *tree; /* set by a pane whose rows are those of a collapsible tree */
    bool is_partial;   /* it has read only its first rows, since the view was not yet used */
    bool is_hidden;    /* it has no tab until it is asked for */
    struct bytes filter;
    void *state; /* the type's own */
};

/* Does nothing to a pane that is open. `height` is that of the area that it will have. */
void pane_open(struct pane *pane, int height);

/* Whether the type may be asked to describe its selection, or to act on it. */
bool pane_has_selection(const struct pane *pane);

/* The entries of the key bar, for the present selection. */
const struct key_hint *pane_hints(struct pane *pane);

/* Lists the rows of an open pane again. */
void pane_refresh(struct pane *pane);

/* Notes that the view is used, and has a partial pane list all its rows. */
void pane_use(struct pane *pane);

/* Takes a pane that is not open. The filter stays, for when it is opened again. */
void pane_close(struct pane *pane);

/* Moves the cursor, after any change to the tree, and makes its row the shared selection. */
void pane_go_to_row(struct pane *pane, size_t row);

/* The same for a node of the tree, expanding its ancestors. */
void pane_go_to_node(struct pane *pane, uint32_t node);

/* The node of the tree under the cursor. There must be rows. */
static inline uint32_t pane_node(const struct pane *pane)
{
    return pane->tree->rows.items[pane->list.cursor];
}

/* Offers an action to the type, else moves or collapses. Returns whether it was handled. */
bool pane_act(struct pane *pane, enum action action);

/* Whether `text` passes the pane's filter. */
bool pane_shows(struct pane *pane, const char *text);

/* Fills an area with the reason why it has nothing to show. */
void pane_draw_empty(struct area area, const char *reason);

/* Draws R, W or X, for reads, writes or both in a cell; lower case if aggregated. */
void draw_access_mark(struct area area, int x, int y, bool read, bool written, bool is_aggregated);

/* The lines under a pane that describe its selection. */
struct status {
    int width;
    struct bytes lines[2];
};

/* Which match the cursor is on, from 1, and how many there are. */
struct match {
    uint64_t number;
    uint64_t count;
};

enum search_step {
    SEARCH_BACKWARD = -1,
    SEARCH_HERE = 0, /* stay, if the cursor is on a match */
    SEARCH_FORWARD = 1
};

/* Whether the thing with this number matches what is searched for. */
typedef bool (*match_test)(struct pane *pane, size_t index, const char *pattern);

/* Searches `count` things, wrapping round, and moves `*current` to a match. */
struct match pane_search_among(struct pane *pane, match_test matches, size_t count,
                               const char *pattern, enum search_step step, size_t *current);

/* The same among the pane's rows, or all the nodes of its tree. It selects the match. */
struct match pane_search_rows(struct pane *pane, match_test matches, const char *pattern,
                              enum search_step step);

/* Searches as the pane's type asks. */
struct match pane_search(struct pane *pane, const char *pattern, enum search_step step);

/* An entry of the key bar. */
struct key_hint {
    enum action action;
    enum action partner; /* whose key stands beside it, or ACTION_NONE */
    const char *text;
};

struct pane_type {
    enum action action; /* shows it; its name is also the pane's */
    const char *title;
    const char *legend;           /* for the help */
    const struct key_hint *hints; /* most useful first; the last has no text */

    /* If not 0, an open pane has a zeroed `state` of this size. */
    size_t state_size;

    /* Without rows, `describe`, `details` and `act` are not called. */
    bool needs_rows;

    /* Optional with a `state_size`; otherwise they set `pane->state`, and free it. */
    void (*open)(struct pane *pane);
    void (*close)(struct pane *pane);

    void (*draw)(struct pane *pane, struct area area);
    void (*describe)(struct pane *pane, struct status *status);

    /* Appends the full details of the selection, or nothing. */
    void (*details)(struct pane *pane, struct bytes *out);

    /* One of the two: the test for pane_search_rows(), or a search of its own. */
    match_test matches;
    struct match (*search)(struct pane *pane, const char *pattern, enum search_step step);

    /* The rest may be NULL. */

    /* Whether the store has anything for it. Without this it always has its tab. */
    bool (*applies)(const struct view *view);

    /* Whether it has a tab before it is asked for by its key. Without this it has. */
    bool (*has_tab)(const struct view *view);

    /* The hints for the present selection. Without this, or without a selection, `hints`. */
    const struct key_hint *(*hints_now)(struct pane *pane);
    /* Whether the explorer should open on this pane, as after an OOM kill. */
    bool (*is_urgent)(const struct view *view);

    /* Lists the rows again for the present filter and range, and goes to the shared selection. */
    void (*refresh)(struct pane *pane);

    /* Makes the cursor's row, which exists, the shared selection. */
    void (*select)(struct pane *pane);

    /* Returns false to leave the action to others. */
    bool (*act)(struct pane *pane, enum action action);

    /* Takes a click on the screen, instead of the explorer moving to its row. */
    void (*click)(struct pane *pane, int x, int y);
};

/* The `has_tab` of a pane that always waits for its key. */
bool pane_has_no_tab(const struct view *view);

/* The panes in order, then NULL. */
const struct pane_type *pane_type_at(size_t index);

#endif
