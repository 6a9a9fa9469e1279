#include "views/data/aggregated.h"

#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/memory/level_sum.h"

enum {
    /* The threads of a process mostly run the same loops, and each costs a query a column. */
    THREADS_ASKED = 8,
    /* A tile may show an item one cell off, so a stretch is painted in many. */
    CELLS_OF_A_STRETCH = 256
};

/* Without a total, it is a sum of scopes that were too short to time. */
static bool is_laid_out(const struct model *model, const struct span_item *span)
{
    return span->total && model->contexts.items[span->context].aggregated_calls;
}

bool span_is_aggregate(const struct model *model, const struct span_item *span)
{
    return is_laid_out(model, span) && span->total != UNKNOWN;
}

/* It begins with the first of a row of sums, and lasts until a scope in detail follows them. */
static struct interval stretch_of(const struct model *model, struct series *row, uint64_t index,
                                  struct interval parent)
{
    struct interval stretch = parent;
    union item item;
    for (uint64_t at = index; series_get(row, at, &item); at--) {
        if (item.when.start < parent.start || !is_laid_out(model, &item.span))
            break;
        stretch.start = item.when.start;
    }
    for (uint64_t at = index + 1; series_get(row, at, &item) && item.when.start < stretch.end; at++)
        if (!is_laid_out(model, &item.span))
            stretch.end = item.when.start;
    return stretch;
}

static bool stretch_on_track(struct store *store, track_id track, position at,
                             struct interval *stretch)
{
    const struct model *model = store_model(store);
    struct interval parent = {0, model->overview.end};
    for (uint32_t depth = 0; depth < model->tracks.items[track].depth; depth++) {
        struct series row = store_series(store, SERIES_SPANS, track, depth);
        const uint64_t started = series_count_before(&row, at + 1);
        union item item;
        if (!started || !series_get(&row, started - 1, &item) || item.when.start < parent.start)
            return false;
        if (is_laid_out(model, &item.span)) {
            *stretch = stretch_of(model, &row, started - 1, parent);
            return at < stretch->end;
        }
        if (item.when.end <= at || item.span.folded)
            return false;
        parent = item.when;
    }
    return false;
}

struct threads {
    size_t count;
    track_id tracks[THREADS_ASKED];
};

static struct threads threads_with_sums(const struct model *model, process_id process)
{
    struct threads threads = {0};
    /* No other source leaves out blocks or accesses for a sum. */
    if (!trace_has_real_time(model) || !trace_has_every_access(model))
        return threads;
    for (track_id id = 1; id < model->tracks.count && threads.count < THREADS_ASKED; id++)
        if (model->tracks.items[id].process == process && model->tracks.items[id].depth)
            threads.tracks[threads.count++] = id;
    return threads;
}

static bool stretch_among(struct store *store, const struct threads *threads, position at,
                          struct interval *stretch)
{
    for (size_t thread = 0; thread < threads->count; thread++)
        if (stretch_on_track(store, threads->tracks[thread], at, stretch))
            return true;
    return false;
}

bool aggregated_interval_at(struct store *store, process_id process, position at,
                            struct interval *stretch)
{
    const struct threads threads = threads_with_sums(store_model(store), process);
    return stretch_among(store, &threads, at, stretch);
}

aggregated_column_list aggregated_columns_on(struct store *store, process_id process,
                                             const struct axis *axis)
{
    const struct threads threads = threads_with_sums(store_model(store), process);
    aggregated_column_list runs = {0};
    for (int column = 0; threads.count && column < axis->columns;) {
        struct aggregated_columns run = {.first = column, .end = column};
        if (stretch_among(store, &threads, axis_interval(axis, column).start, &run.stretch))
            while (run.end < axis->columns && axis_interval(axis, run.end).end <= run.stretch.end)
                run.end++;
        if (run.end > run.first)
            vec_push(&runs, run);
        column = MAX(run.end, column + 1);
    }
    return runs;
}

uint64_t aggregated_transient_bytes(struct store *store, space_id space, struct interval stretch)
{
    struct addend live = {store_series(store, SERIES_SPACE_LIVE, space, 0), UNKNOWN};
    const uint64_t before = level_at(&live.series, stretch.start - (stretch.start > 0));
    const uint64_t after = level_at(&live.series, stretch.end - 1);
    const uint64_t highest = level_sum_peak(&(addend_list){&live, 1, 1}, stretch).bytes;
    return count_subtract(highest, MAX(before, after));
}

static struct cell all_accesses_in(const struct series *accesses, struct interval stretch)
{
    struct cell all = {0};
    if (series_count_before(accesses, stretch.start) == series_count_before(accesses, stretch.end))
        return all;
    const struct axis axis = axis_over(stretch, CELLS_OF_A_STRETCH);
    struct cell cells[CELLS_OF_A_STRETCH];
    axis_paint(&axis, accesses, cells);
    for (int at = 0; at < axis.columns; at++) {
        all.flags |= cells[at].flags;
        all.read_bands |= cells[at].read_bands;
        all.write_bands |= cells[at].write_bands;
    }
    return all;
}

/* An access is shown where a sum first makes it, but the last use of a block is exact. */
static position last_use_of(struct store *store, buffer_id buffer)
{
    const struct node_ref needed = store_series(store, SERIES_BUFFER_NEEDED, buffer, 0).root;
    const uint64_t blocks_shown = store_series(store, SERIES_ALLOCATIONS, buffer, 0).root.count;
    const bool all_shown = blocks_shown >= store_model(store)->buffers.items[buffer].allocations;
    return needed.count && all_shown ? needed.end : UNKNOWN;
}

void aggregated_paint_accesses(struct store *store, buffer_id buffer, const struct axis *axis,
                               struct cell *cells, bool *is_aggregated)
{
    const struct series accesses = store_series(store, SERIES_ACCESSES, buffer, 0);
    const struct interval used = {accesses.root.start, last_use_of(store, buffer)};
    axis_paint(axis, &accesses, cells);
    memset(is_aggregated, 0, (size_t)axis->columns * sizeof *is_aggregated);

    aggregated_column_list runs =
        aggregated_columns_on(store, buffer_process(store_model(store), buffer), axis);
    vec_each (const struct aggregated_columns, run, &runs) {
        const struct cell all = all_accesses_in(&accesses, run->stretch);
        for (int column = run->first; all.flags && column < run->end; column++) {
            is_aggregated[column] = interval_overlaps(used, axis_interval(axis, column));
            if (is_aggregated[column])
                cells[column] = all;
        }
    }
    vec_free(&runs);
}
