#include "views/cycles/bars.h"

#include <math.h>

#include "base/alloc.h"
#include "base/text.h"

enum {
    SHORTEST_BAR = 18,
    WIDEST_NAME = 36,
    COLUMN_WIDTH = 7,
    TOTAL_WIDTH = 8,
    WIDEST_CORES = 13
};

struct part_look {
    const char *prefix; /* of the part's name; the first match is used */
    const char *mark;
    enum colour_role colour;
    const char *brief; /* column heading; NULL for the text after the name's last hyphen */
};

static const struct part_look *look_of(const char *name)
{
    static const struct part_look looks[] = {
        {"compute", "=", COLOUR_FUNCTION, "comp"},
        {"base", "=", COLOUR_FUNCTION, NULL},
        {"communication", "C", COLOUR_COMMUNICATION, "comm"},
        {"sync", "S", COLOUR_SYNC, NULL},
        {"imbalance", "I", COLOUR_LOOP, "imbal"},
        {"io", "O", COLOUR_PARALLEL, NULL},
        {"idle", ".", COLOUR_FAINT, NULL},
        {"descheduled", "x", COLOUR_CONDITIONAL, "desch"},
        {"branch", "B", COLOUR_CONDITIONAL, NULL},
        {"frontend", "F", COLOUR_REGION, "front"},
        {"ifetch", "F", COLOUR_REGION, NULL},
        {"itlb", "T", COLOUR_RUNTIME, NULL},
        {"dtlb", "T", COLOUR_RUNTIME, NULL},
        {"depend", "d", COLOUR_FUNCTION + 2, "dep"},
        {"issue", "p", COLOUR_FUNCTION + 1, NULL},
        {"backend", "E", COLOUR_LOOP + 1, "back"},
        {"core", "X", COLOUR_FUNCTION + 2, NULL},
        {"mem-l1", "1", COLOUR_KERNEL, NULL},
        {"mem-l2", "2", COLOUR_PARALLEL, NULL},
        {"mem-l3", "3", COLOUR_LOOP, NULL},
        {"mem-l4", "4", COLOUR_CONDITIONAL, NULL},
        {"mem-dram", "D", COLOUR_LOOP + 1, NULL},
        {"mem-store", "W", COLOUR_COMMUNICATION, NULL},
        {"mem", "M", COLOUR_SYNC, NULL},
        {"", "+", COLOUR_RUNTIME, NULL},
    };
    const struct part_look *look = looks;
    while (!slice_starts_with(slice_of(name), look->prefix))
        look++;
    return look;
}

static struct label brief_name(const char *name)
{
    const char *hyphen = strrchr(name, '-');
    const char *brief = look_of(name)->brief;
    if (brief)
        return label_printf("%.*s%.2s", hyphen ? 4 : COLUMN_WIDTH, brief, hyphen ? hyphen : "");
    return label_printf("%.*s", COLUMN_WIDTH - 1, hyphen ? hyphen + 1 : name);
}

/* Returns the largest nonzero part not yet `taken`, and marks it; scheme->count if none is left. */
static size_t take_largest(const struct cycle_stack_scheme *scheme, const struct cycle_stack *stack,
                           bool *taken)
{
    size_t largest = scheme->count;
    for (size_t part = 0; part < scheme->count; part++)
        if (!taken[part] && stack->parts[part] &&
            (largest == scheme->count || stack->parts[part] > stack->parts[largest]))
            largest = part;
    if (largest < scheme->count)
        taken[largest] = true;
    return largest;
}

void chart_make_room(struct chart *chart, const struct cycle_stack *stack, double length)
{
    chart->name_width = MAX(chart->name_width, text_width(stack->name.text, true));
    chart->longest = fmax(chart->longest, length);
}

void chart_arrange(struct chart *chart, const struct cycle_stack *typical, int width)
{
    chart->name_width = MIN(chart->name_width, MIN(width / 4, (int)WIDEST_NAME));
    chart->bar_x = 1 + chart->name_width + 1 + chart->values_width + 2;
    const int room = width - chart->bar_x - 1;
    const int fitting = MIN((room - SHORTEST_BAR) / COLUMN_WIDTH, (int)MAX_SHARE_COLUMNS);
    bool taken[MAX_PARTS] = {0};
    for (int count = 0; count < fitting; count++)
        take_largest(chart->scheme, typical, taken);
    chart->column_count = 0;
    for (size_t part = 0; part < chart->scheme->count; part++)
        if (taken[part])
            chart->columns[chart->column_count++] = part;
    chart->bar_width = room - (int)chart->column_count * COLUMN_WIDTH;
}

static int column_end(const struct chart *chart, size_t column)
{
    return chart->bar_x + chart->bar_width + (int)(column + 1) * COLUMN_WIDTH;
}

void chart_draw_heading(const struct chart *chart, struct area line, const char *names,
                        const char *values, const char *title, size_t marked)
{
    draw_within(line, 1, 0, chart->name_width, COLOUR_HEADING, names);
    draw_before(line, chart->bar_x - 2, 0, COLOUR_HEADING, values);
    draw_within(line, chart->bar_x, 0, chart->bar_width, COLOUR_FAINT, title);
    for (size_t column = 0; column < chart->column_count; column++) {
        const size_t part = chart->columns[column];
        draw_before(line, column_end(chart, column), 0,
                    COLOUR_HEADING | (part == marked ? STYLE_UNDERLINE : 0),
                    brief_name(chart->scheme->names[part]).text);
    }
}

