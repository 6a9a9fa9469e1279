/* The Dataflow pane: its actions, selection and status lines. */
#include "views/panes/dataflow/dataflow.h"

#include "base/text.h"
#include "views/text/details.h"
#include "views/text/labels.h"

enum {
    ENDS_NAMED = 3,
    END_NAME_WIDTH = 28,
    LANES_IN_A_PAGE = 8,
    CHOSEN_EXPANDED = 1,
    CHOSEN_COLLAPSED
};

static void open_pane(struct pane *pane)
{
    struct dataflow *dataflow = pane->state;
    *dataflow = (struct dataflow){.pane = pane, .view = pane->view, .model = pane->view->model};
    pane->tree = &dataflow->outline.tree;
}

static void forget(struct dataflow *dataflow)
{
    outline_free(&dataflow->outline);
    buffer_names_free(&dataflow->names);
    free(dataflow->times.of_context);
}

static void close_pane(struct pane *pane)
{
    struct dataflow *dataflow = pane->state;
    forget(dataflow);
    vec_free(&dataflow->flows);
    map_free(&dataflow->choice_of_context);
}

static void build(struct dataflow *dataflow)
{
    const struct model *model = dataflow->model;
    struct outline *outline = &dataflow->outline;
    struct tree *tree = &outline->tree;
    struct pane *pane = dataflow->pane;
    for (uint32_t node = 0; node < outline->nodes.count; node++)
        if (!tree_is_leaf(tree, node))
            map_set(&dataflow->choice_of_context, outline->nodes.items[node].context,
                    tree->nodes.items[node].collapsed ? CHOSEN_COLLAPSED : CHOSEN_EXPANDED);
    forget(dataflow);
    dataflow->times = (struct scope_times){0};
    if (label_missing_dataflow(model))
        return;

    const struct outline_request request = {
        view_query(pane->view), pane->filter.length ? bytes_string(&pane->filter) : NULL, NULL};
    *outline = outline_build(model, &request);
    for (uint32_t node = 0; node < outline->nodes.count; node++) {
        const uint64_t chosen =
            map_get(&dataflow->choice_of_context, outline->nodes.items[node].context);
        if (chosen)
            tree->nodes.items[node].collapsed = chosen == CHOSEN_COLLAPSED;
    }
    tree_list_rows(tree);
    vec_each (const struct outline_use, use, &outline->uses)
        buffer_names_add(&dataflow->names, model, use->group);
    dataflow_list_flows(dataflow);
    dataflow->times = scope_times_of(pane->view->store, &request.query);
}

static struct outline_use selected_use(const struct dataflow *dataflow, uint32_t node)
{
    return outline_use_of(&dataflow->outline, node, dataflow->group);
}

static void share_selection(struct dataflow *dataflow, bool buffer_leads)
{
    const uint32_t index = pane_node(dataflow->pane);
    const struct outline_node *node = &dataflow->outline.nodes.items[index];
    const buffer_id buffer = selected_use(dataflow, index).buffer;
    const site_id site = model_context(dataflow->model, node->context)->site;
    dataflow->view->selection = (struct selection){
        .context = node->context,
        .buffer = buffer,
        .buffer_leads = buffer_leads && buffer,
        .site =
            node->is_statements || !model_site(dataflow->model, site)->line ? node->place : site,
        .at = node->when.start,
    };
}

/* The selected buffer stays while the rows use it. */
static void select_row(struct pane *pane)
{
    struct dataflow *dataflow = pane->state;
    if (!selected_use(dataflow, pane_node(pane)).buffer) {
        outline_uses uses = dataflow_uses(dataflow, pane_node(pane));
        dataflow->group = uses.count ? uses.items[0].group : 0;
        vec_free(&uses);
    }
    share_selection(dataflow, false);
}

/* The first kernel of the main loop, or the first there or anywhere that uses the selected buffer.
 */
