/* Draws the Diff pane: the totals, then the changes. */
#include "views/diff/labels.h"
#include "views/panes/diff/diff.h"
#include "views/text/labels.h"

enum {
    METRIC_WIDTH = 10,
    AMOUNT_WIDTH = 12,
    PERCENT_WIDTH = 7,
    NARROWEST_WITH_BOTH_RUNS = 72,
    NARROWEST_WITH_PLACES = 100,
    PLACE_WIDTH = 22,
    REASON_COLUMN = 16,
    WIDEST = 140,
    FEWEST_ROWS = 4
};

/* The columns at which a line's parts start, or end for amounts; 0 for one that has no room. */
struct columns {
    int name_end;
    int place;
    int metric;
    int before_end;
    int after_end;
    int change_end;
    int percent_end;
};

static struct columns columns_for(int width)
{
    struct columns columns = {.percent_end = MIN(width, (int)WIDEST) - 1};
    columns.change_end = columns.percent_end - PERCENT_WIDTH;
    int x = columns.change_end - AMOUNT_WIDTH;
    if (width >= NARROWEST_WITH_BOTH_RUNS) {
        columns.after_end = x;
        columns.before_end = x - AMOUNT_WIDTH;
        x -= 2 * AMOUNT_WIDTH;
    }
    columns.metric = x -= METRIC_WIDTH - 1;
    if (width >= NARROWEST_WITH_PLACES)
        columns.place = x -= PLACE_WIDTH;
    columns.name_end = x - 1;
    return columns;
}

static void draw_amounts(const struct columns *columns, struct area line,
                         const struct change_labels *words, cell_style plain, cell_style changed)
{
    if (columns->before_end) {
        draw_before(line, columns->before_end, 0, plain, words->before.text);
        draw_before(line, columns->after_end, 0, plain, words->after.text);
    }
    draw_before(line, columns->change_end, 0, changed, words->change.text);
    draw_before(line, columns->percent_end, 0, changed, words->percent.text);
}

static cell_style colour_of_change(struct change change)
{
    if (change_size(change) == 0)
        return COLOUR_FAINT;
    return change_is_growth(change) ? COLOUR_WARNING : COLOUR_NEEDED;
}

/* Returns the number of rows that they take. */
static int draw_totals(const struct diff *diff, const struct columns *columns, struct area area)
{
    const struct model *before = diff->models[BEFORE];
    const int x = draw_text(area, 1, 0, COLOUR_HEADING, "against ");
    draw_within(area, x, 0, columns->metric + METRIC_WIDTH - x, COLOUR_HEADING,
                model_string(before, before->overview.title));
    draw_amounts(columns, area, &(struct change_labels){{"before"}, {"after"}, {"change"}, {""}},
                 COLOUR_HEADING, COLOUR_HEADING);
    int y = 1;
    for (enum diff_total total = 0; total < DIFF_TOTAL_COUNT && y < area.height; total++) {
        const struct change change = diff->totals[total];
        if (change.of[BEFORE] == UNKNOWN && change.of[AFTER] == UNKNOWN)
            continue;
        const struct area line = area_rows(area, y++, 1);
        const struct change_labels words = diff_total_labels(diff, total);
        const int end = draw_text(line, 3, 0, COLOUR_PLAIN, diff_total_title(diff, total).text);
        if (diff->why_not[total])
            draw_within(line, MAX(end + 1, (int)REASON_COLUMN), 0, line.width - REASON_COLUMN,
                        COLOUR_FAINT, diff->why_not[total]);
        else
            draw_amounts(columns, line, &words, COLOUR_PLAIN, colour_of_change(change));
    }
    if (diff->similarity.known && y < area.height)
        draw_within(area, 3, y++, area.width - 3, COLOUR_PLAIN,
                    diff_similarity_label(&diff->similarity).text);
    return y;
}

static void draw_heading(const struct diff_list *list, struct area line)
{
    static const char *const subjects[DIFF_KIND_COUNT + 1] = {
        [DIFF_FINDING] = "findings",
        [DIFF_SCOPE] = "scopes",
        [DIFF_BUFFER] = "buffers",
        [DIFF_KIND_COUNT] = "changes",
    };
    int x = draw_text(line, 1, 0, COLOUR_HEADING, subjects[list->only]);
    const char *order = list->order == METRIC_OCCURRENCES ? "count" : "share of their total";
    if (list->order < METRIC_OCCURRENCES)
        order = diff_metric_name(DIFF_SCOPE, list->order);
    x = draw_text(line, x, 0, COLOUR_FAINT,
                  label_printf(" (%s) by %s", number_grouped(list->rows.count).text, order).text);
    if (list->reversed)
        draw_glyph(line, x, 0, COLOUR_FAINT, GLYPH_MORE_ABOVE);
}

static void draw_row(const struct pane *pane, const struct columns *columns, size_t index,
                     struct area line)
{
    const struct diff_list *list = pane->state;
    const struct diff_row *row = list->rows.items[index];
    const enum diff_metric metric = diff_list_metric(list, row);
    const struct change_labels words = diff_metric_labels(&list->diff, row, metric);
    const cell_style colour = colour_of_change(row->metrics[metric]);
    const int room = MAX(columns->name_end - 3, 1);
    if (row->status == DIFF_ADDED || row->status == DIFF_REMOVED)
        draw_text(line, 1, 0, colour, row->status == DIFF_ADDED ? "+" : "-");
    draw_within(line, 3, 0, room, list_style(&pane->list, index, COLOUR_PLAIN),
                label_tail(diff_row_label(&list->diff, row, sizeof(struct label)), room).text);
    if (columns->place)
        draw_within(line, columns->place, 0, PLACE_WIDTH - 1, COLOUR_FAINT,
                    diff_row_location(&list->diff, row).text);
    draw_text(line, columns->metric, 0, COLOUR_FAINT, diff_metric_name(row->kind, metric));
    draw_amounts(columns, line, &words, COLOUR_PLAIN, colour);
}

void diff_pane_draw(struct pane *pane, struct area area)
{
    const struct diff_list *list = pane->state;
    const struct columns columns = columns_for(area.width);
    const int used =
        draw_totals(&list->diff, &columns, area_rows(area, 0, MAX(area.height - FEWEST_ROWS, 1)));
    const struct area rows = area_rows(area, used + 1, area.height);
    if (pane->list.count == 0) {
        pane_draw_empty(area_rows(area, used, area.height), pane->filter.length
                                                                ? "No change matches the filter."
                                                                : diff_why_no_rows(&list->diff));
        return;
    }
    draw_heading(list, area_rows(area, used, 1));
    for (size_t row = list_place(&pane->list, rows); list_shows(&pane->list, row); row++)
        draw_row(pane, &columns, row, list_line(&pane->list, row));
}
