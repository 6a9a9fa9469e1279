/* Gathers access patterns into streams, with their step in each loop around them. */
#include "base/alloc.h"
#include "views/findings/rule.h"

/* For a loop of an extracted trace whose trip count is a formula. */
#define ASSUMED_TRIPS 1000.0

static double trips_of(const struct context *loop)
{
    if (loop->iterations == UNKNOWN || loop->calls == UNKNOWN)
        return ASSUMED_TRIPS;
    return (double)loop->iterations / (double)MAX(loop->calls, 1U);
}

/* The step that the run showed in the `level`th loop that repeats, the `depth`th from outside. */
static int64_t measured_step(const struct pattern *pattern, context_id loop, size_t level,
                             size_t depth, bool has_single_trips)
{
    if (level == 0)
        return pattern->access_class == CLASS_INDIRECT ? NO_STRIDE : pattern_source_stride(pattern);
    if (level == 1 && !has_single_trips && pattern->outer_stride != NO_STRIDE)
        return pattern->outer_stride;
    if (loop == pattern->linear_loop)
        return pattern->width;
    return depth < 64 && pattern->repeats_in >> depth & 1 ? 0 : NO_STRIDE;
}

static void find_loops(const struct model *model, const struct pattern *pattern,
                       struct stream *stream)
{
    struct slice rest = site_facts(model, pattern->site);
    struct fact steps;
    if (!fact_take_kind(&rest, FACT_STEPS, &steps))
        steps.name = slice_of("");
    size_t depth = 0;
    for (context_id at = pattern->context; at; at = model_context(model, at)->parent)
        depth += context_is_loop(model, at);
    bool has_single_trips = false;
    for (context_id loop = innermost_loop(model, pattern->context);
         loop && stream->loop_count < MOST_LOOPS;
         loop = innermost_loop(model, model_context(model, loop)->parent)) {
        struct loop_step entry = {.loop = loop, .trips = trips_of(model_context(model, loop))};
        depth--;
        entry.trips *= stream->loop_count ? 1 : (double)MAX(pattern->copies, 1U);
        if (!number_parse_scaled(slice_take_until(&steps.name, ' '), 0, &entry.step))
            entry.step = measured_step(pattern, loop, stream->loop_count, depth, has_single_trips);
        has_single_trips |= entry.trips <= 1;
        if (entry.trips > 1)
            stream->loops[stream->loop_count++] = entry;
    }
}

static struct stream stream_of(const struct rule_context *rule_context, pattern_id id)
{
    const struct model *model = rule_context->model;
    const struct pattern *pattern = model_pattern(model, id);
    const struct buffer *buffer = model_buffer(model, pattern->buffer);
    uint32_t lane = model_site(model, pattern->site)->element_width;
    if (!lane && pattern->copies > 1 && pattern->access_class == CLASS_LINEAR)
        lane = (uint32_t)MIN(pattern->width, number_magnitude(pattern_source_stride(pattern)));
    struct stream stream = {
        .busiest = id,
        .twins = rule_context->uses[pattern->buffer].twins,
        .access_class = pattern->access_class,
        .element = lane ? lane : (pattern->width ? pattern->width : (uint32_t)sizeof(double)),
        .size = buffer_size(buffer) ? (double)buffer_size(buffer) : INFINITY,
    };
    find_loops(model, pattern, &stream);
    stream.scope = stream.loop_count ? stream.loops[0].loop : pattern->context;
    const int64_t step = stream.loops[0].step;
    if (stream.loop_count && step != NO_STRIDE && pattern->access_class != CLASS_CONSTANT &&
        (pattern->access_class != CLASS_LINEAR || step != pattern_source_stride(pattern)))
        stream.access_class = !step                                      ? CLASS_CONSTANT
                              : number_magnitude(step) <= stream.element ? CLASS_LINEAR
                                                                         : CLASS_STRIDED;
    /* A copy makes a loop of its own. */
    const struct context *scope = model_context(model, pattern->context);
    const uint64_t visits =
        context_is_loop(model, pattern->context) ? scope->iterations : scope->calls;
    if (pattern->access_class == CLASS_LINEAR && visits && visits != UNKNOWN &&
        pattern->count != UNKNOWN && pattern->count / visits > MOST_LOOPS) {
        memmove(stream.loops + 1, stream.loops, (MOST_LOOPS - 1) * sizeof *stream.loops);
        stream.loops[0] = (struct loop_step){.trips = (double)pattern->count / (double)visits,
                                             .step = stream.element};
        stream.loop_count = MIN(stream.loop_count + 1, (size_t)MOST_LOOPS);
        stream.access_class = CLASS_LINEAR;
    }
    return stream;
}

