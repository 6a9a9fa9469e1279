/* The dataflow graph for Graphviz: one node per context, and arrows from writers to readers. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "views/export/export.h"
#include "views/reports/report.h"
#include "views/text/labels.h"

/* Within a label's quotes, Graphviz reads both backslash sequences and HTML entities. */
static void append_escaped(struct bytes *out, const char *text)
{
    for (struct slice rest = slice_of(text); rest.length;) {
        const uint32_t character = text_take_character(&rest);
        if (character == '"' || character == '\\')
            bytes_printf(out, "\\%c", (char)character);
        else if (character == '&')
            bytes_append_string(out, "&amp;");
        else
            text_append_character(out, text_is_control(character) ? '?' : character);
    }
}

static void append_label(struct bytes *out, const char *first_line, const char *second_line)
{
    bytes_append_string(out, "label=\"");
    append_escaped(out, first_line);
    bytes_append_string(out, *second_line ? "\\n" : "");
    append_escaped(out, second_line);
    bytes_append_byte(out, '"');
}

static void declare_once(struct export_job *job, context_id context, bool *declared)
{
    if (declared[context])
        return;
    declared[context] = true;
    const site_id site = model_context(job->model, context)->site;
    bytes_printf(&job->text, "  s%" PRIu32 " [", context);
    append_label(&job->text, label_scope(job->model, site).text,
                 label_location(job->model, site).text);
    bytes_append_string(&job->text, "];\n");
}

static void write_edge(struct export_job *job, const struct edge *edge)
{
    struct bytes *out = &job->text;
    bytes_printf(out, "  s%" PRIu32 " -> s%" PRIu32 " [", edge->from, edge->to);
    append_label(out, label_buffer(job->model, edge->buffer).text,
                 edge->bytes == UNKNOWN ? "" : number_size(edge->bytes).text);
    /* A loop-carried edge points backward, and must not affect the ranking of nodes. */
    if (edge->carrier)
        bytes_append_string(out, ", style=dashed, constraint=false");
    if (edge->approximate)
        bytes_append_string(out, ", arrowhead=empty");
    bytes_append_string(out, "];\n");
}

static void write_graph(struct export_job *job)
{
    const char *missing = label_missing_dataflow(job->model);
    if (missing) {
        error_set(job->error, "there is no dataflow to draw. %s", missing);
        return;
    }
    /* The report's rows are edges, so the two agree on which there are and on their bytes. */
    struct table table = {.model = job->model};
    report_named("dataflow")->build(job->store, job->query, &table);
    const struct edge *edges = table.rows;

    bool *declared = NEW_ARRAY(bool, job->model->contexts.count);
    bytes_append_string(&job->text, "digraph dataflow {\n"
                                    "  node [shape=box, fontname=\"sans-serif\"];\n"
                                    "  edge [fontname=\"sans-serif\", fontsize=10];\n");
    for (size_t at = 0; at < table.row_count && export_keep_going(job); at++) {
        declare_once(job, edges[at].from, declared);
        declare_once(job, edges[at].to, declared);
        write_edge(job, &edges[at]);
    }
    bytes_append_string(&job->text, "}\n");
    if (table.note.length)
        export_notice(job, "%s", bytes_string(&table.note));
    free(declared);
    table_free(&table);
}

const struct export_format dot_export = {
    .name = "dot",
    .description = "the dataflow graph, for Graphviz",
    .accepts = EXPORT_ACCEPTS_RANGE | EXPORT_ACCEPTS_TRACKS | EXPORT_ACCEPTS_ALL,
    .write = write_graph,
};
