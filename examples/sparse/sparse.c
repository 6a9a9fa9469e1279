/*
 * Conjugate gradients for Poisson's equation on a brick that is periodic in z. Each rank has a slab
 * of planes, and keeps its rows in two matrices: one for its own unknowns, and one for the ghost
 * planes of its two neighbours. Usage: [mpirun -n RANKS] sparse [SIDE [PLANES]]
 *
 * TUNED marks what was changed on catscope's advice.
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define TOLERANCE 1e-8
#define MOST_ITERATIONS 1000
#define STENCIL_POINTS 7

struct slab {
    int side;   /* points in x and in y */
    int planes; /* of this rank */
    int rank;
    int ranks;
};

struct entry {
    int row;
    int column; /* past the last row for a ghost: first the plane below, then the one above */
    double value;
};

/* Compressed sparse rows. */
struct matrix {
    int rows;
    int *row_start;
    int *column;
    double *value;
};

struct system {
    struct slab slab;
    struct matrix own;
    struct matrix coupling;
    double *ghosts;
};

static void *allocate(int count, size_t size)
{
    void *memory = calloc((size_t)count, size);
    if (!memory)
        MPI_Abort(MPI_COMM_WORLD, 1);
    return memory;
}

/* Returns the number of entries, which come in the order of their rows. */
static int list_entries(const struct slab *slab, struct entry *entries)
{
    const int side = slab->side;
    const int plane = side * side;
    const int rows = plane * slab->planes;
    int count = 0;
    for (int row = 0; row < rows; row++) {
        const int x = row % side;
        const int y = row % plane / side;
        entries[count++] = (struct entry){row, row >= plane ? row - plane : rows + row, -1};
        if (y > 0)
            entries[count++] = (struct entry){row, row - side, -1};
        if (x > 0)
            entries[count++] = (struct entry){row, row - 1, -1};
        entries[count++] = (struct entry){row, row, 6};
        if (x < side - 1)
            entries[count++] = (struct entry){row, row + 1, -1};
        if (y < side - 1)
            entries[count++] = (struct entry){row, row + side, -1};
        entries[count++] =
            (struct entry){row, row + plane < rows ? row + plane : row + 2 * plane, -1};
    }
    return count;
}

/* Takes the entries whose columns lie from `first` up to `end`, and counts those from 0. */
static void compress(const struct entry *entries, int count, int first, int end,
                     struct matrix *matrix)
{
    int kept = 0;
    matrix->row_start[0] = 0;
    for (int at = 0; at < count; at++) {
        if (entries[at].column >= first && entries[at].column < end) {
            matrix->column[kept] = entries[at].column - first;
            matrix->value[kept++] = entries[at].value;
        }
        matrix->row_start[entries[at].row + 1] = kept;
    }
}

static void assemble(struct system *system, struct entry *entries)
{
    const int plane = system->slab.side * system->slab.side;
    const int rows = plane * system->slab.planes;
    const int count = list_entries(&system->slab, entries);
    struct matrix *own = &system->own;
    struct matrix *coupling = &system->coupling;
    own->rows = coupling->rows = rows;
    own->row_start = allocate(rows + 1, sizeof(int));
    own->column = allocate(count - 2 * plane, sizeof(int));
    own->value = allocate(count - 2 * plane, sizeof(double));
    compress(entries, count, 0, rows, own);
    coupling->row_start = allocate(rows + 1, sizeof(int));
    coupling->column = allocate(2 * plane, sizeof(int));
    coupling->value = allocate(2 * plane, sizeof(double));
    compress(entries, count, rows, rows + 2 * plane, coupling);
    system->ghosts = allocate(2 * plane, sizeof(double));
}

static void free_matrix(const struct matrix *matrix)
{
    free(matrix->row_start);
    free(matrix->column);
    free(matrix->value);
}

static void multiply_own(const struct matrix *matrix, const double *x, double *y)
{
    for (int row = 0; row < matrix->rows; row++) {
        double sum = 0;
        for (int at = matrix->row_start[row]; at < matrix->row_start[row + 1]; at++)
            sum += matrix->value[at] * x[matrix->column[at]];
        y[row] = sum;
    }
}

static void add_coupling(const struct matrix *matrix, const double *ghosts, double *y)
{
    for (int row = 0; row < matrix->rows; row++)
        for (int at = matrix->row_start[row]; at < matrix->row_start[row + 1]; at++)
            y[row] += matrix->value[at] * ghosts[matrix->column[at]];
}

