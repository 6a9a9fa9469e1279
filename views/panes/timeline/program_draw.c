/* Draws the scopes in program order. A name that does not fit its bar hangs below it. */
#include "base/text.h"
#include "views/panes/timeline/timeline.h"

enum {
    HANGING_ROWS = 3,
    WIDEST_HANGING = 24
};

static site_id site_of(const struct timeline *timeline, const struct program_bar *bar)
{
    return model_context(timeline->model, timeline->program.outline.nodes.items[bar->node].context)
        ->site;
}

static bool is_scope(const struct timeline *timeline, const struct program_bar *bar)
{
    return !timeline->program.outline.nodes.items[bar->node].is_statements &&
           !program_bar_is_crowd(&timeline->program, bar);
}

/* Outside the main loop, trifles would take the room of the names that matter. */
static bool deserves_name(const struct timeline *timeline, const struct program_bar *bar)
{
    const struct outline *outline = &timeline->program.outline;
    return bar->is_leaf && is_scope(timeline, bar) &&
           (outline_holds(outline, outline->focus, bar->node) || bar->end - bar->first > 1 ||
            outline->nodes.items[bar->node].weight * timeline->axis.columns > 0.5);
}

/* On this axis, calls of one function are told apart by where they stand. */
static struct label short_label(const struct timeline *timeline, const struct program_bar *bar,
                                int width)
{
    const struct site *site = model_site(timeline->model, site_of(timeline, bar));
    if (site->kind == SITE_LOOP || site->kind == SITE_CONDITIONAL || !is_scope(timeline, bar))
        return outline_label(&timeline->program.outline, timeline->model, bar->node, width,
                             timeline->view->utf8);
    return label_fit(label_site(timeline->model, site_of(timeline, bar)).text, width,
                     timeline->view->utf8);
}

/* The names of the bar's scopes, from the innermost outward as far as they fit. May be empty. */
static struct bytes label_within(const struct timeline *timeline, const struct program_bar *bar)
{
    const struct outline *outline = &timeline->program.outline;
    const bool utf8 = timeline->view->utf8;
    const int room = bar->end - bar->first - 1;
    struct bytes label = {0};
    if (program_bar_is_crowd(&timeline->program, bar))
        return label;
    outline_append_path(outline, timeline->model, bar->node,
                        outline->tree.nodes.items[bar->outer].parent, room - 1, utf8, &label);
    if (!label.length)
        bytes_append_string(&label, short_label(timeline, bar, room).text);
    return label;
}

int program_rows_wanted(const struct timeline *timeline)
{
    int wanted = timeline->program.rows;
    vec_each (const struct program_bar, bar, &timeline->program.bars) {
        struct bytes label = label_within(timeline, bar);
        if (deserves_name(timeline, bar) && !label.length)
            wanted = MAX(wanted, bar->row + 1 + HANGING_ROWS);
        bytes_free(&label);
    }
    return wanted;
}

/* Returns whether it has its name. */
static bool draw_bar(const struct timeline *timeline, const struct program_bar *bar,
                     struct area area)
{
    struct bytes label = label_within(timeline, bar);
    const bool has_name = label.length;
    const cell_style ink = ink_of(timeline_colour(timeline, site_of(timeline, bar)));
    if (program_bar_is_crowd(&timeline->program, bar)) {
        draw_repeated(area, 0, 0, area.width, COLOUR_FAINT,
                      view_glyph(timeline->view, GLYPH_SHADE_2));
    } else if (!is_scope(timeline, bar)) {
        draw_text(area, draw_glyph(area, 0, 0, COLOUR_FAINT, GLYPH_IDLE), 0, COLOUR_FAINT,
                  bytes_string(&label));
    } else if (has_name) {
        timeline_draw_bar(timeline, site_of(timeline, bar), bytes_string(&label), true, true, area);
    } else {
        draw_repeated(area, 0, 0, area.width - 1, ink, view_glyph(timeline->view, GLYPH_SHADE_4));
        draw_glyph(area, area.width - 1, 0, ink, GLYPH_LAST_CELL);
    }
    bytes_free(&label);
    return has_name;
}

