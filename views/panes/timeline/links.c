/* The messages and launches of the timeline's selection. */
#include "views/data/scan.h"
#include "views/panes/timeline/timeline.h"

enum {
    LINKS_SEARCHED = 256,
    LINKS_DRAWN = 16
};

/* A gap has the links of the scope that ends it. */
static const struct visit *linked_visit(const struct timeline *timeline)
{
    const struct visit *visit = timeline->gap.found ? &timeline->gap.after : &timeline->visit;
    return visit->found && visit->kind == SERIES_SPANS ? visit : NULL;
}

static int compare_arrivals(const void *a, const void *b)
{
    const struct link_item *left = a;
    const struct link_item *right = b;
    return FIRST_ORDER(COMPARE(!left->other_track, !right->other_track),
                       COMPARE(right->other_at, left->other_at));
}

link_list timeline_links(const struct timeline *timeline, bool outgoing, bool also_within)
{
    const struct visit *visit = linked_visit(timeline);
    link_list links = {0};
    if (!visit)
        return links;
    const struct interval when = visit->span.when;
    /* A link at the very end of a scope is its own, unless the next one starts there. */
    const struct visit next =
        timeline_visit(timeline, SERIES_SPANS, visit->track, visit->depth, visit->index + 1);
    const bool end_is_free = !next.found || next.span.when.start > when.end;
    struct series series = timeline_series(timeline, SERIES_LINKS, visit->track, 0);
    const uint64_t first = series_count_before(&series, when.start);
    union item item;
    for (uint64_t index = first; index < first + LINKS_SEARCHED &&
                                 series_get(&series, index, &item) && item.when.start <= when.end;
         index++) {
        const position at = item.when.start;
        if (item.link.outgoing != outgoing ||
            !(link_is_in(&item.link, when) || (at == when.end && end_is_free)))
            continue;
        const struct visit inner =
            timeline_innermost(timeline, visit->track, visit->depth + 1,
                               at - (at == when.end && at > when.start), (struct interval){0});
        if (also_within || !inner.found || inner.depth <= visit->depth)
            vec_push(&links, item.link);
    }
    if (!outgoing)
        vec_sort(&links, compare_arrivals);
    return links;
}

bool timeline_find_wait(const struct timeline *timeline, struct wait_item *wait)
{
    const struct visit *visit = &timeline->visit;
    *wait = (struct wait_item){0};
    if (!visit->found || visit->kind != SERIES_SPANS)
        return false;
    struct series series =
        store_series(timeline->view->store, SERIES_WAITS, visit->track, WAITS_MEASURED);
    const uint64_t first = series_first_from(&series, visit->span.when.start);
    union item item;
    for (uint64_t index = first;
         index < first + LINKS_SEARCHED && series_get(&series, index, &item) &&
         item.when.start < visit->span.when.end;
         index++)
        if (item.wait.late_track &&
            item.when.end - item.when.start > wait->when.end - wait->when.start)
            *wait = item.wait;
    return wait->late_track;
}

/* Where a scope receives nothing, as a barrier, its producer is the track that came last. */
static struct link_item link_to_follow(const struct timeline *timeline, bool outgoing)
{
    link_list links = timeline_links(timeline, outgoing, true);
    struct link_item link = links.count ? links.items[0] : (struct link_item){0};
    vec_free(&links);
    struct wait_item wait;
    if (!outgoing && !link.other_track && timeline_find_wait(timeline, &wait))
        link = (struct link_item){{wait.when.end, wait.when.end},
                                  .other_track = wait.late_track,
                                  .other_at = wait.when.end};
    return link;
}

