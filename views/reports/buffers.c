#include "views/reports/buffers.h"

#include <math.h>

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/reports/report.h"
#include "views/text/labels.h"

struct buffer_row buffer_totals(const struct model *model, buffer_id id)
{
    const struct buffer *buffer = model_buffer(model, id);
    const enum evidence evidence = buffer->access_evidence;
    const bool is_allocated = buffer->kind == BUFFER_ALLOCATED;
    const bool has_counts = evidence_has_events(evidence);
    const bool has_bytes = evidence == EVIDENCE_ALL || evidence == EVIDENCE_TOTALS ||
                           (evidence == EVIDENCE_STATIC && trace_has_addresses(model));
    const bool has_ratio = is_allocated && buffer->life_time && trace_shows_use(model);
    return (struct buffer_row){
        .buffer = id,
        .minor = buffer->minor,
        .allocations = is_allocated ? buffer->allocations : UNKNOWN,
        .bytes = buffer->bytes,
        .reads = has_counts ? buffer->reads : UNKNOWN,
        .writes = has_counts ? buffer->writes : UNKNOWN,
        .read_bytes = has_bytes ? buffer->read_bytes : UNKNOWN,
        .written_bytes = has_bytes ? buffer->written_bytes : UNKNOWN,
        .live_bytes = UNKNOWN,
        .use_ratio =
            has_ratio ? 100.0 * (double)buffer->used_time / (double)buffer->life_time : NAN,
    };
}

static void restart(uint64_t *count)
{
    if (*count != UNKNOWN)
        *count = 0;
}

static bool count_accesses(struct store *store, struct interval range, struct buffer_row *row)
{
    restart(&row->reads);
    restart(&row->writes);
    restart(&row->read_bytes);
    restart(&row->written_bytes);
    struct series series = store_series(store, SERIES_ACCESSES, row->buffer, 0);
    const uint64_t first = series_count_before(&series, range.start);
    const uint64_t end = series_count_before(&series, range.end);
    union item item;
    for (uint64_t at = first; at < end && series_get(&series, at, &item); at++) {
        const uint64_t width = model_pattern(store_model(store), item.access.pattern)->width;
        uint64_t *count = item.access.write ? &row->writes : &row->reads;
        uint64_t *bytes = item.access.write ? &row->written_bytes : &row->read_bytes;
        *count = count_add(*count, item.access.weight);
        *bytes = count_add(*bytes, count_multiply(width, item.access.weight));
    }
    return end > first;
}

/* Counts the allocations that are made within the range. */
static void count_allocations(struct store *store, struct interval range, struct buffer_row *row)
{
    struct series series = store_series(store, SERIES_ALLOCATIONS, row->buffer, 0);
    if (series.root.count == 0) {
        row->allocations = row->bytes = UNKNOWN;
        return;
    }
    row->allocations = row->bytes = 0;
    const uint64_t end = series_count_before(&series, range.end);
    union item item;
    for (uint64_t at = series_count_before(&series, range.start);
         at < end && series_get(&series, at, &item); at++) {
        row->allocations = count_add(row->allocations, item.allocation.weight);
        row->bytes =
            count_add(row->bytes, count_multiply(item.allocation.size, item.allocation.weight));
    }
}

/* Returns whether the buffer is live or used at any time in the range. */
static bool narrow_to(struct store *store, struct interval range, struct buffer_row *row)
{
    if (model_buffer(store_model(store), row->buffer)->kind == BUFFER_ALLOCATED)
        count_allocations(store, range, row);
    row->use_ratio = NAN;
    struct series live = store_series(store, SERIES_BUFFER_LIVE, row->buffer, 0);
    const bool is_live =
        series_first_from(&live, range.start) < series_count_before(&live, range.end);
    return count_accesses(store, range, row) || is_live;
}

static uint64_t live_bytes(struct store *store, const struct query *query, buffer_id id)
{
    const struct model *model = store_model(store);
    const struct buffer *buffer = model_buffer(model, id);
    if (query->live_at == LIVE_AT_END)
        return buffer->live_at_end;
    /* Each space has its own peak; the trace's peak is that of the highest space. */
    if (query->live_at == LIVE_AT_PEAK)
        return query->tracks || buffer->space == model->overview.peak_space ? buffer->live_at_peak
                                                                            : 0;
    struct series series = store_series(store, SERIES_BUFFER_LIVE, id, 0);
    return level_at(&series, query->at);
}

static int compare_rows(const void *a, const void *b)
{
    const struct buffer_row *left = a;
    const struct buffer_row *right = b;
    return FIRST_ORDER(
        COMPARE(right->live_bytes, left->live_bytes), COMPARE(left->minor, right->minor),
        count_compare_descending(left->bytes, right->bytes), COMPARE(left->buffer, right->buffer));
}

buffer_rows buffers_compute(struct store *store, const struct query *query)
{
    const struct model *model = store_model(store);
    bool *is_chosen = query_processes(query, model);
    buffer_rows rows = {0};
    for (buffer_id id = 1; id < model->buffers.count; id++) {
        const struct buffer *buffer = model_buffer(model, id);
        struct buffer_row row = buffer_totals(model, id);
        /* The runtime's own blocks stay in, so that the rows add up to the summary's totals. */
        if ((buffer->minor && buffer->kind != BUFFER_ALLOCATED && !query->all) ||
            !is_chosen[buffer_process(model, id)] ||
            (query_is_ranged(query) && !narrow_to(store, query->range, &row)))
            continue;
        if (query->live_at != LIVE_NOT_ASKED)
            row.live_bytes = live_bytes(store, query, id);
        if (row.live_bytes && buffer_is_unsized(buffer))
            row.live_bytes = UNKNOWN;
        if (row.live_bytes)
            vec_push(&rows, row);
    }
    free(is_chosen);
    vec_sort(&rows, compare_rows);
    return rows;
}

