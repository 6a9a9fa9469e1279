/* The findings report: a table for scripts, and a paragraph for each finding as text. */
#include "views/findings/findings.h"

#include "base/alloc.h"
#include "views/findings/bundle.h"
#include "views/findings/what_if.h"
#include "views/reports/report.h"
#include "views/table/print.h"
#include "views/text/labels.h"

enum {
    TEXT_WIDTH = 76,
    TEXT_INDENT = 3
};

enum {
    KIND,
    EVIDENCE,
    BUFFER,
    FILE_NAME,
    LINE,
    GAIN,
    GAIN_UNIT,
    MESSAGE,
    ADVICE,
    OTHER_FILE,
    OTHER_LINE,
    OTHER_BUFFER,
    SHARE,
    HINT_REASON,
    GROUP,
    JOINT_GAIN,
    PEAK_WITH_ALL,
    PEAK_GAIN,
    PEAK_COST,
    BUNDLE,
    BUNDLE_GAIN,
    TIME_GAIN,
    TIME_SHARE,
    RANKS
};

static const struct column columns[] = {
    [KIND] = {"kind", "finding", COLUMN_TEXT},
    [EVIDENCE] = {"evidence", "evidence", COLUMN_TEXT},
    [BUFFER] = {"buffer", "buffer", COLUMN_NAME},
    [FILE_NAME] = {"file", "where", COLUMN_FILE},
    [LINE] = {"line", NULL, COLUMN_NUMBER},
    [GAIN] = {"gain", "gain", COLUMN_AMOUNT},
    [GAIN_UNIT] = {"gain_unit", "unit", COLUMN_TEXT},
    [MESSAGE] = {"message", NULL, COLUMN_TEXT},
    [ADVICE] = {"advice", NULL, COLUMN_TEXT},
    [OTHER_FILE] = {"other_file", NULL, COLUMN_FILE},
    [OTHER_LINE] = {"other_line", NULL, COLUMN_NUMBER},
    [OTHER_BUFFER] = {"other_buffer", NULL, COLUMN_NAME},
    [SHARE] = {"share", NULL, COLUMN_PERCENT},
    [HINT_REASON] = {"hint_reason", NULL, COLUMN_TEXT},
    [GROUP] = {"group", NULL, COLUMN_NUMBER},
    [JOINT_GAIN] = {"joint_gain", NULL, COLUMN_BYTES},
    [PEAK_WITH_ALL] = {"peak_with_all", NULL, COLUMN_BYTES},
    [PEAK_GAIN] = {"peak_gain", NULL, COLUMN_BYTES},
    [PEAK_COST] = {"peak_cost", NULL, COLUMN_BYTES},
    [BUNDLE] = {"bundle", NULL, COLUMN_NUMBER},
    [BUNDLE_GAIN] = {"bundle_gain", NULL, COLUMN_AMOUNT},
    [TIME_GAIN] = {"time_gain", NULL, COLUMN_NUMBER},
    [TIME_SHARE] = {"time_share", NULL, COLUMN_PERCENT},
    [RANKS] = {"only_on", NULL, COLUMN_TEXT},
};

