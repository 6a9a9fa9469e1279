/* Draws the timeline's scopes, samples, markers and counters. */
#include <math.h>

#include "base/text.h"
#include "store/evidence.h"
#include "views/data/aggregated.h"
#include "views/panes/timeline/timeline.h"

enum {
    /* Up to this many spans a column are placed one by one; more come from the tiles. */
    SPANS_PER_COLUMN = 4,
    /* A cell is at most so many eighths full, so that the rows do not run together. */
    FULL = 7
};

/* What one column of a row shows. Neighbours that one context fills make a bar. */
struct column_content {
    context_id context; /* 0 where there is none to name */
    bool is_filled;
    bool is_visit; /* it is part of one span, which has the next two */
    bool starts;
    bool ends;
    float fullness;      /* from 0 to 1; NAN if it is not known */
    enum part part;      /* that has most of the time */
    uint64_t iterations; /* for the label; 0 for none */
    uint64_t visits;     /* likewise: the visits that it aggregates, or that start in it */
};

static void place_span(const struct timeline *timeline, const struct span_item *span,
                       struct column_content *columns)
{
    const struct axis *axis = &timeline->axis;
    const int natural = axis_column(axis, span->when.start);
    const int first = MAX(natural, 0);
    const int end = MIN(axis_column(axis, span->when.end + axis->cell_width / 2), axis->columns);
    if (end <= first || span->when.end - span->when.start < axis->cell_width)
        return;
    for (int column = first; column < end; column++)
        columns[column] = (struct column_content){(context_id)span->context, true, .is_visit = true,
                                                  .fullness = 1};
    columns[first].starts = natural >= 0;
    columns[first].iterations =
        span->iterations == UNKNOWN ? 0 : span->iterations / MAX(span->weight, UINT64_C(1));
    columns[first].visits = span_is_aggregate(timeline->model, span) ? span->weight : 0;
    columns[end - 1].ends = span->when.end <= axis_extent(axis).end;
}

static void fill_from_spans(const struct timeline *timeline, track_id track, uint32_t depth,
                            struct column_content *columns)
{
    const struct axis *axis = &timeline->axis;
    struct series series = timeline_series(timeline, SERIES_SPANS, track, depth);
    struct cell cells[AXIS_MAX_COLUMNS];
    axis_paint(axis, &series, cells);
    for (int column = 0; column < axis->columns; column++) {
        const struct cell *cell = &cells[column];
        if (cell->flags)
            columns[column] = (struct column_content){
                (context_id)cell->context, cell_is_filled(cell, axis->cell_width),
                .fullness =
                    cell->flags & CELL_MEASURED ? (float)cell->fill / (float)axis->cell_width : NAN,
                .visits = (cell->flags & CELL_STARTS) != 0};
    }
    const uint64_t first = series_first_from(&series, axis->start);
    const uint64_t end = series_count_before(&series, axis_extent(axis).end);
    union item item;
    for (uint64_t index = first;
         index < end && end - first <= (uint64_t)axis->columns * SPANS_PER_COLUMN &&
         series_get(&series, index, &item);
         index++)
        place_span(timeline, &item.span, columns);
}

static void fill_from_samples(const struct timeline *timeline, track_id track, uint32_t depth,
                              struct column_content *columns)
{
    const struct series series = timeline_series(timeline, SERIES_SAMPLES, track, 0);
    struct cell cells[AXIS_MAX_COLUMNS];
    axis_paint(&timeline->axis, &series, cells);
    for (int column = 0; column < timeline->axis.columns; column++) {
        const context_id leaf = (context_id)cells[column].context;
        if (model_context(timeline->model, leaf)->depth > depth)
            columns[column] = (struct column_content){
                model_ancestor(timeline->model, leaf, depth + 1), true, .fullness = NAN};
    }
}

