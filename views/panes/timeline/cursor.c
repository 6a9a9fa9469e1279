/* Moves the timeline's cursor through time, and keeps the selection. */
#include "views/panes/timeline/timeline.h"

enum {
    /* How many links of a scope are searched for one that goes the wanted way. */
    LINKS_SEARCHED = 256,
    CHILDREN_SEARCHED = 1024
};

struct series timeline_series(const struct timeline *timeline, enum series_kind kind,
                              track_id track, uint32_t depth)
{
    uint32_t row = kind == SERIES_SPANS ? depth : 0;
    if (kind == SERIES_SAMPLES)
        row = timeline->event;
    return store_series(timeline->view->store, kind, track, row);
}

struct visit timeline_visit(const struct timeline *timeline, enum series_kind kind, track_id track,
                            uint32_t depth, uint64_t index)
{
    struct visit visit = {.kind = kind, .track = track, .depth = depth, .index = index};
    struct series series = timeline_series(timeline, kind, track, depth);
    union item item;
    visit.found = series_get(&series, index, &item);
    if (visit.found && kind == SERIES_SAMPLES) {
        const context_id frame =
            model_ancestor(timeline->model, (context_id)item.sample.context, depth + 1);
        visit.span = (struct span_item){item.when, frame, .weight = 1, .iterations = UNKNOWN};
    } else if (visit.found) {
        visit.span = item.span;
    }
    return visit;
}

/* The visit that holds `at`, or else the first that touches `near`. */
static struct visit visit_at(const struct timeline *timeline, enum series_kind kind, track_id track,
                             uint32_t depth, position at, struct interval near)
{
    struct series series = timeline_series(timeline, kind, track, depth);
    struct visit visit =
        timeline_visit(timeline, kind, track, depth, series_first_from(&series, at));
    if (visit.found && visit.span.when.start <= at)
        return visit;
    visit = timeline_visit(timeline, kind, track, depth, series_first_from(&series, near.start));
    visit.found = visit.found && visit.span.when.start < near.end;
    return visit;
}

static struct interval cursor_cell(const struct timeline *timeline)
{
    const struct axis axis = axis_over(timeline->view->window, timeline->axis.columns);
    const int column = axis_column(&axis, timeline->cursor);
    if (column < 0 || column >= axis.columns)
        return (struct interval){timeline->cursor, timeline->cursor + 1};
    return axis_interval(&axis, column);
}

/* The innermost scope at `at`, no deeper than `depth`. */
static struct visit innermost_at(const struct timeline *timeline, track_id id, uint32_t depth,
                                 position at, struct interval near)
{
    const struct track *track = model_track(timeline->model, id);
    if (track->depth == 0)
        return visit_at(timeline, SERIES_SAMPLES, id, depth, at, near);
    struct visit visit = {0};
    for (uint32_t row = MIN(depth, track->depth - 1) + 1; !visit.found && row-- > 0;)
        visit = visit_at(timeline, SERIES_SPANS, id, row, at, near);
    return visit;
}

static enum series_kind series_kind_of(const struct timeline_row *row)
{
    if (row->kind == ROW_SAMPLES)
        return SERIES_SAMPLES;
    return row->kind == ROW_MARKERS ? SERIES_MARKERS : SERIES_SPANS;
}

static bool shows_one_series(const struct timeline_row *row)
{
    return row->kind == ROW_SPANS || row->kind == ROW_SAMPLES || row->kind == ROW_MARKERS;
}

