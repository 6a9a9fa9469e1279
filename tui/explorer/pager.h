/* Text that covers the pane and scrolls: details, the summary, the help. */
#ifndef TUI_EXPLORER_PAGER_H
#define TUI_EXPLORER_PAGER_H

#include "views/panes/list.h"

/* A zeroed one is closed. */
struct pager {
    bool open;
    struct bytes text;
    struct list scroll; /* its cursor is the first line shown */
};

/* Opens it empty, and returns the text to fill. A line that ends in a colon is a heading. */
struct bytes *pager_open(struct pager *pager);
void pager_close(struct pager *pager);
void pager_act(struct pager *pager, enum action action);
void pager_draw(struct pager *pager, struct area area);

#endif
