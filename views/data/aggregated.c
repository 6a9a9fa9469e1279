#include "views/data/aggregated.h"

#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/memory/level_sum.h"

enum {
    /* The threads of a process mostly run the same loops, and each costs a query a column. */
    MOST_THREADS_CHECKED = 8,
    /* A tile may show an item one cell off, so an interval is painted with many cells. */
    CELLS_PER_INTERVAL = 256
};

/* Includes aggregates of scopes that were too short to time, whose total is UNKNOWN. */
static bool is_aggregated_span(const struct model *model, const struct span_item *span)
{
    return span->total && model_context(model, span->context)->aggregated_calls;
}

bool span_is_aggregate(const struct model *model, const struct span_item *span)
{
    return is_aggregated_span(model, span) && span->total != UNKNOWN;
}

/* From the first of consecutive aggregated spans to the next span that was traced in detail. */
static struct interval interval_of(const struct model *model, struct series *row, uint64_t index,
                                   struct interval parent)
{
    struct interval interval = parent;
    union item item;
    for (uint64_t at = index; series_get(row, at, &item); at--) {
        if (item.when.start < parent.start || !is_aggregated_span(model, &item.span))
            break;
        interval.start = item.when.start;
    }
    for (uint64_t at = index + 1; series_get(row, at, &item) && item.when.start < interval.end;
         at++)
        if (!is_aggregated_span(model, &item.span))
            interval.end = item.when.start;
    return interval;
}

/* The last span to start by some time, in the outermost row in which that one is aggregated. */
struct latest_aggregate {
    struct series row;
    uint64_t index;
    struct interval when;
    struct interval parent;
};

static bool find_latest(struct store *store, track_id track, position at,
                        struct latest_aggregate *latest)
{
    const struct model *model = store_model(store);
    latest->parent = (struct interval){0, model->overview.end};
    for (uint32_t depth = 0; depth < model_track(model, track)->depth; depth++) {
        latest->row = store_series(store, SERIES_SPANS, track, depth);
        const uint64_t started = series_count_before(&latest->row, at + 1);
        union item item;
        if (!started || !series_get(&latest->row, started - 1, &item) ||
            item.when.start < latest->parent.start)
            return false;
        latest->index = started - 1;
        latest->when = item.when;
        if (is_aggregated_span(model, &item.span))
            return true;
        if (item.when.end <= at || item.span.folded)
            return false;
        latest->parent = item.when;
    }
    return false;
}

static bool interval_on_track(struct store *store, track_id track, position at,
                              struct interval *interval)
{
    struct latest_aggregate latest;
    if (!find_latest(store, track, at, &latest))
        return false;
    *interval = interval_of(store_model(store), &latest.row, latest.index, latest.parent);
    return at < interval->end;
}

bool aggregated_calls_cover(struct store *store, track_id track, position at)
{
    struct interval interval;
    return trace_has_totals_by_interval(store_model(store)) &&
           interval_on_track(store, track, at, &interval);
}

struct threads {
    size_t count;
    track_id tracks[MOST_THREADS_CHECKED];
};

static struct threads threads_to_check(const struct model *model, process_id process)
{
    struct threads threads = {0};
    /* Only `record --mode trace` omits the blocks and accesses of aggregated iterations. */
    if (!trace_has_real_time(model) || !trace_has_every_access(model))
        return threads;
    for (track_id id = 1; id < model->tracks.count && threads.count < MOST_THREADS_CHECKED; id++)
        if (model_track(model, id)->process == process && model_track(model, id)->depth)
            threads.tracks[threads.count++] = id;
    return threads;
}

static bool interval_among(struct store *store, const struct threads *threads, position at,
                           struct interval *interval)
{
    for (size_t thread = 0; thread < threads->count; thread++)
        if (interval_on_track(store, threads->tracks[thread], at, interval))
            return true;
    return false;
}

bool aggregated_interval_at(struct store *store, process_id process, position at,
                            struct interval *interval)
{
    const struct threads threads = threads_to_check(store_model(store), process);
    return interval_among(store, &threads, at, interval);
}

aggregated_column_list aggregated_columns_on(struct store *store, process_id process,
                                             const struct axis *axis)
{
    const struct threads threads = threads_to_check(store_model(store), process);
    aggregated_column_list groups = {0};
    for (int column = 0; threads.count && column < axis->columns;) {
        struct aggregated_columns group = {.first = column, .end = column};
        if (interval_among(store, &threads, axis_interval(axis, column).start, &group.interval))
            while (group.end < axis->columns &&
                   axis_interval(axis, group.end).end <= group.interval.end)
                group.end++;
        if (group.end > group.first)
            vec_push(&groups, group);
        column = MAX(group.end, column + 1);
    }
    return groups;
}

uint64_t aggregated_transient_bytes(struct store *store, space_id space, struct interval interval)
{
    struct addend live = {.series = store_series(store, SERIES_SPACE_LIVE, space, 0),
                          .end = UNKNOWN};
    const uint64_t before = level_at(&live.series, interval.start - (interval.start > 0));
    const uint64_t after = level_at(&live.series, interval.end - 1);
    const uint64_t highest = level_sum_peak(&(addend_list){&live, 1, 1}, interval).bytes;
    return count_subtract(highest, MAX(before, after));
}

static struct cell all_accesses_in(const struct series *accesses, struct interval interval)
{
    struct cell all = {0};
    if (series_count_before(accesses, interval.start) ==
        series_count_before(accesses, interval.end))
        return all;
    const struct axis axis = axis_over(interval, CELLS_PER_INTERVAL);
    struct cell cells[CELLS_PER_INTERVAL];
    axis_paint(&axis, accesses, cells);
    for (int at = 0; at < axis.columns; at++) {
        all.flags |= cells[at].flags;
        all.read_bands |= cells[at].read_bands;
        all.write_bands |= cells[at].write_bands;
    }
    return all;
}

/* Aggregated iterations store only a site's first access, but a block's last use is exact. */
static position last_use_of(struct store *store, buffer_id buffer)
{
    const struct node_ref needed = store_series(store, SERIES_BUFFER_NEEDED, buffer, 0).root;
    const uint64_t blocks_shown = store_series(store, SERIES_ALLOCATIONS, buffer, 0).root.count;
    const bool all_shown = blocks_shown >= model_buffer(store_model(store), buffer)->allocations;
    return needed.count && all_shown ? needed.end : UNKNOWN;
}

void aggregated_paint_accesses(struct store *store, buffer_id buffer, const struct axis *axis,
                               struct cell *cells, bool *is_aggregated)
{
    const struct series accesses = store_series(store, SERIES_ACCESSES, buffer, 0);
    const struct interval used = {accesses.root.start, last_use_of(store, buffer)};
    axis_paint(axis, &accesses, cells);
    memset(is_aggregated, 0, (size_t)axis->columns * sizeof *is_aggregated);

    aggregated_column_list groups =
        aggregated_columns_on(store, buffer_process(store_model(store), buffer), axis);
    vec_each (const struct aggregated_columns, group, &groups) {
        const struct cell all = all_accesses_in(&accesses, group->interval);
        for (int column = group->first; all.flags && column < group->end; column++) {
            is_aggregated[column] = interval_overlaps(used, axis_interval(axis, column));
            if (is_aggregated[column])
                cells[column] = all;
        }
    }
    vec_free(&groups);
}
