/* Draws the Findings pane: the list and the explanation. */
#include "base/text.h"
#include "views/panes/findings/findings.h"
#include "views/text/labels.h"

enum {
    GAIN_END = 20,
    KIND_WIDTH = 19,
    EVIDENCE_WIDTH = 6,
    WIDEST_SUBJECT = 56,
    WIDEST_TEXT = 140,

    FEWEST_ROWS = 5,
    SHORTEST_TEXT = 4,
    LOWEST_CHART = 4, /* with its title */
    HIGHEST_CHART = 16
};

static void draw_peaks(const struct findings_view *list, struct area line)
{
    const struct forecast *forecast = &list->forecast;
    const char *dot = view_glyph(list->pane->view, GLYPH_DOT);
    struct bytes text = {0};
    bytes_append_string(&text,
                        number_counted(bundle_count(list->findings.items, list->findings.count),
                                       "finding", "findings")
                            .text);
    if (forecast->space) {
        bytes_printf(&text, " %s peak %s", dot,
                     number_size(model_space(list->model, forecast->space)->peak).text);
        if (forecast->fixes.count)
            bytes_printf(&text, " %s with %zu chosen %s", dot, forecast->fixes.count,
                         number_size(forecast->peak).text);
        if (forecast->peak_with_all < model_space(list->model, forecast->space)->peak)
            bytes_printf(&text, " %s with all %s", dot, number_size(forecast->peak_with_all).text);
    }
    draw_text(line, 1, 0, COLOUR_PLAIN, bytes_string(&text));
    bytes_free(&text);
}

/* Where the columns after the gain start. */
struct columns {
    int kind;
    int subject;
    int place;
    int evidence;
};

/* A bundle's row has a glyph before its subject, and its members are indented to match. */
static int indent_of(struct findings_row row)
{
    return row.length > 1 || row.is_member ? 2 : 0;
}

static struct columns lay_out(const struct findings_view *list, int width)
{
    const bool utf8 = list->pane->view->utf8;
    int subjects = (int)strlen("what");
    int places = (int)strlen("where");
    vec_each (const struct findings_row, row, &list->rows) {
        const struct finding shown =
            bundle_total(list->model, &list->findings.items[row->first], row->length);
        subjects = MAX(subjects, text_width(shown.subject.text, utf8) + indent_of(*row));
        places = MAX(places, text_width(label_location(list->model, shown.site).text, utf8));
    }
    struct columns columns = {.kind = GAIN_END + 2, .subject = GAIN_END + 2 + KIND_WIDTH};
    const int room = MAX(width - columns.subject - EVIDENCE_WIDTH, 0);
    places = MIN(places + 2, room / 2);
    columns.place = columns.subject + MIN(MIN(subjects + 2, (int)WIDEST_SUBJECT), room - places);
    columns.evidence = columns.place + places;
    return columns;
}

static void draw_heading(const struct columns *columns, struct area line)
{
    draw_before(line, GAIN_END, 0, COLOUR_HEADING, "gain");
    draw_text(line, columns->kind, 0, COLOUR_HEADING, "finding");
    draw_text(line, columns->subject, 0, COLOUR_HEADING, "what");
    draw_text(line, columns->place, 0, COLOUR_HEADING, "where");
    if (columns->evidence + (int)strlen("evidence") <= line.width)
        draw_text(line, columns->evidence, 0, COLOUR_HEADING, "evidence");
}

