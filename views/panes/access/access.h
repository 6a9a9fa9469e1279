/*
 * The access pane, shared by its files:
 *
 *   access.c    takes the actions, and keeps the selection
 *   rows.c      groups and sorts the accesses
 *   describe.c  describes the selection
 *   draw.c      draws the rows
 *   plot.c      draws the offsets of one visit to the selected loop
 */
#ifndef VIEWS_PANES_ACCESS_ACCESS_H
#define VIEWS_PANES_ACCESS_ACCESS_H

#include "views/findings/findings.h"
#include "views/panes/pane.h"
#include "views/reports/access.h"
#include "views/text/short_names.h"

enum access_grouping {
    IN_LOOPS,
    IN_BUFFERS,
    IN_FUNCTIONS,
    ACCESS_GROUPING_COUNT
};

enum access_order {
    BY_WASTE,
    BY_TIME,
    BY_TRAFFIC,
    BY_ACCESSES,
    BY_MISSES,
    BY_NAME,
    ACCESS_ORDER_COUNT
};

/* A group, or one of its lines. */
struct access_entry {
    uint64_t group; /* its key */
    bool is_group;
    struct access_row sum; /* its pattern is that of the line that wastes most */
    uint64_t writes;
    uint64_t of_class[CLASS_COUNT];
    /* Of a loop over the whole run, where the trace counts them. */
    uint64_t flops;
    uint32_t vector_bits;
};

static inline uint64_t access_waste(const struct access_entry *entry)
{
    const struct line_traffic traffic = entry->sum.traffic;
    return traffic.fetched == UNKNOWN ? 0 : traffic.fetched - MIN(traffic.fetched, traffic.used);
}

struct access_list {
    struct pane *pane;
    const struct model *model;
    enum access_grouping grouping;
    enum access_order order;
    bool reversed;
    size_t cache_levels; /* that have misses to show */
    bool has_traffic;

    struct tree tree;
    VEC(struct access_entry) entries; /* parallel to the tree's nodes */
    struct buffer_names names;
    struct scope_times times;
    int zoom; /* of the plot, which halves its iterations with each step */

    bool has_findings; /* they are computed when a wasteful row is first selected */
    finding_list findings;
};

/* rows.c */

/* Lists the entries again, and keeps expanded groups expanded. */
void access_list_entries(struct access_list *access);

/* The entry under the cursor. There must be rows. */
const struct access_entry *access_selected(const struct access_list *access);

/* The name that an entry's row starts with, in at most `width` cells. */
struct label access_label(const struct access_list *access, const struct access_entry *entry,
                          int width);

/* describe.c, draw.c, plot.c */

void access_describe(struct pane *pane, struct status *status);
void access_details(struct pane *pane, struct bytes *out);

/* The finding about the selection, or NULL. */
const struct finding *access_finding(struct access_list *access);

void access_draw(struct pane *pane, struct area area);
void access_draw_plot(const struct access_list *access, struct area area);

#endif
