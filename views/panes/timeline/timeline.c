/* The Timeline pane: its actions. */
#include "views/panes/timeline/timeline.h"

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/reports/profile.h"
#include "views/text/labels.h"

enum {
    FEWEST_TRACK_ROWS = 8,
    COLUMNS_UNTIL_DRAWN = 60,
    CONTEXTS_BEFORE_MAIN = 1 << 14
};

/* Where a run spends long in the dynamic linker, it opens on the program's own `main`. */
static void start_at_main(struct timeline *timeline)
{
    const struct model *model = timeline->model;
    const size_t searched =
        timeline->tracks.count == 1 ? MIN(model->contexts.count, (size_t)CONTEXTS_BEFORE_MAIN) : 0;
    for (context_id id = 1; id < searched; id++) {
        if (strcmp(model_string(model, model_context_site(model, id)->name), "main") != 0 ||
            !timeline_go_to_context(timeline, id, 0))
            continue;
        if (timeline->visit.kind == SERIES_SPANS && trace_clock_counts_instructions(model))
            timeline->view->window = window_around(timeline->visit.span.when, timeline->bounds);
        timeline->track_list.top = timeline->visit.depth;
        return;
    }
}

static void choose_event(struct timeline *timeline)
{
    timeline->event =
        timeline->view->event ? timeline->view->event : profile_commonest_event(timeline->model);
}

static void open_pane(struct pane *pane)
{
    const struct model *model = pane->view->model;
    const struct interval bounds = {0, model->overview.end + 1};
    /* The footprint and the buffers take more than half of the height. */
    const int room = model->buffers.count > 1 ? pane->list.height * 3 / 8 : pane->list.height - 1;
    struct timeline *timeline = NEW(struct timeline);
    *timeline = (struct timeline){
        .pane = pane,
        .view = pane->view,
        .model = model,
        .bounds = bounds,
        .axis = axis_over(bounds, COLUMNS_UNTIL_DRAWN),
        .displays = NEW_ARRAY(struct track_display, model->tracks.count),
        .space = model->overview.peak_space,
        .track_room = MAX(room, FEWEST_TRACK_ROWS),
    };
    pane->state = timeline;
    choose_event(timeline);
    timeline_choose_expanded(timeline);
    timeline_list_rows(timeline);

    const struct selection wanted = pane->view->selection;
    pane->list.cursor = timeline->tracks.count ? timeline->first_track_row : 0;
    timeline_select(timeline);
    const enum row_kind kind = timeline_row(timeline)->kind;
    if (!timeline->visit.found && (kind == ROW_SPANS || kind == ROW_COLLAPSED))
        timeline_move_sideways(timeline, true);
    start_at_main(timeline);
    if (wanted.context || wanted.buffer)
        pane->view->selection = wanted;
}

static void close_pane(struct pane *pane)
{
    struct timeline *timeline = pane->state;
    vec_free(&timeline->tracks);
    vec_free(&timeline->bands);
    vec_free(&timeline->rows);
    free(timeline->displays);
    free(timeline->track_sort_keys);
    free(timeline->highlighted);
    free(timeline);
}

static void refresh(struct pane *pane)
{
    struct timeline *timeline = pane->state;
    const struct selection wanted = pane->view->selection;
    const struct selection *own = &timeline->shared;
    timeline->choosing_range = false;
    choose_event(timeline);
    timeline_list_rows(timeline);
    const bool moved = wanted.context != own->context || wanted.buffer != own->buffer ||
                       wanted.buffer_leads != own->buffer_leads || wanted.at != own->at ||
                       wanted.track != own->track;
    const position at = wanted.at == UNKNOWN ? timeline->cursor : wanted.at;
    if (!moved && timeline->visit.found && timeline->visit.track == timeline_row(timeline)->track)
        return;

    if (moved && wanted.buffer_leads)
        timeline_go_to_buffer(timeline, wanted.buffer);
    else if (moved && wanted.context && timeline_go_to_context(timeline, wanted.context, at))
        return;
    else if (moved && wanted.track)
        timeline_go_to_track(timeline, wanted.track, SERIES_SPANS, 0);
    timeline_go_to_time(timeline, at);
}

static void select_row(struct pane *pane)
{
    timeline_select(pane->state);
}

