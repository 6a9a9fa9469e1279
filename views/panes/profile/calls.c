/* Builds the Profile pane's top-down, bottom-up and flat trees. */
#include "base/alloc.h"
#include "store/rows.h"
#include "views/data/counts.h"
#include "views/data/rankings.h"
#include "views/gpu/gpu.h"
#include "views/panes/profile/profile.h"

enum {
    /* Every context adds a node for each of its callers, so a bottom-up tree must end somewhere. */
    MOST_CALLERS = 32,
    /* The rows that are read from the stored tree at first. */
    FIRST_ROWS = 160
};

/* A node as it is gathered, before it is sorted into the tree. Node 0 is above the roots. */
struct gathered {
    struct call_node node; /* its `parent` is another of these, and its `end` its own index */
    uint64_t heaviest;     /* the total of `node.context` */
};

struct gatherer {
    struct call_tree *calls;
    VEC(struct gathered) all;
    struct map child_of; /* (parent, site) */
    bool *kept;          /* by index */
};

static struct amount total_of(const struct profile_row *row)
{
    return (struct amount){row->timed_inclusive, row->inclusive == UNKNOWN, row->is_estimate};
}

static struct amount self_of(const struct profile_row *row)
{
    return (struct amount){row->timed_self, row->self == UNKNOWN, row->is_estimate};
}

/* What the trees need of a context's profile_row, in less than half its memory. */
struct context_part {
    struct amount total;
    struct amount self;
    uint64_t calls;      /* or samples, with those of the contexts in it */
    uint64_t self_calls; /* or without them */
};

static struct context_part *parts_of(struct store *store, const struct query *query)
{
    const size_t count = store_model(store)->contexts.count;
    struct profile_row *rows = profile_by_context(store, query);
    struct context_part *parts = NEW_ARRAY(struct context_part, count);
    for (const struct profile_row *row = rows; row < rows + count; row++)
        parts[row - rows] =
            (struct context_part){total_of(row), self_of(row), row->calls + row->inclusive_samples,
                                  row->calls + row->samples};
    free(rows);
    return parts;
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
        const struct call_node node = {part.site, part.context, !site_is_work(site),
                                       .parent = parent, .end = index};
        vec_push(&gatherer->all, (struct gathered){.node = node});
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

static bool is_listed(const struct gatherer *gatherer, context_id context)
{
    return gatherer->calls->pane->view->show_all ||
           model_context_site(gatherer->calls->model, context)->kind != SITE_ASYNC;
}

static void gather_top_down(struct gatherer *gatherer, const struct context_part *by_context)
{
    const struct model *model = gatherer->calls->model;
    uint32_t *node_of = NEW_ARRAY(uint32_t, model->contexts.count);
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context *context = model_context(model, id);
        const struct context_part *part = &by_context[id];
        if (part->calls && is_listed(gatherer, id))
            node_of[id] = add_to_child(gatherer, node_of[context->parent],
                                       (struct call_node){context->site, id, false, part->total,
                                                          part->self, .calls = part->calls});
    }
    free(node_of);
}

static void gather_bottom_up(struct gatherer *gatherer, const struct context_part *by_context,
                             int most_callers)
{
    const struct model *model = gatherer->calls->model;
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct amount self = by_context[id].self;
        const uint64_t calls = by_context[id].self_calls;
        if ((!calls && most_callers) ||
            !call_tree_flat_row(gatherer->calls, model_context(model, id)->site))
            continue;
        uint32_t node = 0;
        int callers = 0;
        for (context_id at = id; at && callers++ <= most_callers;
             at = model_context(model, at)->parent)
            node = add_to_child(gatherer, node,
                                (struct call_node){model_context(model, at)->site, at, false, self,
                                                   at == id ? self : (struct amount){0},
                                                   .calls = calls});
    }
}