/* A scope is named only where that hides no change of activity. */
static void fill_from_loads(const struct timeline *timeline, const struct load *loads,
                            struct column_content *columns)
{
    for (int column = 0; column < timeline->axis.columns; column++) {
        const struct load *load = &loads[column];
        const enum part part = load_largest(load, PART_BUSY);
        const enum part stall = load_largest(load, PART_COMMUNICATION);
        const bool is_call =
            site_is_communication_or_sync(model_context_site(timeline->model, load->context));
        const bool is_even = is_call || !(load->parts[part] < 0.8F);
        columns[column] = (struct column_content){
            load->context, load->is_filled && is_even, .fullness = load->parts[PART_BUSY],
            .part = load->parts[PART_BUSY] * 2 * FULL < 1 && load->parts[stall] * FULL >= 1 ? stall
                                                                                            : part};
    }
}

cell_style timeline_colour(const struct timeline *timeline, site_id site)
{
    if (timeline->highlighted && !timeline->highlighted[site])
        return COLOUR_FAINT;
    return colour_of_site(timeline->model, site);
}

cell_style timeline_part_colour(enum part part)
{
    static const cell_style colours[PART_COUNT] = {COLOUR_FUNCTION_INK, COLOUR_COMMUNICATION_INK,
                                                   COLOUR_SYNC_INK, COLOUR_PARALLEL_INK};
    return colours[part];
}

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

void timeline_draw_bar(const struct timeline *timeline, site_id site, const char *label,
                       bool starts, bool ends, struct area bar)
{
    const char *brackets = brackets_of(model_site(timeline->model, site)->kind);
    const cell_style colour = timeline_colour(timeline, site);
    draw_repeated(bar, 0, 0, bar.width, colour, " ");
    if (ends)
        draw_text(bar, bar.width - 1, 0, colour, brackets + 1);
    draw_text(bar, 0, 0, colour,
              starts ? label_printf("%c", brackets[0]).text
                     : view_glyph(timeline->view, GLYPH_EDGE));
    draw_text(bar, 1, 0, colour, label);
}

/* "40× for i ×998" is 40 visits to a loop, each of 998 iterations on average; "n×" is several. */
static struct label label_of_bar(const struct timeline *timeline,
                                 const struct column_content *columns, int width)
{
    const struct model *model = timeline->model;
    const bool utf8 = timeline->view->utf8;
    const char *times = glyph_text(GLYPH_TIMES, utf8);
    const struct label whole = label_site(model, model_context(model, columns->context)->site);
    uint64_t starts = 0;
    for (int column = 0; column < width; column++)
        starts += columns[column].visits;
    struct label count = {""};
    if (starts > 1)
        count =
            label_printf("%.8s%s ", columns->is_visit ? number_compact(starts).text : "n", times);
    struct label name = label_fit(whole.text, width - 1 - text_width(count.text, utf8), utf8);
    /* The count may be left to the parent's bar, if that is aggregated too. */
    if (!name.text[0] &&
        model_context(model, model_context(model, columns->context)->parent)->aggregated_calls)
        return label_fit(whole.text, width - 1, utf8);
    if (!name.text[0])
        return name;
    name = label_printf("%.16s%.72s", count.text, name.text);
    const struct label counted =
        label_printf("%.76s %s%.8s", name.text, times, number_compact(columns->iterations).text);
    return columns->iterations && text_width(counted.text, utf8) < width - 1 ? counted : name;
}

/* Its height is how full it is. A time that is all stalled is a shade. */
static void draw_cell(const struct timeline *timeline, const struct column_content *content,
                      struct area cell)
{
    const site_id site = model_context(timeline->model, content->context)->site;
    cell_style ink =
        site ? ink_of(timeline_colour(timeline, site)) : timeline_part_colour(PART_BUSY);
    if (content->part != PART_BUSY)
        ink = timeline_part_colour(content->part);
    if (isnan(content->fullness))
        draw_glyph(cell, 0, 0, ink, GLYPH_SHADE_2);
    else if (content->is_visit)
        draw_glyph(cell, 0, 0, ink, content->ends ? GLYPH_LAST_CELL : GLYPH_SHADE_4);
    else if (content->part != PART_BUSY && content->fullness * 2 * FULL < 1)
        draw_glyph(cell, 0, 0, ink, GLYPH_SHADE_1);
    else if (content->fullness > 0.001F || content->visits)
        draw_glyph(cell, 0, 0, ink,
                   glyph_of_eighths((int)lroundf(fminf(content->fullness, 1) * FULL)));
}

