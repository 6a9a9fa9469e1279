/*
 * What a trace can tell. Views ask these questions and do not test the fields of `struct source`,
 * so a new collector only has to fill those in. "Our tracers" are `record --mode trace` and the
 * skeleton; "extracted" traces come from `catscope extract`.
 */
#ifndef STORE_EVIDENCE_H
#define STORE_EVIDENCE_H

#include <signal.h>

#include "store/model.h"

/* The clock */

/* Events have an order: all but DHAT, folded stacks, call counts and perf stat without a time. */
static inline bool trace_has_clock(const struct model *model)
{
    return model->overview.source.clock != CLOCK_NONE;
}

/* The clock counts nanoseconds: our runtime's logs, Chrome, OTF2, nsys, most of perf. */
static inline bool trace_has_real_time(const struct model *model)
{
    return model->overview.source.clock == CLOCK_NS;
}

/* Lackey, drmemtrace, the skeleton, edge counts, and Massif by default. */
static inline bool trace_clock_counts_instructions(const struct model *model)
{
    return model->overview.source.clock == CLOCK_INSTRUCTIONS;
}

/* pinatrace, CATS and extracted traces. */
static inline bool trace_clock_counts_accesses(const struct model *model)
{
    return model->overview.source.clock == CLOCK_ACCESSES;
}

/* Times of different processes can be compared: any trace with a clock, unless it is unaligned. */
static inline bool trace_has_common_clock(const struct model *model)
{
    return trace_has_clock(model) && !model->overview.source.unaligned;
}

static inline const char *trace_clock_name(const struct model *model)
{
    return clock_name(model->overview.source.clock);
}

/* The whole run */

/* The trace ends before the run did. Any source may be cut. */
static inline bool trace_is_cut(const struct model *model)
{
    return model->overview.source.cut;
}

/* So ends a command in a pipeline once its reader has had enough, and a worker of a closed pool. */
static inline bool exit_is_dismissal(const struct exit_info *exit_info)
{
    return exit_info->signal == SIGPIPE || (exit_info->signal == SIGTERM && exit_info->forked);
}

/* Part of the run is known only as totals by stack and interval: our logs, past their limit. */
static inline bool trace_has_totals_by_interval(const struct model *model)
{
    return model->overview.source.past_detail;
}

/* Derived from the code, without a run: extracted traces and static CATS. */
static inline bool trace_is_static(const struct model *model)
{
    return model->overview.source.accesses == EVIDENCE_STATIC;
}

/* Static, with addresses and trip counts, so that work can be counted: extracted traces. */
static inline bool trace_is_extracted(const struct model *model)
{
    return trace_is_static(model) && model->overview.source.addresses;
}

/* A run, but each place in the code is recorded once for each stack: the CATS tracer. */
static inline bool trace_has_first_visits_only(const struct model *model)
{
    return model->overview.source.accesses == EVIDENCE_FIRST_VISIT;
}

/* Scopes and calls */

/* Each entry and exit is recorded or in a folded loop: tracers, but not samplers or counters. */
static inline bool trace_has_every_scope(const struct model *model)
{
    return model->overview.source.scopes == EVIDENCE_ALL;
}

/* Samples tell the time outside MPI calls, waits and I/O, by function and line: `record`. */
static inline bool trace_samples_time(const struct model *model)
{
    return model->overview.source.samples_time && trace_has_real_time(model);
}

/* Samples tell processor time by context, for the whole run, but the clock does not: skeletons. */
static inline bool trace_samples_time_beside_its_clock(const struct model *model)
{
    return model->overview.source.samples_time && !trace_has_real_time(model);
}

/* The scopes' lengths include the work of our tracer's probes: see views/data/true_time.h. */
static inline bool trace_has_probes_in_its_times(const struct model *model)
{
    return trace_has_real_time(model) && model->overview.source.accesses == EVIDENCE_ALL;
}

/* Functions have only the time of timed calls beneath them: the light mode without samples. */
static inline bool trace_times_only_waits(const struct model *model)
{
    return model->overview.source.callers_only && !trace_samples_time(model);
}

/* The weights of samples are numbers of calls: our runtime's call counts, exact or estimated. */
static inline bool trace_counts_calls(const struct model *model)
{
    return model->overview.source.counts_calls;
}

/* Those numbers are extrapolated from bursts. Importers ask too, so it takes the source. */
static inline bool source_estimates_calls(const struct source *source)
{
    return source->counts_calls && source->scopes == EVIDENCE_SAMPLED;
}

static inline bool trace_estimates_calls(const struct model *model)
{
    return source_estimates_calls(&model->overview.source);
}

/* Allocations */

/* In any form, even as totals (DHAT) or snapshots (Massif). */
static inline bool trace_has_allocations(const struct model *model)
{
    return model->overview.source.allocations != EVIDENCE_NONE;
}

/* One by one: our runtime and skeleton, heaptrack, and other tracers where they record memory. */
static inline bool trace_has_every_allocation(const struct model *model)
{
    return model->overview.source.allocations == EVIDENCE_ALL;
}

