#include "views/diff/limit.h"

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/diff/labels.h"
#include "views/diff/parts.h"
#include "views/memory/resident.h"
#include "views/memory/usage.h"

/* The RSS of equal runs differs by up to the sum of these, through huge pages and arenas. */
enum {
    RESIDENT_NOISE = 8 << 20,
    RESIDENT_NOISE_DIVISOR = 50
};

/* Amounts are read in millionths, so that "2.5%" and "1.5GiB" are exact. */
enum {
    MILLIONTHS_SCALE = 6,
    MILLION = 1000000
};

/* Products of two values need more than 64 bits. */
__extension__ typedef unsigned __int128 wide_number;

struct suffix {
    const char *text;
    enum diff_unit unit;
    uint64_t factor;
};

static const struct suffix suffixes[] = {
    {"B", UNIT_BYTES, 1},
    {"K", UNIT_BYTES, UINT64_C(1) << 10},
    {"KiB", UNIT_BYTES, UINT64_C(1) << 10},
    {"M", UNIT_BYTES, UINT64_C(1) << 20},
    {"MiB", UNIT_BYTES, UINT64_C(1) << 20},
    {"G", UNIT_BYTES, UINT64_C(1) << 30},
    {"GiB", UNIT_BYTES, UINT64_C(1) << 30},
    {"T", UNIT_BYTES, UINT64_C(1) << 40},
    {"TiB", UNIT_BYTES, UINT64_C(1) << 40},
    {"ns", UNIT_NANOSECONDS, 1},
    {"us", UNIT_NANOSECONDS, 1000},
    {"ms", UNIT_NANOSECONDS, 1000000},
    {"s", UNIT_NANOSECONDS, 1000000000},
};

static bool parse_scaled(struct slice number, int scale, uint64_t *amount)
{
    int64_t value;
    if (!number_parse_scaled(number, scale, &value))
        return false;
    *amount = (uint64_t)value;
    return true;
}

static bool parse_with_unit(struct slice number, struct slice unit, struct limit *limit)
{
    const bool of_bytes = diff_total_is_bytes(limit->total);
    uint64_t millionths;
    for (const struct suffix *suffix = suffixes; suffix < suffixes + COUNT_OF(suffixes); suffix++) {
        const bool fits = suffix->unit == UNIT_BYTES ? of_bytes : limit->total == DIFF_TIME;
        if (!fits || !slice_is(unit, suffix->text) ||
            !parse_scaled(number, MILLIONTHS_SCALE, &millionths))
            continue;
        const wide_number amount = (wide_number)millionths * suffix->factor / MILLION;
        limit->amount = (uint64_t)amount;
        limit->is_time = suffix->unit == UNIT_NANOSECONDS;
        return amount < UNKNOWN;
    }
    return false;
}

static bool parse_amount(struct slice rest, struct limit *limit)
{
    limit->form = slice_take_prefix(&rest, "+") ? LIMIT_GROWTH : LIMIT_CEILING;
    const struct slice number = {rest.data, strspn(rest.data, "0123456789.")};
    const struct slice unit = slice_trim(slice_after(rest, number.length));
    if (unit.length == 0)
        return number_parse_unsigned(number, &limit->amount);
    if (!slice_is(unit, "%"))
        return parse_with_unit(number, unit, limit);
    /* Without a sign, "5%" could mean growth by 5%, or 5% of the earlier value. */
    const bool has_sign = limit->form == LIMIT_GROWTH;
    limit->form = LIMIT_PERCENT;
    return has_sign && parse_scaled(number, MILLIONTHS_SCALE, &limit->amount);
}

bool limit_parse(const char *text, struct limit *limit, struct error *error)
{
    *limit = (struct limit){.text = text};
    struct slice rest = slice_of(text);
    const struct slice name = slice_take_until(&rest, '=');
    while (limit->total < DIFF_TOTAL_COUNT && !slice_is(name, diff_total_name(limit->total)))
        limit->total++;
    if (limit->total == DIFF_TOTAL_COUNT)
        return error_set(
            error,
            "\"%s\" names no total; there are peak, resident, time, findings, traffic, "
            "allocations, allocated and samples",
            text);
    return parse_amount(rest, limit) ||
           error_set(error,
                     "\"%s\" is not a limit; give one such as peak=+5%%, peak=+64MiB, time=+20ms, "
                     "findings=+0 or, as a ceiling, peak=2GiB",
                     text);
}

/* Instructions and accesses measure work. A count of allocations or of first visits does not. */
static bool clock_measures_work(const struct model *model)
{
    return trace_has_real_time(model) || trace_clock_counts_instructions(model) ||
           (trace_clock_counts_accesses(model) && trace_has_every_access(model));
}

