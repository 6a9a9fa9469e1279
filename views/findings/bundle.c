#include "views/findings/bundle.h"

#include "base/alloc.h"
#include "views/findings/rule.h"
#include "views/findings/what_if.h"

enum {
    SHORTEST_BUNDLE = 4,
    WIDEST_NAME = 48
};

/* The same for findings that may be bundled; 0 for one that stands alone. */
static uint32_t key_of(const struct model *model, const struct finding *finding,
                       struct intern *advices, struct intern *keys)
{
    if (!finding->shared_advice.length)
        return 0;
    const uint32_t advice = intern_add(advices, bytes_slice(&finding->shared_advice));
    const space_id space =
        finding->unit == GAIN_PEAK_BYTES ? model_buffer(model, finding->buffer)->space : 0;
    return intern_add(keys, INTERN_WORDS(advice, finding->unit, finding->minor, space));
}

/* Gains in peak do not add up, so the footprint is replayed with all members' fixes. */
static uint64_t gain_of(const struct rule_context *rule_context, const struct finding *first,
                        const finding_list *members)
{
    if (first->group)
        return first->joint_gain;
    if (first->unit == GAIN_PEAK_BYTES) {
        const space_id space = model_buffer(rule_context->model, first->buffer)->space;
        const uint64_t peak =
            what_if_peak_with(rule_context->store, space, members->items, members->count);
        return peak == UNKNOWN ? UNKNOWN : model_space(rule_context->model, space)->peak - peak;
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
    for (size_t at = 0; at < rule_context->findings.count; at++) {
        if (key_at[at] == key) {
            vec_push(&members, rule_context->findings.items[at]);
            rank = MAX(rank, rule_context->findings.items[at].rank);
        }
    }
    const uint64_t gain = gain_of(rule_context, &rule_context->findings.items[first], &members);
    const enum gain_unit unit = rule_context->findings.items[first].unit;
    const double share = rule_context_share(rule_context, unit, gain);
    vec_free(&members);
    for (size_t at = 0; at < rule_context->findings.count; at++) {
        struct finding *member = &rule_context->findings.items[at];
        if (key_at[at] != key)
            continue;
        member->bundle = (struct bundle){key, gain, share};
        /* Allocations rank by their cost, which their rule has added up already. */
        member->rank = unit == GAIN_ALLOCATIONS ? rank : MAX(rank, share);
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
    for (size_t at = 0; at < count; at++)
        if (key_at[at] && members_of[key_at[at]] >= SHORTEST_BUNDLE &&
            !rule_context->findings.items[at].bundle.number)
            make_bundle(rule_context, key_at, at);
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
    const bool has_pairs = bundle->kind == FINDING_FUSABLE_LOOPS || bundle->other_buffer;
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

/* "volume (simulate.c:11)"; without the place where all members share it. */
static void name_member(const struct model *model, const struct finding *member, bool with_place,
                        struct bytes *out)
{
    const struct label place = label_location(model, member->site);
    const struct label name = with_place ? member->subject : label_buffer(model, member->buffer);
    bytes_append_string(out, name.text);
    if (with_place && place.text[0] && strcmp(place.text, name.text) != 0)
        bytes_printf(out, " (%s)", place.text);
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
    for (const struct finding *member = bundle; member < bundle + length; member++) {
        const bool goes_on = member > bundle && member->buffer == member[-1].buffer;
        if (!member->brief.length) {
            bytes_append_string(out, member == bundle ? "\n- " : ", ");
            name_member(model, member, !total.site, out);
            continue;
        }
        bytes_append_string(out, member->group && goes_on ? " " : "\n- ");
        if (member->group && !goes_on) {
            name_member(model, member, true, out);
            bytes_append_string(out, ": ");
        }
        bytes_append(out, bytes_slice(&member->brief));
    }
}
