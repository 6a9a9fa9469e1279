#include "views/draw/tree.h"

#include "base/number.h"

uint32_t tree_add(struct tree *tree, uint32_t parent, bool collapsed)
{
    const uint32_t node = (uint32_t)tree->nodes.count;
    const uint32_t depth = parent == TREE_NONE ? 0 : tree->nodes.items[parent].depth + 1;
    vec_push(&tree->nodes, (struct tree_node){parent, node + 1, depth, collapsed, false});
    return node;
}

void tree_finish(struct tree *tree)
{
    struct tree_node *nodes = tree->nodes.items;
    for (size_t node = tree->nodes.count; node-- > 0;)
        if (nodes[node].parent != TREE_NONE)
            nodes[nodes[node].parent].end = MAX(nodes[nodes[node].parent].end, nodes[node].end);
    tree_list_rows(tree);
}

void tree_list_rows(struct tree *tree)
{
    tree->rows.count = 0;
    for (uint32_t node = 0; node < tree->nodes.count;) {
        vec_push(&tree->rows, node);
        node = tree->nodes.items[node].collapsed ? tree->nodes.items[node].end : node + 1;
    }
}

size_t tree_row_of(const struct tree *tree, uint32_t node)
{
    size_t after;
    BISECT(after, 1, tree->rows.count, tree->rows.items[after] <= node);
    return after - 1;
}

size_t tree_reveal(struct tree *tree, uint32_t node)
{
    for (uint32_t above = tree->nodes.items[node].parent; above != TREE_NONE;
         above = tree->nodes.items[above].parent)
        tree->nodes.items[above].collapsed = false;
    tree_list_rows(tree);
    return tree_row_of(tree, node);
}

size_t tree_toggle(struct tree *tree, size_t row)
{
    uint32_t node = tree->rows.items[row];
    if (tree_is_leaf(tree, node) && tree->nodes.items[node].parent != TREE_NONE)
        node = tree->nodes.items[node].parent;
    tree->nodes.items[node].collapsed = !tree->nodes.items[node].collapsed;
    tree_list_rows(tree);
    return tree_row_of(tree, node);
}

size_t tree_toggle_all(struct tree *tree, size_t row)
{
    const uint32_t current = tree->rows.items[row];
    const bool all_shown = tree->rows.count == tree->nodes.count;
    vec_each (struct tree_node, node, &tree->nodes)
        node->collapsed = all_shown;
    tree_list_rows(tree);
    return tree_row_of(tree, current);
}

int tree_draw_indent(const struct tree *tree, uint32_t node, struct area line, int x, int width)
{
    /* If the indentation does not fit, the depth is drawn as a number. */
    const uint32_t depth = tree->nodes.items[node].depth;
    x += (int)MIN(depth, (uint32_t)MAX(width - 2, 0));
    if ((int)depth > width - 2)
        draw_before(line, x, 0, COLOUR_FAINT, label_printf("%u", (unsigned)depth).text);
    if (!tree_is_leaf(tree, node))
        draw_glyph(line, x, 0, COLOUR_FAINT,
                   tree->nodes.items[node].collapsed ? GLYPH_COLLAPSED : GLYPH_EXPANDED);
    return x + 2;
}

void tree_free(struct tree *tree)
{
    vec_free(&tree->nodes);
    vec_free(&tree->rows);
}