static void describe(const struct table *table, size_t index, struct value *values)
{
    const struct model *model = table->model;
    const struct finding *finding = (const struct finding *)table->rows + index;
    const struct site *site = model_site(model, finding->site);
    const struct site *other = model_site(model, finding->other_site);
    values[KIND] = value_text(finding_kind_name(finding->kind));
    values[EVIDENCE] = value_text(finding_evidence_name(finding));
    values[BUFFER] = value_string(model, model_buffer(model, finding->buffer)->name);
    values[FILE_NAME] = value_string(model, site->file);
    values[LINE] = value_line(site->line);
    values[GAIN] = value_number(finding->gain);
    values[GAIN_UNIT] = value_text(gain_unit_name(finding->unit));
    values[MESSAGE] = value_text(finding->message.data);
    values[ADVICE] = value_text(finding->advice.data);
    values[OTHER_FILE] = value_string(model, other->file);
    values[OTHER_LINE] = value_line(other->line);
    values[OTHER_BUFFER] = value_string(model, model_buffer(model, finding->other_buffer)->name);
    if (finding->gain != UNKNOWN)
        values[SHARE] = value_real(100 * finding->share);
    if (finding->caveat)
        values[HINT_REASON] = value_text(finding->caveat);
    if (finding->peak_with_all)
        values[PEAK_WITH_ALL] = value_number(finding->peak_with_all);
    if (finding->peak_gain)
        values[PEAK_GAIN] = value_number(finding->peak_gain);
    if (finding->peak_cost)
        values[PEAK_COST] = value_number(finding->peak_cost);
    if (finding->bundle.number) {
        values[BUNDLE] = value_number(finding->bundle.number);
        values[BUNDLE_GAIN] = value_number(finding->bundle.gain);
    }
    if (finding->time.is_known)
        values[TIME_SHARE] = value_real(100 * finding->time.share);
    if (finding->time.nanoseconds > 0)
        values[TIME_GAIN] = value_number((uint64_t)finding->time.nanoseconds);
    if (finding->ranks.text[0])
        values[RANKS] = value_text(finding->ranks.text);
    if (finding->group) {
        values[GROUP] = value_number(finding->group);
        values[JOINT_GAIN] = value_number(finding->joint_gain);
    }
}

static void predict_peak(struct store *store, const struct query *query, finding_list *findings,
                         struct table *table)
{
    const struct model *model = table->model;
    struct peak highest;
    const space_id space = findings_peak(store, query, &highest);
    const uint64_t today = highest.bytes;
    size_t major = 0; /* They rank before the minor ones. */
    while (major < findings->count && !findings->items[major].minor)
        major++;
    const uint64_t peak = what_if_peak_with(store, space, query->range, findings->items, major);
    if (peak >= today)
        return;
    vec_each (struct finding, fix, findings)
        if (fix->freed_intervals.count && model_buffer(model, fix->buffer)->space == space)
            fix->peak_with_all = peak;
    report_note(table, label_printf("With all these fixes, the peak falls by %.16s, to %.16s.",
                                    number_size(today - peak).text, number_size(peak).text)
                           .text);
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    finding_list findings = findings_compute(store, query);
    table_set_columns(table, columns, COUNT_OF(columns));
    predict_peak(store, query, &findings, table);
    table->rows = findings.items;
    table->row_count = findings.count;
    table->describe = describe;
    if (findings.count == 0)
        report_note(table, query->all ? "No findings."
                                      : "No findings. --all adds small and doubtful ones.");
    report_note(table, null_if_empty(findings_coverage(table->model, query).text));
    report_note(table, label_missing_accesses(table->model));
}

static void release(struct table *table)
{
    findings_free(&(finding_list){.items = table->rows, .count = table->row_count});
    table->rows = NULL;
}

/* Sentences do not fit in columns, so people get a paragraph for each finding. */
static void print(struct store *store, const struct table *table, enum table_style style, FILE *out)
{
    if (style != STYLE_TEXT) {
        table_print(table, style, out);
        return;
    }
    const struct model *model = store_model(store);
    struct bytes text = {0};
    for (size_t at = 0, number = 1; at < table->row_count; number++) {
        const struct finding *finding = (const struct finding *)table->rows + at;
        const size_t length = bundle_length(finding, table->row_count - at);
        const struct finding head = bundle_total(model, finding, length);
        text.length = 0;
        bytes_printf(&text, "%zu. %s: %s", number, bundle_kind_name(finding, length),
                     head.subject.text);
        const struct label location = label_location(model, head.site);
        if (location.text[0] && strcmp(location.text, head.subject.text) != 0)
            bytes_printf(&text, "  %s", location.text);
        if (at)
            fputc('\n', out);
        print_paragraphs(bytes_slice(&text), 0, TEXT_WIDTH, out);
        text.length = 0;
        bundle_explain(model, finding, length, &text);
        print_paragraphs(bytes_slice(&text), TEXT_INDENT, TEXT_WIDTH, out);
        at += length;
    }
    if (table->row_count && table->note.length)
        fputc('\n', out);
    print_paragraphs(bytes_slice(&table->note), 0, TEXT_WIDTH, out);
    bytes_free(&text);
}

const struct report findings_report = {
    .name = "findings",
    .description = "what to change, where, and what it gains",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS,
    .build = build,
    .print = print,
    .release = release,
};
