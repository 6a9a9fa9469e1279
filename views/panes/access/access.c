/* The Access pane: its actions and its selection. */
#include "views/panes/access/access.h"

#include "base/text.h"
#include "views/draw/axis.h"
#include "views/text/labels.h"

/* When the selected line, or all of its buffer, is accessed. */
static struct interval extent_of_selection(const struct access_list *access, bool whole_buffer)
{
    const struct view *view = access->pane->view;
    const struct pattern *pattern = model_pattern(access->model, access_selected(access)->pattern);
    const struct node_ref all = store_series(view->store, SERIES_ACCESSES, pattern->buffer, 0).root;
    const struct interval extent = whole_buffer
                                       ? (struct interval){all.start, all.end + 1}
                                       : (struct interval){pattern->first, pattern->last + 1};
    if (!interval_overlaps(extent, view->range))
        return extent;
    return (struct interval){MAX(extent.start, view->range.start),
                             MIN(extent.end, view->range.end)};
}

static void fit_plot(struct access_list *access)
{
    access->window =
        extent_of_selection(access, access_selected(access)->is_group && !access->by_function);
}

static void select_row(struct pane *pane)
{
    struct access_list *access = pane->state;
    const struct access_entry *entry = access_selected(access);
    const struct pattern *pattern = model_pattern(access->model, entry->pattern);
    const bool is_buffer = entry->is_group && !access->by_function;
    pane->view->selection = (struct selection){
        .context = pattern->context,
        .buffer = pattern->buffer,
        .buffer_leads = !entry->is_group || is_buffer,
        .site = is_buffer ? model_buffer(access->model, pattern->buffer)->place : pattern->site,
        .track = pattern->track,
        .at = pattern->first,
    };
    fit_plot(access);
}

/* How well an entry matches a selection made elsewhere. */
static int similarity(const struct access_list *access, const struct access_entry *entry,
                      const struct selection *selection)
{
    const struct pattern *pattern = model_pattern(access->model, entry->pattern);
    const bool same_buffer = pattern->buffer == selection->buffer;
    if (!entry->is_group && same_buffer && pattern->site == selection->site)
        return 4;
    if (selection->buffer_leads)
        return same_buffer ? 2 + entry->is_group : 0;
    const bool within =
        selection->context && model_is_within(access->model, pattern->context, selection->context);
    return within ? 1 + same_buffer : 0;
}

static void refresh(struct pane *pane)
{
    struct access_list *access = pane->state;
    const struct selection *wanted = &pane->view->selection;
    access_list_entries(access);
    pane->list.cursor = 0;
    if (access->entries.count == 0)
        return;
    uint32_t best = 0;
    for (uint32_t node = 1; node < access->entries.count; node++)
        if (similarity(access, &access->entries.items[node], wanted) >
            similarity(access, &access->entries.items[best], wanted))
            best = node;
    if (wanted->buffer_leads && similarity(access, &access->entries.items[best], wanted) == 0)
        view_say(pane->view, "No access to %s is listed.",
                 label_buffer(access->model, wanted->buffer).text);
    pane->list.cursor = tree_reveal(&access->tree, best);
    pane->list.count = access->tree.rows.count;
    fit_plot(access);
}

static void open_pane(struct pane *pane)
{
    struct access_list *access = pane->state;
    *access = (struct access_list){.pane = pane, .model = pane->view->model};
    pane->tree = &access->tree;
}

static void close_pane(struct pane *pane)
{
    struct access_list *access = pane->state;
    tree_free(&access->tree);
    vec_free(&access->entries);
}

static void sort_by_next(struct access_list *access)
{
    access->order = (access->order + 1) % ACCESS_ORDER_COUNT;
    if (access->order == BY_CONSTANT && label_missing_classes(access->model))
        access->order = BY_READS;
    if (access->order == BY_MISSES && !access->cache_levels)
        access->order = BY_NAME;
}

static bool act_on_plot(struct access_list *access, enum action action)
{
    const struct interval bounds = extent_of_selection(access, true);
    struct interval *window = &access->window;
    if (action == ACTION_ZOOM_IN || action == ACTION_ZOOM_OUT)
        *window = window_zoom(*window, bounds, window->start, action == ACTION_ZOOM_IN ? 0.5 : 2);
    else if (action == ACTION_LEFT || action == ACTION_PAN_LEFT)
        *window = window_pan(*window, bounds, -0.25);
    else if (action == ACTION_RIGHT || action == ACTION_PAN_RIGHT)
        *window = window_pan(*window, bounds, 0.25);
    else if (action == ACTION_ZOOM_WHOLE)
        *window = bounds;
    else if (action == ACTION_FIT)
        fit_plot(access);
    else
        return false;
    return true;
}

static bool act(struct pane *pane, enum action action)
{
    struct access_list *access = pane->state;
    switch (action) {
    case ACTION_GROUP:
        access->by_function = !access->by_function;
        access->entries.count = 0; /* Their keys mean something else now. */
        break;
    case ACTION_SORT:
        sort_by_next(access);
        break;
    case ACTION_REVERSE:
        access->reversed = !access->reversed;
        break;
    default:
        return act_on_plot(access, action);
    }
    access_list_entries(access);
    pane_go_to_row(pane, 0);
    return true;
}

static bool entry_matches(struct pane *pane, size_t node, const char *pattern)
{
    const struct access_list *access = pane->state;
    return text_matches(access_label(access, &access->entries.items[node]).text, pattern);
}

static const struct key_hint hints[] = {
    {ACTION_GROUP, ACTION_NONE, "group"},
    {ACTION_SORT, ACTION_NONE, "sort"},
    {ACTION_FOLD, ACTION_NONE, "fold"},
    {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom plot"},
    {ACTION_SOURCE, ACTION_NONE, "source"},
    {ACTION_ENTER, ACTION_NONE, "details"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_FILTER, ACTION_NONE, "filter"},
    {ACTION_REVERSE, ACTION_NONE, "reverse"},
    {ACTION_SHOW_ALL, ACTION_NONE, "all memory"},
    {0},
};

const struct pane_type access_pane = {
    .action = ACTION_ACCESS,
    .title = "Access",
    .legend =
        "How each buffer is accessed: at one address (constant), element by element (linear), "
        "in larger steps (strided) or with no regular step (indirect). Below, the offsets that "
        "are read (R) and written (W) while the selection runs.",
    .hints = hints,
    .state_size = sizeof(struct access_list),
    .needs_rows = true,
    .open = open_pane,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = access_draw,
    .describe = access_describe,
    .details = access_details,
    .act = act,
    .matches = entry_matches,
};
