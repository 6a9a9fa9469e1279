/* Plots the offsets at which the selected loop accesses the selected buffer, against its
 * iterations. */
#include <math.h>

#include "base/alloc.h"
#include "views/panes/access/access.h"
#include "views/text/labels.h"

enum {
    MARGIN = 8,
    COLUMNS_A_VISIT = 10,
    FEWEST_ITERATIONS = 64,
    MOST_READ = 1 << 18,  /* items of the store */
    MOST_POINTS = 1 << 11 /* of a run */
};

/* Accesses of one pattern. Where only their bounds are known, they lie between the two offsets. */
struct point {
    double from; /* iterations */
    double to;
    uint64_t low;
    uint64_t high;
    bool write;
};

struct walk {
    const struct model *model;
    const struct pattern *selected;
    context_id loop;
    double trips;  /* of one visit */
    double wanted; /* iterations */
    double reached;
    struct map done; /* by pattern: its accesses so far */
    VEC(struct point) points;
};

/* The first visit to a context from a time on, or all time if the store has none. */
static struct span_item visit_around(struct store *store, track_id track, context_id context,
                                     position at)
{
    struct series spans = store_series(store, SERIES_SPANS, track,
                                       model_context(store_model(store), context)->depth - 1);
    union item item;
    for (uint64_t index = series_first_from(&spans, at - (at > 0));
         context && series_get(&spans, index, &item) && item.when.start <= at; index++)
        if (item.span.context == context)
            return item.span;
    return (struct span_item){WHOLE_TRACE, .weight = 1, .iterations = UNKNOWN};
}

/* A run is even steps; a nest is runs that start an outer stride apart. */
static uint64_t offset_of(const struct walk *walk, const struct pattern *pattern,
                          const struct access_item *run, uint64_t index)
{
    const uint64_t trips = (uint64_t)fmax(walk->trips, 1);
    const uint64_t span = run->reach > pattern->width ? run->reach - pattern->width : 0;
    const bool is_nest = run->weight > trips && pattern->outer_stride != NO_STRIDE;
    if (span && !is_nest) {
        const uint64_t along = (uint64_t)((long double)span * index / (run->weight - 1));
        return run->offset + (pattern->stride < 0 ? span - along : along);
    }
    const uint64_t inner = is_nest ? index % trips : index;
    const uint64_t outer = is_nest ? index / trips : 0;
    uint64_t offset = inner * (uint64_t)pattern->stride + outer * (uint64_t)pattern->outer_stride;
    if (!span)
        return (run->offset + offset) % MAX(run->block_size, UINT64_C(1));
    offset += pattern->stride < 0 ? (trips - 1) * number_magnitude(pattern->stride) : 0;
    offset += pattern->outer_stride < 0
                  ? (run->weight / trips - 1) * number_magnitude(pattern->outer_stride)
                  : 0;
    return run->offset + offset % (span + 1);
}

/* Returns whether its pattern has more to show. */
static bool add_item(struct walk *walk, const struct access_item *item)
{
    const struct pattern *pattern = model_pattern(walk->model, item->pattern);
    /* An access that is made in only some iterations keeps pace with the rest. */
    const double pace = (double)walk->selected->count / (double)pattern->count;
    const uint64_t done = map_get(&walk->done, item->pattern);
    if ((double)done * pace >= walk->wanted)
        return false;
    const uint64_t count =
        (uint64_t)fmin((double)item->weight, ceil(walk->wanted / pace) - (double)done);
    const bool is_regular = pattern->stride != NO_STRIDE && pattern->access_class != CLASS_INDIRECT;
    if (count > 1 && !is_regular && item->reach)
        vec_push(&walk->points,
                 (struct point){(double)done * pace, (double)(done + count - 1) * pace,
                                item->offset, item->offset + item->reach - 1, item->write});
    const uint64_t drawn = is_regular ? count : (count == 1 || !item->reach);
    for (uint64_t index = 0; index < drawn; index += drawn / MOST_POINTS + 1) {
        const uint64_t offset =
            item->weight > 1 && is_regular ? offset_of(walk, pattern, item, index) : item->offset;
        vec_push(&walk->points,
                 (struct point){(double)(done + index) * pace, (double)(done + index) * pace,
                                offset, offset, item->write});
    }
    map_set(&walk->done, item->pattern, done + count);
    walk->reached = fmax(walk->reached, (double)(done + count) * pace);
    return true;
}

