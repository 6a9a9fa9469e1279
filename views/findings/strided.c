/*
 * An inner loop that strides through a buffer, while a loop around it would be linear. The cost
 * model chooses among the interchanges; tiling and transposing are for where none helps or is
 * legal.
 */
#include "views/findings/reordering.h"

enum {
    FEWEST_TRIPS = 8, /* Any cache keeps this many lines until the loop is next entered. */
    MOST_LEVELS_OUT = 3
};

/* An interchange that saves less of its loop's cost only moves the stride to another buffer. */
#define USEFUL_SHARE 0.15

/* The loops that one change is about. */
struct nest {
    context_id inner;
    stream_list streams; /* within it; borrowed */
};

static bool strides(const struct nest *nest, const struct stream *stream)
{
    return stream->loops[0].loop == nest->inner && stream->access_class == CLASS_STRIDED &&
           number_magnitude(stream->loops[0].step) > stream->covered &&
           stream->loops[0].trips > FEWEST_TRIPS;
}

static uint64_t step_in(const struct stream *stream, context_id loop)
{
    const struct loop_step *entry = stream_loop(stream, loop);
    return entry ? number_magnitude(entry->step) : UNKNOWN;
}

static bool is_linear_in(const struct stream *stream, context_id loop)
{
    return step_in(stream, loop) && step_in(stream, loop) <= stream->covered;
}

/* A stream that strides, and would be linear with `outer` innermost; or NULL. */
static const struct stream *stream_helped_by(const struct nest *nest, context_id outer)
{
    vec_each (const struct stream, stream, &nest->streams)
        if (strides(nest, stream) && is_linear_in(stream, outer))
            return stream;
    return NULL;
}

/* Whether an interchange would make a linear stream stride. */
static bool is_any_harmed(const struct nest *nest, context_id outer)
{
    vec_each (const struct stream, stream, &nest->streams)
        if (is_linear_in(stream, nest->inner) && step_in(stream, outer) > stream->covered)
            return true;
    return false;
}

static struct label label_loop(const struct model *model, context_id loop)
{
    return label_scope_with_location(model, model_context(model, loop)->site);
}

static struct finding *add(struct rule_context *rule_context, enum finding_kind kind,
                           const struct stream *stream, context_id outer, double cycles)
{
    const struct model *model = rule_context->model;
    struct finding *finding = traffic_add_finding(
        rule_context, kind,
        (struct saving){stream, stream_wasted(stream), cycles, model_context(model, outer)->site});
    if (!finding)
        return NULL;
    bytes_printf(&finding->message, "%s steps through %s by %s, while ",
                 label_loop(model, stream->scope).text, label_buffer(model, finding->buffer).text,
                 label_stride(stream->loops[0].step).text);
    if (stream->loops[1].loop == outer)
        bytes_append_string(&finding->message, "the loop around it ");
    else
        bytes_printf(&finding->message, "%s, further out, ", label_loop(model, outer).text);
    if (step_in(stream, outer))
        bytes_printf(&finding->message, "steps by %s.",
                     label_stride(stream_loop(stream, outer)->step).text);
    else
        bytes_append_string(&finding->message, "stays in place.");
    return finding;
}

/* Adds a finding for each stream that the change helps, with its part of the cycles. */
static void add_change(struct rule_context *rule_context, enum finding_kind kind,
                       const struct nest *nest, const struct reordering *change, double cycles)
{
    const struct model *model = rule_context->model;
    double whole = 0;
    vec_each (const struct stream, stream, &nest->streams)
        if (strides(nest, stream) && step_in(stream, change->outer) <= stream->covered)
            whole += stream_cost(stream).total;
    /* The first stream of a buffer gives the message, and a linear one explains it best. */
    for (int is_linear = 1; is_linear >= 0; is_linear--) {
        vec_each (const struct stream, stream, &nest->streams) {
            if (!strides(nest, stream) || step_in(stream, change->outer) > stream->covered ||
                is_linear_in(stream, change->outer) != is_linear)
                continue;
            struct finding *finding = add(rule_context, kind, stream, change->outer,
                                          cycles * stream_cost(stream).total / whole);
            if (finding && kind == FINDING_TILE) {
                if (is_any_harmed(nest, change->outer))
                    bytes_append_string(&finding->message, " Other data is walked the other way.");
                reordering_advise_tiling(model, change, TILE_TRIPS, finding);
            } else if (finding) {
                bytes_printf(&finding->advice, "Interchange the loops: move %s just inside %s.",
                             label_loop(model, change->outer).text,
                             label_loop(model, change->inner).text);
                reordering_advise(model, change, finding);
            }
        }
    }
}

