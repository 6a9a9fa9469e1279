#include "views/findings/traffic.h"

uint64_t traffic_wasted(const struct pattern *pattern)
{
    if (!pattern->width || pattern->width >= CACHE_LINE_BYTES || pattern->count == UNKNOWN)
        return 0;
    if (pattern->access_class == CLASS_INDIRECT)
        return figure_multiply(pattern->jumps, CACHE_LINE_BYTES - pattern->width);
    const uint64_t brought = MIN(stride_length(pattern->stride), (uint64_t)CACHE_LINE_BYTES);
    if (pattern->access_class != CLASS_STRIDED || !pattern->covered || pattern->covered >= brought)
        return 0;
    /* Siblings that touch other parts of the same line share its waste. */
    return figure_multiply(pattern->count, (brought - pattern->covered) * pattern->width) /
           pattern->covered;
}

uint64_t traffic_total(const struct model *model)
{
    uint64_t total = 0;
    vec_each (const struct buffer, buffer, &model->buffers)
        if (!buffer->minor)
            total = figure_add(total, figure_add(buffer->read_bytes, buffer->written_bytes));
    vec_each (const struct pattern, pattern, &model->patterns)
        if (!model->buffers.items[pattern->buffer].minor)
            total = figure_add(total, traffic_wasted(pattern));
    return total;
}

site_id traffic_loop_of(const struct model *model, const struct pattern *pattern)
{
    return model->contexts.items[innermost_loop(model, pattern->context)].site;
}

bool traffic_outer_is_linear(const struct pattern *pattern)
{
    return pattern->outer_stride != NO_STRIDE && pattern->outer_stride != 0 &&
           stride_length(pattern->outer_stride) <= pattern->covered;
}

/* A read and a write of one element bring in its line once, so the greater of the two counts. */
struct tally {
    struct walk walk;
    uint64_t wasted[2]; /* by `write` */
};

walk_list traffic_walks(const struct inquiry *inquiry, enum access_class access_class)
{
    const struct model *model = inquiry->model;
    struct intern keys = {0};
    VEC(struct tally) tallies = {0};
    for (pattern_id id = 1; id < model->patterns.count; id++) {
        const struct pattern *pattern = &model->patterns.items[id];
        if (pattern->access_class != access_class || !traffic_wasted(pattern))
            continue;
        const site_id loop = traffic_loop_of(model, pattern);
        if (!loop || model->buffers.items[pattern->buffer].minor)
            continue;
        const uint32_t number =
            intern_add(&keys, INTERN_WORDS(loop, pattern->buffer, (uint64_t)pattern->stride,
                                           traffic_outer_is_linear(pattern)));
        vec_extend(&tallies, number);
        struct tally *tally = &tallies.items[number - 1];
        tally->walk.loop = loop;
        tally->walk.count = figure_add(tally->walk.count, pattern->count);
        tally->wasted[pattern->write] =
            figure_add(tally->wasted[pattern->write], traffic_wasted(pattern));
        if (pattern->count > model->patterns.items[tally->walk.busiest].count)
            tally->walk.busiest = id;
    }
    walk_list walks = {0};
    vec_each (struct tally, tally, &tallies) {
        tally->walk.wasted = MAX(tally->wasted[0], tally->wasted[1]);
        if (inquiry->all || inquiry_is_symbolic(inquiry, GAIN_TRAFFIC_BYTES) ||
            inquiry_share(inquiry, GAIN_TRAFFIC_BYTES, tally->walk.wasted) >= SMALLEST_SHARE)
            vec_push(&walks, tally->walk);
    }
    vec_free(&tallies);
    intern_free(&keys);
    return walks;
}

struct finding *traffic_add_finding(struct inquiry *inquiry, enum finding_kind kind,
                                    const struct walk *walk)
{
    const struct model *model = inquiry->model;
    const struct pattern *pattern = &model->patterns.items[walk->busiest];
    struct finding *finding = inquiry_add(inquiry, kind, pattern->site);
    finding->doubt = doubt_about_run(model, model->buffers.items[pattern->buffer].access_evidence);
    if (model->buffers.items[pattern->buffer].kind == BUFFER_REGION) {
        finding->doubt = "a range of addresses stands in for allocations that were not traced";
        /* With no line either, it may as well be the dynamic linker's. */
        finding->minor = finding->minor || !model->sites.items[pattern->site].line;
    }
    finding->buffer = pattern->buffer;
    finding->subject = label_printf("%.40s in %.48s", label_buffer(model, pattern->buffer).text,
                                    label_accessor(model, walk->busiest).text);
    finding->context = pattern->context;
    finding->track = pattern->track;
    finding->at = pattern->first;
    inquiry_set_gain(inquiry, finding, GAIN_TRAFFIC_BYTES, walk->wasted);
    return finding;
}
