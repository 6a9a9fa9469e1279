/* Draws the Access pane: its rows, and the plot of offsets over time. */
#include "store/evidence.h"
#include "views/data/aggregated.h"
#include "views/panes/access/access.h"
#include "views/text/labels.h"

enum {
    COUNT_WIDTH = 7,
    CLASS_WIDTH = 20,
    PLOT_MARGIN = 8,
    LOWEST_WITH_PLOT = 12
};

static const struct {
    enum glyph glyph;
    enum colour_role colour;
} class_styles[CLASS_COUNT] = {
    [CLASS_UNKNOWN] = {GLYPH_IDLE, COLOUR_FAINT},
    [CLASS_CONSTANT] = {GLYPH_SHADE_1, COLOUR_CONSTANT},
    [CLASS_LINEAR] = {GLYPH_SHADE_2, COLOUR_LINEAR},
    [CLASS_STRIDED] = {GLYPH_SHADE_3, COLOUR_STRIDED},
    [CLASS_INDIRECT] = {GLYPH_SHADE_4, COLOUR_INDIRECT},
};

/* With a column of misses, names are narrower so that the legend fits in 80 columns. */
static int name_width(const struct access_list *access, int width)
{
    return MAX(width / 5, access->cache_levels ? 17 : 20);
}

static cell_style heading_style(const struct access_list *access, enum access_order order)
{
    return COLOUR_HEADING | (access->order == order ? STYLE_UNDERLINE : 0);
}

static void draw_heading(const struct access_list *access, struct area line)
{
    static const char *const orders[ACCESS_ORDER_COUNT] = {
        "", "constant", "linear", "strided", "indirect", "reads", "writes", "misses", "name"};
    int x = draw_text(line, 1, 0, heading_style(access, BY_NAME),
                      access->by_function ? "function" : "buffer");
    if (access->order != BY_ACCESSES)
        x = draw_text(line, x, 0, COLOUR_FAINT, label_printf(" by %s", orders[access->order]).text);
    if (access->reversed)
        draw_glyph(line, x, 0, COLOUR_FAINT, GLYPH_MORE_ABOVE);
    struct column_line columns = {line, name_width(access, line.width)};
    put_heading(&columns, COUNT_WIDTH, access->order == BY_READS, "reads");
    put_heading(&columns, COUNT_WIDTH, access->order == BY_WRITES, "writes");
    if (access->cache_levels)
        put_heading(&columns, COUNT_WIDTH, access->order == BY_MISSES, "misses");

    x = columns.x;
    for (enum access_class kind = CLASS_CONSTANT;
         !label_missing_classes(access->model) && kind < CLASS_COUNT; kind++) {
        x = draw_glyph(line, x + 1 + (kind == CLASS_CONSTANT), 0, class_styles[kind].colour,
                       class_styles[kind].glyph);
        x = draw_text(line, x + 1, 0, heading_style(access, (enum access_order)kind),
                      access_class_name(kind));
    }
}

/* Any access at all takes a cell. */
static int cells_for(const struct access_list *access, uint64_t count, int room)
{
    const int cells = (int)((double)count / (double)access->busiest * room + 0.5);
    return count ? MAX(cells, 1) : 0;
}

static void draw_bar(const struct access_list *access, const struct access_entry *entry,
                     struct area bar)
{
    const int room = MAX(bar.width - CLASS_COUNT, 1);
    if (label_missing_classes(access->model)) {
        const int reads = cells_for(access, entry->reads, room);
        draw_repeated(bar, 0, 0, reads, COLOUR_READ, "R");
        draw_repeated(bar, reads, 0, cells_for(access, entry->writes, room), COLOUR_WRITE, "W");
        return;
    }
    int x = 0;
    for (unsigned step = 1; step <= CLASS_COUNT; step++) {
        const enum access_class kind = step % CLASS_COUNT; /* The unknown ones come last. */
        const int cells = cells_for(access, entry->of_class[kind], room);
        draw_repeated(bar, x, 0, cells, class_styles[kind].colour,
                      glyph_text(class_styles[kind].glyph, bar.canvas->utf8));
        x += cells;
    }
}

