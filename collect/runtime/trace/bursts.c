/*
 * Once a thread's probes have cost enough, its aggregated loops are watched in bursts. The gaps
 * between run in a copy without probes (collect/llvm/trace/gaps.c). Each pass of a burst has a
 * weight, which includes its share of the gap before, and all that happens in it counts that often.
 */
#include "collect/runtime/trace/tracer.h"

enum {
    /* A thread is watched in full for this many probes, about a second's worth, and then for as
       many as take a few percent of its time. */
    FREE_PROBES = 1 << 27,
    NS_PER_FREE_PROBE = 256,
    /* Consecutive passes, which show a stride. */
    BURST_PASSES = 16,
    /* Gaps grow by a burst's length with this many passes. Each interval of totals starts anew. */
    PASSES_PER_STEP = 8192,
    MOST_STEPS = 512
};

static bool has_free_probes(const struct tracer *tracer)
{
    return tracer->probes < FREE_PROBES ||
           tracer->probes - FREE_PROBES < (tracer->clock - tracer->first_time) / NS_PER_FREE_PROBE;
}

static bool may_have_gaps(const struct tracer *tracer, const struct trace_frame *loop)
{
    const struct aggregation *aggregation = &tracer->aggregation;
    return !trace_keeps_detail &&
           (loop->state >= FRAME_COUNTED ||
            (loop == aggregation->root && aggregation->extent == AGGREGATION_TO_THE_END));
}

/* A gap's length is random, so that bursts do not keep step with a period of the program's. */
static void plan_next_burst(struct tracer *tracer, struct bursts *bursts)
{
    if (bursts->interval != tracer->aggregation.start) {
        bursts->interval = tracer->aggregation.start;
        bursts->passes = 0;
    }
    const uint64_t steps = MIN(bursts->passes / PASSES_PER_STEP, (uint64_t)MOST_STEPS);
    if (steps && !has_free_probes(tracer))
        bursts->gap_left =
            hash_word(tracer->probes, bursts->passes) % (2 * steps * BURST_PASSES + 1);
    bursts->burst_left = BURST_PASSES;
    bursts->passes += bursts->gap_left + BURST_PASSES;
}

uint64_t hook_gap(struct trace_frame *function, uint64_t depth)
{
    struct trace_frame *loop = frame_at(function, depth);
    if (!loop)
        return function->head.tracer ? 0 : UINT64_MAX;
    struct tracer *tracer = loop->head.tracer;
    if (tracer->probes < FREE_PROBES || !may_have_gaps(tracer, loop))
        return 0;
    struct bursts *bursts = &loop->node->bursts;
    if (!bursts->burst_left)
        plan_next_burst(tracer, bursts);
    loop->weight = loop[-1].weight;
    if (bursts->gap_left) {
        hook_leave(function, depth + 1);
        return bursts->gap_left;
    }
    const uint64_t share = bursts->unwatched / bursts->burst_left--;
    bursts->unwatched -= share;
    loop->weight += share;
    return 0;
}

void hook_end_gap(struct trace_frame *function, uint64_t depth, uint64_t passes,
                  uint64_t iterations)
{
    const struct trace_frame *loop = frame_at(function, depth);
    if (!loop)
        return;
    struct node *node = loop->node;
    node->bursts.gap_left -= MIN(passes, node->bursts.gap_left);
    node->bursts.unwatched += passes * loop->weight;
    node->iterations += iterations * loop->weight;
    loop->head.tracer->aggregation.has_gaps = true;
}
