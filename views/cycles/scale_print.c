/* A scaling series as rows of the pane, text, JSON or CSV. */
#include <math.h>

#include "base/alloc.h"
#include "base/text.h"
#include "store/activity.h"
#include "views/cycles/scale.h"
#include "views/table/print.h"

#define VALUES "%6s %8s %6s %5s"

enum {
    VALUES_WIDTH = 28,
    GROWTHS_PRINTED = 8
};

static const char *const mode_names[] = {NULL, "strong", "weak", "size"};

static double length_of(const struct scale_step *step)
{
    return (double)step->run->stack.total * step->weight;
}

/* The run's cycle stack, named after the step's label. It borrows the parts. */
static struct cycle_stack labelled(const struct scale_step *step)
{
    struct cycle_stack stack = step->run->stack;
    stack.name = step->label;
    return stack;
}

struct chart scale_chart(const struct scaling *scaling, int width)
{
    struct chart chart = {&scaling->runs->scheme, .name_width = (int)strlen("run"),
                          .values_width = VALUES_WIDTH};
    vec_each (const struct scale_step, step, &scaling->steps) {
        const struct cycle_stack stack = labelled(step);
        chart_make_room(&chart, &stack, length_of(step));
    }
    chart_arrange(&chart, &scaling->typical, width);
    return chart;
}

void scale_draw_heading(const struct scaling *scaling, const struct chart *chart, struct area line)
{
    static const char *const titles[] = {"all cores", "strong scaling", "weak scaling", "shares"};
    const bool estimated = chart->scheme->basis == BASIS_ESTIMATED;
    const char *time = estimated ? "cycles" : "time";
    if (chart->scheme->basis == BASIS_TIMED && strcmp(chart->scheme->unit.text, "ns") != 0)
        time = "instr.";
    chart_draw_heading(
        chart, line, "run",
        label_printf(VALUES, scaling->mode == SCALE_SIZE ? "size" : "cores", time, "faster", "eff.")
            .text,
        label_printf("%s%s", estimated ? "estimated " : "", titles[scaling->mode]).text, MAX_PARTS);
}

static struct label label_count(double count)
{
    if (isnan(count))
        return label_printf("?");
    return count < 1e5 || count > 1e18 ? label_printf("%.5g", count)
                                       : number_compact((uint64_t)count);
}

static struct label label_length(const struct run *run)
{
    if (run->time == UNKNOWN)
        return label_printf("?");
    return run->scheme.basis == BASIS_TIMED || run->scheme.basis == BASIS_ESTIMATED
               ? scheme_amount(&run->scheme, run->time)
               : number_duration(run->time);
}

void scale_draw_step(const struct scaling *scaling, const struct chart *chart, size_t index,
                     struct area line, cell_style name_style)
{
    const struct scale_step *step = &scaling->steps.items[index];
    const struct cycle_stack stack = labelled(step);
    const struct label values = label_printf(
        VALUES, label_count(scaling->mode == SCALE_SIZE ? step->size : step->cores).text,
        label_length(step->run).text,
        isnan(step->speedup)
            ? "?"
            : label_printf("%.*f", step->speedup < 100 ? 2 : 0, step->speedup).text,
        isnan(step->efficiency) ? "?" : label_printf("%.0f%%", 100 * step->efficiency).text);
    chart_draw_row(chart, line, &stack, length_of(step), values.text, name_style);
}

void scale_append_growths(const struct scaling *scaling, size_t most, struct bytes *out)
{
    if (scaling->growths.count)
        bytes_append_string(out, "Growth, as a share of the last run:\n");
    for (size_t at = 0; at < MIN(most, scaling->growths.count); at++) {
        const struct growth *growth = &scaling->growths.items[at];
        bytes_printf(out, "%6s  %-14s %s\n", number_percent(100 * growth->share).text,
                     scaling->runs->scheme.names[growth->part],
                     scale_place_label(growth->place).text);
    }
}

