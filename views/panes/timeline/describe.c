/* The timeline's status lines and details. */
#include <inttypes.h>

#include "store/evidence.h"
#include "views/data/aggregated.h"
#include "views/data/counts.h"
#include "views/panes/timeline/timeline.h"
#include "views/text/details.h"
#include "views/text/labels.h"

enum {
    NAME_WIDTH = 36
};

static struct label other_end(const struct timeline *timeline, const struct link_item *link)
{
    if (link->other_rank != UNKNOWN)
        return label_printf("rank %" PRIu64, link->other_rank);
    return timeline_track_label(timeline, (track_id)link->other_track, NAME_WIDTH);
}

static void append_link(const struct timeline *timeline, const struct link_item *link,
                        struct bytes *line)
{
    const struct model *model = timeline->model;
    bytes_printf(line, "%s ", link->bytes == UNKNOWN ? "flow" : number_size(link->bytes).text);
    if (link->more_messages)
        bytes_printf(line, "in %s messages ", number_grouped(link->more_messages + 1).text);
    bytes_printf(line, "%s %s", link->outgoing ? "to" : "from", other_end(timeline, link).text);
    if (!link->other_track)
        bytes_append_string(line, ", other end not recorded");
    else if (trace_has_common_clock(model))
        bytes_printf(
            line, ", %s %s",
            timeline_length(model, (struct interval){MIN(link->other_at, link->when.start),
                                                     MAX(link->other_at, link->when.start)})
                .text,
            link->other_at >= link->when.start ? "later" : "earlier");
}

/* One link in full, or else the other ends of all: "3 from rank 5 (the last), 1, 3". */
static void describe_links(const struct timeline *timeline, bool outgoing, struct bytes *line)
{
    link_list links = timeline_links(timeline, outgoing, false);
    bytes_append_string(line, links.count && line->length ? "; " : "");
    if (links.count == 1)
        append_link(timeline, links.items, line);
    for (size_t at = 0; links.count > 1 && at < links.count; at++) {
        const struct link_item *link = &links.items[at];
        if (at == 0)
            bytes_printf(line, "%zu %s %s%s", links.count, outgoing ? "to" : "from",
                         other_end(timeline, link).text,
                         !outgoing && link->other_track ? " (the last)" : "");
        else if (link->other_rank == link[-1].other_rank &&
                 link->other_track == link[-1].other_track)
            continue;
        else if (link->other_rank != UNKNOWN)
            bytes_printf(line, ", %" PRIu64, link->other_rank);
        else
            bytes_printf(line, ", %s", other_end(timeline, link).text);
    }
    vec_free(&links);
}

static struct label name_of(const struct timeline *timeline, const struct visit *visit)
{
    const site_id site = model_context(timeline->model, visit->span.context)->site;
    return label_squeeze(label_site(timeline->model, site).text, NAME_WIDTH, timeline->view->utf8);
}

static void describe_gap(const struct timeline *timeline, struct status *status)
{
    const struct gap *gap = &timeline->gap;
    const struct timeline_row *row = timeline_row(timeline);
    const bool is_idle =
        model_track(timeline->model, row->track)->kind == TRACK_STREAM && !row->depth;
    bytes_printf(&status->lines[0], "%s %s", is_idle ? "idle for" : "between scopes for",
                 timeline_length(timeline->model, gap->when).text);
    if (gap->before.found)
        bytes_printf(&status->lines[0], ", after %s", name_of(timeline, &gap->before).text);
    if (!gap->after.found)
        return;
    struct bytes links = {0};
    describe_links(timeline, false, &links);
    bytes_printf(&status->lines[1], "before %s%s%s", name_of(timeline, &gap->after).text,
                 links.length ? ": " : "", bytes_string(&links));
    bytes_free(&links);
}

static void describe_statements(const struct timeline *timeline, struct status *status)
{
    const struct outline_node *node = &timeline->program.outline.nodes.items[timeline->node];
    bytes_printf(&status->lines[0], "statements  %s",
                 label_location(timeline->model, node->place).text);
    bytes_append_string(&status->lines[1], node->context ? "in " : "");
    details_append_stack(timeline->model, node->context, timeline->view->utf8, status->width,
                         &status->lines[1]);
}

static void describe_shared(const struct timeline *timeline, size_t leader, struct status *status)
{
    static const char *const reasons[] = {
        "", "that are live at the same times", "that the same scopes read and write",
        "that this thread does not use in the main loop", "of under 1% of the largest each"};
    const struct listed_buffer *buffers = timeline->buffers.items;
    bytes_printf(&status->lines[0], "%s buffers %s, %s together",
                 number_grouped(buffers[leader].sharers).text, reasons[buffers[leader].likeness],
                 number_size(buffers[leader].bytes).text);
    for (size_t at = leader;
         at < timeline->buffers.count && status->lines[1].length < (size_t)status->width; at++)
        if (buffers[at].leader == leader)
            bytes_printf(&status->lines[1], "%s ",
                         buffer_names_label(&timeline->names, timeline->model,
                                            buffers[at].row.group, NAME_WIDTH, timeline->view->utf8)
                             .text);
}

