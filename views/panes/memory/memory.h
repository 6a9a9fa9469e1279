/* The memory pane: hosts with their ranks, and devices, each against its limit. */
#ifndef VIEWS_PANES_MEMORY_MEMORY_H
#define VIEWS_PANES_MEMORY_MEMORY_H

#include "base/map.h"
#include "views/memory/usage.h"
#include "views/panes/pane.h"

struct memory_row {
    const struct usage *usage;
    bool is_nested; /* a rank under its host */
    bool is_collapsed;
};

struct memory_view {
    usage_list usages[USAGE_GROUPING_COUNT];
    VEC(struct memory_row) rows;
    struct map collapsed_hosts;
    bool is_flat; /* ranks alone, the largest first */
    struct bytes diagnosis;
};

/* draw.c */
void memory_draw(struct pane *pane, struct area area);

#endif
