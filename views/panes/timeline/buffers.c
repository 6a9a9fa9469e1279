/* Lists the timeline's buffers. Those whose rows would say the same share one. */
#include <math.h>

#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/panes/timeline/timeline.h"

enum {
    FEWEST_SHARING = 3,
    /* Only so many of the first are compared, since each costs a query. */
    MOST_COMPARED = 256,
    /* Lifetimes are alike if they begin and end in the same of so many parts of the run. */
    LIFETIME_PARTS = 16,
    SMALL_RATIO = 100
};

static double idle_bytes(const struct buffer_row *row)
{
    return isnan(row->use_ratio) ? 0 : (double)row->most_size * (100 - row->use_ratio);
}

static int compare_buffers(const void *a, const void *b, void *context)
{
    const struct timeline *timeline = context;
    const struct model *model = timeline->model;
    const struct listed_buffer *left = a;
    const struct listed_buffer *right = b;
    int order = 0;
    if (timeline->order == ORDER_SIZE)
        order = COMPARE(right->bytes, left->bytes);
    else if (timeline->order == ORDER_IDLE && timeline->at_peak)
        order = FIRST_ORDER(COMPARE(right->idle, left->idle), COMPARE(right->bytes, left->bytes));
    else if (timeline->order == ORDER_IDLE)
        order = COMPARE(idle_bytes(&right->row), idle_bytes(&left->row));
    else if (timeline->order == ORDER_NAME)
        order = strcmp(model_string(model, left->row.name), model_string(model, right->row.name));
    if (order == 0)
        order = COMPARE(left->row.group, right->row.group);
    return timeline->reversed ? -order : order;
}

static buffer_rows live_at_peak(const struct timeline *timeline)
{
    const struct model *model = timeline->model;
    const struct buffer_range range = model_buffers_of(model, timeline->space);
    buffer_rows rows = {0};
    for (buffer_id id = range.first; id < range.end; id++)
        if (model_buffer(model, id)->space == timeline->space &&
            model_buffer(model, id)->live_at_peak)
            vec_push(&rows, buffer_totals(model, id));
    return rows;
}

static struct listed_buffer listed(const struct timeline *timeline, const struct buffer_row *row)
{
    struct listed_buffer buffer = {*row,
                                   .bytes = timeline->at_peak ? row->live_at_peak : row->most_size};
    const struct space *space = model_space(timeline->model, timeline->space);
    if (timeline->at_peak && space->lowest_peak != UNKNOWN &&
        !model_buffer(timeline->model, row->shown)->unseen) {
        struct series needed =
            store_series(timeline->view->store, SERIES_BUFFER_NEEDED, row->shown, 0);
        buffer.idle = count_subtract(buffer.bytes, level_at(&needed, space->peak_at));
    }
    return buffer;
}

/* A row that stands for several ranks is drawn as on the rank whose scopes or footprint are shown.
 */
static void choose_members(struct timeline *timeline)
{
    const struct model *model = timeline->model;
    const process_id process = timeline->in_program_order
                                   ? model_track(model, timeline->program.track)->process
                                   : model_space(model, timeline->space)->process;
    const struct buffer_range range = process_buffers(model, process);
    struct map member_of_group = {0};
    for (buffer_id id = range.first;
         model->buffer_groups.count < model->buffers.count && id < range.end; id++)
        if (buffer_process(model, id) == process)
            map_set(&member_of_group, model_buffer(model, id)->group, id);
    size_t kept = 0;
    vec_each (struct listed_buffer, buffer, &timeline->buffers) {
        struct buffer_row *row = &buffer->row;
        if (row->members > 1 && !timeline->view->tracks && map_get(&member_of_group, row->group))
            row->shown = (buffer_id)map_get(&member_of_group, row->group);
        if (!timeline->in_program_order || buffer_process(model, row->shown) == process)
            timeline->buffers.items[kept++] = *buffer;
    }
    timeline->buffers.count = kept;
    map_free(&member_of_group);
}

/* The number of a lifetime among `keys`. One that changes midway is told by how often it does. */
static uint32_t number_of_lifetime(const struct timeline *timeline, buffer_id id,
                                   struct intern *keys)
{
    const struct series live = store_series(timeline->view->store, SERIES_BUFFER_LIVE, id, 0);
    const uint64_t part = timeline->bounds.end / LIFETIME_PARTS + 1;
    const position settled = live.root.start + part;
    const position end = MIN(live.root.end, timeline->bounds.end);
    const bool changes = settled + part < end && series_count_before(&live, settled) !=
                                                     series_count_before(&live, end - part);
    return intern_add(keys,
                      INTERN_WORDS(model_buffer(timeline->model, id)->space, live.root.start / part,
                                   end / part, changes ? live.root.count : 0));
}

/* The same for the uses of a buffer in program order. */
static uint32_t number_of_uses(const struct outline *outline, buffer_group_id group,
                               struct intern *keys)
{
    struct bytes key = {0};
    bytes_append_string(&key, "uses");
    for (size_t node = 0, at = 0; at < outline->uses.count; at++) {
        while (node + 1 < outline->nodes.count && outline->nodes.items[node + 1].first_use <= at)
            node++;
        if (outline->uses.items[at].group == group)
            bytes_printf(&key, " %zu %d%d", node, outline->uses.items[at].read,
                         outline->uses.items[at].written);
    }
    const uint32_t number = intern_add(keys, bytes_slice(&key));
    bytes_free(&key);
    return number;
}

