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

/* The fix must remove them all. */
static void name_writes(const struct rule_context *rule_context, buffer_id buffer,
                        struct bytes *out)
{
    enum {
        MOST_NAMED = 6
    };
    const struct model *model = rule_context->model;
    const struct row_list patterns = index_patterns_of(&rule_context->index, buffer);
    struct map lines = {0};
    vec_each (const pattern_id, id, &patterns) {
        const site_id place = model_pattern(model, *id)->site;
        const struct site *site = model_site(model, place);
        if (!site->line || map_get(&lines, map_key(site->file, site->line)))
            continue;
        if (lines.count < MOST_NAMED)
            bytes_printf(out, "%s %s", lines.count ? "," : " at",
                         label_location(model, place).text);
        map_set(&lines, map_key(site->file, site->line), true);
    }
    if (lines.count > MOST_NAMED)
        bytes_printf(out, " and %zu more", lines.count - MOST_NAMED);
    map_free(&lines);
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
    finding->minor = finding->minor || may_be_used_unseen(model, buffer) ||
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
    name_writes(rule_context, lifetime->buffer, &finding->message);
    bytes_append_string(&finding->message, ", but no read of it is seen.");
    bytes_append_string(&finding->advice, "Remove it and its writes.");
    bytes_append_string(&finding->shared_advice,
                        "These are written, but no read is seen. Remove them and their writes.");
    if (trace_estimates_accesses(model))
        finding_ask_to_check(finding, CAVEAT_UNWATCHED, CHECK_UNWATCHED);
}

const struct rule write_only_rule = {
    .name = "write-only", .examine_lifetime = examine_lifetime, .sums_whole_run = true};
