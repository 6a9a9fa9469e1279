/*
 * If a footprint has several equal local peaks, a fix that lowers only one gains nothing alone.
 * A greedy search builds a chain of fixes: each step adds the fix that lowers the current peak
 * most. The fixes in the chain that gain little alone form one group.
 */
#include "views/findings/rule.h"

#include "base/map.h"
#include "views/findings/what_if.h"

enum {
    LONGEST_CHAIN = 256,
    /* Local peaks recur with each time step, so most searches need only this neighbourhood. */
    NEARBY_LEVELS = 256,
    MOST_NAMED = 4
};

struct chain {
    struct rule_context *rule_context;
    space_id space;
    struct finding *fixes[LONGEST_CHAIN];
    struct peak local_peaks[LONGEST_CHAIN]; /* at which each was chosen */
    size_t count;
};

static bool gains_little_alone(const struct finding *fix)
{
    return fix->share < SMALLEST_SHARE;
}

static bool may_join(const struct chain *chain, const struct finding *fix)
{
    const struct rule_context *rule_context = chain->rule_context;
    if (fix->minor || fix->other_buffer || !fix->freed_intervals.count ||
        model_buffer(rule_context->model, fix->buffer)->space != chain->space)
        return false;
    for (size_t at = 0; at < chain->count; at++)
        if (chain->fixes[at] == fix)
            return false;
    return true;
}

/* Adds the fix that lowers a local peak most. Returns false if none lowers it enough. */
static bool extend(struct chain *chain, struct peak local_peak)
{
    struct rule_context *rule_context = chain->rule_context;
    struct finding *best = NULL;
    uint64_t most = 0;
    vec_each (struct finding, fix, &rule_context->findings) {
        const uint64_t saving =
            may_join(chain, fix) ? what_if_saving_at(rule_context->store, fix, local_peak.at) : 0;
        if (saving > most) {
            most = saving;
            best = fix;
        }
    }
    if (chain->count == LONGEST_CHAIN ||
        rule_context_share(rule_context, GAIN_PEAK_BYTES, most) < SMALLEST_JOINT_SHARE)
        return false;
    chain->local_peaks[chain->count] = local_peak;
    chain->fixes[chain->count++] = best;
    return true;
}

static struct peak peak_in(const struct chain *chain, struct interval range)
{
    const struct what_if what_if = {chain->rule_context->store, chain->space,
                                    (const struct finding *const *)chain->fixes, chain->count};
    return what_if_peak(&what_if, range);
}

static struct interval time_around(const struct chain *chain, position at)
{
    struct series live =
        store_series(chain->rule_context->store, SERIES_SPACE_LIVE, chain->space, 0);
    const uint64_t index = series_first_from(&live, at);
    struct interval around = WHOLE_TRACE;
    union item item;
    if (index > NEARBY_LEVELS && series_get(&live, index - NEARBY_LEVELS, &item))
        around.start = item.when.start;
    if (series_get(&live, index + NEARBY_LEVELS, &item))
        around.end = MAX(item.when.end, at + 1);
    return around;
}

/* Drops a fix that gains little alone, if the others reach `peak` without it. */
static void drop_if_needless(struct chain *chain, size_t index, uint64_t peak)
{
    struct chain others = *chain;
    others.count--;
    for (size_t at = index; at < others.count; at++) {
        others.fixes[at] = chain->fixes[at + 1];
        others.local_peaks[at] = chain->local_peaks[at + 1];
    }
    const position local_peak = chain->local_peaks[index].at;
    if (gains_little_alone(chain->fixes[index]) &&
        peak_in(&others, (struct interval){local_peak, local_peak + 1}).bytes <= peak &&
        peak_in(&others, WHOLE_TRACE).bytes <= peak)
        *chain = others;
}

/* Builds the chain, drops the fixes that it does not need, and returns the resulting peak. */
static uint64_t build_chain(struct chain *chain)
{
    const struct space *space = model_space(chain->rule_context->model, chain->space);
    struct peak local_peak = {space->peak, space->peak_at};
    while (extend(chain, local_peak)) {
        const struct interval around = time_around(chain, local_peak.at);
        while (extend(chain, peak_in(chain, around)))
            continue;
        local_peak = peak_in(chain, WHOLE_TRACE);
    }
    size_t kept = 0;
    for (size_t at = 0; at < chain->count; at++) {
        if (chain->local_peaks[at].bytes <= local_peak.bytes)
            continue;
        chain->local_peaks[kept] = chain->local_peaks[at];
        chain->fixes[kept++] = chain->fixes[at];
    }
    chain->count = kept;
    for (size_t at = kept; at-- > 0;)
        drop_if_needless(chain, at, local_peak.bytes);
    return local_peak.bytes;
}

static void name_partners(const struct chain *chain, struct finding *fix, uint64_t peak)
{
    size_t named = 0;
    bytes_assign(&fix->brief, bytes_slice(&fix->advice));
    bytes_assign(
        &fix->shared_advice,
        slice_of("Keep each buffer only while it is in use. These lower the peak only together."));
    bytes_append_string(&fix->advice, " It lowers the peak only together with the fixes for ");
    for (size_t at = 0; at < chain->count && named < MOST_NAMED; at++)
        if (chain->fixes[at] != fix)
            bytes_printf(&fix->advice, "%s%s", named++ ? ", " : "", chain->fixes[at]->subject.text);
    if (named + 1 < chain->count)
        bytes_printf(&fix->advice, " and %zu more", chain->count - 1 - named);
    bytes_printf(&fix->advice, ": to %s.", number_size(peak).text);
}

static void group_in_space(struct rule_context *rule_context, space_id space)
{
    struct chain chain = {.rule_context = rule_context, .space = space};
    const uint64_t after = build_chain(&chain);
    struct chain sufficient = {.rule_context = rule_context, .space = space};
    for (size_t at = 0; at < chain.count; at++)
        if (!gains_little_alone(chain.fixes[at]) && chain.fixes[at]->unit == GAIN_PEAK_BYTES)
            sufficient.fixes[sufficient.count++] = chain.fixes[at];
    const uint64_t gain = peak_in(&sufficient, WHOLE_TRACE).bytes - after;
    const double share = rule_context_share(rule_context, GAIN_PEAK_BYTES, gain);
    for (size_t at = 0; share >= SMALLEST_SHARE && at < chain.count; at++) {
        struct finding *fix = chain.fixes[at];
        if (!gains_little_alone(fix))
            continue;
        fix->group = space;
        fix->joint_gain = gain;
        fix->share = share;
        name_partners(&chain, fix, after);
    }
}

void joint_fixes_group(struct rule_context *rule_context)
{
    struct map done = {0};
    vec_each (const struct finding, fix, &rule_context->findings) {
        const space_id space = model_buffer(rule_context->model, fix->buffer)->space;
        if (!fix->freed_intervals.count || fix->minor || !gains_little_alone(fix) ||
            map_get(&done, space))
            continue;
        map_set(&done, space, 1);
        group_in_space(rule_context, space);
    }
    map_free(&done);
}
