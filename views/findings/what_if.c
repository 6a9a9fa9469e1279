/*
 * Time is split where a freed interval begins or ends. Each part is searched by branch and bound:
 * the zoom tiles bound the footprint from above, so single levels are read only near the peak.
 */
#include "views/findings/what_if.h"

#include "views/findings/lifetime.h"

enum {
    LEVELS_READ_AT_ONCE = 256
};

/* A buffer that is freed, except for `kept` bytes, throughout the interval being searched. */
struct freed_buffer {
    buffer_id buffer;
    uint64_t kept;
    bool always_live; /* it has blocks all the time from its first to its last */
    struct series live;
    struct level_item level; /* the last one looked up */
};

struct search {
    struct series live;
    VEC(struct freed_buffer) freed;
    struct peak best;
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
    uint64_t bound = extremes_in(&search->live, range).highest;
    vec_each (struct freed_buffer, freed_buffer, &search->freed) {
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
        uint64_t bytes = item.level.value;
        if (bytes <= search->best.bytes)
            continue;
        vec_each (struct freed_buffer, freed_buffer, &search->freed)
            bytes = subtract(bytes, subtract(level_of(freed_buffer, at), freed_buffer->kept));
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

static bool applies(const struct what_if *what_if, const struct finding *fix)
{
    if (model_buffer(store_model(what_if->store), fix->buffer)->space != what_if->space)
        return false;
    for (size_t at = 0; fix->other_buffer && at < what_if->count; at++)
        if (what_if->fixes[at]->buffer == fix->other_buffer &&
            what_if->fixes[at]->freed_intervals.count)
            return false;
    return true;
}

static void add_freed_buffer(struct store *store, struct search *search, buffer_id buffer,
                             uint64_t kept)
{
    vec_each (struct freed_buffer, freed_buffer, &search->freed) {
        if (freed_buffer->buffer == buffer) {
            freed_buffer->kept = MIN(freed_buffer->kept, kept);
            return;
        }
    }
    vec_push(&search->freed, (struct freed_buffer){
                                 .buffer = buffer,
                                 .kept = kept,
                                 .always_live = lifetime_count_intervals(store, buffer) == 1,
                                 .live = store_series(store, SERIES_BUFFER_LIVE, buffer, 0),
                             });
}

/* Lists the buffers that are freed at `at`, and returns where that next changes. */
static position list_freed_buffers(const struct what_if *what_if, struct search *search,
                                   position at)
{
    position change = UNKNOWN;
    search->freed.count = 0;
    for (size_t index = 0; index < what_if->count; index++) {
        const struct finding *fix = what_if->fixes[index];
        const struct freed_interval *freed_interval = freed_interval_from(fix, at);
        if (!freed_interval || !applies(what_if, fix))
            continue;
        const bool begun = freed_interval->when.start <= at;
        change = MIN(change, begun ? freed_interval->when.end : freed_interval->when.start);
        if (begun)
            add_freed_buffer(what_if->store, search, fix->buffer, freed_interval->kept);
    }
    return change;
}

struct peak what_if_peak(const struct what_if *what_if, struct interval range)
{
    struct search search = {
        .live = store_series(what_if->store, SERIES_SPACE_LIVE, what_if->space, 0),
    };
    const position end = MIN(range.end, store_model(what_if->store)->overview.end + 1);
    const uint64_t peak = model_space(store_model(what_if->store), what_if->space)->peak;
    for (position at = range.start; at < end && search.best.bytes < peak;) {
        const position change = list_freed_buffers(what_if, &search, at);
        search_interval(&search, (struct interval){at, MIN(change, end)});
        at = change;
    }
    vec_free(&search.freed);
    return search.best;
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

uint64_t what_if_peak_with(struct store *store, space_id space, const struct finding *findings,
                           size_t count)
{
    VEC(const struct finding *) fixes = {0};
    for (size_t at = 0; at < count; at++)
        if (findings[at].freed_intervals.count)
            vec_push(&fixes, &findings[at]);
    const struct what_if what_if = {store, space, fixes.items, fixes.count};
    const uint64_t peak = fixes.count && what_if_is_known(store, space)
                              ? what_if_peak(&what_if, WHOLE_TRACE).bytes
                              : UNKNOWN;
    vec_free(&fixes);
    return peak;
}
