/* The memory report: the peak of each rank, host or device, beside its RSS and its limit. */
#include "base/alloc.h"
#include "views/memory/exits.h"
#include "views/memory/usage.h"
#include "views/reports/report.h"
#include "views/text/labels.h"

enum {
    NAME,
    HOST,
    RANKS,
    PEAK,
    PEAK_TIME,
    RESIDENT,
    RESERVED,
    LIMIT,
    LIMIT_SHARERS,
    LIMIT_PERCENT,
    ENDING,
    EXIT_STATUS
};

static const struct column columns[] = {
    [NAME] = {"name", "name", COLUMN_TEXT},
    [HOST] = {"host", "host", COLUMN_TEXT},
    [RANKS] = {"ranks", "ranks", COLUMN_AMOUNT},
    [PEAK] = {"peak_bytes", "peak", COLUMN_BYTES},
    [PEAK_TIME] = {"peak_time", "after", COLUMN_TIME},
    [RESIDENT] = {"resident_bytes", "resident", COLUMN_BYTES},
    [RESERVED] = {"reserved_bytes", "reserved", COLUMN_BYTES},
    [LIMIT] = {"limit_bytes", "limit", COLUMN_BYTES},
    [LIMIT_SHARERS] = {"limit_shared_by", NULL, COLUMN_AMOUNT},
    [LIMIT_PERCENT] = {"limit_percent", "of limit", COLUMN_PERCENT},
    [ENDING] = {"ending", "ending", COLUMN_TEXT},
    [EXIT_STATUS] = {"exit_status", NULL, COLUMN_NUMBER},
};

static void describe(const struct table *table, size_t index, struct value *values)
{
    const struct usage *usage = &((const usage_list *)table->rows)->items[index];
    const struct model *model = table->model;
    const struct exit_info *exit_info = &model_process(model, usage->process)->exit_info;
    values[NAME] = value_text(usage->name.text);
    values[HOST] = value_string(model, usage->host);
    values[RANKS] = value_number(usage->ranks ? usage->ranks : UNKNOWN);
    values[PEAK] = value_number(usage->peak);
    values[PEAK_TIME] =
        value_number(usage->peak_at == UNKNOWN ? UNKNOWN : model_time(model, usage->peak_at));
    values[usage->grouping == USAGE_BY_DEVICE ? RESERVED : RESIDENT] =
        value_number(usage->resident);
    values[LIMIT] = value_number(usage->limit);
    values[LIMIT_SHARERS] = value_number(usage->limit == UNKNOWN ? UNKNOWN : usage->limit_sharers);
    values[LIMIT_PERCENT] = value_real(usage_percent(usage));
    values[ENDING] = value_text(ending_name(exit_info->ending));
    values[EXIT_STATUS] = value_number(exit_status_of(exit_info));
}

/* Each rank may look harmless while their host is full. */
static void note_fullest_host(struct store *store, const struct query *query, struct table *table)
{
    usage_list hosts = usage_compute(store, query, USAGE_BY_HOST);
    const struct usage *fullest = usage_fullest(&hosts);
    if (fullest && fullest->residents.count > 1) {
        struct bytes sentence = {0};
        usage_append_sentence(fullest, &sentence);
        bytes_append_string(&sentence, ". --by host lists the hosts.");
        report_note(table, bytes_string(&sentence));
        bytes_free(&sentence);
    }
    usage_list_free(&hosts);
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    const enum usage_grouping grouping = (enum usage_grouping)query->grouping;
    usage_list *rows = NEW(usage_list);
    *rows = usage_compute(store, query, grouping);
    table_set_columns(table, columns, COUNT_OF(columns));
    table->columns[grouping == USAGE_BY_HOST ? HOST : RANKS].key = NULL;
    if (grouping != USAGE_BY_RANK)
        table->columns[ENDING].key = table->columns[EXIT_STATUS].key = NULL;
    if (grouping != USAGE_BY_DEVICE)
        table->columns[RESERVED].key = NULL;
    table->rows = rows;
    table->row_count = rows->count;
    table->describe = describe;

    if (rows->count == 0 && !table->model->overview.peak_space)
        report_note(table, label_missing_allocations(table->model));
    else if (rows->count == 0)
        report_note(table, grouping == USAGE_BY_DEVICE
                               ? "No memory of a device was recorded."
                               : "No memory of a host was recorded; try --by device.");
    else if (grouping == USAGE_BY_RANK)
        note_fullest_host(store, query, table);
}

static void release(struct table *table)
{
    usage_list_free(table->rows);
}

const struct report memory_report = {
    .name = "memory",
    .description = "peak, RSS and memory limit of each rank, host or device",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS,
    .groupings =
        (const char *const[]){
            [USAGE_BY_RANK] = "rank", [USAGE_BY_HOST] = "host", [USAGE_BY_DEVICE] = "device", NULL},
    .build = build,
    .release = release,
};
