/* A buffer that is never freed, and is not in use until the end. */
#include "store/evidence.h"
#include "views/findings/trim_lifetime.h"

/* If a profiler records only a window of the run, blocks that are live at its end are no leaks. */
static bool shows_the_end(const struct model *model)
{
    if (trace_is_cut(model) || !trace_counts_every_allocation(model))
        return false;
    model_each (const struct buffer_group, group, &model->buffer_groups)
        if (group->all.kind == BUFFER_HELD_BEFORE)
            return false;
    model_each (const struct space, space, &model->spaces)
        if (space->kind == SPACE_DEVICE)
            return false;
    return true;
}

/* The usual leak: each iteration allocates and uses a block, and never frees it. */
static bool accumulates(const struct buffer *buffer)
{
    return buffer->allocations > 1 && buffer->live_at_end > buffer->bytes / buffer->allocations &&
           (buffer->largest == UNKNOWN || buffer->live_at_end > buffer->largest);
}

static void add_accumulating(struct rule_context *rule_context, buffer_id id, uint64_t needed)
{
    struct finding *finding = rule_context_add_for_buffer(rule_context, FINDING_LEAK, id);
    finding->caveat = caveat_about_accesses(rule_context->model, id);
    vec_push(&finding->freed_intervals, (struct freed_interval){WHOLE_TRACE, needed});
    rule_context_set_peak_gain(rule_context, finding);
    bytes_printf(
        &finding->message, "%s piles up: %s is never freed, though at most %s is in use at once.",
        finding->subject.text, number_size(model_buffer(rule_context->model, id)->live_at_end).text,
        number_size(needed).text);
    bytes_append_string(&finding->advice, "Free each block after its last use.");
}

static void add_with_last_use(struct rule_context *rule_context, const struct lifetime *lifetime)
{
    const struct model *model = rule_context->model;
    struct statement last;
    struct finding *finding =
        trim_lifetime_add(rule_context, FINDING_LEAK, lifetime, AFTER_LAST_USE, &last);
    if (!finding)
        return;
    bytes_printf(&finding->message, "%s (%s) is last used at %s of the run, and never freed.",
                 finding->subject.text,
                 number_size(model_buffer(model, lifetime->buffer)->live_at_end).text,
                 label_progress(model, finding->at).text);
    const struct label place = statement_label(model, &last, finding->other_site);
    bytes_printf(&finding->advice, "Free it just after %s.", place.text);
    bytes_printf(&finding->shared_advice, "These are never freed. Free them just after %s.",
                 place.text);
}

static void add_without_last_use(struct rule_context *rule_context, buffer_id id)
{
    const struct buffer *buffer = model_buffer(rule_context->model, id);
    struct finding *finding = rule_context_add_for_buffer(rule_context, FINDING_LEAK, id);
    finding->caveat = "the trace does not show whether it is in use until the end";
    finding->share = rule_context_share(rule_context, GAIN_PEAK_BYTES, buffer->live_at_end);
    /* Programs often leave what they need until the end for the OS to reclaim. */
    finding->minor = finding->minor || !accumulates(buffer);
    bytes_printf(&finding->message, "%s leaves %s that is never freed.", finding->subject.text,
                 number_size(buffer->live_at_end).text);
    bytes_append_string(&finding->advice, "Free it after its last use.");
}

static void examine_leftover(struct rule_context *rule_context, buffer_id id)
{
    const struct buffer *buffer = model_buffer(rule_context->model, id);
    if (buffer->access_evidence != EVIDENCE_ALL) {
        /* If lifetimes are assumed, only a stack with line numbers identifies the leaked block. */
        if (model_site(rule_context->model, buffer->place)->line ||
            !trace_assumes_lifetimes(rule_context->model))
            add_without_last_use(rule_context, id);
        return;
    }
    if (!buffer->reads)
        return; /* It is unused or write-only, and should be removed. */
    const uint64_t needed = lifetime_most_bytes(rule_context->store, SERIES_BUFFER_NEEDED, id);
    if (accumulates(buffer) && needed <= buffer->live_at_end / 2) {
        add_accumulating(rule_context, id, needed);
        return;
    }
    struct lifetime lifetime = lifetime_read(rule_context->store, id);
    add_with_last_use(rule_context, &lifetime);
    lifetime_free(&lifetime);
}

static void examine(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    if (!shows_the_end(model))
        return;
    for (size_t at = 0; at < rule_context->buffers.count; at++) {
        const buffer_id id = rule_context->buffers.items[at];
        const struct buffer *buffer = model_buffer(model, id);
        if (buffer->live_at_end && !buffer->output && rule_context_may_lower_peak(rule_context, id))
            examine_leftover(rule_context, id);
    }
}

const struct rule leak_rule = {.name = "leak", .examine = examine};
