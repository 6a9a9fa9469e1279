/* The Timeline pane: its actions. */
#include "views/panes/timeline/timeline.h"

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/reports/profile.h"
#include "views/text/labels.h"

enum {
    COLUMNS_UNTIL_DRAWN = 60,
    CONTEXTS_SEARCHED = 1 << 14
};

/* A run may spend long in the dynamic linker, or in starting MPI. It opens on its own work. */
static void start_at_work(struct timeline *timeline)
{
    const struct model *model = timeline->model;
    const track_id track = timeline_row(timeline)->track;
    struct interval work = timeline->bounds;
    for (context_id id = 1; track && id < MIN(model->contexts.count, (size_t)CONTEXTS_SEARCHED);
         id++) {
        const struct context *context = model_context(model, id);
        const char *name = model_string(model, model_site(model, context->site)->name);
        if (call_starts_or_ends_mpi(slice_of(name)) && context->calls) {
            struct series series =
                timeline_series(timeline, SERIES_SPANS, track, context->depth - 1);
            bool *wanted = NEW_ARRAY(bool, model->contexts.count);
            wanted[id] = true;
            uint64_t index = 0;
            union item call;
            if (series.root.count && series_find_wanted(&series, wanted, true, &index) &&
                series_get(&series, index, &call))
                work = strcasestr(name, "init")
                           ? (struct interval){MAX(work.start, call.when.end), work.end}
                           : (struct interval){work.start, MIN(work.end, call.when.start)};
            free(wanted);
        } else if (timeline->tracks.count == 1 && !timeline->track_list.top &&
                   strcmp(name, "main") == 0 && timeline_go_to_context(timeline, id, 0, 0)) {
            if (timeline->visit.kind == SERIES_SPANS && trace_clock_counts_instructions(model))
                timeline->view->window = window_around(timeline->visit.span.when, timeline->bounds);
            timeline->track_list.top = timeline->visit.depth;
        }
    }
    if (work.start < work.end && work.end - work.start < timeline->bounds.end / 10 * 9) {
        timeline->view->window = window_around(work, timeline->bounds);
        timeline_list_rows(timeline);
        timeline_go_to_time(timeline, work.start);
    }
}

static void choose_event(struct timeline *timeline)
{
    timeline->painter.event =
        timeline->view->event ? timeline->view->event : profile_commonest_event(timeline->model);
}

static void open_pane(struct pane *pane)
{
    const struct model *model = pane->view->model;
    const struct interval bounds = {0, model->overview.end + 1};

    struct timeline *timeline = NEW(struct timeline);
    *timeline = (struct timeline){
        .pane = pane,
        .view = pane->view,
        .model = model,
        .bounds = bounds,
        .axis = axis_over(bounds, COLUMNS_UNTIL_DRAWN),
        .displays = NEW_ARRAY(struct track_display, model->tracks.count),
        .space = model->overview.peak_space,
        .painter.store = pane->view->store,
    };
    pane->state = timeline;
    choose_event(timeline);
    timeline_survey_tracks(timeline);
    timeline_plan(timeline, pane->list.height);

    const struct selection wanted = pane->view->selection;
    pane->list.cursor = timeline->tracks.count ? timeline->first_track_row : 0;
    timeline_select(timeline);
    const enum row_kind kind = timeline_row(timeline)->kind;
    if (!timeline->visit.found &&
        (kind == ROW_SPANS || kind == ROW_COLLAPSED || kind == ROW_DEVICE))
        timeline_move_sideways(timeline, true);
    if (memcmp(&pane->view->window, &bounds, sizeof bounds) == 0) {
        start_at_work(timeline);
        if (trace_suits_program_order(model))
            timeline_show_program(timeline, 0);
    }
    if (wanted.context || wanted.buffer || wanted.track)
        pane->view->selection = wanted;
}

static void close_pane(struct pane *pane)
{
    struct timeline *timeline = pane->state;
    vec_free(&timeline->tracks);
    vec_free(&timeline->bands);
    vec_free(&timeline->rows);
    vec_free(&timeline->summed);
    vec_free(&timeline->buffers);
    buffer_names_free(&timeline->names);
    map_free(&timeline->opened);
    map_free(&timeline->painter.idleness);
    program_axis_close(&timeline->program);
    bytes_free(&timeline->scopes_note.text);
    bytes_free(&timeline->waits_note.text);
    free(timeline->displays);
    free(timeline->track_sort_keys);
    free(timeline->highlighted);
    free(timeline);
}

