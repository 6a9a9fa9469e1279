#include "views/panes/findings/findings.h"

#include "base/alloc.h"
#include "base/text.h"
#include "views/details.h"
#include "views/labels.h"

const struct finding *findings_selected(const struct findings_view *list)
{
    return &list->findings.items[list->rows.items[list->pane->list.cursor]];
}

struct label findings_kind_label(enum finding_kind kind)
{
    struct label label = label_printf("%s", finding_kind_name(kind));
    for (char *dash; (dash = strchr(label.text, '-'));)
        *dash = ' ';
    return label;
}

static bool finding_matches(const struct findings_view *list, size_t index, const char *pattern)
{
    const struct finding *finding = &list->findings.items[index];
    return text_matches(findings_kind_label(finding->kind).text, pattern) ||
           text_matches(finding_kind_name(finding->kind), pattern) ||
           text_matches(finding->subject.text, pattern) ||
           text_matches(label_location(list->model, finding->site).text, pattern) ||
           text_matches(finding_evidence_name(finding), pattern);
}

static space_id space_of(const struct findings_view *list, const struct finding *finding)
{
    return list->model->buffers.items[finding->buffer].space;
}

/* Lists the chosen fixes, or all, for the forecast's space, and returns the peak with them. */
static uint64_t apply_fixes(struct findings_view *list, bool all)
{
    struct forecast *forecast = &list->forecast;
    forecast->fixes.count = 0;
    for (size_t at = 0; at < list->findings.count; at++) {
        const struct finding *fix = &list->findings.items[at];
        if (fix->absences.count && space_of(list, fix) == forecast->space &&
            (all ? !fix->minor : list->chosen[at]))
            vec_push(&forecast->fixes, fix);
    }
    const struct what_if what_if = {list->pane->view->store, forecast->space, forecast->fixes.items,
                                    forecast->fixes.count};
    return what_if_peak(&what_if, WHOLE_TRACE).bytes;
}

static void update_forecast(struct findings_view *list)
{
    list->forecast.peak = apply_fixes(list, false);
    list->forecast.columns = 0;
}

static void show_space(struct findings_view *list, space_id space)
{
    if (space == list->forecast.space || !what_if_is_known(list->pane->view->store, space))
        return;
    list->forecast.space = space;
    list->forecast.peak_with_all = apply_fixes(list, true);
    update_forecast(list);
}

static bool is_same_finding(const struct finding *a, const struct finding *b)
{
    return a->kind == b->kind && a->buffer == b->buffer && a->site == b->site;
}

/* Computes the findings, and keeps the choice of those that were there before. */
static void compute(struct findings_view *list)
{
    const struct view *view = list->pane->view;
    finding_list findings = findings_compute(view->store, view->show_all);
    bool *chosen = NEW_ARRAY(bool, findings.count);
    for (size_t old = 0; old < list->findings.count; old++)
        for (size_t at = 0; list->chosen[old] && at < findings.count; at++)
            chosen[at] |= is_same_finding(&list->findings.items[old], &findings.items[at]);
    findings_free(&list->findings);
    free(list->chosen);
    list->findings = findings;
    list->chosen = chosen;
    list->computed = true;
    list->all = view->show_all;
    list->forecast.space = 0;
    show_space(list, list->model->overview.peak_space);
}

static enum action pane_with_evidence(enum finding_kind kind)
{
    switch (kind) {
    case FINDING_WRITE_ONLY:
    case FINDING_FUSABLE_LOOPS:
    case FINDING_LOOP_INVARIANT:
        return ACTION_DATAFLOW;
    case FINDING_OVERSIZED:
    case FINDING_STRIDED:
    case FINDING_PARTIAL_STRUCT:
    case FINDING_INDIRECT:
        return ACTION_ACCESS;
    default:
        return ACTION_TIMELINE;
    }
}

static void select_row(struct pane *pane)
{
    struct findings_view *list = pane->state;
    const struct finding *finding = findings_selected(list);
    pane->view->selection = (struct selection){
        .context = finding->context,
        .buffer = finding->buffer,
        .buffer_leads = finding->buffer && pane_with_evidence(finding->kind) != ACTION_DATAFLOW,
        .site = finding->site,
        .track = finding->track,
        .at = finding->at,
    };
    if (finding->absences.count)
        show_space(list, space_of(list, finding));
}

/* How well a finding stands for a selection made elsewhere. */
static int likeness(const struct finding *finding, const struct selection *selection)
{
    if (finding->buffer != selection->buffer)
        return 0;
    return finding->site == selection->site ? 2 : selection->buffer_leads;
}

