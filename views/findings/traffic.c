#include "views/findings/traffic.h"

#include "base/map.h"
#include "base/number.h"

enum {
    /* Any cache keeps this many lines from one iteration to the next. */
    FEW_STREAMS = 8
};

context_id traffic_linear_loop(const struct model *model, const struct pattern *pattern)
{
    if (pattern->outer_stride == NO_STRIDE || pattern->outer_stride == 0 ||
        number_magnitude(pattern->outer_stride) > pattern->covered)
        return pattern->linear_loop;
    const context_id own = innermost_loop(model, pattern->context);
    return innermost_loop(model, model_context(model, own)->parent);
}

/* Whether a short loop (over x, y, z, say) uses the rest of its lines when next entered. */
static bool follows_few_streams(const struct model *model, const struct pattern *pattern)
{
    const context_id linear = traffic_linear_loop(model, pattern);
    const uint64_t steps =
        model_context(model, innermost_loop(model, pattern->context))->iterations;
    const uint64_t rounds = model_context(model, linear)->iterations;
    return linear && rounds != UNKNOWN && steps <= count_multiply(rounds, FEW_STREAMS);
}

uint64_t traffic_wasted(const struct model *model, const struct pattern *pattern)
{
    if (!pattern->width || pattern->width >= CACHE_LINE_BYTES || pattern->count == UNKNOWN)
        return 0;
    if (pattern->access_class == CLASS_INDIRECT)
        return count_multiply(pattern->jumps, CACHE_LINE_BYTES - pattern->width);
    const uint64_t brought = MIN(number_magnitude(pattern->stride), (uint64_t)CACHE_LINE_BYTES);
    if (pattern->access_class != CLASS_STRIDED || !pattern->covered ||
        pattern->covered >= brought || follows_few_streams(model, pattern))
        return 0;
    /* Access sites that touch other parts of the same line share its waste. */
    return count_multiply(pattern->count, (brought - pattern->covered) * pattern->width) /
           pattern->covered;
}

uint64_t traffic_total(const struct model *model)
{
    uint64_t total = 0;
    model_each (const struct buffer_group, group, &model->buffer_groups)
        if (!group->all.minor)
            total = count_add(total, count_add(group->all.read_bytes, group->all.written_bytes));
    model_each (const struct pattern, pattern, &model->patterns)
        if (!model_buffer(model, pattern->buffer)->minor)
            total = count_add(total, traffic_wasted(model, pattern));
    return total;
}

site_id traffic_loop_of(const struct model *model, const struct pattern *pattern)
{
    return model_context(model, innermost_loop(model, pattern->context))->site;
}

/* A read and a write of one element bring in its line once, so the greater of the two counts. */
struct tally {
    struct loop_accesses accesses;
    bool interchangeable;
    uint64_t wasted[2]; /* by `write` */
};

typedef VEC(struct tally) tally_list;

static tally_list tally_accesses(const struct model *model, enum access_class access_class)
{
    struct intern keys = {0};
    tally_list tallies = {0};
    for (pattern_id id = 1; id < model->patterns.count; id++) {
        const struct pattern *pattern = model_pattern(model, id);
        const uint64_t wasted =
            pattern->access_class == access_class ? traffic_wasted(model, pattern) : 0;
        const site_id loop = wasted ? traffic_loop_of(model, pattern) : 0;
        if (!loop || model_buffer(model, pattern->buffer)->minor)
            continue;
        const bool interchangeable =
            access_class == CLASS_STRIDED && traffic_linear_loop(model, pattern);
        const uint32_t number = intern_add(
            &keys, INTERN_WORDS(loop, pattern->buffer, (uint64_t)pattern->stride, interchangeable));
        vec_extend(&tallies, number);
        struct tally *tally = &tallies.items[number - 1];
        tally->accesses.loop = loop;
        tally->interchangeable = interchangeable;
        tally->wasted[pattern->write] = count_add(tally->wasted[pattern->write], wasted);
        tally->accesses.wasted = MAX(tally->wasted[0], tally->wasted[1]);
        if (pattern->count > model_pattern(model, tally->accesses.busiest)->count)
            tally->accesses.busiest = id;
    }
    intern_free(&keys);
    return tallies;
}

loop_accesses_list traffic_wasteful_accesses(const struct rule_context *rule_context,
                                             enum access_class access_class)
{
    tally_list tallies = tally_accesses(rule_context->model, access_class);
    struct map wasted_in_loop = {0};
    vec_each (const struct tally, tally, &tallies)
        if (tally->interchangeable)
            map_set(
                &wasted_in_loop, tally->accesses.loop,
                count_add(map_get(&wasted_in_loop, tally->accesses.loop), tally->accesses.wasted));
    loop_accesses_list list = {0};
    vec_each (const struct tally, tally, &tallies) {
        struct loop_accesses accesses = tally->accesses;
        accesses.wasted_in_loop =
            tally->interchangeable ? map_get(&wasted_in_loop, accesses.loop) : accesses.wasted;
        if (rule_context->all || rule_context_is_symbolic(rule_context, GAIN_TRAFFIC_BYTES) ||
            rule_context_share(rule_context, GAIN_TRAFFIC_BYTES, accesses.wasted_in_loop) >=
                SMALLEST_SHARE)
            vec_push(&list, accesses);
    }
    map_free(&wasted_in_loop);
    vec_free(&tallies);
    return list;
}

struct finding *traffic_add_finding(struct rule_context *rule_context, enum finding_kind kind,
                                    const struct loop_accesses *accesses)
{
    const struct model *model = rule_context->model;
    const struct pattern *pattern = model_pattern(model, accesses->busiest);
    struct finding *finding = rule_context_add(rule_context, kind, pattern->site);
    finding->caveat =
        caveat_about_run(model, model_buffer(model, pattern->buffer)->access_evidence);
    if (model_buffer(model, pattern->buffer)->kind == BUFFER_REGION) {
        finding->caveat = "a range of addresses stands in for allocations that were not traced";
        /* With no line either, it may as well be the dynamic linker's. */
        finding->minor = finding->minor || !model_site(model, pattern->site)->line;
    }
    finding->buffer = pattern->buffer;
    finding->subject = label_printf("%.40s in %.48s", label_buffer(model, pattern->buffer).text,
                                    label_accessor(model, accesses->busiest).text);
    finding->context = pattern->context;
    finding->track = pattern->track;
    finding->at = pattern->first;
    rule_context_set_gain(rule_context, finding, GAIN_TRAFFIC_BYTES, accesses->wasted);
    finding->rank = rule_context_share(rule_context, GAIN_TRAFFIC_BYTES, accesses->wasted_in_loop);
    return finding;
}
