/* Draws the timeline's scopes, samples, markers and counters. */
#include <math.h>

#include "base/text.h"
#include "views/data/aggregated.h"
#include "views/panes/timeline/timeline.h"
#include "views/text/labels.h"

enum {
    /* Up to this many spans a column are placed one by one; more come from the tiles. */
    SPANS_PER_COLUMN = 4,
    NARROWEST_SHADED = 5,
    NARROWEST_AGGREGATE = 9, /* for a count and the start of a name */
    /* Tracks, for a band and for a screen of bands. Each costs a query for every depth. */
    FEWEST_SAMPLED = 3,
    MOST_SAMPLED = 16,
    SAMPLED_IN_ALL_BANDS = 150
};

/* What one column of a row shows. Neighbours with the same context make a bar. */
struct column_content {
    context_id context; /* 0 where there is nothing */
    bool starts;        /* a bar of its own starts here */
    bool ends;
    bool crowded;        /* several visits share it */
    uint64_t iterations; /* for the label; 0 for none */
    uint64_t visits;     /* likewise: the visits that it aggregates */
};

static void place_span(const struct timeline *timeline, const struct span_item *span, bool tied,
                       int *free_from, struct column_content *columns)
{
    const struct axis *axis = &timeline->axis;
    const int natural = axis_column(axis, span->when.start);
    int first = MAX(natural, *free_from);
    int end = MIN(axis_column(axis, span->when.end), axis->columns);
    /* No zoom separates zero-length scopes at one time, so they take successive columns. */
    if (end <= first && (first == natural || tied))
        end = first + 1;
    if (end <= first || end > axis->columns) {
        if (*free_from > 0)
            columns[*free_from - 1].crowded = true;
        return;
    }
    for (int column = first; column < end; column++)
        columns[column] = (struct column_content){.context = (context_id)span->context};
    columns[first].starts = natural >= 0;
    columns[first].iterations =
        span->iterations == UNKNOWN ? 0 : span->iterations / MAX(span->weight, UINT64_C(1));
    columns[first].visits = span_is_aggregate(timeline->model, span) ? span->weight : 0;
    columns[end - 1].ends = span->when.end <= axis_extent(axis).end;
    *free_from = end;
}

static void fill_from_spans(const struct timeline *timeline, track_id track, uint32_t depth,
                            struct column_content *columns)
{
    const struct axis *axis = &timeline->axis;
    struct series series = timeline_series(timeline, SERIES_SPANS, track, depth);
    const uint64_t first = series_first_from(&series, axis->start);
    const uint64_t end = series_count_before(&series, axis_extent(axis).end);
    if (end - first > (uint64_t)axis->columns * SPANS_PER_COLUMN) {
        struct cell cells[AXIS_MAX_COLUMNS];
        axis_paint(axis, &series, cells);
        for (int column = 0; column < axis->columns; column++)
            columns[column] = (struct column_content){.context = (context_id)cells[column].context,
                                                      .crowded = cells[column].flags & CELL_STARTS};
        return;
    }
    int free_from = 0;
    position last_start = UNKNOWN;
    union item item;
    for (uint64_t index = first; index < end && series_get(&series, index, &item); index++) {
        const bool tied = item.when.start == last_start && item.when.end == item.when.start &&
                          end - first <= (uint64_t)axis->columns / SPANS_PER_COLUMN;
        place_span(timeline, &item.span, tied, &free_from, columns);
        last_start = item.when.start;
    }
}

/* With `or_leaf`, a stack that is not that deep shows its innermost frame. */
static void fill_from_samples(const struct timeline *timeline, track_id track, uint32_t depth,
                              bool or_leaf, struct column_content *columns)
{
    const struct series series = timeline_series(timeline, SERIES_SAMPLES, track, 0);
    struct cell cells[AXIS_MAX_COLUMNS];
    axis_paint(&timeline->axis, &series, cells);
    for (int column = 0; column < timeline->axis.columns; column++) {
        const context_id leaf = (context_id)cells[column].context;
        if (or_leaf || model_context(timeline->model, leaf)->depth > depth)
            columns[column].context = model_ancestor(timeline->model, leaf, depth + 1);
    }
}

/* Shows, at each time, the scope at the chosen depth, or the innermost where the stack is
 * shallower. */
