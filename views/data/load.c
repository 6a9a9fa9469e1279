#include "views/data/load.h"

#include <math.h>

#include "base/alloc.h"
#include "views/data/between_scopes.h"

/* A device with more scopes in view is drawn from the tiles of its busiest stream. */
enum {
    MOST_SWEPT = 1 << 17,
    /* With more, every depth is taken to have stalls. */
    MOST_CONTEXTS_SEARCHED = 1 << 16
};

/* Where a thread's work is counted from. 0 is for a track that has not been asked about. */
enum idleness {
    IDLE_BETWEEN_SCOPES = 1,
    IDLE_IN_POOL,
    NEVER_IDLE
};

static enum idleness idleness_of(struct load_painter *painter, track_id track)
{
    enum idleness idleness = (enum idleness)map_get(&painter->idleness, track);
    if (idleness)
        return idleness;
    struct series outermost = store_series(painter->store, SERIES_SPANS, track, 0);
    union item item;
    if (series_get(&outermost, 0, &item) &&
        scope_is_pool_of_workers(painter->store, track, (context_id)item.span.context))
        idleness = IDLE_IN_POOL;
    else if (!model_track(store_model(painter->store), track)->lane_of &&
             track_computes_between_scopes(painter->store, track))
        idleness = NEVER_IDLE;
    else
        idleness = IDLE_BETWEEN_SCOPES;
    if (!store_is_stopped(painter->store))
        map_set(&painter->idleness, track, idleness);
    return idleness;
}

/* A bit for each depth at which a scope may begin or end a stall. The last is for all deeper. */
static uint64_t stalling_depths(struct load_painter *painter)
{
    const struct model *model = store_model(painter->store);
    if (painter->stalling_depths || model->contexts.count > MOST_CONTEXTS_SEARCHED)
        return painter->stalling_depths ? painter->stalling_depths : UINT64_MAX;
    activity_cache cache = {0};
    painter->stalling_depths = 1;
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct known_activity activity = activity_of(&cache, model, id);
        if (activity.own != activity.outer)
            painter->stalling_depths |= UINT64_C(1)
                                        << MIN(model_context(model, id)->depth - 1, 63U);
    }
    vec_free(&cache);
    return painter->stalling_depths;
}

static float share_of(const struct axis *axis, const struct cell *cell, int64_t time)
{
    return cell->flags && !(cell->flags & CELL_MEASURED) ? NAN
                                                         : (float)time / (float)axis->cell_width;
}

static float share_in(const struct axis *axis, int column, struct node_ref life)
{
    const struct interval when = axis_interval(axis, column);
    const position from = MAX(when.start, life.start);
    const position to = MIN(when.end, life.end);
    return from < to ? (float)(to - from) / (float)axis->cell_width : 0;
}

static void add_cell(const struct axis *axis, const struct cell *cell, bool is_work,
                     bool has_stalls, struct load *load)
{
    static const enum part parts[] = {[STALL_COMMUNICATION] = PART_COMMUNICATION,
                                      [STALL_SYNC] = PART_WAITING,
                                      [STALL_IO] = PART_IO};
    if (is_work)
        load->parts[PART_BUSY] += share_of(axis, cell, (int64_t)cell->fill);
    for (enum stall stall = 0; has_stalls && stall < STALL_COUNT; stall++) {
        if (!cell->stalls[stall])
            continue;
        const float share = share_of(axis, cell, cell->stalls[stall]);
        load->parts[PART_BUSY] -= share;
        if (stall != STALL_IDLE)
            load->parts[parts[stall]] += share;
    }
}

