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

/* Those that have any variance, the largest first. */
struct principal_components {
    size_t count;
    double total_variance;
    double *variances;     /* of a sample: divided by one less than the number of rows */
    struct reals loadings; /* a row for each; its largest is positive */
    struct reals scores;   /* a row for each of the matrix's */
};

/* Centres the columns, and does not scale them. It needs two rows or more. */
struct principal_components principal_components_of(const struct reals *matrix);
void principal_components_free(struct principal_components *components);

/* A cluster is a row, or else the merge that its number exceeds the number of rows by. */
struct merge {
    size_t left; /* the lower number */
    size_t right;
    double distance;
    size_t size;
};

/* Average linkage (UPGMA): one merge fewer than rows, the closest first. The caller frees them. */
struct merge *average_linkage(const struct reals *matrix);

#endif
