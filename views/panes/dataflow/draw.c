/* Draws the Dataflow pane's rows: each scope, its time, and what it reads and writes. */
#include "base/text.h"
#include "views/panes/dataflow/dataflow.h"
#include "views/text/labels.h"

enum {
    TIME_WIDTH = 6,
    WIDEST_NAME = 44,
    WIDEST_BUFFER = 24,
    LOCATION_WIDTH = 28,
    NARROWEST_WITH_LOCATIONS = 140,
    LANE_HEADING_ROWS = 3,
    LOWEST_WITH_GRAPH = 12
};

struct label dataflow_buffer_label(const struct dataflow *dataflow, buffer_group_id group,
                                   int width)
{
    return buffer_names_label(&dataflow->names, dataflow->model, group, MIN(width, WIDEST_BUFFER),
                              dataflow->view->utf8);
}

/* Where the columns start. */
struct columns {
    uint32_t outdent; /* the depth of the outermost row in view */
    int name_end;
    int location;
    int reads;
    int writes;
};

static struct label name_of(const struct dataflow *dataflow, uint32_t node, int width)
{
    const struct outline *outline = &dataflow->outline;
    const bool utf8 = dataflow->view->utf8;
    const struct label name = outline_label(outline, dataflow->model, node, width, utf8);
    const struct label counted = label_printf(
        "%.64s%.24s", name.text, outline_trips(outline, dataflow->model, node, utf8).text);
    return text_width(counted.text, utf8) <= width ? counted : name;
}

static struct columns lay_out(const struct dataflow *dataflow, int width)
{
    const struct tree *tree = &dataflow->outline.tree;
    const struct list *list = &dataflow->pane->list;
    struct columns columns = {.outdent = UINT32_MAX};
    int widest = (int)strlen(" kernel");
    for (size_t row = list->top; list_shows(list, row); row++)
        columns.outdent = MIN(columns.outdent, tree->nodes.items[tree->rows.items[row]].depth);
    for (size_t row = list->top; list_shows(list, row); row++) {
        const uint32_t node = tree->rows.items[row];
        const uint32_t indent = MIN(tree->nodes.items[node].depth - columns.outdent, 32U);
        widest = MAX(widest, 3 + (int)indent +
                                 text_width(name_of(dataflow, node, WIDEST_NAME).text,
                                            dataflow->view->utf8));
    }
    /* In steps, so that scrolling seldom moves the columns. */
    columns.name_end = MIN((widest + 3) / 4 * 4, MIN(width / 3, (int)WIDEST_NAME));
    columns.location = columns.name_end + (dataflow->times.of_context ? TIME_WIDTH : 0) + 2;
    columns.reads = columns.location + (width >= NARROWEST_WITH_LOCATIONS ? LOCATION_WIDTH : 0);
    columns.writes = columns.reads + (width - columns.reads) * 4 / 7;
    return columns;
}

/* As many whole names as fit, and the number of the rest. */
static void draw_buffers(const struct dataflow *dataflow, const outline_uses *uses, bool written,
                         bool is_selected, struct area room)
{
    size_t left = 0;
    vec_each (const struct outline_use, use, uses)
        left += written ? use->written : use->read;
    int x = 0;
    vec_each (const struct outline_use, use, uses) {
        if (!(written ? use->written : use->read))
            continue;
        const bool is_unread = written && !use->write_is_read;
        const int kept =
            is_unread + (left > 1 ? (int)strlen(label_printf(" +%zu", left - 1).text) : 0);
        const struct label name =
            dataflow_buffer_label(dataflow, use->group, x ? WIDEST_BUFFER : room.width - kept);
        if (x + text_width(name.text, dataflow->view->utf8) + kept > room.width)
            break;
        const cell_style style = (written ? COLOUR_WRITE : COLOUR_READ) |
                                 (is_selected && use->group == dataflow->group ? STYLE_REVERSE : 0);
        x = draw_text(room, x, 0, style, name.text);
        x = draw_text(room, x, 0, COLOUR_HEADING, is_unread ? "!" : "") + 1;
        left--;
    }
    if (left)
        draw_text(room, x, 0, COLOUR_FAINT, label_printf("+%zu", left).text);
}

