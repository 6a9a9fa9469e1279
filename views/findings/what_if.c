/*
 * Time is split where a freed interval begins or ends. Each part is searched by branch and bound:
 * the zoom tiles bound the footprint from above, so single levels are read only near the peak.
 */
#include "views/findings/what_if.h"

#include "base/map.h"
#include "views/findings/lifetime.h"

enum {
    LEVELS_READ_AT_ONCE = 256,
    /* With no more, time is also split at a buffer's own levels, so that it saves a constant. */
    FEW_LEVELS = 8
};

/* A buffer that some fixes free at times, and what they do to it until `until`. */
struct freed_buffer {
    VEC(const struct finding *) fixes;
    bool always_live; /* it has blocks all the time from its first to its last */
    struct series live;
    struct level_item level; /* the last one looked up */

    position until;
    uint64_t kept;
    bool varies; /* if not, it saves: */
    uint64_t saving;
};

struct search {
    struct series live;
    VEC(struct freed_buffer) buffers;
    struct peak best;

    /* In the interval being searched */
    VEC(struct freed_buffer *) varying;
    uint64_t saving; /* of the others */
};

static uint64_t subtract(uint64_t bytes, uint64_t taken)
{
    return bytes - MIN(bytes, taken);
}

static struct cell extremes_in(const struct series *series, struct interval range)
{
    struct cell cell = {0};
    series_paint(series, &(struct grid){range.start, range.end - range.start, 1, &cell});
    return cell;
}

static uint64_t level_of(struct freed_buffer *freed_buffer, position at)
{
    const struct interval known = freed_buffer->level.when;
    if ((at < known.start || at >= known.end) &&
        !series_level_at(&freed_buffer->live, at, &freed_buffer->level))
        freed_buffer->level = (struct level_item){0};
    return freed_buffer->level.value;
}

static uint64_t upper_bound(struct search *search, struct interval range)
{
    uint64_t bound = subtract(extremes_in(&search->live, range).highest, search->saving);
    vec_each (struct freed_buffer *, slot, &search->varying) {
        struct freed_buffer *freed_buffer = *slot;
        const struct node_ref lifetime = freed_buffer->live.root;
        uint64_t lowest = level_of(freed_buffer, range.start);
        if (freed_buffer->level.when.end < range.end)
            lowest = freed_buffer->always_live && lifetime.start <= range.start &&
                             range.end <= lifetime.end
                         ? extremes_in(&freed_buffer->live, range).lowest
                         : 0;
        bound = subtract(bound, subtract(lowest, freed_buffer->kept));
    }
    return bound;
}

static void read_levels(struct search *search, struct interval range, uint64_t first, uint64_t end)
{
    union item item;
    for (uint64_t index = first; index < end && series_get(&search->live, index, &item); index++) {
        const position at = MAX(item.when.start, range.start);
        uint64_t bytes = subtract(item.level.value, search->saving);
        if (bytes <= search->best.bytes)
            continue;
        vec_each (struct freed_buffer *, slot, &search->varying)
            bytes = subtract(bytes, subtract(level_of(*slot, at), (*slot)->kept));
        if (bytes > search->best.bytes)
            search->best = (struct peak){bytes, at};
    }
}

static void search_interval(struct search *search, struct interval range)
{
    const uint64_t first = series_first_from(&search->live, range.start);
    const uint64_t end = series_count_before(&search->live, range.end);
    if (end <= first + LEVELS_READ_AT_ONCE || range.end - range.start < 2) {
        read_levels(search, range, first, end);
        return;
    }
    const position middle = range.start + (range.end - range.start) / 2;
    const struct interval halves[2] = {{range.start, middle}, {middle, range.end}};
    const uint64_t bounds[2] = {upper_bound(search, halves[0]), upper_bound(search, halves[1])};
    const size_t higher = bounds[1] > bounds[0];
    if (bounds[higher] > search->best.bytes)
        search_interval(search, halves[higher]);
    if (bounds[!higher] > search->best.bytes)
        search_interval(search, halves[!higher]);
}

/* The first freed interval of a fix that ends after `at`, or NULL. */
static const struct freed_interval *freed_interval_from(const struct finding *fix, position at)
{
    const freed_interval_list *freed = &fix->freed_intervals;
    size_t index;
    BISECT(index, 0, freed->count, freed->items[index].when.end <= at);
    return index < freed->count ? &freed->items[index] : NULL;
}

static void add_fix(struct store *store, struct search *search, struct map *slots,
                    const struct finding *fix)
{
    if (!map_get(slots, fix->buffer))
        map_set(slots, fix->buffer, search->buffers.count + 1);
    const size_t number = map_get(slots, fix->buffer);
    vec_extend(&search->buffers, number);
    struct freed_buffer *freed_buffer = &search->buffers.items[number - 1];
    freed_buffer->always_live = lifetime_count_intervals(store, fix->buffer) == 1;
    freed_buffer->live = store_series(store, SERIES_BUFFER_LIVE, fix->buffer, 0);
    vec_push(&freed_buffer->fixes, fix);
}

