/*
 * The dataflow pane, shared by its files:
 *
 *   dataflow.c    takes the actions, and describes the selection
 *   flows.c       finds the producers and consumers of a row
 *   draw.c        draws the rows, with what each reads and writes
 *   neighbours.c  draws the selection's producers and consumers as a graph
 *   lanes.c       draws the other layout: a lane for each buffer
 */
#ifndef VIEWS_PANES_DATAFLOW_DATAFLOW_H
#define VIEWS_PANES_DATAFLOW_DATAFLOW_H

#include "views/data/outline.h"
#include "views/data/scope_times.h"
#include "views/panes/pane.h"
#include "views/text/short_names.h"

/* The data that one node reads from another through one buffer, on all chosen ranks. */
struct flow {
    uint32_t from;
    uint32_t to;
    uint32_t carrier; /* the loop that carries it, or TREE_NONE */
    buffer_group_id group;
    uint64_t bytes; /* may be UNKNOWN */
    double weight;
    bool is_estimate;
};

typedef VEC(struct flow) flow_list;

struct dataflow {
    struct pane *pane;
    struct view *view;
    const struct model *model;

    struct outline outline;
    flow_list flows;
    struct buffer_names names;
    struct scope_times times;
    struct map choice_of_context; /* collapsed or expanded by the user; survives a rebuild */

    buffer_group_id group; /* the selected buffer, or 0 */
    bool shows_lanes;
    size_t first_lane;
};

/* flows.c */

void dataflow_list_flows(struct dataflow *dataflow);

/*
 * The flows that bring data into a node, or with `outward` take it out. Their far end is the row
 * that shows it. Those of one row lie together, and the largest come first. Free the result.
 */
flow_list dataflow_crossing(const struct dataflow *dataflow, uint32_t node, bool outward);

static inline uint32_t flow_far_end(const struct flow *flow, bool outward)
{
    return outward ? flow->to : flow->from;
}

/* A node's uses in the order shown: what it reads from others, then the rest. Free the result. */
outline_uses dataflow_uses(const struct dataflow *dataflow, uint32_t node);

/* draw.c */

void dataflow_draw(struct pane *pane, struct area area);

struct label dataflow_buffer_label(const struct dataflow *dataflow, buffer_group_id group,
                                   int width);

/* Whether a row shows uses. Those of an expanded one are on the rows below. */
static inline bool dataflow_row_has_uses(const struct dataflow *dataflow, uint32_t node)
{
    const struct tree *tree = &dataflow->outline.tree;
    return tree->nodes.items[node].collapsed || tree_is_leaf(tree, node);
}

/* neighbours.c */

void dataflow_draw_neighbours(const struct dataflow *dataflow, struct area area);

/* lanes.c */

typedef VEC(buffer_group_id) lane_list;

/* The buffers of the rows in view, in the order of their first use there. Free the result. */
lane_list dataflow_lanes(const struct dataflow *dataflow);

/* `area` has the headings above the list's rows, which must have been placed. */
void dataflow_draw_lanes(struct dataflow *dataflow, struct area area, int heading_rows);

#endif
