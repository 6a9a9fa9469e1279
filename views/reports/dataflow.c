/* The dataflow report: read-after-write dependences between scopes. */
#include "base/alloc.h"
#include "base/intern.h"
#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/reports/report.h"
#include "views/text/labels.h"

enum {
    BUFFER,
    FROM,
    FROM_FUNCTION,
    FROM_FILE,
    FROM_LINE,
    TO,
    TO_FUNCTION,
    TO_FILE,
    TO_LINE,
    BYTES,
    CARRIED,
    APPROXIMATE
};

static const struct column columns[] = {
    [BUFFER] = {"buffer", "buffer", COLUMN_NAME},
    [FROM] = {"from", "from", COLUMN_SCOPE},
    [FROM_FUNCTION] = {"from_function", NULL, COLUMN_NAME},
    [FROM_FILE] = {"from_file", "at", COLUMN_FILE},
    [FROM_LINE] = {"from_line", NULL, COLUMN_NUMBER},
    [TO] = {"to", "to", COLUMN_SCOPE},
    [TO_FUNCTION] = {"to_function", NULL, COLUMN_NAME},
    [TO_FILE] = {"to_file", "at", COLUMN_FILE},
    [TO_LINE] = {"to_line", NULL, COLUMN_NUMBER},
    [BYTES] = {"bytes", "bytes", COLUMN_BYTES},
    [CARRIED] = {"carried", "carried", COLUMN_FLAG},
    [APPROXIMATE] = {"approximate", NULL, COLUMN_FLAG},
};

/* Fills the four columns of one end of an edge. */
static void describe_end(const struct model *model, context_id context, struct value *values)
{
    const struct site *site = model_context_site(model, context);
    values[0] = value_string(model, site->name);
    values[1] = value_string(model, site->function);
    values[2] = value_string(model, site->file);
    values[3] = value_line(site->line);
}

static void describe(const struct table *table, size_t index, struct value *values)
{
    const struct edge *edge = (const struct edge *)table->rows + index;
    values[BUFFER] = value_string(table->model, model_buffer(table->model, edge->buffer)->name);
    describe_end(table->model, edge->from, &values[FROM]);
    describe_end(table->model, edge->to, &values[TO]);
    values[BYTES] = value_number(edge->bytes);
    values[BYTES].is_estimate = edge_is_estimate(table->model, edge);
    values[CARRIED] = value_flag(edge->carrier != 0);
    values[APPROXIMATE] = value_flag(edge->approximate);
}

static int compare_edges(const void *a, const void *b)
{
    const struct edge *left = a;
    const struct edge *right = b;
    return FIRST_ORDER(count_compare_descending(left->bytes, right->bytes),
                       COMPARE(left->first, right->first), COMPARE(left->carrier, right->carrier));
}

/* Edges that would print alike, as those of other ranks and callers do, are one row. */
static uint32_t row_number(struct intern *keys, const struct model *model, const struct edge *edge)
{
    return intern_add(keys, INTERN_WORDS(model_buffer(model, edge->buffer)->group,
                                         model_context(model, edge->from)->site,
                                         model_context(model, edge->to)->site, edge->carrier != 0));
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    const struct model *model = store_model(store);
    bool *is_chosen = query_processes(query, model);
    VEC(struct edge) rows = {0};
    struct intern keys = {0};
    bool approximate = false;
    model_each (const struct edge, edge, &model->edges) {
        if (edge->kind != EDGE_READ_AFTER_WRITE ||
            (model_buffer(model, edge->buffer)->minor && !query->all) ||
            !interval_overlaps((struct interval){edge->first, edge->last + 1}, query->range) ||
            !is_chosen[buffer_process(model, edge->buffer)])
            continue;
        const uint32_t number = row_number(&keys, model, edge);
        vec_extend(&rows, number);
        struct edge *row = &rows.items[number - 1];
        const uint64_t bytes = count_add(row->bytes, edge->bytes);
        *row = row->buffer ? *row : *edge;
        row->bytes = bytes;
        row->approximate |= edge->approximate;
        /* An edge keeps only its total, which a range cannot split. */
        if (edge->first < query->range.start || edge->last >= query->range.end)
            row->bytes = UNKNOWN;
        approximate = approximate || edge->approximate;
    }
    free(is_chosen);
    intern_free(&keys);
    vec_sort(&rows, compare_edges);

    table_set_columns(table, columns, COUNT_OF(columns));
    table->rows = rows.items;
    table->row_count = rows.count;
    table->describe = describe;

    const char *missing = label_missing_dataflow(model);
    if (rows.count == 0)
        report_note(table, missing ? missing : "Nothing that is written here is read here.");
    if (approximate)
        report_note(table,
                    trace_has_addresses(model)
                        ? "Some edges are approximate: their accesses are known only by their "
                          "bounds, or exceeded the shadow memory budget."
                        : "Without addresses, edges are per whole buffer, so some may not exist.");
}

const struct report dataflow_report = {
    .name = "dataflow",
    .description = "which scope reads what which other scope wrote",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS,
    .build = build,
};
