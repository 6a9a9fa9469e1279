/* A tree of collapsible rows. A pane keeps its own data in an array parallel to `nodes`. */
#ifndef VIEWS_DRAW_TREE_H
#define VIEWS_DRAW_TREE_H

#include <stdint.h>

#include "base/vec.h"
#include "views/draw/canvas.h"

#define TREE_NONE UINT32_MAX

struct tree_node {
    uint32_t parent; /* TREE_NONE for a root */
    uint32_t end;    /* its descendants are the nodes after it and before this one */
    uint32_t depth;
    bool collapsed;
    bool has_unread; /* children, which the pane has not added */
};

/* A zeroed one is empty. */
struct tree {
    VEC(struct tree_node) nodes; /* parents before their children, in the order shown */
    VEC(uint32_t) rows;          /* the nodes that no collapsed ancestor hides */
};

/* Appends a child of `parent`, which must be the last node or one of its ancestors. */
uint32_t tree_add(struct tree *tree, uint32_t parent, bool collapsed);

/* Completes the tree after the last tree_add(), and lists its rows. */
void tree_finish(struct tree *tree);

/* Lists the rows again after `collapsed` has changed. */
void tree_list_rows(struct tree *tree);

static inline bool tree_is_leaf(const struct tree *tree, uint32_t node)
{
    return tree->nodes.items[node].end == node + 1 && !tree->nodes.items[node].has_unread;
}

/* The row that shows a node: its own, or that of the ancestor that hides it. */
size_t tree_row_of(const struct tree *tree, uint32_t node);

/* Each changes what is collapsed, and returns the row on which the cursor then belongs. */
size_t tree_reveal(struct tree *tree, uint32_t node);
size_t tree_toggle(struct tree *tree, size_t row); /* on a leaf, collapses its parent */
size_t tree_toggle_all(struct tree *tree, size_t row);

/* Draws the indentation and the expand mark, within `width` cells. Returns the next column. */
int tree_draw_indent(const struct tree *tree, uint32_t node, struct area line, int x, int width);

void tree_free(struct tree *tree);

#endif
