/*
 * The access pane, shared by its files:
 *
 *   access.c    takes the actions, and keeps the selection
 *   rows.c      groups and sorts the accesses
 *   describe.c  describes the selection
 *   draw.c      draws the rows and the plot
 */
#ifndef VIEWS_PANES_ACCESS_ACCESS_H
#define VIEWS_PANES_ACCESS_ACCESS_H

#include "views/panes/pane.h"
#include "views/reports/access.h"

/* What rows are sorted by. The classes follow `enum access_class`, from CLASS_CONSTANT on. */
enum access_order {
    BY_ACCESSES,
    BY_CONSTANT,
    BY_LINEAR,
    BY_STRIDED,
    BY_INDIRECT,
    BY_READS,
    BY_WRITES,
    BY_MISSES,
    BY_NAME,
    ACCESS_ORDER_COUNT
};

/* A group, which is a buffer or a function, or one of its lines. */
struct access_entry {
    uint32_t group; /* its key: the buffer, or the function's name */
    bool is_group;
    pattern_id pattern; /* of a group, its busiest */
    uint64_t reads;
    uint64_t writes;
    uint64_t of_class[CLASS_COUNT];
    uint64_t misses[ACCESS_CACHE_LEVELS];
};

static inline uint64_t access_count(const struct access_entry *entry)
{
    return count_add(entry->reads, entry->writes);
}

struct access_list {
    struct pane *pane;
    const struct model *model;
    bool by_function;
    enum access_order order;
    bool reversed;
    size_t cache_levels; /* that have misses to show */
    struct tree tree;
    VEC(struct access_entry) entries; /* parallel to the tree's nodes */
    uint64_t busiest;                 /* the accesses of the largest group */
    struct interval window;           /* of the plot */
};

/* rows.c */

/* Lists the entries again, and keeps expanded groups expanded. */
void access_list_entries(struct access_list *access);

/* The entry under the cursor. There must be rows. */
const struct access_entry *access_selected(const struct access_list *access);

/* The name that an entry's row shows. */
struct label access_label(const struct access_list *access, const struct access_entry *entry);

/* describe.c, draw.c */

void access_describe(struct pane *pane, struct status *status);
void access_details(struct pane *pane, struct bytes *out);
void access_draw(struct pane *pane, struct area area);

#endif