/* At the first row and column under the bar from which the name runs free, to either side. */
static void hang_name(const struct timeline *timeline, const struct program_bar *bar, int top,
                      struct area plot)
{
    const bool utf8 = timeline->view->utf8;
    const struct label name = short_label(timeline, bar, WIDEST_HANGING);
    const int width = text_width(name.text, utf8);
    for (int y = top; y < plot.height; y++) {
        for (int x = bar->first; x < bar->end; x++) {
            int clear = top;
            while (clear < y && area_is_blank(plot, x, clear, 1))
                clear++;
            const bool to_right =
                area_is_blank(plot, x, y, MIN(width + 2, MAX(plot.width - x, width + 1))) &&
                (!x || area_is_blank(plot, x - 1, y, 1));
            if (clear < y ||
                !(to_right || area_is_blank(plot, x - width - 1, y,
                                            MIN(width + 3, plot.width - x + width + 1))))
                continue;
            for (int stem = top; stem < y; stem++)
                draw_glyph(plot, x, stem, COLOUR_FAINT, GLYPH_LINE);
            draw_text(plot, x, y, COLOUR_FAINT,
                      glyph_junction(SIDE_UP | (to_right ? SIDE_RIGHT : SIDE_LEFT), utf8));
            draw_text(plot, to_right ? x + 1 : x - width, y, COLOUR_PLAIN, name.text);
            return;
        }
    }
}

/* The wide ones first, and of those the last, whose name leaves the others a way down. */
static int compare_unnamed(const void *a, const void *b)
{
    const struct program_bar *left = a;
    const struct program_bar *right = b;
    return FIRST_ORDER(COMPARE(right->row > 0, left->row > 0),
                       COMPARE(right->end - right->first > 1, left->end - left->first > 1),
                       COMPARE(right->first, left->first));
}

void program_draw_path(const struct timeline *timeline, struct area ruler, int cursor)
{
    const struct outline *outline = &timeline->program.outline;
    const bool at_end = cursor < ruler.width / 2;
    struct bytes path = {0};
    if (timeline->program.claims[outline->focus] > 0)
        outline_append_path(outline, timeline->model,
                            outline->tree.nodes.items[outline->focus].parent, TREE_NONE,
                            ruler.width / 2 - (int)strlen("-- in  -"), timeline->view->utf8, &path);
    const struct label text = label_printf(" in %.88s ", bytes_string(&path));
    if (path.length)
        draw_text(ruler, at_end ? ruler.width - 2 - text_width(text.text, timeline->view->utf8) : 1,
                  0, COLOUR_FAINT, text.text);
    bytes_free(&path);
}

void program_draw(struct timeline *timeline, struct area area, int margin)
{
    const struct program_axis *program = &timeline->program;
    const struct area plot = area_columns(area, margin, area.width);
    const struct program_bar *selected = program_axis_bar(program, timeline->node);
    /* Where the rows do not suffice, the outermost scopes give way. */
    timeline->program_top =
        MAX(MIN(program->rows - area.height + 1, selected ? selected->row : 0), 0);
    VEC(struct program_bar) unnamed = {0};
    vec_each (const struct program_bar, bar, &program->bars) {
        const int y = bar->is_leaf ? MAX(bar->row - timeline->program_top, 0)
                                   : bar->row - timeline->program_top;
        const struct area own =
            area_rows(area_columns(plot, bar->first, bar->end - bar->first), y, y >= 0);
        const bool has_name = draw_bar(timeline, bar, own);
        if (!has_name && deserves_name(timeline, bar))
            vec_push(&unnamed, *bar);
        if (bar == selected)
            draw_restyle(own, 0, 0, own.width,
                         has_name || !is_scope(timeline, bar) ? COLOUR_SELECTED_BAR
                                                              : COLOUR_HEADING);
    }
    vec_sort(&unnamed, compare_unnamed);
    vec_each (const struct program_bar, bar, &unnamed)
        hang_name(timeline, bar, MAX(bar->row - timeline->program_top, 0) + 1, plot);
    vec_free(&unnamed);
    draw_text(area, 3, 0, COLOUR_HEADING,
              timeline_track_label(timeline, program->track, margin - 4).text);
    if (timeline_row(timeline)->kind == ROW_PROGRAM)
        draw_text(area, 0, 0, COLOUR_HEADING, ">");
}
