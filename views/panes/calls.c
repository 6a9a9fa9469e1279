/* The calls of the selected scope: their histogram, and a list of them or of their groups. */
#include "views/calls/calls.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "views/gpu/gpu.h"
#include "views/panes/pane.h"
#include "views/text/arguments.h"
#include "views/text/details.h"
#include "views/text/labels.h"

enum {
    MOST_ROWS = 100000,
    CALLS_ASKED_FOR_KEYS = 256,
    TIME_WIDTH = 9,
    PLACE_WIDTH = 22
};

struct call_list {
    struct calls calls;
    uint64_t inputs;    /* a hash of what `calls` was computed from */
    site_id site;       /* 0 for all scopes */
    context_id shared;  /* as this pane last selected it */
    struct intern keys; /* of the arguments to group by */
    size_t grouping;    /* 0 for none, then the keys, and then the other groupings */
    char *group;        /* whose calls are listed; or NULL */
    bool by_start;
    struct bytes args;
};

static enum call_grouping grouping_of(const struct call_list *list)
{
    const size_t keys = list->keys.keys.count;
    return !list->grouping          ? CALLS_SINGLY
           : list->grouping <= keys ? CALLS_BY_ARGUMENT
                                    : (enum call_grouping)(list->grouping - keys);
}

static const char *grouping_name(const struct call_list *list)
{
    return grouping_of(list) == CALLS_BY_ARGUMENT
               ? intern_key(&list->keys, (uint32_t)list->grouping).data
               : call_grouping_names[grouping_of(list)];
}

/* The call of a row, or the longest of its group. */
static const struct call *call_at(const struct pane *pane, size_t row)
{
    const struct calls *calls = &((const struct call_list *)pane->state)->calls;
    return calls->is_grouped ? &calls->groups.items[row].longest : &calls->rows.items[row];
}

/* Takes ">1ms <5ms bytes=4096". A time that is still being typed is passed over. */
static void apply_filter(struct pane *pane, struct query *query)
{
    struct slice rest = slice_of(bytes_string(&pane->filter));
    for (slice_take_blanks(&rest); rest.length && strchr("<>", rest.data[0]);
         slice_take_blanks(&rest)) {
        const bool longer = rest.data[0] == '>';
        rest = slice_after(rest, 1);
        slice_take_blanks(&rest);
        const struct slice time = slice_take_until(&rest, ' ');
        query_limit_duration(query, pane->view->model, label_printf("%.*s", SLICE_ARGS(time)).text,
                             longer, &(struct error){0});
    }
    query->calls.pattern = rest.length ? rest.data : NULL;
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct call *)a)->when.start, ((const struct call *)b)->when.start);
}

static void compute(struct pane *pane)
{
    struct call_list *list = pane->state;
    const struct view *view = pane->view;
    struct query query = view_query(view);
    query.scope_sites = list->site ? NEW_ARRAY(bool, view->model->sites.count) : NULL;
    if (list->site)
        query.scope_sites[list->site] = true;
    query.grouping = grouping_of(list);
    query.calls = (struct call_choice){
        .argument = grouping_name(list), .group = list->group, .most_rows = MOST_ROWS};
    apply_filter(pane, &query);
    calls_free(&list->calls);
    list->calls = calls_compute(view->store, &query);
    free(query.scope_sites);
    if (list->by_start)
        vec_sort(&list->calls.rows, compare_starts);
    pane->list.count = list->calls.is_grouped ? list->calls.groups.count : list->calls.rows.count;
    pane->list.cursor = 0;

    for (size_t row = 0;
         !list->grouping && row < MIN(pane->list.count, (size_t)CALLS_ASKED_FOR_KEYS); row++) {
        struct slice rest = call_arguments(view->store, call_at(pane, row), &list->args);
        for (struct arg arg; args_next(&rest, &arg);)
            if (!argument_is_bookkeeping(arg))
                intern_add(&list->keys, arg.key);
    }
}

static void leave_group(struct call_list *list)
{
    free(list->group);
    list->group = NULL;
}

static void refresh(struct pane *pane)
{
    struct call_list *list = pane->state;
    const struct view *view = pane->view;
    const site_id site = model_context(view->model, view->selection.context)->site;
    if (view->selection.context != list->shared && site != list->site) {
        list->site = site;
        list->grouping = 0;
        leave_group(list);
        intern_free(&list->keys);
    }
    list->shared = view->selection.context;
    uint64_t inputs =
        hash_slice(0, INTERN_WORDS(list->site, list->grouping, list->group != NULL, list->by_start,
                                   view->range.start, view->range.end, view->show_all));
    inputs = hash_slice(inputs, bytes_slice(&pane->filter));
    if (view->tracks)
        inputs = hash_slice(inputs,
                            (struct slice){(const char *)view->tracks, view->model->tracks.count});
    if (inputs != list->inputs)
        compute(pane);
    list->inputs = inputs;
}

