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
    draw_stack_legend(&clustering->runs->scheme, &clustering->typical,
                      area_rows(area, count + 2, LEGEND_ROWS));
    print_canvas(&canvas, out);

    area = canvas_reset(&canvas, REPORT_WIDTH, PLOT_ROWS + MAX_PARTS + 4);
    cluster_draw_plot(clustering, area_rows(area, 1, PLOT_ROWS), SIZE_MAX);
    cluster_draw_loadings(clustering, area_rows(area, PLOT_ROWS + 2, area.height));
    print_canvas(&canvas, out);
    canvas_free(&canvas);
}

/* Appends an object with a figure for each part. */
static void append_by_part(const struct stack_scheme *scheme, const double *figures,
                           struct bytes *out)
{
    bytes_append_byte(out, '{');
    for (size_t part = 0; part < scheme->count; part++) {
        bytes_append_string(out, part ? ", " : "");
        text_append_json(out, scheme->names[part]);
        bytes_append_string(out, ": ");
        if (scheme->unknown[part])
            bytes_append_string(out, "null");
        else
            append_real(out, figures[part], "null");
    }
    bytes_append_byte(out, '}');
}

static void append_run_json(const struct clustering *clustering, size_t run, struct bytes *out)
{
    const struct runs *runs = clustering->runs;
    bytes_append_string(out, "{\"run\": ");
    text_append_json(out, runs->list.items[run].stack.name.text);
    bytes_printf(out, ", \"cluster\": %zu, \"scores\": [", clustering->cluster_of[run]);
    for (size_t at = 0; at < clustering->components.count; at++)
        bytes_printf(out, "%s%.15g", at ? ", " : "",
                     *reals_at(&clustering->components.scores, run, at));
    bytes_append_string(out, "], \"shares\": ");
    append_by_part(&runs->scheme, reals_at(&clustering->shares, run, 0), out);
    bytes_append_string(out, ", ");
    stack_append_json(&runs->scheme, &runs->list.items[run].stack, out);
    bytes_append_byte(out, '}');
}

static void append_json(const struct clustering *clustering, struct bytes *out)
{
    const struct stack_scheme *scheme = &clustering->runs->scheme;
    const struct principal_components *components = &clustering->components;
    const size_t count = clustering->shares.rows;
    bytes_printf(out,
                 "{\"basis\": \"%s\", \"scaling\": \"centred\", \"metric\": \"euclidean\", "
                 "\"linkage\": \"average\", \"clusters\": %zu,\n \"warnings\": ",
                 basis_name(scheme->basis), clustering->cluster_count);
    append_json_lines(out, bytes_slice(&clustering->warnings));
    bytes_append_string(out, ",\n \"principal_components\": [");
    for (size_t at = 0; at < components->count; at++) {
        bytes_printf(
            out, "%s\n  {\"variance\": %.15g, \"explained\": %.15g, \"loadings\": ", at ? "," : "",
            components->variances[at], components->variances[at] / components->total_variance);
        append_by_part(scheme, reals_at(&components->loadings, at, 0), out);
        bytes_append_byte(out, '}');
    }
    bytes_append_string(out, "],\n \"merges\": [");
    for (size_t at = 0; at + 1 < count; at++) {
        const struct merge *merge = &clustering->merges[at];
        bytes_printf(out,
                     "%s\n  {\"left\": %zu, \"right\": %zu, \"distance\": %.15g, \"size\": %zu}",
                     at ? "," : "", merge->left, merge->right, merge->distance, merge->size);
    }
    bytes_append_string(out, "],\n \"rows\": [");
    for (size_t run = 0; run < count; run++) {
        bytes_append_string(out, run ? ",\n  " : "\n  ");
        append_run_json(clustering, run, out);
    }
    bytes_append_string(out, "\n]}\n");
}

static void append_csv(const struct clustering *clustering, struct bytes *out)
{
    const struct runs *runs = clustering->runs;
    bytes_append_string(out, "run,cluster");
    for (size_t at = 0; at < clustering->components.count; at++)
        bytes_printf(out, ",pc%zu", at + 1);
    stack_append_csv_heading(&runs->scheme, out);
    for (size_t run = 0; run < runs->list.count; run++) {
        bytes_append_byte(out, '\n');
        text_append_csv(out, runs->list.items[run].stack.name.text);
        bytes_printf(out, ",%zu", clustering->cluster_of[run]);
        for (size_t at = 0; at < clustering->components.count; at++)
            bytes_printf(out, ",%.15g", *reals_at(&clustering->components.scores, run, at));
        stack_append_csv(&runs->scheme, &runs->list.items[run].stack, out);
    }
    bytes_append_byte(out, '\n');
}

void cluster_print(const struct clustering *clustering, enum table_style style, FILE *out)
{
    if (style == STYLE_TEXT) {
        print_text(clustering, out);
        return;
    }
    struct bytes text = {0};
    (style == STYLE_JSON ? append_json : append_csv)(clustering, &text);
    fputs(bytes_string(&text), out);
    bytes_free(&text);
}
