/* Draws the Access pane's rows. */
#include <math.h>

#include "base/alloc.h"
#include "base/text.h"
#include "store/evidence.h"
#include "views/findings/bundle.h"
#include "views/panes/access/access.h"
#include "views/text/labels.h"

enum {
    USE_CELLS = 4,
    LOWEST_WITH_PLOT = 12,
    TALLEST_PLOT = 22,
    WIDEST_NAME = 40,
    WIDEST_BUFFER = 24
};

enum column_id {
    NAME,
    TIME,
    BUFFER,
    PATTERN,
    LINE_USE,
    TRAFFIC,
    BANDWIDTH,
    MISSES,
    ACCESSES,
    VECTOR,
    INTENSITY,
    WHERE,
    COLUMN_COUNT
};

/* A narrow screen loses the last ones. Names get what is left. */
static const struct {
    const char *title;
    int width;
    bool is_text;
    enum access_order order;
} columns[COLUMN_COUNT] = {
    {"", 20, true, BY_NAME},
    {"time", 6, false, BY_TIME},
    {"buffer", 12, true, ACCESS_ORDER_COUNT},
    {"pattern", 13, true, ACCESS_ORDER_COUNT},
    {"line use", 10, false, BY_WASTE},
    {"traffic", 9, false, BY_TRAFFIC},
    {"GB/s", 6, false, ACCESS_ORDER_COUNT},
    {"misses", 8, false, BY_MISSES},
    {"accesses", 10, false, BY_ACCESSES},
    {"vector", 9, false, ACCESS_ORDER_COUNT},
    {"flop/B", 8, false, ACCESS_ORDER_COUNT},
    {"where", 30, true, ACCESS_ORDER_COUNT},
};

static bool has_column(const struct access_list *access, enum column_id column)
{
    switch (column) {
    case TIME:
        return access->times.of_context;
    case BUFFER:
        return access->grouping != IN_BUFFERS;
    case PATTERN:
        return !label_missing_classes(access->model);
    case LINE_USE:
    case TRAFFIC:
        return access->has_traffic;
    case BANDWIDTH:
        return access->has_traffic && access->times.is_real && !access->cache_levels;
    case MISSES:
        return access->cache_levels;
    case VECTOR:
    case INTENSITY:
        return trace_counts_flops(access->model) && access->grouping == IN_LOOPS;
    default:
        return true;
    }
}

/* A column that is left out has the width 0. */
static void lay_out(const struct access_list *access, int width, int widths[COLUMN_COUNT])
{
    int left = width - 1;
    for (enum column_id column = 0; column < COLUMN_COUNT; column++) {
        const bool is_spare = column > MISSES && access->has_traffic;
        widths[column] =
            has_column(access, column) &&
                    columns[column].width + (is_spare ? columns[NAME].width / 2 : 0) <= left
                ? columns[column].width
                : 0;
        left -= widths[column];
    }
    const int for_buffer = widths[BUFFER] ? MIN(left / 3, WIDEST_BUFFER - widths[BUFFER]) : 0;
    widths[BUFFER] += for_buffer;
    const int for_name = MIN(left - for_buffer, WIDEST_NAME - widths[NAME]);
    widths[NAME] += for_name;
    widths[WHERE] += widths[WHERE] ? left - for_buffer - for_name : 0;
}

static struct label pattern_of(const struct model *model, pattern_id id)
{
    const struct pattern *pattern = model_pattern(model, id);
    const int64_t stride = pattern_source_stride(pattern);
    if (pattern->access_class == CLASS_STRIDED && stride != NO_STRIDE)
        return label_printf("stride %s%.16s", stride < 0 ? "-" : "",
                            number_size_compact(number_magnitude(stride)).text);
    return pattern->access_class == CLASS_UNKNOWN
               ? label_pattern(model, id)
               : label_printf("%s", access_class_name(pattern->access_class));
}

static struct label figure_of(double value)
{
    return isfinite(value) && value > 0 ? label_printf("%.*f", value < 1 ? 2 : value < 100, value)
                                        : (struct label){""};
}

static struct label text_of(const struct access_list *access, const struct access_entry *entry,
                            enum column_id column, int width)
{
    const struct model *model = access->model;
    const struct access_row *sum = &entry->sum;
    const struct pattern *pattern = model_pattern(model, sum->pattern);
    const char *about = sum->is_estimate ? "~" : "";
    const double fetched = sum->traffic.fetched == UNKNOWN ? NAN : (double)sum->traffic.fetched;
    const site_id loop =
        entry->is_group && access->grouping == IN_LOOPS ? traffic_loop_of(model, pattern) : 0;
    switch (column) {
    case TIME:
        return entry->is_group && sum->time ? scope_times_share(&access->times, sum->time)
                                            : (struct label){""};
    case BUFFER:
        return buffer_names_label(&access->names, model,
                                  model_buffer(model, pattern->buffer)->group, width,
                                  access->pane->view->utf8);
    case PATTERN:
        return pattern_of(model, sum->pattern);
    case LINE_USE:
        return fetched > 0 ? label_printf("%.0f%%", traffic_line_use(sum->traffic))
                           : (struct label){""};
    case TRAFFIC:
        return fetched > 0
                   ? label_printf("%s%.16s", about, number_size_compact(sum->traffic.fetched).text)
                   : (struct label){""};
    case BANDWIDTH:
        return figure_of(entry->is_group && sum->time >= access->times.least_reliable
                             ? fetched / (double)sum->time
                             : NAN);
    case MISSES:
        return number_compact(sum->misses[0]);
    case ACCESSES:
        return sum->count == UNKNOWN
                   ? label_printf("?")
                   : label_printf("%s%.16s", about, number_compact(sum->count).text);
    case VECTOR:
        return entry->vector_bits ? label_printf("%u bit", (unsigned)entry->vector_bits)
                                  : label_printf("%s", entry->flops ? "scalar" : "");
    case INTENSITY:
        return figure_of((double)entry->flops / fetched);
    default:
        return label_tail(label_location(model, loop ? loop : pattern->site), width);
    }
}

