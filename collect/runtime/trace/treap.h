/* An intrusive treap of disjoint address ranges, ordered by start. */
#ifndef COLLECT_RUNTIME_TRACE_TREAP_H
#define COLLECT_RUNTIME_TRACE_TREAP_H

#include <stdint.h>

struct treap_node {
    uint64_t start;
    uint64_t size;
    struct treap_node *below;
    struct treap_node *above;
};

/* The nearest that starts at or below an address, and above it. Either may be NULL. */
struct neighbours {
    struct treap_node *below;
    struct treap_node *above;
};

struct neighbours treap_around(struct treap_node *root, uint64_t address);

/* No other node may have the same start. */
void treap_insert(struct treap_node **root, struct treap_node *node);

/* `node` must be in the treap. */
void treap_remove(struct treap_node **root, struct treap_node *node);

#endif
