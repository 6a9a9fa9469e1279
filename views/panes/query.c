/* The result of the latest SQL that was typed at the prompt. */
#include "base/text.h"
#include "store/evidence.h"
#include "views/data/scan.h"
#include "views/gpu/gpu.h"
#include "views/panes/pane.h"
#include "views/text/labels.h"

enum {
    NARROWEST_CUT = 32,
    ROWS_MEASURED = 200,
    GAP = 2
};

struct result_list {
    VEC(size_t) rows; /* that pass the filter */
    size_t first_column;
};

static const struct sql_value *values_at(const struct pane *pane, size_t row)
{
    return sql_row(&pane->view->result, ((const struct result_list *)pane->state)->rows.items[row]);
}

static bool values_match(const struct sql_rows *result, const struct sql_value *values,
                         const char *pattern)
{
    struct label room;
    for (size_t column = 0; column < result->names.count; column++)
        if (text_matches(sql_value_text(values[column], &room), pattern))
            return true;
    return false;
}

static void refresh(struct pane *pane)
{
    struct result_list *list = pane->state;
    const struct sql_rows *result = &pane->view->result;
    list->rows.count = 0;
    for (size_t row = 0; row < result->count; row++)
        if (values_match(result, sql_row(result, row), bytes_string(&pane->filter)))
            vec_push(&list->rows, row);
    pane->list.count = list->rows.count;
    pane->list.cursor = pane->list.cursor < pane->list.count ? pane->list.cursor : 0;
}

static void close_pane(struct pane *pane)
{
    vec_free(&((struct result_list *)pane->state)->rows);
}

/* The selected row's number in the first column with one of these names, or UNKNOWN. */
static uint64_t number_named(const struct pane *pane, const char *const *names)
{
    const struct sql_rows *result = &pane->view->result;
    for (size_t column = 0; column < result->names.count; column++) {
        const struct sql_value value = values_at(pane, pane->list.cursor)[column];
        if (value.type == SQL_INTEGER && value.integer >= 0 &&
            slice_is_any(slice_of(result->names.items[column]), names))
            return (uint64_t)value.integer;
    }
    return UNKNOWN;
}

/* The time that the selected row is about. Fails if it has none in the trace. */
static bool find_time(const struct pane *pane, struct interval *when)
{
    const struct model *model = pane->view->model;
    const uint64_t last = model_time(model, model->overview.end);
    const uint64_t start = number_named(pane, WORDS("ts", "start"));
    const uint64_t length = number_named(pane, WORDS("dur", "duration"));
    if (start > last || !trace_has_clock(model))
        return false;
    *when = (struct interval){start << model->overview.subtick_bits,
                              (start + (length == UNKNOWN ? 0 : MIN(length, last - start)))
                                  << model->overview.subtick_bits};
    return true;
}

/* Whether the selected row may be about a span, by its duration, name and depth if it has those. */
static bool describes(const struct pane *pane, const struct scan *scan)
{
    const struct model *model = pane->view->model;
    const struct sql_rows *result = &pane->view->result;
    const struct sql_value *values = values_at(pane, pane->list.cursor);
    const uint64_t length = number_named(pane, WORDS("dur", "duration"));
    const uint64_t depth = number_named(pane, WORDS("depth"));
    for (size_t column = 0; column < result->names.count; column++)
        if (values[column].type == SQL_TEXT && strcmp(result->names.items[column], "name") == 0 &&
            strcmp(values[column].text,
                   model_string(
                       model,
                       model_context_site(model, (context_id)scan->item.span.context)->name)) != 0)
            return false;
    return (depth == UNKNOWN || depth == scan->root.key.row) &&
           (length == UNKNOWN || length == model_time(model, scan->item.when.end) -
                                               model_time(model, scan->item.when.start));
}

static void select_row(struct pane *pane)
{
    struct view *view = pane->view;
    struct interval when;
    if (!find_time(pane, &when))
        return;
    const uint64_t track = number_named(pane, WORDS("track_id", "utid"));
    view->selection = (struct selection){
        .track = track < view->model->tracks.count ? (track_id)track : 0, .at = when.start};
    struct scan scan = view->selection.track
                           ? scan_of_owner(view->store, SERIES_SPANS, view->selection.track)
                           : scan_of(view->store, SERIES_SPANS);
    scan.starts = (struct interval){
        when.start, when.start + (UINT64_C(1) << view->model->overview.subtick_bits)};
    while (!view->selection.context && scan_next(&scan))
        if (describes(pane, &scan))
            view->selection = (struct selection){
                .context = (context_id)scan.item.span.context,
                .site = gpu_source_of(view->store, (context_id)scan.item.span.context,
                                      scan.root.key.owner, scan.item.when.start),
                .track = scan.root.key.owner,
                .at = scan.item.when.start};
}

/* Times and names are shown as in the other panes. */
static struct label cell_of(const struct pane *pane, size_t row, size_t column)
{
    const struct sql_value value = values_at(pane, row)[column];
    const struct slice name = slice_of(pane->view->result.names.items[column]);
    const bool is_time = slice_is_any(name, WORDS("ts", "ts_end", "start", "dur", "duration",
                                                  "inclusive", "self")) ||
                         slice_ends_with(name, "(dur)") || slice_ends_with(name, "_dur") ||
                         slice_ends_with(name, "_time");
    const double number = value.type == SQL_INTEGER ? (double)value.integer
                          : value.type == SQL_REAL  ? value.real
                                                    : -1;
    struct label room;
    if (is_time && trace_has_real_time(pane->view->model) && number >= 0 && number < 0x1p63)
        return number_duration((uint64_t)number);
    if (value.type == SQL_TEXT && slice_is(name, "name"))
        return label_short_name(value.text, sizeof room);
    return value.type == SQL_REAL ? label_printf("%.6g", value.real)
                                  : label_printf("%s", sql_value_text(value, &room));
}

