/* A view to return to: an entry of the jump list, or a mark that is saved on disk. */
#ifndef TUI_EXPLORER_VIEW_STATE_H
#define TUI_EXPLORER_VIEW_STATE_H

#include "views/panes/pane.h"

struct view_state {
    enum action pane;
    struct selection selection;
    struct interval range;
    struct interval window;
};

/* Saves a view under a letter or digit, in a file under $XDG_STATE_HOME. */
bool mark_save(const struct model *model, char name, const struct view_state *place,
               struct error *error);

/* Fails, saying so, if this trace has no such mark. */
bool mark_load(const struct model *model, char name, struct view_state *place, struct error *error);

#endif
