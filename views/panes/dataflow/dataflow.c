/* The Dataflow pane: its actions, selection and status lines. */
#include "views/panes/dataflow/dataflow.h"

#include "base/text.h"
#include "store/evidence.h"
#include "views/text/details.h"
#include "views/text/labels.h"

enum {
    ENDPOINTS_NAMED = 3
};

static void open_pane(struct pane *pane)
{
    struct dataflow *dataflow = pane->state;
    *dataflow = (struct dataflow){.pane = pane, .view = pane->view, .model = pane->view->model};
    pane->tree = &dataflow->tree;
}

static void close_pane(struct pane *pane)
{
    struct dataflow *dataflow = pane->state;
    tree_free(&dataflow->tree);
    vec_free(&dataflow->nodes);
    vec_free(&dataflow->uses);
    vec_free(&dataflow->spans);
    map_free(&dataflow->choice_of_context);
}

static bool touches(const struct dataflow *dataflow, uint32_t node, bool with_subtree,
                    buffer_id buffer)
{
    const struct flow_use use = dataflow_use(dataflow, node, with_subtree, buffer);
    return use.read || use.written;
}

static void share_selection(struct dataflow *dataflow, bool buffer_leads)
{
    const struct flow_node *node = &dataflow->nodes.items[pane_node(dataflow->pane)];
    struct selection *selection = &dataflow->view->selection;
    selection->context = node->context;
    selection->buffer = dataflow->buffer;
    selection->buffer_leads = buffer_leads;
    selection->site =
        node->is_statements ? node->statement : model_context(dataflow->model, node->context)->site;
    selection->at = node->first;
}

/* Keeps the selected buffer while the cursor stays beside its lane. */
static void select_row(struct pane *pane)
{
    struct dataflow *dataflow = pane->state;
    const uint32_t node = pane_node(pane);
    dataflow_assign_lanes(dataflow); /* Rows may have collapsed or expanded. */
    size_t first;
    const size_t end = dataflow_uses(dataflow, node, true, &first);
    if (first < end && !touches(dataflow, node, true, dataflow->buffer))
        dataflow->buffer = dataflow->uses.items[first].buffer;
    share_selection(dataflow, false);
}

/* The node for a selection made elsewhere: its scope, one above it, or a use of its buffer. */
static uint32_t node_for(const struct dataflow *dataflow, const struct selection *selection)
{
    const struct model *model = dataflow->model;
    uint32_t best = 0;
    for (uint32_t index = 0; index < dataflow->nodes.count; index++) {
        const struct flow_node *node = &dataflow->nodes.items[index];
        if (model_is_within(model, selection->context, node->context) &&
            (!node->is_statements ||
             (node->context == selection->context && node->statement == selection->site)))
            best = index;
    }
    if (!selection->buffer_leads || (dataflow->nodes.items[best].context == selection->context &&
                                     touches(dataflow, best, false, selection->buffer)))
        return best;
    for (uint32_t index = 0; index < dataflow->nodes.count; index++)
        if (touches(dataflow, index, false, selection->buffer))
            return index;
    return best;
}

static void refresh(struct pane *pane)
{
    struct dataflow *dataflow = pane->state;
    const struct selection wanted = pane->view->selection;
    dataflow_build(dataflow);
    dataflow->buffer = wanted.buffer;
    pane->list.cursor = 0;
    if (dataflow->nodes.count) {
        const uint32_t node = node_for(dataflow, &wanted);
        pane->list.cursor = wanted.buffer_leads ? tree_row_of(&dataflow->tree, node)
                                                : tree_reveal(&dataflow->tree, node);
    }
    dataflow_assign_lanes(dataflow);
    if (dataflow->nodes.count && !wanted.buffer_leads) {
        select_row(pane);
        pane->view->selection = wanted; /* Only looking at a pane leaves the selection alone. */
    }
}

static void move_sideways(struct dataflow *dataflow, bool rightward, size_t lanes)
{
    const size_t row = dataflow->pane->list.cursor;
    const uint32_t node = pane_node(dataflow->pane);
    const struct lane_span *current = dataflow_lane_span(dataflow, dataflow->buffer);
    for (; lanes > 0; lanes--) {
        const struct lane_span *nearest = NULL;
        vec_each (const struct lane_span, span, &dataflow->spans) {
            const bool beside = (row >= span->first_row && row <= span->last_row) ||
                                touches(dataflow, node, true, span->buffer);
            const bool ahead =
                !current || (span != current &&
                             (rightward ? span->lane > current->lane : span->lane < current->lane));
            if (beside && ahead && (!nearest || (span->lane < nearest->lane) == rightward))
                nearest = span;
        }
        current = nearest ? nearest : current;
    }
    if (current)
        dataflow->buffer = current->buffer;
    share_selection(dataflow, true);
}

