/* Cycle stacks: a bar for the whole run, and one for each track, rank or scope. */
#include "views/cycles/cycle_stacks.h"

#include "base/alloc.h"
#include "base/text.h"
#include "store/evidence.h"
#include "views/cycles/bars.h"
#include "views/panes/pane.h"
#include "views/text/labels.h"

struct stack_list {
    struct cycle_stacks stacks;
    VEC(const struct cycle_stack_row *) rows; /* those that pass the filter, as sorted */
    enum cycle_stack_grouping grouping;
    site_id scope; /* that it is narrowed to, or 0 */
    size_t order;  /* a part, or MAX_PARTS for the rows' own order */
    bool reversed;

    /* What `stacks` was computed for, so that a split screen does not recompute it at each key. */
    struct bytes computed_for;
};

static bool applies(const struct view *view)
{
    /* Instructions alone would make one plain bar. */
    const enum cycle_stack_basis basis = cycle_stacks_basis(view->model);
    return basis == BASIS_TIMED ? trace_has_real_time(view->model) : basis != BASIS_NONE;
}

/* Counters and simulators give no timeline worth starting on. */
static bool is_urgent(const struct view *view)
{
    return cycle_stacks_basis(view->model) == BASIS_COUNTED;
}

static void open_pane(struct pane *pane)
{
    struct stack_list *list = pane->state;
    list->order = MAX_PARTS;
}

static void close_pane(struct pane *pane)
{
    struct stack_list *list = pane->state;
    cycle_stacks_free(&list->stacks);
    vec_free(&list->rows);
    bytes_free(&list->computed_for);
}

static void compute(struct stack_list *list, const struct view *view)
{
    struct bytes wanted = {0};
    bytes_append(&wanted, INTERN_WORDS(view->range.start, view->range.end, view->event,
                                       list->grouping, list->scope));
    if (view->tracks)
        bytes_append(&wanted, (struct slice){(const char *)view->tracks,
                                             view->model->tracks.count * sizeof(bool)});
    const bool same = wanted.length == list->computed_for.length &&
                      memcmp(wanted.data, list->computed_for.data, wanted.length) == 0;
    bytes_free(&list->computed_for);
    list->computed_for = wanted;
    if (same)
        return;

    struct query query = view_query(view);
    if (list->scope) {
        query.scope_sites = NEW_ARRAY(bool, view->model->sites.count);
        query.scope_sites[list->scope] = true;
    }
    cycle_stacks_free(&list->stacks);
    list->stacks = cycle_stacks_compute(view->store, &query, list->grouping);
    free(query.scope_sites);
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const struct stack_list *list = context;
    const struct cycle_stack_row *left = *(const struct cycle_stack_row *const *)a;
    const struct cycle_stack_row *right = *(const struct cycle_stack_row *const *)b;
    int order = 0;
    if (list->order < list->stacks.scheme.count)
        order = COMPARE(right->stack.parts[list->order], left->stack.parts[list->order]);
    order = order ? order : COMPARE(left, right);
    return list->reversed ? -order : order;
}

static bool matches_selection(const struct pane *pane, const struct cycle_stack_row *row)
{
    const struct model *model = pane->view->model;
    const struct selection *selection = &pane->view->selection;
    switch (((const struct stack_list *)pane->state)->grouping) {
    case STACKS_BY_TRACK:
        return row->track == selection->track;
    case STACKS_BY_PROCESS:
        return model_track(model, row->track)->process ==
               model_track(model, selection->track)->process;
    default:
        return model_context(model, row->context)->site ==
               model_context(model, selection->context)->site;
    }
}

static void refresh(struct pane *pane)
{
    struct stack_list *list = pane->state;
    compute(list, pane->view);
    list->rows.count = 0;
    vec_each (const struct cycle_stack_row, row, &list->stacks.rows)
        if (pane_shows(pane, row->stack.name.text))
            vec_push(&list->rows, row);
    vec_sort_with(&list->rows, compare_rows, list);
    pane->list.count = list->rows.count;
    pane->list.cursor = 0;
    for (size_t at = 0; at < list->rows.count; at++)
        if (matches_selection(pane, list->rows.items[at]))
            pane->list.cursor = at;
}

static const struct cycle_stack_row *selected(const struct pane *pane)
{
    const struct stack_list *list = pane->state;
    return list->rows.count ? list->rows.items[pane->list.cursor] : NULL;
}