static void draw_column(struct pane *pane, size_t column, struct area area, int *x)
{
    const struct sql_rows *result = &pane->view->result;
    const bool utf8 = pane->view->utf8;
    int width = text_width(result->names.items[column], utf8);
    bool has_text = false;
    const size_t first = pane->list.top / ROWS_MEASURED * ROWS_MEASURED;
    for (size_t row = first;
         row < pane->list.count && (row < first + ROWS_MEASURED || list_shows(&pane->list, row));
         row++) {
        width = MAX(width, text_width(cell_of(pane, row, column).text, utf8));
        has_text = has_text || values_at(pane, row)[column].type == SQL_TEXT;
    }
    if (column + 1 < result->names.count)
        width = MIN(width, MAX((int)NARROWEST_CUT, area.width / 3));
    if (!has_text && *x + width > area.width) { /* Part of a number would be another number. */
        *x = area.width + GAP + 1;
        return;
    }
    const int room = MIN(width, area.width - *x);
    const char *name = result->names.items[column];
    draw_within(area, *x + (has_text ? 0 : MAX(width - text_width(name, utf8), 0)), 0, room,
                COLOUR_HEADING, name);
    for (size_t row = pane->list.top; list_shows(&pane->list, row); row++) {
        const struct label cell = cell_of(pane, row, column);
        const cell_style usual =
            values_at(pane, row)[column].type == SQL_NULL ? COLOUR_FAINT : COLOUR_PLAIN;
        draw_within(list_line(&pane->list, row),
                    *x + (has_text ? 0 : width - text_width(cell.text, utf8)), 0, room,
                    *x == GAP ? list_style(&pane->list, row, usual) : usual, cell.text);
    }
    *x += width + GAP;
}

static void draw(struct pane *pane, struct area area)
{
    const struct result_list *list = pane->state;
    const struct sql_rows *result = &pane->view->result;
    if (!result->names.count) {
        struct bytes text = {0};
        bytes_append_string(&text,
                            "Type SQL at the command prompt, such as\n\n"
                            "select ts, dur, name from slice order by dur desc limit 20\n\n");
        sql_append_tables(&text);
        pane_draw_empty(area, bytes_string(&text));
        bytes_free(&text);
        return;
    }
    list_place(&pane->list, area_rows(area, 1, area.height));
    int x = GAP;
    size_t column = list->first_column;
    while (column < result->names.count && x < area.width)
        draw_column(pane, column++, area_columns(area, 0, area.width - 1), &x);
    if (list->first_column)
        draw_glyph(area, 0, 0, COLOUR_KEY, GLYPH_MORE_LEFT);
    if (column < result->names.count || x > area.width + GAP)
        draw_glyph(area, area.width - 1, 0, COLOUR_KEY, GLYPH_MORE_RIGHT);
}

static void describe(struct pane *pane, struct status *status)
{
    const struct sql_rows *result = &pane->view->result;
    if (!result->names.count)
        return;
    bytes_append(&status->lines[0], bytes_slice(&pane->view->statement));
    bytes_printf(&status->lines[1], "%s%s", result->has_more ? "The first " : "",
                 number_counted(result->count, "row", "rows").text);
    if (result->has_more)
        bytes_append_string(&status->lines[1], "; `catscope query` prints all");
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct sql_rows *result = &pane->view->result;
    struct label room;
    for (size_t column = 0; pane->list.count && column < result->names.count; column++)
        bytes_printf(out, "%s:\n%s\n", result->names.items[column],
                     sql_value_text(values_at(pane, pane->list.cursor)[column], &room));
}

static bool act(struct pane *pane, enum action action)
{
    struct result_list *list = pane->state;
    struct interval when;
    if (action == ACTION_ENTER && pane->list.count && find_time(pane, &when)) {
        select_row(pane);
        view_show_in_timeline(pane->view, when);
    } else if (action == ACTION_LEFT) {
        list->first_column -= list->first_column > 0;
    } else if (action == ACTION_RIGHT) {
        list->first_column += list->first_column + 1 < pane->view->result.names.count;
    } else {
        return false;
    }
    return true;
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    return values_match(&pane->view->result, values_at(pane, row), pattern);
}

static const struct key_hint hints[] = {
    {ACTION_COMMAND, ACTION_NONE, "SQL (Up: the last)"},
    {ACTION_ENTER, ACTION_NONE, "go to"},
    {ACTION_LEFT, ACTION_RIGHT, "columns"},
    {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_FILTER, ACTION_NONE, "filter"},
    {0},
};

const struct pane_type query_pane = {
    .action = ACTION_QUERY,
    .title = "Query",
    .legend =
        "The result of the last SQL at the command prompt. Entering a row with a column ts or "
        "start shows it in the timeline, and dur and track_id tell where more closely; any other "
        "row is shown whole. Columns such as dur, max(dur) and total_dur have units. `man "
        "catscope-query` has the tables.",
    .hints = hints,
    .state_size = sizeof(struct result_list),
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
