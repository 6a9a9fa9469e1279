/* The steps of the main loop: a chart of their durations, and a list. */
#include "views/reports/steps.h"

#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "base/text.h"
#include "store/quirks.h"
#include "views/data/counts.h"
#include "views/draw/upright_bar.h"
#include "views/panes/pane.h"
#include "views/text/details.h"
#include "views/text/labels.h"

enum {
    SITES_SEARCHED_FOR_A_TAB = 1024,
    MARGIN = 10,
    WIDEST_BAR = 6,
    CAUSES_SHOWN = 4
};

struct steps_state {
    struct step_list list;
    uint64_t tracks;   /* a hash of those that `list` is of */
    VEC(size_t) order; /* the steps as they are listed */
    bool by_duration;
    size_t explained; /* the step that `excess` is of, + 1 */
    struct bytes excess;
};

static bool has_tab(const struct view *view)
{
    struct step_name step;
    for (site_id id = 1; id < MIN(view->model->sites.count, (size_t)SITES_SEARCHED_FOR_A_TAB); id++)
        if (site_names_step(view->model, model_site(view->model, id), &step))
            return true;
    return false;
}

static size_t index_at(const struct pane *pane, size_t row)
{
    return ((const struct steps_state *)pane->state)->order.items[row];
}

static const struct main_step *step_at(const struct pane *pane, size_t row)
{
    return &((const struct steps_state *)pane->state)->list.steps.rows.items[index_at(pane, row)];
}

static int compare_durations(const void *a, const void *b, void *context)
{
    const struct main_step *steps = context;
    const size_t left = *(const size_t *)a;
    const size_t right = *(const size_t *)b;
    return FIRST_ORDER(count_compare_descending(steps[left].duration, steps[right].duration),
                       COMPARE(left, right));
}

static struct label label_slowest(const struct model *model, const struct main_step *step)
{
    return step->is_compared && step->ranks > 1
               ? label_process(model, model_track(model, step->slowest)->process)
               : (struct label){""};
}

/* The range does not narrow the list, since it is chosen here. */
static void refresh(struct pane *pane)
{
    struct steps_state *state = pane->state;
    const struct view *view = pane->view;
    const struct query query = {WHOLE_TRACE, .tracks = view->tracks};
    const uint64_t tracks = query_hash(&query, view->model);
    const bool is_new = tracks != state->tracks;
    if (is_new) {
        step_list_free(&state->list);
        state->list = step_list_compute(view->store, &query);
        state->tracks = tracks;
        state->explained = 0;
    }
    struct main_step *steps = state->list.steps.rows.items;
    const size_t before =
        is_new || !pane->list.count ? state->list.longest : index_at(pane, pane->list.cursor);
    size_t selected = before;
    state->order.count = 0;
    for (size_t at = 0; at < state->list.steps.rows.count; at++) {
        if (pane_shows(pane, label_slowest(view->model, &steps[at]).text))
            vec_push(&state->order, at);
        if (!is_new && interval_holds(steps[at].when, view->selection.at) &&
            !interval_holds(steps[before].when, view->selection.at))
            selected = at;
    }
    if (state->by_duration)
        vec_sort_with(&state->order, compare_durations, steps);
    pane->list.count = state->order.count;
    pane->list.cursor = 0;
    for (size_t row = 0; row < pane->list.count; row++)
        pane->list.cursor = index_at(pane, row) == selected ? row : pane->list.cursor;
    pane_go_to_row(pane, pane->list.cursor);
}

static void close_pane(struct pane *pane)
{
    struct steps_state *state = pane->state;
    step_list_free(&state->list);
    vec_free(&state->order);
    bytes_free(&state->excess);
}

static void select_row(struct pane *pane)
{
    const struct main_step *step = step_at(pane, pane->list.cursor);
    const struct model *model = pane->view->model;
    const struct main_steps *steps = &((const struct steps_state *)pane->state)->list.steps;
    pane->view->selection =
        (struct selection){.site = model_context(model, steps->anchor)->site,
                           .track = step->slowest,
                           .at = MAX(step->when.start, step->slowest_when.start)};
}

