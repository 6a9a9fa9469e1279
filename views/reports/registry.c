#include "base/alloc.h"
#include "views/reports/report.h"

#define REPORTS(X)     \
    X(summary_report)  \
    X(profile_report)  \
    X(buffers_report)  \
    X(memory_report)   \
    X(dataflow_report) \
    X(findings_report) \
    X(access_report)   \
    X(misses_report)   \
    X(messages_report) \
    X(counters_report) \
    X(now_report)      \
    X(calls_report)    \
    X(steps_report)    \
    X(io_report)       \
    X(gpu_report)      \
    X(path_report)     \
    X(stacks_report)

#define DECLARE(name) extern const struct report name;
#define ADDRESS(name) &(name),

REPORTS(DECLARE)
static const struct report *const reports[] = {REPORTS(ADDRESS)};

const struct report *report_at(size_t index)
{
    return index < COUNT_OF(reports) ? reports[index] : NULL;
}

const struct report *report_named(const char *name)
{
    for (size_t at = 0; at < COUNT_OF(reports); at++)
        if (strcmp(reports[at]->name, name) == 0)
            return reports[at];
    return NULL;
}

/* A custom printer may find the store damaged midway, so its output is buffered. */
static void print_custom(const struct report *report, struct store *store,
                         const struct table *table, enum table_style style, FILE *out)
{
    char *text = NULL;
    size_t length = 0;
    FILE *held = open_memstream(&text, &length);
    if (!held)
        fatal("out of memory");
    report->print(store, table, style, held);
    if (fclose(held) != 0)
        fatal("out of memory");
    if (!store_error(store))
        fwrite(text, 1, length, out);
    free(text);
}

bool report_print(const struct report *report, struct store *store, const struct query *query,
                  uint64_t top, enum table_style style, FILE *out)
{
    struct table table = {.model = store_model(store)};
    report->build(store, query, &table);
    struct table shown = table;
    shown.row_count = MIN(table.row_count, top);
    /* Rows are read as they are needed, and any damage must show before the first is printed. */
    struct value values[TABLE_MAX_COLUMNS];
    for (size_t row = 0; !report->print && row < shown.row_count; row++)
        table_row(&shown, row, values);
    const bool sound = store_error(store) == NULL;
    if (sound && report->print)
        print_custom(report, store, &shown, style, out);
    else if (sound)
        table_print(&shown, style, out);
    if (report->release)
        report->release(&table);
    table_free(&table);
    return store_error(store) == NULL;
}

void report_note(struct table *table, const char *sentence)
{
    if (sentence)
        bytes_printf(&table->note, "%s%s", table->note.length ? "\n" : "", sentence);
}
