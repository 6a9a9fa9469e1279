/* Builds the Dataflow pane's tree of scopes, with what each reads and writes. */
#include "base/alloc.h"
#include "store/evidence.h"
#include "views/panes/dataflow/dataflow.h"
#include "views/text/labels.h"

/* A child scope or an access of a context. They are sorted into the order of the program. */
struct member {
    context_id owner;
    position first;
    context_id child;
    pattern_id pattern;
};

enum {
    CHOSEN_EXPANDED = 1,
    CHOSEN_COLLAPSED
};

struct builder {
    struct dataflow *dataflow;
    const struct model *model;
    VEC(struct member) members;
    size_t *first_member;   /* by context; one more marks the end */
    struct map produces;    /* (context, buffer) that some read takes its data from */
    struct map carries;     /* (loop, buffer), and (loop, 0) if there is any */
    struct map approximate; /* buffers with approximate edges */
};

static int compare_members(const void *a, const void *b)
{
    const struct member *left = a;
    const struct member *right = b;
    return FIRST_ORDER(COMPARE(left->owner, right->owner), COMPARE(left->first, right->first),
                       COMPARE(left->child, right->child), COMPARE(left->pattern, right->pattern));
}

static bool is_shown(const struct builder *builder, const struct pattern *pattern)
{
    const struct model *model = builder->model;
    struct pane *pane = builder->dataflow->pane;
    const struct buffer *buffer = model_buffer(model, pattern->buffer);
    const struct site *scope = model_context_site(model, pattern->context);
    const struct query query = view_query(pane->view);
    return (!buffer->minor || query.all) && query_has_track(&query, pattern->track) &&
           interval_overlaps((struct interval){pattern->first, pattern->last + 1},
                             pane->view->range) &&
           (pane_shows(pane, model_string(model, buffer->name)) ||
            pane_shows(pane, model_string(model, scope->name)) ||
            pane_shows(pane, model_string(model, scope->function)));
}

/* The frames around main, such as _start, would only indent everything. */
static context_id shown_parent(const struct builder *builder, context_id child,
                               const bool *has_accesses)
{
    const struct model *model = builder->model;
    context_id parent = model_context(model, child)->parent;
    for (context_id above = parent; above; above = model_context(model, above)->parent)
        if (!model_context_site(model, above)->runtime || has_accesses[above])
            return parent;
    return model_context_site(model, child)->runtime ? parent : 0;
}

static void list_members(struct builder *builder)
{
    const struct model *model = builder->model;
    bool *has_accesses = NEW_ARRAY(bool, model->contexts.count);
    bool *has_members = NEW_ARRAY(bool, model->contexts.count);
    for (pattern_id id = 1; id < model->patterns.count; id++) {
        const struct pattern *pattern = model_pattern(model, id);
        if (is_shown(builder, pattern)) {
            vec_push(&builder->members, (struct member){pattern->context, pattern->first, 0, id});
            has_accesses[pattern->context] = has_members[pattern->context] = true;
        }
    }
    for (context_id id = (context_id)model->contexts.count - 1; id > 0; id--) {
        if (has_members[id]) {
            const context_id parent = shown_parent(builder, id, has_accesses);
            vec_push(&builder->members,
                     (struct member){parent, model_context(model, id)->first, id, 0});
            has_members[parent] = true;
        }
    }
    free(has_members);
    free(has_accesses);

    vec_sort(&builder->members, compare_members);
    builder->first_member = NEW_ARRAY(size_t, model->contexts.count + 1);
    vec_each (const struct member, member, &builder->members)
        builder->first_member[member->owner + 1]++;
    for (size_t id = 0; id < model->contexts.count; id++)
        builder->first_member[id + 1] += builder->first_member[id];
}

static uint32_t add_node(struct builder *builder, uint32_t parent, struct flow_node node)
{
    struct dataflow *dataflow = builder->dataflow;
    node.first_use = dataflow->uses.count;
    vec_push(&dataflow->nodes, node);
    return tree_add(&dataflow->tree, parent, false);
}

/* The use of a buffer by the last node, which is added if it is new. */
static struct flow_use *last_use_of(struct dataflow *dataflow, buffer_id buffer)
{
    for (size_t at = vec_last(&dataflow->nodes)->first_use; at < dataflow->uses.count; at++)
        if (dataflow->uses.items[at].buffer == buffer)
            return &dataflow->uses.items[at];
    vec_push(&dataflow->uses, (struct flow_use){.buffer = buffer});
    return vec_last(&dataflow->uses);
}