/* Sets the buffer's likeness, and returns what it has in common with those that are like it. */
static uint64_t compare_with_others(struct timeline *timeline, size_t index, uint64_t largest,
                                    struct intern *keys)
{
    const struct outline *outline = &timeline->program.outline;
    struct listed_buffer *listed = &timeline->buffers.items[index];
    const struct buffer *buffer = model_buffer(timeline->model, listed->row.shown);
    const bool has_uses =
        evidence_has_events(buffer->access_evidence) && timeline->model->patterns.count > 1;
    const bool lacks_room = timeline->buffers.count > (size_t)timeline->height / 2;
    uint32_t number = 0;
    if (index >= (size_t)timeline->height && listed->bytes < largest / SMALL_RATIO &&
        !buffer_is_unsized(buffer)) {
        listed->likeness = LIKE_IN_BEING_SMALL;
    } else if (index >= MOST_COMPARED ||
               (has_uses && !(lacks_room && timeline->in_program_order))) {
        listed->likeness = LIKE_NONE;
    } else if (!has_uses) {
        listed->likeness = LIKE_IN_LIFETIME;
        number = number_of_lifetime(timeline, listed->row.shown, keys);
    } else if (outline_use_of(outline, outline->focus, listed->row.group).buffer) {
        listed->likeness = LIKE_IN_USE;
        number = number_of_uses(outline, listed->row.group, keys);
    } else {
        listed->likeness = LIKE_IN_IDLING;
    }
    return map_key(listed->likeness, number);
}

static void share_rows(struct timeline *timeline)
{
    struct listed_buffer *buffers = timeline->buffers.items;
    const bool may_share =
        !timeline->at_peak && !timeline->pane->filter.length && timeline->order != ORDER_NAME;
    uint64_t largest = 0;
    vec_each (const struct listed_buffer, buffer, &timeline->buffers)
        largest = MAX(largest, buffer->bytes);
    struct intern lifetimes = {0};
    struct map leader_of = {0}; /* + 1 */
    for (size_t at = 0; at < timeline->buffers.count; at++) {
        struct listed_buffer *buffer = &buffers[at];
        const uint64_t key = may_share ? compare_with_others(timeline, at, largest, &lifetimes) : 0;
        if (buffer->likeness && !map_get(&leader_of, key))
            map_set(&leader_of, key, at + 1);
        buffer->leader = buffer->likeness ? map_get(&leader_of, key) - 1 : at;
        buffers[buffer->leader].sharers++;
    }
    for (size_t at = timeline->buffers.count; at-- > 0;) {
        struct listed_buffer *leader = &buffers[buffers[at].leader];
        if (leader->sharers < FEWEST_SHARING) {
            buffers[at].leader = at;
            buffers[at].sharers = 1;
        } else if (leader != &buffers[at]) {
            leader->bytes = count_add(leader->bytes, buffers[at].bytes);
        }
    }
    map_free(&leader_of);
    intern_free(&lifetimes);
}

void timeline_list_buffers(struct timeline *timeline)
{
    const struct model *model = timeline->model;
    struct query query = view_query(timeline->view);
    query.range = WHOLE_TRACE;
    buffer_rows all = timeline->at_peak ? live_at_peak(timeline)
                                        : buffers_compute_groups(timeline->view->store, &query);
    timeline->buffers.count = 0;
    for (int pass = 0; pass < 2 && timeline->buffers.count == 0; pass++)
        vec_each (const struct buffer_row, row, &all)
            if ((timeline->at_peak || !row->minor || query.all) &&
                (pass == 1 || !timeline->pane->filter.length ||
                 pane_shows(timeline->pane, model_string(model, row->name))))
                vec_push(&timeline->buffers, listed(timeline, row));
    vec_free(&all);
    choose_members(timeline);
    vec_sort_with(&timeline->buffers, compare_buffers, timeline);
    share_rows(timeline);
    buffer_names_free(&timeline->names);
    for (size_t at = 0; at < MIN(timeline->buffers.count, (size_t)MOST_COMPARED); at++)
        buffer_names_add(&timeline->names, model, timeline->buffers.items[at].row.group);
}

void timeline_add_buffer_rows(struct timeline *timeline)
{
    const struct listed_buffer *buffers = timeline->buffers.items;
    const size_t count = timeline->buffers.count;
    if (count)
        vec_push(&timeline->rows, (struct timeline_row){.kind = ROW_BUFFER_HEADING});
    for (size_t first = 0; !timeline->buffers_collapsed && first < count; first++) {
        const buffer_group_id group = buffers[first].row.group;
        if (buffers[first].sharers > 1)
            vec_push(&timeline->rows,
                     (struct timeline_row){ROW_SHARED, .buffer = first, .group = group});
        size_t left = buffers[first].sharers == 1 || map_get(&timeline->opened, group)
                          ? buffers[first].sharers
                          : 0;
        for (size_t at = first; left; at++) {
            if (buffers[at].leader != first)
                continue;
            vec_push(&timeline->rows, (struct timeline_row){ROW_BUFFER, .buffer = at,
                                                            .group = buffers[at].row.group});
            left--;
        }
    }
}
