/* Where the ranks of a running or killed job are. */
#include "views/now/now.h"

#include "base/text.h"
#include "views/panes/pane.h"
#include "views/text/details.h"
#include "views/text/labels.h"

enum {
    LISTED_RANKS = 256
};

static bool applies(const struct view *view)
{
    return view->is_following || view->model->thread_states.count;
}

static bool is_urgent(const struct view *view)
{
    struct waits waits = waits_compute(view->model);
    const bool is_deadlocked = waits.cycle.count > 0;
    waits_free(&waits);
    return view->is_following || is_deadlocked;
}

static void close_pane(struct pane *pane)
{
    now_free(pane->state);
}

static const struct now_row *row_at(const struct pane *pane, size_t row)
{
    return &((const struct now *)pane->state)->rows.items[row];
}

static bool matches(const struct model *model, const struct now_row *row, const char *pattern)
{
    struct bytes text = {0};
    now_append_members(model, row, SIZE_MAX, &text);
    bytes_append_byte(&text, ' ');
    now_append_activity(model, row, &text);
    if (row->state) {
        bytes_printf(&text, " %s ", label_location(model, row->state->where.place).text);
        details_append_stack(model, row->state->where.context, false, INT32_MAX, &text);
    }
    const bool found = text_matches(bytes_string(&text), pattern);
    bytes_free(&text);
    return found;
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    return matches(pane->view->model, row_at(pane, row), pattern);
}

static bool holds_selection(const struct view *view, const struct now_row *row)
{
    vec_each (const process_id, id, &row->members)
        if (*id == model_track(view->model, view->selection.track)->process)
            return true;
    return false;
}

/* A rank stays selected as others join its row. */
static void select_row(struct pane *pane)
{
    struct view *view = pane->view;
    const struct now_row *row = row_at(pane, pane->list.cursor);
    const struct thread_state state = row->state ? *row->state : (struct thread_state){0};
    view->selection = (struct selection){.context = state.where.context,
                                         .site = state.where.place,
                                         .track = holds_selection(view, row) ? view->selection.track
                                                                             : state.track,
                                         .at = UNKNOWN};
}

static void refresh(struct pane *pane)
{
    struct now *now = pane->state;
    const struct view *view = pane->view;
    const struct query query = view_query(view);
    now_free(now);
    *now = now_compute(view->model, &query);
    size_t kept = 0;
    size_t cursor = pane->list.cursor;
    vec_each (struct now_row, row, &now->rows) {
        if (pane->filter.length && !matches(view->model, row, bytes_string(&pane->filter))) {
            vec_free(&row->members);
            continue;
        }
        cursor = holds_selection(view, row) ? kept : cursor;
        now->rows.items[kept++] = *row;
    }
    pane->list.count = now->rows.count = kept;
    pane_go_to_row(pane, cursor < kept ? cursor : 0);
}

static void draw(struct pane *pane, struct area area)
{
    const struct now *now = pane->state;
    struct bytes sentence = {0};
    int y = 0;
    for (struct slice rest = bytes_slice(&now->heading); rest.length;) {
        bytes_assign(&sentence, slice_take_until(&rest, '\n'));
        const bool is_alarm = slice_starts_with(bytes_slice(&sentence), "Deadlock");
        y += draw_paragraph(area_columns(area_rows(area, y, area.height), 1, area.width - 1),
                            is_alarm ? COLOUR_WARNING | STYLE_BOLD : COLOUR_PLAIN,
                            bytes_string(&sentence));
    }
    bytes_free(&sentence);
    if (!pane->list.count)
        return;
    y = MIN(y + 1, area.height - 2);
    const struct now_columns columns = now_draw_columns(now, area_rows(area, y, 1));
    for (size_t row = list_place(&pane->list, area_rows(area, y + 1, area.height));
         list_shows(&pane->list, row); row++)
        now_draw_row(now, &columns, row_at(pane, row), list_line(&pane->list, row),
                     list_style(&pane->list, row, COLOUR_PLAIN));
}

static void describe(struct pane *pane, struct status *status)
{
    const struct model *model = pane->view->model;
    const struct now_row *row = row_at(pane, pane->list.cursor);
    const process_id first = row->members.items[0];
    bytes_printf(&status->lines[0], "%s on %s", label_process(model, first).text,
                 model_string(model, model_process(model, first)->host));
    if (row->members.count > 1)
        bytes_printf(&status->lines[0], " and %s more",
                     number_grouped(row->members.count - 1).text);
    if (row->resident)
        bytes_printf(&status->lines[0], ", %s%s resident", row->members.count > 1 ? "up to " : "",
                     number_size(row->resident).text);
    if (row->is_stuck)
        bytes_append_string(&status->lines[0], ", held by the deadlock");
    if (row->state)
        details_append_stack(model, row->state->where.context, pane->view->utf8, status->width,
                             &status->lines[1]);
}

static void append_member(const struct now *now, process_id id, struct bytes *out)
{
    const struct process *process = model_process(now->model, id);
    const struct thread_state *state = now->waits.of_process[id].state;
    bytes_printf(out, "%-10s %-12s", label_process(now->model, id).text,
                 model_string(now->model, process->host));
    if (state)
        bytes_printf(out, " %10s %10s  ", number_size(process->exit_info.resident_last).text,
                     label_age(state->lasted).text);
    now_append_peers(now, id, out);
    bytes_append_byte(out, '\n');
}

static void append_threads(const struct view *view, process_id process, struct bytes *out)
{
    const struct model *model = view->model;
    bytes_printf(out, "The threads of %s:\n", label_process(model, process).text);
    model_each (const struct thread_state, state, &model->thread_states) {
        const struct track *track = model_track(model, state->track);
        if (track->process != process)
            continue;
        bytes_printf(out, "%s, for %s: ", model_string(model, track->name),
                     label_age(state->lasted).text);
        details_append_stack(model, state->where.context, view->utf8, INT32_MAX, out);
        bytes_printf(out, "  %s\n", label_location(model, state->where.place).text);
    }
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct now_row *row = row_at(pane, pane->list.cursor);
    if (row->state)
        append_threads(pane->view, row->members.items[0], out);
    if (row->absentees && row->absentees->count) {
        bytes_append_string(out, "\nRanks that have not reached it:\n");
        append_ranges(row->absentees->items, row->absentees->count, SIZE_MAX, out);
        bytes_append_byte(out, '\n');
    }
    bytes_append_string(out, "\nEach with its host, resident memory, time and peers:\n");
    for (size_t at = 0; at < MIN(row->members.count, (size_t)LISTED_RANKS); at++)
        append_member(pane->state, row->members.items[at], out);
    if (row->members.count > LISTED_RANKS)
        bytes_printf(out, "and %s more; `:track rank:N` shows any\n",
                     number_grouped(row->members.count - LISTED_RANKS).text);
}

static const struct key_hint hints[] = {
    {ACTION_ENTER, ACTION_NONE, "details"},
    {ACTION_SOURCE, ACTION_NONE, "source"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_FILTER, ACTION_NONE, "filter"},
    {0},
};

const struct pane_type now_pane = {
    .action = ACTION_NOW,
    .title = "Now",
    .legend = "The ranks, grouped by their stacks, with those that hold the others up first. The "
              "time is the longest in that call, or in own code since the last call. A collective "
              "names the ranks that have not reached it. Some of the requests of a wait may be "
              "complete already.",
    .hints = hints,
    .state_size = sizeof(struct now),
    .needs_rows = true,
    .applies = applies,
    .is_urgent = is_urgent,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = draw,
    .describe = describe,
    .details = details,
    .matches = row_matches,
};