void draw_cycle_stack_bar(const struct cycle_stack_scheme *scheme, const struct cycle_stack *stack,
                          struct area line)
{
    /* Rounding the running sum keeps the bar's length right. */
    double reached = 0;
    int x = 0;
    for (size_t part = 0; part < scheme->count; part++) {
        const struct part_look *look = look_of(scheme->names[part]);
        reached += cycle_stack_share(stack, part);
        const int end = (int)lround(reached * line.width);
        draw_repeated(line, x, 0, end - x, look->colour, look->mark);
        x = end;
    }
}

void chart_draw_row(const struct chart *chart, struct area line, const struct cycle_stack *stack,
                    double length, const char *values, cell_style name_style)
{
    draw_within(line, 1, 0, chart->name_width, name_style, stack->name.text);
    draw_before(line, chart->bar_x - 2, 0, COLOUR_PLAIN, values);
    const double filled = chart->longest > 0 ? fmin(length / chart->longest, 1) : 0;
    draw_cycle_stack_bar(
        chart->scheme, stack,
        area_columns(line, chart->bar_x, MAX((int)lround(filled * chart->bar_width), 1)));
    for (size_t column = 0; column < chart->column_count; column++) {
        const double share = cycle_stack_share(stack, chart->columns[column]);
        draw_before(line, column_end(chart, column), 0, share < 0.01 ? COLOUR_FAINT : COLOUR_PLAIN,
                    number_percent(100 * share).text);
    }
}

static struct label cores_of(const struct cycle_stack_row *row)
{
    struct bytes list = {0};
    core_set_append(&row->cores, &list);
    const struct label label =
        list.length <= WIDEST_CORES
            ? label_printf("%s", bytes_string(&list))
            : label_printf("%s cores", number_grouped(core_set_count(&row->cores)).text);
    bytes_free(&list);
    return label;
}

/* The texts before a bar. Without processor times it is only the first. */
static struct label totals_of(const struct chart *chart, const char *total, const char *processor,
                              const char *cores)
{
    if (chart->values_width == TOTAL_WIDTH)
        return label_printf("%s", total);
    return label_printf("%s %*s%*s", total, TOTAL_WIDTH, processor,
                        chart->values_width - 2 * TOTAL_WIDTH - 1,
                        chart->values_width > 2 * TOTAL_WIDTH + 1 ? cores : "");
}

struct chart chart_of_totals(const struct cycle_stacks *stacks, int width)
{
    struct chart chart = {&stacks->scheme, .name_width = (int)strlen("track"),
                          .values_width = TOTAL_WIDTH};
    size_t cores_width = 0;
    vec_each (const struct cycle_stack_row, row, &stacks->rows) {
        chart_make_room(&chart, &row->stack, (double)row->stack.total);
        if (row->cores.words.count)
            cores_width = MAX(cores_width, 1 + MAX(strlen(cores_of(row).text), strlen("cores")));
    }
    if (stacks->processor_time)
        chart.values_width += 1 + TOTAL_WIDTH + (int)cores_width;
    chart_arrange(&chart, &stacks->all, width);
    return chart;
}

struct label chart_totals_heading(const struct chart *chart)
{
    return totals_of(chart, "total", "running", "cores");
}

void chart_draw_total(const struct chart *chart, struct area line,
                      const struct cycle_stacks *stacks, const struct cycle_stack_row *row,
                      cell_style name_style)
{
    const struct cycle_stack *stack = row ? &row->stack : &stacks->all;
    const uint64_t running = row ? row->processor_time : stacks->processor_time;
    chart_draw_row(chart, line, stack, (double)stack->total,
                   totals_of(chart, scheme_amount(chart->scheme, stack->total).text,
                             running ? number_duration(running).text : "-",
                             row ? cores_of(row).text : "")
                       .text,
                   name_style);
}

/* Parts drawn with one character, such as the issue ports, share one entry: their prefix. */
static struct label legend_name(const struct cycle_stack_scheme *scheme,
                                const struct cycle_stack *typical, size_t part)
{
    const struct part_look *look = look_of(scheme->names[part]);
    struct label name = label_printf("%s", scheme->names[part]);
    for (size_t other = 0; other < scheme->count; other++) {
        if (other == part || !typical->parts[other] || look_of(scheme->names[other]) != look)
            continue;
        name = label_printf("%s", other < part ? "" : look->prefix[0] ? look->prefix : "other");
        break;
    }
    return name;
}

int draw_cycle_stack_legend(const struct cycle_stack_scheme *scheme,
                            const struct cycle_stack *typical, struct area area)
{
    int x = 1;
    int y = 0;
    for (size_t part = 0; part < scheme->count; part++) {
        const struct part_look *look = look_of(scheme->names[part]);
        const struct label name = scheme->unknown[part]
                                      ? label_printf("%s unknown", scheme->names[part])
                                      : legend_name(scheme, typical, part);
        if (!name.text[0] || (!typical->parts[part] && !scheme->unknown[part]))
            continue;
        const int width = 2 + text_width(name.text, true);
        if (x > 1 && x + width > area.width) {
            x = 1;
            y++;
        }
        draw_text(area, x, y, scheme->unknown[part] ? COLOUR_FAINT : look->colour,
                  scheme->unknown[part] ? "?" : look->mark);
        draw_text(area, x + 2, y, COLOUR_PLAIN, name.text);
        x += width + 2;
    }
    return y + 1;
}

void append_largest_parts(const struct cycle_stack_scheme *scheme, const struct cycle_stack *stack,
                          bool utf8, struct bytes *out)
{
    bool taken[MAX_PARTS] = {0};
    bool is_first = true;
    for (size_t part; (part = take_largest(scheme, stack, taken)) < scheme->count;) {
        if (!is_first)
            bytes_printf(out, " %s ", glyph_text(GLYPH_DOT, utf8));
        bytes_printf(out, "%s %s", scheme->names[part],
                     number_percent(100 * cycle_stack_share(stack, part)).text);
        is_first = false;
    }
}