static void close_pane(struct pane *pane)
{
    struct call_list *list = pane->state;
    calls_free(&list->calls);
    intern_free(&list->keys);
    leave_group(list);
    bytes_free(&list->args);
}

static void select_row(struct pane *pane)
{
    const struct call *call = call_at(pane, pane->list.cursor);
    ((struct call_list *)pane->state)->shared = call->context;
    pane->view->selection = (struct selection){
        .context = call->context,
        .site = gpu_source_of(pane->view->store, call->context, call->track, call->when.start),
        .track = call->track,
        .at = call->when.start};
}

/* What follows the numbers of a row. */
static void append_subject(struct pane *pane, size_t row, struct bytes *out)
{
    struct call_list *list = pane->state;
    const struct model *model = pane->view->model;
    if (list->calls.is_grouped) {
        const char *name = list->calls.groups.items[row].name;
        const bool is_scope = grouping_of(list) == CALLS_BY_NAME;
        bytes_append_string(out, is_scope ? label_short_name(name, sizeof(struct label)).text
                                 : *name  ? name
                                          : "(none)");
        return;
    }
    const struct call *call = call_at(pane, row);
    if (list->calls.has_several_names || list->calls.is_sampled)
        bytes_printf(out, "%s  ",
                     label_site(model, model_context(model, call->context)->site).text);
    const size_t before = out->length;
    arguments_append(out, call_arguments(pane->view->store, call, &list->args));
    if (model_context(model, call->context)->parent)
        bytes_printf(out, "%sin %s", out->length > before ? "  " : "",
                     label_caller(model, call->context).text);
}

static void draw_heading(const struct call_list *list, struct area area)
{
    struct column_line line = {area, 1};
    const char *const *headings = list->calls.is_grouped
                                      ? WORDS("total", "calls", "median", "95th", "max")
                                      : WORDS("duration", "start");
    for (size_t at = 0; headings[at]; at++)
        put_heading(&line, TIME_WIDTH, at == (list->by_start && !list->calls.is_grouped),
                    headings[at]);
    draw_text(area, line.x + 2, 0, COLOUR_HEADING,
              list->calls.is_grouped ? grouping_name(list) : "track");
}

static void draw_row(struct pane *pane, size_t row)
{
    const struct calls *calls = &((const struct call_list *)pane->state)->calls;
    const struct model *model = pane->view->model;
    const struct call *call = call_at(pane, row);
    struct column_line line = {list_line(&pane->list, row), 1};
    const uint64_t time =
        calls->is_grouped ? calls->groups.items[row].total : call_duration(model, call);
    put_column(&line, TIME_WIDTH, list_style(&pane->list, row, COLOUR_PLAIN),
               label_short_time(model, time).text);
    if (calls->is_grouped) {
        static const double percents[] = {50, 95, 100};
        const struct distribution *durations = &calls->groups.items[row].durations;
        put_column(&line, TIME_WIDTH, COLOUR_PLAIN, number_compact(durations->count).text);
        for (size_t at = 0; at < COUNT_OF(percents); at++)
            put_column(
                &line, TIME_WIDTH, COLOUR_PLAIN,
                label_short_time(model, distribution_percentile(durations, percents[at])).text);
    } else {
        int width = (int)strlen("track");
        for (size_t other = pane->list.top; list_shows(&pane->list, other); other++)
            width = MAX(width, text_width(label_call_track(model, call_at(pane, other)->track).text,
                                          pane->view->utf8));
        width = MIN(width, MAX((int)PLACE_WIDTH, line.area.width / 5));
        put_column(&line, TIME_WIDTH, COLOUR_PLAIN,
                   label_short_time(model, model_time(model, call->when.start)).text);
        draw_within(line.area, line.x + 2, 0, width, COLOUR_PLAIN,
                    label_call_track(model, call->track).text);
        line.x += width + 2;
    }
    struct bytes subject = {0};
    append_subject(pane, row, &subject);
    draw_within(line.area, line.x + 2, 0, line.area.width - line.x - 2, COLOUR_PLAIN,
                bytes_string(&subject));
    bytes_free(&subject);
}