static void add_spans(struct load_painter *painter, const struct axis *axis, track_id id,
                      struct load *loads)
{
    const struct model *model = store_model(painter->store);
    const struct track *track = model_track(model, id);
    const bool is_stream = track->kind == TRACK_STREAM;
    const enum idleness idleness = is_stream ? IDLE_BETWEEN_SCOPES : idleness_of(painter, id);
    bool has_any = true;
    /* Where no scope has a fair share of any cell, none of their children can have one. */
    bool any_fair = true;
    for (uint32_t depth = 0; has_any && depth < track->depth; depth++) {
        if (!is_stream && depth > (idleness == IDLE_IN_POOL) &&
            !(any_fair && depth <= painter->depth) &&
            !(stalling_depths(painter) >> MIN(depth, 63U) & 1))
            continue;
        struct cell cells[AXIS_MAX_COLUMNS];
        const struct series series = store_series(painter->store, SERIES_SPANS, id, depth);
        axis_paint(axis, &series, cells);
        has_any = any_fair = false;
        for (int column = 0; column < axis->columns; column++) {
            const struct cell *cell = &cells[column];
            struct load *load = &loads[column];
            if (idleness == NEVER_IDLE && depth == 0)
                load->parts[PART_BUSY] = share_in(axis, column, series.root);
            if (!cell->flags)
                continue;
            has_any = true;
            const bool is_work =
                is_stream && !track->collector_total
                    ? context_makes_busy(model, track, (context_id)cell->context)
                    : idleness != NEVER_IDLE && depth == (idleness == IDLE_IN_POOL);
            add_cell(axis, cell, is_work, !is_stream, load);
            const bool is_fair = cell->share >= axis->cell_width / 4;
            any_fair |= is_fair;
            if (!load->context || (depth <= painter->depth && is_fair)) {
                load->context = (context_id)cell->context;
                load->is_filled = cell_is_filled(cell, axis->cell_width);
            }
        }
    }
}

/* A wait for a late track is part of some call's time, or else of a parallel region's. */
static void add_waits(struct load_painter *painter, const struct axis *axis, track_id track,
                      enum wait_row row, struct load *loads)
{
    const struct series waits = store_series(painter->store, SERIES_WAITS, track, row);
    if (!waits.root.count)
        return;
    struct cell cells[AXIS_MAX_COLUMNS];
    axis_paint(axis, &waits, cells);
    for (int column = 0; column < axis->columns; column++) {
        float *parts = loads[column].parts;
        const float wait = share_of(axis, &cells[column], (int64_t)cells[column].fill);
        const float in_calls = fminf(wait, parts[PART_COMMUNICATION]);
        const float elsewhere =
            fminf(fmaxf(wait - in_calls - parts[PART_WAITING], 0), parts[PART_BUSY]);
        parts[PART_COMMUNICATION] -= in_calls;
        parts[PART_BUSY] -= elsewhere;
        parts[PART_WAITING] += in_calls + elsewhere;
    }
}

void load_paint_track(struct load_painter *painter, const struct axis *axis, track_id track,
                      struct load *loads)
{
    const struct model *model = store_model(painter->store);
    memset(loads, 0, (size_t)axis->columns * sizeof *loads);
    if (model_track(model, track)->depth) {
        add_spans(painter, axis, track, loads);
        add_waits(painter, axis, track, WAITS_MEASURED, loads);
        add_waits(painter, axis, track, WAITS_ESTIMATED, loads);
        return;
    }
    struct cell cells[AXIS_MAX_COLUMNS];
    const struct series samples =
        store_series(painter->store, SERIES_SAMPLES, track, painter->event);
    axis_paint(axis, &samples, cells);
    for (int column = 0; column < axis->columns; column++)
        if (cells[column].flags)
            loads[column] = (struct load){
                {NAN},
                model_ancestor(model, (context_id)cells[column].context, painter->depth + 1),
                true};
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct interval *)a)->start, ((const struct interval *)b)->start);
}

