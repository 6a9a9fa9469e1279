#include "views/data/program_axis.h"

#include <math.h>

#include "base/alloc.h"
#include "views/data/aggregated.h"
#include "views/text/labels.h"

/* What a leaf claims beside the root of its weight, so that a light one still shows. */
#define LEAST_CLAIM 0.01
/* The main loop is what the user came to see. */
#define CLAIM_OUTSIDE_FOCUS 0.3

bool trace_suits_program_order(const struct model *model)
{
    enum {
        MOST_CONTEXTS = 1 << 17
    };
    return !label_missing_dataflow(model) && model->contexts.count <= MOST_CONTEXTS;
}

track_id program_axis_thread(const struct model *model, process_id process)
{
    track_id first = 0;
    model_each (const struct track, track, &model->tracks) {
        if (track->kind != TRACK_THREAD || !track->depth || track->collector_total)
            continue;
        if (track->process == process)
            return (track_id)track_row;
        first = first ? first : (track_id)track_row;
    }
    return first;
}

struct program_axis program_axis_open(struct store *store, track_id track, space_id space, bool all)
{
    const struct model *model = store_model(store);
    struct program_axis axis = {store, track, .wanted = NEW_ARRAY(bool, model->contexts.count)};
    position *entries = NEW_ARRAY(position, model->contexts.count);
    memset(axis.wanted, true, model->contexts.count);
    for (uint32_t depth = 0; depth < model_track(model, track)->depth; depth++) {
        struct series spans = store_series(store, SERIES_SPANS, track, depth);
        union item item;
        for (uint64_t index = 0;
             index < spans.root.count && series_find_wanted(&spans, axis.wanted, true, &index) &&
             series_get(&spans, index, &item);
             index++) {
            entries[item.span.context] = item.when.start + 1;
            axis.wanted[item.span.context] = false;
        }
    }
    memset(axis.wanted, false, model->contexts.count);
    struct outline_request request = {
        {.range = WHOLE_TRACE, .tracks = NEW_ARRAY(bool, model->tracks.count), .all = all},
        .entries = entries};
    request.query.tracks[track] = true;
    axis.outline = outline_build(model, &request);
    query_free(&request.query);
    free(entries);

    axis.window = (struct interval){0, axis.outline.nodes.count};
    axis.visits = NEW_ARRAY(struct shown_visit, axis.outline.nodes.count);
    axis.claims = NEW_ARRAY(double, axis.outline.nodes.count);
    const struct space *peak = model_space(model, space);
    if (space &&
        !aggregated_interval_at(store, peak->process, peak->peak_at, &(struct interval){0}))
        axis.anchor = peak->peak_at;
    return axis;
}

void program_axis_close(struct program_axis *axis)
{
    outline_free(&axis->outline);
    vec_free(&axis->bars);
    free(axis->visits);
    free(axis->claims);
    free(axis->wanted);
    *axis = (struct program_axis){0};
}

/* Visits */

/* The last visit to start by the anchor, if `around` holds both; else the first in `around`. */
static struct shown_visit find_visit(struct program_axis *axis, context_id context,
                                     struct interval around)
{
    const uint32_t depth = model_context(store_model(axis->store), context)->depth - 1;
    struct series series = store_series(axis->store, SERIES_SPANS, axis->track, depth);
    const bool holds_anchor = axis->anchor && interval_holds(around, axis->anchor);
    const uint64_t next =
        series_count_before(&series, holds_anchor ? axis->anchor + 1 : around.start);
    struct shown_visit best = {.is_known = true, .when = {around.start, around.start}};
    axis->wanted[context] = true;
    for (int pass = 0; pass < 2; pass++) {
        const bool forward = pass == holds_anchor;
        uint64_t index = next - !forward;
        union item item;
        if (index >= series.root.count ||
            !series_find_wanted(&series, axis->wanted, forward, &index) ||
            !series_get(&series, index, &item))
            continue;
        const bool is_inside = item.when.start >= around.start && item.when.start <= around.end;
        if (is_inside || !best.found)
            best = (struct shown_visit){true, true, index, item.when};
        if (is_inside)
            break;
    }
    axis->wanted[context] = false;
    best.is_known = !store_is_stopped(axis->store);
    return best;
}

/* From the scope before a run of statements to the one after, where those follow each other. */
static struct interval time_of_statements(struct program_axis *axis, uint32_t node)
{
    const struct tree_node *tree = axis->outline.tree.nodes.items;
    const uint32_t parent = tree[node].parent;
    uint32_t before = node - 1;
    while (before != parent && tree[before].parent != parent)
        before = tree[before].parent;
    const bool has_next =
        node + 1 < (parent == TREE_NONE ? axis->outline.nodes.count : tree[parent].end);
    if (before == parent && !has_next)
        return axis->outline.nodes.items[node].when;
    const position start = before == parent ? UNKNOWN : program_axis_visit(axis, before).when.end;
    const position end = has_next ? program_axis_visit(axis, node + 1).when.start : start;
    return (struct interval){start <= end ? start : end - (end > 0), end};
}

struct shown_visit program_axis_visit(struct program_axis *axis, uint32_t node)
{
    const struct outline_node *nodes = axis->outline.nodes.items;
    const struct tree_node *tree = axis->outline.tree.nodes.items;
    if (nodes[node].is_statements)
        return (struct shown_visit){.when = time_of_statements(axis, node)};
    VEC(uint32_t) path = {0};
    for (uint32_t at = node; at != TREE_NONE && !axis->visits[at].is_known; at = tree[at].parent)
        vec_push(&path, at);
    while (path.count) {
        const uint32_t at = path.items[--path.count];
        axis->visits[at] = find_visit(
            axis, nodes[at].context,
            tree[at].parent == TREE_NONE ? WHOLE_TRACE : axis->visits[tree[at].parent].when);
    }
    vec_free(&path);
    return axis->visits[node];
}