static void append_visits(const struct model *model, const struct span_item *span,
                          struct bytes *line)
{
    const bool is_timed =
        span->total != UNKNOWN || span->when.end > span->when.start || !trace_has_real_time(model);
    const bool is_estimate =
        trace_samples_time(model) && model_context_site(model, (context_id)span->context)->caller;
    if (span->when.end > span->when.start || !trace_has_first_visits_only(model))
        bytes_printf(line, "  %s%s", is_estimate ? "about " : "",
                     is_timed ? timeline_length(model, span->when).text : "not timed");
    if (span->iterations != UNKNOWN)
        bytes_printf(line, "  %s%s",
                     number_counted(span->iterations, "iteration", "iterations").text,
                     span->folded ? " (folded)" : "");
    if (span->weight > 1)
        bytes_printf(line, "  %s %s visits", span_is_aggregate(model, span) ? "total of" : "one of",
                     number_grouped(span->weight).text);
}

static void describe_visit(const struct timeline *timeline, struct status *status)
{
    const struct model *model = timeline->model;
    const struct visit *visit = &timeline->visit;
    const struct context *context = model_context(model, visit->span.context);
    struct bytes *line = &status->lines[0];
    bytes_append_string(line, label_short_name(label_scope(model, context->site).text, 44).text);
    if (visit->kind == SERIES_SPANS)
        append_visits(model, &visit->span, line);
    else if (visit->kind == SERIES_SAMPLES)
        bytes_printf(line, "  a sample of %s", model_string(model, timeline->painter.event));
    bytes_printf(line, "  %s", label_location(model, context->site).text);

    line = &status->lines[1];
    struct wait_item wait;
    if (timeline_find_wait(timeline, &wait) && wait.context == visit->span.context)
        bytes_printf(line, "waits %s for %s", timeline_length(model, wait.when).text,
                     timeline_track_label(timeline, (track_id)wait.late_track, NAME_WIDTH).text);
    describe_links(timeline, false, line);
    describe_links(timeline, true, line);
    bytes_printf(line, "%s%s ", line->length ? "; " : "", context->parent ? "in" : "on");
    if (context->parent)
        details_append_stack(model, context->parent, timeline->view->utf8, status->width, line);
    else
        bytes_append_string(line, timeline_track_label(timeline, visit->track, NAME_WIDTH).text);
}

static void describe_track(const struct timeline *timeline, const struct timeline_row *row,
                           struct status *status)
{
    const struct model *model = timeline->model;
    const struct track *track = model_track(model, row->track);
    const struct process *process = model_process(model, track->process);
    struct bytes *line = &status->lines[0];
    if (row->kind == ROW_BAND) {
        const size_t count = timeline->bands.items[row->band].count;
        bytes_printf(line, "%zu tracks, from %s on", count,
                     timeline_track_label(timeline, row->track, NAME_WIDTH).text);
        const size_t drawn = timeline_band_sample(timeline, timeline->bands.items[row->band]);
        if (drawn < count)
            bytes_printf(line, "; drawn from %zu of them", drawn);
        bytes_append_string(&status->lines[1], "Expand the band to see each.");
        return;
    }
    bytes_append_string(line, model_string(model, track->name));
    struct series counter = timeline_series(timeline, SERIES_COUNTER, row->track, 0);
    struct level_item level;
    if (series_level_at(&counter, timeline->cursor, &level))
        bytes_printf(line, " = %.15g", level_to_double(level.value));
    else
        bytes_append_string(line,
                            track->kind == TRACK_COUNTER ? ": no value yet" : ": nothing here");
    if (process->name || process->rank != UNKNOWN)
        bytes_printf(&status->lines[1], "of %s%s%s", label_process(model, track->process).text,
                     process->host ? " on " : "", model_string(model, process->host));
}

static uint64_t level_at_cursor(const struct timeline *timeline, enum series_kind kind,
                                uint32_t owner)
{
    struct series series = store_series(timeline->view->store, kind, owner, 0);
    return level_at(&series, timeline->cursor);
}

static bool is_stale_at_cursor(const struct timeline *timeline)
{
    struct series live = store_series(timeline->view->store, SERIES_SPACE_LIVE, timeline->space, 0);
    struct level_item level;
    return series_level_at(&live, timeline->cursor, &level) && level.is_stale &&
           level.when.start < timeline->cursor;
}

