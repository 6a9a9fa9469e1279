#include "views/findings/traffic.h"

struct finding *traffic_add_finding(struct rule_context *rule_context, enum finding_kind kind,
                                    struct saving saving)
{
    const struct model *model = rule_context->model;
    const struct stream *stream = saving.stream;
    const struct pattern *pattern = model_pattern(model, stream->busiest);
    const uint32_t key = intern_add(&rule_context->keys,
                                    INTERN_WORDS(kind, model_context(model, stream->scope)->site,
                                                 stream->twins, saving.other_site));
    const size_t earlier = map_get(&rule_context->finding_of_key, key);
    struct finding *finding = earlier ? &rule_context->findings.items[earlier - 1]
                                      : rule_context_add(rule_context, kind, pattern->site);
    const struct time_gain before = finding->time;
    rule_context_set_gain(rule_context, finding, GAIN_TRAFFIC_BYTES,
                          count_add(earlier ? finding->gain : 0, saving.bytes));
    rule_context_set_time_gain(rule_context, finding, stream->scope, saving.cycles);
    time_gain_add(&finding->time, before);
    if (earlier)
        return NULL;

    map_set(&rule_context->finding_of_key, key, rule_context->findings.count);
    finding->caveat =
        caveat_about_run(model, model_buffer(model, pattern->buffer)->access_evidence);
    if (model_buffer(model, pattern->buffer)->kind == BUFFER_REGION) {
        finding->caveat = "a range of addresses stands in for allocations that were not traced";
        /* With no line either, it may as well be the dynamic linker's. */
        finding->minor = finding->minor || !model_site(model, pattern->site)->line;
    }
    finding->buffer = pattern->buffer;
    finding->other_site = saving.other_site;
    finding->subject = label_printf("%.40s in %.48s", label_buffer(model, pattern->buffer).text,
                                    label_accessor(model, stream->busiest).text);
    finding->context = pattern->context;
    finding->track = pattern->track;
    finding->at = pattern->first;
    return finding;
}