static void select_row(struct pane *pane)
{
    const struct cycle_stack_row *row = selected(pane);
    const struct model *model = pane->view->model;
    struct selection *selection = &pane->view->selection;
    /* The scope stays selected while the cursor moves among tracks. */
    if (((const struct stack_list *)pane->state)->grouping != STACKS_BY_SCOPE)
        selection->track = row->track;
    else
        *selection = (struct selection){.context = row->context,
                                        .site = model_context(model, row->context)->site,
                                        .track = row->track,
                                        .at = UNKNOWN};
}

static struct label title_of(const struct pane *pane)
{
    const struct stack_list *list = pane->state;
    const struct cycle_stack_scheme *scheme = &list->stacks.scheme;
    return label_printf("%s%.24s%s%.48s", scheme->basis == BASIS_ESTIMATED ? "estimated " : "",
                        scheme->basis == BASIS_TIMED ? "time" : scheme->unit.text,
                        list->scope ? " in " : "",
                        list->scope ? label_scope(pane->view->model, list->scope).text : "");
}

static void draw(struct pane *pane, struct area area)
{
    struct stack_list *list = pane->state;
    const struct cycle_stacks *stacks = &list->stacks;
    const struct cycle_stack_scheme *scheme = &stacks->scheme;
    if (!stacks->all.total) {
        pane_draw_empty(area, stacks->notes.length && scheme->basis != BASIS_TIMED
                                  ? bytes_string(&list->stacks.notes)
                                  : NOTHING_RUNS);
        return;
    }
    const struct chart chart = chart_of_totals(stacks, area.width);
    chart_draw_heading(&chart, area, cycle_stack_grouping_names[list->grouping],
                       chart_totals_heading(&chart).text, title_of(pane).text, list->order);
    chart_draw_total(&chart, area_rows(area, 1, 1), stacks, NULL, COLOUR_HEADING);

    const int legend =
        MIN(draw_cycle_stack_legend(scheme, &stacks->all, area_rows(area, 0, 0)), area.height / 4);
    const struct area rows = area_rows(area, 2, area.height - 2 - legend);
    for (size_t row = list_place(&pane->list, rows); list_shows(&pane->list, row); row++)
        chart_draw_total(&chart, list_line(&pane->list, row), stacks, list->rows.items[row],
                         list_style(&pane->list, row, COLOUR_PLAIN));

    /* Where there is room, the notes follow the legend. */
    const int taken = (int)MIN(pane->list.count + 1, (size_t)rows.height);
    const struct area below = area_rows(area, 2 + taken, area.height);
    draw_cycle_stack_legend(scheme, &stacks->all, below);
    draw_paragraph(area_columns(area_rows(below, legend + 1, below.height), 1, below.width - 2),
                   COLOUR_FAINT, bytes_string(&list->stacks.notes));
}

/* The time that others have waited for a row's track or process, in the whole run. */
static uint64_t delay_caused(const struct pane *pane, const struct cycle_stack_row *row)
{
    const struct model *model = pane->view->model;
    const bool whole_process =
        ((const struct stack_list *)pane->state)->grouping == STACKS_BY_PROCESS;
    uint64_t time = 0;
    model_each (const struct delay, delay, &model->delays)
        if (delay->late_track == row->track ||
            (whole_process && model_track(model, delay->late_track)->process ==
                                  model_track(model, row->track)->process))
            time = count_add(time, delay->time);
    return time;
}

static void describe(struct pane *pane, struct status *status)
{
    const struct stack_list *list = pane->state;
    const struct view *view = pane->view;
    const struct cycle_stack_row *row = selected(pane);
    if (!row)
        return;
    bytes_printf(&status->lines[0], "%s  ", row->stack.name.text);
    append_largest_parts(&list->stacks.scheme, &row->stack, view->utf8, &status->lines[1]);
    const site_id site = model_context(view->model, row->context)->site;
    const uint64_t caused = list->grouping == STACKS_BY_SCOPE ? 0 : delay_caused(pane, row);
    if (site)
        bytes_append_string(&status->lines[0], label_location(view->model, site).text);
    else if (caused)
        bytes_printf(&status->lines[0], "in the whole run, others wait %s for it",
                     label_time(view->model, caused).text);
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct stack_list *list = pane->state;
    const struct cycle_stacks *stacks = &list->stacks;
    const struct cycle_stack_row *row = selected(pane);
    if (row) {
        bytes_printf(out, "%s, %s:\n", row->stack.name.text, title_of(pane).text);
        cycle_stack_append_table(&stacks->scheme, &row->stack, out);
        bytes_append_string(out, row->cores.words.count ? "  allowed cores: " : "");
        core_set_append(&row->cores, out);
        bytes_append_string(out, row->cores.words.count ? "\n" : "");
    }
    bytes_printf(out, "%sAll:\n", row ? "\n" : "");
    cycle_stack_append_table(&stacks->scheme, &stacks->all, out);
    bytes_append_byte(out, '\n');
    bytes_append(out, bytes_slice(&stacks->notes));
}

