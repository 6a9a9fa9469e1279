/* Groups and sorts the rows of the Access pane. */
#include "store/evidence.h"
#include "views/panes/access/access.h"
#include "views/text/labels.h"

const struct access_entry *access_selected(const struct access_list *access)
{
    return &access->entries.items[pane_node(access->pane)];
}

struct label access_label(const struct access_list *access, const struct access_entry *entry,
                          int width)
{
    const struct model *model = access->model;
    const bool utf8 = access->pane->view->utf8;
    const struct pattern *pattern = model_pattern(model, entry->sum.pattern);
    if (entry->is_group && access->grouping == IN_BUFFERS)
        return buffer_names_label(&access->names, model,
                                  model_buffer(model, pattern->buffer)->group, width, utf8);
    struct label name = label_accessor(model, entry->sum.pattern);
    uint32_t line = entry->is_group ? 0 : model_site(model, pattern->site)->line;
    const struct site *loop = model_site(model, traffic_loop_of(model, pattern));
    if (entry->is_group && access->grouping == IN_LOOPS && loop->name) {
        name = label_short_name(model_string(model, loop->function ? loop->function : loop->name),
                                sizeof name.text - 1);
        line = loop->line;
    } else if (!entry->is_group && access->grouping != IN_BUFFERS) {
        name = label_printf("%s", pattern->write ? "write" : "read");
    }
    const struct label mark = line ? label_printf(":%u", (unsigned)line) : (struct label){""};
    return label_printf("%.80s%.12s",
                        label_squeeze(name.text, width - (int)strlen(mark.text), utf8).text,
                        mark.text);
}

/* Accesses outside every loop go by their function. */
static uint64_t group_of(const struct access_list *access, const struct pattern *pattern)
{
    const struct model *model = access->model;
    if (access->grouping == IN_BUFFERS)
        return model_buffer(model, pattern->buffer)->group;
    if (access->grouping == IN_LOOPS && traffic_loop_of(model, pattern))
        return map_key(traffic_loop_of(model, pattern), 0);
    const string_id function = model_site(model, pattern->site)->function;
    return map_key(0, function ? function : model_context_site(model, pattern->context)->name);
}

static void add_row(const struct model *model, const struct access_row *row,
                    struct access_entry *entry)
{
    const struct pattern *pattern = model_pattern(model, row->pattern);
    struct access_row *sum = &entry->sum;
    sum->pattern = row->pattern;
    sum->count = count_add(sum->count, row->count);
    sum->bytes = count_add(sum->bytes, row->bytes);
    sum->time = count_add(sum->time, row->time);
    sum->is_estimate |= row->is_estimate;
    traffic_add(&sum->traffic, row->traffic);
    for (size_t level = 0; level < ACCESS_CACHE_LEVELS; level++)
        sum->misses[level] = count_add(sum->misses[level], row->misses[level]);
    entry->writes = count_add(entry->writes, pattern->write ? row->count : 0);
    entry->of_class[pattern->access_class] =
        count_add(entry->of_class[pattern->access_class], row->count);
}

static int compare_by(enum access_order order, const struct access_entry *left,
                      const struct access_entry *right)
{
    const struct access_entry *sides[] = {left, right};
    uint64_t keys[2];
    for (size_t side = 0; side < 2; side++) {
        const struct access_row *sum = &sides[side]->sum;
        const uint64_t values[] = {access_waste(sides[side]),
                                   sum->time,
                                   sum->traffic.fetched,
                                   sum->count,
                                   sum->misses[0],
                                   0};
        keys[side] = values[order];
    }
    return COMPARE(keys[1], keys[0]);
}

/* Waste that is a small part of the traffic of all loops does not decide. */
struct ranking {
    const struct access_list *access;
    enum access_order order;
    uint64_t least_waste;
};

static int compare_entries(const void *a, const void *b, void *context)
{
    const struct ranking *ranking = context;
    const struct access_entry *left = a;
    const struct access_entry *right = b;
    int order = compare_by(ranking->order, left, right);
    if (ranking->order == BY_NAME)
        order = strcmp(access_label(ranking->access, left, INT16_MAX).text,
                       access_label(ranking->access, right, INT16_MAX).text);
    else if (ranking->order == BY_WASTE &&
             MAX(access_waste(left), access_waste(right)) < ranking->least_waste)
        order = 0;
    return FIRST_ORDER(order, compare_by(BY_TRAFFIC, left, right),
                       compare_by(BY_ACCESSES, left, right),
                       COMPARE(left->sum.pattern, right->sum.pattern));
}

