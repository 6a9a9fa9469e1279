/*
 * The dataflow pane, shared by its files:
 *
 *   dataflow.c  takes the actions, and describes the selection
 *   graph.c     builds the tree of scopes, with what each reads and writes
 *   lanes.c     gives each buffer a lane, and draws
 */
#ifndef VIEWS_PANES_DATAFLOW_DATAFLOW_H
#define VIEWS_PANES_DATAFLOW_DATAFLOW_H

#include "views/panes/pane.h"

/* A scope, or a sequence of its own statements between two of its children. */
struct flow_node {
    context_id context;
    site_id statement; /* the first of a sequence; 0 for a scope */
    bool is_statements;
    position first;
    size_t first_use; /* those of a subtree lie together in `uses` */
};

/* The accesses of one node to one buffer, or of several merged. */
struct flow_use {
    buffer_id buffer;
    bool read;
    bool written;
    bool write_is_read;  /* some of what it writes is read, or may be */
    bool carried;        /* a loop among the nodes carries the buffer */
    uint64_t read_bytes; /* may be UNKNOWN, as may written_bytes */
    uint64_t written_bytes;
};

/* The rows on which a buffer has its lane. */
struct lane_span {
    buffer_id buffer;
    size_t first_row;
    size_t last_row;
    size_t lane;
};

struct dataflow {
    struct pane *pane;
    struct view *view;
    const struct model *model;

    struct tree tree;
    VEC(struct flow_node) nodes;
    VEC(struct flow_use) uses;
    struct map choice_of_context; /* collapsed or expanded by the user; survives a rebuild */

    VEC(struct lane_span) spans; /* by first row */
    size_t lane_count;
    size_t lanes_that_fit; /* as last drawn */
    size_t first_lane;
    buffer_id buffer; /* the selected one */
};

/* graph.c */

void dataflow_build(struct dataflow *dataflow);

/* The uses of a node, and with `with_subtree` of its descendants: those from `*first` to the
 * result. */
size_t dataflow_uses(const struct dataflow *dataflow, uint32_t node, bool with_subtree,
                     size_t *first);

/* Those of one buffer, merged. */
struct flow_use dataflow_use(const struct dataflow *dataflow, uint32_t node, bool with_subtree,
                             buffer_id buffer);

/* Whether an edge brings data into a node from outside it, or with `outward` takes it out. */
bool dataflow_crosses(const struct dataflow *dataflow, uint32_t node, const struct edge *edge,
                      bool outward);

/* The node at the reading or the writing end of an edge, or TREE_NONE if it is not in the tree. */
uint32_t dataflow_end_of(const struct dataflow *dataflow, const struct edge *edge, bool reader);

/* lanes.c */

void dataflow_assign_lanes(struct dataflow *dataflow);

/* The lane span of a buffer, or NULL. */
const struct lane_span *dataflow_lane_span(const struct dataflow *dataflow, buffer_id buffer);

void dataflow_draw(struct pane *pane, struct area area);

#endif