static bool continues(const struct column_content *column)
{
    return column->is_filled && column[-1].is_filled && column->context == column[-1].context &&
           column->is_visit == column[-1].is_visit && !column->starts;
}

static void draw_bars(const struct timeline *timeline, const struct column_content *columns,
                      struct area plot)
{
    for (int first = 0, end = 1; first < timeline->axis.columns; first = end++) {
        while (end < timeline->axis.columns && continues(&columns[end]))
            end++;
        const struct label label = columns[first].is_filled
                                       ? label_of_bar(timeline, &columns[first], end - first)
                                       : (struct label){""};
        if (label.text[0])
            timeline_draw_bar(timeline,
                              model_context(timeline->model, columns[first].context)->site,
                              label.text, columns[first].starts, columns[end - 1].ends,
                              area_columns(plot, first, end - first));
        for (int column = first; !label.text[0] && column < end; column++)
            draw_cell(timeline, &columns[column], area_columns(plot, column, 1));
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
        draw_text(plot, column + 1, 0, COLOUR_FAINT,
                  label_fit(label_site(timeline->model, site).text, next - column - 2,
                            timeline->view->utf8)
                      .text);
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

/* Paints a row's whole track, band or device, and returns its busy share. */
static struct label paint_loads(struct timeline *timeline, const struct timeline_row *row,
                                struct load *loads)
{
    const struct band band = timeline->bands.items[row->band];
    const track_id *tracks = timeline->tracks.items + band.first;
    const char *mark = "";
    if (row->kind == ROW_BAND) {
        const size_t drawn = timeline_band_sample(timeline, band);
        load_paint_mean(&timeline->painter, &timeline->axis, tracks, band.count, drawn, loads);
        mark = drawn < band.count ? "~" : "";
    } else if (row->kind == ROW_DEVICE) {
        mark = load_paint_device(&timeline->painter, &timeline->axis, tracks, band.count, loads)
                   ? ""
                   : ">";
    } else {
        load_paint_track(&timeline->painter, &timeline->axis, row->track, loads);
    }
    const double percent = load_percent(timeline->model, &timeline->axis, loads, PART_BUSY);
    const struct track *track = model_track(timeline->model, row->track);
    if (isnan(percent) || band.tier > TIER_QUIET || (track->lane_of && row->kind != ROW_DEVICE) ||
        !trace_has_real_time(timeline->model))
        return (struct label){""};
    return percent > 0 && percent < 1
               ? label_printf("<1%%")
               : label_printf("%s%.0f%%", percent < 99.5 ? mark : "", percent);
}

struct label timeline_draw_track_row(struct timeline *timeline, const struct timeline_row *row,
                                     struct area plot)
{
    struct column_content columns[AXIS_MAX_COLUMNS];
    struct load loads[AXIS_MAX_COLUMNS];
    memset(columns, 0, (size_t)timeline->axis.columns * sizeof *columns);
    const bool shows_work =
        row->line == 0 &&
        (row->kind != ROW_BAND || timeline->bands.items[row->band].tier < TIER_MARKERS);
    const struct label share = shows_work ? paint_loads(timeline, row, loads) : (struct label){""};
    if (row->kind == ROW_SPANS)
        fill_from_spans(timeline, row->track, row->depth, columns);
    else if (row->kind == ROW_SAMPLES)
        fill_from_samples(timeline, row->track, row->depth, columns);
    else if (row->kind == ROW_MARKERS)
        draw_markers(timeline, row->track, plot);
    else if (row->kind == ROW_COUNTER)
        draw_counter(timeline, row->track, plot);
    else if (shows_work)
        fill_from_loads(timeline, loads, columns);
    draw_bars(timeline, columns, plot);
    for (int column = 0; row->kind == ROW_SPANS && column < timeline->axis.columns; column++)
        if (!columns[column].context &&
            aggregated_calls_cover(timeline->view->store, row->track,
                                   axis_interval(&timeline->axis, column).start))
            draw_glyph(plot, column, 0, COLOUR_FAINT, GLYPH_SHADE_1);
    return share;
}
