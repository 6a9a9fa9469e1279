/* The Access pane: its actions and its selection. */
#include "views/panes/access/access.h"

#include "base/text.h"
#include "store/evidence.h"
#include "views/text/labels.h"

enum {
    FURTHEST_ZOOM = 24
};

static void select_row(struct pane *pane)
{
    struct access_list *access = pane->state;
    const struct access_entry *entry = access_selected(access);
    const struct pattern *pattern = model_pattern(access->model, entry->sum.pattern);
    const bool is_buffer = entry->is_group && access->grouping == IN_BUFFERS;
    pane->view->selection = (struct selection){
        .context = pattern->context,
        .buffer = pattern->buffer,
        .buffer_leads = !entry->is_group || is_buffer,
        .site = is_buffer ? model_buffer(access->model, pattern->buffer)->place : pattern->site,
        .track = pattern->track,
        .at = pattern->first,
    };
    access->zoom = 0;
}

/* How well an entry matches a selection made elsewhere. */
static int similarity(const struct access_list *access, const struct access_entry *entry,
                      const struct selection *selection)
{
    const struct model *model = access->model;
    const struct pattern *pattern = model_pattern(model, entry->sum.pattern);
    const bool same_buffer = model_buffer(model, pattern->buffer)->group ==
                             model_buffer(model, selection->buffer)->group;
    if (same_buffer && pattern->site == selection->site)
        return 4 + (entry->is_group != selection->buffer_leads);
    if (selection->buffer_leads)
        return same_buffer ? 2 + entry->is_group : 0;
    return entry->is_group && selection->context &&
           model_is_within(model, pattern->context, selection->context);
}

static void refresh(struct pane *pane)
{
    struct access_list *access = pane->state;
    const struct selection *wanted = &pane->view->selection;
    access_list_entries(access);
    pane->list.cursor = 0;
    if (access->entries.count == 0)
        return;
    /* What another pane merely opened on does not keep this one from its worst loop. */
    uint32_t best = 0;
    for (uint32_t node = 1; pane->view->was_used && node < access->entries.count; node++)
        if (similarity(access, &access->entries.items[node], wanted) >
            similarity(access, &access->entries.items[best], wanted))
            best = node;
    if (wanted->buffer_leads && similarity(access, &access->entries.items[best], wanted) == 0)
        view_say(pane->view, "No access to %s is listed.",
                 label_buffer(access->model, wanted->buffer).text);
    pane->list.cursor = tree_reveal(&access->tree, best);
    pane->list.count = access->tree.rows.count;
    if (!pane->view->was_used)
        select_row(pane);
}

static void open_pane(struct pane *pane)
{
    struct access_list *access = pane->state;
    *access = (struct access_list){.pane = pane, .model = pane->view->model};
    access->order = label_missing_classes(access->model) ? BY_ACCESSES : BY_WASTE;
    pane->tree = &access->tree;
}

static void close_pane(struct pane *pane)
{
    struct access_list *access = pane->state;
    tree_free(&access->tree);
    vec_free(&access->entries);
    buffer_names_free(&access->names);
    free(access->times.of_context);
    findings_free(&access->findings);
}

static bool can_sort(const struct access_list *access, enum access_order order)
{
    if (order == BY_WASTE || order == BY_TRAFFIC)
        return access->has_traffic;
    return order == BY_TIME ? access->times.of_context != NULL
                            : order != BY_MISSES || access->cache_levels;
}

static bool act(struct pane *pane, enum action action)
{
    struct access_list *access = pane->state;
    switch (action) {
    case ACTION_ZOOM_IN:
        access->zoom += access->zoom < FURTHEST_ZOOM;
        return true;
    case ACTION_ZOOM_OUT:
        access->zoom -= access->zoom > -FURTHEST_ZOOM;
        return true;
    case ACTION_ZOOM_WHOLE:
    case ACTION_FIT:
        access->zoom = 0;
        return true;
    case ACTION_GROUP:
        access->grouping = (access->grouping + 1) % ACCESS_GROUPING_COUNT;
        access->entries.count = 0; /* Their keys mean something else now. */
        break;
    case ACTION_SORT:
        do
            access->order = (access->order + 1) % ACCESS_ORDER_COUNT;
        while (!can_sort(access, access->order));
        break;
    case ACTION_REVERSE:
        access->reversed = !access->reversed;
        break;
    default:
        return false;
    }
    access_list_entries(access);
    pane_go_to_row(pane, 0);
    return true;
}

/* A line matches by its buffer only where the group's row does not show that. */
static bool entry_matches(struct pane *pane, size_t node, const char *pattern)
{
    const struct access_list *access = pane->state;
    const struct access_entry *entry = &access->entries.items[node];
    const bool by_buffer = entry->is_group == (access->grouping == IN_BUFFERS);
    return text_matches(
        by_buffer
            ? label_buffer(access->model, model_pattern(access->model, entry->sum.pattern)->buffer)
                  .text
            : access_label(access, entry, INT16_MAX).text,
        pattern);
}

static bool has_tab(const struct view *view)
{
    return !label_missing_accesses(view->model) &&
           (trace_has_addresses(view->model) || trace_is_static(view->model));
}

static const struct key_hint hints[] = {
    {ACTION_FOLD, ACTION_NONE, "lines"},
    {ACTION_SOURCE, ACTION_NONE, "source"},
    {ACTION_ENTER, ACTION_NONE, "details"},
    {ACTION_SORT, ACTION_NONE, "sort"},
    {ACTION_GROUP, ACTION_NONE, "group"},
    {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom plot"},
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
        "The loops that waste most of the cache lines that they fetch. Each has the buffer "
        "that it walks worst: at one address (constant), element by element (linear), in "
        "larger steps (a stride, in bytes) or with no regular step (indirect). Traffic is the "
        "estimated bytes of those lines, and line use the part that is accessed. GB/s is "
        "traffic over the loop's own time, for one thread. A ~ marks an estimate.\n"
        "Below are the offsets of the loop's first iterations in that buffer.",
    .hints = hints,
    .state_size = sizeof(struct access_list),
    .needs_rows = true,
    .open = open_pane,
    .close = close_pane,
    .has_tab = has_tab,
    .refresh = refresh,
    .select = select_row,
    .draw = access_draw,
    .describe = access_describe,
    .details = access_details,
    .act = act,
    .matches = entry_matches,
};
