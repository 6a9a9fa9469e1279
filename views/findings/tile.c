/*
 * A loop that reads the same data in each iteration, but more of it than a cache holds. strided.c
 * adds the other kind of tiling, for a nest that walks two buffers in different directions.
 */
#include "views/findings/reordering.h"

/* Tiling is a large edit, so it must save this share of its nest's cost. */
#define USEFUL_SHARE 0.25

/* The longest blocks of which one fills at most half of a cache: a power of two, or 0. */
static uint64_t trips_that_fit(const struct loop_step *inner, double reach, double cache)
{
    enum {
        FEWEST_TRIPS = 8
    };
    const double fitting = inner->trips * cache / 2 / reach;
    return fitting < FEWEST_TRIPS ? 0 : UINT64_C(1) << (int)log2(fitting);
}

static void examine_loop(struct rule_context *rule_context, const struct stream *stream,
                         const struct loop_step *outer)
{
    const struct model *model = rule_context->model;
    const struct costs *costs = &rule_context->costs;
    const struct loop_step *inner = outer - 1;
    const stream_list streams = costs_streams_within(costs, inner->loop);
    vec_each (const struct stream, other, &streams)
        if (other->access_class == CLASS_STRIDED && other->scope == inner->loop)
            return;
    uint64_t trips = 0;
    double most = USEFUL_SHARE * costs->cycles[outer->loop];
    for (size_t level = 0; level < CACHE_LEVELS && cache_sizes[level] < outer->reach; level++) {
        const uint64_t fitting = trips_that_fit(inner, outer->reach, cache_sizes[level]);
        const double saved =
            fitting ? costs_of_tiling(costs, inner->loop, outer->loop, (double)fitting) : 0;
        if (saved > most) {
            most = saved;
            trips = fitting;
        }
    }
    if (!trips)
        return;
    const struct reordering change = reordering_test(rule_context, inner->loop, outer->loop);
    if (change.verdict.independence || !change.is_compilers)
        return;
    const uint64_t again = stream->bytes[0] - (uint64_t)((double)stream->bytes[0] / outer->trips);
    const site_id site = model_context(model, outer->loop)->site;
    struct finding *finding = traffic_add_finding(
        rule_context, FINDING_TILE,
        (struct saving){stream, stream->bytes[0] == UNKNOWN ? UNKNOWN : again, most, site});
    if (!finding)
        return;
    bytes_printf(&finding->message,
                 "Each iteration of %s reads the same part of %s, but touches %s, so that it has "
                 "left the nearer caches by the next.",
                 label_scope_with_location(model, site).text,
                 label_buffer(model, finding->buffer).text,
                 number_size((uint64_t)outer->reach).text);
    reordering_advise_tiling(model, &change, trips, finding);
}

static void examine(struct rule_context *rule_context)
{
    struct map done = {0};
    vec_each (const struct stream, stream, &rule_context->costs.streams) {
        for (size_t at = 1; stream->access_class == CLASS_LINEAR && at < stream->loop_count; at++) {
            const struct loop_step *outer = &stream->loops[at];
            if (outer->step || !outer[-1].step || !outer[-1].loop || !stream->bytes[0] ||
                map_get(&done, outer[-1].loop))
                continue;
            map_set(&done, outer[-1].loop, true);
            examine_loop(rule_context, stream, outer);
        }
    }
    map_free(&done);
}

const struct rule tile_rule = {
    .name = "tile", .examine = examine, .sums_whole_run = true, .bundles_any_two = true};