/* The first visits to the loop, within one visit to the loop around it. */
static struct walk take_walk(const struct access_list *access, int columns)
{
    struct store *store = access->pane->view->store;
    const struct model *model = access->model;
    const struct pattern *selected = model_pattern(model, access_selected(access)->sum.pattern);
    struct walk walk = {model, selected, .loop = innermost_loop(model, selected->context)};
    const struct context *loop = model_context(model, walk.loop);
    const struct span_item visit = visit_around(store, selected->track, walk.loop, selected->first);
    const position end =
        visit_around(store, selected->track, innermost_loop(model, loop->parent), selected->first)
            .when.end;
    walk.trips = visit.iterations != UNKNOWN
                     ? (double)visit.iterations / (double)MAX(visit.weight, UINT64_C(1))
                     : (double)selected->count / (double)MAX(loop->calls, UINT64_C(1));
    const bool repeats = selected->outer_stride != NO_STRIDE && selected->outer_stride != 0;
    int visits =
        repeats || selected->access_class == CLASS_INDIRECT ? MAX(columns / COLUMNS_A_VISIT, 2) : 1;
    /* With more rows than these, the points of a stencil would run together. */
    visits = selected->access_class == CLASS_LINEAR ? MIN(visits, 2) : visits;
    walk.wanted = fmax(walk.trips * visits, FEWEST_ITERATIONS);
    if (selected->access_class == CLASS_INDIRECT)
        walk.wanted = fmin(walk.wanted, columns * 3);
    walk.wanted = fmax(ldexp(walk.wanted, -access->zoom), 2);

    struct series series = store_series(store, SERIES_ACCESSES, selected->buffer, 0);
    uint64_t index = series_count_before(&series, visit.when.end == UNKNOWN ? selected->first
                                                                            : visit.when.start);
    union item item;
    for (size_t read = 0; read < MOST_READ && series_get(&series, index++, &item) &&
                          (item.when.start <= end || access->zoom < 0);
         read++) {
        const struct pattern *pattern = model_pattern(model, item.access.pattern);
        const bool belongs = pattern->track == selected->track &&
                             (walk.loop ? innermost_loop(model, pattern->context) == walk.loop
                                        : pattern->context == selected->context);
        if (belongs && item.access.offset != UNKNOWN && !add_item(&walk, &item.access) &&
            pattern == selected)
            break;
    }
    map_free(&walk.done);
    return walk;
}

/* Each cell has two by two dots. */
struct dots {
    uint8_t quadrants;
    bool is_bounded;
    bool read;
    bool written;
};

static void draw_points(const struct walk *walk, struct interval offsets, struct area plot)
{
    struct dots *cells = NEW_ARRAY(struct dots, (size_t)(plot.width * plot.height));
    const double across = 2 * plot.width / fmax(walk->reached, 1);
    const double up = (2 * plot.height - 1) / fmax((double)(offsets.end - offsets.start), 1);
    vec_each (const struct point, point, &walk->points) {
        const int top =
            2 * plot.height - 1 - (int)lround((double)(point->high - offsets.start) * up);
        const int bottom =
            2 * plot.height - 1 - (int)lround((double)(point->low - offsets.start) * up);
        for (int x = (int)(point->from * across);
             x <= MIN((int)(point->to * across), 2 * plot.width - 1); x++) {
            for (int y = top; y <= bottom; y++) {
                struct dots *cell = &cells[y / 2 * plot.width + x / 2];
                cell->quadrants |=
                    (uint8_t)(point->low == point->high ? 1 << (y % 2 * 2 + x % 2) : 0);
                cell->is_bounded |= point->low != point->high;
                *(point->write ? &cell->written : &cell->read) = true;
            }
        }
    }
    for (int at = 0; at < plot.width * plot.height; at++) {
        const struct dots *cell = &cells[at];
        const cell_style colour =
            cell->written ? (cell->read ? COLOUR_BOTH : COLOUR_WRITE) : COLOUR_READ;
        if (cell->quadrants)
            draw_text(plot, at % plot.width, at / plot.width, colour,
                      glyph_quadrants(cell->quadrants, plot.canvas->utf8));
        else if (cell->is_bounded)
            draw_glyph(plot, at % plot.width, at / plot.width, colour, GLYPH_SHADE_1);
    }
    free(cells);
}