/* What the selection covers in time. */
static struct interval selected_extent(const struct timeline *timeline)
{
    const struct timeline_row *row = timeline_row(timeline);
    if (timeline->visit.found)
        return timeline->visit.span.when;
    struct series series =
        store_series(timeline->view->store, SERIES_BUFFER_LIVE, row->buffer.shown, 0);
    if (series.root.count == 0)
        series = store_series(timeline->view->store, SERIES_ACCESSES, row->buffer.shown, 0);
    return series.root.count ? (struct interval){series.root.start, series.root.end}
                             : timeline->bounds;
}

static void set_window(struct timeline *timeline, struct interval window)
{
    timeline->view->window = window;
    if (timeline->cursor < window.start || timeline->cursor >= window.end)
        timeline_go_to_time(timeline, MAX(window.start, MIN(timeline->cursor, window.end - 1)));
}

static void toggle_range(struct timeline *timeline)
{
    timeline->choosing_range = !timeline->choosing_range;
    if (!timeline->choosing_range)
        return;
    const struct interval point = {timeline->cursor, timeline->cursor + 1};
    const struct interval visit = timeline->visit.span.when;
    timeline->range_anchor = timeline->visit.found && visit.end > visit.start ? visit : point;
    timeline->view->range = timeline->range_anchor;
    view_say(timeline->view, "Move to the other end of the range, and press the key again.");
}

static void go_to_peak(struct timeline *timeline)
{
    if (!timeline->space) {
        view_say(timeline->view, "%s", label_missing_allocations(timeline->model));
        return;
    }
    timeline->at_peak = true;
    timeline->buffers_collapsed = timeline->reversed = false;
    timeline->order = ORDER_SIZE;
    timeline_list_rows(timeline);
    timeline->pane->list.cursor = timeline->buffer_count ? timeline->buffer_heading_row + 1 : 0;
    timeline_go_to_time(timeline, model_space(timeline->model, timeline->space)->peak_at);
}

static void show_next_space(struct timeline *timeline)
{
    const struct model *model = timeline->model;
    const space_id before = timeline->space;
    do
        timeline->space = (space_id)((timeline->space + 1) % model->spaces.count);
    while (timeline->space != before && model_space(model, timeline->space)->peak == UNKNOWN);
    if (timeline->space == before)
        view_say(timeline->view, "There is no other memory space.");
    else if (timeline->at_peak)
        go_to_peak(timeline);
    else if (timeline_row(timeline)->kind == ROW_BUFFER)
        timeline->pane->list.cursor = 0; /* A selected buffer would bring its own space back. */
}

static void toggle_row(struct timeline *timeline)
{
    const struct timeline_row *row = timeline_row(timeline);
    struct track_display *display = &timeline->displays[row->track];
    if (row->kind == ROW_FOOTPRINT) {
        timeline->footprint_collapsed = !timeline->footprint_collapsed;
    } else if (row->kind == ROW_BAND) {
        display->ungrouped = true;
    } else if (row->track) {
        display->expanded = !display->expanded;
    } else {
        timeline->buffers_collapsed = !timeline->buffers_collapsed;
        timeline->pane->list.cursor = timeline->buffer_heading_row;
    }
}

static void toggle_all_rows(struct timeline *timeline)
{
    bool any_open = false;
    vec_each (const track_id, track, &timeline->tracks)
        any_open =
            any_open || timeline->displays[*track].expanded || timeline->displays[*track].ungrouped;
    vec_each (const track_id, track, &timeline->tracks)
        timeline->displays[*track] = (struct track_display){!any_open, !any_open};
}

/* The actions that change which rows there are, or what they show. */
static bool rearrange(struct timeline *timeline, enum action action)
{
    switch (action) {
    case ACTION_FOLD:
        toggle_row(timeline);
        return true;
    case ACTION_FOLD_ALL:
        toggle_all_rows(timeline);
        return true;
    case ACTION_SHALLOWER:
    case ACTION_DEEPER:
        if (action == ACTION_DEEPER)
            timeline->collapsed_depth += timeline->collapsed_depth < timeline->deepest;
        else
            timeline->collapsed_depth -= timeline->collapsed_depth > 0;
        view_say(timeline->view, "Collapsed tracks show depth %u of %u.",
                 (unsigned)timeline->collapsed_depth + 1, (unsigned)timeline->deepest + 1);
        return true;
    case ACTION_SORT:
    case ACTION_REVERSE:
        if (timeline_row(timeline)->track && timeline->tracks.count > 1)
            timeline_reorder_tracks(timeline, action == ACTION_REVERSE);
        else if (action == ACTION_SORT)
            timeline->order = (timeline->order + 1) % ORDER_COUNT;
        else
            timeline->reversed = !timeline->reversed;
        return true;
    case ACTION_GROUP:
        show_next_space(timeline);
        return true;
    case ACTION_BACK:
        if (!timeline->at_peak)
            return false;
        timeline->at_peak = false;
        return true;
    default:
        return false;
    }
}

