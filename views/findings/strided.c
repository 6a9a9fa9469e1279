/* An inner loop that strides through a buffer, while a loop around it would be linear. */
#include "base/number.h"
#include "views/findings/traffic.h"

/* A buffer that the loop accesses linearly, and would stride through once interchanged; or 0. */
static buffer_id harmed_by_interchange(const struct model *model, site_id loop)
{
    model_each (const struct pattern, pattern, &model->patterns)
        if (pattern->access_class == CLASS_LINEAR && pattern->outer_stride != NO_STRIDE &&
            number_magnitude(pattern->outer_stride) > number_magnitude(pattern->stride) &&
            traffic_loop_of(model, pattern) == loop)
            return pattern->buffer;
    return 0;
}

static void add(struct rule_context *rule_context, const struct loop_accesses *accesses,
                context_id linear)
{
    const struct model *model = rule_context->model;
    const struct pattern *pattern = model_pattern(model, accesses->busiest);
    const struct label name = label_buffer(model, pattern->buffer);
    const struct label inner = label_scope_with_location(model, accesses->loop);
    const struct label outer = label_scope_with_location(model, model_context(model, linear)->site);
    const context_id own = innermost_loop(model, pattern->context);
    const bool is_next = linear == innermost_loop(model, model_context(model, own)->parent);
    const buffer_id harmed = harmed_by_interchange(model, accesses->loop);
    struct finding *finding = traffic_add_finding(rule_context, FINDING_STRIDED, accesses);
    finding->other_site = model_context(model, linear)->site;
    bytes_printf(&finding->message, "%s steps through %s by %s, while ", inner.text, name.text,
                 label_stride(pattern->stride).text);
    if (is_next)
        bytes_printf(&finding->message, "the loop around it steps by %s.",
                     label_stride(pattern->outer_stride).text);
    else
        bytes_printf(&finding->message, "%s, further out, steps by one element.", outer.text);

    if (harmed) {
        bytes_printf(&finding->advice,
                     "Transpose %s, or tile the loops; interchanging them would stride through %s.",
                     name.text, label_buffer(model, harmed).text);
        return;
    }
    bytes_printf(&finding->advice,
                 "Interchange the two loops, if their order does not matter, or transpose %s.",
                 name.text);
    bytes_printf(
        &finding->shared_advice,
        "%s strides through these. Interchange it with %s, if their order does not matter.",
        inner.text, outer.text);
}

static void examine(struct rule_context *rule_context)
{
    loop_accesses_list list = traffic_wasteful_accesses(rule_context, CLASS_STRIDED);
    vec_each (const struct loop_accesses, accesses, &list) {
        const context_id linear = traffic_linear_loop(
            rule_context->model, model_pattern(rule_context->model, accesses->busiest));
        if (linear)
            add(rule_context, accesses, linear);
    }
    vec_free(&list);
}

const struct rule strided_rule = {.name = "strided", .examine = examine};
