/* One thread's calling context tree. Another thread may read it at any time, to log it. */
#ifndef COLLECT_RUNTIME_CALLS_TREE_H
#define COLLECT_RUNTIME_CALLS_TREE_H

#include "collect/runtime/calls/arena.h"
#include "collect/runtime/stacks/modules.h"

struct call_node {
    struct call_arena_key key; /* its function, and its parent */
    _Atomic uint64_t seen;
    _Atomic uint64_t unseen; /* the estimated further calls */

    _Atomic(struct call_node *) next; /* in the order of their numbers */
    uint64_t logged_seen;
    uint64_t address; /* within the module */
    uint32_t module;  /* 0 if it could not be looked up at once */
    uint32_t number;
};

struct call_tree {
    struct call_arena *arena;
    struct call_arena_table *nodes;
    struct call_node root;    /* the parent of the outermost functions */
    struct call_node outside; /* stands for all nodes that did not fit */
    struct call_node *last;
    uint32_t most_nodes;

    /* The module that was looked up last. */
    struct address_range known_code;
    uintptr_t known_bias;
    uint32_t known_module;
};

/* Sets up a zeroed tree. */
void call_tree_init(struct call_tree *tree, struct call_arena *arena, uint32_t most_nodes);

/* After dlclose(), addresses may be reused, so each gets a new node. */
void call_tree_forget_code(struct call_tree *tree);

/* The slow path of call_tree_child(). */
struct call_node *call_tree_add(struct call_tree *tree, const struct call_node *parent,
                                uintptr_t function);

/* The node of `function` when it is called from `parent`. Never NULL. */
static inline struct call_node *call_tree_child(struct call_tree *tree,
                                                const struct call_node *parent, uintptr_t function)
{
    struct call_arena_key *found = call_arena_find(tree->nodes, function, parent);
    return found ? (struct call_node *)found : call_tree_add(tree, parent, function);
}

/* Counts one call with a `weight` of at least 1. Only the tree's thread may call this. */
static inline void call_node_count(struct call_node *node, uint64_t weight)
{
    const uint64_t unseen = atomic_load_explicit(&node->unseen, memory_order_relaxed);
    atomic_store_explicit(&node->unseen, unseen + weight - 1, memory_order_relaxed);
    const uint64_t seen = atomic_load_explicit(&node->seen, memory_order_relaxed);
    atomic_store_explicit(&node->seen, seen + 1, memory_order_release);
}

#endif