/* The report */

enum {
    NAME,
    FILE_NAME,
    LINE,
    LIVE_BYTES,
    ALLOCATIONS,
    BYTES,
    READ_BYTES,
    WRITTEN_BYTES,
    READS,
    WRITES,
    USE_RATIO,
    KIND,
    SPACE,
    RANK,
    FUNCTION,
    INPUT,
    OUTPUT,
    CONDITIONAL,
    FORMULA
};

static const struct column columns[] = {
    [NAME] = {"name", "name", COLUMN_NAME},
    [FILE_NAME] = {"file", "where", COLUMN_FILE},
    [LINE] = {"line", NULL, COLUMN_NUMBER},
    [LIVE_BYTES] = {"live_bytes", "live", COLUMN_BYTES},
    [ALLOCATIONS] = {"allocations", "blocks", COLUMN_AMOUNT},
    [BYTES] = {"bytes", "bytes", COLUMN_BYTES},
    [READ_BYTES] = {"read_bytes", "read", COLUMN_BYTES},
    [WRITTEN_BYTES] = {"written_bytes", "written", COLUMN_BYTES},
    [READS] = {"reads", "reads", COLUMN_AMOUNT},
    [WRITES] = {"writes", "writes", COLUMN_AMOUNT},
    [USE_RATIO] = {"use_ratio", "in use", COLUMN_PERCENT},
    [KIND] = {"kind", NULL, COLUMN_TEXT},
    [SPACE] = {"space", "space", COLUMN_TEXT},
    [RANK] = {"rank", "rank", COLUMN_NUMBER},
    [FUNCTION] = {"function", NULL, COLUMN_NAME},
    [INPUT] = {"input", NULL, COLUMN_FLAG},
    [OUTPUT] = {"output", NULL, COLUMN_FLAG},
    [CONDITIONAL] = {"conditional", NULL, COLUMN_FLAG},
    [FORMULA] = {"formula", "bytes each", COLUMN_TEXT},
};

static void describe(const struct table *table, size_t index, struct value *values)
{
    const struct model *model = table->model;
    const struct buffer_row *row = (const struct buffer_row *)table->rows + index;
    const struct buffer *buffer = model_buffer(model, row->buffer);
    const struct site *place = model_site(model, buffer->place);
    const struct space *space = model_space(model, buffer->space);
    const bool in_footprint = buffer_is_in_footprint(buffer);
    values[NAME] = value_string(model, buffer->name);
    values[FILE_NAME] = value_string(model, place->file);
    values[LINE] = value_line(place->line);
    values[LIVE_BYTES] = value_number(row->live_bytes);
    values[ALLOCATIONS] = value_number(row->allocations);
    values[BYTES] = value_number(row->bytes);
    values[READ_BYTES] = value_number(row->read_bytes);
    values[WRITTEN_BYTES] = value_number(row->written_bytes);
    values[READS] = value_number(trace_confuses_modes(model) ? UNKNOWN : row->reads);
    values[WRITES] = value_number(trace_confuses_modes(model) ? UNKNOWN : row->writes);
    values[USE_RATIO] = value_real(row->use_ratio);
    values[KIND] = value_text(buffer_kind_name(buffer->kind));
    values[SPACE] = in_footprint && buffer->kind == BUFFER_GLOBAL
                        ? value_text("static")
                        : value_string(model, in_footprint ? space->name : 0);
    values[RANK] = value_number(model_process(model, space->process)->rank);
    values[FUNCTION] =
        value_string(model, place->function ? place->function
                                            : model_context_site(model, buffer->context)->function);
    values[INPUT] = value_flag(buffer->input);
    values[OUTPUT] = value_flag(buffer->output);
    values[CONDITIONAL] = value_flag(buffer->conditional);
    values[FORMULA] = value_string(model, place->formula);
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    const struct model *model = table->model;
    const buffer_rows rows = buffers_compute(store, query);
    table_set_columns(table, columns, COUNT_OF(columns));
    if (query->live_at == LIVE_NOT_ASKED)
        table->columns[LIVE_BYTES].key = NULL;
    if (!trace_is_static(model))
        table->columns[FORMULA].key = NULL;
    if (model->spaces.count <= 2)
        table->columns[SPACE].title = NULL;
    if (trace_has_addresses(model) && trace_has_every_access(model))
        table->columns[READS].title = table->columns[WRITES].title = NULL;
    table->rows = rows.items;
    table->row_count = rows.count;
    table->describe = describe;

    report_note(table, label_missing_allocations(model));
    if (rows.count == 0 && table->note.length == 0)
        report_note(table, "No buffer is live here.");
    if (rows.count && trace_has_heap_snapshots(model) && query->live_at == LIVE_NOT_ASKED)
        report_note(table, "Snapshots have no totals; --at peak shows what each buffer holds.");
    if (rows.count && trace_has_first_visits_only(model))
        report_note(
            table,
            "Only first visits are recorded, so a buffer without accesses may still be used.");
}

const struct report buffers_report = {
    .name = "buffers",
    .description = "the size, traffic and use of each buffer",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS | ACCEPTS_LIVE_AT,
    .build = build,
};
