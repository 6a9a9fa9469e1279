/* The diff pane, shared by diff.c, which keeps the rows, and draw.c. */
#ifndef VIEWS_PANES_DIFF_DIFF_H
#define VIEWS_PANES_DIFF_DIFF_H

#include "views/diff/diff.h"
#include "views/panes/pane.h"

struct diff_list {
    struct diff diff;
    VEC(const struct diff_row *) rows;
    enum diff_kind only;    /* DIFF_KIND_COUNT for every kind */
    enum diff_metric order; /* METRIC_COUNT for the diff's own order */
    bool reversed;
    const struct diff_row *chosen; /* the row last selected here, or NULL */
};

/* The figure that a row shows: the one that the list is sorted by, or else its leading one. */
static inline enum diff_metric diff_list_metric(const struct diff_list *list,
                                                const struct diff_row *row)
{
    return list->order == METRIC_COUNT ? row->lead : list->order;
}

void diff_pane_draw(struct pane *pane, struct area area);

#endif
