/* As first written: each function declares its arrays at the top, and frees them at the bottom. */
#include <stdlib.h>

#include "hydro.h"

/* Advances the mesh by one stable step of at most `longest`, and returns that step. */
static double advance(const struct mesh *mesh, double longest)
{
    const int zones = mesh->zones;
    const int nodes = zones + 1;
    double *volume = new_field(zones);
    double *jump = new_field(zones);
    double *gradient = new_field(zones);
    double *limiter = new_field(zones);
    double *compression = new_field(zones);
    double *density = new_field(zones);
    double *pressure = new_field(zones);
    double *entropy = new_field(zones);
    double *speed = new_field(zones);
    double *viscosity = new_field(zones);
    double *crossing = new_field(zones);
    double *stress = new_field(zones);
    double *swelling = new_field(zones);
    double *power = new_field(zones);
    double *cooling = new_field(zones);
    double *half_energy = new_field(zones);
    double *half_volume = new_field(zones);
    double *half_density = new_field(zones);
    double *half_pressure = new_field(zones);
    double *half_stress = new_field(zones);
    double *force = new_field(zones);
    double *node_mass = new_field(zones);
    double *acceleration = new_field(zones);
    double *mean_velocity = new_field(zones);
    double *mean_swelling = new_field(zones);
    double *mean_power = new_field(zones);
    double *mean_cooling = new_field(zones);

    /* The state at the start of the step. */
    difference(zones, mesh->position, volume);
    difference(zones, mesh->velocity, jump);
    divide(zones, jump, volume, gradient);
    limit_slopes(zones, gradient, limiter);
    limit_jumps(zones, jump, limiter, compression);
    divide(zones, mesh->mass, volume, density);
    ideal_gas(zones, density, mesh->energy, pressure);
    entropy_of(zones, density, pressure, entropy);
    sound_speed(zones, density, pressure, speed);
    shock_viscosity(zones, density, speed, compression, viscosity);
    crossing_times(zones, volume, speed, compression, crossing);
    const double stable = stable_step(zones, crossing);
    const double step = stable < longest ? stable : longest;

    /* The predictor gives the stress at the middle of the step. */
    add_scaled(zones, pressure, 1, viscosity, stress);
    difference(zones, mesh->velocity, swelling);
    expansion_work(zones, stress, swelling, power);
    divide(zones, power, mesh->mass, cooling);
    add_scaled(zones, mesh->energy, -step / 2, cooling, half_energy);
    add_scaled(zones, volume, step / 2, swelling, half_volume);
    divide(zones, mesh->mass, half_volume, half_density);
    ideal_gas(zones, half_density, half_energy, half_pressure);
    add_scaled(zones, half_pressure, 1, viscosity, half_stress);

    /* The corrector does the same work on the zones as on the nodes, which conserves energy. */
    net_force(zones, half_stress, force);
    mass_at_nodes(zones, mesh->mass, node_mass);
    divide(nodes, force, node_mass, acceleration);
    add_scaled(nodes, mesh->velocity, step / 2, acceleration, mean_velocity);
    add_scaled(nodes, mesh->velocity, step, acceleration, mesh->velocity);
    add_scaled(nodes, mesh->position, step, mean_velocity, mesh->position);
    difference(zones, mean_velocity, mean_swelling);
    expansion_work(zones, half_stress, mean_swelling, mean_power);
    divide(zones, mean_power, mesh->mass, mean_cooling);
    add_scaled(zones, mesh->energy, -step, mean_cooling, mesh->energy);

    free(volume);
    free(jump);
    free(gradient);
    free(limiter);
    free(compression);
    free(density);
    free(pressure);
    free(entropy);
    free(speed);
    free(viscosity);
    free(crossing);
    free(stress);
    free(swelling);
    free(power);
    free(cooling);
    free(half_energy);
    free(half_volume);
    free(half_density);
    free(half_pressure);
    free(half_stress);
    free(force);
    free(node_mass);
    free(acceleration);
    free(mean_velocity);
    free(mean_swelling);
    free(mean_power);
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
    double *first_centre = new_field(zones);
    double *first_density = new_field(zones);
    double *first_pressure = new_field(zones);
    double *last_centre = new_field(zones);
    double *last_volume = new_field(zones);
    double *last_density = new_field(zones);
    double *exact = new_field(zones);

    even_nodes(zones, mesh.position);
    average(zones, mesh.position, mesh.position + 1, first_centre);
    sod_state(zones, first_centre, first_density, first_pressure);
    fill_mesh(first_density, first_pressure, &mesh);
    const double first_energy = total_energy(&mesh);

    struct outcome outcome = {0};
    double left = END_TIME;
    for (; left > 0; outcome.steps++)
        left -= advance(&mesh, left);

    outcome.energy_drift = total_energy(&mesh) / first_energy - 1;
    average(zones, mesh.position, mesh.position + 1, last_centre);
    exact_density(zones, last_centre, exact);
    difference(zones, mesh.position, last_volume);
    divide(zones, mesh.mass, last_volume, last_density);
    outcome.density_error = mean_distance(zones, last_volume, last_density, exact);

    free(mesh.position);
    free(mesh.velocity);
    free(mesh.mass);
    free(mesh.energy);
    free(first_centre);
    free(first_density);
    free(first_pressure);
    free(last_centre);
    free(last_volume);
    free(last_density);
    free(exact);
    return outcome;
}
