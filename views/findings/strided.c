/* An inner loop that strides through a buffer, while the loop around it would be linear. */
#include "views/findings/traffic.h"

/* A buffer that the loop walks linearly now, and would stride through once interchanged; or 0. */
static buffer_id harmed_by_interchange(const struct model *model, site_id loop)
{
    vec_each (const struct pattern, pattern, &model->patterns)
        if (pattern->access_class == CLASS_LINEAR && pattern->outer_stride != NO_STRIDE &&
            stride_length(pattern->outer_stride) > stride_length(pattern->stride) &&
            traffic_loop_of(model, pattern) == loop)
            return pattern->buffer;
    return 0;
}

static void add(struct inquiry *inquiry, const struct walk *walk)
{
    const struct model *model = inquiry->model;
    const struct pattern *pattern = &model->patterns.items[walk->busiest];
    const struct label name = label_buffer(model, pattern->buffer);
    const context_id inner = innermost_loop(model, pattern->context);
    const context_id outer = innermost_loop(model, model->contexts.items[inner].parent);
    const buffer_id harmed = harmed_by_interchange(model, walk->loop);
    struct finding *finding = traffic_add_finding(inquiry, FINDING_STRIDED, walk);
    finding->other_site = model->contexts.items[outer].site;
    bytes_printf(&finding->message,
                 "%s steps through %s by %s, while the loop around it steps by %s.",
                 label_placed_scope(model, walk->loop).text, name.text,
                 label_stride(pattern->stride).text, label_stride(pattern->outer_stride).text);
    if (harmed)
        bytes_printf(&finding->advice,
                     "Transpose %s, or tile the loops; interchanging them would stride through %s.",
                     name.text, label_buffer(model, harmed).text);
    else
        bytes_printf(&finding->advice,
                     "Interchange the two loops, if their order does not matter, or transpose %s.",
                     name.text);
}

static void examine(struct inquiry *inquiry)
{
    walk_list walks = traffic_walks(inquiry, CLASS_STRIDED);
    vec_each (const struct walk, walk, &walks)
        if (traffic_outer_is_linear(&inquiry->model->patterns.items[walk->busiest]))
            add(inquiry, walk);
    vec_free(&walks);
}

const struct rule strided_rule = {.name = "strided", .examine = examine};
