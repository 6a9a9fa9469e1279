/* The buffers as a sortable list, for traces that have allocations but no single accesses. */
#include "views/reports/buffers.h"

#include "base/text.h"
#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/panes/pane.h"
#include "views/text/details.h"
#include "views/text/labels.h"

enum {
    METRIC_WIDTH = 9
};

enum metric {
    AT_PEAK,
    AT_END,
    BYTES,
    BLOCKS,
    READ,
    WRITTEN,
    RANKS,
    LEAST,
    MOST,
    METRIC_COUNT
};

static const char *const headings[METRIC_COUNT] = {"at peak", "at end", "in all", "blocks", "read",
                                                   "written", "ranks",  "min",    "max"};

struct entry {
    struct buffer_row row;
    uint64_t metrics[METRIC_COUNT]; /* any may be UNKNOWN */
};

struct buffer_list {
    VEC(struct entry) entries;
    bool is_known[METRIC_COUNT]; /* of some entry; the other columns are left out */
    enum metric order;
    bool reversed;
};

static bool applies(const struct view *view)
{
    return view->model->overview.peak_space && !trace_has_accesses(view->model);
}

static void close_pane(struct pane *pane)
{
    struct buffer_list *list = pane->state;
    vec_free(&list->entries);
}

static int compare_entries(const void *a, const void *b, void *context)
{
    const struct buffer_list *list = context;
    const struct entry *left = a;
    const struct entry *right = b;
    int order = count_compare_descending(left->metrics[list->order], right->metrics[list->order]);
    if (order == 0)
        order = COMPARE(left->row.buffer, right->row.buffer);
    return list->reversed ? -order : order;
}

static struct label name_of(const struct model *model, const struct buffer_row *row)
{
    return label_short_name(model_string(model, row->name), sizeof(struct label));
}

static struct entry entry_of(const struct buffer_row *row)
{
    const bool spreads = row->least_size != row->most_size;
    return (struct entry){*row,
                          {[AT_PEAK] = row->live_at_peak,
                           [AT_END] = row->live_at_end,
                           [BYTES] = row->bytes,
                           [BLOCKS] = row->allocations,
                           [READ] = row->read_bytes,
                           [WRITTEN] = row->written_bytes,
                           [RANKS] = row->members > 1 ? row->members : UNKNOWN,
                           [LEAST] = spreads ? row->least_size : UNKNOWN,
                           [MOST] = spreads ? row->most_size : UNKNOWN}};
}

static void refresh(struct pane *pane)
{
    struct buffer_list *list = pane->state;
    const struct view *view = pane->view;
    const struct query query = view_query(view);
    buffer_rows rows = buffers_compute_groups(view->store, &query);
    list->entries.count = 0;
    memset(list->is_known, 0, sizeof list->is_known);
    vec_each (const struct buffer_row, row, &rows) {
        if (pane->filter.length && !pane_shows(pane, name_of(view->model, row).text))
            continue;
        const struct entry entry = entry_of(row);
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            list->is_known[metric] |= entry.metrics[metric] != UNKNOWN;
        vec_push(&list->entries, entry);
    }
    vec_free(&rows);
    vec_sort_with(&list->entries, compare_entries, list);

    pane->list.count = list->entries.count;
    pane->list.cursor = 0;
    for (size_t row = 0; row < list->entries.count; row++)
        if (list->entries.items[row].row.group ==
            model_buffer(view->model, view->selection.buffer)->group)
            pane->list.cursor = row;
}

static buffer_id buffer_at(const struct pane *pane, size_t row)
{
    const struct buffer_list *list = pane->state;
    return list->entries.items[row].row.buffer;
}

static void select_row(struct pane *pane)
{
    const buffer_id id = buffer_at(pane, pane->list.cursor);
    const struct buffer *buffer = model_buffer(pane->view->model, id);
    pane->view->selection = (struct selection){.context = buffer->context,
                                               .buffer = id,
                                               .buffer_leads = true,
                                               .site = buffer->place,
                                               .at = UNKNOWN};
}

static void draw_heading(const struct pane *pane, struct area line)
{
    const struct buffer_list *list = pane->state;
    struct column_line columns = {line, 1};
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (list->is_known[metric])
            put_heading(&columns, METRIC_WIDTH, metric == list->order, headings[metric]);
    const int x = draw_text(line, columns.x + 2, 0, COLOUR_HEADING, "buffer");
    draw_text(line, x, 0, COLOUR_FAINT, label_printf(" by %s", headings[list->order]).text);
}