static bool act(struct pane *pane, enum action action)
{
    struct timeline *timeline = pane->state;
    const struct interval window = timeline->view->window;
    const struct interval range = pane->view->range;
    switch (action) {
    case ACTION_LEFT:
    case ACTION_RIGHT:
        timeline_move_sideways(timeline, action == ACTION_RIGHT);
        return true;
    case ACTION_PAN_LEFT:
    case ACTION_PAN_RIGHT:
        set_window(timeline,
                   window_pan(window, timeline->bounds, action == ACTION_PAN_RIGHT ? 0.25 : -0.25));
        return true;
    case ACTION_ZOOM_IN:
    case ACTION_ZOOM_OUT:
        set_window(timeline, window_zoom(window, timeline->bounds, timeline->cursor,
                                         action == ACTION_ZOOM_IN ? 0.5 : 2));
        return true;
    case ACTION_ZOOM_WHOLE:
        set_window(timeline, timeline->bounds);
        return true;
    case ACTION_FIT:
        set_window(timeline, window_around(range.end != UNKNOWN ? range : selected_extent(timeline),
                                           timeline->bounds));
        return true;
    case ACTION_PREVIOUS_EVENT:
    case ACTION_NEXT_EVENT:
        timeline_step_event(timeline, action == ACTION_NEXT_EVENT);
        return true;
    case ACTION_PRODUCER:
    case ACTION_CONSUMER:
        timeline_follow_link(timeline, action == ACTION_CONSUMER);
        return true;
    case ACTION_PEAK:
        go_to_peak(timeline);
        return true;
    case ACTION_RANGE:
        toggle_range(timeline);
        return true;
    default:
        if (!rearrange(timeline, action))
            return false;
        timeline_list_rows(timeline);
        timeline_select(timeline);
        return true;
    }
}

static const struct key_hint hints[] = {
    {ACTION_SEARCH, ACTION_NONE, "search"},     {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
    {ACTION_FIT, ACTION_NONE, "fit"},           {ACTION_PEAK, ACTION_NONE, "peak"},
    {ACTION_ENTER, ACTION_NONE, "details"},     {ACTION_SOURCE, ACTION_NONE, "source"},
    {ACTION_FOLD, ACTION_NONE, "fold"},         {ACTION_PREVIOUS_EVENT, ACTION_NEXT_EVENT, "step"},
    {ACTION_PAN_LEFT, ACTION_PAN_RIGHT, "pan"}, {ACTION_ZOOM_WHOLE, ACTION_NONE, "whole"},
    {ACTION_RANGE, ACTION_NONE, "range"},       {ACTION_FILTER, ACTION_NONE, "filter"},
    {ACTION_SORT, ACTION_NONE, "sort"},         {0},
};

const struct pane_type timeline_pane = {
    .action = ACTION_TIMELINE,
    .title = "Timeline",
    .legend = "The footprint, the scopes of each track and the life of each buffer, on one axis. "
              "[function] (loop) {parallel or kernel} <communication or wait> ?conditional?; "
              "| is a scope of one cell, and : several. A count after a loop is its iterations. A "
              "? after a buffer marks it as conditional.\n"
              "A loop's later iterations may be aggregated into totals. A bar with a count before "
              "its name is as long as that many visits took together. The footprint then varies "
              "within the light shade, and a small r, w or x is a use at some time in them.\n"
              "A long run has totals by interval. The light shade then marks the time in which its "
              "calls may lie, and a footprint that is known only at checkpoints.",
    .hints = hints,
    .open = open_pane,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = timeline_draw,
    .describe = timeline_describe,
    .details = timeline_details,
    .act = act,
    .search = timeline_search,
    .click = timeline_click,
};
