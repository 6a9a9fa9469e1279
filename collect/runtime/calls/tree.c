#include "collect/runtime/calls/tree.h"

#include "collect/runtime/calls/guard.h"

struct addition {
    struct call_tree *tree;
    struct call_arena_key key;
    struct call_node *node;
};

void call_tree_init(struct call_tree *tree, struct call_arena *arena, uint32_t most_nodes)
{
    tree->arena = arena;
    tree->last = &tree->root;
    tree->most_nodes = most_nodes;
}

void call_tree_forget_code(struct call_tree *tree)
{
    call_arena_clear(tree->nodes);
    tree->known_code = (struct address_range){0};
}

/* This cannot wait until the node is logged, since its library may be unloaded by then. */
static void locate(struct call_tree *tree, struct call_node *node)
{
    const uintptr_t code = node->key.code;
    if (!range_holds(tree->known_code, code)) {
        struct thread *thread = runtime_enter();
        if (!thread)
            return;
        const struct code_place place = modules_locate(code);
        tree->known_code = modules_range_of(code);
        tree->known_module = place.module;
        tree->known_bias = code - (uintptr_t)place.address;
        runtime_leave(thread);
    }
    node->module = tree->known_module;
    node->address = code - tree->known_bias;
}

static void add(void *state)
{
    struct addition *addition = state;
    struct call_tree *tree = addition->tree;
    /* A signal handler may have added it in the meantime. */
    struct call_node *node =
        (struct call_node *)call_arena_find(tree->nodes, addition->key.code, addition->key.owner);
    if (node) {
        addition->node = node;
        return;
    }
    node =
        (struct call_node *)call_arena_add(tree->arena, &tree->nodes, addition->key, sizeof *node);
    if (!node) {
        tree->most_nodes = tree->last->number;
        return;
    }
    node->number = tree->last->number + 1;
    locate(tree, node);
    atomic_store_explicit(&tree->last->next, node, memory_order_release);
    tree->last = addition->node = node;
}

struct call_node *call_tree_add(struct call_tree *tree, const struct call_node *parent,
                                uintptr_t function)
{
    struct addition addition = {tree, {function, parent}, &tree->outside};
    if (parent != &tree->outside && tree->last->number < tree->most_nodes)
        guarded(add, &addition);
    return addition.node;
}
