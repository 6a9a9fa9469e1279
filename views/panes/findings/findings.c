/* The Findings pane: its rows, actions and chosen fixes. */
#include "views/panes/findings/findings.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "views/text/details.h"
#include "views/text/labels.h"

static struct findings_row selected_row(const struct findings_view *list)
{
    return list->rows.items[list->pane->list.cursor];
}

/* Of a bundle, its first member. */
static const struct finding *findings_selected(const struct findings_view *list)
{
    return &list->findings.items[selected_row(list).first];
}

struct label findings_kind_label(const struct findings_view *list, struct findings_row row)
{
    struct label label =
        label_printf("%s", bundle_kind_name(&list->findings.items[row.first], row.length));
    for (char *dash; (dash = strchr(label.text, '-'));)
        *dash = ' ';
    return label;
}

bool findings_is_chosen(const struct findings_view *list, struct findings_row row)
{
    bool any = false;
    for (size_t at = row.first; at < row.first + row.length; at++) {
        if (list->findings.items[at].freed_intervals.count && !list->choices[at].chosen)
            return false;
        any |= list->choices[at].chosen;
    }
    return any;
}

void findings_explain_row(const struct findings_view *list, struct bytes *out)
{
    bundle_explain(list->model, findings_selected(list), selected_row(list).length, out);
}

static bool finding_matches(const struct findings_view *list, size_t index, const char *pattern)
{
    const struct finding *finding = &list->findings.items[index];
    const struct findings_row alone = {.first = index, .length = 1};
    return text_matches(findings_kind_label(list, alone).text, pattern) ||
           text_matches(finding_kind_name(finding->kind), pattern) ||
           text_matches(finding->subject.text, pattern) ||
           text_matches(label_location(list->model, finding->site).text, pattern) ||
           text_matches(finding_evidence_name(finding), pattern);
}

static space_id space_of(const struct findings_view *list, const struct finding *finding)
{
    return model_buffer(list->model, finding->buffer)->space;
}

