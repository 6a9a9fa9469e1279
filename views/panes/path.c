/* The critical path of a step or of the range: a lane for each track that it visits, and a list. */
#include "views/path/path.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "views/gpu/gpu.h"
#include "views/gpu/words.h"
#include "views/panes/pane.h"
#include "views/text/details.h"
#include "views/text/labels.h"

enum {
    TRACK_WIDTH = 22,
    SHARE_WIDTH = 6
};

struct lane {
    track_id track; /* 0 for all that have no lane of their own */
    uint64_t time;
};

struct path_state {
    uint64_t query; /* a hash of that which the rest is of */
    struct main_steps steps;
    const struct main_step *step; /* NULL if the path is of the range */
    struct path path;
    VEC(struct lane) lanes; /* the longest first */
    bool by_leg;
    VEC(const struct path_part *) shown;
};

static const struct path_part *part_at(const struct pane *pane, size_t row)
{
    return ((const struct path_state *)pane->state)->shown.items[row];
}

static bool part_matches(const struct model *model, const struct path_part *part,
                         const char *pattern)
{
    return text_matches(path_part_label(model, part).text, pattern) ||
           text_matches(path_kind_name(part->kind), pattern) ||
           text_matches(path_track_label(model, part->track).text, pattern);
}

static int compare_lanes(const void *a, const void *b)
{
    const struct lane *left = a;
    const struct lane *right = b;
    return FIRST_ORDER(COMPARE(right->time, left->time), COMPARE(left->track, right->track));
}

static void follow(struct pane *pane, const struct main_step *step)
{
    struct path_state *state = pane->state;
    const struct query query = view_query(pane->view);
    path_free(&state->path);
    state->step = step;
    state->path =
        step ? path_of_step(pane->view->store, step) : path_of_range(pane->view->store, &query);
    struct map lane_of_track = {0}; /* + 1 */
    state->lanes.count = 0;
    vec_each (const struct path_part, part, &state->path.scopes) {
        if (!map_get(&lane_of_track, part->track)) {
            vec_push(&state->lanes, (struct lane){.track = part->track});
            map_set(&lane_of_track, part->track, state->lanes.count);
        }
        state->lanes.items[map_get(&lane_of_track, part->track) - 1].time += part->time;
    }
    vec_sort(&state->lanes, compare_lanes);
    map_free(&lane_of_track);
    pane->list.cursor = 0;
}

static void list_rows(struct pane *pane)
{
    struct path_state *state = pane->state;
    state->shown.count = 0;
    vec_each (const struct path_part, part, state->by_leg ? &state->path.legs : &state->path.scopes)
        if (!pane->filter.length ||
            part_matches(pane->view->model, part, bytes_string(&pane->filter)))
            vec_push(&state->shown, part);
    pane->list.count = state->shown.count;
    pane_go_to_row(pane, pane->list.cursor < pane->list.count ? pane->list.cursor : 0);
}

static void refresh(struct pane *pane)
{
    struct path_state *state = pane->state;
    const struct view *view = pane->view;
    const struct query query = view_query(view);
    if (path_missing(view->model))
        return;
    const bool is_new = state->query != query_hash(&query, view->model);
    if (is_new) {
        vec_free(&state->steps.rows);
        if (!query_is_ranged(&query))
            state->steps = steps_find(view->store, &query);
        state->query = query_hash(&query, view->model);
    }
    if (is_new || (state->step && !interval_holds(state->path.when, view->selection.at)))
        follow(pane, path_choose_step(&state->steps, UNKNOWN,
                                      view->was_used ? view->selection.at : UNKNOWN));
    list_rows(pane);
}

static void close_pane(struct pane *pane)
{
    struct path_state *state = pane->state;
    vec_free(&state->steps.rows);
    path_free(&state->path);
    vec_free(&state->lanes);
    vec_free(&state->shown);
}

static void select_row(struct pane *pane)
{
    const struct path_part *part = part_at(pane, pane->list.cursor);
    pane->view->selection = (struct selection){
        .context = part->context,
        .track = part->track,
        .at = part->at,
        .site = gpu_line_behind(pane->view->store, part->context, part->track, part->at)};
}

