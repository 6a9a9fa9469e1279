#include "views/findings/costs.h"

#include "base/alloc.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/findings/rule.h"
#include "views/reports/profile.h"

const double cache_sizes[CACHE_LEVELS] = {32 << 10, 1 << 20, 16 << 20};

/* The cycles that missing each cache adds, where the prefetcher follows, and where it does not. */
static const double streaming_miss[CACHE_LEVELS] = {1, 2, 8};
static const double jumping_miss[CACHE_LEVELS] = {1, 5, 30};

/* The pages that the TLB holds, and the cycles that missing it adds. */
#define MAPPED_PAGES 1536
#define UNMAPPED_PAGE 10

/* For each element. One that is next to the last can be part of a vector. */
#define CONSTANT_ACCESS 0.2
#define LINEAR_ACCESS 0.4
#define OTHER_ACCESS 1.0

/* For each iteration that must wait for the last to have updated the same element. */
#define UPDATE_LATENCY 2.0

#define CYCLES_PER_INSTRUCTION 0.25

/* A loop that is slower than this, in nanoseconds for a modelled cycle, is busy with other work. */
#define SLOWEST_CYCLE 1.0

/* In nanoseconds: about ten samples. */
#define SHORTEST_SAMPLED_TIME 4e7

enum {
    PAGE_BYTES = 4096,
    FEWEST_SAMPLES = 20
};

/* What a stream touches in one entry of its innermost few loops. */
struct footprint {
    double lines;
    double bytes; /* of cache. Rows a power of two apart compete for few of its sets. */
};

static struct footprint footprint_of(const struct stream *stream, size_t loop_count)
{
    uint64_t steps[MOST_LOOPS + 1];
    for (size_t at = 0; at < loop_count; at++)
        steps[at] = number_magnitude(stream->loops[at].step);
    double row = (double)stream->covered;
    double rows = 1;
    double spacing = PAGE_BYTES;
    for (size_t done = 0; done < loop_count; done++) {
        size_t least = 0;
        for (size_t at = 1; at < loop_count; at++)
            least = steps[at] < steps[least] ? at : least;
        const uint64_t step = steps[least];
        steps[least] = UNKNOWN;
        if ((double)step <= MAX(row, CACHE_LINE_BYTES)) {
            row += (double)step * (stream->loops[least].trips - 1);
        } else {
            rows *= stream->loops[least].trips;
            spacing =
                stream->loops[least].step == NO_STRIDE ? 0 : MIN(spacing, (double)(step & -step));
        }
    }
    row = MAX(row, CACHE_LINE_BYTES);
    const double most = MAX(stream->size, CACHE_LINE_BYTES);
    return (struct footprint){MIN(rows * row, most) / CACHE_LINE_BYTES,
                              MIN(rows * MAX(row, rows > 1 ? spacing : 0), most)};
}

/* Sets the reach of the loops within `outermost`, from these streams alone. */
static void measure_reach(const struct access_index *index, stream_list *streams,
                          context_id outermost)
{
    struct map of_buffer = {0};
    struct map of_loop = {0};
    for (int is_summed = 0; is_summed < 2; is_summed++) {
        vec_each (struct stream, stream, streams) {
            for (size_t at = 0; at < stream->loop_count; at++) {
                struct loop_step *entry = &stream->loops[at];
                const uint32_t loop = 2 * entry->loop + entry->is_block_loop;
                if (!entry->loop || !index_is_within(index, entry->loop, outermost))
                    continue;
                if (is_summed) {
                    entry->reach = (double)map_get(&of_loop, loop);
                    continue;
                }
                const uint64_t before = map_get(&of_buffer, map_key(loop, stream->twins));
                const double sum = (double)before + footprint_of(stream, at).bytes;
                const uint64_t after =
                    MAX((uint64_t)MIN(MIN(sum, stream->size), (double)UINT32_MAX), before);
                map_set(&of_buffer, map_key(loop, stream->twins), after);
                map_set(&of_loop, loop, map_get(&of_loop, loop) + after - before);
            }
        }
    }
    map_free(&of_buffer);
    map_free(&of_loop);
}

