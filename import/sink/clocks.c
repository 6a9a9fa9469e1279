/* Puts all inputs on one clock that starts at 0, or says why they do not fit on one. */
#include "base/number.h"
#include "import/sink/state.h"
#include "store/evidence.h"

enum {
    /* Where only accesses advance the clock, most scopes have no length and need room to show. */
    ACCESS_CLOCK_SUBTICK_BITS = 16
};

/* A clock past September 2001, in nanoseconds, is assumed to be the wall clock. */
#define WALL_CLOCK_START INT64_C(1000000000000000000)

void sink_declare_own_clock(struct sink *sink)
{
    vec_last(&sink->inputs)->has_own_clock = true;
}

bool clocks_measure(struct sink *sink)
{
    vec_each (struct input_state, input, &sink->inputs) {
        input->earliest = INT64_MAX;
        input->latest = INT64_MIN;
    }
    for (track_id id = 1; id < sink->tracks.count; id++) {
        const struct track_state *track = &sink->tracks.items[id];
        const struct process_state *process =
            &sink->processes.items[sink->model->tracks.items[id].process];
        struct input_state *input = &sink->inputs.items[process->input];
        int64_t earliest;
        int64_t latest =
            track->has_kernels ? MAX(track->latest, track->last_kernel_end) : track->latest;
        if (!track->used || !input->kept)
            continue;
        if (__builtin_add_overflow(track->earliest, process->shift, &earliest) ||
            __builtin_add_overflow(latest, process->shift, &latest) ||
            earliest < -SINK_TIME_LIMIT || latest > SINK_TIME_LIMIT)
            return error_set(sink->error, "%s: its times are out of range", input->name);
        /* A clock that counts starts at 0 even if nothing happens there. */
        input->earliest = MIN(input->earliest, input->source.clock == CLOCK_NS ? earliest : 0);
        input->earliest = MIN(input->earliest, earliest);
        input->latest = MAX(input->latest, latest);
    }
    return true;
}

static bool has_events(const struct input_state *input)
{
    return input->kept && input->earliest <= input->latest;
}

static enum evidence weaker(enum evidence a, enum evidence b)
{
    return a == EVIDENCE_NONE || b == EVIDENCE_NONE ? MAX(a, b) : MIN(a, b);
}

void clocks_merge_source(struct source *all, const struct source *one)
{
    /* Exact counts and estimates add up to estimates. */
    const bool estimates = source_estimates_calls(all) || source_estimates_calls(one);
    all->counts_calls = all->counts_calls && one->counts_calls;
    all->scopes = estimates ? EVIDENCE_SAMPLED : weaker(all->scopes, one->scopes);
    all->allocations = weaker(all->allocations, one->allocations);
    all->accesses = weaker(all->accesses, one->accesses);
    all->addresses = all->addresses || one->addresses;
    all->static_arrays = all->static_arrays || one->static_arrays;
    all->past_detail = all->past_detail || one->past_detail;
    all->kernel_accesses = all->kernel_accesses && one->kernel_accesses;
    all->lifetimes_assumed = all->lifetimes_assumed || one->lifetimes_assumed;
    all->bursts = all->bursts || one->bursts;
    all->narrowed = all->narrowed || one->narrowed;
    all->counts_flops = all->counts_flops && one->counts_flops;
    all->cut = all->cut || one->cut;
    all->modes_unknown = all->modes_unknown || one->modes_unknown;
    all->callers_only = all->callers_only || one->callers_only;
    all->samples_time = all->samples_time || one->samples_time;
    all->unaligned = all->unaligned || one->unaligned;
}

/* `longest` stands for the job: a rank that died early still overlaps it. */
static bool check_related(struct sink *sink, const struct input_state *longest,
                          const struct input_state *other)
{
    const enum clock clock = longest->source.clock;
    if (other->source.clock != clock)
        return error_set(
            sink->error, "%s and %s cannot share a store: their clocks count %s and %s",
            longest->name, other->name, clock_name(clock), clock_name(other->source.clock));
    if (sink->options.align_start || clock == CLOCK_NONE)
        return true;
    if (clock != CLOCK_NS || longest->has_own_clock || other->has_own_clock)
        return error_set(sink->error,
                         "the clocks of %s and %s cannot be related: each counts its own %s; "
                         "--align start merges them anyway",
                         longest->name, other->name,
                         clock == CLOCK_NS ? "time" : clock_name(clock));

    const int64_t later_start = MAX(longest->earliest, other->earliest);
    const int64_t earlier_end = MIN(longest->latest, other->latest);
    if (later_start <= earlier_end || earlier_end >= WALL_CLOCK_START)
        return true;
    return error_set(sink->error,
                     "the clocks of %s and %s cannot be related: they are %s apart and are not "
                     "both wall clocks; --align start merges them anyway",
                     longest->name, other->name,
                     number_duration((uint64_t)(later_start - earlier_end)).text);
}

static const struct input_state *longest_input(const struct sink *sink)
{
    const struct input_state *longest = NULL;
    vec_each (const struct input_state, input, &sink->inputs)
        if (has_events(input) &&
            (!longest || input->latest - input->earliest > longest->latest - longest->earliest))
            longest = input;
    return longest;
}

bool clocks_relate(struct sink *sink)
{
    const struct input_state *longest = longest_input(sink);
    if (!longest)
        return error_set(sink->error, "there are no events to import");

    struct overview *overview = &sink->model->overview;
    overview->source = longest->source;
    overview->origin = longest->earliest;
    int64_t latest = longest->latest;
    vec_each (const struct input_state, input, &sink->inputs) {
        if (input == longest || !has_events(input))
            continue;
        if (!check_related(sink, longest, input))
            return false;
        clocks_merge_source(&overview->source, &input->source);
        if (sink->options.align_start) {
            overview->source.unaligned = true;
        } else {
            overview->origin = MIN(overview->origin, input->earliest);
            latest = MAX(latest, input->latest);
        }
    }

    for (process_id process = 1; process < sink->processes.count; process++) {
        const struct input_state *input = &sink->inputs.items[sink->processes.items[process].input];
        if (has_events(input))
            sink_shift_process(sink, process,
                               -(sink->options.align_start ? input->earliest : overview->origin));
    }

    const uint64_t length = (uint64_t)(latest - overview->origin);
    if (length > SINK_TIME_LIMIT)
        return error_set(sink->error, "%s: its times are out of range", longest->name);
    if (overview->source.clock == CLOCK_ACCESSES &&
        length < SINK_TIME_LIMIT >> ACCESS_CLOCK_SUBTICK_BITS)
        overview->subtick_bits = ACCESS_CLOCK_SUBTICK_BITS;
    overview->end = ((length + 1) << overview->subtick_bits) - 1;
    return true;
}