/* Lists the chosen fixes, or all, for the forecast's space, and returns the peak with them. */
static uint64_t apply_fixes(struct findings_view *list, bool all)
{
    struct forecast *forecast = &list->forecast;
    forecast->fixes.count = 0;
    for (size_t at = 0; at < list->findings.count; at++) {
        const struct finding *fix = &list->findings.items[at];
        if (fix->freed_intervals.count && space_of(list, fix) == forecast->space &&
            (all ? !fix->minor : list->choices[at].chosen))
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
    const struct query query = view_query(view);
    finding_list findings = findings_compute(view->store, &query);
    struct choice *choices = NEW_ARRAY(struct choice, findings.count);
    for (size_t old = 0; old < list->findings.count; old++)
        for (size_t at = 0; list->choices[old].chosen && at < findings.count; at++)
            choices[at].chosen |= is_same_finding(&list->findings.items[old], &findings.items[at]);
    findings_free(&list->findings);
    free(list->choices);
    list->findings = findings;
    list->choices = choices;
    list->computed = true;
    list->all = view->show_all;
    list->narrowing = query_hash(&query, view->model);
    list->forecast.space = 0;
    show_space(list, findings_peak(view->store, &query, &(struct peak){0}));
}

static enum action pane_with_evidence(enum finding_kind kind)
{
    switch (kind) {
    case FINDING_WRITE_ONLY:
    case FINDING_DEAD_STORE:
    case FINDING_FUSABLE_LOOPS:
    case FINDING_LOOP_INVARIANT:
        return ACTION_DATAFLOW;
    case FINDING_OVERSIZED:
    case FINDING_STRIDED:
    case FINDING_TILE:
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
    if (finding->freed_intervals.count)
        show_space(list, space_of(list, finding));
}

/* How well a finding matches a selection made elsewhere. */
static int similarity(const struct finding *finding, const struct selection *selection)
{
    if (finding->buffer != selection->buffer)
        return 0;
    return finding->site == selection->site ? 2 : selection->buffer_leads;
}

static void list_rows(struct findings_view *list)
{
    struct pane *pane = list->pane;
    const size_t count = list->findings.count;
    list->rows.count = 0;
    for (size_t first = 0, length; first < count; first += length) {
        length =
            pane->filter.length ? 1 : bundle_length(&list->findings.items[first], count - first);
        if (pane->filter.length && !finding_matches(list, first, bytes_string(&pane->filter)))
            continue;
        vec_push(&list->rows, (struct findings_row){.first = first, .length = length});
        for (size_t at = first; length > 1 && list->choices[first].open && at < first + length;
             at++)
            vec_push(&list->rows, (struct findings_row){at, 1, .is_member = true});
    }
    pane->list.count = list->rows.count;
}

/* Puts the cursor on the best match for the selection, else where it was. */
static void find_cursor(struct findings_view *list, const struct finding *before,
                        size_t length_before)
{
    struct pane *pane = list->pane;
    int best = -1;
    pane->list.cursor = 0;
    for (size_t index = 0; index < list->rows.count; index++) {
        const struct findings_row row = list->rows.items[index];
        for (size_t at = row.first; at < row.first + row.length; at++) {
            const struct finding *finding = &list->findings.items[at];
            const bool stays =
                is_same_finding(finding, before) && (row.length > 1) == (length_before > 1);
            const int score = 4 * similarity(finding, &pane->view->selection) + 2 * stays +
                              (row.is_member && similarity(finding, &pane->view->selection));
            if (score > best) {
                best = score;
                pane->list.cursor = index;
            }
        }
    }
}

static void refresh(struct pane *pane)
{
    struct findings_view *list = pane->state;
    const bool had_rows = list->rows.count > 0;
    const struct finding before =
        had_rows ? *findings_selected(list) : (struct finding){.kind = FINDING_KIND_COUNT};
    const size_t length_before = had_rows ? selected_row(list).length : 0;
    const struct query query = view_query(pane->view);
    if (!list->computed || list->all != pane->view->show_all ||
        list->narrowing != query_hash(&query, pane->view->model))
        compute(list);
    list_rows(list);
    find_cursor(list, &before, length_before);
    if (list->rows.count && findings_selected(list)->freed_intervals.count)
        show_space(list, space_of(list, findings_selected(list)));
}

static void open_pane(struct pane *pane)
{
    struct findings_view *list = pane->state;
    list->pane = pane;
    list->model = pane->view->model;
    const struct label coverage = findings_coverage(list->model, &QUERY_EVERYTHING);
    if (coverage.text[0])
        view_say(pane->view, "%s", coverage.text);
}

static void close_pane(struct pane *pane)
{
    struct findings_view *list = pane->state;
    findings_free(&list->findings);
    vec_free(&list->rows);
    vec_free(&list->forecast.fixes);
    free(list->choices);
}

/* Chooses or unchooses a row's fixes that change the footprint. False if it has none. */
static bool set_chosen(struct findings_view *list, struct findings_row row, bool chosen)
{
    bool any = false;
    for (size_t at = row.first; at < row.first + row.length; at++) {
        any |= list->findings.items[at].freed_intervals.count > 0;
        list->choices[at].chosen = chosen && list->findings.items[at].freed_intervals.count;
    }
    return any;
}

static void choose(struct findings_view *list)
{
    const struct findings_row row = selected_row(list);
    if (set_chosen(list, row, !findings_is_chosen(list, row)))
        update_forecast(list);
    else
        view_say(list->pane->view, "No change of the footprint can be predicted for this fix.");
}

/* Chooses every listed fix, or none if some are chosen. */
static void choose_all(struct findings_view *list)
{
    const bool any = list->forecast.fixes.count > 0;
    set_chosen(list, (struct findings_row){.length = list->findings.count}, false);
    vec_each (const struct findings_row, row, &list->rows)
        set_chosen(list, *row, !any);
    update_forecast(list);
}

static bool act(struct pane *pane, enum action action)
{
    struct findings_view *list = pane->state;
    if (action == ACTION_FOLD) {
        choose(list);
    } else if (action == ACTION_FOLD_ALL) {
        choose_all(list);
    } else if (action == ACTION_ENTER && selected_row(list).length > 1) {
        list->choices[selected_row(list).first].open ^= true;
        list_rows(list);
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
    const struct finding *finding = findings_selected(list);
    const bool utf8 = pane->view->utf8;
    if (selected_row(list).length > 1) {
        bytes_printf(&status->lines[0], "%zu findings that come down to one change",
                     selected_row(list).length);
        return;
    }
    if (finding->buffer)
        details_append_buffer_line(list->model, finding->buffer, utf8, &status->lines[0]);
    else
        bytes_append_string(&status->lines[0], finding->subject.text);
    if (finding->context)
        details_append_stack(list->model, finding->context, utf8, status->width, &status->lines[1]);
}

static void details(struct pane *pane, struct bytes *out)
{
    findings_explain_row(pane->state, out);
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    const struct findings_view *list = pane->state;
    const struct findings_row shown = list->rows.items[row];
    /* A collapsed bundle matches if any member does. */
    if (shown.length > 1 && list->choices[shown.first].open)
        return false;
    for (size_t at = shown.first; at < shown.first + shown.length; at++)
        if (finding_matches(list, at, pattern))
            return true;
    return false;
}

static const struct key_hint hints[] = {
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
        "What to change, ranked by its gain's share of the peak or the time, within the range "
        "and the chosen tracks. A ~ marks an estimate. An x marks the fixes chosen for the "
        "footprint on the right. Findings "
        "that come down to one change share a row, which opens. A "
        "finding is exact if following it leaves this run's output unchanged, and else a hint.",
    .hints = hints,
    .state_size = sizeof(struct findings_view),
    .needs_rows = true,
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
