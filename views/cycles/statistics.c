#include "views/cycles/statistics.h"

#include <math.h>
#include <stdbool.h>

#include "base/alloc.h"
#include "base/vec.h"

/* A variance below this share of the total, or below its square, is rounding error. */
#define NEGLIGIBLE 1e-12

enum {
    /* Jacobi's method converges quadratically, and needs about ten. */
    MOST_SWEEPS = 64
};

struct reals reals_create(size_t rows, size_t columns)
{
    return (struct reals){alloc_zeroed(rows * columns, sizeof(double)), rows, columns};
}

double reals_distance(const struct reals *reals, size_t one, size_t other)
{
    double squares = 0;
    for (size_t column = 0; column < reals->columns; column++)
        squares += pow(*reals_at(reals, one, column) - *reals_at(reals, other, column), 2);
    return sqrt(squares);
}

/* Principal components */

static struct reals centred(const struct reals *matrix)
{
    const struct reals result = reals_create(matrix->rows, matrix->columns);
    for (size_t column = 0; column < matrix->columns; column++) {
        double mean = 0;
        for (size_t row = 0; row < matrix->rows; row++)
            mean += *reals_at(matrix, row, column) / (double)matrix->rows;
        for (size_t row = 0; row < matrix->rows; row++)
            *reals_at(&result, row, column) = *reals_at(matrix, row, column) - mean;
    }
    return result;
}

static double column_product(const struct reals *matrix, size_t one, size_t other)
{
    double sum = 0;
    for (size_t row = 0; row < matrix->rows; row++)
        sum += *reals_at(matrix, row, one) * *reals_at(matrix, row, other);
    return sum;
}

static void rotate_columns(const struct reals *matrix, size_t one, size_t other, double angle)
{
    const double cosine = cos(angle);
    const double sine = sin(angle);
    for (size_t row = 0; row < matrix->rows; row++) {
        const double first = *reals_at(matrix, row, one);
        const double second = *reals_at(matrix, row, other);
        *reals_at(matrix, row, one) = cosine * first + sine * second;
        *reals_at(matrix, row, other) = cosine * second - sine * first;
    }
}

/*
 * One-sided Jacobi: turns pairs of columns until all are orthogonal. They are then the scores, and
 * the same turns make `axes`, which starts as the identity, the loadings.
 */
static void orthogonalise(const struct reals *data, const struct reals *axes)
{
    bool turned = true;
    for (int sweep = 0; turned && sweep < MOST_SWEEPS; sweep++) {
        turned = false;
        for (size_t one = 0; one < data->columns; one++) {
            for (size_t other = one + 1; other < data->columns; other++) {
                const double first = column_product(data, one, one);
                const double second = column_product(data, other, other);
                const double both = column_product(data, one, other);
                if (fabs(both) <= 1e-15 * sqrt(first * second) || fabs(both) < 1e-30)
                    continue;
                const double angle = atan2(2 * both, first - second) / 2;
                rotate_columns(data, one, other, angle);
                rotate_columns(axes, one, other, angle);
                turned = true;
            }
        }
    }
}

static size_t largest_at(const double *values, size_t count, size_t step)
{
    size_t largest = 0;
    for (size_t at = 1; at < count; at++)
        /* Of two that are equal but for rounding, the first wins on every machine. */
        if (fabs(values[at * step]) > fabs(values[largest * step]) * (1 + 1e-9))
            largest = at;
    return largest;
}

struct principal_components principal_components_of(const struct reals *matrix)
{
    const size_t width = matrix->columns;
    const struct reals data = centred(matrix);
    const struct reals axes = reals_create(width, width);
    for (size_t at = 0; at < width; at++)
        *reals_at(&axes, at, at) = 1;
    orthogonalise(&data, &axes);

    struct principal_components result = {.variances = NEW_ARRAY(double, width),
                                          .loadings = reals_create(width, width),
                                          .scores = reals_create(matrix->rows, width)};
    double *variances = NEW_ARRAY(double, width);
    for (size_t at = 0; at < width; at++) {
        variances[at] = column_product(&data, at, at) / (double)(matrix->rows - 1);
        result.total_variance += variances[at];
    }
    for (; result.count < width; result.count++) {
        const size_t next = largest_at(variances, width, 1);
        if (variances[next] <= NEGLIGIBLE * fmax(result.total_variance, NEGLIGIBLE))
            break;
        const size_t strongest = largest_at(reals_at(&axes, 0, next), width, width);
        const double sign = *reals_at(&axes, strongest, next) < 0 ? -1 : 1;
        result.variances[result.count] = variances[next];
        variances[next] = 0;
        /* Adding 0 turns a -0 into 0. */
        for (size_t at = 0; at < width; at++)
            *reals_at(&result.loadings, result.count, at) = sign * *reals_at(&axes, at, next) + 0.0;
        for (size_t row = 0; row < matrix->rows; row++)
            *reals_at(&result.scores, row, result.count) = sign * *reals_at(&data, row, next) + 0.0;
    }
    free(variances);
    free(axes.values);
    free(data.values);
    return result;
}

void principal_components_free(struct principal_components *components)
{
    free(components->variances);
    free(components->loadings.values);
    free(components->scores.values);
}

/* Clustering */

/* Each slot holds a cluster until that is merged into a lower slot. */
struct linkage {
    struct reals distances;
    size_t *cluster;
    size_t *size; /* 0 for an empty slot */
};

static void find_closest(const struct linkage *linkage, size_t *low, size_t *high)
{
    double least = INFINITY;
    for (size_t one = 0; one < linkage->distances.rows; one++) {
        for (size_t other = one + 1; linkage->size[one] && other < linkage->distances.rows;
             other++) {
            if (linkage->size[other] && *reals_at(&linkage->distances, one, other) < least) {
                least = *reals_at(&linkage->distances, one, other);
                *low = one;
                *high = other;
            }
        }
    }
}

struct merge *average_linkage(const struct reals *matrix)
{
    const size_t count = matrix->rows;
    const struct linkage linkage = {reals_create(count, count), NEW_ARRAY(size_t, count),
                                    NEW_ARRAY(size_t, count)};
    const struct reals *distances = &linkage.distances;
    for (size_t one = 0; one < count; one++) {
        linkage.cluster[one] = one;
        linkage.size[one] = 1;
        for (size_t other = 0; other < count; other++)
            *reals_at(distances, one, other) = reals_distance(matrix, one, other);
    }
    struct merge *merges = NEW_ARRAY(struct merge, count);
    for (size_t done = 0; done + 1 < count; done++) {
        size_t low = 0;
        size_t high = 0;
        find_closest(&linkage, &low, &high);
        const size_t size = linkage.size[low] + linkage.size[high];
        merges[done] = (struct merge){MIN(linkage.cluster[low], linkage.cluster[high]),
                                      MAX(linkage.cluster[low], linkage.cluster[high]),
                                      *reals_at(distances, low, high), size};
        for (size_t other = 0; other < count; other++)
            *reals_at(distances, low, other) = *reals_at(distances, other, low) =
                (*reals_at(distances, low, other) * (double)linkage.size[low] +
                 *reals_at(distances, high, other) * (double)linkage.size[high]) /
                (double)size;
        linkage.cluster[low] = count + done;
        linkage.size[low] = size;
        linkage.size[high] = 0;
    }
    free(linkage.distances.values);
    free(linkage.cluster);
    free(linkage.size);
    return merges;
}