static double misses_in(const struct stream *stream, double cache)
{
    if (stream->access_class == CLASS_INDIRECT)
        return stream->jumps * MAX(0, 1 - cache / stream->size);
    double entries = stream->passes;
    size_t fitting = 0;
    for (; fitting < stream->loop_count && (!fitting || stream->loops[fitting].reach <= cache);
         fitting++)
        entries /= stream->loops[fitting].trips;
    if (fitting == stream->loop_count && stream->size <= cache / 2)
        return 0; /* Whatever ran before has probably left it there. */
    return MIN(entries * footprint_of(stream, fitting).lines, stream->passes);
}

struct stream_cost stream_cost(const struct stream *stream)
{
    const uint64_t step = stream->loop_count ? number_magnitude(stream->loops[0].step) : 0;
    const uint64_t bytes = count_add(stream->bytes[0], stream->bytes[1]);
    const double accesses = bytes == UNKNOWN ? stream->passes : (double)bytes / stream->element;
    struct stream_cost cost = {.accesses = accesses * (!step                     ? CONSTANT_ACCESS
                                                       : step <= stream->covered ? LINEAR_ACCESS
                                                                                 : OTHER_ACCESS)};
    /* With such steps, each line that one entry of the loop touches is on a page of its own. */
    if (step >= PAGE_BYTES && stream->loops[0].step != NO_STRIDE && stream->loop_count > 1 &&
        stream->loops[1].reach / CACHE_LINE_BYTES > MAPPED_PAGES)
        cost.accesses += UNMAPPED_PAGE * stream->passes;
    if (!step && stream->bytes[0] && stream->bytes[1])
        cost.accesses += UPDATE_LATENCY * stream->passes;
    cost.total = cost.accesses;
    const double *penalty =
        step > MAX(stream->covered, 2U * CACHE_LINE_BYTES) ? jumping_miss : streaming_miss;
    for (size_t level = 0; level < CACHE_LEVELS; level++) {
        cost.misses[level] = misses_in(stream, cache_sizes[level]) * penalty[level];
        cost.total += cost.misses[level];
    }
    return cost;
}

static int compare_streams(const void *a, const void *b, void *state)
{
    const uint32_t *order = state;
    const struct stream *left = a;
    const struct stream *right = b;
    return FIRST_ORDER(COMPARE(order[left->scope], order[right->scope]),
                       COMPARE(left->busiest, right->busiest));
}

/* The times of the whole run on the chosen tracks, or NULL if the trace has none. */
static struct profile_row *measured_times(const struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    struct query query = {.range = WHOLE_TRACE, .tracks = rule_context->query->tracks};
    if (trace_has_real_time(model))
        return profile_by_context(rule_context->store, &query);
    query = profile_query_of_lines(model, &query);
    uint64_t samples = 0;
    model_each (const struct sample_total, total, &model->sample_totals)
        samples += total->event == query.event ? total->count : 0;
    if (!trace_samples_time_beside_its_clock(model) || samples < FEWEST_SAMPLES)
        return NULL;
    query.tracks = NULL;
    return profile_by_context(rule_context->store, &query);
}

struct costs costs_estimate(const struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    struct costs costs = {.index = &rule_context->index,
                          .streams = streams_gather(rule_context),
                          .cycles = NEW_ARRAY(double, model->contexts.count),
                          .times = measured_times(rule_context)};
    if (rule_context->true_time.is_estimated || !trace_has_real_time(model))
        costs.shortest_time = SHORTEST_SAMPLED_TIME;
    vec_sort_with(&costs.streams, compare_streams, costs.index->order);
    measure_reach(costs.index, &costs.streams, 0);
    vec_each (const struct stream, stream, &costs.streams)
        costs.cycles[stream->scope] += stream_cost(stream).total;
    for (size_t id = model->contexts.count - 1; id > 0; id--) {
        const struct context *context = model_context(model, id);
        costs.cycles[context->parent] += costs.cycles[id];
        if (!context->parent && costs.times && costs.times[id].inclusive != UNKNOWN)
            costs.total_time += (double)costs.times[id].inclusive;
        if (!context->parent && trace_clock_counts_instructions(model) && context->time != UNKNOWN)
            costs.total_cycles += CYCLES_PER_INSTRUCTION * (double)context->time;
    }
    costs.total_cycles += costs.cycles[0];
    return costs;
}

void costs_free(struct costs *costs)
{
    vec_free(&costs->streams);
    free(costs->cycles);
    free(costs->times);
}