/* The values are the report's; the contexts serve only to lead back to the other panes. */
static void gather_flat(struct gatherer *gatherer, const struct context_part *by_context)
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
    const struct gathered *all = gatherer->all.items;
    const struct model *model = gatherer->calls->model;
    bool *kept = gatherer->kept = NEW_ARRAY(bool, gatherer->all.count);
    kept[0] = gatherer->calls->pane->filter.length == 0;
    for (size_t at = 1; at < gatherer->all.count; at++)
        kept[at] = kept[all[at].node.parent] ||
                   pane_shows(gatherer->calls->pane,
                              model_string(model, model_site(model, all[at].node.site)->name));
    for (size_t at = gatherer->all.count; at-- > 1;)
        kept[all[at].node.parent] |= kept[at];
}

uint64_t call_tree_gpu_time(const struct call_tree *calls, const struct call_node *node,
                            bool is_root)
{
    if (calls->shape <= SHAPE_FLAME)
        return map_get(&calls->gpu_times, node->context);
    return is_root ? map_get(&calls->gpu_times, node->site) : UNKNOWN;
}

static uint64_t sort_key_of(const struct call_tree *calls, const struct call_node *node)
{
    const struct profile_row *row =
        calls->order == PROFILE_BY_SPREAD ? call_tree_flat_row(calls, node->site) : NULL;
    if (row && row->most != UNKNOWN)
        return row->most - MIN(row->most, row->mean);
    if (calls->order == PROFILE_BY_GPU_TIME)
        return call_tree_gpu_time(calls, node, node->parent == 0);
    if (calls->order == PROFILE_BY_CALLS)
        return node->calls;
    return (calls->order == PROFILE_BY_SELF ? node->self : node->total).value;
}

static int compare_gathered(const void *a, const void *b, void *context)
{
    const struct call_tree *calls = context;
    const struct gathered *left = a;
    const struct gathered *right = b;
    if (left->node.parent != right->node.parent)
        return COMPARE(left->node.parent, right->node.parent);
    if (left->node.ranks_last != right->node.ranks_last)
        return COMPARE(left->node.ranks_last, right->node.ranks_last);
    int order =
        calls->order == PROFILE_BY_NAME
            ? strcmp(model_string(calls->model, model_site(calls->model, left->node.site)->name),
                     model_string(calls->model, model_site(calls->model, right->node.site)->name))
            : count_compare_descending(sort_key_of(calls, &left->node),
                                       sort_key_of(calls, &right->node));
    if (order == 0)
        order = COMPARE(left->node.end, right->node.end);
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
        first_child[all[at].node.parent] = at;

    vec_reserve(&calls->nodes, count);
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
            all[level->next].node.parent != level->gathered) {
            path.count--;
            continue;
        }
        const struct gathered *child = &all[level->next++];
        if (!gatherer->kept[child->node.end])
            continue;
        const uint32_t node =
            tree_add(&calls->tree, level->node, starts_collapsed(calls, &child->node));
        vec_push(&calls->nodes, child->node);
        vec_push(&path, (struct level){first_child[child->node.end], child->node.end, node});
    }
    vec_free(&path);
    free(first_child);
}

const struct profile_row *call_tree_flat_row(const struct call_tree *calls, site_id site)
{
    const struct profile_row *row = calls->flat.rows.count ? &calls->flat.rows.items[site]
                                                           : model_profile_row(calls->model, site);
    return row->site ? row : NULL;
}

