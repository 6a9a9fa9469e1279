/* The problem, its exact solution, and the program around them. Usage: hydro [ZONES] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "hydro.h"

/* Between the rarefaction and the shock (Sod, J. Comput. Phys. 27, 1978). */
#define STAR_VELOCITY 0.92745
#define STAR_DENSITY_LEFT 0.42632
#define STAR_DENSITY_RIGHT 0.26557
#define SHOCK_SPEED 1.75216

double *new_field(int zones)
{
    double *field = malloc(((size_t)zones + 1) * sizeof *field);
    if (!field)
        abort();
    return field;
}

void even_nodes(int zones, double *position)
{
    for (int i = 0; i <= zones; i++)
        position[i] = (double)i / zones;
}

void sod_state(int zones, const double *centre, double *density, double *pressure)
{
    for (int i = 0; i < zones; i++) {
        density[i] = centre[i] < 0.5 ? 1 : 0.125;
        pressure[i] = centre[i] < 0.5 ? 1 : 0.1;
    }
}

void fill_mesh(const double *density, const double *pressure, const struct mesh *mesh)
{
    const int zones = mesh->zones;
    for (int i = 0; i < zones; i++) {
        mesh->mass[i] = density[i] / zones;
        mesh->energy[i] = pressure[i] / ((GAMMA - 1) * density[i]);
        mesh->velocity[i] = 0;
    }
    mesh->velocity[zones] = 0;
}

double total_energy(const struct mesh *mesh)
{
    const double *u = mesh->velocity;
    double total = 0;
    for (int i = 0; i < mesh->zones; i++)
        total += mesh->mass[i] * (mesh->energy[i] + 0.25 * (u[i] * u[i] + u[i + 1] * u[i + 1]));
    return total;
}

static double exact_density_at(double x)
{
    const double speed = (x - 0.5) / END_TIME;
    const double sound = sqrt(GAMMA);
    if (speed < -sound)
        return 1;
    if (speed < (GAMMA + 1) / 2 * STAR_VELOCITY - sound)
        return pow((2 - (GAMMA - 1) * speed / sound) / (GAMMA + 1), 2 / (GAMMA - 1));
    if (speed < STAR_VELOCITY)
        return STAR_DENSITY_LEFT;
    return speed < SHOCK_SPEED ? STAR_DENSITY_RIGHT : 0.125;
}

void exact_density(int zones, const double *centre, double *density)
{
    for (int i = 0; i < zones; i++)
        density[i] = exact_density_at(centre[i]);
}

double mean_distance(int zones, const double *volume, const double *one, const double *other)
{
    double distance = 0;
    for (int i = 0; i < zones; i++)
        distance += volume[i] * fabs(one[i] - other[i]);
    return distance;
}

int main(int argc, char **argv)
{
    const long zones = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
    if (zones < 10 || zones > 100000000) {
        fputs("usage: hydro [ZONES], with at least 10 zones\n", stderr);
        return 2;
    }
    const struct outcome outcome = simulate((int)zones);
    const int conserved = fabs(outcome.energy_drift) < 1e-10;
    printf("%ld zones, %d steps: the density is off by %.6f, and energy is %s\n", zones,
           outcome.steps, outcome.density_error, conserved ? "conserved" : "NOT conserved");
    return conserved && outcome.density_error < 2.0 / (double)zones ? 0 : 1;
}
