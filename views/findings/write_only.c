/* A buffer that is written and never read, and is no declared output. */
#include "store/evidence.h"
#include "views/findings/rule.h"

static bool declares_outputs(const struct model *model)
{
    model_each (const struct buffer_group, group, &model->buffer_groups)
        if (group->all.output)
            return true;
    return false;
}

static void examine_lifetime(struct rule_context *rule_context, const struct lifetime *lifetime)
{
    const struct model *model = rule_context->model;
    const struct buffer *buffer = model_buffer(model, lifetime->buffer);
    if (buffer->access_evidence == EVIDENCE_NONE || buffer->output || buffer->read_bytes ||
        !buffer->written_bytes || buffer->unseen || trace_is_narrowed(model))
        return;

    struct finding *finding =
        rule_context_add_for_buffer(rule_context, FINDING_WRITE_ONLY, lifetime->buffer);
    finding->caveat = caveat_about_accesses(model, lifetime->buffer);
    /* A static trace shows a kernel without the caller that reads its results. */
    finding->minor = finding->minor || evidence_skips_accesses(buffer->access_evidence) ||
                     (buffer->access_evidence == EVIDENCE_STATIC && !trace_has_addresses(model) &&
                      !declares_outputs(model));
    const struct pattern *writer = model_pattern(model, rule_context->uses[lifetime->buffer].first);
    finding->other_site = writer->site;
    finding->context = writer->context;
    vec_push(&finding->freed_intervals, (struct freed_interval){.when = WHOLE_TRACE});
    rule_context_set_peak_gain(rule_context, finding);
    if (finding->share < SMALLEST_SHARE && !finding->is_repeat &&
        rule_context_share(rule_context, GAIN_TRAFFIC_BYTES, buffer->written_bytes) >=
            SMALLEST_SHARE)
        rule_context_set_gain(rule_context, finding, GAIN_TRAFFIC_BYTES, buffer->written_bytes);

    bytes_printf(&finding->message, "%s (%s) is written", finding->subject.text,
                 label_buffer_size(model, lifetime->buffer, false).text);
    if (model_site(model, writer->site)->line)
        bytes_printf(&finding->message, ", first at %s", label_location(model, writer->site).text);
    bytes_append_string(&finding->message, ", but no read of it is seen.");
    bytes_append_string(&finding->advice, "Remove it and its writes.");
    bytes_append_string(&finding->shared_advice,
                        "These are written, but no read is seen. Remove them and their writes.");
}

const struct rule write_only_rule = {
    .name = "write-only", .examine_lifetime = examine_lifetime, .sums_whole_run = true};
