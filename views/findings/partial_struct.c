/* A loop that uses a few bytes of each element of an array. */
#include "base/number.h"
#include "views/findings/traffic.h"

enum {
    /* Without other evidence, a longer step is more likely a row of a matrix than a struct. */
    LARGEST_GUESSED_ELEMENT = 2 * CACHE_LINE_BYTES,
    MOST_UNROLLED = 8
};

/* What a loop uses of each element. */
struct element {
    uint64_t size; /* 0 if it is not known */
    uint64_t used;
};

/* The use of each element, if elements have `size`. Allows for unrolling and for inner arrays. */
static struct element element_of_size(const struct pattern *partial, uint64_t size)
{
    const uint64_t stride = number_magnitude(partial->stride);
    if (size <= partial->width || size > stride || stride % size)
        return (struct element){0};
    if (partial->outer_stride != NO_STRIDE && number_magnitude(partial->outer_stride) == size)
        return (struct element){size, partial->covered};
    const uint64_t used = partial->covered / (stride / size);
    return stride / size <= MOST_UNROLLED && used >= partial->width ? (struct element){size, used}
                                                                    : (struct element){0};
}

/* Infers the element size from the stride of a loop that touches more, such as an initialiser. */
static struct element element_seen(const struct model *model, const struct pattern *partial)
{
    struct element smallest = {0};
    model_each (const struct pattern, other, &model->patterns) {
        if (other->buffer != partial->buffer || other->stride == NO_STRIDE)
            continue;
        const struct element element = element_of_size(partial, number_magnitude(other->stride));
        if (element.size && other->covered > element.used &&
            (!smallest.size || element.size < smallest.size))
            smallest = element;
    }
    return smallest;
}

static void examine_accesses(struct rule_context *rule_context,
                             const struct loop_accesses *accesses)
{
    const struct model *model = rule_context->model;
    const struct pattern *pattern = model_pattern(model, accesses->busiest);
    if (traffic_linear_loop(model, pattern))
        return;
    struct element element = element_seen(model, pattern);
    const bool seen = element.size != 0;
    if (!seen)
        element = (struct element){number_magnitude(pattern->stride), pattern->covered};
    /* Every other element, as in a red-black sweep, is no struct. */
    if (element.used > element.size / (seen ? 2 : 4) ||
        (!seen && element.size > LARGEST_GUESSED_ELEMENT))
        return;

    struct finding *finding = traffic_add_finding(rule_context, FINDING_PARTIAL_STRUCT, accesses);
    if (!finding->caveat && !seen)
        finding->caveat = "only the loop's own stride suggests the size of an element";
    bytes_printf(&finding->message, "%s uses %s of each %s element of %s.",
                 label_scope_with_location(model, accesses->loop).text,
                 number_size(element.used).text, number_size(element.size).text,
                 label_buffer(model, pattern->buffer).text);
    bytes_append_string(&finding->advice, "Keep the fields that it uses in arrays of their own.");
    bytes_printf(&finding->shared_advice, "Keep the fields of %s (%s) in arrays of their own.",
                 label_buffer(model, pattern->buffer).text,
                 label_location(model, model_buffer(model, pattern->buffer)->place).text);
    bytes_assign(&finding->brief, bytes_slice(&finding->message));
    if (pattern->outer_stride == NO_STRIDE ||
        number_magnitude(pattern->outer_stride) != element.size ||
        number_magnitude(pattern->stride) <= element.size)
        return;
    const struct label also =
        label_printf(" It also steps over %.24s elements: interchange the loops, or transpose.",
                     number_grouped(number_magnitude(pattern->stride) / element.size).text);
    bytes_append_string(&finding->advice, also.text);
    bytes_append_string(&finding->brief, also.text);
}

static void examine(struct rule_context *rule_context)
{
    loop_accesses_list list = traffic_wasteful_accesses(rule_context, CLASS_STRIDED);
    vec_each (const struct loop_accesses, accesses, &list)
        examine_accesses(rule_context, accesses);
    vec_free(&list);
}

const struct rule partial_struct_rule = {.name = "partial-struct", .examine = examine};
