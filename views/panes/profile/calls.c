/* Builds the Profile pane's top-down, bottom-up and flat trees. */
#include "base/alloc.h"
#include "views/data/counts.h"
#include "views/panes/profile/profile.h"

enum {
    /* Every context adds a node for each of its callers, so a bottom-up tree must end somewhere. */
    MOST_CALLERS = 32
};

/* A node as it is gathered, before it is sorted into the tree. Node 0 is above the roots. */
struct gathered {
    struct call_node node;
    uint32_t parent;
    uint32_t index;
    uint64_t heaviest; /* the total of `node.context` */
    bool kept;
};

struct gatherer {
    struct call_tree *calls;
    VEC(struct gathered) all;
    struct map child_of; /* (parent, site) */
};

static struct amount total_of(const struct profile_row *row)
{
    return (struct amount){row->timed_inclusive, row->inclusive == UNKNOWN, row->is_estimate};
}

static struct amount self_of(const struct profile_row *row)
{
    return (struct amount){row->timed_self, row->self == UNKNOWN, row->is_estimate};
}

static void add_amount(struct amount *sum, struct amount more)
{
    *sum = (struct amount){count_add(sum->value, more.value),
                           sum->is_approximate || more.is_approximate,
                           sum->is_estimate || more.is_estimate};
}

static uint32_t add_to_child(struct gatherer *gatherer, uint32_t parent, struct call_node part)
{
    uint32_t index = (uint32_t)map_get(&gatherer->child_of, map_key(parent, part.site));
    if (!index) {
        const struct site *site = model_site(gatherer->calls->model, part.site);
        index = (uint32_t)gatherer->all.count;
        const struct call_node node = {
            .site = part.site, .context = part.context, .ranks_last = !site_is_work(site)};
        vec_push(&gatherer->all, (struct gathered){.node = node, .parent = parent, .index = index});
        map_set(&gatherer->child_of, map_key(parent, part.site), index);
    }
    struct gathered *child = &gatherer->all.items[index];
    add_amount(&child->node.total, part.total);
    add_amount(&child->node.self, part.self);
    child->node.calls = count_add(child->node.calls, part.calls);
    if (part.total.value > child->heaviest) {
        child->heaviest = part.total.value;
        child->node.context = part.context;
    }
    return index;
}

static void gather_top_down(struct gatherer *gatherer, const struct profile_row *by_context)
{
    const struct model *model = gatherer->calls->model;
    uint32_t *node_of = NEW_ARRAY(uint32_t, model->contexts.count);
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context *context = model_context(model, id);
        const struct profile_row *row = &by_context[id];
        const uint64_t calls = row->calls + row->inclusive_samples;
        if (calls && call_tree_flat_row(gatherer->calls, context->site))
            node_of[id] = add_to_child(
                gatherer, node_of[context->parent],
                (struct call_node){context->site, id, false, total_of(row), self_of(row), calls});
    }
    free(node_of);
}

static void gather_bottom_up(struct gatherer *gatherer, const struct profile_row *by_context,
                             int most_callers)
{
    const struct model *model = gatherer->calls->model;
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct profile_row *row = &by_context[id];
        const uint64_t calls = row->calls + row->samples;
        if ((!calls && most_callers) ||
            !call_tree_flat_row(gatherer->calls, model_context(model, id)->site))
            continue;
        uint32_t node = 0;
        int callers = 0;
        for (context_id at = id; at && callers++ <= most_callers;
             at = model_context(model, at)->parent)
            node = add_to_child(
                gatherer, node,
                (struct call_node){model_context(model, at)->site, at, false, self_of(row),
                                   at == id ? self_of(row) : (struct amount){0}, calls});
    }
}

/* The values are the report's; the contexts serve only to lead back to the other panes. */
static void gather_flat(struct gatherer *gatherer, const struct profile_row *by_context)
{
    gather_bottom_up(gatherer, by_context, 0);
    for (size_t at = 1; at < gatherer->all.count; at++) {
        struct call_node *node = &gatherer->all.items[at].node;
        const struct profile_row *row = call_tree_flat_row(gatherer->calls, node->site);
        node->total = total_of(row);
        node->calls = gatherer->calls->flat.event ? row->inclusive_samples : row->calls;
    }
}

/* A node stays if its name passes the filter, or that of one above or below it does. */
static void apply_filter(struct gatherer *gatherer)
{
    struct gathered *all = gatherer->all.items;
    const struct model *model = gatherer->calls->model;
    for (size_t at = 1; at < gatherer->all.count; at++)
        all[at].kept = all[all[at].parent].kept ||
                       pane_shows(gatherer->calls->pane,
                                  model_string(model, model_site(model, all[at].node.site)->name));
    for (size_t at = gatherer->all.count; at-- > 1;)
        all[all[at].parent].kept = all[all[at].parent].kept || all[at].kept;
}