static void draw(struct pane *pane, struct area area)
{
    const struct call_list *list = pane->state;
    const struct model *model = pane->view->model;
    struct bytes text = {0};
    bytes_append_string(&text, list->site ? label_scope(model, list->site).text : "All scopes");
    if (list->group)
        bytes_printf(&text, ", %s %s", grouping_name(list), list->group);
    if (!pane->list.count) {
        bytes_append_string(&text,
                            ": no call passes the filter, the range and the choice of tracks. ");
        calls_append_caveat(&list->calls, &text);
        pane_draw_empty(area, bytes_string(&text));
        bytes_free(&text);
        return;
    }
    const bool has_spread = list->calls.all.durations.sorted.count > 1 && area.height > 8;
    const int height = has_spread ? CALL_SUMMARY_ROWS + area.height / 5 : 2;
    calls_draw_summary(&list->calls, bytes_string(&text),
                       call_duration(model, call_at(pane, pane->list.cursor)),
                       area_rows(area, 0, height));
    bytes_free(&text);
    draw_heading(list, area_rows(area, height, 1));
    for (size_t row = list_place(&pane->list, area_rows(area, height + 1, area.height));
         list_shows(&pane->list, row); row++)
        draw_row(pane, row);
}

static void describe(struct pane *pane, struct status *status)
{
    if (!pane->list.count)
        return;
    const struct call_list *list = pane->state;
    const struct view *view = pane->view;
    bytes_append_string(&status->lines[0], list->calls.is_grouped ? "longest in " : "");
    details_append_stack(view->model, call_at(pane, pane->list.cursor)->context, view->utf8,
                         status->width, &status->lines[0]);
    calls_append_caveat(&list->calls, &status->lines[1]);
    if (!status->lines[1].length)
        append_subject(pane, pane->list.cursor, &status->lines[1]);
}

static void group_by_next(struct call_list *list, const struct model *model)
{
    leave_group(list);
    do
        list->grouping = (list->grouping + 1) % (list->keys.keys.count + CALLS_BY_ARGUMENT);
    while ((grouping_of(list) == CALLS_BY_NAME && !list->calls.has_several_names) ||
           (grouping_of(list) == CALLS_BY_RANK && model->processes.count <= 2));
}

static bool act(struct pane *pane, enum action action)
{
    struct call_list *list = pane->state;
    struct view *view = pane->view;
    if (action == ACTION_ENTER && pane->list.count && !list->calls.is_grouped) {
        select_row(pane);
        view_show_in_timeline(view, call_at(pane, pane->list.cursor)->when);
        return true;
    }
    if (action == ACTION_ENTER && pane->list.count)
        list->group = alloc_string(list->calls.groups.items[pane->list.cursor].name);
    else if (action == ACTION_BACK && list->group)
        leave_group(list);
    else if (action == ACTION_GROUP)
        group_by_next(list, view->model);
    else if (action == ACTION_SORT)
        list->by_start = !list->by_start;
    else if (action == ACTION_ZOOM_WHOLE)
        list->site = 0;
    else
        return false;
    refresh(pane);
    return true;
}

static void details(struct pane *pane, struct bytes *out)
{
    if (pane->list.count)
        details_of_scope(pane->view->store, call_at(pane, pane->list.cursor)->context, NULL, out);
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    struct bytes text = {0};
    append_subject(pane, row, &text);
    const bool matches =
        text_matches(bytes_string(&text), pattern) ||
        text_matches(label_call_track(pane->view->model, call_at(pane, row)->track).text, pattern);
    bytes_free(&text);
    return matches;
}

static const struct key_hint hints[] = {
    {ACTION_ENTER, ACTION_NONE, "go to"},
    {ACTION_GROUP, ACTION_NONE, "group"},
    {ACTION_FILTER, ACTION_NONE, "filter: >1ms bytes=8"},
    {ACTION_ZOOM_WHOLE, ACTION_NONE, "all scopes"},
    {ACTION_SORT, ACTION_NONE, "sort"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_SOURCE, ACTION_NONE, "source"},
    {0},
};

const struct pane_type calls_pane = {
    .action = ACTION_CALLS,
    .title = "Calls",
    .legend =
        "Each call of the selected scope that starts in the chosen range, longest first. The "
        "histogram counts them by duration, on a logarithmic axis. A filter starts with any "
        "limits on the duration, as in >1ms <5ms, and goes on with a name or an argument, as in "
        "bytes>1e6. Grouping goes through the arguments, then names, ranks, tracks and "
        "callers. Entering a group lists its calls, and entering a call shows it in the timeline.",
    .hints = hints,
    .state_size = sizeof(struct call_list),
    .has_tab = pane_has_no_tab,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = draw,
    .describe = describe,
    .details = details,
    .act = act,
    .matches = row_matches,
};
