#include "views/data/traffic.h"

#include "base/alloc.h"
#include "base/number.h"

enum {
    /* Any cache keeps this many lines from one iteration to the next. */
    FEW_STREAMS = 8
};

context_id innermost_loop(const struct model *model, context_id context)
{
    while (context && model_context_site(model, context)->kind != SITE_LOOP)
        context = model_context(model, context)->parent;
    return context;
}

uint64_t traffic_covered(const struct pattern *pattern)
{
    /* Of a range, only its class tells that its loop leaves gaps. */
    return pattern->covered ? MAX(pattern->covered / MAX(pattern->copies, 1U), 1U) : pattern->width;
}

context_id traffic_linear_loop(const struct model *model, const struct pattern *pattern)
{
    if (pattern->outer_stride == NO_STRIDE || pattern->outer_stride == 0 ||
        number_magnitude(pattern->outer_stride) > traffic_covered(pattern))
        return pattern->linear_loop;
    const context_id own = innermost_loop(model, pattern->context);
    return innermost_loop(model, model_context(model, own)->parent);
}

/* Whether a short loop (over x, y, z, say) uses the rest of its lines when next entered. */
static bool follows_few_streams(const struct model *model, const struct pattern *pattern)
{
    const context_id linear = traffic_linear_loop(model, pattern);
    const uint64_t steps =
        count_multiply(model_context(model, innermost_loop(model, pattern->context))->iterations,
                       MAX(pattern->copies, 1U));
    const uint64_t rounds = model_context(model, linear)->iterations;
    return linear && rounds != UNKNOWN && steps <= count_multiply(rounds, FEW_STREAMS);
}

uint64_t traffic_wasted(const struct model *model, const struct pattern *pattern)
{
    if (!pattern->width || pattern->width >= CACHE_LINE_BYTES || pattern->count == UNKNOWN)
        return 0;
    if (pattern->access_class == CLASS_INDIRECT)
        return count_multiply(pattern->jumps, CACHE_LINE_BYTES - pattern->width);
    const uint64_t brought =
        MIN(number_magnitude(pattern_source_stride(pattern)), (uint64_t)CACHE_LINE_BYTES);
    const uint64_t covered = traffic_covered(pattern);
    if (pattern->access_class != CLASS_STRIDED || covered >= brought ||
        follows_few_streams(model, pattern))
        return 0;
    /* Access sites that touch other parts of the same line share its waste. */
    return count_multiply(pattern->count, (brought - covered) * pattern->width) / covered;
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

/* What a pattern would fetch if no other shared its lines. */
static struct line_traffic traffic_alone(const struct model *model, const struct pattern *pattern)
{
    if (pattern->access_class == CLASS_CONSTANT)
        return (struct line_traffic){0};
    if (pattern->access_class == CLASS_INDIRECT && pattern->jumps) {
        const uint64_t fetched = count_multiply(pattern->jumps, CACHE_LINE_BYTES);
        return (struct line_traffic){fetched, MIN(fetched, pattern->bytes)};
    }
    return (struct line_traffic){count_add(pattern->bytes, traffic_wasted(model, pattern)),
                                 pattern->bytes};
}

/* The patterns that walk one buffer in step: a stencil's points, or a read and a write. */
struct family {
    uint64_t apart;   /* what they would fetch each alone */
    uint64_t longest; /* the most that one of them passes over */
};

struct line_traffic *traffic_by_pattern(const struct model *model)
{
    struct line_traffic *traffic = NEW_ARRAY(struct line_traffic, model->patterns.count);
    struct family *families = NEW_ARRAY(struct family, model->patterns.count);
    uint32_t *family_of = NEW_ARRAY(uint32_t, model->patterns.count);
    struct intern keys = {0};
    for (pattern_id id = 1; id < model->patterns.count; id++) {
        const struct pattern *pattern = model_pattern(model, id);
        traffic[id] = traffic_alone(model, pattern);
        if (pattern->stride == NO_STRIDE || !traffic[id].fetched || traffic[id].fetched == UNKNOWN)
            continue;
        family_of[id] =
            intern_add(&keys, INTERN_WORDS(innermost_loop(model, pattern->context), pattern->track,
                                           pattern->buffer, (uint64_t)pattern->stride));
        struct family *family = &families[family_of[id]];
        const uint64_t step =
            count_multiply(MAX(pattern->copies, 1U),
                           MIN(number_magnitude(pattern_source_stride(pattern)),
                               (uint64_t)MAX(pattern->width, (uint32_t)CACHE_LINE_BYTES)));
        family->apart = count_add(family->apart, traffic[id].fetched);
        family->longest = MAX(family->longest, count_multiply(pattern->count, step));
    }
    for (pattern_id id = 1; id < model->patterns.count; id++) {
        const struct family *family = &families[family_of[id]];
        if (family->longest < family->apart)
            traffic[id] = traffic_share(traffic[id], family->longest, family->apart);
    }
    intern_free(&keys);
    free(family_of);
    free(families);
    return traffic;
}