/* Whether the accesses that are now linear would lose as much as those like `strided` gain. */
static bool is_mostly_linear(const struct rule_context *rule_context, const struct stream *strided)
{
    /* Another loop may change its own order, but this one cannot. */
    const double elsewhere = 0.6;
    double balance = 0;
    vec_each (const struct stream, stream, &rule_context->costs.streams) {
        if (stream->twins != strided->twins)
            continue;
        if (stream->access_class == CLASS_LINEAR)
            balance += stream->passes * (stream->scope == strided->scope ? 2 : elsewhere);
        else if (stream->loops[0].step == strided->loops[0].step)
            balance -= stream->passes;
    }
    return balance > 0;
}

static void add_transpositions(struct rule_context *rule_context, const struct nest *nest,
                               const struct reordering *forbidden)
{
    vec_each (const struct stream, stream, &nest->streams) {
        if (!strides(nest, stream) || !is_linear_in(stream, forbidden->outer))
            continue;
        struct stream transposed = *stream;
        transposed.loops[stream_loop(stream, forbidden->outer) - stream->loops].step =
            stream->loops[0].step;
        transposed.loops[0].step = (int64_t)stream->covered;
        struct finding *finding = add(rule_context, FINDING_STRIDED, stream, forbidden->outer,
                                      stream_cost(stream).total - stream_cost(&transposed).total);
        if (!finding)
            continue;
        /* If the order is free and no other helps, a new layout is seldom worth its many edits. */
        finding->minor |=
            forbidden->verdict.independence != DEPENDENT || is_mostly_linear(rule_context, stream);
        if (forbidden->verdict.independence == DEPENDENT)
            bytes_printf(&finding->message, " A dependence%s%.*s fixes the order of the loops.",
                         forbidden->obstacle.length ? " through " : "",
                         SLICE_ARGS(forbidden->obstacle));
        bytes_printf(&finding->advice, "Store %s transposed.",
                     label_buffer(rule_context->model, finding->buffer).text);
        finding_ask_to_check(finding, "a new layout changes all the code that uses the buffer",
                             "its other loops, and any file or message that holds it, can follow");
    }
}

static void examine_loop(struct rule_context *rule_context, const struct stream *first)
{
    const struct costs *costs = &rule_context->costs;
    const struct nest nest = {first->scope, costs_streams_within(costs, first->scope)};
    struct reordering best = {0};
    struct reordering nearest = {0};
    double most = 0;
    double saved = 0;
    for (size_t level = 1; level < first->loop_count && level <= MOST_LEVELS_OUT; level++) {
        const context_id outer = first->loops[level].loop;
        if (!stream_helped_by(&nest, outer))
            continue;
        const struct reordering change = reordering_test(rule_context, nest.inner, outer);
        const double cycles = costs_of_interchange(costs, nest.inner, outer);
        /* An exact change, and one of fewer loops, is worth a little of the gain. */
        const double merit =
            cycles / (change.verdict.independence ? 1.5 : 1) / (0.9 + 0.1 * (double)level);
        nearest = nearest.outer ? nearest : change;
        if (change.verdict.independence != DEPENDENT && merit > most &&
            cycles > USEFUL_SHARE * costs->cycles[nest.inner]) {
            best = change;
            most = merit;
            saved = cycles;
        }
    }
    const bool may_tile = nearest.outer && nearest.outer == first->loops[1].loop &&
                          nearest.verdict.independence != DEPENDENT;
    const double tiled =
        may_tile ? costs_of_tiling(costs, nest.inner, nearest.outer, TILE_TRIPS) : 0;
    if (best.outer && saved >= tiled)
        add_change(rule_context, FINDING_STRIDED, &nest, &best, saved);
    else if (may_tile && (tiled > 0 || is_any_harmed(&nest, nearest.outer)))
        add_change(rule_context, FINDING_TILE, &nest, &nearest, tiled);
    else if (nearest.outer && !may_tile)
        add_transpositions(rule_context, &nest, &nearest);
}

static void examine(struct rule_context *rule_context)
{
    context_id done = 0;
    vec_each (const struct stream, stream, &rule_context->costs.streams) {
        if (stream->scope == done || !strides(&(struct nest){.inner = stream->scope}, stream))
            continue;
        done = stream->scope;
        examine_loop(rule_context, stream);
    }
}

const struct rule strided_rule = {
    .name = "strided", .examine = examine, .sums_whole_run = true, .bundles_any_two = true};
