/* The files as a sortable list. */
#include "views/reports/io.h"

#include "base/text.h"
#include "views/panes/pane.h"
#include "views/text/details.h"
#include "views/text/labels.h"

enum metric {
    TIME,
    READ,
    WRITTEN,
    CALLS,
    OPENS,
    STATS,
    RANKS,
    METRIC_COUNT
};

static const struct {
    const char *heading;
    int width;
    struct label (*label)(uint64_t amount);
} metrics[METRIC_COUNT] = {
    [TIME] = {"time", 8, number_duration},           [READ] = {"read", 7, number_size_compact},
    [WRITTEN] = {"written", 8, number_size_compact}, [CALLS] = {"calls", 7, number_compact},
    [OPENS] = {"opens", 6, number_compact},          [STATS] = {"stats", 6, number_compact},
    [RANKS] = {"ranks", 6, number_compact},
};

struct file_list {
    struct file_rows files; /* those that pass the filter */
    enum file_grouping grouping;
    enum metric order;
    bool reversed;
};

static uint64_t metric_of(const struct file_row *row, enum metric metric)
{
    const struct file_use *all = &row->all;
    return (const uint64_t[METRIC_COUNT]){file_use_time(all), all->read_bytes, all->written_bytes,
                                          all->calls,         all->opens,      all->stats,
                                          row->processes}[metric];
}

static bool applies(const struct view *view)
{
    return view->model->file_uses.count > 0;
}

static void close_pane(struct pane *pane)
{
    io_free(&((struct file_list *)pane->state)->files);
}

static const struct file_row *row_at(const struct pane *pane, size_t row)
{
    return &((const struct file_list *)pane->state)->files.rows.items[row];
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const struct file_list *list = context;
    const int order =
        FIRST_ORDER(COMPARE(metric_of(b, list->order), metric_of(a, list->order)),
                    strcmp(((const struct file_row *)a)->path, ((const struct file_row *)b)->path));
    return list->reversed ? -order : order;
}

static void select_row(struct pane *pane)
{
    const struct file_use *all = &row_at(pane, pane->list.cursor)->all;
    pane->view->selection = (struct selection){
        .context = all->where.context, .site = all->where.place, .at = all->start};
}

static void refresh(struct pane *pane)
{
    struct file_list *list = pane->state;
    struct query query = view_query(pane->view);
    query.grouping = list->grouping;
    io_free(&list->files);
    list->files = io_compute(pane->view->model, &query);
    size_t kept = 0;
    vec_each (const struct file_row, row, &list->files.rows)
        if (pane_shows(pane, row->path))
            list->files.rows.items[kept++] = *row;
    pane->list.count = list->files.rows.count = kept;
    vec_sort_with(&list->files.rows, compare_rows, list);
    pane_go_to_row(pane, pane->list.cursor < kept ? pane->list.cursor : 0);
}

static bool has_column(const struct pane *pane, enum metric metric)
{
    return metric != RANKS || pane->view->model->processes.count > 2;
}

static void draw(struct pane *pane, struct area area)
{
    const struct file_list *list = pane->state;
    if (pane->list.count == 0) {
        pane_draw_empty(area, "No file passes the filter, the range and the choice of tracks.");
        return;
    }
    struct column_line heading = {area, 1};
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (has_column(pane, metric))
            put_heading(&heading, metrics[metric].width, metric == list->order,
                        metrics[metric].heading);
    const int x = heading.x + 2;
    draw_text(area, x, 0, COLOUR_HEADING, file_grouping_names[list->grouping]);

    for (size_t row = list_place(&pane->list, area_rows(area, 1, area.height));
         list_shows(&pane->list, row); row++) {
        struct column_line line = {list_line(&pane->list, row), 1};
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
            const uint64_t amount = metric_of(row_at(pane, row), metric);
            if (has_column(pane, metric))
                put_column(&line, metrics[metric].width, amount ? COLOUR_PLAIN : COLOUR_FAINT,
                           amount ? metrics[metric].label(amount).text : "-");
        }
        draw_text(line.area, x, 0, list_style(&pane->list, row, COLOUR_PLAIN),
                  label_path(row_at(pane, row)->path, area.width - x).text);
    }
}

