/* Stretches of addresses that do not overlap, in order. The owner of each holds its memory. */
#ifndef COLLECT_RUNTIME_TRACE_TREAP_H
#define COLLECT_RUNTIME_TRACE_TREAP_H

#include <stdint.h>

struct stretch {
    uint64_t start;
    uint64_t size;
    struct stretch *below;
    struct stretch *above;
};

/* The nearest that starts at or below an address, and above it. Either may be NULL. */
struct neighbours {
    struct stretch *below;
    struct stretch *above;
};

struct neighbours treap_around(struct stretch *root, uint64_t address);

/* No other has the same start. */
void treap_insert(struct stretch **root, struct stretch *stretch);

/* It is in the treap. */
void treap_remove(struct stretch **root, struct stretch *stretch);

#endif