bool limit_applies(const struct limit *limit, const struct diff *diff, struct error *error)
{
    const char *reason = diff->why_not[limit->total];
    if (!reason && limit->total == DIFF_TIME &&
        !(clock_measures_work(diff->models[BEFORE]) && clock_measures_work(diff->models[AFTER])))
        reason = "the clock gives only the order of events";
    if (!reason && limit->is_time && diff_total_unit(diff, DIFF_TIME, AFTER) != UNIT_NANOSECONDS)
        reason =
            "the clock of these traces does not count time; give a percentage or a plain number";
    /* A run that crashed early looks fast and small, and must not pass the check. */
    if (!reason && (trace_is_cut(diff->models[BEFORE]) || trace_is_cut(diff->models[AFTER])))
        reason = "a trace is cut short, so the total of its whole run is not known";
    return !reason || error_set(error, "cannot check %s: %s", limit->text, reason);
}

static bool exceeds(const struct limit *limit, struct change change, uint64_t growth)
{
    if (limit->form == LIMIT_CEILING)
        return change.of[AFTER] > limit->amount;
    if (limit->form == LIMIT_GROWTH)
        return growth > limit->amount;
    return (wide_number)growth * 100 * MILLION > (wide_number)change.of[BEFORE] * limit->amount;
}

static bool change_exceeds(const struct limit *limit, struct change change)
{
    return change_is_known(change) &&
           exceeds(limit, change, change_is_growth(change) ? change_size(change) : 0);
}

/* The highest peak of all host spaces of a rank together; may be UNKNOWN. */
static uint64_t joint_peak(struct store *store)
{
    usage_list ranks = usage_compute(store, &QUERY_EVERYTHING, USAGE_BY_RANK);
    uint64_t highest = UNKNOWN;
    vec_each (const struct usage, rank, &ranks)
        if (rank->peak != UNKNOWN && (highest == UNKNOWN || rank->peak > highest))
            highest = rank->peak;
    usage_list_free(&ranks);
    return highest;
}

static bool resident_exceeds(const struct limit *limit, const struct diff *diff)
{
    struct change change = diff->totals[DIFF_RESIDENT];
    /* A ceiling is not meant for the code and stacks that every process has. */
    if (limit->form == LIMIT_CEILING && !resident_widest_gap(diff->models[AFTER]).process)
        return false;
    if (limit->form == LIMIT_CEILING)
        change.of[BEFORE] = 0;
    if (!change_is_known(change))
        return false;
    const uint64_t noise = RESIDENT_NOISE + change.of[AFTER] / RESIDENT_NOISE_DIVISOR;
    change.of[AFTER] -= MIN(change.of[AFTER], noise);
    return change_exceeds(limit, change);
}

struct excess {
    const char *subject; /* NULL if the limit holds */
    struct change change;
};

/* The peak is that of one space, so memory could grow in another, or outside all of them. */
static struct excess find_excess(const struct limit *limit, const struct diff *diff)
{
    const struct change change = diff->totals[limit->total];
    if (limit->total == DIFF_FINDINGS ? exceeds(limit, change, diff->findings_gained)
                                      : change_exceeds(limit, change))
        return (struct excess){"", change};
    if (limit->total != DIFF_PEAK)
        return (struct excess){0};
    struct change joint;
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        joint.of[side] = joint_peak(diff->stores[side]);
        if (joint.of[side] != UNKNOWN)
            joint.of[side] -= MIN(joint.of[side], diff_uncompared_static_bytes(diff, side));
    }
    /* Beside a device's larger peak, the host's is not what the limit is about. */
    if (joint.of[AFTER] >= change.of[AFTER] && change_exceeds(limit, joint))
        return (struct excess){" by all spaces together", joint};
    return (struct excess){resident_exceeds(limit, diff) ? " by the resident size" : NULL,
                           diff->totals[DIFF_RESIDENT]};
}

bool limit_is_exceeded(const struct limit *limit, const struct diff *diff)
{
    return find_excess(limit, diff).subject != NULL;
}

void limit_append_verdict(const struct limit *limit, const struct diff *diff, struct bytes *out)
{
    if (limit->total == DIFF_FINDINGS && limit->form != LIMIT_CEILING) {
        bytes_printf(out, "%s is exceeded: %s", limit->text,
                     number_counted(diff->findings_gained, "new finding", "new findings").text);
        return;
    }
    const struct excess excess = find_excess(limit, diff);
    const struct change change = excess.change;
    const struct label before = number_grouped(change.of[BEFORE]);
    const struct change_labels labels = limit->total == DIFF_PEAK
                                            ? diff_bytes_labels(change)
                                            : diff_total_labels(diff, limit->total);
    bytes_printf(out, "%s is exceeded%s: from %s to %s (%s%s%s)", limit->text,
                 excess.subject ? excess.subject : "",
                 change.of[BEFORE] == UNKNOWN ? labels.before.text : before.text,
                 number_grouped(change.of[AFTER]).text, labels.change.text,
                 labels.percent.text[0] ? ", " : "", labels.percent.text);
}
