/* Principal components and hierarchical clustering of the rows of a small matrix. */
#ifndef VIEWS_CYCLES_STATISTICS_H
#define VIEWS_CYCLES_STATISTICS_H

#include <stddef.h>

/* Stored by row. The owner frees `values`. */
struct reals {
    double *values;
    size_t rows;
    size_t columns;
};

static inline double *reals_at(const struct reals *reals, size_t row, size_t column)
{
    return &reals->values[row * reals->columns + column];
}

/* All zeros. */
struct reals reals_create(size_t rows, size_t columns);

/* The Euclidean distance between two rows. */
double reals_distance(const struct reals *reals, size_t one, size_t other);

/* The components with nonzero variance, largest first. */
struct principal_components {
    size_t count;
    double total_variance;
    double *variances;     /* sample variances: divided by rows - 1 */
    struct reals loadings; /* a row per component; its largest entry is positive */
    struct reals scores;   /* a row per row of the input */
};

/* Centres the columns, and does not scale them. It needs two rows or more. */
struct principal_components principal_components_of(const struct reals *matrix);
void principal_components_free(struct principal_components *components);

/* As in SciPy's linkage matrix: cluster n is row n if n < rows, and else merge n - rows. */
struct merge {
    size_t left; /* the lower number */
    size_t right;
    double distance;
    size_t size;
};

/* Average linkage (UPGMA): one merge fewer than rows, the closest first. The caller frees them. */
struct merge *average_linkage(const struct reals *matrix);

#endif