static void share_selection(struct timeline *timeline)
{
    const struct model *model = timeline->model;
    const struct timeline_row *row = timeline_row(timeline);
    struct selection *selection = &timeline->view->selection;
    selection->at = timeline->cursor;
    if (row->track)
        selection->track = row->track;
    if (row->kind == ROW_BUFFER) {
        const struct buffer *buffer = model_buffer(model, row->buffer.shown);
        selection->buffer = row->buffer.shown;
        selection->buffer_leads = true;
        selection->site = buffer->place;
        if (!timeline->at_peak && model_space(model, buffer->space)->peak != UNKNOWN)
            timeline->space = buffer->space;
    } else if (timeline->visit.found && timeline->visit.kind != SERIES_MARKERS) {
        selection->context = (context_id)timeline->visit.span.context;
        selection->buffer_leads = false;
        selection->site = model_context(model, selection->context)->site;
    }
    if (timeline->choosing_range) {
        /* A scope at either end belongs to the range whole. */
        const position reach = timeline->visit.found ? timeline->visit.span.when.end : 0;
        timeline->view->range =
            (struct interval){MIN(timeline->range_anchor.start, timeline->cursor),
                              MAX(timeline->range_anchor.end, MAX(reach, timeline->cursor + 1))};
    }
    timeline->shared = *selection;
}

static void place_cursor(struct timeline *timeline, position at)
{
    struct interval *window = &timeline->view->window;
    timeline->cursor = MIN(at, timeline->bounds.end - 1);
    if (timeline->cursor >= window->start && timeline->cursor < window->end)
        return;
    /* Panning repaints the screen, so it goes far enough for the next few moves too. */
    const double share = (double)((long double)timeline->cursor - window->start) /
                         (double)(window->end - window->start);
    *window = window_pan(*window, timeline->bounds, share - (share < 0 ? 0.7 : 0.3));
}

/* Going down leads to the child under the cursor, unless one that can be seen starts further on. */
static void descend(struct timeline *timeline, const struct visit *parent, uint64_t cell_width)
{
    struct series children =
        timeline_series(timeline, SERIES_SPANS, parent->track, parent->depth + 1);
    const struct interval within = {MAX(parent->span.when.start, timeline->view->window.start),
                                    MIN(parent->span.when.end, timeline->view->window.end)};
    const uint64_t first = series_first_from(&children, within.start);
    const uint64_t end = MIN(series_count_before(&children, within.end), first + CHILDREN_SEARCHED);
    struct visit *best = &timeline->visit;
    best->found = best->found && model_context(timeline->model, best->span.context)->parent ==
                                     parent->span.context;
    for (uint64_t index = first; index < end; index++) {
        if (best->found && best->span.when.end - best->span.when.start >= cell_width)
            break;
        const struct visit child =
            timeline_visit(timeline, SERIES_SPANS, parent->track, parent->depth + 1, index);
        if (child.found &&
            (!best->found || child.span.when.end - child.span.when.start >= cell_width))
            *best = child;
    }
    if (best->found && !interval_overlaps(best->span.when, (struct interval){timeline->cursor,
                                                                             timeline->cursor + 1}))
        place_cursor(timeline, MAX(best->span.when.start, within.start));
}

void timeline_select(struct timeline *timeline)
{
    const struct timeline_row *row = timeline_row(timeline);
    const struct visit before = timeline->visit;
    const struct interval cell = cursor_cell(timeline);
    timeline->visit.found = false;
    if (row->kind == ROW_COLLAPSED)
        timeline->visit =
            innermost_at(timeline, row->track, timeline->collapsed_depth, timeline->cursor, cell);

    if (shows_one_series(row))
        timeline->visit =
            visit_at(timeline, series_kind_of(row), row->track, row->depth, timeline->cursor, cell);
    if (row->kind == ROW_SPANS && before.found && before.kind == SERIES_SPANS &&
        before.track == row->track && before.depth + 1 == row->depth)
        descend(timeline, &before, cell.end - cell.start);
    share_selection(timeline);
}

void timeline_go_to_time(struct timeline *timeline, position at)
{
    place_cursor(timeline, at);
    timeline->visit.found = false;
    timeline_select(timeline);
}