static int compare_as_asked(const void *a, const void *b, void *context)
{
    const struct ranking *ranking = context;
    return ranking->access->reversed ? compare_entries(b, a, context)
                                     : compare_entries(a, b, context);
}

struct group {
    struct access_entry entry; /* first, so that groups sort as entries do */
    VEC(struct access_entry) lines;
};

typedef VEC(struct group) group_list;

/* A loop has the operations of its own instructions, and of the functions that it calls. */
static void add_flops(const struct model *model, const struct map *index_of, group_list *groups)
{
    struct map most = {0}; /* by group, of one context */
    model_each (const struct context, context, &model->contexts) {
        const uint64_t key =
            map_key(model_context(model, innermost_loop(model, (context_id)context_row))->site, 0);
        if (!key || !map_get(index_of, key))
            continue;
        struct access_entry *entry = &groups->items[map_get(index_of, key) - 1].entry;
        entry->flops = count_add(entry->flops, context->flops);
        if (context->flops >= map_get(&most, key)) {
            map_set(&most, key, context->flops + 1);
            entry->vector_bits = context->vector_bits;
        }
    }
    map_free(&most);
}

static group_list gather_groups(struct access_list *access)
{
    const struct model *model = access->model;
    struct pane *pane = access->pane;
    const struct query query = view_query(pane->view);
    free(access->times.of_context);
    access->times = scope_times_of(pane->view->store, &query);
    access_rows rows = access_compute_by_loop(pane->view->store, &query, &access->times);
    access->cache_levels = access_cache_levels(model, &query);
    access->has_traffic = !label_missing_classes(model) && trace_has_addresses(model);
    buffer_names_free(&access->names);
    struct map index_of = {0}; /* + 1 */
    group_list groups = {0};
    vec_each (const struct access_row, row, &rows) {
        const struct pattern *pattern = model_pattern(model, row->pattern);
        if (!pane_shows(pane, label_buffer(model, pattern->buffer).text) &&
            !pane_shows(pane, label_accessor(model, row->pattern).text))
            continue;
        buffer_names_add(&access->names, model, model_buffer(model, pattern->buffer)->group);
        struct access_entry line = {.group = group_of(access, pattern)};
        if (groups.count == 0 || !map_get(&index_of, line.group)) {
            vec_push(&groups, (struct group){.entry = {.group = line.group, .is_group = true}});
            map_set(&index_of, line.group, groups.count);
        }
        struct group *group = &groups.items[map_get(&index_of, line.group) - 1];
        add_row(model, row, &group->entry);
        add_row(model, row, &line);
        vec_push(&group->lines, line);
    }
    if (groups.count && trace_counts_flops(model) && access->grouping == IN_LOOPS &&
        !query_is_ranged(&query) && !query.tracks && !pane->filter.length)
        add_flops(model, &index_of, &groups);
    map_free(&index_of);
    vec_free(&rows);
    return groups;
}

void access_list_entries(struct access_list *access)
{
    enum {
        NEGLIGIBLE_PART = 200
    };
    struct map expanded = {0};
    for (size_t node = 0; node < access->entries.count; node++)
        if (access->entries.items[node].is_group && !access->tree.nodes.items[node].collapsed)
            map_set(&expanded, access->entries.items[node].group, 1);
    access->entries.count = access->tree.nodes.count = 0;

    group_list groups = gather_groups(access);
    struct ranking by_waste = {access, BY_WASTE, 0};
    struct ranking asked = {access, access->order, 0};
    vec_each (struct group, group, &groups) {
        vec_sort_with(&group->lines, compare_entries, &by_waste);
        group->entry.sum.pattern = group->lines.items[0].sum.pattern;
        asked.least_waste =
            count_add(asked.least_waste, group->entry.sum.traffic.fetched / NEGLIGIBLE_PART);
    }
    vec_sort_with(&groups, compare_as_asked, &asked);
    asked.least_waste = 0;
    vec_each (struct group, group, &groups) {
        const uint32_t parent =
            tree_add(&access->tree, TREE_NONE, !map_get(&expanded, group->entry.group));
        vec_push(&access->entries, group->entry);
        vec_sort_with(&group->lines, compare_as_asked, &asked);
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
