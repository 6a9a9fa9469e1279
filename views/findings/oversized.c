/* A buffer of which only a small part is ever touched. */
#include "views/findings/rule.h"

enum {
    SMALL_PART = 4,  /* at most 1/4 is touched, contiguously */
    SPARSE_PART = 16 /* the same, scattered: a sparse format needs room for its index */
};

static void examine_lifetime(struct rule_context *rule_context, const struct lifetime *lifetime)
{
    const struct model *model = rule_context->model;
    const struct buffer *buffer = model_buffer(model, lifetime->buffer);
    if (buffer->access_evidence != EVIDENCE_ALL || !lifetime->intervals.count ||
        !lifetime->widest_touch || !buffer->reads || buffer->input || buffer->output)
        return;
    /* Blocks in aggregated iterations have no touched extent, and may be larger than the others. */
    uint64_t shown = 0;
    vec_each (const struct live_interval, live, &lifetime->intervals)
        shown = count_add(shown, count_multiply(live->blocks, live->weight));
    if (shown < buffer->allocations &&
        buffer->bytes != count_multiply(buffer->largest, buffer->allocations))
        return;
    /* Each access may be to other bytes, so this is the most that can have been touched. */
    const uint64_t accessed = count_add(buffer->read_bytes, buffer->written_bytes);
    const uint64_t size = buffer->bytes / MAX(buffer->allocations, UINT64_C(1));
    const bool compact = lifetime->widest_touch <= size / SMALL_PART;
    if (!compact && accessed > size / SPARSE_PART)
        return;

    struct finding *finding =
        rule_context_add_for_buffer(rule_context, FINDING_OVERSIZED, lifetime->buffer);
    finding->caveat = caveat_about_accesses(model, lifetime->buffer);
    if (!finding->caveat && shown < buffer->allocations)
        finding->caveat = CAVEAT_AGGREGATED;
    vec_each (const struct live_interval, live, &lifetime->intervals) {
        const struct interval when = {live->when.start, live->when.end + !live->freed};
        const uint64_t kept =
            compact ? count_multiply(lifetime->widest_touch, live->blocks) : accessed;
        vec_push(&finding->freed_intervals, (struct freed_interval){when, kept});
    }
    rule_context_set_peak_gain(rule_context, finding);
    bytes_printf(&finding->message, "Of %s (%s), this run touches at most %s%s.",
                 finding->subject.text, label_buffer_size(model, lifetime->buffer, false).text,
                 number_size(compact ? lifetime->widest_touch : accessed).text,
                 !compact ? ", widely scattered" : (buffer->allocations > 1 ? " a block" : ""));
    if (!compact)
        bytes_append_string(&finding->advice,
                            "Store it sparsely; the index will take back some of the gain.");
    else if (lifetime->highest_touch == lifetime->widest_touch)
        bytes_append_string(&finding->advice, "Shrink it to that, or size it by the input.");
    else
        bytes_append_string(
            &finding->advice,
            "Shrink it to that, and shift its subscripts, since that part is not at its start.");
}

const struct rule oversized_rule = {.name = "oversized", .examine_lifetime = examine_lifetime};
