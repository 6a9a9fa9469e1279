/* The workloads of `catscope cluster`: a dendrogram over their principal components. */
#include "views/cycles/cluster.h"

#include "base/text.h"
#include "views/panes/pane.h"

enum {
    LOWEST_PLOT = 8,
    LOADINGS_WIDTH = 37
};

enum arrangement {
    SHOW_BOTH,
    SHOW_TREE,
    SHOW_PLOT,
    ARRANGEMENT_COUNT
};

static bool applies(const struct view *view)
{
    return view->comparison.clustering != NULL;
}

static void open_pane(struct pane *pane)
{
    pane->list.count = pane->view->comparison.clustering->shares.rows;
}

static size_t chosen_run(const struct pane *pane)
{
    return pane->view->comparison.clustering->leaves[pane->list.cursor];
}

static void draw(struct pane *pane, struct area area)
{
    const struct clustering *clustering = pane->view->comparison.clustering;
    const struct cycle_stack_scheme *scheme = &clustering->runs->scheme;
    const enum arrangement arrangement = *(const enum arrangement *)pane->state;
    struct area rest = area;
    pane->list.area = area_rows(area, 0, 0);
    if (arrangement != SHOW_PLOT) {
        const int legend =
            MIN(draw_cycle_stack_legend(scheme, &clustering->typical, pane->list.area), 2);
        const int for_plot =
            arrangement == SHOW_BOTH ? MAX(area.height * 2 / 5, (int)LOWEST_PLOT) : 0;
        const int rows = MIN((int)pane->list.count, MAX(area.height - 1 - legend - for_plot, 1));
        const size_t top = list_place(&pane->list, area_rows(area, 1, rows));
        cluster_draw_tree(clustering, area_rows(area, 0, 1 + rows), top, chosen_run(pane));
        draw_cycle_stack_legend(scheme, &clustering->typical, area_rows(area, 1 + rows, legend));
        const int used = 1 + rows + legend;
        rest = area_rows(area, used + (area.height - used > LOWEST_PLOT), area.height);
    }
    if (arrangement != SHOW_TREE) {
        const int plot_width = MAX(area.width - LOADINGS_WIDTH, area.width / 2);
        cluster_draw_plot(clustering, area_columns(rest, 0, plot_width), chosen_run(pane));
        cluster_draw_loadings(clustering, area_columns(rest, plot_width, area.width));
    }
}

static void describe(struct pane *pane, struct status *status)
{
    const struct clustering *clustering = pane->view->comparison.clustering;
    const struct runs *runs = clustering->runs;
    const size_t run = chosen_run(pane);
    const size_t nearest = cluster_nearest(clustering, run);
    bytes_printf(&status->lines[0], "%s  cluster %zu of %zu  nearest: %s, at %.2f",
                 runs->list.items[run].stack.name.text, clustering->cluster_of[run],
                 clustering->cluster_count, runs->list.items[nearest].stack.name.text,
                 reals_distance(&clustering->shares, run, nearest));
    append_largest_parts(&runs->scheme, &runs->list.items[run].stack, pane->view->utf8,
                         &status->lines[1]);
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct clustering *clustering = pane->view->comparison.clustering;
    const struct run *run = &clustering->runs->list.items[chosen_run(pane)];
    bytes_printf(out, "%s:\n", run->stack.name.text);
    struct cycle_stack_scheme scheme = clustering->runs->scheme;
    scheme.unit = run->scheme.unit;
    cycle_stack_append_table(&scheme, &run->stack, out);
    bytes_append_string(out, "\nScores:\n");
    for (size_t at = 0; at < clustering->components.count; at++)
        bytes_printf(out, "  PC%-3zu %7.3f\n", at + 1,
                     *reals_at(&clustering->components.scores, chosen_run(pane), at));
    bytes_append_byte(out, '\n');
    bytes_append(out, bytes_slice(&run->warnings));
}

static bool act(struct pane *pane, enum action action)
{
    struct clustering *clustering = pane->view->comparison.clustering;
    enum arrangement *arrangement = pane->state;
    if (action == ACTION_GROUP)
        *arrangement = (*arrangement + 1) % ARRANGEMENT_COUNT;
    else if (action == ACTION_ZOOM_IN)
        cluster_cut(clustering, clustering->cluster_count + 1);
    else if (action == ACTION_ZOOM_OUT)
        cluster_cut(clustering, clustering->cluster_count - 1);
    else if (action == ACTION_FILTER)
        view_say(pane->view, "The dendrogram cannot be filtered; search instead.");
    else
        return false;
    return true;
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    const struct clustering *clustering = pane->view->comparison.clustering;
    return text_matches(clustering->runs->list.items[clustering->leaves[row]].stack.name.text,
                        pattern);
}

static const struct key_hint hints[] = {
    {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "clusters"},
    {ACTION_GROUP, ACTION_NONE, "tree, plot or both"},
    {ACTION_ENTER, ACTION_NONE, "details"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {0},
};

const struct pane_type cluster_pane = {
    .action = ACTION_CLUSTER,
    .title = "Cluster",
    .legend = "Workloads with similar cycle stacks join early in the tree (average linkage), "
              "and lie close in the plot of the first two principal components. A letter is a "
              "workload, and * several. The loadings say what each component is made of. The "
              "other panes show the first workload given.",
    .hints = hints,
    .state_size = sizeof(enum arrangement),
    .applies = applies,
    .open = open_pane,
    .draw = draw,
    .describe = describe,
    .details = details,
    .act = act,
    .matches = row_matches,
};
