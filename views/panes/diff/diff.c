/* The Diff pane: its rows, actions and selection. */
#include "views/panes/diff/diff.h"

#include "base/text.h"
#include "views/diff/labels.h"
#include "views/text/details.h"
#include "views/text/labels.h"

static bool applies(const struct view *view)
{
    return view->baseline != NULL;
}

static void open_pane(struct pane *pane)
{
    struct diff_list *list = pane->state;
    *list = (struct diff_list){
        .diff = diff_compute(pane->view->baseline, pane->view->store, DEFAULT_HOT_THRESHOLD),
        .only = DIFF_KIND_COUNT,
        .order = METRIC_COUNT};
}

static void close_pane(struct pane *pane)
{
    struct diff_list *list = pane->state;
    diff_free(&list->diff);
    vec_free(&list->rows);
}

static struct label name_of(const struct diff_list *list, const struct diff_row *row)
{
    return diff_row_label(&list->diff, row, sizeof(struct label));
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const struct diff_list *list = context;
    const struct diff_row *left = *(const struct diff_row *const *)a;
    const struct diff_row *right = *(const struct diff_row *const *)b;
    int order = 0;
    if (list->order != METRIC_COUNT)
        order = COMPARE(change_size(right->metrics[list->order]),
                        change_size(left->metrics[list->order]));
    if (order == 0)
        order = COMPARE(left, right);
    return list->reversed ? -order : order;
}

static bool is_wanted(const struct pane *pane, const struct diff_row *row, enum diff_metric order)
{
    const struct diff_list *list = pane->state;
    return diff_row_is_listed(row, pane->view->show_all) &&
           (list->only == DIFF_KIND_COUNT || row->kind == list->only) &&
           (order == METRIC_COUNT || change_is_known(row->metrics[order]));
}

static void list_rows(struct pane *pane)
{
    struct diff_list *list = pane->state;
    list->rows.count = 0;
    vec_each (const struct diff_row, row, &list->diff.rows)
        if (is_wanted(pane, row, list->order) && pane_shows(pane, name_of(list, row).text))
            vec_push(&list->rows, row);
    vec_sort_with(&list->rows, compare_rows, list);
    pane->list.count = list->rows.count;
    pane->list.cursor = 0;
}

/* The other panes show the later run, so what is gone from it selects nothing. */
static struct selection selection_of(const struct view *view, const struct diff_row *row)
{
    const struct diff_place *place = &row->in[AFTER];
    position at = place->context ? model_context(view->model, place->context)->first : UNKNOWN;
    if (place->buffer)
        at = model_buffer(view->model, place->buffer)->first;
    return (struct selection){.context = place->context,
                              .buffer = place->buffer,
                              .buffer_leads = place->buffer != 0,
                              .site = place->site,
                              .at = at};
}

static void select_row(struct pane *pane)
{
    struct diff_list *list = pane->state;
    list->chosen = list->rows.items[pane->list.cursor];
    pane->view->selection = selection_of(pane->view, list->chosen);
}

static bool matches_selection(const struct diff_row *row, const struct selection *selection)
{
    const struct diff_place *place = &row->in[AFTER];
    if (selection->buffer_leads)
        return place->buffer == selection->buffer;
    return !place->buffer && place->context == selection->context;
}

static void refresh(struct pane *pane)
{
    struct diff_list *list = pane->state;
    const struct selection *wanted = &pane->view->selection;
    const bool has_selection = wanted->context || wanted->buffer;
    list_rows(pane);
    /* Several rows may be about one buffer, so prefer the row that was last selected. */
    bool found = false;
    for (size_t at = 0; at < list->rows.count; at++) {
        const struct diff_row *row = list->rows.items[at];
        if (matches_selection(row, wanted) && (row == list->chosen || (has_selection && !found))) {
            pane->list.cursor = at;
            found = true;
        }
    }
    if (!has_selection)
        pane_go_to_row(pane, pane->list.cursor);
}

static bool any_row_is_wanted(const struct pane *pane, enum diff_metric order)
{
    const struct diff_list *list = pane->state;
    vec_each (const struct diff_row, row, &list->diff.rows)
        if (is_wanted(pane, row, order))
            return true;
    return false;
}

