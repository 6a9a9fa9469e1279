/* The timeline's actions while its axis is in program order. */
#include "views/panes/timeline/timeline.h"

static struct tree *tree_of(struct timeline *timeline)
{
    return &timeline->program.outline.tree;
}

static struct interval all_nodes(const struct timeline *timeline)
{
    return (struct interval){0, timeline->program.outline.nodes.count};
}

static struct interval subtree(struct timeline *timeline, uint32_t node)
{
    return node == TREE_NONE ? all_nodes(timeline)
                             : (struct interval){node, tree_of(timeline)->nodes.items[node].end};
}

static bool is_undivided(const struct tree *tree, uint32_t node)
{
    return tree->nodes.items[node].collapsed || tree_is_leaf(tree, node);
}

void program_go_to_node(struct timeline *timeline, uint32_t node)
{
    struct interval *window = &timeline->program.window;
    tree_reveal(tree_of(timeline), node);
    timeline->node = node;
    if (!interval_overlaps(subtree(timeline, node), *window)) {
        const uint64_t length = window->end - window->start;
        window->start = MIN(node - MIN(node, length / 4), all_nodes(timeline).end - length);
        window->end = window->start + length;
    }
    timeline_select(timeline);
}

/* The first kernel of the main loop that has a fair share of it. */
static uint32_t first_node(const struct outline *outline)
{
    enum {
        FAIR_PART = 30
    };
    const struct outline_node *nodes = outline->nodes.items;
    const struct tree *tree = &outline->tree;
    for (size_t row = tree_row_of(tree, outline->focus); row < tree->rows.count; row++) {
        const uint32_t node = tree->rows.items[row];
        if (is_undivided(tree, node) &&
            nodes[node].weight * FAIR_PART >= nodes[outline->focus].weight)
            return node;
    }
    return outline->focus;
}

/* Fails, and keeps the outline that there was, if the track's is empty. */
static bool use_track(struct timeline *timeline, track_id track)
{
    const struct model *model = timeline->model;
    const bool all = timeline->view->show_all;
    if (timeline->program.track == track && timeline->program_shows_all == all)
        return true;
    const process_id process = model_track(model, track)->process;
    space_id space = timeline->space;
    for (space_id id = (space_id)model->spaces.count;
         model_space(model, timeline->space)->process != process && id-- > 1;)
        if (model_space(model, id)->process == process && model_space(model, id)->peak != UNKNOWN)
            space = id;
    struct program_axis program = program_axis_open(timeline->view->store, track, space, all);
    if (!program.outline.nodes.count || store_is_stopped(timeline->view->store)) {
        program_axis_close(&program);
        return false;
    }
    program_axis_close(&timeline->program);
    timeline->program = program;
    timeline->program_shows_all = all;
    timeline->space = space;
    timeline->node = first_node(&program.outline);
    return true;
}

static void change_order(struct timeline *timeline, bool in_program_order)
{
    timeline->in_program_order = in_program_order;
    timeline->window_left = timeline->view->window;
    timeline->choosing_range = false;
    timeline_plan(timeline, timeline->height);
}

bool timeline_show_program(struct timeline *timeline, track_id track)
{
    const struct model *model = timeline->model;
    if (!model_track(model, track)->depth)
        track = program_axis_thread(model, model_space(model, timeline->space)->process);
    if (!track || !use_track(timeline, track))
        return false;
    change_order(timeline, true);
    timeline_select(timeline);
    return true;
}

void timeline_show_time(struct timeline *timeline)
{
    if (!timeline->in_program_order)
        return;
    const struct visit visit = timeline->visit;
    change_order(timeline, false);
    if (visit.found)
        timeline_go_to_visit(timeline, visit);
    else
        timeline_go_to_time(timeline, timeline->cursor);
}

bool program_go_to_context(struct timeline *timeline, context_id context, track_id track)
{
    if (track && track != timeline->program.track)
        timeline_show_program(timeline, track);
    const uint32_t node = timeline->program.outline.node_of_context[context];
    if (node == TREE_NONE)
        return false;
    timeline->pane->list.cursor = timeline->first_track_row;
    program_go_to_node(timeline, node);
    return true;
}

void program_go_to_time(struct timeline *timeline, position at)
{
    struct program_axis *program = &timeline->program;
    const struct tree *tree = tree_of(timeline);
    const struct visit visit =
        timeline_innermost(timeline, program->track, UINT32_MAX, at, (struct interval){at, at + 1});
    const uint32_t scope =
        visit.found ? program->outline.node_of_context[visit.span.context] : TREE_NONE;
    if (scope == TREE_NONE) {
        timeline_select(timeline);
        return;
    }
    /* Between the scopes that it calls, it is in one of its runs of statements. */
    uint32_t node = tree->rows.items[tree_row_of(tree, scope)];
    const uint32_t end = is_undivided(tree, node) ? 0 : tree->nodes.items[scope].end;
    for (uint32_t child = scope + 1; child < end; child = tree->nodes.items[child].end)
        if (program_axis_visit(program, child).when.start <= at)
            node = child;
    program_go_to_node(timeline, node);
}

