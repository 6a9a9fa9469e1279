#include "tui/explorer/pager.h"

#include "base/text.h"

enum {
    WIDEST_TEXT = 120,
    HANGING_INDENT = 4
};

struct bytes *pager_open(struct pager *pager)
{
    pager_close(pager);
    pager->open = true;
    return &pager->text;
}

void pager_close(struct pager *pager)
{
    bytes_free(&pager->text);
    *pager = (struct pager){0};
}

void pager_act(struct pager *pager, enum action action)
{
    if (action == ACTION_BACK || action == ACTION_CLOSE || action == ACTION_ENTER)
        pager_close(pager);
    else
        list_move(&pager->scroll, action == ACTION_FOLD ? ACTION_PAGE_DOWN : action);
}

/* Draws the lines from `top` on, and returns how many there are in all. */
static size_t draw_lines(struct pager *pager, struct area area, size_t top)
{
    struct bytes piece = {0};
    size_t count = 0;
    for (struct slice rest = bytes_slice(&pager->text); rest.length;) {
        struct slice line = slice_take_until(&rest, '\n');
        const bool indented = slice_starts_with(line, " ");
        const cell_style colour =
            slice_ends_with(line, ":") && !indented ? COLOUR_HEADING : COLOUR_PLAIN;
        int x = 0;
        do {
            bytes_assign(&piece, text_take_line(&line, area.width - x, area.canvas->utf8));
            if (count >= top && count - top < (size_t)area.height)
                draw_text(area, x, (int)(count - top), colour, bytes_string(&piece));
            count++;
            x = indented ? HANGING_INDENT : 0;
        } while (line.length);
    }
    bytes_free(&piece);
    return count;
}

void pager_draw(struct pager *pager, struct area area)
{
    const struct area text = area_columns(area, 1, MIN(area.width - 1, WIDEST_TEXT));
    const size_t lines = draw_lines(pager, area_rows(text, 0, 0), 0);
    struct list *scroll = &pager->scroll;
    scroll->height = area.height;
    scroll->count = lines - MIN(lines, (size_t)area.height) + 1;
    scroll->cursor = MIN(scroll->cursor, scroll->count - 1);
    draw_lines(pager, text, scroll->cursor);
    list_draw_marks(&(struct list){.count = lines, .cursor = SIZE_MAX, .top = scroll->cursor},
                    area);
}
