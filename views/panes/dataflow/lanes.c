/* Assigns a lane to each buffer, and draws the Dataflow pane. */
#include "base/alloc.h"
#include "views/panes/dataflow/dataflow.h"
#include "views/text/labels.h"

enum {
    NARROWEST_LANE = 3,
    WIDEST_LANE = 14,
    /* Names need this much, so narrower lanes put theirs on alternate rows. */
    NAME_WIDTH = 8,
    MOST_HEADING_ROWS = 3
};

/* A row shows its own uses, and those of its descendants while it is collapsed. */
static bool merges(const struct dataflow *dataflow, uint32_t node)
{
    return dataflow->tree.nodes.items[node].collapsed;
}

static void list_lane_spans(struct dataflow *dataflow)
{
    const struct tree *tree = &dataflow->tree;
    size_t *span_of = NEW_ARRAY(size_t, dataflow->model->buffers.count); /* index + 1 */
    dataflow->spans.count = 0;
    for (size_t row = 0; row < tree->rows.count; row++) {
        const uint32_t node = tree->rows.items[row];
        size_t at;
        for (const size_t end = dataflow_uses(dataflow, node, merges(dataflow, node), &at);
             at < end; at++) {
            const struct flow_use *use = &dataflow->uses.items[at];
            if (!span_of[use->buffer] &&
                (use->read || use->written || dataflow->pane->filter.length == 0)) {
                vec_push(&dataflow->spans,
                         (struct lane_span){.buffer = use->buffer, .first_row = row});
                span_of[use->buffer] = dataflow->spans.count;
            }
            if (span_of[use->buffer])
                dataflow->spans.items[span_of[use->buffer] - 1].last_row = row;
        }
    }
    free(span_of);
}

void dataflow_assign_lanes(struct dataflow *dataflow)
{
    list_lane_spans(dataflow);
    /* A lane is used again only when there is no room for another, and after a blank row. */
    VEC(size_t) free_from = {0};
    vec_each (struct lane_span, span, &dataflow->spans) {
        span->lane = free_from.count;
        for (size_t lane = 0;
             dataflow->spans.count > dataflow->lanes_that_fit && lane < free_from.count; lane++) {
            if (free_from.items[lane] <= span->first_row) {
                span->lane = lane;
                break;
            }
        }
        vec_extend(&free_from, span->lane + 1);
        free_from.items[span->lane] = span->last_row + 2;
    }
    dataflow->lane_count = free_from.count;
    dataflow->pane->list.count = dataflow->tree.rows.count;
    vec_free(&free_from);
}

const struct lane_span *dataflow_lane_span(const struct dataflow *dataflow, buffer_id buffer)
{
    vec_each (const struct lane_span, span, &dataflow->spans)
        if (span->buffer == buffer)
            return span;
    return NULL;
}

struct lane_layout {
    int width;
    int heading_rows;
    size_t shown;
};

static struct lane_layout lay_out(struct dataflow *dataflow, int room, int height)
{
    const size_t fit = (size_t)MAX(room / NARROWEST_LANE - 1, 1);
    if (fit != dataflow->lanes_that_fit) {
        dataflow->lanes_that_fit = fit;
        dataflow_assign_lanes(dataflow);
    }
    struct lane_layout layout = {.shown = MAX(MIN(dataflow->lane_count, fit), (size_t)1)};
    layout.width = MAX(MIN((room - 2) / (int)layout.shown, WIDEST_LANE), NARROWEST_LANE);
    layout.heading_rows =
        MIN((NAME_WIDTH + layout.width - 1) / layout.width, MOST_HEADING_ROWS + (height > 30));

    const struct lane_span *selected = dataflow_lane_span(dataflow, dataflow->buffer);
    dataflow->first_lane =
        MIN(dataflow->first_lane, dataflow->lane_count - MIN(dataflow->lane_count, layout.shown));
    if (selected && selected->lane < dataflow->first_lane)
        dataflow->first_lane = selected->lane;
    else if (selected && selected->lane >= dataflow->first_lane + layout.shown)
        dataflow->first_lane = selected->lane + 1 - layout.shown;
    return layout;
}

/* The column of a span's lane, or -1 if it is scrolled away. */
static int column_of(const struct dataflow *dataflow, const struct lane_layout *layout,
                     const struct lane_span *span)
{
    const size_t place = span->lane - dataflow->first_lane;
    return span->lane >= dataflow->first_lane && place < layout->shown ? (int)place * layout->width
                                                                       : -1;
}

static size_t distance_from(const struct lane_span *span, size_t row)
{
    return row < span->first_row ? span->first_row - row : row - MIN(row, span->last_row);
}