static void refresh(struct pane *pane)
{
    struct findings_view *list = pane->state;
    const struct selection *wanted = &pane->view->selection;
    const bool had_rows = list->rows.count > 0;
    const struct finding before = had_rows ? *findings_selected(list) : (struct finding){0};
    if (!list->computed || list->all != pane->view->show_all)
        compute(list);

    int best = -1;
    list->rows.count = pane->list.cursor = 0;
    for (size_t at = 0; at < list->findings.count; at++) {
        if (pane->filter.length && !finding_matches(list, at, bytes_string(&pane->filter)))
            continue;
        const struct finding *finding = &list->findings.items[at];
        const int score =
            2 * likeness(finding, wanted) + (had_rows && is_same_finding(finding, &before));
        if (score > best) {
            best = score;
            pane->list.cursor = list->rows.count;
        }
        vec_push(&list->rows, at);
    }
    pane->list.count = list->rows.count;
    if (list->rows.count && findings_selected(list)->absences.count)
        show_space(list, space_of(list, findings_selected(list)));
}

static void open_pane(struct pane *pane)
{
    struct findings_view *list = NEW(struct findings_view);
    list->pane = pane;
    list->model = pane->view->model;
    pane->state = list;
}

static void close_pane(struct pane *pane)
{
    struct findings_view *list = pane->state;
    findings_free(&list->findings);
    vec_free(&list->rows);
    vec_free(&list->forecast.fixes);
    free(list->chosen);
    free(list);
}

static void choose(struct findings_view *list)
{
    const size_t index = list->rows.items[list->pane->list.cursor];
    if (!list->findings.items[index].absences.count) {
        view_say(list->pane->view, "The trace predicts no other footprint for this fix.");
        return;
    }
    list->chosen[index] = !list->chosen[index];
    update_forecast(list);
}

/* Chooses every listed fix, or none if some are chosen. */
static void choose_all(struct findings_view *list)
{
    const bool any = list->forecast.fixes.count > 0;
    memset(list->chosen, 0, list->findings.count * sizeof *list->chosen);
    vec_each (const size_t, index, &list->rows)
        list->chosen[*index] = !any && list->findings.items[*index].absences.count;
    update_forecast(list);
}

static bool act(struct pane *pane, enum action action)
{
    struct findings_view *list = pane->state;
    if (pane->list.count == 0)
        return false;
    if (action == ACTION_FOLD) {
        choose(list);
    } else if (action == ACTION_FOLD_ALL) {
        choose_all(list);
    } else if (action == ACTION_ENTER) {
        select_row(pane);
        /* Without single accesses, only the timeline has anything to show. */
        pane->view->wanted_pane = label_missing_accesses(list->model)
                                      ? ACTION_TIMELINE
                                      : pane_with_evidence(findings_selected(list)->kind);
    } else {
        return false;
    }
    return true;
}

static void describe(struct pane *pane, struct status *status)
{
    const struct findings_view *list = pane->state;
    if (pane->list.count == 0)
        return;
    const struct finding *finding = findings_selected(list);
    const bool utf8 = pane->view->utf8;
    if (finding->buffer)
        details_append_buffer_line(list->model, finding->buffer, utf8, &status->lines[0]);
    else
        bytes_append_string(&status->lines[0], finding->subject.text);
    if (finding->context)
        details_append_stack(list->model, finding->context, utf8, status->width, &status->lines[1]);
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct findings_view *list = pane->state;
    if (pane->list.count)
        finding_explain(list->model, findings_selected(list), out);
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    const struct findings_view *list = pane->state;
    return finding_matches(list, list->rows.items[row], pattern);
}

static const struct hint hints[] = {
    {ACTION_FOLD, ACTION_NONE, "what if"},
    {ACTION_ENTER, ACTION_NONE, "show me"},
    {ACTION_SOURCE, ACTION_NONE, "source"},
    {ACTION_FOLD_ALL, ACTION_NONE, "all fixes"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_FILTER, ACTION_NONE, "filter"},
    {ACTION_SHOW_ALL, ACTION_NONE, "small ones too"},
    {0},
};

const struct pane_type findings_pane = {
    .action = ACTION_FINDINGS,
    .title = "Findings",
    .legend =
        "What to change, ranked by its gain's share of the peak, traffic, time or allocations "
        "of the whole run. An x marks the fixes chosen for the footprint on the right. A "
        "finding is exact if the trace has every event that bears on it, and else a hint.",
    .hints = hints,
    .open = open_pane,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = findings_draw,
    .describe = describe,
    .details = details,
    .act = act,
    .matches = row_matches,
};
