/* The Profile pane: its actions, selection and status lines. */
#include "views/panes/profile/profile.h"

#include <inttypes.h>

#include "base/text.h"
#include "store/evidence.h"
#include "views/gpu/gpu.h"
#include "views/text/details.h"
#include "views/text/labels.h"

static void open_pane(struct pane *pane)
{
    struct call_tree *calls = pane->state;
    *calls = (struct call_tree){.pane = pane, .model = pane->view->model};
    pane->tree = &calls->tree;
}

static void close_pane(struct pane *pane)
{
    struct call_tree *calls = pane->state;
    vec_free(&calls->flat.rows);
    map_free(&calls->gpu_times);
    tree_free(&calls->tree);
    vec_free(&calls->nodes);
}

static void select_row(struct pane *pane)
{
    struct call_tree *calls = pane->state;
    const uint32_t index = pane_node(pane);
    const struct call_node *node = &calls->nodes.items[index];
    struct selection *selection = &pane->view->selection;
    selection->context = node->context;
    selection->site = model_context(calls->model, node->context)->site == node->site
                          ? gpu_source_of(pane->view->store, node->context, 0, UNKNOWN)
                          : node->site;
    selection->buffer_leads = false;
    if (calls->flame_root != TREE_NONE &&
        (index < calls->flame_root || index >= calls->tree.nodes.items[calls->flame_root].end))
        calls->flame_root = calls->tree.nodes.items[index].parent;
}

/* Whether a node's path from its root has the sites of a context's stack. */
static bool has_stack(const struct call_tree *calls, uint32_t node, context_id context)
{
    if (calls->shape == SHAPE_FLAT || calls->shape == SHAPE_BOTTOM_UP)
        return calls->tree.nodes.items[node].depth == 0 &&
               calls->nodes.items[node].site == model_context(calls->model, context)->site;
    for (; node != TREE_NONE &&
           calls->nodes.items[node].site == model_context(calls->model, context)->site;
         context = model_context(calls->model, context)->parent)
        node = calls->tree.nodes.items[node].parent;
    return node == TREE_NONE && context == 0;
}

static void refresh(struct pane *pane)
{
    struct call_tree *calls = pane->state;
    call_tree_build(calls);
    pane->list.cursor = 0;
    /* Until a key is pressed, the selection is only what the first pane's cursor began on. */
    for (uint32_t node = 0; pane->view->was_used && node < calls->nodes.count; node++)
        if (has_stack(calls, node, pane->view->selection.context))
            pane->list.cursor = tree_reveal(&calls->tree, node);
    pane->list.count = calls->tree.rows.count;
}

/* The child with the largest total, or TREE_NONE. The roots are the children of TREE_NONE. */
static uint32_t heaviest_child(const struct call_tree *calls, uint32_t parent)
{
    const struct tree_node *nodes = calls->tree.nodes.items;
    const uint32_t end = parent == TREE_NONE ? (uint32_t)calls->nodes.count : nodes[parent].end;
    uint32_t heaviest = TREE_NONE;
    for (uint32_t child = parent == TREE_NONE ? 0 : parent + 1; child < end;
         child = nodes[child].end) {
        const struct call_node *call = &calls->nodes.items[child];
        if (!call->ranks_last && amount_is_known(call->total) &&
            (heaviest == TREE_NONE || call->total.value > calls->nodes.items[heaviest].total.value))
            heaviest = child;
    }
    return heaviest;
}

/* Goes down from the top for as long as a child takes more than its parent does itself. */
static void follow_hottest(struct call_tree *calls)
{
    const bool upward = calls->shape == SHAPE_BOTTOM_UP;
    uint32_t node = heaviest_child(calls, TREE_NONE);
    if (node == TREE_NONE)
        return;
    for (uint32_t child; (child = heaviest_child(calls, node)) != TREE_NONE; node = child)
        if (!upward && calls->nodes.items[child].total.value <= calls->nodes.items[node].self.value)
            break;
    pane_go_to_node(calls->pane, node);
}

/* The nearest node to one side at the same depth. */
static uint32_t neighbour_of(const struct call_tree *calls, uint32_t node, bool rightward)
{
    const struct tree_node *nodes = calls->tree.nodes.items;
    for (uint32_t other = node; rightward ? ++other < calls->nodes.count : other-- > 0;)
        if (nodes[other].depth == nodes[node].depth && !calls->nodes.items[other].ranks_last)
            return other;
    return TREE_NONE;
}

static bool act_on_flame(struct call_tree *calls, enum action action)
{
    const uint32_t node = pane_node(calls->pane);
    uint32_t target = TREE_NONE;
    if (action == ACTION_UP)
        target = calls->tree.nodes.items[node].parent;
    else if (action == ACTION_DOWN)
        target = heaviest_child(calls, node);
    else if (action == ACTION_LEFT || action == ACTION_RIGHT)
        target = neighbour_of(calls, node, action == ACTION_RIGHT);
    else if (action == ACTION_ZOOM_IN || action == ACTION_FIT || action == ACTION_FOLD)
        calls->flame_root = node;
    else if (action == ACTION_ZOOM_OUT && calls->flame_root != TREE_NONE)
        calls->flame_root = calls->tree.nodes.items[calls->flame_root].parent;
    else if (action == ACTION_ZOOM_WHOLE || action == ACTION_ZOOM_OUT || action == ACTION_FOLD_ALL)
        calls->flame_root = TREE_NONE;
    else
        return false;
    if (target != TREE_NONE)
        pane_go_to_node(calls->pane, target);
    return true;
}