/* y = A x */
static void multiply(const struct system *system, const double *x, double *y)
{
    const struct slab *slab = &system->slab;
    const int plane = slab->side * slab->side;
    const int below = (slab->rank + slab->ranks - 1) % slab->ranks;
    const int above = (slab->rank + 1) % slab->ranks;
    const double *top = x + system->own.rows - plane;
    MPI_Request requests[4];
    MPI_Irecv(system->ghosts, plane, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(system->ghosts + plane, plane, MPI_DOUBLE, above, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(top, plane, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(x, plane, MPI_DOUBLE, below, 1, MPI_COMM_WORLD, &requests[3]);
#ifdef TUNED
    multiply_own(&system->own, x, y);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
#else
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    multiply_own(&system->own, x, y);
#endif
    add_coupling(&system->coupling, system->ghosts, y);
}

static double sum_over_ranks(double part)
{
    double sum;
    MPI_Allreduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

static double dot(int rows, const double *x, const double *y)
{
    double sum = 0;
    for (int row = 0; row < rows; row++)
        sum += x[row] * y[row];
    return sum_over_ranks(sum);
}

/* sum = x + scale y */
static void add_scaled(int rows, const double *x, double scale, const double *y, double *sum)
{
    for (int row = 0; row < rows; row++)
        sum[row] = x[row] + scale * y[row];
}

/* Takes a multiple of `product` off the residual, and returns the square of what is left. */
static double reduce_residual(int rows, double step, const double *product, double *residual)
{
#ifdef TUNED
    double sum = 0;
    for (int row = 0; row < rows; row++) {
        residual[row] -= step * product[row];
        sum += residual[row] * residual[row];
    }
    return sum_over_ranks(sum);
#else
    add_scaled(rows, residual, -step, product, residual);
    return dot(rows, residual, residual);
#endif
}

/* Returns the number of iterations. */
static int solve(const struct system *system, const double *source, double *solution)
{
    const int rows = system->own.rows;
    double *residual = allocate(rows, sizeof(double));
    double *direction = allocate(rows, sizeof(double));
    double *product = allocate(rows, sizeof(double));
    for (int row = 0; row < rows; row++) {
        solution[row] = 0;
        direction[row] = residual[row] = source[row];
    }
    double square = dot(rows, residual, residual);
    const double goal = square * TOLERANCE * TOLERANCE;
    int iterations = 0;
    for (; square > goal && iterations < MOST_ITERATIONS; iterations++) {
        multiply(system, direction, product);
        const double step = square / dot(rows, direction, product);
        add_scaled(rows, solution, step, direction, solution);
        const double previous = square;
        square = reduce_residual(rows, step, product, residual);
        add_scaled(rows, residual, square / previous, direction, direction);
    }
    free(residual);
    free(direction);
    free(product);
    return iterations;
}

/* The solution is chosen first, and the source follows from it. */
static double chosen_solution(const struct slab *slab, int rows, int row)
{
    return 1 + sin(0.01 * ((double)slab->rank * rows + row));
}

static void make_source(const struct system *system, double *scratch, double *source)
{
    for (int row = 0; row < system->own.rows; row++)
        scratch[row] = chosen_solution(&system->slab, system->own.rows, row);
    multiply(system, scratch, source);
}

static double root_mean_error(const struct slab *slab, int rows, const double *solution)
{
    double sum = 0;
    for (int row = 0; row < rows; row++) {
        const double error = solution[row] - chosen_solution(slab, rows, row);
        sum += error * error;
    }
    return sqrt(sum_over_ranks(sum) / rows / slab->ranks);
}

static int run(struct slab slab)
{
    const int rows = slab.side * slab.side * slab.planes;
    struct system system = {.slab = slab};
    struct entry *entries = allocate(STENCIL_POINTS * rows, sizeof *entries);
    assemble(&system, entries);
#ifdef TUNED
    free(entries);
#endif
    double *solution = allocate(rows, sizeof(double));
    double *source = allocate(rows, sizeof(double));
    make_source(&system, solution, source);

    const int iterations = solve(&system, source, solution);
    const double error = root_mean_error(&slab, rows, solution);
    if (slab.rank == 0)
        printf("%d unknowns a rank, %d iterations: the solution is off by %.1e\n", rows, iterations,
               error);

#ifndef TUNED
    free(entries);
#endif
    free(solution);
    free(source);
    free(system.ghosts);
    free_matrix(&system.own);
    free_matrix(&system.coupling);
    return error < 1e-5 ? 0 : 1;
}

int main(int argc, char **argv)
{
    const long side = argc > 1 ? strtol(argv[1], NULL, 10) : 48;
    const long planes = argc > 2 ? strtol(argv[2], NULL, 10) : 8;
    if (side < 2 || side > 1000 || planes < 1 || planes > 200) {
        fputs("usage: sparse [SIDE [PLANES]], of 2 to 1000 points and 1 to 200 planes\n", stderr);
        return 2;
    }
    struct slab slab = {.side = (int)side, .planes = (int)planes};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &slab.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &slab.ranks);
    const int status = run(slab);
    MPI_Finalize();
    return status;
}
