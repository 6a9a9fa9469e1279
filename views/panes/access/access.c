#include "views/panes/access/access.h"

#include "base/alloc.h"
#include "base/text.h"
#include "views/axis.h"
#include "views/details.h"
#include "views/labels.h"

enum {
    CACHE_LINE = 64
};

const struct access_entry *access_selected(const struct access_list *access)
{
    return &access->entries.items[pane_node(access->pane)];
}

struct label access_label(const struct access_list *access, const struct access_entry *entry)
{
    return entry->is_group == access->by_function
               ? label_accessor(access->model, entry->pattern)
               : label_buffer(access->model, access->model->patterns.items[entry->pattern].buffer);
}

static uint32_t group_of(const struct access_list *access, pattern_id id)
{
    const struct model *model = access->model;
    const struct pattern *pattern = &model->patterns.items[id];
    if (!access->by_function)
        return pattern->buffer;
    const string_id function = model->sites.items[pattern->site].function;
    return function ? function : model_context_site(model, pattern->context)->name;
}

static void add_row(const struct model *model, const struct access_row *row,
                    struct access_entry *entry)
{
    const struct pattern *pattern = &model->patterns.items[row->pattern];
    if (!entry->pattern)
        entry->pattern = row->pattern;
    *(pattern->write ? &entry->writes : &entry->reads) += row->count;
    entry->of_class[pattern->access_class] += row->count;
    for (size_t level = 0; level < ACCESS_CACHE_LEVELS; level++)
        entry->misses[level] += row->misses[level];
}

static uint64_t figure_of(const struct access_entry *entry, enum access_order order)
{
    if (order == BY_MISSES)
        return entry->misses[0];
    if (order == BY_READS || order == BY_WRITES)
        return order == BY_READS ? entry->reads : entry->writes;
    return order == BY_ACCESSES || order == BY_NAME ? entry->reads + entry->writes
                                                    : entry->of_class[order];
}

static int compare_entries(const void *a, const void *b, void *context)
{
    const struct access_list *access = context;
    const struct access_entry *left = a;
    const struct access_entry *right = b;
    int order = access->order == BY_NAME
                    ? strcmp(access_label(access, left).text, access_label(access, right).text)
                    : COMPARE(figure_of(right, access->order), figure_of(left, access->order));
    if (order == 0)
        order = COMPARE(figure_of(right, BY_ACCESSES), figure_of(left, BY_ACCESSES));
    if (order == 0)
        order = COMPARE(left->pattern, right->pattern);
    return access->reversed ? -order : order;
}

struct group {
    struct access_entry entry; /* first, so that groups sort as entries do */
    VEC(struct access_entry) lines;
};

typedef VEC(struct group) group_list;

static group_list gather_groups(struct access_list *access)
{
    const struct model *model = access->model;
    struct pane *pane = access->pane;
    const struct query query = view_query(pane->view);
    access_rows rows = access_compute(pane->view->store, &query);
    access->cache_levels = access_cache_levels(model, &query);
    struct map index_of = {0}; /* + 1 */
    group_list groups = {0};
    vec_each (const struct access_row, row, &rows) {
        if (!pane_shows(pane,
                        label_buffer(model, model->patterns.items[row->pattern].buffer).text) &&
            !pane_shows(pane, label_accessor(model, row->pattern).text))
            continue;
        struct access_entry line = {.group = group_of(access, row->pattern)};
        if (groups.count == 0 || !map_get(&index_of, line.group)) {
            vec_push(&groups, (struct group){.entry = {.group = line.group, .is_group = true}});
            map_set(&index_of, line.group, groups.count);
        }
        struct group *group = &groups.items[map_get(&index_of, line.group) - 1];
        add_row(model, row, &group->entry);
        add_row(model, row, &line);
        vec_push(&group->lines, line);
    }
    map_free(&index_of);
    vec_free(&rows);
    return groups;
}

