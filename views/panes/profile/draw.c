/* Draws the Profile pane, as a tree, a flat list or a flame graph. */
#include <inttypes.h>

#include "store/evidence.h"
#include "views/panes/profile/profile.h"
#include "views/text/labels.h"

enum {
    AMOUNT_WIDTH = 9,
    SHARE_WIDTH = 7,
    CALLS_WIDTH = 8,
    RANK_WIDTH = 6,
    BAR_WIDTH = 24,
    WIDE_SCREEN = 120
};

/* "1.25 ms"; "~1.25 ms" if it is approximate or an estimate; "?" if it is unknown. */
static struct label label_amount(const struct call_tree *calls, struct amount amount)
{
    if (!amount_is_known(amount))
        return label_printf("?");
    const bool timed = trace_has_real_time(calls->model) && !calls->flat.event;
    return label_printf(
        "%s%.32s", amount.is_approximate || amount.is_estimate ? "~" : "",
        (timed ? number_duration(amount.value) : number_compact(amount.value)).text);
}

struct label call_tree_label_value(const struct call_tree *calls, const struct profile_row *row,
                                   uint64_t value)
{
    return label_amount(calls, (struct amount){value, false, row->is_estimate});
}

/* The share of the whole; negative where there is none to give. */
static double share_of(const struct call_tree *calls, const struct call_node *node)
{
    const bool known = amount_is_known(node->total) && calls->whole && calls->whole != UNKNOWN &&
                       !node->ranks_last;
    return known ? (double)node->total.value / (double)calls->whole : -1;
}

static bool shows_ranks(const struct call_tree *calls)
{
    return calls->shape == SHAPE_FLAT && calls->flat.ranks;
}

static void draw_heading(const struct call_tree *calls, struct area line)
{
    static const char *const shapes[SHAPE_COUNT] = {"top-down", "flame graph", "bottom-up", "flat"};
    static const char *const orders[PROFILE_ORDER_COUNT] = {"total",    "self",   "count",
                                                            "gpu time", "spread", "name"};
    struct column_line columns = {line, 1};
    if (calls->shape != SHAPE_FLAME) {
        put_heading(&columns, AMOUNT_WIDTH, calls->order == PROFILE_BY_TOTAL, "total");
        columns.x += SHARE_WIDTH + (line.width >= WIDE_SCREEN ? BAR_WIDTH + 1 : 0);
    }
    if (shows_ranks(calls)) {
        put_heading(&columns, AMOUNT_WIDTH, false, "min");
        put_heading(&columns, AMOUNT_WIDTH, false, "mean");
        put_heading(&columns, AMOUNT_WIDTH, calls->order == PROFILE_BY_SPREAD, "max");
        put_heading(&columns, RANK_WIDTH, false, "rank");
    }
    if (calls->shape != SHAPE_FLAME && (!shows_ranks(calls) || line.width >= WIDE_SCREEN)) {
        put_heading(&columns, AMOUNT_WIDTH, calls->order == PROFILE_BY_SELF,
                    trace_counts_calls(calls->model) ? "calls" : "self");
        /* Where calls are all that was counted, `self` has them already. */
        if (!trace_counts_calls(calls->model))
            put_heading(&columns, CALLS_WIDTH, calls->order == PROFILE_BY_CALLS,
                        calls->flat.event ? "samples" : "calls");
    }
    if (calls->shape != SHAPE_FLAME && calls->gpu_times.count)
        put_heading(&columns, AMOUNT_WIDTH, calls->order == PROFILE_BY_GPU_TIME, "gpu");
    const int x = draw_text(line, columns.x + (columns.x > 1 ? 2 : 0), 0, COLOUR_HEADING,
                            shapes[calls->shape]);
    const bool estimated =
        trace_estimates_calls(calls->model) ||
        (calls->order == PROFILE_BY_CALLS && trace_estimates_visits(calls->model));
    draw_text(line, x, 0, COLOUR_FAINT,
              label_printf(" by %s%s%s%s%.40s", orders[calls->order],
                           calls->reversed ? ", reversed" : "", calls->flat.event ? ", " : "",
                           estimated ? "estimated " : "",
                           model_string(calls->model, calls->flat.event))
                  .text);
}