/* Where steps share a column, it shows the longest. */
static void draw_chart(const struct pane *pane, struct area area)
{
    const struct step_list *list = &((const struct steps_state *)pane->state)->list;
    const struct model *model = pane->view->model;
    const struct main_step *steps = list->steps.rows.items;
    const size_t count = list->steps.rows.count;
    uint64_t top = 0;
    for (size_t at = 0; at < count; at++)
        top = MAX(top, steps[at].duration);
    const struct area bars =
        area_columns(area_rows(area, 0, area.height - 1), MARGIN, area.width - MARGIN - 1);
    const size_t each = MIN((size_t)bars.width / MAX(count, (size_t)1), (size_t)WIDEST_BAR);
    const size_t width = each ? each * count : (size_t)bars.width;
    const size_t selected = index_at(pane, pane->list.cursor);
    draw_repeated(area, MARGIN, bars.height, (int)width, COLOUR_FAINT,
                  view_glyph(pane->view, GLYPH_RULE));
    int labelled = 0;
    int cursor = 0;
    for (size_t x = 0; x < width; x++) {
        const size_t first = x * count / width;
        const size_t end = MAX((x + 1) * count / width, first + 1);
        uint64_t longest = 0;
        for (size_t at = first; at < end; at++)
            longest = MAX(longest, steps[at].duration);
        const bool is_selected = first <= selected && selected < end;
        if (each < 3 || x % each != each - 1)
            draw_upright_bar(bars, (int)x, is_selected ? COLOUR_KEY : COLOUR_NEEDED,
                             count_scale(longest, top, 8 * bars.height));
        if (each && x % each)
            continue;
        cursor = is_selected ? (int)x : cursor;
        const struct label number = label_printf("%" PRIu64, steps[first].number);
        if (!is_selected && (int)x >= labelled && x + strlen(number.text) <= width &&
            !(first < selected && (selected * width / count) <= x + strlen(number.text)))
            labelled = draw_text(area, MARGIN + (int)x, bars.height, COLOUR_PLAIN, number.text) -
                       MARGIN + 4;
    }
    draw_text(area, MARGIN + cursor, bars.height, COLOUR_KEY, "^");
    draw_before(area, MARGIN - 2, 0, COLOUR_PLAIN, label_short_time(model, top).text);
    draw_glyph(area, MARGIN - 1, 0, COLOUR_FAINT, GLYPH_SCALE);
    draw_before(area, MARGIN - 2, bars.height, COLOUR_FAINT, "step");
}

static struct label label_number(const struct main_step *step)
{
    return step->count == 1 || step->count == UNKNOWN
               ? label_printf("%" PRIu64 "%s", step->number, step->count == 1 ? "" : "-")
               : label_printf("%" PRIu64 "-%" PRIu64, step->number, step->number + step->count - 1);
}

static void draw_row(const struct pane *pane, size_t row)
{
    const struct step_list *list = &((const struct steps_state *)pane->state)->list;
    const struct model *model = pane->view->model;
    const struct main_step *step = step_at(pane, row);
    const uint64_t peak = list->peaks[index_at(pane, row)];
    const double excess = 100 * ((double)step->duration / (double)MAX(list->median, 1) - 1);
    struct column_line line = {list_line(&pane->list, row), 1};
    put_column(&line, 10, list_style(&pane->list, row, COLOUR_PLAIN), label_number(step).text);
    put_column(&line, 9, COLOUR_PLAIN,
               label_short_time(model, model_time(model, step->when.start)).text);
    put_column(&line, 10, COLOUR_PLAIN,
               label_printf("%s%.32s", step->is_estimate ? "~" : "",
                            label_short_time(model, step->duration).text)
                   .text);
    put_column(&line, 11, excess >= 20 ? COLOUR_WARNING : COLOUR_PLAIN,
               step->duration == UNKNOWN ? "-" : label_printf("%+ld%%", lround(excess)).text);
    if (model->overview.peak_space)
        put_column(&line, 7, COLOUR_PLAIN, peak == UNKNOWN ? "-" : number_size_compact(peak).text);
    if (!label_slowest(model, step).text[0])
        return;
    put_column(&line, 10, COLOUR_PLAIN, label_short_time(model, step->all_work / step->ranks).text);
    put_column(&line, 10, COLOUR_PLAIN, label_short_time(model, step->most_work).text);
    draw_text(line.area, line.x + 2, 0, COLOUR_PLAIN, label_slowest(model, step).text);
}