static void step_along_lane(struct dataflow *dataflow, bool forward)
{
    const struct tree *tree = &dataflow->tree;
    struct list *list = &dataflow->pane->list;
    for (size_t row = list->cursor; forward ? ++row < list->count : row-- > 0;) {
        const uint32_t node = tree->rows.items[row];
        if (touches(dataflow, node, tree->nodes.items[node].collapsed, dataflow->buffer)) {
            list->cursor = row;
            share_selection(dataflow, true);
            return;
        }
    }
    view_say(dataflow->view, "No %s use of %s.", forward ? "later" : "earlier",
             label_buffer(dataflow->model, dataflow->buffer).text);
}

/* Prefers the selected buffer, then the same iteration, then the nearest row. */
static void follow_edge(struct dataflow *dataflow, bool outward)
{
    const uint32_t here = pane_node(dataflow->pane);
    const struct edge *best = NULL;
    uint32_t target = TREE_NONE;
    uint64_t best_cost = UINT64_MAX;
    model_each (const struct edge, edge, &dataflow->model->edges) {
        const uint32_t end = dataflow_crosses(dataflow, here, edge, outward)
                                 ? dataflow_end_of(dataflow, edge, outward)
                                 : TREE_NONE;
        const uint32_t penalty = 2U * (edge->buffer != dataflow->buffer) + (edge->carrier != 0);
        const uint64_t cost = map_key(penalty, MAX(end, here) - MIN(end, here));
        if (end != TREE_NONE && cost < best_cost) {
            best = edge;
            target = end;
            best_cost = cost;
        }
    }
    if (!best) {
        view_say(dataflow->view, "This scope has no %s.", outward ? "consumer" : "producer");
        return;
    }
    dataflow->buffer = best->buffer;
    /* A collapsed row stands for its end of the edge, unless that row is this one. */
    const size_t row = tree_row_of(&dataflow->tree, target);
    if (row == dataflow->pane->list.cursor)
        pane_go_to_node(dataflow->pane, target);
    else
        pane_go_to_row(dataflow->pane, row);
}

static bool act(struct pane *pane, enum action action)
{
    struct dataflow *dataflow = pane->state;
    switch (action) {
    case ACTION_LEFT:
    case ACTION_RIGHT:
        move_sideways(dataflow, action == ACTION_RIGHT, 1);
        return true;
    case ACTION_PAN_LEFT:
    case ACTION_PAN_RIGHT:
        move_sideways(dataflow, action == ACTION_PAN_RIGHT, dataflow->lanes_that_fit);
        return true;
    case ACTION_PREVIOUS_EVENT:
    case ACTION_NEXT_EVENT:
        step_along_lane(dataflow, action == ACTION_NEXT_EVENT);
        return true;
    case ACTION_PRODUCER:
    case ACTION_CONSUMER:
        follow_edge(dataflow, action == ACTION_CONSUMER);
        return true;
    default:
        return false;
    }
}

/* A loop is labelled with its function, unless the selection is in that function too. */
static struct label endpoint_name(const struct dataflow *dataflow, context_id endpoint)
{
    const struct model *model = dataflow->model;
    const struct site *own =
        model_context_site(model, dataflow->nodes.items[pane_node(dataflow->pane)].context);
    const site_id id = model_context(model, endpoint)->site;
    const struct site *site = model_site(model, id);
    if (site->function && site->function != own->function)
        return label_short_name(model_string(model, site->function), 28);
    return site->line ? label_printf("%.28s:%u", label_site(model, id).text, (unsigned)site->line)
                      : label_site(model, id);
}

static void append_endpoints(const struct dataflow *dataflow, bool outward, struct bytes *line)
{
    struct intern named = {0};
    model_each (const struct edge, edge, &dataflow->model->edges) {
        if (edge->buffer != dataflow->buffer ||
            !dataflow_crosses(dataflow, pane_node(dataflow->pane), edge, outward))
            continue;
        const struct label name =
            label_printf("%s%s", endpoint_name(dataflow, outward ? edge->to : edge->from).text,
                         edge->carrier ? view_glyph(dataflow->view, GLYPH_CARRIED) : "");
        const size_t known = named.keys.count;
        if (intern_add(&named, slice_of(name.text)) > known && known < ENDPOINTS_NAMED)
            bytes_printf(line, "%s %s", known ? "," : (outward ? " for" : " from"), name.text);
    }
    if (named.keys.count > ENDPOINTS_NAMED)
        bytes_printf(line, " and %zu more", named.keys.count - ENDPOINTS_NAMED);
    intern_free(&named);
}