/* A cell is as high as the part of its time that the path spends on the lane's track. */
static void draw_lane(const struct pane *pane, const struct lane *lane, size_t own_lanes,
                      struct area bar)
{
    const struct path_state *state = pane->state;
    const struct interval whole = state->path.when;
    const double cell = (double)(whole.end - whole.start) / bar.width;
    double *filled = NEW_ARRAY(double, (size_t)bar.width);
    vec_each (const struct path_part, leg, &state->path.legs) {
        bool is_drawn = leg->track == lane->track || !lane->track;
        for (size_t at = 0; !lane->track && at < own_lanes; at++)
            is_drawn = is_drawn && leg->track != state->lanes.items[at].track;
        const double start = (double)(leg->when.start - whole.start) / cell;
        const double end = (double)(leg->when.end - whole.start) / cell;
        for (int x = (int)start; is_drawn && x < end && x < bar.width; x++)
            filled[x] += MIN(end, x + 1) - MAX(start, x);
    }
    const struct path_part *selected = part_at(pane, pane->list.cursor);
    const int first = (int)((double)(selected->when.start - whole.start) / cell);
    const int last = (int)((double)(selected->when.end - 1 - whole.start) / cell);
    for (int x = 0; x < bar.width; x++)
        if (filled[x] > 1e-6)
            draw_glyph(bar, x, 0,
                       lane->track == selected->track && first <= x && x <= last ? COLOUR_KEY
                                                                                 : COLOUR_NEEDED,
                       glyph_of_eighths((int)(8 * filled[x] + 0.5)));
    free(filled);
}

/* Returns the rows that it takes. */
static int draw_lanes(const struct pane *pane, struct area area)
{
    const struct path_state *state = pane->state;
    const struct interval whole = state->path.when;
    const struct area bars = area_columns(area, TRACK_WIDTH + SHARE_WIDTH + 2,
                                          area.width - TRACK_WIDTH - SHARE_WIDTH - 3);
    if (bars.width <= 0 || area.height < 3)
        return 0;
    const size_t count = MIN(state->lanes.count, (size_t)area.height - 1);
    const size_t own_lanes = count - (count < state->lanes.count);
    struct lane rest = {.time = whole.end - whole.start};
    for (size_t at = 0; at < count; at++) {
        const struct lane lane = at < own_lanes ? state->lanes.items[at] : rest;
        struct column_line line = {area_rows(area, (int)at, 1), TRACK_WIDTH + 1};
        draw_within(line.area, 1, 0, TRACK_WIDTH, COLOUR_PLAIN,
                    (lane.track ? path_track_label(pane->view->model, lane.track)
                                : number_counted(state->lanes.count - at, "other", "others"))
                        .text);
        put_column(&line, SHARE_WIDTH, COLOUR_PLAIN,
                   label_share(lane.time, whole.end - whole.start).text);
        draw_lane(pane, &lane, own_lanes, area_rows(bars, (int)at, 1));
        rest.time -= lane.time;
    }
    const struct area axis = area_rows(bars, (int)count, 1);
    draw_repeated(axis, 0, 0, axis.width, COLOUR_FAINT, view_glyph(pane->view, GLYPH_RULE));
    draw_text(axis, 0, 0, COLOUR_FAINT,
              label_printf("%.32s ", number_duration(whole.start).text).text);
    draw_before(axis, axis.width, 0, COLOUR_FAINT,
                label_printf(" %.32s", number_duration(whole.end).text).text);

    return (int)count + 1;
}

static void draw_row(const struct pane *pane, size_t row)
{
    const struct path_state *state = pane->state;
    const struct model *model = pane->view->model;
    const struct path_part *part = part_at(pane, row);
    struct column_line line = {list_line(&pane->list, row), 1};
    put_column(&line, 9, COLOUR_PLAIN, number_duration(part->time).text);
    put_column(&line, 9, COLOUR_PLAIN,
               (state->by_leg
                    ? number_duration(part->when.start)
                    : label_share(part->time, state->path.when.end - state->path.when.start))
                   .text);
    put_column(&line, 9, COLOUR_PLAIN,
               part->kind == PATH_COMMUNICATION ? "comm." : path_kind_name(part->kind));
    const int name_width = line.area.width - line.x - TRACK_WIDTH - 3;
    draw_within(line.area, line.x + 2, 0, name_width, list_style(&pane->list, row, COLOUR_PLAIN),
                path_part_label(model, part).text);
    draw_within(line.area, line.x + name_width + 3, 0, TRACK_WIDTH - 1, COLOUR_FAINT,
                path_track_label(model, part->track).text);
}

