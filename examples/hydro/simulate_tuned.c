/* simulate.c after catscope's findings: no entropy, and each array lives only while it is used. */
#include <stdlib.h>

#include "hydro.h"

/* Advances the mesh by one stable step of at most `longest`, and returns that step. */
static double advance(const struct mesh *mesh, double longest)
{
    const int zones = mesh->zones;
    const int nodes = zones + 1;

    /* The state at the start of the step. */
    double *volume = new_field(zones);
    difference(zones, mesh->position, volume);
    double *jump = new_field(zones);
    difference(zones, mesh->velocity, jump);
    double *gradient = new_field(zones);
    divide(zones, jump, volume, gradient);
    double *limiter = new_field(zones);
    limit_slopes(zones, gradient, limiter);
    free(gradient);
    double *compression = new_field(zones);
    limit_jumps(zones, jump, limiter, compression);
    free(jump);
    free(limiter);
    double *density = new_field(zones);
    divide(zones, mesh->mass, volume, density);
    double *pressure = new_field(zones);
    ideal_gas(zones, density, mesh->energy, pressure);
    double *speed = new_field(zones);
    sound_speed(zones, density, pressure, speed);
    double *viscosity = new_field(zones);
    shock_viscosity(zones, density, speed, compression, viscosity);
    free(density);
    double *crossing = new_field(zones);
    crossing_times(zones, volume, speed, compression, crossing);
    free(compression);
    free(speed);
    const double stable = stable_step(zones, crossing);
    free(crossing);
    const double step = stable < longest ? stable : longest;

    /* The predictor gives the stress at the middle of the step. */
    double *stress = new_field(zones);
    add_scaled(zones, pressure, 1, viscosity, stress);
    free(pressure);
    double *swelling = new_field(zones);
    difference(zones, mesh->velocity, swelling);
    double *power = new_field(zones);
    expansion_work(zones, stress, swelling, power);
    free(stress);
    double *cooling = new_field(zones);
    divide(zones, power, mesh->mass, cooling);
    free(power);
    double *half_energy = new_field(zones);
    add_scaled(zones, mesh->energy, -step / 2, cooling, half_energy);
    free(cooling);
    double *half_volume = new_field(zones);
    add_scaled(zones, volume, step / 2, swelling, half_volume);
    free(volume);
    free(swelling);
    double *half_density = new_field(zones);
    divide(zones, mesh->mass, half_volume, half_density);
    free(half_volume);
    double *half_pressure = new_field(zones);
    ideal_gas(zones, half_density, half_energy, half_pressure);
    free(half_energy);
    free(half_density);
    double *half_stress = new_field(zones);
    add_scaled(zones, half_pressure, 1, viscosity, half_stress);
    free(viscosity);
    free(half_pressure);

    /* The corrector does the same work on the zones as on the nodes, which conserves energy. */
    double *force = new_field(zones);
    net_force(zones, half_stress, force);
    double *node_mass = new_field(zones);
    mass_at_nodes(zones, mesh->mass, node_mass);
    double *acceleration = new_field(zones);
    divide(nodes, force, node_mass, acceleration);
    free(force);
    free(node_mass);
    double *mean_velocity = new_field(zones);
    add_scaled(nodes, mesh->velocity, step / 2, acceleration, mean_velocity);
    add_scaled(nodes, mesh->velocity, step, acceleration, mesh->velocity);
    free(acceleration);
    add_scaled(nodes, mesh->position, step, mean_velocity, mesh->position);
    double *mean_swelling = new_field(zones);
    difference(zones, mean_velocity, mean_swelling);
    free(mean_velocity);
    double *mean_power = new_field(zones);
    expansion_work(zones, half_stress, mean_swelling, mean_power);
    free(half_stress);
    free(mean_swelling);
    double *mean_cooling = new_field(zones);
    divide(zones, mean_power, mesh->mass, mean_cooling);
    free(mean_power);
    add_scaled(zones, mesh->energy, -step, mean_cooling, mesh->energy);
    free(mean_cooling);

    return step;
}

struct outcome simulate(int zones)
{
    struct mesh mesh = {.zones = zones};
    mesh.position = new_field(zones);
    mesh.velocity = new_field(zones);
    mesh.mass = new_field(zones);
    mesh.energy = new_field(zones);

    even_nodes(zones, mesh.position);
    double *first_centre = new_field(zones);
    average(zones, mesh.position, mesh.position + 1, first_centre);
    double *first_density = new_field(zones);
    double *first_pressure = new_field(zones);
    sod_state(zones, first_centre, first_density, first_pressure);
    free(first_centre);
    fill_mesh(first_density, first_pressure, &mesh);
    free(first_density);
    free(first_pressure);
    const double first_energy = total_energy(&mesh);

    struct outcome outcome = {0};
    double left = END_TIME;
    for (; left > 0; outcome.steps++)
        left -= advance(&mesh, left);

    outcome.energy_drift = total_energy(&mesh) / first_energy - 1;
    double *last_centre = new_field(zones);
    average(zones, mesh.position, mesh.position + 1, last_centre);
    double *exact = new_field(zones);
    exact_density(zones, last_centre, exact);
    free(last_centre);
    double *last_volume = new_field(zones);
    difference(zones, mesh.position, last_volume);
    double *last_density = new_field(zones);
    divide(zones, mesh.mass, last_volume, last_density);
    outcome.density_error = mean_distance(zones, last_volume, last_density, exact);
    free(last_volume);
    free(last_density);
    free(exact);

    free(mesh.position);
    free(mesh.velocity);
    free(mesh.mass);
    free(mesh.energy);
    return outcome;
}