static void append_traffic(const char *verb, uint64_t bytes, struct bytes *line)
{
    bytes_printf(line, "%s %s", verb, bytes == UNKNOWN ? "it" : number_size(bytes).text);
}

static void describe(struct pane *pane, struct status *status)
{
    const struct dataflow *dataflow = pane->state;
    const struct model *model = dataflow->model;
    const struct flow_node *node = &dataflow->nodes.items[pane_node(pane)];
    const site_id site = model_context(model, node->context)->site;
    bytes_printf(&status->lines[0], "%s%s  %s", node->is_statements ? "statements of " : "",
                 label_scope(model, site).text,
                 label_location(model, node->is_statements ? node->statement : site).text);
    if (!dataflow->buffer)
        return;

    const struct flow_use use = dataflow_use(dataflow, pane_node(pane), true, dataflow->buffer);
    struct bytes *line = &status->lines[1];
    bytes_printf(line, "%s: %s", label_buffer_within(model, dataflow->buffer, status->width).text,
                 use.read || use.written ? "" : "not used here");
    if (use.read) {
        append_traffic("reads", use.read_bytes, line);
        append_endpoints(dataflow, false, line);
    }
    if (use.written) {
        append_traffic(use.read ? "; writes" : "writes", use.written_bytes, line);
        append_endpoints(dataflow, true, line);
        bytes_append_string(line, use.write_is_read ? "" : ", never read");
    }
    if (use.carried)
        bytes_append_string(line, trace_has_addresses(model) ? "; carried by the loop"
                                                             : "; perhaps carried by the loop");
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct dataflow *dataflow = pane->state;
    if (pane->view->selection.buffer_leads && dataflow->buffer)
        details_of_buffer(pane->view->store, dataflow->buffer, out);
    else
        details_of_scope(pane->view->store, dataflow->nodes.items[pane_node(pane)].context, NULL,
                         out);
}

/* The first buffer of the node's own whose name matches, or 0. */
static buffer_id matching_buffer(const struct dataflow *dataflow, uint32_t node,
                                 const char *pattern)
{
    size_t at;
    for (const size_t end = dataflow_uses(dataflow, node, false, &at); at < end; at++) {
        const buffer_id buffer = dataflow->uses.items[at].buffer;
        if (text_matches(model_string(dataflow->model, model_buffer(dataflow->model, buffer)->name),
                         pattern))
            return buffer;
    }
    return 0;
}

static bool node_matches(struct pane *pane, size_t index, const char *pattern)
{
    const struct dataflow *dataflow = pane->state;
    const struct flow_node *node = &dataflow->nodes.items[index];
    const char *name =
        model_string(dataflow->model, model_context_site(dataflow->model, node->context)->name);
    return (!node->is_statements && text_matches(name, pattern)) ||
           matching_buffer(dataflow, (uint32_t)index, pattern);
}

static struct match search(struct pane *pane, const char *pattern, enum search_step step)
{
    struct dataflow *dataflow = pane->state;
    const struct match match = pane_search_rows(pane, node_matches, pattern, step);
    const buffer_id buffer = match.count ? matching_buffer(dataflow, pane_node(pane), pattern) : 0;
    if (buffer) {
        dataflow->buffer = buffer;
        share_selection(dataflow, true);
    }
    return match;
}

static const struct key_hint hints[] = {
    {ACTION_FOLD, ACTION_NONE, "fold"},
    {ACTION_PRODUCER, ACTION_CONSUMER, "producer, consumer"},
    {ACTION_LEFT, ACTION_RIGHT, "buffer"},
    {ACTION_ENTER, ACTION_NONE, "details"},
    {ACTION_PREVIOUS_EVENT, ACTION_NEXT_EVENT, "uses"},
    {ACTION_SOURCE, ACTION_NONE, "source"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_FILTER, ACTION_NONE, "filter"},
    {ACTION_FOLD_ALL, ACTION_NONE, "fold all"},
    {0},
};

const struct pane_type dataflow_pane = {
    .action = ACTION_DATAFLOW,
    .title = "Dataflow",
    .legend = "The scopes that use buffers, in program order, with a lane for each buffer: R read, "
              "W written, X both, ! written and never read. A loop is marked where one iteration "
              "reads what an earlier one wrote. A collapsed scope shows all that is inside it.",
    .hints = hints,
    .state_size = sizeof(struct dataflow),
    .needs_rows = true,
    .open = open_pane,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = dataflow_draw,
    .describe = describe,
    .details = details,
    .act = act,
    .search = search,
};
