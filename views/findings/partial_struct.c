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
static struct element element_seen(const struct access_index *index, const struct pattern *partial)
{
    struct element smallest = {0};
    const struct row_list patterns = index_patterns_of(index, partial->buffer);
    vec_each (const pattern_id, id, &patterns) {
        const struct pattern *other = model_pattern(index->model, *id);
        if (other->stride == NO_STRIDE)
            continue;
        const struct element element = element_of_size(partial, number_magnitude(other->stride));
        if (element.size && other->covered > element.used &&
            (!smallest.size || element.size < smallest.size))
            smallest = element;
    }
    return smallest;
}

/* Without the compiler: whether some loop walks the buffer as plain numbers, or leaves its block.
 */
static bool is_plain_array(const struct access_index *index, const struct pattern *partial)
{
    const struct model *model = index->model;
    if (model_buffer(model, partial->buffer)->largest < 2 * number_magnitude(partial->stride) &&
        model_buffer(model, partial->buffer)->kind == BUFFER_ALLOCATED)
        return true;
    const struct row_list patterns = index_patterns_of(index, partial->buffer);
    vec_each (const pattern_id, id, &patterns) {
        const struct pattern *other = model_pattern(model, *id);
        const struct site *site = model_site(model, other->site);
        if (!site->runtime && number_magnitude(other->stride) == partial->width &&
            (other->width == partial->width || site->element_width == partial->width))
            return true;
    }
    return false;
}

static void examine_stream(struct rule_context *rule_context, const struct stream *stream)
{
    const struct model *model = rule_context->model;
    const struct pattern *pattern = model_pattern(model, stream->busiest);
    struct slice rest = site_facts(model, pattern->site);
    struct fact steps;
    const bool has_facts = fact_take_kind(&rest, FACT_STEPS, &steps);
    const bool is_field = has_facts && (steps.number & PLACE_FIELD);
    if (!pattern->covered || traffic_linear_loop(model, pattern) ||
        (has_facts ? !is_field : is_plain_array(&rule_context->index, pattern)))
        return;
    struct element element = element_seen(&rule_context->index, pattern);
    const bool seen = element.size != 0;
    if (!seen)
        element = (struct element){number_magnitude(pattern->stride), pattern->covered};
    /* Every other element, as in a red-black sweep, is no struct. */
    if (element.used > element.size / (seen || is_field ? 2 : 4) ||
        (!seen && element.size > LARGEST_GUESSED_ELEMENT))
        return;

    struct stream packed = *stream;
    for (size_t at = 0; at < packed.loop_count; at++)
        if (packed.loops[at].step != NO_STRIDE)
            packed.loops[at].step =
                packed.loops[at].step / (int64_t)element.size * (int64_t)element.used;
    packed.loops[0].step = (int64_t)packed.covered;
    struct finding *finding = traffic_add_finding(
        rule_context, FINDING_PARTIAL_STRUCT,
        (struct saving){stream, stream_wasted(stream),
                        stream_cost(stream).total - stream_cost(&packed).total, 0});
    if (!finding)
        return;
    if (!seen && !is_field) {
        finding->caveat = "only the loop's own stride suggests that the elements are structs";
        finding->minor = true;
    }
    bytes_printf(&finding->message, "%s uses %s of each %s element of %s.",
                 label_scope_with_location(model, traffic_loop_of(model, pattern)).text,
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
        label_printf(" It also steps over %.24s elements: lay the new arrays out in its order.",
                     number_grouped(number_magnitude(pattern->stride) / element.size).text);
    bytes_append_string(&finding->advice, also.text);
    bytes_append_string(&finding->brief, also.text);
}

static void examine(struct rule_context *rule_context)
{
    vec_each (const struct stream, stream, &rule_context->costs.streams)
        if (stream->access_class == CLASS_STRIDED && stream->loop_count && stream_wasted(stream))
            examine_stream(rule_context, stream);
}

const struct rule partial_struct_rule = {
    .name = "partial-struct", .examine = examine, .sums_whole_run = true};
