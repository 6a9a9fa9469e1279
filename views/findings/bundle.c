#include "views/findings/bundle.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "views/findings/rule.h"
#include "views/findings/what_if.h"

enum {
    SHORTEST_BUNDLE = 4,
    WIDEST_NAME = 48,
    MOST_LINES = 8,
    NAME_COLUMN = 28
};

/* The same for findings that may be bundled; 0 for one that stands alone. */
static uint32_t key_of(const struct model *model, const struct finding *finding,
                       struct intern *advices, struct intern *keys)
{
    if (finding->group)
        return intern_add(keys, INTERN_WORDS(finding->group));
    if (!finding->shared_advice.length)
        return 0;
    const uint32_t advice = intern_add(advices, bytes_slice(&finding->shared_advice));
    const space_id space =
        finding->unit == GAIN_PEAK_BYTES ? model_buffer(model, finding->buffer)->space : 0;
    return intern_add(keys, INTERN_WORDS(advice, finding->unit, finding->minor, space));
}

/* Gains in peak do not add up, so the footprint is replayed with all members' fixes. */
static uint64_t gain_of(struct rule_context *rule_context, const struct finding *first,
                        const finding_list *members)
{
    if (first->group)
        return first->joint_gain;
    if (first->unit == GAIN_PEAK_BYTES) {
        const space_id space = model_buffer(rule_context->model, first->buffer)->space;
        const uint64_t peak = what_if_peak_with(
            rule_context->store, space, rule_context->query->range, members->items, members->count);
        return peak == UNKNOWN ? UNKNOWN : rule_context_peak(rule_context, space).bytes - peak;
    }
    uint64_t gain = 0;
    vec_each (const struct finding, member, members)
        gain = count_add(gain, member->gain);
    return gain;
}

static void make_bundle(struct rule_context *rule_context, const uint32_t *key_at, size_t first)
{
    const uint32_t key = key_at[first];
    finding_list members = {0};
    double rank = 0;
    struct time_gain time = {0};
    for (size_t at = 0; at < rule_context->findings.count; at++) {
        if (key_at[at] == key) {
            vec_push(&members, rule_context->findings.items[at]);
            time_gain_add(&time, rule_context->findings.items[at].time);
            rank = MAX(rank, rule_context->findings.items[at].rank);
        }
    }
    const uint64_t gain = gain_of(rule_context, &rule_context->findings.items[first], &members);
    const bool is_group = rule_context->findings.items[first].group;
    const enum gain_unit unit =
        is_group ? GAIN_PEAK_BYTES : rule_context->findings.items[first].unit;
    time.is_known &= !is_group;
    const double share = rule_context_share(rule_context, unit, gain);
    vec_free(&members);
    for (size_t at = 0; at < rule_context->findings.count; at++) {
        struct finding *member = &rule_context->findings.items[at];
        if (key_at[at] != key)
            continue;
        member->bundle = (struct bundle){key, gain, share, time};
        member->rank = MAX(rank, time.is_known ? time.share : share);
    }
}

void bundle_gather(struct rule_context *rule_context)
{
    const size_t count = rule_context->findings.count;
    struct intern advices = {0};
    struct intern keys = {0};
    uint32_t *key_at = NEW_ARRAY(uint32_t, count);
    size_t *members_of = NEW_ARRAY(size_t, count + 1);
    for (size_t at = 0; at < count; at++) {
        key_at[at] =
            key_of(rule_context->model, &rule_context->findings.items[at], &advices, &keys);
        members_of[key_at[at]]++;
    }
    for (size_t at = 0; at < count; at++) {
        const struct finding *finding = &rule_context->findings.items[at];
        if (key_at[at] && !finding->bundle.number &&
            members_of[key_at[at]] >=
                (rule_of(finding->kind)->bundles_any_two ? 2 : SHORTEST_BUNDLE))
            make_bundle(rule_context, key_at, at);
    }
    free(members_of);
    free(key_at);
    intern_free(&keys);
    intern_free(&advices);
}

size_t bundle_length(const struct finding *findings, size_t count)
{
    size_t length = 1;
    while (findings->bundle.number && length < count &&
           findings[length].bundle.number == findings->bundle.number)
        length++;
    return length;
}

size_t bundle_count(const struct finding *findings, size_t count)
{
    size_t bundles = 0;
    for (size_t at = 0; at < count; at += bundle_length(&findings[at], count - at))
        bundles++;
    return bundles;
}

