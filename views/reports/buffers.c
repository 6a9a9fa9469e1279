#include "views/reports/buffers.h"

#include <math.h>

#include "base/alloc.h"
#include "store/evidence.h"
#include "store/rows.h"
#include "views/data/counts.h"
#include "views/reports/report.h"
#include "views/text/labels.h"

static struct buffer_row row_of(const struct model *model, buffer_id id,
                                const struct buffer *buffer)
{
    const enum evidence evidence = buffer->access_evidence;
    const bool is_allocated = buffer->kind == BUFFER_ALLOCATED;
    const bool has_counts = evidence_has_events(evidence);
    const bool has_bytes = evidence == EVIDENCE_ALL || evidence == EVIDENCE_TOTALS ||
                           (evidence == EVIDENCE_STATIC && trace_has_addresses(model));
    const bool has_ratio = is_allocated && buffer->life_time && trace_shows_use(model);
    return (struct buffer_row){
        .buffer = id,
        .shown = id,
        .group = buffer->group,
        .name = buffer->name,
        .minor = buffer->minor,
        .allocations = is_allocated ? buffer->allocations : UNKNOWN,
        .bytes = buffer->bytes,
        .reads = has_counts ? buffer->reads : UNKNOWN,
        .writes = has_counts ? buffer->writes : UNKNOWN,
        .read_bytes = has_bytes ? buffer->read_bytes : UNKNOWN,
        .written_bytes = has_bytes ? buffer->written_bytes : UNKNOWN,
        .live_bytes = UNKNOWN,
        .live_at_peak = buffer->live_at_peak,
        .live_at_end = buffer->live_at_end,
        .members = 1,
        .least_size = buffer_size(buffer),
        .most_size = buffer_size(buffer),
        .total_size = buffer_size(buffer),
        .use_ratio =
            has_ratio ? 100.0 * (double)buffer->used_time / (double)buffer->life_time : NAN,
    };
}

