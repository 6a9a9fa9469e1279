/* What tracing is timed on: `kernels NAME` runs one for about half a second. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double *filled(int count)
{
    double *values = calloc((size_t)count, sizeof *values);
    if (!values)
        abort();
    for (int at = 0; at < count; at++)
        values[at] = at % 7;
    return values;
}

static void multiply(int size, const double *left, const double *right, double *product)
{
    for (int row = 0; row < size; row++)
        for (int inner = 0; inner < size; inner++)
            for (int column = 0; column < size; column++)
                product[row * size + column] +=
                    left[row * size + inner] * right[inner * size + column];
}

static void relax(int size, const double *from, double *to)
{
    for (int row = 1; row < size - 1; row++)
        for (int column = 1; column < size - 1; column++) {
            const int at = row * size + column;
            to[at] = (from[at - 1] + from[at + 1] + from[at - size] + from[at + size]) / 4;
        }
}

static void gather(int rows, const int *starts, const int *columns, const double *values,
                   const double *x, double *y)
{
    for (int row = 0; row < rows; row++) {
        double sum = 0;
        for (int at = starts[row]; at < starts[row + 1]; at++)
            sum += values[at] * x[columns[at]];
        y[row] = sum;
    }
}

/* A five-point stencil in compressed rows. */
static void multiply_sparse(int size, int rounds, const double *x, double *y)
{
    const int rows = size * size;
    const int offsets[] = {-size, -1, 0, 1, size};
    int *starts = calloc((size_t)rows + 1, sizeof *starts);
    int *columns = calloc((size_t)rows * 5, sizeof *columns);
    double *values = filled(rows * 5);
    if (!starts || !columns)
        abort();
    for (int row = 0; row < rows; row++) {
        starts[row + 1] = starts[row] + 5;
        for (int at = 0; at < 5; at++)
            columns[row * 5 + at] = (row + offsets[at] + rows) % rows;
    }
    for (int round = 0; round < rounds; round++)
        gather(rows, starts, columns, values, x, y);
    free(values);
    free(columns);
    free(starts);
}

static int position_of(const int *keys, int count, int key)
{
    int low = 0;
    while (count > 1) {
        low += keys[low + count / 2] <= key ? count / 2 : 0;
        count -= count / 2;
    }
    return low;
}

/* A loop with a call is no nest, so only bursts make it cheap. */
static void search(int count, int lookups, double *hits)
{
    int *keys = malloc(sizeof *keys * count);
    for (int at = 0; at < count; at++)
        keys[at] = 3 * at;
    for (int at = 0; at < lookups; at++)
        hits[position_of(keys, count, (int)(at * 7919U % (3U * count)))]++;
    free(keys);
}

int main(int count, char **words)
{
    const char *name = count > 1 ? words[1] : "";
    const int size = 398 + count; /* which the compiler cannot know */
    double *first = filled(size * size);
    double *second = filled(size * size);
    double *result = filled(size * size);
    for (int round = 0; strcmp(name, "gemm") == 0 && round < 30; round++)
        multiply(size, first, second, result);
    for (int round = 0; strcmp(name, "jacobi") == 0 && round < 5000; round++)
        relax(size, round % 2 ? first : result, round % 2 ? result : first);
    if (strcmp(name, "spmv") == 0)
        multiply_sparse(size, 800, first, result);
    if (strcmp(name, "search") == 0)
        search(size * 4, 200000000, result);
    printf("%g\n", result[size + 1]);
    free(result);
    free(second);
    free(first);
    return 0;
}
