/* Matches are the visits to matching scopes, in order of time, and then the matching buffers.
 * Where no name matches, they are the visits with a matching argument. */
#include "base/alloc.h"
#include "base/text.h"
#include "store/args.h"
#include "views/panes/timeline/timeline.h"

/* A series that may hold a match. */
struct searched {
    struct series series;
    track_id track;
    uint32_t depth;
};

struct scope_search {
    struct timeline *timeline;
    bool *named;          /* by context */
    bool *through;        /* by context: it or an ancestor is named; used to match samples */
    const char *argument; /* if not NULL, it chooses among the spans and markers instead */
    VEC(struct searched) all;
};

static void add_series(struct scope_search *search, enum series_kind kind, track_id track,
                       uint32_t depth)
{
    const struct series series = timeline_series(search->timeline, kind, track, depth);
    if (series.root.count)
        vec_push(&search->all, (struct searched){series, track, depth});
}

/* Takes over `named`. It searches one track, or with 0 all. */
static struct scope_search begin_search(struct timeline *timeline, bool *named, track_id only)
{
    const struct model *model = timeline->model;
    struct scope_search search = {.timeline = timeline,
                                  .through = NEW_ARRAY(bool, model->contexts.count)};
    search.named = named;
    bool *at_depth = NEW_ARRAY(bool, model->contexts.count);
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context *context = model_context(model, id);
        search.through[id] = named[id] || search.through[context->parent];
        at_depth[context->depth - 1] = at_depth[context->depth - 1] || named[id];
    }
    vec_each (const track_id, track, &timeline->tracks) {
        if (only && *track != only)
            continue;
        for (uint32_t depth = 0; depth < model_track(model, *track)->depth; depth++)
            if (at_depth[depth])
                add_series(&search, SERIES_SPANS, *track, depth);
        add_series(&search, SERIES_SAMPLES, *track, 0);
        add_series(&search, SERIES_MARKERS, *track, 0);
    }
    free(at_depth);
    return search;
}

static void end_search(struct scope_search *search)
{
    free(search->named);
    free(search->through);
    vec_free(&search->all);
}

static void report_progress(const struct scope_search *search, const char *stage,
                            const struct searched *current)
{
    store_set_progress(search->timeline->view->store, stage,
                       (uint64_t)(current - search->all.items), search->all.count);
}

static const bool *wanted_in(const struct scope_search *search, const struct searched *searched)
{
    return searched->series.kind == SERIES_SAMPLES ? search->through : search->named;
}

static bool has_argument(const struct scope_search *search, struct series *series, uint64_t index)
{
    union item item;
    return series->kind != SERIES_SAMPLES && series_get(series, index, &item) && item.span.args &&
           args_match(store_args(search->timeline->view->store, item.span.args), search->argument);
}

/* Moves `*index` to the nearest match, itself included, or fails. */
static bool find_match(const struct scope_search *search, const struct searched *searched,
                       bool forward, uint64_t *index)
{
    struct series series = searched->series;
    if (!search->argument)
        return series_find_wanted(&series, wanted_in(search, searched), forward, index);
    while (*index < series.root.count && !has_argument(search, &series, *index))
        *index = forward ? *index + 1 : *index - 1;
    return *index < series.root.count;
}

static uint64_t count_matches(const struct scope_search *search, const struct searched *searched,
                              uint64_t end)
{
    struct series series = searched->series;
    if (!search->argument)
        return series_count_wanted(&series, wanted_in(search, searched), end);
    uint64_t count = 0;
    for (uint64_t index = 0; index < end; index++)
        count += has_argument(search, &series, index);
    return count;
}

/* Orders the series, to break ties in time. */
static int compare_series(const struct searched *searched, const struct visit *visit)
{
    if (searched->track != visit->track)
        return COMPARE(searched->track, visit->track);
    if (searched->series.kind != visit->kind)
        return COMPARE(searched->series.kind, visit->kind);
    return visit->kind == SERIES_SPANS ? COMPARE(searched->depth, visit->depth) : 0;
}

/* The items of a series that come before `visit`, which may be just a time. */
static uint64_t items_before(const struct searched *searched, const struct visit *visit)
{
    const int place = visit->found ? compare_series(searched, visit) : 1;
    return place == 0
               ? visit->index
               : series_count_before(&searched->series, visit->span.when.start + (place < 0));
}

