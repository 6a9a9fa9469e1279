/* The GPU report: a row for each device, cause of idle time, long gap, or place that launches. */
#include "views/reports/gpu.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "views/gpu/words.h"
#include "views/reports/report.h"

enum grouping {
    BY_DEVICE,
    BY_CAUSE,
    BY_GAP,
    BY_LAUNCH
};

struct gpu_rows {
    struct store *store;
    enum grouping grouping;
    struct gpu_figures figures;
    gpu_charges launches;
    struct label name; /* of the row that was last described */
};

/* By device */

enum {
    NAME,
    RANK,
    DEVICE,
    START,
    SPAN,
    BUSY,
    COMPUTE,
    COMMUNICATION,
    OVERLAPPED,
    WAITING,
    COPY,
    KERNELS,
    IDLE_TIME,
    FIRST_ROUTE,
    FIRST_CAUSE = FIRST_ROUTE + 2 * ROUTE_COUNT
};

static const struct column device_columns[] = {
    [NAME] = {"name", "device", COLUMN_TEXT},
    [RANK] = {"rank", NULL, COLUMN_NUMBER},
    [DEVICE] = {"device", NULL, COLUMN_NUMBER},
    [START] = {"start", NULL, COLUMN_TIME},
    [SPAN] = {"span", "span", COLUMN_TIME},
    [BUSY] = {"busy", "busy", COLUMN_TIME},
    [COMPUTE] = {"compute", "compute", COLUMN_TIME},
    [COMMUNICATION] = {"communication", "comm.", COLUMN_TIME},
    [OVERLAPPED] = {"overlapped", "overlapped", COLUMN_TIME},
    [WAITING] = {"waiting", "waiting", COLUMN_TIME},
    [COPY] = {"copy", "copy", COLUMN_TIME},
    [KERNELS] = {"kernels", NULL, COLUMN_AMOUNT},
    [IDLE_TIME] = {"idle_time", "idle", COLUMN_TIME},
    [FIRST_ROUTE] = {"to_device_bytes", NULL, COLUMN_BYTES},
    {"to_device_bandwidth", NULL, COLUMN_BYTES},
    {"to_host_bytes", NULL, COLUMN_BYTES},
    {"to_host_bandwidth", NULL, COLUMN_BYTES},
    {"on_device_bytes", NULL, COLUMN_BYTES},
    {"on_device_bandwidth", NULL, COLUMN_BYTES},
    [FIRST_CAUSE] = {"idle_launch", NULL, COLUMN_TIME},
    {"idle_sync", NULL, COLUMN_TIME},
    {"idle_copy", NULL, COLUMN_TIME},
    {"idle_rank", NULL, COLUMN_TIME},
    {"idle_queued", NULL, COLUMN_TIME},
    {"idle_unknown", NULL, COLUMN_TIME},
};

static void describe_stream(const struct model *model, track_id id, struct value *rank,
                            struct value *device)
{
    *rank = value_number(model_process(model, model_track(model, id)->process)->rank);
    *device = value_number(model_track(model, id)->device);
}

static void describe_device(const struct table *table, size_t index, struct value *values)
{
    struct gpu_rows *rows = table->rows;
    const struct gpu_use *use = &rows->figures.uses.items[index];
    rows->name = gpu_label(table->model, &rows->figures, use);
    values[NAME] = value_text(rows->name.text);
    describe_stream(table->model, use->stream, &values[RANK], &values[DEVICE]);
    values[START] = value_number(use->start);
    values[SPAN] = value_number(gpu_span(use));
    values[BUSY] = value_number(use->busy);
    values[COMPUTE] = value_number(use->compute);
    values[COMMUNICATION] = value_number(use->communication);
    values[OVERLAPPED] = value_number(use->overlapped);
    values[WAITING] = value_number(use->waiting);
    values[COPY] = value_number(use->copy);
    values[KERNELS] = value_number(use->kernels);
    values[IDLE_TIME] = value_number(gpu_span(use) - use->busy);
    for (enum copy_route route = 0; route < ROUTE_COUNT; route++) {
        const uint64_t bandwidth = gpu_bandwidth(use, route);
        values[FIRST_ROUTE + 2 * route] =
            value_number(bandwidth == UNKNOWN ? UNKNOWN : use->copied[route]);
        values[FIRST_ROUTE + 2 * route + 1] = value_number(bandwidth);
    }
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        values[FIRST_CAUSE + cause] = value_number(use->idle[cause]);
}

/* In JSON, the causes are an object. */
static void put_devices(struct table table, const char *key, struct json_writer *json)
{
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        table.columns[FIRST_CAUSE + cause].key = NULL;
    json_printf(json, "%s: [", key);
    for (size_t row = 0; row < table.row_count; row++) {
        const struct gpu_use *use = &((const struct gpu_rows *)table.rows)->figures.uses.items[row];
        json_printf(json, "\n  {");
        table_put_members(&table, row, json);
        json_printf(json, "idle: {");
        for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
            json_printf(json, "%s: %" PRIu64, idle_cause_name(cause), use->idle[cause]);
        json_printf(json, "}}\n");
    }
    json_printf(json, "]");
}

/* By the host's stack */

enum {
    TIME,
    COUNT,
    LONGEST,
    LONGEST_START,
    LONGEST_RANK,
    LONGEST_DEVICE,
    CAUSE,
    PLACE,
    FILE_NAME,
    LINE,
    WORK
};

