/* The Memory pane: its rows, actions and selection. */
#include "views/panes/memory/memory.h"

#include "base/alloc.h"
#include "base/text.h"
#include "views/memory/diagnosis.h"
#include "views/memory/exits.h"
#include "views/memory/out_of_memory.h"
#include "views/text/labels.h"

enum {
    DETAILED_BUFFERS = 20,
    /* With more hosts than this, only the fullest starts out open. */
    MOST_OPEN_HOSTS = 3
};

/* One process with one space has all this on the timeline. */
static bool applies(const struct view *view)
{
    size_t spaces = 0;
    model_each (const struct space, space, &view->model->spaces)
        spaces += space->reserved_track || space->capacity
                      ? 2U
                      : space->process && space->peak != UNKNOWN;
    model_each (const struct process, process, &view->model->processes)
        if (process->exit_info.resident_track || process->exit_info.failed_space)
            return true;
    return spaces > 1;
}

static bool is_urgent(const struct view *view)
{
    model_each (const struct process, process, &view->model->processes)
        if (exit_is_abnormal(process) || process->exit_info.failed_space)
            return true;
    return false;
}

static void open_pane(struct pane *pane)
{
    struct memory_view *memory = NEW(struct memory_view);
    diagnosis_append(pane->view->store, pane->view->utf8, &memory->diagnosis);
    pane->state = memory;
}

static void free_usages(struct memory_view *memory)
{
    for (size_t at = 0; at < USAGE_GROUPING_COUNT; at++)
        usage_list_free(&memory->usages[at]);
}

static void close_pane(struct pane *pane)
{
    struct memory_view *memory = pane->state;
    free_usages(memory);
    vec_free(&memory->rows);
    map_free(&memory->collapsed_hosts);
    bytes_free(&memory->diagnosis);
    free(memory);
}

static void add_rows(struct pane *pane, enum usage_grouping grouping, const struct usage *host)
{
    struct memory_view *memory = pane->state;
    vec_each (const struct usage, usage, &memory->usages[grouping])
        if ((!host || usage->host == host->host) && pane_shows(pane, usage->name.text))
            vec_push(&memory->rows, (struct memory_row){usage, .is_nested = host != NULL});
}

static void list_rows(struct pane *pane)
{
    struct memory_view *memory = pane->state;
    const usage_list *hosts = &memory->usages[USAGE_BY_HOST];
    bool has_tree = !memory->is_flat && memory->usages[USAGE_BY_RANK].count > 1;
    vec_each (const struct usage, host, hosts)
        has_tree = has_tree && host->host;

    memory->rows.count = 0;
    add_rows(pane, USAGE_BY_DEVICE, NULL);
    for (size_t at = 0; has_tree && at < hosts->count; at++) {
        const struct usage *host = &hosts->items[at];
        const bool starts_collapsed = at > 0 && hosts->count > MOST_OPEN_HOSTS;
        const bool is_collapsed =
            starts_collapsed != (map_get(&memory->collapsed_hosts, host->host) != 0);
        vec_push(&memory->rows, (struct memory_row){host, .is_collapsed = is_collapsed});
        if (!is_collapsed)
            add_rows(pane, USAGE_BY_RANK, host);
    }
    if (!has_tree)
        add_rows(pane, USAGE_BY_RANK, NULL);
    pane->list.count = memory->rows.count;
    pane->list.cursor = MIN(pane->list.cursor, MAX(memory->rows.count, 1) - 1);
}

static void refresh(struct pane *pane)
{
    struct memory_view *memory = pane->state;
    const struct view *view = pane->view;
    const struct query query = view_query(view);
    free_usages(memory);
    for (enum usage_grouping grouping = 0; grouping < USAGE_GROUPING_COUNT; grouping++)
        memory->usages[grouping] = usage_compute(view->store, &query, grouping);
    list_rows(pane);

    process_id selected = model_track(view->model, view->selection.track)->process;
    process_list troubled = exits_list_abnormal(view->store);
    if (!selected && troubled.count)
        selected = troubled.items[0];
    vec_free(&troubled);
    selected = selected ? selected : refusal_first_process(view->store);
    /* Among the selected process and its devices, go to the row with the most bytes. */
    const struct usage *best = NULL;
    for (size_t row = 0; row < memory->rows.count; row++) {
        const struct usage *usage = memory->rows.items[row].usage;
        if (usage->grouping != USAGE_BY_HOST && usage->process == selected &&
            (!best || usage_bytes(usage) > usage_bytes(best))) {
            best = usage;
            pane->list.cursor = row;
        }
    }
    if (best && !view->selection.track &&
        model_process(view->model, selected)->exit_info.failed_space)
        pane_go_to_row(pane, pane->list.cursor);
}

static const struct usage *selected_usage(const struct pane *pane)
{
    const struct memory_view *memory = pane->state;
    return memory->rows.items[pane->list.cursor].usage;
}