static void draw_row(const struct findings_view *list, const struct columns *columns, size_t row,
                     struct area line)
{
    const struct findings_row shown = list->rows.items[row];
    const struct finding total =
        bundle_total(list->model, &list->findings.items[shown.first], shown.length);
    const struct finding *finding = &total;
    const cell_style plain = finding->minor ? COLOUR_FAINT : COLOUR_PLAIN;
    const int subject = columns->subject + indent_of(shown);
    if (findings_is_chosen(list, shown))
        draw_text(line, 1, 0, COLOUR_KEY, "x");
    /* A joint gain is shown only on the bundle's row. */
    if (!shown.is_member || !finding->group)
        draw_before(line, GAIN_END, 0, shown.is_member ? COLOUR_FAINT : plain,
                    finding_gain_label(list->model, finding).text);
    draw_text(line, columns->kind, 0, row == list->pane->list.cursor ? COLOUR_SELECTED_BAR : plain,
              findings_kind_label(list, shown).text);
    if (shown.length > 1)
        draw_glyph(line, columns->subject, 0, COLOUR_KEY,
                   list->choices[shown.first].open ? GLYPH_EXPANDED : GLYPH_COLLAPSED);
    const struct label place = label_location(list->model, finding->site);
    draw_within(line, subject, 0,
                (place.text[0] ? columns->place : columns->evidence) - subject - 1, plain,
                finding->subject.text);
    draw_within(line, columns->place, 0, columns->evidence - columns->place - 1, COLOUR_FAINT,
                place.text);
    draw_text(line, columns->evidence, 0, finding->caveat ? COLOUR_WARNING : plain,
              finding_evidence_name(finding));
}

static void draw_nothing(const struct findings_view *list, struct area area)
{
    const char *missing = label_missing_accesses(list->model);
    struct bytes text = {0};
    if (list->findings.count)
        bytes_append_string(&text, "No finding matches the filter.");
    else
        bytes_printf(&text, "No findings%s. %s", list->all ? "" : " that would gain 1% or more",
                     missing ? missing : "");
    pane_draw_empty(area, bytes_string(&text));
    bytes_free(&text);
}

static bool changes_footprint(const struct findings_view *list)
{
    vec_each (const struct finding, finding, &list->findings)
        if (finding->freed_intervals.count)
            return list->forecast.space != 0;
    return false;
}

void findings_draw(struct pane *pane, struct area area)
{
    struct findings_view *list = pane->state;
    if (pane->list.count == 0) {
        draw_nothing(list, area);
        return;
    }
    struct bytes text = {0};
    findings_explain_row(list, &text);
    const struct area text_columns = area_columns(area, 1, MIN(area.width - 2, (int)WIDEST_TEXT));
    const int text_needs =
        draw_paragraph(area_rows(text_columns, 0, 0), COLOUR_PLAIN, bytes_string(&text));

    /* The list keeps its height from row to row; a long text takes its room from the charts. */
    const int body = area.height - 2;
    const int lower = changes_footprint(list) ? body * 2 / 3 : body * 2 / 5;
    const int row_count = (int)MIN(pane->list.count, (size_t)MAX(body - lower, (int)FEWEST_ROWS));
    const struct area rows = area_rows(area, 2, row_count);
    const struct columns columns = lay_out(list, area.width);
    draw_peaks(list, area_rows(area, 0, 1));
    draw_heading(&columns, area_rows(area, 1, 1));
    for (size_t row = list_place(&pane->list, rows); list_shows(&pane->list, row); row++)
        draw_row(list, &columns, row, list_line(&pane->list, row));

    const int text_top = 2 + row_count + 1;
    const int room = area.height - text_top;
    /* A bundle's list of members is cut to fit the charts, since expanding its row shows them. */
    const bool is_head = list->rows.items[pane->list.cursor].length > 1;
    const int text_height = is_head && changes_footprint(list)
                                ? MIN(text_needs, MAX(room / 2, (int)SHORTEST_TEXT))
                                : text_needs;
    draw_paragraph(area_rows(text_columns, text_top, text_height), COLOUR_PLAIN,
                   bytes_string(&text));
    const int left = room - text_height;
    const int chart_height = MIN(left - (left > LOWEST_CHART), (int)HIGHEST_CHART);
    if (changes_footprint(list) && chart_height >= LOWEST_CHART)
        findings_draw_chart(list, area_rows(area, area.height - chart_height, chart_height));
    bytes_free(&text);
}
