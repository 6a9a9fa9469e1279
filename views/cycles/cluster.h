/* Clustering and principal component analysis (PCA) of workloads by their cycle stacks. */
#ifndef VIEWS_CYCLES_CLUSTER_H
#define VIEWS_CYCLES_CLUSTER_H

#include "views/cycles/bars.h"
#include "views/cycles/runs.h"
#include "views/cycles/statistics.h"
#include "views/table/table.h"

/* In the matrices, a row is a run, in the order given, and a column is a part. */
struct clustering {
    const struct runs *runs;
    struct reals shares;
    struct principal_components components;
    struct merge *merges;
    size_t *leaves; /* the runs, in the dendrogram's order */
    size_t cluster_count;
    size_t *cluster_of;         /* by run; numbered from 1 in the order of the leaves */
    struct cycle_stack typical; /* the mean of the shares */
    struct bytes warnings;
};

/* Borrows at least two runs, after runs_unify(). Cuts the tree at the largest gap in distance. */
struct clustering cluster_compute(const struct runs *runs);
void cluster_free(struct clustering *clustering);

/* Cuts the tree into `count` clusters, clamped to between 1 and the number of runs. */
void cluster_cut(struct clustering *clustering, size_t count);

/* The other run whose shares are closest to those of `run`. */
size_t cluster_nearest(const struct clustering *clustering, size_t run);

/* cluster_draw.c. `chosen` is the run to highlight; out of range for none. */

/* Draws a heading, then the leaves from `first` on: mark, name, cluster, bar and tree. */
void cluster_draw_tree(const struct clustering *clustering, struct area area, size_t first,
                       size_t chosen);

/* Draws the scores of the first two components. */
void cluster_draw_plot(const struct clustering *clustering, struct area area, size_t chosen);

/* Draws the variance explained and the loadings, the strongest parts first. */
void cluster_draw_loadings(const struct clustering *clustering, struct area area);

/* cluster_print.c */
void cluster_print(const struct clustering *clustering, enum table_style style, FILE *out);

#endif