static bool may_be_read(const struct builder *builder, const struct pattern *write)
{
    const struct buffer *buffer = model_buffer(builder->model, write->buffer);
    if (!trace_has_every_access(builder->model) || trace_is_cut(builder->model) || buffer->output ||
        buffer->unseen)
        return true;
    /* With approximate edges, a later write may seem to overwrite this one without doing so. */
    if (buffer->reads && map_get(&builder->approximate, write->buffer))
        return true;
    return map_get(&builder->produces, map_key(write->context, write->buffer));
}

static void add_access(struct builder *builder, const struct pattern *pattern)
{
    struct flow_use *use = last_use_of(builder->dataflow, pattern->buffer);
    if (!pattern->write) {
        use->read = true;
        use->read_bytes = count_add(use->read_bytes, pattern->bytes);
        return;
    }
    use->written = true;
    use->written_bytes = count_add(use->written_bytes, pattern->bytes);
    use->write_is_read = use->write_is_read || may_be_read(builder, pattern);
}

static void add_carried(struct builder *builder, context_id loop)
{
    if (!map_get(&builder->carries, map_key(loop, 0)))
        return;
    model_each (const struct edge, edge, &builder->model->edges)
        if (edge->carrier == loop && edge->kind == EDGE_READ_AFTER_WRITE &&
            map_get(&builder->carries, map_key(loop, edge->buffer)))
            last_use_of(builder->dataflow, edge->buffer)->carried = true;
}

/* A context whose members are being added. */
struct open_context {
    context_id context;
    uint32_t node;
    size_t next_member;
    bool has_children;
    bool in_statements;
};

static struct open_context open_context(const struct builder *builder, context_id context,
                                        uint32_t node)
{
    struct open_context open = {context, node, builder->first_member[context], context == 0, false};
    for (size_t at = open.next_member; at < builder->first_member[context + 1]; at++)
        open.has_children = open.has_children || builder->members.items[at].child;
    return open;
}

/* Not recursive, since a recursive program makes an arbitrarily deep tree. */
static void add_nodes(struct builder *builder)
{
    if (builder->members.count == 0)
        return;
    VEC(struct open_context) stack = {0};
    vec_push(&stack, open_context(builder, 0, TREE_NONE));
    while (stack.count) {
        struct open_context *open = vec_last(&stack);
        if (open->next_member >= builder->first_member[open->context + 1]) {
            stack.count--;
            continue;
        }
        const struct member member = builder->members.items[open->next_member++];
        const struct pattern *pattern = model_pattern(builder->model, member.pattern);
        if (!member.child && open->has_children && !open->in_statements)
            add_node(builder, open->node,
                     (struct flow_node){open->context, pattern->site, true, member.first, 0});
        open->in_statements = !member.child;
        if (!member.child) {
            add_access(builder, pattern);
            continue;
        }
        const uint32_t node =
            add_node(builder, open->node,
                     (struct flow_node){.context = member.child, .first = member.first});
        add_carried(builder, member.child);
        vec_push(&stack, open_context(builder, member.child, node));
    }
    vec_free(&stack);
}

/* A function around a single nest of loops starts collapsed, and so does the runtime's code. */
static void collapse_initially(struct dataflow *dataflow)
{
    struct tree_node *nodes = dataflow->tree.nodes.items;
    for (uint32_t node = 0; node < dataflow->nodes.count; node++) {
        const context_id context = dataflow->nodes.items[node].context;
        const uint32_t last = nodes[node].end - 1;
        bool only_loops = nodes[last].depth - nodes[node].depth == last - node;
        for (uint32_t inner = node + 1; only_loops && inner <= last; inner++)
            only_loops =
                model_context_site(dataflow->model, dataflow->nodes.items[inner].context)->kind ==
                SITE_LOOP;
        const uint64_t chosen = map_get(&dataflow->choice_of_context, context);
        const bool is_root = nodes[node].parent == TREE_NONE;
        nodes[node].collapsed =
            chosen
                ? chosen == CHOSEN_COLLAPSED
                : !is_root && (only_loops || model_context_site(dataflow->model, context)->runtime);
    }
    tree_list_rows(&dataflow->tree);
}

