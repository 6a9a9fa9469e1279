/* One line of `perf stat -x` or `perf stat -j`, and the values that a cycle stack is made of. */
#ifndef IMPORT_FORMATS_PERF_STAT_LINE_H
#define IMPORT_FORMATS_PERF_STAT_LINE_H

#include "base/number.h"
#include "import/formats/format.h"

/* In percent, but for the last. */
enum stat_metric {
    METRIC_RETIRING,
    METRIC_BAD_SPECULATION,
    METRIC_FRONTEND,
    METRIC_BACKEND,
    METRIC_SMT,
    METRIC_CORE,
    METRIC_MEMORY,
    METRIC_L1,
    METRIC_L2,
    METRIC_L3,
    METRIC_DRAM,
    METRIC_STORE,
    METRIC_CPUS_UTILIZED,
    METRIC_COUNT
};

enum stat_counter {
    COUNTER_RETIRING, /* to COUNTER_MEMORY: in slots, and in the order of the metrics */
    COUNTER_BAD_SPECULATION,
    COUNTER_FRONTEND,
    COUNTER_BACKEND,
    COUNTER_MEMORY,
    COUNTER_SLOTS,
    COUNTER_CYCLES,
    COUNTER_INSTRUCTIONS,
    COUNTER_FRONTEND_STALLS,
    COUNTER_BACKEND_STALLS,
    COUNTER_COUNT
};

#define NO_INTERVAL INT64_C(-1)

/* Its slices point into the line. A value that it lacks is NAN. */
struct stat_line {
    int64_t time;       /* the end of its interval in nanoseconds, or NO_INTERVAL */
    struct label place; /* "CPU3", "S0-D0-C1" or a thread; empty for the total */
    struct slice event; /* empty on a line of metrics alone */
    struct slice unit;
    double value;
    double percent_counted;
    double metrics[METRIC_COUNT];
};

enum stat_verdict {
    STAT_READ,
    STAT_HEADING, /* a heading or comment, with no values */
    STAT_UNPARSED,
    STAT_AMBIGUOUS /* commas are both its separators and its decimal marks */
};

enum {
    STAT_MAX_FIELDS = 256
};

/* What earlier lines have shown. A zeroed one is at the start. */
struct stat_dialect {
    char separator;
    /* With --metric-only, a heading names the columns that follow the time and the place. */
    size_t column_count;
    enum stat_metric columns[STAT_MAX_FIELDS];
};

enum stat_verdict stat_parse_line(struct slice text, struct stat_dialect *dialect,
                                  struct stat_line *line);

/* For an unknown name, these return METRIC_COUNT and COUNTER_COUNT. */
enum stat_metric stat_metric_named(struct slice name);
enum stat_counter stat_counter_named(struct slice event);

/* All that one core, or all cores together, counted in one interval. */
struct stat_values {
    double metrics[METRIC_COUNT];
    double counters[COUNTER_COUNT];
    double nanoseconds;
};

/* A zeroed one is at the start. */
struct stat_cycle_stacks {
    const char *unit;  /* of the first cycle stack; the others must share it */
    uint64_t repaired; /* cycle stacks whose first level did not add up */
    uint64_t left_out;
};

/* Reports the values as a cycle stack, if they include top-down metrics or stall counts. */
void stat_report_cycle_stack(struct sink *sink, struct moment moment,
                             const struct stat_values *values, struct stat_cycle_stacks *stacks);

#endif
