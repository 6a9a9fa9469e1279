/* The statistics of the Sniper simulator, read as its own cpistack tool reads them. */
#ifndef IMPORT_FORMATS_SNIPER_SNIPER_H
#define IMPORT_FORMATS_SNIPER_SNIPER_H

#include "import/formats/format.h"

/* One core, between the two snapshots. Times are in femtoseconds. */
struct sniper_core {
    double gigahertz;
    double dispatch_width;
    double instructions;
    double other_instructions; /* as the core counts them, where the model does not */
    double width_cycles;       /* limited only by the dispatch width */
    double begin;
    double end;
    VEC(double) times;            /* by part */
    VEC(double) on_critical_path; /* by part: the interval model's split of the base time */
};

struct sniper_run {
    VEC(struct sniper_core) cores;
    bool has_global_time;
    double begin; /* on the global clock, or else that of the latest core */
    double end;   /* of the latest core */
    bool has_cycle_stack;
};

/* Reads the cores' number and settings from the text of sim.cfg. */
bool sniper_read_config(struct slice text, const char *name, struct sniper_run *run,
                        struct error *error);

/* Takes the values of one statistic of one core, at the two snapshots. */
void sniper_take_statistic(struct sniper_run *run, struct slice object, struct slice metric,
                           uint64_t core, int64_t before, int64_t after);

/* Reports the cycle stack of each core. */
void sniper_report_cycle_stacks(struct sniper_run *run, struct sink *sink);

#endif
