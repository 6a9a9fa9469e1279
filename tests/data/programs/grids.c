/* Pointers that pass through fields, tables, globals and function pointers.  usage: grids SIDE */
#include <stdlib.h>
#include <string.h>

struct grid {
    int side;
    double **rows;
    float *weights;
};

static struct grid *current;

static void *checked(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        exit(1);
    return block;
}

static void make(struct grid *grid, int side)
{
    struct grid made = {side, checked(side * sizeof(double *)), calloc(side, sizeof(float))};
    for (int y = 0; y < side; y++)
        made.rows[y] = checked(side * sizeof(double));
    *grid = made;
}

static void clear(void)
{
    for (int y = 0; y < current->side; y++)
        memset(current->rows[y], 0, current->side * sizeof(double));
}

static void weigh(void)
{
    double *sums = checked(3 * current->side * sizeof(double));
    for (int y = 0; y < current->side; y++)
        sums[y] = current->weights[y] * current->rows[y][0];
    free(sums);
}

static void release(struct grid *grid)
{
    for (int y = 0; y < grid->side; y++)
        free(grid->rows[y]);
    free(grid->rows);
    free(grid->weights);
}

static void (*const steps[])(void) = {clear, weigh};

int main(int argc, char **argv)
{
    const int side = argc > 1 ? atoi(argv[1]) : 8;
    struct grid fine, coarse;
    make(&fine, side);
    make(&coarse, side / 2);
    current = &coarse;
    steps[0]();
    release(&coarse);
    current = &fine;
    for (int step = 0; step < 2; step++)
        steps[step]();
    release(&fine);
    return 0;
}