static struct label label_metric(const struct entry *entry, enum metric metric)
{
    const uint64_t value = entry->metrics[metric];
    if (value == UNKNOWN)
        return label_printf(metric >= RANKS ? "" : "?");
    return metric == BLOCKS || metric == RANKS ? number_compact(value) : number_size_compact(value);
}

static void draw_entry(const struct pane *pane, size_t row, struct area line)
{
    const struct buffer_list *list = pane->state;
    const struct model *model = pane->view->model;
    const struct entry *entry = &list->entries.items[row];
    struct column_line columns = {line, 1};
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (list->is_known[metric])
            put_column(&columns, METRIC_WIDTH, entry->metrics[metric] ? COLOUR_PLAIN : COLOUR_FAINT,
                       label_metric(entry, metric).text);
    int x = columns.x + 2;
    x = draw_within(line, x, 0, line.width - x, list_style(&pane->list, row, COLOUR_PLAIN),
                    label_tail(name_of(model, &entry->row), line.width - x).text);
    const struct buffer *buffer = model_buffer(model, entry->row.buffer);
    if (model->spaces.count > 2)
        x = draw_text(line, x + 2, 0, COLOUR_FAINT,
                      entry->row.members > 1
                          ? model_string(model, model_space(model, buffer->space)->name)
                          : label_space(model, buffer->space).text);
    const struct label scope = label_scope(model, model_context(model, buffer->context)->site);
    if (buffer->context && strcmp(scope.text, model_string(model, buffer->name)) != 0)
        draw_within(line, x + 2, 0, line.width - x - 2, COLOUR_FAINT, scope.text);
}

static void draw(struct pane *pane, struct area area)
{
    if (pane->list.count == 0) {
        pane_draw_empty(area, "No buffer passes the filter, the range and the choice of tracks.");
        return;
    }
    draw_heading(pane, area);
    for (size_t row = list_place(&pane->list, area_rows(area, 1, area.height));
         list_shows(&pane->list, row); row++)
        draw_entry(pane, row, list_line(&pane->list, row));
}

static void describe(struct pane *pane, struct status *status)
{
    const struct view *view = pane->view;
    const buffer_id id = buffer_at(pane, pane->list.cursor);
    details_append_buffer_line(view->model, id, view->utf8, &status->lines[0]);
    buffer_row_append_spread(
        view->model,
        &((const struct buffer_list *)pane->state)->entries.items[pane->list.cursor].row,
        &status->lines[1]);
    if (status->lines[1].length)
        bytes_append_string(&status->lines[1], "; in ");
    details_append_stack(view->model, model_buffer(view->model, id)->context, view->utf8,
                         status->width, &status->lines[1]);
}

static void details(struct pane *pane, struct bytes *out)
{
    details_of_buffer(pane->view->store, buffer_at(pane, pane->list.cursor), out);
}

static bool act(struct pane *pane, enum action action)
{
    struct buffer_list *list = pane->state;
    if (action != ACTION_SORT && action != ACTION_REVERSE)
        return false;
    if (action == ACTION_REVERSE)
        list->reversed = !list->reversed;
    else
        do
            list->order = (list->order + 1) % METRIC_COUNT;
        while (list->order != AT_PEAK && !list->is_known[list->order]);
    vec_sort_with(&list->entries, compare_entries, list);
    pane_go_to_row(pane, 0);
    return true;
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    return text_matches(name_of(pane->view->model,
                                &((const struct buffer_list *)pane->state)->entries.items[row].row)
                            .text,
                        pattern);
}

static const struct key_hint hints[] = {
    {ACTION_SORT, ACTION_NONE, "sort"},
    {ACTION_ENTER, ACTION_NONE, "details"},
    {ACTION_SOURCE, ACTION_NONE, "source"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_FILTER, ACTION_NONE, "filter"},
    {ACTION_REVERSE, ACTION_NONE, "reverse"},
    {0},
};

const struct pane_type buffers_pane = {
    .action = ACTION_BUFFERS,
    .title = "Buffers",
    .legend = "Each buffer's bytes at the peak of its space and at the end of the trace, the bytes "
              "and blocks that it allocates within the range, and the bytes read and written. A "
              "buffer that several ranks have is one row, which adds them up and gives its least "
              "and greatest size.",
    .hints = hints,
    .state_size = sizeof(struct buffer_list),
    .needs_rows = true,
    .applies = applies,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = draw,
    .describe = describe,
    .details = details,
    .act = act,
    .matches = row_matches,
};
