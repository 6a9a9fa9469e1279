#include "views/findings/rule.h"

#include <stdarg.h>
#include <stdio.h>

#include "store/evidence.h"
#include "views/findings/what_if.h"
#include "views/reports/profile.h"

struct finding *rule_context_add(struct rule_context *rule_context, enum finding_kind kind,
                                 site_id site)
{
    const struct finding finding = {
        .kind = kind,
        .site = site,
        .gain = UNKNOWN,
        .minor = model_site(rule_context->model, site)->runtime,
        .at = UNKNOWN,
    };
    vec_push(&rule_context->findings, finding);
    return vec_last(&rule_context->findings);
}

struct finding *rule_context_add_for_buffer(struct rule_context *rule_context,
                                            enum finding_kind kind, buffer_id buffer)
{
    const struct buffer *row = model_buffer(rule_context->model, buffer);
    struct finding *finding = rule_context_add(rule_context, kind, row->place);
    finding->buffer = buffer;
    finding->subject = label_buffer(rule_context->model, buffer);
    finding->minor = finding->minor || row->minor;
    finding->context = row->context;
    finding->at = row->first;
    return finding;
}

double rule_context_share(const struct rule_context *rule_context, enum gain_unit unit,
                          uint64_t amount)
{
    const uint64_t total = rule_context->totals[unit];
    if (amount == UNKNOWN || total == UNKNOWN || total == 0)
        return 0;
    return (double)MIN(amount, total) / (double)total;
}

void rule_context_set_gain(const struct rule_context *rule_context, struct finding *finding,
                           enum gain_unit unit, uint64_t gain)
{
    if (unit == GAIN_TIME)
        gain = true_time_shrink(&rule_context->true_time, gain);
    finding->unit = unit;
    finding->gain = gain;
    finding->share = rule_context_share(rule_context, unit, gain);
}

uint64_t rule_context_time_of(const struct rule_context *rule_context, context_id context)
{
    if (!rule_context->true_times)
        return model_context(rule_context->model, context)->time;
    const uint64_t time = rule_context->true_times[context].inclusive;
    return time == UNKNOWN ? time : (uint64_t)((double)time / rule_context->true_time.share);
}

void rule_context_set_time_gain(const struct rule_context *rule_context, struct finding *finding,
                                context_id context, double cycles)
{
    if (rule_context->totals[GAIN_TRAFFIC_BYTES] != UNKNOWN)
        finding->time = costs_time_gain(&rule_context->costs, context, cycles);
}

uint32_t rule_context_key(struct rule_context *rule_context, const struct finding *finding)
{
    const struct buffer *buffer = model_buffer(rule_context->model, finding->buffer);
    return intern_add(&rule_context->keys,
                      INTERN_WORDS(finding->kind, finding->site, buffer->name, buffer->context,
                                   buffer->place, finding->other_site,
                                   rule_context->uses[finding->other_buffer].twins));
}

struct peak rule_context_peak(struct rule_context *rule_context, space_id space)
{
    const struct space *row = model_space(rule_context->model, space);
    if (!query_is_ranged(rule_context->query))
        return (struct peak){row->peak, row->peak_at};
    vec_extend(&rule_context->peaks, space + 1U);
    if (!rule_context->peaks.items[space].bytes)
        rule_context->peaks.items[space] =
            what_if_peak(&(struct what_if){.store = rule_context->store, .space = space},
                         rule_context->query->range);
    return rule_context->peaks.items[space];
}

void rule_context_set_peak_gain(struct rule_context *rule_context, struct finding *finding)
{
    const struct buffer *buffer = model_buffer(rule_context->model, finding->buffer);
    const uint32_t key = rule_context_key(rule_context, finding);
    if (!map_get(&rule_context->space_of_key, key))
        map_set(&rule_context->space_of_key, key, buffer->space);
    finding->is_repeat = map_get(&rule_context->space_of_key, key) != buffer->space;
    if (finding->is_repeat || !what_if_is_known(rule_context->store, buffer->space)) {
        rule_context_set_gain(rule_context, finding, GAIN_PEAK_BYTES, UNKNOWN);
        finding->share = rule_context_share(rule_context, GAIN_PEAK_BYTES, buffer->live_at_peak);
        finding->freed_intervals.count = 0;
        return;
    }
    const struct peak peak = rule_context_peak(rule_context, buffer->space);
    uint64_t gain = 0;
    if (what_if_saving_at(rule_context->store, finding, peak.at)) {
        const struct finding *fix = finding;
        const struct what_if alone = {rule_context->store, buffer->space, &fix, 1};
        gain = peak.bytes - what_if_peak(&alone, rule_context->query->range).bytes;
    }
    rule_context_set_gain(rule_context, finding, GAIN_PEAK_BYTES, gain);
}