static struct visit visit_of(const struct scope_search *search, const struct searched *searched,
                             uint64_t index)
{
    const struct model *model = search->timeline->model;
    const enum series_kind kind = searched->series.kind;
    if (kind != SERIES_SAMPLES)
        return timeline_visit(search->timeline, kind, searched->track, searched->depth, index);
    struct visit visit =
        timeline_visit(search->timeline, kind, searched->track, UINT32_MAX - 1, index);
    while (visit.span.context && !search->named[visit.span.context])
        visit.span.context = model_context(model, visit.span.context)->parent;
    visit.depth = model_context(model, visit.span.context)->depth - 1;
    return visit;
}

static struct visit nearest_match(const struct scope_search *search, const struct visit *from,
                                  enum search_step step)
{
    const bool forward = step != SEARCH_BACKWARD;
    struct visit best = {0};
    vec_each (const struct searched, searched, &search->all) {
        report_progress(search, "Searching", searched);
        uint64_t index = items_before(searched, from);
        if (step == SEARCH_FORWARD && from->found && compare_series(searched, from) == 0)
            index++;
        if ((!forward && index-- == 0) || !find_match(search, searched, forward, &index))
            continue;
        if (!best.found || (index < items_before(searched, &best)) == forward)
            best = visit_of(search, searched, index);
    }
    best.found = best.found && !store_is_stopped(search->timeline->view->store);
    return best;
}

static uint64_t matches_before(const struct scope_search *search, const struct visit *visit,
                               const char *stage)
{
    uint64_t count = 0;
    vec_each (const struct searched, searched, &search->all) {
        report_progress(search, stage, searched);
        count += count_matches(search, searched, items_before(searched, visit));
    }
    return count;
}

static struct visit at_time(position at)
{
    return (struct visit){.span.when = {at, at}};
}

bool timeline_go_to_context(struct timeline *timeline, context_id context, track_id track,
                            position at)
{
    if (timeline->in_program_order)
        return program_go_to_context(timeline, context, track);
    bool *named = NEW_ARRAY(bool, timeline->model->contexts.count);
    named[context] = true;
    struct scope_search search = begin_search(timeline, named, track);
    const struct visit from = at_time(at + 1);
    struct visit visit = nearest_match(&search, &from, SEARCH_BACKWARD);
    if (!visit.found || visit.span.when.end < at) {
        const struct visit later = nearest_match(&search, &from, SEARCH_HERE);
        visit = later.found ? later : visit;
    }
    end_search(&search);
    if (visit.found)
        timeline_go_to_visit(timeline, visit);
    return visit.found || (track && timeline_go_to_context(timeline, context, 0, at));
}

static bool *contexts_named(const struct model *model, const char *pattern)
{
    bool *sites = NEW_ARRAY(bool, model->sites.count);
    for (site_id id = 1; id < model->sites.count; id++)
        sites[id] = text_matches(model_string(model, model_site(model, id)->name), pattern);
    bool *named = NEW_ARRAY(bool, model->contexts.count);
    for (context_id id = 1; id < model->contexts.count; id++)
        named[id] = sites[model_context(model, id)->site];
    free(sites);
    return named;
}

static bool buffer_matches(struct pane *pane, size_t index, const char *pattern)
{
    const struct timeline *timeline = pane->state;
    return text_matches(model_string(timeline->model, timeline->buffers.items[index].row.name),
                        pattern);
}

/* Zooms to a match that is too short or too long to be seen, and leaves room for what follows it.
 */
static void show_match(struct timeline *timeline, struct visit visit)
{
    enum {
        ROOM_BEFORE = 2,
        ROOM_AFTER = 4
    };
    struct interval *window = &timeline->view->window;
    const struct interval when = visit.span.when;
    const uint64_t length = when.end - when.start;
    const uint64_t shown = window->end - window->start;
    if (length > shown || (length && length < shown / (uint64_t)timeline->axis.columns))
        *window =
            window_around((struct interval){when.start - MIN(when.start, length / ROOM_BEFORE),
                                            when.end + ROOM_AFTER * length},
                          timeline->bounds);
    timeline_go_to_visit(timeline, visit);
    timeline->track_list.cursor =
        timeline->pane->list.cursor - timeline->first_track_row - timeline->pinned_rows;
    if (timeline->track_list.cursor < timeline->rows.count)
        list_bring_forward(&timeline->track_list);
}