static void sort_by_next(struct call_tree *calls)
{
    calls->order = (calls->order + 1) % PROFILE_ORDER_COUNT;
    if (calls->order == PROFILE_BY_CALLS && trace_counts_calls(calls->model))
        calls->order++;
    if (calls->order == PROFILE_BY_GPU_TIME && !calls->gpu_times.count)
        calls->order++;
    if (calls->order == PROFILE_BY_SPREAD && (calls->shape != SHAPE_FLAT || !calls->flat.ranks))
        calls->order++;
}

static bool act(struct pane *pane, enum action action)
{
    struct call_tree *calls = pane->state;
    if (calls->shape == SHAPE_FLAME && act_on_flame(calls, action))
        return true;
    const uint32_t node = pane_node(pane);
    switch (action) {
    case ACTION_LEFT:
        pane_go_to_node(pane, calls->tree.nodes.items[node].depth
                                  ? calls->tree.nodes.items[node].parent
                                  : node);
        return true;
    case ACTION_RIGHT:
        pane_go_to_node(pane, node + !tree_is_leaf(&calls->tree, node));
        return true;
    case ACTION_HOTTEST:
        follow_hottest(calls);
        return true;
    case ACTION_GROUP:
        calls->shape = (calls->shape + 1) % SHAPE_COUNT;
        calls->order = PROFILE_BY_TOTAL;
        break;
    case ACTION_SORT:
        sort_by_next(calls);
        break;
    case ACTION_REVERSE:
        calls->reversed = !calls->reversed;
        break;
    default:
        return false;
    }
    /* After a change of order, the cursor goes to the top. */
    refresh(pane);
    if (action != ACTION_GROUP || calls->shape >= SHAPE_BOTTOM_UP)
        pane_go_to_row(pane, 0);
    return true;
}

static struct label time_in_words(const struct model *model, struct amount time)
{
    if (!amount_is_known(time))
        return label_time(model, UNKNOWN);
    return label_printf("%s%.48s", time.is_approximate || time.is_estimate ? "about " : "",
                        label_time(model, time.value).text);
}

static struct label count_in_words(const struct call_tree *calls, const struct call_node *node)
{
    if (node->calls == UNKNOWN)
        return label_printf("calls not counted");
    if (trace_estimates_visits(calls->model) && !calls->flat.event)
        return label_printf("about %s", number_counted(node->calls, "call", "calls").text);
    if (!trace_counts_calls(calls->model))
        return calls->flat.event ? number_counted(node->calls, "sample", "samples")
                                 : number_counted(node->calls, "call", "calls");
    const uint64_t count = (calls->shape == SHAPE_BOTTOM_UP ? node->total : node->self).value;
    return label_printf("%s%s", trace_estimates_calls(calls->model) ? "about " : "",
                        number_counted(count, "call", "calls").text);
}

static void describe(struct pane *pane, struct status *status)
{
    const struct call_tree *calls = pane->state;
    const struct model *model = calls->model;
    const struct call_node *node = &calls->nodes.items[pane_node(pane)];
    const struct profile_row *row = call_tree_flat_row(calls, node->site);
    bytes_printf(&status->lines[0], "%s  ",
                 label_short_name(label_scope(model, node->site).text, 40).text);
    if (!calls->flat.event)
        bytes_printf(&status->lines[0], "%s  ", time_in_words(model, node->total).text);
    bytes_printf(&status->lines[0], "%s  %s", count_in_words(calls, node).text,
                 label_location(model, node->site).text);
    if (row && row->most != UNKNOWN) {
        bytes_printf(&status->lines[1],
                     "from all callers, on %zu ranks: min %s, mean %s, max %s on rank %" PRIu64,
                     calls->flat.ranks, call_tree_label_value(calls, row, row->least).text,
                     call_tree_label_value(calls, row, row->mean).text,
                     call_tree_label_value(calls, row, row->most).text, row->slowest_rank);
    } else if (model_context(model, node->context)->parent) {
        bytes_append_string(&status->lines[1],
                            calls->shape >= SHAPE_BOTTOM_UP ? "most in " : "in ");
        details_append_stack(model, model_context(model, node->context)->parent, pane->view->utf8,
                             status->width, &status->lines[1]);
    }
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct call_tree *calls = pane->state;
    details_of_scope(pane->view->store, calls->nodes.items[pane_node(pane)].context, NULL, out);
}

static bool node_matches(struct pane *pane, size_t node, const char *pattern)
{
    const struct call_tree *calls = pane->state;
    return text_matches(
        model_string(calls->model, model_site(calls->model, calls->nodes.items[node].site)->name),
        pattern);
}

static const struct key_hint hints[] = {
    {ACTION_GROUP, ACTION_NONE, "tree, flame, flat"},
    {ACTION_HOTTEST, ACTION_NONE, "hottest"},
    {ACTION_SORT, ACTION_NONE, "sort"},
    {ACTION_FOLD, ACTION_NONE, "fold"},
    {ACTION_SOURCE, ACTION_NONE, "source"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_FILTER, ACTION_NONE, "filter"},
    {ACTION_ENTER, ACTION_NONE, "details"},
    {0},
};

const struct pane_type profile_pane = {
    .action = ACTION_PROFILE,
    .title = "Profile",
    .legend = "Where the time goes in the chosen range and tracks: top-down, as a flame graph, "
              "bottom-up (self or exclusive time, split by callers), and flat. Over several "
              "ranks, the flat list has the min, mean and max of each, and the rank with the "
              "max. "
              "\"gpu\" is the time of the kernels and copies that a scope launches. A ? is not "
              "known. A ~ is an estimate, or has scopes that were too short to "
              "time, which count with the scope around them.",
    .hints = hints,
    .state_size = sizeof(struct call_tree),
    .needs_rows = true,
    .open = open_pane,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = call_tree_draw,
    .describe = describe,
    .details = details,
    .act = act,
    .matches = node_matches,
    .click = call_tree_click,
};
