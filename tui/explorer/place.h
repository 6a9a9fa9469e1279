/* A place in the explorer to come back to, by the way back or by a mark that is kept on disk. */
#ifndef TUI_EXPLORER_PLACE_H
#define TUI_EXPLORER_PLACE_H

#include "views/panes/pane.h"

struct place {
    enum action pane;
    struct selection selection;
    struct interval range;
    struct interval window;
};

/* Keeps a place under a letter or digit, in a file under $XDG_STATE_HOME. */
bool mark_save(const struct model *model, char name, const struct place *place,
               struct error *error);

/* Fails, saying so, if this trace has no such mark. */
bool mark_load(const struct model *model, char name, struct place *place, struct error *error);

#endif