void timeline_go_to_visit(struct timeline *timeline, struct visit visit)
{
    if (!timeline_go_to_track(timeline, visit.track, visit.kind, visit.depth)) {
        view_say(timeline->view, "That track is hidden by the filter.");
        return;
    }
    const bool in_view = interval_overlaps(visit.span.when, timeline->view->window);
    place_cursor(timeline, in_view ? MAX(visit.span.when.start, timeline->view->window.start)
                                   : visit.span.when.start);
    timeline->visit = visit;
    share_selection(timeline);
}

void timeline_move_sideways(struct timeline *timeline, bool forward)
{
    const struct timeline_row *row = timeline_row(timeline);
    const struct interval cell = cursor_cell(timeline);
    if (shows_one_series(row)) {
        /* To the next bar, which is at least a cell away; single events are for
         * timeline_step_event(). */
        const struct series series =
            timeline_series(timeline, series_kind_of(row), row->track, row->depth);
        uint64_t index = series_count_before(&series, forward ? cell.end : cell.start);
        if (timeline->visit.found)
            index =
                forward ? MAX(index, timeline->visit.index + 1) : MIN(index, timeline->visit.index);
        const struct visit next =
            timeline_visit(timeline, series.kind, row->track, row->depth, index - !forward);
        if (next.found) {
            timeline_go_to_visit(timeline, next);
            return;
        }
    }
    if (row->kind == ROW_COLLAPSED && forward && !timeline->visit.found) {
        const struct visit next = visit_at(timeline, SERIES_SPANS, row->track, 0, cell.end,
                                           (struct interval){cell.end, UNKNOWN});
        timeline_go_to_time(timeline, next.found ? MAX(next.span.when.start, cell.end) : cell.end);
        return;
    }
    timeline_go_to_time(timeline,
                        forward ? cell.end : cell.start - MIN(cell.start, cell.end - cell.start));
}

/* The order of entry: by time, then outer before inner. */
static int compare_entries(const struct visit *a, const struct visit *b)
{
    if (a->span.when.start != b->span.when.start)
        return COMPARE(a->span.when.start, b->span.when.start);
    return a->depth != b->depth ? COMPARE(a->depth, b->depth) : COMPARE(a->index, b->index);
}

static struct visit neighbouring_entry(const struct timeline *timeline, track_id track,
                                       bool forward)
{
    struct visit here = timeline->visit;
    if (!here.found)
        here = (struct visit){.depth = UINT32_MAX, .span.when.start = timeline->cursor};
    struct visit best = {0};
    for (uint32_t depth = 0; depth < model_track(timeline->model, track)->depth; depth++) {
        const struct series series = timeline_series(timeline, SERIES_SPANS, track, depth);
        uint64_t after = series_count_before(&series, here.span.when.start + (depth < here.depth));
        if (depth == here.depth)
            after = here.index + forward;
        const struct visit candidate =
            timeline_visit(timeline, SERIES_SPANS, track, depth, after - !forward);
        if (candidate.found && (!best.found || (compare_entries(&candidate, &best) < 0) == forward))
            best = candidate;
    }
    return best;
}

/* Narrows `*nearest` to the series' next change after the cursor, or its last before it. */
static void find_change(const struct timeline *timeline, enum series_kind kind, uint32_t owner,
                        bool forward, position *nearest)
{
    struct series series = store_series(timeline->view->store, kind, owner, 0);
    const uint64_t started = series_count_before(&series, timeline->cursor + forward);
    union item item;
    for (uint64_t index = started - (started > 0);
         index <= started && series_get(&series, index, &item); index++) {
        const position edges[] = {item.when.start, item.when.end};
        for (size_t side = 0; side < 2; side++) {
            const position edge = edges[side];
            const bool ahead = forward ? edge > timeline->cursor && edge < timeline->bounds.end
                                       : edge < timeline->cursor;
            if (ahead && (*nearest == UNKNOWN || (edge < *nearest) == forward))
                *nearest = edge;
        }
    }
}