static size_t first_row(const struct dataflow *dataflow)
{
    const struct tree *tree = &dataflow->outline.tree;
    const size_t focus = tree_row_of(tree, dataflow->outline.focus);
    for (size_t step = 0; step < tree->rows.count; step++) {
        const size_t row = (focus + step) % tree->rows.count;
        const uint32_t node = tree->rows.items[row];
        if (dataflow_row_has_uses(dataflow, node) &&
            (dataflow->group ? selected_use(dataflow, node).buffer != 0
                             : !dataflow->outline.nodes.items[node].is_statements))
            return row;
    }
    return focus;
}

static void refresh(struct pane *pane)
{
    struct dataflow *dataflow = pane->state;
    const struct selection wanted = pane->view->selection;
    const bool is_new = dataflow->outline.nodes.count == 0;
    const struct outline_node before =
        is_new ? (struct outline_node){0} : dataflow->outline.nodes.items[pane_node(pane)];
    build(dataflow);
    struct tree *tree = &dataflow->outline.tree;
    pane->list.count = tree->rows.count;
    if (!tree->rows.count)
        return;

    dataflow->group =
        pane->view->was_used ? model_buffer(dataflow->model, wanted.buffer)->group : 0;
    uint32_t node =
        pane->view->was_used ? dataflow->outline.node_of_context[wanted.context] : TREE_NONE;
    for (uint32_t at = 0; before.is_statements && at < tree->nodes.count; at++) {
        const struct outline_node *run = &dataflow->outline.nodes.items[at];
        if (run->is_statements && run->context == wanted.context && run->place == wanted.site)
            node = at;
    }
    if (node == TREE_NONE || (wanted.buffer_leads && !selected_use(dataflow, node).buffer) ||
        (is_new && outline_holds(&dataflow->outline, node, dataflow->outline.focus)))
        pane->list.cursor = first_row(dataflow);
    else
        pane->list.cursor = wanted.buffer_leads ? tree_row_of(tree, node) : tree_reveal(tree, node);
    pane->list.count = tree->rows.count;
    if (is_new)
        pane->list.top = tree_row_of(tree, dataflow->outline.focus);
    select_row(pane);
    pane->view->selection = wanted; /* Only looking at a pane leaves the selection alone. */
}

/* Through the lanes, or else through the row's reads and then its writes. */
static void move_sideways(struct dataflow *dataflow, bool rightward, size_t steps)
{
    lane_list order = dataflow->shows_lanes ? dataflow_lanes(dataflow) : (lane_list){0};
    outline_uses uses = dataflow_uses(dataflow, pane_node(dataflow->pane));
    for (int pass = 0; !dataflow->shows_lanes && pass < 2; pass++)
        vec_each (const struct outline_use, use, &uses)
            if (use->read == (pass == 0))
                vec_push(&order, use->group);
    size_t at = 0;
    while (at < order.count && order.items[at] != dataflow->group)
        at++;
    if (order.count)
        dataflow->group =
            order.items[MIN(rightward ? at + steps : at - MIN(at, steps), order.count - 1)];
    vec_free(&uses);
    vec_free(&order);
    share_selection(dataflow, true);
}

static void step_to_use(struct dataflow *dataflow, bool forward)
{
    struct list *list = &dataflow->pane->list;
    for (size_t row = list->cursor; forward ? ++row < list->count : row-- > 0;) {
        const uint32_t node = dataflow->outline.tree.rows.items[row];
        if (dataflow_row_has_uses(dataflow, node) && selected_use(dataflow, node).buffer) {
            list->cursor = row;
            share_selection(dataflow, true);
            return;
        }
    }
    view_say(dataflow->view, "No %s use of %s.", forward ? "later" : "earlier",
             dataflow_buffer_label(dataflow, dataflow->group, END_NAME_WIDTH).text);
}

/* Follows the largest flow of the selected buffer, or else of any. */
static void follow_flow(struct dataflow *dataflow, bool outward)
{
    const uint32_t here = pane_node(dataflow->pane);
    flow_list flows = dataflow_crossing(dataflow, here, outward);
    const struct flow *best = NULL;
    int best_score = -1;
    vec_each (const struct flow, flow, &flows) {
        const int score =
            2 * (flow_far_end(flow, outward) != here) + (flow->group == dataflow->group);
        if (score > best_score ||
            (score == best_score && score % 2 && flow->weight > best->weight)) {
            best = flow;
            best_score = score;
        }
    }
    if (best) {
        dataflow->group = best->group;
        pane_go_to_node(dataflow->pane, flow_far_end(best, outward));
    } else {
        view_say(dataflow->view, "This scope has no %s.", outward ? "consumer" : "producer");
    }
    vec_free(&flows);
}

