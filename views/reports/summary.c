/* The summary for scripts: a table of one row, to which JSON adds the evidence and the repairs. */
#include "views/reports/summary.h"

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/memory/diagnosis.h"
#include "views/memory/out_of_memory.h"
#include "views/memory/resident.h"
#include "views/now/waits.h"
#include "views/reports/gpu.h"
#include "views/reports/messages.h"
#include "views/reports/report.h"
#include "views/text/labels.h"

enum {
    FORMAT,
    CLOCK,
    DURATION,
    TRACKS,
    EVENTS,
    SCOPES,
    SAMPLES,
    ALLOCATIONS,
    ACCESSES,
    READS,
    WRITES,
    PEAK_BYTES,
    PEAK_SPACE,
    PEAK_TIME,
    LOWEST_PEAK,
    USE_RATIO,
    REUSE_DISTANCE,
    MESSAGES,
    MESSAGE_BYTES,
    ASYNC_SPANS,
    MARKERS,
    COUNTERS,
    FLOWS,
    CUT,
    LIFETIMES_ASSUMED,
    RESIDENT_BYTES,
    PROCESSOR_TIME,
    STATIC_BYTES,
    ALLOCATED_PEAK,
};

static const struct column columns[] = {
    [FORMAT] = {"format", NULL, COLUMN_TEXT},
    [CLOCK] = {"clock", NULL, COLUMN_TEXT},
    [DURATION] = {"duration", NULL, COLUMN_TIME},
    [TRACKS] = {"tracks", NULL, COLUMN_AMOUNT},
    [EVENTS] = {"events", NULL, COLUMN_AMOUNT},
    [SCOPES] = {"scopes", NULL, COLUMN_AMOUNT},
    [SAMPLES] = {"samples", NULL, COLUMN_AMOUNT},
    [ALLOCATIONS] = {"allocations", NULL, COLUMN_AMOUNT},
    [ACCESSES] = {"accesses", NULL, COLUMN_AMOUNT},
    [READS] = {"reads", NULL, COLUMN_AMOUNT},
    [WRITES] = {"writes", NULL, COLUMN_AMOUNT},
    [PEAK_BYTES] = {"peak_bytes", NULL, COLUMN_BYTES},
    [PEAK_SPACE] = {"peak_space", NULL, COLUMN_TEXT},
    [PEAK_TIME] = {"peak_time", NULL, COLUMN_TIME},
    [LOWEST_PEAK] = {"min_peak_bytes", NULL, COLUMN_BYTES},
    [USE_RATIO] = {"median_use_ratio", NULL, COLUMN_PERCENT},
    /* The mean time between a block's accesses, not an LRU stack distance. */
    [REUSE_DISTANCE] = {"median_reuse_distance", NULL, COLUMN_REAL},
    [MESSAGES] = {"messages", NULL, COLUMN_AMOUNT},
    [MESSAGE_BYTES] = {"message_bytes", NULL, COLUMN_BYTES},
    [ASYNC_SPANS] = {"async_spans", NULL, COLUMN_AMOUNT},
    [MARKERS] = {"markers", NULL, COLUMN_AMOUNT},
    [COUNTERS] = {"counters", NULL, COLUMN_AMOUNT},
    [FLOWS] = {"flows", NULL, COLUMN_AMOUNT},
    [CUT] = {"cut", NULL, COLUMN_FLAG},
    [LIFETIMES_ASSUMED] = {"lifetimes_assumed", NULL, COLUMN_FLAG},
    [STATIC_BYTES] = {"static_bytes", NULL, COLUMN_BYTES},
    [ALLOCATED_PEAK] = {"allocated_peak_bytes", NULL, COLUMN_BYTES},
    [RESIDENT_BYTES] = {"resident_bytes", NULL, COLUMN_BYTES},
    [PROCESSOR_TIME] = {"processor_time", NULL, COLUMN_TIME},
};

static struct value number_if(bool known, uint64_t number)
{
    return value_number(known ? number : UNKNOWN);
}

static void describe_memory(const struct table *table, struct value *values)
{
    const struct model *model = table->model;
    const struct overview *overview = &model->overview;
    const struct space *space = model_space(model, overview->peak_space);
    const bool has_accesses = trace_has_accesses(model);
    values[ALLOCATIONS] = number_if(trace_has_allocations(model), overview->allocations);
    values[ACCESSES] = number_if(has_accesses, count_add(overview->reads, overview->writes));
    values[READS] = number_if(has_accesses && !trace_confuses_modes(model), overview->reads);
    values[WRITES] = number_if(has_accesses && !trace_confuses_modes(model), overview->writes);
    values[PEAK_BYTES] = value_number(space->peak);
    values[STATIC_BYTES] = number_if(trace_counts_static_arrays(model), space->static_bytes);
    values[ALLOCATED_PEAK] = number_if(overview->peak_space, space->peak - space->static_bytes);
    values[PEAK_SPACE] = value_text(((const struct label *)table->rows)->text);
    values[PEAK_TIME] = number_if(overview->peak_space && trace_has_clock(model),
                                  model_time(model, space->peak_at));
    values[RESIDENT_BYTES] = value_number(resident_highest(model));
    values[LOWEST_PEAK] = value_number(summary_lowest_peak(model));
    values[USE_RATIO] = value_real(overview->median_use_ratio);
    values[REUSE_DISTANCE] = value_real(overview->median_reuse_distance);
}

