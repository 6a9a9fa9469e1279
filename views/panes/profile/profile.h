/* The profile pane, shared by profile.c (actions), calls.c (the tree) and draw.c. */
#ifndef VIEWS_PANES_PROFILE_PROFILE_H
#define VIEWS_PANES_PROFILE_PROFILE_H

#include "store/writer.h"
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
    PROFILE_BY_GPU_TIME, /* only where it is shown */
    PROFILE_BY_SPREAD,   /* of the slowest rank over the mean; only where ranks are shown */
    PROFILE_BY_NAME,
    PROFILE_ORDER_COUNT
};

static inline bool amount_is_known(struct amount amount)
{
    return amount.value != UNKNOWN && (amount.value || !amount.is_approximate);
}

struct call_tree {
    struct pane *pane;
    const struct model *model;
    enum profile_shape shape;
    enum profile_order order;
    bool reversed;

    struct profile flat; /* by site; without rows while the stored ones serve */
    uint64_t whole;      /* what percentages are of */

    struct map gpu_times; /* what each has launched: top-down by context, and else by site */

    struct tree tree;
    VEC(struct call_node) nodes;
    uint32_t flame_root; /* TREE_NONE to show all roots */
};

/* Computes the values for the shared range and tracks, and builds the present shape's tree. */
void call_tree_build(struct call_tree *calls);

/* Computes the whole run's tree and flat profile, and stores them. */
void call_tree_write_rankings(struct store_writer *writer, struct rankings *rankings);

/* A site's row of the flat profile, or NULL. */
const struct profile_row *call_tree_flat_row(const struct call_tree *calls, site_id site);

/* The time of the GPU work that a node has launched; UNKNOWN for a caller in the bottom-up tree. */
uint64_t call_tree_gpu_time(const struct call_tree *calls, const struct call_node *node,
                            bool is_root);

/* One of a row's times or weights, which may be UNKNOWN. */
struct label call_tree_label_value(const struct call_tree *calls, const struct profile_row *row,
                                   uint64_t value);

void call_tree_draw(struct pane *pane, struct area area);
void call_tree_click(struct pane *pane, int x, int y);

#endif
