/*
 * Column physics: grey radiation, evaporation from the sea, condensation and rain, in columns that
 * do not interact. The budgets of water and energy must close. Usage: climate [COLUMNS [STEPS]]
 *
 * TUNED marks what was changed on catscope's advice.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LEVELS = 40 /* from the top down */
};

#define STEP_SECONDS 600.0
#define SURFACE_PRESSURE 1e5
#define GRAVITY 9.81
#define HEAT_CAPACITY 1004.0
#define LATENT_HEAT 2.5e6
#define VAPOUR_GAS_CONSTANT 461.5
#define STEFAN_BOLTZMANN 5.67e-8
#define LAYER_MASS (SURFACE_PRESSURE / LEVELS / GRAVITY)

/* A cell's fields. The last are those of the dynamics and the chemistry, which run elsewhere. */
/* clang-format off */
#define FIELDS(X)                                                                 \
    X(temperature) X(vapour) X(cloud) X(pressure) X(absorber) X(emissivity)       \
    X(heating) X(wind_east) X(wind_north) X(ozone) X(dust) X(sea_salt)
/* clang-format on */

#define AS_MEMBER(field) double field;
struct cell {
    FIELDS(AS_MEMBER)
};

struct atmosphere {
    size_t columns;
    double *sea_temperature;
    double *flux; /* of radiation, through the level in hand */
#ifdef TUNED
#define AS_ARRAY(field) double *field;
    FIELDS(AS_ARRAY)
#define AT(field, column, level) air->field[(column)*LEVELS + (level)]
#else
    struct cell *cells;
#define AT(field, column, level) air->cells[(column)*LEVELS + (level)].field
#endif
};

/* What has crossed the top and the bottom of all columns, for each square metre of one. */
struct budget {
    double water;
    double energy;
};

static void *allocate(size_t count, size_t size)
{
    void *memory = malloc(count * size);
    if (!memory)
        abort();
    return memory;
}

static double emission(double temperature)
{
    const double square = temperature * temperature;
    return STEFAN_BOLTZMANN * square * square;
}

/* The mixing ratio at saturation, by Clausius and Clapeyron. */
static double saturation(double temperature, double pressure)
{
    return 0.622 * 611 / pressure *
           exp(LATENT_HEAT / VAPOUR_GAS_CONSTANT * (1 / 273.15 - 1 / temperature));
}

static void initialise(const struct atmosphere *air)
{
    for (size_t column = 0; column < air->columns; column++) {
        const double latitude = 1.2 * (double)column / (double)air->columns;
        const double sea = 275 + 27 * cos(latitude) * cos(latitude);
        air->sea_temperature[column] = sea;
        for (size_t level = 0; level < LEVELS; level++) {
            const double sigma = ((double)level + 0.5) / LEVELS;
            const double temperature = 205 + (sea - 207) * sigma;
            AT(temperature, column, level) = temperature;
            AT(pressure, column, level) = sigma * SURFACE_PRESSURE;
            AT(vapour, column, level) = 0.98 * saturation(temperature, sigma * SURFACE_PRESSURE);
            AT(cloud, column, level) = 0;
            AT(absorber, column, level) = 1e-4 * (1 + 3 * sigma * cos(latitude));
            AT(emissivity, column, level) = 0;
            AT(heating, column, level) = 0;
            AT(wind_east, column, level) = 20 * (1 - sigma) * sin(2 * latitude);
            AT(wind_north, column, level) = 1;
            AT(ozone, column, level) = 8e-6 * (1 - sigma);
            AT(dust, column, level) = 1e-8 * sigma;
            AT(sea_salt, column, level) = 2e-8 * sigma;
        }
    }
}

static void find_emissivity(const struct atmosphere *air)
{
    for (size_t column = 0; column < air->columns; column++)
        for (size_t level = 0; level < LEVELS; level++)
            AT(emissivity, column, level) = 1 - exp(-AT(absorber, column, level) * LAYER_MASS);
}

/* Sends the flux of a column through a cell, which keeps what it does not pass on. */
static void pass_cell(const struct atmosphere *air, size_t column, size_t level)
{
    const double kept = AT(emissivity, column, level) *
                        (air->flux[column] - emission(AT(temperature, column, level)));
    air->flux[column] -= kept;
    AT(heating, column, level) += kept;
}

/* Goes through all levels, from `first` on, by steps of `direction`. */
static void sweep(const struct atmosphere *air, long first, long direction)
{
#ifdef TUNED
    for (size_t column = 0; column < air->columns; column++)
        for (long passed = 0; passed < LEVELS; passed++)
            pass_cell(air, column, (size_t)(first + direction * passed));
#else
    for (long passed = 0; passed < LEVELS; passed++)
        for (size_t column = 0; column < air->columns; column++)
            pass_cell(air, column, (size_t)(first + direction * passed));
#endif
}