void finding_ask_to_check(struct finding *finding, const char *caveat, const char *format, ...)
{
    enum {
        LONGEST_CHECK = 320
    };
    char check[LONGEST_CHECK];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(check, sizeof check, format, arguments);
    va_end(arguments);
    finding->caveat = finding->caveat ? finding->caveat : caveat;
    bytes_printf(&finding->advice, " First check that %s.", check);
    if (finding->brief.length)
        bytes_printf(&finding->brief, " First check that %s.", check);
    else if (finding->shared_advice.length)
        bytes_printf(&finding->shared_advice, " First check that %s.", check);
}

bool rule_context_is_symbolic(const struct rule_context *rule_context, enum gain_unit unit)
{
    return trace_is_extracted(rule_context->model) && rule_context->totals[unit] == UNKNOWN;
}

bool rule_context_may_lower_peak(const struct rule_context *rule_context, buffer_id buffer)
{
    const struct buffer *row = model_buffer(rule_context->model, buffer);
    const bool symbolic = rule_context_is_symbolic(rule_context, GAIN_PEAK_BYTES) ||
                          (row->access_evidence == EVIDENCE_STATIC && row->bytes == UNKNOWN);
    if (row->kind != BUFFER_ALLOCATED || row->bytes == 0 || (row->bytes == UNKNOWN && !symbolic))
        return false;
    /* An array on the stack lives as long as its function, and the compiler drops a dead one. */
    if (model_space(rule_context->model, row->space)->kind == SPACE_STACK)
        return false;
    return rule_context->all || symbolic ||
           (!row->minor && row->bytes >= rule_context->smallest_buffer);
}

const char *caveat_about_run(const struct model *model, enum evidence evidence)
{
    static const char *const of_evidence[EVIDENCE_COUNT] = {
        [EVIDENCE_NONE] = "the trace does not show accesses",
        [EVIDENCE_TOTALS] = "the trace has only totals",
        [EVIDENCE_STATIC] = "the trace comes from the source code, not from a run",
        [EVIDENCE_SAMPLED] = "the trace is sampled",
        [EVIDENCE_FIRST_VISIT] = "the trace has only the first visit to each place",
    };
    if (evidence != EVIDENCE_ALL)
        return of_evidence[evidence];
    if (model->overview.source.cut)
        return "the trace covers only a part of the run";
    if (model->overview.source.lifetimes_assumed)
        return "the trace does not say which block a free ends";
    return NULL;
}

const char *caveat_about_scopes(const struct model *model)
{
    return caveat_about_run(model, model->overview.source.scopes);
}

const char *caveat_about_allocations(const struct model *model)
{
    return caveat_about_run(model, model->overview.source.allocations);
}

const char *caveat_about_accesses(const struct model *model, buffer_id buffer)
{
    const struct source *source = &model->overview.source;
    const char *caveat = caveat_about_run(
        model, buffer ? model_buffer(model, buffer)->access_evidence : source->accesses);
    if (!caveat && trace_has_unwatched_accesses(model))
        return CAVEAT_UNWATCHED;
    if (!caveat && model_buffer(model, buffer)->unseen)
        return "it is passed to code that is not traced";
    if (!caveat && !source->kernel_accesses)
        return "the trace does not show what system calls read and write";
    return caveat;
}

const char *caveat_about_order(const struct rule_context *rule_context, buffer_id buffer)
{
    const char *caveat = caveat_about_accesses(rule_context->model, buffer);
    if (!caveat && rule_context->uses[buffer].several_tracks)
        return "several threads use it, and another run may order them differently";
    return caveat;
}

bool may_be_used_unseen(const struct model *model, const struct buffer *buffer)
{
    return evidence_skips_accesses(buffer->access_evidence) ||
           (trace_is_cut(model) && buffer->live_at_end) ||
           (trace_has_unwatched_accesses(model) && !model_site(model, buffer->place)->line);
}

bool context_is_aggregated(const struct model *model, context_id context)
{
    while (context && !model_context(model, context)->aggregated_calls)
        context = model_context(model, context)->parent;
    return context != 0;
}

void flag_enclosing_scopes(const struct model *model, bool *flags)
{
    for (size_t id = model->contexts.count - 1; id > 0; id--)
        flags[model_context(model, id)->parent] |= flags[id];
}

struct label label_scope_with_location(const struct model *model, site_id site)
{
    const struct label location = label_location(model, site);
    if (!location.text[0])
        return label_scope(model, site);
    return label_printf("%.56s (%.36s)", label_scope(model, site).text, location.text);
}