/* One by one or as totals: the same, and DHAT. */
static inline bool trace_counts_every_allocation(const struct model *model)
{
    return trace_has_every_allocation(model) ||
           model->overview.source.allocations == EVIDENCE_TOTALS;
}

/* Only the live bytes at some moments: Massif. */
static inline bool trace_has_heap_snapshots(const struct model *model)
{
    return model->overview.source.allocations == EVIDENCE_SAMPLED;
}

/* A free does not say which block it ends, so the importer pairs them: interpreted heaptrack
 * files, EZTrace, and some CATS and PyTorch traces. */
static inline bool trace_assumes_lifetimes(const struct model *model)
{
    return model->overview.source.lifetimes_assumed;
}

/* Accesses */

/* Single accesses, if only some, and not just totals. Also asked of a buffer's own evidence. */
static inline bool evidence_has_events(enum evidence evidence)
{
    return evidence != EVIDENCE_NONE && evidence != EVIDENCE_TOTALS;
}

/* Those that have every access, and also perf mem, CATS and extracted traces. */
static inline bool trace_has_accesses(const struct model *model)
{
    return evidence_has_events(model->overview.source.accesses);
}

/* Only those that a counter chose: perf mem. */
static inline bool trace_samples_accesses(const struct model *model)
{
    return model->overview.source.accesses == EVIDENCE_SAMPLED;
}

/* Our tracers, Lackey, drmemtrace and pinatrace. */
static inline bool trace_has_every_access(const struct model *model)
{
    return model->overview.source.accesses == EVIDENCE_ALL;
}

/* Some counts are estimates, which `pattern.estimated` tells: our tracers on a long run. */
static inline bool trace_estimates_accesses(const struct model *model)
{
    return model->overview.source.bursts;
}

/* Accesses outside some functions are missing, even from the counts: `record --only`. */
static inline bool trace_is_narrowed(const struct model *model)
{
    return model->overview.source.narrowed;
}

/* For either reason, an access that the trace lacks may have happened. */
static inline bool trace_has_unwatched_accesses(const struct model *model)
{
    return trace_estimates_accesses(model) || trace_is_narrowed(model);
}

/* Contexts have their `flops` and `vector_bits`: skeletons. */
static inline bool trace_counts_flops(const struct model *model)
{
    return model->overview.source.counts_flops;
}

/* Calls and iterations in long loops are estimates: trace mode's bursts, but not a skeleton's. */
static inline bool trace_estimates_visits(const struct model *model)
{
    return trace_estimates_accesses(model) && trace_has_probes_in_its_times(model);
}

/* Of its bytes. */
static inline bool edge_is_estimate(const struct model *model, const struct edge *edge)
{
    return edge->approximate || trace_estimates_visits(model);
}

/* All bytes that a run read and wrote, one by one or as totals: the same, and DHAT. */
static inline bool trace_measures_traffic(const struct model *model)
{
    return trace_has_every_access(model) || model->overview.source.accesses == EVIDENCE_TOTALS;
}

/* Accesses have addresses: all sources of single accesses but CATS. */
static inline bool trace_has_addresses(const struct model *model)
{
    return model->overview.source.addresses;
}

/* Some writes may be recorded as reads: perf samples that do not give the operation. */
static inline bool trace_confuses_modes(const struct model *model)
{
    return model->overview.source.modes_unknown;
}

/* Each block's first and last use are known, and so its use ratio and reuse distance: those with
 * every access, CATS and extracted traces. Importers ask too, so it takes the source. */
static inline bool source_shows_use(const struct source *source)
{
    const bool in_order = source->accesses == EVIDENCE_ALL || source->accesses == EVIDENCE_STATIC ||
                          source->accesses == EVIDENCE_FIRST_VISIT;
    return in_order && !source->lifetimes_assumed && !source->narrowed && !source->bursts;
}

static inline bool trace_shows_use(const struct model *model)
{
    return source_shows_use(&model->overview.source);
}

/* Two traces */

static inline bool traces_have_same_clock(const struct model *a, const struct model *b)
{
    return a->overview.source.clock == b->overview.source.clock;
}

/* Their counts of calls can be compared: not first visits with all visits, for example. */
static inline bool traces_have_same_scope_evidence(const struct model *a, const struct model *b)
{
    return a->overview.source.scopes == b->overview.source.scopes;
}

/* The same rules of findings apply to both. */
static inline bool traces_have_same_memory_evidence(const struct model *a, const struct model *b)
{
    const struct source *one = &a->overview.source;
    const struct source *other = &b->overview.source;
    return one->allocations == other->allocations && one->accesses == other->accesses &&
           one->addresses == other->addresses;
}

static inline bool trace_counts_static_arrays(const struct model *model)
{
    return model->overview.source.static_arrays;
}

/* Whether it is part of a footprint. Of the globals, only static arrays are ever live. */
static inline bool buffer_is_in_footprint(const struct buffer *buffer)
{
    return buffer->kind == BUFFER_ALLOCATED || buffer->kind == BUFFER_HELD_BEFORE ||
           buffer->live_at_end > 0;
}

#endif
