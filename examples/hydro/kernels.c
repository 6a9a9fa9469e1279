#include <math.h>

#include "hydro.h"

#define COURANT 0.5
#define LINEAR_VISCOSITY 0.5
#define QUADRATIC_VISCOSITY 0.75

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

void difference(int zones, const double *at_nodes, double *across_zones)
{
    for (int i = 0; i < zones; i++)
        across_zones[i] = at_nodes[i + 1] - at_nodes[i];
}

void divide(int count, const double *dividend, const double *divisor, double *quotient)
{
    for (int i = 0; i < count; i++)
        quotient[i] = dividend[i] / divisor[i];
}

void add_scaled(int count, const double *base, double scale, const double *rate, double *sum)
{
    for (int i = 0; i < count; i++)
        sum[i] = base[i] + scale * rate[i];
}

void average(int count, const double *one, const double *other, double *mean)
{
    for (int i = 0; i < count; i++)
        mean[i] = 0.5 * (one[i] + other[i]);
}

void ideal_gas(int zones, const double *density, const double *energy, double *pressure)
{
    for (int i = 0; i < zones; i++)
        pressure[i] = (GAMMA - 1) * density[i] * energy[i];
}

void sound_speed(int zones, const double *density, const double *pressure, double *speed)
{
    for (int i = 0; i < zones; i++)
        speed[i] = sqrt(GAMMA * pressure[i] / density[i]);
}

void entropy_of(int zones, const double *density, const double *pressure, double *entropy)
{
    for (int i = 0; i < zones; i++)
        entropy[i] = pressure[i] / pow(density[i], GAMMA);
}

/* Christensen's limiter: 1 where the flow is smooth, and 0 at a shock or a wall. */
void limit_slopes(int zones, const double *gradient, double *limiter)
{
    limiter[0] = limiter[zones - 1] = 0;
    for (int i = 1; i < zones - 1; i++) {
        const double own = gradient[i] - 1e-30;
        const double left = gradient[i - 1] / own;
        const double right = gradient[i + 1] / own;
        const double limit = lesser(lesser(0.5 * (left + right), 1), 2 * lesser(left, right));
        limiter[i] = limit > 0 ? limit : 0;
    }
}

void limit_jumps(int zones, const double *jump, const double *limiter, double *compression)
{
    for (int i = 0; i < zones; i++)
        compression[i] = -lesser(jump[i], 0) * (1 - limiter[i]);
}

void shock_viscosity(int zones, const double *density, const double *speed,
                     const double *compression, double *viscosity)
{
    for (int i = 0; i < zones; i++)
        viscosity[i] = density[i] * compression[i] *
                       (LINEAR_VISCOSITY * speed[i] + QUADRATIC_VISCOSITY * compression[i]);
}

void crossing_times(int zones, const double *volume, const double *speed, const double *compression,
                    double *crossing)
{
    for (int i = 0; i < zones; i++)
        crossing[i] = volume[i] / (speed[i] + 2 * compression[i]);
}

double stable_step(int zones, const double *crossing)
{
    double shortest = HUGE_VAL;
    for (int i = 0; i < zones; i++)
        shortest = lesser(shortest, crossing[i]);
    return COURANT * shortest;
}

void expansion_work(int zones, const double *stress, const double *swelling, double *work)
{
    for (int i = 0; i < zones; i++)
        work[i] = stress[i] * swelling[i];
}

void mass_at_nodes(int zones, const double *mass, double *node_mass)
{
    node_mass[0] = 0.5 * mass[0];
    for (int i = 1; i < zones; i++)
        node_mass[i] = 0.5 * (mass[i - 1] + mass[i]);
    node_mass[zones] = 0.5 * mass[zones - 1];
}

void net_force(int zones, const double *stress, double *force)
{
    force[0] = force[zones] = 0;
    for (int i = 1; i < zones; i++)
        force[i] = stress[i - 1] - stress[i];
}