static void list_entries(struct access_list *access)
{
    struct map unfolded = {0};
    for (size_t node = 0; node < access->entries.count; node++)
        if (access->entries.items[node].is_group && !access->tree.nodes.items[node].folded)
            map_set(&unfolded, access->entries.items[node].group, 1);
    access->entries.count = access->tree.nodes.count = 0;
    access->busiest = 1;

    group_list groups = gather_groups(access);
    if (groups.count)
        qsort_r(groups.items, groups.count, sizeof *groups.items, compare_entries, access);
    vec_each (struct group, group, &groups) {
        const uint32_t parent =
            tree_add(&access->tree, TREE_NONE, !map_get(&unfolded, group->entry.group));
        vec_push(&access->entries, group->entry);
        access->busiest = MAX(access->busiest, figure_of(&group->entry, BY_ACCESSES));
        qsort_r(group->lines.items, group->lines.count, sizeof *group->lines.items, compare_entries,
                access);
        vec_each (const struct access_entry, line, &group->lines) {
            tree_add(&access->tree, parent, false);
            vec_push(&access->entries, *line);
        }
        vec_free(&group->lines);
    }
    vec_free(&groups);
    map_free(&unfolded);
    tree_finish(&access->tree);
    access->pane->list.count = access->tree.rows.count;
}

/* When the selected line, or all of its buffer, is accessed. */
static struct interval extent_of_selection(const struct access_list *access, bool whole_buffer)
{
    const struct view *view = access->pane->view;
    const struct pattern *pattern =
        &access->model->patterns.items[access_selected(access)->pattern];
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
    const struct pattern *pattern = &access->model->patterns.items[entry->pattern];
    const bool is_buffer = entry->is_group && !access->by_function;
    pane->view->selection = (struct selection){
        .context = pattern->context,
        .buffer = pattern->buffer,
        .buffer_leads = !entry->is_group || is_buffer,
        .site = is_buffer ? access->model->buffers.items[pattern->buffer].place : pattern->site,
        .track = pattern->track,
        .at = pattern->first,
    };
    fit_plot(access);
}

/* How well an entry stands for a selection made elsewhere. */
static int likeness(const struct access_list *access, const struct access_entry *entry,
                    const struct selection *selection)
{
    const struct pattern *pattern = &access->model->patterns.items[entry->pattern];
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
    list_entries(access);
    pane->list.cursor = 0;
    if (access->entries.count == 0)
        return;
    uint32_t best = 0;
    for (uint32_t node = 1; node < access->entries.count; node++)
        if (likeness(access, &access->entries.items[node], wanted) >
            likeness(access, &access->entries.items[best], wanted))
            best = node;
    if (wanted->buffer_leads && likeness(access, &access->entries.items[best], wanted) == 0)
        view_say(pane->view, "No access to %s is listed.",
                 label_buffer(access->model, wanted->buffer).text);
    pane->list.cursor = tree_reveal(&access->tree, best);
    pane->list.count = access->tree.rows.count;
    fit_plot(access);
}

static void open_pane(struct pane *pane)
{
    struct access_list *access = NEW(struct access_list);
    *access = (struct access_list){.pane = pane, .model = pane->view->model};
    pane->state = access;
    pane->tree = &access->tree;
}

static void close_pane(struct pane *pane)
{
    struct access_list *access = pane->state;
    tree_free(&access->tree);
    vec_free(&access->entries);
    free(access);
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
    if (pane->list.count == 0)
        return false;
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
    list_entries(access);
    pane_go_to_row(pane, 0);
    return true;
}

