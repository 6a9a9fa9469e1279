/* A clustering as text, JSON or CSV. */
#include <math.h>

#include "base/text.h"
#include "views/cycles/cluster.h"
#include "views/table/print.h"

enum {
    PLOT_ROWS = 20
};

static void print_text(const struct clustering *clustering, FILE *out)
{
    const int count = (int)clustering->shares.rows;
    struct canvas canvas = {.utf8 = text_locale_is_utf8()};
    struct area area = canvas_reset(&canvas, REPORT_WIDTH, count + LEGEND_ROWS);
    cluster_draw_tree(clustering, area, 0, SIZE_MAX);
    draw_cycle_stack_legend(&clustering->runs->scheme, &clustering->typical,
                            area_rows(area, count + 2, LEGEND_ROWS));
    print_canvas(&canvas, out);

    area = canvas_reset(&canvas, REPORT_WIDTH, PLOT_ROWS + MAX_PARTS + 4);
    cluster_draw_plot(clustering, area_rows(area, 1, PLOT_ROWS), SIZE_MAX);
    cluster_draw_loadings(clustering, area_rows(area, PLOT_ROWS + 2, area.height));
    print_canvas(&canvas, out);
    canvas_free(&canvas);
}

static void put_by_part(const struct cycle_stack_scheme *scheme, const char *key,
                        const double *values, struct json_writer *json)
{
    json_printf(json, "%s: {", key);
    for (size_t part = 0; part < scheme->count; part++)
        json_printf(json, "%s: %g", scheme->names[part],
                    scheme->unknown[part] ? NAN : values[part]);
    json_printf(json, "}");
}

static void put_run(const struct clustering *clustering, size_t run, struct json_writer *json)
{
    const struct runs *runs = clustering->runs;
    json_printf(json, "\n  {run: %s, cluster: %zu, scores: [",
                runs->list.items[run].stack.name.text, clustering->cluster_of[run]);
    for (size_t at = 0; at < clustering->components.count; at++)
        json_printf(json, "%g", *reals_at(&clustering->components.scores, run, at));
    json_printf(json, "]");
    put_by_part(&runs->scheme, "shares", reals_at(&clustering->shares, run, 0), json);
    cycle_stack_put_members(&runs->scheme, &runs->list.items[run].stack, json);
    json_printf(json, "}");
}

static void print_json(const struct clustering *clustering, struct json_writer *json)
{
    const struct cycle_stack_scheme *scheme = &clustering->runs->scheme;
    const struct principal_components *components = &clustering->components;
    const size_t count = clustering->shares.rows;
    json_printf(json, "{basis: %s, scaling: %s, metric: %s, linkage: %s, clusters: %zu,\n ",
                basis_name(scheme->basis), "centred", "euclidean", "average",
                clustering->cluster_count);
    json_put_lines(json, "warnings", bytes_slice(&clustering->warnings));
    json_printf(json, "\n principal_components: [");
    for (size_t at = 0; at < components->count; at++) {
        json_printf(json, "\n  {variance: %g, explained: %g", components->variances[at],
                    components->variances[at] / components->total_variance);
        put_by_part(scheme, "loadings", reals_at(&components->loadings, at, 0), json);
        json_printf(json, "}");
    }
    json_printf(json, "],\n merges: [");
    for (size_t at = 0; at + 1 < count; at++) {
        const struct merge *merge = &clustering->merges[at];
        json_printf(json, "\n  {left: %zu, right: %zu, distance: %g, size: %zu}", merge->left,
                    merge->right, merge->distance, merge->size);
    }
    json_printf(json, "],\n rows: [");
    for (size_t run = 0; run < count; run++)
        put_run(clustering, run, json);
    json_printf(json, "\n]}");
}

static void append_csv(const struct clustering *clustering, struct bytes *out)
{
    const struct runs *runs = clustering->runs;
    bytes_append_string(out, "run,cluster");
    for (size_t at = 0; at < clustering->components.count; at++)
        bytes_printf(out, ",pc%zu", at + 1);
    cycle_stack_append_csv_heading(&runs->scheme, out);
    for (size_t run = 0; run < runs->list.count; run++) {
        bytes_append_byte(out, '\n');
        text_append_csv(out, runs->list.items[run].stack.name.text);
        bytes_printf(out, ",%zu", clustering->cluster_of[run]);
        for (size_t at = 0; at < clustering->components.count; at++)
            bytes_printf(out, ",%.15g", *reals_at(&clustering->components.scores, run, at));
        cycle_stack_append_csv(&runs->scheme, &runs->list.items[run].stack, out);
    }
    bytes_append_byte(out, '\n');
}

void cluster_print(const struct clustering *clustering, enum table_style style, FILE *out)
{
    struct bytes text = {0};
    if (style == STYLE_TEXT)
        print_text(clustering, out);
    else if (style == STYLE_JSON)
        print_json(clustering, &(struct json_writer){.file = out});
    else
        append_csv(clustering, &text);
    fputs(bytes_string(&text), out);
    bytes_free(&text);
}