void timeline_follow_link(struct timeline *timeline, bool outgoing)
{
    const struct link_item link = link_to_follow(timeline, outgoing);
    if (!link.other_track) {
        view_say(timeline->view, "No recorded message or flow %s this scope.",
                 outgoing ? "leaves" : "arrives in");
        return;
    }
    timeline_show_time(timeline);
    const track_id track = (track_id)link.other_track;
    const struct interval there = {link.other_at - (link.other_at > 0), link.other_at + 1};
    struct visit visit = timeline_innermost(timeline, track, UINT32_MAX, link.other_at, there);
    /* A flow may end between scopes, and then means the next one. */
    if (!visit.found)
        visit = timeline_innermost(timeline, track, 0, link.other_at,
                                   (struct interval){link.other_at, UNKNOWN});
    if (visit.found)
        timeline_go_to_visit(timeline, visit);
    else if (timeline_go_to_track(timeline, track, SERIES_SPANS, 0))
        timeline_go_to_time(timeline, link.other_at);
}

static bool row_shows(const struct timeline *timeline, const struct timeline_row *row,
                      track_id track)
{
    const struct band band = timeline->bands.items[row->band];
    for (size_t at = 0; (row->kind == ROW_BAND || row->kind == ROW_DEVICE) && at < band.count; at++)
        if (timeline->tracks.items[band.first + at] == track)
            return true;
    return row->track == track;
}

/* The line of the plot on which a row lies. One that has scrolled away lies just outside it. */
static int line_of(const struct timeline *timeline, size_t index)
{
    const size_t row = index - timeline->first_track_row;
    const int pinned = timeline->pinned_list.area.height;
    if (row < timeline->pinned_rows)
        return MIN((int)(row - MIN(row, timeline->pinned_list.top)), pinned);
    const struct list *list = &timeline->track_list;
    if (row - timeline->pinned_rows < list->top)
        return -1;
    return pinned + (int)MIN(row - timeline->pinned_rows - list->top, (size_t)list->area.height);
}

/* Straight up or down from the selection, and then along the other track to the other end. */
static void draw_link(const struct timeline *timeline, const struct link_item *link,
                      struct area plot)
{
    size_t other = SIZE_MAX;
    for (size_t at = timeline->first_track_row; at < timeline->buffer_heading_row; at++)
        if (!timeline->rows.items[at].line &&
            row_shows(timeline, &timeline->rows.items[at], (track_id)link->other_track))
            other = at;
    const int own_y = line_of(timeline, timeline->pane->list.cursor);
    if (other == SIZE_MAX || line_of(timeline, other) == own_y)
        return;
    const bool utf8 = timeline->view->utf8;
    const int y = line_of(timeline, other);
    const int step = y > own_y ? 1 : -1;
    const int own_x = axis_column(&timeline->axis, link->when.start);
    const int x = axis_column(&timeline->axis, link->other_at);
    for (int between = own_y + step; between != y; between += step)
        draw_glyph(plot, own_x, between, COLOUR_KEY, GLYPH_LINE);
    draw_repeated(plot, MIN(x, own_x), y, abs(x - own_x), COLOUR_KEY, glyph_text(GLYPH_RULE, utf8));
    draw_text(plot, own_x, y, COLOUR_KEY,
              glyph_junction(
                  (step > 0 ? SIDE_UP : SIDE_DOWN) | (x < own_x ? SIDE_LEFT : SIDE_RIGHT), utf8));
    enum glyph head = x < own_x ? GLYPH_ARROW_BACK : GLYPH_ARROW;
    if (x == own_x || !link->outgoing)
        head = (step > 0) == link->outgoing ? GLYPH_CURSOR : GLYPH_ARROW_UP;
    draw_glyph(plot, x, y, COLOUR_KEY, link->outgoing ? head : GLYPH_MARKER);
    if (!link->outgoing && own_y + step != y)
        draw_glyph(plot, own_x, own_y + step, COLOUR_KEY, head);
}

void timeline_draw_links(const struct timeline *timeline, struct area plot)
{
    for (int outgoing = 2; outgoing-- > 0;) {
        link_list links = timeline_links(timeline, outgoing, false);
        for (size_t at = MIN(links.count, (size_t)LINKS_DRAWN); at-- > 0;)
            draw_link(timeline, &links.items[at], plot);
        vec_free(&links);
    }
}
