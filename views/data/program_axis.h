/*
 * An axis in program order: one thread's outline laid over columns, each loop's body once. A scope
 * is shown as in one visit, which is the one at the peak if there is one, and else the first.
 */
#ifndef VIEWS_DATA_PROGRAM_AXIS_H
#define VIEWS_DATA_PROGRAM_AXIS_H

#include "store/store.h"
#include "views/data/outline.h"

/* The nodes from `node` to `end_node`: a scope, some statements, or siblings that lack room. */
struct program_bar {
    uint32_t
        outer; /* `node`, or the first of the scopes around it that have nothing else in view */
    uint32_t node;
    uint32_t end_node;
    int first; /* columns */
    int end;
    int row;
    bool is_leaf;
    struct interval when; /* of a leaf: the time that it shows */
};

struct shown_visit {
    bool is_known;
    bool found;
    uint64_t index; /* in its series */
    struct interval when;
};

struct program_axis {
    struct store *store;
    track_id track;
    position anchor; /* the time of the peak, or 0 */
    struct outline outline;
    struct interval window;       /* the nodes in view, beside their ancestors */
    VEC(struct program_bar) bars; /* in preorder */
    int rows;

    struct shown_visit *visits; /* by node */
    double *claims;             /* by node: to the columns */
    bool *wanted;               /* by context; all false between calls */
};

/* Whether it says what each scope reads and writes, and is not too wide to lay out at once. */
bool trace_suits_program_order(const struct model *model);

/* The first thread with scopes in a process, or else in any; 0 if there is none. */
track_id program_axis_thread(const struct model *model, process_id process);

/* `space` may be 0. With `all`, the outline leaves nothing out. Close the result. */
struct program_axis program_axis_open(struct store *store, track_id track, space_id space,
                                      bool all);
void program_axis_close(struct program_axis *axis);

/* Lists the bars for the window, and for what the outline's tree has collapsed. */
void program_axis_lay_out(struct program_axis *axis, int columns);

/* The visit that a node shows. For statements, it has only a time. */
struct shown_visit program_axis_visit(struct program_axis *axis, uint32_t node);

/* The innermost bar that shows a node; NULL if it is out of view, or holds the main loop. */
const struct program_bar *program_axis_bar(const struct program_axis *axis, uint32_t node);

static inline bool program_bar_is_crowd(const struct program_axis *axis,
                                        const struct program_bar *bar)
{
    return bar->end_node > axis->outline.tree.nodes.items[bar->node].end;
}

#endif