static void describe_footprint(const struct timeline *timeline, struct status *status)
{
    const struct model *model = timeline->model;
    const struct space *space = model_space(model, timeline->space);
    /* The peak may last no time at all, and must still show at its own position. */
    const uint64_t live = timeline->cursor == space->peak_at
                              ? space->peak
                              : level_at_cursor(timeline, SERIES_SPACE_LIVE, timeline->space);
    struct interval interval;
    const uint64_t transient =
        aggregated_interval_at(timeline->view->store, space->process, timeline->cursor, &interval)
            ? aggregated_transient_bytes(timeline->view->store, timeline->space, interval)
            : 0;
    bytes_printf(&status->lines[0], "%s: ", label_footprint(model, timeline->space).text);
    if (transient)
        bytes_printf(&status->lines[0], "%s allocated and freed in these aggregated iterations",
                     number_size(transient).text);
    else if (is_stale_at_cursor(timeline))
        bytes_printf(&status->lines[0], "%s live at the last checkpoint, and not known here",
                     number_size(live).text);
    else
        bytes_printf(&status->lines[0], "%s live here", number_size(live).text);
    if (!transient && space->lowest_peak != UNKNOWN)
        bytes_printf(
            &status->lines[0], ", of which %s between first and last use",
            number_size(level_at_cursor(timeline, SERIES_SPACE_NEEDED, timeline->space)).text);
    bytes_printf(&status->lines[1], "peak of %s bytes after %s", number_grouped(space->peak).text,
                 label_time(model, model_time(model, space->peak_at)).text);
}

static void describe_buffer(const struct timeline *timeline, const struct listed_buffer *listed,
                            struct status *status)
{
    const struct model *model = timeline->model;
    const struct buffer_row *row = &listed->row;
    const struct buffer *buffer = model_buffer(model, row->shown);
    struct bytes *line = &status->lines[1];
    details_append_buffer_line(model, row->shown, timeline->view->utf8, &status->lines[0]);

    struct series accesses = store_series(timeline->view->store, SERIES_ACCESSES, row->shown, 0);
    union item item;
    if (!timeline->at_peak &&
        series_get(&accesses, series_count_before(&accesses, timeline->cursor), &item) &&
        item.when.start == timeline->cursor) {
        const pattern_id pattern = (pattern_id)item.access.pattern;
        bytes_printf(line, "%s here by %s %s", item.access.write ? "written" : "read",
                     label_accessor(model, pattern).text,
                     label_location(model, model_pattern(model, pattern)->site).text);
        if (item.access.offset != UNKNOWN)
            bytes_printf(line, " at offset %s", number_grouped(item.access.offset).text);
        return;
    }
    if (timeline->at_peak)
        bytes_printf(line, "%s live at the peak%s", number_size(listed->bytes).text,
                     !listed->idle                   ? ""
                     : listed->idle == listed->bytes ? ", and idle"
                                                     : ", and partly idle");
    else if (buffer->allocations > 1 &&
             aggregated_interval_at(timeline->view->store, buffer_process(model, row->shown),
                                    timeline->cursor, &(struct interval){0}))
        bytes_append_string(line, "in aggregated iterations here");
    else if (buffer->kind == BUFFER_ALLOCATED)
        bytes_printf(line, "%s live here",
                     number_size(level_at_cursor(timeline, SERIES_BUFFER_LIVE, row->shown)).text);
    if (row->members > 1) {
        bytes_append_string(line, line->length ? "; " : "");
        buffer_row_append_spread(model, row, line);
    } else if (buffer->context) {
        bytes_append_string(line, "; allocated in ");
        details_append_stack(model, buffer->context, timeline->view->utf8, status->width, line);
    }
}

void timeline_describe(struct pane *pane, struct status *status)
{
    const struct timeline *timeline = pane->state;
    const struct timeline_row *row = timeline_row(timeline);
    if (!trace_has_clock(timeline->model))
        return;
    if (timeline->visit.found)
        describe_visit(timeline, status);
    else if (timeline->gap.found)
        describe_gap(timeline, status);
    else if (row->kind == ROW_PROGRAM)
        describe_statements(timeline, status);
    else if (row->track)
        describe_track(timeline, row, status);
    else if (row->kind == ROW_BUFFER)
        describe_buffer(timeline, timeline_buffer(timeline), status);
    else if (row->kind == ROW_SHARED)
        describe_shared(timeline, row->buffer, status);
    else if (timeline->space)
        describe_footprint(timeline, status);
    else
        bytes_append_string(&status->lines[0], label_missing_allocations(timeline->model));
}

void timeline_details(struct pane *pane, struct bytes *out)
{
    const struct timeline *timeline = pane->state;
    const struct timeline_row *row = timeline_row(timeline);
    struct store *store = timeline->view->store;
    if (timeline->visit.found)
        details_of_scope(store, (context_id)timeline->visit.span.context,
                         timeline->visit.kind == SERIES_SAMPLES ? NULL : &timeline->visit.span,
                         out);
    else if (row->kind == ROW_BUFFER)
        details_of_buffer(store, timeline_buffer(timeline)->row.shown, out);
    for (int outgoing = 0; outgoing < 2 && timeline->visit.found; outgoing++) {
        link_list links = timeline_links(timeline, outgoing, false);
        if (links.count)
            bytes_append_string(out, outgoing ? "\nLeaves here:\n"
                                              : "\nArrives here, the last to be sent first:\n");
        vec_each (const struct link_item, link, &links) {
            bytes_append_string(out, "  ");
            append_link(timeline, link, out);
            bytes_append_byte(out, '\n');
        }
        vec_free(&links);
    }
    if (timeline->view->range.end != UNKNOWN) {
        bytes_append_string(out, out->length ? "\n" : "");
        details_of_range(store, timeline->view->range, out);
    }
}
