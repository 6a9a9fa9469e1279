/* Groups and sorts the rows of the Access pane. */
#include "views/panes/access/access.h"
#include "views/text/labels.h"

const struct access_entry *access_selected(const struct access_list *access)
{
    return &access->entries.items[pane_node(access->pane)];
}

struct label access_label(const struct access_list *access, const struct access_entry *entry)
{
    return entry->is_group == access->by_function
               ? label_accessor(access->model, entry->pattern)
               : label_buffer(access->model, model_pattern(access->model, entry->pattern)->buffer);
}

static uint32_t group_of(const struct access_list *access, pattern_id id)
{
    const struct model *model = access->model;
    const struct pattern *pattern = model_pattern(model, id);
    if (!access->by_function)
        return pattern->buffer;
    const string_id function = model_site(model, pattern->site)->function;
    return function ? function : model_context_site(model, pattern->context)->name;
}

static void add_row(const struct model *model, const struct access_row *row,
                    struct access_entry *entry)
{
    const struct pattern *pattern = model_pattern(model, row->pattern);
    if (!entry->pattern)
        entry->pattern = row->pattern;
    uint64_t *of_mode = pattern->write ? &entry->writes : &entry->reads;
    uint64_t *of_class = &entry->of_class[pattern->access_class];
    *of_mode = count_add(*of_mode, row->count);
    *of_class = count_add(*of_class, row->count);
    for (size_t level = 0; level < ACCESS_CACHE_LEVELS; level++)
        entry->misses[level] = count_add(entry->misses[level], row->misses[level]);
}

static uint64_t sort_key_of(const struct access_entry *entry, enum access_order order)
{
    if (order == BY_MISSES)
        return entry->misses[0];
    if (order == BY_READS || order == BY_WRITES)
        return order == BY_READS ? entry->reads : entry->writes;
    return order == BY_ACCESSES || order == BY_NAME ? access_count(entry) : entry->of_class[order];
}

static int compare_entries(const void *a, const void *b, void *context)
{
    const struct access_list *access = context;
    const struct access_entry *left = a;
    const struct access_entry *right = b;
    int order = access->order == BY_NAME
                    ? strcmp(access_label(access, left).text, access_label(access, right).text)
                    : COMPARE(sort_key_of(right, access->order), sort_key_of(left, access->order));
    order = FIRST_ORDER(order, COMPARE(access_count(right), access_count(left)),
                        COMPARE(left->pattern, right->pattern));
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
                        label_buffer(model, model_pattern(model, row->pattern)->buffer).text) &&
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

void access_list_entries(struct access_list *access)
{
    struct map expanded = {0};
    for (size_t node = 0; node < access->entries.count; node++)
        if (access->entries.items[node].is_group && !access->tree.nodes.items[node].collapsed)
            map_set(&expanded, access->entries.items[node].group, 1);
    access->entries.count = access->tree.nodes.count = 0;
    access->busiest = 1;

    group_list groups = gather_groups(access);
    vec_sort_with(&groups, compare_entries, access);
    vec_each (struct group, group, &groups) {
        const uint32_t parent =
            tree_add(&access->tree, TREE_NONE, !map_get(&expanded, group->entry.group));
        vec_push(&access->entries, group->entry);
        access->busiest = MAX(access->busiest, access_count(&group->entry));
        vec_sort_with(&group->lines, compare_entries, access);
        vec_each (const struct access_entry, line, &group->lines) {
            tree_add(&access->tree, parent, false);
            vec_push(&access->entries, *line);
        }
        vec_free(&group->lines);
    }
    vec_free(&groups);
    map_free(&expanded);
    tree_finish(&access->tree);
    access->pane->list.count = access->tree.rows.count;
}