struct buffer_row buffer_totals(const struct model *model, buffer_id id)
{
    return row_of(model, id, model_buffer(model, id));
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
static bool narrow_to(struct store *store, struct interval range, const struct buffer *buffer,
                      struct buffer_row *row)
{
    if (buffer->kind == BUFFER_ALLOCATED)
        count_allocations(store, range, row);
    row->use_ratio = NAN;
    struct series live = store_series(store, SERIES_BUFFER_LIVE, row->buffer, 0);
    const bool is_live =
        series_first_from(&live, range.start) < series_count_before(&live, range.end);
    return count_accesses(store, range, row) || is_live;
}

static uint64_t live_bytes(struct store *store, const struct query *query, buffer_id id,
                           const struct buffer *buffer)
{
    const struct model *model = store_model(store);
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

/* The runtime's own blocks stay in, so that the rows add up to the summary's totals. */
static bool is_listed(const struct query *query, const struct buffer *buffer)
{
    return !buffer->minor || buffer->kind == BUFFER_ALLOCATED || query->all;
}

static bool choose_row(struct store *store, const struct query *query, buffer_id id,
                       const struct buffer *buffer, struct buffer_row *row)
{
    *row = row_of(store_model(store), id, buffer);
    if (!is_listed(query, buffer) ||
        (query_is_ranged(query) && !narrow_to(store, query->range, buffer, row)))
        return false;
    if (query->live_at != LIVE_NOT_ASKED)
        row->live_bytes = live_bytes(store, query, id, buffer);
    if (row->live_bytes && buffer_is_unsized(buffer))
        row->live_bytes = UNKNOWN;
    return row->live_bytes != 0;
}

static void add_member(struct buffer_row *group, const struct buffer_row *member)
{
    uint64_t *const sums[] = {&group->allocations, &group->bytes,        &group->reads,
                              &group->writes,      &group->read_bytes,   &group->written_bytes,
                              &group->live_bytes,  &group->live_at_peak, &group->live_at_end,
                              &group->total_size};
    const uint64_t added[] = {member->allocations, member->bytes,        member->reads,
                              member->writes,      member->read_bytes,   member->written_bytes,
                              member->live_bytes,  member->live_at_peak, member->live_at_end,
                              member->total_size};
    for (size_t at = 0; at < COUNT_OF(sums); at++)
        *sums[at] = count_add(*sums[at], added[at]);
    group->members++;
    group->buffer = member->most_size > group->most_size ? member->buffer : group->buffer;
    group->shown = group->buffer;
    group->least_size = MIN(group->least_size, member->least_size);
    group->most_size = MAX(group->most_size, member->most_size);
    group->use_ratio = NAN;
}

/* It reads only the buffers of the chosen processes, and keeps none of them. */
static buffer_rows scan_buffers(struct store *store, const struct query *query, bool in_groups)
{
    const struct model *model = store_model(store);
    const bool only_highest = query->live_at == LIVE_AT_PEAK && !query->tracks;
    bool *is_chosen = query_processes(query, model);
    struct map row_of_group = {0};
    buffer_rows rows = {0};
    for (space_id space = 1; space < model->spaces.count && !store_is_stopped(store); space++) {
        if (!is_chosen[model_space(model, space)->process] ||
            (only_highest && space != model->overview.peak_space))
            continue;
        const struct buffer_range range = model_buffers_of(model, space);
        for (buffer_id id = range.first; id < range.end; id++) {
            struct buffer buffer;
            struct buffer_row row;
            model_read_row(model, TABLE_BUFFERS, id, &buffer);
            if (buffer.space != space || !choose_row(store, query, id, &buffer, &row))
                continue;
            const uint64_t earlier = map_get(&row_of_group, row.group);
            if (earlier && earlier <= rows.count) {
                add_member(&rows.items[earlier - 1], &row);
                continue;
            }
            vec_push(&rows, row);
            if (in_groups)
                map_set(&row_of_group, row.group, rows.count);
        }
    }
    free(is_chosen);
    map_free(&row_of_group);
    vec_sort(&rows, compare_rows);
    return rows;
}

buffer_rows buffers_compute(struct store *store, const struct query *query)
{
    return scan_buffers(store, query, false);
}

buffer_rows buffers_compute_groups(struct store *store, const struct query *query)
{
    if (query->tracks || query_is_ranged(query) || query->live_at != LIVE_NOT_ASKED)
        return scan_buffers(store, query, true);
    const struct model *model = store_model(store);
    buffer_rows rows = {0};
    for (buffer_group_id id = 1; id < model->buffer_groups.count; id++) {
        const struct buffer_group *group = model_buffer_group(model, id);
        struct buffer_row row = row_of(model, group->largest, &group->all);
        row.group = id;
        row.members = group->members;
        row.least_size = group->least_size;
        row.most_size = group->most_size;
        row.total_size = group->total_size;
        if (is_listed(query, &group->all))
            vec_push(&rows, row);
    }
    vec_sort(&rows, compare_rows);
    return rows;
}

static uint64_t mean_size(const struct buffer_row *row)
{
    return row->total_size == UNKNOWN ? UNKNOWN : row->total_size / MAX(row->members, 1U);
}

void buffer_row_append_spread(const struct model *model, const struct buffer_row *row,
                              struct bytes *out)
{
    if (row->members < 2)
        return;
    const process_id process = buffer_process(model, row->buffer);
    bytes_printf(out, "on %s %s: %s", number_grouped(row->members).text,
                 model_process(model, process)->rank == UNKNOWN ? "processes" : "ranks",
                 number_size(row->least_size).text);
    if (row->least_size == row->most_size)
        bytes_append_string(out, " each");
    else
        bytes_printf(out, " to %s, mean %s, most on %s", number_size(row->most_size).text,
                     number_size(mean_size(row)).text, label_process(model, process).text);
}

/* The report */

enum {
    BY_RANK,
    BY_BUFFER
};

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
    FORMULA,
    RANKS,
    LEAST,
    MEAN,
    MOST,
    LARGEST_RANK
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
    [RANKS] = {"ranks", "ranks", COLUMN_AMOUNT},
    [LEAST] = {"min_bytes", "min", COLUMN_BYTES},
    [MEAN] = {"mean_bytes", "mean", COLUMN_BYTES},
    [MOST] = {"max_bytes", "max", COLUMN_BYTES},
    [LARGEST_RANK] = {"max_rank", "on rank", COLUMN_NUMBER},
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
    values[RANKS] = value_number(row->members);
    values[LEAST] = value_number(row->least_size);
    values[MEAN] = value_number(mean_size(row));
    values[MOST] = value_number(row->most_size);
    values[LARGEST_RANK] = values[RANK];
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    const struct model *model = table->model;
    const bool in_groups = query->grouping == BY_BUFFER;
    const buffer_rows rows = (in_groups ? buffers_compute_groups : buffers_compute)(store, query);
    table_set_columns(table, columns, in_groups ? COUNT_OF(columns) : RANKS);
    if (in_groups)
        table->columns[RANK].key = NULL;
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
    .groupings = WORDS([BY_RANK] = "rank", [BY_BUFFER] = "buffer"),
    .build = build,
};
