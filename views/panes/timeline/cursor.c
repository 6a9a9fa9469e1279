/* Moves the timeline's cursor through time, and keeps the selection. */
#include "views/gpu/gpu.h"
#include "views/panes/timeline/timeline.h"

enum {
    CHILDREN_SEARCHED = 1024
};

struct series timeline_series(const struct timeline *timeline, enum series_kind kind,
                              track_id track, uint32_t depth)
{
    uint32_t row = kind == SERIES_SPANS ? depth : 0;
    if (kind == SERIES_SAMPLES)
        row = timeline->painter.event;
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

struct visit timeline_innermost(const struct timeline *timeline, track_id id, uint32_t depth,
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
        selection->track = timeline->visit.found ? timeline->visit.track : row->track;
    if (timeline_buffer(timeline)) {
        selection->buffer = timeline_buffer(timeline)->row.shown;
        const struct buffer *buffer = model_buffer(model, selection->buffer);
        selection->buffer_leads = true;
        selection->site = buffer->place;
        if (!timeline->at_peak && model_space(model, buffer->space)->peak != UNKNOWN)
            timeline->space = buffer->space;
    } else if (row->kind == ROW_PROGRAM) {
        const struct outline_node *node = &timeline->program.outline.nodes.items[timeline->node];
        const site_id site = model_context(model, node->context)->site;
        selection->context = node->context;
        selection->buffer_leads = false;
        selection->site =
            node->is_statements || !model_site(model, site)->line ? node->place : site;
    } else if (timeline->visit.found && timeline->visit.kind != SERIES_MARKERS) {
        selection->context = (context_id)timeline->visit.span.context;
        selection->buffer_leads = false;
        selection->site = gpu_source_of(timeline->view->store, selection->context,
                                        timeline->visit.track, timeline->visit.span.when.start);
    }
    if (timeline->choosing_range) {
        /* A scope or gap at either end belongs to the range whole. */
        const position reach =
            timeline->visit.found ? timeline->visit.span.when.end : timeline->gap.when.end;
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

/* The tracks that a row shows together. */
static const track_id *tracks_of(const struct timeline *timeline, const struct timeline_row *row,
                                 size_t *count)
{
    *count = row->kind == ROW_DEVICE ? timeline->bands.items[row->band].count : 1;
    return row->kind == ROW_DEVICE ? timeline->tracks.items + timeline->bands.items[row->band].first
                                   : &row->track;
}

static bool has_gaps(const struct timeline *timeline, const struct timeline_row *row)
{
    return row->kind == ROW_SPANS || row->kind == ROW_DEVICE ||
           (row->kind == ROW_COLLAPSED && model_track(timeline->model, row->track)->depth);
}

/* The gap of a row that holds `at`, if no scope does. Below the first depth, it lies in a scope. */
static struct gap gap_at(const struct timeline *timeline, const struct timeline_row *row,
                         position at)
{
    struct gap gap = {true, .when = {0, timeline->model->overview.end}};
    if (row->depth) {
        const struct visit parent =
            visit_at(timeline, SERIES_SPANS, row->track, row->depth - 1, at, (struct interval){0});
        gap = (struct gap){parent.found, .when = parent.span.when};
    }
    size_t count;
    const track_id *tracks = tracks_of(timeline, row, &count);
    for (const track_id *track = tracks; track < tracks + count; track++) {
        if (row->kind == ROW_DEVICE && model_track(timeline->model, *track)->collector_total)
            continue;
        const struct series series = timeline_series(timeline, SERIES_SPANS, *track, row->depth);
        const uint64_t next = series_count_before(&series, at + 1);
        const struct visit before =
            timeline_visit(timeline, SERIES_SPANS, *track, row->depth, next - 1);
        const struct visit after = timeline_visit(timeline, SERIES_SPANS, *track, row->depth, next);
        if (before.found && before.span.when.end > gap.when.start) {
            gap.before = before;
            gap.when.start = before.span.when.end;
        }
        if (after.found && after.span.when.start < gap.when.end) {
            gap.after = after;
            gap.when.end = after.span.when.start;
        }
    }
    return gap.found && interval_holds(gap.when, at) ? gap : (struct gap){0};
}

/* On a row of whole tracks: the scope at the cursor, or else one near it. */
static struct visit visit_on(const struct timeline *timeline, const struct timeline_row *row,
                             struct interval near)
{
    size_t count;
    const track_id *tracks = tracks_of(timeline, row, &count);
    struct visit best = {0};
    for (const track_id *track = tracks; track < tracks + count; track++) {
        if (row->kind == ROW_DEVICE && model_track(timeline->model, *track)->collector_total)
            continue;
        const struct visit visit =
            timeline_innermost(timeline, *track, timeline->painter.depth, timeline->cursor, near);
        if (visit.found && (!best.found || interval_holds(visit.span.when, timeline->cursor)))
            best = visit;
    }
    return best;
}

static void select_node(struct timeline *timeline)
{
    const struct shown_visit shown = program_axis_visit(&timeline->program, timeline->node);
    const context_id context = timeline->program.outline.nodes.items[timeline->node].context;
    timeline->cursor = MIN(shown.when.start, timeline->bounds.end - 1);
    if (shown.found && timeline_row(timeline)->kind == ROW_PROGRAM)
        timeline->visit =
            timeline_visit(timeline, SERIES_SPANS, timeline->program.track,
                           model_context(timeline->model, context)->depth - 1, shown.index);
}

void timeline_select(struct timeline *timeline)
{
    const struct timeline_row *row = timeline_row(timeline);
    const struct visit before = timeline->visit;
    const struct interval cell = cursor_cell(timeline);
    timeline->visit.found = false;
    timeline->gap = (struct gap){0};
    if (timeline->in_program_order)
        select_node(timeline);
    if (row->kind == ROW_COLLAPSED || row->kind == ROW_DEVICE)
        timeline->visit = visit_on(timeline, row, cell);
    if (shows_one_series(row))
        timeline->visit =
            visit_at(timeline, series_kind_of(row), row->track, row->depth, timeline->cursor, cell);
    const bool descends = row->kind == ROW_SPANS && before.found && before.kind == SERIES_SPANS &&
                          before.track == row->track && before.depth + 1 == row->depth;
    if (descends)
        descend(timeline, &before, cell.end - cell.start);
    /* A gap that can be seen goes before a scope that only touches the cursor's cell. */
    const struct gap gap =
        has_gaps(timeline, row) ? gap_at(timeline, row, timeline->cursor) : (struct gap){0};
    const bool is_here =
        timeline->visit.found && timeline->visit.span.when.start == timeline->cursor;
    if (gap.found && !is_here &&
        (!timeline->visit.found ||
         (!descends && gap.when.end - gap.when.start > cell.end - cell.start))) {
        timeline->gap = gap;
        timeline->visit.found = false;
    }
    share_selection(timeline);
}

void timeline_go_to_time(struct timeline *timeline, position at)
{
    if (timeline->in_program_order) {
        program_go_to_time(timeline, at);
        return;
    }
    place_cursor(timeline, at);
    timeline->visit.found = false;
    timeline_select(timeline);
}

void timeline_go_to_visit(struct timeline *timeline, struct visit visit)
{
    if (!timeline_go_to_track(timeline, visit.track, visit.kind, visit.depth)) {
        view_say(timeline->view, "That track is hidden, or filtered out.");
        return;
    }
    const bool in_view = interval_overlaps(visit.span.when, timeline->view->window);
    place_cursor(timeline, in_view ? MAX(visit.span.when.start, timeline->view->window.start)
                                   : visit.span.when.start);
    timeline->visit = visit;
    timeline->gap = (struct gap){0};
    share_selection(timeline);
}

/* Goes to the gap beside the selected scope, if that can be seen and is outside every scope. */
static bool move_to_gap(struct timeline *timeline, bool forward, uint64_t cell_width)
{
    const struct timeline_row *row = timeline_row(timeline);
    const struct interval when = timeline->visit.span.when;
    if (!timeline->visit.found || row->depth || !has_gaps(timeline, row) || timeline->visit.depth)
        return false;
    const struct gap gap = gap_at(timeline, row, forward ? when.end : when.start - 1);
    if (!gap.before.found || !gap.after.found || gap.when.end - gap.when.start <= cell_width)
        return false;
    timeline_go_to_time(timeline, gap.when.start + (gap.when.start == when.start));
    return true;
}

/* On a row of whole tracks: just beyond the selected scope, or else in the next one inside it. */
static position next_change(const struct timeline *timeline, bool forward)
{
    const struct visit *visit = &timeline->visit;
    position at =
        forward ? visit->span.when.end : visit->span.when.start - (visit->span.when.start > 0);
    const struct series inner =
        timeline_series(timeline, SERIES_SPANS, visit->track, visit->depth + 1);
    const struct visit child =
        timeline_visit(timeline, SERIES_SPANS, visit->track, visit->depth + 1,
                       series_count_before(&inner, timeline->cursor + forward) - !forward);
    if (child.found && visit->depth < timeline->painter.depth)
        at = forward ? MIN(at, child.span.when.start) : MAX(at, child.span.when.end - 1);
    return at;
}

void timeline_move_sideways(struct timeline *timeline, bool forward)
{
    const struct timeline_row *row = timeline_row(timeline);
    const struct interval cell = cursor_cell(timeline);
    const uint64_t width = cell.end - cell.start;
    if (shows_one_series(row) && !move_to_gap(timeline, forward, width)) {
        /* To the next bar, which is at least a cell away; single events are for
         * timeline_step_event(). */
        const struct series series =
            timeline_series(timeline, series_kind_of(row), row->track, row->depth);
        uint64_t index = series_count_before(&series, forward ? cell.end : cell.start);
        if (timeline->visit.found)
            index =
                forward ? MAX(index, timeline->visit.index + 1) : MIN(index, timeline->visit.index);
        else if (timeline->gap.found)
            index = series_count_before(&series, timeline->cursor + 1);
        const struct visit next =
            timeline_visit(timeline, series.kind, row->track, row->depth, index - !forward);
        if (next.found) {
            timeline_go_to_visit(timeline, next);
            return;
        }
    } else if (shows_one_series(row)) {
        return;
    }
    const bool jumps =
        !shows_one_series(row) && timeline->visit.found && timeline->visit.kind == SERIES_SPANS;
    const struct visit beside = forward ? timeline->gap.after : timeline->gap.before;
    if (beside.found)
        timeline_go_to_time(timeline,
                            forward ? beside.span.when.start
                                    : MAX(beside.span.when.start + 1, beside.span.when.end) - 1);
    else if (forward)
        timeline_go_to_time(timeline, MAX(cell.end, jumps ? next_change(timeline, true) : 0));
    else
        timeline_go_to_time(timeline, MIN(cell.start - MIN(cell.start, width),
                                          jumps ? next_change(timeline, false) : UNKNOWN));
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

/* On a device's row the events are its gaps, as far as they can be seen. */
static position next_gap(const struct timeline *timeline, const struct timeline_row *row,
                         bool forward)
{
    const struct axis axis = axis_over(timeline->view->window, timeline->axis.columns);
    const int step = forward ? 1 : -1;
    for (int column = axis_column(&axis, timeline->cursor) + step;
         column >= 0 && column < axis.columns; column += step) {
        const struct gap gap = gap_at(timeline, row, axis_interval(&axis, column).start);
        if (gap.found && gap.when.end - gap.when.start > axis.cell_width &&
            !interval_holds(gap.when, timeline->cursor))
            return axis_interval(&axis, column).start;
    }
    return UNKNOWN;
}

void timeline_step_event(struct timeline *timeline, bool forward)
{
    const struct timeline_row *row = timeline_row(timeline);
    const struct listed_buffer *buffer = timeline_buffer(timeline);
    position change = UNKNOWN;
    struct visit visit = {0};
    if (shows_one_series(row) || row->kind == ROW_COLLAPSED) {
        visit = neighbouring_visit(timeline, row, forward);
    } else if (row->kind == ROW_COUNTER) {
        find_change(timeline, SERIES_COUNTER, row->track, forward, &change);
    } else if (row->kind == ROW_DEVICE) {
        change = next_gap(timeline, row, forward);
    } else if (buffer) {
        find_change(timeline, SERIES_BUFFER_LIVE, buffer->row.shown, forward, &change);
        find_change(timeline, SERIES_ACCESSES, buffer->row.shown, forward, &change);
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