static void sort_by_next_part(struct pane *pane)
{
    struct stack_list *list = pane->state;
    const struct cycle_stacks *stacks = &list->stacks;
    list->order = list->order == MAX_PARTS ? 0 : list->order + 1;
    while (list->order < stacks->scheme.count && !stacks->all.parts[list->order])
        list->order++;
    if (list->order >= stacks->scheme.count)
        list->order = MAX_PARTS;
    view_say(pane->view, "Sorted by %s.",
             list->order == MAX_PARTS ? cycle_stack_grouping_names[list->grouping]
                                      : stacks->scheme.names[list->order]);
}

static void narrow_to_selection(struct pane *pane)
{
    struct stack_list *list = pane->state;
    const struct view *view = pane->view;
    const site_id site = model_context(view->model, view->selection.context)->site;
    if (list->stacks.scheme.basis == BASIS_COUNTED)
        view_say(pane->view, "These counts have no scopes.");
    else if (!site)
        view_say(pane->view, "Select a scope first: here by scope, or in another pane.");
    else
        list->scope = site;
    if (list->scope && list->grouping == STACKS_BY_SCOPE)
        list->grouping = STACKS_BY_TRACK;
}

static void group_another_way(struct pane *pane)
{
    struct stack_list *list = pane->state;
    const struct model *model = pane->view->model;
    const bool ranks_differ_from_tracks =
        model->processes.count > 2 && model->overview.tracks >= model->processes.count;
    if (list->grouping == STACKS_BY_TRACK && ranks_differ_from_tracks)
        list->grouping = STACKS_BY_PROCESS;
    else if (list->grouping != STACKS_BY_SCOPE && list->stacks.scheme.basis != BASIS_COUNTED)
        list->grouping = STACKS_BY_SCOPE;
    else
        list->grouping = STACKS_BY_TRACK;
}

static bool act(struct pane *pane, enum action action)
{
    struct stack_list *list = pane->state;
    if (action == ACTION_SORT)
        sort_by_next_part(pane);
    else if (action == ACTION_REVERSE)
        list->reversed = !list->reversed;
    else if (action == ACTION_GROUP)
        group_another_way(pane);
    else if (action == ACTION_FIT)
        narrow_to_selection(pane);
    else if (action == ACTION_ZOOM_WHOLE || (action == ACTION_BACK && list->scope))
        list->scope = 0;
    else
        return false;
    refresh(pane);
    const bool reorders = action == ACTION_SORT || action == ACTION_REVERSE ||
                          (action == ACTION_GROUP && list->grouping == STACKS_BY_SCOPE);
    pane_go_to_row(pane, reorders ? 0 : pane->list.cursor);
    return true;
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    const struct stack_list *list = pane->state;
    return text_matches(list->rows.items[row]->stack.name.text, pattern);
}

static const struct key_hint hints[] = {
    {ACTION_GROUP, ACTION_NONE, "by scope or track"},
    {ACTION_FIT, ACTION_ZOOM_WHOLE, "one scope, all"},
    {ACTION_SORT, ACTION_NONE, "sort"},
    {ACTION_ENTER, ACTION_NONE, "details"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_FILTER, ACTION_NONE, "filter"},
    {0},
};

const struct pane_type stacks_pane = {
    .action = ACTION_STACKS,
    .title = "Stacks",
    .legend = "Each bar splits time or cycles, within the range, into parts that add up. Imbalance "
              "is the wait for the last to arrive at a barrier or collective, or for a late "
              "sender. Idle is the time in no scope, or asleep. `fit` narrows the bars to the "
              "selected scope and all that it calls, and `zoom-whole` widens them again.",
    .hints = hints,
    .state_size = sizeof(struct stack_list),
    .applies = applies,
    .is_urgent = is_urgent,
    .open = open_pane,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = draw,
    .describe = describe,
    .details = details,
    .act = act,
    .matches = row_matches,
};