static void radiate(const struct atmosphere *air, struct budget *budget)
{
    double gained = 0;
    for (size_t column = 0; column < air->columns; column++)
        air->flux[column] = 0;
    sweep(air, 0, 1);
    for (size_t column = 0; column < air->columns; column++) {
        const double from_sea = emission(air->sea_temperature[column]);
        gained += from_sea - air->flux[column];
        air->flux[column] = from_sea;
    }
    sweep(air, LEVELS - 1, -1);
    for (size_t column = 0; column < air->columns; column++)
        gained -= air->flux[column];
    budget->energy += gained * STEP_SECONDS;
}

static void apply_heating(const struct atmosphere *air)
{
    for (size_t column = 0; column < air->columns; column++) {
        for (size_t level = 0; level < LEVELS; level++) {
            AT(temperature, column, level) +=
                AT(heating, column, level) * (STEP_SECONDS / (HEAT_CAPACITY * LAYER_MASS));
            AT(heating, column, level) = 0;
        }
    }
}

static void evaporate(const struct atmosphere *air, struct budget *budget)
{
    double risen = 0;
    for (size_t column = 0; column < air->columns; column++) {
        const double at_sea = saturation(air->sea_temperature[column], SURFACE_PRESSURE);
        const double gain = 0.02 * (at_sea - AT(vapour, column, LEVELS - 1));
        AT(vapour, column, LEVELS - 1) += gain;
        risen += gain * LAYER_MASS;
    }
    budget->water += risen;
    budget->energy += LATENT_HEAT * risen;
}

/* One Newton step toward saturation, in either direction. */
static void condense(const struct atmosphere *air)
{
    const double warming = LATENT_HEAT / HEAT_CAPACITY;
    for (size_t column = 0; column < air->columns; column++) {
        for (size_t level = 0; level < LEVELS; level++) {
            const double temperature = AT(temperature, column, level);
            const double cloud = AT(cloud, column, level);
            const double limit = saturation(temperature, AT(pressure, column, level));
            const double slope =
                limit * LATENT_HEAT / (VAPOUR_GAS_CONSTANT * temperature * temperature);
            const double excess = (AT(vapour, column, level) - limit) / (1 + warming * slope);
            const double condensed = excess > -cloud ? excess : -cloud;
            AT(vapour, column, level) -= condensed;
            AT(cloud, column, level) = cloud + condensed;
            AT(temperature, column, level) = temperature + warming * condensed;
        }
    }
}

/* Returns what has fallen. */
static double rain(const struct atmosphere *air)
{
    double fallen = 0;
    for (size_t column = 0; column < air->columns; column++) {
        for (size_t level = 0; level < LEVELS; level++) {
            const double drops = 0.3 * AT(cloud, column, level);
            AT(cloud, column, level) -= drops;
            fallen += drops * LAYER_MASS;
        }
    }
    return fallen;
}

static struct budget take_stock(const struct atmosphere *air)
{
    struct budget stock = {0};
    for (size_t column = 0; column < air->columns; column++) {
        for (size_t level = 0; level < LEVELS; level++) {
            const double vapour = AT(vapour, column, level);
            stock.water += LAYER_MASS * (vapour + AT(cloud, column, level));
            stock.energy += LAYER_MASS *
                            (HEAT_CAPACITY * AT(temperature, column, level) + LATENT_HEAT * vapour);
        }
    }
    return stock;
}

static int simulate(const struct atmosphere *air, long steps)
{
    initialise(air);
    struct budget expected = take_stock(air);
    double fallen = 0;
#ifdef TUNED
    find_emissivity(air);
#endif
    for (long step = 0; step < steps; step++) {
#ifndef TUNED
        find_emissivity(air);
#endif
        radiate(air, &expected);
        apply_heating(air);
        evaporate(air, &expected);
        condense(air);
        fallen += rain(air);
    }
    const struct budget found = take_stock(air);
    const int closed = fabs((found.water + fallen) / expected.water - 1) < 1e-9 &&
                       fabs(found.energy / expected.energy - 1) < 1e-9;
    printf("%zu columns, %ld steps: %.6f mm of rain, and the budgets %s\n", air->columns, steps,
           fallen / (double)air->columns, closed ? "close" : "do NOT close");
    return closed ? 0 : 1;
}

int main(int argc, char **argv)
{
    const long columns = argc > 1 ? strtol(argv[1], NULL, 10) : 4000;
    const long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 24;
    if (columns < 1 || columns > 100000000 || steps < 1) {
        fputs("usage: climate [COLUMNS [STEPS]]\n", stderr);
        return 2;
    }
    struct atmosphere air = {.columns = (size_t)columns};
    air.sea_temperature = allocate(air.columns, sizeof(double));
    air.flux = allocate(air.columns, sizeof(double));
#ifdef TUNED
#define ALLOCATE(field) air.field = allocate(air.columns * LEVELS, sizeof(double));
#define FREE(field) free(air.field);
    FIELDS(ALLOCATE)
    const int status = simulate(&air, steps);
    FIELDS(FREE)
#else
    air.cells = allocate(air.columns * LEVELS, sizeof *air.cells);
    const int status = simulate(&air, steps);
    free(air.cells);
#endif
    free(air.sea_temperature);
    free(air.flux);
    return status;
}