static void draw(struct pane *pane, struct area area)
{
    const struct path_state *state = pane->state;
    if (!pane->list.count) {
        const char *missing = path_missing(pane->view->model);
        pane_draw_empty(area, missing                    ? missing
                              : state->path.scopes.count ? "No row passes the filter."
                                                         : "No chosen track works in this range.");
        return;
    }
    struct bytes kinds = {0};
    path_append_kinds(&state->path, &kinds);
    const int x = draw_text(area, 1, 0, COLOUR_HEADING,
                            state->step ? label_printf("Step %" PRIu64, state->step->number).text
                            : pane->view->range.end == UNKNOWN ? "Run"
                                                               : "Range");
    draw_within(area, x + 2, 0, area.width - x - 3, COLOUR_PLAIN, bytes_string(&kinds));
    bytes_free(&kinds);

    const int y = 1 + draw_lanes(pane, area_rows(area, 1, area.height / 3 + 1));
    struct column_line heading = {area_rows(area, y, 1), 1};
    put_heading(&heading, 9, !state->by_leg, "time");
    put_heading(&heading, 9, state->by_leg, state->by_leg ? "from" : "share");
    put_heading(&heading, 9, false, "kind");
    draw_text(heading.area, heading.x + 2, 0, COLOUR_HEADING,
              state->by_leg ? "its longest piece" : "name");
    draw_text(heading.area, area.width - TRACK_WIDTH, 0, COLOUR_HEADING, "track");
    for (size_t row = list_place(&pane->list, area_rows(area, y + 1, area.height));
         list_shows(&pane->list, row); row++)
        draw_row(pane, row);
}

static void describe(struct pane *pane, struct status *status)
{
    const struct view *view = pane->view;
    const struct path_part *part = part_at(pane, pane->list.cursor);
    const char *caveat = path_caveat(view->model);
    details_append_stack(view->model, part->context, view->utf8, status->width, &status->lines[0]);
    bytes_printf(&status->lines[1], "longest piece %s at %s  %s",
                 number_duration(part->longest).text, number_duration(part->at).text,
                 caveat ? caveat : label_location(view->model, view->selection.site).text);
}

static void details(struct pane *pane, struct bytes *out)
{
    details_of_range(pane->view->store, ((const struct path_state *)pane->state)->path.when, out);
}

static void go_to_neighbour(struct pane *pane, int direction)
{
    const struct path_state *state = pane->state;
    const struct main_step *steps = state->steps.rows.items;
    size_t at = state->step ? (size_t)(state->step - steps) : 0;
    do
        at += (size_t)direction;
    while (at < state->steps.rows.count && steps[at].count != 1);
    if (at < state->steps.rows.count)
        follow(pane, &steps[at]);
    else
        view_say(pane->view, "There is no %s step.", direction > 0 ? "later" : "earlier");
}

static bool act(struct pane *pane, enum action action)
{
    struct path_state *state = pane->state;
    if (action == ACTION_ENTER) {
        const struct path_part *part = part_at(pane, pane->list.cursor);
        view_show_in_timeline(pane->view, part->when);
        return true;
    }
    if (action == ACTION_GROUP) {
        state->by_leg = !state->by_leg;
        pane->list.cursor = 0;
    } else if (action == ACTION_LEFT || action == ACTION_RIGHT) {
        go_to_neighbour(pane, action == ACTION_LEFT ? -1 : 1);
    } else {
        return false;
    }
    list_rows(pane);
    return true;
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    return part_matches(pane->view->model, part_at(pane, row), pattern);
}

static const struct key_hint hints[] = {
    {ACTION_ENTER, ACTION_NONE, "go to"},    {ACTION_LEFT, ACTION_RIGHT, "step"},
    {ACTION_GROUP, ACTION_NONE, "in order"}, {ACTION_SOURCE, ACTION_NONE, "source"},
    {ACTION_FILTER, ACTION_NONE, "filter"},  {0},
};

const struct pane_type path_pane = {
    .action = ACTION_PATH,
    .title = "Path",
    .legend = "The critical path of the selected step, or of the range: the chain of work in which "
              "each piece had to end before the next "
              "could begin. Only what is on it can make the step shorter. A lane shows when the "
              "path is on a track. "
              "The list adds it up by scope, or has its legs in order. A step ends with the last "
              "GPU work that it launches.",
    .hints = hints,
    .state_size = sizeof(struct path_state),
    .needs_rows = true,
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
