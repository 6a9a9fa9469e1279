/*
 * Sod's shock tube in Lagrangian coordinates: a staggered grid, a predictor and a corrector, and a
 * limited artificial viscosity. Zone i lies between the nodes i and i + 1, and both ends are walls.
 *
 * The kernels take the number of zones and their inputs, and fill their last argument.
 */
#ifndef EXAMPLES_HYDRO_H
#define EXAMPLES_HYDRO_H

#define END_TIME 0.2

struct mesh {
    int zones;
    double *position; /* of the nodes */
    double *velocity;
    double *mass;   /* of the zones */
    double *energy; /* internal, for each unit of mass */
};

struct outcome {
    int steps;
    double energy_drift;  /* relative to the total at the start */
    double density_error; /* the mean distance from the exact solution */
};

/* In simulate.c, and again in simulate_tuned.c. */
struct outcome simulate(int zones);

/* Room for a value at each zone or node. */
double *new_field(int zones);

/* kernels.c */
void difference(int zones, const double *at_nodes, double *across_zones);
void divide(int count, const double *dividend, const double *divisor, double *quotient);
void add_scaled(int count, const double *base, double scale, const double *rate, double *sum);
void average(int count, const double *one, const double *other, double *mean);
void ideal_gas(int zones, const double *density, const double *energy, double *pressure);
void sound_speed(int zones, const double *density, const double *pressure, double *speed);
void entropy_of(int zones, const double *density, const double *pressure, double *entropy);
void limit_slopes(int zones, const double *gradient, double *limiter);
void limit_jumps(int zones, const double *jump, const double *limiter, double *compression);
void shock_viscosity(int zones, const double *density, const double *speed,
                     const double *compression, double *viscosity);
void crossing_times(int zones, const double *volume, const double *speed, const double *compression,
                    double *crossing);
double stable_step(int zones, const double *crossing);
void expansion_work(int zones, const double *stress, const double *swelling, double *work);
void mass_at_nodes(int zones, const double *mass, double *node_mass);
void net_force(int zones, const double *stress, double *force);

/* sod.c */
void even_nodes(int zones, double *position);
void sod_state(int zones, const double *centre, double *density, double *pressure);
void fill_mesh(const double *density, const double *pressure, const struct mesh *mesh);
double total_energy(const struct mesh *mesh);
void exact_density(int zones, const double *centre, double *density);
double mean_distance(int zones, const double *volume, const double *one, const double *other);

#define GAMMA 1.4

#endif