static struct search search_begin(const struct what_if *what_if)
{
    struct search search = {
        .live = store_series(what_if->store, SERIES_SPACE_LIVE, what_if->space, 0),
    };
    struct map slots = {0};
    for (int shares = 0; shares < 2; shares++) {
        for (size_t at = 0; at < what_if->count; at++) {
            const struct finding *fix = what_if->fixes[at];
            if ((fix->other_buffer != 0) == shares && fix->freed_intervals.count &&
                model_buffer(store_model(what_if->store), fix->buffer)->space == what_if->space &&
                !(shares && map_get(&slots, fix->other_buffer)))
                add_fix(what_if->store, &search, &slots, fix);
        }
    }
    map_free(&slots);
    return search;
}

static void search_free(struct search *search)
{
    vec_each (struct freed_buffer, freed_buffer, &search->buffers)
        vec_free(&freed_buffer->fixes);
    vec_free(&search->buffers);
    vec_free(&search->varying);
}

static void update(struct freed_buffer *freed_buffer, position at)
{
    freed_buffer->until = freed_buffer->kept = UNKNOWN;
    vec_each (const struct finding *, fix, &freed_buffer->fixes) {
        const struct freed_interval *freed = freed_interval_from(*fix, at);
        if (!freed)
            continue;
        const bool begun = freed->when.start <= at;
        freed_buffer->until = MIN(freed_buffer->until, begun ? freed->when.end : freed->when.start);
        if (begun)
            freed_buffer->kept = MIN(freed_buffer->kept, freed->kept);
    }
    freed_buffer->saving = 0;
    freed_buffer->varies = false;
    if (freed_buffer->kept == UNKNOWN)
        return;
    const uint64_t saving = subtract(level_of(freed_buffer, at), freed_buffer->kept);
    union item next;
    position change = freed_buffer->level.when.end;
    if (change <= at)
        change =
            series_get(&freed_buffer->live, series_count_before(&freed_buffer->live, at + 1), &next)
                ? next.when.start
                : UNKNOWN;
    /* A level that ends with the trace still holds at its last position. */
    if (!interval_holds(freed_buffer->level.when, at) && saving)
        change = at + 1;
    freed_buffer->varies =
        change < freed_buffer->until && freed_buffer->live.root.count > FEW_LEVELS;
    if (freed_buffer->varies)
        return;
    freed_buffer->until = MIN(freed_buffer->until, change);
    freed_buffer->saving = saving;
}

/* Searches from `at` for as long as the same buffers are freed, and returns where that ends. */
static position search_step(struct search *search, position at, position end)
{
    search->varying.count = search->saving = 0;
    vec_each (struct freed_buffer, freed_buffer, &search->buffers) {
        if (freed_buffer->until <= at)
            update(freed_buffer, at);
        end = MIN(end, freed_buffer->until);
        search->saving += freed_buffer->saving;
        if (freed_buffer->varies)
            vec_push(&search->varying, freed_buffer);
    }
    search_interval(search, (struct interval){at, end});
    return end;
}

struct peak what_if_peak(const struct what_if *what_if, struct interval range)
{
    struct search search = search_begin(what_if);
    const position end = MIN(range.end, store_model(what_if->store)->overview.end + 1);
    const uint64_t peak = model_space(store_model(what_if->store), what_if->space)->peak;
    for (position at = range.start; at < end && search.best.bytes < peak;)
        at = search_step(&search, at, end);
    search_free(&search);
    return search.best;
}

peak_list what_if_local_peaks(const struct what_if *what_if, struct interval range)
{
    struct search search = search_begin(what_if);
    const position end = MIN(range.end, store_model(what_if->store)->overview.end + 1);
    peak_list peaks = {0};
    for (position at = range.start; at < end;) {
        search.best.bytes = 0;
        const struct interval when = {at, search_step(&search, at, end)};
        vec_push(&peaks, (struct local_peak){when, search.best.bytes});
        at = when.end;
    }
    search_free(&search);
    return peaks;
}

bool what_if_is_known(struct store *store, space_id space)
{
    const struct space *row = model_space(store_model(store), space);
    const struct what_if unchanged = {.store = store, .space = space};
    return row->peak != UNKNOWN &&
           what_if_peak(&unchanged, (struct interval){row->peak_at, row->peak_at + 1}).bytes ==
               row->peak;
}

uint64_t what_if_saving_at(struct store *store, const struct finding *fix, position at)
{
    const struct freed_interval *freed_interval = freed_interval_from(fix, at);
    if (!freed_interval || freed_interval->when.start > at)
        return 0;
    struct freed_buffer freed_buffer = {
        .live = store_series(store, SERIES_BUFFER_LIVE, fix->buffer, 0)};
    return subtract(level_of(&freed_buffer, at), freed_interval->kept);
}

uint64_t what_if_peak_with(struct store *store, space_id space, struct interval range,
                           const struct finding *findings, size_t count)
{
    VEC(const struct finding *) fixes = {0};
    for (size_t at = 0; at < count; at++)
        if (findings[at].freed_intervals.count)
            vec_push(&fixes, &findings[at]);
    const struct what_if what_if = {store, space, fixes.items, fixes.count};
    const uint64_t peak = fixes.count && what_if_is_known(store, space)
                              ? what_if_peak(&what_if, range).bytes
                              : UNKNOWN;
    vec_free(&fixes);
    return peak;
}