static buffer_id largest_at_peak(const struct model *model, space_id space)
{
    buffer_id largest = 0;
    const struct buffer_range range = model_buffers_of(model, space);
    for (buffer_id id = range.first; id < range.end; id++) {
        const struct buffer *buffer = model_buffer(model, id);
        if (buffer->space == space && buffer->live_at_peak != UNKNOWN &&
            buffer->live_at_peak > model_buffer(model, largest)->live_at_peak)
            largest = id;
    }
    return largest;
}

/* The other panes then show the row's largest buffer, at the row's peak; or where it ran out. */
static void select_row(struct pane *pane)
{
    const struct model *model = pane->view->model;
    const struct usage *usage = selected_usage(pane);
    const struct refusal refusal = refusal_of(pane->view->store, usage->process);
    if (refusal.space && refusal.space == usage->space) {
        pane->view->selection = (struct selection){.context = refusal.where.context,
                                                   .site = refusal.where.place,
                                                   .track = refusal.track,
                                                   .at = refusal.at};
        return;
    }
    const buffer_id id = largest_at_peak(model, usage->space);
    struct selection selection = {.context = model_buffer(model, id)->context,
                                  .buffer = id,
                                  .buffer_leads = id != 0,
                                  .site = model_buffer(model, id)->place,
                                  .at = usage->peak_at};
    for (track_id track = (track_id)model->tracks.count - 1; track > 0; track--)
        if (usage->grouping == USAGE_BY_RANK && model_track(model, track)->kind == TRACK_THREAD &&
            model_track(model, track)->process == usage->process)
            selection.track = track;
    pane->view->selection = selection;
}

static void describe(struct pane *pane, struct status *status)
{
    if (pane->list.count == 0)
        return;
    const struct model *model = pane->view->model;
    const struct usage *usage = selected_usage(pane);
    if (usage->peak != UNKNOWN)
        bytes_printf(&status->lines[0], "%s  peak %s bytes", usage->name.text,
                     number_grouped(usage->peak).text);
    if (usage->peak_at != UNKNOWN)
        bytes_printf(&status->lines[0], " after %s",
                     label_time(model, model_time(model, usage->peak_at)).text);
    if (usage->limit != UNKNOWN && usage->limit_sharers > 1)
        bytes_printf(&status->lines[0], "  limit shared by %s",
                     number_grouped(usage->limit_sharers).text);

    const buffer_id id = largest_at_peak(model, usage->space);
    const struct buffer *buffer = model_buffer(model, id);
    if (id)
        bytes_printf(&status->lines[1], "largest in %s: %s  %s  %s",
                     label_footprint(model, usage->space).text, label_buffer(model, id).text,
                     number_size(buffer->live_at_peak).text,
                     label_location(model, buffer->place).text);
}

static void details(struct pane *pane, struct bytes *out)
{
    if (pane->list.count == 0)
        return;
    const struct usage *usage = selected_usage(pane);
    usage_append_sentence(usage, out);
    bytes_append_string(out, ".\n\n");
    if (usage->grouping == USAGE_BY_RANK)
        diagnosis_append_process(pane->view->model, usage->process, DETAILED_BUFFERS,
                                 pane->view->utf8, out);
}

static bool act(struct pane *pane, enum action action)
{
    struct memory_view *memory = pane->state;
    if (pane->list.count == 0)
        return false;
    if (action == ACTION_PEAK) {
        select_row(pane);
        pane->view->wanted_pane = ACTION_TIMELINE;
        return true;
    }
    if (action == ACTION_GROUP) {
        memory->is_flat = !memory->is_flat;
        pane->list.cursor = 0;
    } else if (action == ACTION_FOLD) {
        while (memory->rows.items[pane->list.cursor].is_nested)
            pane->list.cursor--;
        const string_id host = selected_usage(pane)->host;
        if (selected_usage(pane)->grouping == USAGE_BY_HOST)
            map_set(&memory->collapsed_hosts, host, !map_get(&memory->collapsed_hosts, host));
    } else {
        return false;
    }
    list_rows(pane);
    return true;
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    const struct memory_view *memory = pane->state;
    return text_matches(memory->rows.items[row].usage->name.text, pattern);
}

static const struct key_hint hints[] = {
    {ACTION_ENTER, ACTION_NONE, "details"},
    {ACTION_PEAK, ACTION_NONE, "show the peak"},
    {ACTION_SOURCE, ACTION_NONE, "source"},
    {ACTION_FOLD, ACTION_NONE, "fold"},
    {ACTION_GROUP, ACTION_NONE, "group"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {0},
};

const struct pane_type memory_pane = {
    .action = ACTION_MEMORY,
    .title = "Memory",
    .legend = "The high-water mark of allocated bytes, and of RSS, of each host, rank and "
              "device. A bar is solid where memory is resident, and shaded where it is only "
              "allocated; on a device, solid where it is allocated and shaded where it is only "
              "reserved. A line marks a limit that is near, and the percentage is of that limit. "
              "Below is the selection over time.",
    .hints = hints,
    .applies = applies,
    .is_urgent = is_urgent,
    .open = open_pane,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = memory_draw,
    .describe = describe,
    .details = details,
    .act = act,
    .matches = row_matches,
};
