/* Draws the selected row between those that produce what it reads, and those that read its results.
 */
#include "base/alloc.h"
#include "base/text.h"
#include "views/panes/dataflow/dataflow.h"

enum {
    WIDEST_SIDE = 72,
    WIDEST_NAME = 28
};

/* The flows to or from one row. */
struct neighbour {
    const struct flow *first;
    const struct flow *end;
    struct label name;
};

struct side_of_graph {
    bool outward;
    flow_list flows;
    VEC(struct neighbour) neighbours;
    int name_width;
    int lines; /* the last may count the rest */
    int top;
};

static struct side_of_graph list_side(const struct dataflow *dataflow, bool outward, int width,
                                      int height)
{
    struct side_of_graph side = {
        outward, .flows = dataflow_crossing(dataflow, pane_node(dataflow->pane), outward)};
    vec_each (const struct flow, flow, &side.flows) {
        if (flow == side.flows.items || flow[-1].carrier != flow->carrier ||
            flow_far_end(flow - 1, outward) != flow_far_end(flow, outward)) {
            const bool is_carried = flow->carrier != TREE_NONE;
            const struct label name = label_printf(
                "%s%s%.80s", is_carried ? view_glyph(dataflow->view, GLYPH_CARRIED) : "",
                is_carried ? " " : "",
                outline_label(&dataflow->outline, dataflow->model, flow_far_end(flow, outward),
                              MIN(width / 2, (int)WIDEST_NAME) - 2 * is_carried,
                              dataflow->view->utf8)
                    .text);
            vec_push(&side.neighbours, (struct neighbour){flow, flow, name});
            if (side.neighbours.count <= (size_t)height)
                side.name_width = MAX(side.name_width, text_width(name.text, dataflow->view->utf8));
        }
        vec_last(&side.neighbours)->end++;
    }
    side.lines = (int)MIN(side.neighbours.count, (size_t)height);
    return side;
}

/* Writes the buffers over a rule, and their bytes if there is room. */
static void draw_wire(const struct dataflow *dataflow, const struct neighbour *neighbour,
                      struct area wire)
{
    const bool utf8 = dataflow->view->utf8;
    draw_repeated(wire, 0, 0, wire.width, COLOUR_FAINT, glyph_text(GLYPH_RULE, utf8));
    uint64_t bytes = 0;
    bool is_estimate = false;
    size_t left = (size_t)(neighbour->end - neighbour->first);
    int x = 1;
    for (const struct flow *flow = neighbour->first; flow < neighbour->end; flow++, left--) {
        const int room = wire.width - x - 3 - (left > 1 ? (int)strlen(" +9") : 0);
        const struct label name =
            dataflow_buffer_label(dataflow, flow->group, x == 1 ? room : wire.width);
        if (text_width(name.text, utf8) > room)
            break;
        x = draw_text(wire, draw_text(wire, x, 0, COLOUR_PLAIN, " "), 0,
                      COLOUR_BOTH | (flow->group == dataflow->group ? STYLE_REVERSE : 0),
                      name.text);
        bytes = count_add(bytes, flow->bytes);
        is_estimate |= flow->is_estimate;
    }
    struct label rest = left ? label_printf(" +%zu ", left) : label_printf(" ");
    const struct label size =
        label_printf(" %s%.16s ", is_estimate ? "~" : "", number_size(bytes).text);
    if (!left && bytes != UNKNOWN && x + (int)strlen(size.text) < wire.width)
        rest = size;
    draw_text(wire, x, 0, COLOUR_FAINT, rest.text);
}

/* Where the wire of the line `at` meets the others. The selection is on the row `middle`. */
static void draw_junction(const struct side_of_graph *side, int at, int middle, bool utf8,
                          struct area line)
{
    const unsigned far = side->outward ? SIDE_RIGHT : SIDE_LEFT;
    const unsigned sides = (at ? SIDE_UP : 0U) | (at + 1 < side->lines ? SIDE_DOWN : 0U) |
                           (side->top + at == middle ? SIDE_LEFT | SIDE_RIGHT : far);
    draw_text(line, side->outward ? 0 : line.width - 1, 0, COLOUR_FAINT,
              glyph_junction(sides, utf8));
}

/* `area` ends, or for consumers starts, with the column in which the wires join. */
static void draw_side(const struct dataflow *dataflow, const struct side_of_graph *side, int middle,
                      struct area area)
{
    const bool utf8 = dataflow->view->utf8;
    const int wire_width = area.width - side->name_width - 2 - side->outward;
    for (int at = 0; at < side->lines; at++) {
        const struct area line = area_rows(area, side->top + at, 1);
        const struct area wire =
            area_columns(line, side->outward ? 1 : side->name_width + 1, wire_width);
        const size_t rest = side->neighbours.count - (size_t)at;
        const bool is_rest = at + 1 == side->lines && rest > 1;
        const struct label name =
            is_rest ? label_printf("%zu more", rest) : side->neighbours.items[at].name;
        if (is_rest)
            draw_repeated(wire, 0, 0, wire.width, COLOUR_FAINT, glyph_text(GLYPH_RULE, utf8));
        else
            draw_wire(dataflow, &side->neighbours.items[at], wire);
        const cell_style style = is_rest ? COLOUR_FAINT : COLOUR_PLAIN;
        if (side->outward)
            draw_text(line, draw_glyph(line, 1 + wire_width, 0, COLOUR_FAINT, GLYPH_ARROW) + 1, 0,
                      style, name.text);
        else
            draw_before(line, side->name_width, 0, style, name.text);
        draw_junction(side, at, middle, utf8, line);
    }
    if (!side->lines && side->outward)
        draw_text(area, 1, middle, COLOUR_FAINT, "(no consumer)");
    else if (!side->lines)
        draw_before(area, area.width - 1, middle, COLOUR_FAINT, "(no producer)");
}

void dataflow_draw_neighbours(const struct dataflow *dataflow, struct area area)
{
    const bool utf8 = dataflow->view->utf8;
    const struct label name = outline_label(&dataflow->outline, dataflow->model,
                                            pane_node(dataflow->pane), area.width / 5, utf8);
    const int centre = text_width(name.text, utf8) + 2;
    const int width = MIN((area.width - centre - 2) / 2, (int)WIDEST_SIDE);
    struct side_of_graph sides[] = {list_side(dataflow, false, width, area.height),
                                    list_side(dataflow, true, width, area.height)};
    const int middle = (MAX(MAX(sides[0].lines, sides[1].lines), 1) - 1) / 2;
    draw_text(area, 2 + width, middle, COLOUR_HEADING, name.text);
    for (struct side_of_graph *side = sides; side < sides + COUNT_OF(sides); side++) {
        side->top = middle - (MAX(side->lines, 1) - 1) / 2;
        draw_side(dataflow, side, middle,
                  area_columns(area, 1 + (side->outward ? width + centre : 0), width));
        vec_free(&side->flows);
        vec_free(&side->neighbours);
    }
}
