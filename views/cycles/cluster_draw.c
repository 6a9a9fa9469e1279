/* The dendrogram, the scatter plot and the loadings, for the pane and the report alike. */
#include <math.h>

#include "base/alloc.h"
#include "base/text.h"
#include "views/cycles/cluster.h"

/* A part with less than this share of the variance has meaningless loadings. */
#define SMALLEST_LISTED 1e-4

enum {
    WIDEST_NAME = 40,
    CLUSTER_WIDTH = 4,
    PART_WIDTH = 15,
    LOADING_WIDTH = 7
};

/* The letter that stands for a leaf in the plot. */
static struct label mark_of(size_t leaf)
{
    static const char marks[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return label_printf("%c", leaf < strlen(marks) ? marks[leaf] : 'o');
}

static cell_style colour_of_run(const struct clustering *clustering, size_t run, size_t chosen)
{
    static const enum colour_role palette[] = {COLOUR_READ,   COLOUR_WRITE, COLOUR_BOTH,
                                               COLOUR_NEEDED, COLOUR_IDLE,  COLOUR_INDIRECT};
    return run == chosen
               ? COLOUR_SELECTED_BAR
               : palette[(clustering->cluster_of[run] - 1) % COUNT_OF(palette)] | STYLE_BOLD;
}

/* The tree */

enum stroke {
    STROKE_LEFT = 1,
    STROKE_RIGHT = 2,
    STROKE_UP = 4,
    STROKE_DOWN = 8
};

/* The line segments in each visible cell of the dendrogram. */
struct pen {
    const struct clustering *clustering;
    struct area area;
    int first_row;
    int next_row;
    uint8_t *strokes;
};

struct joint {
    int x;
    int y;
};

static void add_strokes(struct pen *pen, int x, int y, unsigned strokes)
{
    y -= pen->first_row;
    if (y >= 0 && y < pen->area.height)
        pen->strokes[y * pen->area.width + x] |= (uint8_t)strokes;
}

static void reach_right(struct pen *pen, struct joint from, int end)
{
    for (int x = from.x; x < end; x++) {
        add_strokes(pen, x, from.y, STROKE_RIGHT);
        add_strokes(pen, x + 1, from.y, STROKE_LEFT);
    }
}

/* Draws a subtree, and returns where its stem starts: on the row of its first leaf. */
static struct joint trace(struct pen *pen, size_t node)
{
    const size_t count = pen->clustering->shares.rows;
    if (node < count) {
        add_strokes(pen, 0, pen->next_row, STROKE_LEFT);
        return (struct joint){0, pen->next_row++};
    }
    const struct merge *merge = &pen->clustering->merges[node - count];
    const double longest = pen->clustering->merges[count - 2].distance;
    const struct joint upper = trace(pen, merge->left);
    const struct joint lower = trace(pen, merge->right);
    const double reach = longest > 0 ? fmin(merge->distance / longest, 1) : 0;
    const int x = MAX((int)lround(reach * (pen->area.width - 1)), MAX(upper.x, lower.x));
    reach_right(pen, upper, x);
    reach_right(pen, lower, x);
    for (int y = upper.y; y < lower.y; y++) {
        add_strokes(pen, x, y, STROKE_DOWN);
        add_strokes(pen, x, y + 1, STROKE_UP);
    }
    return (struct joint){x, upper.y};
}

static const char *text_of_strokes(unsigned strokes, bool utf8)
{
    static const char *const lines[] = {" ", "─", "─", "─", "│", "┘", "└", "┴",
                                        "│", "┐", "┌", "┬", "│", "┤", "├", "┼"};
    static const char *const plain[] = {" ", "-", "-", "-", "|", "+", "+", "+",
                                        "|", "+", "+", "+", "|", "+", "+", "+"};
    return (utf8 ? lines : plain)[strokes];
}

static void draw_branches(const struct clustering *clustering, struct area area, size_t first)
{
    if (area.width <= 0 || area.height <= 0)
        return;
    struct pen pen = {clustering, area, (int)first,
                      .strokes = NEW_ARRAY(uint8_t, (size_t)area.width * (size_t)area.height)};
    trace(&pen, 2 * clustering->shares.rows - 2);
    for (int y = 0; y < area.height; y++)
        for (int x = 0; x < area.width; x++)
            draw_text(area, x, y, COLOUR_PLAIN,
                      text_of_strokes(pen.strokes[y * area.width + x], area.canvas->utf8));
    free(pen.strokes);
}

void cluster_draw_tree(const struct clustering *clustering, struct area area, size_t first,
                       size_t chosen)
{
    const struct runs *runs = clustering->runs;
    int name_width = (int)strlen("workload");
    vec_each (const struct run, run, &runs->list)
        name_width = MAX(name_width, text_width(run->stack.name.text, true));
    name_width = MIN(name_width, MIN(area.width / 3, (int)WIDEST_NAME));
    const int bar_x = 3 + name_width + CLUSTER_WIDTH + 1;
    const int bar_width = (area.width - bar_x) / 2;
    const int tree_x = bar_x + bar_width + 1;
    const struct label longest =
        label_printf("%.2f", clustering->merges[runs->list.count - 2].distance);

    draw_text(area, 3, 0, COLOUR_HEADING, "workload");
    draw_before(area, bar_x - 1, 0, COLOUR_HEADING, "no.");
    draw_text(area, bar_x, 0, COLOUR_FAINT,
              runs->scheme.basis == BASIS_ESTIMATED ? "estimated shares" : "shares");
    draw_text(area, tree_x, 0, COLOUR_FAINT, "0  distance");
    draw_before(area, area.width - 1, 0, COLOUR_FAINT, longest.text);
    for (size_t leaf = first; leaf < runs->list.count && (int)(leaf - first) + 1 < area.height;
         leaf++) {
        const size_t run = clustering->leaves[leaf];
        const struct cycle_stack *stack = &runs->list.items[run].stack;
        const struct area line = area_rows(area, (int)(leaf - first) + 1, 1);
        draw_text(line, 1, 0, colour_of_run(clustering, run, SIZE_MAX), mark_of(leaf).text);
        draw_within(line, 3, 0, name_width, run == chosen ? COLOUR_SELECTED_BAR : COLOUR_PLAIN,
                    stack->name.text);
        draw_before(line, bar_x - 1, 0, colour_of_run(clustering, run, SIZE_MAX),
                    label_printf("%zu", clustering->cluster_of[run]).text);
        draw_cycle_stack_bar(&runs->scheme, stack, area_columns(line, bar_x, bar_width));
    }
    draw_branches(clustering,
                  area_columns(area_rows(area, 1, area.height), tree_x, area.width - tree_x - 1),
                  first);
}

/* The plot */

static struct label label_explained(const struct principal_components *components, size_t index)
{
    return number_percent(100 * components->variances[index] / components->total_variance);
}

struct score_axis {
    double least;
    double most;
};

static double score_of(const struct principal_components *components, size_t run, size_t index)
{
    return index < components->count ? *reals_at(&components->scores, run, index) : 0;
}

static struct score_axis axis_of(const struct principal_components *components, size_t index)
{
    struct score_axis axis = {0, 0};
    for (size_t run = 0; run < components->scores.rows; run++) {
        axis.least = fmin(axis.least, score_of(components, run, index));
        axis.most = fmax(axis.most, score_of(components, run, index));
    }
    return axis;
}

static int cell_of(struct score_axis axis, double score, int cells)
{
    const double span = axis.most - axis.least;
    return (int)lround((span > 0 ? (score - axis.least) / span : 0.5) * (cells - 1));
}

void cluster_draw_plot(const struct clustering *clustering, struct area area, size_t chosen)
{
    const struct principal_components *components = &clustering->components;
    if (components->count == 0) {
        draw_text(area, 1, 0, COLOUR_PLAIN, "All cycle stacks have the same shares.");
        return;
    }
    const struct score_axis across = axis_of(components, 0);
    const struct score_axis up = axis_of(components, 1);
    const struct area plot = area_columns(area_rows(area, 1, area.height - 1), 2, area.width - 4);
    if (plot.width <= 0 || plot.height <= 0)
        return;
    const int x = draw_text(area, 1, 0, COLOUR_HEADING,
                            components->count > 1 ? "PC1 across, PC2 up" : "PC1 across");
    draw_text(area, x + 2, 0, COLOUR_FAINT,
              label_printf("%.2f by %.2f", across.most - across.least, up.most - up.least).text);
    const int zero_x = cell_of(across, 0, plot.width);
    const int zero_y = plot.height - 1 - cell_of(up, 0, plot.height);
    for (int y = 0; y < plot.height; y++)
        draw_glyph(plot, zero_x, y, COLOUR_FAINT, GLYPH_LINE);
    draw_repeated(plot, 0, zero_y, plot.width, COLOUR_FAINT,
                  glyph_text(GLYPH_RULE, area.canvas->utf8));
    draw_text(
        plot, zero_x, zero_y, COLOUR_FAINT,
        text_of_strokes(STROKE_LEFT | STROKE_RIGHT | STROKE_UP | STROKE_DOWN, area.canvas->utf8));

    /* A cell with several workloads shows '*', unless the highlighted one is among them. */
    size_t *occupant = NEW_ARRAY(size_t, (size_t)plot.width * (size_t)plot.height); /* run + 1 */
    for (size_t leaf = 0; leaf < clustering->shares.rows; leaf++) {
        const size_t run = clustering->leaves[leaf];
        const int column = cell_of(across, score_of(components, run, 0), plot.width);
        const int row = plot.height - 1 - cell_of(up, score_of(components, run, 1), plot.height);
        size_t *other = &occupant[row * plot.width + column];
        if (*other && *other - 1 == chosen)
            continue;
        draw_text(plot, column, row, colour_of_run(clustering, run, chosen),
                  *other && run != chosen ? "*" : mark_of(leaf).text);
        *other = run + 1;
    }
    free(occupant);
}

/* The loadings */

/* The part with the most variance in the first `shown` components that is not yet `taken`. */
static size_t take_strongest(const struct principal_components *components, size_t shown,
                             bool *taken)
{
    size_t strongest = MAX_PARTS;
    double most = SMALLEST_LISTED * components->total_variance;
    for (size_t part = 0; part < components->loadings.columns; part++) {
        double variance = 0;
        for (size_t at = 0; at < shown; at++)
            variance +=
                components->variances[at] * pow(*reals_at(&components->loadings, at, part), 2);
        if (!taken[part] && variance > most) {
            most = variance;
            strongest = part;
        }
    }
    if (strongest < MAX_PARTS)
        taken[strongest] = true;
    return strongest;
}

void cluster_draw_loadings(const struct clustering *clustering, struct area area)
{
    const struct principal_components *components = &clustering->components;
    const size_t shown =
        MIN(components->count, (size_t)MAX((area.width - PART_WIDTH) / LOADING_WIDTH, 0));
    if (shown == 0)
        return;
    draw_text(area, 1, 0, COLOUR_HEADING, "loadings");
    draw_text(area, 1, 1, COLOUR_FAINT, "variance");
    for (size_t at = 0; at < shown; at++) {
        const int end = PART_WIDTH + (int)(at + 1) * LOADING_WIDTH;
        draw_before(area, end, 0, COLOUR_HEADING, label_printf("PC%zu", at + 1).text);
        draw_before(area, end, 1, COLOUR_KEY, label_explained(components, at).text);
    }
    bool taken[MAX_PARTS] = {0};
    int y = 2;
    for (size_t part; (part = take_strongest(components, shown, taken)) < MAX_PARTS; y++) {
        draw_within(area, 1, y, PART_WIDTH, COLOUR_PLAIN, clustering->runs->scheme.names[part]);
        for (size_t at = 0; at < shown; at++) {
            const double loading = *reals_at(&components->loadings, at, part);
            draw_before(area, PART_WIDTH + (int)(at + 1) * LOADING_WIDTH, y,
                        fabs(loading) < 0.2 ? COLOUR_FAINT : COLOUR_PLAIN,
                        label_printf("%.2f", fabs(loading) < 0.005 ? 0 : loading).text);
        }
    }
}