void dataflow_build(struct dataflow *dataflow)
{
    const struct model *model = dataflow->model;
    struct builder builder = {.dataflow = dataflow, .model = model};
    for (uint32_t node = 0; node < dataflow->nodes.count; node++)
        if (!tree_is_leaf(&dataflow->tree, node))
            map_set(&dataflow->choice_of_context, dataflow->nodes.items[node].context,
                    dataflow->tree.nodes.items[node].collapsed ? CHOSEN_COLLAPSED
                                                               : CHOSEN_EXPANDED);
    dataflow->tree.nodes.count = dataflow->nodes.count = dataflow->uses.count = 0;

    model_each (const struct edge, edge, &model->edges) {
        if (edge->approximate)
            map_set(&builder.approximate, edge->buffer, 1);
        if (edge->kind != EDGE_READ_AFTER_WRITE)
            continue;
        map_set(&builder.produces, map_key(edge->from, edge->buffer), 1);
        if (edge->carrier &&
            (dataflow->view->show_all || !model_buffer(model, edge->buffer)->minor)) {
            map_set(&builder.carries, map_key(edge->carrier, edge->buffer), 1);
            map_set(&builder.carries, map_key(edge->carrier, 0), 1);
        }
    }
    if (!label_missing_dataflow(model)) {
        list_members(&builder);
        add_nodes(&builder);
    }
    tree_finish(&dataflow->tree);
    collapse_initially(dataflow);

    vec_free(&builder.members);
    free(builder.first_member);
    map_free(&builder.produces);
    map_free(&builder.carries);
    map_free(&builder.approximate);
}

size_t dataflow_uses(const struct dataflow *dataflow, uint32_t node, bool with_subtree,
                     size_t *first)
{
    const uint32_t end = with_subtree ? dataflow->tree.nodes.items[node].end : node + 1;
    *first = dataflow->nodes.items[node].first_use;
    return end < dataflow->nodes.count ? dataflow->nodes.items[end].first_use
                                       : dataflow->uses.count;
}

struct flow_use dataflow_use(const struct dataflow *dataflow, uint32_t node, bool with_subtree,
                             buffer_id buffer)
{
    struct flow_use merged = {.buffer = buffer};
    size_t at;
    for (const size_t end = dataflow_uses(dataflow, node, with_subtree, &at); at < end; at++) {
        const struct flow_use *use = &dataflow->uses.items[at];
        if (use->buffer != buffer)
            continue;
        merged.read = merged.read || use->read;
        merged.written = merged.written || use->written;
        merged.write_is_read = merged.write_is_read || use->write_is_read;
        merged.carried = merged.carried || use->carried;
        merged.read_bytes = count_add(merged.read_bytes, use->read_bytes);
        merged.written_bytes = count_add(merged.written_bytes, use->written_bytes);
    }
    return merged;
}

bool dataflow_crosses(const struct dataflow *dataflow, uint32_t index, const struct edge *edge,
                      bool outward)
{
    const struct model *model = dataflow->model;
    const struct flow_node *node = &dataflow->nodes.items[index];
    const context_id near = outward ? edge->from : edge->to;
    const context_id far = outward ? edge->to : edge->from;
    if (edge->kind != EDGE_READ_AFTER_WRITE)
        return false;
    if (node->is_statements) {
        const struct flow_use use = dataflow_use(dataflow, index, false, edge->buffer);
        return near == node->context && (outward ? use.written : use.read) &&
               (far != near || dataflow_end_of(dataflow, edge, outward) != index);
    }
    /* A dependence carried by an outer loop crosses the scope even if both ends are inside. */
    const bool comes_back = edge->carrier && !model_is_within(model, edge->carrier, node->context);
    return model_is_within(model, near, node->context) &&
           (comes_back || !model_is_within(model, far, node->context));
}

uint32_t dataflow_end_of(const struct dataflow *dataflow, const struct edge *edge, bool reader)
{
    /* Of a scope's statement sequences, take the last that began before the edge first occurred. */
    uint32_t found = TREE_NONE;
    for (uint32_t index = 0; index < dataflow->nodes.count; index++) {
        const struct flow_node *node = &dataflow->nodes.items[index];
        if (node->context != (reader ? edge->to : edge->from))
            continue;
        const struct flow_use use = dataflow_use(dataflow, index, false, edge->buffer);
        if ((reader ? use.read : use.written) && (found == TREE_NONE || node->first <= edge->first))
            found = index;
    }
    return found;
}