static void put_ranks(const struct call_tree *calls, const struct profile_row *row,
                      struct column_line *columns)
{
    put_column(columns, AMOUNT_WIDTH, COLOUR_PLAIN,
               call_tree_label_value(calls, row, row->least).text);
    put_column(columns, AMOUNT_WIDTH, COLOUR_PLAIN,
               call_tree_label_value(calls, row, row->mean).text);
    put_column(columns, AMOUNT_WIDTH, COLOUR_PLAIN,
               call_tree_label_value(calls, row, row->most).text);
    put_column(columns, RANK_WIDTH, COLOUR_PLAIN,
               row->most == UNKNOWN ? "?" : label_printf("%" PRIu64, row->slowest_rank).text);
}

static void draw_row(const struct call_tree *calls, size_t row, struct area line)
{
    const uint32_t index = calls->tree.rows.items[row];
    const struct call_node *node = &calls->nodes.items[index];
    const double share = share_of(calls, node);
    struct column_line columns = {line, 1};
    put_column(&columns, AMOUNT_WIDTH, COLOUR_PLAIN, label_amount(calls, node->total).text);
    put_column(&columns, SHARE_WIDTH, COLOUR_FAINT,
               share < 0 ? "" : number_percent(100 * share).text);
    if (line.width >= WIDE_SCREEN) {
        draw_repeated(line, columns.x + 1, 0, (int)(MIN(share, 1) * BAR_WIDTH + 0.5), COLOUR_NEEDED,
                      view_glyph(calls->pane->view, GLYPH_EIGHTH_8 - 1));
        columns.x += BAR_WIDTH + 1;
    }
    if (shows_ranks(calls))
        put_ranks(calls, call_tree_flat_row(calls, node->site), &columns);
    if (!shows_ranks(calls) || line.width >= WIDE_SCREEN) {
        const bool is_caller =
            calls->shape == SHAPE_BOTTOM_UP && calls->tree.nodes.items[index].depth > 0;
        put_column(&columns, AMOUNT_WIDTH, COLOUR_PLAIN,
                   is_caller ? "" : label_amount(calls, node->self).text);
        if (!trace_counts_calls(calls->model))
            put_column(&columns, CALLS_WIDTH, COLOUR_PLAIN,
                       node->calls == UNKNOWN ? "?" : number_compact(node->calls).text);
    }

    if (calls->gpu_times.count) {
        const uint64_t time =
            call_tree_gpu_time(calls, node, calls->tree.nodes.items[index].depth == 0);
        put_column(&columns, AMOUNT_WIDTH, COLOUR_PLAIN,
                   time && time != UNKNOWN ? number_duration(time).text : "");
    }

    int x = columns.x + 2;
    if (calls->shape != SHAPE_FLAT)
        x = tree_draw_indent(&calls->tree, index, line, x, (line.width - x) / 2);
    const struct label name = calls->shape == SHAPE_TOP_DOWN
                                  ? label_site(calls->model, node->site)
                                  : label_scope(calls->model, node->site);
    const cell_style colour = model_site(calls->model, node->site)->runtime || node->ranks_last
                                  ? COLOUR_FAINT
                                  : COLOUR_PLAIN;
    x = draw_within(line, x, 0, line.width, list_style(&calls->pane->list, row, colour),
                    label_tail(name, line.width - x).text);
    const struct profile_row *flat = call_tree_flat_row(calls, node->site);
    if (flat && model_site(calls->model, node->site)->branch)
        x = draw_text(line, x + 2, 0, COLOUR_NEEDED,
                      label_printf("%.16s of its branch", number_percent(flat->share).text).text);
    const struct label location = label_location(calls->model, node->site);
    if (x + 2 + (int)strlen(location.text) <= line.width)
        draw_text(line, x + 2, 0, COLOUR_FAINT, location.text);
}

/* A box of the flame graph, in columns. */
struct box {
    uint32_t node;
    uint32_t level;
    double start;
    double width;
};

typedef VEC(struct box) box_list;

/* Lays the siblings from `first` to `end` side by side, without those under half a column. */
static void add_boxes(const struct call_tree *calls, uint32_t first, uint32_t end,
                      struct box within, double scale, box_list *boxes)
{
    for (uint32_t node = first; node < end; node = calls->tree.nodes.items[node].end) {
        const struct call_node *call = &calls->nodes.items[node];
        const double width = call->total.value == UNKNOWN || call->ranks_last
                                 ? 0
                                 : (double)call->total.value * scale;
        if (width >= 0.5 || node == pane_node(calls->pane))
            vec_push(boxes, (struct box){node, within.level, within.start, width});
        within.start += width;
    }
}