static bool act(struct pane *pane, enum action action)
{
    struct dataflow *dataflow = pane->state;
    if (action == ACTION_LEFT || action == ACTION_RIGHT)
        move_sideways(dataflow, action == ACTION_RIGHT, 1);
    else if (action == ACTION_PAN_LEFT || action == ACTION_PAN_RIGHT)
        move_sideways(dataflow, action == ACTION_PAN_RIGHT, LANES_IN_A_PAGE);
    else if (action == ACTION_PREVIOUS_EVENT || action == ACTION_NEXT_EVENT)
        step_to_use(dataflow, action == ACTION_NEXT_EVENT);
    else if (action == ACTION_PRODUCER || action == ACTION_CONSUMER)
        follow_flow(dataflow, action == ACTION_CONSUMER);
    else if (action == ACTION_LAYOUT)
        dataflow->shows_lanes = !dataflow->shows_lanes;
    else
        return false;
    return true;
}

static void append_use(const struct dataflow *dataflow, bool outward, uint64_t bytes,
                       struct bytes *line)
{
    bytes_printf(line, "%s %s", outward ? "writes" : "reads",
                 bytes == UNKNOWN ? "it" : number_size(bytes).text);
    flow_list flows = dataflow_crossing(dataflow, pane_node(dataflow->pane), outward);
    size_t count = 0;
    vec_each (const struct flow, flow, &flows)
        if (flow->group == dataflow->group && count++ < ENDS_NAMED)
            bytes_printf(
                line, "%s %s%s", count > 1 ? "," : (outward ? " for" : " from"),
                outline_label(&dataflow->outline, dataflow->model, flow_far_end(flow, outward),
                              END_NAME_WIDTH, dataflow->view->utf8)
                    .text,
                flow->carrier == TREE_NONE ? "" : view_glyph(dataflow->view, GLYPH_CARRIED));
    if (count > ENDS_NAMED)
        bytes_printf(line, " and %zu more", count - ENDS_NAMED);
    vec_free(&flows);
}

static void describe(struct pane *pane, struct status *status)
{
    const struct dataflow *dataflow = pane->state;
    const struct model *model = dataflow->model;
    const struct outline_node *node = &dataflow->outline.nodes.items[pane_node(pane)];
    const struct context *context = model_context(model, node->context);
    bytes_printf(&status->lines[0], "%s%s  %s%s", node->is_statements ? "statements of " : "",
                 label_scope(model, context->site).text,
                 node->place && node->place == context->call_site ? "called at " : "",
                 label_location(model, node->place).text);
    if (!dataflow->group)
        return;

    const struct outline_use use = selected_use(dataflow, pane_node(pane));
    struct bytes *line = &status->lines[1];
    bytes_printf(line, "%s: %s",
                 dataflow_buffer_label(dataflow, dataflow->group, status->width).text,
                 use.buffer ? "" : "not used here");
    if (use.read)
        append_use(dataflow, false, use.read_bytes, line);
    if (use.written) {
        bytes_append_string(line, use.read ? "; " : "");
        append_use(dataflow, true, use.written_bytes, line);
        bytes_append_string(line, use.write_is_read ? "" : ", never read");
    }
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct dataflow *dataflow = pane->state;
    const buffer_id buffer = selected_use(dataflow, pane_node(pane)).buffer;
    if (pane->view->selection.buffer_leads && buffer)
        details_of_buffer(pane->view->store, buffer, out);
    else
        details_of_scope(pane->view->store, dataflow->outline.nodes.items[pane_node(pane)].context,
                         NULL, out);
}

