/*
 * Linear shallow-water waves in a closed basin, with buoys that drift on the current. Each rank has
 * a strip of rows. The volume of water must stay the same. Usage: ocean [SIZE [STEPS]]
 *
 * TUNED marks what was changed on catscope's advice.
 */
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define GRAVITY 9.81
#define STEP 0.05 /* in seconds, for cells of one metre */

/* Rows 1 to `size` are the rank's own. Rows 0 and `size` + 1 are copies of its neighbours'. */
struct sea {
    int size;
    int south; /* the neighbouring ranks, or MPI_PROC_NULL at a shore */
    int north;
    double *depth;
    double *height;
    double *u; /* on the east side of each cell */
    double *v; /* on its north side */
    int buoys;
    int *cell;
    double *drift;
};

static double *new_field(int n)
{
    double *field = calloc((size_t)(n + 2) * (size_t)n, sizeof *field);
    if (!field)
        abort();
    return field;
}

static void sound(int n, double *survey)
{
    for (int i = 0; i < n + 2; i++)
        for (int j = 0; j < n; j++)
            survey[i * n + j] = 2 + 6.0 * j / n;
}

static void flood(const struct sea *sea, const double *survey)
{
    const int n = sea->size;
    for (int i = 0; i < (n + 2) * n; i++) {
        sea->depth[i] = survey[i];
        sea->height[i] = 1 / (1 + survey[i] * i / (n * n));
    }
}

static void release_buoys(const struct sea *sea)
{
    uint32_t random = 1;
    for (int b = 0; b < sea->buoys; b++) {
        random = random * 1664525 + 1013904223;
        sea->cell[b] = sea->size + (int)(random >> 8) % (sea->size * sea->size);
        sea->drift[b] = 0;
    }
}

static void halo(int n, double *own, int to, double *copy, int from)
{
    MPI_Sendrecv(own, n, MPI_DOUBLE, to, 0, copy, n, MPI_DOUBLE, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void slopes(int n, const double *height, double *slope_x, double *slope_y)
{
    for (int i = 1; i <= n; i++) {
        for (int j = 0; j < n - 1; j++)
            slope_x[i * n + j] = height[i * n + j + 1] - height[i * n + j];
        for (int j = 0; j < n; j++)
            slope_y[i * n + j] = height[(i + 1) * n + j] - height[i * n + j];
    }
}

static void push(int cells, const double *slope, double *speed)
{
    for (int i = 0; i < cells; i++)
        speed[i] -= GRAVITY * STEP * slope[i];
}

/* What leaves a cell to the north, less what comes in from the south. */
static void flow_y(int n, const double *depth, const double *v, double *outflow)
{
#ifdef TUNED
    for (int i = 1; i <= n; i++)
        for (int j = 0; j < n; j++)
#else
    for (int j = 0; j < n; j++)
        for (int i = 1; i <= n; i++)
#endif
            outflow[i * n + j] = depth[i * n + j] * (v[i * n + j] - v[(i - 1) * n + j]);
}

static void flow_x(int n, const double *depth, const double *u, double *outflow)
{
    for (int i = n; i < (n + 1) * n; i++)
        outflow[i] += depth[i] * u[i] - depth[i - 1] * u[i - 1];
}

#ifndef TUNED
static void curl(int n, const double *u, const double *v, double *vorticity)
{
    for (int i = n; i < n * n; i++)
        vorticity[i] = v[i + 1] - v[i] - u[i + n] + u[i];
}
#endif

/* Returns the rank's volume. */
static double rise(int n, const double *outflow, double *height)
{
    double volume = 0;
    for (int i = n; i < (n + 1) * n; i++) {
        height[i] -= STEP * outflow[i];
        volume += height[i];
    }
    return volume;
}

static void drift(int buoys, const int *cell, const double *u, double *distance)
{
    for (int b = 0; b < buoys; b++)
        distance[b] += STEP * u[cell[b]];
}

/* Returns the volume of the whole basin. */
static double step(const struct sea *sea)
{
    const int n = sea->size;
    const int cells = n * n;
    double *slope_x = new_field(n);
    double *slope_y = new_field(n);
#ifndef TUNED
    double *outflow = new_field(n);
    double *vorticity = new_field(n);
#endif
    halo(n, sea->height + n, sea->south, sea->height + n + cells, sea->north);
    slopes(n, sea->height, slope_x, slope_y);
    push(cells, slope_x + n, sea->u + n);
    push(sea->north == MPI_PROC_NULL ? cells - n : cells, slope_y + n, sea->v + n);
#ifdef TUNED
    free(slope_x);
    free(slope_y);
    double *outflow = new_field(n);
#endif
    halo(n, sea->v + cells, sea->north, sea->v, sea->south);
    flow_y(n, sea->depth, sea->v, outflow);
    flow_x(n, sea->depth, sea->u, outflow);
#ifndef TUNED
    curl(n, sea->u, sea->v, vorticity);
#endif
    double volume = rise(n, outflow, sea->height);
    drift(sea->buoys, sea->cell, sea->u, sea->drift);
    MPI_Allreduce(MPI_IN_PLACE, &volume, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#ifndef TUNED
    free(slope_x);
    free(slope_y);
    free(vorticity);
#endif
    free(outflow);
    return volume;
}

/* Returns how far all buoys have drifted. */
static double collect(const struct sea *sea)
{
    double distance = 0;
    for (int b = 0; b < sea->buoys; b++)
        distance += fabs(sea->drift[b]);
    MPI_Allreduce(MPI_IN_PLACE, &distance, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return distance;
}

static int simulate(int n, long steps, int rank, int ranks)
{
    struct sea sea = {n, rank ? rank - 1 : MPI_PROC_NULL,
                      rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL,
                      /* Most buoys are in the middle of the basin. */
                      .buoys = rank == ranks / 2 ? 2 * n * n : n * n / 8};
    double *survey = new_field(n);
    sea.depth = new_field(n);
    sea.height = new_field(n);
    sea.u = new_field(n);
    sea.v = new_field(n);
    sea.cell = malloc((size_t)sea.buoys * sizeof *sea.cell);
    sea.drift = malloc((size_t)sea.buoys * sizeof *sea.drift);
    if (!sea.cell || !sea.drift)
        abort();
    sound(n, survey);
    flood(&sea, survey);
#ifdef TUNED
    free(survey);
#endif
    release_buoys(&sea);
    double first = 0;
    double last = 0;
    for (long t = 0; t < steps; t++) {
        last = step(&sea);
        first = t ? first : last;
    }
    const double distance = collect(&sea);
    const int conserved = fabs(last / first - 1) < 1e-9;
    if (rank == 0)
        printf("%ld steps: the buoys drifted %.3f m, and the volume is %s\n", steps, distance,
               conserved ? "conserved" : "NOT conserved");
#ifndef TUNED
    free(survey);
#endif
    free(sea.depth);
    free(sea.height);
    free(sea.u);
    free(sea.v);
    free(sea.cell);
    free(sea.drift);
    return conserved ? 0 : 1;
}

int main(int argc, char **argv)
{
    const long size = argc > 1 ? strtol(argv[1], NULL, 10) : 512;
    const long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 12;
    if (size < 4 || size > 20000 || steps < 1) {
        fputs("usage: ocean [SIZE [STEPS]]\n", stderr);
        return 2;
    }
    int rank;
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int status = simulate((int)size, steps, rank, ranks);
    MPI_Finalize();
    return status;
}
