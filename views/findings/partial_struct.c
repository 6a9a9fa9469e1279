/* A loop that uses a few bytes of each element of an array. */
#include "views/findings/traffic.h"

enum {
    /* Without other evidence, a longer step is more likely a row of a matrix than a struct. */
    LARGEST_GUESSED_ELEMENT = 2 * CACHE_LINE_BYTES
};

/* Whether another loop takes the same step and touches more of it, as one that fills structs does.
 */
static bool element_is_seen(const struct model *model, const struct pattern *partial)
{
    vec_each (const struct pattern, other, &model->patterns)
        if (other->buffer == partial->buffer && other->covered > partial->covered &&
            stride_length(other->stride) == stride_length(partial->stride))
            return true;
    return false;
}

static void examine_walk(struct inquiry *inquiry, const struct walk *walk)
{
    const struct model *model = inquiry->model;
    const struct pattern *pattern = &model->patterns.items[walk->busiest];
    const uint64_t element = stride_length(pattern->stride);
    if (traffic_outer_is_linear(pattern) || pattern->covered > element / 2)
        return;
    const bool seen = element_is_seen(model, pattern);
    /* Every other element, as in a red-black sweep, is no struct. */
    if (!seen && (element > LARGEST_GUESSED_ELEMENT || pattern->covered > element / 4))
        return;

    struct finding *finding = traffic_add_finding(inquiry, FINDING_PARTIAL_STRUCT, walk);
    if (!finding->doubt && !seen)
        finding->doubt = "only the loop's own step suggests the size of an element";
    bytes_printf(&finding->message, "%s uses %s of each %s element of %s.",
                 label_placed_scope(model, walk->loop).text, number_size(pattern->covered).text,
                 number_size(element).text, label_buffer(model, pattern->buffer).text);
    bytes_append_string(&finding->advice, "Keep the fields that it uses in arrays of their own.");
}

static void examine(struct inquiry *inquiry)
{
    walk_list walks = traffic_walks(inquiry, CLASS_STRIDED);
    vec_each (const struct walk, walk, &walks)
        examine_walk(inquiry, walk);
    vec_free(&walks);
}

const struct rule partial_struct_rule = {.name = "partial-struct", .examine = examine};