static void fill_collapsed(const struct timeline *timeline, track_id id,
                           struct column_content *columns)
{
    const struct track *track = model_track(timeline->model, id);
    const size_t count = (size_t)timeline->axis.columns;
    if (track->depth == 0)
        fill_from_samples(timeline, id, timeline->collapsed_depth, true, columns);
    /* Where no scope has a fair share of any cell, none of their children can have one. */
    bool any_fair = true;
    for (uint32_t depth = 0; any_fair && depth < MIN(track->depth, timeline->collapsed_depth + 1);
         depth++) {
        struct cell cells[AXIS_MAX_COLUMNS];
        const struct series series = timeline_series(timeline, SERIES_SPANS, id, depth);
        axis_paint(&timeline->axis, &series, cells);
        any_fair = false;
        for (size_t column = 0; column < count; column++) {
            /* A child takes the cell from its parent if it has a fair share of it. */
            const bool fair =
                cells[column].flags && cells[column].share >= timeline->axis.cell_width / 4;
            any_fair = any_fair || fair;
            if (fair || (cells[column].flags && !columns[column].context))
                columns[column] =
                    (struct column_content){.context = (context_id)cells[column].context};
        }
    }
}

size_t timeline_band_sample(const struct timeline *timeline, struct band band)
{
    const size_t share =
        SAMPLED_IN_ALL_BANDS / MIN(timeline->bands.count, (size_t)timeline->track_room);
    return MIN(band.count, MAX(MIN(share, (size_t)MOST_SAMPLED), (size_t)FEWEST_SAMPLED));
}

/* Each column shows what most of the band's tracks are doing, by Boyer-Moore majority vote. */
static void fill_band(const struct timeline *timeline, struct band band,
                      struct column_content *columns)
{
    const size_t drawn = timeline_band_sample(timeline, band);
    int votes[AXIS_MAX_COLUMNS] = {0};
    for (size_t at = 0; at < drawn; at++) {
        struct column_content own[AXIS_MAX_COLUMNS];
        memset(own, 0, (size_t)timeline->axis.columns * sizeof *own);
        fill_collapsed(timeline, timeline->tracks.items[band.first + at * band.count / drawn], own);
        for (int column = 0; column < timeline->axis.columns; column++) {
            if (own[column].context && votes[column] == 0)
                columns[column] = own[column];
            if (own[column].context)
                votes[column] += own[column].context == columns[column].context ? 1 : -1;
        }
    }
}

/* The brackets show the kind of scope where there is no colour. */
static const char *brackets_of(enum site_kind kind)
{
    switch (kind) {
    case SITE_LOOP:
        return "()";
    case SITE_CONDITIONAL:
        return "??";
    case SITE_PARALLEL:
    case SITE_KERNEL:
        return "{}";
    case SITE_COMMUNICATION:
    case SITE_SYNC:
        return "<>";
    default:
        return "[]";
    }
}

static bool is_function_shade(cell_style colour)
{
    return colour >= COLOUR_FUNCTION && colour < COLOUR_LOOP;
}

/* A narrow bar keeps its neighbour's shade: each colour change costs 21 bytes of output. */
static cell_style colour_of_bar(const struct timeline *timeline, context_id context, int width,
                                cell_style before)
{
    const site_id site = model_context(timeline->model, context)->site;
    if (timeline->highlighted && !timeline->highlighted[site])
        return COLOUR_FAINT;
    const cell_style own = colour_of_site(timeline->model, site);
    const bool blends =
        width < NARROWEST_SHADED && is_function_shade(own) && is_function_shade(before);
    return blends ? before : own;
}

/* "40× for i ×998" aggregates 40 visits to a loop, each of 998 iterations on average. */
static struct label label_of_bar(const struct timeline *timeline,
                                 const struct column_content *content, int room)
{
    const struct model *model = timeline->model;
    const char *times = view_glyph(timeline->view, GLYPH_TIMES);
    struct label label =
        label_tail(label_site(model, model_context(model, content->context)->site), room);
    const struct label aggregated =
        label_printf("%.8s%s %.64s", number_compact(content->visits).text, times, label.text);
    /* The visit count may truncate the name, unless the parent's bar is aggregated too. */
    const context_id parent = model_context(model, content->context)->parent;
    const bool leads =
        !model_context(model, parent)->aggregated_calls && room >= NARROWEST_AGGREGATE;
    if (content->visits > 1 && (leads || text_width(aggregated.text, timeline->view->utf8) <= room))
        label = aggregated;
    const struct label counted =
        label_printf("%.76s %s%.8s", label.text, times, number_compact(content->iterations).text);
    if (content->iterations && text_width(counted.text, timeline->view->utf8) <= room)
        label = counted;
    return label;
}

