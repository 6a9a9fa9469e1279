/* Numerical kernels: kernels NAME SIZE REPEATS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline)) static void

KERNEL gemm(int n, const double *a, const double *b, double *restrict c)
{
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL jacobi(int n, const double *from, double *restrict to)
{
    _Pragma("omp parallel for") for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            to[i * n + j] = 0.25 * (from[(i - 1) * n + j] + from[(i + 1) * n + j] +
                                    from[i * n + j - 1] + from[i * n + j + 1]);
}

KERNEL transpose(int n, const double *from, double *restrict to)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            to[i * n + j] = from[j * n + i];
}

KERNEL triangle(int n, const double *a, double *restrict x)
{
    for (int i = n - 1; i >= 0; i--)
        for (int j = i; j >= 0; j--)
            x[i] += a[i * n + j];
}

KERNEL spmv(int rows, const int *starts, const int *columns, const double *values, const double *x,
            double *restrict y)
{
    for (int row = 0; row < rows; row++) {
        double sum = 0;
        for (int at = starts[row]; at < starts[row + 1]; at++)
            sum += values[at] * x[columns[at]];
        y[row] = sum;
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const int all = strcmp(argv[1], "all") == 0;
    const int n = atoi(argv[2]);
    const int cells = n * n;
    const int rows = cells / 8;
    double *a = malloc(cells * sizeof *a);
    double *b = malloc(cells * sizeof *b);
    double *c = calloc(cells, sizeof *c);
    int *starts = malloc((rows + 1) * sizeof *starts);
    int *columns = malloc(cells * sizeof *columns);
    for (int at = 0; at < cells; at++) {
        a[at] = at % 7;
        b[at] = at % 5;
        columns[at] = (int)(at * 2654435761u % (unsigned)cells);
    }
    for (int row = 0; row <= rows; row++)
        starts[row] = 8 * row - row % 3;

    for (int repeat = atoi(argv[3]); repeat > 0; repeat--) {
        if (all || strcmp(argv[1], "gemm") == 0)
            gemm(n, a, b, c);
        if (all || strcmp(argv[1], "jacobi") == 0) {
            jacobi(n, a, c);
            jacobi(n, c, a);
        }
        if (all || strcmp(argv[1], "transpose") == 0)
            transpose(n, a, c);
        if (all || strcmp(argv[1], "triangle") == 0)
            triangle(n, a, c);
        if (all || strcmp(argv[1], "spmv") == 0)
            spmv(rows, starts, columns, a, b, c);
    }
    double sum = 0;
    for (int at = 0; at < cells; at++)
        sum += c[at];
    printf("%g\n", sum);
    free(columns);
    free(starts);
    free(c);
    free(b);
    free(a);
    return 0;
}
