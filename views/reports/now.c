/* The now report. Its rows have lists, so it has a custom printer and no columns. */
#include "views/now/now.h"

#include "base/alloc.h"
#include "base/text.h"
#include "views/memory/exits.h"
#include "views/reports/report.h"
#include "views/table/print.h"
#include "views/text/labels.h"

enum {
    WIDTH = 132
};

static void build(struct store *store, const struct query *query, struct table *table)
{
    struct now *now = NEW(struct now);
    *now = now_compute(store_model(store), query);
    table->rows = now;
    table->row_count = now->rows.count;
}

static void release(struct table *table)
{
    now_free(table->rows);
}

/* A row's values for scripts. Texts may be NULL, and numbers UNKNOWN. */
struct facts {
    context_id stack;
    const char *call;
    uint64_t waiting;
    uint64_t since_call;
    const char *file;
    uint64_t line;
    uint64_t resident;
    const char *ending;
};

static struct facts facts_of(const struct model *model, const struct now_row *row)
{
    const struct thread_state state = row->state ? *row->state : (struct thread_state){0};
    const struct site *place = model_site(model, state.where.place);
    return (struct facts){
        .stack = state.where.context,
        .call = state.in_call
                    ? model_string(model, model_context_site(model, state.where.context)->name)
                    : NULL,
        .waiting = state.in_call ? row->lasted : UNKNOWN,
        .since_call = row->state && !state.in_call ? row->lasted : UNKNOWN,
        .file = null_if_empty(model_string(model, place->file)),
        .line = place->line ? place->line : UNKNOWN,
        .resident = row->resident ? row->resident : UNKNOWN,
        .ending = null_if_empty(
            ending_name(model_process(model, row->members.items[0])->exit_info.ending)),
    };
}

static const char *frame_name(const struct model *model, context_id stack, uint32_t depth)
{
    return model_string(model,
                        model_context_site(model, model_ancestor(model, stack, depth))->name);
}

static void put_row(const struct model *model, const struct now_row *row, struct json_writer *json)
{
    const struct facts facts = facts_of(model, row);
    json_printf(json, "\n  {ranks: [");
    vec_each (const process_id, id, &row->members)
        if (model_process(model, *id)->rank != UNKNOWN)
            json_printf(json, "%" PRIu64, model_process(model, *id)->rank);
    json_printf(json, "], processes: [");
    vec_each (const process_id, id, &row->members)
        if (model_process(model, *id)->rank == UNKNOWN)
            json_printf(json, "%s", label_process(model, *id).text);
    json_printf(json, "], stack: [");
    for (uint32_t depth = 1; depth <= model_context(model, facts.stack)->depth; depth++)
        json_printf(json, "%s", frame_name(model, facts.stack, depth));
    json_printf(json, "], call: %s, peer: %" PRIu64 ", tag: %" PRIu64 ", waiting: %" PRIu64,
                facts.call, row->peer, row->tag, facts.waiting);
    json_printf(json, "since_call: %" PRIu64 ", file: %s, line: %" PRIu64, facts.since_call,
                facts.file, facts.line);
    json_printf(json, "resident_bytes: %" PRIu64 ", ending: %s", facts.resident, facts.ending);
    json_put_raw(json, "stuck", row->is_stuck ? "true" : "false");
    if (!row->absentees) {
        json_printf(json, "missing: null}\n");
        return;
    }
    json_printf(json, "missing: [");
    vec_each (const uint64_t, rank, row->absentees)
        json_printf(json, "%" PRIu64, *rank);
    json_printf(json, "]}\n");
}

static void print_json(const struct now *now, size_t count, struct json_writer *json)
{
    json_printf(json, "{");
    waits_put_deadlock(now->model, &now->waits, json);
    json_put_lines(json, "notes", bytes_slice(&now->heading));
    json_printf(json, "\n rows: [");
    for (size_t at = 0; at < count; at++)
        put_row(now->model, &now->rows.items[at], json);
    json_printf(json, "]}");
}

static void append_csv_text(struct bytes *out, const char *text)
{
    bytes_append_byte(out, ',');
    text_append_csv(out, text ? text : "");
}

static void print_csv(const struct now *now, size_t count, FILE *out)
{
    struct bytes line = {0};
    struct bytes list = {0};
    fputs("ranks,stack,call,peer,tag,waiting,since_call,file,line,resident_bytes,ending,stuck\n",
          out);
    for (size_t at = 0; at < count; at++) {
        const struct now_row *row = &now->rows.items[at];
        const struct facts facts = facts_of(now->model, row);
        line.length = list.length = 0;
        now_append_members(now->model, row, SIZE_MAX, &list);
        text_append_csv(&line, bytes_string(&list));
        list.length = 0;
        for (uint32_t depth = 1; depth <= model_context(now->model, facts.stack)->depth; depth++)
            bytes_printf(&list, "%s%s", depth > 1 ? ";" : "",
                         frame_name(now->model, facts.stack, depth));
        append_csv_text(&line, bytes_string(&list));
        append_csv_text(&line, facts.call);
        append_csv_count(&line, row->peer);
        append_csv_count(&line, row->tag);
        append_csv_count(&line, facts.waiting);
        append_csv_count(&line, facts.since_call);
        append_csv_text(&line, facts.file);
        append_csv_count(&line, facts.line);
        append_csv_count(&line, facts.resident);
        append_csv_text(&line, facts.ending);
        fprintf(out, "%s,%s\n", bytes_string(&line), row->is_stuck ? "true" : "false");
    }
    bytes_free(&list);
    bytes_free(&line);
}

static void print_text(const struct now *now, size_t count, FILE *out)
{
    print_paragraphs(bytes_slice(&now->heading), 0, WIDTH, out);
    if (!count)
        return;
    fputc('\n', out);
    struct canvas canvas = {.utf8 = text_locale_is_utf8()};
    const struct now_columns columns = now_draw_columns(now, canvas_reset(&canvas, WIDTH, 1));
    for (size_t at = 0; at < count; at++)
        now_draw_row(now, &columns, &now->rows.items[at], print_canvas(&canvas, out), COLOUR_PLAIN);
    print_canvas(&canvas, out);
    canvas_free(&canvas);
}

static void print(struct store *store, const struct table *table, enum table_style style, FILE *out)
{
    (void)store;
    if (style == STYLE_JSON)
        print_json(table->rows, table->row_count, &(struct json_writer){.file = out});
    else
        (style == STYLE_CSV ? print_csv : print_text)(table->rows, table->row_count, out);
}

const struct report now_report = {
    .name = "now",
    .description = "where the ranks of a running or killed job are, and any deadlock",
    .accepts = ACCEPTS_TRACKS,
    .needs_only_status = true,
    .build = build,
    .print = print,
    .release = release,
};