static void draw_bar(const struct timeline *timeline, const struct column_content *columns,
                     struct area bar, cell_style colour)
{
    const struct model *model = timeline->model;
    const site_id site = model_context(model, columns->context)->site;
    const char *brackets = brackets_of(model_site(model, site)->kind);
    if (bar.width == 1) {
        draw_glyph(bar, 0, 0, colour, columns->crowded ? GLYPH_DENSE : GLYPH_SLIVER);
        return;
    }
    for (int column = 0; column < bar.width; column++)
        draw_text(bar, column, 0, colour,
                  columns[column].crowded ? view_glyph(timeline->view, GLYPH_DENSE) : " ");
    if (columns->starts)
        draw_text(bar, 0, 0, colour, label_printf("%c", brackets[0]).text);
    else if (!columns->crowded)
        draw_glyph(bar, 0, 0, colour, GLYPH_SLIVER);
    const bool closed = columns[bar.width - 1].ends && bar.width > 3;
    if (closed)
        draw_text(bar, bar.width - 1, 0, colour, brackets + 1);

    const int room = bar.width - 1 - closed;
    draw_within(bar, 1, 0, room, colour, label_of_bar(timeline, columns, room).text);
}

static void draw_bars(const struct timeline *timeline, const struct column_content *columns,
                      struct area plot)
{
    cell_style colour = COLOUR_PLAIN;
    for (int first = 0, end = 1; first < timeline->axis.columns; first = end++) {
        while (end < timeline->axis.columns && columns[end].context == columns[first].context &&
               !columns[end].starts)
            end++;
        if (!columns[first].context)
            continue;
        colour = colour_of_bar(timeline, columns[first].context, end - first, colour);
        draw_bar(timeline, &columns[first], area_columns(plot, first, end - first), colour);
    }
}

static void draw_markers(const struct timeline *timeline, track_id track, struct area plot)
{
    const struct series series = timeline_series(timeline, SERIES_MARKERS, track, 0);
    struct cell cells[AXIS_MAX_COLUMNS];
    axis_paint(&timeline->axis, &series, cells);
    for (int column = timeline->axis.columns, next = column; column-- > 0;) {
        if (!(cells[column].flags & CELL_STARTS))
            continue;
        const site_id site = model_context(timeline->model, cells[column].context)->site;
        draw_glyph(plot, column, 0, COLOUR_BOTH, GLYPH_MARKER);
        draw_within(plot, column + 1, 0, next - column - 2, COLOUR_FAINT,
                    label_site(timeline->model, site).text);
        next = column;
    }
}

/* The scale runs from 0, or from the lowest value if that is negative, to the highest in view. */
static void draw_counter(const struct timeline *timeline, track_id track, struct area plot)
{
    const struct series series = timeline_series(timeline, SERIES_COUNTER, track, 0);
    struct cell cells[AXIS_MAX_COLUMNS];
    axis_paint(&timeline->axis, &series, cells);
    double lowest = 0;
    double highest = 0;
    for (int column = 0; column < timeline->axis.columns; column++) {
        if (cells[column].flags) {
            lowest = fmin(lowest, level_to_double(cells[column].lowest));
            highest = fmax(highest, level_to_double(cells[column].highest));
        }
    }
    for (int column = 0; column < timeline->axis.columns; column++) {
        const double share = (level_to_double(cells[column].highest) - lowest) / (highest - lowest);
        if (cells[column].flags)
            draw_glyph(plot, column, 0, COLOUR_NEEDED,
                       GLYPH_EIGHTH_1 + (share > 0 ? (unsigned)(fmin(share, 1) * 7) : 0));
    }
}

void timeline_draw_track_row(struct timeline *timeline, const struct timeline_row *row,
                             struct area plot)
{
    struct column_content columns[AXIS_MAX_COLUMNS];
    memset(columns, 0, (size_t)timeline->axis.columns * sizeof *columns);
    if (row->kind == ROW_SPANS)
        fill_from_spans(timeline, row->track, row->depth, columns);
    else if (row->kind == ROW_SAMPLES)
        fill_from_samples(timeline, row->track, row->depth, false, columns);
    else if (row->kind == ROW_COLLAPSED)
        fill_collapsed(timeline, row->track, columns);
    else if (row->kind == ROW_BAND)
        fill_band(timeline, timeline->bands.items[row->band], columns);
    else if (row->kind == ROW_MARKERS)
        draw_markers(timeline, row->track, plot);
    else
        draw_counter(timeline, row->track, plot);
    draw_bars(timeline, columns, plot);
    for (int column = 0; row->kind == ROW_SPANS && column < timeline->axis.columns; column++)
        if (!columns[column].context &&
            aggregated_calls_cover(timeline->view->store, row->track,
                                   axis_interval(&timeline->axis, column).start))
            draw_glyph(plot, column, 0, COLOUR_FAINT, GLYPH_SHADE_1);
}