static box_list lay_out_flame(const struct call_tree *calls, int columns)
{
    const struct tree_node *nodes = calls->tree.nodes.items;
    const uint32_t root = calls->flame_root;
    const uint64_t total = root == TREE_NONE ? calls->whole : calls->nodes.items[root].total.value;
    const double scale = columns / (double)MAX(total, UINT64_C(1));
    box_list boxes = {0};
    add_boxes(calls, root == TREE_NONE ? 0 : root,
              root == TREE_NONE ? (uint32_t)calls->nodes.count : nodes[root].end, (struct box){0},
              scale, &boxes);
    for (size_t at = 0; at < boxes.count; at++) {
        struct box below = boxes.items[at];
        below.level++;
        add_boxes(calls, below.node + 1, nodes[below.node].end, below, scale, &boxes);
    }
    return boxes;
}

/* The level at the top of the area, which follows the selection down a deep stack. */
static int first_level(const struct call_tree *calls, int height)
{
    const struct tree_node *nodes = calls->tree.nodes.items;
    const uint32_t top = calls->flame_root == TREE_NONE ? 0 : nodes[calls->flame_root].depth;
    return MAX((int)(nodes[pane_node(calls->pane)].depth - top) - height * 2 / 3, 0);
}

static struct area area_of_box(const struct box *box, struct area area, int top)
{
    const int first = MIN((int)(box->start + 0.5), area.width - 1);
    const int end = MAX((int)(box->start + box->width + 0.5), first + 1);
    return area_columns(area_rows(area, (int)box->level - top, (int)box->level >= top), first,
                        end - first);
}

static void draw_box(const struct call_tree *calls, const struct box *box, struct area area,
                     cell_style colour)
{
    draw_repeated(area, 0, 0, area.width, colour, " ");
    draw_glyph(area, 0, 0, colour, GLYPH_EDGE);
    draw_within(
        area, 1, 0, area.width, colour,
        label_tail(label_site(calls->model, calls->nodes.items[box->node].site), area.width - 1)
            .text);
}

static void draw_flame(struct call_tree *calls, struct area area)
{
    box_list boxes = lay_out_flame(calls, area.width);
    const int top = first_level(calls, area.height);
    vec_each (const struct box, box, &boxes)
        draw_box(calls, box, area_of_box(box, area, top),
                 colour_of_site(calls->model, calls->nodes.items[box->node].site));
    vec_each (const struct box, box, &boxes)
        if (box->node == pane_node(calls->pane))
            draw_box(calls, box, area_of_box(box, area, top), COLOUR_SELECTED_BAR);
    vec_free(&boxes);
    calls->pane->list.area = area;
}

void call_tree_draw(struct pane *pane, struct area area)
{
    struct call_tree *calls = pane->state;
    if (pane->list.count == 0) {
        const bool has_any = calls->model->overview.scopes || calls->model->overview.samples;
        pane_draw_empty(
            area,
            has_any ? "Nothing is in the range and matches the filter."
                    : "This trace has no scopes or samples. perf, Score-P and Lackey record them.");
        return;
    }
    draw_heading(calls, area_rows(area, 0, 1));
    const struct area rows = area_rows(area, 1, area.height);
    if (calls->shape == SHAPE_FLAME) {
        draw_flame(calls, area_columns(rows, 1, rows.width - 2));
        return;
    }
    for (size_t row = list_place(&pane->list, rows); list_shows(&pane->list, row); row++)
        draw_row(calls, row, list_line(&pane->list, row));
}

/* Finds the row of the box that was drawn at a place on the screen. */
static bool box_at(const struct call_tree *calls, int x, int y, size_t *row)
{
    const struct area drawn = calls->pane->list.area;
    box_list boxes = lay_out_flame(calls, drawn.width);
    bool found = false;
    vec_each (const struct box, box, &boxes) {
        if (area_holds(area_of_box(box, drawn, first_level(calls, drawn.height)), x, y)) {
            *row = tree_row_of(&calls->tree, box->node);
            found = true;
        }
    }
    vec_free(&boxes);
    return found;
}

void call_tree_click(struct pane *pane, int x, int y)
{
    const struct call_tree *calls = pane->state;
    size_t row = 0;
    if (pane->list.count && (calls->shape == SHAPE_FLAME ? box_at(calls, x, y, &row)
                                                         : list_row_at(&pane->list, x, y, &row)))
        pane_go_to_row(pane, row);
}