stream_list costs_streams_within(const struct costs *costs, context_id scope)
{
    const struct access_index *index = costs->index;
    const stream_list *all = &costs->streams;
    size_t first;
    size_t end;
    BISECT(first, 0, all->count, index->order[all->items[first].scope] < index->order[scope]);
    BISECT(end, first, all->count, index->order[all->items[end].scope] < index->order_end[scope]);
    return first < end ? (stream_list){all->items + first, end - first, 0} : (stream_list){0};
}

const struct loop_step *stream_loop(const struct stream *stream, context_id loop)
{
    for (size_t at = 0; at < stream->loop_count; at++)
        if (stream->loops[at].loop == loop)
            return &stream->loops[at];
    return NULL;
}

double costs_footprint(const struct costs *costs, context_id scope)
{
    const stream_list streams = costs_streams_within(costs, scope);
    double bytes = 0;
    vec_each (const struct stream, stream, &streams) {
        size_t count = 0;
        while (count < stream->loop_count &&
               (!stream->loops[count].loop ||
                index_is_within(costs->index, stream->loops[count].loop, scope)))
            count++;
        bytes += footprint_of(stream, count).bytes;
    }
    return bytes;
}

double costs_reach(const struct costs *costs, context_id loop)
{
    const stream_list streams = costs_streams_within(costs, loop);
    const struct loop_step *entry = streams.count ? stream_loop(streams.items, loop) : NULL;
    return entry ? entry->reach : 0;
}

/* Rearranges a stream's loops: an interchange if `trips` is 0, and else a tiling. */
static void transform(struct stream *stream, context_id inner, context_id outer, double trips)
{
    if (!stream_loop(stream, inner) || !stream_loop(stream, outer))
        return;
    struct loop_step *first = stream->loops + (stream_loop(stream, inner) - stream->loops);
    struct loop_step *last = stream->loops + (stream_loop(stream, outer) - stream->loops);
    struct loop_step moved = *last;
    if (trips > 0) {
        moved = (struct loop_step){inner, true, MAX(first->trips / trips, 1), NO_STRIDE, 0};
        if (number_magnitude(first->step) < UINT32_MAX)
            moved.step = first->step * (int64_t)trips;
        first->trips /= moved.trips;
        first = last + 1;
        last = stream->loops + stream->loop_count++;
    }
    memmove(first + 1, first, (size_t)(last - first) * sizeof *first);
    *first = moved;
}

static double cycles_saved(const struct costs *costs, context_id inner, context_id outer,
                           double trips)
{
    const stream_list before = costs_streams_within(costs, inner);
    stream_list after = {0};
    vec_each (const struct stream, stream, &before) {
        vec_push(&after, *stream);
        transform(vec_last(&after), inner, outer, trips);
    }
    measure_reach(costs->index, &after, outer);
    double saved = costs->cycles[inner];
    vec_each (const struct stream, stream, &after)
        saved -= stream_cost(stream).total;
    vec_free(&after);
    return saved;
}

double costs_of_interchange(const struct costs *costs, context_id inner, context_id outer)
{
    return cycles_saved(costs, inner, outer, 0);
}

double costs_of_tiling(const struct costs *costs, context_id inner, context_id outer, double trips)
{
    return cycles_saved(costs, inner, outer, trips);
}

struct time_gain costs_time_gain(const struct costs *costs, context_id context, double cycles)
{
    const struct model *model = costs->index->model;
    cycles = MAX(cycles, 0);
    if (!costs->times || costs->total_time <= 0)
        return (struct time_gain){true, 0, MIN(cycles / MAX(costs->total_cycles, 1), 1)};
    /* The inner loops of a nest have no time of their own, and a short scope too few samples. */
    while (context && ((double)costs->times[context].inclusive < costs->shortest_time ||
                       costs->times[context].inclusive == UNKNOWN ||
                       model_context(model, context)->time == UNKNOWN))
        context = model_context(model, context)->parent;
    const double time = context ? (double)costs->times[context].inclusive : costs->total_time;
    const double saved =
        MIN(time * MIN(cycles / MAX(costs->cycles[context], 1), 1), cycles * SLOWEST_CYCLE);
    return (struct time_gain){true, saved, MIN(saved / costs->total_time, 1)};
}
