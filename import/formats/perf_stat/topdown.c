/* From top-down metrics, or from counts of stalls, to the parts of a cycle stack. */
#include <ctype.h>
#include <math.h>

#include "base/alloc.h"
#include "import/formats/common/stated_parts.h"
#include "import/formats/perf_stat/line.h"

/* The first level may miss 100% by this much through rounding alone. */
#define ROUNDING 1.0

/* Without a count or a time, shares are given in millionths. */
#define WHOLE_IN_PPM 1e6

/* In lower case, with an underscore between words. */
static struct label canonical(struct slice name)
{
    struct label copy = label_printf("%.*s", SLICE_ARGS(name));
    for (char *letter = copy.text; *letter; letter++)
        *letter = strchr(" -.", *letter) ? '_' : (char)tolower((unsigned char)*letter);
    return copy;
}

enum stat_metric stat_metric_named(struct slice name)
{
    /* Intel's names, and AMD's where they differ. */
    static const char *const names[METRIC_COUNT][2] = {
        [METRIC_RETIRING] = {"retiring"},
        [METRIC_BAD_SPECULATION] = {"bad_speculation"},
        [METRIC_FRONTEND] = {"frontend_bound"},
        [METRIC_BACKEND] = {"backend_bound"},
        [METRIC_SMT] = {"smt_contention"},
        [METRIC_CORE] = {"core_bound", "backend_bound_cpu"},
        [METRIC_MEMORY] = {"memory_bound", "backend_bound_memory"},
        [METRIC_L1] = {"l1_bound"},
        [METRIC_L2] = {"l2_bound"},
        [METRIC_L3] = {"l3_bound"},
        [METRIC_DRAM] = {"dram_bound"},
        [METRIC_STORE] = {"store_bound"},
        [METRIC_CPUS_UTILIZED] = {"cpus_utilized", "cpus__cpus_utilized"},
    };
    /* A unit stands before the name: "%  tma_retiring", "percent of slots  retiring". */
    name = slice_trim(name);
    if (!slice_take_prefix(&name, "percent of slots") && slice_take_prefix(&name, "%"))
        slice_take_prefix(&name, "slots");
    slice_take_blanks(&name);
    slice_take_prefix(&name, "tma_");
    const struct label wanted = canonical(name);
    enum stat_metric metric = 0;
    while (metric < METRIC_COUNT && strcmp(wanted.text, names[metric][0]) != 0 &&
           !(names[metric][1] && strcmp(wanted.text, names[metric][1]) == 0))
        metric++;
    return metric;
}

enum stat_counter stat_counter_named(struct slice event)
{
    static const struct {
        const char *name;
        enum stat_counter counter;
    } known[] = {
        {"topdown_retiring", COUNTER_RETIRING},
        {"topdown_bad_spec", COUNTER_BAD_SPECULATION},
        {"topdown_fe_bound", COUNTER_FRONTEND},
        {"topdown_be_bound", COUNTER_BACKEND},
        {"topdown_mem_bound", COUNTER_MEMORY},
        {"slots", COUNTER_SLOTS},
        {"topdown_slots", COUNTER_SLOTS},
        {"topdown_total_slots", COUNTER_SLOTS},
        {"cycles", COUNTER_CYCLES},
        {"cpu_cycles", COUNTER_CYCLES},
        {"cpu_clk_unhalted_thread", COUNTER_CYCLES},
        {"ls_not_halted_cyc", COUNTER_CYCLES},
        {"instructions", COUNTER_INSTRUCTIONS},
        {"inst_retired_any", COUNTER_INSTRUCTIONS},
        {"stalled_cycles_frontend", COUNTER_FRONTEND_STALLS},
        {"stalled_cycles_backend", COUNTER_BACKEND_STALLS},
    };
    /* Neither the PMU, as in cpu_core/cycles/u, nor a modifier matters. */
    if (slice_starts_with(event, "cpu") && slice_find(event, "/")) {
        slice_take_until(&event, '/');
        event = slice_take_until(&event, '/');
    }
    const struct label wanted = canonical(slice_take_until(&event, ':'));
    for (size_t at = 0; at < COUNT_OF(known); at++)
        if (strcmp(wanted.text, known[at].name) == 0)
            return known[at].counter;
    return COUNTER_COUNT;
}

/* The parts are the metrics, each less what deeper ones explain, and then what none explains. */
enum {
    PART_OTHER = METRIC_CPUS_UTILIZED,
    PART_COUNT
};

static const char *const part_names[PART_COUNT] = {
    [METRIC_RETIRING] = "base",     [METRIC_BAD_SPECULATION] = "branch",
    [METRIC_FRONTEND] = "frontend", [METRIC_BACKEND] = "backend",
    [METRIC_SMT] = "smt",           [METRIC_CORE] = "core",
    [METRIC_MEMORY] = "memory",     [METRIC_L1] = "mem-l1d",
    [METRIC_L2] = "mem-l2",         [METRIC_L3] = "mem-l3",
    [METRIC_DRAM] = "mem-dram",     [METRIC_STORE] = "mem-store",
    [PART_OTHER] = "other",
};

