/* A loop whose traffic is mostly gathers or scatters. */
#include "base/alloc.h"
#include "views/findings/traffic.h"

enum {
    /* A table this many times smaller than the loop's largest buffer will stay in cache. */
    SMALL_TABLE = 16
};

struct loop_traffic {
    uint64_t all;
    uint64_t indirect;
    uint64_t largest_buffer;
};

/* By the loop's site. The caller frees it. */
static struct loop_traffic *sum_by_loop(const struct model *model)
{
    struct loop_traffic *loops = NEW_ARRAY(struct loop_traffic, model->sites.count);
    model_each (const struct pattern, pattern, &model->patterns) {
        const struct buffer *buffer = model_buffer(model, pattern->buffer);
        if (buffer->minor)
            continue;
        struct loop_traffic *loop = &loops[traffic_loop_of(model, pattern)];
        const uint64_t traffic = count_add(pattern->bytes, traffic_wasted(model, pattern));
        loop->all = count_add(loop->all, traffic);
        if (pattern->access_class == CLASS_INDIRECT)
            loop->indirect = count_add(loop->indirect, traffic);
        loop->largest_buffer = MAX(loop->largest_buffer, buffer->bytes);
    }
    return loops;
}

static void examine_stream(struct rule_context *rule_context, const struct stream *stream,
                           const struct loop_traffic *loop)
{
    const struct model *model = rule_context->model;
    const struct pattern *pattern = model_pattern(model, stream->busiest);
    if (loop->indirect <= loop->all / 2 || pattern->jumps <= pattern->count / 2 ||
        model_buffer(model, pattern->buffer)->bytes < loop->largest_buffer / SMALL_TABLE)
        return;
    /* No order of an irregular walk removes all its misses. */
    const struct stream_cost cost = stream_cost(stream);
    struct finding *finding = traffic_add_finding(
        rule_context, FINDING_INDIRECT,
        (struct saving){stream, stream_wasted(stream), (cost.total - cost.accesses) / 2, 0});
    if (!finding)
        return;
    bytes_printf(&finding->message,
                 "%s %s %s, and %s of those accesses miss its recently used cache lines.",
                 label_scope_with_location(model, traffic_loop_of(model, pattern)).text,
                 pattern->write ? "scatters into" : "gathers from",
                 label_buffer(model, pattern->buffer).text,
                 number_percent(100.0 * (double)pattern->jumps / (double)pattern->count).text);
    bytes_append_string(&finding->advice, "Reorder the data or the indices so that successive "
                                          "accesses lie together, or change the format.");
    if (!finding->caveat)
        finding->caveat = "the trace cannot tell whether a better order exists";
}

static void examine(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    struct loop_traffic *loops = NULL;
    vec_each (const struct stream, stream, &rule_context->costs.streams) {
        const site_id loop = traffic_loop_of(model, model_pattern(model, stream->busiest));
        if (stream->access_class != CLASS_INDIRECT || !stream_wasted(stream) || !loop)
            continue;
        loops = loops ? loops : sum_by_loop(model);
        examine_stream(rule_context, stream, &loops[loop]);
    }
    free(loops);
}

const struct rule indirect_rule = {.name = "indirect", .examine = examine, .sums_whole_run = true};