static void explain(const struct model *model, const struct pattern *pattern, struct bytes *line)
{
    const uint64_t stride =
        pattern->stride < 0 ? 0 - (uint64_t)pattern->stride : (uint64_t)pattern->stride;
    if (label_missing_classes(model)) {
        bytes_append_string(line, label_missing_classes(model));
    } else if (pattern->subset) {
        bytes_append_string(line, "The class follows from the stated subset.");
    } else if (pattern->access_class == CLASS_STRIDED && pattern->covered &&
               pattern->covered < CACHE_LINE) {
        bytes_printf(line, "Uses %u of every %u bytes that it brings into cache",
                     (unsigned)pattern->covered, (unsigned)MIN(stride, (uint64_t)CACHE_LINE));
        if (pattern->outer_stride == (int64_t)pattern->width)
            bytes_append_string(line, "; the outer loop is linear");
    } else if (pattern->access_class == CLASS_LINEAR && pattern->covered) {
        bytes_append_string(line, "With its siblings in the loop, it leaves no gaps.");
    } else if (pattern->access_class == CLASS_INDIRECT) {
        bytes_append_string(
            line, "No step between its addresses dominates: a gather, a scatter or a chase.");
    } else if (pattern->access_class == CLASS_UNKNOWN) {
        bytes_append_string(line, "It takes too few steps in one loop to have a class.");
    }
}

static void describe_selection(struct pane *pane, struct status *status)
{
    const struct access_list *access = pane->state;
    const struct model *model = access->model;
    if (pane->list.count == 0)
        return;
    const struct access_entry *entry = access_selected(access);
    const struct pattern *pattern = &model->patterns.items[entry->pattern];
    if (!entry->is_group) {
        bytes_printf(&status->lines[0], "%s %s %s  %s  %s",
                     label_accessor(model, entry->pattern).text,
                     pattern->write ? "writes" : "reads", label_buffer(model, pattern->buffer).text,
                     number_counted(entry->reads + entry->writes, "time", "times").text,
                     label_location(model, pattern->site).text);
        explain(model, pattern, &status->lines[1]);
        return;
    }
    if (access->by_function)
        bytes_printf(&status->lines[0], "%s  %s", access_label(access, entry).text,
                     label_location(model, pattern->site).text);
    else
        details_append_buffer_line(model, pattern->buffer, pane->view->utf8, &status->lines[0]);
    if (label_missing_classes(model)) {
        explain(model, pattern, &status->lines[1]);
        return;
    }
    for (enum access_class kind = CLASS_COUNT; kind-- > 0;) {
        const double percent =
            100 * (double)entry->of_class[kind] / (double)figure_of(entry, BY_ACCESSES);
        if (entry->of_class[kind])
            bytes_printf(&status->lines[1], "%s%s %s", status->lines[1].length ? ", " : "",
                         number_percent(percent).text, access_class_name(kind));
    }
}

static void describe(struct pane *pane, struct status *status)
{
    const struct access_list *access = pane->state;
    describe_selection(pane, status);
    if (pane->list.count == 0 || !access->cache_levels)
        return;
    const struct access_entry *entry = access_selected(access);
    struct bytes line = {0};
    for (size_t level = 0; level < access->cache_levels; level++)
        bytes_printf(&line, "%s%s in L%zu", level ? ", " : "misses ",
                     number_percent(100 * (double)entry->misses[level] /
                                    (double)figure_of(entry, BY_ACCESSES))
                         .text,
                     level + 1);
    bytes_printf(&line, "  %s", bytes_string(&status->lines[1]));
    bytes_assign(&status->lines[1], bytes_slice(&line));
    bytes_free(&line);
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct access_list *access = pane->state;
    if (pane->list.count == 0)
        return;
    const struct pattern *pattern =
        &access->model->patterns.items[access_selected(access)->pattern];
    if (access_selected(access)->is_group == access->by_function)
        details_of_scope(pane->view->store, pattern->context, NULL, out);
    else
        details_of_buffer(pane->view->store, pattern->buffer, out);
}

static bool entry_matches(struct pane *pane, size_t node, const char *pattern)
{
    const struct access_list *access = pane->state;
    return text_matches(access_label(access, &access->entries.items[node]).text, pattern);
}

static const struct hint hints[] = {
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
    .legend = "How each buffer is walked: at one address (constant), element by element (linear), "
              "in larger steps (strided) or with no usual step (indirect). Below, the offsets that "
              "are read (R) and written (W) while the selection runs.",
    .hints = hints,
    .open = open_pane,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = access_draw,
    .describe = describe,
    .details = details,
    .act = act,
    .matches = entry_matches,
};