/* "1.2 GiB/s, 4.0 KiB a call, 80% formatting or MPI-IO" */
static void append_rates(const struct file_use *all, struct bytes *out)
{
    const uint64_t bytes = count_add(all->read_bytes, all->written_bytes);
    const double time = (double)MAX(file_use_time(all), 1);
    if (bytes && all->calls)
        bytes_printf(out, "%s/s, %s a call",
                     number_size((uint64_t)MIN(1e9 * (double)bytes / time, 1e18)).text,
                     number_size(bytes / all->calls).text);
    else
        bytes_append_string(out, "no data");
    if (all->library_time)
        bytes_printf(out, ", about %s formatting or MPI-IO",
                     number_percent(100 * (double)all->library_time / time).text);
}

static void append_place(const struct view *view, const struct file_row *row, int width,
                         struct bytes *out)
{
    const struct label place = label_location(view->model, row->all.where.place);
    if (place.text[0])
        bytes_printf(out, "%s  ", place.text);
    details_append_stack(view->model, row->all.where.context, view->utf8, width, out);
}

static void describe(struct pane *pane, struct status *status)
{
    const struct file_row *row = row_at(pane, pane->list.cursor);
    append_rates(&row->all, &status->lines[0]);
    append_place(pane->view, row, status->width, &status->lines[1]);
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct model *model = pane->view->model;
    const struct file_row *row = row_at(pane, pane->list.cursor);
    const struct file_use *all = &row->all;
    bytes_printf(out, "%s:\n%s read and %s written: ", row->path, number_size(all->read_bytes).text,
                 number_size(all->written_bytes).text);
    append_rates(all, out);
    bytes_printf(out, ".\n%s in %s, with %s and %s.\n", number_duration(all->system_time).text,
                 number_counted(all->calls, "system call", "system calls").text,
                 number_counted(all->opens, "open", "opens").text,
                 number_counted(all->stats, "stat", "stats").text);
    bytes_printf(out, "In use from %s to %s.\n",
                 label_time(model, model_time(model, all->start)).text,
                 label_time(model, model_time(model, all->end)).text);
    if (row->processes > 1)
        bytes_printf(out, "Of %s processes, %s takes longest: %s.\n",
                     number_grouped(row->processes).text, label_process(model, row->slowest).text,
                     number_duration(row->time_of_slowest).text);
    if (!all->where.context)
        return;
    struct bytes place = {0};
    append_place(pane->view, row, INT16_MAX, &place);
    bytes_printf(out, "\nThe longest call:\n%s\n", bytes_string(&place));
    bytes_free(&place);
}

static bool act(struct pane *pane, enum action action)
{
    struct file_list *list = pane->state;
    if (action == ACTION_REVERSE)
        list->reversed = !list->reversed;
    else if (action == ACTION_SORT)
        list->order = (list->order + 1) % (has_column(pane, RANKS) ? METRIC_COUNT : RANKS);
    else if (action == ACTION_GROUP)
        list->grouping = (list->grouping + 1) % FILE_GROUPING_COUNT;
    else
        return false;
    pane->list.cursor = 0;
    refresh(pane);
    return true;
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    return text_matches(row_at(pane, row)->path, pattern);
}

static const struct key_hint hints[] = {
    {ACTION_SORT, ACTION_NONE, "sort"},
    {ACTION_GROUP, ACTION_NONE, "group"},
    {ACTION_ENTER, ACTION_NONE, "details"},
    {ACTION_SOURCE, ACTION_NONE, "source"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_FILTER, ACTION_NONE, "filter"},
    {0},
};

const struct pane_type io_pane = {
    .action = ACTION_IO,
    .title = "I/O",
    .legend = "Each file's time, summed over all processes, its bytes, and its system calls, of "
              "which some are opens and stats. The time includes formatting and MPI-IO. Grouping "
              "joins the files that differ only in their numbers, or those of a folder.",
    .hints = hints,
    .state_size = sizeof(struct file_list),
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
