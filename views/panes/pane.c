#include "views/panes/pane.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void view_say(struct view *view, const char *format, ...)
{
    char message[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    bytes_assign(&view->message, slice_of(message));
}

struct query view_query(const struct view *view)
{
    return (struct query){.range = view->range,
                          .tracks = view->tracks,
                          .event = view->event,
                          .latencies = view->latencies,
                          .all = view->show_all};
}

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

void list_scroll(struct list *list, int height)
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

bool list_row_at(const struct list *list, int x, int y, size_t *row)
{
    *row = list->top + (size_t)(y - list->area.y);
    return area_holds(list->area, x, y) && *row < list->count;
}

void list_draw_marks(struct list *list, struct area rows)
{
    list->area = rows;
    if (list->top > 0)
        draw_glyph(rows, 0, 0, INK_FAINT, GLYPH_MORE_ABOVE);
    if (list->top + (size_t)rows.height < list->count)
        draw_glyph(rows, 0, rows.height - 1, INK_FAINT, GLYPH_MORE_BELOW);
    if (list->cursor < list->count)
        draw_text(rows, 0, (int)(list->cursor - list->top), INK_HEADING, ">");
}

bool pane_shows(struct pane *pane, const char *text)
{
    return pane->filter.length == 0 || text_matches(text, bytes_string(&pane->filter));
}

void pane_draw_empty(struct area area, const char *reason)
{
    enum {
        WIDEST = 72
    };
    draw_paragraph(
        area_columns(area_rows(area, area.height > 4, area.height), 2, MIN(area.width - 3, WIDEST)),
        INK_PLAIN, reason);
}

void draw_access_mark(struct area area, int x, int y, bool read, bool written, cell_style added)
{
    if (read && written)
        draw_text(area, x, y, INK_BOTH | added, "X");
    else if (read || written)
        draw_text(area, x, y, (read ? INK_READ : INK_WRITE) | added, read ? "R" : "W");
}

struct match pane_search_among(struct pane *pane,
                               bool (*matches)(struct pane *, size_t, const char *), size_t count,
                               const char *pattern, enum search_step step, size_t *current)
{
    VEC(size_t) found = {0};
    size_t passed = 0; /* the matches that a forward search leaves behind */
    for (size_t at = 0; at < count; at++) {
        if (!matches(pane, at, pattern))
            continue;
        vec_push(&found, at);
        passed += at < *current || (at == *current && step == SEARCH_FORWARD);
    }
    struct match match = {.count = found.count};
    if (found.count) {
        match.number =
            (step == SEARCH_BACKWARD ? passed + found.count - 1 : passed) % found.count + 1;
        *current = found.items[match.number - 1];
    }
    vec_free(&found);
    return match;
}

struct match pane_search_rows(struct pane *pane,
                              bool (*matches)(struct pane *, size_t, const char *),
                              const char *pattern, enum search_step step)
{
    const struct match match =
        pane_search_among(pane, matches, pane->list.count, pattern, step, &pane->list.cursor);
    if (match.count)
        pane->type->select(pane);
    return match;
}