static void draw_entry(const struct access_list *access, size_t row, struct area line)
{
    const uint32_t node = access->tree.rows.items[row];
    const struct access_entry *entry = &access->entries.items[node];
    const struct pattern *pattern = model_pattern(access->model, entry->pattern);
    int x = tree_draw_indent(&access->tree, node, line, 1, line.width);
    const int room = name_width(access, line.width) - x;
    const struct label name = entry->is_group == access->by_function
                                  ? label_tail(access_label(access, entry), room)
                                  : label_buffer_within(access->model, pattern->buffer, room);
    draw_within(line, x, 0, room, list_style(&access->pane->list, row, COLOUR_PLAIN), name.text);
    struct column_line columns = {line, name_width(access, line.width)};
    put_column(&columns, COUNT_WIDTH, COLOUR_PLAIN,
               entry->reads ? number_compact(entry->reads).text : "");
    put_column(&columns, COUNT_WIDTH, COLOUR_PLAIN,
               entry->writes ? number_compact(entry->writes).text : "");
    if (access->cache_levels)
        put_column(&columns, COUNT_WIDTH, COLOUR_PLAIN, number_compact(entry->misses[0]).text);

    const struct area rest = area_columns(line, columns.x + 2, line.width);
    if (entry->is_group) {
        draw_bar(access, entry, rest);
        return;
    }
    x = draw_text(rest, 0, 0, class_styles[pattern->access_class].colour,
                  label_pattern(access->model, entry->pattern).text);
    x = draw_text(rest, x ? MAX(x + 1, CLASS_WIDTH) : 0, 0, COLOUR_FAINT,
                  label_location(access->model, pattern->site).text);
    if (pattern->conditional)
        draw_text(rest, x + 1, 0, COLOUR_FAINT, "conditional");
}

/* The bands of offsets that fall on row `row` of `rows`, counted from the bottom. */
static uint64_t bands_of_row(int row, int rows)
{
    uint64_t mask = 0;
    for (int band = 0; band < OFFSET_BANDS; band++)
        if (band * rows / OFFSET_BANDS == row)
            mask |= UINT64_C(1) << band;
    return mask;
}

static void draw_plot(const struct access_list *access, struct area area)
{
    const struct model *model = access->model;
    const buffer_id buffer = model_pattern(model, access_selected(access)->pattern)->buffer;
    const struct area plot =
        area_columns(area_rows(area, 1, area.height - 2), PLOT_MARGIN, AXIS_MAX_COLUMNS);
    const struct axis axis = axis_over(access->window, plot.width);
    struct cell cells[AXIS_MAX_COLUMNS];
    bool is_aggregated[AXIS_MAX_COLUMNS];
    aggregated_paint_accesses(access->pane->view->store, buffer, &axis, cells, is_aggregated);

    int x = draw_within(area, 1, 0, area.width / 2, COLOUR_HEADING,
                        label_buffer_within(model, buffer, area.width / 2).text);
    x = draw_text(area, x, 0, COLOUR_FAINT,
                  trace_has_addresses(model) ? ": offset over time" : ": accesses over time");
    if (memchr(is_aggregated, true, (size_t)axis.columns))
        draw_text(area, x, 0, COLOUR_FAINT, "; r w x are aggregated");
    if (trace_has_addresses(model)) {
        draw_before(area, PLOT_MARGIN - 2, 1, COLOUR_FAINT,
                    number_size_compact(model_buffer(model, buffer)->largest).text);
        draw_before(area, PLOT_MARGIN - 2, plot.height, COLOUR_FAINT, "0");
    }
    for (int y = 0; y < plot.height; y++) {
        const uint64_t bands = bands_of_row(plot.height - 1 - y, plot.height);
        draw_glyph(area, PLOT_MARGIN - 1, y + 1, COLOUR_FAINT, GLYPH_LINE);
        for (int column = 0; column < axis.columns; column++)
            draw_access_mark(plot, column, y, cells[column].read_bands & bands,
                             cells[column].write_bands & bands, is_aggregated[column]);
    }
    axis_draw(&axis, model,
              area_columns(area_rows(area, area.height - 1, 1), PLOT_MARGIN, plot.width));
}

void access_draw(struct pane *pane, struct area area)
{
    const struct access_list *access = pane->state;
    if (pane->list.count == 0) {
        const char *missing = label_missing_accesses(access->model);
        pane_draw_empty(area,
                        missing ? missing : "No accesses are in the range and match the filter.");
        return;
    }
    int plot_height =
        trace_has_addresses(access->model) ? MIN(area.height * 2 / 5, OFFSET_BANDS / 2) : 3;
    if (area.height < LOWEST_WITH_PLOT)
        plot_height = 0;
    const struct area rows = area_rows(area, 1, area.height - 1 - plot_height);
    draw_heading(access, area);
    for (size_t row = list_place(&pane->list, rows); list_shows(&pane->list, row); row++)
        draw_entry(access, row, list_line(&pane->list, row));
    if (plot_height)
        draw_plot(access, area_rows(area, area.height - plot_height, plot_height));
}