/* Only the other shapes than top-down need the flat profile for this. */
static void compute_tree(struct call_tree *calls, const struct query *query)
{
    struct context_part *by_context = parts_of(calls->pane->view->store, query);
    calls->whole = 0;
    for (context_id id = 1; id < calls->model->contexts.count; id++) {
        if (model_context(calls->model, id)->depth == 1 &&
            site_is_work(model_context_site(calls->model, id)))
            calls->whole = count_add(calls->whole, by_context[id].total.is_approximate
                                                       ? UNKNOWN
                                                       : by_context[id].total.value);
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
    map_free(&gatherer.child_of);

    apply_filter(&gatherer);
    sort_into_tree(&gatherer);
    vec_free(&gatherer.all);
    free(gatherer.kept);
}

/* With `only_first`, it passes over what is collapsed, and stops after a few screens. */
static void read_tree(struct call_tree *calls, bool only_first)
{
    const struct model *model = calls->model;
    struct open_node {
        uint32_t node;
        uint32_t end;
    };
    VEC(struct open_node) path = {0};
    for (size_t row = 0;
         row < model->call_nodes.count && !(only_first && calls->nodes.count == FIRST_ROWS);
         row++) {
        struct call_node node;
        model_read_row(model, TABLE_CALL_NODES, row, &node);
        while (path.count && vec_last(&path)->end <= row)
            path.count--;
        const bool collapsed = starts_collapsed(calls, &node);
        const uint32_t added =
            tree_add(&calls->tree, path.count ? vec_last(&path)->node : TREE_NONE, collapsed);
        vec_push(&calls->nodes, node);
        vec_push(&path, (struct open_node){added, node.end});
        if (only_first && collapsed && node.end > row + 1) {
            vec_last(&calls->tree.nodes)->has_unread = true;
            row = node.end - 1;
        }
    }
    vec_free(&path);
    calls->pane->is_partial = calls->nodes.count < model->call_nodes.count;
}

void call_tree_build(struct call_tree *calls)
{
    struct pane *pane = calls->pane;
    const struct query query = view_query(pane->view);
    const struct rankings *rankings = &calls->model->overview.rankings;
    const bool is_ranked = rankings_answer(calls->model, &query);
    vec_free(&calls->flat.rows);
    calls->flat = is_ranked ? (struct profile){.event = rankings->event, .ranks = rankings->ranks}
                            : profile_by_site(pane->view->store, &query, true);
    gpu_charges launches = gpu_launches(pane->view->store, &query);
    map_free(&calls->gpu_times);
    calls->gpu_times = gpu_times_of(calls->model, &launches, calls->shape > SHAPE_FLAME);
    vec_free(&launches);
    calls->tree.nodes.count = calls->nodes.count = 0;
    calls->flame_root = TREE_NONE;
    calls->whole = rankings->whole;
    pane->is_partial = false;
    if (is_ranked && calls->shape <= SHAPE_FLAME && calls->order == PROFILE_BY_TOTAL &&
        !calls->reversed && !pane->filter.length)
        read_tree(calls, !pane->view->was_used);
    else
        compute_tree(calls, &query);
    tree_finish(&calls->tree);
    pane->list.count = calls->tree.rows.count;
}

void call_tree_write_rankings(struct store_writer *writer, struct rankings *rankings)
{
    struct store *store = store_writer_store(writer);
    struct pane pane = {.view = &(struct view){.store = store}};
    struct call_tree calls = {.pane = &pane, .model = store_model(store)};
    compute_tree(&calls, &QUERY_EVERYTHING);
    tree_finish(&calls.tree);
    for (size_t at = 0; at < calls.nodes.count; at++) {
        calls.nodes.items[at].parent = calls.tree.nodes.items[at].parent;
        calls.nodes.items[at].end = calls.tree.nodes.items[at].end;
    }
    store_writer_put_table(writer, TABLE_CALL_NODES, calls.nodes.items, calls.nodes.count);
    vec_free(&calls.nodes);
    tree_free(&calls.tree);

    struct profile flat = profile_by_site(store, &QUERY_EVERYTHING, true);
    store_writer_put_table(writer, TABLE_SITE_PROFILES, flat.rows.items, flat.rows.count);
    profile_find_hottest(&flat, rankings);
    rankings->commonest_event = profile_commonest_event(calls.model);
    rankings->ranks = flat.ranks;
    rankings->whole = calls.whole;
    vec_free(&flat.rows);
}