/* A lane that is used more than once is headed by the buffer nearest to the cursor. */
static void draw_headings(const struct dataflow *dataflow, const struct lane_layout *layout,
                          struct area area)
{
    const struct list *list = &dataflow->pane->list;
    const struct lane_span **nearest = NEW_ARRAY(const struct lane_span *, layout->shown);
    vec_each (const struct lane_span, span, &dataflow->spans) {
        const bool in_view =
            span->last_row >= list->top && span->first_row < list->top + (size_t)list->height;
        if (column_of(dataflow, layout, span) < 0 || !in_view)
            continue;
        const struct lane_span **best = &nearest[span->lane - dataflow->first_lane];
        if (!*best || distance_from(span, list->cursor) < distance_from(*best, list->cursor))
            *best = span;
    }
    for (size_t place = 0; place < layout->shown; place++) {
        if (!nearest[place])
            continue;
        const buffer_id buffer = nearest[place]->buffer;
        const int room = layout->width * layout->heading_rows - 1;
        const struct label name = label_buffer_within(dataflow->model, buffer, room);
        draw_within(area, (int)place * layout->width,
                    (int)(nearest[place]->lane % (size_t)layout->heading_rows), room,
                    buffer == dataflow->buffer ? COLOUR_SELECTED_BAR : COLOUR_HEADING, name.text);
    }
    free(nearest);
    if (dataflow->first_lane + layout->shown < dataflow->lane_count)
        draw_glyph(area, area.width - 1, area.height - 1, COLOUR_KEY, GLYPH_MORE_RIGHT);
}

static void draw_marks(const struct dataflow *dataflow, const struct lane_layout *layout,
                       size_t row, struct area line)
{
    const uint32_t node = dataflow->tree.rows.items[row];
    vec_each (const struct lane_span, span, &dataflow->spans) {
        const int x = column_of(dataflow, layout, span);
        if (x < 0 || distance_from(span, row) > 0)
            continue;
        const struct flow_use use =
            dataflow_use(dataflow, node, merges(dataflow, node), span->buffer);
        if (use.read || use.written)
            draw_access_mark(line, x, 0, use.read, use.written, false);
        else
            draw_glyph(line, x, 0, COLOUR_FAINT, GLYPH_LINE);
        if (use.carried)
            draw_glyph(line, x + 1, 0, COLOUR_BOTH, GLYPH_CARRIED);
        else if (use.written && !use.write_is_read)
            draw_text(line, x + 1, 0, COLOUR_WARNING, "!");
        if (row == dataflow->pane->list.cursor && span->buffer == dataflow->buffer)
            draw_restyle(line, x, 0, 1, COLOUR_SELECTED_BAR);
    }
}

static void draw_scope(const struct dataflow *dataflow, size_t row, struct area line)
{
    const struct model *model = dataflow->model;
    const uint32_t index = dataflow->tree.rows.items[row];
    const struct flow_node *node = &dataflow->nodes.items[index];
    const struct context *context = model_context(model, node->context);
    const struct label location =
        label_location(model, node->is_statements ? node->statement : context->site);
    const int x = tree_draw_indent(&dataflow->tree, index, line, 1, line.width / 3);
    const int spare =
        line.width - x - 1 -
        (int)strlen(node->is_statements ? "statements" : label_site(model, context->site).text);
    const int location_width = MIN((int)strlen(location.text), MAX(line.width * 2 / 5, spare));
    const int room = line.width - x - location_width - (location_width > 0);

    struct label name = node->is_statements ? label_printf("statements")
                                            : label_tail(label_site(model, context->site), room);
    if (!node->is_statements && context->iterations != UNKNOWN && context->calls)
        name = label_printf("%.64s %s%s", name.text, view_glyph(dataflow->view, GLYPH_TIMES),
                            number_compact(context->iterations / context->calls).text);
    const cell_style colour = node->is_statements ? COLOUR_FAINT : COLOUR_PLAIN;
    draw_within(line, x, 0, room, list_style(&dataflow->pane->list, row, colour), name.text);
    /* The line number matters more than the start of the file's name. */
    const size_t dropped = strlen(location.text) - (size_t)location_width;
    draw_before(line, line.width, 0, COLOUR_FAINT, location.text + dropped);
    if (dropped)
        draw_glyph(line, line.width - location_width, 0, COLOUR_FAINT, GLYPH_ELLIPSIS);
}

void dataflow_draw(struct pane *pane, struct area area)
{
    struct dataflow *dataflow = pane->state;
    if (dataflow->tree.rows.count == 0) {
        const char *missing = label_missing_dataflow(dataflow->model);
        pane_draw_empty(area,
                        missing ? missing : "No accesses are in the range and match the filter.");
        return;
    }
    const int tree_width = MIN(area.width / 2 - 2, MAX(38, area.width / 3));
    const struct area lanes = area_columns(area, tree_width + 2, area.width);
    const struct lane_layout layout = lay_out(dataflow, lanes.width, area.height);
    const struct area rows = area_rows(area, layout.heading_rows, area.height);
    const size_t top = list_place(&pane->list, rows);

    const int x = draw_text(area, 1, layout.heading_rows - 1, COLOUR_HEADING, "scope");
    draw_within(
        area, x + 2, layout.heading_rows - 1, tree_width - x - 2, COLOUR_FAINT,
        label_printf("%s carried  ! never read", view_glyph(pane->view, GLYPH_CARRIED)).text);
    if (dataflow->first_lane > 0)
        draw_glyph(area, tree_width, layout.heading_rows - 1, COLOUR_KEY, GLYPH_MORE_LEFT);
    draw_headings(dataflow, &layout, area_rows(lanes, 0, layout.heading_rows));
    for (size_t row = top; list_shows(&pane->list, row); row++) {
        const struct area line = list_line(&pane->list, row);
        draw_scope(dataflow, row, area_columns(line, 0, tree_width));
        draw_marks(dataflow, &layout, row, area_columns(line, tree_width + 2, line.width));
    }
}
