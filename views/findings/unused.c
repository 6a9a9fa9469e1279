/* A buffer that is allocated and never accessed. */
#include "store/evidence.h"
#include "views/findings/rule.h"

static void examine_lifetime(struct rule_context *rule_context, const struct lifetime *lifetime)
{
    const struct buffer *buffer = model_buffer(rule_context->model, lifetime->buffer);
    if (buffer->access_evidence == EVIDENCE_NONE || buffer->output || buffer->read_bytes ||
        buffer->written_bytes || buffer->unseen ||
        trace_has_unwatched_accesses(rule_context->model))
        return;

    struct finding *finding =
        rule_context_add_for_buffer(rule_context, FINDING_UNUSED, lifetime->buffer);
    finding->caveat = caveat_about_accesses(rule_context->model, lifetime->buffer);
    finding->minor = finding->minor || may_be_used_unseen(rule_context->model, buffer);
    vec_push(&finding->freed_intervals, (struct freed_interval){.when = WHOLE_TRACE});
    rule_context_set_peak_gain(rule_context, finding);
    bytes_printf(&finding->message, "%s (%s) is allocated, but no access to it is seen.",
                 finding->subject.text,
                 label_buffer_size(rule_context->model, lifetime->buffer, false).text);
    bytes_append_string(&finding->advice, "Remove it.");
    bytes_append_string(&finding->shared_advice, "No access to these is seen. Remove them.");
}

const struct rule unused_rule = {.name = "unused", .examine_lifetime = examine_lifetime};