static void print_text(const struct scaling *scaling, struct bytes *text, FILE *out)
{
    const struct chart chart = scale_chart(scaling, REPORT_WIDTH);
    struct canvas canvas = {.utf8 = text_locale_is_utf8()};
    const int count = (int)scaling->steps.count;
    const struct area area = canvas_reset(&canvas, REPORT_WIDTH, count + LEGEND_ROWS);
    scale_draw_heading(scaling, &chart, area);
    for (int y = 0; y < count; y++)
        scale_draw_step(scaling, &chart, (size_t)y, area_rows(area, 1 + y, 1), COLOUR_PLAIN);
    draw_cycle_stack_legend(chart.scheme, &scaling->typical,
                            area_rows(area, count + 2, LEGEND_ROWS));
    print_canvas(&canvas, out);
    canvas_free(&canvas);

    bytes_append_byte(text, '\n');
    bytes_append(text, bytes_slice(&scaling->diagnosis));
    bytes_append_string(text, scaling->growths.count ? "\n\n" : "\n");
    scale_append_growths(scaling, GROWTHS_PRINTED, text);
    print_paragraphs(bytes_slice(text), 0, REPORT_WIDTH, out);
}

static void put_step(const struct scaling *scaling, const struct scale_step *step,
                     struct json_writer *json)
{
    json_printf(json,
                "\n  {run: %s, label: %s, time: %" PRIu64
                ", cores: %g, size: %g, speedup: %g, efficiency: %g",
                step->run->stack.name.text, step->label.text, step->run->time, step->cores,
                step->size, step->speedup, step->efficiency);
    cycle_stack_put_members(&scaling->runs->scheme, &step->run->stack, json);
    json_printf(json, "}");
}

/* `scope` is used if the growth has no place; it may be "". */
static void put_growth(const struct scaling *scaling, struct growth growth, const char *scope,
                       struct json_writer *json)
{
    json_printf(json, "{component: %s, scope: %s, call: %s, location: %s, growth: %g}",
                scaling->runs->scheme.names[growth.part],
                null_if_empty(growth.place ? growth.place->stack.name.text : scope),
                null_if_empty(growth.place ? growth.place->call.text : ""),
                null_if_empty(growth.place ? growth.place->location.text : ""), growth.share);
}

static void print_json(const struct scaling *scaling, struct json_writer *json)
{
    const struct cycle_stack_scheme *scheme = &scaling->runs->scheme;
    const struct growth bottleneck = {scaling->bottleneck.part, scaling->where,
                                      scaling->bottleneck.share};
    const bool is_idle = scheme->basis == BASIS_TIMED && bottleneck.part == ACTIVITY_IDLE;
    json_printf(json, "{mode: %s, basis: %s, unit: %s,\n diagnosis: %s,\n bottleneck:",
                mode_names[scaling->mode], basis_name(scheme->basis), scheme->unit.text,
                scaling->diagnosis.data);
    if (bottleneck.share > 0)
        put_growth(scaling, bottleneck,
                   is_idle ? vec_last(&scaling->steps)->run->most_imbalanced.text : "", json);
    else
        json_printf(json, "null");
    json_printf(json, "\n ");
    json_put_lines(json, "warnings", bytes_slice(&scaling->warnings));
    json_printf(json, "\n growths: [");
    vec_each (const struct growth, growth, &scaling->growths) {
        json_printf(json, "\n  ");
        put_growth(scaling, *growth, "", json);
    }
    json_printf(json, "],\n rows: [");
    vec_each (const struct scale_step, step, &scaling->steps)
        put_step(scaling, step, json);
    json_printf(json, "\n]}");
}

static void append_csv(const struct scaling *scaling, struct bytes *out)
{
    bytes_append_string(out, "label,time,cores,size,speedup,efficiency");
    cycle_stack_append_csv_heading(&scaling->runs->scheme, out);
    vec_each (const struct scale_step, step, &scaling->steps) {
        const double values[] = {step->cores, step->size, step->speedup, step->efficiency};
        bytes_append_byte(out, '\n');
        text_append_csv(out, step->label.text);
        append_csv_count(out, step->run->time);
        for (size_t at = 0; at < COUNT_OF(values); at++)
            bytes_printf(out, isfinite(values[at]) ? ",%.15g" : ",", values[at]);
        cycle_stack_append_csv(&scaling->runs->scheme, &step->run->stack, out);
    }
    bytes_append_byte(out, '\n');
}

void scale_print(const struct scaling *scaling, enum table_style style, FILE *out)
{
    struct bytes text = {0};
    if (style == STYLE_TEXT) {
        print_text(scaling, &text, out);
    } else if (style == STYLE_JSON) {
        print_json(scaling, &(struct json_writer){.file = out});
    } else {
        append_csv(scaling, &text);
        fputs(bytes_string(&text), out);
    }
    bytes_free(&text);
}