/* Adds the values from `first` to `last` that are not NAN; `*known` becomes their number. */
static double sum_of(const double *values, size_t first, size_t last, size_t *known)
{
    double sum = 0;
    *known = 0;
    for (size_t at = first; at <= last; at++) {
        if (!isnan(values[at])) {
            sum += values[at];
            ++*known;
        }
    }
    return sum;
}

/*
 * Takes the parts from `first` to `last` out of `*parent`. They are scaled to fit it, and to fill
 * it completely if the first `enough` of them are known.
 */
static void split(double *parent, double *parts, size_t first, size_t last, size_t enough)
{
    size_t known;
    size_t known_of_enough;
    const double sum = sum_of(parts, first, last, &known);
    sum_of(parts, first, first + enough - 1, &known_of_enough);
    const double whole = isnan(*parent) ? 0 : *parent;
    const double taken = known_of_enough == enough && sum > 0 ? whole : fmin(sum, whole);
    for (size_t at = first; sum > 0 && at <= last; at++)
        parts[at] *= taken / sum;
    *parent = whole - taken;
}

/* Where perf printed no metrics, its counts give the first levels. */
static void derive_metrics(const double *counters, double *parts)
{
    size_t known;
    const double slots = sum_of(counters, COUNTER_RETIRING, COUNTER_BACKEND, &known);
    const double cycles = counters[COUNTER_CYCLES];
    if (known == COUNTER_BACKEND + 1 && slots > 0) {
        for (size_t at = COUNTER_RETIRING; at <= COUNTER_BACKEND; at++)
            parts[at] = 100 * counters[at] / slots;
        parts[METRIC_MEMORY] = 100 * counters[COUNTER_MEMORY] / slots;
        parts[METRIC_CORE] = parts[METRIC_BACKEND] - parts[METRIC_MEMORY];
        return;
    }
    const double stalls = sum_of(counters, COUNTER_FRONTEND_STALLS, COUNTER_BACKEND_STALLS, &known);
    if (stalls > 0 && cycles > 0) {
        /* Front end and back end can both stall in one cycle. */
        const double whole = fmax(cycles, stalls);
        parts[METRIC_RETIRING] = 100 * (whole - stalls) / whole;
        parts[METRIC_FRONTEND] = 100 * counters[COUNTER_FRONTEND_STALLS] / whole;
        parts[METRIC_BACKEND] = 100 * counters[COUNTER_BACKEND_STALLS] / whole;
    }
}

/* The total that the percentages refer to, in the earlier cycle stacks' unit; NAN if unknown. */
static double whole_of(const struct stat_values *values, struct stat_cycle_stacks *stacks)
{
    size_t known;
    const double topdown = sum_of(values->counters, COUNTER_RETIRING, COUNTER_BACKEND, &known);
    const double slots = values->counters[COUNTER_SLOTS];
    const struct {
        const char *unit;
        double amount;
    } choices[] = {
        {"cycles", values->counters[COUNTER_CYCLES]},
        {"slots", isnan(slots) && known == COUNTER_BACKEND + 1 ? topdown : slots},
        {"ns", values->nanoseconds},
        {"ppm", WHOLE_IN_PPM},
    };
    size_t at = 0;
    while (stacks->unit ? strcmp(stacks->unit, choices[at].unit) != 0 : isnan(choices[at].amount))
        at++;
    stacks->unit = choices[at].unit;
    return choices[at].amount;
}

void stat_report_cycle_stack(struct sink *sink, struct moment moment,
                             const struct stat_values *values, struct stat_cycle_stacks *stacks)
{
    double parts[PART_COUNT];
    memcpy(parts, values->metrics, sizeof parts);
    size_t known;
    sum_of(parts, METRIC_RETIRING, METRIC_BACKEND, &known);
    if (!known)
        derive_metrics(values->counters, parts);
    for (size_t part = 0; part < PART_OTHER; part++)
        parts[part] = parts[part] < 0 ? 0 : parts[part];
    const double first_level = sum_of(parts, METRIC_RETIRING, METRIC_SMT, &known);
    if (first_level <= 0)
        return;
    const double whole = whole_of(values, stacks);
    if (isnan(whole)) {
        stacks->left_out++;
        return;
    }
    const bool is_complete = known > METRIC_BACKEND;
    stacks->repaired +=
        first_level > 100 + ROUNDING || (is_complete && first_level < 100 - ROUNDING);

    parts[PART_OTHER] = 100;
    split(&parts[PART_OTHER], parts, METRIC_RETIRING, METRIC_SMT, METRIC_BACKEND + 1);
    const bool has_memory = !isnan(parts[METRIC_MEMORY]);
    split(&parts[METRIC_BACKEND], parts, METRIC_CORE, METRIC_MEMORY, 2);
    split(&parts[has_memory ? METRIC_MEMORY : METRIC_BACKEND], parts, METRIC_L1, METRIC_STORE,
          METRIC_STORE - METRIC_L1 + 1);

    /* Rounding the running sum keeps the total that of the counter. */
    double percent = 0;
    double stated = 0;
    for (size_t part = 0; part < PART_COUNT; part++) {
        stated_part(sink, part_names[part]);
        percent += isnan(parts[part]) ? 0 : parts[part];
        const double reached = round(whole * percent / 100);
        state_part(sink, moment, part_names[part], stacks->unit, reached - stated);
        stated = reached;
    }
    state_instructions(sink, moment, values->counters[COUNTER_INSTRUCTIONS]);
}
