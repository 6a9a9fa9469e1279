/* The GPU pane: a bar for each device, and a list of why they idle or who launches their work. */
#include "base/alloc.h"
#include "base/text.h"
#include "views/draw/stacked_bar.h"
#include "views/gpu/words.h"
#include "views/panes/pane.h"
#include "views/text/details.h"
#include "views/text/labels.h"

enum listing {
    LIST_CAUSES,
    LIST_GAPS,
    LIST_LAUNCHES,
    LIST_DEVICES,
    LISTING_COUNT
};

enum {
    NAME_WIDTH = 16,
    BUSY_PARTS = 5,
    PART_COUNT = BUSY_PARTS + IDLE_CAUSE_COUNT
};

static const struct bar_look looks[PART_COUNT] = {
    {"=", COLOUR_KERNEL, "compute"},
    {"#", COLOUR_PARALLEL, "both"},
    {"C", COLOUR_COMMUNICATION, "comm."},
    {"W", COLOUR_LOOP, "late rank"},
    {"M", COLOUR_REGION, "copy"},
    [BUSY_PARTS + IDLE_LAUNCH] = {"l", COLOUR_FAINT, "launch"},
    [BUSY_PARTS + IDLE_SYNC] = {"s", COLOUR_FAINT, "sync"},
    [BUSY_PARTS + IDLE_COPY] = {"c", COLOUR_FAINT, "copy"},
    [BUSY_PARTS + IDLE_RANK] = {"r", COLOUR_FAINT, "rank"},
    [BUSY_PARTS + IDLE_QUEUED] = {"q", COLOUR_FAINT, "queued"},
    [BUSY_PARTS + IDLE_UNKNOWN] = {"?", COLOUR_FAINT, "unknown"},
};

struct gpu_state {
    uint64_t query; /* a hash of that which the figures are of */
    struct gpu_figures figures;
    gpu_charges launches; /* read when they are first listed */
    enum listing listing;
    VEC(size_t) shown;
};

static const gpu_charges *charges_of(const struct gpu_state *state)
{
    if (state->listing == LIST_LAUNCHES)
        return &state->launches;
    return state->listing == LIST_GAPS ? &state->figures.gaps : &state->figures.idles;
}

static const struct gpu_charge *charge_at(const struct pane *pane, size_t row)
{
    const struct gpu_state *state = pane->state;
    return &charges_of(state)->items[state->shown.items[row]];
}

static struct label label_item(const struct pane *pane, size_t index)
{
    const struct gpu_state *state = pane->state;
    return state->listing == LIST_DEVICES
               ? gpu_label(pane->view->model, &state->figures, &state->figures.uses.items[index])
               : gpu_idle_label(pane->view->model, &charges_of(state)->items[index]);
}

static bool applies(const struct view *view)
{
    return trace_has_gpu_work(view->model);
}

static void close_pane(struct pane *pane)
{
    struct gpu_state *state = pane->state;
    gpu_figures_free(&state->figures);
    vec_free(&state->launches);
    vec_free(&state->shown);
}

static void refresh(struct pane *pane)
{
    struct gpu_state *state = pane->state;
    const struct view *view = pane->view;
    const struct query query = view_query(view);
    if (state->query != query_hash(&query, view->model)) {
        close_pane(pane);
        state->figures = gpu_compute(view->store, &query);
        state->query = query_hash(&query, view->model);
        pane->list.cursor = 0;
    }
    if (state->listing == LIST_LAUNCHES && !state->launches.count) {
        state->launches = gpu_launches(view->store, &query);
        gpu_group_by_place(view->model, &state->launches);
    }
    state->shown.count = 0;
    const size_t count =
        state->listing == LIST_DEVICES ? state->figures.uses.count : charges_of(state)->count;
    for (size_t index = 0; index < count; index++)
        if (pane_shows(pane, label_item(pane, index).text))
            vec_push(&state->shown, index);
    pane->list.count = state->shown.count;
    pane_go_to_row(pane, pane->list.cursor < pane->list.count ? pane->list.cursor : 0);
}

static void select_row(struct pane *pane)
{
    const struct gpu_state *state = pane->state;
    struct view *view = pane->view;
    if (state->listing == LIST_DEVICES) {
        const struct gpu_use *use =
            &state->figures.uses.items[state->shown.items[pane->list.cursor]];
        view->selection = (struct selection){.track = use->stream, .at = use->start};
        return;
    }
    const struct gpu_charge *charge = charge_at(pane, pane->list.cursor);
    view->selection = (struct selection){
        .context = charge->context,
        .site = gpu_line_behind(view->store, charge->context, charge->thread, charge->at),
        .track = charge->thread ? charge->thread : charge->stream,
        .at = charge->at};
}