static void draw_line_use(const struct access_entry *entry, struct area cell)
{
    const double use = traffic_line_use(entry->sum.traffic);
    for (int at = 0; !isnan(use) && at < USE_CELLS; at++) {
        const int eighths = (int)lround((use / 100 * USE_CELLS - at) * 8);
        draw_glyph(cell, 1 + at, 0,
                   eighths <= 0 ? COLOUR_FAINT
                   : use < 75   ? COLOUR_STRIDED
                                : COLOUR_LINEAR,
                   glyph_of_eighths(MIN(eighths, 6)));
    }
}

/* `entry` is NULL for the headings. */
static void draw_columns(const struct access_list *access, const struct access_entry *entry,
                         const int *widths, struct area line)
{
    static const cell_style colours[CLASS_COUNT] = {COLOUR_FAINT, COLOUR_CONSTANT, COLOUR_LINEAR,
                                                    COLOUR_STRIDED, COLOUR_INDIRECT};
    int x = 1 + widths[NAME];
    for (enum column_id column = TIME; column < COLUMN_COUNT; x += widths[column++]) {
        if (!widths[column])
            continue;
        const struct area cell = area_columns(line, x, widths[column]);
        struct label text = label_printf("%s", column == TIME ? scope_times_heading(&access->times)
                                                              : columns[column].title);
        cell_style style =
            COLOUR_HEADING | (access->order == columns[column].order ? STYLE_UNDERLINE : 0);
        if (entry) {
            text = text_of(access, entry, column, cell.width - 2);
            style = column == PATTERN
                        ? colours[model_pattern(access->model, entry->sum.pattern)->access_class]
                    : column == WHERE ? COLOUR_FAINT
                                      : COLOUR_PLAIN;
        }
        if (entry && column == LINE_USE)
            draw_line_use(entry, cell);
        if (columns[column].is_text)
            draw_within(cell, column == PATTERN ? 1 : 2, 0, cell.width, style, text.text);
        else
            draw_before(cell, cell.width, 0, style, text.text);
    }
}

static void draw_heading(const struct access_list *access, const int *widths, struct area line)
{
    static const char *const groupings[ACCESS_GROUPING_COUNT] = {"loop", "buffer", "function"};
    static const char *const orders[ACCESS_ORDER_COUNT] = {"waste",    "time",   "traffic",
                                                           "accesses", "misses", "name"};
    int x = draw_text(line, 1, 0, COLOUR_HEADING, groupings[access->grouping]);
    x = draw_text(line, x, 0, COLOUR_FAINT, label_printf(" by %s", orders[access->order]).text);
    if (access->reversed)
        draw_glyph(line, x, 0, COLOUR_FAINT, GLYPH_MORE_ABOVE);
    draw_columns(access, NULL, widths, line);
}

/* The first sentence of the advice, and its gain. */
static void draw_advice(struct access_list *access, struct area line)
{
    const struct finding *finding = access_finding(access);
    if (!finding)
        return;
    /* One change to a loop serves all its buffers. */
    const size_t rest = (size_t)(vec_last(&access->findings) - finding) + 1;
    const struct finding whole =
        bundle_total(access->model, finding,
                     access_selected(access)->is_group ? bundle_length(finding, rest) : 1);
    const char *end = strstr(finding->advice.data, ". ");
    const int x = draw_text(line, 1, 0, COLOUR_WARNING,
                            label_printf("%s, %.40s: ", finding_evidence_name(finding),
                                         finding_gain_label(access->model, &whole).text)
                                .text);
    struct bytes sentence = {0};
    bytes_append(&sentence,
                 (struct slice){finding->advice.data, end ? (size_t)(end + 1 - finding->advice.data)
                                                          : finding->advice.length});
    draw_within(line, x, 0, line.width, COLOUR_PLAIN, bytes_string(&sentence));
    bytes_free(&sentence);
}

void access_draw(struct pane *pane, struct area area)
{
    struct access_list *access = pane->state;
    if (pane->list.count == 0) {
        const char *missing = label_missing_accesses(access->model);
        pane_draw_empty(area,
                        missing ? missing : "No accesses are in the range and match the filter.");
        return;
    }
    const bool has_plot = trace_has_addresses(access->model) && area.height >= LOWEST_WITH_PLOT;
    const int below = has_plot ? MIN(area.height / 2, (int)TALLEST_PLOT) : 0;
    const int rows = (int)MIN(pane->list.count, (size_t)(area.height - 1 - below));
    int widths[COLUMN_COUNT];
    lay_out(access, area.width, widths);
    draw_heading(access, widths, area);
    for (size_t row = list_place(&pane->list, area_rows(area, 1, rows));
         list_shows(&pane->list, row); row++) {
        const uint32_t node = access->tree.rows.items[row];
        const struct area line = list_line(&pane->list, row);
        const int x = tree_draw_indent(&access->tree, node, line, 1, line.width);
        draw_text(line, x, 0, list_style(&pane->list, row, COLOUR_PLAIN),
                  access_label(access, &access->entries.items[node], 1 + widths[NAME] - x).text);
        draw_columns(access, &access->entries.items[node], widths, line);
    }
    if (!has_plot)
        return;
    const int height = MIN(area.height - rows - 3, (int)TALLEST_PLOT);
    access_draw_plot(access, area_rows(area, rows + 2, height));
    draw_advice(access, area_rows(area, rows + 2 + height, 1));
}