/* Layout */

static bool is_leaf(const struct program_axis *axis, uint32_t node)
{
    return axis->outline.tree.nodes.items[node].collapsed ||
           tree_is_leaf(&axis->outline.tree, node);
}

static void state_claims(struct program_axis *axis)
{
    const struct tree *tree = &axis->outline.tree;
    memset(axis->claims, 0, tree->nodes.count * sizeof *axis->claims);
    for (size_t row = tree->rows.count; row-- > 0;) {
        const uint32_t node = tree->rows.items[row];
        const struct outline_node *own = &axis->outline.nodes.items[node];
        if (is_leaf(axis, node) && node < axis->window.end &&
            tree->nodes.items[node].end > axis->window.start)
            axis->claims[node] =
                (LEAST_CLAIM + sqrt(own->weight)) *
                (outline_holds(&axis->outline, axis->outline.focus, node) ? 1
                                                                          : CLAIM_OUTSIDE_FOCUS);
        if (tree->nodes.items[node].parent != TREE_NONE)
            axis->claims[tree->nodes.items[node].parent] += axis->claims[node];
    }
}

struct children {
    uint32_t first;
    size_t count;
    double claim;
};

/* Those in view, which follow one another. The children of TREE_NONE are the roots. */
static struct children children_in_view(const struct program_axis *axis, uint32_t parent)
{
    const struct tree *tree = &axis->outline.tree;
    const size_t end = parent == TREE_NONE ? tree->nodes.count : tree->nodes.items[parent].end;
    struct children children = {0};
    for (uint32_t child = parent + 1; child < end; child = tree->nodes.items[child].end) {
        if (axis->claims[child] > 0 && !children.count++)
            children.first = child;
        children.claim += axis->claims[child];
    }
    return children;
}

static void place_children(struct program_axis *axis, struct children children,
                           struct program_bar room);

static void place(struct program_axis *axis, struct program_bar bar)
{
    struct children children = {0};
    bar.outer = bar.node;
    /* The scopes around the main loop take no row. */
    if (bar.node != axis->outline.focus &&
        outline_holds(&axis->outline, bar.node, axis->outline.focus) &&
        !program_bar_is_crowd(axis, &bar) && !is_leaf(axis, bar.node) && bar.end - bar.first > 1) {
        place_children(axis, children_in_view(axis, bar.node), bar);
        return;
    }
    while (!program_bar_is_crowd(axis, &bar) && !is_leaf(axis, bar.node) &&
           bar.end - bar.first > 1 && (children = children_in_view(axis, bar.node)).count == 1 &&
           !is_leaf(axis, children.first)) {
        bar.node = children.first;
        bar.end_node = axis->outline.tree.nodes.items[bar.node].end;
    }
    bar.is_leaf = children.count == 0;
    if (bar.is_leaf) {
        bar.when = program_axis_visit(axis, bar.node).when;
        bar.when.end = MAX(bar.when.end, bar.when.start + 1);
    }
    vec_push(&axis->bars, bar);
    axis->rows = MAX(axis->rows, bar.row + 1);
    bar.row++;
    place_children(axis, children, bar);
}

/* Each child gets a column if they are few, and the rest go by claim. Light ones may share one. */
static void place_children(struct program_axis *axis, struct children children,
                           struct program_bar room)
{
    const struct tree_node *tree = axis->outline.tree.nodes.items;
    const double width = room.end - room.first;
    const double count = (double)children.count;
    /* Beside the main loop they must not crowd it out. */
    const bool has_focus =
        room.row == 0 && room.node <= axis->outline.focus && axis->claims[axis->outline.focus] > 0;
    const double base =
        count * (has_focus ? 12 : 3) <= width * 2 ? 1 : width / (has_focus ? 10 : 4) / count;
    const double scale = (width - base * count) / children.claim;
    struct program_bar bar = {.node = children.first, .first = room.first, .row = room.row};
    double reached = room.first;
    uint32_t child = children.first;
    for (size_t left = children.count; left-- > 0; child = tree[child].end) {
        reached += base + scale * axis->claims[child];
        const bool next_is_wide = left && base + scale * axis->claims[tree[child].end] >= 2;
        bar.end = left ? MIN(MAX((int)lround(reached), bar.first + next_is_wide), room.end - 1)
                       : room.end;
        if (bar.end <= bar.first)
            continue;
        bar.end_node = tree[child].end;
        place(axis, bar);
        bar.node = bar.end_node;
        bar.first = bar.end;
    }
}

void program_axis_lay_out(struct program_axis *axis, int columns)
{
    axis->bars.count = 0;
    axis->rows = 0;
    state_claims(axis);
    place_children(axis, children_in_view(axis, TREE_NONE), (struct program_bar){.end = columns});
}

const struct program_bar *program_axis_bar(const struct program_axis *axis, uint32_t node)
{
    const struct program_bar *found = NULL;
    vec_each (const struct program_bar, bar, &axis->bars)
        if (bar->outer <= node && (node <= bar->node || (bar->is_leaf && node < bar->end_node)))
            found = bar;
    return found;
}