static void draw_title(const struct access_list *access, const struct walk *walk, struct area line)
{
    const struct model *model = access->model;
    const bool utf8 = line.canvas->utf8;
    bool modes[2] = {false, false};
    bool has_bounds = false;
    vec_each (const struct point, point, &walk->points) {
        modes[point->write] = true;
        has_bounds |= point->low != point->high;
    }
    int x = draw_text(line, 1, 0, COLOUR_HEADING,
                      buffer_names_label(&access->names, model,
                                         model_buffer(model, walk->selected->buffer)->group,
                                         line.width / 5, utf8)
                          .text);
    x = draw_text(line, x, 0, COLOUR_FAINT, ": offsets ");
    x = draw_text(line, x, 0, COLOUR_READ, modes[0] ? "read " : "");
    x = draw_text(line, x, 0, COLOUR_FAINT, modes[0] && modes[1] ? "and " : "");
    x = draw_text(line, x, 0, COLOUR_WRITE, modes[1] ? "written " : "");
    const uint64_t visits = (uint64_t)lround(walk->reached / fmax(walk->trips, 1));
    const struct label loop = label_squeeze(
        label_site(model, model_context(model, walk->loop)->site).text, line.width / 5, utf8);
    struct label extent = label_printf(
        "in the first %.32s", number_counted((uint64_t)walk->reached, "access", "accesses").text);
    if (walk->loop && walk->reached >= walk->trips / 2)
        extent = label_printf(
            "in %.24s to \"%.48s\"",
            visits > 1 ? number_counted(visits, "visit", "visits").text : "one visit", loop.text);
    x = draw_text(line, x, 0, COLOUR_FAINT, extent.text);
    if (has_bounds)
        draw_text(line, x, 0, COLOUR_FAINT,
                  label_printf("; %s bounds only", glyph_text(GLYPH_SHADE_1, utf8)).text);
}

void access_draw_plot(const struct access_list *access, struct area area)
{
    const struct area plot =
        area_columns(area_rows(area, 1, area.height), MARGIN, area.width - MARGIN - 1);
    struct walk walk = take_walk(access, plot.width);
    if (!walk.points.count || !plot.height || !plot.width) {
        vec_free(&walk.points);
        return;
    }
    struct interval offsets = {UNKNOWN, 0};
    vec_each (const struct point, point, &walk.points)
        offsets = (struct interval){MIN(offsets.start, point->low), MAX(offsets.end, point->high)};
    draw_title(access, &walk, area);
    for (int y = 1; y <= plot.height; y++)
        draw_glyph(area, MARGIN - 1, y, COLOUR_FAINT,
                   y == 1 || y == plot.height ? GLYPH_SCALE : GLYPH_LINE);
    draw_before(area, MARGIN - 2, 1, COLOUR_FAINT,
                label_printf("+%.16s", number_size_compact(offsets.end - offsets.start).text).text);
    draw_before(area, MARGIN - 2, plot.height, COLOUR_FAINT,
                number_size_compact(offsets.start).text);
    draw_points(&walk, offsets, plot);
    vec_free(&walk.points);
}