static void show_buffer(struct timeline *timeline, size_t index)
{
    timeline_go_to_buffer(timeline, timeline->buffers.items[index].row.shown);
    timeline_select(timeline);
    timeline->buffer_list.cursor = timeline->pane->list.cursor - timeline->buffer_heading_row - 1;
    list_bring_forward(&timeline->buffer_list);
}

/* In program order, the things searched are the nodes and then the buffers. */
static bool node_or_buffer_matches(struct pane *pane, size_t index, const char *pattern)
{
    const struct timeline *timeline = pane->state;
    const struct outline *outline = &timeline->program.outline;
    if (index >= outline->nodes.count)
        return buffer_matches(pane, index - outline->nodes.count, pattern);
    const struct outline_node *node = &outline->nodes.items[index];
    return !node->is_statements &&
           text_matches(model_string(timeline->model,
                                     model_context_site(timeline->model, node->context)->name),
                        pattern);
}

static struct match search_program(struct timeline *timeline, const char *pattern,
                                   enum search_step step)
{
    const size_t nodes = timeline->program.outline.nodes.count;
    size_t at = timeline_buffer(timeline) ? nodes + timeline_row(timeline)->buffer : timeline->node;
    const struct match match =
        pane_search_among(timeline->pane, node_or_buffer_matches, nodes + timeline->buffers.count,
                          pattern, step, &at);
    if (match.count && at < nodes) {
        timeline->pane->list.cursor = timeline->first_track_row;
        program_go_to_node(timeline, (uint32_t)at);
    } else if (match.count) {
        show_buffer(timeline, at - nodes);
    }
    return match;
}

static struct match search_time(struct timeline *timeline, const char *pattern,
                                enum search_step step)
{
    struct scope_search search =
        begin_search(timeline, contexts_named(timeline->model, pattern), 0);
    const bool forward = step != SEARCH_BACKWARD;
    const struct visit ends[] = {at_time(0), at_time(UNKNOWN)};
    uint64_t visits = matches_before(&search, &ends[1], "Counting matches");

    const bool among_buffers = timeline_buffer(timeline);
    const size_t before = among_buffers ? timeline_row(timeline)->buffer : 0;
    size_t row = before;
    const struct match buffer =
        pane_search_among(timeline->pane, buffer_matches, timeline->buffers.count, pattern,
                          among_buffers || !forward ? step : SEARCH_HERE, &row);
    if (!visits && !buffer.count && timeline->model->args_chunks.count) {
        end_search(&search);
        search = begin_search(timeline, contexts_named(timeline->model, ""), 0);
        search.argument = pattern;
        visits = matches_before(&search, &ends[1], "Searching arguments");
    }

    const bool wrapped =
        step == SEARCH_HERE ? row < before : row == before || (row < before) == forward;
    struct visit visit = {0};
    if (!among_buffers) {
        const struct visit here =
            timeline->visit.found ? timeline->visit : at_time(timeline->cursor);
        visit = nearest_match(&search, &here, step);
    }
    if (!visit.found && (buffer.count == 0 || (among_buffers && wrapped)))
        visit = nearest_match(&search, &ends[!forward], step);

    struct match match = {visits + buffer.number, visits + buffer.count};
    if (visit.found)
        match.number = matches_before(&search, &visit, "Numbering the match") + 1;
    if (store_is_stopped(timeline->view->store))
        match = (struct match){0};
    else if (visit.found)
        show_match(timeline, visit);
    else if (buffer.count)
        show_buffer(timeline, row);
    end_search(&search);
    return match;
}

struct match timeline_search(struct pane *pane, const char *pattern, enum search_step step)
{
    struct timeline *timeline = pane->state;
    if (!timeline->in_program_order)
        return search_time(timeline, pattern, step);
    struct match match = search_program(timeline, pattern, step);
    if (match.count)
        return match;
    /* It may be on another track, in the runtime or among the arguments. */
    const uint32_t node = timeline->node;
    timeline_show_time(timeline);
    match = search_time(timeline, pattern, step);
    if (!match.count && timeline_show_program(timeline, timeline->program.track))
        program_go_to_node(timeline, node);
    return match;
}
