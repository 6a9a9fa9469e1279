/* Maps Sniper's statistics to cycle stack parts, with the corrections of its cpistack tool. */
#include <math.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/formats/common/stated_parts.h"
#include "import/formats/sniper/sniper.h"

#define FEMTOSECONDS_PER_NANOSECOND 1e6

enum {
    MOST_SOURCES = 4
};

/* A source that ends in '*' stands for every name that starts so. The first that fits is taken. */
static const struct part {
    const char *name;
    const char *times[MOST_SOURCES]; /* after "cpi" */
    const char *paths[MOST_SOURCES]; /* after "cpContr_" */
} parts[] = {
    {"base", {"Base"}, {0}},
    {"dispatch_width", {0}, {0}},
    {"rs_full", {"RSFull"}, {0}},
    {"depend-int", {0}, {"generic"}},
    {"depend-fp", {0}, {"fp_addsub", "fp_muldiv"}},
    {"depend-branch", {0}, {"branch"}},
    {"issue-port0", {0}, {"port0"}},
    {"issue-port1", {0}, {"port1"}},
    {"issue-port2", {0}, {"port2"}},
    {"issue-port34", {0}, {"port34"}},
    {"issue-port5", {0}, {"port5"}},
    {"issue-port05", {0}, {"port05"}},
    {"issue-port015", {0}, {"port015"}},
    {"serial", {"Serialization", "LongLatency"}, {0}},
    {"smt", {"SMT"}, {0}},
    {"branch", {"BranchPredictor"}, {0}},
    {"itlb", {"ITLBMiss"}, {0}},
    {"dtlb", {"DTLBMiss"}, {0}},
    {"ifetch", {"InstructionCache*", "DataCacheL1I"}, {0}},
    {"mem-l1d", {"DataCacheL1*"}, {"load_l1", "load_other", "store"}},
    {"mem-l2", {"DataCacheL2*"}, {"load_l2"}},
    {"mem-l3", {"DataCacheL3*"}, {"load_l3"}},
    {"mem-l4", {"DataCacheL4*"}, {0}},
    {"mem-remote", {"DataCachecache-remote"}, {0}},
    {"mem-nuca", {"DataCachenuca-cache"}, {0}},
    {"mem-dram-cache", {"DataCachedram-cache"}, {0}},
    {"mem-dram", {"DataCache*"}, {0}},
    {"sync-futex", {"SyncFutex"}, {0}},
    {"sync-mutex", {"SyncPthreadMutex"}, {0}},
    {"sync-cond", {"SyncPthreadCond"}, {0}},
    {"sync-barrier", {"SyncPthreadBarrier"}, {0}},
    {"sync-join", {"SyncJoin"}, {0}},
    {"sync-pause", {"SyncPause"}, {0}},
    {"sync-sleep", {"SyncSleep"}, {0}},
    {"sync-syscall", {"SyncSyscall"}, {0}},
    {"sync-unscheduled", {"SyncUnscheduled"}, {0}},
    {"sync-memaccess", {"SyncMemAccess"}, {0}},
    {"sync-recv", {"Recv"}, {0}},
    {"dvfs-transition", {"SyncDvfsTransition"}, {0}},
    {"imbalance-start", {"StartTime", "Unknown"}, {0}},
    {"imbalance-end", {0}, {0}},
    {"other", {"*"}, {0}},
};

enum {
    PART_COUNT = COUNT_OF(parts),
    PART_BASE = 0,
    PART_DISPATCH_WIDTH = 1,
    PART_IMBALANCE_END = PART_COUNT - 2
};

static bool is_among(struct slice name, const char *const *sources)
{
    for (size_t at = 0; at < MOST_SOURCES && sources[at]; at++) {
        const size_t length = strcspn(sources[at], "*");
        if ((sources[at][length] ? name.length >= length : name.length == length) &&
            memcmp(name.data, sources[at], length) == 0)
            return true;
    }
    return false;
}

static void take_part(struct sniper_core *core, struct slice metric, bool of_path, double amount)
{
    vec_extend(&core->times, PART_COUNT);
    vec_extend(&core->on_critical_path, PART_COUNT);
    for (size_t at = 0; at < PART_COUNT; at++) {
        if (is_among(metric, of_path ? parts[at].paths : parts[at].times)) {
            (of_path ? core->on_critical_path.items : core->times.items)[at] += amount;
            return;
        }
    }
}