static void add_pattern(const struct model *model, struct stream *stream, pattern_id id)
{
    const struct pattern *pattern = model_pattern(model, id);
    stream->bytes[pattern->write] = count_add(stream->bytes[pattern->write], pattern->bytes);
    stream->wasted[pattern->write] =
        count_add(stream->wasted[pattern->write], traffic_wasted(model, pattern));
    stream->covered =
        MAX(stream->covered, MAX(pattern->covered ? traffic_covered(pattern) : 0, stream->element));
    stream->jumps += (double)pattern->jumps;
    if (pattern->count > model_pattern(model, stream->busiest)->count)
        stream->busiest = id;
}

/* A stream's accesses share their lines within an iteration. */
static void count_passes(const struct model *model, struct stream *stream)
{
    const uint64_t bytes = count_add(stream->bytes[0], stream->bytes[1]);
    double most = 1;
    for (size_t at = 0; at < stream->loop_count; at++)
        most *= stream->loops[at].trips;
    const struct context *loop = model_context(model, stream->loops[0].loop);
    const struct pattern *pattern = model_pattern(model, stream->busiest);
    if (stream->loops[0].loop && loop->iterations != UNKNOWN)
        most = (double)loop->iterations *
               (double)MAX(MAX(pattern->copies, 1U), pattern->width / stream->element);
    else if (bytes != UNKNOWN)
        most = INFINITY;
    stream->passes = bytes == UNKNOWN ? most : MIN((double)bytes / stream->element, most);
}

stream_list streams_gather(const struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    stream_list streams = {0};
    struct intern keys = {0};
    struct intern sites = {0};
    struct map stream_of_site = {0};
    const struct row_list patterns = index_patterns_within(&rule_context->index, 0);
    vec_each (const pattern_id, id, &patterns) {
        const struct pattern *pattern = model_pattern(model, *id);
        if (model_buffer(model, pattern->buffer)->minor ||
            !query_has_track(rule_context->query, pattern->track))
            continue;
        const uint32_t site = intern_add(
            &sites, INTERN_WORDS(
                        map_key(pattern->site, pattern->context), (uint64_t)pattern->stride,
                        map_key(rule_context->uses[pattern->buffer].twins, pattern->access_class)));
        if (!map_get(&stream_of_site, site)) {
            const struct stream stream = stream_of(rule_context, *id);
            const uint32_t added = intern_add(
                &keys, INTERN_WORDS(map_key(stream.scope, stream.twins), stream.access_class,
                                    (uint64_t)stream.loops[0].step, (uint64_t)stream.loops[1].step,
                                    (uint64_t)stream.loops[2].step));
            if (added > streams.count)
                vec_push(&streams, stream);
            map_set(&stream_of_site, site, added);
        }
        const size_t number = map_get(&stream_of_site, site);
        vec_extend(&streams, number);
        add_pattern(model, &streams.items[number - 1], *id);
    }
    vec_each (struct stream, stream, &streams)
        count_passes(model, stream);
    map_free(&stream_of_site);
    intern_free(&sites);
    intern_free(&keys);
    return streams;
}
