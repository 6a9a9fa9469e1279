#include "views/findings/traffic.h"

#include "base/map.h"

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
