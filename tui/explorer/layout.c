/* The frame around a pane: tabs, caveats, the status lines and the key bar. */
#include "base/text.h"
#include "tui/explorer/explorer.h"
#include "views/text/labels.h"

enum {
    NARROWEST_SCREEN = 40,
    LOWEST_SCREEN = 10,
    SHORTEST_TITLE = 8,
    FULL_WIDTH = 80 /* all that a pane needs */
};

/* How tabs are shortened as the screen narrows. No word is ever cut. */
struct tab_form {
    bool tight;           /* one space between tabs, not two */
    bool bare[MAX_PANES]; /* only the key */
};

static struct label tab_of(const struct explorer *explorer, const struct pane *pane,
                           const struct tab_form *form)
{
    const struct label key = keymap_keys(explorer->keymap, ACTION_NONE, pane->type->action, 1);
    if (pane->is_hidden)
        return (struct label){""};
    if (pane == explorer->active)
        return label_printf("[%s %s]", key.text, pane->type->title);
    const struct label text = form->bare[pane - explorer->panes]
                                  ? key
                                  : label_printf("%s %s", key.text, pane->type->title);
    if (pane == explorer->beside)
        return label_printf("(%s)", text.text);
    /* A tight tab still keeps its distance from a bracket that follows. */
    const struct pane *next = pane + 1;
    while (next < explorer->panes + explorer->pane_count && next->is_hidden)
        next++;
    const bool before_bracket = next == explorer->active || next == explorer->beside;
    return label_printf(" %s%s", text.text, form->tight && !before_bracket ? "" : " ");
}

static int tabs_width(const struct explorer *explorer, const struct tab_form *form)
{
    int width = 0;
    for (size_t at = 0; at < explorer->pane_count; at++)
        width += (int)strlen(tab_of(explorer, &explorer->panes[at], form).text);
    return width;
}

/* Drops the spacing first, then the trace's name, then all titles. */
static struct tab_form fit_tabs(const struct explorer *explorer, int width)
{
    const int beside_name = width - SHORTEST_TITLE - 2;
    struct tab_form form = {0};
    form.tight = tabs_width(explorer, &form) > beside_name;
    for (size_t at = explorer->pane_count; at-- > 0 && tabs_width(explorer, &form) > width;)
        form.bare[at] = true;
    return form;
}

static void draw_title(struct explorer *explorer, struct area line)
{
    const struct model *model = explorer->view.model;
    const struct tab_form form = fit_tabs(explorer, line.width);
    const int room = line.width - tabs_width(explorer, &form) - 2;
    int x = 0;
    if (room >= SHORTEST_TITLE)
        x = draw_within(line, 1, 0, room, COLOUR_HEADING,
                        model_string(model, model->overview.title)) +
            1;
    for (const struct pane *pane = explorer->panes; pane < explorer->panes + explorer->pane_count;
         pane++) {
        const int end = draw_text(line, x, 0, pane == explorer->active ? COLOUR_KEY : COLOUR_PLAIN,
                                  tab_of(explorer, pane, &form).text);
        explorer->tabs[pane - explorer->panes] = area_columns(line, x, end - x);
        x = end;
    }
}

/* The range, tracks and filter go on the right, and the trace's caveats on the left. */
static void draw_rule(struct explorer *explorer, struct area line)
{
    const struct view *view = &explorer->view;
    const struct model *model = view->model;
    draw_repeated(line, 0, 0, line.width, COLOUR_FAINT, view_glyph(view, GLYPH_RULE));
    int end = line.width - 1;
    if (view->range.end != UNKNOWN) {
        const uint64_t length =
            model_time(model, view->range.end) - model_time(model, view->range.start);
        end = draw_before(line, end, 0, COLOUR_KEY,
                          label_printf(" range of %s ", label_time(model, length).text).text);
    }
    uint64_t chosen = 0;
    for (track_id id = 1; view->tracks && id < model->tracks.count; id++)
        chosen += view->tracks[id];
    if (chosen)
        end =
            draw_before(line, end, 0, COLOUR_KEY,
                        label_printf(" %s ", number_counted(chosen, "track", "tracks").text).text);
    if (explorer->active->filter.length)
        end = draw_before(
            line, end, 0, COLOUR_KEY,
            label_printf(" filter: %.20s ", bytes_string(&explorer->active->filter)).text);

    const char *caveats[MAX_CAVEATS];
    struct bytes text = {0};
    for (size_t at = 0, count = view->is_following ? 0 : label_caveats(model, caveats); at < count;
         at++)
        bytes_printf(&text, "%s %s ", at ? view_glyph(view, GLYPH_DOT) : "", caveats[at]);
    draw_within(line, 1, 0, end - 1, COLOUR_WARNING, bytes_string(&text));
    bytes_free(&text);
}