static void refresh(struct pane *pane)
{
    struct timeline *timeline = pane->state;
    struct view *view = pane->view;
    const struct selection wanted = view->selection;
    const struct selection *own = &timeline->shared;
    const bool moved = wanted.context != own->context || wanted.buffer != own->buffer ||
                       wanted.buffer_leads != own->buffer_leads || wanted.at != own->at ||
                       wanted.track != own->track;
    timeline->choosing_range = false;
    timeline->scopes_note.track = 0;
    choose_event(timeline);
    /* Whoever has chosen a window, or a bare time, means time. */
    const bool wants_time =
        memcmp(&view->window, &timeline->window_left, sizeof view->window) != 0 ||
        (moved && !wanted.context && !wanted.buffer_leads && wanted.at != UNKNOWN);
    if (timeline->in_program_order && wants_time) {
        timeline->in_program_order = false;
        timeline_plan(timeline, timeline->height);
    } else if (timeline->in_program_order && timeline->program_shows_all != view->show_all) {
        timeline_show_program(timeline, timeline->program.track);
        program_go_to_context(timeline, wanted.context, 0);
    } else {
        timeline_list_rows(timeline);
    }
    const position at = wanted.at == UNKNOWN ? timeline->cursor : wanted.at;
    if (!moved && timeline->visit.found && timeline->visit.track == timeline_row(timeline)->track)
        return;
    if (moved && wanted.buffer_leads)
        timeline_go_to_buffer(timeline, wanted.buffer);
    else if (moved && wanted.context &&
             timeline_go_to_context(timeline, wanted.context, wanted.track, at))
        return;
    else if (moved && wanted.track && !timeline->in_program_order)
        timeline_go_to_track(timeline, wanted.track, SERIES_SPANS, 0);
    if (moved || !timeline->in_program_order)
        timeline_go_to_time(timeline, at);
    else
        timeline_select(timeline);
}

static void select_row(struct pane *pane)
{
    timeline_select(pane->state);
}

