/*
 * If a footprint has several equal local peaks, a fix that lowers only one gains nothing alone.
 * The lowest peak is that with all fixes. Each fix in turn, from the smallest, is then left out if
 * the others reach that peak without it. Those that remain and gain little alone form one group.
 */
#include "views/findings/rule.h"

#include "views/findings/what_if.h"

enum {
    MOST_NAMED = 4
};

typedef VEC(struct finding *) fix_list;

static bool gains_little_alone(const struct rule_context *rule_context, const struct finding *fix)
{
    return fix->unit != GAIN_PEAK_BYTES ||
           rule_context_share(rule_context, fix->unit, fix->gain) < SMALLEST_SHARE;
}

static space_id space_of(const struct rule_context *rule_context, const struct finding *fix)
{
    const bool may_join = !fix->minor && !fix->other_buffer && fix->freed_intervals.count;
    return may_join ? model_buffer(rule_context->model, fix->buffer)->space : 0;
}

static struct what_if what_if_of(const struct rule_context *rule_context, space_id space,
                                 const fix_list *fixes)
{
    return (struct what_if){rule_context->store, space, (const struct finding *const *)fixes->items,
                            fixes->count};
}

/* Raises the local peaks by what a fix saves, unless one would then pass `limit`. */
static bool try_without(struct store *store, const struct finding *fix, peak_list *peaks,
                        uint64_t limit)
{
    const struct series live = store_series(store, SERIES_BUFFER_LIVE, fix->buffer, 0);
    for (int is_raising = 0; is_raising < 2; is_raising++) {
        vec_each (const struct freed_interval, freed, &fix->freed_intervals) {
            const position start = MAX(freed->when.start, live.root.start);
            const position end = MIN(freed->when.end, live.root.end + 1);
            const uint64_t level =
                start < end ? series_highest(&live, (struct interval){start, end}) : 0;
            const uint64_t saving = level - MIN(level, freed->kept);
            size_t at;
            BISECT(at, 0, peaks->count, peaks->items[at].when.end <= start);
            for (; at < peaks->count && peaks->items[at].when.start < end; at++) {
                if (is_raising)
                    peaks->items[at].bytes += saving;
                else if (peaks->items[at].bytes + saving > limit)
                    return false;
            }
        }
    }
    return true;
}

static int compare_sizes(const void *a, const void *b, void *state)
{
    const struct rule_context *rule_context = state;
    const struct finding *left = *(struct finding *const *)a;
    const struct finding *right = *(struct finding *const *)b;
    return FIRST_ORDER(COMPARE(buffer_size(model_buffer(rule_context->model, left->buffer)),
                               buffer_size(model_buffer(rule_context->model, right->buffer))),
                       COMPARE(right->buffer, left->buffer), COMPARE(right->kind, left->kind));
}

static void group_in_space(struct rule_context *rule_context, space_id space)
{
    const struct interval range = rule_context->query->range;
    fix_list all = {0};
    vec_each (struct finding, fix, &rule_context->findings)
        if (space_of(rule_context, fix) == space)
            vec_push(&all, fix);
    vec_sort_with(&all, compare_sizes, rule_context);
    struct what_if what_if = what_if_of(rule_context, space, &all);
    peak_list peaks = what_if_local_peaks(&what_if, range);
    uint64_t lowest = 0;
    vec_each (const struct local_peak, peak, &peaks)
        lowest = MAX(lowest, peak->bytes);

    fix_list sufficient = {0};
    fix_list joint = {0};
    vec_each (struct finding *, fix, &all) {
        if (!gains_little_alone(rule_context, *fix))
            vec_push(&sufficient, *fix);
        else if (!try_without(rule_context->store, *fix, &peaks, lowest))
            vec_push(&joint, *fix);
    }
    what_if = what_if_of(rule_context, space, &sufficient);
    const uint64_t gain = joint.count ? what_if_peak(&what_if, range).bytes - lowest : 0;
    const double share = rule_context_share(rule_context, GAIN_PEAK_BYTES, gain);
    for (size_t at = 0; share >= SMALLEST_SHARE && at < joint.count; at++) {
        joint.items[at]->group = space;
        joint.items[at]->joint_gain = gain;
        joint.items[at]->joint_peak = lowest;
        joint.items[at]->share = share;
    }
    vec_free(&sufficient);
    vec_free(&joint);
    vec_free(&peaks);
    vec_free(&all);
}

void joint_fixes_group(struct rule_context *rule_context)
{
    vec_each (struct finding, fix, &rule_context->findings) {
        if (fix->group)
            fix->share = rule_context_share(rule_context, fix->unit, fix->gain);
        fix->group = 0;
    }
    struct map done = {0};
    vec_each (const struct finding, fix, &rule_context->findings) {
        const space_id space = space_of(rule_context, fix);
        if (!space || !gains_little_alone(rule_context, fix) || map_get(&done, space))
            continue;
        map_set(&done, space, 1);
        group_in_space(rule_context, space);
    }
    map_free(&done);
}

double findings_joint_share(const struct rule_context *rule_context, const bool *flags,
                            bool (*is_left_out)(const struct finding *finding))
{
    finding_list fixes = {0};
    for (size_t at = 0; at < rule_context->findings.count; at++)
        if (flags[at] && !(is_left_out && is_left_out(&rule_context->findings.items[at])))
            vec_push(&fixes, rule_context->findings.items[at]);
    const uint64_t peak = what_if_peak_with(rule_context->store, rule_context->peak_space,
                                            rule_context->query->range, fixes.items, fixes.count);
    vec_free(&fixes);
    const uint64_t today = rule_context->totals[GAIN_PEAK_BYTES];
    return rule_context_share(rule_context, GAIN_PEAK_BYTES, today - MIN(today, peak));
}

static void name_partners(struct finding *fix, const struct finding *group, size_t count)
{
    size_t named = 0;
    bytes_append_string(&fix->advice, " It lowers the peak only together with ");
    for (size_t at = 0; at < count && named < MOST_NAMED; at++)
        if (&group[at] != fix)
            bytes_printf(&fix->advice, "%s%s", named++ ? ", " : "the fixes for ",
                         group[at].subject.text);
    if (named + 1 < count)
        bytes_printf(&fix->advice, " and %zu more", count - 1 - named);
    bytes_printf(&fix->advice, "%s: to %s.", named ? "" : "the other fixes",
                 number_size(fix->joint_peak).text);
}

void joint_fixes_describe(struct rule_context *rule_context)
{
    finding_list *findings = &rule_context->findings;
    for (size_t first = 0, end = 0; first < findings->count; first = end) {
        struct finding *group = &findings->items[first];
        while (end < findings->count && findings->items[end].group == group->group)
            end++;
        for (size_t at = first; group->group && at < end; at++) {
            struct finding *fix = &findings->items[at];
            bytes_assign(&fix->shared_advice,
                         slice_of("Keep each buffer only while it is in use. These lower the peak "
                                  "only together. A line stands for its whole loop or call."));
            name_partners(fix, group, end - first);
        }
    }
}