/* A line that is too long loses its middle: its end has the line number, or what to do. */
static void draw_status_line(struct area line, cell_style colour, const char *text)
{
    const int room = line.width - 1;
    if (text_width(text, line.canvas->utf8) <= room) {
        draw_text(line, 1, 0, colour, text);
        return;
    }
    const int head = room * 2 / 5;
    const struct area tail = area_columns(line, 1 + head, room);
    draw_within(line, 1, 0, head, colour, text);
    draw_before(tail, tail.width, 0, colour, text);
}

static void draw_status(struct explorer *explorer, struct area area)
{
    /* While a command is typed, a message lists its completions, or names its mistake. */
    if (explorer->prompt.purpose && explorer->view.message.length) {
        draw_paragraph(area_columns(area, 1, area.width), COLOUR_KEY,
                       bytes_string(&explorer->view.message));
        return;
    }
    struct status status = {.width = area.width - 1};
    if (pane_has_selection(explorer->active))
        explorer->active->type->describe(explorer->active, &status);
    draw_status_line(area_rows(area, 0, 1), COLOUR_PLAIN, bytes_string(&status.lines[0]));
    draw_within(area, 1, 1, status.width, COLOUR_PLAIN, bytes_string(&status.lines[1]));
    bytes_free(&status.lines[0]);
    bytes_free(&status.lines[1]);
}

struct label explorer_hint_keys(const struct explorer *explorer, const struct key_hint *hint)
{
    const enum action pane = explorer->active->type->action;
    const struct label first = keymap_keys(explorer->keymap, pane, hint->action, 1);
    return hint->partner ? label_printf("%s %s", first.text,
                                        keymap_keys(explorer->keymap, pane, hint->partner, 1).text)
                         : first;
}

static int hint_width(const struct explorer *explorer, const struct key_hint *hint)
{
    return (int)(strlen(explorer_hint_keys(explorer, hint).text) + 1 + strlen(hint->text)) + 2;
}

static int draw_hint(const struct explorer *explorer, const struct key_hint *hint, struct area line,
                     int x)
{
    const struct label keys = explorer_hint_keys(explorer, hint);
    if (!keys.text[0])
        return x;
    return draw_text(line, draw_text(line, x, 0, COLOUR_KEY, keys.text) + 1, 0, COLOUR_PLAIN,
                     hint->text) +
           2;
}

static void draw_key_bar(const struct explorer *explorer, struct area line)
{
    static const struct key_hint pager_hints[] = {
        {ACTION_DOWN, ACTION_UP, "scroll"}, {ACTION_BACK, ACTION_NONE, "back"}, {0}};
    const struct key_hint help = {ACTION_HELP, ACTION_NONE, "help"};
    const struct key_hint close = {ACTION_CLOSE, ACTION_NONE,
                                   explorer->pager.open ? "close" : "quit"};
    int x = draw_hint(explorer, &help, line, 1);
    for (const struct key_hint *hint = explorer->pager.open ? pager_hints
                                                            : pane_hints(explorer->active);
         hint->text; hint++)
        if (x + hint_width(explorer, hint) + hint_width(explorer, &close) - 2 <= line.width)
            x = draw_hint(explorer, hint, line, x);
    draw_hint(explorer, &close, line, x);
}