/* What the selection covers in time. */
static struct interval selected_extent(const struct timeline *timeline)
{
    if (timeline->visit.found || timeline->gap.found)
        return timeline->visit.found ? timeline->visit.span.when : timeline->gap.when;
    const buffer_id buffer = timeline_buffer(timeline) ? timeline_buffer(timeline)->row.shown : 0;
    struct series series = store_series(timeline->view->store, SERIES_BUFFER_LIVE, buffer, 0);
    if (series.root.count == 0)
        series = store_series(timeline->view->store, SERIES_ACCESSES, buffer, 0);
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
    timeline_show_time(timeline);
    timeline->choosing_range = !timeline->choosing_range;
    if (!timeline->choosing_range)
        return;
    const struct interval point = {timeline->cursor, timeline->cursor + 1};
    const struct interval visit =
        timeline->visit.found ? timeline->visit.span.when : timeline->gap.when;
    timeline->range_anchor = visit.end > visit.start ? visit : point;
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
    timeline->order = ORDER_IDLE;
    timeline_list_rows(timeline);
    timeline->pane->list.cursor = timeline->buffers.count ? timeline->buffer_heading_row + 1 : 0;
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

static struct band tracks_of_row(const struct timeline *timeline)
{
    const struct timeline_row *row = timeline_row(timeline);
    struct band band = timeline->bands.items[row->band];
    if (row->kind == ROW_BAND || row->kind == ROW_DEVICE)
        return band;
    while (timeline->tracks.items[band.first] != row->track)
        band.first++;
    band.count = 1;
    return band;
}

/* Expands, pins or hides the tracks of the cursor's row. */
static void change_tracks(struct timeline *timeline, enum action action)
{
    const struct timeline_row *row = timeline_row(timeline);
    const struct band band = tracks_of_row(timeline);
    const bool is_band = row->kind == ROW_BAND || row->kind == ROW_DEVICE;
    const bool is_open = row != vec_last(&timeline->rows) && row[1].track == row->track;
    for (size_t at = band.first; at < band.first + band.count; at++) {
        struct track_display *display = &timeline->displays[timeline->tracks.items[at]];
        if (action == ACTION_PIN) {
            display->pinned = !display->pinned;
        } else if (action == ACTION_HIDE) {
            display->hidden = true;
        } else if (is_band) {
            display->ungrouped = !is_open;
        } else {
            display->expanded = !display->expanded;
            display->preview = 0;
        }
    }
    if (action == ACTION_HIDE)
        view_say(
            timeline->view, "%s hidden. `back` shows all again.",
            number_counted(timeline->hidden_tracks + band.count, "track is", "tracks are").text);
}

static void toggle_row(struct timeline *timeline)
{
    const struct timeline_row *row = timeline_row(timeline);
    timeline->is_arranged = true;
    if (row->kind == ROW_FOOTPRINT) {
        timeline->footprint_collapsed = !timeline->footprint_collapsed;
    } else if (row->track) {
        change_tracks(timeline, ACTION_FOLD);
    } else if (row->group && timeline_is_shared(timeline, row->buffer)) {
        const buffer_group_id group =
            timeline->buffers.items[timeline->buffers.items[row->buffer].leader].row.group;
        map_set(&timeline->opened, group, !map_get(&timeline->opened, group));
        while (timeline_row(timeline)->kind != ROW_SHARED)
            timeline->pane->list.cursor--;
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
    vec_each (const track_id, track, &timeline->tracks) {
        struct track_display *display = &timeline->displays[*track];
        display->expanded = display->ungrouped = !any_open;
        display->preview = 0;
    }
    timeline->is_arranged = true;
}

static bool go_back(struct timeline *timeline)
{
    if (timeline->at_peak) {
        timeline->at_peak = false;
        timeline->order = ORDER_SIZE;
        return true;
    }
    for (track_id id = 1; id < timeline->model->tracks.count; id++)
        timeline->displays[id].hidden = false;
    return timeline->hidden_tracks;
}

static void change_axis(struct timeline *timeline)
{
    const struct selection selection = timeline->view->selection;
    const bool has_scope = timeline->visit.found;
    if (timeline->in_program_order)
        timeline_show_time(timeline);
    else if (!timeline_show_program(timeline, selection.track))
        view_say(timeline->view, "Program order needs a track with scopes.");
    else if (!has_scope || !program_go_to_context(timeline, selection.context, 0))
        program_go_to_time(timeline, selection.at);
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
            timeline->painter.depth += timeline->painter.depth < timeline->deepest;
        else
            timeline->painter.depth -= timeline->painter.depth > 0;
        view_say(timeline->view, "Collapsed tracks show depth %u of %u.",
                 (unsigned)timeline->painter.depth + 1, (unsigned)timeline->deepest + 1);
        return true;
    case ACTION_SORT:
    case ACTION_REVERSE:
        if (timeline_row(timeline)->track && timeline->tracks.count > 1 &&
            !timeline->in_program_order)
            timeline_reorder_tracks(timeline, action == ACTION_REVERSE);
        else if (action == ACTION_SORT)
            timeline->order = (timeline->order + 1) % ORDER_COUNT;
        else
            timeline->reversed = !timeline->reversed;
        return true;
    case ACTION_GROUP:
        show_next_space(timeline);
        return true;
    case ACTION_PIN:
    case ACTION_HIDE:
        if (!timeline_row(timeline)->track || timeline->in_program_order)
            return false;
        change_tracks(timeline, action);
        return true;
    case ACTION_BACK:
        return go_back(timeline);
    default:
        return false;
    }
}

static bool act(struct pane *pane, enum action action)
{
    struct timeline *timeline = pane->state;
    const struct interval window = timeline->view->window;
    const struct interval range = pane->view->range;
    if (timeline->in_program_order && program_act(timeline, action))
        return true;
    switch (action) {
    case ACTION_LAYOUT:
        change_axis(timeline);
        return true;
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

/* What each list of hints ends with. */
#define OTHER_HINTS                                                                     \
    {ACTION_SEARCH, ACTION_NONE, "search"}, {ACTION_ENTER, ACTION_NONE, "details"},     \
        {ACTION_SOURCE, ACTION_NONE, "source"}, {ACTION_FILTER, ACTION_NONE, "filter"}, \
    {                                                                                   \
        0                                                                               \
    }

static const struct key_hint program_hints[] = {
    {ACTION_LAYOUT, ACTION_NONE, "time"},         {ACTION_PEAK, ACTION_NONE, "peak"},
    {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},    {ACTION_FOLD, ACTION_NONE, "fold"},
    {ACTION_SHALLOWER, ACTION_DEEPER, "out, in"}, OTHER_HINTS};

static const struct key_hint buffer_hints[] = {{ACTION_PREVIOUS_EVENT, ACTION_NEXT_EVENT, "uses"},
                                               {ACTION_PEAK, ACTION_NONE, "peak"},
                                               {ACTION_SORT, ACTION_NONE, "sort"},
                                               {ACTION_FOLD, ACTION_NONE, "fold"},
                                               {ACTION_LAYOUT, ACTION_NONE, "axis"},
                                               {ACTION_GROUP, ACTION_NONE, "next space"},
                                               OTHER_HINTS};

static const struct key_hint device_hints[] = {{ACTION_PREVIOUS_EVENT, ACTION_NEXT_EVENT, "gaps"},
                                               {ACTION_PRODUCER, ACTION_NONE, "launch"},
                                               {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
                                               {ACTION_FIT, ACTION_NONE, "fit"},
                                               {ACTION_FOLD, ACTION_NONE, "streams"},
                                               {ACTION_RANGE, ACTION_NONE, "range"},
                                               OTHER_HINTS};

static const struct key_hint link_hints[] = {{ACTION_PRODUCER, ACTION_CONSUMER, "from, to"},
                                             {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
                                             {ACTION_FIT, ACTION_NONE, "fit"},
                                             {ACTION_CALLS, ACTION_NONE, "calls"},
                                             OTHER_HINTS};

static const struct key_hint track_hints[] = {{ACTION_FOLD, ACTION_NONE, "fold"},
                                              {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
                                              {ACTION_LAYOUT, ACTION_NONE, "program order"},
                                              {ACTION_PIN, ACTION_NONE, "pin"},
                                              {ACTION_HIDE, ACTION_NONE, "hide"},
                                              {ACTION_SORT, ACTION_NONE, "sort"},
                                              {ACTION_RANGE, ACTION_NONE, "range"},
                                              OTHER_HINTS};

static const struct key_hint hints[] = {{ACTION_LAYOUT, ACTION_NONE, "program order"},
                                        {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
                                        {ACTION_FIT, ACTION_NONE, "fit"},
                                        {ACTION_CALLS, ACTION_NONE, "calls"},
                                        {ACTION_RANGE, ACTION_NONE, "range"},
                                        {ACTION_ZOOM_WHOLE, ACTION_NONE, "whole"},
                                        OTHER_HINTS};

static const struct key_hint *hints_now(struct pane *pane)
{
    const struct timeline *timeline = pane->state;
    const enum row_kind kind = timeline_row(timeline)->kind;
    if (!timeline_row(timeline)->track)
        return buffer_hints;
    if (kind == ROW_PROGRAM || kind == ROW_DEVICE)
        return kind == ROW_PROGRAM ? program_hints : device_hints;
    size_t links = 0;
    for (int outgoing = 0; outgoing < 2; outgoing++) {
        link_list own = timeline_links(timeline, outgoing, false);
        links += own.count;
        vec_free(&own);
    }
    struct wait_item wait;
    if (links ||
        (timeline_find_wait(timeline, &wait) && wait.context == timeline->visit.span.context))
        return link_hints;
    return kind == ROW_BAND || kind == ROW_COLLAPSED ? track_hints : hints;
}

static bool has_tab(const struct view *view)
{
    return trace_has_clock(view->model);
}

const struct pane_type timeline_pane = {
    .action = ACTION_TIMELINE,
    .title = "Timeline",
    .legend =
        "The footprint, the scopes and the life of each buffer, over time or in program order. "
        "[function] (loop) {parallel or kernel} <communication or wait> ?conditional?. A count "
        "after a loop is its iterations, and a ? after a buffer marks it as conditional.\n"
        "In program order each loop's body stands once, as it is at the peak or else at first. A "
        "scope is wider the more it accesses and the longer it takes.\n"
        "In time, a cell with many scopes is as high as it is full. A collapsed track's cells "
        "show how much it computes, in the colour of what has most of its time, and are a light "
        "shade where it only waits. The percentage is its busy share of the view.\n"
        "A loop's later iterations may be aggregated into totals. A bar with a count before "
        "its name is as long as that many visits took together. The footprint then varies "
        "within the light shade, and a small r, w or x is a use at some time in them.\n"
        "A long run has totals by interval. The light shade then marks the time in which its "
        "calls may lie, and a footprint that is known only at checkpoints.",
    .hints = hints,
    .hints_now = hints_now,
    .has_tab = has_tab,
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