static void split_span(const struct gpu_use *use, uint64_t parts[PART_COUNT])
{
    const uint64_t waiting = use->waiting == UNKNOWN ? 0 : use->waiting;
    const uint64_t exposed = use->communication - use->overlapped;
    const uint64_t busy[BUSY_PARTS] = {use->compute - use->overlapped, use->overlapped,
                                       exposed - MIN(exposed, waiting), waiting,
                                       use->busy - use->compute - exposed};
    memcpy(parts, busy, sizeof busy);
    memcpy(parts + BUSY_PARTS, use->idle, sizeof use->idle);
}

static void draw_device(const struct gpu_use *use, const char *name, cell_style style,
                        struct area line)
{
    uint64_t parts[PART_COUNT];
    split_span(use, parts);
    draw_within(line, 2, 0, NAME_WIDTH, style, name);
    struct column_line columns = {line, NAME_WIDTH + 1};
    put_column(&columns, 10, COLOUR_PLAIN,
               label_printf("%.8s busy", label_share(use->busy, gpu_span(use)).text).text);
    draw_stacked_bar(area_columns(line, columns.x + 1, line.width - columns.x - 2), parts, looks,
                     PART_COUNT);
}

/* Each device if they are few, else their sum; and then the key. Returns the rows that it takes. */
static int draw_overview(const struct pane *pane, struct area area)
{
    const struct gpu_state *state = pane->state;
    const struct gpu_figures *figures = &state->figures;
    const struct gpu_use all = gpu_total(figures);
    int y = 0;
    if (state->listing == LIST_DEVICES || figures->uses.count > (size_t)area.height / 4)
        draw_device(&all, number_counted(figures->uses.count, "device", "devices").text,
                    COLOUR_HEADING, area_rows(area, y++, 1));
    else
        vec_each (const struct gpu_use, use, &figures->uses)
            draw_device(use, gpu_label(pane->view->model, figures, use).text, COLOUR_HEADING,
                        area_rows(area, y++, 1));
    uint64_t parts[PART_COUNT];
    split_span(&all, parts);
    draw_bar_key(area_columns(area_rows(area, y++, 1), 2, area.width), parts, looks, PART_COUNT);

    struct bytes text = {0};
    gpu_append_sentences(pane->view->model, figures, &text);
    struct slice rest = bytes_slice(&text);
    /* The bars say what the first does. */
    for (slice_take_until(&rest, '\n'); rest.length && y < area.height / 2;) {
        struct bytes sentence = {0};
        bytes_assign(&sentence, slice_take_until(&rest, '\n'));
        y += draw_paragraph(area_columns(area_rows(area, y, area.height), 2, area.width - 3),
                            COLOUR_PLAIN, bytes_string(&sentence));
        bytes_free(&sentence);
    }
    bytes_free(&text);
    return y + 1;
}

static void draw_heading(enum listing listing, struct area line)
{
    struct column_line columns = {line, 1};
    put_heading(&columns, 10, true, listing == LIST_LAUNCHES ? "gpu time" : "idle");
    put_heading(&columns, 10, false,
                listing == LIST_GAPS     ? "from"
                : listing == LIST_CAUSES ? "gaps"
                                         : "launches");
    if (listing != LIST_LAUNCHES)
        put_heading(&columns, 9, false, "cause");
    draw_text(line, columns.x + 2, 0, COLOUR_HEADING,
              listing == LIST_LAUNCHES ? "launched by" : "the host is in");
}

static void draw_row(const struct pane *pane, size_t row)
{
    const struct gpu_state *state = pane->state;
    const size_t index = state->shown.items[row];
    const cell_style style = list_style(&pane->list, row, COLOUR_PLAIN);
    struct column_line line = {list_line(&pane->list, row), 1};
    if (state->listing == LIST_DEVICES) {
        draw_device(&state->figures.uses.items[index], label_item(pane, index).text, style,
                    line.area);
        return;
    }
    const struct gpu_charge *charge = charge_at(pane, row);
    put_column(&line, 10, COLOUR_PLAIN, number_duration(charge->time).text);
    put_column(&line, 10, COLOUR_PLAIN,
               (state->listing == LIST_GAPS ? number_duration(charge->start)
                                            : number_compact(charge->count))
                   .text);
    if (state->listing != LIST_LAUNCHES)
        put_column(&line, 9, COLOUR_PLAIN, idle_cause_name(charge->cause));
    const struct label place =
        label_location(pane->view->model, gpu_line_behind(pane->view->store, charge->context,
                                                          charge->thread, charge->at));
    const int x = draw_within(line.area, line.x + 2, 0, line.area.width - line.x - 3, style,
                              label_item(pane, index).text);
    draw_within(line.area, x + 2, 0, line.area.width - x - 3, COLOUR_FAINT, place.text);
}