/* The first buffer of a row whose name matches, or 0. */
static buffer_group_id matching_buffer(const struct dataflow *dataflow, uint32_t node,
                                       const char *pattern)
{
    const struct outline *outline = &dataflow->outline;
    if (outline->tree.rows.items[tree_row_of(&outline->tree, node)] != node ||
        !dataflow_row_has_uses(dataflow, node))
        return 0;
    size_t at;
    for (const size_t end = outline_subtree_uses(outline, node, &at); at < end; at++) {
        const struct buffer *buffer = model_buffer(dataflow->model, outline->uses.items[at].buffer);
        if (text_matches(model_string(dataflow->model, buffer->name), pattern))
            return buffer->group;
    }
    return 0;
}

static bool scope_matches(struct pane *pane, size_t index, const char *pattern)
{
    const struct dataflow *dataflow = pane->state;
    const struct outline_node *node = &dataflow->outline.nodes.items[index];
    const struct site *site = model_context_site(dataflow->model, node->context);
    return (!node->is_statements &&
            text_matches(model_string(dataflow->model, site->name), pattern)) ||
           (site->kind != SITE_FUNCTION &&
            text_matches(label_printf(":%u", model_site(dataflow->model, node->place)->line).text,
                         pattern));
}

static bool buffer_matches(struct pane *pane, size_t index, const char *pattern)
{
    return matching_buffer(pane->state, (uint32_t)index, pattern) != 0;
}

/* A kernel often has the name of what it writes, so buffers match only where no scope does. */
static struct match search(struct pane *pane, const char *pattern, enum search_step step)
{
    struct dataflow *dataflow = pane->state;
    struct match match = pane_search_rows(pane, scope_matches, pattern, step);
    if (match.count)
        return match;
    match = pane_search_rows(pane, buffer_matches, pattern, step);
    if (match.count) {
        dataflow->group = matching_buffer(dataflow, pane_node(pane), pattern);
        share_selection(dataflow, true);
    }
    return match;
}

static bool has_tab(const struct view *view)
{
    return !label_missing_dataflow(view->model);
}

static const struct key_hint hints[] = {
    {ACTION_PRODUCER, ACTION_CONSUMER, "producer, consumer"},
    {ACTION_FOLD, ACTION_NONE, "fold"},
    {ACTION_LEFT, ACTION_RIGHT, "buffer"},
    {ACTION_LAYOUT, ACTION_NONE, "lanes"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_SOURCE, ACTION_NONE, "source"},
    {ACTION_ENTER, ACTION_NONE, "details"},
    {ACTION_PREVIOUS_EVENT, ACTION_NEXT_EVENT, "uses"},
    {ACTION_FILTER, ACTION_NONE, "filter"},
    {ACTION_SHOW_ALL, ACTION_NONE, "every detail"},
    {0},
};

static const struct key_hint lane_hints[] = {
    {ACTION_LAYOUT, ACTION_NONE, "names"},
    {ACTION_LEFT, ACTION_RIGHT, "lane"},
    {ACTION_PREVIOUS_EVENT, ACTION_NEXT_EVENT, "uses"},
    {ACTION_PRODUCER, ACTION_CONSUMER, "producer, consumer"},
    {ACTION_FOLD, ACTION_NONE, "fold"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_SOURCE, ACTION_NONE, "source"},
    {0},
};

static const struct key_hint *hints_now(struct pane *pane)
{
    const struct dataflow *dataflow = pane->state;
    return dataflow->shows_lanes ? lane_hints : hints;
}

const struct pane_type dataflow_pane = {
    .action = ACTION_DATAFLOW,
    .title = "Dataflow",
    .legend =
        "The program's kernels in order, with the buffers that each reads and writes, largest "
        "first. A ! marks a write that is never read. Below are the selection's producers and "
        "consumers, with the bytes of the whole run; a circling arrow marks those of another "
        "iteration. A number after a colon is the line of a loop or a call.\n"
        "Scalars, loops of one trip and the insides of containers are left out.\n"
        "In the other layout, each buffer has a lane that starts under the first letter of its "
        "name: R read, W written, X both.",
    .hints = hints,
    .state_size = sizeof(struct dataflow),
    .needs_rows = true,
    .open = open_pane,
    .close = close_pane,
    .has_tab = has_tab,
    .hints_now = hints_now,
    .refresh = refresh,
    .select = select_row,
    .draw = dataflow_draw,
    .describe = describe,
    .details = details,
    .act = act,
    .search = search,
};
