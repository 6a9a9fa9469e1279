/* Fixes are applied one after another, each time the one that takes most off the present summit. */
#include "views/findings/together.h"

#include "base/map.h"
#include "views/findings/what_if.h"

enum {
    LONGEST_CHAIN = 24,
    MOST_NAMED = 4
};

struct chain {
    struct inquiry *inquiry;
    space_id space;
    struct finding *fixes[LONGEST_CHAIN];
    size_t count;
};

static bool is_weak(const struct finding *fix)
{
    return fix->share < SMALLEST_SHARE;
}

static bool may_join(const struct chain *chain, const struct finding *fix)
{
    const struct inquiry *inquiry = chain->inquiry;
    if (fix->minor || fix->other_buffer || fix->unit != GAIN_PEAK_BYTES ||
        inquiry->model->buffers.items[fix->buffer].space != chain->space)
        return false;
    for (size_t at = 0; at < chain->count; at++)
        if (chain->fixes[at] == fix)
            return false;
    return true;
}

static struct finding *best_fix_at(const struct chain *chain, position at)
{
    struct inquiry *inquiry = chain->inquiry;
    struct finding *best = NULL;
    uint64_t most = 0;
    vec_each (struct finding, fix, &inquiry->findings) {
        const uint64_t saving =
            may_join(chain, fix) ? what_if_saving_at(inquiry->store, fix, at) : 0;
        if (saving > most) {
            most = saving;
            best = fix;
        }
    }
    return inquiry_share(inquiry, GAIN_PEAK_BYTES, most) >= SMALLEST_SHARE ? best : NULL;
}

static void name_partners(const struct chain *chain, struct finding *fix, uint64_t peak)
{
    size_t named = 0;
    bytes_append_string(&fix->advice, " It lowers the peak only together with the fixes for ");
    for (size_t at = 0; at < chain->count && named < MOST_NAMED; at++)
        if (chain->fixes[at] != fix)
            bytes_printf(&fix->advice, "%s%s", named++ ? ", " : "", chain->fixes[at]->subject.text);
    if (named + 1 < chain->count)
        bytes_printf(&fix->advice, " and %zu more", chain->count - 1 - named);
    bytes_printf(&fix->advice, ": to %s.", number_size(peak).text);
}

/* Makes a group of the weak fixes from `first` on, which took the peak from `before` to `after`. */
static void close_group(const struct chain *chain, size_t first, uint64_t before, uint64_t after)
{
    const uint32_t group = (uint32_t)(chain->fixes[first] - chain->inquiry->findings.items) + 1;
    for (size_t at = first; at < chain->count; at++) {
        struct finding *fix = chain->fixes[at];
        if (!is_weak(fix))
            continue;
        fix->group = group;
        fix->joint_gain = before - after;
        fix->share = inquiry_share(chain->inquiry, GAIN_PEAK_BYTES, before - after);
        name_partners(chain, fix, after);
    }
}

static void group_in_space(struct inquiry *inquiry, space_id space)
{
    const struct space *row = &inquiry->model->spaces.items[space];
    struct chain chain = {.inquiry = inquiry, .space = space};
    struct summit summit = {row->peak, row->peak_at};
    uint64_t before = row->peak;
    size_t first_open = 0;
    while (chain.count < LONGEST_CHAIN) {
        struct finding *fix = best_fix_at(&chain, summit.at);
        if (!fix)
            break;
        chain.fixes[chain.count++] = fix;
        const struct what_if what_if = {inquiry->store, space,
                                        (const struct finding *const *)chain.fixes, chain.count};
        summit = what_if_peak(&what_if, WHOLE_TRACE);
        if (inquiry_share(inquiry, GAIN_PEAK_BYTES, before - summit.bytes) < SMALLEST_SHARE)
            continue;
        close_group(&chain, first_open, before, summit.bytes);
        first_open = chain.count;
        before = summit.bytes;
    }
}

void together_group_fixes(struct inquiry *inquiry)
{
    struct map done = {0};
    vec_each (const struct finding, fix, &inquiry->findings) {
        const space_id space = inquiry->model->buffers.items[fix->buffer].space;
        if (!fix->absences.count || fix->minor || !is_weak(fix) || map_get(&done, space))
            continue;
        map_set(&done, space, 1);
        group_in_space(inquiry, space);
    }
    map_free(&done);
}