uint64_t summary_lowest_peak(const struct model *model)
{
    uint64_t lowest = model->overview.peak_space ? 0 : UNKNOWN;
    model_each (const struct space, space, &model->spaces)
        if (space->peak != UNKNOWN)
            lowest = MAX(lowest, space->lowest_peak);
    return lowest;
}

struct message_total summary_messages(const struct model *model)
{
    struct message_total total = {0};
    model_each (const struct message_total, pair, &model->message_totals)
        message_total_add(&total, pair);
    return total;
}

uint64_t summary_processor_time(const struct model *model)
{
    uint64_t time = model->processor_uses.count ? 0 : UNKNOWN;
    model_each (const struct processor_use, use, &model->processor_uses)
        time = count_add(time, use->running);
    return time;
}

static void describe(const struct table *table, size_t index, struct value *values)
{
    (void)index;
    const struct model *model = table->model;
    const struct overview *overview = &model->overview;
    const struct source *source = &overview->source;
    const struct message_total traffic = summary_messages(model);
    uint64_t counters = 0;
    model_each (const struct track, track, &model->tracks)
        counters += track->kind == TRACK_COUNTER && track->events;
    const bool has_scopes = source->scopes != EVIDENCE_NONE && source->scopes != EVIDENCE_SAMPLED &&
                            !source->counts_calls;

    values[FORMAT] = value_string(model, overview->format);
    values[CLOCK] = value_text(clock_name(source->clock));
    values[DURATION] = number_if(source->clock != CLOCK_NONE, model_time(model, overview->end));
    values[TRACKS] = value_number(overview->tracks);
    values[EVENTS] = value_number(overview->events);
    values[SCOPES] = number_if(has_scopes || overview->scopes, overview->scopes);
    values[SAMPLES] = number_if(overview->samples > 0, overview->samples);
    values[MESSAGES] = number_if(traffic.count > 0, traffic.count);
    values[MESSAGE_BYTES] = number_if(traffic.count > 0, traffic.bytes);
    values[ASYNC_SPANS] = value_number(overview->async_spans);
    values[MARKERS] = value_number(overview->markers);
    values[COUNTERS] = value_number(counters);
    values[FLOWS] = value_number(overview->links);
    values[CUT] = value_flag(source->cut);
    values[PROCESSOR_TIME] = value_number(summary_processor_time(model));
    values[LIFETIMES_ASSUMED] = value_flag(source->lifetimes_assumed);
    describe_memory(table, values);
}

/* The one row needs storage only for the name of the peak's space. */
static void build(struct store *store, const struct query *query, struct table *table)
{
    (void)query;
    const struct model *model = store_model(store);
    struct label *peak_space = NEW(struct label);
    if (model->overview.peak_space)
        *peak_space = label_space(model, model->overview.peak_space);
    table_set_columns(table, columns, COUNT_OF(columns));
    table->rows = peak_space;
    table->row_count = 1;
    table->describe = describe;
}

static void print_json(struct store *store, const struct table *table, struct json_writer *json)
{
    const struct model *model = table->model;
    const struct source *source = &model->overview.source;
    json_printf(json, "{");
    table_put_members(table, 0, json);
    json_printf(json, "\n evidence: {scopes: %s, allocations: %s, accesses: %s},\n repairs: {",
                evidence_name(source->scopes), evidence_name(source->allocations),
                evidence_name(source->accesses));
    model_each (const struct repair, repair, &model->repairs)
        json_printf(json, "%s: %" PRIu64, model_string(model, repair->reason), repair->count);
    json_printf(json, "},\n warnings: [");
    model_each (const struct warning, warning, &model->warnings)
        json_printf(json, "%s", model_string(model, warning->text));
    json_printf(json, "],\n ");
    json_printf(json, "missing_ranks: %s,\n ",
                null_if_empty(model_string(model, model->overview.missing_ranks)));
    struct waits waits = waits_compute(model);
    waits_put_deadlock(model, &waits, json);
    waits_free(&waits);
    diagnosis_put_json(store, "ended_badly", json);
    json_printf(json, "\n ");
    refusal_put_json(store, "out_of_memory", json);
    json_printf(json, "\n ");
    gpu_put_json(store, "gpus", json);
    json_printf(json, "}");
}

static void print(struct store *store, const struct table *table, enum table_style style, FILE *out)
{
    struct bytes text = {0};
    if (style == STYLE_CSV)
        table_print(table, style, out);
    else if (style == STYLE_JSON)
        print_json(store, table, &(struct json_writer){.file = out});
    else
        summary_append_text(store, &text);
    fputs(bytes_string(&text), out);
    bytes_free(&text);
}

const struct report summary_report = {
    .name = "summary",
    .description = "what the trace is, and where its time and memory go",
    .build = build,
    .print = print,
};
