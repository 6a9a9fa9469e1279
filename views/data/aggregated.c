#include "views/data/aggregated.h"

#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/memory/level_sum.h"

enum {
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

/* Finds the outermost row whose last span to start by `at` is aggregated. */
static bool interval_on_track(struct stays *stays, track_id track, position at,
                              struct interval *interval)
{
    const struct model *model = store_model(stays->store);
    struct interval parent = {0, model->overview.end};
    struct stay_row *row = stays_rows(stays, track);
    for (uint32_t depth = model_track(model, track)->depth; depth--; row++) {
        stay_row_seek(row, at);
        if (!row->begun || row->last.when.start < parent.start)
            return false;
        if (is_aggregated_span(model, &row->last)) {
            *interval = interval_of(model, &row->spans, row->begun - 1, parent);
            return at < interval->end;
        }
        if (row->last.when.end <= at || row->last.folded)
            return false;
        parent = row->last.when;
    }
    return false;
}

bool aggregated_calls_cover(struct store *store, track_id track, position at)
{
    struct stays stays = {.store = store};
    const bool covers = trace_has_totals_by_interval(store_model(store)) &&
                        interval_on_track(&stays, track, at, &(struct interval){0});
    stays_free(&stays);
    return covers;
}

struct aggregation aggregation_open(struct store *store, process_id process)
{
    const struct model *model = store_model(store);
    struct aggregation aggregation = {.process = process, .stays.store = store};
    /* Only `record --mode trace` omits the blocks and accesses of aggregated iterations. */
    if (!trace_has_real_time(model) || !trace_has_every_access(model))
        return aggregation;
    for (track_id id = 1; id < model->tracks.count && aggregation.count < MOST_THREADS_CHECKED;
         id++)
        if (model_track(model, id)->process == process && model_track(model, id)->depth)
            aggregation.threads[aggregation.count++] = id;
    return aggregation;
}

bool aggregation_find(struct aggregation *aggregation, position at, struct interval *interval)
{
    for (size_t thread = 0; thread < aggregation->count; thread++)
        if (interval_on_track(&aggregation->stays, aggregation->threads[thread], at, interval))
            return true;
    return false;
}

bool aggregated_interval_at(struct store *store, process_id process, position at,
                            struct interval *interval)
{
    struct aggregation aggregation = aggregation_open(store, process);
    const bool found = aggregation_find(&aggregation, at, interval);
    stays_free(&aggregation.stays);
    return found;
}

aggregated_column_list aggregated_columns_on(struct store *store, process_id process,
                                             const struct axis *axis)
{
    struct aggregation aggregation = aggregation_open(store, process);
    aggregated_column_list groups = {0};
    for (int column = 0; aggregation.count && column < axis->columns;) {
        struct aggregated_columns group = {.first = column, .end = column};
        if (aggregation_find(&aggregation, axis_interval(axis, column).start, &group.interval))
            while (group.end < axis->columns &&
                   axis_interval(axis, group.end).end <= group.interval.end)
                group.end++;
        if (group.end > group.first)
            vec_push(&groups, group);
        column = MAX(group.end, column + 1);
    }
    stays_free(&aggregation.stays);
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
