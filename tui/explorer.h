/* The explorer: keys in, a canvas out. It knows no terminal, so scripts and tests can drive it. */
#ifndef TUI_EXPLORER_H
#define TUI_EXPLORER_H

#include "keymaps/keymap.h"
#include "tui/pager.h"
#include "tui/prompt.h"
#include "views/panes/pane.h"

enum {
    MAX_PANES = 9,
    /* The title, and under the pane a rule, two lines on the selection, and the key bar. */
    FRAME_ROWS = 5
};

/* What the explorer asks of whoever runs it. That clears the request. */
enum request {
    REQUEST_NOTHING,
    REQUEST_REDRAW,
    REQUEST_QUIT
};

struct explorer {
    struct view view;
    const struct keymap *keymap;
    struct pane panes[MAX_PANES]; /* those that apply; each is opened when it is first shown */
    size_t pane_count;
    struct pane *active;
    int height; /* of the screen, as last drawn */
    struct prompt prompt;
    struct pager pager;
    struct bytes search;
    enum request request;
};

/* Everything here is borrowed until the explorer is closed. */
struct explorer_setup {
    struct store *store;
    struct store *baseline; /* or NULL */
    const struct keymap *keymap;
    bool utf8;
    int height;
};

/* The explorer must not move afterwards. */
void explorer_open(struct explorer *explorer, const struct explorer_setup *setup);
void explorer_close(struct explorer *explorer);

void explorer_press(struct explorer *explorer, key_press key);

void explorer_act(struct explorer *explorer, enum action action);

/* layout.c */
void explorer_draw(struct explorer *explorer, struct area screen);

/* help.c: appends the help, which is made from the keymap. */
void explorer_append_help(const struct explorer *explorer, struct bytes *out);

#endif