static void draw(struct pane *pane, struct area area)
{
    const struct gpu_state *state = pane->state;
    int y = state->figures.uses.count ? draw_overview(pane, area) : 0;
    if (!pane->list.count) {
        pane_draw_empty(area_rows(area, y, area.height),
                        pane->filter.length
                            ? "No row passes the filter."
                            : gpu_missing_rows(pane->view->model, state->listing == LIST_LAUNCHES,
                                               &state->figures));
        return;
    }
    if (state->listing != LIST_DEVICES)
        draw_heading(state->listing, area_rows(area, y++, 1));
    for (size_t row = list_place(&pane->list, area_rows(area, y, area.height));
         list_shows(&pane->list, row); row++)
        draw_row(pane, row);
}

static void describe(struct pane *pane, struct status *status)
{
    const struct gpu_state *state = pane->state;
    const struct view *view = pane->view;
    if (!pane->list.count)
        return;
    if (state->listing == LIST_DEVICES) {
        const struct gpu_figures one = {
            .uses = {&state->figures.uses.items[state->shown.items[pane->list.cursor]], 1, 1}};
        struct bytes text = {0};
        gpu_append_sentences(view->model, &one, &text);
        struct slice rest = bytes_slice(&text);
        for (size_t line = 0; line < COUNT_OF(status->lines); line++)
            bytes_assign(&status->lines[line], slice_take_until(&rest, '\n'));
        bytes_free(&text);
        return;
    }
    const struct gpu_charge *charge = charge_at(pane, pane->list.cursor);
    details_append_stack(view->model, charge->context, view->utf8, status->width,
                         &status->lines[0]);
    bytes_printf(&status->lines[1], "%s%s on %s, %s %s", charge->count > 1 ? "longest " : "",
                 number_duration(charge->longest).text,
                 label_device(view->model, charge->stream).text,
                 state->listing == LIST_LAUNCHES ? "in" : "before",
                 label_site(view->model, model_context(view->model, charge->work)->site).text);
}

static bool act(struct pane *pane, enum action action)
{
    struct gpu_state *state = pane->state;
    if (action == ACTION_GROUP) {
        state->listing =
            (state->listing + 1) % (state->figures.uses.count > 1 ? LISTING_COUNT : LIST_DEVICES);
        pane->list.cursor = 0;
        refresh(pane);
    } else if (action == ACTION_ENTER && pane->list.count) {
        struct interval when = {0};
        if (state->listing != LIST_DEVICES) {
            const struct gpu_charge *charge = charge_at(pane, pane->list.cursor);
            when = (struct interval){MIN(charge->at, charge->start),
                                     MAX(charge->at + 1, charge->start + charge->longest)};
        }
        view_show_in_timeline(pane->view, when);
    } else {
        return false;
    }
    return true;
}

static void details(struct pane *pane, struct bytes *out)
{
    if (pane->view->selection.context)
        details_of_scope(pane->view->store, pane->view->selection.context, NULL, out);
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    return text_matches(
        label_item(pane, ((const struct gpu_state *)pane->state)->shown.items[row]).text, pattern);
}

static const struct key_hint hints[] = {
    {ACTION_ENTER, ACTION_NONE, "go to"},   {ACTION_GROUP, ACTION_NONE, "causes, gaps, launches"},
    {ACTION_SOURCE, ACTION_NONE, "source"}, {ACTION_SEARCH, ACTION_NONE, "search"},
    {ACTION_FILTER, ACTION_NONE, "filter"}, {0},
};

const struct pane_type gpu_pane = {
    .action = ACTION_GPU,
    .title = "GPU",
    .legend = "Each device's time from its first work to its last. Small letters are idle time, by "
              "its cause: the host was late to launch, "
              "had waited in a synchronisation or a copy, or waited for another rank; or queued "
              "work had yet to start. "
              "\"both\" is communication that compute hides. The list has where the host was "
              "meanwhile, then the longest gaps, "
              "then who launches the work, and then each device.",
    .hints = hints,
    .state_size = sizeof(struct gpu_state),
    .applies = applies,
    .close = close_pane,
    .refresh = refresh,
    .select = select_row,
    .draw = draw,
    .describe = describe,
    .details = details,
    .act = act,
    .matches = row_matches,
};