static void draw(struct pane *pane, struct area area)
{
    const struct steps_state *state = pane->state;
    const struct step_list *list = &state->list;
    const struct model *model = pane->view->model;
    if (!pane->list.count) {
        struct bytes text = {0};
        step_list_append_definition(list, model, &text);
        pane_draw_empty(area, list->steps.rows.count ? "No step's slowest rank passes the filter."
                                                     : bytes_string(&text));
        bytes_free(&text);
        return;
    }
    const struct label steps = list->total == UNKNOWN
                                   ? label_printf("Steps")
                                   : number_counted(list->total, "step", "steps");
    draw_text(
        area, draw_text(area, 1, 0, COLOUR_HEADING, steps.text), 0, COLOUR_PLAIN,
        label_printf("  median %.24s, longest %.24s (step %" PRIu64 ")",
                     label_short_time(model, list->median).text,
                     label_short_time(model, list->steps.rows.items[list->longest].duration).text,
                     list->steps.rows.items[list->longest].number)
            .text);
    const int height = area.height > 8 && area.width > 2 * MARGIN ? area.height / 4 + 1 : 0;
    if (height)
        draw_chart(pane, area_rows(area, 1, height));

    struct column_line heading = {area_rows(area, height + 1, 1), 1};
    put_heading(&heading, 10, !state->by_duration, "step");
    put_heading(&heading, 9, false, "start");
    put_heading(&heading, 10, state->by_duration, "duration");
    put_heading(&heading, 11, false, "vs median");
    if (model->overview.peak_space)
        put_heading(&heading, 7, false, "peak");
    if (list->steps.ranks > 1) {
        put_heading(&heading, 10, false, "mean work");
        put_heading(&heading, 10, false, "most");
        draw_text(heading.area, heading.x + 2, 0, COLOUR_HEADING, "on");
    }
    for (size_t row = list_place(&pane->list, area_rows(area, height + 2, area.height));
         list_shows(&pane->list, row); row++)
        draw_row(pane, row);
}

static void describe(struct pane *pane, struct status *status)
{
    struct steps_state *state = pane->state;
    const size_t index = index_at(pane, pane->list.cursor);
    if (state->explained != index + 1) {
        state->excess.length = 0;
        step_list_append_excess(&state->list, pane->view->store, index, CAUSES_SHOWN,
                                &state->excess);
        state->explained = store_is_stopped(pane->view->store) ? 0 : index + 1;
    }
    step_list_append_definition(&state->list, pane->view->model, &status->lines[0]);
    if (state->excess.length)
        bytes_printf(&status->lines[1], "over a typical step: %s", bytes_string(&state->excess));
}

static void details(struct pane *pane, struct bytes *out)
{
    details_of_range(pane->view->store, step_at(pane, pane->list.cursor)->when, out);
}

static bool act(struct pane *pane, enum action action)
{
    struct steps_state *state = pane->state;
    const struct main_step *step = step_at(pane, pane->list.cursor);
    if (action == ACTION_ENTER) {
        view_show_in_timeline(pane->view, step->when);
    } else if (action == ACTION_RANGE) {
        pane->view->range = step->when;
        view_say(pane->view, "The other panes now show only step %s.", label_number(step).text);
    } else if (action == ACTION_LEFT || action == ACTION_RIGHT) {
        pane_act(pane, action == ACTION_LEFT ? ACTION_UP : ACTION_DOWN);
    } else if (action == ACTION_SORT) {
        state->by_duration = !state->by_duration;
        refresh(pane);
    } else {
        return false;
    }
    return true;
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    return strcmp(label_number(step_at(pane, row)).text, pattern) == 0 ||
           (!strchr("0123456789", *pattern) &&
            text_matches(label_slowest(pane->view->model, step_at(pane, row)).text, pattern));
}

static const struct key_hint hints[] = {
    {ACTION_ENTER, ACTION_NONE, "go to"},
    {ACTION_RANGE, ACTION_NONE, "only this step"},
    {ACTION_PATH, ACTION_NONE, "critical path"},
    {ACTION_SORT, ACTION_NONE, "sort"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_FILTER, ACTION_NONE, "filter"},
    {0},
};

const struct pane_type steps_pane = {
    .action = ACTION_STEPS,
    .title = "Steps",
    .legend =
        "The duration of each iteration of the main loop. Work is a rank's time outside "
        "communication: the others wait for the one with most. The last line names the scopes "
        "in which that rank took longer than in a typical step. A ~ is an estimate, or the mean "
        "of steps that the trace has only as totals. Search takes a step's number or a rank, and "
        "the filter a rank.",
    .hints = hints,
    .state_size = sizeof(struct steps_state),
    .needs_rows = true,
    .has_tab = has_tab,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = draw,
    .describe = describe,
    .details = details,
    .act = act,
    .matches = row_matches,
};