static void draw_row(const struct dataflow *dataflow, const struct columns *columns, size_t row)
{
    const struct list *list = &dataflow->pane->list;
    const struct tree *tree = &dataflow->outline.tree;
    const uint32_t index = tree->rows.items[row];
    const struct outline_node *node = &dataflow->outline.nodes.items[index];
    const struct area line = list_line(list, row);
    const int indent = (int)MIN(tree->nodes.items[index].depth - columns->outdent,
                                (uint32_t)columns->name_end / 3);
    if (!tree_is_leaf(tree, index))
        draw_glyph(line, 1 + indent, 0, COLOUR_FAINT,
                   tree->nodes.items[index].collapsed ? GLYPH_COLLAPSED : GLYPH_EXPANDED);
    draw_text(line, 3 + indent, 0,
              list_style(list, row,
                         dataflow_row_has_uses(dataflow, index) ? COLOUR_PLAIN : COLOUR_HEADING),
              name_of(dataflow, index, columns->name_end - indent - 3).text);
    if (dataflow->times.of_context && !node->is_statements)
        draw_before(
            line, columns->location - 2, 0, COLOUR_PLAIN,
            scope_times_share(&dataflow->times, dataflow->times.of_context[node->context].inclusive)
                .text);
    if (columns->reads > columns->location)
        draw_text(
            line, columns->location, 0, COLOUR_FAINT,
            label_tail(label_location(dataflow->model, node->place), LOCATION_WIDTH - 2).text);
    if (dataflow->shows_lanes || !dataflow_row_has_uses(dataflow, index))
        return;
    outline_uses uses = dataflow_uses(dataflow, index);
    draw_buffers(dataflow, &uses, false, row == list->cursor,
                 area_columns(line, columns->reads, columns->writes - columns->reads - 2));
    draw_buffers(dataflow, &uses, true, row == list->cursor,
                 area_columns(line, columns->writes, line.width));
    vec_free(&uses);
}

static void draw_heading(const struct dataflow *dataflow, const struct columns *columns,
                         struct area line)
{
    draw_text(line, 1, 0, COLOUR_HEADING, "kernel");
    if (dataflow->times.of_context)
        draw_before(line, columns->location - 2, 0, COLOUR_HEADING,
                    scope_times_heading(&dataflow->times));
    if (columns->reads > columns->location)
        draw_text(line, columns->location, 0, COLOUR_HEADING, "where");
    if (dataflow->shows_lanes)
        return;
    draw_text(line, columns->reads, 0, COLOUR_HEADING, "reads");
    draw_text(line, columns->writes, 0, COLOUR_HEADING, "writes");
}

/* Where in the program the rows are, and what the marks mean. */
static void draw_path(const struct dataflow *dataflow, struct area line)
{
    const struct tree *tree = &dataflow->outline.tree;
    const int end = draw_before(line, line.width - 1, 0, COLOUR_FAINT,
                                label_printf("%s earlier iteration  ! never read",
                                             view_glyph(dataflow->view, GLYPH_CARRIED))
                                    .text);
    struct bytes path = {0};
    outline_append_path(&dataflow->outline, dataflow->model,
                        tree->nodes.items[tree->rows.items[dataflow->pane->list.top]].parent,
                        TREE_NONE, end - (int)strlen(" in   "), dataflow->view->utf8, &path);
    if (path.length)
        draw_text(line, draw_text(line, 1, 0, COLOUR_FAINT, "in "), 0, COLOUR_PLAIN,
                  bytes_string(&path));
    bytes_free(&path);
}

void dataflow_draw(struct pane *pane, struct area area)
{
    struct dataflow *dataflow = pane->state;
    if (pane->list.count == 0) {
        const char *missing = label_missing_dataflow(dataflow->model);
        pane_draw_empty(area,
                        missing ? missing : "No accesses are in the range and match the filter.");
        return;
    }
    const int heading_rows = dataflow->shows_lanes ? LANE_HEADING_ROWS : 1;
    const int body = area.height - 1 - heading_rows;
    const int for_graph = dataflow->shows_lanes || area.height < LOWEST_WITH_GRAPH ? 0 : body / 3;
    const int row_count = (int)MIN(pane->list.count, (size_t)MAX(body - for_graph, 0));
    list_place(&pane->list, area_rows(area, 1 + heading_rows, row_count));

    const struct columns columns = lay_out(dataflow, area.width);
    draw_path(dataflow, area_rows(area, 0, 1));
    draw_heading(dataflow, &columns, area_rows(area, heading_rows, 1));
    for (size_t row = pane->list.top; list_shows(&pane->list, row); row++)
        draw_row(dataflow, &columns, row);
    if (dataflow->shows_lanes)
        dataflow_draw_lanes(
            dataflow, area_columns(area_rows(area, 1, area.height), columns.reads, area.width),
            heading_rows);
    else if (for_graph)
        dataflow_draw_neighbours(dataflow,
                                 area_rows(area, 2 + heading_rows + row_count, area.height));
}
