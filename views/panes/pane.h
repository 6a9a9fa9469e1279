/*
 * What a pane provides, and what all panes share. Each pane exports one `struct pane_type`, and has
 * a line in registry.c. Panes receive named actions, never keys, and draw only on a canvas.
 */
#ifndef VIEWS_PANES_PANE_H
#define VIEWS_PANES_PANE_H

#include "base/number.h"
#include "keymaps/actions.h"
#include "views/canvas.h"
#include "views/query.h"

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
    struct latencies latencies; /* for estimated stacks */
    bool show_all;
    struct bytes message;    /* shown until the next key */
    enum action wanted_pane; /* set by an action, to show the selection in another pane */
};

void view_say(struct view *view, const char *format, ...) PRINTF_LIKE(2, 3);

/* What the user has narrowed the view to. It borrows from the view, so do not free it. */
struct query view_query(const struct view *view);

static inline const char *view_glyph(const struct view *view, enum glyph glyph)
{
    return glyph_text(glyph, view->utf8);
}

/* The cursor among a pane's rows. The explorer moves it; the pane sets `count` and `height`. */
struct list {
    size_t count;
    size_t cursor;
    size_t top;
    int height;
    struct area area; /* where its rows were last drawn */
};

/* Moves the cursor, if `action` is one that does. */
bool list_move(struct list *list, enum action action);

/* Scrolls no more than it must to show the cursor in `height` rows. */
void list_scroll(struct list *list, int height);

/* Draws the cursor's mark on a row's first column, and arrows where rows are out of sight. */
void list_draw_marks(struct list *list, struct area rows);

/* Finds the row that was drawn at a place on the screen. */
bool list_row_at(const struct list *list, int x, int y, size_t *row);

struct pane {
    const struct pane_type *type;
    struct view *view;
    struct list list;
    struct bytes filter;
    void *state; /* the type's own */
};

/* Whether `text` passes the pane's filter. */
bool pane_shows(struct pane *pane, const char *text);

/* Fills an area with the reason why it has nothing to show. */
void pane_draw_empty(struct area area, const char *reason);

/* Draws R, W or X, as the accesses in a cell are reads, writes or both. */
void draw_access_mark(struct area area, int x, int y, bool read, bool written, cell_style added);

/* The lines under a pane that tell of its selection. */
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

/* Searches things numbered from 0 to `count` - 1, wrapping round, and moves `*current` to a match.
 */
struct match pane_search_among(struct pane *pane,
                               bool (*matches)(struct pane *, size_t, const char *), size_t count,
                               const char *pattern, enum search_step step, size_t *current);

/* The same among the rows of the pane's list, which selects the match. */
struct match pane_search_rows(struct pane *pane,
                              bool (*matches)(struct pane *, size_t, const char *),
                              const char *pattern, enum search_step step);

/* An entry of the key bar. */
struct hint {
    enum action action;
    enum action partner; /* whose key stands beside it, or ACTION_NONE */
    const char *text;
};

struct pane_type {
    enum action action; /* shows it; its name is also the pane's */
    const char *title;
    const char *legend;       /* for the help */
    const struct hint *hints; /* most useful first; the last has no text */

    /* Whether the store has anything for it. NULL for a pane that always has its tab. */
    bool (*applies)(const struct view *view);

    /* Optional: whether it has news that the user should see first, so that it is the first pane.
     */
    bool (*is_urgent)(const struct view *view);

    /* Sets `pane->state`. `pane->list.height` is that of the area that it will have. */
    void (*open)(struct pane *pane);
    void (*close)(struct pane *pane);

    /* Lists the rows again for the present filter and range, and goes to the shared selection. */
    void (*refresh)(struct pane *pane);

    /* The cursor has moved to another row: makes that the shared selection. */
    void (*select)(struct pane *pane);

    void (*draw)(struct pane *pane, struct area area);
    void (*describe)(struct pane *pane, struct status *status);

    /* Appends all there is to say of the selection, or nothing. */
    void (*details)(struct pane *pane, struct bytes *out);

    /* Returns false to leave the action to the explorer. */
    bool (*act)(struct pane *pane, enum action action);

    struct match (*search)(struct pane *pane, const char *pattern, enum search_step step);

    /* Optional: takes a click on the screen, instead of the explorer moving to its row. */
    void (*click)(struct pane *pane, int x, int y);
};

/* The panes in order, then NULL. */
const struct pane_type *pane_type_at(size_t index);

#endif