/* To the next undivided node. With `group`, to the next that uses that buffer. */
static void step(struct timeline *timeline, bool forward, buffer_group_id group)
{
    const struct tree *tree = tree_of(timeline);
    for (size_t row = tree_row_of(tree, timeline->node);
         forward ? ++row < tree->rows.count : row-- > 0;) {
        const uint32_t node = tree->rows.items[row];
        if (is_undivided(tree, node) &&
            (!group || outline_use_of(&timeline->program.outline, node, group).buffer)) {
            program_go_to_node(timeline, node);
            return;
        }
    }
    view_say(timeline->view, "No %s %s here.", forward ? "later" : "earlier",
             group ? "use" : "scope");
}

static void fit(struct timeline *timeline, uint32_t node)
{
    struct tree *tree = tree_of(timeline);
    if (tree_is_leaf(tree, node) && tree->nodes.items[node].parent != TREE_NONE)
        node = tree->nodes.items[node].parent;
    /* A scope that only holds one other is opened with it. */
    for (uint32_t at = node;
         at < tree->nodes.items[node].end &&
         tree->nodes.items[at].end == tree->nodes.items[node].end && !tree_is_leaf(tree, at);
         at++)
        tree->nodes.items[at].collapsed = false;
    tree_list_rows(tree);
    timeline->program.window = subtree(timeline, node);
}

/* To the outermost scope around the selection that has only part of the columns. */
static void zoom_in(struct timeline *timeline)
{
    struct program_axis *program = &timeline->program;
    const struct program_bar *own = program_axis_bar(program, timeline->node);
    vec_each (const struct program_bar, bar, &program->bars) {
        if (!bar->is_leaf && bar->end - bar->first < timeline->axis.columns &&
            outline_holds(&program->outline, bar->node, timeline->node)) {
            const struct interval whole = subtree(timeline, bar->node);
            program->window = (struct interval){MAX(whole.start, program->window.start),
                                                MIN(whole.end, program->window.end)};
            return;
        }
    }
    if (own && own->end - own->first > timeline->axis.columns / 4)
        fit(timeline, timeline->node);
    else
        program->window = window_zoom(program->window, all_nodes(timeline), timeline->node, 0.5);
}

/* To the innermost scope that holds more than the window. */
static void zoom_out(struct timeline *timeline)
{
    const struct tree_node *nodes = tree_of(timeline)->nodes.items;
    struct interval *window = &timeline->program.window;
    uint32_t node = (uint32_t)window->start;
    while (node != TREE_NONE &&
           (nodes[node].end < window->end ||
            (nodes[node].end == window->end &&
             window->start - node <= nodes[window->start].depth - nodes[node].depth)))
        node = nodes[node].parent;
    *window = subtree(timeline, node);
}

static void change_depth(struct timeline *timeline, bool deeper)
{
    const struct tree *tree = tree_of(timeline);
    if (deeper && !tree_is_leaf(tree, timeline->node))
        program_go_to_node(timeline, timeline->node + 1);
    else if (!deeper && tree->nodes.items[timeline->node].parent != TREE_NONE)
        program_go_to_node(timeline, tree->nodes.items[timeline->node].parent);
}

static void pan(struct timeline *timeline, bool forward)
{
    const struct tree *tree = tree_of(timeline);
    struct interval *window = &timeline->program.window;
    *window = window_pan(*window, all_nodes(timeline), forward ? 0.25 : -0.25);
    if (!interval_overlaps(subtree(timeline, timeline->node), *window))
        program_go_to_node(
            timeline,
            tree->rows
                .items[tree_row_of(tree, (uint32_t)(forward ? window->start : window->end - 1))]);
}

bool program_act(struct timeline *timeline, enum action action)
{
    struct tree *tree = tree_of(timeline);
    const struct timeline_row *row = timeline_row(timeline);
    if (action == ACTION_LEFT || action == ACTION_RIGHT)
        step(timeline, action == ACTION_RIGHT, 0);
    else if (action == ACTION_PREVIOUS_EVENT || action == ACTION_NEXT_EVENT)
        step(timeline, action == ACTION_NEXT_EVENT, row->kind == ROW_BUFFER ? row->group : 0);
    else if (action == ACTION_PAN_LEFT || action == ACTION_PAN_RIGHT)
        pan(timeline, action == ACTION_PAN_RIGHT);
    else if (action == ACTION_SHALLOWER || action == ACTION_DEEPER)
        change_depth(timeline, action == ACTION_DEEPER);
    else if (action == ACTION_ZOOM_IN)
        zoom_in(timeline);
    else if (action == ACTION_ZOOM_OUT)
        zoom_out(timeline);
    else if (action == ACTION_ZOOM_WHOLE)
        timeline->program.window = all_nodes(timeline);
    else if (action == ACTION_FIT)
        fit(timeline, timeline->node);
    else if (action == ACTION_FOLD && row->kind == ROW_PROGRAM)
        program_go_to_node(timeline,
                           tree->rows.items[tree_toggle(tree, tree_row_of(tree, timeline->node))]);
    else if (action == ACTION_FOLD_ALL)
        program_go_to_node(
            timeline, tree->rows.items[tree_toggle_all(tree, tree_row_of(tree, timeline->node))]);
    else
        return false;
    return true;
}