static bool act(struct pane *pane, enum action action)
{
    struct diff_list *list = pane->state;
    if (action == ACTION_GROUP) {
        list->order = METRIC_COUNT;
        do
            list->only = (list->only + 1) % (DIFF_KIND_COUNT + 1);
        while (list->only != DIFF_KIND_COUNT && !any_row_is_wanted(pane, list->order));
    } else if (action == ACTION_SORT) {
        do
            list->order = (list->order + 1) % (METRIC_COUNT + 1);
        while (list->order != METRIC_COUNT && !any_row_is_wanted(pane, list->order));
    } else if (action == ACTION_REVERSE) {
        list->reversed = !list->reversed;
    } else {
        return false;
    }
    list_rows(pane);
    pane_go_to_row(pane, 0);
    return true;
}

static void append_place(const struct diff *diff, const struct diff_row *row, struct bytes *out)
{
    const struct label now = diff_row_location(diff, row);
    const struct label then = label_location(diff->models[BEFORE], row->in[BEFORE].site);
    bytes_printf(out, "%s %s%s%s", diff_status_name(row->status), diff_kind_name(row->kind),
                 now.text[0] ? " at " : "", now.text);
    if (then.text[0] && strcmp(then.text, now.text) != 0)
        bytes_printf(out, " (was %s)", then.text);
}

static void describe(struct pane *pane, struct status *status)
{
    const struct diff_list *list = pane->state;
    if (pane->list.count == 0)
        return;
    const struct diff_row *row = list->rows.items[pane->list.cursor];
    const enum diff_side side = diff_row_side(row);
    struct bytes *first = &status->lines[0];
    append_place(&list->diff, row, first);
    if (row->in[side].context) {
        bytes_append_string(first, "  ");
        details_append_stack(list->diff.models[side], row->in[side].context, pane->view->utf8,
                             status->width, first);
    }
    diff_append_changes(&list->diff, row, diff_list_metric(list, row), &status->lines[1]);
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct diff_list *list = pane->state;
    if (pane->list.count == 0)
        return;
    const struct diff_row *row = list->rows.items[pane->list.cursor];
    bytes_append_string(out, "Change:\n");
    append_place(&list->diff, row, out);
    bytes_append_byte(out, '\n');
    for (enum diff_metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct change_labels words = diff_metric_labels(&list->diff, row, metric);
        if (change_is_known(row->metrics[metric]))
            bytes_printf(out, "%-10s %12s %12s %13s %7s\n", diff_metric_name(row->kind, metric),
                         words.before.text, words.after.text, words.change.text,
                         words.percent.text);
    }
    diff_append_caveats(&list->diff, out);
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct diff_place *place = &row->in[side];
        if (place->buffer || place->context)
            bytes_append_string(out, side == BEFORE ? "\nBefore:\n" : "\nAfter:\n");
        if (place->buffer)
            details_of_buffer(list->diff.stores[side], place->buffer, out);
        else if (place->context)
            details_of_scope(list->diff.stores[side], place->context, NULL, out);
    }
}

static bool row_matches(struct pane *pane, size_t index, const char *pattern)
{
    const struct diff_list *list = pane->state;
    return text_matches(name_of(list, list->rows.items[index]).text, pattern);
}

static const struct key_hint hints[] = {
    {ACTION_ENTER, ACTION_NONE, "details"},      {ACTION_GROUP, ACTION_NONE, "kind"},
    {ACTION_SORT, ACTION_NONE, "sort"},          {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_FILTER, ACTION_NONE, "filter"},      {ACTION_REVERSE, ACTION_NONE, "reverse"},
    {ACTION_SHOW_ALL, ACTION_NONE, "unchanged"}, {0},
};

const struct pane_type diff_pane = {
    .action = ACTION_DIFF,
    .title = "Diff",
    .legend = "What changed from the first trace to the second, over their whole runs: findings, "
              "then the scopes and buffers that moved the largest part of a total. + marks what is "
              "new and - what is gone. The other panes show the second trace.",
    .hints = hints,
    .state_size = sizeof(struct diff_list),
    .applies = applies,
    .open = open_pane,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = diff_pane_draw,
    .describe = describe,
    .details = details,
    .act = act,
    .matches = row_matches,
};