/* The first damage that a query has found in either store, or NULL. */
static const char *damage_found(const struct view *view)
{
    const char *damage = store_error(view->store);
    return damage || !view->baseline ? damage : store_error(view->baseline);
}

static void draw_bottom_line(struct explorer *explorer, struct area line)
{
    struct prompt *prompt = &explorer->prompt;
    if (prompt->purpose) {
        const int start = draw_text(line, 1, 0, COLOUR_KEY,
                                    label_printf("%s: ", action_name(prompt->purpose)).text);
        const struct area field = area_columns(line, start, line.width - start - 1);
        const int ahead =
            MIN(text_width(bytes_string(&prompt->tail), line.canvas->utf8), field.width / 3);
        const int end =
            MIN(text_width(bytes_string(&prompt->text), line.canvas->utf8), field.width - ahead);
        draw_before(field, end, 0, COLOUR_PLAIN, bytes_string(&prompt->text));
        draw_text(field, end, 0, COLOUR_PLAIN, bytes_string(&prompt->tail));
        draw_restyle(line, start + end, 0, 1, COLOUR_SELECTED_BAR);
    } else if (damage_found(&explorer->view)) {
        draw_status_line(line, COLOUR_WARNING, damage_found(&explorer->view));
    } else if (explorer->view.message.length) {
        draw_status_line(line, COLOUR_HEADING, bytes_string(&explorer->view.message));
    } else {
        draw_key_bar(explorer, line);
    }
}

/* Takes a second half from `*first` and returns it: beside it on a wide screen, else below it. */
static struct area split_area(struct area *first, bool with_rule)
{
    const struct area whole = *first;
    if (whole.width >= 2 * FULL_WIDTH) {
        const int middle = whole.width - MAX(whole.width * 2 / 5, (int)FULL_WIDTH);
        *first = area_columns(whole, 0, middle);
        for (int y = 0; y < whole.height; y++)
            draw_glyph(whole, middle, y, COLOUR_FAINT, GLYPH_LINE);
        return area_columns(whole, middle + 1, whole.width);
    }
    const int middle = (whole.height + 1) * 11 / 20;
    *first = area_rows(whole, 0, middle);
    if (with_rule)
        draw_repeated(whole, 0, middle, whole.width, COLOUR_FAINT,
                      glyph_text(GLYPH_RULE, whole.canvas->utf8));
    return area_rows(whole, middle + with_rule, whole.height);
}

static void draw_panes(struct explorer *explorer, struct area area)
{
    if (explorer->source_shown) {
        source_follow(&explorer->source, explorer->view.selection.site);
        source_draw(&explorer->source, split_area(&area, false));
    }
    explorer->active_area = area;
    if (explorer->beside) {
        const struct area second = split_area(&area, true);
        explorer->active_area = explorer->active_is_second ? second : area;
        explorer->beside_area = explorer->active_is_second ? area : second;
        explorer->beside->type->draw(explorer->beside, explorer->beside_area);
    }
    explorer->active->type->draw(explorer->active, explorer->active_area);
}

void explorer_draw(struct explorer *explorer, struct area screen)
{
    explorer->height = screen.height;
    if (screen.width < NARROWEST_SCREEN || screen.height < LOWEST_SCREEN) {
        draw_paragraph(
            screen, COLOUR_PLAIN,
            label_printf("catscope needs at least %dx%d.", NARROWEST_SCREEN, LOWEST_SCREEN).text);
        return;
    }
    draw_title(explorer, area_rows(screen, 0, 1));
    if (explorer->pager.open) {
        pager_draw(&explorer->pager, area_rows(screen, 1, screen.height - 3));
        draw_rule(explorer, area_rows(screen, screen.height - 2, 1));
    } else {
        draw_panes(explorer, area_rows(screen, 1, screen.height - FRAME_ROWS));
        draw_rule(explorer, area_rows(screen, screen.height - 4, 1));
        draw_status(explorer, area_rows(screen, screen.height - 3, 2));
    }
    draw_bottom_line(explorer, area_rows(screen, screen.height - 1, 1));
}
