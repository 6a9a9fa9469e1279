/* The Dataflow pane's second layout. No two buffers on a screen share a lane. */
#include "views/panes/dataflow/dataflow.h"

enum {
    NARROWEST_LANE = 4,
    WIDEST_LANE = 14
};

lane_list dataflow_lanes(const struct dataflow *dataflow)
{
    const struct list *list = &dataflow->pane->list;
    struct map has_lane = {0};
    lane_list lanes = {0};
    for (size_t row = list->top; list_shows(list, row); row++) {
        const uint32_t node = dataflow->outline.tree.rows.items[row];
        outline_uses uses = dataflow_row_has_uses(dataflow, node) ? dataflow_uses(dataflow, node)
                                                                  : (outline_uses){0};
        vec_each (const struct outline_use, use, &uses) {
            if (!map_get(&has_lane, use->group))
                vec_push(&lanes, use->group);
            map_set(&has_lane, use->group, 1);
        }
        vec_free(&uses);
    }
    map_free(&has_lane);
    return lanes;
}

static bool is_carried(const struct dataflow *dataflow, uint32_t node, buffer_group_id group)
{
    vec_each (const struct flow, flow, &dataflow->flows)
        if (flow->group == group &&
            (flow->carrier == node || (dataflow_row_has_uses(dataflow, node) &&
                                       outline_holds(&dataflow->outline, node, flow->carrier))))
            return true;
    return false;
}

/* `lane` starts at the lane's column, on the first row in view. The lane ends with its last use. */
static void draw_lane(const struct dataflow *dataflow, buffer_group_id group, struct area lane)
{
    const struct list *list = &dataflow->pane->list;
    int drawn = 0;
    for (int y = 0; list_shows(list, list->top + (size_t)y); y++) {
        const uint32_t node = dataflow->outline.tree.rows.items[list->top + (size_t)y];
        const struct outline_use use = dataflow_row_has_uses(dataflow, node)
                                           ? outline_use_of(&dataflow->outline, node, group)
                                           : (struct outline_use){0};
        if (use.written && !use.write_is_read)
            draw_text(lane, 1, y, COLOUR_HEADING, "!");
        else if (is_carried(dataflow, node, group))
            draw_glyph(lane, 1, y, COLOUR_BOTH, GLYPH_CARRIED);
        if (!use.read && !use.written)
            continue;
        for (; drawn < y; drawn++)
            draw_glyph(lane, 0, drawn, COLOUR_FAINT, GLYPH_LINE);
        draw_access_mark(lane, 0, drawn++, use.read, use.written, false);
    }
    if (group == dataflow->group)
        draw_restyle(lane, 0, (int)(list->cursor - list->top), 1, COLOUR_SELECTED_BAR);
}

void dataflow_draw_lanes(struct dataflow *dataflow, struct area area, int heading_rows)
{
    lane_list lanes = dataflow_lanes(dataflow);
    /* The last names need the room of the lanes that would follow. */
    const size_t fit = (size_t)MAX(area.width / NARROWEST_LANE - heading_rows + 1, 1);
    const size_t shown = MIN(lanes.count, fit);
    const int width = MIN(area.width / ((int)shown + heading_rows - 1), (int)WIDEST_LANE);
    size_t *first = &dataflow->first_lane;
    *first = MIN(*first, lanes.count - shown);
    for (size_t at = 0; at < lanes.count; at++)
        if (lanes.items[at] == dataflow->group)
            *first = MIN(MAX(*first + shown, at + 1) - shown, at);

    for (size_t at = 0; at < shown; at++) {
        const buffer_group_id group = lanes.items[*first + at];
        const struct area lane = area_columns(area, (int)at * width, area.width);
        draw_text(lane, 0, (int)at % heading_rows,
                  group == dataflow->group ? COLOUR_SELECTED_BAR : COLOUR_HEADING,
                  dataflow_buffer_label(dataflow, group, width * heading_rows - 1).text);
        draw_lane(dataflow, group, area_rows(lane, heading_rows, area.height));
    }
    if (*first + shown < lanes.count)
        draw_glyph(area, area.width - 1, heading_rows, COLOUR_KEY, GLYPH_MORE_RIGHT);
    if (*first)
        draw_glyph(area, 0, heading_rows - 1, COLOUR_KEY, GLYPH_MORE_LEFT);
    vec_free(&lanes);
}