/* "27 buffers in advance", or "cells in 5 loops". */
static struct label subject_of(const struct model *model, const struct finding *bundle,
                               size_t length)
{
    if (bundle->kind == FINDING_PARTIAL_STRUCT)
        return label_printf("%.48s in %zu loops", label_buffer(model, bundle->buffer).text, length);
    const bool has_pairs = bundle->kind == FINDING_FUSABLE_LOOPS;
    const char *what = bundle->group ? "fixes" : has_pairs ? "pairs" : "buffers";
    const string_id function = model_site(model, bundle->site)->function;
    bool share_function = function != 0;
    for (size_t at = 1; at < length; at++)
        share_function &= model_site(model, bundle[at].site)->function == function;
    if (!share_function)
        return label_printf("%zu %s", length, what);
    return label_printf("%zu %s in %.48s", length, what,
                        label_short_name(model_string(model, function), WIDEST_NAME).text);
}

struct finding bundle_total(const struct model *model, const struct finding *bundle, size_t length)
{
    struct finding total = *bundle;
    if (length == 1)
        return total;
    total.subject = subject_of(model, bundle, length);
    total.advice = bundle->shared_advice;
    total.gain = bundle->bundle.gain;
    total.share = bundle->bundle.share;
    total.time = bundle->bundle.time;
    total.peak_gain = 0;
    for (size_t at = 1; at < length; at++) {
        total.caveat = total.caveat ? total.caveat : bundle[at].caveat;
        total.peak_cost = count_add(total.peak_cost, bundle[at].peak_cost);
        total.site = total.site == bundle[at].site ? total.site : 0;
    }
    return total;
}

const char *bundle_kind_name(const struct finding *bundle, size_t length)
{
    for (size_t at = 1; at < length; at++)
        if (bundle[at].kind != bundle->kind)
            return "lifetimes";
    return finding_kind_name(bundle->kind);
}

/* A fix to a lifetime, in a few words. A further one does not repeat the file of the last. */
static struct label label_fix(const struct model *model, const struct finding *fix, bool is_further)
{
    const struct site *site = model_site(model, fix->other_site);
    const bool is_near =
        is_further && site->line && site->file == model_site(model, fix[-1].other_site)->file;
    const struct label place = is_near ? label_printf("line %" PRIu32, site->line)
                                       : label_location(model, fix->other_site);
    const char *where = place.text[0] ? place.text : "its use";
    switch (fix->kind) {
    case FINDING_EARLY_ALLOCATION:
        return label_printf("allocate before %.40s", where);
    case FINDING_LATE_FREE:
    case FINDING_LEAK:
        return label_printf("free after %.40s", where);
    case FINDING_IDLE_GAP:
        return label_printf("free after %.40s until next used", where);
    case FINDING_OVERSIZED:
        return label_printf("shrink to %.16s", number_size(fix->freed_intervals.items->kept).text);
    default:
        return label_printf("remove");
    }
}

/* Appends a row of the table for the members from the first on that share it; returns how many. */
static size_t append_row(const struct model *model, const struct finding *member, size_t count,
                         int name_width, struct bytes *out)
{
    if (member->brief.length && !member->group) {
        bytes_printf(out, "\n- %s", member->brief.data);
        size_t same = 1;
        while (same < count &&
               slice_equals(bytes_slice(&member[same].brief), bytes_slice(&member->brief)))
            same++;
        return same;
    }
    const struct label name = label_buffer(model, member->buffer);
    bytes_printf(out, "\n- %-*s %9s  ", name_width, name.text,
                 number_size(buffer_size(model_buffer(model, member->buffer))).text);
    if (!member->group) {
        bytes_append_string(out, label_location(model, member->site).text);
        return 1;
    }
    size_t used = 0;
    site_id caller = 0;
    for (; used < count && member[used].buffer == member->buffer; used++) {
        bytes_printf(out, "%s%s", used ? ", " : "", label_fix(model, &member[used], used > 0).text);
        if (member[used].ranks.text[0])
            bytes_printf(out, " on %s", member[used].ranks.text);
        caller = member[used].caller ? member[used].caller : caller;
    }
    if (caller)
        bytes_printf(out, " (under %s)", label_location(model, caller).text);
    return used;
}

void bundle_explain(const struct model *model, const struct finding *bundle, size_t length,
                    struct bytes *out)
{
    if (length == 1) {
        finding_explain(model, bundle, out);
        return;
    }
    const struct finding total = bundle_total(model, bundle, length);
    bytes_append(out, bytes_slice(&total.advice));
    bytes_append_byte(out, '\n');
    finding_explain_gain(model, &total, out);
    size_t widest = 0;
    for (size_t at = 0; at < length; at++)
        widest = MAX(widest, strlen(label_buffer(model, bundle[at].buffer).text));
    size_t shown = 0;
    for (size_t lines = 0; shown < length && (lines < MOST_LINES || shown + 1 == length); lines++)
        shown += append_row(model, &bundle[shown], length - shown,
                            (int)MIN(widest, (size_t)NAME_COLUMN), out);
    if (shown < length)
        bytes_printf(out, "\n- and %zu more, which --json lists", length - shown);
}
