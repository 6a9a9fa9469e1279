#include "views/panes/list.h"

bool list_move(struct list *list, enum action action)
{
    const size_t last = list->count - (list->count > 0);
    const size_t page = (size_t)MAX(list->height - 1, 1);
    if (action == ACTION_UP || action == ACTION_PAGE_UP)
        list->cursor -= MIN(list->cursor, action == ACTION_UP ? 1 : page);
    else if (action == ACTION_DOWN || action == ACTION_PAGE_DOWN)
        list->cursor = MIN(list->cursor + (action == ACTION_DOWN ? 1 : page), last);
    else if (action == ACTION_FIRST || action == ACTION_LAST)
        list->cursor = action == ACTION_FIRST ? 0 : last;
    else
        return false;
    return true;
}

static void scroll(struct list *list, int height)
{
    const size_t shown = (size_t)MAX(height, 1);
    list->height = height;
    list->top = MIN(list->top, list->count - MIN(list->count, shown));
    if (list->cursor >= list->count)
        return;
    if (list->cursor < list->top)
        list->top = list->cursor;
    else if (list->cursor >= list->top + shown)
        list->top = list->cursor + 1 - shown;
}

void list_bring_forward(struct list *list)
{
    const size_t page = (size_t)MAX(list->height, 1);
    if (list->cursor < list->top || list->cursor - list->top > page / 2)
        list->top = list->cursor - MIN(list->cursor, page / 4);
}

void list_draw_marks(struct list *list, struct area rows)
{
    list->area = rows;
    if (list->top > 0)
        draw_glyph(rows, 0, 0, COLOUR_FAINT, GLYPH_MORE_ABOVE);
    if (list->top + (size_t)rows.height < list->count)
        draw_glyph(rows, 0, rows.height - 1, COLOUR_FAINT, GLYPH_MORE_BELOW);
    if (list->cursor < list->count)
        draw_text(rows, 0, (int)(list->cursor - list->top), COLOUR_HEADING, ">");
}

size_t list_place(struct list *list, struct area rows)
{
    scroll(list, rows.height);
    list_draw_marks(list, rows);
    return list->top;
}

bool list_shows(const struct list *list, size_t row)
{
    return row < list->count && row - list->top < (size_t)list->area.height;
}

struct area list_line(const struct list *list, size_t row)
{
    return area_rows(list->area, (int)(row - list->top), 1);
}

cell_style list_style(const struct list *list, size_t row, cell_style usual)
{
    return row == list->cursor ? COLOUR_SELECTED_BAR : usual;
}

bool list_row_at(const struct list *list, int x, int y, size_t *row)
{
    *row = list->top + (size_t)(y - list->area.y);
    return area_holds(list->area, x, y) && *row < list->count;
}

void put_column(struct column_line *line, int width, cell_style style, const char *text)
{
    line->x += width;
    draw_before(line->area, line->x, 0, style, text);
}

void put_heading(struct column_line *line, int width, bool sorts, const char *text)
{
    put_column(line, width, COLOUR_HEADING | (sorts ? STYLE_UNDERLINE : 0), text);
}
