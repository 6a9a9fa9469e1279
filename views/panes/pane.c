#include "views/panes/pane.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"
#include "views/draw/axis.h"

void view_say(struct view *view, const char *format, ...)
{
    char message[ERROR_MESSAGE_SIZE];
    FORMAT_INTO(message, format);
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

void view_show_in_timeline(struct view *view, struct interval when)
{
    if (when.end > when.start)
        view->window = window_around(when, (struct interval){0, view->model->overview.end + 1});
    view->wanted_pane = ACTION_TIMELINE;
}

bool pane_has_no_tab(const struct view *view)
{
    (void)view;
    return false;
}

void pane_open(struct pane *pane, int height)
{
    if (pane->state)
        return;
    pane->list.height = height;
    if (pane->type->state_size)
        pane->state = alloc_zeroed(1, pane->type->state_size);
    if (pane->type->open)
        pane->type->open(pane);
}

bool pane_has_selection(const struct pane *pane)
{
    return pane->list.count || !pane->type->needs_rows;
}

const struct key_hint *pane_hints(struct pane *pane)
{
    return pane->type->hints_now && pane_has_selection(pane) ? pane->type->hints_now(pane)
                                                             : pane->type->hints;
}

void pane_refresh(struct pane *pane)
{
    if (pane->type->refresh)
        pane->type->refresh(pane);
}

void pane_use(struct pane *pane)
{
    pane->view->was_used = true;
    const size_t cursor = pane->list.cursor;
    if (pane->is_partial) {
        pane_refresh(pane);
        pane->list.cursor = MIN(cursor, MAX(pane->list.count, 1) - 1);
    }
}

void pane_close(struct pane *pane)
{
    if (pane->state && pane->type->close)
        pane->type->close(pane);
    if (pane->type->state_size)
        free(pane->state);
    *pane = (struct pane){.type = pane->type, .view = pane->view, .filter = pane->filter};
}

void pane_go_to_row(struct pane *pane, size_t row)
{
    if (pane->tree)
        pane->list.count = pane->tree->rows.count;
    pane->list.cursor = row;
    if (row < pane->list.count && pane->type->select)
        pane->type->select(pane);
}

void pane_go_to_node(struct pane *pane, uint32_t node)
{
    pane_go_to_row(pane, tree_reveal(pane->tree, node));
}

bool pane_act(struct pane *pane, enum action action)
{
    if (pane->type->act && pane_has_selection(pane) && pane->type->act(pane, action))
        return true;
    const size_t cursor = pane->list.cursor;
    const bool can_collapse = pane->tree && pane->list.count;
    if (can_collapse && action == ACTION_FOLD)
        pane_go_to_row(pane, tree_toggle(pane->tree, cursor));
    else if (can_collapse && action == ACTION_FOLD_ALL)
        pane_go_to_row(pane, tree_toggle_all(pane->tree, cursor));
    else if (!list_move(&pane->list, action))
        return false;
    else if (pane->list.cursor != cursor)
        pane_go_to_row(pane, pane->list.cursor);
    return true;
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
        COLOUR_PLAIN, reason);
}

void draw_access_mark(struct area area, int x, int y, bool read, bool written, bool is_aggregated)
{
    if (read && written)
        draw_text(area, x, y, COLOUR_BOTH, is_aggregated ? "x" : "X");
    else if (read)
        draw_text(area, x, y, COLOUR_READ, is_aggregated ? "r" : "R");
    else if (written)
        draw_text(area, x, y, COLOUR_WRITE, is_aggregated ? "w" : "W");
}

struct match pane_search_among(struct pane *pane, match_test matches, size_t count,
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

struct match pane_search_rows(struct pane *pane, match_test matches, const char *pattern,
                              enum search_step step)
{
    const size_t count = pane->tree ? pane->tree->nodes.count : pane->list.count;
    size_t current = pane->tree && count ? pane_node(pane) : pane->list.cursor;
    const struct match match = pane_search_among(pane, matches, count, pattern, step, &current);
    if (match.count && pane->tree)
        pane_go_to_node(pane, (uint32_t)current);
    else if (match.count)
        pane_go_to_row(pane, current);
    if (match.count)
        list_bring_forward(&pane->list);
    return match;
}

struct match pane_search(struct pane *pane, const char *pattern, enum search_step step)
{
    return pane->type->search ? pane->type->search(pane, pattern, step)
                              : pane_search_rows(pane, pane->type->matches, pattern, step);
}