static uint64_t sort_key_of(const struct call_tree *calls, const struct call_node *node)
{
    const struct profile_row *row = call_tree_flat_row(calls, node->site);
    if (calls->order == PROFILE_BY_SPREAD && row && row->most != UNKNOWN)
        return row->most - MIN(row->most, row->mean);
    if (calls->order == PROFILE_BY_CALLS)
        return node->calls;
    return (calls->order == PROFILE_BY_SELF ? node->self : node->total).value;
}

static int compare_gathered(const void *a, const void *b, void *context)
{
    const struct call_tree *calls = context;
    const struct gathered *left = a;
    const struct gathered *right = b;
    if (left->parent != right->parent)
        return COMPARE(left->parent, right->parent);
    if (left->node.ranks_last != right->node.ranks_last)
        return COMPARE(left->node.ranks_last, right->node.ranks_last);
    int order =
        calls->order == PROFILE_BY_NAME
            ? strcmp(model_string(calls->model, model_site(calls->model, left->node.site)->name),
                     model_string(calls->model, model_site(calls->model, right->node.site)->name))
            : count_compare_descending(sort_key_of(calls, &left->node),
                                       sort_key_of(calls, &right->node));
    if (order == 0)
        order = COMPARE(left->index, right->index);
    return calls->reversed ? -order : order;
}

/* Top-down, what takes a twentieth of the whole starts expanded. */
static bool starts_collapsed(const struct call_tree *calls, const struct call_node *node)
{
    if (calls->shape == SHAPE_FLAME)
        return false;
    return calls->shape != SHAPE_TOP_DOWN ||
           (node->total.value < calls->whole / 20 && calls->pane->filter.length == 0);
}

/* Not recursive, since a recursive program makes an arbitrarily deep tree. */
static void sort_into_tree(struct gatherer *gatherer)
{
    struct call_tree *calls = gatherer->calls;
    const size_t count = gatherer->all.count;
    struct gathered *all = gatherer->all.items;
    qsort_r(all + 1, count - 1, sizeof *all, compare_gathered, calls);
    size_t *first_child = NEW_ARRAY(size_t, count); /* by gathered index; 0 for none */
    for (size_t at = count; at-- > 1;)
        first_child[all[at].parent] = at;

    struct level {
        size_t next;
        uint32_t gathered;
        uint32_t node;
    };
    VEC(struct level) path = {0};
    vec_push(&path, (struct level){first_child[0], 0, TREE_NONE});
    while (path.count) {
        struct level *level = vec_last(&path);
        if (level->next == 0 || level->next == count ||
            all[level->next].parent != level->gathered) {
            path.count--;
            continue;
        }
        const struct gathered *child = &all[level->next++];
        if (!child->kept)
            continue;
        const uint32_t node =
            tree_add(&calls->tree, level->node, starts_collapsed(calls, &child->node));
        vec_push(&calls->nodes, child->node);
        vec_push(&path, (struct level){first_child[child->index], child->index, node});
    }
    vec_free(&path);
    free(first_child);
}

const struct profile_row *call_tree_flat_row(const struct call_tree *calls, site_id site)
{
    const uint64_t row = map_get(&calls->flat_row_of_site, site);
    return row ? &calls->flat.rows.items[row - 1] : NULL;
}

void call_tree_build(struct call_tree *calls)
{
    struct view *view = calls->pane->view;
    const struct query query = view_query(view);
    vec_free(&calls->flat.rows);
    map_free(&calls->flat_row_of_site);
    calls->flat = profile_compute(view->store, &query, true);
    for (size_t at = 0; at < calls->flat.rows.count; at++)
        map_set(&calls->flat_row_of_site, calls->flat.rows.items[at].site, at + 1);

    struct profile_row *by_context = profile_by_context(view->store, &query);
    calls->whole = 0;
    for (context_id id = 1; id < calls->model->contexts.count; id++) {
        if (model_context(calls->model, id)->depth == 1 &&
            site_is_work(model_context_site(calls->model, id)))
            calls->whole = count_add(calls->whole, by_context[id].inclusive);
    }
    struct gatherer gatherer = {.calls = calls};
    vec_extend(&gatherer.all, 1);
    if (calls->shape == SHAPE_FLAT)
        gather_flat(&gatherer, by_context);
    else if (calls->shape == SHAPE_BOTTOM_UP)
        gather_bottom_up(&gatherer, by_context, MOST_CALLERS);
    else
        gather_top_down(&gatherer, by_context);
    free(by_context);

    calls->tree.nodes.count = calls->nodes.count = 0;
    calls->flame_root = TREE_NONE;
    apply_filter(&gatherer);
    sort_into_tree(&gatherer);
    tree_finish(&calls->tree);
    calls->pane->list.count = calls->tree.rows.count;
    vec_free(&gatherer.all);
    map_free(&gatherer.child_of);
}