void sniper_take_statistic(struct sniper_run *run, struct slice object, struct slice metric,
                           uint64_t number, int64_t before, int64_t after)
{
    /* Per-thread statistics duplicate the per-core ones. */
    if (number >= run->cores.count || slice_is(object, "thread"))
        return;
    struct sniper_core *core = &run->cores.items[number];
    const double amount = (double)after - (double)before;
    const bool of_model = slice_is(object, "performance_model");
    if (slice_is(object, "barrier") && slice_is(metric, "global_time") && number == 0) {
        run->has_global_time = true;
        run->begin = (double)before;
    } else if (of_model && slice_is(metric, "elapsed_time")) {
        core->begin = (double)before;
        core->end = (double)after;
    } else if (of_model && slice_is(metric, "instruction_count")) {
        core->instructions = amount;
    } else if (slice_is(object, "core") && slice_is(metric, "instructions")) {
        core->other_instructions = amount;
    } else if (slice_is(object, "interval_timer") && slice_take_prefix(&metric, "cpContr_")) {
        take_part(core, metric, true, amount);
    } else if (slice_take_prefix(&metric, "detailed-cpiBase-")) {
        if (slice_find(metric, "DispatchWidth") && !slice_find(metric, "DispatchRate"))
            core->width_cycles += amount;
    } else if (slice_take_prefix(&metric, "cpi") &&
               !(of_model && slice_is(metric, "FastforwardTime"))) {
        take_part(core, metric, false, amount);
        run->has_cycle_stack = true;
    }
}

/* The base keeps one cycle for each full dispatch. What lay on the critical path takes the rest. */
static void split_base(const struct sniper_core *core, double *cycles)
{
    const double base = cycles[PART_BASE];
    const double beyond_best = base > 0 ? 1 - core->instructions / core->dispatch_width / base : 0;
    for (size_t at = 0; at < core->on_critical_path.count; at++) {
        /* These are in millionths of a cycle. */
        const double moved = core->on_critical_path.items[at] / 1e6 * beyond_best;
        cycles[PART_BASE] -= moved;
        cycles[at] += moved;
    }
    cycles[PART_BASE] -= core->width_cycles;
    cycles[PART_DISPATCH_WIDTH] = core->width_cycles;
}

static bool is_wait(const struct part *part)
{
    return part->times[0] && (slice_starts_with(slice_of(part->times[0]), "Sync") ||
                              strcmp(part->times[0], "StartTime") == 0);
}

/* A wait is accounted when it ends, so one that began before the first snapshot is too long. */
static void trim_early_wait(double early, double *cycles)
{
    double candidates = 0;
    for (size_t at = 0; at < PART_COUNT; at++)
        candidates += is_wait(&parts[at]) && cycles[at] > early ? cycles[at] : 0;
    for (size_t at = 0; early > 0 && at < PART_COUNT; at++)
        if (is_wait(&parts[at]) && cycles[at] > early)
            cycles[at] -= early * cycles[at] / candidates;
}

static void report_core(const struct sniper_run *run, const struct sniper_core *core,
                        struct sink *sink, struct moment moment)
{
    const double cycles_per_time = core->gigahertz / FEMTOSECONDS_PER_NANOSECOND;
    double cycles[PART_COUNT] = {0};
    for (size_t at = 0; at < core->times.count; at++)
        cycles[at] = core->times.items[at] * cycles_per_time;
    split_base(core, cycles);
    trim_early_wait((run->begin - core->begin) * cycles_per_time, cycles);

    double rest = (run->end - run->begin) * cycles_per_time;
    for (size_t at = 0; at < PART_COUNT; at++)
        rest -= cycles[at];
    cycles[PART_IMBALANCE_END] = rest;
    for (size_t at = 0; at < PART_COUNT; at++)
        state_part(sink, moment, parts[at].name, "cycles", cycles[at]);
    state_instructions(sink, moment, core->instructions);
}

void sniper_report_cycle_stacks(struct sniper_run *run, struct sink *sink)
{
    double instructions = 0;
    vec_each (const struct sniper_core, core, &run->cores) {
        instructions += core->instructions;
        run->end = fmax(run->end, core->end);
        if (!run->has_global_time)
            run->begin = fmax(run->begin, core->begin);
    }
    for (size_t at = 0; at < PART_COUNT; at++)
        stated_part(sink, parts[at].name);

    const process_id process = sink_process(sink, slice_of("Sniper"));
    const int64_t length = llround(fmax(run->end - run->begin, 0) / FEMTOSECONDS_PER_NANOSECOND);
    for (size_t number = 0; number < run->cores.count; number++) {
        struct sniper_core *core = &run->cores.items[number];
        const track_id track = sink_track(sink, process, TRACK_THREAD,
                                          slice_of(label_printf("core %zu", number).text));
        if (instructions <= 0)
            core->instructions = core->other_instructions;
        report_core(run, core, sink, (struct moment){.track = track});
        sink_extend_trace(sink, (struct moment){.track = track, .time = length});
    }
}
