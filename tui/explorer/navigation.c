/* Which panes are shown, the jump list, and marks. */
#include <ctype.h>

#include "tui/explorer/explorer.h"

enum {
    MAX_JUMPS = 100
};

struct pane *explorer_pane(struct explorer *explorer, enum action action)
{
    for (size_t at = 0; at < explorer->pane_count; at++)
        if (explorer->panes[at].type->action == action)
            return &explorer->panes[at];
    return NULL;
}

struct pane *explorer_next_pane(struct explorer *explorer, bool forward)
{
    const size_t count = explorer->pane_count;
    size_t at = (size_t)(explorer->active - explorer->panes);
    do
        at = (at + (forward ? 1 : count - 1)) % count;
    while (explorer->panes[at].is_hidden);
    return &explorer->panes[at];
}

static void refresh(const struct explorer *explorer, struct pane *pane)
{
    pane_open(pane, explorer->height - FRAME_ROWS);
    pane_refresh(pane);
}

void explorer_show(struct explorer *explorer, struct pane *pane)
{
    pager_close(&explorer->pager);
    if (pane == explorer->beside) {
        explorer->beside = explorer->active;
        explorer->active_is_second = !explorer->active_is_second;
    }
    explorer->active = pane;
    pane->is_hidden = false;
    refresh(explorer, pane);
}

void explorer_toggle_split(struct explorer *explorer)
{

    explorer->beside = explorer->beside ? NULL : explorer_next_pane(explorer, true);
    explorer->active_is_second = false;
}

void explorer_update_beside(struct explorer *explorer)
{
    /* The other pane follows the selection, and must not change it or set a message. */
    struct view *view = &explorer->view;
    const struct selection selection = view->selection;
    const struct bytes message = view->message;
    if (!explorer->beside)
        return;
    view->message = (struct bytes){0};
    refresh(explorer, explorer->beside);
    bytes_free(&view->message);
    view->message = message;
    view->selection = selection;
}

struct view_state explorer_view_state(const struct explorer *explorer)
{
    const struct view *view = &explorer->view;
    return (struct view_state){explorer->active->type->action, view->selection, view->range,
                               view->window};
}

static void restore_view_state(struct explorer *explorer, const struct view_state *place)
{
    struct pane *pane = explorer_pane(explorer, place->pane);
    explorer_show(explorer,
                  pane ? pane : explorer->active); /* Opening a pane may move the window. */
    explorer->view.selection = place->selection;
    explorer->view.range = place->range;
    explorer->view.window = place->window;
    refresh(explorer, explorer->active);
}

void explorer_note_jump(struct explorer *explorer, const struct view_state *from)
{
    const struct view_state now = explorer_view_state(explorer);
    if (now.pane == from->pane && now.selection.at == from->selection.at &&
        now.selection.context == from->selection.context &&
        now.selection.buffer == from->selection.buffer &&
        memcmp(&now.window, &from->window, sizeof now.window) == 0)
        return;
    if (explorer->jump_list.count == MAX_JUMPS)
        memmove(explorer->jump_list.items, explorer->jump_list.items + 1,
                --explorer->jump_list.count * sizeof *from);
    vec_push(&explorer->jump_list, *from);
}

void explorer_go_to_previous(struct explorer *explorer)
{
    if (explorer->jump_list.count)
        restore_view_state(explorer, &explorer->jump_list.items[--explorer->jump_list.count]);
    else
        view_say(&explorer->view, "There is no earlier view.");
}

static bool end_work_on_stores(const struct view *view)
{
    const bool baseline_stopped = view->baseline && store_end_work(view->baseline);
    return store_end_work(view->store) || baseline_stopped;
}

/* Any pane may have cached partial results, except the timeline, which validates its own. */
static void drop_results(struct pane *pane)
{
    if (pane && pane->type->action != ACTION_TIMELINE)
        pane_close(pane);
}

bool explorer_end_work(struct explorer *explorer, const struct view_state *began)
{
    struct view *view = &explorer->view;
    bool stopped = false;
    while (end_work_on_stores(view)) {
        /* Showing a pane whose results were dropped would start the same work again. */
        struct pane *earlier = explorer_pane(explorer, began->pane);
        if (stopped || earlier == explorer->active || earlier == explorer->beside)
            earlier = explorer_pane(explorer, ACTION_TIMELINE);
        drop_results(explorer->active);
        drop_results(explorer->beside);
        explorer->beside = NULL;
        view->selection = began->selection;
        view->range = began->range;
        view->window = began->window;
        explorer_show(explorer, earlier);
        stopped = true;
    }
    if (stopped)
        view_say(view, "Stopped.");
    return stopped;
}

void explorer_use_mark(struct explorer *explorer, enum action action, key_press key)
{
    struct view *view = &explorer->view;
    struct view_state place = explorer_view_state(explorer);
    struct error error = {0};
    if (key > INT8_MAX || !isalnum((int)key))
        return;
    if (action == ACTION_SET_MARK && mark_save(view->model, (char)key, &place, &error))
        view_say(view, "Mark %c is set.", (char)key);
    else if (action == ACTION_GO_TO_MARK && mark_load(view->model, (char)key, &place, &error))
        restore_view_state(explorer, &place);
    else
        view_say(view, "%s", error.message);
}

void explorer_click(struct explorer *explorer, int x, int y)
{
    for (size_t at = 0; at < explorer->pane_count; at++)
        if (area_holds(explorer->tabs[at], x, y))
            explorer_show(explorer, &explorer->panes[at]);
    if (explorer->beside && area_holds(explorer->beside_area, x, y))
        explorer_show(explorer, explorer->beside);
    else if (explorer->pager.open || !area_holds(explorer->active_area, x, y))
        return;

    struct pane *pane = explorer->active;
    size_t row;
    if (pane->type->click)
        pane->type->click(pane, x, y);
    else if (list_row_at(&pane->list, x, y, &row))
        pane_go_to_row(pane, row);
}