static struct visit neighbouring_visit(const struct timeline *timeline,
                                       const struct timeline_row *row, bool forward)
{
    if (row->kind == ROW_SPANS ||
        (row->kind == ROW_COLLAPSED && model_track(timeline->model, row->track)->depth))
        return neighbouring_entry(timeline, row->track, forward);
    const enum series_kind kind = row->kind == ROW_MARKERS ? SERIES_MARKERS : SERIES_SAMPLES;
    const struct series series = timeline_series(timeline, kind, row->track, row->depth);
    const uint64_t after = timeline->visit.found ? timeline->visit.index + forward
                                                 : series_count_before(&series, timeline->cursor);
    return timeline_visit(timeline, kind, row->track, row->depth, after - !forward);
}

void timeline_step_event(struct timeline *timeline, bool forward)
{
    const struct timeline_row *row = timeline_row(timeline);
    position change = UNKNOWN;
    struct visit visit = {0};
    if (shows_one_series(row) || row->kind == ROW_COLLAPSED) {
        visit = neighbouring_visit(timeline, row, forward);
    } else if (row->kind == ROW_COUNTER) {
        find_change(timeline, SERIES_COUNTER, row->track, forward, &change);
    } else if (row->kind == ROW_BUFFER) {
        find_change(timeline, SERIES_BUFFER_LIVE, row->buffer.shown, forward, &change);
        find_change(timeline, SERIES_ACCESSES, row->buffer.shown, forward, &change);
    } else {
        find_change(timeline, SERIES_SPACE_LIVE, timeline->space, forward, &change);
    }

    if (visit.found)
        timeline_go_to_visit(timeline, visit);
    else if (change != UNKNOWN)
        timeline_go_to_time(timeline, change);
    else
        view_say(timeline->view, "No %s event here.", forward ? "later" : "earlier");
}

bool timeline_find_link(const struct timeline *timeline, bool outgoing, bool also_within,
                        struct link_item *link)
{
    const struct visit *visit = &timeline->visit;
    if (!visit->found || visit->kind != SERIES_SPANS)
        return false;
    /* A link at the very end of a scope belongs to the next one, if that starts there. */
    const struct visit next =
        timeline_visit(timeline, SERIES_SPANS, visit->track, visit->depth, visit->index + 1);
    const bool end_taken = next.found && next.span.when.start == visit->span.when.end;
    const position end = MAX(visit->span.when.end + !end_taken, visit->span.when.start + 1);

    struct series series = timeline_series(timeline, SERIES_LINKS, visit->track, 0);
    const uint64_t first = series_count_before(&series, visit->span.when.start);
    union item item;
    for (uint64_t index = first; index < first + LINKS_SEARCHED; index++) {
        if (!series_get(&series, index, &item) || item.when.start >= end)
            break;
        *link = item.link;
        const struct interval instant = {item.when.start, item.when.start + 1};
        const bool in_child =
            visit_at(timeline, SERIES_SPANS, visit->track, visit->depth + 1, instant.start, instant)
                .found;
        if (item.link.outgoing == outgoing && (!in_child || also_within))
            return true;
    }
    return false;
}

void timeline_follow_link(struct timeline *timeline, bool outgoing)
{
    struct link_item link;
    if (!timeline_find_link(timeline, outgoing, true, &link) || !link.other_track) {
        view_say(timeline->view, "No recorded message or flow %s this scope.",
                 outgoing ? "leaves" : "arrives in");
        return;
    }
    const track_id track = (track_id)link.other_track;
    const struct interval there = {link.other_at - (link.other_at > 0), link.other_at + 1};
    struct visit visit = innermost_at(timeline, track, UINT32_MAX, link.other_at, there);
    /* A flow may end between scopes, and then means the next one. */
    if (!visit.found)
        visit = visit_at(timeline, SERIES_SPANS, track, 0, link.other_at,
                         (struct interval){link.other_at, UNKNOWN});
    if (visit.found)
        timeline_go_to_visit(timeline, visit);
    else if (timeline_go_to_track(timeline, track, SERIES_SPANS, 0))
        timeline_go_to_time(timeline, link.other_at);
}