static const struct column charge_columns[] = {
    [TIME] = {"time", "time", COLUMN_TIME},
    [COUNT] = {"count", "gaps", COLUMN_AMOUNT},
    [LONGEST] = {"longest", "longest", COLUMN_TIME},
    [LONGEST_START] = {"start", NULL, COLUMN_TIME},
    [LONGEST_RANK] = {"rank", NULL, COLUMN_NUMBER},
    [LONGEST_DEVICE] = {"device", NULL, COLUMN_NUMBER},
    [CAUSE] = {"cause", "cause", COLUMN_TEXT},
    [PLACE] = {"name", "the host is in", COLUMN_NAME},
    [FILE_NAME] = {"file", "where", COLUMN_FILE},
    [LINE] = {"line", NULL, COLUMN_NUMBER},
    [WORK] = {"work", NULL, COLUMN_NAME},
};

static const gpu_charges *charges_of(const struct gpu_rows *rows)
{
    if (rows->grouping == BY_LAUNCH)
        return &rows->launches;
    return rows->grouping == BY_GAP ? &rows->figures.gaps : &rows->figures.idles;
}

static void describe_charge(const struct table *table, size_t index, struct value *values)
{
    const struct model *model = table->model;
    struct gpu_rows *rows = table->rows;
    const struct gpu_charge *charge = &charges_of(rows)->items[index];
    const struct site *line = model_site(
        model, gpu_line_behind(rows->store, charge->context, charge->thread, charge->at));
    rows->name = gpu_idle_label(model, charge);
    values[TIME] = value_number(charge->time);
    values[COUNT] = value_number(charge->count);
    values[LONGEST] = value_number(charge->longest);
    values[LONGEST_START] = value_number(charge->start);
    describe_stream(model, charge->stream, &values[LONGEST_RANK], &values[LONGEST_DEVICE]);
    values[CAUSE] = value_text(idle_cause_name(charge->cause));
    values[PLACE] = value_text(rows->name.text);
    values[FILE_NAME] = value_string(model, line->file);
    values[LINE] = value_line(line->line);
    values[WORK] = value_site_name(model, model_context_site(model, charge->work));
}

static void build_charges(struct gpu_rows *rows, struct table *table)
{
    struct column *columns = table->columns;
    table_set_columns(table, charge_columns, COUNT_OF(charge_columns));
    table->row_count = charges_of(rows)->count;
    table->describe = describe_charge;
    if (rows->grouping == BY_GAP) {
        columns[COUNT].key = columns[LONGEST].key = NULL;
        columns[LONGEST_START].title = "start";
        columns[LONGEST_RANK].title = "rank";
        columns[LONGEST_DEVICE].title = "gpu";
    } else if (rows->grouping == BY_LAUNCH) {
        columns[CAUSE].key = columns[LONGEST].title = NULL;
        columns[COUNT].title = "launches";
        columns[PLACE].title = "launched by";
        columns[WORK].title = "its longest";
    }
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    struct gpu_rows *rows = NEW(struct gpu_rows);
    *rows = (struct gpu_rows){.store = store, .grouping = (enum grouping)query->grouping};
    table->rows = rows;
    if (rows->grouping == BY_LAUNCH) {
        rows->launches = gpu_launches(store, query);
        gpu_group_by_place(table->model, &rows->launches);
    } else {
        rows->figures = gpu_compute(store, query);
    }
    if (rows->grouping == BY_DEVICE) {
        table_set_columns(table, device_columns, COUNT_OF(device_columns));
        table->row_count = rows->figures.uses.count;
        table->describe = describe_device;
        gpu_append_sentences(table->model, &rows->figures, &table->note);
        if (rows->figures.idles.count)
            bytes_append_string(
                &table->note,
                "--by cause tells where the host is while they idle, and --by gap lists the gaps.");
    } else {
        build_charges(rows, table);
    }
    if (!table->row_count)
        report_note(table,
                    gpu_missing_rows(table->model, rows->grouping == BY_LAUNCH, &rows->figures));
}

static void print(struct store *store, const struct table *table, enum table_style style, FILE *out)
{
    (void)store;
    if (style != STYLE_JSON || table->describe != describe_device) {
        table_print(table, style, out);
        return;
    }
    struct json_writer json = {.file = out};
    json_printf(&json, "{");
    put_devices(*table, "rows", &json);
    json_printf(&json, "}");
}

static void release(struct table *table)
{
    struct gpu_rows *rows = table->rows;
    gpu_figures_free(&rows->figures);
    vec_free(&rows->launches);
}

void gpu_put_json(struct store *store, const char *key, struct json_writer *json)
{
    struct table table = {.model = store_model(store)};
    build(store, &QUERY_EVERYTHING, &table);
    put_devices(table, key, json);
    release(&table);
    table_free(&table);
}

const struct report gpu_report = {
    .name = "gpu",
    .description = "how busy each GPU is, why it idles, and who launches its work",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS,
    .groupings = (const char *const[]){[BY_DEVICE] = "device",
                                       [BY_CAUSE] = "cause",
                                       [BY_GAP] = "gap",
                                       [BY_LAUNCH] = "launch",
                                       NULL},
    .build = build,
    .print = print,
    .release = release,
};
