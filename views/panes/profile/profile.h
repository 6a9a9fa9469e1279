/* The profile pane, shared by profile.c (actions), calls.c (the tree) and draw.c. */
#ifndef VIEWS_PANES_PROFILE_PROFILE_H
#define VIEWS_PANES_PROFILE_PROFILE_H

#include "views/panes/pane.h"
#include "views/reports/profile.h"

enum profile_shape {
    SHAPE_TOP_DOWN,
    SHAPE_FLAME,
    SHAPE_BOTTOM_UP,
    SHAPE_FLAT,
    SHAPE_COUNT
};

enum profile_order {
    PROFILE_BY_TOTAL,
    PROFILE_BY_SELF,
    PROFILE_BY_CALLS,
    PROFILE_BY_SPREAD, /* of the slowest rank over the mean; only where ranks are shown */
    PROFILE_BY_NAME,
    PROFILE_ORDER_COUNT
};

/* A time, or the weight of samples. Approximate if some scopes are untimed; see profile_row. */
struct amount {
    uint64_t value;
    bool is_approximate;
    bool is_estimate;
};

static inline bool amount_is_known(struct amount amount)
{
    return amount.value != UNKNOWN && (amount.value || !amount.is_approximate);
}

/* A site, reached by one path. Bottom-up, its total is that path's part of the root's self. */
struct call_node {
    site_id site;
    context_id context; /* the heaviest of those that it merges */
    bool ranks_last;
    struct amount total;
    struct amount self;
    uint64_t calls; /* or samples; may be UNKNOWN */
};

struct call_tree {
    struct pane *pane;
    const struct model *model;
    enum profile_shape shape;
    enum profile_order order;
    bool reversed;

    struct profile flat;
    struct map flat_row_of_site; /* + 1 */
    uint64_t whole;              /* what percentages are of */

    struct tree tree;
    VEC(struct call_node) nodes;
    uint32_t flame_root; /* TREE_NONE to show all roots */
};

/* Computes the values for the shared range and tracks, and builds the present shape's tree. */
void call_tree_build(struct call_tree *calls);

/* A site's row of the flat profile, or NULL. */
const struct profile_row *call_tree_flat_row(const struct call_tree *calls, site_id site);

/* One of a row's times or weights, which may be UNKNOWN. */
struct label call_tree_label_value(const struct call_tree *calls, const struct profile_row *row,
                                   uint64_t value);

void call_tree_draw(struct pane *pane, struct area area);
void call_tree_click(struct pane *pane, int x, int y);

#endif