/* Makes the busy shares exact, unless there is too much work in view. */
static bool sweep(struct store *store, const struct axis *axis, const track_id *streams,
                  size_t count, struct load *loads)
{
    const struct model *model = store_model(store);
    const struct interval extent = axis_extent(axis);
    VEC(struct interval) work = {0};
    for (const track_id *id = streams; id < streams + count; id++) {
        const struct track *track = model_track(model, *id);
        for (uint32_t depth = 0; !track->collector_total && depth < track->depth; depth++) {
            struct series series = store_series(store, SERIES_SPANS, *id, depth);
            const uint64_t first = series_first_from(&series, extent.start);
            const uint64_t end = series_count_before(&series, extent.end);
            if (work.count + (end - MIN(first, end)) > MOST_SWEPT) {
                vec_free(&work);
                return false;
            }
            union item item;
            for (uint64_t at = first; at < end && series_get(&series, at, &item); at++)
                if (context_makes_busy(model, track, (context_id)item.span.context))
                    vec_push(&work, item.when);
        }
    }
    vec_sort(&work, compare_starts);
    struct cell cells[AXIS_MAX_COLUMNS] = {{0}};
    struct grid grid = {axis->start, axis->cell_width, (size_t)axis->cells, cells};
    position covered = 0;
    vec_each (const struct interval, when, &work) {
        const position from = MAX(when->start, covered);
        if (from < when->end)
            grid_paint_cell(&grid, SERIES_SPANS, (struct interval){from, when->end},
                            (struct cell){CELL_FILLED | CELL_MEASURED, .fill = when->end - from});
        covered = MAX(covered, when->end);
    }
    vec_free(&work);
    for (int column = 0; column < axis->columns; column++) {
        const struct cell *cell =
            &cells[(axis_interval(axis, column).start - axis->start) / axis->cell_width];
        loads[column].parts[PART_BUSY] = share_of(axis, cell, (int64_t)cell->fill);
    }
    return true;
}

bool load_paint_device(struct load_painter *painter, const struct axis *axis,
                       const track_id *streams, size_t count, struct load *loads)
{
    size_t at_work = 0;
    memset(loads, 0, (size_t)axis->columns * sizeof *loads);
    for (const track_id *id = streams; id < streams + count; id++) {
        if (model_track(store_model(painter->store), *id)->collector_total)
            continue;
        struct load own[AXIS_MAX_COLUMNS];
        load_paint_track(painter, axis, *id, own);
        bool works = false;
        for (int column = 0; column < axis->columns; column++) {
            works |= own[column].context != 0;
            if (!loads[column].context ||
                own[column].parts[PART_BUSY] > loads[column].parts[PART_BUSY])
                loads[column] = own[column];
        }
        at_work += works;
    }
    return at_work < 2 || sweep(painter->store, axis, streams, count, loads);
}

void load_paint_mean(struct load_painter *painter, const struct axis *axis, const track_id *tracks,
                     size_t count, size_t drawn, struct load *loads)
{
    memset(loads, 0, (size_t)axis->columns * sizeof *loads);
    for (size_t at = 0; at < drawn; at++) {
        struct load own[AXIS_MAX_COLUMNS];
        load_paint_track(painter, axis, tracks[at * count / drawn], own);
        for (int column = 0; column < axis->columns; column++) {
            struct load *load = &loads[column];
            for (enum part part = 0; part < PART_COUNT; part++)
                load->parts[part] += own[column].parts[part] / (float)drawn;
            load->is_filled = own[column].is_filled &&
                              (!at || (load->is_filled && load->context == own[column].context));
            load->context = load->is_filled ? own[column].context : 0;
        }
    }
}

double load_percent(const struct model *model, const struct axis *axis, const struct load *loads,
                    enum part part)
{
    double time = 0;
    for (int column = 0; column < axis->columns; column++)
        if (!column || axis_interval(axis, column).start != axis_interval(axis, column - 1).start)
            time += (double)loads[column].parts[part] * (double)axis->cell_width;
    const position end = MIN(axis_extent(axis).end, model->overview.end);
    if (isnan(time) || end <= axis->start)
        return NAN;
    return fmin(fmax(100 * time / (double)(end - axis->start), 0), 100);
}

enum part load_largest(const struct load *load, enum part first)
{
    enum part largest = first;
    for (enum part part = first; part < PART_COUNT; part++)
        largest = load->parts[part] > load->parts[largest] ? part : largest;
    return largest;
}
