#include "views/findings/bundle.h"

#include "views/findings/rule.h"

enum {
    SHORTEST_BUNDLE = 4
};

static bool belong_together(const struct finding *a, const struct finding *b)
{
    if (a->group)
        return a->group == b->group;
    return a->kind == FINDING_ALLOCATION_IN_LOOP && b->kind == a->kind && a->other_site &&
           a->other_site == b->other_site && a->minor == b->minor;
}

size_t bundle_length(const struct finding *findings, size_t count)
{
    size_t length = 1;
    while (length < count && belong_together(findings, &findings[length]))
        length++;
    return length < SHORTEST_BUNDLE ? 1 : length;
}

/* The function that allocates all of its buffers, or 0. */
static string_id common_function(const struct model *model, const struct finding *bundle,
                                 size_t length)
{
    const string_id function = model->sites.items[bundle->site].function;
    for (size_t at = 1; at < length; at++)
        if (model->sites.items[bundle[at].site].function != function)
            return 0;
    return function;
}

struct label bundle_subject(const struct model *model, const struct finding *bundle, size_t length)
{
    const string_id function = common_function(model, bundle, length);
    const char *what = bundle->group ? "fixes" : "buffers";
    if (!function)
        return label_printf("%zu %s", length, what);
    return label_printf("%zu %s in %.48s", length, what,
                        label_short_name(model_string(model, function), 48).text);
}

const char *bundle_kind_name(const struct finding *bundle, size_t length)
{
    for (size_t at = 1; at < length; at++)
        if (bundle[at].kind != bundle->kind)
            return "lifetimes";
    return finding_kind_name(bundle->kind);
}

struct finding bundle_total(const struct finding *bundle, size_t length)
{
    struct finding total = *bundle;
    for (size_t at = 1; at < length; at++) {
        if (!total.doubt)
            total.doubt = bundle[at].doubt;
        if (!total.group) {
            total.gain = figure_add(total.gain, bundle[at].gain);
            total.share += bundle[at].share;
        }
    }
    return total;
}

void bundle_advise(const struct model *model, const struct finding *bundle, size_t length,
                   struct bytes *out)
{
    if (bundle->group)
        bytes_append_string(out, "Keep each buffer only while it is in use. These lower the peak "
                                 "only together.");
    else
        bytes_printf(out, "Allocate these %zu once, before %s, and not in every iteration.", length,
                     label_placed_scope(model, bundle->other_site).text);
}

void bundle_explain(const struct model *model, const struct finding *bundle, size_t length,
                    struct bytes *out)
{
    bundle_advise(model, bundle, length, out);
    for (const struct finding *member = bundle; member < bundle + length; member++) {
        const bool follows = member > bundle && member->buffer == member[-1].buffer;
        const struct label place = label_location(model, member->site);
        if (!follows)
            bytes_printf(out, "%s%s", bundle->group || member == bundle ? "\n- " : ", ",
                         member->subject.text);
        if (!follows && place.text[0] && strcmp(place.text, member->subject.text) != 0)
            bytes_printf(out, " (%s)", place.text);
        if (bundle->group)
            bytes_printf(out, "%s %.*s", follows ? "" : ":", (int)member->own_advice,
                         (const char *)member->advice.data);
    }
    bytes_append_byte(out, '\n');
    const struct finding total = bundle_total(bundle, length);
    finding_explain_gain(model, &total, out);
}
